/* The kasane command: finds a command, runs it, and turns the outcome into an exit status. */
#include "cli/frame.h"

#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2,
    EXIT_UNRELIABLE = 3
};

#define ENTRY(name) extern const command name##_command;
#include "commands.inc"
#undef ENTRY

static const command *const commands[] = {
#define ENTRY(name) &name##_command,
#include "commands.inc"
    NULL,
};

static const command *find_command(const char *name)
{
    const command *const *candidate = commands;
    while (*candidate && strcmp((*candidate)->name, name) != 0)
        candidate++;
    return *candidate;
}

static ks_status perform(invocation *call, int count, char **words)
{
    struct invocation_state *state = call->state;
    TRY(parse_arguments(call, count, words));
    if (state->common.help) {
        print_help(state->command);
        return KS_OK;
    }
    TRY(check_outputs(call));
    TRY(ks_context_configure(call->context, &state->settings));
    start_observing(call);
    TRY(finish_observing(call, state->command->run(call)));
    return print_report(call);
}

static int carry_out(const command *chosen, int count, char **words)
{
    struct invocation_state state = {chosen};
    invocation call = {ks_context_create(), .report = json_object(), .state = &state};
    const ks_status status = call.context && call.report
                                 ? perform(&call, count, words)
                                 : fail(&call, KS_ERROR_MEMORY, "out of memory");
    if (status != KS_OK)
        fprintf(stderr, "kasane %s: %s\n%s", chosen->name,
                *state.message ? state.message : ks_context_message(call.context), call.detail);

    for (int i = 0; i < state.image_count; i++)
        ks_image_destroy(&state.images[i]);
    for (int i = 0; i < KS_STREAM_INPUTS; i++)
        ks_frame_source_close(state.sources[i]);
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

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr, commands);
        return EXIT_USAGE;
    }
    const char *name = argv[1];
    if (strcmp(name, "--version") == 0) {
        puts("kasane " KS_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        const command *topic = argc > 2 ? find_command(argv[2]) : NULL;
        if (topic && topic->sibling)
            return start_sibling(topic, (char *[]){NULL, "--help", NULL});
        if (topic)
            print_help(topic);
        else
            print_overview(stdout, commands);
        return EXIT_SUCCESS;
    }
    const command *chosen = find_command(name);
    if (!chosen) {
        fprintf(stderr, "kasane: '%s' is not a command; 'kasane --help' lists them\n", name);
        return EXIT_USAGE;
    }
    if (chosen->sibling)
        return start_sibling(chosen, argv + 1);
    return carry_out(chosen, argc - 1, argv + 1);
}
