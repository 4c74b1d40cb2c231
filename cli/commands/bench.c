#include "bench/runner.h"
#include "cli/command.h"

#include <string.h>

typedef struct bench_options {
    bool quick;
    bool steps;
} bench_options;

static const ks_option rows[] = {
    {"quick", KS_OPTION_FLAG, offsetof(bench_options, quick),
     .help = "only check that every benchmark runs, once and on small images"},
    {"steps", KS_OPTION_FLAG, offsetof(bench_options, steps),
     .help = "also list the time of each step of a benchmark"},
};

static const ks_option_table table = KS_OPTION_TABLE(bench_options, rows);

/* `auto` measures the CPU, and a GPU if there is one. */
static ks_status run_devices(invocation *call, const bench_plan *plan)
{
    const ks_device asked = ks_context_settings(call->context).device;
    if (asked != KS_DEVICE_GL)
        KS_TRY(bench_run(call->context, KS_DEVICE_CPU, plan));
    ks_gl_info gl;
    if (asked == KS_DEVICE_GL || (asked == KS_DEVICE_AUTO &&
                                  ks_context_gl_info(call->context, &gl) == KS_OK && !gl.software))
        KS_TRY(bench_run(call->context, KS_DEVICE_GL, plan));
    return KS_OK;
}

static ks_status check_name(invocation *call, const char *wanted)
{
    char known[512] = "";
    const char *name;
    for (int i = 0; (name = bench_workload_name(i)); i++) {
        if (strcmp(name, wanted) == 0)
            return KS_OK;
        snprintf(known + strlen(known), sizeof known - strlen(known), " %s", name);
    }
    return fail(call, KS_ERROR_OPTION, "there is no benchmark '%s'; there are:%s", wanted, known);
}

static ks_status run(invocation *call)
{
    for (int i = 0; i < call->operand_count; i++)
        KS_TRY(check_name(call, call->operands[i]));
    const bench_options *options = call->options[0];
    const bench_plan plan = {
        .names = call->operands,
        .name_count = call->operand_count,
        .quick = options->quick,
        .steps = options->steps,
        .table = call->json ? NULL : stdout,
        .rows = json_array(),
    };
    const ks_status status = run_devices(call, &plan);
    if (call->json)
        json_object_set(call->report, "rows", plan.rows);
    int failed = 0;
    for (size_t i = 0; i < json_array_size(plan.rows); i++)
        failed += json_object_get(json_array_get(plan.rows, i), "error") != NULL;
    json_decref(plan.rows);
    if (status != KS_OK || failed == 0)
        return status;
    KS_TRY(print_report(call));
    return fail(call, KS_ERROR_DEVICE, "%d row%s failed", failed, failed > 1 ? "s" : "");
}

const command bench_command = {
    .name = "bench",
    .operands = "[OPERATION ...]",
    .summary = "Time the operations on this machine",
    .details = "Each time is a median after a warm-up. On OpenGL, 'shaders' leaves out the upload "
               "and the readback: it is the cost with the images resident.",
    .most_operands = INT_MAX,
    .tables = {&table},
    .run = run,
};
