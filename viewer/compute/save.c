/* Saving runs the operation's own command, on all of the inputs or on the frame that is shown. */
#include "viewer/mode.h"

#include <signal.h>
#include <string.h>

/* A frame that depends on those before it cannot be computed alone. */
static ks_status write_shown(workbench *bench, const result *shown, const char *path)
{
    const layer *output = &shown->layers[FIRST_OUTPUT];
    if (output->step > 1 || !has_one_sheet(output))
        return fail(&bench->call, KS_ERROR_UNSUPPORTED,
                    "%s cannot hold the result: name a TIFF, a sequence or a video", path);
    ks_image samples = output->samples;
    samples.shape = ks_shape_retyped(shape_of_layer(output), samples.shape.type);
    ks_format_info format;
    KS_TRY(ks_output_format(bench->call.context, path, &format));
    ks_type type = output->shape.type;
    if (!format.holds_numbers && type != KS_U8 && type != KS_U16)
        KS_TRY(choose_picture_type(&bench->call, path, &samples, &type));
    ks_image converted = {0};
    ks_status status = convert_picture(&bench->call, &samples, type, &converted);
    if (status == KS_OK)
        status = ks_image_write(bench->call.context, path, &converted);
    ks_image_destroy(&converted);
    return status;
}

static ks_status run_command(workbench *bench, const job *wanted)
{
    invocation *call = &bench->call;
    const settings *chosen = &wanted->settings;
    char words[KS_PROGRAM_MAX_PARAMETERS][2 * OPTION_TEXT];
    for (int i = 0; i < chosen->assignment_count; i++) {
        snprintf(words[i], sizeof words[i], "%s=%.17g", chosen->assignments[i].name,
                 chosen->assignments[i].value);
        call->settings[call->setting_count++] = words[i];
    }
    call->output = wanted->target;
    KS_TRY(check_outputs(call));
    const ks_status status = chosen->mode->original->run(call);
    for (int i = 0; call->task && i < KS_MAX_OPERANDS; i++)
        bench->saved.withheld |= call->task->results[i].withheld;
    bench->saved.ok = !call->unreliable;
    json_object_set_new(call->report, "ok", json_boolean(bench->saved.ok));
    end_task(call);

    /* The command catches these to complete a stream's file. Now they end the viewer again. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (interrupting_signal())
        raise(interrupting_signal());
    return status;
}

ks_status save(workbench *bench, const job *wanted, const result *shown)
{
    invocation *call = &bench->call;
    const timeline *line = &shown->timeline;
    const bool reopens = inputs_reopen(&bench->inputs);
    const bool is_meant = wanted->target_was_named || wanted->settings.is_stack;
    const bool is_whole =
        line->length == 1 || (reopens && is_meant && names_frames(wanted->target));
    bench->saved.withheld = false;
    bench->saved.ok = shown->ok;
    if (!is_whole && call->task && (call->task->operation->sequential || call->task->remembers))
        return write_shown(bench, shown, wanted->target);

    forget_task(bench);
    settings chosen = wanted->settings;
    if (!is_whole)
        memcpy(chosen.options, shown->used, sizeof chosen.options);
    fill_invocation(&chosen, bench->options, call);
    lend_inputs(&bench->inputs, call, is_whole ? 0 : line->frame, !is_whole);
    /* With the whole budget, the command cuts the same tiles as it does alone. */
    if (is_whole && reopens) {
        close_inputs(&bench->inputs);
        ks_context_release_cache(call->context);
        call->state->lend_input = NULL;
    }
    return run_command(bench, wanted);
}
