/* Which programs can run on tiles, how far they reach, and that tiles change no pixel. */
#include "io/stack/stack.h"
#include "tests/support/support.h"

#include <kasane/program.h>

#include <dirent.h>
#include <string.h>

enum {
    SIDE = 20, /* of a tile's core */
};

static const ks_shape grey = {4 * SIDE, 3 * SIDE, 1, KS_U8};

typedef struct subject {
    const char *source;   /* an example's name, or a text */
    int reach[2];         /* negative if it need not be the least */
    const char *obstacle; /* if it is not local; "" if it takes no image */
} subject;

static const subject examples[] = {
    {"bilateral.ksn", {3, 3}},
    {"box_blur.ksn", {2, 2}},
    {"gaussian.ksn", {2, 2}},
    {"greyscale.ksn", {0, 0}},
    {"guided_filter.ksn", {8, 8}},
    {"harris.ksn", {2, 2}},
    {"median.ksn", {1, 1}},
    {"prewitt.m", {1, 1}},
    {"threshold.ksn", {0, 0}},
    {"unsharp.ksn", {2, 2}},
    {"canny.ksn", .obstacle = "uses converge()"},
    {"reconstruct.ksn", .obstacle = "uses converge()"},
    {"demosaic.ksn", .obstacle = "line"},
    {"equalise.ksn", .obstacle = "writes to computed places"},
    {"frame_difference.ksn", .obstacle = "uses previous()"},
    {"hough_lines.ksn", .obstacle = "line"},
    {"integral_image.m", .obstacle = "running total"},
    {"optical_flow.m", .obstacle = "line"},
    {"cfar.m", .obstacle = ""},
    {"projection.m", .obstacle = ""},
};

#define PIXEL(value) "k = 1 in 0..6; (image)in > F > (image)out{ (pixel)p@in{ p = " value "; } }"
#define ARRAY(body) "function r = f(a)\n" body "\nend"

static const subject constructs[] = {
    {PIXEL("p[3, 0] - p[0, -1]"), {3, 1}},
    {PIXEL("p[k, 0]"), {6, 0}},
    {PIXEL("p[0, p.V % 5]"), {0, 4}},
    {PIXEL("p.x < 2 || p.y >= in.height - 3 ? 0 : p"), {3, 4}},
    {PIXEL("in[max(p.x - 2, 1), min(p.y + 1, in.height - 2)]"), {3, 3}},
    {ARRAY("r = 255 - a;"), {1, 1}},
    {ARRAY("r = Extract(a(2:end, 1:end-2), [-4, 0], Size(a));"), {-1}},
    {ARRAY("r = Map(@(v) uint8([v, v / 2, 255 - v]), Extract(a, [2, 0], Size(a)));"), {1, 2}},
    {PIXEL("p.x"), .obstacle = "line 1 uses a position"},
    {PIXEL("(p.x + p.y) % 2 * p"), .obstacle = "uses a position"},
    {PIXEL("in.width > 50 ? p : 0"), .obstacle = "uses the image's size"},
    {PIXEL("in.width > 40000 ? 0 : p"), .obstacle = "uses the image's size"},
    {PIXEL("p.x < in.width / 2 ? p : 0"), .obstacle = "uses the image's size"},
    {PIXEL("in[mod(p.x + 1, in.width), p.y]"), .obstacle = "line 1"},
    {PIXEL("in[p.x + 1 < in.width ? p.x + 1 : 0, p.y]"), .obstacle = "uses a position"},
    {PIXEL("in[in.width - 1 - p.x, p.y]"), .obstacle = "line 1"},
    {PIXEL("in[min(p.x, 30), p.y]"), .obstacle = "uses a position"},
    {PIXEL("in[p.y, p.x]"), .obstacle = "uses a position"},
    {PIXEL("p - in[0, p.y]"), .obstacle = "no neighbour"},
    {PIXEL("p - min(in)"), .obstacle = "loops over the image"},
    {ARRAY("r = a(1:end-1, :);"), .obstacle = "gives 'r' another size"},
    {ARRAY("r = a';"), .obstacle = "line"},
    {"(image)in > F > (image)out{ in > denoise > out; }", .obstacle = "uses denoise"},
};

static ks_task *survey(ks_context *context, ks_program *program, const ks_image *image)
{
    ks_task *task;
    const ks_run_options nearest = {KS_MISSING_NEAREST};
    assert_ok(context, ks_task_create(context, ks_program_operation(program),
                                      (const void *[]){&nearest, NULL}, &task));
    for (int i = 0; i < ks_program_describe(program)->input_count; i++)
        assert_ok(context, ks_stack_of_image(context, image, "the input", &task->inputs[i]));
    task->results[0].wanted = true;
    assert_ok(context, ks_task_select(task, 0, 0, &(bool){false}));
    assert_ok(context, ks_task_survey(task));
    return task;
}

static void finish(ks_task *task)
{
    ks_stack *stacks[] = {task->inputs[0], task->inputs[1], task->results[0].sink};
    ks_task_destroy(task);
    for (int i = 0; i < KS_COUNT(stacks); i++)
        ks_stack_close(stacks[i], KS_OK);
}

static ks_image compute(ks_context *context, ks_program *program, const ks_image *image, bool cut)
{
    ks_task *task = survey(context, program, image);
    ks_image result = test_image(ks_array_shape(ks_program_output_type(task, 0)));
    assert_ok(image_context(), ks_image_add_mask(image_context(), &result));
    assert_ok(context, ks_stack_of_image(context, &result, "the result", &task->results[0].sink));
    for (int y = 0; cut && y < grey.height; y += SIDE)
        for (int x = 0; x < grey.width; x += SIDE)
            assert_ok(context, ks_task_compute(task, &(ks_region){x, y, SIDE, SIDE}));
    if (!cut)
        assert_ok(context, ks_task_compute(task, NULL));
    finish(task);
    return result;
}

/* Even the samples under the mask must agree. */
static void compare_with_whole(ks_context *context, ks_program *program, const ks_image *image)
{
    ks_image results[2];
    for (int cut = 0; cut < 2; cut++)
        results[cut] = compute(context, program, image, cut);
    assert_memory_equal(results[0].data, results[1].data, ks_shape_bytes(results[0].shape));
    const ks_image masks[] = {ks_image_mask(&results[0]), ks_image_mask(&results[1]),
                              ks_image_mask(image)};
    assert_images_near(&masks[1], &masks[0], 0);
    if (image->mask)
        assert_images_near(&masks[0], &masks[2], 0);
    ks_image_destroy(&results[0]);
    ks_image_destroy(&results[1]);
}

static void check(ks_context *context, ks_program *program, const subject *expected,
                  bool with_holes)
{
    ks_image image = noise_image(grey, 0, 255, 1);
    ks_task *task = survey(context, program, &image);
    if (expected->obstacle ? task->alignment || !strstr(task->why_whole, expected->obstacle)
                           : !task->alignment)
        fail_msg("%s: '%s'", expected->source, task->why_whole);
    if (!expected->obstacle && expected->reach[0] >= 0 &&
        memcmp(task->halo, expected->reach, sizeof task->halo) != 0)
        fail_msg("%s reaches %d and %d", expected->source, task->halo[0], task->halo[1]);
    finish(task);
    if (!expected->obstacle)
        compare_with_whole(context, program, &image);
    if (!expected->obstacle && with_holes) {
        add_random_mask(&image, 0.9, 2);
        compare_with_whole(context, program, &image);
    }
    ks_image_destroy(&image);
}

static const subject *find_example(const char *name)
{
    for (int i = 0; i < KS_COUNT(examples); i++)
        if (strcmp(examples[i].source, name) == 0)
            return &examples[i];
    fail_msg("%s is not in the list of examples", name);
    return NULL;
}

static void check_examples(ks_context *context, bool interpret)
{
    ks_program_options options = ks_program_defaults();
    options.interpret = interpret;
    DIR *folder = opendir(asset_path("../examples/programs").text);
    assert_non_null(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const subject *expected = *entry->d_name == '.' ? NULL : find_example(entry->d_name);
        if (!expected || (expected->obstacle && !*expected->obstacle))
            continue;
        char name[300];
        snprintf(name, sizeof name, "../examples/programs/%s", entry->d_name);
        ks_program *program;
        assert_ok(context, ks_program_load(context, asset_path(name).text, &options, &program));
        check(context, program, expected, interpret);
        ks_program_destroy(program);
    }
    closedir(folder);
}

static void the_examples_give_the_same_in_tiles(void **state)
{
    check_examples(state_context(state), false);
}

static void holes_are_filled_alike_in_tiles(void **state)
{
    (void)state;
    check_examples(test_context(KS_DEVICE_CPU), true);
}

static void only_neighbours_and_edges_are_local(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_program_options options = ks_program_defaults();
    options.interpret = true;
    for (int i = 0; i < KS_COUNT(constructs); i++) {
        ks_program *program;
        assert_ok(context,
                  ks_program_parse(context, "text", constructs[i].source, &options, &program));
        check(context, program, &constructs[i], true);
        ks_program_destroy(program);
    }
}

/* Arithmetic on a column, the width and small numbers, of which some is local. */
static void add_place(FILE *text, int depth, uint32_t *seed)
{
    static const char *const leaves[] = {"p.x", "p.x", "p.x", "in.width", "2", "(-3)", "p.V % 3"};
    static const char *const forms[] = {
        "(#+#)",   "(#-#)",        "min(#,#)",   "max(#,#)",      "(#<#)",        "(#==#)",
        "(p.x+#)", "(in.width-#)", "(#>=#?1:4)", "in[#,p.y].V%4", "max(p.x-4,#)", "min(p.x+4,#)"};
    const double choice = next_random(seed);
    if (depth == 0 || next_random(seed) < 0.2) {
        fputs(leaves[(int)(choice * KS_COUNT(leaves))], text);
        return;
    }
    for (const char *letter = forms[(int)(choice * KS_COUNT(forms))]; *letter; letter++) {
        if (*letter == '#')
            add_place(text, depth - 1, seed);
        else
            fputc(*letter, text);
    }
}

static void whatever_passes_for_local_is(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_program_options options = ks_program_defaults();
    options.interpret = true;
    ks_image image = noise_image(grey, 0, 255, 1);
    int local = 0;
    for (uint32_t seed = 1; local < 300;) {
        char source[2000];
        FILE *text = fmemopen(source, sizeof source, "w");
        fputs("(image)in > F > (image)out{ (pixel)p@in{ p = in[", text);
        add_place(text, 3, &seed);
        fputs(", p.y]; } }", text);
        fclose(text);
        ks_program *program;
        assert_ok(context, ks_program_parse(context, "text", source, &options, &program));
        ks_task *task = survey(context, program, &image);
        const bool is_local = task->alignment;
        finish(task);
        if (is_local)
            compare_with_whole(context, program, &image);
        local += is_local;
        ks_program_destroy(program);
    }
    ks_image_destroy(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(the_examples_give_the_same_in_tiles),
        cmocka_unit_test(holes_are_filled_alike_in_tiles),
        cmocka_unit_test(only_neighbours_and_edges_are_local),
        cmocka_unit_test(whatever_passes_for_local_is),
    };
    return RUN_TESTS(tests);
}
