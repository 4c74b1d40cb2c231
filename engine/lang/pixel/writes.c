/* Assignments. One to a variable takes effect at once. One to an image or an array is recorded, and
 * waits for the end of the outermost loop. */
#include "lang/pixel/pixel.h"

static bool same_syntax(const syntax *a, const syntax *b)
{
    bool same = a->kind == b->kind && a->items.count == b->items.count &&
                (a->text ? ks_named(b, a->text) : !b->text);
    for (int i = 0; same && i < a->items.count; i++)
        same = same_syntax(ks_child(a, i), ks_child(b, i));
    return same;
}

/* `t += v`, `t = t + v` and `t = max(t, v)` accumulate; returns v, or NULL. */
static const syntax *accumulated(const syntax *node, const char **symbol)
{
    const syntax *source = ks_child(node, 1);
    *symbol = ks_named(node, "+=") ? "+" : "-";
    if (!ks_named(node, "="))
        return ks_word_in(node->text, "+= -=") ? source : NULL;
    if (source->items.count != 2 || !source->text || !ks_word_in(source->text, "+ - min max"))
        return NULL;
    *symbol = source->text;
    if (same_syntax(ks_child(node, 0), ks_child(source, 0)))
        return ks_child(source, 1);
    const bool swapped =
        !ks_named(source, "-") && same_syntax(ks_child(node, 0), ks_child(source, 1));
    return swapped ? ks_child(source, 0) : NULL;
}

static const value *assigned_value(frame *f, const syntax *node)
{
    if (ks_named(node, "="))
        return ks_pixel_evaluate(f, ks_child(node, 1));
    const value *old = ks_pixel_evaluate(f, ks_child(node, 0));
    const value *operands[] = {old, ks_pixel_evaluate(f, ks_child(node, 1))};
    f->unit->position = node->position;
    const char *symbol = ks_unit_format(f->unit, "%.*s", (int)strlen(node->text) - 1, node->text);
    return ks_pixel_operate(f, symbol, operands, 2);
}

static value *with_element(frame *f, const value *old, const value *element, const value *assigned)
{
    ir_unit *unit = f->unit;
    const ir_number number = ks_pixel_number(f, assigned);
    value *list = ks_pixel_copy(f, old);
    list->numbers = IR_NEW(unit, ir_number, old->count);
    for (int i = 0; i < old->count; i++) {
        ir_expr *here = ks_ir_integer(unit, 1);
        for (int axis = old->rank - 1, rest = i; axis >= 0; rest /= old->size[axis--])
            here = ks_ir_binary(
                unit, IR_AND, here,
                ks_ir_with(unit, IR_EQUAL, element->place[axis], rest % old->size[axis]));
        list->numbers[i] = ks_number_select(unit, here, number, old->numbers[i]);
    }
    return list;
}

static void assign_local_element(frame *f, const value *element, const value *assigned)
{
    const value *old = element->home->value;
    value *list = with_element(f, old, element, assigned);
    if (old->untruncated || assigned->untruncated)
        list->untruncated =
            with_element(f, ks_pixel_untruncated(old), element, ks_pixel_untruncated(assigned));
    element->home->value = ks_pixel_conform(f, element->home->declaration, list);
}

/* An array without a type holds reals once it is given any. */
static bool stores_reals(frame *f, const variable *target, const value *numbers)
{
    if (target->value->kind == IMAGE)
        return ks_type_kind(ks_element_part(target->value->picture->element)) != IR_EXACT;
    const bool has_type = target->declaration && ks_pixel_type(f, target->declaration).has_element;
    return target->value->field.element.fractional ||
           (!has_type && ks_pixel_number(f, numbers).fractional);
}

static pending_write *record(frame *f, const value *place, unsigned planes, ir_op combine,
                             ir_number number)
{
    pending_write *added = IR_NEW(f->unit, pending_write, 1);
    *added = (pending_write){place->home, planes, combine, .number = number,
                             .position = f->unit->position};
    memcpy(added->at, place->place, sizeof added->at);
    ks_list_add(f->unit, &f->writes, added);
    return added;
}

/* V sets the colours, or all of independent bands. A whole pixel is every band. */
static unsigned planes_of_grey(const picture *target, bool named)
{
    const bool fourth = target->bands > 3 && (target->independent || !named);
    return COLOURS | (unsigned)fourth << ALPHA;
}

static void write_planes(frame *f, const syntax *target, const value *pixel, ir_op combine,
                         const value *numbers)
{
    const bool named = target->kind == SYNTAX_MEMBER;
    const bool is_whole = numbers->count == 3 || numbers->count == pixel->picture->bands ||
                          numbers->count == pixel->picture->model_bands;
    const int count = named ? target->items.count - 1 : is_whole ? numbers->count : 1;
    if (numbers->count != count && numbers->count != 1)
        ks_unit_error(f->unit, "expected %d number(s) to store, not %d", count, numbers->count);
    for (int i = 0; i < count; i++) {
        const int plane = named       ? ks_pixel_plane_named(ks_child(target, i + 1)->text)
                          : count > 1 ? i
                                      : GREY;
        if (plane < 0)
            ks_unit_error(f->unit, "expected R, G, B, A or V to store into");
        const unsigned planes = plane == GREY ? planes_of_grey(pixel->picture, named) : 1u << plane;
        pending_write *write =
            record(f, pixel, planes, combine, numbers->numbers[numbers->count > 1 ? i : 0]);
        write->bands = named || count == 3 ? 0 : count;
    }
}

static bool is_own(const frame *f, const variable *home)
{
    return home && home->value && ks_list_find(&f->variables, home) >= 0;
}

static void assign_place(frame *f, const syntax *node, const value *place)
{
    const syntax *target = ks_child(node, 0);
    const syntax *object = target->kind == SYNTAX_MEMBER ? ks_child(target, 0) : target;
    f->unit->position = target->position;
    if (!is_own(f, place->home) || !place->place_rank || place->kind == BOX ||
        (place->kind != PIXEL && object != target))
        ks_unit_error(
            f->unit,
            "expected a variable, or a pixel or an element of this function's own, to assign to");
    if (place->home->value->kind == NUMBERS) {
        assign_local_element(f, place, assigned_value(f, node));
        return;
    }
    /* The unit of a loop is read from the input, so `p.V += 1` is a plain store. */
    const char *symbol;
    const syntax *term = object->kind == SYNTAX_INDEX ? accumulated(node, &symbol) : NULL;
    const value *numbers = term ? ks_pixel_evaluate(f, term) : assigned_value(f, node);
    f->unit->position = node->position;
    if (term && *symbol == '-')
        numbers = ks_pixel_operate(f, symbol, &numbers, 1);
    const ir_op combine = !term              ? IR_SELECT
                          : *symbol != 'm'   ? IR_ADD
                          : symbol[1] == 'i' ? IR_MIN
                                             : IR_MAX;
    const bool is_real = stores_reals(f, place->home, numbers);
    const int first = f->writes.count;
    numbers = is_real ? ks_pixel_untruncated(numbers) : numbers;
    if (place->kind == PIXEL)
        write_planes(f, target, place, combine, ks_pixel_numbers(f, numbers));
    else
        record(f, place, 0, combine, ks_pixel_number(f, numbers));
    for (int i = first; i < f->writes.count; i++)
        ((pending_write *)f->writes.items[i])->guard = f->guards[is_real];
    ks_pixel_commit(f);
}

void ks_pixel_assign(frame *f, const syntax *node)
{
    const syntax *target = ks_child(node, 0);
    if (target->kind != SYNTAX_NAME) {
        const bool member = target->kind == SYNTAX_MEMBER;
        assign_place(f, node, ks_pixel_evaluate(f, member ? ks_child(target, 0) : target));
        return;
    }
    variable *known = ks_pixel_find(f, target->text);
    if (known && known->is_unit) {
        assign_place(f, node, known->value);
        return;
    }
    const value *assigned = assigned_value(f, node);
    f->unit->position = node->position;
    const bool whole =
        known && known->value && (known->value->kind == IMAGE || known->value->kind == ARRAY);
    if (whole && (f->loops || f->conditions))
        ks_unit_error(f->unit, "expected a pixel or an element of '%s' to assign to", known->name);
    known = known ? known : ks_pixel_define(f, target->text, NULL);
    known->value = ks_pixel_conform(f, known->declaration, assigned);
}
