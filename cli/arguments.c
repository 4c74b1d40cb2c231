/* Command-line flags, made from the option tables. A flag option NAME also has --no-NAME. */
#include "cli/frame.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CODE = 256
};

static const ks_option common_rows[] = {
    {"json", KS_OPTION_FLAG, offsetof(common_options, json), .help = "print the results as JSON"},
    {"quiet", KS_OPTION_FLAG, offsetof(common_options, quiet),
     .help = "show no progress or warnings"},
    {"graph", KS_OPTION_TEXT, offsetof(common_options, graph),
     .help = "write the graph of the passes that ran, in Graphviz's DOT format"},
    {"help", KS_OPTION_FLAG, offsetof(common_options, help), .help = "show this help"},
};

const ks_option_table common_option_table = KS_OPTION_TABLE(common_options, common_rows);

typedef struct flag {
    const ks_option_table *table;
    void *values;
    const char *option;
    const char *text; /* what it sets, if it takes no argument */
    char name[48];
} flag;

typedef struct flag_list {
    flag flags[MAX_FLAGS];
    struct option for_getopt[MAX_FLAGS + 2];
    int count;
} flag_list;

static void add_flag(flag_list *list, flag added, const char *prefix)
{
    if (list->count == MAX_FLAGS)
        return;
    flag *held = &list->flags[list->count];
    *held = added;
    snprintf(held->name, sizeof held->name, "%s%s", prefix, added.option);
    list->for_getopt[list->count] = (struct option){
        held->name, added.text ? no_argument : required_argument, NULL, FIRST_CODE + list->count};
    list->count++;
}

static void add_table(flag_list *list, const ks_option_table *table, void *values)
{
    ks_options_reset(table, values);
    for (const ks_option *row = table->options; row < table->options + table->count; row++) {
        const bool is_flag = row->type == KS_OPTION_FLAG;
        add_flag(list, (flag){table, values, row->name, is_flag ? "true" : NULL}, "");
        if (is_flag)
            add_flag(list, (flag){table, values, row->name, "false"}, "no-");
    }
}

static ks_status list_flags(invocation *call, flag_list *list)
{
    struct invocation_state *state = call->state;
    for (int i = 0; i < COMMAND_TABLES && state->command->tables[i]; i++) {
        const ks_option_table *table = state->command->tables[i];
        call->options[i] = malloc(table->struct_size);
        if (!call->options[i])
            return fail(call, KS_ERROR_MEMORY, "out of memory");
        add_table(list, table, call->options[i]);
    }
    add_table(list, &ks_context_option_table, &state->settings);
    add_table(list, &common_option_table, &state->common);
    list->for_getopt[list->count] = (struct option){"output", required_argument, NULL, 'o'};
    return KS_OK;
}

static ks_status add_setting(invocation *call, char *setting)
{
    if (call->setting_count == COMMAND_SETTINGS)
        return fail(call, KS_ERROR_OPTION, "--set can be given at most %d times", COMMAND_SETTINGS);
    call->settings[call->setting_count++] = setting;
    return KS_OK;
}

static ks_status check_usage(invocation *call)
{
    const command *chosen = call->state->command;
    if (call->operand_count > chosen->most_operands)
        return fail(call, KS_ERROR_OPTION, "unexpected argument '%s'",
                    call->operands[chosen->most_operands]);
    if (call->operand_count < chosen->least_operands)
        return fail(call, KS_ERROR_OPTION, "too few arguments: expected %s", chosen->operands);
    if (!call->output && chosen->output == OUTPUT_REQUIRED)
        return fail(call, KS_ERROR_OPTION, "name the output file with -o");
    if (call->output && chosen->output == NO_OUTPUT)
        return fail(call, KS_ERROR_OPTION, "this command writes no file, so it takes no -o");
    return KS_OK;
}

void *options_of(const invocation *call, const ks_option_table *table)
{
    int i = 0;
    while (call->state->command->tables[i] != table)
        i++;
    return call->options[i];
}

bool was_given(const invocation *call, const char *option)
{
    for (int i = 0; i < MAX_FLAGS; i++)
        if (call->state->given[i] && strcmp(call->state->given[i], option) == 0)
            return true;
    return false;
}

ks_status parse_arguments(invocation *call, int count, char **words)
{
    flag_list list = {0};
    KS_TRY(list_flags(call, &list));
    for (int code; (code = getopt_long(count, words, ":o:h", list.for_getopt, NULL)) != -1;) {
        if (code >= FIRST_CODE) {
            const flag *given = &list.flags[code - FIRST_CODE];
            KS_TRY(ks_options_set(call->context, given->table, given->values, given->option,
                                  given->text ? given->text : optarg));
            call->state->given[code - FIRST_CODE] = given->option;
            if (strcmp(given->name, "set") == 0)
                KS_TRY(add_setting(call, optarg));
        } else if (code == 'o') {
            call->output = optarg;
        } else if (code == 'h') {
            call->state->common.help = true;
        } else if (code == ':') {
            return fail(call, KS_ERROR_OPTION, "%s needs a value", words[optind - 1]);
        } else {
            const char letter[] = {'-', (char)optopt, '\0'};
            return fail(call, KS_ERROR_OPTION, "unknown option '%s'; see 'kasane %s --help'",
                        optopt > 0 && optopt < FIRST_CODE ? letter : words[optind - 1], words[0]);
        }
    }
    call->operands = words + optind;
    call->operand_count = count - optind;
    call->json = call->state->common.json;
    return call->state->common.help ? KS_OK : check_usage(call);
}
