/* The two kernels that warp the moving image: see flow.h. */
#include "cpu_ref/flow/nodes.h"

enum {
    REFERENCE,
    MOVING,
    NODES,
    FOUND
};

enum {
    BLOCK = KS_FLOW_BLOCK,
    PIXELS = BLOCK * BLOCK
};

/* Up to this slope, a block is shifted as one, and its gradient makes up for the deformation. */
#define GENTLE T(GENT,0.2f)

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

/* A block of the moving image, and its gradient. */
typedef struct block {
    vf32 values[PIXELS], slopes[2][PIXELS];
} block;

/* Interpolates a square of `side` pixels from (i, j) of each cell, all shifted as its middle is.
 * They go to the block from `first` on. */
KS_INLINE void shift_square(place at, const node *motion, int i, int j, int side, bool has_slopes,
                            block *warped, int first)
{
    const ks_image plane = at.job->inputs[MOVING];
    const float middle = 0.5f * (float)(side - at.cell);
    const node there = moved(*motion, (float)i + middle, (float)j + middle);
    vf32 weights[2][4], slopes[2][4];
    vi32 whole[2];
    UNROLLED for (int axis = 0; axis < 2; axis++) {
        const vf32 below = vf32_round_down(there.of[KS_NODE_U + axis]);
        tap_weights(there.of[KS_NODE_U + axis] - below, weights[axis]);
        tap_slopes(there.of[KS_NODE_U + axis] - below, slopes[axis]);
        whole[axis] = vf32_round(below);
    }
    int32_t index[LANES32];
    locate(&plane, whole[0] + (vi32_iota() + at.column) * at.cell + (i - 1),
           whole[1] + (at.row * at.cell + j - 1), index);
    vf32 columns[BLOCK][BLOCK + 3], column_slopes[BLOCK][BLOCK + 3];
    for (int y = 0; y < side + 3; y++) {
        vf32 taps[2 * BLOCK];
        UNROLLED for (int x = 0; x < side + 3; x += 4)
            vf32_gather_quads((const float *)ks_image_row(&plane, y) + x, index, taps + x);
        UNROLLED for (int x = 0; x < side; x++) {
            columns[x][y] = dot(taps + x, weights[0]);
            if (has_slopes)
                column_slopes[x][y] = dot(taps + x, slopes[0]);
        }
    }
    UNROLLED for (int k = 0; k < side * side; k++) {
        warped->values[first + k] = dot(columns[k % side] + k / side, weights[1]);
        if (has_slopes) {
            warped->slopes[0][first + k] = dot(column_slopes[k % side] + k / side, weights[1]);
            warped->slopes[1][first + k] = dot(columns[k % side] + k / side, slopes[1]);
        }
    }
}

/* Pixel (i, j) of each cell, which may lie in the next. Its gradient is in the following planes. */
KS_INLINE const float *reference_at(place at, int i, int j)
{
    const int cell = at.cell;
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

/* A block of both images, from pixel (i, j) of each cell. */
typedef struct pair {
    block moving;
    vf32 turn[2][2];
    vf32 rest[2][2]; /* the deformation that is left to the reference's gradient */
} pair;

KS_INLINE void warp_block(place at, const node *motion, int i, int j, bool has_slopes, pair *both)
{
    vf32 steepest = {0};
    UNROLLED for (int k = KS_NODE_UX; k <= KS_NODE_VY; k++)
        steepest = vf32_max(steepest, vf32_abs(motion->of[k]));
    const vi32 is_steep = steepest > GENTLE;
    shift_square(at, motion, i, j, BLOCK, has_slopes, &both->moving, 0);
    for (int k = 0; k < PIXELS && vi32_bits(is_steep); k++) {
        block exact;
        shift_square(at, motion, i + k % BLOCK, j + k / BLOCK, 1, has_slopes, &exact, 0);
        both->moving.values[k] = vf32_select(is_steep, exact.values[0], both->moving.values[k]);
        for (int axis = 0; has_slopes && axis < 2; axis++)
            both->moving.slopes[axis][k] =
                vf32_select(is_steep, exact.slopes[axis][0], both->moving.slopes[axis][k]);
    }
    find_turn(motion, both->turn);
    UNROLLED for (int k = 0; k < 4; k++)
        both->rest[k / 2][k % 2] = only_if(~is_steep, motion->of[KS_NODE_UX + k]);
}

/* Of the block's pixel k, where the reference has these planes: M, and g in the moving image. */
KS_INLINE vf32 compare(const pair *both, int k, const float *reference, ptrdiff_t pitch, vf32 g[2])
{
    const vf32 own[] = {vf32_load(reference + pitch), vf32_load(reference + 2 * pitch)};
    const float x = (float)(k % BLOCK) - 1.5f;
    const float y = (float)(k >> 2) - 1.5f;
    vf32 moving = both->moving.values[k];
    UNROLLED for (int axis = 0; axis < 2; axis++) {
        g[axis] = vf32_fma(both->turn[axis][0], own[0], both->turn[axis][1] * own[1]);
        moving = vf32_fma(g[axis], vf32_fma(both->rest[axis][0], vf32_splat(x), both->rest[axis][1] * y), moving);
    }
    return moving;
}

KS_INLINE void add_block(place at, const node *motion, int i, int j, int planes, vf32 sums[])
{
    const ptrdiff_t pitch = at.job->inputs[REFERENCE].shape.width;
    const float *corner = reference_at(at, i, j);
    pair both;
    warp_block(at, motion, i, j, planes > KS_CELL_PLANES, &both);
    for (int k = 0; k < PIXELS; k++) {
        const float *pixel = corner + 3 * (k / BLOCK * at.cell + k % BLOCK) * pitch;
        vf32 g[2];
        const vf32 moving = compare(&both, k, pixel, pitch, g);
        const vi32 known = vf32_is_finite(moving) & (vf32_load(pixel) != 0);
        const vf32 gx = only_if(known, g[0]), gy = only_if(known, g[1]);
        const vf32 m = only_if(known, moving), reference = only_if(known, vf32_load(pixel));
        const vf32 r = m - reference;
        add_to(&sums[KS_CELL_HXX], gx, gx);
        add_to(&sums[KS_CELL_HXY], gx, gy);
        add_to(&sums[KS_CELL_HYY], gy, gy);
        add_to(&sums[KS_CELL_BX], gx, r);
        add_to(&sums[KS_CELL_BY], gy, r);
        add_to(&sums[KS_CELL_ERROR], r, r);
        sums[KS_CELL_ENERGY] += vf32_fma(m, m, reference * reference);
        sums[KS_CELL_COUNT] += only_if(known, vf32_splat(1));
        if (planes == KS_CELL_PLANES)
            continue;
        const vf32 mx = only_if(known, both.moving.slopes[0][k]);
        const vf32 my = only_if(known, both.moving.slopes[1][k]);
        add_to(&sums[KS_CELL_JXX], gx, mx);
        add_to(&sums[KS_CELL_JXY], vf32_splat(0.5f), vf32_fma(gx, my, gy * mx));
        add_to(&sums[KS_CELL_JYY], gy, my);
        sums[KS_CELL_SLOPE] += vf32_fma(mx, mx, my * my);
    }
}

KS_INLINE void measure_cells(place at, int planes)
{
    const node motion = load_node(at, &at.job->inputs[NODES], KS_NODE_PLANES, 0, 0);
    vf32 sums[KS_CELL_JUDGED_PLANES] = {0};
    for (int j = 0; j < at.cell; j += BLOCK)
        for (int i = 0; i < at.cell; i += BLOCK)
            add_block(at, &motion, i, j, planes, sums);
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

/* One less the correlation of the blocks at the cell's four corners. A pixel that has
 * left the moving image counts as half a match, and a motion that fitted its own window as better.
 */
static vf32 cost_of(place at, const node *motion)
{
    const ptrdiff_t pitch = at.job->inputs[REFERENCE].shape.width;
    vf32 error = {0};
    vf32 energy = vf32_splat(TINY);
    for (int corner = 0; corner < 4; corner++) {
        const int i = corner % 2 * at.cell - BLOCK / 2;
        const int j = corner / 2 * at.cell - BLOCK / 2;
        pair both;
        warp_block(at, motion, i, j, false, &both);
        for (int y = 0; y < BLOCK; y++) {
            if (!has_row(at, (j + y >= at.cell) - (j + y < 0)))
                continue;
            UNROLLED for (int x = 0; x < BLOCK; x++) {
                const float *pixel = reference_at(at, i + x, j + y);
                const vf32 reference = vf32_load(pixel);
                vf32 g[2];
                const vf32 moving = only_if(reference != 0, compare(&both, y * BLOCK + x, pixel, pitch, g));
                const vi32 known = vf32_is_finite(moving);
                const vf32 r = vf32_select(known, moving - reference, reference);
                add_to(&error, r, r);
                energy += reference * reference + vf32_select(known, moving * moving, reference * reference);
            }
        }
    }
    return error / energy - T(QW,0.5) * motion->of[KS_NODE_QUALITY];
}

KS_INLINE void take_if(vi32 condition, const node *other, node *self)
{
    UNROLLED for (int i = 0; i < KS_NODE_PLANES; i++)
        self->of[i] = vf32_select(condition, other->of[i], self->of[i]);
}

/* A motion that is nearly the same is left to the fit, unless it has fitted far better. */
KS_INLINE vi32 is_rival(place at, const node *self, const node *other)
{
    const vf32 distance = squared_distance(self, other);
    const vf32 misfit = self->of[KS_NODE_MISFIT];
    const vi32 is_cleaner = other->of[KS_NODE_MISFIT] < T(CLEAN,0.25) * misfit;
    const vi32 differs = (distance > T(DIFF,1)) | (is_cleaner & (distance > T(DIFF2,0.04) + T(DK,0.5) * misfit));
    return at.in_grid & differs &
           (other->of[KS_NODE_QUALITY] > at_least(self->of[KS_NODE_QUALITY] - T(QGAP,0.3), T(QMIN,0.3)));
}

/* The neighbour of the highest quality among those that are rivals. */
KS_INLINE vi32 find_rival(place at, const node *self, node *rival)
{
    vi32 exists = {0};
    for (int i = 0; i < 4; i++) {
        const int offset = i % 2 ? at.params->stride : -at.params->stride;
        if (!has_row(at, i / 2 * offset))
            continue;
        const node other = load_node(at, &at.job->inputs[NODES], KS_NODE_PLANES,
                                     (1 - i / 2) * offset, i / 2 * offset);
        const vi32 counts = is_rival(at, self, &other);
        take_if(counts & (~exists | (other.of[KS_NODE_QUALITY] > rival->of[KS_NODE_QUALITY])),
                &other, rival);
        exists |= counts;
    }
    return exists;
}

static void choose(place at)
{
    const ks_image *inputs = at.job->inputs;
    node self = load_node(at, &inputs[NODES], KS_NODE_PLANES, 0, 0);
    node rivals[] = {self, self};
    vi32 counts[] = {find_rival(at, &self, &rivals[0]), {0}};
    if (ks_present(&inputs[FOUND])) {
        rivals[1] = load_node(at, &inputs[FOUND], KS_NODE_PLANES, 0, 0);
        counts[1] = is_rival(at, &self, &rivals[1]);
        const vf32 said = rivals[1].of[KS_NODE_UNIQUE];
        const vf32 before = self.of[KS_NODE_UNIQUE];
        self.of[KS_NODE_UNIQUE] = vf32_select((before == 0) & ((said < 0) | ~counts[1]), said, before);
        rivals[1].of[KS_NODE_UNIQUE] = vf32_select(before < 0, before, said);
    }
    vf32 least = vi32_bits(counts[0] | counts[1]) ? cost_of(at, &self) : (vf32){0};
    for (int i = 0; i < 2; i++) {
        const vf32 cost = vi32_bits(counts[i]) ? cost_of(at, &rivals[i]) : least;
        const vi32 wins = counts[i] & (cost < least);
        least = vf32_select(wins, cost, least);
        take_if(wins, &rivals[i], &self);
    }
    store_node(at, KS_NODE_PLANES, &self);
}

KS_CPU_KERNEL(flow_choose)
{
    for_each_vector(job, choose, 50);
}
