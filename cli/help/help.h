/* Help in four forms, all made from the commands and their option tables. The build runs each
 * program's --help with KASANE_HELP_FORMAT set to "man" and to "bash", and joins the pieces.
 * docs/options.md is made from "json". */
#ifndef CLI_HELP_HELP_H
#define CLI_HELP_HELP_H

#include "cli/frame.h"

typedef struct option_help {
    const ks_option *row;
    char flag[64];     /* "--[no-]fill" */
    const char *value; /* "N", or empty */
    char range[512];   /* empty for flags and text */
    char initial[64];  /* empty for text */
    char text[1024];   /* with the range and the default */
} option_help;

/* Every flag has a --no- form, but one that only repeats the default is not listed. */
static inline bool shows_negation(const ks_option *row)
{
    return row->type == KS_OPTION_FLAG && (row->initial != 0 || row->automatic);
}

typedef void option_printer(const command *chosen, const option_help *option);

void print_own_options(const command *chosen, option_printer *print);
void print_common_options(const command *chosen, option_printer *print);

/* What follows the command's name: " LEFT RIGHT -o OUT [options]". */
void describe_usage(const command *chosen, char *text, size_t size);

void print_text_help(const command *chosen);
void print_manual_opening(void);
void print_manual_section(const command *chosen);
void print_completions(const command *chosen);
void print_json_help(const command *chosen);

#endif
