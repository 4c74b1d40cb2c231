#include "cli/frame.h"
#include "cli/lang/lang.h"

#include <string.h>

/* The user did not name the header, so it replaces only one of our own. */
static ks_status check_header_is_no_input(invocation *call, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return KS_OK;
    char line[256];
    const bool is_foreign = fgets(line, sizeof line, file) && !strstr(line, "compiled by Kasane");
    fclose(file);
    if (is_foreign)
        return fail(call, KS_ERROR_OPTION,
                    "the header would replace %s, which Kasane did not write; choose another name",
                    path);
    return KS_OK;
}

static ks_status compile(invocation *call, ks_program *program)
{
    const ks_emit_options *options = options_of(call, &ks_emit_option_table);
    ks_array samples[KS_PROGRAM_MAX_PORTS] = {0};
    ks_array_type types[KS_PROGRAM_MAX_PORTS];
    const bool has_samples = call->operand_count > 1;
    const ks_status status = has_samples ? read_arrays(call, program, samples) : KS_OK;
    for (int i = 0; i < KS_PROGRAM_MAX_PORTS; i++)
        types[i] = samples[i].type;
    destroy_arrays(samples);
    KS_TRY(status);

    const char *file = file_name(call->output);
    const char *suffix = strrchr(file, '.') ? strrchr(file, '.') : file + strlen(file);
    const bool is_device =
        !*suffix && (strncmp(call->output, "/dev/", 5) == 0 || is_standard_stream(call->output));
    if (options->emit == KS_EMIT_C &&
        (is_device || strcmp(suffix, ".h") == 0 || strpbrk(file, "\"\r\n")))
        return fail(call, KS_ERROR_OPTION,
                    "name the C file, as in -o filter.c; its header goes beside it");
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)(suffix - file), file);
    ks_emitted emitted;
    KS_TRY(ks_program_emit(program, name, has_samples ? types : NULL, options, &emitted));
    explain_program(call, program);
    if (options->emit == KS_EMIT_MEX && strcmp(suffix, ".mex") == 0)
        return build_mex(call, emitted.text);
    if (!emitted.header)
        return write_text(call, call->output, emitted.text);
    char header[PATH_MAX];
    snprintf(header, sizeof header, "%.*s.h", (int)(suffix - call->output), call->output);
    KS_TRY(check_header_is_no_input(call, header));
    KS_TRY(write_text(call, call->output, emitted.text));
    report_text(call, "header", header);
    return write_text(call, header, emitted.header);
}

static ks_status run(invocation *call)
{
    return with_program(call, compile);
}

const command compile_command = {
    .name = "compile",
    .operands = "PROGRAM [SAMPLE...]",
    .summary = "Write a program as stand-alone C, GLSL or a MEX file",
    .details =
        "The code is for the inputs that the program declares, or for those of the samples,\n"
        "or else for images of any size. C comes with a header of the same name. With\n"
        "--emit mex, a .c file gets the source and a .mex file is built with mkoctfile.",
    .least_operands = 1,
    .most_operands = 1 + KS_PROGRAM_MAX_PORTS,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_program_option_table, &source_option_table, &ks_emit_option_table},
    .run = run,
};
