#include "cli/command.h"

#include <kasane/check.h>

#include <sys/utsname.h>

typedef struct tally {
    invocation *call;
    json_t *checks;
    int failed;
} tally;

/* Lines appear at once, so that a crash in the driver leaves all but the culprit in the report. */
static void note_outcome(void *user, const ks_check_outcome *outcome)
{
    tally *seen = user;
    seen->failed += outcome->fault != NULL;
    json_array_append_new(seen->checks,
                          json_pack("{s:s,s:s,s:b,s:o,s:f}", "operation", outcome->operation,
                                    "name", outcome->name, "ok", !outcome->fault, "fault",
                                    outcome->fault ? json_text(outcome->fault) : json_null(),
                                    "seconds", outcome->seconds));
    if (seen->call->json)
        return;
    printf("%-6s %6.2f s  %s: %s\n", outcome->fault ? "FAILED" : "ok", outcome->seconds,
           outcome->operation, outcome->name);
    if (outcome->fault)
        printf("%17s%s\n", "", outcome->fault);
    fflush(stdout);
}

static ks_status describe_machine(invocation *call)
{
    struct utsname system;
    uname(&system);
    json_object_set_new(call->report, "system",
                        json_sprintf("%s %s %s", system.sysname, system.release, system.machine));
    return report_devices(call, true);
}

static ks_status run_checks(tally *seen)
{
    invocation *call = seen->call;
    if (call->operand_count == 0)
        return ks_check_gl(call->context, NULL, note_outcome, seen);
    for (int i = 0; i < call->operand_count; i++)
        KS_TRY(ks_check_gl(call->context, call->operands[i], note_outcome, seen));
    return KS_OK;
}

static ks_status run(invocation *call)
{
    if (ks_context_settings(call->context).device == KS_DEVICE_CPU)
        return fail(call, KS_ERROR_OPTION, "the CPU is the reference: only OpenGL can be checked");
    KS_TRY(describe_machine(call));
    if (!call->json) {
        KS_TRY(print_report(call));
        json_object_clear(call->report);
        ks_context_set_callbacks(call->context, NULL); /* the lines are the progress */
    }
    tally seen = {call, json_array()};
    const ks_status status = run_checks(&seen);
    const int count = (int)json_array_size(seen.checks);
    if (call->json)
        json_object_set(call->report, "checks", seen.checks);
    json_decref(seen.checks);
    KS_TRY(status);
    report_integer(call, "passed", count - seen.failed);
    report_integer(call, "failed", seen.failed);
    if (seen.failed == 0)
        return KS_OK;
    KS_TRY(print_report(call));
    return fail(call, KS_ERROR_DEVICE, "the driver fails %d of %d checks", seen.failed, count);
}

const command check_command = {
    .name = "check",
    .operands = "[OPERATION ...]",
    .summary = "Check the OpenGL driver's results against the CPU's",
    .details = "Every operation and shader form runs on both. The exit status is 1 if any differ.\n"
               "--device auto keeps off the shaders that failed here, until they pass.",
    .most_operands = INT_MAX,
    .run = run,
};
