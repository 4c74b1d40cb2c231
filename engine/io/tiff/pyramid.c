/* The coarser levels of a page, as OME-TIFF has them: directories below the page's own, each half
 * as large as the one before. While a level is encoded, the next one gathers in a spool. */
#include "io/files.h"
#include "io/samples.h"
#include "io/tiff/write.h"

#include <math.h>

static ks_shape halved(ks_shape shape)
{
    return ks_shape_resized(shape, ks_divide_up(shape.width, 2), ks_divide_up(shape.height, 2));
}

int ks_tiff_coarser_levels(const ks_tiff_writer *state)
{
    int levels = 0;
    for (ks_shape shape = state->writer->shape;
         state->pyramid && ks_max(shape.width, shape.height) > state->chunk_width;
         shape = halved(shape))
        levels++;
    return levels;
}

static inline double mean_of_known(double a, double b, double c, double d)
{
    const int known = !isnan(a) + !isnan(b) + !isnan(c) + !isnan(d);
    return ((isnan(a) ? 0 : a) + (isnan(b) ? 0 : b) + (isnan(c) ? 0 : c) + (isnan(d) ? 0 : d)) /
           known;
}

#define ROUNDED(a, b, c, d) (((a) + (b) + (c) + (d) + 2) >> 2)
#define ROUNDED_WIDE(a, b, c, d) ROUNDED((int64_t)(a), b, c, d)

/* Each of `count` pixels is the mean of one from each row and of those `step` samples after them.
 */
#define HALVE(name, T, mean)                                               \
    if (type == (name))                                                    \
        for (ptrdiff_t x = 0; x < count; x++)                              \
            for (int c = 0; c < channels; c++) {                           \
                const ptrdiff_t at = 2 * x * channels + c;                 \
                const T *above = (const T *)rows[0] + at;                  \
                const T *below = (const T *)rows[1] + at;                  \
                ((T *)half)[x * channels + c] =                            \
                    (T)mean(above[0], above[step], below[0], below[step]); \
            }

static inline __attribute__((always_inline)) void halve_pixels(ks_type type, int channels,
                                                               const char *const rows[2], int step,
                                                               int count, void *restrict half)
{
    HALVE(KS_U8, uint8_t, ROUNDED)
    HALVE(KS_I8, int8_t, ROUNDED)
    HALVE(KS_U16, uint16_t, ROUNDED)
    HALVE(KS_I16, int16_t, ROUNDED)
    HALVE(KS_U32, uint32_t, ROUNDED_WIDE)
    HALVE(KS_I32, int32_t, ROUNDED_WIDE)
    HALVE(KS_F32, float, mean_of_known)
    HALVE(KS_F64, double, mean_of_known)
}

/* An odd last row or column stands for two. */
static void halve_row(const ks_image *image, int y, char *half)
{
    const ks_shape shape = image->shape;
    const char *const rows[] = {ks_image_row(image, 2 * y),
                                ks_image_row(image, ks_min(2 * y + 1, shape.height - 1))};
    const int whole = shape.width / 2;
    const size_t done = whole * shape.channels * ks_type_size(shape.type);
    if (shape.channels == 1)
        halve_pixels(shape.type, 1, rows, 1, whole, half);
    else
        halve_pixels(shape.type, shape.channels, rows, shape.channels, whole, half);
    halve_pixels(shape.type, shape.channels,
                 (const char *[]){rows[0] + 2 * done, rows[1] + 2 * done}, 0, shape.width % 2,
                 half + done);
}

/* Of some pixels of a block, which are numbered along rows of two. */
static void store_mean(ks_image block, const int chosen[], int count, char *pixel)
{
    const ks_type type = block.shape.type;
    const size_t size = ks_type_size(type);
    for (int c = 0; c < block.shape.channels; c++) {
        double sum = 0;
        for (int i = 0; i < count; i++) {
            const char *samples = ks_image_crop(&block, chosen[i] % 2, chosen[i] / 2, 1, 1).data;
            double value;
            ks_samples_load(type, samples + c * size, 1, &value);
            sum += value;
        }
        const double mean = ks_type_is_float(type) ? sum / count : floor(sum / count + 0.5);
        ks_samples_store(type, &mean, 1, pixel + c * size);
    }
}

/* Gives each pixel of row y whose block has a hole the mean of the others, and fills the mask. */
static void halve_around_nodata(const ks_image *image, double nodata, int y, const ks_image *half)
{
    enum {
        RUN = 1024
    };
    const ks_shape shape = image->shape;
    const int rows = ks_min(2, shape.height - 2 * y);
    uint8_t valid[2][RUN];
    for (int x = 0; x < shape.width; x += 2) {
        if (x % RUN == 0) {
            const ks_image run = ks_image_crop(image, x, 2 * y, ks_min(RUN, shape.width - x), rows);
            ks_mask_nodata(&(ks_image){run.shape, run.data, run.stride, *valid, RUN}, nodata);
        }
        const int columns = ks_min(2, shape.width - x);
        int known[4];
        int count = 0;
        for (int i = 0; i < 4; i++)
            if (i / 2 < rows && i % 2 < columns && valid[i / 2][x % RUN + i % 2])
                known[count++] = i;
        half->mask[y * half->mask_stride + x / 2] = count ? UINT8_MAX : 0;
        if (count > 0 && count < rows * columns)
            store_mean(ks_image_crop(image, x, 2 * y, columns, rows), known, count,
                       ks_image_crop(half, x / 2, y, 1, 1).data);
    }
}

ks_status ks_tiff_halve(ks_tiff_writer *state, const ks_image *batch)
{
    const ks_row_writer *writer = state->writer;
    if (ks_tiff_coarser_levels(state) == 0)
        return KS_OK;
    if (writer->rows_encoded == 0) {
        state->coarser = (ks_spool){writer->context, writer->path,
                                    ks_stack_shape_of(halved(writer->shape), false)};
        KS_TRY(ks_spool_open(&state->coarser));
    }
    const bool has_nodata = !isnan(writer->nodata);
    ks_image half;
    KS_TRY(ks_buffer_view(writer->context, &state->half, halved(batch->shape), has_nodata, &half));
#pragma omp parallel for num_threads(ks_coding_threads(writer->context, ks_shape_bytes(half.shape)))
    for (int y = 0; y < half.shape.height; y++) {
        halve_row(batch, y, ks_image_row(&half, y));
        if (has_nodata)
            halve_around_nodata(batch, writer->nodata, y, &half);
    }
    if (has_nodata)
        ks_mark_nodata(&half, writer->nodata);
    half.mask = NULL;
    const ks_region area = {0, writer->rows_encoded / 2, half.shape.width, half.shape.height};
    return ks_spool_write(&state->coarser, (ks_part){0, 0, half.shape.channels, area}, &half);
}

/* For its duration, the level is the writer's page. */
static ks_status write_level(ks_tiff_writer *state, const ks_spool *level, ks_buffer *buffer)
{
    ks_row_writer *writer = state->writer;
    const ks_shape shape = writer->shape = halved(writer->shape);
    KS_TRY(ks_tiff_begin_level(state));
    for (int top = 0; top < shape.height; top += writer->batch_rows) {
        const int rows = ks_min(writer->batch_rows, shape.height - top);
        ks_image batch;
        KS_TRY(ks_buffer_view(writer->context, buffer, ks_shape_resized(shape, shape.width, rows),
                              false, &batch));
        KS_TRY(ks_spool_read(level, 0, top, &batch));
        writer->rows_encoded = top;
        KS_TRY(ks_tiff_encode(writer, &batch));
    }
    return ks_tiff_checked(state, TIFFWriteDirectory(state->file.tiff));
}

ks_status ks_tiff_write_levels(ks_tiff_writer *state)
{
    ks_row_writer *writer = state->writer;
    const ks_shape page = writer->shape;
    ks_buffer buffer = {0};
    ks_status status = KS_OK;
    while (status == KS_OK && ks_tiff_coarser_levels(state) > 0) {
        ks_spool level = state->coarser;
        state->coarser = (ks_spool){0};
        status = write_level(state, &level, &buffer);
        ks_spool_close(&level);
    }
    ks_buffer_release(&buffer);
    writer->shape = page;
    writer->rows_encoded = page.height;
    return status;
}
