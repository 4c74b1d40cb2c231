#include "tests/support/stereo_inputs.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEP_PENALTY = 12
};

typedef struct trial {
    ks_cost_params cost;
    int words;          /* of a signature */
    double mean, sigma; /* of grey levels */
    bool ranges, paths, upwards, direct;
    int vertical;
} trial;

/* With the dearest cost, it fits a byte. */
static int largest_jump(const trial *t)
{
    return t->cost.of_cells ? 160 : 80;
}

/* The right image is the left one moved by a few pixels, with some of it replaced. */
static void make_pair(witness_size size, const trial *t, ks_image pair[2])
{
    for (int side = 0; side < 2; side++)
        pair[side] = t->words
                         ? noise_image((ks_shape){size.width, size.height, t->words, KS_U32}, 0,
                                       UINT32_MAX, side + 1)
                         : whole_levels(size, t->mean - t->sigma, t->mean + t->sigma, side + 1);
    uint32_t seed = 3;
    EACH_PIXEL (pair, x, y) {
        const int from = x + t->cost.first + (x / 23 + y / 9) * 7 % t->cost.count;
        for (int c = 0;
             c < pair->shape.channels && is_inside(pair, from, y) && next_random(&seed) < 0.8; c++)
            set_sample(&pair[1], x, y, c, sample(&pair[0], from, y, c));
        if (!t->words && x > 60 && x < 75 && y > 30 && y < 45)
            set_sample(&pair[0], x, y, 0, t->mean); /* flat windows */
    }
    if (!t->words)
        punch_holes(&pair[1], 0.001, 4);
}

static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const trial *t = params;
    make_pair(size, t, inputs);
    if (t->paths)
        inputs[2] = noise_image((ks_shape){ks_divide_up(size.width, t->cost.of_cells ? KS_CELL : 1),
                                           size.height, 2, KS_U8},
                                STEP_PENALTY, largest_jump(t), 5);
    if (!t->ranges)
        return;
    inputs[2] = test_image((ks_shape){(size.width + 1) / 2, (size.height + 1) / 2, 1, KS_I32});
    uint32_t seed = 6;
    EACH_PIXEL (&inputs[2], x, y) {
        const int low = (x / 40 * 37 + y / 20 * 11 + (int)(4 * next_random(&seed))) % t->cost.count;
        const int length =
            (int)(next_random(&seed) < 0.002 ? t->cost.count : 12 * next_random(&seed));
        set_sample(&inputs[2], x, y, 0, low + 65536 * ks_min(low + length, t->cost.count - 1));
    }
}

static ks_block_params block_params(const trial *t, bool fragment)
{
    return (ks_block_params){t->cost,       t->vertical,          .weak_cost = 90,
                             .widening = 5, .rivals = !t->direct, t->direct,
                             fragment};
}

static ks_sgm_params sgm_params(const trial *t)
{
    return (ks_sgm_params){t->cost,
                           STEP_PENALTY,
                           largest_jump(t),
                           KS_BAND_ROWS / (t->cost.of_cells ? KS_CELL : 1),
                           .run_up = 9,
                           t->upwards,
                           .rivals = t->upwards};
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int fragment,
                  ks_resource outputs[])
{
    const trial *t = params;
    ks_resource ports[KS_MATCH_INPUTS] = {inputs[0], inputs[1], [KS_MATCH_GUIDE] = inputs[2]};
    for (int side = 0; side < 2 && !t->words; side++)
        ports[KS_LEFT_MOMENTS + side] = ks_stereo_moments(
            graph, &(ks_view){inputs[side], inputs[side]}, t->cost.radius, t->cost.measure);
    const ks_block_params blocks = block_params(t, fragment);
    const ks_sgm_params paths = sgm_params(t);
    outputs[0] = t->paths ? ks_stereo_semi_global_match(graph, ports, &paths)
                          : ks_stereo_block_match(graph, ports, &blocks);
}

static void expect(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const trial *t = params;
    const ks_block_params blocks = block_params(t, false);
    const ks_sgm_params paths = sgm_params(t);
    if (t->paths)
        oracle_semi_global_match(inputs, &inputs[2], &paths, expected);
    else
        oracle_block_match(inputs, t->ranges ? &inputs[2] : NULL, &blocks, expected);
}

#define CENSUS(radius, first, count)                              \
    {                                                             \
        KS_HAMMING, radius, first, count, 14, 12, 12 * 65536 / 25 \
    }
#define CELLS(first, count)                                   \
    {                                                         \
        KS_HAMMING, 0, first, count, 24, 12, .of_cells = true \
    }
#define TEMPLATE(first, count)          \
    {                                   \
        KS_HAMMING, 0, first, count, 40 \
    }
#define ZNCC(measure, radius, first, count, scale)                          \
    {                                                                       \
        measure, radius, first, count, (scale)*3 / 4, .zncc_scale = (scale) \
    }

static ks_match unpack_match(const ks_image *matches, int x, int y)
{
    const uint32_t words[] = {(uint32_t)sample(matches, x, y, 0),
                              (uint32_t)sample(matches, x, y, 1)};
    ks_match match;
    memcpy(&match, words, sizeof match);
    return match;
}

/* In steps of cost. Where another disparity has won, only the winners' costs can be compared. */
static double cost_error(const ks_image *actual, const ks_image *expected, int x, int y)
{
    const ks_match a = unpack_match(actual, x, y);
    const ks_match b = unpack_match(expected, x, y);
    if (a.index != b.index || a.vertical != b.vertical)
        return abs(a.cost - b.cost);
    return ks_max(ks_max(abs(a.cost - b.cost), abs(a.rival - b.rival)),
                  ks_max(abs(a.before - b.before), abs(a.after - b.after)));
}

/* Census is exact. A ZNCC cost whose root lies within a float's error of a half may round either
 * way, which changes about one match in ten thousand: by one step, or by one on each path. */
#define ROUNDING 1
#define ROUNDING_ON_PATHS 4
#define CASE(name, steps, ...)                               \
    name, &(trial){__VA_ARGS__}, make_inputs, build, expect, \
    {                                                        \
        {                                                    \
            0, 0, (steps) ? 0.001 : 0, steps, cost_error     \
        }                                                    \
    }
#define BOTH_FORMS .forms = {{"compute", false}, {"fragment", true}}
#define SMALL_SIZES .sizes = {{1, 1}, {3, 5}, {64, 1}, {1, 37}, {150, 70}}
#define USUAL_SIZES .sizes = {{1, 1}, {3, 5}, {257, 131}}

int main(void)
{
    const witness_case cases[] = {
        {CASE("census blocks", 0, CENSUS(2, -3, 9), 1), BOTH_FORMS, .sizes = STEREO_SIZES},
        {CASE("census blocks in ranges", 0, CENSUS(2, -20, 90), 1, .ranges = true), BOTH_FORMS,
         USUAL_SIZES},
        {CASE("census blocks in two dimensions", 0, CENSUS(1, 0, 10), 1, .ranges = true,
              .vertical = 2),
         BOTH_FORMS, SMALL_SIZES},
        {CASE("census blocks summed afresh", 0, CENSUS(3, 0, 1), 1, .direct = true), BOTH_FORMS,
         SMALL_SIZES},
        {CASE("templates over 300 disparities", 0, TEMPLATE(-150, 300), 4), BOTH_FORMS,
         .sizes = {{3, 5}, {170, 9}}},
        {CASE("ZNCC blocks", ROUNDING, ZNCC(KS_ZNCC_NARROW, 2, -5, 40, 255), 0, 128, 127, true),
         BOTH_FORMS, USUAL_SIZES},
        {CASE("ZNCC with sums that wrap", ROUNDING, ZNCC(KS_ZNCC_NARROW, 9, 0, 5, 255), 0, 200, 55,
              .direct = true),
         BOTH_FORMS, SMALL_SIZES},
        {CASE("ZNCC of faint 16-bit detail", ROUNDING, ZNCC(KS_ZNCC_WIDE, 3, 2, 7, 255), 0, 60000,
              20, .vertical = 1),
         BOTH_FORMS, SMALL_SIZES},
        {CASE("ZNCC of the largest window", ROUNDING, ZNCC(KS_ZNCC_WIDE, 15, 0, 4, 255), 0, 40000,
              25000),
         BOTH_FORMS, .sizes = {{3, 5}, {90, 50}}},
        {CASE("ZNCC over all of 16 bits, signed", ROUNDING, ZNCC(KS_ZNCC_WIDE, 2, 0, 6, 255), 0, 0,
              65535),
         BOTH_FORMS, .sizes = {{90, 50}}},
        {CASE("ZNCC beyond 16 bits, in doubles", ROUNDING, ZNCC(KS_ZNCC_FLOATING, 2, 2, 7, 255), 0,
              1e6, 3000),
         BOTH_FORMS, .sizes = {{3, 5}, {90, 50}}},
        {CASE("three paths", 0, CENSUS(0, -4, 20), 1, .paths = true), .sizes = STEREO_SIZES},
        {CASE("four paths", 0, CENSUS(0, 0, 65), 1, .paths = true, .upwards = true), SMALL_SIZES},
        {CASE("three paths of cells", 0, CELLS(-4, 70), 2, .paths = true), USUAL_SIZES},
        {CASE("four paths of cells, from the right", 0, CELLS(-130, 131), 2, .paths = true,
              .upwards = true),
         SMALL_SIZES},
        {CASE("paths over one disparity", 0, CENSUS(0, 2, 1), 1, .paths = true),
         .sizes = {{30, 5}}},
        {CASE("paths that fill their team", 0, CENSUS(0, -3, 64), 1, .paths = true,
              .upwards = true),
         .sizes = {{77, 67}}},
        {CASE("paths on the largest template", 0, TEMPLATE(-9, 41), 4, .paths = true,
              .upwards = true),
         .sizes = {{3, 5}, {61, 67}}},
        {CASE("paths that saturate", 0, {KS_HAMMING, 1, 0, 37, 14, 12, 65535}, 1, .paths = true,
              .upwards = true),
         .sizes = {{3, 5}, {61, 67}}},
        {CASE("paths over 192 disparities", 0, CENSUS(0, -60, 192), 1, .paths = true),
         .sizes = {{140, 5}}},
        {CASE("paths over 300 disparities", 0, TEMPLATE(-150, 300), 2, .paths = true,
              .upwards = true),
         .sizes = {{3, 5}, {170, 9}}},
        {CASE("paths on ZNCC", ROUNDING_ON_PATHS, ZNCC(KS_ZNCC_NARROW, 1, 0, 24, 32), 0, 128, 100,
              .paths = true, .upwards = true),
         SMALL_SIZES},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}
