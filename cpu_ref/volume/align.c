/* A row of samples is whole vectors, so after the filter along x nothing is shuffled. */
#include "cpu_ref/volume/align.h"

#include "cpu_ref/simd.h"

#include <math.h>

#define NANOSECONDS_PER_BLOCK 15e3

enum {
    ROW = KS_BLOCK_SIDE / LANES32, /* vectors */
    LAYER = KS_BLOCK_SIDE * ROW,
    MOST_ROWS = 2 * KS_BLOCK_SIDE + KS_SPLINE_TAPS,
    MOST_SLICES = 2 * KS_BLOCK_LAYERS + KS_SPLINE_TAPS,
};

enum {
    ALONG_X,
    ALONG_Y,
    ALONG_Z,
    VALUE,
    BEND, /* the second derivative along z */
    FIELDS
};

typedef struct samples {
    vf32 fields[FIELDS][KS_BLOCK_LAYERS][LAYER];
} samples;

KS_INLINE vf32 filter(int taps, const float weights[], const vf32 *values, ptrdiff_t step)
{
    vf32 sum = values[0] * weights[0];
#pragma GCC unroll 8
    for (int k = 1; k < taps; k++)
        sum = vf32_fma(values[k * step], vf32_splat(weights[k]), sum);
    return sum;
}

KS_INLINE void filter_slice(const int taps[3], const ks_align_params *params,
                            const ks_spline splines[3], const float *slice, vf32 value[],
                            vf32 along_x[], vf32 along_y[])
{
    const int *size = params->blocks[0]->size;
    vf32 rows[2][MOST_ROWS * ROW];
    for (int i = 0; i < size[1] * ROW; i++) {
        const float *from = slice + i / ROW * size[0] + i % ROW * 2 * LANES32;
        vf32 voxels[KS_SPLINE_TAPS];
#pragma GCC unroll 4
        for (int k = 0; k < KS_SPLINE_TAPS; k += 2) {
            voxels[k] = vf32_evens(vf32_load(from + k), vf32_load(from + k + LANES32));
            voxels[k + 1] = vf32_odds(vf32_load(from + k), vf32_load(from + k + LANES32));
        }
        rows[0][i] = filter(taps[0], splines[0].weights[0], voxels, 1);
        rows[1][i] = filter(taps[0], splines[0].weights[1], voxels, 1);
    }
    for (int i = 0; i < params->samples[1] * ROW; i++) {
        const int first = i / ROW * 2 * ROW + i % ROW;
        value[i] = filter(taps[1], splines[1].weights[0], rows[0] + first, ROW);
        along_x[i] = filter(taps[1], splines[1].weights[0], rows[1] + first, ROW);
        along_y[i] = filter(taps[1], splines[1].weights[1], rows[0] + first, ROW);
    }
}

KS_INLINE void filter_block(const int taps[3], const ks_align_params *params, int side, int block,
                            samples *out)
{
    const ks_windows *blocks = params->blocks[side];
    const int *size = blocks->size;
    ks_spline splines[3]; /* a copy that the stores cannot alias */
    memcpy(splines, params->splines[side], sizeof splines);
    vf32 planes[3][MOST_SLICES * LAYER];
    for (int z = 0; z < size[2]; z++)
        filter_slice(taps, params, splines,
                     blocks->voxels + block * ks_voxel_count(size) + z * size[0] * size[1],
                     planes[0] + z * LAYER, planes[1] + z * LAYER, planes[2] + z * LAYER);
    const ks_spline *deep = &splines[2];
    for (int z = 0; z < params->samples[2]; z++) {
        for (int i = 0; i < params->samples[1] * ROW; i++) {
            const int first = z * params->strides[2] * LAYER + i;
            out->fields[VALUE][z][i] = filter(taps[2], deep->weights[0], planes[0] + first, LAYER);
            out->fields[ALONG_Z][z][i] =
                filter(taps[2], deep->weights[1], planes[0] + first, LAYER);
            out->fields[BEND][z][i] = filter(taps[2], deep->weights[2], planes[0] + first, LAYER);
            out->fields[ALONG_X][z][i] =
                filter(taps[2], deep->weights[0], planes[1] + first, LAYER);
            out->fields[ALONG_Y][z][i] =
                filter(taps[2], deep->weights[0], planes[2] + first, LAYER);
        }
    }
}

static void sample_block(const ks_align_params *params, int side, int block, samples *out)
{
    const int *taps = params->taps;
    if (taps[0] == KS_SPLINE_TAPS && taps[1] == KS_SPLINE_TAPS && taps[2] == KS_SPLINE_TAPS)
        filter_block((const int[]){KS_SPLINE_TAPS, KS_SPLINE_TAPS, KS_SPLINE_TAPS}, params, side,
                     block, out);
    else
        filter_block(taps, params, side, block, out);
}

/* The samples that both blocks have. */
typedef struct coverage {
    int layers, vectors;
    vi32 valid[KS_BLOCK_LAYERS][LAYER];
    vf32 column_shares[LAYER];
    float layer_shares[KS_BLOCK_LAYERS];
} coverage;

KS_INLINE vf32 masked(vf32 values, vi32 valid)
{
    return (vf32)((vi32)values & valid);
}

static void find_coverage(const ks_align_params *params, const samples pair[2], coverage *both)
{
    both->layers = params->samples[2];
    both->vectors = params->samples[1] * ROW;
    vi32 in_column[LAYER] = {0};
    for (int z = 0; z < both->layers; z++) {
        vi32 in_layer = {0};
        for (int i = 0; i < both->vectors; i++) {
            both->valid[z][i] =
                vf32_is_finite(pair[0].fields[VALUE][z][i] + pair[1].fields[VALUE][z][i]) &
                (vi32_iota() + i % ROW * LANES32 < params->samples[0]);
            in_layer -= both->valid[z][i];
            in_column[i] -= both->valid[z][i];
        }
        both->layer_shares[z] = 1 / fmaxf(vf32_sum(vf32_from_i32(in_layer)), 1);
    }
    for (int i = 0; i < both->vectors; i++)
        both->column_shares[i] = 1 / vf32_max(vf32_from_i32(in_column[i]), vf32_splat(1));
}

/* Samples that are not covered become 0. */
static void centre(const coverage *both, vf32 field[KS_BLOCK_LAYERS][LAYER])
{
    vf32 layer_sums[KS_BLOCK_LAYERS] = {0};
    for (int i = 0; i < both->vectors; i++) {
        vf32 sum = {0};
        for (int z = 0; z < both->layers; z++)
            sum += masked(field[z][i], both->valid[z][i]);
        for (int z = 0; z < both->layers; z++) {
            field[z][i] = masked(field[z][i] - sum * both->column_shares[i], both->valid[z][i]);
            layer_sums[z] += field[z][i];
        }
    }
    for (int z = 0; z < both->layers; z++) {
        const float mean = vf32_sum(layer_sums[z]) * both->layer_shares[z];
        for (int i = 0; i < both->vectors; i++)
            field[z][i] = masked(field[z][i] - mean, both->valid[z][i]);
    }
}

static double dot(const coverage *both, const samples *a, int a_field, const samples *b,
                  int b_field)
{
    vf32 sums[2] = {0};
    for (int z = 0; z < both->layers; z++)
        for (int i = 0; i < both->vectors; i++)
            sums[i & 1] = vf32_fma(a->fields[a_field][z][i], b->fields[b_field][z][i], sums[i & 1]);
    return vf32_sum(sums[0] + sums[1]);
}

static void add_pull(const coverage *both, const samples *r, const samples *m, int axis,
                     ks_block_sums *sums)
{
    const double spread = sqrt((both->layers * both->layers - 1) / 12.0);
    for (int z = 0; z < both->layers; z++) {
        vf32 sum = {0};
        for (int i = 0; i < both->vectors; i++)
            sum += r->fields[VALUE][z][i] * m->fields[axis][z][i] -
                   r->fields[axis][z][i] * m->fields[VALUE][z][i];
        sums->pull[axis] += vf32_sum(sum) / 2;
        sums->tilt[axis] += vf32_sum(sum) / 2 * (z - (both->layers - 1) / 2.0) / spread;
    }
}

/* Turns the reference's gradients into each sample's share of the pull's error. */
static void find_influences(const coverage *both, samples *reference, const samples *moving,
                            float gain)
{
    for (int z = 0; z < both->layers; z++) {
        for (int i = 0; i < both->vectors; i++) {
            const vf32 misfit =
                (moving->fields[VALUE][z][i] - gain * reference->fields[VALUE][z][i]) *
                (0.5f / gain);
            for (int axis = 0; axis < 3; axis++) {
                vf32 *slope = &reference->fields[axis][z][i];
                *slope = misfit * (gain * *slope + moving->fields[axis][z][i]);
            }
        }
    }
}

static ks_block_sums align_block(const ks_align_params *params, int block)
{
    samples pair[2];
    samples *r = &pair[0];
    const samples *m = &pair[1];
    coverage both;
    for (int side = 0; side < 2; side++)
        sample_block(params, side, block, &pair[side]);
    find_coverage(params, pair, &both);
    for (int i = 0; i < 2 * FIELDS; i++)
        centre(&both, pair[i / FIELDS].fields[i % FIELDS]);
    const double gain = sqrt(dot(&both, m, VALUE, m, VALUE) / dot(&both, r, VALUE, r, VALUE));
    if (!(gain > 1e-9 && gain < 1e9))
        return (ks_block_sums){0};

    ks_block_sums sums = {.shared = dot(&both, r, VALUE, m, VALUE)};
    for (int i = 0; i < 3; i++) {
        add_pull(&both, r, m, i, &sums);
        for (int j = 0; j <= i; j++)
            sums.stiffness[i][j] = sums.stiffness[j][i] =
                (dot(&both, r, i, m, j) + dot(&both, r, j, m, i)) / 2;
    }
    if (params->taps[2] > 2) {
        /* The pull's true slope. Over many samples its halves are equal, but layers may be few. */
        const double bend = (dot(&both, r, VALUE, m, BEND) + dot(&both, r, BEND, m, VALUE)) / 2;
        sums.stiffness[2][2] = (sums.stiffness[2][2] - bend) / 2;
    } else {
        /* A straight line's slope does not follow the shift, so this pull is that of least squares.
         */
        sums.pull[2] +=
            (gain * dot(&both, r, VALUE, r, ALONG_Z) - dot(&both, m, VALUE, m, ALONG_Z) / gain) / 2;
        sums.tilt[2] = 0;
    }
    find_influences(&both, r, m, (float)gain);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j <= i; j++)
            sums.scatter[i][j] = sums.scatter[j][i] = dot(&both, r, i, r, j);
    return sums;
}

KS_CPU_KERNEL(align_blocks)
{
    const ks_align_params *params = job->params;
    const int count = params->blocks[0]->count;
#pragma omp parallel for schedule(static) \
    num_threads(ks_job_threads(job, count *NANOSECONDS_PER_BLOCK))
    for (int block = 0; block < count; block++)
        params->sums[block] = align_block(params, block);
}
