/* Functions, pipes, and the entry of a program. Every call is expanded in place. */
#include "lang/pixel/pixel.h"

static void bind_inputs(frame *f, const ir_list *arguments)
{
    const syntax *inputs = ks_child(f->function, 0);
    if (arguments->count != inputs->items.count)
        ks_unit_error(f->unit, "expected %d input(s) for %s, not %d", inputs->items.count,
                      f->function->text, arguments->count);
    for (int i = 0; i < arguments->count; i++) {
        const syntax *input = ks_child(inputs, i);
        ks_pixel_define(f, input->text, ks_pixel_conform(f, input, arguments->items[i]));
    }
}

/* An output image starts as a copy of the first input image, and receives the inputs' writes. */
static ir_list bind_outputs(frame *f)
{
    const syntax *declarations = ks_child(f->function, 1);
    const int input_count = f->variables.count;
    ir_list outputs = {0};
    variable *first_image = NULL;
    for (int i = 0; i < declarations->items.count; i++) {
        const syntax *declaration = ks_child(declarations, i);
        f->unit->position = declaration->position;
        variable *output = ks_pixel_find(f, declaration->text);
        if (!output) {
            output = ks_pixel_define(f, declaration->text, ks_pixel_blank(f, declaration, true));
            output->is_output = true;
        }
        output->declaration = declaration;
        if (output->value)
            output->value = ks_pixel_conform(f, declaration, output->value);
        if (!first_image && output->value && output->value->kind == IMAGE)
            first_image = output;
        ks_list_add(f->unit, &outputs, output);
    }
    for (int i = 0; first_image && i < input_count; i++) {
        variable *input = f->variables.items[i];
        if (input->value->kind == IMAGE && !input->declaration)
            input->destination = first_image;
    }
    return outputs;
}

ir_list ks_pixel_call(frame *f, const syntax *function, const ir_list *arguments)
{
    ir_unit *unit = f->unit;
    const int position = unit->position;
    for (const frame *active = f; active; active = active->caller)
        if (active->function == function)
            ks_unit_error(unit, "%s may not call itself", function->text);
    frame callee = {f->lowering,
                    unit,
                    f->functions,
                    function,
                    f,
                    .guards = {ks_ir_integer(unit, 1), ks_ir_integer(unit, 1)},
                    .outer_loops = f->outer_loops + f->loops,
                    .is_repeated = f->is_repeated};
    bind_inputs(&callee, arguments);
    ir_list results = bind_outputs(&callee);
    ks_pixel_execute(&callee, ks_child(function, 2));
    for (int i = 0; i < results.count; i++) {
        const variable *output = results.items[i];
        unit->position = output->declaration->position;
        if (!output->value)
            ks_unit_error(unit, "expected %s to give '%s' a value", function->text, output->name);
        if (output->last_frame)
            ks_pixel_remember(&callee, output->value->picture, output->last_frame,
                              output->for_next_frame);
        results.items[i] = ks_pixel_copy(f, output->value);
    }
    unit->position = position;
    return results;
}

static ir_list run_stage(frame *f, const syntax *stage, ir_list values)
{
    f->unit->position = stage->position;
    const syntax *function = ks_find_function(f->functions, stage->text);
    if (!function && ks_named(stage, "converge"))
        return ks_pixel_converge(f, stage, &values);
    if (!function)
        return ks_pixel_operation(f, stage, &values);
    for (int i = 0; i < stage->items.count; i++)
        ks_list_add(f->unit, &values, (void *)ks_pixel_evaluate(f, ks_child(stage, i)));
    f->unit->position = stage->position;
    return ks_pixel_call(f, function, &values);
}

void ks_pixel_pipe(frame *f, const syntax *node)
{
    const syntax *sources = ks_child(node, 0);
    const syntax *stages = ks_child(node, 1);
    const syntax *targets = ks_child(node, 2);
    ir_list values = {0};
    for (int i = 0; i < sources->items.count; i++)
        ks_list_add(f->unit, &values, (void *)ks_pixel_evaluate(f, ks_child(sources, i)));
    for (int i = 0; i < stages->items.count; i++)
        values = run_stage(f, ks_child(stages, i), values);
    f->unit->position = targets->position;
    if (values.count != targets->items.count)
        ks_unit_error(f->unit, "expected %d name(s) for what the pipe gives", values.count);
    for (int i = 0; i < values.count; i++) {
        const syntax *target = ks_child(targets, i);
        f->unit->position = target->position;
        variable *known = ks_pixel_find(f, target->text);
        if (!known || ks_child(target, 0)->items.count) {
            known = known && known->is_output ? known : ks_pixel_define(f, target->text, NULL);
            known->declaration = known->is_output ? known->declaration : target;
        }
        if (known->is_unit ||
            ((f->loops || f->conditions) && known->value && known->value->kind != NUMBERS))
            ks_unit_error(f->unit, "only numbers can be replaced inside a loop or a condition");
        known->value = ks_pixel_conform(f, known->declaration, values.items[i]);
    }
}

/* What stand-alone code takes: the source may give the element and the channels. */
static ks_array_type assumed_type(frame *f, const syntax *declaration)
{
    const declared_type declared = ks_pixel_type(f, declaration);
    ks_array_type type = *f->lowering->assumed;
    if (declared.has_element)
        type.element = declared.element;
    if (declared.grey || declared.colour) {
        type.rank = declared.grey ? 2 : 3;
        type.size[2] = 3;
    }
    const value *sized = declared.kind == ARRAY ? ks_pixel_blank(f, declaration, false) : NULL;
    for (int axis = 0; sized && axis < sized->field.rank; axis++) {
        type.rank = sized->field.rank;
        type.size[axis] = (int)sized->field.index[axis]->extent->range.high;
    }
    return type;
}

/* Converting to the declared type would saturate or round the caller's data unseen. */
static void check_element(frame *f, const syntax *declaration, ks_element given)
{
    const declared_type declared = ks_pixel_type(f, declaration);
    const ir_type wanted = ks_element_part(declared.element);
    const ir_type actual = ks_element_part(given);
    if (declared.has_element && ks_type_kind(wanted) == IR_EXACT &&
        (ks_type_kind(actual) != IR_EXACT ||
         !ks_range_within(ks_type_range(actual), ks_type_range(wanted))))
        ks_unit_error(f->unit, "expected '%s' to fit %s, but it is %s", declaration->text,
                      ks_element_name(declared.element), ks_element_name(given));
}

static const value *entry_input(frame *f, const syntax *declaration, int *port)
{
    ir_lowering *lowering = f->lowering;
    f->unit->position = declaration->position;
    const value_kind kind = ks_pixel_type(f, declaration).kind;
    if (kind == NUMBERS) {
        const int parameter = ks_find_parameter(lowering->info, declaration->text);
        return ks_pixel_scalar(f, ks_lower_parameter(lowering, parameter));
    }
    const ks_graph_array array =
        lowering->given ? lowering->given[*port] : (ks_graph_array){assumed_type(f, declaration)};
    check_element(f, declaration, array.type.element);
    ir_stage *input = lowering->inputs[(*port)++] =
        ks_lower_buffer(f->unit, declaration->text, array);
    if (kind == ARRAY)
        return ks_pixel_copy(f, &(value){ARRAY, .field = ks_lower_elements(f->unit, input)});
    return ks_pixel_image(f, array.type.bands ? ks_picture_of_bands(f->unit, input)
                                              : ks_picture_of_input(f->unit, input));
}

void ks_pixel_lower(ir_lowering *lowering, const syntax *functions)
{
    ir_unit *unit = lowering->unit;
    frame outside = {lowering, unit, functions,
                     .guards = {ks_ir_integer(unit, 1), ks_ir_integer(unit, 1)}};
    const syntax *entry = ks_find_function(functions, lowering->info->name);
    const syntax *inputs = ks_child(entry, 0);
    ir_list arguments = {0};
    for (int i = 0, port = 0; i < inputs->items.count; i++)
        ks_list_add(unit, &arguments, (void *)entry_input(&outside, ks_child(inputs, i), &port));
    const ir_list results = ks_pixel_call(&outside, entry, &arguments);
    for (int i = 0; i < results.count; i++) {
        const value *result = results.items[i];
        const syntax *declaration = ks_child(ks_child(entry, 1), i);
        unit->position = declaration->position;
        const declared_type type = ks_pixel_type(&outside, declaration);
        ir_field field = ks_pixel_field(&outside, result, GREY);
        if (field.element.fractional)
            field = ks_pixel_field(&outside, ks_pixel_untruncated(result), GREY);
        const ks_element element =
            type.has_element ? type.element : ks_element_holding(unit, field.element);
        ks_list_add(unit, &lowering->outputs,
                    result->kind == IMAGE
                        ? ks_picture_output(unit, declaration->text, result->picture)
                        : ks_lower_output(unit, declaration->text, &field, element));
    }
}
