/* Boxes and text. Positions are in the window's own units, from the top left; they are scaled and
 * rounded to the screen's pixels, so edges and glyphs are sharp at any density. */
#ifndef VIEWER_DRAW_CANVAS_H
#define VIEWER_DRAW_CANVAS_H

#include "cli/command.h"
#include "viewer/draw/glyphs.h"

typedef struct box {
    float x, y, width, height;
} box;

typedef enum alignment {
    LEFT,
    CENTRE,
    RIGHT,
} alignment;

typedef struct quad {
    box place;
    uint8_t colour[4];
    float kind, radius, atlas_x, atlas_y;
} quad;

typedef struct canvas {
    GLuint framebuffer;
    int width, height; /* in screen pixels */
    float scale;
    GLuint program, vertex_array, buffer, palette;
    glyph_cache glyphs;
    quad queue[1024];
    int queued;
} canvas;

ks_status open_canvas(invocation *call, canvas *sheet);
void close_canvas(canvas *sheet);
ks_status link_shaders(invocation *call, const char *vertex, const char *fragment, GLuint *program);

void begin_canvas(canvas *sheet, colour ground);
void flush_canvas(canvas *sheet);                   /* before any other drawing, and at the end */
void clip_canvas(canvas *sheet, const box *bounds); /* NULL for all */
box in_pixels(const canvas *sheet, box area);

void fill_box(canvas *sheet, box area, float radius, colour paint);
void fill_palette(canvas *sheet, box area, float radius);

/* One line, centred vertically, and cut short with an ellipsis. Returns the width drawn. */
float draw_text(canvas *sheet, box area, alignment side, font face, colour paint, const char *text);
float text_width(canvas *sheet, font face, const char *text);

/* Wraps at spaces and newlines, and returns the height. A colour of 0 only measures. */
float draw_paragraph(canvas *sheet, box area, font face, colour paint, const char *text);

static inline bool contains(box area, float x, float y)
{
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

static inline box inset(box area, float x, float y)
{
    return (box){area.x + x, area.y + y, area.width - 2 * x, area.height - 2 * y};
}

/* Layout: each of these takes a strip off one side of `area`, and returns the strip. */

static inline box cut_left(box *area, float width)
{
    area->x += width;
    area->width -= width;
    return (box){area->x - width, area->y, width, area->height};
}

static inline box cut_right(box *area, float width)
{
    area->width -= width;
    return (box){area->x + area->width, area->y, width, area->height};
}

static inline box cut_top(box *area, float height)
{
    area->y += height;
    area->height -= height;
    return (box){area->x, area->y - height, area->width, height};
}

static inline box cut_bottom(box *area, float height)
{
    area->height -= height;
    return (box){area->x, area->y + area->height, area->width, height};
}

/* text.c uses this. `place` is in screen pixels. */
void queue_glyph(canvas *sheet, box place, const glyph *shape, colour paint);

#endif
