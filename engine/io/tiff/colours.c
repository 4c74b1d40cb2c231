/* What the samples of a TIFF mean as colours: palettes, inks, min-is-white, YCbCr and L*a*b*. */
#include "io/tiff/layout.h"

#include <math.h>

typedef struct palette {
    uint16_t *colours[3];
    int last;
    int shift;    /* brings an entry to the picture's type */
    ks_type type; /* entries have 16 bits, but nearly always stand for 8 */
} palette;

static palette find_palette(TIFF *tiff, int bits)
{
    palette found = {.last = (1 << bits) - 1, .type = KS_U8};
    TIFFGetField(tiff, TIFFTAG_COLORMAP, &found.colours[0], &found.colours[1], &found.colours[2]);
    bool widened = true;
    bool small = true;
    for (int c = 0; c < 3 && found.colours[c]; c++) {
        for (int i = 0; i <= found.last; i++) {
            const int entry = found.colours[c][i];
            widened &= entry % 257 == 0 || entry % 256 == 0;
            small &= entry <= UINT8_MAX;
        }
    }
    found.shift = widened ? 8 : 0;
    found.type = widened || small ? KS_U8 : KS_U16;
    return found;
}

ks_shape ks_tiff_picture_shape(TIFF *tiff, const ks_tiff_layout *layout)
{
    ks_shape shape = layout->samples;
    const int photometric = layout->photometric;
    if (photometric == PHOTOMETRIC_PALETTE)
        shape =
            ks_shape_as(shape, shape.channels + 2, find_palette(tiff, layout->encoding.bits).type);
    else if (photometric == PHOTOMETRIC_SEPARATED)
        shape.channels = 3;
    const bool grey = photometric == PHOTOMETRIC_MINISBLACK ||
                      photometric == PHOTOMETRIC_MINISWHITE || photometric == PHOTOMETRIC_MASK;
    shape.meaning = ks_meaning_of(!grey, ks_tiff_last_sample(tiff) != EXTRASAMPLE_UNSPECIFIED);
    return shape;
}

/* The value of a sample at full strength. */
static double full_scale(ks_encoding encoding)
{
    if (encoding.kind == KS_UNSIGNED)
        return ldexp(1, ks_max(encoding.bits, 8)) - 1;
    return encoding.kind == KS_REAL ? 1 : -1; /* -1 - x reverses a signed range */
}

static void look_up(const palette *table, double full, const double *pixel, double *colour)
{
    const int index = (int)(pixel[0] * table->last / full + 0.5);
    for (int c = 0; c < 3; c++)
        colour[c] = table->colours[c] ? table->colours[c][index] >> table->shift : 0;
    colour[3] = floor(pixel[1] * (table->type == KS_U8 ? UINT8_MAX : UINT16_MAX) / full + 0.5);
}

static void mix_inks(bool whole_numbers, double full, const double *inks, double *colour)
{
    for (int c = 0; c < 3; c++) {
        const double light = (full - inks[c]) * (full - inks[3]) / full;
        colour[c] = whole_numbers ? floor(light + 0.5) : light;
    }
}

void ks_tiff_interpret(TIFF *tiff, const ks_tiff_layout *layout, const ks_image *samples,
                       const ks_image *picture)
{
    enum {
        RUN = 256
    };
    const int meaning = layout->photometric;
    const palette table =
        meaning == PHOTOMETRIC_PALETTE ? find_palette(tiff, layout->encoding.bits) : (palette){0};
    const double full = full_scale(layout->encoding);
    const ks_shape from = samples->shape;
    const ks_shape to = picture->shape;
    const int runs = ks_divide_up(from.width, RUN);
    double stored[RUN * KS_MAX_CHANNELS + 1] = {0};
    double colours[RUN * KS_MAX_CHANNELS + 1];
    for (int64_t index = 0; index < (int64_t)runs * from.height; index++) {
        const int x = (int)(index % runs) * RUN;
        const int y = (int)(index / runs);
        const size_t run = ks_min(RUN, from.width - x);
        ks_samples_load(from.type, ks_image_crop(samples, x, y, 1, 1).data, run * from.channels,
                        stored);
        for (size_t i = 0; i < run; i++) {
            double *pixel = stored + i * from.channels;
            if (meaning == PHOTOMETRIC_PALETTE)
                look_up(&table, full, pixel, colours + i * to.channels);
            else if (meaning == PHOTOMETRIC_SEPARATED)
                mix_inks(!ks_type_is_float(to.type), full, pixel, colours + i * to.channels);
            else
                pixel[0] = full - pixel[0];
        }
        ks_samples_store(to.type, layout->inverted ? stored : colours, run * to.channels,
                         ks_image_crop(picture, x, y, 1, 1).data);
    }
}

ks_status ks_tiff_render(ks_reader *reader, ks_tiff_file *file, int x, int y, const ks_image *rgb)
{
    const ks_shape shape = rgb->shape;
    uint32_t *pixels = ks_alloc(reader->context, shape.height, shape.width * sizeof *pixels);
    if (!pixels)
        return KS_ERROR_MEMORY;
    char reason[1024]; /* the size that libtiff assumes */
    TIFFRGBAImage renderer;
    bool rendered = TIFFRGBAImageBegin(&renderer, file->tiff, true, reason);
    if (rendered) {
        renderer.req_orientation = renderer.orientation;
        renderer.col_offset = x;
        renderer.row_offset = y;
        rendered = TIFFRGBAImageGet(&renderer, pixels, shape.width, shape.height) && !file->corrupt;
        TIFFRGBAImageEnd(&renderer);
    }
    for (int row = 0; rendered && row < shape.height; row++) {
        const uint32_t *pixel = pixels + (size_t)row * shape.width;
        uint8_t *colour = ks_image_row(rgb, row);
        for (int i = 0; i < shape.width; i++, pixel++) {
            *colour++ = TIFFGetR(*pixel);
            *colour++ = TIFFGetG(*pixel);
            *colour++ = TIFFGetB(*pixel);
        }
    }
    ks_free(pixels);
    return rendered ? KS_OK : ks_tiff_failure(reader, file);
}
