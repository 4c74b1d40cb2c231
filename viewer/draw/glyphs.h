/* Glyphs, drawn on first use into one texture at the screen's own resolution. */
#ifndef VIEWER_DRAW_GLYPHS_H
#define VIEWER_DRAW_GLYPHS_H

#include "viewer/opengl.h"

#include <stb_truetype.h>
#include <stdbool.h>

typedef enum font {
    BODY,
    BOLD,
    SMALL,
    HEADING,
    MONO,
    LARGE,
    FONT_COUNT,
} font;

enum {
    GLYPH_PHASES = 3, /* positions within a pixel */
    GLYPH_SLOTS = 4096,
};

/* In screen pixels. */
typedef struct glyph {
    unsigned key;
    int atlas_x, atlas_y, width, height;
    int left, top; /* from the pen */
    float advance;
} glyph;

typedef struct glyph_cache {
    stbtt_fontinfo faces[FONT_COUNT];
    float scale;
    GLuint atlas;
    int next_x, next_y, shelf_height, count;
    glyph slots[GLYPH_SLOTS];
} glyph_cache;

void open_glyphs(glyph_cache *cache);
void close_glyphs(glyph_cache *cache);

/* Between frames: starts afresh for a new scale, or when the cache is filling up. */
void refresh_glyphs(glyph_cache *cache, float scale);

const glyph *find_glyph(glyph_cache *cache, font face, int character, int phase);
float font_size(font face); /* its em, before scaling */

#endif
