/* A caller's recipe over a stream, as an operation that is made on the spot. */
#include "core/text.h"
#include "ops/task/operation.h"

#include <kasane/stream.h>

typedef struct stream {
    const ks_stream_job *job;
    ks_task *task;
    ks_stack *sources[KS_STREAM_INPUTS];
    ks_image frames[KS_STREAM_INPUTS]; /* as `visit` has left them */
    int index;                         /* of those */
} stream;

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

static ks_status visit(stream *job, int index, bool exists[KS_STREAM_INPUTS])
{
    ks_image *frames = job->frames;
    for (int i = 0; i < KS_STREAM_INPUTS; i++) {
        ks_image_destroy(&frames[i]);
        exists[i] = exists[0];
        if (job->sources[i])
            KS_TRY(ks_stack_seek(job->sources[i], index, &exists[i]));
        if (job->sources[i] && exists[i])
            KS_TRY(ks_stack_borrow(job->sources[i], ks_stack_group(job->sources[i], index, 0),
                                   &frames[i]));
    }
    job->index = index;
    if (!exists[0] || !exists[1] || !job->job->visit)
        return KS_OK;
    return job->job->visit(job->job->user, index, frames, &job->task->rebuild);
}

/* The stacks that the runner reads show the visited frames. */
typedef struct visited {
    stream *job;
    int input;
} visited;

static ks_status seek_visited(ks_stack *stack, int plane, bool *exists)
{
    const visited *state = stack->state;
    const ks_image *frame = &state->job->frames[state->input];
    if (plane != state->job->index)
        KS_TRY(visit(state->job, plane, (bool[KS_STREAM_INPUTS]){false}));
    *exists = frame->data != NULL;
    stack->shape = ks_stack_shape_of(frame->shape, frame->mask != NULL);
    stack->shape.times = stack->parent->shape.times;
    return KS_OK;
}

static ks_status lend_visited(ks_stack *stack, ks_part part, ks_image *view)
{
    const visited *state = stack->state;
    *view = ks_image_region(&state->job->frames[state->input], part.area);
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const stream *state = task->user;
    const ks_stream_job *job = state->job;
    ks_graph_check(graph, job->recipe(job->user, graph, state->frames, inputs, results));
    for (int i = 0; i < KS_STREAM_RESULTS; i++)
        task->results[i].masked = job->masked && ks_graph_mask(graph, results[i]).id;
}

static ks_status review(ks_task *task, ks_part part, const ks_image results[])
{
    const ks_stream_job *job = ((const stream *)task->user)->job;
    if (job->review)
        job->review(job->user, part.plane, results);
    return KS_OK;
}

/* The stacks, of which the first are the frames', are the caller's to close. */
static ks_status open_stacks(stream *state, ks_stack *stacks[])
{
    static const ks_stack_methods methods = {.seek = seek_visited, .lend = lend_visited};
    const ks_stream_job *job = state->job;
    ks_task *task = state->task;
    for (int i = 0; i < KS_STREAM_INPUTS && job->sources[i]; i++) {
        KS_TRY(ks_stack_of_frames(task->context, job->sources[i], &stacks[i]));
        state->sources[i] = stacks[i];
    }
    for (int i = 0; job->side_by_side && i < 2; i++) {
        KS_TRY(ks_stack_half(stacks[0], i, &stacks[1 + i]));
        state->sources[i] = stacks[1 + i];
    }
    for (int i = 0; i < KS_STREAM_INPUTS && state->sources[i]; i++) {
        KS_TRY(ks_stack_make(task->context, &methods, sizeof(visited), &task->inputs[i]));
        *(visited *)task->inputs[i]->state = (visited){state, i};
        task->inputs[i]->parent = state->sources[i];
        task->inputs[i]->shape = state->sources[i]->shape;
    }
    for (int i = 0; i < (job->recipe ? KS_STREAM_RESULTS : 1); i++) {
        task->results[i].wanted = true;
        if (job->sinks[i])
            KS_TRY(ks_stack_into_frames(task->context, job->sinks[i], &task->results[i].sink));
    }
    if (!job->visit && !job->recipe && job->sinks[0])
        ks_stack_skip_decoding(stacks[0], task->results[0].sink);
    return KS_OK;
}

ks_status ks_stream_run(ks_context *context, const ks_stream_job *job, int *frames)
{
    *frames = 0;
    if (!job->sources[0] || (job->side_by_side && job->sources[1]))
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "a stream needs a source, and a side-by-side one no second");
    ks_operation operation = {
        .name = "the stream",
        .activity = job->task,
        .inputs = {{"frame"}, {"second frame", .optional = true}},
        .recipe = job->recipe ? recipe : NULL,
    };
    for (int i = 0; i < KS_STREAM_RESULTS; i++)
        operation.outputs[i].name = "result";
    stream state = {job, .index = -1};
    KS_TRY(ks_task_create(context, &operation, NULL, &state.task));
    ks_task *task = state.task;
    task->computed = review;
    task->user = &state;
    ks_stack *stacks[3] = {0};
    ks_status status = open_stacks(&state, stacks);
    if (status == KS_OK)
        status = ks_task_run(task);
    *frames = task->frames;
    for (int i = 0; i < KS_STREAM_INPUTS; i++)
        ks_image_destroy(&state.frames[i]);
    for (int i = 0; i < KS_MAX_OPERANDS; i++) {
        ks_stack_close(task->inputs[i], status);
        ks_stack_close(task->results[i].sink, status);
    }
    for (int i = KS_COUNT(stacks) - 1; i >= 0; i--)
        ks_stack_close(stacks[i], status);
    ks_task_destroy(task);
    return status;
}
