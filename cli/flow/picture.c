/* Arrows over a colour map of their lengths. Unknown vectors are black. */
#include "cli/flow/flow.h"

#include <kasane/colour.h>

#include <math.h>
#include <string.h>

#include <stb_easy_font.h>

enum {
    ARROWS = 36,        /* along the longer side */
    LEAST_SPACING = 14, /* pixels between them */
    LEGEND_HEIGHT = 16, /* in the font's pixels, as are the next */
    LABEL_WIDTH = 64,
};

#define OUTLIERS 0.005

typedef struct point {
    float x, y;
} point;

static void paint(const ks_image *picture, int x, int y, float shade, float cover)
{
    if (x < 0 || y < 0 || x >= picture->shape.width || y >= picture->shape.height)
        return;
    uint8_t *pixel = (uint8_t *)ks_image_row(picture, y) + 3 * x;
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)lrintf((float)pixel[c] + cover * (shade - (float)pixel[c]));
}

static void draw_line(const ks_image *picture, point from, point to, float radius, float shade)
{
    const point along = {to.x - from.x, to.y - from.y};
    const float square = fmaxf(along.x * along.x + along.y * along.y, 1e-6f);
    const int reach = (int)radius + 2;
    for (int y = (int)fminf(from.y, to.y) - reach; y <= (int)fmaxf(from.y, to.y) + reach; y++) {
        for (int x = (int)fminf(from.x, to.x) - reach; x <= (int)fmaxf(from.x, to.x) + reach; x++) {
            const point off = {(float)x - from.x, (float)y - from.y};
            const float t = fminf(fmaxf((off.x * along.x + off.y * along.y) / square, 0), 1);
            const float cover = radius + 0.5f - hypotf(off.x - t * along.x, off.y - t * along.y);
            if (cover > 0)
                paint(picture, x, y, shade, fminf(cover, 1));
        }
    }
}

/* White in a dark outline, which shows on any colour. */
static void draw_arrow(const ks_image *picture, point middle, point half, float radius)
{
    const point tip = {middle.x + half.x, middle.y + half.y};
    const point ends[] = {
        {middle.x - half.x, middle.y - half.y},
        {tip.x - 0.7f * half.x - 0.35f * half.y, tip.y - 0.7f * half.y + 0.35f * half.x},
        {tip.x - 0.7f * half.x + 0.35f * half.y, tip.y - 0.7f * half.y - 0.35f * half.x}};
    for (int i = 0; i < 6; i++)
        draw_line(picture, ends[i % 3], tip, i < 3 ? radius + 0.6f : radius, i < 3 ? 40 : 255);
}

static void draw_arrows(const ks_image *picture, const ks_image *field, field_drawing drawing)
{
    const float zoom = (float)drawing.zoom;
    const float side = fmaxf((float)picture->shape.width, (float)picture->shape.height);
    const int stride = (int)ceilf(fmaxf(side / ARROWS, LEAST_SPACING) / zoom);
    const float spacing = (float)stride * zoom;
    const float down = drawing.unit && *drawing.unit ? -1 : 1;
    for (int y = stride / 2; y < field->shape.height; y += stride) {
        for (int x = stride / 2; x < field->shape.width; x += stride) {
            const float *vector = (const float *)ks_image_row(field, y) + 2 * x;
            const float length = hypotf(vector[0], vector[1]);
            const float scale = 0.48f * spacing / fmaxf(drawing.longest, length);
            if (length * scale > 1)
                draw_arrow(picture, (point){((float)x + 0.5f) * zoom, ((float)y + 0.5f) * zoom},
                           (point){scale * vector[0], down * scale * vector[1]}, spacing / 32);
        }
    }
}

static void draw_label(const ks_image *strip, int left, int size, char *text)
{
    float quads[512][4][4]; /* each corner is x, y, z and a colour */
    const int count = stb_easy_font_print(0, 4, text, NULL, quads, sizeof quads);
    for (int i = 0; i < count; i++)
        for (int y = (int)quads[i][0][1] * size; y < (int)quads[i][2][1] * size; y++)
            for (int x = (int)quads[i][0][0] * size; x < (int)quads[i][2][0] * size; x++)
                paint(strip, left + x, y, 255, 1);
}

/* "0", the colours, and the length where they end. `values` has the strip's size. */
static ks_status draw_legend(ks_context *context, const ks_image *values, const ks_image *strip,
                             field_drawing drawing)
{
    const int size = strip->shape.height / LEGEND_HEIGHT;
    const int left = 14 * size;
    const int right = strip->shape.width - LABEL_WIDTH * size;
    for (int y = 0; y < strip->shape.height; y++) {
        float *row = ks_image_row(values, y);
        const bool in_bar = y >= 4 * size && y < (LEGEND_HEIGHT - 4) * size;
        for (int x = 0; x < strip->shape.width; x++)
            row[x] =
                in_bar && x >= left && x < right ? (float)(x - left) / (float)(right - left) : NAN;
    }
    KS_TRY(ks_colourise(context, values, 0, 1, strip));
    const char *unit = drawing.unit && *drawing.unit ? drawing.unit : "px";
    char label[32];
    snprintf(label, sizeof label, "%.3g %s", drawing.longest,
             strcmp(unit, "°") == 0 ? "deg" : unit);
    draw_label(strip, 5 * size, size, (char[]){"0"});
    draw_label(strip, right > left ? right + 4 * size : left, size, label);
    return KS_OK;
}

ks_status draw_field(ks_context *context, const ks_image *field, field_drawing *drawing,
                     ks_image *lengths, ks_image *picture)
{
    const int zoom = drawing->zoom;
    const int width = field->shape.width * zoom;
    const int height = field->shape.height * zoom;
    const int legend = drawing->has_legend ? LEGEND_HEIGHT * (1 + (width + 200) / 600) : 0;
    KS_TRY(ks_image_create(context, (ks_shape){width, height + legend, 1, KS_F32}, lengths));
    KS_TRY(ks_image_create(context, (ks_shape){width, height + legend, 3, KS_U8}, picture));
    for (int y = 0; y < height; y++) {
        const float(*vectors)[2] = ks_image_row(field, y / zoom);
        for (int x = 0; x < width; x++)
            ((float *)ks_image_row(lengths, y))[x] =
                hypotf(vectors[x / zoom][0], vectors[x / zoom][1]);
    }
    const ks_image map[] = {ks_image_crop(lengths, 0, 0, width, height),
                            ks_image_crop(picture, 0, 0, width, height)};
    float bulk[2];
    find_bulk(&map[0], OUTLIERS, &bulk[0], &bulk[1]);
    /* The bulk of a field that is all 0, or all unknown, ends at 1. */
    const bool is_still = bulk[1] < 0.01f && !(drawing->unit && *drawing->unit);
    field_drawing used = *drawing;
    used.longest = drawing->longest > 0 ? drawing->longest : is_still ? 1 : bulk[1];
    drawing->longest = is_still || bulk[1] == 1 ? drawing->longest : used.longest;
    KS_TRY(ks_colourise(context, &map[0], 0, used.longest, &map[1]));
    draw_arrows(&map[1], field, used);
    const ks_image strip[] = {ks_image_crop(lengths, 0, height, width, legend),
                              ks_image_crop(picture, 0, height, width, legend)};
    return legend ? draw_legend(context, &strip[0], &strip[1], used) : KS_OK;
}
