/* Runs one command, and turns the outcome into an exit status. */
#include "cli/frame.h"

#include <signal.h>
#include <stdlib.h>

static ks_status perform(invocation *call, command_action *act, int count, char **words)
{
    struct invocation_state *state = call->state;
    KS_TRY(parse_arguments(call, count, words));
    if (state->common.help) {
        print_help(state->command);
        return KS_OK;
    }
    KS_TRY(act(call));
    return print_report(call);
}

int carry_out_as(const char *name, command_action *act, const command *chosen, int count,
                 char **words)
{
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then reported like a full disk */
    struct invocation_state state = {chosen};
    invocation call = {ks_context_create(), .report = json_object(), .state = &state};
    const ks_status status = call.context && call.report
                                 ? perform(&call, act, count, words)
                                 : fail(&call, KS_ERROR_MEMORY, "out of memory");
    if (status != KS_OK)
        fprintf(stderr, "kasane %s: %s\n%s", name, failure_message(&call), call.detail);

    end_task(&call);
    for (int i = 0; i < COMMAND_TABLES; i++)
        free(call.options[i]);
    json_decref(call.report);
    ks_context_destroy(call.context);

    if (status == KS_CANCELLED)
        return EXIT_SIGNALLED + interrupting_signal();
    if (status != KS_OK)
        return status == KS_ERROR_OPTION ? EXIT_USAGE : EXIT_FAILURE;
    return call.unreliable ? EXIT_UNRELIABLE : EXIT_SUCCESS;
}

static ks_status run_observed(invocation *call)
{
    KS_TRY(check_outputs(call));
    KS_TRY(ks_context_configure(call->context, &call->state->settings));
    start_observing(call);
    return finish_observing(call, call->state->command->run(call));
}

int carry_out(const command *chosen, int count, char **words)
{
    return carry_out_as(chosen->name, run_observed, chosen, count, words);
}
