/* Writes JPEG through libjpeg. */
#include "io/jpeg_file.h"
#include "io/writer.h"

#include <math.h>

enum {
    QUALITY = 95,
    BATCH_BYTES = 128 << 10,
    LARGEST_PROFILE = 16000000, /* that 255 segments hold */
};

typedef struct jpeg_writer {
    struct jpeg_compress_struct codec;
    ks_jpeg_trap trap;
} jpeg_writer;

static ks_status failure(const ks_row_writer *writer)
{
    const ks_jpeg_trap *trap = &((const jpeg_writer *)writer->state)->trap;
    if (trap->errors.msg_code == JERR_FILE_WRITE)
        return ks_fail_system(writer->context, "write", writer->path);
    return ks_fail(writer->context,
                   trap->errors.msg_code == JERR_OUT_OF_MEMORY ? KS_ERROR_MEMORY : KS_ERROR_IO,
                   "cannot write %s: %s", writer->path, trap->message);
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

static void write_header(const ks_row_writer *writer, j_compress_ptr codec)
{
    const ks_shape shape = writer->shape;
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, writer->file);
    codec->image_width = shape.width;
    codec->image_height = shape.height;
    codec->input_components = shape.channels;
    codec->in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, QUALITY, TRUE);
    set_density(codec, &writer->tags);
    jpeg_start_compress(codec, TRUE);
    const ks_blob profile = writer->tags.fields[KS_PROFILE];
    if (profile.size && profile.size <= LARGEST_PROFILE)
        jpeg_write_icc_profile(codec, (const JOCTET *)profile.bytes, profile.size);
}

static ks_status jpeg_begin(ks_row_writer *writer)
{
    if (ks_max(writer->shape.width, writer->shape.height) > JPEG_MAX_DIMENSION)
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: JPEG cannot hold more than %ld pixels a side; write .png or .tif",
                       writer->path, JPEG_MAX_DIMENSION);
    writer->batch_rows = ks_writer_rows_in(writer, BATCH_BYTES);
    jpeg_writer *jpeg = writer->state;
    jpeg->codec.err = ks_jpeg_set_trap(&jpeg->trap);
    if (setjmp(jpeg->trap.escape))
        return failure(writer);
    write_header(writer, &jpeg->codec);
    return KS_OK;
}

static void write_rows(j_compress_ptr codec, const ks_image *batch)
{
    for (int y = 0; y < batch->shape.height; y++)
        jpeg_write_scanlines(codec, &(JSAMPROW){ks_image_row(batch, y)}, 1);
    if (codec->next_scanline == codec->image_height)
        jpeg_finish_compress(codec);
}

static ks_status jpeg_encode(ks_row_writer *writer, const ks_image *batch)
{
    jpeg_writer *jpeg = writer->state;
    if (setjmp(jpeg->trap.escape))
        return failure(writer);
    write_rows(&jpeg->codec, batch);
    return KS_OK;
}

static void jpeg_close(ks_row_writer *writer)
{
    jpeg_destroy_compress(&((jpeg_writer *)writer->state)->codec);
}

const ks_encoder ks_jpeg_encoder = {
    .info = {"JPEG", .widest_type = KS_U8},
    .suffixes = {".jpg", ".jpeg"},
    .state_size = sizeof(jpeg_writer),
    .begin = jpeg_begin,
    .encode = jpeg_encode,
    .close = jpeg_close,
};
