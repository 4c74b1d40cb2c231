/* Image files. */
#include "core.h"

static void destroy_image(void *image)
{
    ks_image_destroy(image);
    PyMem_Free(image);
}

/* The arrays take over the engine's pixels, which count against their context for as long as they
 * live. Each file therefore has a context of its own. */
FUNCTION(imread)
{
    const char *path;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O", py_path, &path, &keywords))
        return NULL;
    py_call call = {"imread", .session = py_session_create()};
    if (!call.session)
        return NULL;
    ks_image *image = allocate(1, sizeof *image);
    PyObject *owner = NULL;
    if (image && py_begin(&call, keywords)) {
        const ks_status status = ks_image_read(call.context, path, image);
        ks_context_release_cache(call.context);
        owner = py_finish_holding(&call, status, (py_held){NULL, image, destroy_image});
    } else {
        PyMem_Free(image);
    }
    py_session_drop(call.session);
    if (!owner)
        return NULL;
    const ks_image mask = ks_image_mask(image);
    PyObject *parts = Py_BuildValue("(NNN)", py_from_array_type(ks_array_type_of(image->shape)),
                                    block_of(owner, image), block_of(owner, &mask));
    Py_DECREF(owner);
    return parts;
}

FUNCTION(imwrite)
{
    const char *path;
    ks_image image;
    const char *like;
    PyObject *keywords;
    py_call call = {"imwrite"};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O", py_path, &path, py_image, &image, py_path, &like,
                          &keywords) ||
        !py_begin(&call, keywords))
        return NULL;
    const ks_origin origin = ks_origin_of(like);
    return py_finish(&call, ks_image_write_from(call.context, path, &image, &origin));
}

FUNCTION(probe)
{
    const char *path;
    py_call call = {"probe"};
    if (!PyArg_ParseTuple(arguments, "O&", py_path, &path) || !py_begin(&call, NULL))
        return NULL;
    ks_file_info info;
    if (!py_end(&call, ks_image_probe(call.context, path, &info)))
        return NULL;
    return Py_BuildValue("(sNNi)", info.format, py_from_array_type(ks_array_type_of(info.shape)),
                         PyBool_FromLong(info.masked), info.pages);
}

FUNCTION(check_outputs)
{
    PyObject *written;
    PyObject *read;
    if (!PyArg_ParseTuple(arguments, "OO", &written, &read))
        return NULL;
    int output_count;
    int input_count;
    const char **outputs = paths_of(written, &output_count);
    const char **inputs = outputs ? paths_of(read, &input_count) : NULL;
    py_call call = {0};
    PyObject *result = NULL;
    if (inputs && py_begin(&call, NULL))
        result = py_finish(
            &call, ks_check_outputs(call.context, outputs, output_count, inputs, input_count));
    PyMem_Free((void *)outputs);
    PyMem_Free((void *)inputs);
    return result;
}

PyMethodDef file_functions[] = {
    METHOD(check_outputs), METHOD(imread), METHOD(imwrite), METHOD(probe), {0}};
