/* What the commands that take a program share. Each has the tables `ks_program_option_table` and
 * `source_option_table`. */
#ifndef CLI_LANG_H
#define CLI_LANG_H

#include "cli/command.h"

#include <kasane/frames.h>
#include <kasane/program.h>

typedef struct source_options {
    const char *set;
    bool explain;
} source_options;

extern const ks_option_table source_option_table;

/* Loads the first operand, applies --set, does the work and reports an error in the source. */
ks_status with_program(invocation *call, ks_status (*work)(invocation *call, ks_program *program));

void explain_program(invocation *call, const ks_program *program); /* if --explain asks */

/* Starts the program's task, on the operands after it. */
ks_status open_program_task(invocation *call, ks_program *program);

/* Reads one array for each input, from the operands after the program. */
ks_status read_arrays(invocation *call, const ks_program *program, ks_array arrays[]);
void destroy_arrays(ks_array arrays[]); /* all KS_PROGRAM_MAX_PORTS */

/* mex.c: builds the C source with Octave's mkoctfile, into the invocation's output. */
ks_status build_mex(invocation *call, const char *text);

#endif
