/* How many dispatches the wavelet operations take on OpenGL. */
#include "tests/support/support.h"

#include <kasane/denoise.h>

typedef ks_resource recipe(ks_graph *graph, ks_resource image, const void *options);

static ks_resource forward(ks_graph *graph, ks_resource image, const void *options)
{
    return ks_graph_dwt(graph, image, options);
}

static ks_resource inverse(ks_graph *graph, ks_resource image, const void *options)
{
    return ks_graph_idwt(graph, image, KS_F32, options);
}

static ks_resource keep(ks_graph *graph, ks_resource image, const void *options)
{
    return ks_graph_dwt_keep(graph, image, 0.1, options);
}

static ks_resource denoise(ks_graph *graph, ks_resource image, const void *options)
{
    return ks_graph_denoise(graph, image, KS_F32, options);
}

/* Runs the recipe on OpenGL, within `budget` if that is not 0, and holds it to the CPU's result. */
static int dispatches_of(recipe *add, const void *options, ks_shape shape, size_t budget)
{
    ks_image image = noise_image(shape, ks_type_is_float(shape.type) ? -100 : 0, 100, 1);
    ks_image results[2];
    int dispatches = 0;
    for (int i = 0; i < 2; i++) {
        ks_context *context = test_context(i == 0 ? KS_DEVICE_GL : KS_DEVICE_CPU);
        context->options.profile = true;
        context->options.max_memory = budget;
        results[i] = test_image(ks_shape_as(shape, shape.channels, KS_F32));
        ks_graph *graph;
        assert_ok(context, ks_graph_create(context, &graph));
        const ks_resource input = ks_graph_input(graph, "image", &image);
        ks_graph_output(graph, add(graph, input, options), &results[i]);
        assert_ok(context, ks_graph_run(graph));
        int count;
        const ks_timing *timings = ks_graph_timings(graph, &count);
        for (int entry = 0; entry < count; entry++)
            dispatches += timings[entry].dispatches;
        ks_graph_destroy(graph);
    }
    assert_images_near(&results[0], &results[1], 2e-3);
    ks_image_destroy(&image);
    ks_image_destroy(&results[0]);
    ks_image_destroy(&results[1]);
    return dispatches;
}

static void one_dispatch_does_all_the_small_levels(void **state)
{
    (void)state;
    const ks_shape large = {512, 512, 1, KS_F32};
    const ks_shape small = {41, 33, 1, KS_F32};
    ks_dwt_options options = ks_dwt_defaults();
    options.levels = 9;
    assert_int_equal(dispatches_of(forward, &options, large, 0), 3 + 1);
    assert_int_equal(dispatches_of(inverse, &options, large, 0), 3 + 1);
    options.levels = 6;
    assert_int_equal(dispatches_of(forward, &options, small, 0), 1);
    assert_int_equal(dispatches_of(inverse, &options, small, 0), 1);
}

static void a_selection_takes_a_dispatch_for_each_digit_or_one_for_all(void **state)
{
    (void)state;
    assert_int_equal(dispatches_of(keep, NULL, (ks_shape){256, 129, 1, KS_F32}, 0), 2 + 5);
    assert_int_equal(dispatches_of(keep, NULL, (ks_shape){256, 128, 1, KS_F32}, 0), 2 + 1);
}

static void denoising_with_its_estimate_takes_twelve_and_the_noise_model_five(void **state)
{
    (void)state;
    ks_denoise_options white = ks_denoise_defaults();
    white.noise = KS_NOISE_GAUSSIAN;
    assert_in_range(dispatches_of(denoise, &white, (ks_shape){512, 512, 1, KS_U8}, 0), 1, 12);
    assert_in_range(dispatches_of(denoise, NULL, (ks_shape){512, 512, 1, KS_U8}, 0), 1, 12 + 5);
}

static void planes_and_spins_share_their_dispatches_as_far_as_the_budget_allows(void **state)
{
    (void)state;
    ks_denoise_options options = ks_denoise_defaults();
    options.method = KS_DENOISE_BAYES;
    options.sigma = 20;
    const ks_shape shape = {233, 233, 3, KS_U8};
    const size_t layer_bytes = sizeof(float) * 256 * 256;
    const int for_a_stack = 3 + 1 + 3 + 1;
    const int for_statistics = 2;
    assert_int_equal(dispatches_of(denoise, &options, shape, 0), for_a_stack + for_statistics);
    /* Two layers at once, so that the planes' first spins are in two stacks. */
    assert_int_equal(dispatches_of(denoise, &options, shape, 23 * layer_bytes),
                     3 * for_a_stack + 2 * for_statistics);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_dispatch_does_all_the_small_levels),
        cmocka_unit_test(a_selection_takes_a_dispatch_for_each_digit_or_one_for_all),
        cmocka_unit_test(denoising_with_its_estimate_takes_twelve_and_the_noise_model_five),
        cmocka_unit_test(planes_and_spins_share_their_dispatches_as_far_as_the_budget_allows),
    };
    return RUN_TESTS(tests);
}
