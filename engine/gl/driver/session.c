/* Opening, adopting, entering and leaving an OpenGL context. */
#include "gl/driver/driver.h"

static void GLAPIENTRY log_complaint(GLenum source, GLenum type, GLuint id, GLenum severity,
                                     GLsizei length, const GLchar *message, const void *context)
{
    (void)source, (void)id, (void)length;
    const bool advice = type == GL_DEBUG_TYPE_PERFORMANCE || type == GL_DEBUG_TYPE_OTHER;
    if (severity == GL_DEBUG_SEVERITY_HIGH ||
        (severity != GL_DEBUG_SEVERITY_NOTIFICATION && !advice))
        ks_log((ks_context *)context, KS_LOG_WARNING, "OpenGL: %s", message);
}

/* The first of the errors that GL holds. A lost context reports errors for ever. */
static GLenum take_error(void)
{
    const GLenum first = glGetError();
    for (int more = 0; first != GL_NO_ERROR && more < 8; more++)
        glGetError();
    return first;
}

/* With the GL context current. Nothing is bound here, so an adopted context is undisturbed. */
static ks_status start_session(ks_context *context, ks_gl *gl)
{
    KS_TRY(ks_gl_describe_device(context, gl));
    glGenVertexArrays(1, &gl->vertex_array);
    glGenFramebuffers(1, &gl->framebuffer);
    /* It displaces any sampler that the caller has bound, whose filters might not suit integers. */
    glGenSamplers(1, &gl->sampler);
    glSamplerParameteri(gl->sampler, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glSamplerParameteri(gl->sampler, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    context->gl = gl;
    return KS_OK;
}

static ks_status refuse_forked_child(ks_context *context)
{
    if (!ks_egl_is_inherited())
        return KS_OK;
    return ks_fail(context, KS_ERROR_DEVICE,
                   "OpenGL was in use before this process was forked, and does not survive that: "
                   "start processes with 'spawn' or 'forkserver'");
}

static ks_status make_current(ks_context *context, ks_gl *gl)
{
    KS_TRY(refuse_forked_child(context));
    if (ks_egl_push(&gl->own, &gl->previous))
        return KS_OK;
    return ks_fail(context, KS_ERROR_DEVICE,
                   "cannot make the OpenGL context current (EGL error 0x%x); if this thread has a "
                   "context of its own, adopt it with ks_context_adopt_gl()",
                   eglGetError());
}

static ks_status start_private_session(ks_context *context, ks_gl *gl)
{
    KS_TRY(make_current(context, gl));
    const ks_status status = start_session(context, gl);
    if (status == KS_OK) {
        ks_gl_state_neutralise(gl->clip_control);
        if (context->checks.gl_debug) {
            glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
            glDebugMessageCallback(log_complaint, context);
        }
        ks_log(context, KS_LOG_INFO, "opened OpenGL %s on %s", gl->info.version, gl->info.renderer);
    }
    ks_egl_pop(&gl->own, &gl->previous);
    return status;
}

ks_status ks_gl_open(ks_context *context, bool hardware_only)
{
    if (context->gl)
        return KS_OK;
    KS_TRY(refuse_forked_child(context));
    ks_gl *gl = ks_alloc_zeroed(context, 1, sizeof *gl);
    if (!gl)
        return KS_ERROR_MEMORY;
    ks_status status = ks_egl_create(context, hardware_only, &gl->own);
    if (status == KS_OK) {
        status = start_private_session(context, gl);
        if (status != KS_OK)
            ks_egl_destroy(&gl->own);
    }
    if (status != KS_OK)
        ks_free(gl);
    return status;
}

ks_status ks_context_adopt_gl(ks_context *context)
{
    if (context->gl)
        return ks_fail(context, KS_ERROR_ARGUMENT, "this context already has an OpenGL context");
    ks_gl *gl = ks_alloc_zeroed(context, 1, sizeof *gl);
    ks_gl_state *state = ks_gl_state_create(context);
    const ks_status status = gl && state ? start_session(context, gl) : KS_ERROR_MEMORY;
    if (status != KS_OK) {
        ks_free(state);
        ks_free(gl);
        return status;
    }
    gl->callers_state = state;
    context->options.device = KS_DEVICE_GL;
    return KS_OK;
}

static void unbind(ks_gl *gl)
{
    if (gl->callers_state)
        ks_gl_state_restore(gl->callers_state);
    else
        ks_egl_pop(&gl->own, &gl->previous);
    gl->bound = false;
}

void ks_gl_close(ks_context *context)
{
    ks_gl *gl = context->gl;
    if (!gl)
        return;
    const bool entered = ks_gl_enter(context) == KS_OK;
    ks_gl_delete_programs(context);
    if (entered) {
        for (int i = 0; i < gl->mark_count; i++)
            glDeleteQueries(1, &gl->marks[i].query);
        glDeleteVertexArrays(1, &gl->vertex_array);
        glDeleteFramebuffers(1, &gl->framebuffer);
        glDeleteSamplers(1, &gl->sampler);
        unbind(gl);
    }
    if (!gl->callers_state && !ks_egl_is_inherited())
        ks_egl_destroy(&gl->own);
    ks_free(gl->callers_state);
    ks_free(gl->marks);
    ks_free(gl);
    context->gl = NULL;
}

bool ks_gl_is_adopted(const ks_context *context)
{
    return context->gl && context->gl->callers_state;
}

static ks_status borrow_callers_context(ks_context *context, ks_gl *gl)
{
    if (!glGetString(GL_VERSION))
        return ks_fail(context, KS_ERROR_DEVICE, "the adopted OpenGL context is not current");
    const GLenum pending = take_error();
    if (pending != GL_NO_ERROR)
        ks_log(context, KS_LOG_WARNING, "the adopted context held OpenGL error 0x%x", pending);
    ks_gl_state_save(gl->callers_state, gl->clip_control);
    ks_gl_state_neutralise(gl->clip_control);
    return KS_OK;
}

bool ks_gl_is_lost(const ks_context *context)
{
    const ks_gl *gl = context->gl;
    return gl && (gl->was_reset || (!gl->callers_state && ks_egl_is_inherited()));
}

bool ks_gl_notice_reset(ks_gl *gl)
{
    if (!gl->was_reset && gl->features.reset_notification)
        gl->was_reset = glGetGraphicsResetStatusARB() != GL_NO_ERROR;
    return gl->was_reset;
}

void ks_gl_hold(ks_context *context)
{
    context->gl_holds++;
}

void ks_gl_let_go(ks_context *context)
{
    ks_gl *gl = context->gl;
    if (--context->gl_holds == 0 && gl && gl->bound && gl->depth == 0)
        unbind(gl);
}

ks_status ks_gl_enter(ks_context *context)
{
    ks_gl *gl = context->gl;
    if (!gl->bound)
        KS_TRY(gl->callers_state ? borrow_callers_context(context, gl) : make_current(context, gl));
    gl->bound = true;
    gl->depth++;
    return KS_OK;
}

/* A reset explains any other failure, so it is reported in their place. */
ks_status ks_gl_leave(ks_context *context, ks_status status)
{
    ks_gl *gl = context->gl;
    const GLenum error = take_error();
    gl->was_reset = ks_gl_notice_reset(gl) || error == GL_CONTEXT_LOST;
    if (--gl->depth == 0 && context->gl_holds == 0)
        unbind(gl);

    if (gl->was_reset)
        return ks_fail(context, KS_ERROR_DEVICE,
                       "the GPU was reset, and the results are lost: try again, or use the cpu "
                       "device");
    if (status != KS_OK || error == GL_NO_ERROR)
        return status;
    if (error == GL_OUT_OF_MEMORY)
        return ks_fail(context, KS_ERROR_MEMORY, "the GPU is out of memory");
    return ks_fail(context, KS_ERROR_DEVICE, "OpenGL raised error 0x%x", error);
}

void ks_gl_flush(ks_gl *gl)
{
    glFlush();
    gl->unflushed = 0;
}

void ks_gl_synchronise(ks_context *context, const ks_use uses[], int count)
{
    static const GLbitfield bit_of[KS_ROUTE_COUNT] = {
        [KS_VIA_SAMPLER] = GL_TEXTURE_FETCH_BARRIER_BIT,
        [KS_VIA_IMAGE] = GL_SHADER_IMAGE_ACCESS_BARRIER_BIT,
        [KS_VIA_STORAGE_BLOCK] = GL_SHADER_STORAGE_BARRIER_BIT,
        [KS_VIA_FRAMEBUFFER] = GL_FRAMEBUFFER_BARRIER_BIT,
        [KS_VIA_TEXTURE_TRANSFER] = GL_TEXTURE_UPDATE_BARRIER_BIT,
        [KS_VIA_BUFFER_TRANSFER] = GL_BUFFER_UPDATE_BARRIER_BIT,
    };
    const unsigned routes = ks_barriers_before(&context->gl->barriers, uses, count);
    GLbitfield bits = 0;
    for (int route = 0; route < KS_ROUTE_COUNT; route++)
        if (routes >> route & 1)
            bits |= bit_of[route];
    if (bits)
        glMemoryBarrier(bits);
}
