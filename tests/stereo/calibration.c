/* A calibration from C: in the operation, in a graph of the caller's, and for a map alone. The
 * formats and the geometry are in test_calibration.py. */
#include "tests/io/fixtures.h"

#include <kasane/kasane.h>

#include <math.h>

static const ks_shape frame = {96, 64, 1, KS_F32};

typedef struct fixture {
    ks_context *context;
    test_path path;
    ks_camera_options camera;
    ks_stereo_options options;
    ks_image frames[2], depths[2];
} fixture;

static void set_up(fixture *f)
{
    static const char text[] = "K1: [80, 80, 47.5, 31.5]\nK2: [80, 80, 47.5, 31.5]\n"
                               "D1: [-0.02, 0, 0, 0, 0]\nD2: [-0.02, 0, 0, 0, 0]\n"
                               "R: [0, 0, 0]\nT: [-0.5, 0, 0]\n";
    *f = (fixture){test_context(KS_DEVICE_CPU), scratch_path("rig.yml"), ks_camera_defaults(),
                   ks_stereo_defaults()};
    save_file(f->path.text, text, sizeof text - 1);
    f->camera.calib = f->path.text;
    f->options.max_disparity = 15;
    f->options.vertical_offset = 0;
    ks_image scene = noise_image(ks_shape_resized(frame, 104, 64), 0, 1, 1);
    for (int side = 0; side < 2; side++) {
        f->frames[side] = test_image(frame);
        f->depths[side] = test_image(frame);
        EACH_PIXEL (&f->frames[side], x, y)
            set_sample(&f->frames[side], x, y, 0, sample(&scene, x + 8 * side, y, 0));
    }
    ks_image_destroy(&scene);
}

static void tear_down(fixture *f)
{
    for (int side = 0; side < 2; side++) {
        ks_image_destroy(&f->frames[side]);
        ks_image_destroy(&f->depths[side]);
    }
}

static ks_task *make_task(fixture *f)
{
    ks_task *task;
    assert_ok(f->context, ks_task_create(f->context, ks_find_operation("stereo"),
                                         (const void *[]){&f->options, &f->camera}, &task));
    return task;
}

static void run_operation(fixture *f)
{
    ks_task *task = make_task(f);
    const ks_image *inputs[KS_MAX_OPERANDS] = {&f->frames[0], &f->frames[1]};
    const ks_image *results[KS_MAX_OPERANDS] = {[KS_STEREO_DEPTH] = &f->depths[0]};
    assert_ok(f->context, ks_task_run_images(task, inputs, results));
    assert_near(sample(&f->depths[0], 50, 30, 0), 80 * 0.5 / 8, 0.1);
    ks_task_destroy(task);
}

static void assert_same_depths(const fixture *f)
{
    EACH_PIXEL (&f->depths[0], x, y) {
        const double expected = sample(&f->depths[0], x, y, 0);
        const double actual = sample(&f->depths[1], x, y, 0);
        assert_true(actual == expected || (isnan(actual) && isnan(expected)));
    }
}

/* With a task in the graph, or with the rig's own calls. */
static void run_graph(fixture *f, ks_task *task)
{
    ks_graph *graph;
    assert_ok(f->context, ks_graph_create(f->context, &graph));
    ks_resource inputs[KS_MAX_OPERANDS] = {ks_graph_input(graph, "left", &f->frames[0]),
                                           ks_graph_input(graph, "right", &f->frames[1])};
    ks_resource results[KS_MAX_OPERANDS];
    if (task) {
        task->results[KS_STEREO_DEPTH].wanted = true;
        ks_graph_task(graph, task, inputs, results);
    } else {
        ks_rig rig;
        assert_ok(f->context, ks_rig_read(f->context, &f->camera, frame, frame, &rig));
        const ks_stereo_maps maps =
            ks_graph_stereo(graph, ks_graph_rectify(graph, inputs[0], &rig, 0),
                            ks_graph_rectify(graph, inputs[1], &rig, 1), &f->options);
        results[KS_STEREO_DEPTH] = ks_graph_depth(graph, maps.disparity, &rig.camera);
    }
    ks_graph_output(graph, results[KS_STEREO_DEPTH], &f->depths[1]);
    assert_ok(f->context, ks_graph_finish(graph));
    ks_task_destroy(task);
}

static double share_alike(const fixture *f)
{
    int alike = 0;
    EACH_PIXEL (&f->depths[0], x, y) {
        const double depths[] = {sample(&f->depths[0], x, y, 0), sample(&f->depths[1], x, y, 0)};
        alike += fabs(depths[0] - depths[1]) < 0.05 || (isnan(depths[0]) && isnan(depths[1]));
    }
    return (double)alike / (frame.width * frame.height);
}

/* A graph measures the contrast after rectifying and the operation before, so they differ a little.
 */
static void a_graph_of_the_callers_gives_the_operations_depths(void **state)
{
    fixture f;
    set_up(&f);
    run_operation(&f);
    run_graph(&f, NULL);
    assert_true(share_alike(&f) > 0.97);
    assert_ok(f.context, ks_image_convert(f.context, &f.depths[1], &f.depths[0]));
    run_graph(&f, make_task(&f));
    assert_same_depths(&f);
    tear_down(&f);
}

static void a_map_alone_takes_the_rectified_camera(void **state)
{
    fixture f;
    set_up(&f);
    ks_rig rig;
    assert_ok(f.context, ks_rig_read(f.context, &f.camera, frame, frame, &rig));
    assert_null(rig.camera.calib);
    assert_ok(f.context, ks_depth(f.context, &f.frames[0], &f.depths[0], &f.camera));
    assert_ok(f.context, ks_depth(f.context, &f.frames[0], &f.depths[1], &rig.camera));
    assert_same_depths(&f);
    assert_near(sample(&f.depths[0], 5, 5, 0) * sample(&f.frames[0], 5, 5, 0),
                rig.camera.focal_length * 0.5, 1e-4);
    tear_down(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_of_the_callers_gives_the_operations_depths),
        cmocka_unit_test(a_map_alone_takes_the_rectified_camera),
    };
    return RUN_TESTS(tests);
}
