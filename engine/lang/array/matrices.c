/* MATLAB's operators, ranges, brackets and indexing. */
#include "lang/array/array.h"

#include <math.h>

static ir_expr *extent_of(const term *array, int axis)
{
    return array->index[axis]->extent;
}

static const term *as_matrix(scope *s, const term *array)
{
    const term *matrix = ks_term_with_rank(s, ks_term_plain(s, array), 2);
    if (!matrix)
        ks_unit_error(s->unit, "expected a vector or a matrix, not an array of %s",
                      ks_term_size(s, array));
    return matrix;
}

/* 1 x 1 is a scalar, and 1 x n a vector. */
static const term *simplest(scope *s, const term *matrix)
{
    if (matrix->rank != 2 || !ks_ir_is(extent_of(matrix, 0), 1))
        return matrix;
    return ks_term_with_rank(s, matrix, ks_ir_is(extent_of(matrix, 1), 1) ? 0 : 1);
}

static const term *transposed(scope *s, const term *array, bool conjugate)
{
    term *result = ks_term_copy(s, as_matrix(s, array));
    ir_expr *row = result->index[0];
    result->index[0] = result->index[1];
    result->index[1] = row;
    if (conjugate)
        result->element = ks_function_call(s->unit, "conj", &result->element);
    return simplest(s, result);
}

static const term *product(scope *s, const term *left, const term *right)
{
    const term *a = as_matrix(s, left);
    const term *b = as_matrix(s, right);
    if (extent_of(a, 1) != extent_of(b, 0))
        ks_unit_error(s->unit, "cannot multiply matrices of %s and %s; .* multiplies elements",
                      ks_term_size(s, a), ks_term_size(s, b));
    term *result = ks_term_shaped(s, 2, (ir_expr *[]){extent_of(a, 0), extent_of(b, 1)});
    ir_expr *along = ks_ir_index(s->unit, extent_of(a, 1));
    const ir_number first = ks_term_at(s, a, (ir_expr *[]){result->index[0], along});
    const ir_number second = ks_term_at(s, b, (ir_expr *[]){along, result->index[1]});
    const ir_window terms = {1, &along, ks_number_apply(s->unit, IR_MULTIPLY, first, second),
                             s->guard};
    result->element = ks_aggregate(s->unit, IR_ADD, &terms);
    return simplest(s, result);
}

static ir_number apply(ir_unit *unit, const char *symbol, const ir_number x[], int count)
{
    if (count == 1)
        return ks_number_prefix(unit, *symbol, x[0]);
    if (*symbol == '/' || *symbol == '^')
        return ks_function_call(unit, *symbol == '/' ? "rdivide" : "power", x);
    return ks_number_operator(unit, symbol, x[0], x[1]);
}

const term *ks_array_operator(scope *s, const char *symbol, const term *const x[], int count)
{
    if (ks_word_in(symbol, "' .'"))
        return transposed(s, x[0], *symbol != '.');
    const bool left_is_array = !ks_term_with_rank(s, ks_term_plain(s, x[0]), 0);
    const bool right_is_array = !ks_term_with_rank(s, ks_term_plain(s, x[count - 1]), 0);
    if (*symbol == '*' && left_is_array && right_is_array)
        return product(s, x[0], x[1]);
    if ((*symbol == '/' && right_is_array) || (*symbol == '^' && (left_is_array || right_is_array)))
        ks_unit_error(s->unit, "expected .%s, which works element by element", symbol);
    ir_number elements[2];
    term *result = ks_term_broadcast(s, x, count, elements);
    result->element = apply(s->unit, symbol + (*symbol == '.'), elements, count);
    return result;
}

/* first:last, or first:step:last */
const term *ks_array_range(scope *s, const term *const x[], int count)
{
    ir_unit *unit = s->unit;
    const ir_number first = ks_term_number(s, x[0]);
    const ir_number step = count == 3 ? ks_term_number(s, x[1]) : ks_number_integer(unit, 1);
    const ir_number span =
        ks_number_apply(unit, IR_SUBTRACT, ks_term_number(s, x[count - 1]), first);
    ir_number steps = ks_number_apply(unit, IR_DIVIDE, span, step);
    if (!ks_number_is_exact(steps)) /* 0:0.1:0.3 has four elements */
        steps = ks_number_apply(unit, IR_ADD, steps, ks_number_literal(unit, 1e-9, true));
    const ir_number length = ks_number_apply(unit, IR_ADD, steps, ks_number_integer(unit, 1));
    term *row = ks_term_shaped(s, 1, (ir_expr *[]){ks_lower_size(s->lowering, length)});
    row->element = ks_number_apply(
        unit, IR_ADD, first, ks_number_apply(unit, IR_MULTIPLY, ks_number(row->index[0]), step));
    return row;
}

const term *ks_array_join(scope *s, const term *const parts[], int count, bool vertically)
{
    ir_unit *unit = s->unit;
    const int along = vertically ? 0 : 1;
    if (count == 1)
        return ks_term_plain(s, parts[0]);
    ir_expr *extents[2];
    extents[along] = ks_ir_integer(unit, 0);
    extents[!along] = extent_of(as_matrix(s, parts[0]), !along);
    for (int i = 0; i < count; i++) {
        const term *part = as_matrix(s, parts[i]);
        if (extent_of(part, !along) != extents[!along])
            ks_unit_error(unit, "expected %s of one length", vertically ? "rows" : "columns");
        extents[along] = ks_ir_binary(unit, IR_ADD, extents[along], extent_of(part, along));
    }
    extents[along] = ks_lower_size(s->lowering, ks_number(extents[along]));
    term *result = ks_term_shaped(s, 2, extents);
    ir_number *elements = IR_NEW(unit, ir_number, count);
    ir_expr *at[] = {result->index[0], result->index[1]};
    ir_expr *chosen = ks_ir_integer(unit, 0);
    for (int i = 0; i < count; i++) {
        const term *part = as_matrix(s, parts[i]);
        elements[i] = ks_term_at(s, part, at);
        if (i > 0 && !ks_ir_is(extents[along], count))
            chosen =
                ks_ir_binary(unit, IR_ADD, chosen,
                             ks_ir_binary(unit, IR_AT_MOST, ks_ir_integer(unit, 0), at[along]));
        at[along] = ks_ir_binary(unit, IR_SUBTRACT, at[along], extent_of(part, along));
    }
    chosen = ks_ir_is(extents[along], count) ? result->index[along] : chosen;
    result->element = ks_number_pick(unit, chosen, elements, count);
    return simplest(s, result);
}

static bool is_colon(const term *index)
{
    return index->kind == TERM_TEXT && ks_named(index->source, ":");
}

static ir_expr *from_zero(scope *s, ir_number position)
{
    return ks_ir_with(s->unit, IR_ADD, ks_number_index(s->unit, position), -1);
}

/* A computed index is clamped. One that is known to be wrong is a mistake, such as counting from
 * 0 as offsets do. The ends of a range are tried. */
static void check_inside(scope *s, const term *position, const ir_expr *extent)
{
    for (int end = 0; end < 2; end++) {
        ir_expr *corner[IR_MAX_LOOPS];
        for (int axis = 0; axis < position->rank; axis++)
            corner[axis] = ks_ir_integer(s->unit, end ? position->index[axis]->range.high : 0);
        double index;
        if (ks_number_constant(ks_term_at(s, position, corner), &index) &&
            (index < 1 || floor(index) > (double)extent->range.high))
            ks_unit_error(s->unit, "the index %.0f lies outside its array; indices count from 1",
                          floor(index));
    }
}

/* A(k) counts down the columns, and has the shape of k. */
static const term *index_linearly(scope *s, const term *array, const term *position)
{
    ir_unit *unit = s->unit;
    ir_expr *total = ks_ir_integer(unit, 1);
    for (int axis = 0; axis < array->rank; axis++)
        total = ks_ir_binary(unit, IR_MULTIPLY, total, extent_of(array, axis));
    const bool all = is_colon(position);
    term *result = all ? ks_term_shaped(s, 2,
                                        (ir_expr *[]){ks_lower_size(s->lowering, ks_number(total)),
                                                      ks_ir_integer(unit, 1)})
                       : ks_term_copy(s, ks_term_plain(s, position));
    if (!all)
        check_inside(s, position, total);
    ir_expr *rest =
        all ? result->index[0] : ks_ir_binary(unit, IR_CLAMP, from_zero(s, result->element), total);
    ir_expr *at[IR_MAX_LOOPS];
    for (int axis = 0; axis < array->rank; axis++) {
        ir_expr *side = extent_of(array, axis);
        at[axis] = axis + 1 < array->rank ? ks_ir_binary(unit, IR_REMAINDER, rest, side) : rest;
        rest = ks_ir_binary(unit, IR_DIVIDE, rest, side);
    }
    result->element = ks_term_at(s, array, at);
    result->is_cast = false;
    return result;
}

const term *ks_array_index(scope *s, const term *array, const term *const indices[], int count)
{
    if (count == 1)
        return index_linearly(s, ks_term_plain(s, array), indices[0]);
    const term *source =
        count <= IR_AXES ? ks_term_with_rank(s, ks_term_plain(s, array), count) : NULL;
    if (!source)
        ks_unit_error(s->unit, "expected 1 or %d indices, not %d", ks_max(array->rank, 2), count);
    term *result = ks_term_copy(s, &(term){.rank = count});
    ir_expr *at[IR_AXES];
    for (int axis = 0; axis < count; axis++) {
        const bool all = is_colon(indices[axis]);
        const term *row = all ? NULL : ks_term_with_rank(s, ks_term_plain(s, indices[axis]), 1);
        if (!all && !row)
            ks_unit_error(s->unit, "expected a number, a vector or ':' for each index");
        if (!all)
            check_inside(s, row, extent_of(source, axis));
        result->index[axis] =
            ks_ir_index(s->unit, all ? extent_of(source, axis) : extent_of(row, 0));
        at[axis] =
            all ? result->index[axis] : from_zero(s, ks_term_at(s, row, &result->index[axis]));
    }
    result->element = ks_term_at(s, source, at);
    const bool flat = count == IR_AXES && ks_ir_is(extent_of(result, 2), 1);
    return simplest(s, flat ? ks_term_with_rank(s, result, 2) : result);
}
