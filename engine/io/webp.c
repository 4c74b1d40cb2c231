/* Reads WebP through libwebp. Its chunks are a type, a length, and data padded to an even size. */
#include "io/reader.h"

#include <string.h>
#include <webp/decode.h>

enum {
    RIFF_HEAD = 12,
    CHUNK_HEAD = 8,
    FEATURE_BYTES = 64, /* from which libwebp tells the size, and whether there is alpha */
};

typedef struct webp_reader {
    size_t size; /* without anything that follows it */
    int64_t profile;
    size_t profile_size;
    bool has_alpha;
    int frames;
} webp_reader;

static bool webp_recognises(const uint8_t *head)
{
    return memcmp(head, "RIFF", 4) == 0 && memcmp(head + 8, "WEBP", 4) == 0;
}

static ks_status scan_chunks(ks_reader *reader)
{
    webp_reader *webp = reader->state;
    for (size_t position = RIFF_HEAD; position + CHUNK_HEAD <= webp->size;) {
        uint8_t head[CHUNK_HEAD];
        fseeko(reader->file, (off_t)position, SEEK_SET);
        KS_TRY(ks_reader_bytes(reader, head, sizeof head));
        const size_t size = ks_load_little(head + 4, 4);
        position += CHUNK_HEAD;
        if (size > webp->size - position)
            return ks_reader_damaged(reader, "a chunk runs past its end");
        if (memcmp(head, "EXIF", 4) == 0)
            KS_TRY(ks_read_orientation(reader, size));
        if (memcmp(head, "ICCP", 4) == 0) {
            webp->profile = (int64_t)position;
            webp->profile_size = size;
        }
        webp->has_alpha |= memcmp(head, "ALPH", 4) == 0;
        webp->frames += memcmp(head, "ANMF", 4) == 0;
        position += size + size % 2;
    }
    return KS_OK;
}

static ks_status webp_open(ks_reader *reader)
{
    webp_reader *webp = reader->state;
    uint8_t start[FEATURE_BYTES] = {0};
    const size_t size = fread(start, 1, sizeof start, reader->file);
    webp->size = (size_t)ks_load_little(start + 4, 4) + CHUNK_HEAD;
    if (webp->size > (size_t)reader->size)
        return ks_reader_cut_off(reader);
    KS_TRY(scan_chunks(reader));
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(start, size, &features) != VP8_STATUS_OK)
        return ks_reader_damaged(reader, "its header is not understood");
    if (features.has_animation)
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "an animated WebP of %d frames cannot be read; save them as files",
                              webp->frames);
    return ks_reader_set_shape(reader, features.width, features.height,
                               features.has_alpha || webp->has_alpha ? 4 : 3, KS_U8);
}

static ks_status decode_bytes(const ks_reader *reader, const uint8_t *bytes, size_t size,
                              const ks_image *image)
{
    WebPDecoderConfig config;
    WebPInitDecoderConfig(&config);
    config.output.colorspace = image->shape.channels == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA =
        (WebPRGBABuffer){image->data, (int)image->stride, ks_shape_bytes(image->shape)};
    const VP8StatusCode outcome = WebPDecode(bytes, size, &config);
    if (outcome == VP8_STATUS_OUT_OF_MEMORY)
        return ks_reader_fail(reader, KS_ERROR_MEMORY, "out of memory");
    return outcome == VP8_STATUS_OK ? KS_OK
                                    : ks_reader_damaged(reader, "its pixels cannot be decoded");
}

static ks_status webp_decode(ks_reader *reader, ks_image *image)
{
    const size_t size = ((const webp_reader *)reader->state)->size;
    uint8_t *bytes = ks_alloc(reader->context, size, 1);
    if (!bytes)
        return KS_ERROR_MEMORY;
    rewind(reader->file);
    ks_status status = ks_reader_bytes(reader, bytes, size);
    if (status == KS_OK)
        status = decode_bytes(reader, bytes, size, image);
    ks_free(bytes);
    return status;
}

static ks_status webp_read_tags(ks_reader *reader, ks_tags *tags)
{
    const webp_reader *webp = reader->state;
    return ks_tags_read_blob(reader, webp->profile, (int64_t)webp->profile_size, tags,
                             &tags->fields[KS_PROFILE]);
}

const ks_decoder ks_webp_decoder = {
    .name = "WebP",
    .state_size = sizeof(webp_reader),
    .recognises = webp_recognises,
    .open = webp_open,
    .decode = webp_decode,
    .read_tags = webp_read_tags,
};
