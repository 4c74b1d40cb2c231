/* The mean is kept up as layers arrive, mean += (sample - mean) weight / total, which leaves a lone
 * layer's samples exactly as they were. A strip of the result stays in the cache while each layer
 * passes over it through a ring of four rows. Channels stay interleaved throughout. */
#include "cpu_ref/stitch/blend.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

enum {
    STRIP_ROWS = 16,
    SCRATCH_ROWS = 2 * STRIP_ROWS + KS_BLEND_TAPS + 2,
};

typedef struct strip {
    int top, rows, channels;
    size_t pitch; /* of every row here, with room for the taps and a last whole vector */
    float *means, *totals;
    float *ring, *filtered, *ramp;
} strip;

static float distance_to_edge(const ks_layer_axis *axis, int at)
{
    return (float)ks_min(at - axis->start, axis->start + axis->length - 1 - at) + 0.5f;
}

/* `count` pixels from (x, y), with the image's edge repeated. Some of them lie inside. */
static void load_clamped(const ks_image *image, int x, int y, int count, float *row)
{
    const int channels = image->shape.channels;
    const int before = ks_max(-x, 0);
    const int inside = ks_min(count, image->shape.width - x) - before;
    ks_load_samples(image, x + before, ks_clamp(y, 0, image->shape.height - 1), inside,
                    row + before * channels);
    for (int i = before * channels - 1; i >= 0; i--)
        row[i] = row[i + channels];
    for (int i = (before + inside) * channels; i < count * channels; i++)
        row[i] = row[i - channels];
}

KS_INLINE vf32 apply_taps(const float taps[KS_BLEND_TAPS], const float *const rows[], int at)
{
    vf32 sum = taps[0] * vf32_load(rows[0] + at);
    for (int i = 1; i < KS_BLEND_TAPS; i++)
        sum = vf32_fma(vf32_splat(taps[i]), vf32_load(rows[i] + at), sum);
    return sum;
}

/* Adds `count` samples to the strip from `offset`. `rows` are those under the vertical taps. */
static void add_row(const strip *into, ks_layer layer, const float *const rows[], float height,
                    size_t offset, int count)
{
    const int channels = into->channels;
    float *filtered = into->filtered;
    for (int i = 0; i < count + (KS_BLEND_TAPS - 1) * channels; i += LANES32)
        vf32_store(filtered + i, apply_taps(layer.axes[1].taps, rows, i));

    const float *const columns[] = {filtered, filtered + channels, filtered + 2 * channels,
                                    filtered + 3 * channels};
    const float *nearest = rows[-layer.axes[1].first_tap] - layer.axes[0].first_tap * channels;
    const float *ramp = into->ramp;
    float *means = into->means + offset;
    float *totals = into->totals + offset;
    for (int i = 0; i < count; i += LANES32) {
        vf32 sample = apply_taps(layer.axes[0].taps, columns, i);
        sample = vf32_select(vf32_is_finite(sample), sample, vf32_load(nearest + i));
        const vf32 weight = height * vf32_load(ramp + i);
        const vi32 counts = vf32_is_finite(sample) & (weight > 0);
        const vf32 mean = vf32_load(means + i);
        const vf32 before = vf32_load(totals + i);
        const vf32 total = before + weight;
        vf32_store(means + i, vf32_select(counts, mean + (sample - mean) * (weight / total), mean));
        vf32_store(totals + i, vf32_select(counts, total, before));
    }
}

static void add_layer(const strip *into, int width, const ks_image *image, const ks_layer *layer)
{
    const ks_layer_axis *across = &layer->axes[0];
    const ks_layer_axis *down = &layer->axes[1];
    const int left = ks_max(across->start, 0);
    const int pixels = ks_min(across->start + across->length, width) - left;
    const int top = ks_max(down->start, into->top);
    const int bottom = ks_min(down->start + down->length, into->top + into->rows);
    if (pixels <= 0 || top >= bottom)
        return;
    const int channels = into->channels;
    for (int x = 0; x < pixels; x++)
        for (int i = 0; i < channels; i++)
            into->ramp[x * channels + i] = distance_to_edge(across, left + x);
    vf32_store(into->ramp + pixels * channels, vf32_splat(0));

    for (int y = top - (KS_BLEND_TAPS - 1); y < bottom; y++) {
        const float *rows[KS_BLEND_TAPS];
        for (int i = 0; i < KS_BLEND_TAPS; i++)
            rows[i] = into->ring + (y + i + KS_BLEND_TAPS) % KS_BLEND_TAPS * into->pitch;
        load_clamped(image, left + across->first_tap - across->image_start,
                     y + KS_BLEND_TAPS - 1 + down->first_tap - down->image_start,
                     pixels + KS_BLEND_TAPS - 1, (float *)rows[KS_BLEND_TAPS - 1]);
        if (y >= top)
            add_row(into, *layer, rows, distance_to_edge(down, y),
                    (y - into->top) * into->pitch + left * channels, pixels * channels);
    }
}

static void start_strip(const strip *into, const ks_image *earlier, ks_shape shape)
{
    memset(into->means, 0, into->rows * into->pitch * sizeof(float));
    memset(into->totals, 0, into->rows * into->pitch * sizeof(float));
    for (int i = 0; ks_present(earlier) && i < into->rows; i++) {
        const int y = into->top + i;
        ks_load_samples(earlier, 0, y, shape.width, into->means + i * into->pitch);
        ks_load_samples(earlier, 0, shape.height + y, shape.width, into->totals + i * into->pitch);
    }
}

static void finish_row(const ks_job *job, int y, float *means, const float *totals)
{
    const ks_blend_params *params = job->params;
    const ks_shape shape = params->shape;
    if (ks_present(&job->outputs[1])) {
        ks_store_samples(&job->outputs[1], 0, y, shape.width, means);
        ks_store_samples(&job->outputs[1], 0, shape.height + y, shape.width, totals);
    }
    if (!ks_present(&job->outputs[0]))
        return;
    const vf32 fill = vf32_splat(params->fill);
    for (int i = 0; i < shape.width * shape.channels; i += LANES32)
        vf32_store(means + i, vf32_select(vf32_load(totals + i) > 0, vf32_load(means + i), fill));
    ks_store_samples(&job->outputs[0], 0, y, shape.width, means);
}

KS_CPU_KERNEL(blend)
{
    const ks_blend_params *params = job->params;
    const ks_shape shape = params->shape;
    const size_t pitch =
        ks_round_up((size_t)(shape.width + KS_BLEND_TAPS) * shape.channels, LANES32) + LANES32;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape) * shape.channels *
                                                KS_BLEND_NANOSECONDS_PER_SAMPLE);
    const ks_per_thread scratch =
        ks_scratch_per_thread(job, threads, SCRATCH_ROWS * pitch * sizeof(float));
    if (job->planning)
        return;

#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int top = 0; top < shape.height; top += STRIP_ROWS) {
        strip rows = {top, ks_min(STRIP_ROWS, shape.height - top), shape.channels, pitch};
        rows.means = ks_mine(scratch);
        rows.totals = rows.means + STRIP_ROWS * pitch;
        rows.ring = rows.totals + STRIP_ROWS * pitch;
        rows.filtered = rows.ring + KS_BLEND_TAPS * pitch;
        rows.ramp = rows.filtered + pitch;
        start_strip(&rows, &job->inputs[KS_BLEND_LAYERS], shape);
        for (int i = 0; i < params->count; i++)
            add_layer(&rows, shape.width, &job->inputs[i], &params->layers[i]);
        for (int i = 0; i < rows.rows; i++)
            finish_row(job, top + i, rows.means + i * pitch, rows.totals + i * pitch);
    }
}
