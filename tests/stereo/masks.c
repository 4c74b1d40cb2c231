/* A masked pixel of a map is unknown, whatever number it holds. */
#include "graph/recipe.h"
#include "tests/support/support.h"

#include <kasane/kasane.h>

#include <math.h>
#include <string.h>

static const ks_shape shape = {4, 3, 1, KS_F32};

/* All 10, and masked at (1, 2). */
static ks_image masked_map(void)
{
    ks_image map = noise_image(shape, 10, 10, 0);
    assert_ok(image_context(), ks_image_add_mask(image_context(), &map));
    map.mask[2 * map.mask_stride + 1] = 0;
    return map;
}

static ks_camera_options rig(void)
{
    ks_camera_options camera = ks_camera_defaults();
    camera.focal_length = 50;
    camera.baseline = 1;
    return camera;
}

static void passes_leave_it_unknown(void **state)
{
    ks_context *context = state_context(state);
    const ks_camera_options camera = rig();
    ks_image images[] = {masked_map(), test_image(shape), test_image(shape),
                         test_image(ks_shape_as(shape, 3, KS_U8))};
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource map = ks_graph_input(graph, "map", &images[0]);
    ks_graph_output(graph, ks_graph_depth(graph, map, &camera), &images[1]);
    ks_graph_output(graph, ks_graph_despeckle(graph, map, 2), &images[2]);
    ks_graph_output(graph, ks_graph_colourise(graph, map, 0, 20), &images[3]);
    assert_ok(context, ks_graph_finish(graph));
    EACH_PIXEL (images, x, y) {
        const bool is_masked = x == 1 && y == 2;
        assert_near(sample(&images[1], x, y, 0), is_masked ? NAN : 5, 1e-5);
        assert_near(sample(&images[2], x, y, 0), is_masked ? NAN : 10, 0);
        assert_int_equal(grey_sample(&images[3], x, y) == 0, is_masked);
    }
    for (int i = 0; i < KS_COUNT(images); i++)
        ks_image_destroy(&images[i]);
}

static void it_has_no_millimetres_no_point_and_no_score(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image images[] = {masked_map(), test_image(ks_shape_as(shape, 1, KS_U16)),
                         noise_image(shape, 10, 10, 0)};
    assert_ok(context, ks_depth_to_millimetres(context, images, KS_METRES, &images[1], NULL));
    assert_near(sample(&images[1], 0, 0, 0), 10000, 0);
    assert_near(sample(&images[1], 1, 2, 0), 0, 0);

    const ks_camera_options camera = rig();
    const test_path path = scratch_path("cloud.ply");
    assert_ok(context, ks_point_cloud_write(context, path.text, images, NULL, &camera));
    char header[100] = "";
    FILE *file = fopen(path.text, "rb");
    assert_true(fread(header, 1, sizeof header - 1, file) > 0);
    fclose(file);
    assert_non_null(strstr(header, "element vertex 11\n"));

    ks_stereo_errors errors;
    assert_ok(context, ks_stereo_score(context, images, &images[2], &errors));
    assert_near(errors.bad1, 100.0 / 12, 1e-9);
    for (int i = 0; i < KS_COUNT(images); i++)
        ks_image_destroy(&images[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(passes_leave_it_unknown),
        cmocka_unit_test(it_has_no_millimetres_no_point_and_no_score),
    };
    return RUN_TESTS(tests);
}
