/* Writes JPEG through libjpeg, on all threads. A restart marker makes a decoder start afresh, so
 * slices of rows are compressed as files of their own and then joined: the first one's header, and
 * each one's data followed by such a marker. The pixels are those of a single pass. */
#include "io/deflate.h"
#include "io/jpeg_file.h"
#include "io/writer.h"

#include <math.h>

enum {
    QUALITY = 95,
    BLOCK_SIDE = 16, /* of the pixels that are coded together, with chroma at half size */
    SLICE_BYTES = 128 << 10,
    HEADER_BYTES = 8192,        /* at most, beside the profile itself */
    LARGEST_PROFILE = 16000000, /* that 255 segments hold */
};

typedef struct jpeg_slice {
    uint8_t *bytes;
    size_t size;         /* 0 after a failure */
    const ks_tags *tags; /* for the first */
    ks_jpeg_trap trap;
    struct jpeg_compress_struct codec;
} jpeg_slice;

typedef struct jpeg_writer {
    int slice_rows;
    size_t slice_room;
    jpeg_slice *slices; /* of a batch, followed by their bytes */
} jpeg_writer;

static ks_status jpeg_begin(ks_row_writer *writer)
{
    const ks_shape shape = writer->shape;
    if (ks_max(shape.width, shape.height) > JPEG_MAX_DIMENSION)
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: JPEG cannot hold more than %ld pixels a side; write .png or .tif",
                       writer->path, JPEG_MAX_DIMENSION);
    ks_blob *profile = &writer->tags.fields[KS_PROFILE];
    if (profile->size > LARGEST_PROFILE)
        *profile = (ks_blob){0};
    jpeg_writer *jpeg = writer->state;
    jpeg->slice_rows = (int)ks_round_up(ks_writer_rows_in(writer, SLICE_BYTES), BLOCK_SIDE);
    /* libjpeg-turbo's own bound: two bytes for each sample that is left after subsampling. */
    jpeg->slice_room =
        HEADER_BYTES + profile->size + 3 * ks_round_up(shape.width, BLOCK_SIDE) * jpeg->slice_rows;
    const int count =
        ks_min(ks_deflate_batch(writer->context), ks_divide_up(shape.height, jpeg->slice_rows));
    writer->batch_rows = count * jpeg->slice_rows;
    jpeg->slices = ks_alloc(writer->context, count, sizeof(jpeg_slice) + jpeg->slice_room);
    if (!jpeg->slices)
        return KS_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        jpeg->slices[i].bytes = (uint8_t *)(jpeg->slices + count) + i * jpeg->slice_room;
    return KS_OK;
}

static void do_nothing(j_compress_ptr codec)
{
    (void)codec;
}

static boolean on_full(j_compress_ptr codec)
{
    ERREXIT(codec, JERR_BUFFER_SIZE);
    return FALSE;
}

/* Densities are whole numbers, which the inch makes the most exact. */
static void set_density(j_compress_ptr codec, const ks_tags *tags)
{
    const double scale = tags->unit > 0 ? KS_INCH / tags->unit : 1;
    const double across = round(tags->resolution[0] * scale);
    const double down = round(tags->resolution[1] * scale);
    if (!ks_tags_have_resolution(tags) || fmin(across, down) < 1 || fmax(across, down) > UINT16_MAX)
        return;
    codec->density_unit = tags->unit > 0 ? KS_JPEG_INCH : 0;
    codec->X_density = (UINT16)across;
    codec->Y_density = (UINT16)down;
}

static void compress_rows(const jpeg_writer *jpeg, const ks_image *rows, jpeg_slice *slice)
{
    struct jpeg_destination_mgr destination = {slice->bytes, jpeg->slice_room, do_nothing, on_full,
                                               do_nothing};
    const bool grey = rows->shape.channels == 1;
    j_compress_ptr codec = &slice->codec;
    jpeg_create_compress(codec);
    codec->dest = &destination;
    codec->image_width = rows->shape.width;
    codec->image_height = rows->shape.height;
    codec->input_components = rows->shape.channels;
    codec->in_color_space = grey ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, QUALITY, TRUE);
    codec->restart_in_rows = jpeg->slice_rows / (grey ? DCTSIZE : BLOCK_SIDE);
    const ks_blob profile = slice->tags ? slice->tags->fields[KS_PROFILE] : (ks_blob){0};
    if (slice->tags)
        set_density(codec, slice->tags);
    jpeg_start_compress(codec, TRUE);
    if (profile.size)
        jpeg_write_icc_profile(codec, (const JOCTET *)profile.bytes, profile.size);
    for (int y = 0; y < rows->shape.height; y++) {
        JSAMPROW row = ks_image_row(rows, y);
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
    codec->dest = NULL;
    slice->size = jpeg->slice_room - destination.free_in_buffer;
}

static void compress_slice(const jpeg_writer *jpeg, const ks_image *rows, jpeg_slice *slice)
{
    slice->size = 0;
    slice->codec.err = ks_jpeg_set_trap(&slice->trap);
    if (setjmp(slice->trap.escape) == 0)
        compress_rows(jpeg, rows, slice);
    jpeg_destroy_compress(&slice->codec);
}

static uint8_t *segment_of(const jpeg_slice *slice, int marker)
{
    return ks_jpeg_find_segment(slice->bytes, slice->size, marker, marker);
}

static ks_status write_slice(const ks_row_writer *writer, const jpeg_slice *slice, int top)
{
    if (slice->size == 0)
        return ks_fail(writer->context, KS_ERROR_IO, "cannot write %s: %s", writer->path,
                       slice->trap.message);
    const jpeg_writer *jpeg = writer->state;
    const int height = writer->shape.height;
    uint8_t *bytes = slice->bytes;
    size_t start = 0;
    if (top == 0) {
        ks_jpeg_set_height(segment_of(slice, KS_JPEG_START_OF_FRAME), height);
    } else {
        const uint8_t *scan = segment_of(slice, KS_JPEG_START_OF_SCAN);
        start = scan - bytes + 2 + ks_load_big(scan + 2, 2);
    }
    if (top + jpeg->slice_rows < height) /* in place of the marker that ends the file */
        bytes[slice->size - 1] = JPEG_RST0 + top / jpeg->slice_rows % KS_JPEG_RESTART_MARKERS;
    return ks_writer_bytes(writer, bytes + start, slice->size - start);
}

static ks_status jpeg_encode(ks_row_writer *writer, const ks_image *batch)
{
    const jpeg_writer *jpeg = writer->state;
    const ks_shape shape = batch->shape;
    const int count = ks_divide_up(shape.height, jpeg->slice_rows);
#pragma omp parallel for num_threads(ks_coding_threads(writer->context, ks_shape_bytes(shape))) \
    schedule(dynamic)
    for (int i = 0; i < count; i++) {
        const int top = i * jpeg->slice_rows;
        const ks_image rows =
            ks_image_crop(batch, 0, top, shape.width, ks_min(jpeg->slice_rows, shape.height - top));
        jpeg->slices[i].tags = writer->rows_encoded + top == 0 ? &writer->tags : NULL;
        compress_slice(jpeg, &rows, &jpeg->slices[i]);
    }
    for (int i = 0; i < count; i++)
        KS_TRY(write_slice(writer, &jpeg->slices[i], writer->rows_encoded + i * jpeg->slice_rows));
    return KS_OK;
}

static void jpeg_close(ks_row_writer *writer)
{
    const jpeg_writer *jpeg = writer->state;
    ks_free(jpeg->slices);
}

const ks_encoder ks_jpeg_encoder = {
    .info = {"JPEG", .widest_type = KS_U8},
    .suffixes = {".jpg", ".jpeg"},
    .state_size = sizeof(jpeg_writer),
    .begin = jpeg_begin,
    .encode = jpeg_encode,
    .close = jpeg_close,
};
