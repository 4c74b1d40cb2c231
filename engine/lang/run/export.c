/* Lowers a program without a graph, for stand-alone code. */
#include "lang/run/program.h"
#include "lang/syntax/syntax.h"

#include <ctype.h>

static const char *const emit_choices[] = {"c", "glsl", "mex", NULL};
static const char *const type_choices[] = {"uint8", "int8",    "uint16",  "int16", "uint32",
                                           "int32", "float32", "float64", NULL};

static const ks_option emit_rows[] = {
    {"emit", KS_OPTION_CHOICE, offsetof(ks_emit_options, emit), .choices = emit_choices,
     .help = "the code to write"},
    {"type", KS_OPTION_CHOICE, offsetof(ks_emit_options, type), .choices = type_choices,
     .help = "the sample type of inputs that the program does not declare"},
    {"channels", KS_OPTION_INTEGER, offsetof(ks_emit_options, channels), 1, KS_MAX_CHANNELS,
     .automatic = true,
     .help = "the channels of inputs that the program does not declare; auto is 3 if it names R, G "
             "or B"},
};

const ks_option_table ks_emit_option_table = KS_OPTION_TABLE(ks_emit_options, emit_rows);

typedef struct exporting {
    ir_instance *instance;
    const ks_array_type *inputs;
    ks_emit_options options;
    const char *name;
    ir_lowering lowering;
    ks_emitted emitted;
} exporting;

static bool names_a_colour(const syntax *node)
{
    for (int i = 0; i < node->items.count; i++)
        if (names_a_colour(ks_child(node, i)) ||
            (node->kind == SYNTAX_MEMBER && i && ks_word_in(ks_child(node, i)->text, "R G B")))
            return true;
    return false;
}

static void lower(void *argument)
{
    exporting *job = argument;
    ks_program *program = job->instance->program;
    ir_unit *unit = &job->instance->unit;
    int channels = job->options.channels;
    if (channels == KS_AUTO)
        channels = program->tree && names_a_colour(program->tree) ? 3 : 1;
    ks_array_type *assumed = IR_NEW(unit, ks_array_type, 1);
    const ks_meaning said = unit->context->options.meaning;
    *assumed = ks_array_type_of((ks_shape){0, 0, channels, (ks_type)job->options.type, said});
    ks_graph_array *given = job->inputs ? IR_NEW(unit, ks_graph_array, KS_PROGRAM_MAX_PORTS) : NULL;
    for (int i = 0; given && i < program->info.input_count; i++)
        given[i].type = job->inputs[i];
    job->lowering = (ir_lowering){unit, .given = given, .assumed = assumed, .user = job->instance};
    ks_program_lower(program, &job->lowering);
}

static const char *identifier(ir_unit *unit, const char *name)
{
    ir_text text = {0};
    if (!isalpha((unsigned char)*name) || strcmp(name, "main") == 0)
        ks_text_add(unit, &text, "program_");
    for (; *name; name++)
        ks_text_add(unit, &text, "%c", isascii(*name) && isalnum(*name) ? *name : '_');
    return text.bytes;
}

static void export_code(void *argument)
{
    exporting *job = argument;
    ks_program *program = job->instance->program;
    ir_unit *unit = &job->instance->unit;
    lower(job);
    ir_list ports = {0};
    for (int i = 0; i < program->info.input_count; i++)
        ks_list_add(unit, &ports, job->lowering.inputs[i]);
    for (int i = 0; i < job->lowering.outputs.count; i++)
        ks_list_add(unit, &ports, job->lowering.outputs.items[i]);
    const ir_list stages = ks_ir_order(unit, &ports);
    ks_program_check_widths(program, unit, &stages);

    static const ir_target targets[] = {IR_FOR_C, IR_FOR_GL, IR_FOR_MEX};
    ir_plan plan = {unit, targets[job->options.emit], program->options, .vector_bytes = 64};
    ks_options_reset(&ks_schedule_table, &plan.schedule);
    ks_plan_make(&plan, &ports);
    const char *entry = program->info.name;
    ir_product product = {&program->info,
                          identifier(unit, strcmp(entry, "main") == 0 ? job->name : entry),
                          job->name};
    ks_emit_standalone(&plan, &product);
    job->instance->explanation = plan.explanation;
    job->emitted = product.emitted;
}

ks_status ks_program_emit(ks_program *program, const char *name, const ks_array_type inputs[],
                          const ks_emit_options *options, ks_emitted *emitted)
{
    exporting job = {ks_instance_create(program, NULL), inputs, .name = name};
    ks_options_reset(&ks_emit_option_table, &job.options);
    job.options = options ? *options : job.options;
    KS_TRY(job.instance
               ? ks_options_check(program->unit.context, &ks_emit_option_table, &job.options)
               : KS_ERROR_MEMORY);
    const ks_status status = ks_unit_attempt(&job.instance->unit, export_code, &job);
    *emitted = job.emitted;
    return status;
}

/* A stage that needs a graph stops the lowering, but only after the inputs are known. */
ks_status ks_program_input_types(ks_program *program, ks_array_type types[])
{
    exporting job = {ks_instance_create(program, NULL)};
    if (!job.instance)
        return KS_ERROR_MEMORY;
    ks_options_reset(&ks_emit_option_table, &job.options);
    const ks_status status = ks_unit_attempt(&job.instance->unit, lower, &job);
    for (int i = 0; i < program->info.input_count; i++) {
        if (!job.lowering.inputs[i])
            return status;
        types[i] = job.lowering.inputs[i]->buffer->array.type;
    }
    return KS_OK;
}
