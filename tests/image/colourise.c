#include "graph/recipe.h"
#include "tests/support/support.h"

#include <kasane/colour.h>

#include <math.h>

static void lightness_rises_and_nan_is_black(void **state)
{
    ks_context *context = state_context(state);
    enum {
        STEPS = 41
    };
    ks_image values = test_image((ks_shape){STEPS + 3, 1, 1, KS_F32});
    ks_image picture = test_image((ks_shape){STEPS + 3, 1, 3, KS_U8});
    for (int x = 0; x < STEPS; x++)
        set_sample(&values, x, 0, 0, x - 10);
    set_sample(&values, STEPS, 0, 0, 1e9);
    set_sample(&values, STEPS + 1, 0, 0, -1e9);
    set_sample(&values, STEPS + 2, 0, 0, NAN);

    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    ks_graph_output(graph,
                    ks_graph_colourise(graph, ks_graph_input(graph, "values", &values), -10, 30),
                    &picture);
    assert_ok(context, ks_graph_finish(graph));
    for (int x = 1; x < STEPS; x++)
        assert_true(grey_sample(&picture, x, 0) > grey_sample(&picture, x - 1, 0));
    assert_near(grey_sample(&picture, STEPS, 0), grey_sample(&picture, STEPS - 1, 0), 0);
    assert_near(grey_sample(&picture, STEPS + 1, 0), grey_sample(&picture, 0, 0), 0);
    assert_near(grey_sample(&picture, STEPS + 2, 0), 0, 0);
    assert_true(grey_sample(&picture, 0, 0) > 15);
    assert_fails(context, ks_colourise(context, &values, 1, 1, &picture), KS_ERROR_ARGUMENT,
                 "two different ends");
    ks_image_destroy(&values);
    ks_image_destroy(&picture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_BOTH_DEVICES(lightness_rises_and_nan_is_black)};
    return RUN_TESTS(tests);
}
