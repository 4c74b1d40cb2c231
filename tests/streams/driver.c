/* The stream driver, runs that overlap, seeking in a source that reads ahead, and frames' times. */
#include "io/video/child.h"
#include "tests/support/support.h"

#include <kasane/stream.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const ks_shape frame_shape = {21, 9, 1, KS_U8};

static ks_image numbered_frame(int index)
{
    return noise_image(frame_shape, 0, 255, index + 1);
}

static test_path write_clip(ks_context *context, const char *name, int count)
{
    const test_path path = scratch_path(name);
    ks_frame_sink *sink;
    assert_ok(context, ks_frame_sink_open(context, path.text, NULL, &sink));
    ks_frame_sink_set_rate(sink, (ks_frame_rate){30000, 1001});
    for (int i = 0; i < count; i++) {
        ks_image frame = numbered_frame(i);
        assert_ok(context, ks_frame_sink_write(sink, &frame));
        ks_image_destroy(&frame);
    }
    assert_ok(context, ks_frame_sink_close(sink, KS_OK));
    return path;
}

static void expect_numbered(const ks_image *frame, int index)
{
    ks_image expected = numbered_frame(index);
    assert_non_null(frame->data);
    assert_images_near(frame, &expected, 0);
    ks_image_destroy(&expected);
}

typedef struct tally {
    ks_context *context;
    int recipes, reviews, cancel_after;
    long allocations_early, allocations_late;
} tally;

static ks_status copy_recipe(void *user, ks_graph *graph, const ks_image frames[],
                             const ks_resource inputs[], ks_resource results[])
{
    ((tally *)user)->recipes++;
    results[0] = ks_graph_convert(graph, inputs[0], frames[0].shape.type);
    results[1] = ks_graph_convert(graph, inputs[0], KS_F64);
    return KS_OK;
}

static void review(void *user, int index, const ks_image results[])
{
    tally *seen = user;
    assert_int_equal(index, seen->reviews++);
    *(index <= 10 ? &seen->allocations_early : &seen->allocations_late) =
        seen->context->memory.allocations;
    expect_numbered(&results[0], index);
    expect_numbered(&results[1], index);
}

static bool go_on(void *user, const char *task, double fraction)
{
    (void)task, (void)fraction;
    const tally *seen = user;
    return seen->reviews < seen->cancel_after;
}

static ks_status copy_clip(const char *from, const char *to, tally *seen, int *frames)
{
    ks_context *context = seen->context;
    ks_stream_job job = {"copying", .recipe = copy_recipe, .review = review, .user = seen};
    KS_TRY(ks_frame_source_open_ahead(context, &from, 1, job.sources));
    ks_status status = ks_frame_sink_open_behind(context, to, job.sources[0], job.sinks);
    if (status == KS_OK)
        status = ks_frame_sink_close(job.sinks[0], ks_stream_run(context, &job, frames));
    ks_frame_source_close(job.sources[0]);
    return status;
}

static void expect_clip(ks_context *context, const char *path, int count)
{
    ks_frame_source *source;
    ks_image frame = {0};
    assert_ok(context, ks_frame_source_open(context, path, &source));
    assert_int_equal(ks_frame_source_rate(source).seconds, 1001);
    assert_int_equal(ks_frame_source_expected(source), count);
    for (int i = 0; i < count; i++) {
        assert_ok(context, ks_frame_source_next(source, &frame));
        expect_numbered(&frame, i);
    }
    assert_ok(context, ks_frame_source_next(source, &frame));
    assert_null(frame.data);
    ks_frame_source_close(source);
}

static void one_graph_serves_every_frame_without_allocating(void **state)
{
    tally seen = {state_context(state)};
    const test_path in = write_clip(seen.context, "in.y4m", 200);
    const test_path out = scratch_path("out.y4m");
    int frames = 0;
    assert_ok(seen.context, copy_clip(in.text, out.text, &seen, &frames));
    assert_int_equal(frames, 200);
    assert_int_equal(seen.recipes, 1);
    /* The workers' buffers are each counted once, whenever they come to be filled. */
    assert_in_range(seen.allocations_late - seen.allocations_early, 0, 3);
    expect_clip(seen.context, out.text, 200);
}

static void cancelling_keeps_the_frames_that_were_read(void **state)
{
    ks_context *context = new_test_context(ks_context_settings(state_context(state)).device);
    tally seen = {context, .cancel_after = 7};
    const test_path in = write_clip(context, "in.y4m", 30);
    const test_path out = scratch_path("stopped.y4m");
    remove(out.text); /* a stopped stream would not replace it */
    ks_context_set_callbacks(context, &(ks_callbacks){.progress = go_on, .user = &seen});
    int frames = 0;
    assert_fails(context, copy_clip(in.text, out.text, &seen, &frames), KS_CANCELLED, "copying");
    assert_int_equal(frames, ks_context_settings(context).device == KS_DEVICE_GL ? 8 : 7);
    expect_clip(context, out.text, frames);
    ks_context_destroy(context);
}

static void results_on_gl_come_one_call_later(void **state)
{
    ks_context *context = state_context(state);
    const int lag = ks_context_settings(context).device == KS_DEVICE_GL;
    enum {
        RUNS = 4
    };
    ks_image frames[RUNS];
    for (int i = 0; i < RUNS; i++) {
        frames[i] = noise_image((ks_shape){13, 7, 3, KS_U16}, 0, 60000, i + 1);
        add_random_mask(&frames[i], 0.3, i + 1);
    }
    ks_image whole = test_image((ks_shape){20, 7, 3, KS_F32});
    add_random_mask(&whole, 0.5, 9);
    const ks_image result = ks_image_crop(&whole, 2, 0, 13, 7);
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource input = ks_graph_input(graph, "frame", &frames[0]);
    ks_graph_output(graph, ks_graph_convert(graph, input, KS_F32), &result);
    for (int i = 0; i < RUNS + 2; i++) {
        bool delivered;
        if (i < RUNS)
            assert_ok(context, ks_graph_rebind(graph, input, &frames[i]));
        assert_ok(context, (i < RUNS ? ks_graph_run_ahead : ks_graph_drain)(graph, &delivered));
        assert_int_equal(delivered, i >= lag && i < RUNS + lag);
        if (i < lag || i >= RUNS + lag)
            continue;
        const ks_image masks[] = {ks_image_mask(&result), ks_image_mask(&frames[i - lag])};
        assert_images_near(&result, &frames[i - lag], 0);
        assert_images_near(&masks[0], &masks[1], 0);
    }
    ks_graph_destroy(graph);
    ks_image_destroy(&whole);
    for (int i = 0; i < RUNS; i++)
        ks_image_destroy(&frames[i]);
}

static void a_source_that_reads_ahead_can_seek(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    const char *const names[] = {"seek.y4m", "seek.tif", "seek_%d.png"};
    for (int kind = 0; kind < KS_COUNT(names); kind++) {
        const test_path path = write_clip(context, names[kind], 12);
        ks_frame_source *source;
        ks_image frame = {0};
        assert_ok(context,
                  ks_frame_source_open_ahead(context, &(const char *){path.text}, 1, &source));
        const int indices[] = {5, 6, 0, 11, 3};
        for (int i = 0; i < KS_COUNT(indices); i++) {
            assert_ok(context, ks_frame_source_seek(source, indices[i]));
            assert_ok(context, ks_frame_source_next(source, &frame));
            expect_numbered(&frame, indices[i]);
        }
        assert_non_null(strstr(ks_frame_source_path(source), kind == 2 ? "seek_3.png" : "seek."));
        assert_fails(context, ks_frame_source_seek(source, 40), KS_ERROR_ARGUMENT, "no frame 40");
        ks_frame_source_close(source);
    }
}

static void uneven_frames_keep_their_times(void **state)
{
    tally seen = {state_context(state)};
    ks_context *context = seen.context;
    if (ks_child_find(context, "ffmpeg", "the test") != KS_OK && !getenv("CI"))
        skip();
    const double times[] = {0, 0.04, 0.05, 0.5, 0.6, 0.601};
    const test_path in = scratch_path("uneven.nut");
    const test_path out = scratch_path("copy.nut");
    ks_frame_sink *sink;
    assert_ok(context, ks_frame_sink_open(context, in.text, NULL, &sink));
    for (int i = 0; i < KS_COUNT(times); i++) {
        ks_image frame = numbered_frame(i);
        assert_ok(context, ks_frame_sink_set_time(sink, times[i]));
        assert_ok(context, ks_frame_sink_write(sink, &frame));
        ks_image_destroy(&frame);
    }
    assert_fails(context, ks_frame_sink_set_time(sink, 0.6), KS_ERROR_ARGUMENT, "later");
    assert_ok(context, ks_frame_sink_close(sink, KS_OK));
    assert_ok(context, copy_clip(in.text, out.text, &seen, &(int){0}));

    ks_frame_source *source;
    ks_image frame = {0};
    assert_ok(context, ks_frame_source_open(context, out.text, &source));
    assert_true(isnan(ks_frame_source_time(source)));
    for (int i = 0; i < KS_COUNT(times); i++) {
        assert_ok(context, ks_frame_source_next(source, &frame));
        expect_numbered(&frame, i);
        assert_true(fabs(ks_frame_source_time(source) - times[i]) < 1e-5);
    }
    ks_image_destroy(&frame);
    ks_frame_source_close(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(one_graph_serves_every_frame_without_allocating),
        ON_BOTH_DEVICES(cancelling_keeps_the_frames_that_were_read),
        ON_BOTH_DEVICES(results_on_gl_come_one_call_later),
        ON_BOTH_DEVICES(uneven_frames_keep_their_times),
        cmocka_unit_test(a_source_that_reads_ahead_can_seek),
    };
    return RUN_TESTS(tests);
}
