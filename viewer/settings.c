#include "cli/frame.h"
#include "viewer/mode.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Paths and their lists are never changed or freed before the end, since a job may have them. */
typedef struct kept_block {
    struct kept_block *earlier;
    char *content[];
} kept_block;

static kept_block *latest;

static void *keep(const void *bytes, size_t size)
{
    kept_block *block = malloc(sizeof *block + size);
    if (!block)
        return NULL;
    block->earlier = latest;
    latest = block;
    return memcpy(block->content, bytes, size);
}

void forget_paths(void)
{
    while (latest) {
        kept_block *earlier = latest->earlier;
        free(latest);
        latest = earlier;
    }
}

/* The settings stay as they are if memory has run out. */
static void set_operands(settings *chosen, const char *const paths[], int count)
{
    char **list = keep(paths, count * sizeof *list);
    for (int i = 0; i < count; i++)
        if (!list || !(list[i] = keep(paths[i], strlen(paths[i]) + 1)))
            return;
    chosen->operands = list;
    chosen->operand_count = count;
}

bool is_program(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && (strcasecmp(suffix, ".ksn") == 0 || strcasecmp(suffix, ".m") == 0);
}

bool names_frames(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return ks_path_names_video(path) || strchr(file_name(path), '%') ||
           (suffix && (strncasecmp(suffix, ".tif", 4) == 0 || strcasecmp(suffix, ".npy") == 0));
}

/* The samples lie in share/kasane/, beside the bin/ that holds this program. */
static const char *find_sample(const char *name)
{
    char prefix[PATH_MAX / 2] = "";
    char path[PATH_MAX];
    if (readlink("/proc/self/exe", prefix, sizeof prefix - 1) > 0)
        for (int up = 0; up < 2 && strchr(prefix, '/'); up++)
            *strrchr(prefix, '/') = '\0';
    snprintf(path, sizeof path, "%s/share/kasane/%s", prefix, name);
    const char *copy = keep(path, strlen(path) + 1);
    return copy ? copy : name;
}

/* `text` may name a sample. */
static void set_option(settings *chosen, ks_context *context, const char *name, const char *text)
{
    for (int i = 0; name && i < chosen->mode->table_count; i++) {
        const ks_option_table *table = chosen->mode->command.tables[i];
        for (const ks_option *row = table->options; row < table->options + table->count; row++)
            if (strcmp(row->name, name) == 0)
                ks_options_set(context, table, &chosen->options[i], name,
                               option_names_file(row) ? find_sample(text) : text);
    }
}

static void reset_options(settings *chosen)
{
    for (int i = 0; i < chosen->mode->table_count; i++)
        ks_options_reset(chosen->mode->command.tables[i], &chosen->options[i]);
}

static void note_lone_input(settings *chosen, ks_context *context)
{
    set_option(chosen, context, chosen->mode->lone_flag,
               chosen->operand_count == 1 ? "true" : "false");
}

ks_status use_samples(settings *chosen, const mode *shown, invocation *call)
{
    for (int i = 0; i < shown->table_count; i++)
        if (shown->command.tables[i]->struct_size > sizeof(option_values))
            return fail(call, KS_ERROR_LIMIT, "the options of %s are too large", shown->name);
    *chosen = (settings){shown};
    reset_options(chosen);
    const char *paths[COUNT(shown->samples)];
    int count = 0;
    for (; shown->samples[count]; count++)
        paths[count] = find_sample(shown->samples[count]);
    set_operands(chosen, paths, count);
    set_option(chosen, call->context, shown->sample_option[0], shown->sample_option[1]);
    return chosen->operands ? KS_OK : fail(call, KS_ERROR_MEMORY, "out of memory");
}

static ks_status take_assignment(settings *chosen, invocation *call, const char *text)
{
    assignment given = {0};
    const size_t length = strcspn(text, "=");
    char *end = NULL;
    if (text[length])
        given.value = strtod(text + length + 1, &end);
    if (!end || end == text + length + 1 || *end || !isfinite(given.value) ||
        length >= sizeof given.name)
        return fail(call, KS_ERROR_OPTION, "--set takes NAME=NUMBER, not '%s'", text);
    memcpy(given.name, text, length);
    assign(chosen, given.name, given.value);
    return KS_OK;
}

ks_status use_arguments(settings *chosen, invocation *call)
{
    const mode *shown = chosen->mode;
    for (int i = 0; i < shown->table_count; i++)
        memcpy(&chosen->options[i], call->options[i], shown->command.tables[i]->struct_size);
    if (call->operand_count == 0 &&
        !(shown->names_operands && was_given(call, shown->names_operands))) {
        if (shown->sample_option[0] && !was_given(call, shown->sample_option[0]))
            set_option(chosen, call->context, shown->sample_option[0], shown->sample_option[1]);
    } else if (call->operand_count < shown->original->least_operands) {
        return fail(call, KS_ERROR_OPTION, "too few arguments: expected %s",
                    shown->original->operands);
    } else if (shown->runs_program && call->operand_count == 1) {
        /* A program alone runs on a sample: a matrix for the array language, else in colour. */
        const bool wants_matrix = fnmatch("*.m", call->operands[0], 0) == 0;
        const char *sample = wants_matrix ? find_sample("camera.png") : chosen->operands[1];
        set_operands(chosen, (const char *[]){call->operands[0], sample}, 2);
    } else {
        chosen->operands = call->operands;
        chosen->operand_count = call->operand_count;
    }
    note_lone_input(chosen, call->context);
    for (int i = 0; i < call->setting_count; i++)
        KS_TRY(take_assignment(chosen, call, call->settings[i]));
    chosen->output = call->output;
    return KS_OK;
}

/* A truth or a mask belongs to the images that it came with. */
static void forget_files(settings *chosen)
{
    for (int i = 0; i < chosen->mode->table_count; i++) {
        const ks_option_table *table = chosen->mode->command.tables[i];
        for (const ks_option *row = table->options; row < table->options + table->count; row++)
            if (option_names_file(row))
                *(const char **)(chosen->options[i].bytes + row->offset) = NULL;
    }
}

void use_files(settings *chosen, ks_context *context, const char *const paths[], int count,
               int slot)
{
    const mode *shown = chosen->mode;
    const int first = shown->runs_program;
    const char **list = calloc(chosen->operand_count + count + 1, sizeof *list);
    if (!list)
        return;
    memcpy(list, chosen->operands, chosen->operand_count * sizeof *list);
    int images = 0;
    for (int i = 0; i < count; i++)
        images += !is_program(paths[i]);
    int next = first + (images == 1 && first + slot < chosen->operand_count ? slot : 0);
    for (int i = 0; i < count; i++) {
        if (is_program(paths[i])) {
            list[0] = paths[i];
            chosen->assignment_count = 0;
        } else if (next < shown->command.most_operands) {
            list[next++] = paths[i];
        }
    }
    const bool replaces_all = images > 1 || (images == 1 && takes_one_input(shown));
    set_operands(chosen, list, replaces_all ? next : chosen->operand_count);
    free(list);
    forget_files(chosen);
    note_lone_input(chosen, context);
}

assignment *find_assignment(settings *chosen, const char *name)
{
    for (int i = 0; i < chosen->assignment_count; i++)
        if (strcmp(chosen->assignments[i].name, name) == 0)
            return &chosen->assignments[i];
    return NULL;
}

void assign(settings *chosen, const char *name, double value)
{
    assignment *entry = find_assignment(chosen, name);
    if (!entry && chosen->assignment_count == COUNT(chosen->assignments))
        return;
    if (!entry)
        entry = &chosen->assignments[chosen->assignment_count++];
    snprintf(entry->name, sizeof entry->name, "%s", name);
    entry->value = value;
}
