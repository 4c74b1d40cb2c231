/* A command's help as lines of JSON: one for the command, and then one for each option. */
#include "cli/help/help.h"

static void print_line(json_t *object)
{
    json_dumpf(object, stdout, 0);
    putchar('\n');
    json_decref(object);
}

static void print_option(const command *chosen, const option_help *option)
{
    (void)chosen;
    print_line(json_pack("{ss ss ss ss ss ss}", "name", option->row->name, "flag", option->flag,
                         "value", option->value, "range", option->range, "default", option->initial,
                         "help", option->row->help));
}

void print_json_help(const command *chosen)
{
    char usage[256];
    describe_usage(chosen, usage, sizeof usage);
    print_line(json_pack("{ss ss ss ss?}", "command", chosen->name, "usage", usage, "summary",
                         chosen->summary, "details", chosen->details));
    print_own_options(chosen, print_option);
    print_common_options(chosen, print_option);
}
