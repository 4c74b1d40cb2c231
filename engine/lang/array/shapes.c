/* The functions that measure arrays, make them and rearrange them. */
#include "lang/array/array.h"

/* Size(A); in lower case also size(A, axis), for which a vector is 1 x n. */
const term *ks_array_size(scope *s, const term *const x[], int count, int as_matlab)
{
    const term *array = x[0]->levels ? x[0] : ks_term_plain(s, x[0]);
    if (!array->levels && as_matlab)
        array = ks_term_simplest(s, array);
    if (!array->levels)
        array = ks_term_with_rank(s, array, ks_max(array->rank, as_matlab ? 2 : 1));
    ir_number sizes[IR_MAX_LOOPS + 1];
    const int rank = ks_term_outer_rank(array);
    for (int axis = 0; axis <= rank; axis++)
        sizes[axis] =
            axis < rank ? ks_number(ks_term_extent(array, axis)) : ks_number_integer(s->unit, 1);
    if (count == 1)
        return ks_term_list(s, sizes, rank);
    ir_expr *axis =
        ks_ir_with(s->unit, IR_ADD, ks_number_index(s->unit, ks_term_number(s, x[1])), -1);
    return ks_term_scalar(s, ks_number_pick(s->unit, axis, sizes, rank + 1));
}

/* numel(A), or length(A) */
const term *ks_array_count(scope *s, const term *const x[], int count, int is_length)
{
    const term *any = x[0];
    if (any->mask && !(is_length && any->is_block))
        return ks_array_total(s, &any->mask, 1, IR_ADD);
    if (any->kind != TERM_ARRAY) {
        const int items = any->kind == TERM_TEXT   ? (int)strlen(any->source->text)
                          : any->kind == TERM_CELL ? any->items.count
                                                   : any->kind == TERM_FUNCTION;
        return ks_term_scalar(s, ks_number_integer(s->unit, items));
    }
    const term *sizes = ks_array_size(s, x, count, false);
    return is_length ? ks_array_total(s, &sizes, 1, IR_MAX)
                     : ks_term_scalar(s, ks_number(ks_term_count(s, any)));
}

/* Sizes as m, n or as [m, n]. Returns their number. An empty one is left NULL. */
static int read_extents(scope *s, const term *const x[], int count, ir_expr *extents[IR_AXES])
{
    ir_number sizes[IR_AXES];
    if (count > IR_AXES)
        ks_unit_error(s->unit, "an array may have at most three dimensions");
    const int rank = count == 1 ? ks_term_numbers(s, x[0], sizes, IR_AXES) : count;
    for (int axis = 0; axis < rank; axis++)
        if (count == 1 || x[axis]->kind != TERM_EMPTY)
            extents[axis] =
                ks_lower_size(s->lowering, count == 1 ? sizes[axis] : ks_term_number(s, x[axis]));
    return rank;
}

/* The value at every place, for zeros(n), zeros(m, n) and zeros([m, n]), with a class or 'like', A.
 */
const term *ks_array_filled(scope *s, const term *value, const term *const x[], int count)
{
    term_class class = value->class;
    if (count >= 2 && ks_term_is_text(x[count - 2], "like")) {
        class = x[count - 1]->class;
        count -= 2;
    } else if (count && x[count - 1]->kind == TERM_TEXT &&
               !ks_class_named(x[--count]->source->text, &class)) {
        ks_unit_error(s->unit, "expected a class, not '%s'", x[count]->source->text);
    }
    for (int i = 0; i < count; i++)
        ks_term_plain(s, x[i]);
    ir_expr *extents[IR_AXES] = {0};
    int rank = read_extents(s, x, count, extents);
    if (rank == 1)
        extents[rank++] = extents[0];
    term *result = ks_term_shaped(s, rank, extents);
    result->class = class;
    result->element = ks_class_convert(s, value->element, class);
    return ks_term_simplest(s, result);
}

/* cat(axis, A, B, ...) */
const term *ks_array_cat(scope *s, const term *const x[], int count, int unused)
{
    (void)unused;
    const int axis = ks_term_constant(s, x[0], "the number of an axis");
    if (axis > IR_AXES)
        ks_unit_error(s->unit, "an array may have at most three dimensions");
    return ks_array_join(s, x + 1, count - 1, axis - 1);
}

const term *ks_array_permute(scope *s, const term *const x[], int count, int unused)
{
    (void)count;
    (void)unused;
    ir_number order[IR_AXES];
    const int rank = ks_term_numbers(s, x[1], order, IR_AXES);
    const term *array =
        rank >= x[0]->rank ? ks_term_with_rank(s, ks_term_plain(s, x[0]), rank) : NULL;
    term *result = array ? ks_term_copy(s, array) : NULL;
    unsigned seen = 0;
    for (int axis = 0; axis < rank; axis++) {
        const int from = ks_term_constant(s, ks_term_scalar(s, order[axis]), "axes") - 1;
        if (!result || from >= rank || seen >> from & 1)
            ks_unit_error(s->unit, "expected an order that names each axis once");
        seen |= 1u << from;
        result->index[axis] = array->index[from];
    }
    return ks_term_simplest(s, result);
}

/* reshape(A, m, n) and reshape(A, [m, n]); one size may be []. */
const term *ks_array_reshape(scope *s, const term *const x[], int count, int unused)
{
    (void)unused;
    ir_unit *unit = s->unit;
    ir_expr *total = ks_term_count(s, ks_term_plain(s, x[0]));
    ir_expr *extents[IR_AXES] = {0};
    const int rank = read_extents(s, x + 1, count - 1, extents);
    ir_expr *given = ks_ir_integer(unit, 1);
    for (int axis = 0; axis < rank; axis++)
        given = extents[axis] ? ks_ir_binary(unit, IR_MULTIPLY, given, extents[axis]) : given;
    for (int axis = 0; axis < rank; axis++) {
        if (extents[axis])
            continue;
        extents[axis] =
            ks_lower_size(s->lowering, ks_number(ks_ir_binary(unit, IR_DIVIDE, total, given)));
        given = ks_ir_binary(unit, IR_MULTIPLY, given, extents[axis]);
    }
    if (given != total)
        ks_unit_error(unit, "expected sizes that hold the elements of an array of %s",
                      ks_term_size(s, x[0]));
    return ks_term_simplest(s, ks_index_reshaped(s, x[0], rank, extents));
}
