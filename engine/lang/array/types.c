/* Type(), and the inputs and outputs of the entry. An input is bound when it is first declared or
 * used, so that stand-alone code can take its type from the source. */
#include "lang/array/array.h"

/* {size, ..., 'type'}, or 'type' alone, whose rank is -1. A size that is not constant is 0. */
static ks_array_type type_of(scope *s, const term *declared)
{
    const bool cell = declared->kind == TERM_CELL && declared->items.count;
    const int sizes = cell ? declared->items.count - 1 : 0;
    const term *name = cell ? declared->items.items[sizes] : declared;
    ks_array_type type = {sizes ? 0 : -1};
    if (name->kind != TERM_TEXT || !ks_element_named(name->source->text, &type.element))
        ks_unit_error(s->unit, "expected a type such as {[480, 720], 'uint8'}: of uint8 to int64, "
                               "single, double, complex single or complex double");
    for (int i = 0; i < sizes; i++) {
        ir_number numbers[IR_AXES];
        const int count = ks_term_numbers(s, declared->items.items[i], numbers, IR_AXES);
        if (type.rank + count > IR_AXES)
            ks_unit_error(s->unit, "an array may have at most three dimensions");
        for (int n = 0; n < count; n++) {
            const ir_expr *extent = ks_lower_size(s->lowering, numbers[n]);
            type.size[type.rank++] = ks_ir_is_constant(extent) ? (int)extent->value.integer : 0;
        }
    }
    return type;
}

/* The array with the declared rank, if its size is the declared one. */
static const term *with_size(scope *s, const char *name, const term *array, ks_array_type type)
{
    if (array->kind != TERM_ARRAY || array->mask)
        ks_unit_error(s->unit, "expected numbers for %s", name);
    if (type.rank < 0)
        return array;
    term *flat = ks_term_copy(s, array);
    flat->levels = 0;
    const term *shaped = ks_term_with_rank(s, flat, type.rank);
    if (type.rank == 2 && flat->rank == 1 && type.size[1] == 1)
        shaped = ks_term_with_rank(s, ks_array_operator(s, ".'", &shaped, 1), 2);
    bool same = shaped != NULL;
    ir_text declared = {0};
    for (int axis = 0; axis < type.rank; axis++) {
        same = same && (!type.size[axis] || ks_ir_is(shaped->index[axis]->extent, type.size[axis]));
        ks_text_add(s->unit, &declared, "%s%d", axis ? "x" : "", type.size[axis]);
    }
    if (!same)
        ks_unit_error(s->unit, "Type declares a size of %s, but %s is %s", declared.bytes, name,
                      ks_term_size(s, array));
    return shaped;
}

const term *ks_array_conform(scope *s, const term *cell, const term *result)
{
    const ks_array_type type = type_of(s, cell);
    s->unit->position = cell->source->position;
    term *cast = ks_term_copy(s, with_size(s, "the result", result, type));
    cast->element = ks_number_stored(s->unit, cast->element, type.element);
    cast->is_cast = true;
    cast->class = ks_class_of(type.element);
    return cast;
}

static int port_of(const scope *s, const char *name)
{
    int port = s->lowering->info->input_count - 1;
    while (port >= 0 && strcmp(s->lowering->info->inputs[port], name) != 0)
        port--;
    return port;
}

const term *ks_array_input(scope *s, const char *name, const ks_array_type *declared)
{
    ir_lowering *lowering = s->lowering;
    const int port = port_of(s, name);
    if (port < 0)
        return NULL;
    if (!lowering->inputs[port]) {
        ks_graph_array array =
            lowering->given ? lowering->given[port] : (ks_graph_array){*lowering->assumed};
        if (!lowering->given && declared && declared->rank >= 0)
            array.type = *declared;
        if (!lowering->given && declared)
            array.type.element = declared->element;
        lowering->inputs[port] = ks_lower_buffer(s->unit, name, array);
    }
    const ir_field field = ks_lower_elements(s->unit, lowering->inputs[port]);
    term *input = ks_term_copy(s, &(term){.rank = field.rank, .element = field.element});
    memcpy(input->index, field.index, sizeof field.index);
    input->class = ks_class_of(lowering->inputs[port]->buffer->array.type.element);
    return input;
}

/* 'single' and 'double' also accept complex data, as MATLAB's classes do. */
static void check_element(scope *s, const char *name, ks_element declared)
{
    const ks_element given = s->lowering->inputs[port_of(s, name)]->buffer->array.type.element;
    if (given != declared && (ir_type)declared != ks_element_part(given))
        ks_unit_error(s->unit, "Type declares %s, but %s is %s", ks_element_name(declared), name,
                      ks_element_name(given));
}

void ks_array_declare(scope *s, const syntax *call)
{
    const int count = call->items.count;
    if (count < 1 || count > 2 || (count == 2 && ks_child(call, 1)->kind != SYNTAX_NAME))
        ks_unit_error(s->unit,
                      "expected Type(type) for an output, or Type(type, name) for an input");
    const term *cell = ks_array_evaluate(s, ks_child(call, 0));
    s->unit->position = ks_child(call, 0)->position;
    const ks_array_type type = type_of(s, cell);
    if (count == 1) {
        ks_list_add(s->unit, &s->declared, (void *)cell);
        return;
    }
    const char *name = ks_child(call, 1)->text;
    if (s->is_entry && ks_array_input(s, name, &type))
        check_element(s, name, type.element);
    const term *input = ks_array_evaluate(s, ks_child(call, 1));
    s->unit->position = ks_child(call, 0)->position;
    const term *sized = with_size(s, name, input, type);
    ks_array_bind(s, name, input->levels || !input->rank ? input : sized);
}

static bool is_real_cast(const char *name)
{
    return ks_word_in(name, "double single im2double im2single");
}

static bool defines(const syntax *node, const char *name)
{
    bool found = node->kind == SYNTAX_FUNCTION && ks_named(node, name);
    if (node->kind == SYNTAX_FUNCTION || node->kind == SYNTAX_ASSIGN)
        found |= ks_find_function(ks_child(node, 0), name) != NULL;
    for (int i = 0; !found && i < node->items.count; i++)
        found = defines(ks_child(node, i), name);
    return found;
}

/* Whether a function that `is_wanted` is used under the node, and is not the file's own. */
static bool uses(scope *s, const syntax *node, bool (*is_wanted)(const char *name), ir_text *own)
{
    const bool is_use = (node->kind == SYNTAX_CALL || node->kind == SYNTAX_HANDLE) && node->text;
    if (is_use && is_wanted(node->text) && !ks_word_in(node->text, ks_text_of(own))) {
        if (!defines(s->functions, node->text))
            return true;
        ks_text_add(s->unit, own, "%s ", node->text);
    }
    for (int i = 0; i < node->items.count; i++)
        if (uses(s, ks_child(node, i), is_wanted, own))
            return true;
    return false;
}

/* In plain MATLAB, a result has its class. In the paper's language, without Type or a cast, it has
 * the first input's type if it has that input's rows and columns, or is sure to fit; but fractions
 * are kept where the program asked for reals. */
static ks_element element_for(scope *s, const term *result)
{
    ks_class_require_decided(s, result->class);
    ks_class_compute_in(s, result->class);
    if (s->is_plain || result->is_cast)
        return ks_class_element(result->class);
    const ks_element holding = ks_element_holding(s->unit, result->element);
    if (!s->lowering->info->input_count)
        return holding;
    const term *input = ks_array_input(s, s->lowering->info->inputs[0], NULL);
    const ks_element element = s->lowering->inputs[0]->buffer->array.type.element;
    const ir_type part = ks_element_part(element);
    if (ks_type_kind(part) != IR_EXACT)
        return (ks_element)part;
    const bool is_whole = ks_number_is_exact(result->element) && result->element.denominator == 1;
    if (!is_whole && uses(s, s->functions, is_real_cast, &(ir_text){0}))
        return holding;
    bool alike = ks_min(input->rank, 2) == ks_min(result->rank, 2);
    for (int axis = 0; alike && axis < ks_min(input->rank, 2); axis++)
        alike = input->index[axis]->extent == result->index[axis]->extent;
    const bool fits = !result->element.fractional &&
                      ks_range_within(result->element.real->range, ks_type_range(part));
    return (alike || fits) && !result->element.imaginary ? element : holding;
}

void ks_array_lower(ir_lowering *lowering, const syntax *functions)
{
    ir_unit *unit = lowering->unit;
    const ks_program_info *info = lowering->info;
    const syntax *entry = ks_child(functions, 0);
    unit->overflows_to_double = true;
    array_program program = {0};
    scope s = {.lowering = lowering,
               .unit = unit,
               .functions = functions,
               .function = entry,
               .is_entry = true,
               .program = &program,
               .arguments = ks_child(entry, 0)->items.count,
               .results = ks_child(entry, 1)->items.count,
               .guard = ks_ir_integer(unit, 1)};
    s.is_plain = !uses(&s, functions, ks_array_is_of_paper, &(ir_text){0});
    program.has_doubles = s.is_plain || unit->declares_double;
    ks_class_compute_in(&s, CLASS_DOUBLE);
    for (int i = 0; i < ks_child(entry, 0)->items.count; i++) {
        const syntax *input = ks_child(ks_child(entry, 0), i);
        const int parameter = ks_find_parameter(info, input->text);
        unit->position = input->position;
        if (parameter >= 0)
            ks_array_bind(&s, input->text,
                          ks_term_scalar(&s, ks_lower_parameter(lowering, parameter)));
    }
    const ir_list results = ks_array_run_body(&s);
    for (int port = 0; port < info->input_count; port++)
        ks_array_input(&s, info->inputs[port], NULL);
    for (int i = 0; i < results.count; i++) {
        const term *result = results.items[i];
        unit->position = ks_child(ks_child(entry, 1), i)->position;
        if (result->mask)
            ks_term_plain(&s, result);
        if (result->rank > IR_AXES)
            result = ks_term_with_rank(&s, result, IR_AXES);
        if (!result || result->kind != TERM_ARRAY)
            ks_unit_error(unit, "expected an output of numbers, in at most three dimensions");
        ir_field field = {result->rank, .element = result->element};
        memcpy(field.index, result->index, sizeof field.index);
        ks_list_add(unit, &lowering->outputs,
                    ks_lower_output(unit, info->outputs[i], &field, element_for(&s, result)));
    }
}
