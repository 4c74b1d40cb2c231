/* The command of an operation that has none of its own. The inputs that it needs are operands, and
 * the first output is -o. Any other input NAME is --NAME, and any other output --NAME-out. */
#include "cli/frame.h"

#include <ctype.h>
#include <string.h>

typedef struct port_files {
    const char *inputs[KS_MAX_OPERANDS], *outputs[KS_MAX_OPERANDS];
} port_files;

static const port_files *files_of(const invocation *call)
{
    const derived_command *derived = (const derived_command *)call->state->command;
    int table = 0;
    while (derived->command.tables[table] != &derived->files)
        table++;
    return call->options[table];
}

static ks_status open_ports(invocation *call)
{
    const port_files *files = files_of(call);
    KS_TRY(start_task(call, ((const derived_command *)call->state->command)->operation));
    KS_TRY(open_operands(call));
    for (int i = 0; i < KS_MAX_OPERANDS; i++)
        if (files->inputs[i])
            KS_TRY(open_mask_or_map(call, files->inputs[i], &call->task->inputs[i]));
    return KS_OK;
}

static ks_status run(invocation *call)
{
    KS_TRY(open_ports(call));
    for (int i = 0; i < KS_MAX_OPERANDS; i++)
        KS_TRY(add_output(call, i, i == 0 ? call->output : files_of(call)->outputs[i]));
    return run_task(call);
}

static void add_flag(derived_command *derived, const char *name, const char *suffix, size_t offset,
                     const char *help)
{
    const int row = derived->files.count++;
    snprintf(derived->names[row], sizeof derived->names[row], "%s%s", name, suffix);
    derived->rows[row] = (ks_option){derived->names[row], KS_OPTION_TEXT, offset, .help = help};
}

static void add_operand(derived_command *derived, const char *name)
{
    char *text = derived->operands;
    const size_t length = strlen(text);
    snprintf(text + length, sizeof derived->operands - length, "%s%s", length ? " " : "", name);
    for (; *text; text++)
        *text = (char)toupper((unsigned char)*text);
    derived->command.most_operands = ++derived->command.least_operands;
}

void derive_command(const ks_operation *operation, derived_command *derived)
{
    *derived = (derived_command){
        .command = {operation->name, derived->operands, operation->summary, derived->details,
                    .output = operation->outputs[0].optional ? OUTPUT_OPTIONAL : OUTPUT_REQUIRED,
                    .run = run, .open = open_ports},
        .operation = operation,
        .files = {derived->rows, 0, sizeof(port_files)},
    };
    snprintf(derived->details, sizeof derived->details, "%s\n%s",
             operation->details ? operation->details : "", STREAM_HELP);
    for (int i = 0; i < KS_MAX_OPERANDS; i++) {
        const ks_input_port *input = &operation->inputs[i];
        const ks_output_port *output = &operation->outputs[i];
        if (input->name && input->optional)
            add_flag(derived, input->name, "", offsetof(port_files, inputs[i]), input->help);
        else if (input->name)
            add_operand(derived, input->name);
        if (output->name && i > 0)
            add_flag(derived, output->name, "-out", offsetof(port_files, outputs[i]), output->help);
    }
    if (derived->command.least_operands == 1)
        strcpy(derived->operands, "IN");
    const ks_option_table **table = derived->command.tables;
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++)
        *table++ = operation->options[i];
    *table++ = &derived->files;
    *table = &stream_option_table;
}
