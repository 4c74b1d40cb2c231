/* From cells back to pixels: see cells.h. */
#include "cpu_ref/stereo/cells.h"
#include "cpu_ref/stereo/strip.h"

enum {
    DENSE,
    KNOWN,
    CONFIDENCE,
    SHADES,
    PLANES,
    GREY = PLANES,
    GAIN,
    CANDIDATES = 4
};

/* LANES32 pixels from x, which is even: of their own cells, and of those beside. */
KS_INLINE void spread(const float *cells, int x, vf32 found[2])
{
    const vf32 around = vf32_load(cells + x / KS_CELL - 1);
    const vi32 own = (vi32_iota() >> 1) + 1;
    found[0] = vf32_permute(around, own);
    found[1] = vf32_permute(around, own + 2 * (vi32_iota() & 1) - 1);
}

KS_INLINE vf32 of_choice(const float *const rows[2], int x, const vi32 wins[CANDIDATES])
{
    vf32 values[CANDIDATES];
    spread(rows[0], x, values);
    spread(rows[1], x, values + 2);
    for (int i = 1; i < CANDIDATES; i++)
        values[0] = vf32_select(wins[i], values[i], values[0]);
    return values[0];
}

/* `wins` says where each candidate beats those before it. */
KS_INLINE void choose(const float *const shades[2], int x, vf32 shade, vi32 wins[CANDIDATES])
{
    static const float distances[] = {0, 1, 1, 2};
    vf32 values[CANDIDATES];
    spread(shades[0], x, values);
    spread(shades[1], x, values + 2);
    vf32 least = vf32_abs(shade - values[0]);
    for (int i = 1; i < CANDIDATES; i++) {
        const vf32 score = vf32_abs(shade - values[i]) + distances[i];
        wins[i] = score < least;
        least = vf32_select(wins[i], score, least);
    }
}

KS_INLINE vf32 blend(const float *const rows[2], int x, vf32 chosen)
{
    static const float weights[] = {9, 3, 3, 1};
    vf32 values[CANDIDATES];
    spread(rows[0], x, values);
    spread(rows[1], x, values + 2);
    vf32 total = {0};
    vf32 sum = {0};
    for (int i = 0; i < CANDIDATES; i++) {
        const vf32 apart = values[i] - chosen;
        const vf32 weight =
            vf32_select(vf32_abs(apart) < KS_SAME_CELLS, vf32_splat(weights[i]), (vf32){0});
        total += weight;
        sum += weight * apart;
    }
    return chosen + sum / total;
}

static void enlarge_row(const ks_job *job, const ks_strip strips[PLANES], int y)
{
    const int width = job->outputs[0].shape.width;
    const float gain = *(const float *)job->inputs[GAIN].data;
    const float *grey = ks_image_row(&job->inputs[GREY], y);
    const float *rows[PLANES][2] = {0};
    for (int plane = 0; plane < PLANES; plane++)
        for (int i = 0; i < 2 && strips[plane].origin; i++)
            rows[plane][i] = ks_strip_row(&strips[plane], y / KS_CELL + i * (y % 2 ? 1 : -1));
    float *disparities = ks_image_row(&job->outputs[0], y);
    float *confidences = ks_present(&job->outputs[1]) ? ks_image_row(&job->outputs[1], y) : NULL;
    for (int x = 0; x < width; x += LANES32) {
        const vf32 level = vf32_load_part(grey + x, width - x);
        vi32 wins[CANDIDATES];
        choose(rows[SHADES], x, gain * level, wins);
        const vi32 known = vf32_is_finite(level) & vf32_is_finite(of_choice(rows[KNOWN], x, wins));
        const vf32 disparity = blend(rows[DENSE], x, of_choice(rows[DENSE], x, wins));
        vf32_store_part(disparities + x, vf32_select(known, disparity, vf32_splat(NAN)), width - x);
        if (confidences)
            vf32_store_part(confidences + x,
                            vf32_select(known, of_choice(rows[CONFIDENCE], x, wins), (vf32){0}),
                            width - x);
    }
}

KS_CPU_KERNEL(enlarge_cells)
{
    enum {
        ROWS = 8
    };
    const ks_shape cells = job->inputs[DENSE].shape;
    const int height = job->outputs[0].shape.height;
    const size_t strip_bytes = ks_round_up(ks_strip_bytes(cells.width, 1), KS_ALIGNMENT);
    const int threads = ks_job_threads(job, 3 * ks_shape_pixels(cells));
    const ks_per_thread scratch = ks_scratch_per_thread(job, threads, PLANES * strip_bytes);
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int top = 0; top < cells.height; top += ROWS) {
        ks_strip strips[PLANES] = {0};
        for (int plane = 0; plane < PLANES; plane++)
            if (ks_present(&job->inputs[plane]))
                strips[plane] = ks_strip_load_rows((char *)ks_mine(scratch) + plane * strip_bytes,
                                                   &job->inputs[plane], top, ROWS, 1);
        for (int y = KS_CELL * top; y < ks_min(KS_CELL * (top + ROWS), height); y++)
            enlarge_row(job, strips, y);
    }
}
