/* The transform, level by level. Detail bands go straight to their place in Mallat's layout. The
 * low bands between levels alternate between two scratch images, of 1/4 and 1/16 of the size. */
#include "cpu_ref/wavelet/tile.h"

#include "cpu_ref/image/narrow.h"

#include <string.h>

enum {
    /* Rows this long keep a window of ten of them in the first-level cache. */
    TILE_SAMPLES = 768,
    /* A tile reads its halo again, which this many rows make up for. */
    TILE_ROW_PAIRS = 128,
    /* So that tiles start on a cache line where their rows do. */
    PAIRS_MULTIPLE = KS_ALIGNMENT / sizeof(float)
};

/* An axis of one level, cut into spans of equal size. */
typedef struct axis {
    const ks_filter_pair *filters;
    ks_filter_pair leftover;
    int length, filtered;
    int span_pairs;
    int filtered_spans, spans;
} axis;

static axis cut_axis(const ks_transform *transform, int length, int span_pairs)
{
    const int filtered = ks_filtered_length(length, transform->periodic);
    const int filtered_spans = ks_divide_up(ks_divide_up(filtered, 2), span_pairs);
    return (axis){
        .filters = &transform->filters,
        .leftover = {.taps = 1,
                     .even_end = 1,
                     .odd_start = 1,
                     .even = {ks_leftover_gain(transform, length)}},
        .length = length,
        .filtered = filtered,
        .span_pairs = span_pairs,
        .filtered_spans = filtered_spans,
        .spans = filtered_spans + (filtered < length),
    };
}

static ks_span axis_span(const axis *a, int index)
{
    if (index == a->filtered_spans)
        return (ks_span){&a->leftover, a->filtered / 2, 1, a->length};
    const int start = index * a->span_pairs;
    const int pairs = ks_min(a->span_pairs, ks_divide_up(a->filtered, 2) - start);
    return (ks_span){a->filters, start, pairs, a->filtered};
}

static int widest_tile_pairs(ks_shape shape)
{
    const int pairs = ks_min(TILE_SAMPLES / (2 * shape.channels), ks_low_length(shape.width, 1));
    return (int)ks_round_up(pairs, PAIRS_MULTIPLE);
}

/* Even shares of `length` samples: a multiple of `parts` of them, none above `most` pairs. */
static int share_pairs(int length, int most, int parts)
{
    const int pairs = ks_low_length(length, 1);
    return ks_divide_up(pairs, (int)ks_round_up(ks_divide_up(pairs, most), parts));
}

static void run_level(const ks_job *job, const ks_level *level, ks_per_thread scratch)
{
    const ks_transform *transform = level->transform;
    const ks_shape shape = level->image.shape;
    const int threads = ks_job_threads(job, ks_transform_nanoseconds(transform, shape));
    const int column_pairs =
        (int)ks_round_up(share_pairs(shape.width, widest_tile_pairs(shape), 1), PAIRS_MULTIPLE);
    const axis columns = cut_axis(transform, shape.width, column_pairs);
    const axis rows =
        cut_axis(transform, shape.height, share_pairs(shape.height, TILE_ROW_PAIRS, threads));
#pragma omp parallel num_threads(threads)
    {
        /* Lanes beyond a row are computed and dropped. Stale bits there could be slow denormals. */
        float *mine = ks_mine(scratch);
        memset(mine, 0, ks_tile_scratch_bytes(transform, column_pairs, shape.channels));
#pragma omp for collapse(2) schedule(static) nowait
        for (int row = 0; row < rows.spans; row++)
            for (int column = 0; column < columns.spans; column++)
                ks_transform_tile(level, axis_span(&columns, column), axis_span(&rows, row), mine);
    }
}

static ks_image packed(void *data, ks_shape shape)
{
    return (ks_image){.shape = shape, .data = data, .stride = (ptrdiff_t)ks_shape_row_bytes(shape)};
}

static void run_levels(ks_job *job)
{
    const ks_transform *transform = job->params;
    ks_image bands = transform->inverse ? job->inputs[0] : job->outputs[0];
    ks_image image = transform->inverse ? job->outputs[0] : job->inputs[0];
    const ks_shape shape = bands.shape;
    const int threads = ks_job_threads(job, ks_transform_nanoseconds(transform, shape));
    const ks_per_thread scratch = ks_scratch_per_thread(
        job, threads, ks_tile_scratch_bytes(transform, widest_tile_pairs(shape), shape.channels));
    void *lows[2] = {NULL, NULL};
    for (int level = 1; level <= 2 && level < transform->levels; level++)
        lows[level % 2] = ks_scratch(job, ks_shape_bytes(ks_low_shape(shape, level)));
    if (job->planning)
        return;

    image =
        ks_image_crop(&image, transform->origin_x, transform->origin_y, shape.width, shape.height);
    for (int step = 0; step < transform->levels; step++) {
        const int number = transform->inverse ? transform->levels - step : step + 1;
        ks_level level = {transform, image, bands, bands};
        if (number > 1)
            level.image = packed(lows[(number - 1) % 2], ks_low_shape(bands.shape, number - 1));
        if (number < transform->levels)
            level.low = packed(lows[number % 2], ks_low_shape(bands.shape, number));
        run_level(job, &level, scratch);
    }
}

KS_CPU_KERNEL(wavelet_transform)
{
    if (ks_is_narrow(job->inputs[0].shape) && ks_is_narrow(job->outputs[0].shape)) {
        ks_transform flat = *(const ks_transform *)job->params;
        flat.transposed = true;
        flat.origin_x = flat.origin_y;
        flat.origin_y = ((const ks_transform *)job->params)->origin_x;
        ks_run_transposed(job, run_levels, &flat);
    } else {
        run_levels(job);
    }
}
