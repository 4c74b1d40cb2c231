/* The middle of the manual page, kasane.1.in, in roff. */
#include "cli/help/help.h"

/* `text` continues the current line. A character of no width keeps each line from being a
 * request. */
static void print_escaped(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\n')
            fputs("\n\\&", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '|')
            fputs("|\\:", stdout); /* a list of choices may break here */
        else
            putchar(*text);
    }
}

static void print_paragraph(const char *text)
{
    puts(".PP");
    print_escaped(text);
    putchar('\n');
}

static void print_option(const command *chosen, const option_help *option)
{
    (void)chosen;
    fputs(".TP\n\\fB", stdout);
    print_escaped(option->flag);
    fputs(*option->value ? " \\fI" : "", stdout);
    print_escaped(option->value);
    puts("\\fR");
    print_escaped(option->text);
    putchar('\n');
}

void print_manual_opening(void)
{
    puts(".SH OPTIONS\nEvery command takes these.");
    print_common_options(NULL, print_option);
    puts(".SH COMMANDS");
}

void print_manual_section(const command *chosen)
{
    char usage[256];
    describe_usage(chosen, usage, sizeof usage);
    printf(".SS kasane %s", chosen->name);
    print_escaped(usage);
    putchar('\n');
    print_escaped(chosen->summary);
    puts(".");
    if (chosen->details)
        print_paragraph(chosen->details);
    print_own_options(chosen, print_option);
}
