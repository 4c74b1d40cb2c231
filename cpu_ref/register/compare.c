/* The sums of evidence.h's ks_cell, and the resampling that they need. The moving plane is sampled
 * bilinearly where the estimate takes the reference's pixels. Each sample of the sums is a square
 * of 2x2 pixels, with its mean and its mean differences across and down. A square counts if it lies
 * `inset` pixels inside both planes. */
#include "cpu_ref/register/evidence.h"
#include "cpu_ref/register/sampling.h"

enum {
    SUMS = sizeof(ks_cell) / sizeof(float),
};

typedef struct overlay {
    const ks_compare_params *params;
    ks_image reference, moving;
    ks_estimate z;
} overlay;

KS_INLINE void positions_in_moving(const overlay *pair, int x, int y, vf32 to[2])
{
    const float *enlargement = pair->params->enlargement;
    const float *origin = pair->params->origin;
    const ks_estimate *z = &pair->z;
    const vf32 across = positions_from(x) * enlargement[0] + origin[0];
    const float down = y * enlargement[1] + origin[1];
    to[0] = across * (z->a + z->stretch[0]) + (down * (z->stretch[1] - z->b) + z->dx);
    to[1] = across * (z->b + z->stretch[1]) + (down * (z->a - z->stretch[0]) + z->dy);
    const vf32 depth = across * z->tilt[0] + (down * z->tilt[1] + 1);
    const vf32 nearness = 1 / vf32_max(depth, vf32_splat(1e-3f));
    for (int axis = 0; axis < 2; axis++)
        to[axis] = (to[axis] * nearness - origin[axis]) * (1 / enlargement[axis]);
}

/* These two fill `row` with what the reference's row y sees of the moving plane, NaN for nothing.
 */
static void sample_mapped(const overlay *pair, int y, float *row)
{
    const float inset = pair->params->inset;
    const ks_shape shape = pair->moving.shape;
    for (int x = 0; x < pair->reference.shape.width; x += LANES32) {
        vf32 to[2];
        positions_in_moving(pair, x, y, to);
        const vi32 seen = (to[0] >= inset) & (to[0] < shape.width - 1 - inset) & (to[1] >= inset) &
                          (to[1] < shape.height - 1 - inset);
        vf32 value = vf32_splat(NAN);
        if (vi32_bits(seen))
            value = vf32_select(seen, bilinear(&pair->moving, to[0], to[1]), value);
        vf32_store(row + x, value);
    }
}

/* It writes the same pixels of each row, so the others stay NaN. False for a row out of view. */
static bool sample_shifted(const overlay *pair, int y, float *row)
{
    const int inset = pair->params->inset;
    const float shift[2] = {pair->z.dx / pair->params->enlargement[0],
                            pair->z.dy / pair->params->enlargement[1]};
    const int whole[2] = {(int)floorf(shift[0]), (int)floorf(shift[1])};
    if (y + whole[1] < inset || y + whole[1] >= pair->moving.shape.height - 1 - inset)
        return false;
    const vf32 across = vf32_splat(shift[0] - whole[0]);
    const vf32 down = vf32_splat(shift[1] - whole[1]);
    const float *rows[2] = {ks_image_row(&pair->moving, y + whole[1]),
                            ks_image_row(&pair->moving, y + whole[1] + 1)};
    const int end =
        ks_min(pair->reference.shape.width, pair->moving.shape.width - 1 - inset - whole[0]);
    for (int x = ks_max(inset - whole[0], 0); x < end; x += LANES32) {
        vf32 level[2];
        for (int i = 0; i < 2; i++) {
            const vf32 left = vf32_load_part(rows[i] + (x + whole[0]), end - x);
            level[i] = vf32_fma(vf32_load_part(rows[i] + (x + whole[0] + 1), end - x) - left,
                                across, left);
        }
        vf32_store_part(row + x, vf32_fma(level[1] - level[0], down, level[0]), end - x);
    }
    return true;
}

/* Four times the mean, and twice the gradient. */
typedef struct square {
    vf32 mean, x, y;
} square;

KS_INLINE square square_at(const float *upper, const float *lower, int count)
{
    const vf32 corners[4] = {vf32_load_part(upper, count), vf32_load_part(upper + 1, count),
                             vf32_load_part(lower, count), vf32_load_part(lower + 1, count)};
    const vf32 falling = corners[3] - corners[0];
    const vf32 rising = corners[1] - corners[2];
    return (square){(corners[0] + corners[3]) + (corners[1] + corners[2]), falling + rising,
                    falling - rising};
}

KS_INLINE square where(vi32 seen, square all)
{
    return (square){(vf32)((vi32)all.mean & seen), (vf32)((vi32)all.x & seen),
                    (vf32)((vi32)all.y & seen)};
}

/* A thread's rows, each `pitch` long: two of samples, then the sums down each column. */
typedef struct workspace {
    float *sampled, *sums;
    size_t pitch;
} workspace;

static void add_squares(const overlay *pair, int y, const workspace *mine)
{
    const int inset = pair->params->inset;
    const int end = pair->reference.shape.width - 1 - inset;
    const float *upper = ks_image_row(&pair->reference, y);
    const float *lower = ks_image_row(&pair->reference, y + 1);
    for (int x = 0; x < end; x += LANES32) {
        square b = square_at(mine->sampled + x, mine->sampled + mine->pitch + x, LANES32);
        const vi32 seen =
            vf32_is_finite(b.mean) & (vi32_iota() + x >= inset) & (vi32_iota() + x < end);
        const square a = where(seen, square_at(upper + x, lower + x, end - x));
        b = where(seen, b);
        const vf32 terms[SUMS] = {vf32_from_i32(-seen),
                                  a.mean * a.mean,
                                  b.mean * b.mean,
                                  a.mean * b.mean,
                                  a.x * b.x,
                                  vf32_fma(a.x, b.y, a.y * b.x),
                                  a.y * b.y,
                                  b.x * a.mean - a.x * b.mean,
                                  b.y * a.mean - a.y * b.mean};
#pragma GCC unroll 9
        for (int i = 0; i < SUMS; i++) {
            float *sum = mine->sums + i * mine->pitch + x;
            vf32_store(sum, vf32_load(sum) + terms[i]);
        }
    }
}

static void compare_cells(const overlay *pair, int row, const workspace *mine, ks_cell cells[])
{
    const ks_compare_params *params = pair->params;
    const int end =
        ks_min((row + 1) * params->cell[1], pair->reference.shape.height - 1 - params->inset);
    for (size_t x = 0; x < 2 * mine->pitch; x += LANES32)
        vf32_store(mine->sampled + x, vf32_splat(NAN));
    memset(mine->sums, 0, (SUMS * mine->pitch + LANES32) * sizeof(float));
    for (int y = row * params->cell[1]; y < end; y += params->row_step) {
        bool seen = y >= params->inset;
        for (int i = 0; seen && i < 2; i++) {
            if (params->only_shifts)
                seen = sample_shifted(pair, y + i, mine->sampled + i * mine->pitch);
            else
                sample_mapped(pair, y + i, mine->sampled + i * mine->pitch);
        }
        if (seen)
            add_squares(pair, y, mine);
    }
    for (int factor = 1; factor < params->cell[0]; factor *= 2)
        halve(mine->sums, SUMS * mine->pitch / factor);
    static const float scales[SUMS] = {1,      0.0625f, 0.0625f, 0.0625f, 0.25f,
                                       0.125f, 0.25f,   0.0625f, 0.0625f};
    const size_t apart = mine->pitch / params->cell[0];
    for (int column = 0; column < params->cells[0]; column++) {
        for (int i = 0; i < SUMS; i++)
            ((float *)&cells[column])[i] = scales[i] * mine->sums[i * apart + column];
    }
}

KS_CPU_KERNEL(compare)
{
    const ks_compare_params *params = job->params;
    const int threads = ks_job_threads(job, ks_compare_nanoseconds(params));
    const size_t pitch = ks_round_up(params->reference.width, ks_max(params->cell[0], LANES32));
    const ks_per_thread rows =
        ks_scratch_per_thread(job, threads, ((2 + SUMS) * pitch + 2 * LANES32) * sizeof(float));
    if (job->planning)
        return;

#pragma omp parallel for collapse(2) schedule(static) num_threads(threads)
    for (int index = 0; index < params->moving.count; index++) {
        for (int row = 0; row < params->cells[1]; row++) {
            const overlay pair = {params, ks_plane(&job->inputs[0], params->reference, index),
                                  ks_plane(&job->inputs[1], params->moving, index),
                                  *(const ks_estimate *)ks_image_row(&job->inputs[2], index)};
            const workspace mine = {ks_mine(rows), (float *)ks_mine(rows) + 2 * pitch, pitch};
            ks_cell *cells = ks_image_row(&job->outputs[0], index);
            compare_cells(&pair, row, &mine, cells + row * params->cells[0]);
        }
    }
}

/* It fades out towards the moving plane's border. */
KS_CPU_KERNEL(follow)
{
    const ks_compare_params *params = job->params;
    const ks_planes planes = params->reference;
    if (job->planning)
        return;
#pragma omp parallel for collapse(2) schedule(static) \
    num_threads(ks_job_threads(job, ks_planes_pixels(planes) * KS_RESAMPLE_NANOSECONDS))
    for (int index = 0; index < planes.count; index++) {
        for (int y = 0; y < planes.height; y++) {
            const overlay pair = {params, ks_plane(&job->outputs[0], planes, index),
                                  ks_plane(&job->inputs[0], params->moving, index),
                                  *(const ks_estimate *)ks_image_row(&job->inputs[1], index)};
            for (int x = 0; x < planes.width; x += LANES32) {
                vf32 to[2];
                positions_in_moving(&pair, x, y, to);
                const vf32 value =
                    bilinear(&pair.moving, to[0], to[1]) * border_fade(&pair.moving, to[0], to[1]);
                vf32_store_part((float *)ks_image_row(&pair.reference, y) + x, value,
                                planes.width - x);
            }
        }
    }
}
