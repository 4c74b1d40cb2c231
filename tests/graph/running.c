#include "graph/recipe.h"
#include "tests/support/support.h"

#include <kasane/stereo.h>

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const ks_shape bytes = {9, 7, 1, KS_U8};

typedef struct bench {
    ks_context *context;
    ks_graph *graph;
    ks_image frames[2], results[2];
} bench;

static bench set_up(void **state)
{
    bench b = {new_test_context(*(const ks_device *)*state)};
    b.context->options.profile = true;
    assert_ok(b.context, ks_graph_create(b.context, &b.graph));
    for (int i = 0; i < 2; i++) {
        b.frames[i] = noise_image(bytes, 0, 255, i + 1);
        b.results[i] = test_image(bytes);
    }
    return b;
}

static void tear_down(bench *b)
{
    ks_graph_destroy(b->graph);
    ks_context_destroy(b->context);
    for (int i = 0; i < 2; i++) {
        ks_image_destroy(&b->frames[i]);
        ks_image_destroy(&b->results[i]);
    }
}

static int fills;

static void count_fill(const ks_image *rows, const void *key)
{
    fills++;
    ks_image_fill_bytes(rows, *(const int *)key);
}

static void history_is_the_last_run_and_starts_at_zero(void **state)
{
    bench b = set_up(state);
    ks_image zeros = test_image(bytes);
    const ks_resource frame = ks_graph_input(b.graph, "frame", &b.frames[0]);
    const ks_resource last = ks_graph_history(b.graph, "last", frame);
    ks_graph_output(b.graph, ks_graph_convert(b.graph, last, KS_U8), &b.results[0]);
    ks_graph_output(b.graph,
                    ks_graph_convert(b.graph, ks_graph_history(b.graph, "older", last), KS_U8),
                    &b.results[1]);
    const ks_image *expected[] = {&zeros, &zeros, &b.frames[0], &b.frames[1]};
    for (int run = 0; run < 3; run++) {
        assert_ok(b.context, ks_graph_rebind(b.graph, frame, &b.frames[run % 2]));
        assert_ok(b.context, ks_graph_run(b.graph));
        assert_images_near(&b.results[0], expected[run + 1], 0);
        assert_images_near(&b.results[1], expected[run], 0);
    }
    ks_image_destroy(&zeros);
    tear_down(&b);
}

static void a_held_input_is_read_once_until_it_is_rebound(void **state)
{
    bench b = set_up(state);
    const ks_resource held = ks_graph_input(b.graph, "held", &b.frames[0]);
    ks_graph_hold(b.graph, held);
    ks_graph_output(b.graph,
                    ks_graph_convert(b.graph, ks_graph_convert(b.graph, held, KS_F32), KS_U8),
                    &b.results[0]);
    assert_ok(b.context, ks_graph_run(b.graph));
    ks_image_copy(&b.frames[0], &b.results[1]);
    ks_image_fill_bytes(&b.frames[0], 0);
    assert_ok(b.context, ks_graph_run(b.graph));
    assert_images_near(&b.results[0], &b.results[1], 0);
    assert_ok(b.context, ks_graph_rebind(b.graph, held, &b.frames[1]));
    assert_ok(b.context, ks_graph_run(b.graph));
    assert_images_near(&b.results[0], &b.frames[1], 0);
    tear_down(&b);
}

static void tables_are_filled_once_for_each_key(void **state)
{
    bench b = set_up(state);
    fills = 0;
    for (int run = 0; run < 4; run++) {
        const int key = 1 + run % 2;
        ks_graph *graph;
        assert_ok(b.context, ks_graph_create(b.context, &graph));
        const ks_table table = {"table", bytes, false, count_fill, &key, sizeof key};
        ks_graph_output(graph, ks_graph_convert(graph, ks_graph_table(graph, &table), KS_U8),
                        &b.results[0]);
        assert_ok(b.context, ks_graph_finish(graph));
        assert_near(sample(&b.results[0], 8, 6, 0), key, 0);
    }
    assert_int_equal(fills, 2);
    tear_down(&b);
}

static void masks_follow_their_images(void **state)
{
    bench b = set_up(state);
    add_random_mask(&b.frames[0], 0.5, 1);
    for (int i = 0; i < 2; i++) {
        add_random_mask(&b.results[i], 1, 0);
        ks_graph_output(
            b.graph,
            ks_graph_convert(b.graph, ks_graph_input(b.graph, "frame", &b.frames[i]), KS_U8),
            &b.results[i]);
    }
    assert_ok(b.context, ks_graph_run(b.graph));
    assert_memory_equal(b.results[0].mask, b.frames[0].mask, ks_shape_bytes(bytes));
    assert_null(memchr(b.results[1].mask, 0, ks_shape_bytes(bytes)));
    tear_down(&b);
}

static void unused_passes_are_neither_run_nor_drawn(void **state)
{
    bench b = set_up(state);
    const ks_resource frame = ks_graph_input(b.graph, "a \"frame\"", &b.frames[0]);
    ks_stereo_options options = ks_stereo_defaults();
    options.max_disparity = 3;
    ks_graph_stereo(b.graph, frame, frame, &options);
    ks_graph_output(b.graph, ks_graph_convert(b.graph, frame, KS_U8), &b.results[0]);
    assert_ok(b.context, ks_graph_run(b.graph));
    int count;
    const ks_timing *timings = ks_graph_timings(b.graph, &count);
    assert_int_equal(count, ks_graph_device(b.graph) == KS_DEVICE_GL ? 3 : 1);
    assert_string_equal(timings[count / 2].pass, "convert");

    ks_timing_total totals[4];
    assert_int_equal(ks_graph_add_timings(b.graph, false, totals, 0, 4), count);
    assert_int_equal(ks_graph_add_timings(b.graph, false, totals, count, 4), count);
    assert_string_equal(totals[count / 2].name, "convert");
    assert_near(totals[count / 2].sum.seconds, 2 * timings[count / 2].seconds, 0);
    assert_int_equal(ks_graph_add_timings(b.graph, false, totals, 0, 1), 1);
    assert_string_equal(totals[0].name, "other passes");
    assert_true(totals[0].sum.seconds >= timings[count / 2].seconds);

    char *dot;
    size_t length;
    FILE *stream = open_memstream(&dot, &length);
    ks_graph_write_dot(b.graph, stream);
    fclose(stream);
    assert_non_null(strstr(dot, "a \\\"frame\\\"\\n9x7 uint8"));
    assert_null(strstr(dot, "census"));
    free(dot);
    tear_down(&b);
}

static void misuse_is_named_and_sticks(void **state)
{
    bench b = set_up(state);
    const ks_image halves[2] = {ks_image_crop(&b.frames[0], 0, 0, 4, 7),
                                ks_image_crop(&b.frames[0], 4, 0, 4, 7)};
    const ks_image overlapping = ks_image_crop(&b.frames[0], 3, 0, 4, 7);
    const ks_resource copy =
        ks_graph_convert(b.graph, ks_graph_input(b.graph, "half", &halves[0]), KS_U8);
    ks_graph_output(b.graph, copy, &halves[1]);
    assert_ok(b.context, ks_graph_run(b.graph));
    assert_fails(b.context, ks_graph_rebind(b.graph, copy, &b.frames[1]), KS_ERROR_ARGUMENT,
                 "must be 4x7 uint8, not 9x7");
    assert_ok(b.context, ks_graph_rebind(b.graph, copy, &overlapping));
    assert_fails(b.context, ks_graph_run(b.graph), KS_ERROR_ARGUMENT, "overlaps 'half'");
    ks_graph_convert(b.graph, copy, KS_F32);
    ks_graph_input(b.graph, "nothing", NULL);
    assert_fails(b.context, ks_graph_run(b.graph), KS_ERROR_ARGUMENT, "planned graph");
    tear_down(&b);
}

static void the_cpu_works_after_a_fork_and_never_opens_opengl(void **state)
{
    ks_context *context = ks_context_create();
    context->options.threads = 2;
    ks_image picture = noise_image((ks_shape){300, 200, 1, KS_U8}, 0, 255, 1);
    ks_image disparity = test_image(ks_shape_as(picture.shape, 1, KS_F32));
    assert_ok(context, ks_stereo(context, &picture, &picture, &disparity, NULL));
    assert_null(context->gl);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(ks_stereo(context, &picture, &picture, &disparity, NULL));
    }
    int outcome;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
    ks_context_destroy(context);
    ks_image_destroy(&picture);
    ks_image_destroy(&disparity);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_works_after_a_fork_and_never_opens_opengl),
        ON_BOTH_DEVICES(history_is_the_last_run_and_starts_at_zero),
        ON_BOTH_DEVICES(a_held_input_is_read_once_until_it_is_rebound),
        ON_BOTH_DEVICES(tables_are_filled_once_for_each_key),
        ON_BOTH_DEVICES(masks_follow_their_images),
        ON_BOTH_DEVICES(unused_passes_are_neither_run_nor_drawn),
        ON_BOTH_DEVICES(misuse_is_named_and_sticks),
    };
    return RUN_TESTS(tests);
}
