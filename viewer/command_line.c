/* From settings back to the words that would give them. */
#include "viewer/mode.h"

#include <string.h>

static const char *text_option(const ks_option *row, const void *values)
{
    return *(const char *const *)((const char *)values + row->offset);
}

/* `text` receives the value either way. */
static bool is_changed(const ks_option_table *table, const ks_option *row, const void *values,
                       char text[OPTION_TEXT])
{
    option_values defaults;
    char usual[OPTION_TEXT];
    ks_options_reset(table, &defaults);
    ks_option_describe_value(row, &defaults, usual, sizeof usual);
    ks_option_describe_value(row, values, text, OPTION_TEXT);
    return strcmp(text, usual) != 0;
}

static void write_path(FILE *line, const char *path, bool brief)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789%+,-./:=@_";
    const char *word = brief ? file_name(path) : path;
    const bool quoted = word[strspn(word, plain)] != '\0';
    fputs(quoted ? " '" : " ", line);
    fputs(word != path ? "…/" : word[0] == '-' && word[1] ? "./" : "", line);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\'", line);
        fputc(*word, line);
    }
    fputs(quoted ? "'" : "", line);
}

static void write_flags(FILE *line, const ks_option_table *table, const void *values, bool brief)
{
    for (const ks_option *row = table->options; row < table->options + table->count; row++) {
        char text[OPTION_TEXT];
        if (!is_changed(table, row, values, text) || strcmp(row->name, "set") == 0)
            continue;
        if (row->type == KS_OPTION_FLAG) {
            fprintf(line, " --%s%s", strcmp(text, "false") == 0 ? "no-" : "", row->name);
        } else if (row->type == KS_OPTION_TEXT) {
            fprintf(line, " --%s", row->name);
            write_path(line, text_option(row, values), brief);
        } else {
            fprintf(line, " --%s %s", row->name, text);
        }
    }
}

char *write_command(const settings *chosen, ks_context_options context, bool brief)
{
    const mode *shown = chosen->mode;
    char *text = NULL;
    size_t length;
    FILE *line = open_memstream(&text, &length);
    if (!line)
        return NULL;
    fprintf(line, "kasane %s", shown->name);
    for (int i = 0; i < chosen->operand_count; i++)
        write_path(line, chosen->operands[i], brief);
    for (int i = 0; i < shown->table_count; i++)
        write_flags(line, shown->command.tables[i], &chosen->options[i], brief);
    for (int i = 0; i < chosen->assignment_count; i++)
        fprintf(line, " --set %s=%.15g", chosen->assignments[i].name, chosen->assignments[i].value);
    context.profile = false;
    write_flags(line, &ks_context_option_table, &context, brief);
    fputs(" -o", line);
    const char *usual = chosen->moving     ? shown->usual_video
                        : chosen->is_stack ? shown->texts.output
                                           : shown->usual_output;
    write_path(line,
               chosen->output && (!chosen->moving || names_frames(chosen->output)) ? chosen->output
                                                                                   : usual,
               brief);
    fclose(line);
    return text;
}
