/* A task from start to end: each plane, and in it each group of bands, is selected, surveyed and
 * computed. */
#include "ops/task/runner.h"

#include <kasane/stream.h>

#include <string.h>

static size_t padded(size_t bytes)
{
    return ks_round_up(bytes, _Alignof(max_align_t));
}

static size_t options_size(const ks_operation *operation, int table)
{
    return operation->options[table] ? operation->options[table]->struct_size : 0;
}

/* The task and all that it points to are one block. */
static ks_task *allocate_task(ks_context *context, const ks_operation *operation)
{
    const size_t sizes[] = {sizeof(ks_task),
                            sizeof(ks_runner),
                            operation->found_size,
                            operation->figures.struct_size,
                            options_size(operation, 0),
                            options_size(operation, 1),
                            options_size(operation, 2)};
    size_t offsets[KS_COUNT(sizes) + 1] = {0};
    for (int i = 0; i < KS_COUNT(sizes); i++)
        offsets[i + 1] = offsets[i] + padded(sizes[i]);
    ks_task *task = ks_alloc_zeroed(context, 1, offsets[KS_COUNT(sizes)]);
    if (!task)
        return NULL;
    char *block = (char *)task;
    task->runner = (void *)(block + offsets[1]);
    task->found = block + offsets[2];
    task->figures = block + offsets[3];
    for (int i = 0; i < KS_OPERATION_TABLES; i++)
        task->options[i] = block + offsets[4 + i];
    return task;
}

/* An operation without inputs runs once, for a plane of one pixel that its recipe ignores. */
static ks_status add_blank_input(ks_task *task)
{
    static uint8_t black;
    const ks_image pixel = ks_image_wrap(&black, (ks_shape){1, 1, 1, KS_U8});
    KS_TRY(ks_stack_of_image(task->context, &pixel, "nothing", &task->runner->blank));
    task->inputs[0] = task->runner->blank;
    task->runner->input_count = 1;
    return KS_OK;
}

ks_status ks_task_create(ks_context *context, const ks_operation *operation,
                         const void *const options[], ks_task **created)
{
    *created = NULL;
    if (!operation)
        return ks_fail(context, KS_ERROR_ARGUMENT, "there is no such operation");
    for (int i = 0; options && i < KS_OPERATION_TABLES; i++)
        if (operation->options[i] && options[i])
            KS_TRY(ks_options_check(context, operation->options[i], options[i]));
    ks_task *task = *created = allocate_task(context, operation);
    if (!task)
        return KS_ERROR_MEMORY;
    task->context = context;
    task->operation = operation;
    task->judged = task->ok = true;
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++) {
        if (options && options[i])
            memcpy(task->options[i], options[i], options_size(operation, i));
        else
            ks_options_reset(operation->options[i], task->options[i]);
    }
    ks_runner *runner = task->runner;
    runner->lane = &runner->sole_lane;
    for (int i = 0; i < KS_MAX_OPERANDS; i++) {
        runner->input_count += operation->inputs[i].name != NULL;
        runner->output_count += operation->outputs[i].name != NULL;
        task->results[i].type = KS_AUTO;
    }
    ks_figures_reset(&operation->figures, task->figures);
    const ks_status status = runner->input_count ? KS_OK : add_blank_input(task);
    if (status != KS_OK) {
        ks_free(task);
        *created = NULL;
    }
    return status;
}

static void drop_graphs(ks_task *task)
{
    ks_runner *runner = task->runner;
    for (int i = 0; i < runner->lane_count; i++)
        ks_lane_drop(task, &runner->lanes[i]);
    ks_lane_drop(task, &runner->sole_lane);
    KS_EACH_OUTPUT (task, i)
        ks_buffer_release(&runner->rooms[i]);
}

void ks_task_destroy(ks_task *task)
{
    if (!task)
        return;
    drop_graphs(task);
    if (task->operation->end)
        task->operation->end(task);
    KS_EACH_INPUT (task, i)
        if (task->operation->inputs[i].kind == KS_INPUT_MEASURED)
            ks_stack_close(task->read[i], KS_OK);
    ks_stack_close(task->runner->blank, KS_OK);
    ks_free(task->runner->lanes);
    ks_free(task);
}

static bool stands_still(const ks_task *task, int port)
{
    const ks_stack *stack = task->inputs[port] ? task->inputs[port] : task->read[port];
    return task->operation->inputs[port].may_be_still && ks_stack_planes(stack) == 1;
}

static ks_frame_rate rate_of(const ks_stack *stack)
{
    const ks_frame_source *frames = ks_stack_root(stack)->frames;
    return frames ? ks_frame_source_rate(frames) : (ks_frame_rate){0};
}

static ks_status check_length(const ks_task *task, const ks_stack *first, const ks_stack *second)
{
    const int counts[] = {ks_stack_planes(first), ks_stack_planes(second)};
    if (counts[0] && counts[1] && counts[0] != counts[1])
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "the streams differ in length: %d and %d frames", counts[0], counts[1]);
    const ks_frame_rate a = rate_of(first);
    const ks_frame_rate b = rate_of(second);
    if ((int64_t)a.frames * b.seconds != (int64_t)b.frames * a.seconds)
        ks_log(task->context, KS_LOG_WARNING,
               "the streams have %.4g and %.4g frames/s, but their frames are paired one by one",
               (double)a.frames / a.seconds, (double)b.frames / b.seconds);
    return KS_OK;
}

static ks_status open_input(ks_task *task, int port)
{
    const ks_input_port *declared = &task->operation->inputs[port];
    ks_stack *given = task->inputs[port];
    if (!given && !declared->optional && !task->runner->adopts)
        return ks_fail(task->context, KS_ERROR_ARGUMENT, "%s needs the input '%s'",
                       task->operation->name, declared->name);
    if (given && declared->kind == KS_INPUT_MEASURED)
        return ks_stack_measured(given, false, &task->read[port]);
    task->read[port] = given;
    return KS_OK;
}

/* A picture that is not decoded yet has no size, and keeps its place. */
static bool outweighs(const ks_stack *stack, const ks_stack *other)
{
    const ks_stack_shape a = stack->shape;
    const ks_stack_shape b = other->shape;
    const bool splits[] = {a.width && ks_stack_group(stack, 0, 0).bands < a.bands,
                           b.width && ks_stack_group(other, 0, 0).bands < b.bands};
    if (splits[0] != splits[1])
        return splits[0];
    return b.width && (double)a.width * a.height > (double)b.width * b.height;
}

static int find_leading(const ks_task *task)
{
    int largest = -1;
    KS_EACH_INPUT (task, i) {
        if (!task->inputs[i] || task->operation->inputs[i].kind == KS_INPUT_SURVEYED)
            continue;
        if (!stands_still(task, i))
            return i;
        if (largest < 0 || outweighs(task->inputs[i], task->inputs[largest]))
            largest = i;
    }
    return ks_max(largest, 0);
}

ks_stack *ks_task_leading(const ks_task *task)
{
    return task->inputs[task->runner->started ? task->leading : find_leading(task)];
}

static ks_status start(ks_task *task)
{
    task->runner->started = true;
    KS_EACH_INPUT (task, i)
        KS_TRY(open_input(task, i));
    task->leading = find_leading(task);
    KS_EACH_INPUT (task, i)
        if (ks_task_feeds(task, i) && !stands_still(task, i))
            KS_TRY(check_length(task, task->read[task->leading], task->read[i]));
    const bool needs_start = !task->runner->adopts || task->operation->wraps_inputs;
    return task->operation->start && needs_start ? task->operation->start(task) : KS_OK;
}

static ks_status seek_inputs(ks_task *task, int plane, bool *exists)
{
    KS_TRY(ks_stack_seek(task->read[task->leading], plane, exists));
    KS_EACH_INPUT (task, i) {
        bool also = *exists;
        if (ks_task_feeds(task, i) && (*exists || !stands_still(task, i)))
            KS_TRY(ks_stack_seek(task->read[i], stands_still(task, i) ? 0 : plane, &also));
        if (also != *exists)
            return ks_fail(task->context, KS_ERROR_ARGUMENT,
                           "the streams differ in length: the %s breaks off after %d frames",
                           also ? "first" : "second", plane);
    }
    return KS_OK;
}

static ks_status select_bands(ks_task *task, int port, int plane, int band)
{
    const ks_input_port *declared = &task->operation->inputs[port];
    const ks_stack *stack = task->read[port];
    const int bands = stack->shape.bands;
    ks_part part = ks_stack_group(stack, stands_still(task, port) ? 0 : plane, 0);
    const int fitting = declared->channels ? declared->channels : ks_min(bands, KS_MAX_CHANNELS);
    if (declared->kind == KS_INPUT_WHOLE && bands != fitting)
        return ks_fail(task->context, KS_ERROR_ARGUMENT, "the %s has %d channels, but takes %s%d",
                       declared->name, bands, declared->channels ? "" : "at most ", fitting);
    if (declared->kind == KS_INPUT_WHOLE)
        part.bands = bands;
    if (part.bands < bands) {
        const ks_stack *leading = task->read[task->leading];
        if (bands != leading->shape.bands)
            return ks_fail(task->context, KS_ERROR_ARGUMENT, "the inputs have %d and %d bands",
                           leading->shape.bands, bands);
        part.band = band;
        part.bands = ks_stack_group(leading, plane, band).bands;
    }
    task->parts[port] = part;
    task->shapes[port] = ks_part_shape(stack, part);
    return KS_OK;
}

ks_status ks_task_select(ks_task *task, int plane, int band, bool *exists)
{
    if (!task->runner->started)
        KS_TRY(start(task));
    task->is_surveyed = false;
    KS_TRY(seek_inputs(task, plane, exists));
    KS_EACH_INPUT (task, i)
        if (*exists && ks_task_feeds(task, i))
            KS_TRY(select_bands(task, i, plane, band));
    return KS_OK;
}

static void describe_by_kind(ks_output_kind kind, const ks_stack *seen, const ks_stack *given,
                             ks_result *result)
{
    const bool keeps_values = kind == KS_OUTPUT_FILTERED || kind == KS_OUTPUT_RESAMPLED;
    const bool keeps_grid = kind == KS_OUTPUT_FILTERED || kind == KS_OUTPUT_MAP;
    result->lineage = (ks_lineage){
        .planes = given,
        .grid = keeps_grid ? given : NULL,
        .colours = keeps_values ? given : NULL,
        .units = keeps_values ? given : NULL,
        .has_gaps = kind == KS_OUTPUT_RESAMPLED,
    };
    result->masked = kind == KS_OUTPUT_RESAMPLED || (keeps_values && seen->shape.masked);
}

/* What holds unless the survey says otherwise. */
static void assume_like_input(ks_task *task)
{
    task->width = task->shapes[task->leading].width;
    task->height = task->shapes[task->leading].height;
    task->alignment = task->operation->tiled;
}

ks_status ks_task_survey(ks_task *task)
{
    const ks_operation *operation = task->operation;
    if (!task->parts[task->leading].bands)
        return ks_fail(task->context, KS_ERROR_ARGUMENT, "select a plane before surveying it");
    assume_like_input(task);
    KS_EACH_OUTPUT (task, i)
        describe_by_kind(operation->outputs[i].kind, task->read[task->leading],
                         task->inputs[task->leading], &task->results[i]);
    /* Tiles are as large as the budget allows, which leaves a survey no room beside them. */
    if (operation->survey && task->tiles > 1 && task->context->options.max_memory) {
        KS_TRY(ks_task_flush(task));
        ks_lane_drop(task, task->runner->lane);
    }
    if (operation->survey)
        KS_TRY(operation->survey(task));
    task->is_surveyed = true;
    return task->surveyed ? task->surveyed(task) : KS_OK;
}

ks_status ks_task_judge(ks_task *task)
{
    return task->judged && task->operation->verdict ? task->operation->verdict(task) : KS_OK;
}

ks_status ks_task_input(ks_task *task, int port, ks_image *image)
{
    *image = (ks_image){0};
    return task->read[port] ? ks_stack_borrow(task->read[port], task->parts[port], image) : KS_OK;
}

static ks_status run_plane(ks_task *task, int plane, bool *exists)
{
    for (int band = 0;; band += task->parts[task->leading].bands) {
        KS_TRY(ks_task_select(task, plane, band, exists));
        if (!*exists)
            return KS_OK;
        KS_TRY(ks_task_survey(task));
        KS_TRY(ks_task_compute(task, NULL));
        if (ks_task_ends_plane(task))
            return KS_OK;
    }
}

static ks_status run_planes(ks_task *task)
{
    const char *activity = task->operation->activity;
    bool exists;
    KS_TRY(run_plane(task, 0, &exists));
    const ks_stack *leading = task->read[task->leading];
    const ks_frame_source *frames = ks_stack_root(leading)->frames;
    if (ks_stack_planes(leading) == 1)
        return seek_inputs(task, 1, &exists); /* a video beside it may go on */
    ks_frame_meter meter = {activity, frames && !leading->shape.times
                                          ? ks_frame_source_expected(frames)
                                          : ks_stack_planes(leading)};
    while (exists) {
        KS_TRY(ks_count_frame(task->context, &meter));
        KS_TRY(run_plane(task, meter.count, &exists));
    }
    KS_TRY(ks_task_flush(task));
    return ks_progress(task->context, activity, 1);
}

ks_status ks_task_run(ks_task *task)
{
    const ks_status status = run_planes(task);
    if (status != KS_OK && task->runner->is_pending) {
        char cause[KS_MESSAGE_SIZE];
        memcpy(cause, task->context->message, sizeof cause);
        ks_task_flush(task);
        ks_fail(task->context, status, "%s", cause);
    }
    drop_graphs(task);
    return status == KS_OK ? ks_task_judge(task) : status;
}

void ks_graph_task(ks_graph *graph, ks_task *task, const ks_resource inputs[],
                   ks_resource results[KS_MAX_OPERANDS])
{
    memset(results, 0, KS_MAX_OPERANDS * sizeof *results);
    KS_EACH_INPUT (task, i) {
        task->shapes[i] = inputs[i].shape;
        task->tile.sources[i] = (ks_region){0, 0, inputs[i].shape.width, inputs[i].shape.height};
    }
    if (!task->is_surveyed)
        assume_like_input(task);
    task->tile.area = (ks_region){0, 0, task->width, task->height};
    task->rebuild = false;
    if (ks_graph_status(graph) != KS_OK)
        return;
    if (task->operation->recipe)
        task->operation->recipe(task, graph, inputs, results);
    else
        results[0] = ks_graph_convert(graph, inputs[0], inputs[0].shape.type);
}
