/* The stages that take records from an earlier one. The records come from tables here. Where a
 * stage estimates, its oracle is the motion that the scene was drawn with. */
#include "ops/register/stages.h"
#include "tests/register/records.h"
#include "tests/support/witness.h"

static ks_resource estimate_of(ks_graph *graph, motion m)
{
    const double angle = m.angle * M_PI / 180;
    const ks_estimate estimate = {m.scale * cos(angle), m.scale * sin(angle), m.dx, m.dy, 3, 0.5f};
    return records(graph, &estimate, sizeof estimate);
}

static void make_noise(witness_size size, const void *params, ks_image inputs[])
{
    (void)params;
    inputs[0] = noise_image((ks_shape){size.width, size.height, 1, KS_F32}, -1, 1, 1);
}

static const motion guesses[KS_GUESSES] = {
    {0, 0, 0, 1}, {0, 0, 31, 0.8}, {0, 0, 211, 0.8}, {0, 0, 170, 1.9}, {0, 0, 350, 1.9}};
static const int border[2] = {2, 1};

static ks_planes turned_planes(ks_shape shape)
{
    return (ks_planes){shape.width + 5, shape.height + 2, 1, KS_GUESSES};
}

/* `params` says whether the second guess has a list of its own. */
static void build_turn(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                       ks_resource outputs[])
{
    (void)form;
    const ks_peak first = {-log(0.8), 31, 9};
    const ks_peak second = {-log(1.9), 170, 5};
    const ks_peak lists[2][KS_PEAKS] = {{first, params ? first : second}, {second}};
    const ks_resource peaks[2] = {records(graph, lists[0], sizeof lists[0]),
                                  params ? records(graph, lists[1], sizeof lists[1])
                                         : KS_NO_RESOURCE};
    const ks_turn_params turn = {
        whole(inputs->shape), turned_planes(inputs->shape), {border[0], border[1]}, M_PI / 180, 1};
    outputs[0] = ks_stage_turn(graph, NULL, inputs[0], peaks, &turn, &outputs[1]);
}

static void turn_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    (void)params;
    for (int i = 0; i < KS_GUESSES; i++) {
        const ks_image plane = ks_plane(expected, turned_planes(inputs->shape), i);
        const double angle = guesses[i].angle * M_PI / 180;
        expect_turned(inputs, guesses[i], border, &plane);
        set_row(&expected[1], i,
                (double[]){guesses[i].scale * cos(angle), guesses[i].scale * sin(angle)}, 2);
    }
}

static void build_soften(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    (void)form;
    const ks_resource estimate = estimate_of(graph, *(const motion *)params);
    for (int i = 0; i < 2; i++)
        outputs[i] = ks_stage_soften(graph, NULL, inputs[0], estimate,
                                     &(ks_soften_params){whole(inputs->shape), i == 1});
}

static void soften_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const double square = pow(((const motion *)params)->scale, 2);
    const double sampled = KS_DETAIL_VARIANCE + KS_SAMPLING_VARIANCE;
    expect_softened(inputs, fmax(sampled / square - KS_DETAIL_VARIANCE, 0), &expected[0]);
    expect_softened(inputs, fmax(KS_DETAIL_VARIANCE * square - sampled, 0), &expected[1]);
}

/* Noise, and the same moved by (-2/3, 1/4) of its size with other noise around it. */
static void make_wrapped_pair(witness_size size, const void *params, ks_image inputs[])
{
    (void)params;
    for (int i = 0; i < 2; i++) /* with a mean, so that every candidate correlates a little */
        inputs[i] = noise_image((ks_shape){size.width, size.height, 1, KS_F32}, -1, 1.35, i + 1);
    for (int y = size.height / 4; y < size.height; y++)
        for (int x = 0; x < size.width / 3; x++)
            set_sample(&inputs[1], x, y, 0,
                       sample(inputs, x + size.width * 2 / 3, y - size.height / 4, 0));
}

/* The true peak is the lower of two, and needs one wrap. Its height is its weakest test. */
static void build_choose(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    (void)params;
    (void)form;
    const int width = inputs->shape.width;
    const int height = inputs->shape.height;
    const ks_peak peaks[KS_PEAKS] = {{-5, -7, 4, 2},
                                     {0.25f - width * 2 / 3.0f, height * -3 / 4.0f, 3.3f}};
    const ks_choose_params choose = {whole(inputs->shape),
                                     whole(inputs->shape),
                                     {width, height},
                                     {{6 - width, 6 - height}, {width - 6, height - 6}},
                                     {border[0], border[1]}};
    outputs[0] = ks_stage_choose(graph, NULL, inputs, records(graph, peaks, sizeof peaks),
                                 KS_NO_RESOURCE, &choose);
}

static void choose_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    (void)params;
    const double dx = 0.25 - inputs->shape.width * 2 / 3.0 + border[0];
    const double dy = inputs->shape.height / 4.0 + border[1];
    set_row(expected, 0,
            (double[]){1, 0, dx, dy, 3.3 / KS_LEAST_HEIGHT, 1, KS_SEARCH_ERROR, 3.3 / 4}, 8);
}

static ks_refine_params refine_params(ks_shape shape, motion truth)
{
    return (ks_refine_params){
        .reference = whole(shape),
        .moving = whole(shape),
        .unknowns = truth.scale != 1 ? 4 : 2 + (truth.angle != 0),
        .axes = {ks_fft_plan_axis(64), ks_fft_plan_axis(32)},
        .grid = {4, 3},
        .taper = 48,
        .doubt = 0.5f,
        .steps = 3,
        .enlargement = {1, 1},
    };
}

static void make_scene_pair(witness_size size, const void *params, ks_image inputs[])
{
    const scene spots = {size.width, size.height, 1, 1.3};
    for (int i = 0; i < 2; i++) {
        inputs[i] = test_image((ks_shape){size.width, size.height, 1, KS_F32});
        draw_scene(&spots, i ? *(const motion *)params : STILL, &inputs[i]);
    }
}

/* One round of blocks and fit takes an estimate that is off by a little to the truth. The errors
 * of its parts move a typical point by `distance`. */
static motion roughly(motion truth, ks_shape shape, double *distance)
{
    const double radius = hypot(shape.width, shape.height) / sqrt(12);
    const double turn = truth.angle != 0 ? 0.15 : 0;
    const double growth = truth.scale != 1 ? -0.1 : 0;
    *distance = sqrt(0.2 * 0.2 + 0.1 * 0.1 + turn * turn + growth * growth);
    return (motion){truth.dx + 0.2, truth.dy - 0.1, truth.angle + turn / radius * 180 / M_PI,
                    truth.scale * (1 + growth / radius)};
}

static void build_round(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    (void)form;
    const motion truth = *(const motion *)params;
    const ks_refine_params refine = refine_params(inputs->shape, truth);
    const ks_planes plane = whole(inputs->shape);
    const ks_detail_params detail = {plane, {0, 0}, {plane.width, plane.height}, {1, 1}, plane};
    const ks_resource details[2] = {ks_stage_detail(graph, NULL, inputs[0], &detail),
                                    ks_stage_detail(graph, NULL, inputs[1], &detail)};
    double distance;
    const ks_resource estimate = estimate_of(graph, roughly(truth, inputs->shape, &distance));
    const ks_resource measured = ks_stage_blocks(graph, NULL, details, estimate, &refine);
    outputs[0] = ks_stage_fit(graph, NULL, measured, estimate, &refine, KS_ESTIMATES);
}

static void round_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const motion m = *(const motion *)params;
    const double angle = m.angle * M_PI / 180;
    double distance;
    roughly(m, inputs->shape, &distance);
    set_row(expected, 0,
            (double[]){m.scale * cos(angle), m.scale * sin(angle), m.dx, m.dy, 3, 0.5, distance},
            7);
}

/* Twelve blocks that agree on a motion, but for one that is sharper than the rest and two pixels
 * off, and two that see only across an edge. */
static void build_fit(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                      ks_resource outputs[])
{
    (void)form;
    const double *t = params;
    ks_measurement blocks[12];
    for (int i = 0; i < 12; i++) {
        const float x = 0.5f * (i % 4) - 0.75f;
        const float y = 0.6f * (int)(i / 4) - 0.6f;
        blocks[i] = (ks_measurement){
            x, y, t[0] - t[2] * y + t[3] * x, t[1] + t[2] * x + t[3] * y, 1e4f, 2e3f, 3e4f};
    }
    blocks[2] = (ks_measurement){blocks[2].x, blocks[2].y, 2, -1, 1e6f, 0, 1e6f};
    blocks[5] = (ks_measurement){blocks[5].x, blocks[5].y, blocks[5].dx, 9, 1e4f};
    blocks[7] = (ks_measurement){blocks[7].x, blocks[7].y, -9, blocks[7].dy, 0, 0, 1e4f};
    ks_refine_params refine = refine_params(inputs->shape, (motion){.scale = 2});
    refine.enlargement[0] = refine.enlargement[1] = 4;
    refine.recentring[0] = 1.5f;
    outputs[0] = ks_stage_fit(graph, NULL, records(graph, blocks, sizeof blocks),
                              estimate_of(graph, STILL), &refine, KS_ESTIMATES);
}

static void fit_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const double *t = params;
    const double radius = hypot(inputs->shape.width, inputs->shape.height) / sqrt(12);
    const double growth = t[3] / radius;
    const double turn = t[2] / radius;
    const double distance = hypot(hypot(t[0], t[1]), hypot(t[2], t[3]));
    set_row(expected, 0,
            (double[]){1 + growth, turn, 4 * t[0] + 1.5 * growth, 4 * t[1] + 1.5 * turn, 3, 0.5,
                       distance},
            7);
}

int main(void)
{
    const witness_case cases[] = {
        {"turn",
         NULL,
         make_noise,
         build_turn,
         turn_oracle,
         {{2e-4}, {2e-6}},
         .sizes = {{2, 2}, {3, 5}, {67, 41}}},
        {"turn by two lists",
         "",
         make_noise,
         build_turn,
         turn_oracle,
         {{2e-4}, {2e-6}},
         .sizes = {{67, 41}}},
        {"soften the reference",
         &(motion){0, 0, 40, 0.55},
         make_noise,
         build_soften,
         soften_oracle,
         {{1e-6}, {1e-12}},
         .sizes = {{2, 2}, {3, 5}, {97, 70}}},
        {"soften the moving image",
         &(motion){0, 0, 40, 1.3},
         make_noise,
         build_soften,
         soften_oracle,
         {{1e-12}, {1e-6}},
         .sizes = {{97, 70}}},
        {"choose",
         NULL,
         make_wrapped_pair,
         build_choose,
         choose_oracle,
         {{1e-5}},
         .sizes = {{33, 20}, {210, 132}}},
        {"fit",
         (double[]){0.3, -0.2, 0.15, 0.25},
         make_noise,
         build_fit,
         fit_oracle,
         {{0.003}},
         .sizes = {{40, 30}}},
        {"a round for a shift",
         &(motion){-20.4, 7.5, 0, 1},
         make_scene_pair,
         build_round,
         round_oracle,
         {{0.004}},
         .sizes = {{70, 37}, {257, 131}}},
        {"a round for a similarity",
         &(motion){1.4, -0.7, 177, 1.02},
         make_scene_pair,
         build_round,
         round_oracle,
         {{0.012}},
         .sizes = {{200, 90}}},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}
