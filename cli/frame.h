/* What the files around the commands share. */
#ifndef CLI_FRAME_H
#define CLI_FRAME_H

#include "cli/task/task.h"

enum {
    EXIT_USAGE = 2,
    EXIT_UNRELIABLE = 3,
    EXIT_SIGNALLED = 128, /* plus the signal, as in a shell */
    MAX_FLAGS = 128,
    MAX_TIMINGS = 256,
    MAX_STACKS = 3 * KS_MAX_OPERANDS,
};

/* The options of every command, beside the context's. */
typedef struct common_options {
    bool json, quiet, help;
    const char *graph;
} common_options;

extern const ks_option_table common_option_table;

typedef struct pending_output {
    output_file file;
    plane_writer *write;
} pending_output;

struct invocation_state {
    const command *command;
    common_options common;
    const char *given[MAX_FLAGS]; /* for each flag, its option's name if it was used */
    ks_context_options settings;
    ks_image images[COMMAND_IMAGES];
    int image_count;
    ks_stack *stacks[MAX_STACKS];
    int stack_count;
    pending_output outputs[KS_MAX_OPERANDS];
    /* If set, this opens the inputs, and keeps them open from one task to the next. */
    ks_status (*lend_input)(void *lender, char *const paths[], int count, ks_stack **stack);
    void *lender;
    bool streaming, writes_video;
    bool output_is_piped; /* so the report must stay off standard output */
    char message[1024];   /* from fail(); the context's message stands if this is empty */

    /* What observe.c has seen. */
    ks_device device;
    ks_timing_total timings[MAX_TIMINGS];
    int timing_count;
    json_t *drawings; /* an object whose keys are the distinct graphs, in DOT */
    double progress_started, progress_shown;
};

/* arguments.c: fills the invocation from the words after the command's name. */
ks_status parse_arguments(invocation *call, int count, char **words);

/* list.c: those in commands/, and one for each operation that has none. It ends with NULL. */
const command *const *list_commands(void);
const command *find_command(const char *name); /* or NULL */

/* invoke.c: `words` starts with the command's name. Returns the exit status. */
int carry_out(const command *chosen, int count, char **words);

/* The same with an action of the caller's after the words are parsed, and its name in a failure. */
typedef ks_status command_action(invocation *call);
int carry_out_as(const char *name, command_action *act, const command *chosen, int count,
                 char **words);

/* paths.c */
ks_status check_outputs(invocation *call);
bool is_standard_stream(const char *path);
bool option_names_file(const ks_option *row); /* a text without a pattern does */

/* help/help.c. `commands` ends with NULL. */
void print_overview(FILE *stream, const command *const commands[]);
void print_help(const command *chosen);
bool help_is_for_people(void); /* rather than for the manual page or the completion */

/* observe.c: listens to the engine, and at the end adds what it heard to the results. */
void start_observing(invocation *call);
ks_status finish_observing(invocation *call, ks_status status);
void add_drawing(json_t *drawings, const ks_graph *graph);
ks_status write_drawings(invocation *call, json_t *drawings); /* to --graph */

/* progress.c */
void show_progress(struct invocation_state *state, const char *task, double fraction);
void erase_progress(struct invocation_state *state);
void show_warning(void *user, ks_log_level level, const char *message); /* `user` is the state */

/* task/task.c: discards the files that are not in place yet, and frees the task, its stacks and
 * the invocation's images. */
void end_task(invocation *call);

/* task/inputs.c */
ks_frame_rate chosen_rate(const invocation *call);

/* interrupt.c */
void catch_interrupts(void);
int interrupting_signal(void); /* or 0 */

/* report.c */
const char *failure_message(const invocation *call); /* from fail(), or else the engine's */

/* sibling.c: returns an exit status only if the program cannot start. `words` ends with NULL. */
int start_sibling(const command *chosen, char **words);

#endif
