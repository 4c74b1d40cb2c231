/* Speckle removal: see filters.h. Regions are found by union-find over runs of connected pixels.
 * Vector comparisons give each row as bits, so the scalar work grows with the runs, not the pixels.
 */
#include "cpu_ref/simd.h"
#include "cpu_ref/stereo/filters.h"

enum {
    BAND_ROWS = 32
};

typedef struct regions {
    const ks_image *map;
    int size, words;
    float step;
    uint64_t *starts, *ends; /* for each row, a bit at the first and at the last pixel of a run */
    int32_t *first_run;      /* of each row */
    int32_t *parents;        /* of each run; a root holds minus its size, at most `size` */
} regions;

/* Bit i says that a[i] and b[i] are connected, for up to 64 pixels. */
KS_INLINE uint64_t connections(const regions *r, const float *a, const float *b, int count)
{
    uint64_t bits = 0;
    for (int i = 0; i < 64 && i < count; i += LANES32) {
        const vf32 step = vf32_load_part(a + i, count - i) - vf32_load_part(b + i, count - i);
        bits |= (uint64_t)vi32_bits(vf32_abs(step) <= r->step) << i;
    }
    return count < 64 ? bits & ((UINT64_C(1) << count) - 1) : bits;
}

static void find_runs(const regions *r, int y)
{
    const float *row = ks_image_row(r->map, y);
    const int width = r->map->shape.width;
    uint64_t carry = 0;
    for (int word = 0, x = 0; word < r->words; word++, x += 64) {
        const uint64_t known = connections(r, row + x, row + x, width - x);
        const uint64_t continues = connections(r, row + x, row + x + 1, width - x - 1);
        r->starts[(size_t)y * r->words + word] = known & ~(continues << 1 | carry);
        r->ends[(size_t)y * r->words + word] = known & ~continues;
        carry = continues >> 63;
    }
}

typedef struct bit_reader {
    const uint64_t *next, *end;
    uint64_t bits;
    int base;
} bit_reader;

KS_INLINE bit_reader read_row(const regions *r, const uint64_t *bits, int y)
{
    const uint64_t *row = bits + (size_t)y * r->words;
    return (bit_reader){row, row + r->words, 0, -64};
}

/* The position of the next bit, or -1. */
KS_INLINE int next_bit(bit_reader *reader)
{
    for (; !reader->bits; reader->base += 64) {
        if (reader->next == reader->end)
            return -1;
        reader->bits = *reader->next++;
    }
    const int position = reader->base + __builtin_ctzll(reader->bits);
    reader->bits &= reader->bits - 1;
    return position;
}

KS_INLINE int32_t root_of(const int32_t *parents, int32_t run)
{
    while (parents[run] >= 0)
        run = parents[run];
    return run;
}

/* The older root survives, so a large region keeps one root and chains stay short. */
KS_INLINE void unite(const regions *r, int32_t upper, int32_t lower)
{
    int32_t *parents = r->parents;
    const int32_t a = root_of(parents, upper);
    const int32_t b = root_of(parents, lower);
    if (a == b)
        return;
    const int32_t root = ks_min(a, b);
    const int32_t total = ks_max(parents[a] + parents[b], -r->size);
    parents[a] = parents[b] = parents[upper] = parents[lower] = root;
    parents[root] = total;
}

/* One union wherever a connection upwards joins a new pair of runs. */
static void join_to_row_above(const regions *r, int y)
{
    const float *row = ks_image_row(r->map, y);
    const float *above = ks_image_row(r->map, y - 1);
    const uint64_t *starts = r->starts + (size_t)y * r->words;
    const uint64_t *starts_above = starts - r->words;
    int32_t run = r->first_run[y] - 1;
    int32_t run_above = r->first_run[y - 1] - 1;
    uint64_t carry = 0;
    for (int word = 0, x = 0; word < r->words; word++, x += 64) {
        const uint64_t up = connections(r, row + x, above + x, r->map->shape.width - x);
        const uint64_t repeated = (up << 1 | carry) & ~starts[word] & ~starts_above[word];
        carry = up >> 63;
        for (uint64_t joins = up & ~repeated; joins; joins &= joins - 1) {
            const uint64_t so_far = joins ^ (joins - 1);
            unite(r, run_above + __builtin_popcountll(starts_above[word] & so_far),
                  run + __builtin_popcountll(starts[word] & so_far));
        }
        run += __builtin_popcountll(starts[word]);
        run_above += __builtin_popcountll(starts_above[word]);
    }
}

static void label_band(const regions *r, int top)
{
    int32_t run = top * r->map->shape.width;
    for (int y = top; y < ks_min(top + BAND_ROWS, r->map->shape.height); y++) {
        find_runs(r, y);
        r->first_run[y] = run;
        bit_reader starts = read_row(r, r->starts, y);
        bit_reader ends = read_row(r, r->ends, y);
        for (int x; (x = next_bit(&starts)) >= 0;)
            r->parents[run++] = x - next_bit(&ends) - 1;
        if (y > top)
            join_to_row_above(r, y);
    }
}

static void erase_row(const regions *r, int y, float *result)
{
    memcpy(result, ks_image_row(r->map, y), r->map->shape.width * sizeof *result);
    bit_reader starts = read_row(r, r->starts, y);
    bit_reader ends = read_row(r, r->ends, y);
    int32_t run = r->first_run[y];
    for (int x; (x = next_bit(&starts)) >= 0; run++) {
        const int last = next_bit(&ends);
        if (r->parents[root_of(r->parents, run)] > -r->size)
            for (; x <= last; x += LANES32)
                vf32_store_part(result + x, vf32_splat(NAN), last + 1 - x);
    }
}

KS_CPU_KERNEL(remove_speckles)
{
    const ks_shape shape = job->inputs[0].shape;
    const ks_speckle_params *params = job->params;
    regions r = {&job->inputs[0], .size = params->size, .step = params->step,
                 .words = ks_divide_up(shape.width, 64)};
    r.starts = ks_scratch(job, sizeof(uint64_t) * r.words * shape.height);
    r.ends = ks_scratch(job, sizeof(uint64_t) * r.words * shape.height);
    r.first_run = ks_scratch(job, sizeof(int32_t) * shape.height);
    r.parents = ks_scratch(job, sizeof(int32_t) * shape.width * shape.height);
    if (job->planning)
        return;
#pragma omp parallel num_threads(ks_job_threads(job, 2 * ks_shape_pixels(shape)))
    {
#pragma omp for
        for (int top = 0; top < shape.height; top += BAND_ROWS)
            label_band(&r, top);
#pragma omp single
        for (int top = BAND_ROWS; top < shape.height; top += BAND_ROWS)
            join_to_row_above(&r, top);
#pragma omp for
        for (int y = 0; y < shape.height; y++)
            erase_row(&r, y, ks_image_row(&job->outputs[0], y));
    }
}
