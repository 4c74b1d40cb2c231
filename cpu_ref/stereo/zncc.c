/* Exact ZNCC by running sums, after Iwata et al. For windows I and J of n pixels,
 *
 *   correlation = (n sum(I J) - sum(I) sum(J)) * norm(I) * norm(J)
 *
 * Only sum(I J) depends on the disparity; the rest are the moments of features.h. It runs down the
 * columns and then along the row, so a cost takes the same few steps whatever the window. Integer
 * sums may wrap, because the difference that is wanted fits. */
#include "cpu_ref/stereo/costs.h"
#include "cpu_ref/stereo/strip.h"

enum {
    STAGED_ROWS = 4
};

typedef struct workspace {
    int lanes; /* the disparities, in whole vectors */
    void *staged[STAGED_ROWS];
    void *columns;
    size_t staged_bytes, column_bytes;
} workspace;

static workspace measure(const ks_cost_params *params, int width, int count)
{
    const size_t sum_bytes = params->measure == KS_ZNCC_WIDE ? sizeof(double) : sizeof(uint32_t);
    workspace space = {.lanes = (int)ks_round_up(count, LANES32)};
    space.staged_bytes = sum_bytes * ks_staged_length(params, width, count);
    space.column_bytes = sum_bytes * (width + 2 * params->radius) * space.lanes;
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

typedef struct cost_scale {
    vf32 square;
    vf32 neutral_square;
} cost_scale;

KS_INLINE cost_scale scale_of(const ks_cost_params *params)
{
    return (cost_scale){vf32_splat(params->zncc_scale * params->zncc_scale),
                        vf32_splat((float)(params->neutral * params->neutral))};
}

KS_INLINE vi32 cost_of(vf32 correlation, const cost_scale *scale)
{
    const vf32 square = vf32_fma(-correlation, scale->square, scale->square);
    const vf32 bounded =
        vf32_min(vf32_max(square, (vf32){0}), vf32_splat(KS_WORST_COST * KS_WORST_COST));
    return vf32_round(
        vf32_sqrt(vf32_select(vf32_is_finite(square), bounded, scale->neutral_square)));
}

#define SUM uint32_t
#define SIGNED_SUM int32_t
#define TYPED(name) name##_narrow
#include "cpu_ref/stereo/zncc_rows.h"

#define SUM double
#define SIGNED_SUM double
#define TYPED(name) name##_wide
#include "cpu_ref/stereo/zncc_rows.h"

void ks_zncc_row(const ks_cost_rows *rows, int y, int step, uint8_t *costs)
{
    (rows->params->measure == KS_ZNCC_WIDE ? zncc_row_wide : zncc_row_narrow)(rows, y, step, costs);
}
