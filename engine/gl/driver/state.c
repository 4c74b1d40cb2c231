/* The GL state that the engine changes or depends on. In an adopted context it is saved on entry
 * and restored on leaving. */
#include "gl/driver/driver.h"

static const GLenum switches[] = {
    GL_CULL_FACE,
    GL_RASTERIZER_DISCARD,
    GL_COLOR_LOGIC_OP,
    GL_POLYGON_SMOOTH,
    GL_DITHER,
    GL_CLIP_DISTANCE0,
    GL_CLIP_DISTANCE0 + 1,
    GL_CLIP_DISTANCE0 + 2,
    GL_CLIP_DISTANCE0 + 3,
    GL_CLIP_DISTANCE0 + 4,
    GL_CLIP_DISTANCE0 + 5,
    GL_CLIP_DISTANCE0 + 6,
    GL_CLIP_DISTANCE0 + 7,
};

static const struct {
    GLenum name;
    GLint neutral;
} pixel_stores[] = {
    {GL_PACK_ALIGNMENT, 1},    {GL_UNPACK_ALIGNMENT, 1},   {GL_PACK_ROW_LENGTH, 0},
    {GL_UNPACK_ROW_LENGTH, 0}, {GL_PACK_SKIP_ROWS, 0},     {GL_UNPACK_SKIP_ROWS, 0},
    {GL_PACK_SKIP_PIXELS, 0},  {GL_UNPACK_SKIP_PIXELS, 0}, {GL_PACK_SWAP_BYTES, 0},
    {GL_UNPACK_SWAP_BYTES, 0},
};

static const struct {
    GLenum target, query;
} buffer_targets[] = {
    {GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING},
    {GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING},
    {GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING},
    {GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING},
};

struct ks_gl_state {
    GLint program, vertex_array, draw_framebuffer, read_framebuffer, active_texture;
    GLint polygon_mode[2], clip_origin, clip_depth, clamp_read;
    GLfloat viewport[4];
    bool has_clip_control;
    GLboolean scissor, switches[KS_COUNT(switches)];
    GLint pixel_stores[KS_COUNT(pixel_stores)];
    GLint buffers[KS_COUNT(buffer_targets)];
    struct {
        GLint texture, sampler;
    } samplers[KS_SAMPLER_UNITS];
    struct {
        GLint texture, level, layered, layer, access, format;
    } images[KS_IMAGE_UNITS];
    struct {
        GLint buffer;
        GLint64 start, size;
    } blocks[KS_BLOCK_UNITS];
    struct {
        GLboolean blend, mask[4];
    } targets[KS_TARGETS];
};

ks_gl_state *ks_gl_state_create(ks_context *context)
{
    return ks_alloc_zeroed(context, 1, sizeof(ks_gl_state));
}

static void save_units(ks_gl_state *state)
{
    glGetIntegerv(GL_ACTIVE_TEXTURE, &state->active_texture);
    for (int i = 0; i < KS_SAMPLER_UNITS; i++) {
        glActiveTexture(GL_TEXTURE0 + i);
        glGetIntegerv(GL_TEXTURE_BINDING_2D, &state->samplers[i].texture);
        glGetIntegerv(GL_SAMPLER_BINDING, &state->samplers[i].sampler);
    }
    for (int i = 0; i < KS_IMAGE_UNITS; i++) {
        glGetIntegeri_v(GL_IMAGE_BINDING_NAME, i, &state->images[i].texture);
        glGetIntegeri_v(GL_IMAGE_BINDING_LEVEL, i, &state->images[i].level);
        glGetIntegeri_v(GL_IMAGE_BINDING_LAYERED, i, &state->images[i].layered);
        glGetIntegeri_v(GL_IMAGE_BINDING_LAYER, i, &state->images[i].layer);
        glGetIntegeri_v(GL_IMAGE_BINDING_ACCESS, i, &state->images[i].access);
        glGetIntegeri_v(GL_IMAGE_BINDING_FORMAT, i, &state->images[i].format);
    }
    for (int i = 0; i < KS_BLOCK_UNITS; i++) {
        glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, i, &state->blocks[i].buffer);
        glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_START, i, &state->blocks[i].start);
        glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_SIZE, i, &state->blocks[i].size);
    }
    for (int i = 0; i < KS_TARGETS; i++) {
        state->targets[i].blend = glIsEnabledi(GL_BLEND, i);
        glGetBooleani_v(GL_COLOR_WRITEMASK, i, state->targets[i].mask);
    }
}

static void restore_units(const ks_gl_state *state)
{
    for (int i = 0; i < KS_SAMPLER_UNITS; i++) {
        glActiveTexture(GL_TEXTURE0 + i);
        glBindTexture(GL_TEXTURE_2D, state->samplers[i].texture);
        glBindSampler(i, state->samplers[i].sampler);
    }
    glActiveTexture(state->active_texture);
    for (int i = 0; i < KS_IMAGE_UNITS; i++)
        glBindImageTexture(i, state->images[i].texture, state->images[i].level,
                           state->images[i].layered, state->images[i].layer,
                           state->images[i].access, state->images[i].format);
    for (int i = 0; i < KS_BLOCK_UNITS; i++) {
        if (state->blocks[i].buffer && state->blocks[i].size)
            glBindBufferRange(GL_SHADER_STORAGE_BUFFER, i, state->blocks[i].buffer,
                              state->blocks[i].start, state->blocks[i].size);
        else
            glBindBufferBase(GL_SHADER_STORAGE_BUFFER, i, state->blocks[i].buffer);
    }
    for (int i = 0; i < KS_TARGETS; i++) {
        const GLboolean *mask = state->targets[i].mask;
        (state->targets[i].blend ? glEnablei : glDisablei)(GL_BLEND, i);
        glColorMaski(i, mask[0], mask[1], mask[2], mask[3]);
    }
}

void ks_gl_state_save(ks_gl_state *state, bool has_clip_control)
{
    state->has_clip_control = has_clip_control;
    save_units(state);
    glGetIntegerv(GL_CURRENT_PROGRAM, &state->program);
    glGetIntegerv(GL_VERTEX_ARRAY_BINDING, &state->vertex_array);
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &state->draw_framebuffer);
    glGetIntegerv(GL_READ_FRAMEBUFFER_BINDING, &state->read_framebuffer);
    glGetIntegerv(GL_POLYGON_MODE, state->polygon_mode);
    glGetIntegerv(GL_CLAMP_READ_COLOR, &state->clamp_read);
    glGetFloati_v(GL_VIEWPORT, 0, state->viewport);
    state->scissor = glIsEnabledi(GL_SCISSOR_TEST, 0);
    if (state->has_clip_control) {
        glGetIntegerv(GL_CLIP_ORIGIN, &state->clip_origin);
        glGetIntegerv(GL_CLIP_DEPTH_MODE, &state->clip_depth);
    }
    for (int i = 0; i < KS_COUNT(switches); i++)
        state->switches[i] = glIsEnabled(switches[i]);
    for (int i = 0; i < KS_COUNT(pixel_stores); i++)
        glGetIntegerv(pixel_stores[i].name, &state->pixel_stores[i]);
    for (int i = 0; i < KS_COUNT(buffer_targets); i++)
        glGetIntegerv(buffer_targets[i].query, &state->buffers[i]);
}

void ks_gl_state_restore(const ks_gl_state *state)
{
    restore_units(state);
    glUseProgram(state->program);
    glBindVertexArray(state->vertex_array);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, state->draw_framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, state->read_framebuffer);
    glPolygonMode(GL_FRONT_AND_BACK, state->polygon_mode[0]);
    glClampColor(GL_CLAMP_READ_COLOR, state->clamp_read);
    glViewportIndexedfv(0, state->viewport);
    (state->scissor ? glEnablei : glDisablei)(GL_SCISSOR_TEST, 0);
    if (state->has_clip_control)
        glClipControl(state->clip_origin, state->clip_depth);
    for (int i = 0; i < KS_COUNT(switches); i++)
        (state->switches[i] ? glEnable : glDisable)(switches[i]);
    for (int i = 0; i < KS_COUNT(pixel_stores); i++)
        glPixelStorei(pixel_stores[i].name, state->pixel_stores[i]);
    for (int i = 0; i < KS_COUNT(buffer_targets); i++)
        glBindBuffer(buffer_targets[i].target, state->buffers[i]);
}

/* Depth and stencil tests need no change: our framebuffer has nothing for them to test. */
void ks_gl_state_neutralise(bool has_clip_control)
{
    glActiveTexture(GL_TEXTURE0);
    glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
    glClampColor(GL_CLAMP_READ_COLOR, GL_FALSE);
    glDisablei(GL_SCISSOR_TEST, 0);
    if (has_clip_control)
        glClipControl(GL_LOWER_LEFT, GL_NEGATIVE_ONE_TO_ONE);
    for (int i = 0; i < KS_TARGETS; i++) {
        glDisablei(GL_BLEND, i);
        glColorMaski(i, GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    }
    for (int i = 0; i < KS_COUNT(switches); i++)
        glDisable(switches[i]);
    for (int i = 0; i < KS_COUNT(pixel_stores); i++)
        glPixelStorei(pixel_stores[i].name, pixel_stores[i].neutral);
    for (int i = 0; i < KS_COUNT(buffer_targets); i++)
        glBindBuffer(buffer_targets[i].target, 0);
}
