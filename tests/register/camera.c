/* What belongs to the camera: the stages that remove it, and the motion that is found beneath. */
#include "ops/register/stages.h"
#include "tests/register/pairs.h"
#include "tests/support/witness.h"

#include <string.h>

/* Noise of which the right half is nearly the same in each image. */
static void make_related(witness_size size, int count, ks_type type, ks_image inputs[])
{
    for (int i = 0; i < count; i++) {
        inputs[i] = noise_image((ks_shape){size.width, size.height, 1, type}, -90, 90, 1 + i);
        EACH_PIXEL (inputs, x, y) {
            if (i > 0 && 2 * x > size.width)
                set_sample(&inputs[i], x, y, 0,
                           sample(inputs, x, y, 0) + sample(&inputs[i], x, y, 0) / 3);
        }
    }
}

static void make_masked(witness_size size, const void *params, ks_image inputs[])
{
    make_related(size, 2, KS_I16, inputs);
    add_random_mask(&inputs[0], 0.1, 3);
    add_random_mask(&inputs[1], 0.1, 4);
}

static void make_planes(witness_size size, const void *params, ks_image inputs[])
{
    make_related(size, 2, KS_F32, inputs);
}

static void build_despike(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                          ks_resource outputs[])
{
    ks_stage_despike(graph, inputs, outputs);
}

static void despike_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    expect_despiked(inputs, expected);
}

static void build_mute(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                       ks_resource outputs[])
{
    ks_stage_mute(graph, inputs, outputs);
}

static void mute_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    expect_muted(inputs, expected);
}

static const int shift[2] = {-3, 2};
static const ks_vote_params grid = {{3, 2}, 2};

static void make_ballot(witness_size size, const void *params, ks_image inputs[])
{
    make_related(size, 4, KS_F32, inputs);
    inputs[4] = test_image((ks_shape){6, 1, 1, KS_F32});
    memcpy(inputs[4].data, (float[]){1, 0, shift[0], 0, 1, shift[1]}, sizeof(float[6]));
}

static void build_vote(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                       ks_resource outputs[])
{
    outputs[0] = ks_stage_vote(graph, inputs, inputs + 2, inputs[4], &grid);
}

static void vote_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const int width = inputs->shape.width / grid.cells[0];
    const int height = inputs->shape.height / grid.cells[1];
    EACH_PIXEL (expected, x, y) {
        const int cell[4] = {x / 4 * width, y * height, width, height};
        const ks_vote vote = expected_vote(inputs, cell, grid.row_step, shift);
        set_sample(expected, x, y, 0,
                   (float[]){vote.alike, vote.still, vote.moved, vote.muted}[x % 4]);
    }
}

typedef enum flaw {
    HOT_PIXELS,
    DUST,
    ROUND_FIELD,
    FLAWS
} flaw;

/* The scene's detail is some 10 strong, on a background of 1000. */
static void add_flaw(const ks_image *image, flaw kind)
{
    uint32_t state = 7;
    EACH_PIXEL (image, x, y) {
        const double radius = hypot(x - usual.width / 2.0, y - usual.height / 2.0);
        const double from_speck = hypot(x % 43 - 20, y % 37 - 15);
        double value = 900 + sample(image, x, y, 0);
        if (kind == HOT_PIXELS)
            value += next_random(&state) < 0.003 ? 60000 : 0;
        else if (kind == DUST)
            value *= 1 - 0.8 * exp(-from_speck * from_speck / 6);
        else
            value *= radius < 55;
        set_sample(image, x, y, 0, value);
    }
}

static pair flawed(pair images, flaw kind)
{
    add_flaw(&images.reference, kind);
    add_flaw(&images.moving, kind);
    return images;
}

static void follows_the_scene_and_not_the_camera(void **state)
{
    static const motion motions[] = {{11.3, -6.6, 0, 1}, {1.4, 0.7, 0, 1}, {0, 0, 0, 1}};
    for (flaw kind = 0; kind < FLAWS; kind++) {
        for (const motion *truth = motions; truth < motions + KS_COUNT(motions); truth++) {
            const pair images = flawed(make_pair(&usual, *truth), kind);
            assert_motion(registered(state_context(state), images, ks_register_defaults()), *truth,
                          0.15);
        }
    }
}

static void finds_a_turn_in_a_round_field(void **state)
{
    const motion truth = {3.5, -2.2, 40, 1};
    const pair images = flawed(make_pair(&usual, truth), ROUND_FIELD);
    assert_motion(registered(test_context(KS_DEVICE_CPU), images, with_model(KS_MODEL_RIGID)),
                  truth, 0.15);
}

static void does_not_match_hot_pixels_alone(void **state)
{
    pair images = make_pair(&usual, STILL);
    draw_scene(&(scene){usual.width, usual.height, 2, 1.3}, STILL, &images.moving);
    assert_false(
        registered(state_context(state), flawed(images, HOT_PIXELS), ks_register_defaults()).ok);
}

static void stays_with_the_background_when_a_part_moves(void **state)
{
    const pair images = make_pair(&(scene){256, 192, 1, 1.3}, STILL);
    const scene part = {70, 60, 2, 1.3};
    for (int i = 0; i < 2; i++) {
        const ks_image place = ks_image_crop(i ? &images.moving : &images.reference, 90 + 9 * i, 50,
                                             part.width, part.height);
        draw_scene(&part, STILL, &place);
    }
    assert_motion(registered(test_context(KS_DEVICE_CPU), images, ks_register_defaults()), STILL,
                  0.02);
}

int main(void)
{
    const witness_case cases[] = {
        {"despike", NULL, make_masked, build_despike, despike_oracle,
         .sizes = {{1, 1}, {3, 5}, {64, 1}, {1, 37}, {257, 131}}},
        {"mute",
         NULL,
         make_planes,
         build_mute,
         mute_oracle,
         {{2e-3}, {2e-3}},
         .sizes = {{2, 2}, {3, 5}, {257, 131}}},
        {"vote",
         NULL,
         make_ballot,
         build_vote,
         vote_oracle,
         {{1e-3}},
         .sizes = {{31, 20}, {257, 131}}},
    };
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(follows_the_scene_and_not_the_camera),
        cmocka_unit_test(finds_a_turn_in_a_round_field),
        ON_BOTH_DEVICES(does_not_match_hot_pixels_alone),
        cmocka_unit_test(stays_with_the_background_when_a_part_moves),
    };
    return run_witnesses(cases, KS_COUNT(cases)) | RUN_TESTS(tests);
}
