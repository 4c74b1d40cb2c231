#include "viewer/draw/canvas.h"
#include "viewer/draw/embedded.h"

#include <kasane/colour.h>

#include <math.h>

enum {
    FILL,
    GLYPH,
    PALETTE,
};

enum {
    PALETTE_STEPS = 256
};

ks_status link_shaders(invocation *call, const char *vertex, const char *fragment, GLuint *program)
{
    *program = glCreateProgram();
    for (int stage = 0; stage < 2; stage++) {
        const GLuint shader = glCreateShader(stage ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1, stage ? &fragment : &vertex, NULL);
        glCompileShader(shader);
        glAttachShader(*program, shader);
        glDeleteShader(shader);
    }
    glLinkProgram(*program);
    GLint linked;
    char log[512] = "";
    glGetProgramiv(*program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(*program, sizeof log, NULL, log);
    return linked ? KS_OK
                  : fail(call, KS_ERROR_DEVICE, "cannot build the window's shaders: %s", log);
}

/* The engine's own colour map, so that the window matches the pictures that the command writes. */
static ks_status make_palette(invocation *call, GLuint *texture)
{
    float ramp[PALETTE_STEPS];
    uint8_t colours[PALETTE_STEPS][3];
    for (int i = 0; i < PALETTE_STEPS; i++)
        ramp[i] = (float)i;
    const ks_image values = ks_image_wrap(ramp, (ks_shape){PALETTE_STEPS, 1, 1, KS_F32});
    const ks_image picture = ks_image_wrap(colours, (ks_shape){PALETTE_STEPS, 1, 3, KS_U8});
    KS_TRY(ks_colourise(call->context, &values, 0, PALETTE_STEPS - 1, &picture));
    glGenTextures(1, texture);
    glBindTexture(GL_TEXTURE_2D, *texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, PALETTE_STEPS, 1, 0, GL_RGB, GL_UNSIGNED_BYTE,
                 colours);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    return KS_OK;
}

ks_status open_canvas(invocation *call, canvas *sheet)
{
    open_glyphs(&sheet->glyphs);
    glGenBuffers(1, &sheet->buffer);
    glBindBuffer(GL_ARRAY_BUFFER, sheet->buffer);
    glGenVertexArrays(1, &sheet->vertex_array);
    glBindVertexArray(sheet->vertex_array);
    glBindVertexBuffer(0, sheet->buffer, 0, sizeof(quad));
    glVertexBindingDivisor(0, 1);
    glVertexAttribFormat(0, 4, GL_FLOAT, GL_FALSE, offsetof(quad, place));
    glVertexAttribFormat(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, offsetof(quad, colour));
    glVertexAttribFormat(2, 4, GL_FLOAT, GL_FALSE, offsetof(quad, kind));
    for (int attribute = 0; attribute < 3; attribute++) {
        glVertexAttribBinding(attribute, 0);
        glEnableVertexAttribArray(attribute);
    }
    KS_TRY(make_palette(call, &sheet->palette));
    return link_shaders(call, box_vert, box_frag, &sheet->program);
}

void close_canvas(canvas *sheet)
{
    close_glyphs(&sheet->glyphs);
    glDeleteProgram(sheet->program);
    glDeleteVertexArrays(1, &sheet->vertex_array);
    glDeleteBuffers(1, &sheet->buffer);
    glDeleteTextures(1, &sheet->palette);
}

void begin_canvas(canvas *sheet, colour ground)
{
    refresh_glyphs(&sheet->glyphs, sheet->scale);
    glBindFramebuffer(GL_FRAMEBUFFER, sheet->framebuffer);
    glViewport(0, 0, sheet->width, sheet->height);
    glDisable(GL_SCISSOR_TEST);
    set_clear_colour(ground);
    glClear(GL_COLOR_BUFFER_BIT);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    /* Unit 0 keeps the palette for every shader; all else goes through the others. */
    glActiveTexture(GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_2D, sheet->palette);
    glActiveTexture(GL_TEXTURE1);
}

void flush_canvas(canvas *sheet)
{
    if (sheet->queued == 0)
        return;
    glUseProgram(sheet->program);
    glUniform2f(0, (float)sheet->width, (float)sheet->height);
    glBindTexture(GL_TEXTURE_2D, sheet->glyphs.atlas);
    glBindVertexArray(sheet->vertex_array);
    glBindBuffer(GL_ARRAY_BUFFER, sheet->buffer);
    glBufferData(GL_ARRAY_BUFFER, sheet->queued * (GLsizeiptr)sizeof(quad), sheet->queue,
                 GL_STREAM_DRAW);
    glEnable(GL_BLEND);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, sheet->queued);
    glDisable(GL_BLEND);
    sheet->queued = 0;
}

box in_pixels(const canvas *sheet, box area)
{
    const float left = roundf(area.x * sheet->scale);
    const float top = roundf(area.y * sheet->scale);
    return (box){left, top, fmaxf(roundf((area.x + area.width) * sheet->scale) - left, 0),
                 fmaxf(roundf((area.y + area.height) * sheet->scale) - top, 0)};
}

void clip_canvas(canvas *sheet, const box *bounds)
{
    flush_canvas(sheet);
    glDisable(GL_SCISSOR_TEST);
    if (!bounds)
        return;
    const box clip = in_pixels(sheet, *bounds);
    glEnable(GL_SCISSOR_TEST);
    glScissor((int)clip.x, sheet->height - (int)(clip.y + clip.height), (int)clip.width,
              (int)clip.height);
}

static quad *queue(canvas *sheet, int kind, box place, float radius, colour paint)
{
    if (sheet->queued == COUNT(sheet->queue))
        flush_canvas(sheet);
    quad *added = &sheet->queue[sheet->queued++];
    *added = (quad){place,
                    {paint >> 24, paint >> 16 & 255, paint >> 8 & 255, paint & 255},
                    (float)kind,
                    fminf(radius * sheet->scale, fminf(place.width, place.height) / 2)};
    return added;
}

void fill_box(canvas *sheet, box area, float radius, colour paint)
{
    queue(sheet, FILL, in_pixels(sheet, area), radius, paint);
}

void fill_palette(canvas *sheet, box area, float radius)
{
    queue(sheet, PALETTE, in_pixels(sheet, area), radius, 0);
}

void queue_glyph(canvas *sheet, box place, const glyph *shape, colour paint)
{
    quad *added = queue(sheet, GLYPH, place, 0, paint);
    added->atlas_x = (float)shape->atlas_x;
    added->atlas_y = (float)shape->atlas_y;
}
