/* Any operation over stacks. */
#include "core.h"

/* A program may take a number or a vector beside its images. It comes in a list of one. */
static ks_status open_array(job *self, PyObject *description, int port)
{
    ks_task *task = self->task;
    ks_array array;
    if (!py_array(PyList_GetItem(description, 0), &array))
        return KS_CANCELLED;
    ks_program_declare_input(task, port, array.type);
    KS_TRY(ks_stack_of_image(task->context, &array.image, "the array", &task->inputs[port]));
    self->stacks.stacks[self->stacks.count++] = task->inputs[port];
    return KS_OK;
}

static ks_status open_ports(job *self, PyObject *sources, PyObject *sinks, int type)
{
    ks_task *task = self->task;
    for (int i = 0; i < PyList_Size(sources) && i < KS_MAX_OPERANDS; i++) {
        PyObject *source = PyList_GetItem(sources, i);
        KS_TRY(PyList_Check(source) ? open_array(self, source, i)
                                    : open_source(&self->stacks, source, &task->inputs[i]));
    }
    for (int i = 0; i < PyList_Size(sinks) && i < KS_MAX_OPERANDS; i++) {
        KS_TRY(open_sink_of(&self->stacks, PyList_GetItem(sinks, i), ks_task_leading(task),
                            &task->results[i].sink));
        if (type >= 0 && task->operation->outputs[i].any_type)
            task->results[i].type = type;
    }
    return KS_OK;
}

bool begin_job(job *self, PyObject *arguments)
{
    chosen_operation chosen;
    PyObject *sources;
    PyObject *sinks;
    int type;
    int judged;
    PyObject *keywords;
    PyObject *track = Py_None;
    if (!PyArg_ParseTuple(arguments, "O&sO!O!ipO|O", read_operation, &chosen, &self->call.name,
                          &PyList_Type, &sources, &PyList_Type, &sinks, &type, &judged, &keywords,
                          &track))
        return false;
    self->call.session = chosen.session;
    if (!enter_task(&self->call, chosen.operation, keywords, &self->task))
        return false;
    self->stacks.call = &self->call;
    self->task->judged = judged;
    ks_status status = open_ports(self, sources, sinks, type);
    if (status == KS_OK && track != Py_None)
        status = keep_track(self, track);
    py_resume(&self->call, !PyErr_Occurred());
    if (status != KS_OK)
        finish_job(self, status);
    return status == KS_OK;
}

void clear_job(job *self)
{
    ks_output_close(self->track, KS_CANCELLED);
    ks_task_destroy(self->task);
    close_stacks(&self->stacks);
    self->track = NULL;
    self->task = NULL;
}

PyObject *finish_job(job *self, ks_status status)
{
    const ks_task *task = self->task;
    for (const ks_result *result = task->results; result < task->results + KS_MAX_OPERANDS;
         result++)
        if (result->withheld)
            close_file(&self->stacks, result->sink, KS_CANCELLED);
        else
            status = close_file(&self->stacks, result->sink, status);
    status = ks_output_close(self->track, status);
    self->track = NULL;
    const ks_program *program = task->operation->definition;
    if (program)
        point_at_source(&self->call, program, status);
    PyObject *outcome = NULL;
    if (py_settle(&self->call, status))
        outcome =
            Py_BuildValue("(NNi)", (program ? describe_program_outputs : describe_figures)(task),
                          PyBool_FromLong(task->ok), task->frames);
    clear_job(self);
    py_session_leave(self->call.session);
    return outcome;
}

FUNCTION(run_task)
{
    job self = {0};
    return begin_job(&self, arguments) ? finish_job(&self, ks_task_run(self.task)) : NULL;
}

PyMethodDef task_functions[] = {METHOD(run_task), {0}};
