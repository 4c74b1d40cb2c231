/* What an extension needs to call the engine: values from Python objects, options from keywords, a
 * context, the GIL, Ctrl-C, warnings and exceptions. A function is written like this:
 *
 *     ks_camera_options camera;
 *     py_call call = {"write_point_cloud", {{&ks_camera_option_table, &camera}}};
 *     if (!PyArg_ParseTuple(arguments, "O&O&O", py_path, &path, py_image, &depth, &keywords) ||
 *         !py_begin(&call, keywords))
 *         return NULL;
 *     return py_finish(&call, ks_point_cloud_write(call.context, path, &depth, NULL, &camera));
 *
 * Unless a comment says otherwise, a call needs the GIL, and sets an exception when it fails. */
#ifndef KASANE_PYTHON_GLUE_H
#define KASANE_PYTHON_GLUE_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <kasane/program.h>

#include <stdio.h>
#include <string.h>

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *arguments)
#define METHOD(name)              \
    {                             \
#name, name, METH_VARARGS \
    }

/* values.c: converters for "O&". Each borrows from its object, which the arguments keep alive. */

typedef struct py_span {
    void *data;
    size_t size;
} py_span;

int py_image(PyObject *object, void *image); /* an array, (array, mask), or None for all zero */
int py_array(PyObject *object, void *array); /* a ks_array */
int py_path(PyObject *object, void *path);   /* bytes, or None for NULL */
int py_memory(PyObject *object, void *span); /* a py_span of contiguous bytes */

static inline const ks_image *py_optional(const ks_image *image)
{
    return image->data ? image : NULL;
}

/* What kasane._channels has noted on an array or a GpuImage; zeroed if nothing. */
int py_meaning(PyObject *object, ks_meaning *meaning);

/* (the sizes of the axes, the index of the type, (whether colour, whether alpha)). */
PyObject *py_from_array_type(ks_array_type type);

/* errors.c */

/* Raises the exception for a status. `excerpt` shows a program's source, or is NULL. */
void py_raise(ks_status status, const char *message, const char *excerpt);

/* Calls a function of kasane._errors, and takes the reference to `arguments`. */
PyObject *py_report(const char *function, PyObject *arguments);

/* keywords.c */

enum {
    PY_TABLES = 3
};

typedef struct py_options {
    const ks_option_table *table;
    void *values;
} py_options;

/* Fills each struct with its defaults, and then from a dictionary, where max_shift stands for
 * max-shift and None for the default. The keywords of a context are always known. Text is borrowed
 * from the dictionary. `settings` may be NULL. */
bool py_read_keywords(const char *function, PyObject *keywords, const py_options options[PY_TABLES],
                      ks_context_options *settings);

/* A list of (name, type, default, automatic, range, help), for kasane._options.documented(). */
PyObject *py_describe_table(const ks_option_table *table);

/* sessions.c: a session is a context that one thread at a time may enter. It goes back to a pool,
 * with its storage and shaders, when the last call or object that uses it has ended. */

typedef struct py_session py_session;

py_session *py_session_take(int gpu);
py_session *py_session_create(void); /* one that never joins the pool */
void py_session_drop(py_session *session);
int py_session_users(const py_session *session);
bool py_session_inherited(const py_session *session); /* from the parent, through fork() */
void py_sessions_clear(void);
int py_generation(void); /* grows in the child at each fork() */

/* Waits for other threads to leave, and keeps the session alive until this one does. */
ks_context *py_session_enter(py_session *session);
void py_session_leave(py_session *session);

/* An object of the engine, with the session that it belongs to. */
typedef struct py_held {
    py_session *session;
    void *object;
    void (*destroy)(void *object);
    PyObject *borrowed; /* what the object points into, or NULL */
    struct py_held *next;
} py_held;

/* A capsule that owns `held.object`, even if this fails. */
PyObject *py_hold(py_held held);
int py_handle(PyObject *capsule, void *held); /* for "O&": a py_held * */

/* call.c */

typedef struct py_call {
    const char *name; /* of the Python function */
    py_options options[PY_TABLES];
    py_session *session; /* NULL takes one from the pool */

    /* Between py_begin() and py_end(). */
    ks_context *context;
    char excerpt[sizeof((ks_diagnostic){0}.excerpt)]; /* goes below the message of a failure */
    PyThreadState *thread;                            /* NULL while the call holds the GIL */
    PyObject *progress;
    double next_look;
    bool raised;
} py_call;

/* Reads the keywords, enters a context and releases the GIL. With NULL for the keywords, a
 * session that the call names keeps its settings. */
bool py_begin(py_call *call, PyObject *keywords);

/* The first half of that, which keeps the GIL. py_release() must follow if it succeeds. */
bool py_enter(py_call *call, PyObject *keywords);
void py_release(py_call *call);
void py_retake(py_call *call);

/* For callbacks. The first takes the GIL back, unless an exception is waiting already. The second
 * releases it again, and gives KS_CANCELLED unless Python `succeeded`. */
bool py_attend(py_call *call);
ks_status py_resume(py_call *call, bool succeeded);

/* py_begin() for a call without keywords on an object, in its session. Fills in `call`. */
bool py_begin_on(py_call *call, const py_held *held);

/* Takes the GIL back, leaves the context, and returns whether the call succeeded. */
bool py_end(py_call *call, ks_status status);

/* The first half of that, which stays in the session until py_session_leave(). */
bool py_settle(py_call *call, ks_status status);

/* py_end(), returning None. */
PyObject *py_finish(py_call *call, ks_status status);

/* The same, returning a capsule for an object that the call made. It is destroyed on failure. */
PyObject *py_finish_holding(py_call *call, ks_status status, py_held made);

/* (device, [(pass, seconds)...]) of the calling thread's latest call that ran a graph. */
PyObject *py_last_run(void);

#endif
