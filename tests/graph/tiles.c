#include "graph/tiles.h"
#include "ops/stereo/passes.h"
#include "tests/support/support.h"

static void add_medians(ks_graph *graph, ks_region area, const void *source, ks_resource results[])
{
    const ks_image part = ks_image_crop(source, area.x, area.y, area.width, area.height);
    const ks_resource once =
        ks_stereo_median(graph, ks_graph_input(graph, "source", &part), KS_NO_RESOURCE);
    results[0] = ks_stereo_median(graph, once, KS_NO_RESOURCE);
}

static bool stop_halfway(void *user, const char *task, double fraction)
{
    return fraction < 0.5;
}

static void tiles_give_the_whole_result_within_the_budget(void **state)
{
    ks_context *context = new_test_context(*(const ks_device *)*state);
    ks_image source = noise_image((ks_shape){701, 403, 1, KS_F32}, 0, 1, 1);
    ks_image results[2] = {test_image(source.shape), test_image(source.shape)};
    ks_tiled_job job = {"medians", 701, 403, {4, 4}, 8, {&results[0]}, add_medians, &source};
    int tiles;
    assert_ok(context, ks_run_tiled(context, &job, &tiles));
    assert_int_equal(tiles, 1);

    ks_context_release_cache(context);
    context->memory.peak = 0;
    context->options.max_memory = 300 << 10;
    job.outputs[0] = &results[1];
    assert_ok(context, ks_run_tiled(context, &job, &tiles));
    assert_in_range(tiles, 6, 40);
    assert_true(ks_context_peak_memory(context) <= context->options.max_memory);
    assert_images_near(&results[1], &results[0], 0);

    context->callbacks.progress = stop_halfway;
    assert_fails(context, ks_run_tiled(context, &job, &tiles), KS_CANCELLED,
                 "medians was cancelled");
    context->options.max_memory = 1000;
    assert_fails(context, ks_run_tiled(context, &job, &tiles), KS_ERROR_MEMORY, "max-memory");
    ks_context_destroy(context);
    ks_image_destroy(&source);
    ks_image_destroy(&results[0]);
    ks_image_destroy(&results[1]);
}

static void an_image_wider_than_a_texture_is_tiled(void **state)
{
    ks_context *context = test_context(KS_DEVICE_GL);
    ks_gl_info gl;
    assert_ok(context, ks_context_gl_info(context, &gl));
    ks_image source = noise_image((ks_shape){gl.max_texture_size + 100, 6, 1, KS_F32}, 0, 1, 2);
    ks_image results[2] = {test_image(source.shape), test_image(source.shape)};
    for (int i = 0; i < 2; i++) {
        const ks_tiled_job job = {"medians", source.shape.width, 6,           {4, 4},
                                  8,         {&results[i]},      add_medians, &source};
        int tiles;
        ks_context *chosen = i ? context : image_context();
        assert_ok(chosen, ks_run_tiled(chosen, &job, &tiles));
        assert_int_equal(tiles, 1 + i);
    }
    assert_images_near(&results[1], &results[0], 0);
    ks_image_destroy(&source);
    ks_image_destroy(&results[0]);
    ks_image_destroy(&results[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(tiles_give_the_whole_result_within_the_budget),
        cmocka_unit_test(an_image_wider_than_a_texture_is_tiled),
    };
    return RUN_TESTS(tests);
}
