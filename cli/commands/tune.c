#include "cli/command.h"

#include <kasane/tune.h>

static void add_trial(void *trials, const ks_tuning_trial *trial)
{
    json_array_append_new(trials, json_pack("{s:s,s:s,s:f,s:b}", "knob", trial->knob, "candidate",
                                            trial->candidate, "ms", 1e3 * trial->seconds, "chosen",
                                            trial->chosen));
}

static ks_status run(invocation *call)
{
    if (ks_context_settings(call->context).device == KS_DEVICE_CPU)
        return fail(call, KS_ERROR_OPTION,
                    "the built-in operations have nothing to tune on the CPU");
    ks_gl_info gl;
    TRY(ks_context_gl_info(call->context, &gl));
    report_text(call, "renderer", gl.renderer);
    json_t *trials = json_array();
    json_object_set_new(call->report, "trials", trials);
    return ks_tune_gl(call->context, add_trial, trials);
}

const command tune_command = {
    .name = "tune",
    .summary = "Measure the work-group shapes and shader forms that suit this GPU.",
    .details = "The choices are remembered for each GPU in ~/.cache/kasane/tuning.json.",
    .run = run,
};
