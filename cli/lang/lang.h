/* What the commands that take a program share. Their first table is the program's, and their
 * second is `source_option_table`. */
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
ks_status check_input_count(invocation *call, const ks_program *program);

/* Reads one array for each input, from the operands after the program. */
ks_status read_arrays(invocation *call, const ks_program *program, ks_array arrays[]);
void destroy_arrays(ks_array arrays[]); /* all KS_PROGRAM_MAX_PORTS */

typedef struct program_output {
    char path[PATH_MAX];
    ks_format_info format;
    ks_frame_sink *sink; /* NULL for a still */
    ks_array array;
    bool has_type;
    ks_type type; /* of a stream's pictures */
} program_output;

/* outputs.c. Writing rounds and clamps for a format of pictures, and if `masked`, marks the
 * pixels that are missing in the inputs. */
/* The same for a result that has its mask already. `input` is the type of the first. */
ks_status write_array(invocation *call, program_output *output, const ks_array *result,
                      ks_type input);

/* Fails if the input has missing pixels that the result cannot mark. */
ks_status check_missing(invocation *call, const ks_program_info *info, int port,
                        const ks_image *input, int output, ks_array_type result);

/* A result of the first input's size is taken to lie on its grid, and one of its type as well to
 * have its colours. */
ks_origin origin_of_result(const char *input, ks_shape given, ks_shape made);

/* mex.c: builds the C source with Octave's mkoctfile, into the invocation's output. */
ks_status build_mex(invocation *call, const char *text);

#endif
