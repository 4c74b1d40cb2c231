/* Small steps on images, which are no operations. */
#include "core.h"

/* The image has a mask, so this allocates none. */
FUNCTION(mask_by_image)
{
    ks_image image;
    ks_image selection;
    py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&", py_image, &image, py_image, &selection) ||
        !py_begin(&call, NULL))
        return NULL;
    return py_finish(&call, ks_image_mask_by(call.context, &image, &selection));
}

FUNCTION(fill_missing)
{
    ks_image image;
    py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "O&", py_image, &image) || !py_begin(&call, NULL))
        return NULL;
    return py_finish(&call, ks_image_fill_missing(call.context, &image));
}

FUNCTION(merge_tables)
{
    ks_image first;
    ks_image second;
    ks_image map;
    py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_image, &first, py_image, &second, py_image,
                          &map) ||
        !py_begin(&call, NULL))
        return NULL;
    return py_finish(&call, ks_map_from_tables(call.context, &first, py_optional(&second), &map));
}

FUNCTION(read_motions)
{
    const char *path;
    py_call call = {"warp"};
    if (!PyArg_ParseTuple(arguments, "O&", py_path, &path) || !py_begin(&call, NULL))
        return NULL;
    ks_image motions;
    const ks_status status = ks_read_motions(call.context, path, &motions);
    PyObject *rows = NULL;
    if (status == KS_OK && py_attend(&call)) {
        rows = PyList_New(0);
        for (int y = 0; rows && y < motions.shape.height; y++)
            append(&rows, PyBytes_FromStringAndSize(ks_image_row(&motions, y), sizeof(ks_motion)));
        py_resume(&call, rows != NULL);
    }
    ks_image_destroy(&motions);
    if (!py_end(&call, status))
        Py_CLEAR(rows);
    return rows;
}

FUNCTION(transform_volume)
{
    const char *name;
    ks_image source;
    int slices;
    ks_image result;
    PyObject *keywords;
    int real;
    int inverse;
    if (!PyArg_ParseTuple(arguments, "sppO&iO&O", &name, &real, &inverse, py_image, &source,
                          &slices, py_image, &result, &keywords))
        return NULL;
    py_call call = {name};
    if (!py_begin(&call, keywords))
        return NULL;
    ks_status (*const transforms[2][2])(ks_context *, const ks_image *, int, const ks_image *) = {
        {ks_fftn, ks_ifftn}, {ks_rfftn, ks_irfftn}};
    return py_finish(&call, transforms[real][inverse](call.context, &source, slices, &result));
}

FUNCTION(fft_fast_size)
{
    int size;
    return PyArg_ParseTuple(arguments, "i", &size) ? PyLong_FromLong(ks_fft_fast_size(size)) : NULL;
}

PyMethodDef image_functions[] = {METHOD(mask_by_image),
                                 METHOD(fill_missing),
                                 METHOD(merge_tables),
                                 METHOD(read_motions),
                                 METHOD(transform_volume),
                                 METHOD(fft_fast_size),
                                 {0}};
