#include "viewer/draw/glyphs.h"
#include "viewer/draw/embedded.h"

#include <string.h>

enum {
    ATLAS_SIDE = 2048,
    LARGEST_GLYPH = 192,
};

static const struct {
    const unsigned char *file;
    float size;
} fonts[FONT_COUNT] = {
    [BODY] = {regular_font, 12.5f}, [BOLD] = {bold_font, 12.5f}, [SMALL] = {regular_font, 11},
    [HEADING] = {bold_font, 10},    [MONO] = {mono_font, 12},    [LARGE] = {bold_font, 16},
};

float font_size(font face)
{
    return fonts[face].size;
}

void open_glyphs(glyph_cache *cache)
{
    for (font face = 0; face < FONT_COUNT; face++)
        stbtt_InitFont(&cache->faces[face], fonts[face].file, 0);
    glGenTextures(1, &cache->atlas);
    glBindTexture(GL_TEXTURE_2D, cache->atlas);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_R8, ATLAS_SIDE, ATLAS_SIDE);
}

void close_glyphs(glyph_cache *cache)
{
    glDeleteTextures(1, &cache->atlas);
}

void refresh_glyphs(glyph_cache *cache, float scale)
{
    if (scale == cache->scale && cache->count < GLYPH_SLOTS / 2 &&
        cache->next_y < ATLAS_SIDE * 3 / 4)
        return;
    memset(cache->slots, 0, sizeof cache->slots);
    cache->next_x = cache->next_y = cache->shelf_height = cache->count = 0;
    cache->scale = scale;
}

/* Glyphs stand side by side on shelves. False when there is no room. */
static bool shelve(glyph_cache *cache, glyph *added)
{
    if (cache->next_x + added->width > ATLAS_SIDE) {
        cache->next_y += cache->shelf_height;
        cache->next_x = cache->shelf_height = 0;
    }
    added->atlas_x = cache->next_x;
    added->atlas_y = cache->next_y;
    cache->next_x += added->width;
    if (added->height > cache->shelf_height)
        cache->shelf_height = added->height;
    return added->width <= LARGEST_GLYPH && added->height <= LARGEST_GLYPH &&
           cache->next_y + added->height <= ATLAS_SIDE;
}

static void rasterise(glyph_cache *cache, font face, int character, int phase, glyph *added)
{
    const stbtt_fontinfo *info = &cache->faces[face];
    const float scale = stbtt_ScaleForMappingEmToPixels(info, fonts[face].size * cache->scale);
    const float shift = (float)phase / GLYPH_PHASES;
    int advance;
    int right;
    int bottom;
    stbtt_GetCodepointHMetrics(info, character, &advance, NULL);
    stbtt_GetCodepointBitmapBoxSubpixel(info, character, scale, scale, shift, 0, &added->left,
                                        &added->top, &right, &bottom);
    added->advance = advance * scale;
    added->width = right - added->left;
    added->height = bottom - added->top;
    if (!shelve(cache, added)) {
        added->width = 0;
        return;
    }
    unsigned char pixels[LARGEST_GLYPH * LARGEST_GLYPH];
    stbtt_MakeCodepointBitmapSubpixel(info, pixels, added->width, added->height, added->width,
                                      scale, scale, shift, 0, character);
    glBindTexture(GL_TEXTURE_2D, cache->atlas);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexSubImage2D(GL_TEXTURE_2D, 0, added->atlas_x, added->atlas_y, added->width, added->height,
                    GL_RED, GL_UNSIGNED_BYTE, pixels);
}

const glyph *find_glyph(glyph_cache *cache, font face, int character, int phase)
{
    const unsigned key = 1 + (character * GLYPH_PHASES + phase) * FONT_COUNT + face;
    unsigned slot = key % GLYPH_SLOTS;
    while (cache->slots[slot].key && cache->slots[slot].key != key)
        slot = (slot + 1) % GLYPH_SLOTS;
    glyph *found = &cache->slots[slot];
    /* One slot stays empty, to end every search. */
    if (!found->key && cache->count < GLYPH_SLOTS - 1) {
        found->key = key;
        cache->count++;
        rasterise(cache, face, character, phase, found);
    }
    return found;
}
