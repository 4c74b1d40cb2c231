/* Least-squares refinement of disparities: see refine.h. Sums are taken of differences from the
 * window's centre, so float32 serves for faint texture on a bright ground. */
#include "cpu_ref/stereo/refine.h"

#include "cpu_ref/stereo/strip.h"

KS_INLINE vf32 keep(vi32 condition, vf32 value)
{
    return (vf32)((vi32)value & condition);
}

KS_INLINE vf32 surface_mean(const float *centre, ptrdiff_t pitch)
{
    const vf32 own = vf32_load(centre);
    vf32 sum = {0};
    vi32 count = {0};
    for (int j = -KS_FOLLOW_RADIUS; j <= KS_FOLLOW_RADIUS; j++) {
        for (int i = -KS_FOLLOW_RADIUS; i <= KS_FOLLOW_RADIUS; i++) {
            const vf32 step = vf32_load(centre + j * pitch + i) - own;
            const vi32 near = vf32_abs(step) <= KS_SAME_SURFACE;
            sum += keep(near, step);
            count -= near;
        }
    }
    return own + sum / vf32_from_i32(count);
}

/* The row at x - shift. It has a margin of two. Whole pixels and the fraction stay apart, so that
 * the fraction is as exact at the end of a long row as at its start. */
KS_INLINE vf32 shifted(const float *row, int width, vi32 x, vf32 shift)
{
    const vf32 position = vf32_from_i32(x) - shift;
    const vi32 inside = (position >= 0) & (position <= (float)(width - 1));
    const vi32 whole = vf32_floor(keep(inside, -shift));
    const vf32 t = -shift - vf32_from_i32(whole);
    const vf32 rest = 1 - t;
    vf32 taps[4];
    vf32_gather_pairs(row - 1, (x + whole) & inside, taps);
    vf32_gather_pairs(row + 1, (x + whole) & inside, taps + 2);
    const vf32 value = taps[1] + (taps[2] - taps[1]) * (t * (1 + rest - 1.5f * rest * rest)) -
                       0.5f * t * rest * ((taps[0] - taps[1]) * rest + (taps[3] - taps[1]) * t);
    return vf32_select(inside, value, vf32_splat(NAN));
}

static void follow_strip(const ks_job *job, int top, char *scratch, size_t strip_bytes)
{
    const ks_strip disparity = ks_strip_load(scratch, &job->inputs[0], top, KS_FOLLOW_RADIUS);
    const ks_strip right =
        ks_strip_load(scratch + strip_bytes, &job->inputs[1], top, KS_FOLLOW_RADIUS);
    const int width = disparity.width;
    for (int y = top; y < disparity.bottom; y++) {
        float *smooth = ks_image_row(&job->outputs[0], y);
        float *warped = ks_image_row(&job->outputs[1], y);
        for (int x = 0; x < width; x += LANES32) {
            const vf32 mean = surface_mean(ks_strip_row(&disparity, y) + x, disparity.pitch);
            vf32_store_part(smooth + x, mean, width - x);
            vf32_store_part(warped + x,
                            shifted(ks_strip_row(&right, y), width, vi32_iota() + x, mean),
                            width - x);
        }
    }
}

/* Sums over a window, of the left image l, the warped right image w and the gradient g. */
typedef struct window_sums {
    vf32 count, l, w, g, ll, ww, gg, lw, gl, gw;
} window_sums;

KS_INLINE window_sums sum_window(const float *smooth, const float *warped, const float *left,
                                 ptrdiff_t pitch)
{
    window_sums sums = {0};
    for (int j = -KS_CORRECT_RADIUS; j <= KS_CORRECT_RADIUS; j++) {
        for (ptrdiff_t at = j * pitch - KS_CORRECT_RADIUS; at <= j * pitch + KS_CORRECT_RADIUS;
             at++) {
            vf32 l = vf32_load(left + at) - vf32_load(left);
            vf32 w = vf32_load(warped + at) - vf32_load(warped);
            vf32 g = vf32_load(left + at + 1) - vf32_load(left + at - 1);
            const vi32 counts =
                (vf32_abs(vf32_load(smooth + at) - vf32_load(smooth)) <= KS_SAME_SURFACE) &
                vf32_is_finite(l + w + g);
            l = keep(counts, l);
            w = keep(counts, w);
            g = keep(counts, g);
            sums.count += keep(counts, vf32_splat(1));
            sums.l += l;
            sums.w += w;
            sums.g += g;
            sums.ll = vf32_fma(l, l, sums.ll);
            sums.ww = vf32_fma(w, w, sums.ww);
            sums.gg = vf32_fma(g, g, sums.gg);
            sums.lw = vf32_fma(l, w, sums.lw);
            sums.gl = vf32_fma(g, l, sums.gl);
            sums.gw = vf32_fma(g, w, sums.gw);
        }
    }
    return sums;
}

/* The gradient was summed without its factor of a half. */
KS_INLINE void solve_window(const window_sums *s, vf32 *correction, vf32 *correlation)
{
    const vf32 share = 1 / s->count;
    const vf32 spread_l = vf32_sqrt(s->ll - s->l * s->l * share);
    const vf32 spread_w = vf32_sqrt(s->ww - s->w * s->w * share);
    const vf32 gg = s->gg - s->g * s->g * share;
    const vf32 gl = s->gl - s->g * s->l * share;
    const vf32 gw = s->gw - s->g * s->w * share;
    const vi32 solved =
        (s->count >= (float)KS_LEAST_SUPPORT) & (spread_l > 0) & (spread_w > 0) & (gg > 0);
    const vf32 likeness = vf32_clamp((s->lw - s->l * s->w * share) / (spread_l * spread_w), -1, 1);
    const vf32 doubt = 4 * KS_CAUTION * spread_l * spread_l * (1 - likeness);
    const vf32 step = vf32_clamp(2 * (spread_l / spread_w * gw - gl) / (gg + doubt), -1, 1);
    *correction = vf32_select(solved, step, vf32_splat(NAN));
    *correlation = vf32_select(solved, likeness, vf32_splat(NAN));
}

static void correct_strip(const ks_job *job, int top, char *scratch, size_t strip_bytes)
{
    ks_strip strips[3];
    for (int i = 0; i < KS_COUNT(strips); i++)
        strips[i] =
            ks_strip_load(scratch + i * strip_bytes, &job->inputs[i], top, KS_CORRECT_RADIUS + 1);
    const int width = strips[0].width;
    for (int y = top; y < strips[0].bottom; y++) {
        float *disparities = ks_image_row(&job->outputs[0], y);
        float *correlations = ks_image_row(&job->outputs[1], y);
        for (int x = 0; x < width; x += LANES32) {
            const float *smooth = ks_strip_row(&strips[0], y) + x;
            vf32 correction = vf32_splat(NAN);
            vf32 correlation = correction;
            if (vi8_bits((vi8)vf32_is_finite(vf32_load(smooth)))) {
                const window_sums sums =
                    sum_window(smooth, ks_strip_row(&strips[1], y) + x,
                               ks_strip_row(&strips[2], y) + x, strips[0].pitch);
                solve_window(&sums, &correction, &correlation);
            }
            vf32_store_part(disparities + x, vf32_load(smooth) + correction, width - x);
            vf32_store_part(correlations + x, correlation, width - x);
        }
    }
}

/* Runs `work` on each strip, with scratch for three of them. */
static void for_each_strip(ks_job *job, double nanoseconds_a_pixel,
                           void (*work)(const ks_job *, int, char *, size_t))
{
    const ks_shape shape = job->inputs[0].shape;
    const size_t bytes =
        ks_round_up(ks_strip_bytes(shape.width, KS_CORRECT_RADIUS + 1), KS_ALIGNMENT);
    const int threads = ks_job_threads(job, nanoseconds_a_pixel * ks_shape_pixels(shape));
    const ks_per_thread strips = ks_scratch_per_thread(job, threads, 3 * bytes);
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int top = 0; top < shape.height; top += KS_STRIP_ROWS)
        work(job, top, ks_mine(strips), bytes);
}

KS_CPU_KERNEL(follow_disparity)
{
    for_each_strip(job, 3, follow_strip);
}

KS_CPU_KERNEL(correct_disparity)
{
    for_each_strip(job, 10, correct_strip);
}
