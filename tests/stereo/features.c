#include "tests/support/stereo_inputs.h"

typedef struct source {
    ks_type type;
    int channels, factor;
    bool whole;
    ks_meaning meaning;
} source;

static void make_source(witness_size size, const void *params, ks_image inputs[])
{
    const source *s = params;
    inputs[0] = noise_image((ks_shape){size.width, size.height, s->channels, s->type, s->meaning},
                            0, 255, 1);
    add_random_mask(&inputs[0], 0.2, 2);
    if (s->type == KS_F32) {
        punch_holes(&inputs[0], 0.1, 3);
        set_sample(&inputs[0], size.width / 2, size.height / 2, 0, -3.4e38);
    }
}

static void build_grey(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                       ks_resource outputs[])
{
    const source *s = params;
    outputs[0] = ks_stereo_grey(graph, inputs[0], s->factor, s->whole);
    outputs[1] = ks_stereo_gain(graph, inputs[0]);
}

static void expect_grey(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const source *s = params;
    oracle_grey(&inputs[0], s->factor, s->whole, &expected[0]);
    set_sample(&expected[1], 0, 0, 0, oracle_gain(&inputs[0]));
}

static void make_holed(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = whole_levels(size, 0, 40, 4);
    punch_holes(&inputs[0], 0.3, 5);
}

static void build_holed(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    outputs[0] = ks_stereo_patch(graph, inputs[0], false);
}

static void expect_holed(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_patch(&inputs[0], &expected[0]);
}

static const ks_penalties penalties = {16, {95, 120}, 2};

static void make_guided(witness_size size, const void *params, ks_image inputs[])
{
    const source *s = params;
    inputs[0] = noise_image((ks_shape){size.width, size.height, s->channels, s->type}, 100, 140, 8);
    inputs[1] = one_number(0.25);
    add_random_mask(&inputs[0], 0.03, 9);
}

static void build_guide(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    const source *s = params;
    const ks_view view = {ks_stereo_grey(graph, inputs[0], 1, false), .gain = inputs[1]};
    const ks_guide guide =
        ks_stereo_guide(graph, &view, s->channels > 1 ? inputs[0] : KS_NO_RESOURCE, s->factor);
    outputs[0] = guide.planes;
    outputs[1] = ks_stereo_penalties(graph, guide, &penalties);
}

static void expect_guide(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const source *s = params;
    ks_image guide = test_image(ks_shape_as(expected->shape, 1, KS_F32));
    oracle_guide(inputs, sample(&inputs[1], 0, 0, 0), s->factor, &guide);
    oracle_guide(inputs, sample(&inputs[1], 0, 0, 0), s->factor, &expected[0]);
    oracle_penalties(&guide, &penalties, &expected[1]);
    ks_image_destroy(&guide);
}

/* The second image only says which pixels are missing. */
static void make_levels(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = whole_levels(size, 0, 120, 6);
    inputs[1] = whole_levels(size, 0, 0, 0);
    inputs[2] = one_number(0.25);
    punch_holes(&inputs[1], 0.1, 7);
    EACH_PIXEL (&inputs[0], x, y)
        if (x > 50 && x < 90 && y > 30 && y < 70)
            set_sample(&inputs[0], x, y, 0, x == 70 && y == 50 ? 9 : 7); /* flat, but for a speck */
}

static void build_census(ks_graph *graph, const ks_resource inputs[], const void *radius, int form,
                         ks_resource outputs[])
{
    outputs[0] =
        ks_stereo_census(graph, &(ks_view){inputs[1], inputs[0], inputs[2]}, *(const int *)radius);
}

static void expect_census(const ks_image inputs[], const void *radius, const ks_image expected[])
{
    oracle_census(&inputs[0], sample(&inputs[2], 0, 0, 0), *(const int *)radius, expected);
    EACH_PIXEL (expected, x, y)
        if (isnan(level_at(&inputs[1], x, y)))
            set_sample(expected, x, y, 0, 256 * floor(sample(expected, x, y, 0) / 256));
}

static void build_cells(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    outputs[0] = ks_cell_census(graph, &(ks_view){inputs[1], inputs[0], inputs[2]});
}

static void expect_cells(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_cell_census(&inputs[0], &inputs[1], sample(&inputs[2], 0, 0, 0), expected);
}

#define GUIDE_CASE(name, ...)                                                 \
    {                                                                         \
        name, &(source){__VA_ARGS__}, make_guided, build_guide, expect_guide, \
            .sizes = STEREO_SIZES                                             \
    }

/* The gain's logarithms are summed in steps of 1/1024. */
#define GREY_CASE(name, tolerance, ...)                                     \
    {                                                                       \
        name, &(source){__VA_ARGS__}, make_source, build_grey, expect_grey, \
            {{tolerance}, {.relative = 0.0004}}, .sizes = STEREO_SIZES      \
    }
#define CENSUS_CASE(name, radius)                                                             \
    {                                                                                         \
        name, &(int){radius}, make_levels, build_census, expect_census, .sizes = STEREO_SIZES \
    }

int main(void)
{
    const witness_case cases[] = {
        GREY_CASE("grey of RGBA", 1e-4, KS_U8, 4, 1, .meaning.alpha = KS_YES),
        GREY_CASE("grey of RGB and a band", 1e-4, KS_U8, 4, 1),
        GREY_CASE("mean of two bands", 0, KS_U8, 2, 1),
        GREY_CASE("mean of three bands and alpha", 1e-4, KS_U16, 4, 1, .meaning.alpha = KS_YES),
        GREY_CASE("one of four bands", 0, KS_F32, 4, 1, .meaning.measured = KS_CHANNEL(2)),
        GREY_CASE("grey of floats", 0, KS_F32, 1, 1),
        GREY_CASE("whole halves", 0, KS_U8, 1, 2, true),
        GREY_CASE("eighths of RGB", 1e-3, KS_U16, 3, 8, .meaning.colour = KS_YES),
        {"patches", NULL, make_holed, build_holed, expect_holed, {{1e-5}}, .sizes = STEREO_SIZES},
        GUIDE_CASE("guide of grey pixels", KS_U16, 1, 1),
        GUIDE_CASE("guide of grey cells", KS_U8, 1, 2),
        GUIDE_CASE("guide of colours", KS_U8, 4, 1),
        GUIDE_CASE("guide of coloured cells", KS_U8, 3, 2),
        {"census of cells", NULL, make_levels, build_cells, expect_cells, .sizes = STEREO_SIZES},
        CENSUS_CASE("census 5x5", 2),
        CENSUS_CASE("census 7x7", 3),
        CENSUS_CASE("census 11x11", 5),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}
