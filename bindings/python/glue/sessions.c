/* Contexts, and the objects that live in them. The GIL guards every field here.
 *
 * After fork() the child forgets all that it inherited, and frees none of it: another thread may
 * have been halfway through a change, and files and OpenGL are still the parent's. */
#include "glue.h"

#include <pthread.h>

#define CAPSULE "kasane.handle"

enum {
    MOST_IDLE = 16
};

struct py_session {
    ks_context *context;
    PyThread_type_lock lock;
    unsigned long visitor; /* the thread that is inside, or 0 */
    int users;
    int generation;
    bool pooled;
    py_held *orphans; /* lost their capsules while a thread was inside */
};

static py_session *idle[MOST_IDLE];
static int idle_count;
static int generation;

static void start_generation(void)
{
    generation++;
    idle_count = 0;
}

static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, start_generation);
}

int py_generation(void)
{
    return generation;
}

int py_session_users(const py_session *session)
{
    return session->users;
}

bool py_session_inherited(const py_session *session)
{
    return session->generation != generation;
}

static void destroy(py_session *session)
{
    ks_context_destroy(session->context);
    if (session->lock)
        PyThread_free_lock(session->lock);
    PyMem_Free(session);
}

py_session *py_session_create(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    py_session *session = PyMem_Malloc(sizeof *session);
    if (session) {
        *session = (py_session){ks_context_create(), PyThread_allocate_lock(), .users = 1,
                                .generation = generation};
        if (session->context && session->lock)
            return session;
        destroy(session);
    }
    PyErr_NoMemory();
    return NULL;
}

/* The latest first, since its storage suits the calls that are being made now. */
py_session *py_session_take(int gpu)
{
    for (int i = idle_count - 1; i >= 0; i--) {
        py_session *session = idle[i];
        if (ks_context_settings(session->context).gpu == gpu) {
            idle[i] = idle[--idle_count];
            session->users = 1;
            return session;
        }
    }
    py_session *session = py_session_create();
    if (session)
        session->pooled = true;
    return session;
}

void py_session_drop(py_session *session)
{
    if (--session->users > 0 || py_session_inherited(session))
        return;
    if (session->pooled && idle_count < MOST_IDLE)
        idle[idle_count++] = session;
    else
        destroy(session);
}

void py_sessions_clear(void)
{
    while (idle_count > 0)
        destroy(idle[--idle_count]);
}

ks_context *py_session_enter(py_session *session)
{
    const unsigned long thread = PyThread_get_thread_ident();
    if (py_session_inherited(session) || session->visitor == thread) {
        PyErr_SetString(PyExc_RuntimeError,
                        py_session_inherited(session)
                            ? "this object belongs to the parent process: make it after the fork"
                            : "this object is in use by the call that is being interrupted");
        return NULL;
    }
    session->users++;
    if (!PyThread_acquire_lock(session->lock, NOWAIT_LOCK)) {
        PyThreadState *state = PyEval_SaveThread();
        PyThread_acquire_lock(session->lock, WAIT_LOCK);
        PyEval_RestoreThread(state);
    }
    session->visitor = thread;
    return session->context;
}

static void dispose(py_held *held)
{
    if (!py_session_inherited(held->session))
        held->destroy(held->object);
    py_session_drop(held->session);
    Py_XDECREF(held->borrowed);
    PyMem_Free(held);
}

void py_session_leave(py_session *session)
{
    for (py_held *orphan; (orphan = session->orphans);) {
        session->orphans = orphan->next;
        dispose(orphan);
    }
    session->visitor = 0;
    PyThread_release_lock(session->lock);
    py_session_drop(session);
}

/* The collector may run on any thread at any time, so it must not wait for the session. */
static void release(py_held *held)
{
    if (held->session->visitor && !py_session_inherited(held->session)) {
        held->next = held->session->orphans;
        held->session->orphans = held;
    } else {
        dispose(held);
    }
}

static void release_capsule(PyObject *capsule)
{
    release(PyCapsule_GetPointer(capsule, CAPSULE));
}

PyObject *py_hold(py_held held)
{
    py_held *copy = PyMem_Malloc(sizeof *copy);
    if (!copy) {
        held.destroy(held.object);
        return PyErr_NoMemory();
    }
    *copy = held;
    held.session->users++;
    Py_XINCREF(held.borrowed);
    PyObject *capsule = PyCapsule_New(copy, CAPSULE, release_capsule);
    if (!capsule)
        release(copy);
    return capsule;
}

int py_handle(PyObject *capsule, void *held)
{
    return (*(py_held **)held = PyCapsule_GetPointer(capsule, CAPSULE)) != NULL;
}
