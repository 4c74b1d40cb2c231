#include "ops/stereo/passes.h"
#include "tests/support/support.h"

#include <kasane/operation.h>

static ks_status reach_four(ks_task *task)
{
    task->halo[0] = task->halo[1] = 4;
    return KS_OK;
}

static void add_medians(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                        ks_resource results[])
{
    const ks_resource once = ks_stereo_median(graph, inputs[0], KS_NO_RESOURCE);
    results[0] = ks_stereo_median(graph, once, KS_NO_RESOURCE);
}

static ks_status filter(ks_context *context, const ks_image *source, const ks_image *result,
                        int *tiles)
{
    static const ks_operation medians = {
        .name = "medians",
        .activity = "medians",
        .inputs = {{"source"}},
        .outputs = {{"result"}},
        .tiled = true,
        .survey = reach_four,
        .recipe = add_medians,
    };
    ks_task *task;
    KS_TRY(ks_task_create(context, &medians, NULL, &task));
    const ks_status status = ks_task_run_images(task, &source, &result);
    *tiles = task->tiles;
    ks_task_destroy(task);
    return status;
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
    int tiles = 0;
    assert_ok(context, filter(context, &source, &results[0], &tiles));
    assert_int_equal(tiles, 1);

    ks_context_release_cache(context);
    context->memory.peak = 0;
    context->options.max_memory = 300 << 10;
    assert_ok(context, filter(context, &source, &results[1], &tiles));
    assert_in_range(tiles, 6, 40);
    assert_true(ks_context_peak_memory(context) <= context->options.max_memory);
    assert_images_near(&results[1], &results[0], 0);

    context->callbacks.progress = stop_halfway;
    assert_fails(context, filter(context, &source, &results[1], &tiles), KS_CANCELLED,
                 "medians was cancelled");
    context->options.max_memory = 1000;
    assert_fails(context, filter(context, &source, &results[1], &tiles), KS_ERROR_MEMORY,
                 "max-memory");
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
        int tiles = 0;
        ks_context *chosen = i ? context : image_context();
        assert_ok(chosen, filter(chosen, &source, &results[i], &tiles));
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
