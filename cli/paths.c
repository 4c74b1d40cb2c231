/* Names of files, and the rule that no output replaces an input or another output. */
#include "cli/frame.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool same_inode(const char *a, const char *b, mode_t kind)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && (first.st_mode & S_IFMT) == kind &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* One file, whether it exists yet or not. Devices such as /dev/null may be named twice. */
static bool same_file(const char *a, const char *b)
{
    struct stat existing;
    if (stat(a, &existing) == 0)
        return same_inode(a, b, S_IFREG);
    char first[PATH_MAX];
    char second[PATH_MAX];
    snprintf(first, sizeof first, "%s", a);
    snprintf(second, sizeof second, "%s", b);
    return strcmp(file_name(a), file_name(b)) == 0 &&
           same_inode(dirname(first), dirname(second), S_IFDIR);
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
            if (row->type == KS_OPTION_TEXT && !row->choices)
                add_path(suffix && strcmp(suffix, "-out") == 0 ? outputs : inputs,
                         *(const char **)((char *)call->options[i] + row->offset));
        }
    }
}

/* The files that a numbered sequence has now; NULL for any other name. */
static ks_frame_source *files_of(ks_context *context, const char *name)
{
    ks_frame_source *files = NULL;
    if (strchr(name, '%') && access(name, F_OK) != 0)
        ks_frame_source_open(context, name, &files);
    return files;
}

static bool includes(ks_context *context, const ks_frame_source *files, const char *name)
{
    return files && ks_frame_source_spare(context, files, name) == KS_ERROR_ARGUMENT;
}

ks_status spare_inputs(invocation *call, const char *output, const char *const inputs[], int count)
{
    ks_frame_source *earlier = files_of(call->context, output);
    ks_status status = KS_OK;
    for (int i = 0; i < count && status == KS_OK; i++) {
        ks_frame_source *read = files_of(call->context, inputs[i]);
        const char *input = is_standard_stream(inputs[i]) ? "/dev/stdin" : inputs[i];
        if (same_file(output, input) || includes(call->context, earlier, inputs[i]) ||
            includes(call->context, read, output))
            status = fail(call, KS_ERROR_OPTION, "the output %s would replace the input %s", output,
                          input);
        ks_frame_source_close(read);
    }
    ks_frame_source_close(earlier);
    return status;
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
        if (!piped) {
            KS_TRY(spare_inputs(call, output, inputs.paths, inputs.count));
            KS_TRY(spare_inputs(call, output, (const char *const *)call->operands,
                                call->operand_count));
        }
        for (int other = 0; other < i; other++)
            if (same_file(output, outputs.paths[other]))
                return fail(call, KS_ERROR_OPTION, "%s is named for two outputs", output);
    }
    return KS_OK;
}
