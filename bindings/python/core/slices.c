/* A stack whose parts a Python object reads or writes: a Reader or a Writer of the package. */
#include "core.h"

enum {
    COPIES = 2 /* of a part that Python holds: a slice, and the chunks that it is made from */
};

typedef struct slices {
    py_call *call;
    PyObject *slicer;
    bool seeks;       /* its planes differ in size */
    ks_image ballast; /* never touched: it keeps room in the budget for those copies */
} slices;

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    const slices *state = stack->state;
    *exists = true;
    if (!state->seeks)
        return KS_OK;
    if (!py_attend(state->call))
        return KS_CANCELLED;
    PyObject *size = PyObject_CallMethod(state->slicer, "size_of", "i", plane);
    const bool read =
        size && PyArg_ParseTuple(size, "ii", &stack->shape.height, &stack->shape.width);
    Py_XDECREF(size);
    return py_resume(state->call, read);
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    slices *state = stack->state;
    ks_image_destroy(&state->ballast);
    if (!stack->lazy || !ks_context_settings(stack->context).max_memory)
        return KS_OK;
    ks_shape shape = ks_part_shape(stack, largest);
    shape.height = shape.height > KS_MAX_SIDE / COPIES ? KS_MAX_SIDE : COPIES * shape.height;
    const ks_status status = ks_image_create(stack->context, shape, &state->ballast);
    return status == KS_OK ? KS_OK : KS_ERROR_MEMORY;
}

static void copy_rows(const ks_image *source, const ks_image *target)
{
    const ks_shape shape = target->shape;
    const size_t size = ks_type_size(shape.type) * shape.channels * shape.width;
    for (int y = 0; y < shape.height; y++)
        memcpy(ks_image_row(target, y), ks_image_row(source, y), size);
}

static bool copy_block(PyObject *block, const ks_image *target)
{
    ks_image image;
    if (!block || !py_image(block, &image))
        return false;
    if (memcmp(&image.shape, &target->shape, offsetof(ks_shape, meaning)) != 0 ||
        !image.mask != !target->mask)
        return PyErr_Format(PyExc_ValueError, "a slice of the array has another shape than asked");
    const ks_image masks[] = {ks_image_mask(&image), ks_image_mask(target)};
    copy_rows(&image, target);
    copy_rows(&masks[0], &masks[1]);
    return true;
}

static ks_status read_slice(ks_stack *stack, ks_part part, const ks_image *target)
{
    const slices *state = stack->state;
    if (!py_attend(state->call))
        return KS_CANCELLED;
    PyObject *block =
        PyObject_CallMethod(state->slicer, "read", "Ni", describe_part(part), target->mask != NULL);
    const bool copied = copy_block(block, target);
    Py_XDECREF(block);
    return py_resume(state->call, copied);
}

/* A copy, since the array that is written to may keep what it is given. None for no image. */
static PyObject *bytes_of(const ks_image *image)
{
    if (!image->data)
        Py_RETURN_NONE;
    ks_image packed = ks_image_wrap(NULL, image->shape);
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, packed.stride * packed.shape.height);
    if (bytes) {
        packed.data = PyByteArray_AsString(bytes);
        copy_rows(image, &packed);
    }
    return bytes;
}

static ks_status write_slice(ks_stack *stack, ks_part part, const ks_image *source)
{
    const slices *state = stack->state;
    if (!py_attend(state->call))
        return KS_CANCELLED;
    const ks_image mask = ks_image_mask(source);
    PyObject *result = PyObject_CallMethod(state->slicer, "write", "NNN", describe_part(part),
                                           bytes_of(source), bytes_of(&mask));
    Py_XDECREF(result);
    return py_resume(state->call, result != NULL);
}

static ks_status close_slices(ks_stack *stack, ks_status status)
{
    ks_image_destroy(&((slices *)stack->state)->ballast);
    return status;
}

ks_status open_slices(py_call *call, PyObject *slicer, ks_stack_shape shape, ks_stack **stack)
{
    static const ks_stack_methods methods = {.seek = seek,
                                             .prepare = prepare,
                                             .read = read_slice,
                                             .write = write_slice,
                                             .close = close_slices};
    KS_TRY(ks_stack_make(call->context, &methods, sizeof(slices), stack));
    *(slices *)(*stack)->state = (slices){call, slicer, PyObject_HasAttrString(slicer, "size_of")};
    (*stack)->shape = shape;
    return KS_OK;
}
