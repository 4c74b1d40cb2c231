/* Names of files, and which of those on a command line are inputs and outputs. */
#include "cli/frame.h"

#include <string.h>

enum {
    MAX_NAMED_FILES = 32
};

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool option_names_file(const ks_option *row)
{
    return row->type == KS_OPTION_TEXT && !row->choices;
}

typedef struct path_list {
    const char *paths[MAX_NAMED_FILES];
    int count;
} path_list;

static void add_path(path_list *list, const char *path)
{
    if (path && list->count < MAX_NAMED_FILES)
        list->paths[list->count++] = path;
}

static void list_named_files(const invocation *call, path_list *inputs, path_list *outputs)
{
    add_path(outputs, call->output);
    add_path(outputs, call->state->common.graph);
    for (int i = 0; i < COMMAND_TABLES && call->options[i]; i++) {
        const ks_option_table *table = call->state->command->tables[i];
        for (const ks_option *row = table->options; row < table->options + table->count; row++) {
            const char *suffix = strrchr(row->name, '-');
            if (option_names_file(row))
                add_path(suffix && strcmp(suffix, "-out") == 0 ? outputs : inputs,
                         *(const char **)((char *)call->options[i] + row->offset));
        }
    }
}

ks_status check_outputs(invocation *call)
{
    path_list inputs = {0};
    path_list outputs = {0};
    list_named_files(call, &inputs, &outputs);
    for (int i = 0; i < outputs.count; i++) {
        const char *output = outputs.paths[i];
        const bool piped = is_standard_stream(output);
        if (piped && call->json)
            return fail(call, KS_ERROR_OPTION,
                        "--json cannot be combined with the output -: both need standard output");
        call->state->output_is_piped |= piped;
        call->state->writes_video |= ks_path_names_video(output);
    }
    KS_TRY(
        ks_check_outputs(call->context, outputs.paths, outputs.count, inputs.paths, inputs.count));
    return ks_check_outputs(call->context, outputs.paths, outputs.count,
                            (const char *const *)call->operands, call->operand_count);
}
