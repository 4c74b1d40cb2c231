/* A(i, j) = B and A(mask) = B. The new array asks of each of its places whether it was assigned,
 * and from where in B. */
#include "lang/array/array.h"

enum {
    LONGEST_LIST = 64 /* of positions that are not evenly spaced */
};

/* What one index says of a place along its axis. */
typedef struct hit {
    ir_expr *count;       /* of the index's positions */
    ir_expr *is_assigned; /* whether one of them is the place */
    ir_expr *which;       /* the last that is */
} hit;

static ir_expr *both(ir_unit *unit, ir_expr *a, ir_expr *b)
{
    return ks_ir_binary(unit, IR_AND, a, b);
}

static hit hit_in_range(ir_unit *unit, ir_expr *place, ir_expr *first, ir_integer step,
                        ir_expr *count)
{
    const ir_integer stride = step < 0 ? -step : step;
    ir_expr *distance = step < 0 ? ks_ir_binary(unit, IR_SUBTRACT, first, place)
                                 : ks_ir_binary(unit, IR_SUBTRACT, place, first);
    ir_expr *which = ks_ir_with(unit, IR_DIVIDE, distance, stride);
    ir_expr *inside = both(unit, ks_ir_binary(unit, IR_AT_MOST, ks_ir_integer(unit, 0), distance),
                           ks_ir_binary(unit, IR_LESS, which, count));
    ir_expr *on_step =
        ks_ir_with(unit, IR_EQUAL, ks_ir_with(unit, IR_REMAINDER, distance, stride), 0);
    return (hit){count, stride == 1 ? inside : both(unit, inside, on_step), which};
}

static hit hit_of(scope *s, const term *index, ir_expr *place, ir_expr *extent)
{
    ir_unit *unit = s->unit;
    if (ks_index_is_colon(index))
        return (hit){extent, ks_ir_integer(unit, 1), place};
    const term *row = ks_index_positions(s, index);
    ir_expr *count = ks_term_extent(row, 0);
    ir_expr *zero = ks_ir_integer(unit, 0);
    ir_integer step;
    if (!ks_ir_is(count, 1) && ks_ir_slope(row->element.real, row->index[0], &step) && step)
        return hit_in_range(unit, place, ks_term_at(s, row, &zero).real, step, count);
    if (!ks_ir_is_constant(count) || count->value.integer > LONGEST_LIST)
        ks_unit_error(unit, "expected a range, a mask or at most %d positions to assign to",
                      LONGEST_LIST);
    hit found = {count, zero, zero};
    for (int i = 0; i < count->value.integer; i++) {
        ir_expr *which = ks_ir_integer(unit, i);
        ir_expr *here = ks_ir_binary(unit, IR_EQUAL, place, ks_term_at(s, row, &which).real);
        found.is_assigned = ks_ir_binary(unit, IR_OR, found.is_assigned, here);
        found.which = ks_ir_select(unit, here, which, found.which);
    }
    return found;
}

/* The element of `value` for the place. Axes of one element do not count on either side. */
static ir_number assigned_element(scope *s, const term *value, const hit hits[], int count)
{
    if (ks_ir_is(ks_term_count(s, value), 1))
        return ks_term_number(s, value);
    ir_expr *counts[IR_AXES];
    for (int i = 0; i < count; i++)
        counts[i] = hits[i].count;
    const term *target = ks_term_shaped(s, count, counts);
    bool fits = ks_term_count(s, value) == ks_term_count(s, target) || count > 1;
    if (count == 1 && fits)
        value = ks_index_reshaped(s, value, 1, counts);
    ir_expr *at[IR_MAX_LOOPS];
    int next = 0;
    for (int axis = 0; axis <= value->rank; axis++) {
        while (next < count && ks_ir_is(counts[next], 1))
            next++;
        if (axis == value->rank)
            fits &= next == count;
        else if (ks_ir_is(ks_term_extent(value, axis), 1))
            at[axis] = ks_ir_integer(s->unit, 0);
        else if (next < count && counts[next] == ks_term_extent(value, axis))
            at[axis] = hits[next++].which;
        else
            fits = false;
    }
    if (!fits)
        ks_unit_error(s->unit, "cannot assign an array of %s to a part of %s",
                      ks_term_size(s, value), ks_term_size(s, target));
    return ks_term_at(s, value, at);
}

/* The extent that an axis needs; `extent` is NULL if there is no array yet. */
static ir_expr *needed_extent(scope *s, const term *index, ir_expr *extent, ir_expr *of_value)
{
    if (ks_index_is_colon(index))
        return extent ? extent : of_value;
    const term *row = ks_index_positions(s, index);
    ks_index_check(s, row, NULL);
    const ir_expr *place = row->element.real;
    const bool is_sure = ks_ir_is_constant(s->guard) && ks_index_is_exactly_bounded(place);
    const bool is_outside = extent && place->range.low >= extent->range.high;
    if (extent && !is_outside && (!is_sure || place->range.high < extent->range.low))
        return extent;
    if (!is_sure ||
        (extent && !ks_ir_is_constant(extent) && place->range.high >= extent->range.high))
        ks_unit_error(s->unit,
                      "expected an array that holds this place: make it first, as with zeros()");
    if (extent && !ks_ir_is_constant(extent))
        return extent;
    return ks_lower_size(s->lowering, ks_number_integer(s->unit, place->range.high + 1));
}

/* The array with a rank of `count`, and with zeros added as far as the indices reach. */
static term *grown(scope *s, const term *array, const term *const indices[], int count,
                   const term *value)
{
    ir_unit *unit = s->unit;
    const term *old = array && count <= IR_AXES ? ks_term_with_rank(s, array, count) : NULL;
    if (count < 1 || count > IR_AXES || (array && !old))
        ks_unit_error(unit, "expected 1 or %d indices, not %d", array ? ks_max(array->rank, 2) : 2,
                      count);
    ir_expr *extents[IR_AXES];
    int ranges = 0;
    for (int axis = 0; axis < count; axis++)
        ranges += ks_index_is_colon(indices[axis]) || indices[axis]->rank > 0;
    const term *given = ks_term_with_rank(s, value, ranges);
    for (int axis = 0, next = 0; axis < count; axis++) {
        const bool is_range = ks_index_is_colon(indices[axis]) || indices[axis]->rank > 0;
        ir_expr *of_value =
            given && is_range ? ks_term_extent(given, next++) : ks_ir_integer(unit, 1);
        extents[axis] =
            needed_extent(s, indices[axis], old ? ks_term_extent(old, axis) : NULL, of_value);
    }
    term *result = ks_term_shaped(s, count, extents);
    result->class = array ? array->class : value->class;
    result->element = ks_class_convert(s, ks_number_integer(unit, 0), result->class);
    if (!old)
        return result;
    ir_expr *inside = ks_ir_integer(unit, 1);
    for (int axis = 0; axis < count; axis++)
        if (extents[axis] != ks_term_extent(old, axis))
            inside =
                both(unit, inside,
                     ks_ir_binary(unit, IR_LESS, result->index[axis], ks_term_extent(old, axis)));
    result->element =
        ks_number_select(unit, inside, ks_term_at(s, old, result->index), result->element);
    return result;
}

/* An array keeps its class. The paper's language converts nothing. */
static const term *in_class_of(scope *s, const term *array, const term *value)
{
    term *converted = ks_term_unmasked(s, value);
    ks_term_plain(s, converted);
    if (array && s->is_plain && array->class != value->class) {
        ks_class_require_decided(s, array->class);
        converted->element = ks_class_convert(s, value->element, array->class);
        converted->class = array->class;
    }
    return s->sweep ? ks_term_stored_in_loop(s, "assigned", converted) : converted;
}

static const term *assigned_by_mask(scope *s, const term *array, const term *mask,
                                    const term *value)
{
    ks_index_require_mask(s, array, ks_term_plain(s, mask));
    if (value->mask ? !ks_index_same_mask(s, value->mask, mask)
                    : !ks_term_with_rank(s, ks_term_plain(s, value), 0))
        ks_unit_error(s->unit, "expected a number, or B(mask) of the same mask, for A(mask)");
    ir_number x[3];
    term *result =
        ks_term_broadcast(s, (const term *[]){array, mask, in_class_of(s, array, value)}, 3, x);
    result->class = s->is_plain || value->class == array->class ? array->class : CLASS_DOUBLE;
    ks_class_compute_in(s, result->class);
    result->element = ks_number_select(s->unit, ks_number_truth(s->unit, x[1]), x[2], x[0]);
    return result;
}

const term *ks_array_assigned(scope *s, const term *array, const term *const indices[], int count,
                              const term *value)
{
    if (value->kind == TERM_EMPTY)
        ks_unit_error(s->unit, "elements cannot be deleted: index those that stay");
    int known;
    if (array && count == 1 && indices[0]->class == CLASS_LOGICAL &&
        (value->mask || !value->rank || !ks_term_constants(s, indices[0], &known)))
        return assigned_by_mask(s, array, indices[0], value);
    value = in_class_of(s, array, ks_term_plain(s, value));
    const bool is_linear = array && count == 1 && array->rank > 1;
    term *result = is_linear ? ks_term_copy(s, array) : grown(s, array, indices, count, value);
    if (is_linear && !ks_index_is_colon(indices[0]))
        ks_index_check(s, ks_index_positions(s, indices[0]), ks_term_count(s, array));
    hit hits[IR_AXES];
    ir_expr *is_assigned = ks_ir_integer(s->unit, 1);
    for (int axis = 0; axis < count; axis++) {
        hits[axis] =
            is_linear ? hit_of(s, indices[0], ks_index_linear(s, result), ks_term_count(s, result))
                      : hit_of(s, indices[axis], result->index[axis], ks_term_extent(result, axis));
        is_assigned = both(s->unit, is_assigned, hits[axis].is_assigned);
    }
    result->class = result->class == value->class ? result->class : CLASS_DOUBLE;
    result->is_cast = false;
    ks_class_compute_in(s, result->class);
    result->element = ks_number_select(s->unit, is_assigned,
                                       assigned_element(s, value, hits, count), result->element);
    return array && result->rank == array->rank ? result : ks_term_simplest(s, result);
}
