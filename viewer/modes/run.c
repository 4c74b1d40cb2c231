#include "cli/lang/lang.h"
#include "viewer/mode.h"

#include <string.h>

static bool has_value(const ks_program *program, const assignment *given)
{
    const ks_program_info *info = ks_program_describe(program);
    for (int i = 0; i < info->parameter_count; i++)
        if (strcmp(info->parameters[i].name, given->name) == 0)
            return info->parameters[i].value == given->value;
    return false;
}

/* An edit may remove a parameter or narrow its range. Its value is then forgotten. */
static ks_status set_parameters(workbench *bench)
{
    const settings *chosen = &bench->job.settings;
    for (int i = 0; i < chosen->assignment_count; i++) {
        const assignment *given = &chosen->assignments[i];
        if (has_value(bench->held, given))
            continue;
        const ks_status status = ks_program_set(bench->held, given->name, given->value);
        if (status != KS_OK && bench->job.program_edits == 0)
            return status;
    }
    return KS_OK;
}

static ks_status open_program(workbench *bench)
{
    invocation *call = &bench->call;
    ks_program *program;
    const ks_status status = ks_program_load(call->context, call->operands[0],
                                             options_of(call, &ks_program_option_table), &program);
    bench->held = program;
    KS_TRY(status);
    KS_TRY(set_parameters(bench));
    return open_program_task(call, program);
}

static void quote_source(workbench *bench)
{
    const ks_diagnostic *error = bench->held ? ks_program_diagnostic(bench->held) : NULL;
    if (error)
        snprintf(bench->call.detail, sizeof bench->call.detail, "%s", error->excerpt);
    bench->filling->error.in_input &= !error;
}

static void close_program(workbench *bench)
{
    ks_program_destroy(bench->held);
}

static ks_status describe(workbench *bench)
{
    const ks_program_info *info = ks_program_describe(bench->held);
    result *made = bench->filling;
    for (int i = 0; i < info->output_count; i++)
        snprintf(made->layers[FIRST_OUTPUT + i].title, sizeof made->layers->title, "%s › %s",
                 info->name, info->outputs[i]);
    made->parameter_count = info->parameter_count;
    for (int i = 0; i < info->parameter_count; i++) {
        snprintf(made->names[i].name, sizeof made->names[i].name, "%s", info->parameters[i].name);
        made->parameters[i] = info->parameters[i];
        made->parameters[i].name = made->names[i].name;
    }
    return KS_OK;
}

// clang-format off
#define OUTPUT_PANE(index) {PICTURE, FIRST_OUTPUT + (index)}

const mode run_mode = {
    .title = "Program",
    .runs_program = true,
    .samples = {"sample.ksn", "coffee.png"},
    .views = {
        {"compare", {{PICTURE, FIRST_INPUT}, {PICTURE, SECOND_INPUT}, OUTPUT_PANE(0),
                     OUTPUT_PANE(1), OUTPUT_PANE(2)}},
        {"outputs", {OUTPUT_PANE(0), OUTPUT_PANE(1), OUTPUT_PANE(2), OUTPUT_PANE(3)}},
        {"map", {{COLOUR_MAP, FIRST_OUTPUT}}},
        {"blink", {{BLINK, FIRST_INPUT, FIRST_OUTPUT}}},
    },
    .controls = {&ks_program_option_table},
    .open = open_program,
    .prepare = set_parameters,
    .describe = describe,
    .explain_failure = quote_source,
    .close = close_program,
};
