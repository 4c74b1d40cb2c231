/* Help, made from the commands and their option tables. */
#include "cli/frame.h"

#include <stdlib.h>
#include <string.h>

enum {
    LINE_WIDTH = 100,
    HELP_COLUMN = 28
};

/* Continues a line that has reached `column`, and starts each further line at `indent`. */
static void print_wrapped(const char *text, int column, int indent)
{
    while (*text) {
        const int length = (int)strcspn(text, " |\n") + (text[strcspn(text, " |\n")] == '|');
        if (column > indent && column + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%.*s", length, text);
        text += length;
        if (*text == '\n')
            column = printf("\n%*s", indent, "") - 1;
        else if (*text == ' ')
            column += printf(" ");
        text += *text == ' ' || *text == '\n';
    }
    putchar('\n');
}

static void print_option(const ks_option *option, const void *defaults)
{
    static const char *const placeholders[] = {
        [KS_OPTION_FLAG] = "",       [KS_OPTION_INTEGER] = "N",  [KS_OPTION_REAL] = "X",
        [KS_OPTION_CHOICE] = "NAME", [KS_OPTION_BYTES] = "SIZE", [KS_OPTION_TEXT] = "FILE",
    };
    const bool is_flag = option->type == KS_OPTION_FLAG;
    const bool has_pattern = option->type == KS_OPTION_TEXT && option->choices;
    const int used =
        printf("  --%s%s %s ", is_flag && option->initial != 0 ? "[no-]" : "", option->name,
               has_pattern ? option->choices[0] : placeholders[option->type]);
    printf("%*s", used < HELP_COLUMN ? HELP_COLUMN - used : 0, "");

    char range[512];
    char value[64];
    char text[1024];
    ks_option_describe_range(option, range, sizeof range);
    ks_option_describe_value(option, defaults, value, sizeof value);
    if (is_flag || option->type == KS_OPTION_TEXT)
        snprintf(text, sizeof text, "%s", option->help);
    else
        snprintf(text, sizeof text, "%s (%s; default %s)", option->help, range, value);
    print_wrapped(text, used > HELP_COLUMN ? used : HELP_COLUMN, HELP_COLUMN);
}

static void print_table(const ks_option_table *table)
{
    void *defaults = malloc(table->struct_size);
    if (!defaults)
        return;
    ks_options_reset(table, defaults);
    for (int i = 0; i < table->count; i++)
        print_option(&table->options[i], defaults);
    free(defaults);
}

void print_help(const command *chosen)
{
    static const char *const outputs[] = {
        [NO_OUTPUT] = "", [OUTPUT_REQUIRED] = " -o OUT", [OUTPUT_OPTIONAL] = " [-o OUT]"};
    const bool has_operands = chosen->operands && *chosen->operands;
    printf("usage: kasane %s%s%s%s [options]\n\n", chosen->name, has_operands ? " " : "",
           has_operands ? chosen->operands : "", outputs[chosen->output]);
    print_wrapped(chosen->summary, 0, 0);
    if (chosen->details) {
        putchar('\n');
        print_wrapped(chosen->details, 0, 0);
    }
    if (chosen->tables[0])
        puts("\noptions:");
    for (int i = 0; i < COMMAND_TABLES && chosen->tables[i]; i++)
        print_table(chosen->tables[i]);
    puts("\nin every command:");
    print_table(&ks_context_option_table);
    print_table(&common_option_table);
}

void print_overview(FILE *stream, const command *const commands[])
{
    fputs("usage: kasane COMMAND [arguments]\n\n", stream);
    for (int i = 0; commands[i]; i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'kasane COMMAND --help' lists a command's options.\n"
          "Exit status: 0 success, 1 failure, 2 wrong usage, 3 no reliable match.\n",
          stream);
}
