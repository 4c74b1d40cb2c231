/* Where a level's motions start from: see flow.h. */
#include "cpu_ref/flow/nodes.h"

enum {
    REFERENCE,
    MOVING,
    NODES
};

enum {
    SIDE = KS_FLOW_SEARCH_SIDE,
    SPAN = KS_FLOW_SEARCH_SPAN,
    REGION = SIDE + SPAN - 1,
    PITCH = 32,
};

/* A peak of this correlation has no rival if the next is less than the first share of it, and has
 * one if that is more than the second. */
#define TELLING_PEAK 0.6f
#define CLEAR_LEAD 0.7f
#define NO_LEAD 0.9f
#define RIDGE 0.75f /* a shoulder of this share of a peak may be what gives it a rival */

static void inherit(place at)
{
    const ks_flow_params *params = at.params;
    const ks_image *coarse = &at.job->inputs[0];
    node self = {{vf32_splat(params->start[0]), vf32_splat(params->start[1])}};
    if (ks_present(coarse)) {
        const float cell = (float)params->grid.cell;
        const float side = 2.0f * (float)params->coarse.cell;
        const vf32 x = (vf32_iota() + (float)at.column + 0.5f) * cell;
        const float y = ((float)at.row + 0.5f) * cell;
        const vi32 columns = vi32_min(vf32_floor(x / side), vi32_splat(params->coarse.columns - 1));
        const int row = ks_min((int)(y / side), params->coarse.rows - 1);
        for (int i = 0; i < KS_NODE_PLANES; i++) {
            vf32 pair[2];
            vf32_gather_pairs(plane_of(coarse, KS_NODE_PLANES, row, i), columns, pair);
            self.of[i] = pair[0];
        }
        const vf32 across = x - (vf32_from_i32(columns) + 0.5f) * side;
        self.of[KS_NODE_U] = 2 * self.of[KS_NODE_U] + self.of[KS_NODE_UX] * across;
        self.of[KS_NODE_V] = 2 * self.of[KS_NODE_V] + self.of[KS_NODE_VX] * across;
        self = moved(self, 0, y - ((float)row + 0.5f) * side);
    }
    for (int i = 0; i < 2; i++)
        self.of[i] = vf32_clamp(self.of[i], params->start[i] - params->reach,
                                params->start[i] + params->reach);
    self.of[KS_NODE_MISFIT] = vf32_splat(params->first_misfit);
    self.of[KS_NODE_GAIN] = at_least(self.of[KS_NODE_GAIN], 1);
    self.of[KS_NODE_SHRINK] = vf32_clamp(2 * self.of[KS_NODE_SHRINK] - 1, 1, params->most_shrink);
    store_node(at, KS_NODE_PLANES, &self);
}

KS_CPU_KERNEL(flow_inherit)
{
    for_each_vector(job, inherit, 5);
}

/* A square of the image, with zeros where that is missing. */
KS_INLINE void cut(const ks_image *image, int left, int top, int side, float square[][PITCH])
{
    const ks_image plane = *image;
    const bool is_whole = left >= 0 && left + PITCH <= plane.shape.width;
    for (int j = 0; j < side; j++) {
        const float *row = ks_image_row(&plane, ks_clamp(top + j, 0, plane.shape.height - 1));
        for (int i = 0; !is_whole && i < PITCH; i++)
            square[j][i] = row[ks_clamp(left + i, 0, plane.shape.width - 1)];
        const float *from = is_whole ? row + left : square[j];
        for (int i = 0; i < side; i += LANES32) {
            const vf32 values = vf32_load(from + i);
            vf32_store(square[j] + i,
                       only_if(vf32_is_finite(values) & (vi32_iota() < side - i), values));
        }
    }
}

/* The correlation at each shift, inside a border of zeros. */
typedef float surface[SPAN + 2][PITCH];

KS_INLINE void correlate(float window[][PITCH], float region[][PITCH], surface scores)
{
    vf32 squares = {0};
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i += LANES32)
            squares += vf32_load(window[j] + i) * vf32_load(window[j] + i);
    const float energy = vf32_sum(squares);
    for (int dx = 0; dx < SPAN; dx += LANES32) {
        vf32 products[SPAN] = {0};
        vf32 energies[REGION] = {0};
        for (int i = 0; i < SIDE; i++) {
            vf32 column[REGION];
            for (int j = 0; j < REGION; j++) {
                column[j] = vf32_load(region[j] + dx + i);
                energies[j] = vf32_fma(column[j], column[j], energies[j]);
            }
            for (int j = 0; j < SIDE; j++)
                UNROLLED for (int dy = 0; dy < SPAN; dy++) products[dy] =
                    vf32_fma(vf32_splat(window[j][i]), column[j + dy], products[dy]);
        }
        UNROLLED for (int dy = 0; dy < SPAN; dy++)
        {
            vf32 sum = vf32_splat(energy + 1);
            UNROLLED for (int j = 0; j < SIDE; j++) sum += energies[j + dy];
            vf32_store(scores[dy + 1] + 1 + dx, 2 * products[dy] / sum);
        }
    }
}

typedef struct peaks {
    int x, y; /* of the highest */
    float highest, second;
} peaks;

/* Among the shifts that are within reach. `first` is that of the first score. */
static peaks find_peaks(const ks_flow_params *params, const int first[2], surface scores)
{
    peaks found = {0};
    const float reach = params->reach + 0.5f;
    for (int y = 1; y <= SPAN; y++) {
        if (fabsf((float)(first[1] + y - 1) - params->start[1]) > reach)
            continue;
        for (int x = 1; x <= SPAN; x += LANES32) {
            const vf32 score = vf32_load(scores[y] + x);
            vf32 around = vf32_splat(found.second);
            UNROLLED for (int k = 0; k < 9; k++) around =
                vf32_max(around, vf32_load(scores[y + k / 3 - 1] + x + k % 3 - 1));
            const vf32 shift = vf32_iota() + ((float)(first[0] + x - 1) - params->start[0]);
            unsigned lanes = vi32_bits((score >= around) & (vf32_abs(shift) <= reach));
            for (; lanes; lanes &= lanes - 1) {
                const int lane = __builtin_ctz(lanes);
                found.second = fmaxf(found.second, fminf(score[lane], found.highest));
                if (score[lane] > found.highest)
                    found = (peaks){x + lane, y, score[lane], found.second};
            }
        }
    }
    return found;
}

/* The highest score two shifts from the peak. Along a straight edge it is hardly lower. */
static float shoulder_of(peaks found, surface scores)
{
    float highest = 0;
    for (int i = -2; i <= 2; i++)
        for (int side = -2; side <= 2; side += 4)
            highest = fmaxf(highest, fmaxf(scores[found.y + side][found.x + i],
                                           scores[found.y + i][found.x + side]));
    return highest;
}

/* Moves the node to the top of the highest peak. One that it already has gets no quality, since it
 * is no rival. Neither a ridge, nor a peak that fits worse than the node did, tells of repeats. */
static void take_peak(peaks found, const int first[2], surface scores, float self[KS_NODE_PLANES])
{
    const float before = self[KS_NODE_QUALITY];
    self[KS_NODE_QUALITY] = self[KS_NODE_UNIQUE] = 0;
    if (ks_min(found.x, found.y) <= 1 || ks_max(found.x, found.y) >= SPAN)
        return;
    const float *above = scores[found.y - 1] + found.x;
    const float *row = scores[found.y] + found.x;
    const float *below = scores[found.y + 1] + found.x;
    const float xx = 2 * row[0] - row[-1] - row[1] + 1e-6f;
    const float yy = 2 * row[0] - above[0] - below[0] + 1e-6f;
    const float xy = 0.25f * (above[1] + below[-1] - above[-1] - below[1]);
    const float u = (float)(first[0] + found.x - 1) + 0.5f * (row[1] - row[-1]) / xx;
    const float v = (float)(first[1] + found.y - 1) + 0.5f * (below[0] - above[0]) / yy;
    const bool is_new = fmaxf(fabsf(u - self[KS_NODE_U]), fabsf(v - self[KS_NODE_V])) > 1;
    self[KS_NODE_U] = u;
    self[KS_NODE_V] = v;
    self[KS_NODE_QUALITY] = is_new ? found.highest : 0;
    const bool is_round = xx * yy - xy * xy > 0.15f * (xx + yy) * (xx + yy);
    const float rivalry = found.second / found.highest;
    if (is_round && found.highest > fmaxf(TELLING_PEAK, 0.85f * before))
        self[KS_NODE_UNIQUE] = (float)((rivalry < CLEAR_LEAD) - (rivalry > NO_LEAD));
    if (self[KS_NODE_UNIQUE] < 0 && shoulder_of(found, scores) > RIDGE * found.highest)
        self[KS_NODE_UNIQUE] = -0.5f;
}

static void search_block(const ks_job *job, int column, int row)
{
    const ks_flow_params *params = job->params;
    const ks_flow_grid grid = params->grid;
    const int end[] = {ks_min(column + params->stride, grid.columns),
                       ks_min(row + params->stride, grid.rows)};
    const int middle[] = {(column + end[0]) / 2, (row + end[1]) / 2};
    float self[KS_NODE_PLANES];
    for (int i = 0; i < KS_NODE_PLANES; i++)
        self[i] = plane_of(&job->inputs[NODES], KS_NODE_PLANES, middle[1], i)[middle[0]];
    const bool restarts =
        self[KS_NODE_QUALITY] < TELLING_PEAK && (column + row) / params->stride % 2;
    int corner[2];
    int first[2];
    for (int i = 0; i < 2; i++) {
        corner[i] = KS_FLOW_MARGIN + middle[i] * grid.cell + (grid.cell - SIDE) / 2;
        const float around = restarts ? params->start[i] : self[KS_NODE_U + i];
        first[i] = (int)floorf(around) + params->aside[i] + 1 - SPAN / 2;
    }
    _Alignas(vf32) float window[SIDE][PITCH];
    _Alignas(vf32) float region[REGION][PITCH];
    surface scores = {0};
    cut(&job->inputs[REFERENCE], corner[0], corner[1], SIDE, window);
    cut(&job->inputs[MOVING], corner[0] + first[0], corner[1] + first[1], REGION, region);
    correlate(window, region, scores);
    take_peak(find_peaks(params, first, scores), first, scores, self);
    if (params->aside[0])
        self[KS_NODE_UNIQUE] = 0;
    for (int y = row; y < end[1]; y++)
        for (int i = 0; i < KS_NODE_PLANES; i++)
            for (int x = column; x < end[0]; x++)
                plane_of(&job->outputs[0], KS_NODE_PLANES, y, i)[x] =
                    i < KS_NODE_UX || i > KS_NODE_VY ? self[i] : 0;
}

KS_CPU_KERNEL(flow_search)
{
    if (job->planning)
        return;
    const ks_flow_params *params = job->params;
    const ks_flow_grid grid = params->grid;
    const int stride = params->stride;
    clear_margins(&job->outputs[0], grid.columns);
#pragma omp parallel for num_threads( \
    ks_job_threads(job, 600.0 * grid.columns * grid.rows / stride / stride))
    for (int row = 0; row < grid.rows; row += stride)
        for (int column = 0; column < grid.columns; column += stride)
            search_block(job, column, row);
}
