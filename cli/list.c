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

const command *find_command(const char *name)
{
    const command *const *candidate = list_commands();
    while (*candidate && strcmp((*candidate)->name, name) != 0)
        candidate++;
    return *candidate;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const command *const *)a)->name, (*(const command *const *)b)->name);
}

const command *const *list_commands(void)
{
    static derived_command derived[MAX_COMMANDS];
    static bool is_complete;
    if (is_complete)
        return commands;
    is_complete = true;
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
    return commands;
}
