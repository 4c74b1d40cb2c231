/* The two kernels that warp the moving image: see flow.h. */
#include "cpu_ref/flow/nodes.h"

enum {
    REFERENCE,
    MOVING,
    NODES,
    FOUND
};

KS_INLINE void tap_weights(vf32 t, vf32 weights[4])
{
    const vf32 sides[] = {1 - t, t};
    UNROLLED for (int i = 0; i < 2; i++) {
        const vf32 s = sides[i];
        weights[3 * i] = s * vf32_fma(s * s, vf32_splat(1.0f / 6), vf32_splat(1.0f / 42));
        weights[2 - i] = vf32_fma(
            s, vf32_fma(s, 0.5f * s - 1, vf32_splat(1.0f / 14)), vf32_splat(13.0f / 21));
    }
}

KS_INLINE void tap_slopes(vf32 t, vf32 slopes[4])
{
    const vf32 s = 1 - t;
    slopes[0] = -0.5f * s * s - 1.0f / 42;
    slopes[1] = t * (1.5f * t - 2) + 1.0f / 14;
    slopes[2] = s * (2 - 1.5f * s) - 1.0f / 14;
    slopes[3] = 0.5f * t * t + 1.0f / 42;
}

KS_INLINE vf32 dot(const vf32 a[4], const vf32 b[4])
{
    return vf32_fma(a[0], b[0], a[1] * b[1]) + vf32_fma(a[2], b[2], a[3] * b[3]);
}

/* The moving image, or NaN, where the motion takes pixel (i, j) of each cell. `slope` may be NULL.
 */
KS_INLINE vf32 warped(place at, const node *motion, int i, int j, vf32 slope[2])
{
    const ks_image *image = &at.job->inputs[MOVING];
    const int cell = at.params->grid.cell;
    const float middle = 0.5f * (float)(cell - 1);
    const node there = moved(*motion, (float)i - middle, (float)j - middle);
    const vf32 whole[] = {vf32_round_down(there.of[KS_NODE_U]),
                          vf32_round_down(there.of[KS_NODE_V])};
    const vi32 x = vf32_round(whole[0]) + (vi32_iota() + at.column) * cell + (i - 1);
    const vi32 y = vf32_round(whole[1]) + (at.row * cell + j - 1);
    const vi32 inside = ((vu32)x < image->shape.width - 3u) & ((vu32)y < image->shape.height - 3u);
    const int pitch = (int)(image->stride / (ptrdiff_t)sizeof(float));
    int32_t index[LANES32];
    vi32_store(index, (vi32)((vu32)y * pitch + (vu32)x) & inside);
    __asm__("" : "+m"(index)); /* loads are cheaper than taking lanes from a register */

    vf32 across[4], down[4], slopes[4], rows[4], row_slopes[4];
    tap_weights(there.of[KS_NODE_U] - whole[0], across);
    tap_weights(there.of[KS_NODE_V] - whole[1], down);
    tap_slopes(there.of[KS_NODE_U] - whole[0], slopes);
    UNROLLED for (int k = 0; k < 4; k++) {
        vf32 taps[4];
        vf32_gather_quads(ks_image_row(image, k), index, taps);
        rows[k] = dot(taps, across);
        row_slopes[k] = dot(taps, slopes);
    }
    if (slope) {
        tap_slopes(there.of[KS_NODE_V] - whole[1], slopes);
        slope[0] = dot(row_slopes, down);
        slope[1] = dot(rows, slopes);
    }
    return vf32_select(inside, dot(rows, down), vf32_splat(NAN));
}

/* Pixel (i, j) of each cell, which may lie in the next. Its gradient is in the following planes. */
KS_INLINE const float *reference_at(place at, int i, int j)
{
    const int cell = at.params->grid.cell;
    const int across = (i >= cell) - (i < 0);
    const int down = (j >= cell) - (j < 0);
    return plane_of(&at.job->inputs[REFERENCE], ks_flow_reference_planes(at.params->grid),
                    at.row + down, 3 * ((j - down * cell) * cell + i - across * cell)) +
           at.column + across;
}

/* What makes the moving image's gradient of the reference's: the motion's inverse, transposed. */
KS_INLINE void find_turn(const node *motion, vf32 turn[2][2])
{
    const vf32 *of = motion->of;
    const vf32 area = (1 + of[KS_NODE_UX]) * (1 + of[KS_NODE_VY]) - of[KS_NODE_UY] * of[KS_NODE_VX];
    const vf32 scale = 1 / at_least(area, 0.25f);
    turn[0][0] = scale * (1 + of[KS_NODE_VY]);
    turn[0][1] = -scale * of[KS_NODE_VX];
    turn[1][0] = -scale * of[KS_NODE_UY];
    turn[1][1] = scale * (1 + of[KS_NODE_UX]);
}

KS_INLINE void measure_cells(place at, int planes)
{
    const int cell = at.params->grid.cell;
    const ptrdiff_t pitch = at.job->inputs[REFERENCE].shape.width;
    const node motion = load_node(at, &at.job->inputs[NODES], KS_NODE_PLANES, 0, 0);
    vf32 turn[2][2];
    find_turn(&motion, turn);
    vf32 sums[KS_CELL_JUDGED_PLANES] = {0};
    for (int j = 0; j < cell; j++) {
        for (int i = 0; i < cell; i++) {
            vf32 m[2] = {0};
            const vf32 moving = warped(at, &motion, i, j, planes > KS_CELL_PLANES ? m : NULL);
            const float *pixel = reference_at(at, i, j);
            const vf32 reference = vf32_load(pixel);
            const vi32 known = vf32_is_finite(moving) & (reference != 0);
            const vf32 own[] = {vf32_load(pixel + pitch), vf32_load(pixel + 2 * pitch)};
            const vf32 gx = only_if(known, turn[0][0] * own[0] + turn[0][1] * own[1]);
            const vf32 gy = only_if(known, turn[1][0] * own[0] + turn[1][1] * own[1]);
            const vf32 r = only_if(known, moving - reference);
            const vf32 mx = only_if(known, m[0]);
            const vf32 my = only_if(known, m[1]);
            const vf32 terms[] = {
                gx * gx, gx * gy, gy * gy, gx * r, gy * r, r * r,
                only_if(known, reference * reference + moving * moving),
                only_if(known, vf32_splat(1)),
                gx * mx, 0.5f * (gx * my + gy * mx), gy * my, mx * mx + my * my};
            UNROLLED for (int k = 0; k < planes; k++)
                sums[k] += terms[k];
        }
    }
    UNROLLED for (int k = 0; k < planes; k++)
        store_plane(at, planes, k, sums[k]);
}

static void measure(place at)
{
    if (at.params->is_last)
        measure_cells(at, KS_CELL_JUDGED_PLANES);
    else
        measure_cells(at, KS_CELL_PLANES);
}

KS_CPU_KERNEL(flow_measure)
{
    for_each_vector(job, measure, 20);
}

/* One less the correlation of a square of two cells a side, on 8x8 of its pixels. A pixel that has
 * left the moving image counts as half a match, and a motion that fitted its own window as better.
 */
static vf32 cost_of(place at, const node *motion)
{
    const int cell = at.params->grid.cell;
    vf32 error = {0};
    vf32 energy = vf32_splat(TINY);
    for (int j = -cell / 2; j < 3 * cell / 2; j += cell / 4) {
        if (!has_row(at, (j >= cell) - (j < 0)))
            continue;
        for (int i = -cell / 2; i < 3 * cell / 2; i += cell / 4) {
            const vf32 reference = vf32_load(reference_at(at, i, j));
            const vf32 moving = only_if(reference != 0, warped(at, motion, i, j, NULL));
            const vi32 known = vf32_is_finite(moving);
            const vf32 square = reference * reference;
            error += vf32_select(known, (moving - reference) * (moving - reference), T(MISS,1.0) * square);
            energy += square + vf32_select(known, moving * moving, square);
        }
    }
    return error / energy - T(QW,0.5) * motion->of[KS_NODE_QUALITY];
}

/* The best motion so far. Its cost is NaN until it has a rival. */
typedef struct choice {
    node best;
    vf32 cost;
    bool has_cost;
} choice;

/* Motions that are nearly the same are left to the fit, unless one has fitted far better. */
static void consider(place at, choice *so_far, const node *rival)
{
    node *best = &so_far->best;
    const vf32 distance = squared_distance(best, rival);
    const vi32 is_cleaner = rival->of[KS_NODE_MISFIT] < T(CLEAN,0.5) * best->of[KS_NODE_MISFIT];
    const vi32 differs = (distance > T(DIFF,1)) | (is_cleaner & (distance > T(DIFF2,0.04)));
    const vi32 counts = differs & (rival->of[KS_NODE_QUALITY] > T(QMIN,0.3)) &
                        (rival->of[KS_NODE_QUALITY] > best->of[KS_NODE_QUALITY] - T(QGAP,0.3)) &
                        (vi32_iota() < at.params->grid.columns - at.column);
    best->of[KS_NODE_UNIQUE] =
        vf32_select((distance <= 1) & (vf32_abs(best->of[KS_NODE_UNIQUE]) < 0.25f),
                    best->of[KS_NODE_UNIQUE] + rival->of[KS_NODE_UNIQUE], best->of[KS_NODE_UNIQUE]);
    if (!vi32_bits(counts))
        return;
    if (!so_far->has_cost)
        so_far->cost = cost_of(at, best);
    so_far->has_cost = true;
    const vf32 cost = cost_of(at, rival);
    const vi32 wins = counts & (cost < so_far->cost);
    so_far->cost = vf32_select(wins, cost, so_far->cost);
    UNROLLED for (int i = 0; i < KS_NODE_PLANES; i++)
        best->of[i] = vf32_select(wins, rival->of[i], best->of[i]);
}

static void choose(place at)
{
    const ks_image *inputs = at.job->inputs;
    choice so_far = {load_node(at, &inputs[NODES], KS_NODE_PLANES, 0, 0)};
    if (ks_present(&inputs[FOUND])) {
        const node found = load_node(at, &inputs[FOUND], KS_NODE_PLANES, 0, 0);
        consider(at, &so_far, &found);
    }
    static const int directions[][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    for (int i = 0; i < KS_COUNT(directions); i++) {
        const int down = at.params->stride * directions[i][1];
        if (!has_row(at, down))
            continue;
        const node neighbour = load_node(at, &inputs[NODES], KS_NODE_PLANES,
                                         at.params->stride * directions[i][0], down);
        consider(at, &so_far, &neighbour);
    }
    store_node(at, KS_NODE_PLANES, &so_far.best);
}

KS_CPU_KERNEL(flow_choose)
{
    for_each_vector(job, choose, 50);
}
