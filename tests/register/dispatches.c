/* On a GPU a registration waits on its dispatches, so they are counted. */
#include "tests/register/pairs.h"

static int dispatches_of_last_run(const ks_graph *graph)
{
    int count;
    const ks_timing *timings = ks_graph_timings(graph, &count);
    int dispatches = 0;
    for (int i = 0; i < count; i++)
        dispatches += timings[i].dispatches;
    return dispatches;
}

/* Of a second run, on images that the search bins. */
static int count_dispatches(ks_model model, bool holds_reference)
{
    ks_context *context = test_context(KS_DEVICE_GL);
    const motion truth = {21.7, 9.4, model == KS_MODEL_SHIFT ? 0 : 160, 1};
    pair images = make_pair(&(scene){255, 193, 3, 2}, truth);
    ks_register_options options = with_model(model);
    options.search_size = 128;
    float values[KS_REGISTRATION_VALUES];
    const ks_image row = ks_image_wrap(values, (ks_shape){KS_COUNT(values), 1, 1, KS_F32});

    ks_graph *graph;
    context->options.profile = true;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource reference = ks_graph_input(graph, "reference", &images.reference);
    const ks_resource moving = ks_graph_input(graph, "moving", &images.moving);
    ks_graph_output(graph, ks_graph_register(graph, reference, moving, &options), &row);
    if (holds_reference)
        ks_graph_hold(graph, reference);
    for (int run = 0; run < 2; run++) {
        assert_ok(context, ks_graph_run(graph));
        assert_motion(ks_registration_unpack(values), truth, 0.01);
        if (holds_reference)
            ks_image_fill_bytes(&images.reference, 0);
    }
    const int dispatches = dispatches_of_last_run(graph);
    ks_graph_destroy(graph);
    ks_image_destroy(&images.reference);
    ks_image_destroy(&images.moving);
    return dispatches;
}

static void both_images_share_their_dispatches(void **state)
{
    (void)state;
    assert_int_equal(count_dispatches(KS_MODEL_SHIFT, false), 13);
    assert_int_equal(count_dispatches(KS_MODEL_RIGID, false), 20);
    assert_int_equal(count_dispatches(KS_MODEL_SIMILARITY, false), 29);
}

/* If the reference's own passes ran again, there would be five more. */
static void a_held_reference_is_prepared_once(void **state)
{
    (void)state;
    assert_int_equal(count_dispatches(KS_MODEL_RIGID, true), 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_images_share_their_dispatches),
        cmocka_unit_test(a_held_reference_is_prepared_once),
    };
    return RUN_TESTS(tests);
}
