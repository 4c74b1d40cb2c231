/* For each band and channel: the sum of squares and the extremes of the finite coefficients, and a
 * count of the others. A band is summed in slices of rows that do not depend on the threads. */
#include "cpu_ref/image/narrow.h"
#include "cpu_ref/simd.h"
#include "cpu_ref/wavelet/bands.h"

enum {
    SLICES = 16,
    /* In this many vectors, any number of channels comes round to the same lanes. */
    CYCLE = 3,
    CYCLE_SAMPLES = CYCLE * LANES32,
    /* Lanes move from float to double after this many terms, before rounding adds up. */
    FLOAT_TERMS = 256
};

typedef struct totals {
    double of[KS_BAND_STATISTICS][KS_MAX_CHANNELS];
} totals;

typedef struct lanes {
    vf32 of[KS_BAND_STATISTICS][CYCLE];
    int terms;
} lanes;

static const float initial[KS_BAND_STATISTICS] = {0, 0, INFINITY, -INFINITY};

static totals no_totals(void)
{
    totals none;
    for (int statistic = 0; statistic < KS_BAND_STATISTICS; statistic++)
        for (int channel = 0; channel < KS_MAX_CHANNELS; channel++)
            none.of[statistic][channel] = initial[statistic];
    return none;
}

static void reset_lanes(lanes *l)
{
    for (int statistic = 0; statistic < KS_BAND_STATISTICS; statistic++)
        for (int i = 0; i < CYCLE; i++)
            l->of[statistic][i] = vf32_splat(initial[statistic]);
    l->terms = 0;
}

static void combine(totals *all, int statistic, int channel, double value)
{
    double *total = &all->of[statistic][channel];
    if (statistic == KS_BAND_LOWEST)
        *total = value < *total ? value : *total;
    else if (statistic == KS_BAND_HIGHEST)
        *total = value > *total ? value : *total;
    else
        *total += value;
}

static void flush_lanes(lanes *l, int channels, totals *all)
{
    for (int statistic = 0; statistic < KS_BAND_STATISTICS; statistic++)
        for (int i = 0; i < CYCLE_SAMPLES; i++)
            combine(all, statistic, i % channels, l->of[statistic][i / LANES32][i % LANES32]);
    reset_lanes(l);
}

/* Up to one cycle of the `count` samples. */
KS_INLINE void add_cycle(lanes *l, const float *samples, int count)
{
    for (int i = 0; i < CYCLE && i * LANES32 < count; i++) {
        const vf32 value = vf32_load_part(samples + i * LANES32, count - i * LANES32);
        const vi32 present = vi32_iota() < count - i * LANES32;
        const vi32 finite = vf32_is_finite(value);
        const vf32 term = vf32_select(finite, value, (vf32){0});
        const vf32 candidate = vf32_select(finite & present, value, vf32_splat(NAN));
        l->of[KS_BAND_SUM_OF_SQUARES][i] += term * term;
        l->of[KS_BAND_UNKNOWN][i] += vf32_select(finite, (vf32){0}, vf32_splat(1));
        l->of[KS_BAND_LOWEST][i] = vf32_min(candidate, l->of[KS_BAND_LOWEST][i]);
        l->of[KS_BAND_HIGHEST][i] = vf32_max(candidate, l->of[KS_BAND_HIGHEST][i]);
    }
    l->terms++;
}

static totals sum_slice(const ks_image *coefficients, ks_band_area area, int slice)
{
    const int channels = coefficients->shape.channels;
    const int samples = area.width * channels;
    const int rows = ks_max(ks_divide_up(area.height, SLICES), SLICES);
    totals all = no_totals();
    lanes l;
    reset_lanes(&l);
    for (int y = slice * rows; y < ks_min((slice + 1) * rows, area.height); y++) {
        const float *row = ks_band_row(coefficients, area, y);
        for (int x = 0; x < samples; x += CYCLE_SAMPLES) {
            add_cycle(&l, row + x, samples - x);
            if (l.terms == FLOAT_TERMS)
                flush_lanes(&l, channels, &all);
        }
    }
    if (l.terms > 0)
        flush_lanes(&l, channels, &all);
    return all;
}

static void sum_bands(ks_job *job, bool transposed)
{
    const ks_image *coefficients = &job->inputs[0];
    const ks_image *table = &job->outputs[0];
    const ks_shape shape = coefficients->shape;
    const int bands = table->shape.height;
    totals *slices = ks_scratch(job, sizeof(totals) * bands * SLICES);
    if (job->planning)
        return;

#pragma omp parallel for schedule(dynamic) \
    num_threads(ks_job_threads(job, ks_band_pass_nanoseconds(shape)))
    for (int i = 0; i < bands * SLICES; i++)
        slices[i] =
            sum_slice(coefficients, ks_indexed_band(shape, i / SLICES, bands / 3), i % SLICES);

    for (int band = 0; band < bands; band++) {
        totals all = no_totals();
        float *row = ks_image_row(table, transposed ? ks_transposed_band(band, bands / 3) : band);
        for (int statistic = 0; statistic < KS_BAND_STATISTICS; statistic++)
            for (int channel = 0; channel < shape.channels; channel++) {
                for (int i = band * SLICES; i < (band + 1) * SLICES; i++)
                    combine(&all, statistic, channel, slices[i].of[statistic][channel]);
                row[statistic * shape.channels + channel] = (float)all.of[statistic][channel];
            }
    }
}

static void sum_transposed_bands(ks_job *job)
{
    sum_bands(job, true);
}

KS_CPU_KERNEL(band_statistics)
{
    if (ks_is_narrow(job->inputs[0].shape))
        ks_run_transposed(job, sum_transposed_bands, NULL);
    else
        sum_bands(job, false);
}
