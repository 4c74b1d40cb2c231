#include "viewer/modes/mode.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_program(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && (strcasecmp(suffix, ".ksn") == 0 || strcasecmp(suffix, ".m") == 0);
}

/* The samples lie in share/kasane/, beside the bin/ that holds this program. */
static void find_sample(const char *name, char path[PATH_MAX])
{
    char prefix[PATH_MAX / 2] = "";
    if (readlink("/proc/self/exe", prefix, sizeof prefix - 1) > 0)
        for (int up = 0; up < 2 && strchr(prefix, '/'); up++)
            *strrchr(prefix, '/') = '\0';
    snprintf(path, PATH_MAX, "%s/share/kasane/%s", prefix, name);
}

void use_samples(settings *chosen, const mode *shown, ks_context *context)
{
    static char truth[PATH_MAX]; /* text options are borrowed */
    *chosen = (settings){shown};
    for (int i = 0; i < MODE_TABLES; i++)
        ks_options_reset(shown->command.tables[i], &chosen->options[i]);
    for (; shown->samples[chosen->operand_count]; chosen->operand_count++)
        find_sample(shown->samples[chosen->operand_count], chosen->operands[chosen->operand_count]);
    if (shown->sample_truth) {
        find_sample(shown->sample_truth, truth);
        ks_options_set(context, shown->command.tables[1], &chosen->options[1], "truth", truth);
    }
    if (shown->sample_option[0])
        ks_options_set(context, shown->command.tables[0], &chosen->options[0],
                       shown->sample_option[0], shown->sample_option[1]);
}

/* Takes the options that differ from their defaults. */
static ks_status take_given(ks_context *context, const ks_option_table *table, const void *given,
                            void *values)
{
    for (const ks_option *row = table->options; row < table->options + table->count; row++) {
        char text[OPTION_TEXT];
        const char *file = row->type == KS_OPTION_TEXT ? text_option(row, given) : NULL;
        if (is_changed(table, row, given, text))
            KS_TRY(ks_options_set(context, table, values, row->name, file ? file : text));
    }
    return KS_OK;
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

ks_status use_arguments(settings *chosen, const mode *shown, invocation *call)
{
    use_samples(chosen, shown, call->context);
    if (shown->sample_option[0] && was_given(call, shown->sample_option[0]))
        ks_options_reset(shown->command.tables[0], &chosen->options[0]);
    if (call->operand_count > 0) {
        if (call->operand_count < shown->least_files)
            return fail(call, KS_ERROR_OPTION, "too few arguments: expected %s",
                        shown->command.operands);
        /* A program alone runs on a sample: a matrix for the array language, else in colour. */
        if (!shown->runs_program || call->operand_count > 1)
            chosen->operand_count = call->operand_count;
        else if (fnmatch("*.m", call->operands[0], 0) == 0)
            find_sample("camera.png", chosen->operands[1]);
        for (int i = 0; i < call->operand_count; i++)
            snprintf(chosen->operands[i], PATH_MAX, "%s", call->operands[i]);
        for (int i = 0; i < MODE_TABLES; i++)
            ks_options_reset(shown->command.tables[i], &chosen->options[i]);
    }
    for (int i = 0; i < MODE_TABLES; i++)
        KS_TRY(take_given(call->context, shown->command.tables[i], call->options[i],
                          &chosen->options[i]));
    for (int i = 0; i < call->setting_count; i++)
        KS_TRY(take_assignment(chosen, call, call->settings[i]));
    chosen->output = call->output;
    return KS_OK;
}

void use_files(settings *chosen, const char *const paths[], int count, int slot)
{
    const mode *shown = chosen->mode;
    const int first = shown->runs_program;
    int images = 0;
    for (int i = 0; i < count; i++)
        images += !is_program(paths[i]);
    int next = first + (images == 1 && first + slot < chosen->operand_count ? slot : 0);
    for (int i = 0; i < count; i++) {
        if (is_program(paths[i])) {
            snprintf(chosen->operands[0], PATH_MAX, "%s", paths[i]);
            chosen->assignment_count = 0;
        } else if (next < shown->command.most_operands) {
            snprintf(chosen->operands[next++], PATH_MAX, "%s", paths[i]);
        }
    }
    if (images > 1)
        chosen->operand_count = next;
    /* A truth belongs to the images that it came with. */
    if (shown->sample_truth)
        ks_options_reset(shown->command.tables[1], &chosen->options[1]);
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
