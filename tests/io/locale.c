/* A host program whose locale has a decimal comma gets the same numbers, read and written. */
#include "tests/io/fixtures.h"

#include <kasane/kasane.h>

#include <locale.h>
#include <math.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static test_path save_text(const char *name, const char *text)
{
    const test_path path = scratch_path(name);
    save_file(path.text, text, strlen(text));
    return path;
}

/* Few machines have such a locale installed, so one is compiled. */
static int take_decimal_comma(void **state)
{
    test_path source = save_text("comma.txt", "LC_NUMERIC\ndecimal_point \",\"\nEND LC_NUMERIC\n");
    test_path compiled = scratch_path("comma");
    char *words[] = {"localedef", "--quiet", "-c", "-i", source.text, compiled.text, NULL};
    pid_t child;
    if (posix_spawnp(&child, *words, NULL, NULL, words, environ) == 0)
        waitpid(child, NULL, 0);
    setenv("LOCPATH", scratch_path("").text, true);
    setlocale(LC_NUMERIC, "comma");
    unsetenv("LOCPATH");
    return strcmp(localeconv()->decimal_point, ",");
}

static void files_keep_their_points(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_camera_options camera = ks_camera_defaults();
    int count;
    const test_path calibration =
        save_text("calib", "cam0=[9.5 0 1; 0 9.5 1; 0 0 1]\nbaseline=2.25");
    assert_ok(context, ks_camera_read(context, calibration.text, 4, 4, &camera, &count));
    assert_near(camera.focal_length * camera.baseline, 9.5 * 2.25, 0);
    camera = ks_camera_defaults();
    const test_path yaml =
        save_text("q.yml", "Q: [1,0,0,-1.5, 0,1,0,-1.5, 0,0,0,9.5, 0,0,2.5e-1,0]");
    assert_ok(context, ks_camera_read(context, yaml.text, 4, 4, &camera, &count));
    assert_near(camera.focal_length * camera.baseline, 9.5 * 4, 0);

    const test_path positions = scratch_path("positions.csv");
    ks_tile *tiles;
    assert_ok(context, ks_positions_write(context, positions.text, &(ks_tile){"a", .x = 1.5}, 1));
    assert_ok(context, ks_positions_read(context, positions.text, NAN, NULL, 0, &tiles, &count));
    assert_near(tiles->x, 1.5, 0);
    ks_positions_free(tiles);

    float values[] = {-0.5F, -0.25F};
    ks_image image = ks_image_wrap(values, (ks_shape){2, 1, 1, KS_F32});
    image.mask = (uint8_t[]){0, 1};
    assert_ok(context, ks_image_write(context, scratch_path("a.tif").text, &image));
    assert_ok(context, ks_image_read(context, scratch_path("a.tif").text, &image));
    assert_true(!is_valid(&image, 0, 0) && is_valid(&image, 1, 0));
    assert_ok(context, ks_image_write(context, scratch_path("a.pfm").text, &image));
    ks_image_destroy(&image);
    assert_ok(context, ks_image_read(context, scratch_path("a.pfm").text, &image));
    ks_image_destroy(&image);
}

static void programs_keep_their_points(void **state)
{
    ks_context *context = state_context(state);
    float value = 2;
    float result = 0;
    const ks_shape shape = {1, 1, 1, KS_F32};
    const ks_image images[] = {ks_image_wrap(&value, shape), ks_image_wrap(&result, shape)};
    ks_program *program;
    ks_graph *graph;
    const char *text = "function r = f(a, b)\nr = 0.3 * a + b;";
    assert_ok(context, ks_program_parse(context, "f.m", text, NULL, &program));
    assert_ok(context, ks_program_assign(program, "b=0.7"));
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource input = ks_graph_input(graph, "a", &images[0]);
    ks_graph_output(graph, ks_graph_program(graph, program, &input), &images[1]);
    assert_ok(context, ks_graph_run(graph));
    assert_near(result, 1.3, 1e-6);
    ks_graph_destroy(graph);
    ks_program_destroy(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(files_keep_their_points, take_decimal_comma),
        ON_BOTH_DEVICES(programs_keep_their_points),
    };
    return RUN_TESTS(tests);
}
