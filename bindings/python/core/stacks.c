/* Stacks from their descriptions. A source is one of
 *
 *     an image                                    as py_image() takes it
 *     ("samples", form, data, valid, lazy, notes) TZCYX arrays, or a slicer in place of both
 *     ("files", paths, described, ahead)          the keywords say what they hold if `described`
 *     ("like", source, files)                     with the metadata of those
 *     ("masked", source, selection, nodata)
 *
 * A sink is a path, an array, or (function, lazy). The function is given the result's form, and
 * returns a source of the first two kinds. */
#include "core.h"

PyObject *describe_form(ks_stack_shape shape)
{
    return Py_BuildValue("((iiiii)i(iii)ii)", shape.times, shape.slices, shape.bands, shape.height,
                         shape.width, shape.type, shape.meaning.colour, shape.meaning.alpha,
                         shape.meaning.measured, shape.planar, shape.masked);
}

int read_form(PyObject *tuple, void *result)
{
    ks_stack_shape *shape = result;
    int planar = 0;
    int masked = 0;
    const int read =
        PyArg_ParseTuple(tuple, "(iiiii)i(iii)pp", &shape->times, &shape->slices, &shape->bands,
                         &shape->height, &shape->width, &shape->type, &shape->meaning.colour,
                         &shape->meaning.alpha, &shape->meaning.measured, &planar, &masked);
    shape->planar = planar;
    shape->masked = masked;
    return read;
}

PyObject *describe_part(ks_part part)
{
    return Py_BuildValue("(iiiiiii)", part.plane, part.band, part.bands, part.area.y, part.area.x,
                         part.area.height, part.area.width);
}

int read_part(PyObject *tuple, void *result)
{
    ks_part *part = result;
    return PyArg_ParseTuple(tuple, "iiiiiii", &part->plane, &part->band, &part->bands,
                            &part->area.y, &part->area.x, &part->area.height, &part->area.width);
}

static bool is_kind(PyObject *description, const char *kind)
{
    PyObject *first = PyTuple_Check(description) ? PyTuple_GetItem(description, 0) : NULL;
    return first && PyUnicode_Check(first) && PyUnicode_CompareWithASCIIString(first, kind) == 0;
}

/* The memory stays for as long as the array. None leaves `data` alone. */
static bool find_samples(PyObject *array, void **data, ptrdiff_t strides[KS_AXES])
{
    Py_buffer view;
    if (array == Py_None || PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO) != 0)
        return array == Py_None;
    *data = view.buf;
    for (int axis = 0; axis < view.ndim && axis < KS_AXES; axis++)
        strides[axis] = view.strides[axis];
    PyBuffer_Release(&view);
    return true;
}

/* Sets `stack` even if it fails. */
static ks_status open_samples(py_call *call, PyObject *description, ks_stack **stack)
{
    if (!is_kind(description, "samples")) {
        ks_image image;
        return py_image(description, &image)
                   ? ks_stack_of_image(call->context, &image, "the image", stack)
                   : KS_CANCELLED;
    }
    const char *kind;
    ks_stack_shape shape;
    PyObject *data;
    PyObject *valid;
    int lazy;
    PyObject *notes;
    if (!PyArg_ParseTuple(description, "sO&OOpO", &kind, read_form, &shape, &data, &valid, &lazy,
                          &notes))
        return KS_CANCELLED;
    ks_samples samples = {0};
    if (!PyObject_CheckBuffer(data))
        KS_TRY(open_slices(call, data, shape, stack));
    else if (find_samples(data, &samples.data, samples.strides) &&
             find_samples(valid, (void **)&samples.mask, samples.mask_strides))
        KS_TRY(ks_stack_wrap(call->context, shape, &samples, stack));
    else
        return KS_CANCELLED;
    (*stack)->lazy = lazy;
    return set_metadata(*stack, notes);
}

static ks_status open_paths(ks_context *context, const char *const paths[], int count,
                            bool described, bool ahead, ks_stack **stack)
{
    const ks_context_options usual = ks_context_settings(context);
    if (described)
        return ks_stack_open(context, paths, count, ahead, stack);
    ks_context_options silent = usual;
    const ks_context_options defaults = ks_context_defaults();
    silent.meaning = defaults.meaning;
    silent.channel = silent.axes = NULL;
    silent.series = defaults.series;
    silent.pyramid_level = defaults.pyramid_level;
    KS_TRY(ks_context_configure(context, &silent));
    const ks_status status = ks_stack_open(context, paths, count, ahead, stack);
    return status == KS_OK ? ks_context_configure(context, &usual) : status;
}

static ks_status open_files(stack_set *set, PyObject *description, int slot)
{
    const char *kind;
    PyObject *names;
    int described;
    int ahead;
    int count;
    if (!PyArg_ParseTuple(description, "sOpp", &kind, &names, &described, &ahead) ||
        !(set->paths[slot] = paths_of(names, &count)))
        return KS_CANCELLED;
    py_release(set->call);
    const ks_status status = open_paths(set->call->context, set->paths[slot], count, described,
                                        ahead, &set->stacks[slot]);
    py_retake(set->call);
    return set->call->raised ? KS_CANCELLED : status;
}

/* It takes its slot after the stacks that it shows, so as to be closed before them. */
static ks_status open_masked(stack_set *set, PyObject *description, ks_stack **stack)
{
    const char *kind;
    PyObject *parts[2];
    double nodata;
    ks_stack *source;
    ks_stack *selection;
    if (!PyArg_ParseTuple(description, "sOOd", &kind, &parts[0], &parts[1], &nodata))
        return KS_CANCELLED;
    KS_TRY(open_source(set, parts[0], &source));
    KS_TRY(open_source(set, parts[1], &selection));
    py_release(set->call);
    const ks_status status = ks_stack_masked(source, selection, nodata, stack);
    py_retake(set->call);
    set->stacks[set->count++] = *stack;
    return set->call->raised ? KS_CANCELLED : status;
}

static ks_status open_like(stack_set *set, PyObject *description, ks_stack **stack)
{
    ks_stack *like;
    KS_TRY(open_source(set, PyTuple_GetItem(description, 1), stack));
    KS_TRY(open_source(set, PyTuple_GetItem(description, 2), &like));
    return ks_stack_copy_metadata(*stack, like);
}

ks_status open_source(stack_set *set, PyObject *description, ks_stack **stack)
{
    *stack = NULL;
    if (description == Py_None)
        return KS_OK;
    if (is_kind(description, "masked"))
        return open_masked(set, description, stack);
    if (is_kind(description, "like"))
        return open_like(set, description, stack);
    const int slot = set->count++;
    const ks_status status = is_kind(description, "files")
                                 ? open_files(set, description, slot)
                                 : open_samples(set->call, description, &set->stacks[slot]);
    *stack = set->stacks[slot];
    return status;
}

/* A sink that asks Python where the result goes, once its form is known. */
typedef struct deferred {
    py_call *call;
    PyObject *choose;
    const ks_stack *source;
    PyObject *description; /* of the place */
    ks_stack *place;
} deferred;

static ks_status forget_place(ks_stack *stack, ks_status status)
{
    deferred *state = stack->state;
    ks_stack_close(state->place, KS_OK);
    state->place = NULL;
    Py_CLEAR(state->description);
    return status;
}

/* Python knows an array that it has given, but has not looked into a file. */
static PyObject *describe_origin(const ks_stack *source)
{
    if (!source || !ks_stack_root(source)->frames)
        Py_RETURN_NONE;
    return Py_BuildValue("(NN)", describe_form(ks_stack_root(source)->shape),
                         describe_metadata(ks_stack_metadata(source)));
}

static ks_status begin(ks_stack *stack, ks_stack_shape *shape, const ks_lineage *lineage)
{
    deferred *state = stack->state;
    if (!py_attend(state->call))
        return KS_CANCELLED;
    ks_status status = forget_place(stack, KS_CANCELLED);
    state->description = PyObject_CallFunction(state->choose, "NN", describe_form(*shape),
                                               describe_origin(state->source));
    if (state->description)
        status = open_samples(state->call, state->description, &state->place);
    KS_TRY(py_resume(state->call, status != KS_CANCELLED));
    KS_TRY(status);
    shape->masked = state->place->shape.masked;
    return ks_stack_begin(state->place, *shape, lineage);
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    ks_stack *place = ((deferred *)stack->state)->place;
    return place->methods->prepare ? place->methods->prepare(place, largest) : KS_OK;
}

static ks_status lend(ks_stack *stack, ks_part part, ks_image *view)
{
    ks_stack *place = ((deferred *)stack->state)->place;
    return place->methods->lend ? place->methods->lend(place, part, view) : KS_OK;
}

static ks_status write_place(ks_stack *stack, ks_part part, const ks_image *source)
{
    ks_stack *place = ((deferred *)stack->state)->place;
    return place->methods->write(place, part, source);
}

static const ks_stack_methods deferred_methods = {
    .begin = begin, .prepare = prepare, .lend = lend, .write = write_place, .close = forget_place};

static ks_status create_file(py_call *call, PyObject *name, const ks_stack *source,
                             ks_stack **stack)
{
    const char *path;
    if (!py_path(name, (void *)&path))
        return KS_CANCELLED;
    const ks_frame_source *frames = source ? ks_stack_root(source)->frames : NULL;
    const ks_frame_rate rate = frames ? ks_frame_source_rate(frames) : (ks_frame_rate){0};
    const bool behind = source && ks_stack_planes(source) != 1;
    py_release(call);
    const ks_status status = ks_stack_create(call->context, path, source, rate, behind, stack);
    py_retake(call);
    return call->raised ? KS_CANCELLED : status;
}

ks_status open_sink_of(stack_set *set, PyObject *description, const ks_stack *source,
                       ks_stack **stack)
{
    *stack = NULL;
    if (description == Py_None)
        return KS_OK;
    ks_stack **slot = &set->stacks[set->count++];
    if (PyBytes_Check(description)) {
        KS_TRY(create_file(set->call, description, source, slot));
    } else if (!PyTuple_Check(description)) {
        KS_TRY(open_samples(set->call, description, slot));
    } else {
        PyObject *choose;
        int lazy;
        if (!PyArg_ParseTuple(description, "Op", &choose, &lazy))
            return KS_CANCELLED;
        KS_TRY(ks_stack_make(set->call->context, &deferred_methods, sizeof(deferred), slot));
        *(deferred *)(*slot)->state = (deferred){set->call, choose, source};
        (*slot)->lazy = lazy;
    }
    *stack = *slot;
    return KS_OK;
}

ks_status close_file(stack_set *set, const ks_stack *sink, ks_status status)
{
    for (int i = 0; sink && i < set->count; i++) {
        ks_stack *stack = set->stacks[i];
        if (stack == sink && stack->methods != &deferred_methods) {
            set->stacks[i] = NULL;
            return ks_stack_close(stack, status);
        }
    }
    return status;
}

void close_stacks(stack_set *set)
{
    while (set->count > 0) {
        ks_stack_close(set->stacks[--set->count], KS_CANCELLED);
        PyMem_Free((void *)set->paths[set->count]);
    }
}
