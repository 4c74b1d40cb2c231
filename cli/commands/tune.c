#include "cli/lang/lang.h"

#include <kasane/tune.h>

static void add_trial(void *trials, const ks_tuning_trial *trial)
{
    json_array_append_new(trials, json_pack("{s:s,s:s,s:f,s:b}", "knob", trial->knob, "candidate",
                                            trial->candidate, "ms", 1e3 * trial->seconds, "chosen",
                                            trial->chosen));
}

static void add_schedule(void *trials, const ks_program_trial *trial)
{
    char candidate[16] = "";
    if (trial->knob)
        snprintf(candidate, sizeof candidate, "%d", trial->value);
    add_trial(trials, &(ks_tuning_trial){trial->knob ? trial->knob : "cost model", candidate,
                                         trial->seconds, trial->chosen});
}

static ks_status tune_program(invocation *call, ks_program *program)
{
    ks_array samples[KS_PROGRAM_MAX_PORTS] = {0};
    const bool has_samples = call->operand_count > 1;
    json_t *trials = json_array();
    json_object_set_new(call->report, "trials", trials);
    ks_status status = has_samples ? read_arrays(call, program, samples) : KS_OK;
    if (status == KS_OK)
        status = ks_program_tune(program, has_samples ? samples : NULL, add_schedule, trials);
    destroy_arrays(samples);
    return status;
}

static ks_status run(invocation *call)
{
    if (call->operand_count)
        return with_program(call, tune_program);
    if (ks_context_settings(call->context).device == KS_DEVICE_CPU)
        return fail(call, KS_ERROR_OPTION,
                    "the built-in operations have nothing to tune on the CPU");
    ks_gl_info gl;
    KS_TRY(ks_context_gl_info(call->context, &gl));
    report_text(call, "renderer", gl.renderer);
    json_t *trials = json_array();
    json_object_set_new(call->report, "trials", trials);
    return ks_tune_gl(call->context, add_trial, trials);
}

const command tune_command = {
    .name = "tune",
    .operands = "[PROGRAM [SAMPLE...]]",
    .summary = "Measure the shaders that suit this GPU, or the schedule that suits a program",
    .details = "The choices are remembered for each GPU in ~/.cache/kasane/tuning.json.\n"
               "A program is tuned on --device, and its schedule is remembered for this machine.",
    .most_operands = 1 + KS_PROGRAM_MAX_PORTS,
    .tables = {&ks_program_option_table, &source_option_table},
    .run = run,
};
