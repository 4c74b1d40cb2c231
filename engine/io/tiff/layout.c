/* How a TIFF directory lays out its samples, and whether we can read that. */
#include "io/tiff/layout.h"

#include <errno.h>

enum {
    APERIO_YCBCR = 33003, /* compressions that are JPEG 2000 */
    APERIO_RGB = 33005,
    STRIP_SHARE = 32 /* a strip of more than one part in this many of the memory is not held */
};

ks_status ks_tiff_failure(const ks_reader *reader, const ks_tiff_file *file)
{
    if (file->system_error && file->system_error != EINVAL) { /* that one is a wild offset */
        errno = file->system_error;
        return ks_fail_system(reader->context, "read", reader->path);
    }
    return file->cut_off ? ks_reader_cut_off(reader) : ks_reader_damaged(reader, file->reason);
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
    const uint32_t width = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0);
    const uint32_t height = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0);
    /* A slide's finest level may have too many pixels, if another is to be read. */
    const bool may_be_unread =
        reader->context->options.pyramid_level > 0 && height > 0 && height <= KS_MAX_SIDE;
    const ks_shape selected = reader->page.shape;
    KS_TRY(ks_reader_set_shape(reader, width, may_be_unread ? 1 : height,
                               short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1), type));
    layout->samples = ks_shape_resized(reader->page.shape, (int)width, (int)height);
    reader->page.shape = selected;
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
    return KS_OK;
}

static ks_status describe_predictor(ks_reader *reader, TIFF *tiff, ks_tiff_layout *layout)
{
    const int bits = layout->encoding.bits;
    const int predictor = layout->predictor = short_tag(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    if (predictor == PREDICTOR_NONE ||
        (predictor == PREDICTOR_HORIZONTAL && bits >= 8 && !(bits & (bits - 1))) ||
        (predictor == PREDICTOR_FLOATINGPOINT && layout->encoding.kind == KS_REAL))
        return KS_OK;
    return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                          "predictor %d cannot be read with these %d-bit samples", predictor, bits);
}

/* Its samples come whole, however many bits they use. */
static ks_status describe_jpeg2000(ks_reader *reader, ks_tiff_layout *layout)
{
    const bool is_ycbcr = layout->photometric == PHOTOMETRIC_YCBCR;
    if (ks_type_is_float(layout->samples.type) || layout->photometric == PHOTOMETRIC_CIELAB ||
        (is_ycbcr && layout->planar))
        return ks_reader_fail(
            reader, KS_ERROR_UNSUPPORTED,
            "JPEG 2000 of floating point, L*a*b* or planes of YCbCr cannot be read");
    layout->codec = KS_TIFF_JPEG2000;
    layout->codes_ycbcr = is_ycbcr || layout->compression == APERIO_YCBCR;
    layout->photometric = is_ycbcr ? PHOTOMETRIC_RGB : layout->photometric;
    return KS_OK;
}

static ks_status describe_codec(ks_reader *reader, TIFF *tiff, ks_tiff_layout *layout)
{
    const int compression = layout->compression =
        short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    layout->bits_reversed = short_tag(tiff, TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB;
    if (compression == COMPRESSION_JP2000 ||
        (compression >= APERIO_YCBCR && compression <= APERIO_RGB))
        return describe_jpeg2000(reader, layout);
    if (!TIFFIsCODECConfigured(compression))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "this libtiff cannot decode TIFF compression %d", compression);
    if (compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE) {
        layout->codec = KS_TIFF_DEFLATE;
        return describe_predictor(reader, tiff, layout);
    }
    if (compression == COMPRESSION_JPEG && layout->photometric == PHOTOMETRIC_YCBCR &&
        !layout->planar) {
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        layout->photometric = PHOTOMETRIC_RGB;
    }
    return KS_OK;
}

static bool find_raw(TIFF *tiff, ks_tiff_layout *layout)
{
    const int bits = layout->encoding.bits;
    if (layout->tiled || layout->rendered || bits < 8 || (bits & (bits - 1)) ||
        layout->compression != COMPRESSION_NONE || layout->bits_reversed)
        return false;
    const uint64_t height = layout->samples.height;
    const uint64_t row = ks_tiff_chunk_row_bytes(layout);
    const uint64_t down = (height + layout->chunk_height - 1) / layout->chunk_height;
    const uint64_t first = TIFFGetStrileOffset(tiff, 0);
    for (uint32_t i = 0; i < TIFFNumberOfStrips(tiff); i++) {
        const uint64_t top = i % down * layout->chunk_height;
        const uint64_t rows =
            height - top < layout->chunk_height ? height - top : layout->chunk_height;
        if (TIFFGetStrileOffset(tiff, i) != first + (i / down * height + top) * row ||
            TIFFGetStrileByteCount(tiff, i) < rows * row)
            return false;
    }
    layout->raw = (ks_raw){.offset = (int64_t)first,
                           .band_step = layout->planar ? (int64_t)(height * row) : bits / 8,
                           .row_step = (int64_t)row,
                           .column_step = ks_tiff_chunk_channels(layout) * (bits / 8L),
                           .encoding = layout->encoding,
                           .swapped = TIFFIsByteSwapped(tiff)};
    return first > 0 && first < INT64_MAX / 2;
}

static bool has_known_colours(TIFF *tiff, const ks_tiff_layout *layout)
{
    const ks_encoding encoding = layout->encoding;
    char reason[1024]; /* the size that libtiff assumes */
    switch (layout->photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_MASK:
        return true;
    case PHOTOMETRIC_PALETTE:
        return encoding.kind == KS_UNSIGNED && encoding.bits <= 16 && layout->samples.channels <= 2;
    case PHOTOMETRIC_SEPARATED:
        return encoding.kind != KS_SIGNED && encoding.bits <= 32 && layout->samples.channels == 4 &&
               short_tag(tiff, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK;
    default:
        return layout->rendered && layout->samples.type == KS_U8 && layout->samples.channels == 3 &&
               TIFFRGBAImageOK(tiff, reason);
    }
}

static const char *photometric_name(int photometric)
{
    switch (photometric) {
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
    layout->nodata = reader->nodata;
    layout->has_nodata = reader->has_nodata || ks_tiff_get_nodata(tiff, &layout->nodata);
    KS_TRY(describe_samples(reader, tiff, layout));
    layout->nodata = ks_nodata_of_type(layout->samples.type, layout->nodata);
    KS_TRY(describe_chunks(reader, tiff, layout));
    KS_TRY(describe_codec(reader, tiff, layout));
    layout->rendered =
        layout->photometric == PHOTOMETRIC_YCBCR || layout->photometric == PHOTOMETRIC_CIELAB;
    layout->is_raw = find_raw(tiff, layout);
    layout->sequential = !layout->tiled && !layout->rendered && !layout->is_raw &&
                         layout->codec != KS_TIFF_JPEG2000 &&
                         layout->chunk_height * ks_tiff_chunk_row_bytes(layout) >
                             ks_memory_allowance(reader->context) / STRIP_SHARE;
    if (!has_known_colours(tiff, layout))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "a %s TIFF (photometric %d) of %d %d-bit channels cannot be read",
                              photometric_name(layout->photometric), layout->photometric,
                              layout->samples.channels, layout->encoding.bits);
    return KS_OK;
}
