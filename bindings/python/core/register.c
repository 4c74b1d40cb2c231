/* Registration: one pair, patches, a tracker and a stabilizer. */
#include "core.h"

static PyObject *finish_with(py_call *call, ks_status status, const ks_registration *found)
{
    if (!py_end(call, status))
        return NULL;
    const double *m = found->matrix;
    return Py_BuildValue("(dddd(dddddd)dddN)", found->dx, found->dy, found->angle, found->scale,
                         m[0], m[1], m[2], m[3], m[4], m[5], found->confidence, found->uncertainty,
                         found->correlation, PyBool_FromLong(found->ok));
}

FUNCTION(register_pair)
{
    ks_image reference;
    ks_image moving;
    PyObject *keywords;
    ks_register_options options;
    py_call call = {"register", {{&ks_register_option_table, &options}}};
    if (!PyArg_ParseTuple(arguments, "O&O&O", py_image, &reference, py_image, &moving, &keywords) ||
        !py_begin(&call, keywords))
        return NULL;
    ks_registration found;
    return finish_with(&call, ks_register(call.context, &reference, &moving, &options, &found),
                       &found);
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

static void destroy_stabilizer(void *stabilizer)
{
    ks_stabilizer_destroy(stabilizer);
}

FUNCTION(new_stabilizer)
{
    int resamples;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "pO", &resamples, &keywords))
        return NULL;
    ks_stabilize_options options;
    ks_warp_options resampling; /* only checked */
    py_call call = {resamples ? "stabilize" : "Stabilizer",
                    {{&ks_stabilize_option_table, &options},
                     {resamples ? &ks_warp_option_table : NULL, &resampling}}};
    if (!py_begin(&call, keywords))
        return NULL;
    ks_stabilizer *stabilizer = NULL;
    const ks_status status = ks_stabilizer_create(call.context, &options, &stabilizer);
    return py_finish_holding(&call, status, (py_held){NULL, stabilizer, destroy_stabilizer});
}

/* Of a tracker or a stabilizer. */
FUNCTION(measure_frame)
{
    py_held *held;
    ks_image frame;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_handle, &held, py_image, &frame) ||
        !py_begin_on(&call, held))
        return NULL;
    ks_registration found;
    const ks_status status = held->destroy == destroy_tracker
                                 ? ks_tracker_register(held->object, &frame, &found)
                                 : ks_stabilizer_add(held->object, &frame, &found);
    return finish_with(&call, status, &found);
}

typedef struct view {
    ks_shape frame;
    ks_registration motion;
} view;

static view *read_views(PyObject *list, int count)
{
    view *views = allocate(count, sizeof *views);
    for (int i = 0; views && i < count; i++) {
        double *m = views[i].motion.matrix;
        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "ii(dddddd)", &views[i].frame.height,
                              &views[i].frame.width, m, m + 1, m + 2, m + 3, m + 4, m + 5)) {
            PyMem_Free(views);
            return NULL;
        }
    }
    return views;
}

FUNCTION(fit_canvas)
{
    PyObject *list;
    int matched;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O!iO", &PyList_Type, &list, &matched, &keywords))
        return NULL;
    const int count = (int)PyList_Size(list);
    view *views = read_views(list, count);
    ks_stabilize_options options;
    py_call call = {"stabilize", {{&ks_stabilize_option_table, &options}}};
    ks_canvas_box box = {0};
    bool fitted = views && py_begin(&call, keywords);
    ks_status status = KS_OK;
    for (int i = 0; fitted && status == KS_OK && i < count; i++)
        status =
            ks_canvas_fit(call.context, options.canvas, i, views[i].frame, &views[i].motion, &box);
    fitted = fitted && py_end(&call, status);
    PyMem_Free(views);
    if (!fitted)
        return NULL;
    return Py_BuildValue("(iiiiN)", (int)box.least[0], (int)box.least[1], (int)box.most[0],
                         (int)box.most[1], PyBool_FromLong(ks_track_holds(count, matched)));
}

PyMethodDef register_functions[] = {METHOD(fit_canvas),
                                    METHOD(register_pair),
                                    METHOD(register_patches),
                                    METHOD(new_tracker),
                                    METHOD(new_stabilizer),
                                    METHOD(measure_frame),
                                    {0}};
