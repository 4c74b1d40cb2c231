/* The kasane command: finds the command that the first word names. */
#include "cli/frame.h"

#include <stdlib.h>
#include <string.h>

#define ENTRY(name) extern const command name##_command;
#include "commands.inc"
#undef ENTRY

enum {
    MAX_COMMANDS = 64
};

static const command *commands[MAX_COMMANDS + 1] = {
#define ENTRY(name) &name##_command,
#include "commands.inc"
};

static const command *find_command(const char *name)
{
    const command *const *candidate = commands;
    while (*candidate && strcmp((*candidate)->name, name) != 0)
        candidate++;
    return *candidate;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const command *const *)a)->name, (*(const command *const *)b)->name);
}

static void add_operations(void)
{
    static derived_command derived[MAX_COMMANDS];
    int count = 0;
    while (commands[count])
        count++;
    for (const ks_operation *const *each = ks_operations; *each && count < MAX_COMMANDS; each++) {
        if ((*each)->auxiliary || find_command((*each)->name))
            continue;
        derive_command(*each, &derived[count]);
        commands[count] = &derived[count].command;
        count++;
    }
    qsort(commands, count, sizeof(const command *), by_name);
}

int main(int argc, char **argv)
{
    add_operations();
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
