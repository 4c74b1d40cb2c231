/* kasane._dem: <kasane/dem.h>, apart from the other calls because it is optional. */
#include "glue.h"

#include <kasane/dem.h>

static void close_job(void *job)
{
    ks_dem_close(job);
}

FUNCTION(table)
{
    (void)arguments;
    return py_describe_table(&ks_dem_option_table);
}

FUNCTION(load_gdal)
{
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "|O&", py_path, &path))
        return NULL;
    return PyBool_FromLong(ks_dem_load_gdal(path));
}

FUNCTION(open_job)
{
    PyObject *names;
    const char *output;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O!O&O", &PyTuple_Type, &names, py_path, &output, &keywords))
        return NULL;
    const char *images[KS_DEM_MOST_IMAGES + 1]; /* one more is enough to be refused */
    int count = 0;
    for (; count < PyTuple_Size(names) && count <= KS_DEM_MOST_IMAGES; count++)
        if (!py_path(PyTuple_GetItem(names, count), &images[count]))
            return NULL;
    ks_dem_options options;
    py_call call = {"dem", {{&ks_dem_option_table, &options}}};
    if (!py_begin(&call, keywords))
        return NULL;
    ks_dem_job *job;
    const ks_status status = ks_dem_open_views(call.context, images, count, output, &options, &job);
    return py_finish_holding(&call, status, (py_held){NULL, job, close_job, arguments});
}

FUNCTION(tiles_done)
{
    py_held *held;
    if (!PyArg_ParseTuple(arguments, "O&", py_handle, &held))
        return NULL;
    const int count = ks_dem_tile_count(held->object);
    PyObject *list = PyList_New(count);
    for (int tile = 0; list && tile < count; tile++)
        PyList_SetItem(list, tile, PyBool_FromLong(ks_dem_tile_is_done(held->object, tile)));
    return list;
}

FUNCTION(match_tiles)
{
    py_held *held;
    int first;
    int count;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&iiO", py_handle, &held, &first, &count, &keywords))
        return NULL;
    py_call call = {"dem", .session = held->session};
    if (!py_begin(&call, keywords))
        return NULL;
    return py_finish(&call, ks_dem_match_tiles(held->object, first, count));
}

FUNCTION(finish)
{
    py_held *held;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O", py_handle, &held, &keywords))
        return NULL;
    py_call call = {"dem", .session = held->session};
    ks_dem_report r;
    if (!py_begin(&call, keywords) || !py_end(&call, ks_dem_finish(held->object, &r)))
        return NULL;
    return Py_BuildValue("(Niidsddddddiiisiidddddd)", PyBool_FromLong(r.ok), r.width, r.height,
                         r.resolution, r.crs, r.lowest, r.highest, r.coverage, r.filled,
                         r.height_per_pixel, r.pointing_error, r.tiles, r.empty_tiles,
                         r.resumed_tiles, r.device == KS_DEVICE_GL ? "gl" : "cpu", r.images,
                         r.pairs, r.disagreement, r.dx, r.dy, r.dz, r.stable, r.residual);
}

PyMODINIT_FUNC PyInit__dem(void); // NOLINT(bugprone-reserved-identifier): Python's choice

PyMODINIT_FUNC PyInit__dem(void)
{
    static PyMethodDef functions[] = {METHOD(table),
                                      METHOD(load_gdal),
                                      METHOD(open_job),
                                      METHOD(tiles_done),
                                      METHOD(match_tiles),
                                      METHOD(finish),
                                      {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "kasane._dem", .m_size = -1,
                                     .m_methods = functions};
    return PyModule_Create(&definition);
}
