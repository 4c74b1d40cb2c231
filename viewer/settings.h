/* All that a command line says about one operation. Plain data, so that the worker can have a copy
 * while the user goes on changing it. */
#ifndef VIEWER_SETTINGS_H
#define VIEWER_SETTINGS_H

#include "cli/command.h"

#include <kasane/program.h>

enum {
    OPTION_TEXT = 64,
};

/* Storage for the struct of any option table. */
typedef union option_values {
    max_align_t alignment;
    char bytes[512];
} option_values;

/* A value for a program's parameter. */
typedef struct assignment {
    char name[64];
    double value;
} assignment;

typedef struct settings {
    const struct mode *mode;
    char **operands; /* never changed, only replaced */
    int operand_count;
    option_values options[COMMAND_TABLES]; /* for the tables of its command */
    assignment assignments[KS_PROGRAM_MAX_PARAMETERS];
    int assignment_count;
    const char *output; /* -o, or NULL */
    bool moving;        /* the inputs have turned out to be streams */
    bool is_stack;      /* or to have slices, named axes or bands, which a picture would not hold */
} settings;

/* The defaults, on the mode's sample images. */
ks_status use_samples(settings *chosen, const struct mode *shown, invocation *call);

/* After that, what the invocation asks for; on the samples if it names no file. */
ks_status use_arguments(settings *chosen, invocation *call);

/* Takes files dropped on the window. A single one replaces the input `slot`. */
void use_files(settings *chosen, ks_context *context, const char *const paths[], int count,
               int slot);
void forget_paths(void); /* of all settings, at the end */

bool is_program(const char *path);
bool names_frames(const char *path); /* a video, a sequence, a TIFF or an NPY file */
assignment *find_assignment(settings *chosen, const char *name);
void assign(settings *chosen, const char *name, double value);

/* command_line.c */

/* The `kasane` command that computes the same, quoted for a shell. `brief` leaves out folders.
 * The caller frees it. */
char *write_command(const settings *chosen, ks_context_options context, bool brief);

#endif
