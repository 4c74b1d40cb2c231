/* What the device and its driver offer. */
#include "gl/driver/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool can_load(const char *library)
{
    return dlopen(library, RTLD_LAZY | RTLD_LOCAL) != NULL;
}

ks_status ks_gl_check_installed(ks_context *context, bool with_egl)
{
    if ((!with_egl || can_load("libEGL.so.1")) &&
        (can_load("libOpenGL.so.0") || can_load("libGL.so.1")))
        return KS_OK;
    return ks_fail(
        context, KS_ERROR_DEVICE,
        "OpenGL is not installed: it needs a driver, and the loaders (on Debian, libegl1 "
        "and libopengl0)");
}

/* What works under the minimum works on any OpenGL 4.3. */
static void hold_to_limits(ks_gl *gl)
{
    const char *limits = getenv("KASANE_GL_LIMITS");
    gl->only_computes = limits && strcmp(limits, "compute") == 0;
    gl->at_minimum = limits && strcmp(limits, "minimum") == 0;
    if (gl->at_minimum) {
        gl->info.max_texture_size = 16384;
        gl->info.max_buffer_bytes = 16 << 20;
    }
}

/* The consecutive invocations that can always reach each other by shuffles. Whatever they report,
 * Intel's compiler chooses among 8, 16 and 32 for each shader, and AMD's between 32 and 64. */
static int find_subgroup_size(const ks_gl *gl)
{
    if (gl->at_minimum || !epoxy_has_gl_extension("GL_KHR_shader_subgroup"))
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

static ks_status read_info(ks_context *context, ks_gl_info *info)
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

    snprintf(info->version, sizeof info->version, "%s", version);
    snprintf(info->renderer, sizeof info->renderer, "%s", glGetString(GL_RENDERER));
    info->software = ks_renderer_is_software(info->renderer);
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &info->max_texture_size);
    GLint64 block_bytes = 0;
    glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
    info->max_buffer_bytes = (size_t)block_bytes;
    return KS_OK;
}

static uint64_t take_fingerprint(const ks_gl *gl)
{
    uint64_t hash = ks_hash(KS_HASH_SEED, KS_VERSION, sizeof KS_VERSION);
    hash = ks_hash(hash, gl->info.renderer, strlen(gl->info.renderer));
    hash = ks_hash(hash, gl->info.version, strlen(gl->info.version));
    hash = ks_hash(hash, &gl->features.subgroup_size, sizeof gl->features.subgroup_size);
    for (const ks_shader_file *file = ks_shader_files; file->name; file++)
        hash = ks_hash(hash, file->text, strlen(file->text));
    return hash;
}

ks_status ks_gl_describe_device(ks_context *context, ks_gl *gl)
{
    KS_TRY(ks_gl_check_installed(context, false));
    KS_TRY(read_info(context, &gl->info));
    hold_to_limits(gl);
    gl->features.subgroup_size = find_subgroup_size(gl);
    gl->features.persistent_mapping =
        !gl->at_minimum && epoxy_has_gl_extension("GL_ARB_buffer_storage");
    gl->clip_control = epoxy_has_gl_extension("GL_ARB_clip_control");
    GLint binary_formats = 0;
    glGetIntegerv(GL_NUM_PROGRAM_BINARY_FORMATS, &binary_formats);
    gl->features.program_binaries = binary_formats > 0;
    GLint strategy = 0;
    if (epoxy_has_gl_extension("GL_ARB_robustness"))
        glGetIntegerv(GL_RESET_NOTIFICATION_STRATEGY_ARB, &strategy);
    gl->features.reset_notification = strategy == GL_LOSE_CONTEXT_ON_RESET_ARB;
    gl->fingerprint = take_fingerprint(gl);
    return KS_OK;
}

const ks_gl_info *ks_gl_device(const ks_context *context)
{
    return &context->gl->info;
}

ks_gl_features ks_gl_features_of(const ks_context *context)
{
    return context->gl->features;
}

bool ks_gl_only_computes(const ks_context *context)
{
    return context->gl && context->gl->only_computes;
}

uint64_t ks_gl_fingerprint(const ks_context *context)
{
    return context->gl->fingerprint;
}
