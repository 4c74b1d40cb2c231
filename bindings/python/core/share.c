/* A job in steps, for a cluster: one process surveys and writes, and others compute. */
#include "core.h"

static void destroy_job(void *object)
{
    clear_job(object);
    PyMem_Free(object);
}

FUNCTION(open_job)
{
    job *self = allocate(1, sizeof *self);
    if (!self || !begin_job(self, arguments)) {
        PyMem_Free(self);
        return NULL;
    }
    py_call call = self->call; /* a failure frees the job's */
    return py_finish_holding(&call, KS_OK, (py_held){NULL, self, destroy_job, arguments});
}

static int read_job(PyObject *capsule, void *result)
{
    const py_held *held;
    if (!py_handle(capsule, (void *)&held))
        return 0;
    job *self = *(job **)result = held->object;
    return self->task || PyErr_Format(PyExc_ValueError, "the job has ended");
}

static int read_area(PyObject *tuple, void *result)
{
    ks_region *area = result;
    return PyArg_ParseTuple(tuple, "iiii", &area->y, &area->x, &area->height, &area->width);
}

FUNCTION(survey_job)
{
    job *self;
    int plane;
    int band;
    if (!PyArg_ParseTuple(arguments, "O&ii", read_job, &self, &plane, &band) ||
        !py_begin(&self->call, NULL))
        return NULL;
    ks_task *task = self->task;
    bool exists = false;
    ks_status status = ks_task_select(task, plane, band, &exists);
    if (status == KS_OK && exists)
        status = ks_task_survey(task);
    if (status == KS_OK && task->remembers)
        status = ks_fail(task->context, KS_ERROR_UNSUPPORTED,
                         "%s remembers earlier frames, so a cluster cannot share them out",
                         task->operation->name);
    if (!py_end(&self->call, status))
        return NULL;
    if (!exists)
        Py_RETURN_NONE;
    PyObject *findings = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)ks_task_export(task, NULL));
    if (findings)
        ks_task_export(task, PyBytes_AsString(findings));
    return Py_BuildValue("(NNi(ii)(ii)i(ii))", findings,
                         describe_form(task->read[task->leading]->shape),
                         task->parts[task->leading].bands, task->height, task->width, task->halo[1],
                         task->halo[0], task->alignment, task->source_plane, task->source_planes);
}

FUNCTION(job_needs)
{
    job *self;
    ks_region area;
    int port;
    if (!PyArg_ParseTuple(arguments, "O&O&i", read_job, &self, read_area, &area, &port) ||
        !py_begin(&self->call, NULL))
        return NULL;
    ks_part part;
    return py_end(&self->call, ks_task_needs(self->task, area, port, &part)) ? describe_part(part)
                                                                             : NULL;
}

/* Gives the bytes of the tallies, and the number of tiles. */
FUNCTION(compute_job)
{
    job *self;
    py_span findings;
    ks_region area;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", read_job, &self, py_memory, &findings, read_area,
                          &area) ||
        !py_begin(&self->call, NULL))
        return NULL;
    ks_task *task = self->task;
    ks_status status = ks_task_adopt(task, findings.data, findings.size);
    if (status == KS_OK)
        status = ks_task_compute(task, &area);
    if (!py_end(&self->call, status == KS_OK ? ks_task_flush(task) : status))
        return NULL;
    return Py_BuildValue("(y#i)", task->tallies, (Py_ssize_t)sizeof task->tallies, task->tiles);
}

FUNCTION(write_job)
{
    job *self;
    int port;
    ks_stack_shape shape;
    int begins;
    ks_part part;
    ks_image image;
    if (!PyArg_ParseTuple(arguments, "O&iO&pO&O&", read_job, &self, &port, read_form, &shape,
                          &begins, read_part, &part, py_image, &image) ||
        !py_begin(&self->call, NULL))
        return NULL;
    const ks_result *result = &self->task->results[port];
    const ks_status status = begins ? ks_stack_begin(result->sink, shape, &result->lineage) : KS_OK;
    return py_finish(&self->call,
                     status == KS_OK ? ks_stack_write(result->sink, part, &image) : status);
}

FUNCTION(judge_job)
{
    job *self;
    py_span tallies;
    int tiles;
    int frames;
    if (!PyArg_ParseTuple(arguments, "O&O&ii", read_job, &self, py_memory, &tallies, &tiles,
                          &frames) ||
        !py_begin(&self->call, NULL))
        return NULL;
    for (size_t i = 0; i < KS_TALLIES && i < tallies.size / sizeof(double); i++)
        self->task->tallies[i] += ((const double *)tallies.data)[i];
    self->task->tiles = tiles;
    self->task->frames = frames;
    return finish_job(self, ks_task_judge(self->task));
}

PyMethodDef share_functions[] = {METHOD(open_job),
                                 METHOD(survey_job),
                                 METHOD(job_needs),
                                 METHOD(compute_job),
                                 METHOD(write_job),
                                 METHOD(judge_job),
                                 {0}};
