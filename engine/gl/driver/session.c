/* Opening, adopting, entering and leaving an OpenGL context. */
#include "gl/driver/driver.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static GLenum glew_status;

static void load_functions(void)
{
    glewExperimental = GL_TRUE;
    glew_status = glewInit();
    /* A GLX build of GLEW says this under EGL, after it has loaded all of OpenGL. */
    if (glew_status == GLEW_ERROR_NO_GLX_DISPLAY)
        glew_status = GLEW_OK;
}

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

/* What works under these limits works on any OpenGL 4.3. */
static void hold_to_minimum(ks_gl *gl)
{
    const char *limits = getenv("KASANE_GL_LIMITS");
    gl->at_minimum = limits && strcmp(limits, "minimum") == 0;
    if (gl->at_minimum) {
        gl->info.max_texture_size = 16384;
        gl->info.max_buffer_bytes = 16 << 20;
    }
}

bool ks_gl_has_extension(const char *name)
{
    GLint count = 0;
    glGetIntegerv(GL_NUM_EXTENSIONS, &count);
    for (int i = 0; i < count; i++)
        if (strcmp((const char *)glGetStringi(GL_EXTENSIONS, i), name) == 0)
            return true;
    return false;
}

/* The consecutive invocations that can always reach each other by shuffles. Whatever they report,
 * Intel's compiler chooses among 8, 16 and 32 for each shader, and AMD's between 32 and 64. */
static int find_subgroup_size(const ks_gl *gl)
{
    if (gl->at_minimum || !ks_gl_has_extension("GL_KHR_shader_subgroup"))
        return 1;
    GLint size = 1;
    GLint stages = 0;
    GLint features = 0;
    glGetIntegerv(GL_SUBGROUP_SIZE_KHR, &size);
    glGetIntegerv(GL_SUBGROUP_SUPPORTED_STAGES_KHR, &stages);
    glGetIntegerv(GL_SUBGROUP_SUPPORTED_FEATURES_KHR, &features);
    if (!(stages & GL_COMPUTE_SHADER_BIT) || !(features & GL_SUBGROUP_FEATURE_SHUFFLE_BIT_KHR))
        return 1;
    return ks_min(size, strstr(gl->info.renderer, "Intel") ? 8 : 32);
}

static ks_status describe_device(ks_context *context, ks_gl_info *info)
{
    const char *version = (const char *)glGetString(GL_VERSION);
    if (!version)
        return ks_fail(context, KS_ERROR_DEVICE, "no OpenGL context is current on this thread");
    GLint major = 0;
    GLint minor = 0;
    glGetIntegerv(GL_MAJOR_VERSION, &major);
    glGetIntegerv(GL_MINOR_VERSION, &minor);
    if (10 * major + minor < 43)
        return ks_fail(context, KS_ERROR_DEVICE, "OpenGL 4.3 is needed, but this is %s", version);

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_functions);
    if (glew_status != GLEW_OK)
        return ks_fail(context, KS_ERROR_DEVICE, "GLEW failed: %s",
                       glewGetErrorString(glew_status));

    snprintf(info->version, sizeof info->version, "%s", version);
    snprintf(info->renderer, sizeof info->renderer, "%s", glGetString(GL_RENDERER));
    info->software = ks_renderer_is_software(info->renderer);
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &info->max_texture_size);
    GLint64 block_bytes = 0;
    glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
    info->max_buffer_bytes = (size_t)block_bytes;
    return KS_OK;
}

/* With the GL context current. Nothing is bound here, so an adopted context is undisturbed. */
static ks_status start_session(ks_context *context, ks_gl *gl)
{
    KS_TRY(describe_device(context, &gl->info));
    hold_to_minimum(gl);
    gl->subgroup_size = find_subgroup_size(gl);
    glGenVertexArrays(1, &gl->vertex_array);
    glGenFramebuffers(1, &gl->framebuffer);
    /* It displaces any sampler that the caller has bound, whose filters might not suit integers. */
    glGenSamplers(1, &gl->sampler);
    glSamplerParameteri(gl->sampler, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glSamplerParameteri(gl->sampler, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    context->gl = gl;
    return KS_OK;
}

static ks_status make_current(ks_context *context, ks_gl *gl)
{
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
        ks_gl_state_neutralise();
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
        ks_gl_leave(context, KS_OK);
    }
    if (!gl->callers_state)
        ks_egl_destroy(&gl->own);
    ks_free(gl->callers_state);
    ks_free(gl->marks);
    ks_free(gl);
    context->gl = NULL;
}

const ks_gl_info *ks_gl_device(const ks_context *context)
{
    return &context->gl->info;
}

int ks_gl_subgroup_size(const ks_context *context)
{
    return context->gl->subgroup_size;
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
    ks_gl_state_save(gl->callers_state);
    ks_gl_state_neutralise();
    return KS_OK;
}

ks_status ks_gl_enter(ks_context *context)
{
    ks_gl *gl = context->gl;
    if (gl->depth == 0)
        KS_TRY(gl->callers_state ? borrow_callers_context(context, gl) : make_current(context, gl));
    gl->depth++;
    return KS_OK;
}

ks_status ks_gl_leave(ks_context *context, ks_status status)
{
    ks_gl *gl = context->gl;
    if (--gl->depth > 0)
        return status;
    const GLenum error = take_error();
    if (gl->callers_state)
        ks_gl_state_restore(gl->callers_state);
    else
        ks_egl_pop(&gl->own, &gl->previous);

    if (status != KS_OK || error == GL_NO_ERROR)
        return status;
    if (error == GL_OUT_OF_MEMORY)
        return ks_fail(context, KS_ERROR_MEMORY, "the GPU is out of memory");
    return ks_fail(context, KS_ERROR_DEVICE, "OpenGL raised error 0x%x", error);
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
