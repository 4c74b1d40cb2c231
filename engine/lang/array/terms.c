/* The shapes and elements of arrays. */
#include "lang/array/array.h"

enum {
    LARGEST_TABLE = 4096
};

term *ks_term_copy(scope *s, const term *original)
{
    term *copy = memcpy(IR_NEW(s->unit, term, 1), original, sizeof *original);
    copy->whole = NULL;
    return copy;
}

term *ks_term_scalar(scope *s, ir_number number)
{
    return ks_term_copy(s, &(term){.element = number});
}

term *ks_term_shaped(scope *s, int rank, ir_expr *const extents[])
{
    term *array = ks_term_copy(s, &(term){.rank = rank});
    for (int axis = 0; axis < rank; axis++)
        array->index[axis] = ks_ir_index(s->unit, extents[axis]);
    return array;
}

term *ks_term_list(scope *s, const ir_number items[], int count)
{
    if (count == 1)
        return ks_term_scalar(s, items[0]);
    term *row = ks_term_shaped(s, 1, (ir_expr *[]){ks_ir_integer(s->unit, count)});
    row->element = ks_number_pick(s->unit, row->index[0], items, count);
    return row;
}

int ks_term_outer_rank(const term *array)
{
    return array->levels ? __builtin_ctz(array->levels) : array->rank;
}

const term *ks_term_plain(scope *s, const term *any)
{
    if (any->kind == TERM_EMPTY)
        ks_unit_error(s->unit, "expected at least one element, but this array is empty");
    if (any->kind != TERM_ARRAY)
        ks_unit_error(s->unit, "expected a number or an array");
    if (any->mask)
        ks_unit_error(s->unit, "the size of this array depends on the data or on a loop, so it "
                               "can only be totalled or, if it is A(mask), assigned to B(mask)");
    if (any->levels)
        ks_unit_error(s->unit, "expected an array of numbers, not of arrays: use Map");
    return any;
}

const char *ks_term_size(scope *s, const term *array)
{
    ir_text text = {0};
    for (int axis = 0; axis < array->rank; axis++) {
        const ir_expr *extent = array->index[axis]->extent;
        ks_text_add(s->unit, &text, ks_ir_is_constant(extent) ? "%s%d" : "%sN", axis ? "x" : "",
                    (int)extent->range.high);
    }
    return array->rank ? text.bytes : "1";
}

ir_number ks_term_number(scope *s, const term *any)
{
    const term *scalar = ks_term_with_rank(s, ks_term_plain(s, any), 0);
    if (!scalar)
        ks_unit_error(s->unit, "expected one number, not an array of %s", ks_term_size(s, any));
    return scalar->element;
}

const term *ks_term_element(scope *s, const term *array, int axes, ir_expr *const at[])
{
    ir_rewriter rewriter = {s->unit};
    term *inner = ks_term_copy(s, &(term){.rank = array->rank - axes,
                                          .levels = array->levels >> axes & ~1u,
                                          .class = array->class});
    for (int axis = 0; axis < array->rank; axis++) {
        ir_expr *index = array->index[axis];
        if (axis >= axes)
            inner->index[axis - axes] = index;
        else if (at[axis] != index)
            ks_ir_replace(&rewriter, index,
                          ks_ir_binary(s->unit, IR_CLAMP, at[axis], index->extent));
    }
    inner->element = ks_number_rewrite(&rewriter, array->element);
    return inner;
}

ir_number ks_term_at(scope *s, const term *array, ir_expr *const at[])
{
    return ks_term_element(s, array, array->rank, at)->element;
}

/* Drops axes of one element, or adds them as MATLAB sees them: a row is 1 x n, a matrix m x n x 1.
 */
const term *ks_term_with_rank(scope *s, const term *array, int rank)
{
    term *result = ks_term_copy(s, array);
    for (int axis = array->rank - 1; axis >= 0 && result->rank > rank; axis--) {
        ir_expr **index = &result->index[axis];
        if (!ks_ir_is((*index)->extent, 1))
            continue;
        ir_rewriter rewriter = {s->unit};
        ks_ir_replace(&rewriter, *index, ks_ir_integer(s->unit, 0));
        result->element = ks_number_rewrite(&rewriter, result->element);
        memmove(index, index + 1, (--result->rank - axis) * sizeof(ir_expr *));
    }
    for (; result->rank < rank; result->rank++) {
        const int axis = result->rank == 1 ? 0 : result->rank;
        result->index[result->rank] = result->index[axis];
        result->index[axis] = ks_ir_index(s->unit, ks_ir_integer(s->unit, 1));
    }
    return result->rank == rank ? result : NULL;
}

int ks_term_numbers(scope *s, const term *array, ir_number items[], int most)
{
    const term *row = ks_term_with_rank(s, ks_term_plain(s, array), 1);
    const ir_expr *length = row ? row->index[0]->extent : NULL;
    if (!row || !ks_ir_is_constant(length) || length->value.integer > most)
        ks_unit_error(s->unit, "expected a vector of at most %d numbers, not an array of %s", most,
                      ks_term_size(s, array));
    for (int i = 0; i < length->value.integer; i++)
        items[i] = ks_term_at(s, row, (ir_expr *[]){ks_ir_integer(s->unit, i)});
    return (int)length->value.integer;
}

int ks_term_constant(scope *s, const term *any, const char *what)
{
    ir_number number = ks_term_number(s, any);
    ks_lower_fix_parameters(s->lowering, number.real);
    double value;
    if (!ks_number_constant(number, &value) || !(value >= 1 && value <= IR_MAX_SIDE))
        ks_unit_error(s->unit, "expected %s, from 1", what);
    return (int)value;
}

term *ks_term_unmasked(scope *s, const term *any)
{
    term *copy = ks_term_copy(s, any);
    copy->mask = NULL;
    copy->is_block = false;
    return copy;
}

const term *ks_term_text(scope *s, const char *text)
{
    syntax *source = IR_NEW(s->unit, syntax, 1);
    *source = (syntax){SYNTAX_STRING, s->unit->position, text};
    return ks_term_copy(s, &(term){TERM_TEXT, .source = source});
}

bool ks_term_is_text(const term *any, const char *words)
{
    return any->kind == TERM_TEXT && ks_word_in(any->source->text, words);
}

const term *ks_term_simplest(scope *s, const term *array)
{
    if (array->rank == IR_AXES && ks_ir_is(ks_term_extent(array, 2), 1))
        array = ks_term_with_rank(s, array, 2);
    if (array->rank != 2 || !ks_ir_is(ks_term_extent(array, 0), 1))
        return array;
    return ks_term_with_rank(s, array, ks_ir_is(ks_term_extent(array, 1), 1) ? 0 : 1);
}

ir_expr *ks_term_count(scope *s, const term *array)
{
    ir_expr *total = ks_ir_integer(s->unit, 1);
    for (int axis = 0; axis < ks_term_outer_rank(array); axis++)
        total = ks_ir_binary(s->unit, IR_MULTIPLY, total, ks_term_extent(array, axis));
    return total;
}

ir_number *ks_term_elements(scope *s, const term *array, int most, int *count)
{
    const ir_expr *total = ks_term_count(s, array);
    if (array->levels || !ks_ir_is_constant(total) || total->value.integer > most)
        return NULL;
    *count = (int)total->value.integer;
    ir_number *items = IR_NEW(s->unit, ir_number, *count);
    for (int i = 0; i < *count; i++) {
        ir_expr *at[IR_MAX_LOOPS];
        for (int axis = 0, rest = i; axis < array->rank; axis++) {
            const int side = (int)ks_term_extent(array, axis)->value.integer;
            at[axis] = ks_ir_integer(s->unit, rest % side);
            rest /= side;
        }
        items[i] = ks_term_at(s, array, at);
    }
    return items;
}

ir_number *ks_term_constants(scope *s, const term *array, int *count)
{
    ir_number *items =
        array->element.real->reads_data ? NULL : ks_term_elements(s, array, LARGEST_TABLE, count);
    for (int i = 0; items && i < *count; i++)
        if (!ks_ir_is_constant(items[i].real) || items[i].imaginary)
            return NULL;
    return items;
}

const term *ks_term_listed(scope *s, const term *shape, const ir_number items[], int count)
{
    term *result = ks_term_copy(s, shape);
    ks_class_compute_in(s, shape->class);
    result->element = ks_number_pick(s->unit, ks_index_linear(s, shape), items, count);
    return result;
}

static bool computes_with_reals(scope *s, ir_expr *element)
{
    const ir_list nodes = ks_ir_nodes(s->unit, &element, 1);
    for (int i = 0; i < nodes.count; i++)
        if (((const ir_expr *)nodes.items[i])->kind != IR_EXACT)
            return true;
    return false;
}

/* Constants that take reals, such as a Gaussian's weights, are computed once, by the compiler. */
static const term *tabulated(scope *s, const term *array)
{
    int count;
    const ir_number *items =
        computes_with_reals(s, array->element.real) ? ks_term_constants(s, array, &count) : NULL;
    return items ? ks_term_listed(s, array, items, count) : array;
}

static bool is_closed(const term *array)
{
    int own = 0;
    for (int axis = 0; axis < array->rank; axis++)
        own += ks_ir_uses(array->element.real, array->index[axis]);
    return own == array->element.real->free_count;
}

const term *ks_term_stored(scope *s, const char *name, const term *any)
{
    if (any->kind != TERM_ARRAY || any->whole || !is_closed(any))
        return any;
    ks_class_compute_in(s, any->class);
    return s->is_plain && !any->element.real->reads_data ? tabulated(s, any)
                                                         : ks_term_stored_in_loop(s, name, any);
}

/* The array becomes a stage, which the planner may inline again. A short last axis becomes slots,
 * which then share their work. */
const term *ks_term_stored_in_loop(scope *s, const char *name, const term *any)
{
    if (!any->element.real->reads_data)
        return any;
    ir_unit *unit = s->unit;
    ks_class_compute_in(s, any->class);
    term *stored = ks_term_copy(s, any);
    ir_expr *last = any->rank ? any->index[any->rank - 1] : NULL;
    if (last && last->range.high < KS_MAX_CHANNELS) {
        const int count = (int)last->range.high + 1;
        ir_number slots[KS_MAX_CHANNELS];
        for (int i = 0; i < count; i++) {
            ir_rewriter rewriter = {unit};
            ks_ir_replace(&rewriter, last, ks_ir_integer(unit, i));
            slots[i] = ks_number_rewrite(&rewriter, any->element);
        }
        ks_number_store(unit, name, slots, count);
        stored->element = ks_number_pick(unit, last, slots, count);
    } else if (!any->levels || any->element.real->op != IR_LOAD) {
        ks_number_store(unit, name, &stored->element, 1);
    }
    return stored;
}

term *ks_term_broadcast(scope *s, const term *const operands[], int count, ir_number elements[])
{
    term *result = ks_term_copy(s, &(term){0});
    for (int i = 0; i < count; i++)
        result->rank = ks_max(result->rank, ks_term_plain(s, operands[i])->rank);
    const term *alike[3];
    for (int i = 0; i < count; i++) {
        alike[i] = ks_term_with_rank(s, operands[i], result->rank);
        for (int axis = 0; axis < result->rank; axis++) {
            ir_expr *index = alike[i]->index[axis];
            ir_expr **chosen = &result->index[axis];
            if (*chosen && !ks_ir_is((*chosen)->extent, 1) && !ks_ir_is(index->extent, 1) &&
                index->extent != (*chosen)->extent)
                ks_unit_error(s->unit, "expected arrays of one size, not %s and %s",
                              ks_term_size(s, operands[0]), ks_term_size(s, operands[i]));
            if (!*chosen || (ks_ir_is((*chosen)->extent, 1) && !ks_ir_is(index->extent, 1)))
                *chosen = index;
        }
    }
    /* In v + v', one variable would run along two axes. */
    for (int axis = 1; axis < result->rank; axis++)
        for (int earlier = 0; earlier < axis; earlier++)
            if (result->index[axis] == result->index[earlier])
                result->index[axis] = ks_ir_index(s->unit, result->index[axis]->extent);
    for (int i = 0; i < count; i++)
        elements[i] = ks_term_at(s, alike[i], result->index);
    return result;
}
