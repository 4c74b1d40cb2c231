/* NumPy's arrays as the engine's views. The package has already copied whatever does not fit. */
#include "glue.h"

static int refuse(const char *reason)
{
    PyErr_SetString(PyExc_ValueError, reason);
    return 0;
}

static bool find_element(const Py_buffer *view, ks_element *element)
{
    static const struct {
        const char *codes;
        int bytes;
    } elements[] = {
        [KS_UINT8] = {"B?", 1},  [KS_INT8] = {"b", 1},      [KS_UINT16] = {"H", 2},
        [KS_INT16] = {"h", 2},   [KS_UINT32] = {"IL", 4},   [KS_INT32] = {"il", 4},
        [KS_FLOAT32] = {"f", 4}, [KS_FLOAT64] = {"d", 8},   [KS_UINT64] = {"LQ", 8},
        [KS_INT64] = {"lq", 8},  [KS_COMPLEX64] = {"Z", 8}, [KS_COMPLEX128] = {"Z", 16},
    };
    const char code = view->format[strspn(view->format, "@=<")];
    for (*element = 0; *element <= KS_COMPLEX128; ++*element)
        if (strchr(elements[*element].codes, code) && elements[*element].bytes == view->itemsize)
            return true;
    return false;
}

int py_meaning(PyObject *object, ks_meaning *meaning)
{
    *meaning = (ks_meaning){0};
    PyObject *noted = PyObject_GetAttrString(object, "_meaning");
    if (!noted) {
        PyErr_Clear();
        return 1;
    }
    const int parsed =
        PyArg_ParseTuple(noted, "iii", &meaning->colour, &meaning->alpha, &meaning->measured);
    Py_DECREF(noted);
    return parsed;
}

static int describe_buffer(const Py_buffer *view, ks_array *array, bool as_image)
{
    ks_array_type type = {view->ndim};
    if (view->ndim > 3 || !find_element(view, &type.element) || (as_image && view->ndim < 2))
        return refuse("the array has too many axes, or a type that the engine lacks");

    const bool any_stride =
        type.element <= KS_FLOAT64 &&
        (view->ndim == 2 || (view->ndim == 3 && (as_image || view->shape[2] <= KS_MAX_CHANNELS)));
    Py_ssize_t packed = view->itemsize;
    for (int axis = view->ndim - 1; axis >= 0; axis--) {
        if (view->shape[axis] > INT_MAX)
            return refuse("an axis of the array is too long");
        if (view->len && view->shape[axis] > 1 && view->strides[axis] != packed &&
            (axis > 0 || !any_stride))
            return refuse("the rows of the array are not packed");
        type.size[axis] = (int)view->shape[axis];
        packed *= view->shape[axis];
    }
    if (view->ndim == 3 && !py_meaning(view->obj, &type.meaning))
        return 0;
    const ks_shape shape = {type.size[1], type.size[0], view->ndim == 3 ? type.size[2] : 1,
                            (ks_type)type.element, type.meaning};
    *array = (ks_array){type, ks_image_wrap(view->buf, any_stride ? shape : ks_array_shape(type))};
    if (any_stride && shape.height > 1)
        array->image.stride = view->strides[0];
    return 1;
}

/* The shape, strides and format end with the buffer. The memory stays for as long as the array. */
static int view_array(PyObject *object, ks_array *array, bool as_image)
{
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) != 0)
        return 0;
    const int described = describe_buffer(&view, array, as_image);
    PyBuffer_Release(&view);
    return described;
}

int py_array(PyObject *object, void *array)
{
    return view_array(object, array, false);
}

int py_image(PyObject *object, void *image)
{
    PyObject *validity = Py_None;
    ks_array pixels = {0};
    ks_array mask = {0};
    if ((PyTuple_Check(object) && !PyArg_ParseTuple(object, "OO", &object, &validity)) ||
        (object != Py_None && !view_array(object, &pixels, true)) ||
        (validity != Py_None && !view_array(validity, &mask, true)))
        return 0;
    const ks_shape expected = {pixels.image.shape.width, pixels.image.shape.height, 1, KS_U8};
    if (validity != Py_None && memcmp(&mask.image.shape, &expected, sizeof expected) != 0)
        return refuse("a mask has one byte for each pixel of its image");
    pixels.image.mask = mask.image.data;
    pixels.image.mask_stride = mask.image.stride;
    *(ks_image *)image = pixels.image;
    return 1;
}

int py_path(PyObject *object, void *path)
{
    *(char **)path = NULL;
    return object == Py_None || PyBytes_AsStringAndSize(object, path, NULL) == 0;
}

int py_memory(PyObject *object, void *span)
{
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_SIMPLE) != 0)
        return 0;
    *(py_span *)span = (py_span){view.buf, (size_t)view.len};
    PyBuffer_Release(&view);
    return 1;
}

PyObject *py_from_array_type(ks_array_type type)
{
    static const char *const formats[] = {"()", "(i)", "(ii)", "(iii)"};
    const int *size = type.size;
    const ks_shape shape = ks_array_shape(type);
    return Py_BuildValue("(Ni(NN))", Py_BuildValue(formats[type.rank], size[0], size[1], size[2]),
                         type.element, PyBool_FromLong(ks_shape_is_colour(shape)),
                         PyBool_FromLong(ks_shape_has_alpha(shape)));
}
