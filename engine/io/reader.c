/* Opening a file, apart from the formats: find the decoder, and check the header. */
#include "io/reader.h"
#include "io/metadata/conventions.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

/* TGA comes last, because it has no signature. */
static const ks_decoder *const decoders[] = {
    &ks_png_decoder,  &ks_jpeg_decoder, &ks_tiff_decoder, &ks_bmp_decoder, &ks_pnm_decoder,
    &ks_pfm_decoder,  &ks_npy_decoder,  &ks_gif_decoder,  &ks_hdr_decoder, &ks_jp2_decoder,
    &ks_webp_decoder, &ks_flo_decoder,  &ks_tga_decoder,
};

ks_status ks_reader_fail(const ks_reader *reader, ks_status status, const char *format, ...)
{
    char cause[KS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return ks_fail(reader->context, status, "%s: %s", reader->path, cause);
}

ks_status ks_reader_cut_off(const ks_reader *reader)
{
    if (ferror(reader->file))
        return ks_fail_system(reader->context, "read", reader->path);
    return ks_reader_fail(reader, KS_ERROR_FORMAT, "the %s file is cut off after %" PRId64 " bytes",
                          reader->decoder->name, reader->size);
}

ks_status ks_reader_damaged(const ks_reader *reader, const char *cause)
{
    return ks_reader_fail(reader, KS_ERROR_FORMAT, "the %s file is damaged: %s",
                          reader->decoder->name, cause);
}

ks_status ks_reader_inexact(const ks_reader *reader)
{
    return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                          "it holds 64-bit integers too large to keep exactly as float64");
}

ks_status ks_reader_no_level(const ks_reader *reader, int levels)
{
    return ks_reader_fail(reader, KS_ERROR_ARGUMENT, "it has the levels 0 to %d, and no level %d",
                          levels - 1, reader->context->options.pyramid_level);
}

ks_status ks_reader_set_shape(ks_reader *reader, int64_t width, int64_t height, int64_t channels,
                              ks_type type)
{
    if (width < 1 || height < 1 || channels < 1)
        return ks_reader_fail(reader, KS_ERROR_FORMAT, "the image has no pixels");
    if (width > KS_MAX_SIDE || height > KS_MAX_SIDE || width * height > KS_MAX_PIXELS)
        return ks_reader_fail(reader, KS_ERROR_LIMIT,
                              "%" PRId64 "x%" PRId64 " is past the limit of %d pixels a side and "
                              "%" PRId64 " in all",
                              width, height, KS_MAX_SIDE, KS_MAX_PIXELS);
    const int most = reader->decoder->decode_area ? KS_MAX_PAGE_BANDS : KS_MAX_CHANNELS;
    if (channels > most)
        return ks_reader_fail(reader, KS_ERROR_LIMIT,
                              "%" PRId64 " channels are past the limit of %d for %s", channels,
                              most, reader->decoder->name);
    reader->page.shape = (ks_shape){(int)width, (int)height, (int)channels, type};
    if (!reader->decoder->holds_arrays)
        reader->page.shape.meaning = ks_picture_meaning((int)channels);
    return KS_OK;
}

ks_status ks_declare_channels(ks_context *context, const char *path, ks_shape *shape)
{
    if (context->options.channel)
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s has no channel named '%s': give its number",
                       path, context->options.channel);
    shape->meaning = ks_meaning_overruled(shape->meaning, context->options.meaning);
    return shape->channels > KS_MAX_CHANNELS ? KS_OK : ks_shape_check(context, *shape, path);
}

/* A few bytes of run lengths, or of absent tiles, could otherwise fill all memory with zeros. */
ks_status ks_reader_check_claim(const ks_reader *reader, size_t bytes)
{
    enum {
        MAX_EXPANSION = 200000 /* deflate reaches 1,032, and a palette of one bit adds 32 times */
    };
    if (bytes / MAX_EXPANSION <= (size_t)reader->size)
        return KS_OK;
    return ks_reader_fail(reader, KS_ERROR_LIMIT,
                          "its %" PRId64 " bytes claim to hold %zu, past the limit of %d for each",
                          reader->size, bytes, MAX_EXPANSION);
}

ks_status ks_reader_expect(const ks_reader *reader, size_t size)
{
    const int64_t left = reader->size - ftello(reader->file);
    return left < 0 || (uint64_t)left < size ? ks_reader_cut_off(reader) : KS_OK;
}

ks_status ks_reader_bytes(const ks_reader *reader, void *bytes, size_t size)
{
    return fread(bytes, 1, size, reader->file) == size ? KS_OK : ks_reader_cut_off(reader);
}

/* Decoders seek, so a pipe is first drained into a temporary file. */
static bool make_seekable(ks_reader *reader, const uint8_t *head, size_t head_size)
{
    struct stat facts;
    if (fstat(fileno(reader->file), &facts) != 0)
        return false;
    reader->size = facts.st_size;
    if (!S_ISREG(facts.st_mode)) {
        FILE *source = reader->file;
        reader->file = tmpfile();
        const bool copied = reader->file && fwrite(head, 1, head_size, reader->file) == head_size &&
                            ks_copy_stream(source, reader->file);
        fclose(source);
        if (!copied)
            return false;
        reader->size = ftello(reader->file);
    }
    return true;
}

static const ks_decoder *find_decoder(const uint8_t *head)
{
    for (int i = 0; i < KS_COUNT(decoders); i++)
        if (decoders[i]->recognises(head))
            return decoders[i];
    return NULL;
}

/* Formats that people do bring. HEIC and AVIF would otherwise pass for MP4. */
static const char *name_foreign_format(const uint8_t *head)
{
    static const struct {
        const char *name;
        int offset;
        const char *signature;
    } formats[] = {
        {"HEIC", 4, "ftyphei"}, {"HEIF", 4, "ftypmif1"},     {"AVIF", 4, "ftypavif"},
        {"JPEG XL", 4, "JXL "}, {"OpenEXR", 0, "v/1\1"},     {"FITS", 0, "SIMPLE  ="},
        {"PDF", 0, "%PDF"},     {"ZIP or NPZ", 0, "PK\3\4"},
    };
    for (int i = 0; i < KS_COUNT(formats); i++)
        if (memcmp(head + formats[i].offset, formats[i].signature, strlen(formats[i].signature)) ==
            0)
            return formats[i].name;
    return NULL;
}

static ks_status start_decoder(ks_reader *reader)
{
    if (fseeko(reader->file, 0, SEEK_SET) != 0)
        return ks_fail_system(reader->context, "read", reader->path);
    reader->state = ks_alloc_zeroed(reader->context, 1, reader->decoder->state_size);
    KS_TRY(reader->state ? reader->decoder->open(reader) : KS_ERROR_MEMORY);
    if (reader->has_nodata && !reader->decoder->select) {
        reader->page.masked = reader->page.has_nodata = true;
        reader->page.nodata = ks_nodata_of_type(reader->page.shape.type, reader->nodata);
    }
    return KS_OK;
}

static void stop_decoder(ks_reader *reader)
{
    if (reader->state && reader->decoder->close)
        reader->decoder->close(reader);
    ks_free(reader->state);
    reader->state = NULL;
}

bool ks_reader_recognises(const uint8_t head[KS_HEAD_SIZE])
{
    return find_decoder(head) || name_foreign_format(head);
}

bool ks_file_has_areas(const char *path)
{
    uint8_t head[KS_HEAD_SIZE] = {0};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    const ks_decoder *decoder = fread(head, 1, sizeof head, file) ? find_decoder(head) : NULL;
    fclose(file);
    return decoder && decoder->decode_area;
}

ks_status ks_reader_open(ks_context *context, const char *path, ks_reader *reader)
{
    return ks_reader_adopt(context, path, path ? fopen(path, "rbe") : NULL, reader);
}

ks_status ks_reader_adopt(ks_context *context, const char *path, FILE *file, ks_reader *reader)
{
    *reader =
        (ks_reader){.context = context, .file = file, .pages = 1, .page.orientation = KS_UPRIGHT};
    KS_TRY(ks_keep_path(context, path, reader->path));
    if (!reader->file)
        return ks_fail_system(context, "read", path);

    uint8_t head[KS_HEAD_SIZE] = {0};
    const size_t head_size = fread(head, 1, sizeof head, reader->file);
    if (ferror(reader->file))
        return ks_fail_system(context, "read", path);
    if (head_size == 0)
        return ks_reader_fail(reader, KS_ERROR_FORMAT, "the file is empty");
    reader->decoder = find_decoder(head);
    if (!reader->decoder && name_foreign_format(head))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "%s cannot be read; save it as PNG, TIFF or NPY",
                              name_foreign_format(head));
    if (!reader->decoder)
        return ks_reader_fail(reader, KS_ERROR_FORMAT,
                              "unknown format: not PNG, JPEG, TIFF, JPEG 2000, WebP, BMP, PNM, "
                              "PFM, NPY, GIF, HDR or TGA");
    if (!make_seekable(reader, head, head_size))
        return ks_fail_system(context, "read", path);
    KS_TRY(ks_pam_read_nodata(reader));
    return start_decoder(reader);
}

void ks_reader_close(ks_reader *reader)
{
    stop_decoder(reader);
    if (reader->file)
        fclose(reader->file);
    reader->file = NULL;
}

ks_status ks_reader_select(ks_reader *reader, int page)
{
    return reader->decoder->select ? reader->decoder->select(reader, page) : KS_OK;
}

ks_status ks_reader_rewind(ks_reader *reader)
{
    if (!reader->has_decoded) {
        reader->has_decoded = true;
        return KS_OK;
    }
    stop_decoder(reader);
    return start_decoder(reader);
}
