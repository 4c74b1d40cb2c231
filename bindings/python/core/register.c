/* Registration: patches, a tracker, a stabilizer, and the track of a series. */
#include "core.h"

/* In the order of the figures of the operation "register". */
static PyObject *describe_motion(const ks_registration *found)
{
    const double *m = found->matrix;
    return Py_BuildValue("(dddd((ddd)(ddd))dddNd)", found->dx, found->dy, found->angle,
                         found->scale, m[0], m[1], m[2], m[3], m[4], m[5], found->uncertainty,
                         found->correlation, found->confidence, PyBool_FromLong(found->ok),
                         found->residual);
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
    PyObject *keywords;
    ks_stabilize_options options;
    py_call call = {"Stabilizer", {{&ks_stabilize_option_table, &options}}};
    if (!PyArg_ParseTuple(arguments, "O", &keywords) || !py_begin(&call, keywords))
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
    return py_end(&call, status) ? describe_motion(&found) : NULL;
}

/* A list gets each frame's motion, with the corner of the canvas. */
static ks_status add_motion(ks_task *task)
{
    job *self = task->user;
    const ks_drift *drift = task->figures;
    const int *corner = task->results[0].lineage.corner;
    if (self->track)
        ks_track_add(ks_output_stream(self->track), task);
    if (self->track || !drift->is_new || !py_attend(&self->call))
        return KS_OK;
    PyObject *list = Py_NewRef(self->motions);
    append(&list, Py_BuildValue("(N(ii))", describe_motion(&drift->motion), corner[0], corner[1]));
    Py_XDECREF(list);
    return py_resume(&self->call, list != NULL);
}

ks_status keep_track(job *self, PyObject *track)
{
    ks_task *task = self->task;
    task->surveyed = add_motion;
    task->user = self;
    self->motions = track;
    return PyBytes_Check(track) ? ks_track_open(task->context, PyBytes_AsString(track),
                                                task->inputs[0]->frames, &self->track)
                                : KS_OK;
}

PyMethodDef register_functions[] = {METHOD(register_patches),
                                    METHOD(new_tracker),
                                    METHOD(new_stabilizer),
                                    METHOD(measure_frame),
                                    {0}};
