/* All that a command line says about one operation. Plain data, so that the worker can have a copy
 * while the user goes on changing it. */
#ifndef VIEWER_SETTINGS_H
#define VIEWER_SETTINGS_H

#include "cli/command.h"

#include <kasane/program.h>

enum {
    MAX_OPERANDS = 1 + KS_PROGRAM_MAX_PORTS,
    MODE_TABLES = 2,
    OPTION_TEXT = 64,
    LONGEST_COMMAND = 4 * PATH_MAX,
};

/* Room for the struct of any option table. */
typedef union option_values {
    max_align_t alignment;
    char bytes[256];
} option_values;

/* A value for a program's parameter. */
typedef struct assignment {
    char name[64];
    double value;
} assignment;

typedef struct settings {
    const struct mode *mode;
    char operands[MAX_OPERANDS][PATH_MAX];
    int operand_count;
    option_values options[MODE_TABLES];
    assignment assignments[KS_PROGRAM_MAX_PARAMETERS];
    int assignment_count;
    const char *output; /* -o, or NULL */
    bool moving;        /* the inputs have turned out to be streams */
} settings;

/* The defaults, on the mode's sample images. */
void use_samples(settings *chosen, const struct mode *shown, ks_context *context);

/* What the invocation asks for; on the samples if it names no file. */
ks_status use_arguments(settings *chosen, const struct mode *shown, invocation *call);

/* Takes files dropped on the window. A single one replaces the input `slot`. */
void use_files(settings *chosen, const char *const paths[], int count, int slot);

bool is_program(const char *path);
assignment *find_assignment(settings *chosen, const char *name);
void assign(settings *chosen, const char *name, double value);

/* command_line.c */

const char *text_option(const ks_option *row, const void *values);

/* Whether an option differs from its default. `text` receives its value either way. */
bool is_changed(const ks_option_table *table, const ks_option *row, const void *values,
                char text[OPTION_TEXT]);

/* The `kasane` command that computes the same, quoted for a shell. `brief` leaves out folders. */
void write_command(const settings *chosen, ks_device device, ks_meaning said, bool brief,
                   char text[LONGEST_COMMAND]);

#endif
