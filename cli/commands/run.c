/* Runs a program on stills, arrays, stacks and streams. */
#include "cli/frame.h"
#include "cli/lang/lang.h"

#include <string.h>

#define PLACEHOLDER "{}" /* in the name after -o, for each output's */

typedef struct run_options {
    bool pipeline;
    const char *only;
} run_options;

static const char *const name_pattern[] = {"NAME", NULL};

static const ks_option rows[] = {
    {"pipeline", KS_OPTION_FLAG, offsetof(run_options, pipeline), .initial = true,
     .help = "read and write a stream's frames while another is computed"},
    {"only", KS_OPTION_TEXT, offsetof(run_options, only), .choices = name_pattern,
     .help = "the name of the one output to write, of a program that has several"},
};

static const ks_option_table run_option_table = KS_OPTION_TABLE(run_options, rows);

/* The task's `user`. */
typedef struct session {
    invocation *call;
    ks_program *program;
    char paths[KS_PROGRAM_MAX_PORTS][PATH_MAX]; /* empty for an output that is not written */
    bool is_explained;
} session;

static ks_status name_file(invocation *call, const char *name, char *path)
{
    const char *mark = strstr(call->output, PLACEHOLDER);
    const int length = mark ? snprintf(path, PATH_MAX, "%.*s%s%s", (int)(mark - call->output),
                                       call->output, name, mark + strlen(PLACEHOLDER))
                            : snprintf(path, PATH_MAX, "%s", call->output);
    if (length >= PATH_MAX)
        return fail(call, KS_ERROR_OPTION, "the output's name is too long");
    if (mark)
        KS_TRY(ks_check_outputs(call->context, &(const char *){path}, 1,
                                (const char *const *)call->operands, call->operand_count));
    return ks_frame_sink_format(call->context, path, &(ks_format_info){0});
}

static ks_status name_files(session *s)
{
    invocation *call = s->call;
    const ks_program_info *info = ks_program_describe(s->program);
    const run_options *options = options_of(call, &run_option_table);
    const char *only = options->only;
    if (info->output_count > 1 && !only && !strstr(call->output, PLACEHOLDER))
        return fail(call, KS_ERROR_OPTION,
                    "the program has %d outputs: put " PLACEHOLDER
                    " in the output's name to write each, or choose one, as with --only %s",
                    info->output_count, info->outputs[0]);
    bool found = false;
    for (int i = 0; i < info->output_count; i++) {
        if (only && strcmp(only, info->outputs[i]) != 0)
            continue;
        KS_TRY(name_file(call, info->outputs[i], s->paths[i]));
        found = call->task->results[i].wanted = true;
    }
    return found ? KS_OK : fail(call, KS_ERROR_OPTION, "the program has no output '%s'", only);
}

static ks_status add_outputs(ks_task *task)
{
    const session *s = task->user;
    for (int i = 0; i < KS_PROGRAM_MAX_PORTS; i++)
        if (*s->paths[i])
            KS_TRY(add_program_output(s->call, i, s->paths[i]));
    return KS_OK;
}

/* With the first result, since a camera's stream has no last. */
static ks_status explain(ks_task *task, ks_part part, const ks_image results[])
{
    (void)part, (void)results;
    session *s = task->user;
    if (!s->is_explained)
        explain_program(s->call, s->program);
    s->is_explained = true;
    return KS_OK;
}

static ks_status run_session(session *s)
{
    invocation *call = s->call;
    const run_options *options = options_of(call, &run_option_table);
    call->in_turn = !options->pipeline;
    KS_TRY(open_program_task(call, s->program));
    ks_task *task = call->task;
    task->user = s;
    task->surveyed = add_outputs;
    task->computed = explain;
    KS_TRY(name_files(s));
    KS_TRY(run_task(call));
    report_integer(call, "frames", task->frames);
    if (task->tiles > 1)
        report_integer(call, "tiles", task->tiles);
    return KS_OK;
}

/* The task ends before its program does. */
static ks_status run_program(invocation *call, ks_program *program)
{
    session s = {call, program};
    const ks_status status = run_session(&s);
    end_task(call);
    return status;
}

static ks_status run(invocation *call)
{
    return with_program(call, run_program);
}

const command run_command = {
    .name = "run",
    .operands = "PROGRAM IN...",
    .summary = "Run a program in the pixel language (.ksn) or the array language (.m)",
    .details =
        "Each input is an image, an array (.npy), a stack or a stream. Several files for a "
        "program\n"
        "with one input are the frames of a stream. In OUT, {} stands for the name of each output.",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_program_option_table, &source_option_table, &run_option_table,
               &ks_run_option_table, &stream_option_table},
    .run = run,
};
