/* Selection by radix. Magnitudes are in the order of their bits, so a histogram of the leading
 * digit finds the answer's leading digit, one of the next digit among those that share it finds the
 * next, and so on. */
#include "cpu_ref/wavelet/rank.h"

#include "cpu_ref/simd.h"

enum {
    DIGIT_BITS = 11,
    BINS = 1 << DIGIT_BITS,
    FIRST_SHIFT = 2 * DIGIT_BITS,
    NOT_FINITE = 0x7f800000 >> FIRST_SHIFT /* the first leading digit of infinity and NaN */
};

typedef struct search {
    const ks_image *magnitudes;
    int top, rows;
    uint32_t found; /* the answer's digits above `shift` */
    int shift;
} search;

static void count_row(const search *s, int y, uint64_t histogram[BINS])
{
    const uint32_t *bits = ks_image_row(s->magnitudes, y);
    const int count = s->magnitudes->shape.width * s->magnitudes->shape.channels;
    if (s->shift == FIRST_SHIFT) {
        for (int i = 0; i < count; i++)
            histogram[bits[i] >> FIRST_SHIFT]++;
        return;
    }
    for (int i = 0; i < count; i += LANES32) {
        const vu32 leading = vu32_load_part(bits + i, count - i) >> (s->shift + DIGIT_BITS);
        const vi32 matching = (leading == s->found) & (vi32_iota() < count - i);
        /* A bit for each byte: keep one for each lane. */
        uint64_t lanes = vi8_bits((vi8)matching) & UINT64_C(0x1111111111111111);
        for (; lanes; lanes &= lanes - 1)
            histogram[bits[i + __builtin_ctzll(lanes) / 4] >> s->shift & (BINS - 1)]++;
    }
}

/* Leaves the sum in the first thread's histogram. */
static void count_digits(const search *s, int threads, ks_per_thread histograms)
{
    uint64_t *total = (uint64_t *)histograms.first;
    memset(total, 0, histograms.stride * threads);
#pragma omp parallel for num_threads(threads)
    for (int y = s->top; y < s->top + s->rows; y++)
        count_row(s, y, ks_mine(histograms));
    for (int thread = 1; thread < threads; thread++)
        for (int bin = 0; bin < BINS; bin++)
            total[bin] += total[thread * BINS + bin];
}

/* From the leading digits; 0 if there is nothing to rank. */
static uint64_t wanted_place(const ks_rank_params *params, const uint64_t histogram[BINS])
{
    uint64_t count = 0;
    for (int bin = 0; bin < NOT_FINITE; bin++)
        count += histogram[bin];
    if (params->without_zeros && 2 * histogram[0] <= count)
        count -= histogram[0];
    return count ? (uint64_t)fmax(floor(params->fraction * (double)count + 0.5), 1) : 0;
}

static uint32_t find_rank(search s, const ks_rank_params *params, int threads,
                          ks_per_thread histograms)
{
    const uint64_t *histogram = (const uint64_t *)histograms.first;
    uint64_t place = 0;
    for (s.shift = FIRST_SHIFT; s.shift >= 0; s.shift -= DIGIT_BITS) {
        count_digits(&s, threads, histograms);
        int bin = BINS - 1;
        if (s.shift == FIRST_SHIFT) {
            place = wanted_place(params, histogram);
            bin = NOT_FINITE - 1;
        }
        if (place == 0)
            return 0;
        for (; histogram[bin] < place; bin--)
            place -= histogram[bin];
        s.found = s.found << DIGIT_BITS | bin;
    }
    return s.found;
}

KS_CPU_KERNEL(rank)
{
    const ks_image *magnitudes = &job->inputs[0];
    const int shares = job->outputs[0].shape.width;
    const double samples = ks_shape_pixels(magnitudes->shape) * magnitudes->shape.channels / shares;
    const int threads = ks_job_threads(job, samples * KS_RANK_NANOSECONDS_PER_SAMPLE / 3);
    const ks_per_thread histograms = ks_scratch_per_thread(job, threads, BINS * sizeof(uint64_t));
    if (job->planning)
        return;
    const int rows = magnitudes->shape.height / shares;
    for (int share = 0; share < shares; share++) {
        const search s = {magnitudes, share * rows, rows};
        const uint32_t bits = find_rank(s, job->params, threads, histograms);
        memcpy((float *)job->outputs[0].data + share, &bits, sizeof bits);
    }
}
