/* Loading a program, and setting its parameters. */
#include "lang/run/program.h"
#include "core/text.h"
#include "io/files.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define SWITCH(name, on, text)                                                                     \
    {                                                                                              \
#name, KS_OPTION_FLAG, offsetof(ks_program_options, name), .initial = (on), .help = (text) \
    }

static const ks_option option_rows[] = {
    SWITCH(windows, true, "turn windows into shifted loads, with borders outside the inner loop"),
    SWITCH(separate, true, "split separable windows into two passes"),
    SWITCH(narrow, true, "give each operation the narrowest lanes that hold its range"),
    SWITCH(fuse, true, "inline stages, or keep them in cache-sized rings of rows"),
    SWITCH(parallel, true, "spread ranges of rows over threads"),
    SWITCH(simd, true, "vectorise inner loops"),
    SWITCH(sad, true, "use the sum-of-absolute-differences instruction"),
    SWITCH(tuned, true, "use the schedule that 'kasane tune' has saved"),
    SWITCH(interpret, false, "on the CPU, use the plain interpreter instead of a C compiler"),
};

const ks_option_table ks_program_option_table = KS_OPTION_TABLE(ks_program_options, option_rows);

ks_program_options ks_program_defaults(void)
{
    ks_program_options options;
    ks_options_reset(&ks_program_option_table, &options);
    return options;
}

static void publish_values(ks_program *program)
{
    for (int i = 0; i < program->info.parameter_count; i++) {
        const ks_parameter *parameter = &program->info.parameters[i];
        const float real = (float)parameter->value;
        program->values[i] = parameter->value;
        memcpy(&program->bits[i], &real, sizeof real);
        if (parameter->integer && fabs(parameter->value) <= INT32_MAX)
            program->bits[i] = (int32_t)parameter->value;
    }
}

static void parse(void *argument)
{
    ks_program *program = argument;
    ir_unit *unit = &program->unit;
    program->source.path = ks_unit_format(unit, "%s", program->source.path);
    program->source.text = ks_unit_format(unit, "%s", program->source.text);
    program->tree = program->language->parse(unit, &program->info);
    publish_values(program);
}

static ks_status create(ks_context *context, const char *path, const ks_program_options *options,
                        ks_program **created)
{
    static const ir_language *const languages[] = {&ks_pixel_language, &ks_array_language};
    ks_program *program = *created = ks_alloc_zeroed(context, 1, sizeof *program);
    if (!program)
        return KS_ERROR_MEMORY;
    program->unit = (ir_unit){context, &program->source};
    program->edition = 1;
    program->options = options ? *options : ks_program_defaults();
    const char *suffix = strrchr(path, '.');
    for (int i = 0; suffix && i < KS_COUNT(languages); i++)
        if (strcasecmp(suffix, languages[i]->suffix) == 0)
            program->language = languages[i];
    return KS_OK;
}

/* For a name that does not say. No program in the pixel language starts like this. */
static const ir_language *language_of(const char *text)
{
    text += strspn(text, " \t\r\n");
    const bool is_array = *text == '%' || *text == '#' || strncmp(text, "function", 8) == 0;
    return is_array ? &ks_array_language : &ks_pixel_language;
}

static ks_status read_source(ks_program *program, const char *path, const char *text)
{
    if (strnlen(text, IR_MAX_SOURCE_BYTES + 1) > IR_MAX_SOURCE_BYTES)
        return ks_fail(program->unit.context, KS_ERROR_LIMIT,
                       "%s: a program may have at most %d KiB", path, IR_MAX_SOURCE_BYTES >> 10);
    if (!program->language)
        program->language = language_of(text);
    program->source = (ir_source){path, text};
    return ks_unit_attempt(&program->unit, parse, program);
}

ks_status ks_program_parse(ks_context *context, const char *path, const char *text,
                           const ks_program_options *options, ks_program **program)
{
    KS_TRY(create(context, path, options, program));
    return read_source(*program, path, text);
}

ks_status ks_program_load(ks_context *context, const char *path, const ks_program_options *options,
                          ks_program **program)
{
    char *text;
    KS_TRY(create(context, path, options, program));
    KS_TRY(ks_read_text(context, path, IR_MAX_SOURCE_BYTES, &text));
    const ks_status status = read_source(*program, path, text);
    ks_free(text);
    return status;
}

void ks_program_discard(ks_program *program, ir_instance *instance)
{
    ir_instance **link = &program->instances;
    while (*link != instance)
        link = &(*link)->next;
    *link = instance->next;
    ks_instance_destroy(instance);
}

static void keep_explanation(ks_program *program, const ir_text *text)
{
    if (!text->length)
        return;
    ks_free(program->explanation);
    program->explanation = ks_alloc(program->unit.context, text->length + 1, 1);
    if (program->explanation)
        memcpy(program->explanation, text->bytes, text->length + 1);
}

void ks_program_release(ks_program *program, const ks_graph *graph)
{
    for (ks_program *owner = program; owner; owner = owner->masks) {
        for (ir_instance *instance = owner->instances, *next; instance; instance = next) {
            next = instance->next;
            if (instance->graph != graph)
                continue;
            keep_explanation(owner, &instance->explanation);
            ks_program_discard(owner, instance);
        }
    }
}

void ks_program_destroy(ks_program *program)
{
    if (!program)
        return;
    while (program->instances)
        ks_program_discard(program, program->instances);
    ks_program_destroy(program->masks);
    ks_free(program->explanation);
    ks_unit_free(&program->unit);
    ks_free(program);
}

const ks_diagnostic *ks_program_diagnostic(const ks_program *program)
{
    return program && program->source.diagnostic.line ? &program->source.diagnostic : NULL;
}

const ks_program_info *ks_program_describe(const ks_program *program)
{
    return &program->info;
}

const char *ks_program_text(const ks_program *program)
{
    return program->source.text;
}

const char *ks_program_explanation(const ks_program *program)
{
    if (program->instances)
        return ks_text_of(&program->instances->explanation);
    return program->explanation ? program->explanation : "";
}

static int make_input_a_parameter(ks_program_info *info, const char *name)
{
    for (int port = 0;
         port < info->input_count && info->parameter_count < KS_PROGRAM_MAX_PARAMETERS; port++) {
        if (strcmp(info->inputs[port], name) != 0)
            continue;
        info->parameters[info->parameter_count] =
            (ks_parameter){info->inputs[port], NAN, NAN, -INFINITY, INFINITY, .fixed = true};
        memmove(info->inputs + port, info->inputs + port + 1,
                (--info->input_count - port) * sizeof *info->inputs);
        return info->parameter_count++;
    }
    return -1;
}

static ks_status fail_unknown(const ks_program *program, const char *name)
{
    char known[KS_MESSAGE_SIZE / 2] = "none";
    for (int i = 0, length = 0; i < program->info.parameter_count && length < (int)sizeof known;
         i++)
        length += ks_format(known + length, sizeof known - length, "%s%s", i ? ", " : "",
                            program->info.parameters[i].name);
    return ks_fail(program->unit.context, KS_ERROR_OPTION,
                   "the program has no parameter '%s'; it has %s", name, known);
}

ks_status ks_program_set(ks_program *program, const char *name, double value)
{
    ks_context *context = program->unit.context;
    if (!isfinite(value))
        return ks_fail(context, KS_ERROR_OPTION, "the parameter '%s' must be a finite number",
                       name);
    int index = ks_find_parameter(&program->info, name);
    if (index < 0 && program->tree && program->language->inputs_may_be_set)
        index = make_input_a_parameter(&program->info, name);
    if (index < 0)
        return fail_unknown(program, name);
    ks_parameter *parameter = &program->info.parameters[index];
    if (isnan(parameter->initial)) /* it has no declaration to give it a type */
        parameter->integer = value == floor(value);
    if (value < parameter->minimum || value > parameter->maximum)
        return ks_fail(context, KS_ERROR_OPTION, "the parameter '%s' must be from %g to %g, not %g",
                       name, parameter->minimum, parameter->maximum, value);
    if (parameter->integer && value != floor(value))
        return ks_fail(
            context, KS_ERROR_OPTION,
            "the parameter '%s' must be an integer, as its declaration has no decimal point", name);
    program->edition += parameter->fixed && parameter->value != value;
    parameter->value = value;
    publish_values(program);
    return KS_OK;
}

ks_status ks_program_assign(ks_program *program, const char *name_equals_value)
{
    const char *equals = strchr(name_equals_value, '=');
    char *end = NULL;
    const double value = equals ? ks_parse_real(equals + 1, &end) : 0;
    if (!equals || end == equals + 1 || end[strspn(end, " ")])
        return ks_fail(program->unit.context, KS_ERROR_OPTION, "expected NAME=NUMBER, not '%s'",
                       name_equals_value);
    char name[64];
    ks_format(name, sizeof name, "%.*s", (int)strcspn(name_equals_value, " ="), name_equals_value);
    return ks_program_set(program, name, value);
}

ir_unit ks_program_unit(ks_program *program)
{
    program->source.diagnostic.line = 0;
    return (ir_unit){program->unit.context, &program->source,
                     .declares_double = program->unit.declares_double};
}

static void run_front_end(void *argument)
{
    ir_lowering *lowering = argument;
    const ir_instance *instance = lowering->user;
    instance->program->language->lower(lowering, instance->program->tree);
}

void ks_program_lower(ks_program *program, ir_lowering *lowering)
{
    ir_unit *unit = lowering->unit;
    if (!program->tree)
        ks_unit_check(unit, ks_fail(unit->context, KS_ERROR_ARGUMENT, "the program did not load"));
    lowering->info = &program->info;
    for (int i = 0; i < program->info.input_count; i++) {
        const ks_element element =
            (lowering->given ? &lowering->given[i].type : lowering->assumed)->element;
        unit->declares_double |= ks_element_part(element) == IR_F64;
    }
    const ir_lowering fresh = *lowering;
    ks_status status;
    do {
        *lowering = fresh;
        status = ks_unit_attempt(unit, run_front_end, lowering);
    } while (status == KS_CANCELLED);
    ks_unit_check(unit, status);
}

void ks_program_check_widths(const ks_program *program, ir_unit *unit, const ir_list *stages)
{
    const int bits = program->language->integer_bits;
    for (int i = 0; i < stages->count; i++) {
        const ir_list nodes = ks_ir_body(unit, stages->items[i]);
        for (int n = 0; n < nodes.count; n++) {
            const ir_expr *node = nodes.items[n];
            const bool fits = ks_range_is_bounded(node->range) &&
                              (bits > 64 || ks_type_holding(IR_EXACT, node->range) != IR_I128);
            unit->position = node->position;
            if (node->kind == IR_EXACT && !fits && node->op != IR_VARIABLE)
                ks_unit_error(
                    unit,
                    "this integer may need over %d bits: bound it with min(), or make it real",
                    bits);
        }
    }
}
