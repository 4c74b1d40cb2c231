#include "cli/frame.h"
#include "cli/lang/lang.h"

#include <string.h>

static const char *const setting_pattern[] = {"NAME=VALUE", NULL};

static const ks_option rows[] = {
    {"set", KS_OPTION_TEXT, offsetof(source_options, set), .choices = setting_pattern,
     .help = "give a parameter a value; may be repeated"},
    {"explain", KS_OPTION_FLAG, offsetof(source_options, explain),
     .help = "print what the compiler chose, and why"},
};

const ks_option_table source_option_table = KS_OPTION_TABLE(source_options, rows);

ks_status with_program(invocation *call, ks_status (*work)(invocation *call, ks_program *program))
{
    ks_program *program;
    ks_status status = ks_program_load(call->context, call->operands[0],
                                       options_of(call, &ks_program_option_table), &program);
    for (int i = 0; status == KS_OK && i < call->setting_count; i++)
        status = ks_program_assign(program, call->settings[i]);
    if (status == KS_OK)
        status = work(call, program);
    const ks_diagnostic *diagnostic = ks_program_diagnostic(program);
    if (status != KS_OK && diagnostic)
        snprintf(call->detail, sizeof call->detail, "%s", diagnostic->excerpt);
    ks_program_destroy(program);
    return status;
}

void explain_program(invocation *call, const ks_program *program)
{
    if (!((const source_options *)options_of(call, &source_option_table))->explain)
        return;
    const char *text = *ks_program_explanation(program) ? ks_program_explanation(program)
                                                        : "interpreted, without optimisation\n";
    if (call->json)
        report_text(call, "explanation", text);
    else
        fputs(text, call->output && is_standard_stream(call->output) ? stderr : stdout);
}

static ks_status check_input_count(invocation *call, const ks_program *program)
{
    const ks_program_info *info = ks_program_describe(program);
    if (call->operand_count - 1 == info->input_count)
        return KS_OK;
    char names[512] = "";
    for (int i = 0, length = 0; i < info->input_count && length < (int)sizeof names; i++)
        length += snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : " (",
                           info->inputs[i]);
    return fail(call, KS_ERROR_OPTION, "%s takes %d input(s)%s%s, not %d", info->name,
                info->input_count, names, *names ? ")" : "", call->operand_count - 1);
}

/* An NPY file may hold an array that is no stack. */
static ks_status open_port(invocation *call, int port, char *const paths[], int count)
{
    ks_stack **input = &call->task->inputs[port];
    if (count > 1 || !ks_path_holds_array(*paths))
        return open_input(call, paths, count, input);
    const ks_status status =
        ks_program_open_input(call->task, port, (const char *const *)paths, 1, !call->in_turn);
    *claim_stack(call) = *input;
    const bool is_lent = status == KS_OK && (*input)->frames && call->state->lend_input;
    return is_lent ? open_input(call, paths, 1, input) : status;
}

ks_status open_program_task(invocation *call, ks_program *program)
{
    const int count = ks_program_describe(program)->input_count;
    const bool is_list = count == 1 && call->operand_count > 2;
    if (!is_list)
        KS_TRY(check_input_count(call, program));
    KS_TRY(start_task(call, ks_program_operation(program)));
    for (int i = 0; i < count; i++)
        KS_TRY(open_port(call, i, call->operands + 1 + i, is_list ? call->operand_count - 1 : 1));
    return KS_OK;
}

ks_status read_arrays(invocation *call, const ks_program *program, ks_array arrays[])
{
    KS_TRY(check_input_count(call, program));
    for (int i = 1; i < call->operand_count; i++)
        KS_TRY(ks_program_read_array(program, call->operands[i], &arrays[i - 1]));
    return KS_OK;
}

void destroy_arrays(ks_array arrays[])
{
    for (int i = 0; i < KS_PROGRAM_MAX_PORTS; i++)
        ks_image_destroy(&arrays[i].image);
}
