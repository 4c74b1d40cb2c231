/* Which parts of a dense map the images support: see filters.h. A walk to a trusted pixel is one
 * word, steps << 16 | holes, which each pixel extends from its neighbour's. The walks along columns
 * take a vector of them at a time; those along rows, a vector of rows that is turned on its side.
 */
#include "cpu_ref/simd.h"
#include "cpu_ref/simd/transpose.h"
#include "cpu_ref/stereo/filters.h"

enum {
    STEP = 1 << 16,
    NO_WALK = 1 << 28, /* it reaches no trusted pixel */
};

/* Words are kept as floats, so that all can be transposed alike. */
typedef struct planes {
    float *dense, *marks; /* a mark is what a pixel adds to a walk; 0 if it is trusted */
    float *gaps[2];       /* along rows, and along columns: both walks together */
    ptrdiff_t pitch;
} planes;

KS_INLINE vf32 load_row(const ks_image *image, int x, int y)
{
    return vf32_load_part((const float *)ks_image_row(image, y) + x, image->shape.width - x);
}

KS_INLINE vi32 is_plain(const ks_image *shades, int x, int y)
{
    if (!ks_present(shades))
        return (vi32){0};
    const int width = shades->shape.width;
    const float *row = ks_image_row(shades, y);
    if (x > 0 && x + LANES32 < width)
        return vf32_abs(vf32_load(row + x + 1) - vf32_load(row + x - 1)) <= KS_PLAIN_STEP;
    vf32 steps;
    for (int i = 0; i < LANES32; i++)
        steps[i] = row[ks_min(x + i + 1, width - 1)] - row[ks_clamp(x + i - 1, 0, width - 1)];
    return vf32_abs(steps) <= KS_PLAIN_STEP;
}

KS_INLINE vi32 mark(const ks_job *job, int x, int y)
{
    const vf32 apart = load_row(&job->inputs[0], x, y) - load_row(&job->inputs[1], x, y);
    const vi32 matched = vf32_abs(apart) <= KS_SUPPORT_STEP;
    vi32 trusted = matched;
    if (ks_present(&job->inputs[2]))
        trusted &= load_row(&job->inputs[2], x, y) > KS_LEAST_EVIDENCE;
    return ~trusted & (STEP + (~(matched | is_plain(&job->inputs[4], x, y)) & 1));
}

/* Along `length` vectors that lie `pitch` apart, there and back. */
static void walk(const float *dense, const float *marks, ptrdiff_t pitch, int length, float *gaps)
{
    for (int back = 0; back < 2; back++) {
        vi32 walked = vi32_splat(NO_WALK);
        vf32 last = {0};
        for (int i = 0; i < length; i++) {
            const ptrdiff_t at = (back ? length - 1 - i : i) * pitch;
            const vf32 value = vf32_load(dense + at);
            const vi32 own = (vi32)vf32_load(marks + at);
            const vi32 goes_on =
                (vf32_abs(value - last) <= KS_SUPPORT_STEP) & (walked < KS_SUPPORT_REACH * STEP);
            walked = vi32_select(goes_on, walked + own, vi32_splat(NO_WALK)) & (own != 0);
            last = value;
            vf32_store(gaps + at,
                       (vf32)(back ? (vi32)vf32_load(gaps + at) + walked - own : walked));
        }
    }
}

static void stage_rows(const ks_job *job, const planes *all, int top)
{
    const ks_shape shape = job->inputs[0].shape;
    for (int y = top; y < top + LANES32; y++) {
        for (int x = 0; x < shape.width; x += LANES32) {
            const bool inside = y < shape.height;
            vf32_store(all->dense + y * all->pitch + x,
                       inside ? load_row(&job->inputs[0], x, y) : vf32_splat(NAN));
            vf32_store(all->marks + y * all->pitch + x,
                       (vf32)(inside ? mark(job, x, y) : vi32_splat(STEP)));
        }
    }
}

KS_INLINE void turn(const float *source, ptrdiff_t source_pitch, float *target,
                    ptrdiff_t target_pitch)
{
    vf32_transpose_into((const vf32 *)source, source_pitch / LANES32, (vf32 *)target,
                        target_pitch / LANES32);
}

static void walk_rows(const planes *all, int top, int width, float *scratch)
{
    const ptrdiff_t size = all->pitch * LANES32;
    const ptrdiff_t start = top * all->pitch;
    for (int x = 0; x < width; x += LANES32) {
        turn(all->dense + start + x, all->pitch, scratch + x * LANES32, LANES32);
        turn(all->marks + start + x, all->pitch, scratch + size + x * LANES32, LANES32);
    }
    walk(scratch, scratch + size, LANES32, width, scratch + 2 * size);
    for (int x = 0; x < width; x += LANES32)
        turn(scratch + 2 * size + x * LANES32, LANES32, all->gaps[0] + start + x, all->pitch);
}

KS_INLINE vi32 is_whole(vi32 gap)
{
    return (gap < NO_WALK / 2) &
           (vf32_from_i32(gap & (STEP - 1)) <= KS_HOLE_SHARE * vf32_from_i32(gap >> 16));
}

KS_INLINE vi32 is_supported(const planes *all, ptrdiff_t at, int short_gap)
{
    const vi32 row = (vi32)vf32_load(all->gaps[0] + at);
    const vi32 column = (vi32)vf32_load(all->gaps[1] + at);
    return (vi32_min(row, column) >> 16 <= short_gap) | (is_whole(row) & is_whole(column));
}

static void keep_row(const ks_job *job, const planes *all, int y)
{
    const ks_support_params *params = job->params;
    const int width = job->inputs[0].shape.width;
    for (int x = 0; x < width; x += LANES32) {
        const vi32 trusted = mark(job, x, y) == 0;
        vi32 known = params->extent == KS_SUPPORTED
                         ? is_supported(all, y * all->pitch + x, params->short_gap)
                     : params->extent == KS_TRUSTED ? trusted
                                                    : vi32_splat(-1);
        vf32 confidence = {0};
        if (ks_present(&job->inputs[3]))
            confidence = vf32_select(trusted, load_row(&job->inputs[3], x, y), confidence);
        known &= confidence >= params->least_confidence;
        vf32_store_part((float *)ks_image_row(&job->outputs[0], y) + x,
                        vf32_select(known, load_row(&job->inputs[0], x, y), vf32_splat(NAN)),
                        width - x);
        if (ks_present(&job->outputs[1]))
            vf32_store_part((float *)ks_image_row(&job->outputs[1], y) + x,
                            vf32_select(known, confidence, (vf32){0}), width - x);
    }
}

KS_CPU_KERNEL(find_support)
{
    const ks_shape shape = job->inputs[0].shape;
    const bool walks = ((const ks_support_params *)job->params)->extent == KS_SUPPORTED;
    const int threads = ks_job_threads(job, 2 * ks_shape_pixels(shape));
    planes all = {.pitch = (ptrdiff_t)ks_round_up(shape.width, LANES32)};
    const size_t row_bytes = walks ? sizeof(float) * all.pitch : 0;
    float **const each[] = {&all.dense, &all.marks, &all.gaps[0], &all.gaps[1]};
    for (int i = 0; i < KS_COUNT(each); i++)
        *each[i] = ks_scratch(job, row_bytes * ks_round_up(shape.height, LANES32));
    const ks_per_thread turned = ks_scratch_per_thread(job, threads, 3 * LANES32 * row_bytes);
    if (job->planning)
        return;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int top = 0; top < (walks ? shape.height : 0); top += LANES32) {
            stage_rows(job, &all, top);
            walk_rows(&all, top, shape.width, ks_mine(turned));
        }
#pragma omp for
        for (int x = 0; x < (walks ? shape.width : 0); x += LANES32)
            walk(all.dense + x, all.marks + x, all.pitch, shape.height, all.gaps[1] + x);
#pragma omp for
        for (int y = 0; y < shape.height; y++)
            keep_row(job, &all, y);
    }
}
