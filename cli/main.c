/* The kasane command: finds the command that the first word names. */
#include "cli/frame.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const command *const *commands = list_commands();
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
