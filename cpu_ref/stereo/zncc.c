/* Exact ZNCC by running sums, after Iwata et al. For windows I and J of n pixels,
 *
 *   correlation = (n sum(I J) - sum(I) sum(J)) * norm(I) * norm(J)
 *
 * Only sum(I J) depends on the disparity; the rest are the moments of features.h. It runs down the
 * columns and then along the row, so a cost takes the same few steps whatever the window. */
#include "cpu_ref/stereo/costs.h"
#include "cpu_ref/stereo/strip.h"
#include "cpu_ref/stereo/sums.h"

enum {
    STAGED_ROWS = 4
};

/* A vector of `columns` has n sum(I J) for LANES32 disparities of one column. Those of the next
 * column follow it, and those of the next disparities come `span` vectors later. */
typedef struct workspace {
    int span, lanes; /* the columns; the disparities, in whole vectors */
    void *staged[STAGED_ROWS];
    void *columns;
    size_t staged_bytes, column_bytes;
} workspace;

static workspace measure(const ks_cost_params *params, int width, int count)
{
    const size_t sum_bytes = params->measure >= KS_ZNCC_WIDE ? sizeof(double) : sizeof(uint32_t);
    workspace space = {width + 2 * params->radius, (int)ks_round_up(count, LANES32)};
    space.staged_bytes = sum_bytes * ks_staged_length(params, width, count);
    space.column_bytes = sum_bytes * space.span * space.lanes;
    return space;
}

size_t ks_zncc_scratch(const ks_cost_params *params, int width, int count)
{
    const workspace space = measure(params, width, count);
    return STAGED_ROWS * space.staged_bytes + space.column_bytes;
}

static workspace lay_out(const ks_cost_rows *rows)
{
    workspace space = measure(rows->params, rows->width, rows->count);
    for (int i = 0; i < STAGED_ROWS; i++)
        space.staged[i] = (char *)rows->scratch + i * space.staged_bytes;
    space.columns = (char *)rows->scratch + STAGED_ROWS * space.staged_bytes;
    return space;
}

/* Missing pixels count as 0: any window that holds one is unusable anyway. */
KS_INLINE sums levels_of(vf32 grey, float factor)
{
    return sums_multiply(sums_of(vf32_select(vf32_is_finite(grey), grey, (vf32){0})),
                         sums_of(vf32_splat(factor)));
}

/* Pixels last, last - 1 ... of a row, with its ends repeated. */
KS_INLINE void stage_levels(const ks_image *image, int y, int last, int length, float factor,
                            void *staged, bool wide)
{
    const float *row = ks_nearest_row(image, y);
    const ks_overlap seen = ks_backward_overlap(last, length, image->shape.width);
    for (int i = 0; i < seen.begin; i += LANES32)
        sums_store(staged, i, levels_of(vf32_splat(row[image->shape.width - 1]), factor), wide);
    for (int i = seen.begin; i < seen.end; i += LANES32) {
        const vf32 grey = ks_load_backwards(row, image->stride, 1, last - i).channels[0];
        sums_store(staged, i, levels_of(grey, factor), wide);
    }
    for (int i = seen.end; i < length; i += LANES32)
        sums_store(staged, i, levels_of(vf32_splat(row[0]), factor), wide);
}

/* Outside the image, the norm is NaN. */
KS_INLINE void stage_moments(const ks_image *image, int y, int last, int length, void *totals,
                             float *norms, bool wide)
{
    const float *row = ks_nearest_row(image, y);
    const bool inside = y >= 0 && y < image->shape.height;
    const ks_overlap seen =
        inside ? ks_backward_overlap(last, length, image->shape.width) : (ks_overlap){0};
    for (int i = 0; i < seen.begin; i += LANES32) {
        sums_store(totals, i, (sums){0}, wide);
        vf32_store(norms + i, vf32_splat(NAN));
    }
    for (int i = seen.begin; i < seen.end; i += LANES32) {
        const ks_pixels moments = ks_load_backwards(row, image->stride, wide ? 4 : 2, last - i);
        const sums total = sums_add(sums_of(moments.channels[0]), sums_of(moments.channels[2]));
        sums_store(totals, i, total, wide);
        vf32_store(norms + i, moments.channels[1]);
    }
    for (int i = seen.end; i < length; i += LANES32) {
        sums_store(totals, i, (sums){0}, wide);
        vf32_store(norms + i, vf32_splat(NAN));
    }
}

/* columns(x, d) += n I(x) J(x - d) in row y, and `weight` times the same in the row `other`. Each
 * factor takes the root of n, so that narrow ones fit 16 bits, and the two rows one word. */
KS_INLINE void update_columns(const ks_cost_rows *rows, workspace space, int y, int other,
                              int weight, bool wide)
{
    const int window = 2 * rows->params->radius + 1;
    const int last = rows->x + rows->width + rows->params->radius - 1;
    for (int i = 0; i < STAGED_ROWS; i += 2) {
        stage_levels(&rows->inputs[KS_LEFT_FEATURES], i ? other : y, last, space.span,
                     (float)(i ? weight * window : window), space.staged[i], wide);
        stage_levels(&rows->inputs[KS_RIGHT_FEATURES], (i ? other : y) + rows->vertical,
                     last - rows->first, space.span + space.lanes, (float)window,
                     space.staged[i + 1], wide);
    }
    for (int side = 0; !wide && side < 2; side++) {
        uint32_t *low = space.staged[side];
        const uint32_t *high = space.staged[side + 2];
        for (int i = 0; i < space.span + side * space.lanes; i += LANES32)
            vu32_store(low + i, (vu32_load(low + i) & 0xffff) | vu32_load(high + i) << 16);
    }
    ptrdiff_t at = 0;
    for (ptrdiff_t i = 0; i < space.lanes; i += LANES32) {
#pragma GCC unroll 2
        for (ptrdiff_t back = space.span - 1; back >= 0; back--, at += LANES32) {
            sums column = sums_load(space.columns, at, wide);
            for (int row = 0; row < (wide ? STAGED_ROWS : 2); row += 2)
                column =
                    sums_add_products(sums_splat(space.staged[row], back, wide),
                                      sums_load(space.staged[row + 1], back + i, wide), column);
            sums_store(space.columns, at, column, wide);
        }
    }
}

typedef struct cost_scale {
    vf32 square;
    vf32 neutral_square;
} cost_scale;

KS_INLINE vi32 cost_of(vf32 correlation, cost_scale scale)
{
    const vf32 square =
        vf32_unless_nan(vf32_fma(-correlation, scale.square, scale.square), scale.neutral_square);
    return vf32_round(vf32_sqrt(vf32_clamp(square, 0, KS_WORST_COST * KS_WORST_COST)));
}

/* The costs of pixels begin..end - 1, at the LANES32 disparities from `index`. */
KS_INLINE void correlate(const ks_cost_rows *rows, workspace space, int begin, int end, int index,
                         cost_scale scale, uint8_t *costs, bool wide)
{
    const float *own_norms = space.staged[2];
    const float *partner_norms = space.staged[3];
    const ptrdiff_t reach = (ptrdiff_t)2 * rows->params->radius * LANES32;
    ptrdiff_t at = (ptrdiff_t)index * space.span + (ptrdiff_t)begin * LANES32;
    sums products = {0};
    for (ptrdiff_t k = 0; k < reach; k += LANES32)
        products = sums_add(products, sums_load(space.columns, at + k, wide));

    /* Two loops, because a processor overlaps the rounds of one so long too little. */
    vf32 correlations[KS_COST_RUN];
    vf32 *next = correlations;
    const ptrdiff_t final = rows->width - end;
    for (ptrdiff_t back = rows->width - 1 - begin; back >= final; back--, at += LANES32) {
        products = sums_add(products, sums_load(space.columns, at + reach, wide));
        const sums covariance = sums_fnma(sums_splat(space.staged[0], back, wide),
                                          sums_load(space.staged[1], back + index, wide), products);
        products = sums_subtract(products, sums_load(space.columns, at, wide));
        const vf32 norms = own_norms[back] * vf32_load(partner_norms + back + index);
        *next++ = sums_to_floats(covariance, wide) * norms;
    }
    const size_t pitch = ks_cost_pitch(rows->count);
    for (int x = begin; x < end; x++)
        vi32_store_bytes(costs + x * pitch + index, cost_of(correlations[x - begin], scale));
}

KS_INLINE void correlate_row(const ks_cost_rows *rows, workspace space, int y, uint8_t *costs,
                             bool wide)
{
    const int last = rows->x + rows->width - 1;
    stage_moments(&rows->inputs[KS_LEFT_MOMENTS], y, last, rows->width, space.staged[0],
                  space.staged[2], wide);
    stage_moments(&rows->inputs[KS_RIGHT_MOMENTS], y + rows->vertical, last - rows->first,
                  rows->width + space.lanes, space.staged[1], space.staged[3], wide);

    const ks_cost_params *params = rows->params;
    const cost_scale scale = {vf32_splat(params->zncc_scale * params->zncc_scale),
                              vf32_splat((float)(params->neutral * params->neutral))};
    const ks_index_range all = {0, (int16_t)(rows->count - 1)};
    const int run = rows->direct ? 1 : KS_COST_RUN;
    for (int x = 0; x < rows->width; x += run) {
        const ks_index_range wanted = rows->wanted ? rows->wanted[x / KS_COST_RUN] : all;
        for (int index = wanted.low / LANES32 * LANES32; index <= wanted.high; index += LANES32)
            correlate(rows, space, x, ks_min(x + run, rows->width), index, scale, costs, wide);
    }
}

KS_INLINE void zncc_row(const ks_cost_rows *rows, int y, int step, uint8_t *costs, bool wide)
{
    const workspace space = lay_out(rows);
    const int radius = rows->params->radius;
    if (step) {
        update_columns(rows, space, y + step * radius, y - step * (radius + 1), -1, wide);
    } else {
        memset(space.columns, 0, space.column_bytes);
        for (int j = -radius; j <= radius; j += 2)
            update_columns(rows, space, y + j, y + j + 1, j < radius, wide);
    }
    correlate_row(rows, space, y, costs, wide);
}

void ks_zncc_row(const ks_cost_rows *rows, int y, int step, uint8_t *costs)
{
    if (rows->params->measure >= KS_ZNCC_WIDE)
        zncc_row(rows, y, step, costs, true);
    else
        zncc_row(rows, y, step, costs, false);
}
