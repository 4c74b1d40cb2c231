/* The stream driver: read, run the one graph, write. The graph reads the sources' memory and writes
 * the sinks', so no frame is copied on the way. */
#include "core/text.h"
#include "graph/recipe.h"
#include "io/frame_sink.h"
#include "io/frame_source.h"

#include <kasane/stream.h>

#include <string.h>

enum {
    LONG_STREAM = 1000 /* frames, assumed of one whose length is not known */
};

typedef struct driver {
    ks_context *context;
    const ks_stream_job *job;
    int input_count, done;
    ks_frame_meter read;
    ks_image whole[KS_STREAM_INPUTS];  /* from the sources */
    ks_image frames[KS_STREAM_INPUTS]; /* views of those */

    ks_graph *graph;
    bool in_order; /* nothing has failed in it, so what it still holds is the next frame */
    ks_resource inputs[KS_STREAM_INPUTS], results[KS_STREAM_RESULTS];
    ks_image rooms[KS_STREAM_RESULTS]; /* a sink's, or our own for a result without one */
} driver;

static ks_status check_lengths(ks_context *context, ks_frame_source *const sources[])
{
    if (!sources[1])
        return KS_OK;
    const int counts[] = {sources[0]->count, sources[1]->count};
    if (counts[0] && counts[1] && counts[0] != counts[1])
        return ks_fail(context, KS_ERROR_ARGUMENT, "the streams differ in length: %d and %d frames",
                       counts[0], counts[1]);
    const ks_frame_rate a = ks_frame_source_rate(sources[0]);
    const ks_frame_rate b = ks_frame_source_rate(sources[1]);
    if ((int64_t)a.frames * b.seconds != (int64_t)b.frames * a.seconds)
        ks_log(context, KS_LOG_WARNING,
               "the streams have %.4g and %.4g frames/s, but their frames are paired one by one",
               (double)a.frames / a.seconds, (double)b.frames / b.seconds);
    return KS_OK;
}

ks_status ks_split_side_by_side(ks_context *context, const ks_image *whole, ks_image halves[2])
{
    const ks_shape shape = whole->shape;
    if (shape.width % 2)
        return ks_fail(context, KS_ERROR_ARGUMENT, "a side-by-side frame has an even width, not %d",
                       shape.width);
    for (int i = 0; i < 2; i++)
        halves[i] = ks_image_crop(whole, i * shape.width / 2, 0, shape.width / 2, shape.height);
    return KS_OK;
}

/* At the end, the frames are zeroed. */
static ks_status read_frames(driver *d)
{
    ks_frame_source *const *sources = d->job->sources;
    for (int i = 0; i < KS_STREAM_INPUTS; i++) {
        ks_image_destroy(&d->frames[i]);
        if (sources[i])
            KS_TRY(ks_frame_source_next(sources[i], &d->whole[i]));
        d->frames[i] = d->whole[i];
        d->frames[i].owns_data = d->frames[i].owns_mask = false;
    }
    if (sources[1] && !d->whole[0].data != !d->whole[1].data)
        return ks_fail(d->context, KS_ERROR_ARGUMENT,
                       "the streams differ in length: the %s breaks off after %d frames",
                       d->whole[0].data ? "second" : "first", d->read.count);
    const bool halved = d->job->side_by_side && d->whole[0].data;
    return halved ? ks_split_side_by_side(d->context, d->whole, d->frames) : KS_OK;
}

static ks_status find_rooms(driver *d)
{
    for (int i = 0; i < KS_STREAM_RESULTS; i++) {
        const ks_resource result = d->results[i];
        const bool masked = d->job->masked && ks_graph_mask(d->graph, result).id;
        if (result.id && d->job->sinks[i])
            KS_TRY(ks_frame_sink_room(d->job->sinks[i], result.shape, masked, &d->rooms[i]));
        else if (result.id)
            KS_TRY(ks_video_reuse(d->context, result.shape, &d->rooms[i]));
    }
    return KS_OK;
}

static ks_status bind_rooms(driver *d)
{
    KS_TRY(find_rooms(d));
    for (int i = 0; i < KS_STREAM_RESULTS; i++)
        if (d->results[i].id)
            KS_TRY(ks_graph_rebind(d->graph, d->results[i], &d->rooms[i]));
    return KS_OK;
}

static ks_status write_results(driver *d)
{
    const ks_stream_job *job = d->job;
    if (job->review)
        job->review(job->user, d->done, d->rooms);
    for (int i = 0; i < KS_STREAM_RESULTS; i++)
        if (d->results[i].id && job->sinks[i])
            KS_TRY(ks_frame_sink_write(job->sinks[i], &d->rooms[i]));
    d->done++;
    return KS_OK;
}

/* Writes the frame that the GPU may still hold. */
static ks_status catch_up(driver *d)
{
    if (!d->in_order || d->done == d->read.count)
        return KS_OK;
    d->in_order = false;
    bool delivered;
    KS_TRY(bind_rooms(d));
    KS_TRY(ks_graph_drain(d->graph, &delivered));
    return delivered ? write_results(d) : KS_OK;
}

static ks_status retire_graph(driver *d)
{
    const ks_status status = catch_up(d);
    ks_graph_destroy(d->graph);
    d->graph = NULL;
    d->in_order = false;
    return status;
}

static ks_status build_graph(driver *d)
{
    KS_TRY(retire_graph(d));
    KS_TRY(ks_graph_create(d->context, &d->graph));
    ks_graph_expect_runs(d->graph,
                         d->read.expected ? d->read.expected - d->read.count : LONG_STREAM);
    for (int i = 0; i < d->input_count; i++)
        d->inputs[i] = ks_graph_input(d->graph, i ? "second frame" : "frame", &d->frames[i]);
    memset(d->results, 0, sizeof d->results);
    KS_TRY(d->job->recipe(d->job->user, d->graph, d->frames, d->inputs, d->results));
    KS_TRY(ks_graph_status(d->graph));
    KS_TRY(find_rooms(d));
    for (int i = 0; i < KS_STREAM_RESULTS; i++)
        if (d->results[i].id)
            ks_graph_output(d->graph, d->results[i], &d->rooms[i]);
    return ks_graph_plan(d->graph);
}

static bool graph_fits(const driver *d)
{
    for (int i = 0; d->graph && i < d->input_count; i++)
        if (!ks_shape_identical(d->inputs[i].shape, d->frames[i].shape) ||
            !ks_graph_mask(d->graph, d->inputs[i]).id != !d->frames[i].mask)
            return false;
    return d->graph != NULL;
}

static ks_status compute(driver *d, bool rebuild)
{
    if (rebuild || !graph_fits(d))
        KS_TRY(build_graph(d));
    else if (ks_graph_wants_to_move(d->graph))
        KS_TRY(catch_up(d));
    d->in_order = false;
    for (int i = 0; i < d->input_count; i++)
        KS_TRY(ks_graph_rebind(d->graph, d->inputs[i], &d->frames[i]));
    KS_TRY(bind_rooms(d));
    bool delivered;
    KS_TRY(ks_graph_run_ahead(d->graph, &delivered));
    if (delivered)
        KS_TRY(write_results(d));
    d->in_order = true;
    return KS_OK;
}

static ks_status pass_on(driver *d)
{
    if (d->job->review)
        d->job->review(d->job->user, d->done, d->frames);
    if (d->job->sinks[0])
        KS_TRY(ks_frame_sink_write(d->job->sinks[0], &d->frames[0]));
    d->done++;
    return KS_OK;
}

/* The clock starts after the first frame, which also pays for planning. */
ks_status ks_count_frame(ks_context *context, ks_frame_meter *meter)
{
    const double now = omp_get_wtime();
    const int earlier = meter->count++;
    if (earlier == 0)
        meter->started = now;
    char total[24] = "";
    char task[160];
    if (earlier < meter->expected)
        snprintf(total, sizeof total, " of %d", meter->expected);
    ks_format(task, sizeof task, "%s frame %d%s, %.1f frames/s", meter->task, meter->count, total,
              now > meter->started ? earlier / (now - meter->started) : 0);
    return ks_progress(context, task, *total ? (double)earlier / meter->expected : 0);
}

static ks_status run_frames(driver *d)
{
    const ks_stream_job *job = d->job;
    KS_TRY(check_lengths(d->context, job->sources));
    KS_TRY(read_frames(d));
    while (d->frames[0].data) {
        bool rebuild = false;
        if (job->visit)
            KS_TRY(job->visit(job->user, d->read.count, d->frames, &rebuild));
        KS_TRY(job->recipe ? compute(d, rebuild) : pass_on(d));
        KS_TRY(ks_count_frame(d->context, &d->read));
        KS_TRY(read_frames(d));
    }
    return KS_OK;
}

ks_status ks_stream_run(ks_context *context, const ks_stream_job *job, int *frames)
{
    *frames = 0;
    if (!job->sources[0] || (job->side_by_side && job->sources[1]))
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "a stream needs a source, and a side-by-side one no second");
    driver d = {context, job, .input_count = job->sources[1] || job->side_by_side ? 2 : 1,
                .read = {job->task, ks_frame_source_expected(job->sources[0])}};
    /* Y4M that is only copied stays exact, which it would not by way of RGB. */
    if (!job->visit && !job->recipe && job->sinks[0] &&
        ks_frame_sink_can_copy(job->sinks[0], job->sources[0]))
        ks_frame_source_skip_decoding(job->sources[0]);
    ks_status status = run_frames(&d);

    char cause[KS_MESSAGE_SIZE];
    memcpy(cause, context->message, sizeof cause);
    const ks_status retired = retire_graph(&d);
    status = status == KS_OK ? retired : ks_fail(context, status, "%s", cause);

    for (int i = 0; i < KS_STREAM_INPUTS; i++) {
        ks_image_destroy(&d.frames[i]);
        ks_image_destroy(&d.whole[i]);
    }
    for (int i = 0; i < KS_STREAM_RESULTS; i++)
        ks_image_destroy(&d.rooms[i]);
    *frames = d.done;
    return status == KS_OK ? ks_progress(context, job->task, 1) : status;
}
