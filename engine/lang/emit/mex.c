/* The gateway of a MEX file: it checks the arguments, makes the results and runs the plan, whose
 * axes are reversed to suit column-major arrays. */
#include "core/text.h"
#include "lang/emit/emit.h"

#define ADD(...) ks_text_add(plan->unit, text, __VA_ARGS__)

static void add_port(ir_plan *plan, const ir_stage *stage, int number, int *port, ir_text *text)
{
    static const char *const classes[] = {"UINT8", "INT8",   "UINT16", "INT16",  "UINT32",
                                          "INT32", "SINGLE", "DOUBLE", "UINT64", "INT64"};
    const ks_array_type type = stage->buffer->array.type;
    ADD("    %s(&(port){\"%s\", \"%s\", mx%s_CLASS, %s, %d, %d, {",
        stage->kind == IR_INPUT ? "bind_input" : "bind_output", stage->name,
        ks_element_name(type.element), classes[stage->buffer->sample],
        type.element >= KS_COMPLEX64 ? "true" : "false", type.rank, stage->slots);
    for (int axis = 0; axis < IR_AXES; axis++)
        ADD("%s%s", axis ? ", " : "",
            axis < stage->rank ? ks_emit_formula(plan->unit, stage->extent[IR_X - axis])
            : axis < type.rank ? ks_unit_format(plan->unit, "%d", stage->slots)
                               : "1");
    ADD(stage->kind == IR_INPUT ? "}}, arguments[%d], ports + %d, strides + %d);\n"
                                : "}}, &made[%d], ports + %d, strides + %d);\n",
        number, *port, *port);
    *port += stage->slots;
}

/* An open size is that of the first input that has it. */
static void add_sizes(ir_plan *plan, ir_text *text)
{
    unsigned open = ks_open_sizes(plan);
    for (int i = 0; i < plan->ports.count; i++) {
        const ir_stage *stage = plan->ports.items[i];
        for (int axis = 0; stage->kind == IR_INPUT && axis < stage->rank; axis++) {
            const ir_expr *extent = stage->extent[IR_X - axis];
            if (extent->op != IR_PARAMETER || !(open & 1u << (extent->slot - IR_SIZE_SLOT)))
                continue;
            open &= ~(1u << (extent->slot - IR_SIZE_SLOT));
            const char *name = ks_emit_formula(plan->unit, extent);
            ADD("    const int %s = open_size(arguments[%d], %d, %d, %d);\n    values[%d] = %s;\n",
                name, i, stage->rank, axis, IR_MAX_UNKNOWN_SIDE, extent->slot, name);
        }
    }
}

const char *ks_emit_gateway(ir_plan *plan, const ir_product *product)
{
    const ks_program_info *info = product->info;
    ir_text *text = IR_NEW(plan->unit, ir_text, 1);
    int most = info->input_count;
    for (int i = 0; i < info->parameter_count; i++)
        most += !info->parameters[i].fixed;
    ADD("\nvoid mexFunction(int result_count, mxArray *results[], int count, const mxArray "
        "*arguments[])\n{\n"
        "    if (count < %d || count > %d || result_count > %d)\n"
        "        mexErrMsgIdAndTxt(\"kasane:arguments\", \"expected %d array(s), at most %d "
        "parameter(s) and at most %d result(s)\");\n"
        "    double values[%d] = {0};\n    void *ports[%d];\n    ptrdiff_t strides[%d];\n    "
        "mxArray *made[%d];\n",
        info->input_count, most, info->output_count, info->input_count, most - info->input_count,
        info->output_count, IR_VALUE_SLOTS, KS_MAX_CHANNELS * plan->ports.count,
        KS_MAX_CHANNELS * plan->ports.count, info->output_count);
    add_sizes(plan, text);
    for (int i = 0, argument = info->input_count; i < info->parameter_count; i++) {
        const ks_parameter *scalar = &info->parameters[i];
        char numbers[96];
        ks_format(numbers, sizeof numbers, "%.17g, %.17g, %.17g", scalar->value, scalar->minimum,
                  scalar->maximum);
        if (scalar->fixed)
            continue;
        ADD("    values[%d] = parameter(\"%s\", count > %d ? arguments[%d] : NULL, %s, %s);\n", i,
            scalar->name, argument, argument, numbers, scalar->integer ? "true" : "false");
        argument++;
    }
    for (int i = 0, port = 0; i < plan->ports.count; i++)
        add_port(plan, plan->ports.items[i], i < info->input_count ? i : i - info->input_count,
                 &port, text);
    ADD("    if (run_with_scratch(ports, strides, values) != 0)\n        "
        "mexErrMsgIdAndTxt(\"kasane:memory\", \"out of memory\");\n"
        "    for (int i = 0; i < greatest(result_count, 1); i++)\n        results[i] = "
        "made[i];\n}\n");
    return text->bytes;
}
