/* Mosaics, in steps, so that the package can allocate the result once its size is known. */
#include "core.h"

typedef struct mosaic {
    ks_mosaic *engine;
    ks_warp_options resampling;
    int count;
    ks_tile tiles[];
} mosaic;

static void destroy_mosaic(void *object)
{
    ks_mosaic_destroy(((mosaic *)object)->engine);
    PyMem_Free(object);
}

static mosaic *read_tiles(PyObject *tuple)
{
    const Py_ssize_t count = PyTuple_Size(tuple);
    mosaic *made = count < 0 ? NULL : allocate(1, sizeof *made + count * sizeof *made->tiles);
    for (; made && made->count < count; made->count++) {
        ks_tile *tile = &made->tiles[made->count];
        tile->ok = true;
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, made->count), "O&O&dd", py_path, &tile->path,
                              py_image, &tile->image, &tile->x, &tile->y)) {
            PyMem_Free(made);
            return NULL;
        }
    }
    return made;
}

static PyObject *describe_tiles(const ks_tile tiles[], int count)
{
    PyObject *list = PyList_New(0);
    for (const ks_tile *tile = tiles; list && tile < tiles + count; tile++)
        append(&list,
               Py_BuildValue("(yddN)", tile->path, tile->x, tile->y, PyBool_FromLong(tile->ok)));
    return list;
}

FUNCTION(new_mosaic)
{
    PyObject *tiles;
    int grid[2];
    int positioned;
    int aligned;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O(ii)ppO", &tiles, &grid[0], &grid[1], &positioned, &aligned,
                          &keywords))
        return NULL;
    mosaic *made = read_tiles(tiles);
    if (!made)
        return NULL;
    ks_stitch_options options;
    py_call call = {
        "stitch",
        {{&ks_stitch_option_table, &options}, {&ks_warp_option_table, &made->resampling}}};
    if (!py_begin(&call, keywords)) {
        PyMem_Free(made);
        return NULL;
    }
    options.columns = grid[0];
    options.rows = grid[1];
    options.positioned = positioned;
    ks_shape shape = {0};
    ks_status status = ks_mosaic_create(call.context, made->tiles, made->count, &made->engine);
    if (status == KS_OK && aligned)
        status = ks_mosaic_align(made->engine, &options);
    if (status == KS_OK)
        status = ks_mosaic_shape(made->engine, &shape);
    PyObject *handle =
        py_finish_holding(&call, status, (py_held){NULL, made, destroy_mosaic, arguments});
    if (!handle)
        return NULL;
    return Py_BuildValue("(NNNN)", handle, py_from_array_type(ks_array_type_of(shape)),
                         describe_tiles(made->tiles, made->count),
                         PyBool_FromLong(ks_tiles_hold_together(made->tiles, made->count)));
}

/* Into whichever of an image, a file and a file of positions are given. */
FUNCTION(deliver_mosaic)
{
    py_held *held;
    ks_image image;
    const char *path;
    const char *positions;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O", py_handle, &held, py_image, &image, py_path,
                          &path, py_path, &positions, &keywords))
        return NULL;
    mosaic *m = held->object;
    py_call call = {"stitch", .session = held->session};
    if (!py_begin(&call, keywords))
        return NULL;
    ks_status status = KS_OK;
    if (positions)
        status = ks_positions_write(call.context, positions, m->tiles, m->count);
    if (status == KS_OK)
        status = path ? ks_mosaic_write(m->engine, path, &m->resampling)
                      : ks_mosaic_render(m->engine, 0, 0, &image, &m->resampling);
    return py_finish(&call, status);
}

static void free_positions(void *tiles)
{
    ks_positions_free(tiles);
}

FUNCTION(read_positions)
{
    const char *path;
    double pixel_size;
    PyObject *names;
    if (!PyArg_ParseTuple(arguments, "O&dO", py_path, &path, &pixel_size, &names))
        return NULL;
    int path_count;
    const char **paths = paths_of(names, &path_count);
    py_call call = {"stitch"};
    ks_tile *tiles = NULL;
    int count = 0;
    PyObject *owner = NULL;
    if (paths && py_begin(&call, NULL)) {
        const ks_status status =
            ks_positions_read(call.context, path, pixel_size, paths, path_count, &tiles, &count);
        owner = py_finish_holding(&call, status, (py_held){NULL, tiles, free_positions});
    }
    PyObject *list = owner ? describe_tiles(tiles, count) : NULL;
    Py_XDECREF(owner);
    PyMem_Free((void *)paths);
    return list;
}

PyMethodDef stitch_functions[] = {
    METHOD(new_mosaic), METHOD(deliver_mosaic), METHOD(read_positions), {0}};
