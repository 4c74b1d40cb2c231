/* The kasane command: finds the command that the first word names. */
#include "cli/frame.h"

#include <stdlib.h>
#include <string.h>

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
