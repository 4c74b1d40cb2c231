#include "lang/values/lowering.h"

#include <math.h>
#include <string.h>

static ir_buffer *new_buffer(ir_unit *unit, ks_graph_array array)
{
    ir_buffer *buffer = IR_NEW(unit, ir_buffer, 1);
    *buffer = (ir_buffer){array, ks_element_part(array.type.element),
                          array.resource.id ? ks_array_rows_abreast(array.type) : 1};
    return buffer;
}

ir_stage *ks_lower_buffer(ir_unit *unit, const char *name, ks_graph_array array)
{
    const int rank = ks_array_axes(array.type);
    const ir_range open = {1, unit->takes_any_size ? IR_MAX_SIDE : IR_MAX_UNKNOWN_SIDE};
    ir_expr *index[IR_AXES];
    for (int i = 0; i < rank; i++) {
        const int size = array.type.size[i];
        index[i] = ks_ir_index(
            unit, size ? ks_ir_integer(unit, size)
                       : ks_ir_parameter(unit, IR_VALUE_SLOTS - rank + i, IR_EXACT, open));
    }
    ir_stage *stage = ks_ir_stage(unit, IR_INPUT, name, rank, index, ks_array_slots(array.type));
    stage->buffer = new_buffer(unit, array);
    const ir_type sample = stage->buffer->sample;
    for (int slot = 0; slot < stage->slots; slot++)
        stage->held[slot] = ks_ir_variable(unit, ks_type_kind(sample), ks_type_range(sample));
    return stage;
}

ir_field ks_lower_elements(ir_unit *unit, ir_stage *input)
{
    const ks_array_type type = input->buffer->array.type;
    ir_field field = {type.rank};
    ir_expr *at[IR_AXES];
    for (int axis = 0; axis < IR_AXES; axis++) {
        at[axis] = ks_ir_index(unit, input->extent[axis]);
        if (axis >= IR_AXES - input->rank)
            field.index[axis - (IR_AXES - input->rank)] = at[axis];
    }
    ir_expr *slots[KS_MAX_CHANNELS] = {0};
    for (int slot = 0; slot < input->slots; slot++)
        slots[slot] = ks_ir_load(unit, input, slot, at);
    if (type.rank > input->rank) {
        field.index[2] = ks_ir_index(unit, ks_ir_integer(unit, input->slots));
        field.element = ks_number(ks_ir_pick(unit, field.index[2], slots, input->slots));
    } else {
        field.element = (ir_number){slots[0], slots[1], 1, input->held[0]->kind != IR_EXACT};
    }
    return field;
}

ir_stage *ks_lower_output(ir_unit *unit, const char *name, const ir_field *field,
                          ks_element element)
{
    if (field->element.imaginary && (element == KS_FLOAT32 || element == KS_FLOAT64))
        element = element == KS_FLOAT32 ? KS_COMPLEX64 : KS_COMPLEX128;
    ks_array_type type = {field->rank, .element = element};
    for (int i = 0; i < field->rank; i++) {
        const ir_expr *extent = field->index[i]->extent;
        type.size[i] = ks_ir_is_constant(extent) ? (int)extent->value.integer : 0;
    }
    const int rank = ks_array_axes(type);
    const int slots = ks_array_slots(type);
    ir_expr *values[KS_MAX_CHANNELS];
    for (int slot = 0; slot < slots; slot++) {
        ir_rewriter channel = {unit};
        if (rank < type.rank)
            ks_ir_replace(&channel, field->index[2], ks_ir_integer(unit, slot));
        const ir_number stored =
            ks_number_stored(unit, ks_number_rewrite(&channel, field->element), element);
        values[slot] = slot && stored.imaginary ? stored.imaginary : stored.real;
    }
    ir_stage *stage = ks_ir_generate(unit, name, rank, field->index, values, slots);
    stage->buffer = new_buffer(unit, (ks_graph_array){type});
    return stage;
}

ir_number ks_lower_parameter(ir_lowering *lowering, int index)
{
    ir_unit *unit = lowering->unit;
    const ks_parameter *parameter = &lowering->info->parameters[index];
    if (isnan(parameter->value))
        ks_unit_error(unit, "'%s' has no default: set it, as with --set %s=1", parameter->name,
                      parameter->name);
    if (parameter->fixed)
        return ks_number_literal(unit, parameter->value, !parameter->integer);
    if (!parameter->integer)
        return ks_number(ks_ir_parameter(unit, index, unit->declares_double ? IR_DOUBLE : IR_SINGLE,
                                         IR_ANY_RANGE));
    const ir_range range = {(ir_integer)parameter->minimum, (ir_integer)parameter->maximum};
    return ks_number(ks_ir_parameter(unit, index, IR_EXACT, range));
}

void ks_lower_enter(ir_lowering *lowering, int position)
{
    enum {
        DEEPEST = 1200
    };
    lowering->unit->position = position;
    ks_unit_step(lowering->unit);
    if (++lowering->depth > DEEPEST)
        ks_unit_error(lowering->unit, "calls and expressions may nest at most %d deep in all",
                      DEEPEST);
}

ir_number ks_field_at(ir_unit *unit, const ir_field *field, ir_expr *const at[])
{
    ir_rewriter rewriter = {unit};
    for (int axis = 0; axis < field->rank; axis++)
        ks_ir_replace(&rewriter, field->index[axis],
                      ks_ir_binary(unit, IR_CLAMP, at[axis], field->index[axis]->extent));
    return ks_number_rewrite(&rewriter, field->element);
}

void ks_lower_fix_parameters(ir_lowering *lowering, ir_expr *expr)
{
    ir_unit *unit = lowering->unit;
    const ir_list nodes = ks_ir_nodes(unit, &expr, 1);
    bool fixes_a_parameter = false;
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        if (node->op == IR_PARAMETER && node->slot < IR_SIZE_SLOT)
            fixes_a_parameter = lowering->info->parameters[node->slot].fixed = true;
    }
    ks_unit_check(unit, fixes_a_parameter ? KS_CANCELLED : KS_OK);
}

ir_expr *ks_lower_size(ir_lowering *lowering, ir_number size)
{
    ir_unit *unit = lowering->unit;
    ir_expr *extent = ks_number_index(unit, size);
    if (extent->free_count || extent->reads_data)
        ks_unit_error(unit, "a size may depend on constants, parameters and other sizes only");
    ks_lower_fix_parameters(lowering, extent);
    if (extent->range.high < 1 || extent->range.low > IR_MAX_SIDE)
        ks_unit_error(unit, "expected a size from 1 to %d, not %.0f", IR_MAX_SIDE,
                      (double)extent->range.high);
    return ks_ir_with(unit, IR_MIN, ks_ir_with(unit, IR_MAX, extent, 1), IR_MAX_SIDE);
}

int ks_find_parameter(const ks_program_info *info, const char *name)
{
    int index = info->parameter_count - 1;
    while (index >= 0 && strcmp(info->parameters[index].name, name) != 0)
        index--;
    return index;
}

void ks_declare_parameter(ir_unit *unit, ks_program_info *info, ks_parameter parameter)
{
    if (ks_find_parameter(info, parameter.name) >= 0)
        ks_unit_error(unit, "the parameter '%s' is declared twice", parameter.name);
    if (info->parameter_count == KS_PROGRAM_MAX_PARAMETERS)
        ks_unit_error(unit, "a program may have at most %d parameters", KS_PROGRAM_MAX_PARAMETERS);
    if (parameter.initial < parameter.minimum || parameter.initial > parameter.maximum)
        ks_unit_error(unit, "expected a default for '%s' that lies in its range", parameter.name);
    parameter.value = parameter.initial;
    parameter.fixed = fmax(-parameter.minimum, parameter.maximum) > INT32_MAX;
    info->parameters[info->parameter_count++] = parameter;
}
