/* A command's --help. */
#include "cli/help/help.h"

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

static void print_option(const command *chosen, const option_help *option)
{
    (void)chosen;
    const int used = printf("  %s %s ", option->flag, option->value);
    printf("%*s", used < HELP_COLUMN ? HELP_COLUMN - used : 0, "");
    print_wrapped(option->text, used > HELP_COLUMN ? used : HELP_COLUMN, HELP_COLUMN);
}

void print_text_help(const command *chosen)
{
    char usage[256];
    describe_usage(chosen, usage, sizeof usage);
    printf("usage: kasane %s%s\n\n", chosen->name, usage);
    print_wrapped(chosen->summary, 0, 0);
    if (chosen->details) {
        putchar('\n');
        print_wrapped(chosen->details, 0, 0);
    }
    if (chosen->tables[0])
        puts("\noptions:");
    print_own_options(chosen, print_option);
    puts("\nin every command:");
    print_common_options(chosen, print_option);
}
