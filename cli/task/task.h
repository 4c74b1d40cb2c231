/* What the commands that run an operation share. The invocation owns the task and its stacks.
 *
 *     KS_TRY(start_task(call, ks_find_operation("denoise")));
 *     KS_TRY(open_operands(call));
 *     KS_TRY(add_output(call, 0, call->output));
 *     return run_task(call);
 *
 * An operation needs no such file: operations.c makes a command of its declaration. */
#ifndef CLI_TASK_TASK_H
#define CLI_TASK_TASK_H

#include "cli/command.h"

#include <kasane/operation.h>
#include <kasane/stream.h>

/* The end of such a command's details. */
#define STREAM_HELP                                                                            \
    "Inputs and outputs may be stacks or streams: a TIFF with channels, slices and times, a "  \
    "video file, a camera, a sequence such as frame_%04d.png, or - for Y4M on standard input " \
    "or output."

/* The last of such a command's tables. The first are those of its operation. */
extern const ks_option_table stream_option_table;

/* task.c */

/* Sets `call->task`. */
ks_status start_task(invocation *call, const ks_operation *operation);

/* Runs it, puts its files in place, and reports its figures. */
ks_status run_task(invocation *call);
void report_figures(json_t *report, const ks_task *task);

/* Whether the task has one plane to work on, and writes no video. */
bool is_still(const invocation *call);

/* Between these, Ctrl-C cancels the work at the next report of progress. */
void begin_streaming(invocation *call);
ks_status end_streaming(invocation *call, int frames, ks_status status);

/* inputs.c */

/* A place for a stack that is closed when the command ends, the last first. There are three
 * for each port. */
ks_stack **claim_stack(invocation *call);
ks_status open_input(invocation *call, char *const paths[], int count, ks_stack **stack);

/* A stack of an image that the invocation owns. */
ks_status hold_image(invocation *call, const ks_image *image, ks_stack **stack);

/* As its file describes it: --alpha, --axes and their like speak of the images. NULL gives none. */
ks_status open_mask_or_map(invocation *call, const char *path, ks_stack **stack);

/* Each operand is an input of the task; if that has only one, all are its frames. */
ks_status open_operands(invocation *call);

/* outputs.c */

/* Writes a result, unless the path is NULL. A picture format gets a map in colours, and an image in
 * 8 or 16 bits. */
ks_status add_output(invocation *call, int port, const char *path);

/* The same for a program, whose results may be any arrays. Call it after each survey. */
ks_status add_program_output(invocation *call, int port, const char *path);

/* For any other way from a result to its file: a function gets each plane, and writes it with one
 * of the calls below. */
typedef struct output_file {
    invocation *call;
    const char *path;
    ks_format_info format;
    ks_stack *stack;
    const ks_result *result;
    ks_type source_type; /* of the image that the result was computed from */
    int picture_type;    /* that the first plane's values led to; KS_AUTO before that */
    bool is_deep;        /* that type has 16 bits, whatever the values */
} output_file;

typedef struct plane {
    const ks_stack *stack;
    const ks_lineage *lineage;
    ks_part part;
    const ks_image *image;
} plane;

/* `file` has no stack if the path is NULL. */
ks_status open_output(invocation *call, int port, const char *path, output_file **opened);

typedef ks_status plane_writer(output_file *file, plane given);
ks_status receive_planes(output_file *file, plane_writer *write);

plane_writer write_plane;   /* as it is */
plane_writer write_rounded; /* in the source's type, or else in the one that its values need */
plane_writer write_map;     /* as numbers, or in colours */

/* operations.c: the command for an operation that has none of its own. */
typedef struct derived_command {
    command command;
    const ks_operation *operation;
    char operands[128], details[1024];
    char names[2 * KS_MAX_OPERANDS][48];
    ks_option rows[2 * KS_MAX_OPERANDS];
    ks_option_table files;
} derived_command;

void derive_command(const ks_operation *operation, derived_command *derived);

#endif
