/* A job, as the operation's own task does it: the command opens the inputs, and the runner surveys,
 * computes and judges one plane, with the layers for sinks. */
#include "viewer/mode.h"

#include <kasane/inspect.h>

#include <string.h>

void forget_task(workbench *bench)
{
    const mode *shown = bench->job.settings.mode;
    end_task(&bench->call);
    if (shown && shown->close)
        shown->close(bench);
    bench->held = NULL;
    forget_probe(&bench->probing);
}

void fill_invocation(const settings *chosen, option_values options[], invocation *call)
{
    const command *original = call->state->command = chosen->mode->original;
    memcpy(options, chosen->options, sizeof chosen->options);
    for (int i = 0; i < COMMAND_TABLES; i++)
        call->options[i] = original->tables[i] ? &options[i] : NULL;
    call->operands = chosen->operands;
    call->operand_count = chosen->operand_count;
    call->output = NULL;
    call->setting_count = 0;
    call->unreliable = false;
    call->state->writes_video = call->state->output_is_piped = false;
}

/* What the command would withhold is still worth a look. */
static ks_status show_anyway(ks_task *task)
{
    workbench *bench = task->user;
    for (int i = 0; i < KS_MAX_OPERANDS; i++) {
        bench->has_withheld |= task->results[i].withheld;
        task->results[i].withheld = false;
    }
    return KS_OK;
}

static ks_status add_sink(workbench *bench, ks_task *task, int port, layer *const *target)
{
    ks_stack **sink = claim_stack(&bench->call);
    KS_TRY(open_layer_sink(&bench->display, task->context, target, sink));
    task->results[port].sink = *sink;
    task->results[port].type = task->operation->outputs[port].any_type ? KS_F32 : KS_AUTO;
    return KS_OK;
}

static ks_status open_operation(workbench *bench)
{
    invocation *call = &bench->call;
    const mode *shown = bench->job.settings.mode;
    if (shown->open)
        return shown->open(bench);
    if (shown->original->open)
        return shown->original->open(call);
    KS_TRY(start_task(call, shown->operation));
    return open_operands(call);
}

/* A task that starts in the middle of a pipe takes the frame there for its first. */
static ks_status start_afresh(workbench *bench)
{
    invocation *call = &bench->call;
    forget_task(bench);
    ks_context_options options = ks_context_settings(call->context);
    options.device = bench->job.device;
    KS_TRY(ks_context_configure(call->context, &options));
    timeline here = {0};
    if (!inputs_rewind(&bench->inputs))
        KS_TRY(seek_inputs(&bench->inputs, bench->job.frame, &here));
    fill_invocation(&bench->job.settings, bench->options, call);
    lend_inputs(&bench->inputs, call, here.frame, false);
    KS_TRY(open_operation(bench));
    call->task->user = bench;
    call->task->surveyed = show_anyway;
    bench->next_plane = 0;
    bench->has_withheld = false;
    for (int port = 0; port < KS_MAX_OPERANDS && call->task->operation->outputs[port].name; port++)
        if (bench->job.layers & LAYER_BIT(FIRST_OUTPUT + port))
            KS_TRY(add_sink(bench, call->task, port, &bench->targets[port]));
    return KS_OK;
}

static ks_status walk_plane(invocation *call, ks_task *task, int number, bool computes)
{
    for (int band = 0;;) {
        bool exists;
        KS_TRY(ks_task_select(task, number, band, &exists));
        if (!exists)
            return fail(call, KS_ERROR_FORMAT, "the input has no plane %d", number);
        KS_TRY(ks_task_survey(task));
        if (computes)
            KS_TRY(ks_task_compute(task, NULL));
        band += task->parts[task->leading].bands;
        if (band == task->read[task->leading]->shape.bands)
            return ks_task_flush(task);
    }
}

static int plane_at(const workbench *bench, const timeline *line)
{
    return (line->frame - bench->inputs.first) * line->slices + line->slice;
}

ks_status compute_beside(workbench *bench, const char *operation, const void *options, int index)
{
    invocation *call = &bench->call;
    layer *target = &bench->filling->layers[index];
    ks_task *task;
    KS_TRY(ks_task_create(call->context, ks_find_operation(operation),
                          (const void *[KS_OPERATION_TABLES]){options}, &task));
    task->inputs[0] = call->task->inputs[0];
    ks_status status = add_sink(bench, task, 0, &target);
    if (status == KS_OK)
        status = walk_plane(call, task, plane_at(bench, &bench->filling->timeline), true);
    ks_stack *sink = task->results[0].sink;
    ks_task_destroy(task);
    ks_stack_close(sink, KS_OK);
    call->state->stacks[--call->state->stack_count] = NULL;
    KS_TRY(status);
    upload_layer(target);
    inherit_bands(target, &bench->filling->layers[FIRST_INPUT], true);
    return KS_OK;
}

static ks_status find_place(workbench *bench, timeline *line)
{
    KS_TRY(seek_inputs(&bench->inputs, bench->job.frame, line));
    ks_task *task = bench->call.task;
    const ks_stack *leading = ks_task_leading(task);
    const ks_metadata *metadata = ks_stack_metadata(leading);
    line->slices = leading->shape.slices;
    if (line->slices > 1 && task->operation->wraps_inputs) { /* the result may have other slices */
        if (!task->parts[task->leading].bands)
            KS_TRY(ks_task_select(task, 0, 0, &(bool){false}));
        line->slices = task->read[task->leading]->shape.slices;
    }
    line->slice = bench->job.slice < line->slices ? bench->job.slice : line->slices - 1;
    line->plays = line->slices == 1 && !metadata->convention;
    line->time = metadata->rulers[KS_AXIS_T];
    line->depth = metadata->rulers[KS_AXIS_Z];
    return KS_OK;
}

/* Takes the job, and returns whether the task can go on with it. */
static bool take_job(workbench *bench, const job *wanted)
{
    const job *last = &bench->job;
    const bool revised =
        wanted->revision - wanted->live_revisions != last->revision - last->live_revisions;
    if (revised)
        forget_task(bench);
    if (wanted->settings.operands != last->settings.operands)
        close_inputs(&bench->inputs);
    const ks_device device = bench->call.task ? last->device : wanted->device;
    bench->job = *wanted;
    bench->job.device = device;
    return bench->call.task != NULL;
}

static ks_status run_task_to(workbench *bench, const timeline *line)
{
    invocation *call = &bench->call;
    const mode *shown = bench->job.settings.mode;
    const bool sequential = call->task->operation->sequential;
    if (sequential ? plane_at(bench, line) < bench->next_plane : bench->has_withheld) {
        bench->earlier_ok &= sequential || call->task->ok;
        KS_TRY(start_afresh(bench));
    }
    const int number = plane_at(bench, line);
    for (; sequential && bench->next_plane < number; bench->next_plane++)
        KS_TRY(walk_plane(call, call->task, bench->next_plane, false));
    bench->next_plane = number + 1;

    result *made = bench->filling;
    made->pass_count = made->probe_count = 0;
    json_object_clear(bench->drawings);
    for (int port = 0; port < KS_MAX_OPERANDS; port++)
        bench->targets[port] = &made->layers[FIRST_OUTPUT + port];
    if (shown->prepare)
        KS_TRY(shown->prepare(bench));
    KS_TRY(walk_plane(call, call->task, number, true));
    return ks_task_judge(call->task);
}

static ks_status describe(workbench *bench)
{
    result *made = bench->filling;
    describe_outputs(bench);
    describe_figures(bench);
    if (made->mode->describe)
        KS_TRY(made->mode->describe(bench));
    KS_TRY(describe_probe(bench));
    const char *warning = ks_context_shader_error(bench->call.context);
    if (!warning && !made->ok && !*made->error.message)
        warning = "no reliable match: this is only the best guess";
    if (warning)
        snprintf(made->error.message, sizeof made->error.message, "%s", warning);
    return KS_OK;
}

static ks_status open_job(workbench *bench, const job *wanted, bool *has_changed)
{
    const timeline *before = &last_result(bench)->timeline;
    timeline *line = &bench->filling->timeline;
    const bool is_same = wanted->revision == bench->job.revision;
    const bool goes_on = take_job(bench, wanted);
    if (!goes_on) {
        bench->earlier_ok = true;
        KS_TRY(start_afresh(bench));
    }
    KS_TRY(find_place(bench, line));
    *has_changed = !goes_on || !is_same || line->frame == wanted->frame ||
                   line->frame != before->frame || line->slice != before->slice;
    return KS_OK;
}

ks_status compute(workbench *bench, const job *wanted, bool *has_changed)
{
    result *made = bench->filling;
    if (wanted->shader_edits != bench->job.shader_edits)
        KS_TRY(ks_context_reload_shaders(bench->call.context, bench->shader_folder));
    ks_status status = open_job(bench, wanted, has_changed);
    const bool is_open = status == KS_OK || status == KS_ERROR_OPTION;
    if (status == KS_OK && *has_changed) {
        status = run_task_to(bench, &made->timeline);
        if (status == KS_OK)
            status = read_inputs(bench);
        if (status == KS_OK)
            status = describe(bench);
    }
    made->error.in_input = !is_open || status == KS_ERROR_IO || status == KS_ERROR_FORMAT;
    if (status != KS_OK && made->mode->explain_failure)
        made->mode->explain_failure(bench);
    return status;
}
