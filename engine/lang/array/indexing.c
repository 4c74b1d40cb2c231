/* A(i, j), A(k), A(:) and A(mask). */
#include "lang/array/array.h"

bool ks_index_is_colon(const term *index)
{
    return ks_term_is_text(index, ":");
}

static ir_expr *from_zero(scope *s, ir_number position)
{
    return ks_ir_with(s->unit, IR_ADD, ks_number_index(s->unit, position), -1);
}

/* The positions that a constant mask selects, counted from 1; NULL for any other mask. */
static const term *found_in(scope *s, const term *mask)
{
    int count;
    ir_number *items = ks_term_constants(s, ks_term_plain(s, mask), &count);
    int found = 0;
    for (int i = 0; items && i < count; i++)
        if (!ks_ir_is(items[i].real, 0))
            items[found++] = ks_number_integer(s->unit, i + 1);
    return found ? ks_term_list(s, items, found) : NULL;
}

const term *ks_index_positions(scope *s, const term *index)
{
    const term *listed = index->class == CLASS_LOGICAL ? found_in(s, index) : index;
    if (!listed)
        ks_unit_error(s->unit, "a mask that depends on the data must be the only index");
    const term *row = ks_term_with_rank(s, ks_term_plain(s, listed), 1);
    if (!row)
        ks_unit_error(s->unit, "expected a number, a vector or ':' for each index");
    term *positions = ks_term_copy(s, row);
    positions->element = ks_number(from_zero(s, row->element));
    return positions;
}

ir_expr *ks_index_linear(scope *s, const term *array)
{
    ir_expr *place = ks_ir_integer(s->unit, 0);
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        place = ks_ir_binary(s->unit, IR_MULTIPLY, place, ks_term_extent(array, axis));
        place = ks_ir_binary(s->unit, IR_ADD, place, array->index[axis]);
    }
    return place;
}

void ks_index_require_mask(scope *s, const term *array, const term *mask)
{
    const int rank = ks_max(array->rank, mask->rank);
    const term *a = ks_term_with_rank(s, array, rank);
    const term *b = ks_term_with_rank(s, mask, rank);
    for (int axis = 0; axis < rank; axis++)
        if (ks_term_extent(a, axis) != ks_term_extent(b, axis))
            ks_unit_error(s->unit, "expected a mask of its array's size, %s, not of %s",
                          ks_term_size(s, array), ks_term_size(s, mask));
}

bool ks_index_same_mask(scope *s, const term *a, const term *b)
{
    if (!a || !b)
        return false;
    ir_number elements[2];
    ks_term_broadcast(s, (const term *[]){a, b}, 2, elements);
    return elements[0].real == elements[1].real;
}

/* Whether the expression reaches both ends of its range, as a sum of different indices does. */
bool ks_index_is_exactly_bounded(const ir_expr *position)
{
    ir_integer span = 0;
    for (int i = 0; i < position->free_count; i++) {
        const ir_expr *index = position->free[i];
        ir_integer slope;
        if (!index->extent || !ks_ir_is_constant(index->extent) ||
            !ks_ir_slope(position, index, &slope))
            return false;
        span += (slope < 0 ? -slope : slope) * index->range.high;
    }
    return !position->reads_data && span == position->range.high - position->range.low;
}

/* A computed index is clamped. One that is known to be wrong is a mistake, such as counting from
 * 0 as offsets do. The ends of a range are tried, and of a loop where no `if` guards the index. */
void ks_index_check(scope *s, const term *positions, const ir_expr *extent)
{
    for (int end = 0; end < 2; end++) {
        ir_rewriter corner = {s->unit};
        for (int axis = 0; axis < positions->rank; axis++) {
            ir_expr *index = positions->index[axis];
            ks_ir_replace(&corner, index, ks_ir_integer(s->unit, end ? index->range.high : 0));
        }
        const ir_expr *place = ks_ir_rewrite(&corner, positions->element.real);
        const bool is_reached =
            s->is_plain ? ks_ir_is_constant(s->guard) && ks_index_is_exactly_bounded(place)
                        : ks_ir_is_constant(place);
        if (is_reached &&
            (place->range.low < 0 || (extent && place->range.high >= extent->range.high)))
            ks_unit_error(
                s->unit, "the index %.0f lies outside its array; indices count from 1",
                1 + (double)(place->range.low < 0 ? place->range.low : place->range.high));
    }
}

static ir_number element_at(scope *s, const term *array, ir_expr *place)
{
    ir_expr *at[IR_MAX_LOOPS];
    for (int axis = 0; axis < array->rank; axis++) {
        ir_expr *side = ks_term_extent(array, axis);
        at[axis] =
            axis + 1 < array->rank ? ks_ir_binary(s->unit, IR_REMAINDER, place, side) : place;
        place = ks_ir_binary(s->unit, IR_DIVIDE, place, side);
    }
    return ks_term_at(s, array, at);
}

const term *ks_index_reshaped(scope *s, const term *array, int rank, ir_expr *const extents[])
{
    term *result = ks_term_shaped(s, rank, extents);
    result->element = element_at(s, array, ks_index_linear(s, result));
    result->class = array->class;
    return result;
}

static const term *as_column(scope *s, const term *array)
{
    ir_expr *extents[] = {ks_term_count(s, array), ks_ir_integer(s->unit, 1)};
    term *column = ks_term_copy(s, ks_index_reshaped(s, array, 2, extents));
    column->whole = array->whole ? array->whole : array;
    return column;
}

static bool is_column(const term *array)
{
    return array->rank == 2 && ks_ir_is(ks_term_extent(array, 1), 1) &&
           !ks_ir_is(ks_term_extent(array, 0), 1);
}

/* A(k) counts down the columns. It has the shape of k, but a vector keeps its direction. */
static const term *index_linearly(scope *s, const term *array, const term *index)
{
    ir_expr *total = ks_term_count(s, array);
    term *result = ks_term_copy(s, ks_term_plain(s, index));
    result->element = ks_number(from_zero(s, result->element));
    ks_index_check(s, result, total);
    result->element =
        element_at(s, array, ks_ir_binary(s->unit, IR_CLAMP, result->element.real, total));
    result->class = array->class;
    result->is_cast = false;
    const bool turns =
        (is_column(array) && result->rank == 1) || (array->rank == 1 && is_column(result));
    return turns && s->is_plain ? ks_array_operator(s, ".'", (const term *[]){result}, 1) : result;
}

static const term *selected(scope *s, const term *array, const term *mask)
{
    ks_index_require_mask(s, array, ks_term_plain(s, mask));
    const term *positions = found_in(s, mask);
    if (positions) {
        const term *listed = index_linearly(s, array, positions);
        const bool is_row = array->rank == 1 || listed->rank != 1;
        return is_row ? listed : ks_array_operator(s, ".'", &listed, 1);
    }
    term *result = ks_term_copy(s, array);
    result->mask = mask;
    return result;
}

/* The window with a mask, if some of its indices are ranges that an edge cuts off. */
static const term *clipped(scope *s, const term *window, const term *const indices[])
{
    term *mask = ks_term_copy(s, window);
    ir_expr *inside = ks_ir_integer(s->unit, 1);
    int ranges = 0;
    bool is_clipped = false;
    for (int axis = 0; axis < window->rank; axis++) {
        ranges += !ks_ir_is(ks_term_extent(window, axis), 1);
        if (!indices[axis]->mask)
            continue;
        is_clipped = true;
        inside = ks_ir_binary(s->unit, IR_AND, inside,
                              ks_term_at(s, indices[axis]->mask, &window->index[axis]).real);
    }
    mask->element = ks_number(inside);
    mask->class = CLASS_LOGICAL;
    term *result = ks_term_copy(s, ks_term_simplest(s, window));
    result->mask = is_clipped ? ks_term_simplest(s, mask) : NULL;
    result->is_block = is_clipped && ranges > 1;
    return result;
}

const term *ks_array_index(scope *s, const term *array, const term *const indices[], int count)
{
    if (array->mask && count == 1 && ks_index_is_colon(indices[0])) {
        term *list = ks_term_copy(s, array);
        list->is_block = false;
        return list;
    }
    ks_term_plain(s, array);
    if (count == 1)
        return ks_index_is_colon(indices[0])        ? as_column(s, array)
               : indices[0]->class == CLASS_LOGICAL ? selected(s, array, indices[0])
                                                    : index_linearly(s, array, indices[0]);
    const term *source = count <= IR_AXES ? ks_term_with_rank(s, array, count) : NULL;
    if (!source)
        ks_unit_error(s->unit, "expected 1 or %d indices, not %d", ks_max(array->rank, 2), count);
    term *result = ks_term_copy(s, &(term){.rank = count, .class = array->class});
    ir_expr *at[IR_AXES];
    for (int axis = 0; axis < count; axis++) {
        if (ks_index_is_colon(indices[axis])) {
            at[axis] = result->index[axis] = ks_ir_index(s->unit, ks_term_extent(source, axis));
            continue;
        }
        const term *index = indices[axis];
        const bool is_clipped = index->mask && index->mask->rank == 1 &&
                                !index->mask->element.real->reads_data &&
                                index->class != CLASS_LOGICAL;
        const term *row = ks_index_positions(s, is_clipped ? ks_term_unmasked(s, index) : index);
        if (!is_clipped)
            ks_index_check(s, row, ks_term_extent(source, axis));
        result->index[axis] = ks_ir_index(s->unit, ks_term_extent(row, 0));
        at[axis] = ks_term_at(s, row, &result->index[axis]).real;
    }
    result->element = ks_term_at(s, source, at);
    return clipped(s, result, indices);
}
