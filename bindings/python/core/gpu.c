/* Images on the GPU. All those of one GPU share a session, and so do the calls that use them. */
#include "core.h"

typedef struct gpu_image {
    ks_gpu_image *pixels;
    ks_array_type type;
} gpu_image;

static void destroy_gpu_image(void *object)
{
    ks_gpu_image_destroy(((gpu_image *)object)->pixels);
    PyMem_Free(object);
}

static int read_gpu_image(PyObject *object, PyObject *capsule, operand *read)
{
    if (!py_handle(capsule, (void *)&read->on_gpu))
        return 0;
    const gpu_image *image = read->on_gpu->object;
    read->type = image->type;
    if (!py_meaning(object, &read->type.meaning))
        return 0;
    read->image.shape = ks_array_shape(read->type);
    return 1;
}

/* The package puts a GpuImage where the array would be. It has its handle as an attribute. */
static int look_for_handle(PyObject *object, operand *read)
{
    PyObject *pixels = PyTuple_Check(object) ? PyTuple_GetItem(object, 0) : object;
    *read = (operand){0};
    if (!pixels || pixels == Py_None || PyObject_CheckBuffer(pixels))
        return pixels != NULL;
    PyObject *capsule = PyObject_GetAttrString(pixels, "_handle");
    const int found = capsule && read_gpu_image(pixels, capsule, read);
    Py_XDECREF(capsule);
    return found;
}

int read_operand(PyObject *object, void *result)
{
    operand *read = result;
    return look_for_handle(object, read) && (read->on_gpu || py_image(object, &read->image));
}

int read_array_operand(PyObject *object, void *result)
{
    operand *read = result;
    ks_array array;
    if (!look_for_handle(object, read) || (!read->on_gpu && !py_array(object, &array)))
        return 0;
    if (!read->on_gpu)
        *read = (operand){array.image, NULL, array.type};
    return 1;
}

py_session *session_of(const operand operands[], int count)
{
    for (int i = 0; i < count; i++)
        if (operands[i].on_gpu)
            return operands[i].on_gpu->session;
    return NULL;
}

static ks_gpu_image *pixels_of(const operand *on_gpu)
{
    return ((gpu_image *)on_gpu->on_gpu->object)->pixels;
}

ks_resource add_input(ks_graph *graph, const char *name, const operand *input)
{
    if (!input->on_gpu)
        return input->image.data ? ks_graph_input(graph, name, &input->image) : (ks_resource){0};
    ks_resource resource = ks_graph_input_gpu(graph, name, pixels_of(input));
    resource.shape.meaning = input->image.shape.meaning;
    return resource;
}

void add_output(ks_graph *graph, ks_resource resource, const operand *output)
{
    if (output->on_gpu)
        ks_graph_output_gpu(graph, resource, pixels_of(output));
    else if (output->image.data)
        ks_graph_output(graph, resource, &output->image);
}

ks_status rebind(ks_graph *graph, ks_resource resource, const operand *bound)
{
    return bound->on_gpu ? ks_graph_rebind_gpu(graph, resource, pixels_of(bound))
                         : ks_graph_rebind(graph, resource, &bound->image);
}

static void destroy_nothing(void *object)
{
    (void)object;
}

FUNCTION(new_gpu_session)
{
    PyObject *keywords;
    py_call call = {"to_gpu"};
    if (!PyArg_ParseTuple(arguments, "O", &keywords) || !py_begin(&call, keywords))
        return NULL;
    ks_gl_info gl;
    return py_finish_holding(&call, ks_context_gl_info(call.context, &gl),
                             (py_held){.destroy = destroy_nothing});
}

FUNCTION(is_alone)
{
    py_held *held;
    if (!PyArg_ParseTuple(arguments, "O&", py_handle, &held))
        return NULL;
    return PyBool_FromLong(py_session_users(held->session) == 1);
}

FUNCTION(new_gpu_image)
{
    py_held *neighbour;
    PyObject *sizes;
    int element;
    PyObject *keywords;
    ks_array_type type = {0};
    if (!PyArg_ParseTuple(arguments, "O&O!iO", py_handle, &neighbour, &PyTuple_Type, &sizes,
                          &element, &keywords) ||
        !PyArg_ParseTuple(sizes, "|iii", &type.size[0], &type.size[1], &type.size[2]))
        return NULL;
    type.rank = (int)PyTuple_Size(sizes);
    type.element = element;
    gpu_image *made = allocate(1, sizeof *made);
    py_call call = {"to_gpu", .session = neighbour->session};
    if (!made || !py_begin(&call, keywords)) {
        PyMem_Free(made);
        return NULL;
    }
    made->type = type;
    return py_finish_holding(&call,
                             ks_gpu_image_create(call.context, ks_array_shape(type), &made->pixels),
                             (py_held){NULL, made, destroy_gpu_image});
}

/* From a host array to an image on the GPU, or back. */
FUNCTION(transfer)
{
    operand ends[2];
    if (!PyArg_ParseTuple(arguments, "O&O&", read_array_operand, &ends[0], read_array_operand,
                          &ends[1]))
        return NULL;
    if (!ends[0].on_gpu == !ends[1].on_gpu)
        return PyErr_Format(PyExc_TypeError, "one end of a transfer is on the GPU");
    py_call call = {.session = session_of(ends, 2)};
    if (!py_begin(&call, NULL))
        return NULL;
    if (ends[0].on_gpu)
        return py_finish(&call, ks_gpu_image_download(pixels_of(&ends[0]), &ends[1].image));
    return py_finish(&call, ks_gpu_image_upload(pixels_of(&ends[1]), &ends[0].image));
}

PyMethodDef gpu_functions[] = {
    METHOD(new_gpu_session), METHOD(new_gpu_image), METHOD(is_alone), METHOD(transfer), {0}};
