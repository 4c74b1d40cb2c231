/* An image as a retry at a pair needs it.
 *
 *     grey    gain times the image's grey value. A pixel that has the value `fill`, as one of its
 *             four neighbours has too, is missing, and so is all within KS_FILL_REACH of it in x
 *             and in y, which resampling may have mixed with the fill.
 *     edges   sqrt(|gradient|^2 + (KS_RIDGE_WEIGHT Laplacian)^2) of the grey value under a 5x5
 * binomial, which has one crest at a step and at a thin line alike. It is missing where any of
 * those pixels is, or is outside.
 */
#include "cpu_ref/image/samples.h"
#include "cpu_ref/register/camera.h"
#include "cpu_ref/simd.h"

enum {
    BAND = 32,
    REACH = KS_FILL_REACH,
    HALO = REACH + 1,
    MARGIN = LANES32, /* of NaN on each side of a row; at least HALO */
};

/* A band of grey rows with HALO more above and below it. */
typedef struct band {
    float *rows; /* the first pixel of its first own row */
    ptrdiff_t pitch;
    int first, height, width;
} band;

static ptrdiff_t pitch_of(int width)
{
    return ks_round_up(width, LANES32) + 2 * MARGIN;
}

static size_t band_bytes(int width)
{
    return (BAND + 2 * HALO) * pitch_of(width) * sizeof(float);
}

static band load_band(const ks_image *source, const ks_image *mask, int first, float *memory)
{
    const ks_shape shape = source->shape;
    const ptrdiff_t pitch = pitch_of(shape.width);
    const band own = {memory + HALO * pitch + MARGIN, pitch, first,
                      ks_min(BAND, shape.height - first), shape.width};
    memset(memory, 0xff, band_bytes(shape.width)); /* NaN */
    for (int y = ks_max(-HALO, -first); y < ks_min(own.height + HALO, shape.height - first); y++)
        ks_load_grey(source, mask, 0, first + y, shape.width, own.rows + y * pitch);
    return own;
}

/* Into rows like the band's: NaN where there is fill within REACH across, and 0 elsewhere. */
static void mark_fill(const band *grey, float fill, float *marks)
{
    for (int y = -REACH; y < grey->height + REACH; y++) {
        float *row = marks + y * grey->pitch;
        float *unspread = row + grey->pitch;
        vf32_store(unspread - MARGIN, (vf32){0});
        for (int x = 0; x < grey->width; x += LANES32) {
            const float *at = grey->rows + y * grey->pitch + x;
            const vi32 beside = (vf32_load(at - 1) == fill) | (vf32_load(at + 1) == fill) |
                                (vf32_load(at - grey->pitch) == fill) |
                                (vf32_load(at + grey->pitch) == fill);
            vf32_store(unspread + x, (vf32)((vf32_load(at) == fill) & beside));
        }
        vf32_store(unspread + ks_round_up(grey->width, LANES32), (vf32){0});
        for (int x = 0; x < grey->width; x += LANES32) {
            vf32 sum = {0};
            for (int i = -REACH; i <= REACH; i++)
                sum += vf32_load(unspread + x + i);
            vf32_store(row + x, sum);
        }
    }
}

KS_CPU_KERNEL(grey)
{
    const ks_grey_params *params = job->params;
    const ks_shape shape = job->outputs->shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape) * KS_DETAIL_NANOSECONDS);
    const size_t bytes = band_bytes(shape.width);
    const ks_per_thread scratch = ks_scratch_per_thread(job, threads, 2 * bytes);
    if (job->planning)
        return;

#pragma omp parallel for schedule(static) num_threads(threads)
    for (int first = 0; first < shape.height; first += BAND) {
        const band grey = load_band(&job->inputs[0], &job->inputs[1], first, ks_mine(scratch));
        float *marks = grey.rows + bytes / sizeof(float);
        const int reach = isnan(params->fill) ? -1 : REACH;
        if (reach > 0)
            mark_fill(&grey, params->fill, marks);
        for (int y = 0; y < grey.height; y++) {
            for (int x = 0; x < shape.width; x += LANES32) {
                vf32 value = params->gain * vf32_load(grey.rows + y * grey.pitch + x);
                for (int i = -reach; i <= reach; i++)
                    value += vf32_load(marks + (y + i) * grey.pitch + x);
                vf32_store_part((float *)ks_image_row(job->outputs, first + y) + x, value,
                                shape.width - x);
            }
        }
    }
}

/* A binomial of five values, and its first and second derivatives; all times 16. */
typedef struct jet {
    vf32 level, slope, curve;
} jet;

KS_INLINE jet jet_of(vf32 a, vf32 b, vf32 c, vf32 d, vf32 e)
{
    return (jet){(a + e) + 4 * (b + d) + 6 * c, 2 * (e - a) + 4 * (d - b), 4 * ((a - c) + (e - c))};
}

KS_INLINE vf32 edge_at(const float *middle, ptrdiff_t pitch)
{
    jet rows[5];
#pragma GCC unroll 5
    for (int y = 0; y < 5; y++) {
        const float *at = middle + (y - 2) * pitch;
        rows[y] = jet_of(vf32_load(at - 2), vf32_load(at - 1), vf32_load(at), vf32_load(at + 1),
                         vf32_load(at + 2));
    }
#define DOWN(part) jet_of(rows[0].part, rows[1].part, rows[2].part, rows[3].part, rows[4].part)
    const vf32 across = DOWN(slope).level * (1.0f / 256);
    const vf32 down = DOWN(level).slope * (1.0f / 256);
    const vf32 ridge = (DOWN(curve).level + DOWN(level).curve) * (KS_RIDGE_WEIGHT / 256);
#undef DOWN
    return vf32_sqrt(across * across + down * down + ridge * ridge);
}

KS_CPU_KERNEL(edges)
{
    const ks_shape shape = job->outputs->shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape) * KS_DETAIL_NANOSECONDS);
    const ks_per_thread scratch = ks_scratch_per_thread(job, threads, band_bytes(shape.width));
    if (job->planning)
        return;

#pragma omp parallel for schedule(static) num_threads(threads)
    for (int first = 0; first < shape.height; first += BAND) {
        const band grey = load_band(&job->inputs[0], &job->inputs[1], first, ks_mine(scratch));
        for (int y = 0; y < grey.height; y++) {
            for (int x = 0; x < shape.width; x += LANES32)
                vf32_store_part((float *)ks_image_row(job->outputs, first + y) + x,
                                edge_at(grey.rows + y * grey.pitch + x, grey.pitch),
                                shape.width - x);
        }
    }
}
