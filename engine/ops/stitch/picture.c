/* The picture of a layout: each tile's outline and number, and a line for each seam, with its
 * residual. Points are complex, in the picture's pixels. */
#include "ops/stitch/alignment.h"

#include <stdio.h>

enum {
    USUAL_TILE = 200, /* pixels of the picture */
    LABELLED_TILE = 100,
    LARGEST_PICTURE = 4096,
    BORDER = 12,
};

#define LARGE_RESIDUAL 1.0 /* pixels */

typedef struct ink {
    double rgb[3], opacity;
} ink;

static const ink matched = {{60, 110, 170}, 1};
static const ink inferred = {{215, 50, 40}, 1};
static const ink unmatched = {{150, 150, 150}, 0.6};
static const ink lettering = {{30, 30, 30}, 1};

typedef struct canvas {
    const ks_image *picture;
    const ks_mosaic *mosaic;
    ks_offset origin; /* in the mosaic */
    double scale;
    bool labelled;
} canvas;

static ink faded(ink colour, double opacity)
{
    colour.opacity *= opacity;
    return colour;
}

static void tint(const canvas *on, int x, int y, ink colour)
{
    if (x < 0 || y < 0 || x >= on->picture->shape.width || y >= on->picture->shape.height)
        return;
    uint8_t *pixel = (uint8_t *)ks_image_row(on->picture, y) + 3 * x;
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)lround(pixel[c] + colour.opacity * (colour.rgb[c] - pixel[c]));
}

static void draw_line(const canvas *on, ks_offset from, ks_offset to, double width, ink colour)
{
    const int left = (int)(fmin(creal(from), creal(to)) - width - 1);
    const int top = (int)(fmin(cimag(from), cimag(to)) - width - 1);
    for (int y = top; y < fmax(cimag(from), cimag(to)) + width + 1; y++) {
        for (int x = left; x < fmax(creal(from), creal(to)) + width + 1; x++) {
            const ks_offset point = x + I * y - from;
            const double along = to == from ? 0 : fmin(fmax(creal(point / (to - from)), 0), 1);
            const double cover = (width + 1) / 2 - cabs(point - along * (to - from));
            if (cover > 0)
                tint(on, x, y, faded(colour, fmin(cover, 1)));
        }
    }
}

/* Digits of seven segments, and a point, on a white tag. */
static void draw_label(const canvas *on, ks_offset middle, const char *text, ink colour)
{
    static const uint8_t digits[] = {0x3f, 0x06, 0x5b, 0x4f, 0x66, 0x6d, 0x7d, 0x07, 0x7f, 0x6f};
    static const ks_offset ends[] = {-5 * I, 5 - 5 * I, 5, 5 + 5 * I, 5 * I, 0, -5 * I, 0, 5};
    double length = -4;
    for (const char *c = text; *c; c++)
        length += *c == '.' ? 4 : 9;
    ks_offset at = ks_rounded(middle - length / 2);
    draw_line(on, at, at + length, 18, (ink){{255, 255, 255}, 1});
    for (const char *c = text; *c; at += *c++ == '.' ? 4 : 9) {
        if (*c == '.')
            draw_line(on, at + 5 * I, at + 5 * I, 2, colour);
        for (int i = 0; *c != '.' && i < 7; i++)
            if (digits[*c - '0'] >> i & 1)
                draw_line(on, at + ends[i + i / 6], at + ends[i + i / 6 + 1], 1.4, colour);
    }
}

/* The point that lies this share of the way across and down a tile. */
static ks_offset point_in(const canvas *on, int tile, double across, double down)
{
    const ks_tile *own = &on->mosaic->tiles[tile];
    const ks_shape shape = on->mosaic->slots[tile].shape;
    const ks_offset point = own->x + across * shape.width + I * (own->y + down * shape.height);
    return ks_rounded(BORDER * (1 + I) + on->scale * (point - on->origin));
}

static void draw_tile(const canvas *on, int tile)
{
    const ink colour = on->mosaic->tiles[tile].ok ? matched : inferred;
    const ks_offset corners[] = {point_in(on, tile, 0, 0), point_in(on, tile, 1, 0),
                                 point_in(on, tile, 1, 1), point_in(on, tile, 0, 1)};
    for (int y = (int)cimag(corners[0]); y < cimag(corners[2]); y++)
        for (int x = (int)creal(corners[0]); x < creal(corners[2]); x++)
            tint(on, x, y, faded(colour, 0.12));
    for (int i = 0; i < 4; i++)
        draw_line(on, corners[i], corners[(i + 1) % 4], 1, faded(colour, 0.5));
}

/* One that is ok turns from green to amber as its residual grows. */
static void draw_seam(const canvas *on, const ks_seam *seam)
{
    const double large = fmin(seam->residual / LARGE_RESIDUAL, 1);
    const ink colour = seam->ok                ? (ink){{20 + 215 * large, 150, 70 - 70 * large}, 1}
                       : isnan(seam->residual) ? unmatched
                                               : inferred;
    draw_line(on, point_in(on, seam->first, 0.5, 0.5), point_in(on, seam->second, 0.5, 0.5),
              on->labelled && !isnan(seam->residual) ? 3 : 1, colour);
}

static void draw_labels(const canvas *on, const ks_seam seams[], int count)
{
    char text[32];
    for (const ks_seam *seam = seams; seam < seams + count; seam++) {
        if (isnan(seam->residual))
            continue;
        const long hundredths = lround(100 * seam->residual);
        snprintf(text, sizeof text, "%ld.%02ld", hundredths / 100, hundredths % 100);
        const ks_offset from = point_in(on, seam->first, 0.5, 0.5);
        const ks_offset way = point_in(on, seam->second, 0.5, 0.5) - from;
        const bool diagonal = fabs(sin(2 * carg(way))) > 0.5; /* those cross in their middles */
        draw_label(on, from + (diagonal ? 0.3 : 0.5) * way, text, lettering);
    }
    for (int tile = 0; tile < on->mosaic->count; tile++) {
        snprintf(text, sizeof text, "%d", tile);
        draw_label(on, point_in(on, tile, 0.5, 0.5), text,
                   on->mosaic->tiles[tile].ok ? matched : inferred);
    }
}

ks_status ks_mosaic_draw_layout(const ks_mosaic *mosaic, ks_image *picture)
{
    *picture = (ks_image){0};
    KS_TRY(ks_mosaic_shape(mosaic, &(ks_shape){0}));
    double least[2] = {INFINITY, INFINITY};
    double most[2] = {-INFINITY, -INFINITY};
    for (int i = 0; i < 2 * mosaic->count; i++) {
        const ks_tile *tile = &mosaic->tiles[i / 2];
        const ks_shape shape = mosaic->slots[i / 2].shape;
        least[i % 2] = fmin(least[i % 2], i % 2 ? tile->y : tile->x);
        most[i % 2] = fmax(most[i % 2], i % 2 ? tile->y + shape.height : tile->x + shape.width);
    }
    const double side = sqrt(ks_shape_pixels(mosaic->slots[0].shape));
    const double scale =
        fmin(USUAL_TILE / side, LARGEST_PICTURE / fmax(most[0] - least[0], most[1] - least[1]));
    const ks_shape shape = {(int)(scale * (most[0] - least[0])) + 2 * BORDER,
                            (int)(scale * (most[1] - least[1])) + 2 * BORDER, 3, KS_U8};
    KS_TRY(ks_image_create(mosaic->context, shape, picture));
    ks_image_fill_bytes(picture, UINT8_MAX);
    const canvas on = {picture, mosaic, least[0] + I * least[1], scale,
                       scale * side >= LABELLED_TILE};
    const ks_placement *found = mosaic->placement ? mosaic->placement : &(ks_placement){0};
    for (int tile = 0; tile < mosaic->count; tile++)
        draw_tile(&on, tile);
    for (int i = 0; i < found->seam_count; i++)
        draw_seam(&on, &found->seams[i]);
    if (on.labelled)
        draw_labels(&on, found->seams, found->seam_count);
    return KS_OK;
}
