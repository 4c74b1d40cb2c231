/* Sums, extremes, medians and sorting: the paper's, of all the elements, and MATLAB's, along axes.
 */
#include "lang/array/array.h"

#include <math.h>

/* MATLAB's extremes are NaN where all the elements are, and its median where any is. */
static ir_number with_nans(ir_unit *unit, int kind, const ir_window *window, ir_number total)
{
    if (kind == IR_MEDIAN) {
        ir_window missing = *window;
        missing.element = ks_function_call(unit, "isnan", &window->element);
        return ks_number_select(unit, ks_aggregate(unit, IR_MAX, &missing).real,
                                ks_number_literal(unit, NAN, true), total);
    }
    ir_rewriter first = {unit};
    for (int axis = 0; axis < window->rank; axis++)
        ks_ir_replace(&first, window->index[axis], ks_ir_integer(unit, 0));
    const ir_number start = ks_number(ks_ir_identity(unit, (ir_op)kind, total.real));
    return ks_number_select(unit, ks_number_apply(unit, IR_EQUAL, total, start).real,
                            ks_number_rewrite(&first, window->element), total);
}

/* Of the elements along `index`. A sum of integers is a double, as in Octave. */
static void total_into(scope *s, term *result, int kind, int rank, ir_expr *const index[])
{
    ir_unit *unit = s->unit;
    const bool keeps_class = kind == IR_MIN || kind == IR_MAX || kind == IR_MEDIAN;
    ks_class_require_decided(s, result->class);
    if (!s->is_plain || (!keeps_class && result->class != CLASS_SINGLE))
        result->class = CLASS_DOUBLE;
    ks_class_compute_in(s, result->class);
    const ir_window window = {rank, index, ks_class_operand(s, result->element, result->class),
                              s->guard};
    if (kind == IR_MEAN) {
        ir_expr *count = ks_ir_integer(unit, 1);
        for (int axis = 0; axis < rank; axis++)
            count = ks_ir_binary(unit, IR_MULTIPLY, count, index[axis]->extent);
        result->element =
            ks_number_apply(unit, IR_DIVIDE, ks_aggregate(unit, IR_ADD, &window), ks_number(count));
    } else {
        result->element = ks_statistic(unit, kind, &window);
        if (s->is_plain && keeps_class && !ks_number_is_exact(result->element))
            result->element = with_nans(unit, kind, &window, result->element);
    }
    result->element = ks_class_convert(s, result->element, result->class);
    result->is_cast = false;
}

/* The unmasked array, with elements outside the mask that change no total. */
static const term *padded(scope *s, const term *selection, int kind)
{
    if (kind == IR_MEDIAN)
        ks_term_plain(s, selection);
    ir_number x[2];
    term *result = ks_term_broadcast(
        s, (const term *[]){ks_term_unmasked(s, selection), selection->mask}, 2, x);
    ir_number neutral = x[0];
    if (kind == IR_MIN || kind == IR_MAX)
        neutral.real = ks_ir_identity(s->unit, (ir_op)kind, x[0].real);
    else
        neutral = ks_number_integer(s->unit, kind == IR_MULTIPLY);
    result->class = selection->class;
    ks_class_compute_in(s, result->class);
    result->element = ks_number_select(s->unit, ks_number_truth(s->unit, x[1]), x[0], neutral);
    return result;
}

/* `total` is ks_array_total, or ks_array_reduce for the first axis alone. */
static const term *masked_total(scope *s, const term *selection, int kind, array_function *total)
{
    const term *all = padded(s, selection, kind);
    if (kind != IR_MEAN)
        return total(s, &all, 1, kind);
    const term *x[] = {total(s, &all, 1, IR_ADD), total(s, &selection->mask, 1, IR_ADD)};
    return ks_array_elementwise(s, "rdivide", x, 2);
}

/* Of the columns of a window that an edge cuts off. */
static const term *block_total(scope *s, const term *block, int kind)
{
    term *result = ks_term_copy(s, masked_total(s, block, kind, ks_array_reduce));
    result->mask = ks_array_reduce(s, &block->mask, 1, IR_MAX);
    return result;
}

/* Sum(A) and its like. */
const term *ks_array_total(scope *s, const term *const x[], int count, int kind)
{
    (void)count;
    if (x[0]->mask)
        return masked_total(s, x[0], kind, ks_array_total);
    const term *array = ks_term_plain(s, x[0]->whole ? x[0]->whole : x[0]);
    term *result = ks_term_copy(s, &(term){.element = array->element, .class = array->class});
    total_into(s, result, kind, array->rank, array->index);
    return result;
}

/* Maxpos(A) and Minpos(A). */
const term *ks_array_position(scope *s, const term *const x[], int count, int op)
{
    (void)count;
    const term *array = ks_term_with_rank(s, ks_term_plain(s, x[0]), ks_max(x[0]->rank, 1));
    ir_number place[IR_MAX_LOOPS];
    ks_aggregate_position(s->unit, (ir_op)op,
                          &(ir_window){array->rank, array->index, array->element, s->guard}, place);
    return ks_term_list(s, place, array->rank);
}

static term *as_matlab(scope *s, const term *array)
{
    return ks_term_copy(s, ks_term_with_rank(s, ks_term_plain(s, array), ks_max(array->rank, 2)));
}

/* The axis that is given, or else the first of more than one element. It may lie past the rank. */
static int axis_of(scope *s, const term *array, const term *given)
{
    if (given)
        return ks_term_constant(s, given, "the number of an axis") - 1;
    int axis = 0;
    while (axis + 1 < array->rank && ks_ir_is(ks_term_extent(array, axis), 1))
        axis++;
    return axis;
}

/* The last argument of sum(A, axes) or max(A, [], axes), or NULL. */
static const term *axes_argument(scope *s, const term *const x[], int count, int kind)
{
    if (count == 3 && x[1]->kind != TERM_EMPTY)
        ks_unit_error(s->unit, "expected [] before the axis");
    return count > (kind == IR_MIN || kind == IR_MAX ? 2 : 1) ? x[count - 1] : NULL;
}

static const term *without_axis(scope *s, term *array, int axis)
{
    if (axis < array->rank)
        array->index[axis] = ks_ir_index(s->unit, ks_ir_integer(s->unit, 1));
    return ks_term_simplest(s, array);
}

/* sum(A), sum(A, axis), sum(A, [axis, axis]), sum(A, 'all') and their like. */
const term *ks_array_reduce(scope *s, const term *const x[], int count, int kind)
{
    const term *axes = axes_argument(s, x, count, kind);
    if (!axes && x[0]->is_block && x[0]->rank == 2)
        return block_total(s, x[0], kind);
    if (axes ? ks_term_is_text(axes, "all") : x[0]->whole || (x[0]->mask && !x[0]->is_block))
        return ks_array_total(s, x, 1, kind);
    term *result = as_matlab(s, x[0]);
    ir_number given[IR_AXES];
    const int axis_count = axes ? ks_term_numbers(s, axes, given, IR_AXES) : 1;
    ir_expr *along[IR_AXES];
    int rank = 0;
    for (int i = 0; i < axis_count; i++) {
        const int axis = axis_of(s, result, axes ? ks_term_scalar(s, given[i]) : NULL);
        if (axis < result->rank) {
            along[rank++] = result->index[axis];
            without_axis(s, result, axis);
        }
    }
    total_into(s, result, kind, rank, along);
    return ks_term_simplest(s, result);
}

/* The second output of min and max. */
const term *ks_array_reduce_to_index(scope *s, const term *const x[], int count, int op)
{
    term *result = as_matlab(s, x[0]);
    const int axis = axis_of(s, result, axes_argument(s, x, count, op));
    ir_number place = ks_number_integer(s->unit, 0);
    ks_class_compute_in(s, result->class);
    if (axis < result->rank)
        ks_aggregate_position(s->unit, (ir_op)op,
                              &(ir_window){1, &result->index[axis], result->element, s->guard},
                              &place);
    result->element = ks_number_apply(s->unit, IR_ADD, place, ks_number_integer(s->unit, 1));
    result->class = CLASS_DOUBLE;
    result->is_cast = false;
    return without_axis(s, result, axis);
}

/* sort(A), with an axis, with 'ascend' or 'descend', or with both. */
const term *ks_array_sort(scope *s, const term *const x[], int count, int unused)
{
    (void)unused;
    const bool descends = ks_term_is_text(x[count - 1], "descend");
    count -= count > 1 && ks_term_is_text(x[count - 1], "ascend descend");
    term *result = as_matlab(s, x[0]);
    const int axis = axis_of(s, result, count > 1 ? x[count - 1] : NULL);
    if (axis >= result->rank)
        return x[0];
    ks_class_compute_in(s, result->class);
    int length;
    ir_expr *place = result->index[axis];
    const ir_number *items = ks_sorted(s->unit, &(ir_window){1, &place, result->element}, &length);
    if (descends)
        place = ks_ir_binary(s->unit, IR_SUBTRACT, ks_ir_integer(s->unit, length - 1), place);
    result->element = ks_number_pick(s->unit, place, items, length);
    return ks_term_simplest(s, result);
}
