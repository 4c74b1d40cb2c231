/* What the forms of help share, and the choice between them. */
#include "cli/help/help.h"

#include <stdlib.h>
#include <string.h>

/* A bound that is only there to keep the arithmetic safe would be noise. */
static void describe_range(const ks_option *row, char *text, size_t size)
{
    const double huge = 1e9;
    if (row->type == KS_OPTION_BYTES)
        snprintf(text, size, "such as 512M or 2G");
    else if (row->maximum < huge)
        ks_option_describe_range(row, text, size);
    else if (row->minimum > -huge)
        snprintf(text, size, "at least %g", row->minimum);
    else
        snprintf(text, size, "any number");
}

static option_help describe_option(const ks_option *row, const void *defaults)
{
    static const char *const placeholders[] = {
        [KS_OPTION_FLAG] = "",       [KS_OPTION_INTEGER] = "N",  [KS_OPTION_REAL] = "X",
        [KS_OPTION_CHOICE] = "NAME", [KS_OPTION_BYTES] = "SIZE", [KS_OPTION_TEXT] = "FILE",
    };
    const bool is_flag = row->type == KS_OPTION_FLAG;
    const bool has_pattern = row->type == KS_OPTION_TEXT && row->choices;
    option_help option = {row, .value = has_pattern ? row->choices[0] : placeholders[row->type]};
    snprintf(option.flag, sizeof option.flag, "--%s%s", shows_negation(row) ? "[no-]" : "",
             row->name);

    if (row->type != KS_OPTION_TEXT)
        ks_option_describe_value(row, defaults, option.initial, sizeof option.initial);
    if (is_flag || row->type == KS_OPTION_TEXT) {
        snprintf(option.text, sizeof option.text, "%s", row->help);
        return option;
    }
    describe_range(row, option.range, sizeof option.range);
    snprintf(option.text, sizeof option.text, "%s (%s; default %s)", row->help, option.range,
             option.initial);
    return option;
}

static void print_table(const command *chosen, const ks_option_table *table, option_printer *print)
{
    void *defaults = malloc(table->struct_size);
    if (!defaults)
        return;
    ks_options_reset(table, defaults);
    for (int i = 0; i < table->count; i++) {
        const option_help option = describe_option(&table->options[i], defaults);
        print(chosen, &option);
    }
    free(defaults);
}

void print_own_options(const command *chosen, option_printer *print)
{
    for (int i = 0; i < COMMAND_TABLES && chosen->tables[i]; i++)
        print_table(chosen, chosen->tables[i], print);
}

void print_common_options(const command *chosen, option_printer *print)
{
    print_table(chosen, &ks_context_option_table, print);
    print_table(chosen, &common_option_table, print);
}

void describe_usage(const command *chosen, char *text, size_t size)
{
    static const char *const outputs[] = {
        [NO_OUTPUT] = "", [OUTPUT_REQUIRED] = " -o OUT", [OUTPUT_OPTIONAL] = " [-o OUT]"};
    const bool has_operands = chosen->operands && *chosen->operands;
    snprintf(text, size, "%s%s%s [options]", has_operands ? " " : "",
             has_operands ? chosen->operands : "", outputs[chosen->output]);
}

static bool format_is(const char *name)
{
    const char *format = getenv("KASANE_HELP_FORMAT");
    return format && strcmp(format, name) == 0;
}

void print_help(const command *chosen)
{
    if (format_is("man"))
        print_manual_section(chosen);
    else if (format_is("bash"))
        print_completions(chosen);
    else if (format_is("json"))
        print_json_help(chosen);
    else
        print_text_help(chosen);
}

bool help_is_for_people(void)
{
    return !format_is("man") && !format_is("bash") && !format_is("json");
}

void print_overview(FILE *stream, const command *const commands[])
{
    if (help_is_for_people()) {
        fputs("usage: kasane COMMAND [arguments]\n\n", stream);
        for (int i = 0; commands[i]; i++)
            fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
        fputs("\n'kasane COMMAND --help' lists a command's options.\n"
              "Exit status: 0 success, 1 failure, 2 wrong usage, 3 no reliable match.\n",
              stream);
        return;
    }
    if (format_is("man"))
        print_manual_opening();
    for (int i = 0; commands[i]; i++)
        if (!commands[i]->sibling)
            print_help(commands[i]);
}
