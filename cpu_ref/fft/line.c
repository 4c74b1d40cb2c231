/* Mixed-radix decimation in time. A stage of radix R joins R transforms of length `span`:
 *
 *     X(j + k span) = sum over r of Y_r(j) exp(-2 pi i r j / (R span)) exp(-2 pi i r k / R)
 *
 * The first stage reads the input in order and scatters its results to digit-reversed places, so
 * the others work in place and the output is in order. Lanes never mix: there are no shuffles, and
 * a twiddle factor is one broadcast. */
#include "cpu_ref/fft/line.h"

#include "cpu_ref/simd/prefetch.h"

enum {
    CACHED_BYTES = 32 * 1024, /* the nearest cache, at its smallest */
};

/* How far a region has been fetched. */
typedef struct cursor {
    ks_fft_region left;
    ptrdiff_t at;
} cursor;

typedef struct line {
    const ks_fft_axis *axis;
    const ks_complex *table;
    ks_fft_source in;
    cursor read, written;
} line;

KS_INLINE vcomplex load_element(ks_fft_source source, ptrdiff_t n)
{
    const float *parts = (const float *)(source.first + n * source.stride);
    const vcomplex both = {vf32_load_once(parts), vf32_load_once(parts + LANES32)};
    if (source.sign == 0)
        return both;
    return (vcomplex){vf32_evens(both.re, both.im), source.sign * vf32_odds(both.re, both.im)};
}

/* As many bytes as `elements` have. */
KS_INLINE void fetch(cursor *region, int elements, bool writing)
{
    if (region->left.runs <= 0)
        return;
#pragma GCC unroll 4
    for (int i = 0; i < elements; i++) {
        const char *last = (const char *)region->left.first + region->at + sizeof(vcomplex) - 1;
        for (size_t back = 0; back < sizeof(vcomplex); back += KS_ALIGNMENT)
            writing ? prefetch_to_write(last - back) : __builtin_prefetch(last - back, 0, 2);
        region->at += sizeof(vcomplex);
        if (region->at >= region->left.bytes) {
            region->left.first = (const char *)region->left.first + region->left.stride;
            region->left.runs--;
            region->at = 0;
        }
    }
}

/* Counts through the places that the first stage's butterflies go to. */
typedef struct odometer {
    int digits[KS_FFT_MAX_STAGES];
    int steps[KS_FFT_MAX_STAGES];
    int place;
} odometer;

KS_INLINE void advance(odometer *counter, const ks_fft_axis *axis)
{
    for (int stage = axis->stages - 1; stage > 0; stage--) {
        counter->place += counter->steps[stage];
        if (++counter->digits[stage] < axis->radices[stage])
            return;
        counter->digits[stage] = 0;
        counter->place -= counter->steps[stage] * axis->radices[stage];
    }
}

KS_INLINE void first_stage(int radix, const ks_complex roots[], const ks_fft_axis *axis,
                           ks_fft_source in, vcomplex *out)
{
    odometer counter = {.steps = {1}};
    for (int stage = 1; stage < axis->stages; stage++)
        counter.steps[stage] = counter.steps[stage - 1] * axis->radices[stage - 1];
    const ptrdiff_t count = axis->padded / radix;
    for (int j = 0; j < count; j++) {
        vcomplex x[LARGEST_RADIX];
#pragma GCC unroll 8
        for (int r = 0; r < radix; r++)
            x[r] = load_element(in, j + r * count);
        butterfly(radix, roots, x);
#pragma GCC unroll 8
        for (int k = 0; k < radix; k++)
            out[counter.place + k] = x[k];
        advance(&counter, axis);
    }
}

KS_INLINE void later_stage(int radix, bool fetching, const ks_complex roots[], line *task,
                           ptrdiff_t span, vcomplex *data, int length)
{
    const ks_complex *table = task->table;
    const ptrdiff_t blocks = task->axis->padded / (radix * (int)span);
    cursor read = task->read;
    cursor written = task->written;
    for (vcomplex *block = data; block < data + length; block += radix * span) {
        for (ptrdiff_t j = 0; j < span; j++) {
            vcomplex x[LARGEST_RADIX];
            x[0] = (vcomplex){block[j].re, block[j].im};
#pragma GCC unroll 8
            for (int r = 1; r < radix; r++)
                x[r] = vc_multiply(block[j + r * span], vc_splat(table[r * j * blocks]));
            butterfly(radix, roots, x);
#pragma GCC unroll 8
            for (int k = 0; k < radix; k++)
                block[j + k * span] = x[k];
            if (fetching) {
                fetch(&read, radix / 2, false);
                fetch(&written, radix / 2, true);
            }
        }
    }
    task->read = read;
    task->written = written;
}

KS_INLINE void run_radix(int radix, line *task, int span, vcomplex *data, int length)
{
    ks_complex roots[LARGEST_RADIX];
#pragma GCC unroll 8
    for (int n = 0; n < radix; n++)
        roots[n] = task->table[n * (task->axis->padded / radix)];
    if (span == 1 && task->in.sign == 0) /* a constant spares each load its test */
        first_stage(radix, roots, task->axis, (ks_fft_source){task->in.first, task->in.stride},
                    data);
    else if (span == 1)
        first_stage(radix, roots, task->axis, task->in, data);
    else if (task->read.left.runs > 0 || task->written.left.runs > 0)
        later_stage(radix, true, roots, task, span, data, length);
    else
        later_stage(radix, false, roots, task, span, data, length);
}

/* On `length` elements, which for the first stage are the whole line. */
static void run_stage(int radix, line *task, int span, vcomplex *data, int length)
{
    if (radix == 8)
        run_radix(8, task, span, data, length);
    else if (radix == 7)
        run_radix(7, task, span, data, length);
    else if (radix == 5)
        run_radix(5, task, span, data, length);
    else if (radix == 4)
        run_radix(4, task, span, data, length);
    else if (radix == 3)
        run_radix(3, task, span, data, length);
    else
        run_radix(2, task, span, data, length);
}

/* The stages from the second to `last`, whose transforms are `span` long. A part of the line goes
 * through as many of them as it can while it is in the nearest cache. */
static void run_later_stages(line *task, int last, int span, vcomplex *data, int length)
{
    if (last < 1)
        return;
    const int radix = task->axis->radices[last];
    const int part = length * sizeof *data > CACHED_BYTES ? span / radix : length;
    for (int at = 0; last > 1 && at < length; at += part)
        run_later_stages(task, last - 1, span / radix, data + at, part);
    run_stage(radix, task, span / radix, data, length);
}

static void transform_padded(line *task, vcomplex *out)
{
    const ks_fft_axis *axis = task->axis;
    if (axis->stages == 0)
        out[0] = load_element(task->in, 0);
    else
        run_stage(axis->radices[0], task, 1, out, axis->padded);
    run_later_stages(task, axis->stages - 1, axis->padded, out, axis->padded);
}

static void convolve(line *task, vcomplex *out, vcomplex *spare)
{
    const ks_fft_axis *axis = task->axis;
    const ks_complex *chirp = task->table + axis->padded;
    const ks_complex *filter = chirp + axis->length;
    vcomplex *before = spare;
    vcomplex *after = spare + axis->padded;
    for (int n = 0; n < axis->length; n++)
        before[n] = vc_multiply(load_element(task->in, n), vc_splat(chirp[n]));
    memset(before + axis->length, 0, (axis->padded - axis->length) * sizeof *before);
    task->in = ks_fft_array(before);
    transform_padded(task, after);
    for (int k = 0; k < axis->padded; k++)
        before[k] = vc_conjugate(vc_multiply(after[k], vc_splat(filter[k])));
    transform_padded(task, after);
    for (int k = 0; k < axis->length; k++)
        out[k] = vc_multiply(vc_conjugate(after[k]), vc_splat(chirp[k]));
}

void ks_fft_line(const ks_fft_axis *axis, const ks_complex *table, ks_fft_source in, vcomplex *out,
                 vcomplex *spare, const ks_fft_ahead *ahead)
{
    line task = {axis, table, in};
    if (ahead) {
        task.read.left = ahead->read;
        task.written.left = ahead->written;
    }
    if (ks_fft_is_convolution(axis))
        convolve(&task, out, spare);
    else
        transform_padded(&task, out);
}
