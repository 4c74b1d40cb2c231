/* The shapes and elements of arrays. */
#include "lang/array/array.h"

term *ks_term_copy(scope *s, const term *original)
{
    return memcpy(IR_NEW(s->unit, term, 1), original, sizeof *original);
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
    if (any->kind != TERM_ARRAY)
        ks_unit_error(s->unit, "expected a number or an array");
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
    term *inner =
        ks_term_copy(s, &(term){.rank = array->rank - axes, .levels = array->levels >> axes & ~1u});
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

static bool is_closed(const term *array)
{
    int own = 0;
    for (int axis = 0; axis < array->rank; axis++)
        own += ks_ir_uses(array->element.real, array->index[axis]);
    return own == array->element.real->free_count;
}

/* An array that depends on no enclosing Map becomes a stage, which the planner may inline again.
 * A short last axis becomes slots, which then share their work. */
const term *ks_term_stored(scope *s, const char *name, const term *any)
{
    if (any->kind != TERM_ARRAY || !any->element.real->reads_data || !is_closed(any))
        return any;
    ir_unit *unit = s->unit;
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
