/* The best quality against its formulas: groups, their two stages, and the blend for volumes. */
#include "cpu_ref/denoise/groups.h"
#include "ops/denoise/denoise.h"
#include "tests/oracles/wavelet.h"
#include "tests/support/witness.h"

#include <stdlib.h>
#include <string.h>

enum {
    SIDE = KS_BLOCK_SIDE,
    MEMBERS = KS_GROUP_MEMBERS
};

typedef struct setting {
    int frames, radius;
    float sigmas[KS_NOISE_SCALES];
    bool is_volume;
} setting;

typedef struct member {
    double distance;
    int x, y, frame;
} member;

typedef double group[MEMBERS][SIDE][SIDE];

static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const setting *s = params;
    inputs[0] = noise_image((ks_shape){size.width, size.height * s->frames, 1, KS_F32}, 0, 60, 3);
    for (int y = 0; y < inputs[0].shape.height; y++)
        for (int x = 0; x < size.width; x++)
            set_sample(&inputs[0], x, y, 0,
                       sample(&inputs[0], x, y, 0) + (x / 11 + y / s->frames / 9) % 2 * 150);
    inputs[1] = test_image((ks_shape){1, KS_NOISE_SCALES, 1, KS_F32});
    for (int scale = 0; scale < KS_NOISE_SCALES; scale++)
        set_sample(&inputs[1], 0, scale, 0, s->sigmas[scale]);
}

static ks_denoise_options options_for(const setting *s)
{
    ks_denoise_options options = ks_denoise_defaults();
    options.quality = KS_DENOISE_BEST;
    options.sigma = s->sigmas[0];
    options.levels = 1;
    return options;
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[])
{
    (void)form;
    const setting *s = params;
    const ks_denoise_options options = options_for(s);
    const ks_denoising job = {&options,  inputs[0].shape,           s->frames,
                              inputs[1], .is_volume = s->is_volume, .place = 1};
    outputs[0] = ks_graph_denoise_part(graph, inputs[0], KS_F32, &job);
}

static double *at(const ks_image *padded, const setting *s, member m, int x, int y)
{
    return (double *)ks_image_row(padded, (m.y + y) * s->frames + m.frame) + m.x + x;
}

/* By the leading bits of the distance, and then by the candidate's number. */
static int compare_members(const void *first, const void *second)
{
    const member *a = first;
    const member *b = second;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return ((a->frame - b->frame) * 1000 + a->y - b->y) * 1000 + a->x - b->x;
}

static double distance_between(const ks_image *padded, const setting *s, member a, member b)
{
    double sum = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        sum +=
            pow(*at(padded, s, a, i % SIDE, i / SIDE) - *at(padded, s, b, i % SIDE, i / SIDE), 2);
    return sum;
}

static void match(const ks_image *padded, const setting *s, member own, member members[])
{
    const int side = 2 * s->radius + 1;
    const double copy = KS_COPY_DISTANCE * 2 * SIDE * SIDE * pow(s->sigmas[0], 2);
    bool repeats = false;
    for (int i = 0; i < s->frames * side * side; i++) {
        member m = {0, own.x + i % side - s->radius, own.y + i / side % side - s->radius,
                    i / (side * side)};
        m.distance = distance_between(padded, s, m, own);
        if (i % (side * side) == 0) {
            const member here = {0, own.x, own.y, m.frame};
            const member before = {0, own.x, own.y, ks_max(m.frame - 1, 0)};
            repeats = fmin(distance_between(padded, s, here, own),
                           distance_between(padded, s, here, before)) < copy;
        }
        const bool in_place = m.x == own.x && m.y == own.y;
        const bool is_copy = repeats || m.distance < copy;
        int exponent;
        const double leading =
            floor(1024 * frexp(m.distance * (in_place ? KS_IN_PLACE_FACTOR : 1), &exponent));
        m.distance = m.frame == 0 && in_place ? -1
                     : m.frame && is_copy     ? INFINITY
                                              : ldexp(leading, exponent);
        members[i] = m;
    }
    qsort(members, s->frames * side * side, sizeof *members, compare_members);
}

/* Function k has steps of the width length / 2^ceil(log2(k + 1)). */
static double haar_basis(int length, int k, int place)
{
    const int count = k ? 1 << (int)log2(k) : 1;
    const int width = length / count;
    if (k && place / width != k - count)
        return 0;
    return (k && place % width >= width / 2 ? -1 : 1) / sqrt(width);
}

static void transform(group values, double (*basis)(int, int, int), bool inverse)
{
    const int lengths[] = {SIDE, SIDE, MEMBERS};
    const int steps[] = {1, SIDE, SIDE * SIDE};
    double *all = &values[0][0][0];
    for (int axis = 0; axis < 3; axis++) {
        const int length = lengths[axis];
        double matrix[MEMBERS][MEMBERS];
        double result[MEMBERS * SIDE * SIDE] = {0};
        for (int i = 0; i < length * length; i++)
            matrix[i / length][i % length] =
                (axis == 2 ? haar_basis : basis)(length, i / length, i % length);
        for (int i = 0; i < KS_COUNT(result); i++)
            for (int from = 0, to = i / steps[axis] % length; from < length; from++)
                result[i] += (inverse ? matrix[from][to] : matrix[to][from]) *
                             all[i + (from - to) * steps[axis]];
        memcpy(all, result, sizeof result);
    }
}

#define EACH_SAMPLE                    \
    for (int m = 0; m < MEMBERS; m++)  \
        for (int y = 0; y < SIDE; y++) \
            for (int x = 0; x < SIDE; x++)

static void filter(const setting *s, const ks_image *padded, const ks_image *pilot,
                   const member members[], const ks_image totals[2])
{
    group values;
    group guides;
    EACH_SAMPLE
    {
        values[m][y][x] = *at(padded, s, members[m], x, y);
        guides[m][y][x] = *at(pilot ? pilot : padded, s, members[m], x, y);
    }
    transform(values, pilot ? ks_dct_basis : haar_basis, false);
    transform(guides, pilot ? ks_dct_basis : haar_basis, false);
    double squares = 0;
    EACH_SAMPLE
    {
        const double sigma = s->sigmas[ks_max(x, y) >= 4 ? 0 : ks_max(x, y) >= 2 ? 1 : 2];
        const double ratio = pow(guides[m][y][x] / sigma, 2);
        const double gain = m + x + y == 0 ? 1
                            : pilot        ? ratio / (ratio + KS_WIENER_VARIANCE)
                                           : sqrt(ratio) > KS_HARD_THRESHOLD;
        values[m][y][x] *= gain;
        squares += gain * gain;
    }
    transform(values, pilot ? ks_dct_basis : haar_basis, true);
    EACH_SAMPLE
    {
        const double weight = ks_block_window[x] * ks_block_window[y] / squares;
        *at(&totals[0], s, members[m], x, y) += weight * values[m][y][x];
        *at(&totals[1], s, members[m], x, y) += weight;
    }
}

static ks_image stage(const setting *s, const ks_image *padded, const ks_image *pilot)
{
    ks_image totals[] = {test_image(padded->shape), test_image(padded->shape)};
    ks_image_fill_bytes(&totals[0], 0);
    ks_image_fill_bytes(&totals[1], 0);
    member members[1100];
    for (int y = s->radius; y + SIDE + s->radius <= padded->shape.height / s->frames; y += 4)
        for (int x = s->radius; x + SIDE + s->radius <= padded->shape.width; x += 4) {
            match(padded, s, (member){0, x, y}, members);
            filter(s, padded, pilot, members, totals);
        }
    for (int y = 0; y < padded->shape.height; y++)
        for (int x = 0; x < padded->shape.width; x++)
            set_sample(&totals[0], x, y, 0,
                       sample(&totals[0], x, y, 0) / sample(&totals[1], x, y, 0));
    ks_image_destroy(&totals[1]);
    return totals[0];
}

static void keep_local_mean(const ks_image *frames, const setting *s, const ks_image *result)
{
    const ks_denoise_options options = {1e12, KS_DENOISE_VISU, .spins = 1,
                                        .wavelet = KS_WAVELET_CDF53,
                                        .levels = ks_min(5, ks_dwt_max_levels(result->shape))};
    const int width = result->shape.width;
    ks_image noise = test_image(result->shape);
    ks_image mean = test_image(result->shape);
    for (int i = 0; i < width * result->shape.height; i++)
        set_sample(&noise, i % width, i / width, 0,
                   sample(frames, i % width, i / width * s->frames, 0) -
                       sample(result, i % width, i / width, 0));
    denoise_oracle(&noise, &options, &mean);
    for (int i = 0; i < width * result->shape.height; i++)
        set_sample(result, i % width, i / width, 0,
                   sample(result, i % width, i / width, 0) +
                       sample(&mean, i % width, i / width, 0));
    ks_image_destroy(&noise);
    ks_image_destroy(&mean);
}

/* Of three slices, whose middle one comes first. The second cosine is 0 there. */
static void blend_volume(const ks_image *slices, const setting *s, const ks_image *result)
{
    const double cosines[2][3] = {{1 / sqrt(3), 1 / sqrt(3), 1 / sqrt(3)},
                                  {-2 / sqrt(6), 1 / sqrt(6), 1 / sqrt(6)}};
    const ks_denoise_options options = options_for(s);
    const int width = result->shape.width;
    ks_image mixed = test_image(result->shape);
    ks_image shrunk = test_image(result->shape);
    for (int k = 0; k < 2; k++) {
        for (int i = 0; i < width * result->shape.height; i++) {
            double sum = 0;
            for (int z = 0; z < 3; z++)
                sum += cosines[k][z] * sample(slices, i % width, i / width * 3 + z, 0);
            set_sample(&mixed, i % width, i / width, 0, sum);
        }
        denoise_oracle(&mixed, &options, &shrunk);
        for (int i = 0; i < width * result->shape.height; i++)
            set_sample(result, i % width, i / width, 0,
                       sample(result, i % width, i / width, 0) / (k ? 1 : 2) +
                           cosines[k][0] * sample(&shrunk, i % width, i / width, 0) / 2);
    }
    ks_image_destroy(&mixed);
    ks_image_destroy(&shrunk);
}

static void oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const setting *s = params;
    const int width = expected[0].shape.width;
    const int height = expected[0].shape.height;
    ks_image padded = test_image((ks_shape){
        ks_max((int)ks_round_up(width, 4), SIDE) + 2 * s->radius,
        (ks_max((int)ks_round_up(height, 4), SIDE) + 2 * s->radius) * s->frames, 1, KS_F64});
    for (int y = 0; y < padded.shape.height; y++)
        for (int x = 0; x < padded.shape.width; x++)
            set_sample(
                &padded, x, y, 0,
                sample(&inputs[0], reflected(x - s->radius, width),
                       reflected(y / s->frames - s->radius, height) * s->frames + y % s->frames,
                       0));
    ks_image pilot = stage(s, &padded, NULL);
    ks_image result = stage(s, &padded, &pilot);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            set_sample(&expected[0], x, y, 0,
                       *at(&result, s, (member){0, s->radius, s->radius}, x, y));
    keep_local_mean(&inputs[0], s, &expected[0]);
    if (s->is_volume)
        blend_volume(&inputs[0], s, &expected[0]);
    ks_image_destroy(&padded);
    ks_image_destroy(&pilot);
    ks_image_destroy(&result);
}

/* The shaders' sums are in fixed point, and a near tie may choose another member. */
#define GROUPS(name, ...)                                                                      \
    {                                                                                          \
        name, &(const setting){__VA_ARGS__}, make_inputs, build, oracle,                       \
            .tolerances = {{.absolute = 0.02, .outliers = 0.02}}, .sizes = {{9, 8}, {66, 37}}, \
    }

int main(void)
{
    const witness_case cases[] = {
        GROUPS("one frame", 1, 12, {17, 17, 17}),
        GROUPS("five frames with grain", 5, 6, {12, 17, 25}),
        GROUPS("frames that seem to be copies", 3, 9, {30, 30, 30}),
        GROUPS("a volume", 3, 9, {17, 17, 17}, true),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}
