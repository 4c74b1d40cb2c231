/* One call of the engine, without the GIL. The callbacks take it back for a moment, to warn, to
 * report progress and to let Python see Ctrl-C. An exception in any of them cancels the call. */
#include "glue.h"

#include <time.h>
#include <unistd.h>

/* Getting the GIL from a busy thread takes 5 ms, so looks for signals are well apart. */
#define SECONDS_BETWEEN_LOOKS 0.05

enum {
    MOST_TIMINGS = 64
};

typedef struct run_record {
    const py_call *call; /* while it lasts */
    ks_device device;
    int count;
    ks_timing_total timings[MOST_TIMINGS];
} run_record;

static _Thread_local run_record last_run;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void py_release(py_call *call)
{
    call->thread = PyEval_SaveThread();
}

void py_retake(py_call *call)
{
    PyEval_RestoreThread(call->thread);
    call->thread = NULL;
}

bool py_attend(py_call *call)
{
    if (!call->raised)
        py_retake(call);
    return !call->raised;
}

ks_status py_resume(py_call *call, bool succeeded)
{
    call->raised = !succeeded;
    py_release(call);
    return succeeded ? KS_OK : KS_CANCELLED;
}

static void resume_engine(py_call *call, PyObject *result)
{
    Py_XDECREF(result);
    py_resume(call, result != NULL);
}

static bool is_interrupted(void *user)
{
    py_call *call = user;
    if (call->raised || !call->thread || now() < call->next_look)
        return call->raised;
    if (gettid() == getpid()) { /* only the main thread handles signals */
        py_retake(call);
        resume_engine(call, PyErr_CheckSignals() == 0 ? Py_NewRef(Py_None) : NULL);
    }
    call->next_look = now() + SECONDS_BETWEEN_LOOKS;
    return call->raised;
}

static bool report_progress(void *user, const char *task, double fraction)
{
    py_call *call = user;
    if (call->progress && py_attend(call))
        resume_engine(call, PyObject_CallFunction(call->progress, "sd", task, fraction));
    return !is_interrupted(call);
}

static void log_message(void *user, ks_log_level level, const char *message)
{
    py_call *call = user;
    const bool has_gil = !call->thread;
    if (level != KS_LOG_WARNING || (has_gil ? call->raised : !py_attend(call)))
        return;
    PyObject *result = py_report("warn", Py_BuildValue("(y)", message));
    call->raised = !result;
    Py_XDECREF(result);
    if (!has_gil)
        py_release(call);
}

static void record_run(void *user, const ks_graph *graph)
{
    run_record *run = &last_run;
    if (run->call != user) {
        run->call = user;
        run->device = KS_DEVICE_CPU;
        run->count = 0;
    }
    if (ks_graph_device(graph) == KS_DEVICE_GL)
        run->device = KS_DEVICE_GL;
    run->count = ks_graph_add_timings(graph, false, run->timings, run->count, MOST_TIMINGS);
}

PyObject *py_last_run(void)
{
    PyObject *timings = PyList_New(last_run.count);
    for (int i = 0; timings && i < last_run.count; i++) {
        PyObject *entry =
            Py_BuildValue("(sd)", last_run.timings[i].name, last_run.timings[i].sum.seconds);
        if (!entry || PyList_SetItem(timings, i, entry) != 0)
            Py_CLEAR(timings);
    }
    const char *const devices[] = {[KS_DEVICE_GL] = "gl", [KS_DEVICE_CPU] = "cpu"};
    return Py_BuildValue("(zN)", devices[last_run.device], timings);
}

static bool enter(py_call *call, int gpu)
{
    py_session *taken = call->session ? NULL : py_session_take(gpu);
    if (taken)
        call->session = taken;
    call->context = call->session ? py_session_enter(call->session) : NULL;
    if (taken)
        py_session_drop(taken);
    return call->context != NULL;
}

bool py_enter(py_call *call, PyObject *keywords)
{
    const bool configured = keywords || !call->session;
    ks_context_options settings;
    if (!py_read_keywords(call->name, keywords, call->options, &settings) ||
        !enter(call, settings.gpu))
        return false;
    if (keywords && PyDict_Size(keywords) > 0)
        call->progress = PyDict_GetItemString(keywords, "progress");
    if (call->progress == Py_None)
        call->progress = NULL;
    const ks_callbacks callbacks = {
        .log = log_message,
        .progress = report_progress,
        .graph_ran = record_run,
        .user = call,
        .interrupted = is_interrupted,
    };
    ks_context_set_callbacks(call->context, &callbacks);
    call->next_look = now() + SECONDS_BETWEEN_LOOKS;
    const ks_status status = configured ? ks_context_configure(call->context, &settings) : KS_OK;
    if (status == KS_OK)
        return true;
    py_release(call);
    return py_end(call, status);
}

bool py_begin(py_call *call, PyObject *keywords)
{
    const bool entered = py_enter(call, keywords);
    if (entered)
        py_release(call);
    return entered;
}

bool py_begin_on(py_call *call, const py_held *held)
{
    *call = (py_call){.session = held->session};
    return py_begin(call, NULL);
}

bool py_settle(py_call *call, ks_status status)
{
    py_retake(call);
    ks_context_set_callbacks(call->context, NULL);
    last_run.call = NULL;
    /* Ctrl-C also breaks off reads, and ends a compiler or ffmpeg: it is then the real cause. */
    if (status != KS_OK && !call->raised && PyErr_CheckSignals() == 0)
        py_raise(status, ks_context_message(call->context), *call->excerpt ? call->excerpt : NULL);
    return status == KS_OK && !call->raised;
}

bool py_end(py_call *call, ks_status status)
{
    const bool succeeded = py_settle(call, status);
    py_session_leave(call->session);
    return succeeded;
}

PyObject *py_finish(py_call *call, ks_status status)
{
    return py_end(call, status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *py_finish_holding(py_call *call, ks_status status, py_held made)
{
    PyObject *capsule = NULL;
    made.session = call->session;
    if (py_settle(call, status))
        capsule = py_hold(made);
    else
        made.destroy(made.object);
    py_session_leave(call->session);
    return capsule;
}
