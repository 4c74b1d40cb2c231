/* What a TIFF directory's tags say, and what its samples mean as colours. */
#include "io/tiff_layout.h"

#include <errno.h>
#include <math.h>

ks_status ks_tiff_failure(const ks_reader *reader, const ks_tiff_file *file)
{
    if (file->system_error && file->system_error != EINVAL) { /* that one is a wild offset */
        errno = file->system_error;
        return ks_fail_system(reader->context, "read", reader->path);
    }
    return file->cut_off ? ks_reader_cut_off(reader) : ks_reader_damaged(reader, file->complaint);
}

static uint16_t short_tag(TIFF *tiff, uint32_t tag, uint16_t otherwise)
{
    uint16_t value = otherwise;
    TIFFGetField(tiff, tag, &value);
    return value;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t otherwise)
{
    uint32_t value = otherwise;
    TIFFGetField(tiff, tag, &value);
    return value;
}

static ks_status describe_samples(ks_reader *reader, TIFF *tiff, ks_tiff_layout *layout)
{
    const int format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED, "complex samples cannot be read");
    if (long_tag(tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED, "a volumetric TIFF cannot be read");
    layout->encoding = (ks_encoding){
        .kind = format == SAMPLEFORMAT_IEEEFP ? KS_REAL
                : format == SAMPLEFORMAT_INT  ? KS_SIGNED
                                              : KS_UNSIGNED,
        .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1),
    };
    ks_type type;
    if (!ks_encoding_type(layout->encoding, &type))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED, "%d-bit %s samples cannot be read",
                              layout->encoding.bits,
                              layout->encoding.kind == KS_REAL ? "floating-point" : "integer");
    KS_TRY(ks_reader_set_shape(reader, long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0),
                               long_tag(tiff, TIFFTAG_IMAGELENGTH, 0),
                               short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1), type));
    layout->samples = reader->page.shape;
    return KS_OK;
}

static ks_status describe_chunks(ks_reader *reader, TIFF *tiff, ks_tiff_layout *layout)
{
    const uint32_t width = layout->samples.width;
    const uint32_t height = layout->samples.height;
    layout->planar = layout->samples.channels > 1 &&
                     short_tag(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    layout->tiled = TIFFIsTiled(tiff);
    if (layout->tiled) {
        layout->chunk_width = long_tag(tiff, TIFFTAG_TILEWIDTH, 0);
        layout->chunk_height = long_tag(tiff, TIFFTAG_TILELENGTH, 0);
    } else {
        const uint32_t rows = long_tag(tiff, TIFFTAG_ROWSPERSTRIP, height);
        layout->chunk_width = width;
        layout->chunk_height = rows < height ? rows : height;
    }
    const uint64_t area = (uint64_t)layout->chunk_width * layout->chunk_height;
    if (area == 0 || area > KS_MAX_PIXELS || layout->chunk_width > KS_MAX_SIDE ||
        layout->chunk_height > KS_MAX_SIDE)
        return ks_reader_damaged(reader, "its strips or tiles have an impossible size");

    const int compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (!TIFFIsCODECConfigured(compression))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "this libtiff cannot decode TIFF compression %d", compression);
    if (compression == COMPRESSION_JPEG && layout->photometric == PHOTOMETRIC_YCBCR &&
        !layout->planar) {
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        layout->photometric = PHOTOMETRIC_RGB;
    }
    return KS_OK;
}

static bool has_known_colours(TIFF *tiff, const ks_tiff_layout *layout)
{
    const ks_encoding encoding = layout->encoding;
    char complaint[1024]; /* the size that libtiff assumes */
    switch (layout->photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_MASK:
        return true;
    case PHOTOMETRIC_MINISWHITE:
        return encoding.bits <= 32 || encoding.kind == KS_REAL;
    case PHOTOMETRIC_PALETTE:
        return encoding.kind == KS_UNSIGNED && encoding.bits <= 16 && layout->samples.channels <= 2;
    case PHOTOMETRIC_SEPARATED:
        return encoding.kind != KS_SIGNED && encoding.bits <= 32 && layout->samples.channels == 4 &&
               short_tag(tiff, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK;
    default:
        return layout->rendered && layout->samples.type == KS_U8 && layout->samples.channels == 3 &&
               TIFFRGBAImageOK(tiff, complaint);
    }
}

static const char *photometric_name(int photometric)
{
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
        return "min-is-white";
    case PHOTOMETRIC_PALETTE:
        return "palette";
    case PHOTOMETRIC_SEPARATED:
        return "ink";
    case PHOTOMETRIC_YCBCR:
        return "YCbCr";
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
        return "L*a*b*";
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
        return "LogLuv";
    default:
        return "camera raw or unknown";
    }
}

ks_status ks_tiff_describe(ks_reader *reader, ks_tiff_file *file, uint64_t directory,
                           ks_tiff_layout *layout)
{
    TIFF *tiff = file->tiff;
    *layout = (ks_tiff_layout){.directory = directory};
    if (TIFFCurrentDirOffset(tiff) != directory && !TIFFSetSubDirectory(tiff, directory))
        return ks_tiff_failure(reader, file);
    layout->photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    layout->has_nodata = ks_tiff_get_nodata(tiff, &layout->nodata);
    KS_TRY(describe_samples(reader, tiff, layout));
    KS_TRY(describe_chunks(reader, tiff, layout));
    layout->rendered =
        layout->photometric == PHOTOMETRIC_YCBCR || layout->photometric == PHOTOMETRIC_CIELAB;
    if (!has_known_colours(tiff, layout))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "a %s TIFF (photometric %d) of %d %d-bit channels cannot be read",
                              photometric_name(layout->photometric), layout->photometric,
                              layout->samples.channels, layout->encoding.bits);
    return KS_OK;
}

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
    const ks_shape shape = layout->samples;
    if (layout->photometric == PHOTOMETRIC_PALETTE)
        return ks_shape_as(shape, shape.channels + 2,
                           find_palette(tiff, layout->encoding.bits).type);
    return layout->photometric == PHOTOMETRIC_SEPARATED ? ks_shape_as(shape, 3, shape.type) : shape;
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
    if (meaning != PHOTOMETRIC_PALETTE && meaning != PHOTOMETRIC_SEPARATED &&
        meaning != PHOTOMETRIC_MINISWHITE)
        return;
    const palette table =
        meaning == PHOTOMETRIC_PALETTE ? find_palette(tiff, layout->encoding.bits) : (palette){0};
    const double full = full_scale(layout->encoding);
    const ks_shape from = samples->shape;
    const ks_shape to = picture->shape;
    const size_t pixels = (size_t)from.width * from.height;
    double stored[RUN * KS_MAX_CHANNELS + 1] = {0};
    double colours[RUN * KS_MAX_CHANNELS + 1];
    for (size_t first = 0; first < pixels; first += RUN) {
        const size_t run = pixels - first < RUN ? pixels - first : RUN;
        const size_t source = first * from.channels * ks_type_size(from.type);
        const size_t target = first * to.channels * ks_type_size(to.type);
        ks_samples_load(from.type, (char *)samples->data + source, run * from.channels, stored);
        for (size_t i = 0; i < run; i++) {
            double *pixel = stored + i * from.channels;
            if (meaning == PHOTOMETRIC_PALETTE)
                look_up(&table, full, pixel, colours + i * to.channels);
            else if (meaning == PHOTOMETRIC_SEPARATED)
                mix_inks(!ks_type_is_float(to.type), full, pixel, colours + i * to.channels);
            else
                pixel[0] = full - pixel[0];
        }
        ks_samples_store(to.type, meaning == PHOTOMETRIC_MINISWHITE ? stored : colours,
                         run * to.channels, (char *)picture->data + target);
    }
}
