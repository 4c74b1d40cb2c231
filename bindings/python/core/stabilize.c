/* Drift correction: a stabilizer, and the track of a series. */
#include "core.h"

static void destroy_stabilizer(void *stabilizer)
{
    ks_stabilizer_destroy(stabilizer);
}

FUNCTION(new_stabilizer)
{
    ks_image reference;
    PyObject *keywords;
    ks_stabilize_options options;
    py_call call = {"Stabilizer", {{&ks_stabilize_option_table, &options}}};
    if (!PyArg_ParseTuple(arguments, "O&O", py_image, &reference, &keywords) ||
        !py_begin(&call, keywords))
        return NULL;
    ks_stabilizer *stabilizer = NULL;
    ks_status status = ks_stabilizer_create(call.context, &options, &stabilizer);
    if (status == KS_OK && reference.data)
        status = ks_stabilizer_set_reference(stabilizer, &reference);
    return py_finish_holding(&call, status, (py_held){NULL, stabilizer, destroy_stabilizer});
}

FUNCTION(stabilize_frame)
{
    py_held *held;
    ks_image frame;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_handle, &held, py_image, &frame) ||
        !py_begin_on(&call, held))
        return NULL;
    ks_registration found;
    const ks_status status = ks_stabilizer_add(held->object, &frame, &found);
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
    PyObject *dz = drift->has_depth ? PyFloat_FromDouble(drift->motion.dz) : Py_NewRef(Py_None);
    append(&list,
           Py_BuildValue("(NN(ii))", describe_motion(&drift->motion), dz, corner[0], corner[1]));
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

PyMethodDef stabilize_functions[] = {METHOD(new_stabilizer), METHOD(stabilize_frame), {0}};
