/* Finds a few patches of the left image in the right one, in both directions: see geometry.h. It
 * reads only the rows around each patch, so its cost does not grow with the image. */
#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"
#include "cpu_ref/stereo/geometry.h"

enum {
    WIDTH = 11,
    HEIGHT = 9,
    AREA = WIDTH * HEIGHT,
    OFFSETS = 2 * KS_PROBE_REACH + 1,
    STAGED_ROWS = OFFSETS + HEIGHT - 1,
};

#define LEAST_CORRELATION 0.8f
#define NOISE_FLOOR 0.02f /* of 1 - correlation: no match is trusted more than this */

typedef struct search {
    float patch[HEIGHT][WIDTH]; /* centred, and of norm 1 */
    float *rows;                /* of the right image */
    float *scores;              /* a row for each offset */
    ptrdiff_t pitch;
    int places;
} search;

static bool load_patch(const ks_job *job, int left, int top, search *s)
{
    float *values = s->patch[0];
    float mean = 0;
    float energy = 0;
    for (int j = 0; j < HEIGHT; j++)
        ks_load_grey(&job->inputs[0], &job->inputs[1], left, top + j, WIDTH, values + j * WIDTH);
    const float origin = values[0];
    for (int i = 0; i < AREA; i++)
        mean += values[i] - origin;
    for (int i = 0; i < AREA; i++) {
        values[i] = values[i] - origin - mean / AREA;
        energy += values[i] * values[i];
    }
    for (int i = 0; i < AREA; i++)
        values[i] /= sqrtf(energy);
    return energy > 0;
}

/* The correlations of a vector of places, at every offset. Levels count from a pixel in the middle
 * row, which keeps float sums accurate. */
static void correlate(const search *s, int place)
{
    const float *corner = s->rows + place;
    const vf32 origin = vf32_load(corner + STAGED_ROWS / 2 * s->pitch);
    vf32 levels[WIDTH][STAGED_ROWS];
    vf32 row_sums[STAGED_ROWS];
    vf32 row_squares[STAGED_ROWS];
    for (int j = 0; j < STAGED_ROWS; j++) {
        vf32 sum = {0};
        vf32 squares = {0};
        for (int i = 0; i < WIDTH; i++) {
            const vf32 level = levels[i][j] = vf32_load(corner + j * s->pitch + i) - origin;
            sum += level;
            squares = vf32_fma(level, level, squares);
        }
        row_sums[j] = sum;
        row_squares[j] = squares;
    }
    vf32 products[OFFSETS] = {0};
    for (int i = 0; i < WIDTH; i++) {
#pragma GCC unroll 1
        for (int j = 0; j < HEIGHT; j++) {
            const vf32 weight = vf32_splat(s->patch[j][i]);
            for (int offset = 0; offset < OFFSETS; offset++)
                products[offset] = vf32_fma(levels[i][offset + j], weight, products[offset]);
        }
    }
#pragma GCC unroll 13
    for (int offset = 0; offset < OFFSETS; offset++) {
        vf32 sum = {0};
        vf32 squares = {0};
        for (int j = offset; j < offset + HEIGHT; j++) {
            sum += row_sums[j];
            squares += row_squares[j];
        }
        const vf32 score = products[offset] / vf32_sqrt(squares - sum * sum * (1.0f / AREA));
        vf32_store(s->scores + offset * s->pitch + place,
                   vf32_select(vf32_is_finite(score), score, vf32_splat(-1)));
    }
}

/* Where the first of the highest scores lies. */
static ptrdiff_t score_all(const search *s)
{
    for (int place = 0; place < s->places; place += LANES32)
        correlate(s, place);
    float best = -1;
    ptrdiff_t best_at = 0;
    for (int offset = 0; offset < OFFSETS; offset++) {
        for (int place = 0; place < s->places; place += LANES32) {
            const ptrdiff_t at = offset * s->pitch + place;
            const vf32 scores = vf32_load(s->scores + at);
            for (unsigned better = vi32_bits(scores > best); better; better &= better - 1) {
                const ptrdiff_t candidate = at + __builtin_ctz(better);
                best_at = s->scores[candidate] > best ? candidate : best_at;
                best = s->scores[best_at];
            }
        }
    }
    return best_at;
}

/* The top of the quadric through the scores around the best. Its cross term keeps a slanted edge
 * from passing for a vertical offset. */
static void fit_peak(const search *s, ptrdiff_t at, ks_probe *probe)
{
    const int offset = (int)(at / s->pitch);
    const int place = (int)(at % s->pitch);
    const float *peak = s->scores + at;
    const ptrdiff_t down = s->pitch;
    if (*peak < LEAST_CORRELATION || offset == 0 || offset == OFFSETS - 1 || place == 0 ||
        place >= s->places - 1)
        return;
    const float slope_x = (peak[1] - peak[-1]) / 2;
    const float slope_y = (peak[down] - peak[-down]) / 2;
    const float bend_x = 2 * peak[0] - peak[1] - peak[-1];
    const float bend_y = 2 * peak[0] - peak[down] - peak[-down];
    const float twist = (peak[down - 1] + peak[1 - down] - peak[down + 1] - peak[-1 - down]) / 4;
    const float sharpness = bend_y - twist * twist / bend_x;
    const float shift = (slope_y - twist * slope_x / bend_x) / sharpness;
    if (sharpness > 0 && fabsf(shift) < 1) {
        probe->vertical = (float)(offset - KS_PROBE_REACH) + shift;
        probe->weight = sharpness / (1 - *peak + NOISE_FLOOR);
    }
}

static ks_probe probe_at(const ks_job *job, int index, search *s)
{
    const ks_probe_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    const int left =
        (shape.width - WIDTH) * (2 * (index % KS_PROBE_COLUMNS) + 1) / (2 * KS_PROBE_COLUMNS);
    const int top = KS_PROBE_REACH + (shape.height - STAGED_ROWS) *
                                         (2 * (index / KS_PROBE_COLUMNS) + 1) / (2 * KS_PROBE_ROWS);
    ks_probe probe = {(float)left + (WIDTH - 1) / 2.0f, (float)top + (HEIGHT - 1) / 2.0f};
    const int expected =
        (int)lrintf(params->offset + params->tilt * (probe.x - (float)shape.width / 2) +
                    params->stretch * (probe.y - (float)shape.height / 2));
    const int first_row = top + expected - KS_PROBE_REACH;
    /* One place more at each end, so that a peak at an end of the range has neighbours. */
    const int begin = ks_max(left - params->first - params->count, 0);
    s->places = ks_min(left - params->first + 1, shape.width - WIDTH) - begin + 1;
    if (shape.width < WIDTH || shape.height < STAGED_ROWS || first_row < 0 ||
        first_row + STAGED_ROWS > shape.height || s->places < 3 || !load_patch(job, left, top, s))
        return probe;

    const int loaded = s->places + WIDTH - 1;
    for (int j = 0; j < STAGED_ROWS; j++) {
        float *row = s->rows + j * s->pitch;
        ks_load_grey(&job->inputs[2], &job->inputs[3], begin, first_row + j, loaded, row);
        vf32_store(row + loaded, vf32_splat(NAN));
    }
    fit_peak(s, score_all(s), &probe);
    probe.vertical += (float)expected;
    return probe;
}

KS_CPU_KERNEL(probe_rows)
{
    const ks_probe_params *params = job->params;
    const ptrdiff_t pitch = (ptrdiff_t)ks_round_up(params->count + 2 + WIDTH + LANES32, LANES32);
    const int threads = ks_job_threads(job, 3e3 * params->count);
    const ks_per_thread rows =
        ks_scratch_per_thread(job, threads, sizeof(float) * STAGED_ROWS * pitch);
    const ks_per_thread scores =
        ks_scratch_per_thread(job, threads, sizeof(float) * OFFSETS * pitch);
    if (job->planning)
        return;
    ks_probe *probes = job->outputs[0].data;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 2)
    for (int i = 0; i < KS_PROBE_COLUMNS * KS_PROBE_ROWS; i++)
        probes[i] = probe_at(
            job, i, &(search){.rows = ks_mine(rows), .scores = ks_mine(scores), .pitch = pitch});
}
