/* The colour-weighted median: see filters.h. Most pixels lie on smooth surfaces and need no
 * weights; of the rest, most agree with the median, which two sums show without finding it. */
#include "cpu_ref/image/samples.h"
#include "cpu_ref/stereo/filters.h"
#include "cpu_ref/stereo/strip.h"

enum {
    SIDE = 2 * KS_GUIDE_RADIUS + 1,
    NEIGHBOURS = SIDE * SIDE,
    MARGIN = KS_GUIDE_RADIUS * KS_GUIDE_SPACING,
    COLOURS = 3,
};

typedef struct neighbourhood {
    ptrdiff_t offsets[NEIGHBOURS];
    ptrdiff_t plane; /* from the strip of disparities to that of each colour */
    int colours;
    float scale;
} neighbourhood;

KS_INLINE vf32 add_where(vi32 condition, vf32 sum, vf32 term)
{
    return sum + (vf32)((vi32)term & condition);
}

static void load_colours(const ks_job *job, const ks_strip *strip, const neighbourhood *around,
                         float *samples)
{
    const ks_image *image = &job->inputs[1];
    const int channels = image->shape.channels;
    for (int y = strip->top - MARGIN; y < strip->bottom + MARGIN; y++) {
        const float *grey = ks_nearest_row(&job->inputs[2], y);
        ks_load_samples(image, 0, ks_clamp(y, 0, image->shape.height - 1), strip->width, samples);
        for (int c = 0; c < around->colours; c++) {
            float *restrict row = ks_strip_row(strip, y) + (c + 1) * around->plane;
            for (ptrdiff_t x = 0; x < strip->width; x++)
                row[x] = isnan(grey[x]) ? NAN : samples[x * channels + c];
            ks_repeat_ends(row, strip->width, MARGIN);
        }
    }
}

KS_INLINE vf32 weight_of(const float *centre, const neighbourhood *around, int n, int colours)
{
    vf32 distance = {0};
    for (int c = 1; c <= colours; c++) {
        const float *colour = centre + c * around->plane;
        distance = vf32_max(distance,
                            vf32_abs(vf32_load(colour + around->offsets[n]) - vf32_load(colour)));
    }
    const vf32 likeness = vf32_max(1 - distance * around->scale, (vf32){0});
    const vf32 square = likeness * likeness;
    return vf32_from_i32(__builtin_convertvector(256 * square * square, vi32));
}

/* The least value with half of the weight at or below it. Each round halves the interval and moves
 * its ends onto values, so it ends on the median itself. */
static vf32 find_median(const vf32 values[], const vf32 weights[], vf32 half, vf32 low, vf32 high)
{
    while (vi32_bits(low < high)) {
        const vf32 halfway = 0.5f * (low + high);
        const vf32 middle = vf32_select(halfway < high, halfway, low);
        vf32 weight = {0};
        vf32 below = low;
        vf32 above = high;
        for (int n = 0; n < NEIGHBOURS; n++) {
            const vi32 is_below = values[n] <= middle;
            weight = add_where(is_below, weight, weights[n]);
            below = vf32_max(below, vf32_select(is_below, values[n], low));
            above = vf32_min(above, vf32_select(is_below, high, values[n]));
        }
        const vi32 open = low < high;
        high = vf32_select(open & (weight >= half), below, high);
        low = vf32_select(open & (weight < half), above, low);
    }
    return low;
}

KS_INLINE vf32 filter_at(const float *centre, const neighbourhood *around, int colours)
{
    const vf32 own = vf32_load(centre);
    vf32 values[NEIGHBOURS];
    vf32 least = own;
    vf32 greatest = own;
    for (int n = 0; n < NEIGHBOURS; n++) {
        values[n] = vf32_load(centre + around->offsets[n]);
        least = vf32_min(least, values[n]);
        greatest = vf32_max(greatest, values[n]);
    }
    if (!vi32_bits((least < own - 1) | (greatest > own + 1)))
        return own;

    vf32 weights[NEIGHBOURS];
    vf32 total = {0};
    vf32 lower = {0};
    vf32 higher = {0};
    for (int n = 0; n < NEIGHBOURS; n++) {
        weights[n] = weight_of(centre, around, n, colours);
        total += weights[n];
        lower = add_where(values[n] < own - 1, lower, weights[n]);
        higher = add_where(values[n] > own + 1, higher, weights[n]);
    }
    const vf32 half = 0.5f * total;
    const vi32 outvoted = (total > 0) & ((lower >= half) | (higher > half));
    return find_median(values, weights, half, vf32_select(outvoted, least, own),
                       vf32_select(outvoted, greatest, own));
}

KS_CPU_KERNEL(guided_median)
{
    const ks_shape shape = job->inputs[1].shape;
    const size_t plane_bytes = ks_strip_bytes(shape.width, MARGIN);
    const int threads = ks_job_threads(job, 20 * ks_shape_pixels(shape));
    const ks_per_thread strips = ks_scratch_per_thread(job, threads, (1 + COLOURS) * plane_bytes);
    const ks_per_thread samples =
        ks_scratch_per_thread(job, threads, sizeof(float) * shape.width * shape.channels);
    if (job->planning)
        return;
    neighbourhood around = {
        .plane = (ptrdiff_t)(plane_bytes / sizeof(float)),
        .colours = shape.channels >= COLOURS ? COLOURS : 1,
        .scale = *(const float *)job->inputs[3].data * (1 / KS_GUIDE_STEPS),
    };
    for (int n = 0; n < NEIGHBOURS; n++)
        around.offsets[n] =
            (n / SIDE * KS_GUIDE_SPACING - MARGIN) * ks_strip_pitch(shape.width, MARGIN) +
            n % SIDE * KS_GUIDE_SPACING - MARGIN;

#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int top = 0; top < shape.height; top += KS_STRIP_ROWS) {
        const ks_strip strip = ks_strip_load(ks_mine(strips), &job->inputs[0], top, MARGIN);
        load_colours(job, &strip, &around, ks_mine(samples));
        for (int y = top; y < strip.bottom; y++) {
            float *result = ks_image_row(&job->outputs[0], y);
            for (int x = 0; x < shape.width; x += LANES32) {
                const float *centre = ks_strip_row(&strip, y) + x;
                const vf32 filtered = around.colours == 1 ? filter_at(centre, &around, 1)
                                                          : filter_at(centre, &around, COLOURS);
                vf32_store_part(result + x, filtered, shape.width - x);
            }
        }
    }
}
