/* Mosaics, in steps, so that the package can allocate the result once its size is known. */
#include "core.h"

typedef struct mosaic {
    py_call call; /* the present one, which stacks of slices go through */
    ks_mosaic *engine;
    ks_stack *drawn;
    ks_slide_options slide;
    int count;
    ks_tile tiles[];
} mosaic;

static void destroy_mosaic(void *object)
{
    mosaic *m = object;
    ks_stack_close(m->drawn, KS_OK);
    ks_mosaic_destroy(m->engine);
    for (int i = 0; i < m->count; i++)
        ks_stack_close(m->tiles[i].stack, KS_OK);
    ks_stack_close(m->slide.flat.stack, KS_OK);
    ks_stack_close(m->slide.dark.stack, KS_OK);
    ks_stack_close(m->slide.align_to.stack, KS_OK);
    PyMem_Free(m);
}

/* The description is of samples, which make one stack, or None. */
static ks_status open_array(mosaic *m, PyObject *description, ks_stack **stack)
{
    return open_source(&(stack_set){&m->call}, description, stack);
}

/* Each has the fields of kasane._painter.Piece. */
static ks_status read_tiles(mosaic *m, PyObject *tuple)
{
    while (m->count < PyTuple_Size(tuple)) {
        ks_tile *tile = &m->tiles[m->count];
        PyObject *stack;
        int ok;
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, m->count++), "O&ddpiddO&O", py_path,
                              &tile->path, &tile->x, &tile->y, &ok, &tile->series, &tile->angle,
                              &tile->z, py_image, &tile->image, &stack))
            return KS_CANCELLED;
        tile->ok = ok;
        KS_TRY(open_array(m, stack, &tile->stack));
    }
    return KS_OK;
}

static PyObject *describe_tiles(const ks_tile tiles[], int count)
{
    PyObject *list = PyList_New(0);
    for (const ks_tile *tile = tiles; list && tile < tiles + count; tile++)
        append(&list, Py_BuildValue("(yddNidd)", tile->path, tile->x, tile->y,
                                    PyBool_FromLong(tile->ok), tile->series, tile->angle, tile->z));
    return list;
}

/* The fields of kasane._painter.Layout. */
static bool read_layout(PyObject *tuple, ks_stitch_options *options)
{
    int positioned = 0;
    int numbered = 0;
    int order = -1;
    const bool read = PyArg_ParseTuple(tuple, "iippi", &options->columns, &options->rows,
                                       &positioned, &numbered, &order);
    options->positioned = positioned;
    options->numbered = numbered;
    options->order = order < 0 ? options->order : (ks_tile_order)order;
    return read;
}

static PyObject *describe_groups(const ks_stack *stack)
{
    PyObject *list = PyList_New(0);
    for (ks_part group = {0}; list && group.band + group.bands < stack->shape.bands;) {
        group = ks_stack_group(stack, 0, group.band + group.bands);
        append(&list, Py_BuildValue("(ii)", group.band, group.bands));
    }
    return list;
}

static PyObject *describe_placement(const ks_placement *found)
{
    if (!found)
        return Py_NewRef(Py_None);
    PyObject *seams = PyList_New(0);
    for (const ks_seam *seam = found->seams; seams && seam < found->seams + found->seam_count;
         seam++)
        append(&seams, Py_BuildValue("(iiddN)", seam->first, seam->second, seam->residual,
                                     seam->confidence, PyBool_FromLong(seam->ok)));
    return Py_BuildValue("((iiz)(zzd)dN)", found->columns, found->rows, found->order,
                         found->axes[0], found->axes[1], found->angle, found->residual, seams);
}

static PyObject *describe_mosaic(PyObject *handle, const mosaic *m)
{
    const ks_findings *found = ks_mosaic_findings(m->engine);
    return Py_BuildValue(
        "(NNNNNNy#dN)", handle, describe_form(m->drawn->shape), describe_groups(m->drawn),
        describe_metadata(ks_stack_metadata(m->drawn)), describe_tiles(m->tiles, m->count),
        PyBool_FromLong(ks_tiles_hold_together(m->tiles, m->count)), found, (Py_ssize_t)found->size,
        found->distortion, describe_placement(ks_mosaic_placement(m->engine)));
}

FUNCTION(new_mosaic)
{
    PyObject *tiles;
    PyObject *layout;
    PyObject *arrays[3];
    py_span findings;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O!O(OOO)O&O", &PyTuple_Type, &tiles, &layout, &arrays[0],
                          &arrays[1], &arrays[2], py_memory, &findings, &keywords))
        return NULL;
    mosaic *m = allocate(1, sizeof *m + PyTuple_Size(tiles) * sizeof *m->tiles);
    if (!m)
        return NULL;
    ks_stitch_options options;
    ks_warp_options resampling;
    m->call = (py_call){"stitch",
                        {{&ks_stitch_option_table, &options},
                         {&ks_slide_option_table, &m->slide},
                         {&ks_warp_option_table, &resampling}}};
    if (!py_enter(&m->call, keywords)) {
        PyMem_Free(m);
        return NULL;
    }
    m->slide.findings = findings.size ? findings.data : NULL;
    ks_stack **const stacks[] = {&m->slide.flat.stack, &m->slide.dark.stack,
                                 &m->slide.align_to.stack};
    ks_status status = read_layout(layout, &options) ? read_tiles(m, tiles) : KS_CANCELLED;
    for (int i = 0; status == KS_OK && i < 3; i++)
        status = open_array(m, arrays[i], stacks[i]);
    m->call.raised |= status == KS_CANCELLED;
    py_release(&m->call);
    if (status == KS_OK)
        status = ks_mosaic_create(m->call.context, m->tiles, m->count, &m->engine);
    if (status == KS_OK)
        status = ks_mosaic_prepare(m->engine, &options, &m->slide);
    if (status == KS_OK)
        status = ks_mosaic_stack(m->engine, &resampling, &m->drawn);
    py_call ending = m->call; /* a failure frees the mosaic */
    PyObject *handle =
        py_finish_holding(&ending, status, (py_held){NULL, m, destroy_mosaic, arguments});
    return handle ? describe_mosaic(handle, m) : NULL;
}

static mosaic *enter_mosaic(const py_held *held, PyObject *keywords)
{
    mosaic *m = held->object;
    m->call = (py_call){"stitch", .session = held->session};
    return py_enter(&m->call, keywords) ? m : NULL;
}

FUNCTION(draw_mosaic)
{
    py_held *held;
    ks_part part;
    ks_image image;
    PyObject *keywords;
    mosaic *m;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O", py_handle, &held, read_part, &part, py_image,
                          &image, &keywords) ||
        !(m = enter_mosaic(held, keywords)))
        return NULL;
    py_release(&m->call);
    return py_finish(&m->call, ks_stack_read(m->drawn, part, &image));
}

/* Whichever are given of a file of positions and the mosaic's, whose rows a slicer may supply. */
FUNCTION(write_mosaic)
{
    py_held *held;
    const char *positions;
    const char *path;
    PyObject *slicer;
    PyObject *keywords;
    mosaic *m;
    if (!PyArg_ParseTuple(arguments, "O&O&O&OO", py_handle, &held, py_path, &positions, py_path,
                          &path, &slicer, &keywords) ||
        !(m = enter_mosaic(held, keywords)))
        return NULL;
    ks_stack *slices = NULL;
    ks_status status =
        slicer == Py_None ? KS_OK : open_slices(&m->call, slicer, m->drawn->shape, &slices);
    py_release(&m->call);
    if (status == KS_OK && positions)
        status = ks_positions_write(m->call.context, positions, m->tiles, m->count);
    if (status == KS_OK && path)
        status = ks_mosaic_write_from(m->engine, slices ? slices : m->drawn, path);
    return py_finish(&m->call, ks_stack_close(slices, status));
}

FUNCTION(write_layout)
{
    py_held *held;
    const char *path;
    PyObject *keywords;
    mosaic *m;
    if (!PyArg_ParseTuple(arguments, "O&O&O", py_handle, &held, py_path, &path, &keywords) ||
        !(m = enter_mosaic(held, keywords)))
        return NULL;
    py_release(&m->call);
    ks_image picture;
    ks_status status = ks_mosaic_draw_layout(m->engine, &picture);
    if (status == KS_OK)
        status = ks_image_write(m->call.context, path, &picture);
    ks_image_destroy(&picture);
    return py_finish(&m->call, status);
}

static void free_tiles(void *tiles)
{
    ks_positions_free(tiles);
}

FUNCTION(find_tiles)
{
    PyObject *names;
    ks_layout_options layout;
    PyObject *given;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "OO&dO&OO", &names, py_path, &layout.positions,
                          &layout.pixel_size, py_path, &layout.names, &given, &keywords))
        return NULL;
    int path_count;
    const char **paths = paths_of(names, &path_count);
    ks_stitch_options options;
    py_call call = {"stitch", {{&ks_stitch_option_table, &options}}};
    ks_tile *tiles = NULL;
    int count = 0;
    PyObject *owner = NULL;
    if (paths && py_enter(&call, keywords)) {
        call.raised = !read_layout(given, &options);
        py_release(&call);
        const ks_status status = call.raised ? KS_CANCELLED
                                             : ks_tiles_find(call.context, paths, path_count,
                                                             &layout, &options, &tiles, &count);
        owner = py_finish_holding(&call, status, (py_held){NULL, tiles, free_tiles});
    }
    PyObject *found =
        owner ? Py_BuildValue("(N(iiiii))", describe_tiles(tiles, count), options.columns,
                              options.rows, options.positioned, options.numbered, options.order)
              : NULL;
    Py_XDECREF(owner);
    PyMem_Free((void *)paths);
    return found;
}

PyMethodDef stitch_functions[] = {METHOD(new_mosaic),   METHOD(draw_mosaic), METHOD(write_mosaic),
                                  METHOD(write_layout), METHOD(find_tiles),  {0}};
