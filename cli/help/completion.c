/* The table in the bash completion, kasane.bash.in: a command's flags, and what follows a flag. */
#include "cli/frame.h"
#include "cli/help/help.h"

static void print_flag(const command *chosen, const option_help *option)
{
    (void)chosen;
    const ks_option *row = option->row;
    printf(" --%s", row->name);
    if (shows_negation(row))
        printf(" --no-%s", row->name);
}

/* A flag that is followed by a file, or by nothing, has no entry. */
static void print_values(const command *chosen, const option_help *option)
{
    const ks_option *row = option->row;
    if (row->type == KS_OPTION_FLAG || option_names_file(row))
        return;
    printf("    ['%s --%s']='", chosen->name, row->name);
    for (int i = 0; row->type == KS_OPTION_CHOICE && row->choices[i]; i++)
        printf(" %s", row->choices[i]);
    puts(row->automatic ? " auto'" : "'");
}

void print_completions(const command *chosen)
{
    printf("    ['%s']='%s", chosen->name, chosen->output == NO_OUTPUT ? "" : " --output");
    print_own_options(chosen, print_flag);
    print_common_options(chosen, print_flag);
    puts("'");
    print_own_options(chosen, print_values);
    print_common_options(chosen, print_values);
}
