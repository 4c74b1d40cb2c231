/* Uniforms are set by the locations that shaders/pane.* and shaders/relief.* give them. */
#include "viewer/draw/layers.h"
#include "viewer/draw/embedded.h"

#include <math.h>
#include <string.h>

enum {
    CHEQUER = 6,
    SUPERSAMPLING = 2,
    FINE_MESH = 1024, /* cells along a side, at most */
    COARSE_MESH = 384,
    LONGEST_SHADER = 16384,
};

static ks_status build_flat(layer_painter *painter, pane_style style, bool is_simple)
{
    char text[LONGEST_SHADER];
    snprintf(text, sizeof text, "#version 430 core\n#define STYLE %d\n#define SIMPLE %d%s", style,
             is_simple, strchr(pane_frag, '\n'));
    return link_shaders(painter->call, pane_vert, text, &painter->flat_programs[style][is_simple]);
}

/* The shader's other forms are built when they are first needed. */
ks_status open_layer_painter(invocation *call, layer_painter *painter)
{
    painter->call = call;
    glGenVertexArrays(1, &painter->no_vertices);
    glGenFramebuffers(1, &painter->framebuffer);
    glGenRenderbuffers(1, &painter->colours);
    glGenRenderbuffers(1, &painter->depths);
    glGenTextures(1, &painter->luts);
    glBindTexture(GL_TEXTURE_2D, painter->luts);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, KS_LUT_SIZE, 2 * MAX_TINTS);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    KS_TRY(build_flat(painter, PICTURE, true));
    return link_shaders(call, relief_vert, relief_frag, &painter->relief_program);
}

void close_layer_painter(layer_painter *painter)
{
    for (int i = 0; i < 2 * COUNT(painter->flat_programs); i++)
        glDeleteProgram(painter->flat_programs[i / 2][i % 2]);
    glDeleteProgram(painter->relief_program);
    glDeleteTextures(1, &painter->luts);
    glDeleteVertexArrays(1, &painter->no_vertices);
    glDeleteFramebuffers(1, &painter->framebuffer);
    glDeleteRenderbuffers(1, &painter->colours);
    glDeleteRenderbuffers(1, &painter->depths);
}

static void bind_layers(const layer_painter *painter, GLuint program, const composite mixes[2])
{
    glUseProgram(program);
    glBindVertexArray(painter->no_vertices);
    for (int i = 1; i >= 0; i--) {
        glActiveTexture(GL_TEXTURE1 + i);
        glBindTexture(GL_TEXTURE_2D_ARRAY, mixes[i].source->texture);
    }
}

static void find_ramp(const layer *source, float first, span limits, float ramp[3])
{
    const float range = limits.high - limits.low;
    ramp[0] = first;
    ramp[1] = texel_gain(source) / range;
    ramp[2] = -limits.low / range;
}

static bool is_simple(const composite *mix)
{
    bool simple = has_one_sheet(mix->source);
    for (int i = 0; i < mix->count; i++)
        simple &= !mix->tints[i].lut;
    return simple;
}

static void send_lut(const layer_painter *painter, int row, const uint8_t *lut)
{
    glActiveTexture(GL_TEXTURE3);
    glBindTexture(GL_TEXTURE_2D, painter->luts);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, row, KS_LUT_SIZE, 1, GL_RGB, GL_UNSIGNED_BYTE, lut);
    glActiveTexture(GL_TEXTURE1);
}

/* A LUT makes no sense of a difference, so it serves only a picture. */
static void use_flat(layer_painter *painter, pane_style style, const composite mixes[2])
{
    const bool simple = is_simple(&mixes[0]) && is_simple(&mixes[1]);
    if (!painter->flat_programs[style][simple])
        build_flat(painter, style, simple);
    const GLuint program = painter->flat_programs[style][simple];
    bind_layers(painter, program, mixes);
    float layers[2][3];
    float ramps[2 * MAX_TINTS][3];
    float tints[2 * MAX_TINTS][3] = {0};
    for (int row = 0; row < COUNT(ramps); row++)
        memcpy(ramps[row], (float[]){-1, 0, 0}, sizeof *ramps);
    for (int place = 0; place < 2; place++) {
        const layer *source = mixes[place].source;
        const bool has_alpha = count_bands(source) < source->shape.bands && source->opaque > 0;
        layers[place][0] = (float)mixes[place].count;
        layers[place][1] = (float)count_bands(source);
        layers[place][2] = has_alpha ? texel_gain(source) / source->opaque : 0;
        for (int i = 0; i < mixes[place].count; i++) {
            const tint *band_tint = &mixes[place].tints[i];
            const int row = place * MAX_TINTS + (simple ? band_tint->band : i);
            find_ramp(source, (float)band_tint->band, band_tint->limits, ramps[row]);
            for (int primary = 0; primary < 3; primary++)
                tints[row][primary] = (band_tint->paint >> (24 - 8 * primary) & 255) / 255.0f;
            if (band_tint->lut && style == PICTURE) {
                tints[row][0] = -1;
                send_lut(painter, row, band_tint->lut);
            }
        }
    }
    glUniform3fv(3, COUNT(layers), layers[0]);
    glUniform3fv(glGetUniformLocation(program, "ramps"), COUNT(ramps), ramps[0]);
    glUniform3fv(glGetUniformLocation(program, "tints"), COUNT(tints), tints[0]);
}

static void set_corners(const canvas *sheet, box image, box visible)
{
    const float right = visible.x + visible.width;
    const float bottom = visible.y + visible.height;
    glUniform4f(0, 2 * visible.x / sheet->width - 1, 1 - 2 * visible.y / sheet->height,
                2 * right / sheet->width - 1, 1 - 2 * bottom / sheet->height);
    glUniform4f(1, (visible.x - image.x) / image.width, (visible.y - image.y) / image.height,
                (right - image.x) / image.width, (bottom - image.y) / image.height);
}

void draw_flat(layer_painter *painter, canvas *sheet, const pane *shown, const composite mixes[2],
               box image, box bounds)
{
    image = in_pixels(sheet, image);
    bounds = in_pixels(sheet, bounds);
    box visible = {fmaxf(image.x, bounds.x), fmaxf(image.y, bounds.y)};
    visible.width = fminf(image.x + image.width, bounds.x + bounds.width) - visible.x;
    visible.height = fminf(image.y + image.height, bounds.y + bounds.height) - visible.y;
    if (visible.width <= 0 || visible.height <= 0)
        return;

    const ks_stack_shape first = mixes[0].source->shape;
    const ks_stack_shape second = mixes[1].source->shape;
    const span limits = mixes[0].tints[0].limits;
    flush_canvas(sheet);
    use_flat(painter, shown->style, mixes);
    set_corners(sheet, image, visible);
    glUniform2f(5, (float)first.width / second.width, (float)first.height / second.height);
    glUniform1f(6, shown->reach / (shown->style == DISTANCE ? limits.high - limits.low : 1));
    glUniform2f(7, image.width / mixes[0].source->samples.shape.width,
                image.height / sheet_height(mixes[0].source));
    glUniform1f(8, CHEQUER * sheet->scale);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

static void size_target(layer_painter *painter, int width, int height)
{
    const GLuint buffers[] = {painter->colours, painter->depths};
    const GLenum formats[] = {GL_RGBA8, GL_DEPTH_COMPONENT24};
    const GLenum attachments[] = {GL_COLOR_ATTACHMENT0, GL_DEPTH_ATTACHMENT};
    for (int i = 0; i < 2; i++) {
        glBindRenderbuffer(GL_RENDERBUFFER, buffers[i]);
        glRenderbufferStorage(GL_RENDERBUFFER, formats[i], width, height);
        glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, attachments[i], GL_RENDERBUFFER, buffers[i]);
    }
}

static void set_camera(const relief_key *key, ks_shape shape)
{
    const float cos_yaw = cosf(key->eye.yaw);
    const float sin_yaw = sinf(key->eye.yaw);
    const float cos_pitch = cosf(key->eye.pitch);
    const float sin_pitch = sinf(key->eye.pitch);
    const float turn[3][3] = {{cos_yaw, 0, sin_yaw},
                              {sin_pitch * sin_yaw, cos_pitch, -sin_pitch * cos_yaw},
                              {-cos_pitch * sin_yaw, sin_pitch, cos_pitch * cos_yaw}};
    glUniformMatrix3fv(3, 1, GL_TRUE, turn[0]);
    /* At zoom 1 the relief about fills the pane. */
    const float side = fmaxf(shape.width, shape.height);
    const float across =
        side * fminf((float)key->width / shape.width, (float)key->height / shape.height);
    const float lens = 2.6f * key->eye.zoom * across;
    glUniform2f(4, lens / key->width, lens / key->height);
    glUniform2f(5, 2 * key->eye.x * key->height / key->width, -2 * key->eye.y);
}

static void render_relief(layer_painter *painter, const composite mixes[2], const relief_key *key,
                          colour ground)
{
    const layer *values = mixes[0].source;
    const layer *picture = mixes[1].source;
    const ks_shape shape = {values->samples.shape.width, sheet_height(values)};
    const int most = painter->coarse ? COARSE_MESH : FINE_MESH;
    const int spacing = ((int)fmax(shape.width, shape.height) + most - 1) / most;

    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, painter->framebuffer);
    if (key->width != painter->drawn.width || key->height != painter->drawn.height)
        size_target(painter, key->width, key->height);
    glViewport(0, 0, key->width, key->height);
    set_clear_colour(ground);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    bind_layers(painter, painter->relief_program, mixes);
    glUniform1i(0, key->style == SCENE);
    glUniform1i(1, spacing);
    glUniform2f(2, values->bands[0].limits.low, values->bands[0].limits.high);
    glUniform4f(7, values->camera.centre[0], -values->camera.centre[1], values->camera.focal_length,
                values->camera.disparity_offset);
    set_camera(key, shape);
    float ramp[3];
    find_ramp(picture, has_one_sheet(picture) && count_bands(picture) > 2, key->limits, ramp);
    glUniform3fv(6, 1, ramp);
    glEnable(GL_DEPTH_TEST);
    glDrawArraysInstanced(GL_TRIANGLES, 0, 6 * (shape.width / spacing), shape.height / spacing);
    glDisable(GL_DEPTH_TEST);
    painter->drawn = *key;
}

static bool same_relief(const relief_key *a, const relief_key *b)
{
    return a->serial == b->serial && a->style == b->style && a->width == b->width &&
           a->height == b->height && a->eye.yaw == b->eye.yaw && a->eye.pitch == b->eye.pitch &&
           a->eye.zoom == b->eye.zoom && a->eye.x == b->eye.x && a->eye.y == b->eye.y &&
           a->limits.low == b->limits.low && a->limits.high == b->limits.high;
}

void draw_relief(layer_painter *painter, canvas *sheet, const composite mixes[2], relief_key key,
                 box bounds, colour ground)
{
    const box target = in_pixels(sheet, bounds);
    const int samples = sheet->scale < 2 ? SUPERSAMPLING : 1;
    key.width = samples * (int)target.width;
    key.height = samples * (int)target.height;
    if (key.width == 0 || key.height == 0)
        return;
    clip_canvas(sheet, NULL);
    if (!same_relief(&key, &painter->drawn))
        render_relief(painter, mixes, &key, ground);
    const int top = sheet->height - (int)target.y;
    glBindFramebuffer(GL_READ_FRAMEBUFFER, painter->framebuffer);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, sheet->framebuffer);
    glViewport(0, 0, sheet->width, sheet->height);
    glBlitFramebuffer(0, 0, key.width, key.height, (int)target.x, top - (int)target.height,
                      (int)(target.x + target.width), top, GL_COLOR_BUFFER_BIT, GL_LINEAR);
}
