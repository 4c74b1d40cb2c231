#include "cpu_ref/image/narrow.h"

#include "cpu_ref/simd.h"

#include <string.h>

enum {
    BLOCK_ROWS = 256, /* of the narrow image, which stay in the cache for all columns */
};

/* Rows `top` to `bottom` of a narrow image, and the same columns of its transpose. */
typedef struct block {
    const ks_image *narrow, *flat;
    int top, bottom;
} block;

/* `back` is to the narrow image. */
KS_INLINE void move_pixel(char *in_narrow, char *in_flat, size_t bytes, bool back)
{
    memcpy(back ? in_narrow : in_flat, back ? in_flat : in_narrow, bytes);
}

KS_INLINE void move_columns(block b, size_t bytes, bool back)
{
    const ptrdiff_t stride = b.narrow->stride;
    for (int x = 0; x < b.narrow->shape.width; x++) {
        char *column = (char *)b.narrow->data + x * bytes;
        char *row = ks_image_row(b.flat, x);
#pragma GCC unroll 4
        for (ptrdiff_t y = b.top; y < b.bottom; y++)
            move_pixel(column + y * stride, row + y * bytes, bytes, back);
    }
}

/* The compiler vectorises this once `bytes` and `width` are constants. */
KS_INLINE void shuffle_columns(block b, size_t bytes, int width, bool back)
{
    char *pixels = b.narrow->data;
    char *rows = b.flat->data;
    const ptrdiff_t stride = b.flat->stride;
#pragma omp simd
    for (ptrdiff_t y = b.top; y < b.bottom; y++)
#pragma GCC unroll 4
        for (int x = 0; x < width; x++)
            move_pixel(pixels + (y * width + x) * bytes, rows + x * stride + y * bytes, bytes,
                       back);
}

static bool is_packed(const ks_image *image)
{
    return image->stride == (ptrdiff_t)ks_shape_row_bytes(image->shape);
}

KS_INLINE void move_samples(block b, size_t bytes, bool back)
{
    const int width = is_packed(b.narrow) ? b.narrow->shape.width : 0;
    if (width == 2)
        shuffle_columns(b, bytes, 2, back);
    else if (width == 3)
        shuffle_columns(b, bytes, 3, back);
    else if (width == 4)
        shuffle_columns(b, bytes, 4, back);
    else
        move_columns(b, bytes, back);
}

/* Each case is compiled for its size of pixel. */
KS_INLINE void move_block(block b, bool back)
{
    const size_t bytes = ks_shape_row_bytes(b.narrow->shape) / b.narrow->shape.width;
    if (bytes == 1)
        move_samples(b, 1, back);
    else if (bytes == 2)
        move_samples(b, 2, back);
    else if (bytes == 4)
        move_samples(b, 4, back);
    else if (bytes == 3)
        move_columns(b, 3, back);
    else if (bytes == 12)
        move_columns(b, 12, back);
    else
        move_columns(b, bytes, back);
}

static void move_image(const ks_job *job, const ks_image *narrow, const ks_image *flat, bool back)
{
    if (job->planning || !ks_is_narrow(narrow->shape) || narrow->data == flat->data)
        return;
    const int height = narrow->shape.height;
#pragma omp parallel for num_threads(ks_job_threads(job, 0.3 * ks_shape_pixels(narrow->shape)))
    for (int top = 0; top < height; top += BLOCK_ROWS) {
        const block b = {narrow, flat, top, ks_min(top + BLOCK_ROWS, height)};
        if (back)
            move_block(b, true);
        else
            move_block(b, false);
    }
}

/* Rows are an odd number of cache lines apart, so that a column spreads over the cache's sets. A
 * single packed column is a row already, but planning cannot know that it will be packed. */
static ks_image flat_twin(ks_job *job, const ks_image *image)
{
    if (!ks_is_narrow(image->shape))
        return *image;
    const ks_shape shape = ks_shape_transposed(image->shape);
    const size_t stride = ks_round_up(ks_shape_row_bytes(shape), KS_ALIGNMENT) | KS_ALIGNMENT;
    void *copy = ks_scratch(job, stride * shape.height);
    return (ks_image){shape, shape.height == 1 && is_packed(image) ? image->data : copy,
                      (ptrdiff_t)stride};
}

void ks_run_transposed(ks_job *job, ks_cpu_function *kernel, const void *params)
{
    ks_job flat = *job;
    flat.params = params;
    for (int i = 0; i < KS_MAX_PORTS; i++) {
        flat.inputs[i] = flat_twin(&flat, &job->inputs[i]);
        flat.outputs[i] = flat_twin(&flat, &job->outputs[i]);
        move_image(job, &job->inputs[i], &flat.inputs[i], false);
    }
    kernel(&flat);
    for (int i = 0; i < KS_MAX_PORTS; i++)
        move_image(job, &job->outputs[i], &flat.outputs[i], true);
    job->scratch_used = flat.scratch_used;
}

KS_CPU_KERNEL(transposed)
{
    const ks_transposed_params *inner = job->params;
    ks_run_transposed(job, inner->kernel, inner->params);
}
