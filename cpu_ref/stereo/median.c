/* The median of 5x5: see filters.h. Once the window's columns and then its rows are sorted, the
 * median is the middle of three: the greatest of the diagonal above the centre's, the median of the
 * centre's, and the least of the one below. Neighbours share their sorted columns, and the compiler
 * drops the comparisons whose results are not used. */
#include "cpu_ref/stereo/filters.h"
#include "cpu_ref/stereo/strip.h"

enum {
    SIDE = 5,
    RADIUS = 2
};

KS_INLINE void order(vf32 *low, vf32 *high)
{
    const vf32 least = vf32_min(*low, *high);
    *high = vf32_max(*low, *high);
    *low = least;
}

KS_INLINE void sort(vf32 v[SIDE])
{
    static const int pairs[][2] = {{0, 1}, {3, 4}, {2, 4}, {2, 3}, {0, 3},
                                   {0, 2}, {1, 4}, {1, 3}, {1, 2}};
#pragma GCC unroll 9
    for (int i = 0; i < KS_COUNT(pairs); i++)
        order(&v[pairs[i][0]], &v[pairs[i][1]]);
}

/* `ranks` has the columns' least values in its first row, their greatest in its last. */
KS_INLINE vf32 median_at(const float *ranks, ptrdiff_t pitch)
{
    vf32 m[SIDE][SIDE];
#pragma GCC unroll 5
    for (int rank = 0; rank < SIDE; rank++) {
        for (int i = 0; i < SIDE; i++)
            m[rank][i] = vf32_load(ranks + rank * pitch + i - RADIUS);
        sort(m[rank]);
    }
    vf32 diagonal[SIDE] = {m[0][4], m[1][3], m[2][2], m[3][1], m[4][0]};
    sort(diagonal);
    vf32 low = vf32_max(vf32_max(m[0][3], m[1][2]), vf32_max(m[2][1], m[3][0]));
    vf32 high = vf32_min(vf32_min(m[1][4], m[2][3]), vf32_min(m[3][2], m[4][1]));
    order(&low, &high);
    return vf32_max(low, vf32_min(diagonal[2], high));
}

static void filter_row(const ks_job *job, int y, float *ranks, ptrdiff_t pitch)
{
    const int width = job->inputs[0].shape.width;
    const float *rows[SIDE];
    for (int j = 0; j < SIDE; j++)
        rows[j] = ks_nearest_row(&job->inputs[0], y + j - RADIUS);
    for (int x = 0; x < width; x += LANES32) {
        vf32 column[SIDE];
        for (int j = 0; j < SIDE; j++)
            column[j] = vf32_load_part(rows[j] + x, width - x);
        sort(column);
        for (int rank = 0; rank < SIDE; rank++)
            vf32_store(ranks + rank * pitch + x, column[rank]);
    }
    for (int rank = 0; rank < SIDE; rank++)
        ks_repeat_ends(ranks + rank * pitch, width, RADIUS);

    const float *known = ks_present(&job->inputs[1]) ? ks_image_row(&job->inputs[1], y) : NULL;
    float *result = ks_image_row(&job->outputs[0], y);
    for (int x = 0; x < width; x += LANES32) {
        vf32 median = median_at(ranks + x, pitch);
        if (known)
            median = vf32_select(vf32_is_finite(vf32_load_part(known + x, width - x)), median,
                                 vf32_splat(NAN));
        vf32_store_part(result + x, median, width - x);
    }
}

KS_CPU_KERNEL(median)
{
    const ks_shape shape = job->inputs[0].shape;
    const ptrdiff_t pitch = ks_strip_pitch(shape.width, RADIUS);
    const int threads = ks_job_threads(job, ks_shape_pixels(shape));
    const ks_per_thread ranks = ks_scratch_per_thread(job, threads, sizeof(float) * SIDE * pitch);
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < shape.height; y++)
        filter_row(job, y, (float *)ks_mine(ranks) + LANES32, pitch);
}
