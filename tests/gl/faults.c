/* A driver that refuses: storage, shaders and contexts; and a GPU that is reset. The engine reaches
 * OpenGL and EGL through libepoxy's pointers, so this program can stand in between.
 */
#include "gl/driver/driver.h"
#include "tests/gl/intercept.h"
#include "tests/support/operations.h"

#include <string.h>

static struct {
    PFNGLTEXSTORAGE2DPROC texture_storage;
    PFNGLBUFFERDATAPROC buffer_data;
    PFNGLBUFFERSTORAGEPROC buffer_storage;
    PFNGLMAPBUFFERRANGEPROC map;
    PFNGLCOMPILESHADERPROC compile;
    PFNGLLINKPROGRAMPROC link;
} real;

typedef enum event {
    STORAGE,
    MAPPING,
    BUILDING,
    OPENING,
    RUNNING
} event;

static event failing;
static long countdown; /* the event that takes it to 0 fails */
static int open_contexts;

static bool fails(event kind)
{
    return kind == failing && --countdown == 0;
}

static bool fail_in_driver(ks_context *context, long nth)
{
    const bool happened = countdown <= 0;
    countdown = nth ? nth : LONG_MAX;
    return happened;
}

/* A size that makes no sense raises an error and allocates nothing, as a full GPU does. */
static void GLAPIENTRY texture_storage(GLenum target, GLsizei levels, GLenum format, GLsizei width,
                                       GLsizei height)
{
    real.texture_storage(target, levels, format, fails(STORAGE) ? -1 : width, height);
}

static void GLAPIENTRY buffer_data(GLenum target, GLsizeiptr size, const void *data, GLenum usage)
{
    real.buffer_data(target, fails(STORAGE) ? -1 : size, data, usage);
}

static void GLAPIENTRY buffer_storage(GLenum target, GLsizeiptr size, const void *data,
                                      GLbitfield flags)
{
    real.buffer_storage(target, fails(STORAGE) ? -1 : size, data, flags);
}

/* As Mesa does, it tells of a reset once. */
static GLenum GLAPIENTRY reset_status(void)
{
    return fails(RUNNING) ? GL_UNKNOWN_CONTEXT_RESET_ARB : GL_NO_ERROR;
}

static void *GLAPIENTRY map(GLenum target, GLintptr offset, GLsizeiptr size, GLbitfield access)
{
    return real.map(target, offset, fails(MAPPING) ? -1 : size, access);
}

static void GLAPIENTRY compile(GLuint shader)
{
    if (!fails(BUILDING))
        real.compile(shader);
}

static void GLAPIENTRY link_program(GLuint program)
{
    if (!fails(BUILDING))
        real.link(program);
}

static EGLBoolean initialize(EGLDisplay display, EGLint *major, EGLint *minor)
{
    return failing == OPENING && countdown == 1 ? EGL_FALSE
                                                : REAL(eglInitialize)(display, major, minor);
}

static EGLContext create_context(EGLDisplay display, EGLConfig config, EGLContext share,
                                 const EGLint *attributes)
{
    if (failing == OPENING && countdown == 2)
        return EGL_NO_CONTEXT;
    EGLContext created = REAL(eglCreateContext)(display, config, share, attributes);
    open_contexts += created != EGL_NO_CONTEXT;
    return created;
}

static EGLBoolean destroy_context(EGLDisplay display, EGLContext context)
{
    open_contexts--;
    return REAL(eglDestroyContext)(display, context);
}

static EGLBoolean make_current(EGLDisplay display, EGLSurface draw, EGLSurface read,
                               EGLContext context)
{
    return failing == OPENING && countdown == 3
               ? EGL_FALSE
               : REAL(eglMakeCurrent)(display, draw, read, context);
}

/* A context that does not mind the driver's complaints. */
static ks_context *begin(event kind)
{
    ks_context *context = new_test_context(KS_DEVICE_GL);
    ks_context_set_callbacks(context, &(ks_callbacks){0});
    if (!real.map) {
        real =
            (__typeof__(real)){REAL(glTexStorage2D),   REAL(glBufferData),    REAL(glBufferStorage),
                               REAL(glMapBufferRange), REAL(glCompileShader), REAL(glLinkProgram)};
        glTexStorage2D = texture_storage;
        glBufferData = buffer_data;
        glBufferStorage = buffer_storage;
        glGetGraphicsResetStatusARB = reset_status;
        glMapBufferRange = map;
        glCompileShader = compile;
        glLinkProgram = link_program;
    }
    context->gl->features.program_binaries = false;
    failing = kind;
    fail_in_driver(context, 0);
    return context;
}

static void end(ks_context *context, long faults)
{
    print_message("%ld calls failed\n", faults);
    assert_true(faults > 0);
    ks_context_release_cache(context);
    ks_gl_close(context);
    assert_int_equal(context->memory.used, 0);
    ks_context_destroy(context);
}

static void storage_is_refused(void **state)
{
    ks_context *context = begin(STORAGE);
    /* A persistent mapping is a part of the buffer's creation. */
    const ks_status mapping_fails_as =
        context->gl->features.persistent_mapping ? KS_ERROR_MEMORY : KS_ERROR_DEVICE;
    long faults = 0;
    EACH_OPERATION (kind, KS_DEVICE_GL) {
        failing = STORAGE;
        faults += sweep_faults(kind, context, fail_in_driver, KS_ERROR_MEMORY);
        failing = MAPPING;
        faults += sweep_faults(kind, context, fail_in_driver, mapping_fails_as);
    }
    end(context, faults);
}

/* A program that was built stays in the cache, so each run gets one program further: the first
 * call of a run fails, then its second, and so on until a new program is there. */
static long fail_each_program(const operation *kind, ks_context *context)
{
    trial job = usual_trial(kind, context);
    long faults = 0;
    for (long nth = 1;; faults++) {
        const ks_gl_program *newest = context->gl->programs;
        fail_in_driver(context, nth);
        const ks_status status = run_trial(kind, &job);
        if (!fail_in_driver(context, 0)) {
            assert_ok(context, status);
            break;
        }
        assert_fails(context, status, KS_ERROR_DEVICE, "cannot");
        nth = context->gl->programs == newest ? nth + 1 : 2;
    }
    destroy_trial(&job);
    return faults;
}

static void shaders_are_refused(void **state)
{
    ks_context *context = begin(BUILDING);
    long faults = 0;
    EACH_OPERATION (kind, KS_DEVICE_GL)
        faults += fail_each_program(kind, context);
    end(context, faults);
}

/* Each step of opening fails for good. So does making current a context that is open. */
static void contexts_are_refused(void **state)
{
    const int before = open_contexts;
    ks_context *opened = begin(OPENING);
    ks_context *closed = ks_context_create();
    closed->options.device = KS_DEVICE_GL;
    long faults = 0;
    EACH_OPERATION (kind, KS_DEVICE_GL) {
        for (int step = 1; step <= 4; step++, faults++) {
            trial job = usual_trial(kind, step <= 3 ? closed : opened);
            countdown = ks_min(step, 3);
            if (run_trial(kind, &job) != KS_ERROR_DEVICE)
                fail_msg("%s, step %d: '%s'", kind->name, step, job.context->message);
            countdown = LONG_MAX;
            destroy_trial(&job);
        }
    }
    const operation *first = next_operation(NULL, KS_DEVICE_GL);
    for (int i = 0; i < 2; i++) {
        trial job = usual_trial(first, i ? closed : opened);
        assert_ok(job.context, run_trial(first, &job));
        destroy_trial(&job);
        end(job.context, faults);
    }
    assert_int_equal(open_contexts, before);
}

/* Whenever in a call the reset is noticed, the call fails, and the next one has a new context. */
static void a_reset_is_an_error_and_is_survived(void **state)
{
    ks_context *context = begin(RUNNING);
    if (!context->gl->features.reset_notification) {
        assert_null(strstr(eglQueryString(context->gl->own.display, EGL_EXTENSIONS), "robustness"));
        ks_context_destroy(context);
        skip();
    }
    const operation *kind = next_operation(NULL, KS_DEVICE_GL);
    trial job = usual_trial(kind, context);
    assert_ok(context, run_trial(kind, &job));
    const uint64_t digest = job.digest;
    long nth = 1;
    for (;; nth++) {
        fail_in_driver(context, nth);
        const ks_status status = run_trial(kind, &job);
        if (!fail_in_driver(context, 0))
            break;
        assert_fails(context, status, KS_ERROR_DEVICE, "the GPU was reset");
        assert_ok(context, run_trial(kind, &job));
        assert_true(job.digest == digest);
    }
    destroy_trial(&job);
    end(context, nth - 1);
}

int main(void)
{
    eglInitialize = initialize;
    eglCreateContext = create_context;
    eglDestroyContext = destroy_context;
    eglMakeCurrent = make_current;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shaders_are_refused),
        cmocka_unit_test(storage_is_refused),
        cmocka_unit_test(contexts_are_refused),
        cmocka_unit_test(a_reset_is_an_error_and_is_survived),
    };
    return RUN_TESTS(tests);
}
