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
    char note[KS_NOTE_SIZE] = "";
    if (image && py_begin(&call, keywords)) {
        const ks_status status = ks_image_read_noted(call.context, path, image, note);
        ks_context_release_cache(call.context);
        owner = py_finish_holding(&call, status, (py_held){NULL, image, destroy_image});
    } else {
        PyMem_Free(image);
    }
    py_session_drop(call.session);
    if (!owner)
        return NULL;
    const ks_image mask = ks_image_mask(image);
    PyObject *parts = Py_BuildValue("(NNNy)", py_from_array_type(ks_array_type_of(image->shape)),
                                    block_of(owner, image), block_of(owner, &mask), note);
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

/* A picture is not decoded for its shape, as it would be by seeking it. */
static ks_status find_shape(ks_stack *stack, ks_stack_shape *shape)
{
    ks_file_info info;
    const bool is_picture = stack->shape.width == 0 && ks_frame_source_is_still(stack->frames);
    KS_TRY(is_picture ? ks_image_probe(stack->context, stack->path, &info)
                      : ks_stack_seek(stack, 0, &(bool){false}));
    *shape = is_picture ? ks_stack_shape_of(info.shape, info.masked) : stack->shape;
    return KS_OK;
}

FUNCTION(probe)
{
    PyObject *files;
    PyObject *keywords;
    py_call call = {"probe"};
    if (!PyArg_ParseTuple(arguments, "OO", &files, &keywords) || !py_enter(&call, keywords))
        return NULL;
    stack_set set = {&call};
    ks_stack *stack;
    ks_stack_shape shape = {0};
    ks_status status = open_source(&set, files, &stack);
    py_resume(&call, !PyErr_Occurred());
    if (status == KS_OK)
        status = find_shape(stack, &shape);
    PyObject *found = NULL;
    if (py_settle(&call, status))
        found = Py_BuildValue("(NNi)", describe_form(shape),
                              describe_metadata(ks_stack_metadata(stack)),
                              ks_frame_source_expected(stack->frames));
    close_stacks(&set);
    py_session_leave(call.session);
    return found;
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
