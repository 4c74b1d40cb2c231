/* Registration: patches, and a tracker. */
#include "core.h"

/* In the order of the fields of a Registration. */
PyObject *describe_motion(const ks_registration *found)
{
    const double *m = found->matrix;
    return Py_BuildValue("(dddd((ddd)(ddd)(ddd))dddNd)", found->dx, found->dy, found->angle,
                         found->scale, m[0], m[1], m[2], m[3], m[4], m[5], found->perspective[0],
                         found->perspective[1], 1.0, found->confidence, found->uncertainty,
                         found->correlation, PyBool_FromLong(found->ok), found->residual);
}

FUNCTION(register_patches)
{
    ks_image reference;
    ks_image moving;
    int height;
    int width;
    py_span results;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O&(ii)O&O", py_image, &reference, py_image, &moving,
                          &height, &width, py_memory, &results, &keywords))
        return NULL;
    if (width < 1 || height < 1 ||
        results.size != sizeof(ks_registration) * (reference.shape.width / width) *
                            (reference.shape.height / height))
        return PyErr_Format(PyExc_ValueError, "the results do not fit the patches");
    ks_register_options options;
    py_call call = {"register_patches", {{&ks_register_option_table, &options}}};
    if (!py_begin(&call, keywords))
        return NULL;
    return py_finish(&call, ks_register_patches(call.context, &reference, &moving, width, height,
                                                &options, results.data));
}

static void destroy_tracker(void *tracker)
{
    ks_tracker_destroy(tracker);
}

FUNCTION(new_tracker)
{
    ks_image reference;
    PyObject *keywords;
    ks_register_options options;
    py_call call = {"Tracker", {{&ks_register_option_table, &options}}};
    if (!PyArg_ParseTuple(arguments, "O&O", py_image, &reference, &keywords) ||
        !py_begin(&call, keywords))
        return NULL;
    ks_tracker *tracker = NULL;
    const ks_status status = ks_tracker_create(call.context, &reference, &options, &tracker);
    return py_finish_holding(&call, status, (py_held){NULL, tracker, destroy_tracker, arguments});
}

FUNCTION(measure_frame)
{
    py_held *held;
    ks_image frame;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_handle, &held, py_image, &frame) ||
        !py_begin_on(&call, held))
        return NULL;
    ks_registration found;
    const ks_status status = ks_tracker_register(held->object, &frame, &found);
    return py_end(&call, status) ? describe_motion(&found) : NULL;
}

PyMethodDef register_functions[] = {
    METHOD(register_patches), METHOD(new_tracker), METHOD(measure_frame), {0}};
