/* MATLAB's operators, ranges and brackets. */
#include "lang/array/array.h"

static const term *as_matrix(scope *s, const term *array)
{
    const term *matrix = ks_term_with_rank(s, ks_term_plain(s, array), 2);
    if (!matrix)
        ks_unit_error(s->unit, "expected a vector or a matrix, not an array of %s",
                      ks_term_size(s, array));
    return matrix;
}

static const term *transposed(scope *s, const term *array, bool conjugate)
{
    term *result = ks_term_copy(s, as_matrix(s, array));
    ir_expr *row = result->index[0];
    result->index[0] = result->index[1];
    result->index[1] = row;
    if (conjugate)
        result->element = ks_function_call(s->unit, "conj", &result->element);
    return ks_term_simplest(s, result);
}

static const term *product(scope *s, const term *left, const term *right)
{
    const term *a = as_matrix(s, left);
    const term *b = as_matrix(s, right);
    if (ks_term_extent(a, 1) != ks_term_extent(b, 0))
        ks_unit_error(s->unit, "cannot multiply matrices of %s and %s; .* multiplies elements",
                      ks_term_size(s, a), ks_term_size(s, b));
    term *result = ks_term_shaped(s, 2, (ir_expr *[]){ks_term_extent(a, 0), ks_term_extent(b, 1)});
    ir_expr *along = ks_ir_index(s->unit, ks_term_extent(a, 1));
    const term *factors[] = {ks_term_element(s, a, 2, (ir_expr *[]){result->index[0], along}),
                             ks_term_element(s, b, 2, (ir_expr *[]){along, result->index[1]})};
    if (s->is_plain && ks_max(a->class, b->class) >= CLASS_UINT8)
        ks_unit_error(s->unit, "cannot multiply matrices of integers: convert them with double()");
    const term *each = ks_array_elementwise(s, "*", factors, 2);
    result->class = each->class;
    result->element =
        ks_aggregate(s->unit, IR_ADD, &(ir_window){1, &along, each->element, s->guard});
    return ks_term_simplest(s, result);
}

static bool is_array(scope *s, const term *any)
{
    return any->mask || !ks_term_with_rank(s, ks_term_plain(s, any), 0);
}

const term *ks_array_operator(scope *s, const char *symbol, const term *const x[], int count)
{
    if (ks_word_in(symbol, "' .'"))
        return transposed(s, x[0], *symbol != '.');
    if (*symbol == '*' && is_array(s, x[0]) && is_array(s, x[1]))
        return product(s, x[0], x[1]);
    if ((*symbol == '/' || *symbol == '^') &&
        (is_array(s, x[1]) || (*symbol == '^' && is_array(s, x[0]))))
        ks_unit_error(s->unit, "expected .%s, which works element by element", symbol);
    symbol += *symbol == '.';
    return ks_array_elementwise(s,
                                *symbol == '/'   ? "rdivide"
                                : *symbol == '^' ? "power"
                                                 : symbol,
                                x, count);
}

/* In a loop, (i - 1) * 8 + 1 : i * 8 has one length for every i. */
static ir_number without_cancelled_indices(ir_unit *unit, ir_number span)
{
    ir_rewriter rewriter = {unit};
    for (int i = 0; ks_number_is_exact(span) && i < span.real->free_count; i++) {
        ir_integer slope;
        if (ks_ir_slope(span.real, span.real->free[i], &slope) && slope == 0)
            ks_ir_replace(&rewriter, span.real->free[i], ks_ir_integer(unit, 0));
    }
    return ks_number_rewrite(&rewriter, span);
}

/* max(i - r, 1):min(i + r, n) is the part of i - r:i + r that lies inside. NULL for other ranges.
 */
static const term *clipped_range(scope *s, ir_expr *first, ir_expr *last)
{
    ir_unit *unit = s->unit;
    for (int pair = 0; pair < 4; pair++) {
        ir_expr *low = first->op == IR_MAX ? first->args[pair % 2] : first;
        ir_expr *high = last->op == IR_MIN ? last->args[pair / 2] : last;
        const ir_number span =
            without_cancelled_indices(unit, ks_number(ks_ir_binary(unit, IR_SUBTRACT, high, low)));
        if (!low->free_count || span.real->free_count || span.real->reads_data)
            continue;
        const ir_number length = ks_number(ks_ir_with(unit, IR_ADD, span.real, 1));
        term *row = ks_term_shaped(s, 1, (ir_expr *[]){ks_lower_size(s->lowering, length)});
        ir_expr *value = ks_ir_binary(unit, IR_ADD, low, row->index[0]);
        term *mask = ks_term_copy(s, row);
        mask->class = CLASS_LOGICAL;
        mask->element =
            ks_number(ks_ir_binary(unit, IR_AND, ks_ir_binary(unit, IR_AT_MOST, first, value),
                                   ks_ir_binary(unit, IR_AT_MOST, value, last)));
        row->element = ks_number(value);
        row->mask = mask;
        return row;
    }
    return NULL;
}

static bool is_whole(ir_number number)
{
    return ks_number_is_exact(number) && number.denominator == 1;
}

/* first:last, or first:step:last */
const term *ks_array_range(scope *s, const term *const x[], int count)
{
    ir_unit *unit = s->unit;
    ks_class_compute_in(s, CLASS_DOUBLE);
    const ir_number first = ks_term_number(s, x[0]);
    const ir_number step = count == 3 ? ks_term_number(s, x[1]) : ks_number_integer(unit, 1);
    const ir_number last = ks_term_number(s, x[count - 1]);
    const ir_number span =
        without_cancelled_indices(unit, ks_number_apply(unit, IR_SUBTRACT, last, first));
    const bool may_be_clipped =
        count == 2 && span.real->free_count && is_whole(first) && is_whole(last);
    const term *clipped = may_be_clipped ? clipped_range(s, first.real, last.real) : NULL;
    if (clipped)
        return clipped;
    ir_number steps = ks_number_apply(unit, IR_DIVIDE, span, step);
    if (!ks_number_is_exact(steps)) /* 0:0.1:0.3 has four elements */
        steps = ks_number_apply(unit, IR_ADD, steps, ks_number_literal(unit, 1e-9, true));
    const ir_number length = ks_number_apply(unit, IR_ADD, steps, ks_number_integer(unit, 1));
    if (ks_number_index(unit, length)->range.high < 1)
        return ks_term_copy(s, &(term){TERM_EMPTY});
    term *row = ks_term_shaped(s, 1, (ir_expr *[]){ks_lower_size(s->lowering, length)});
    row->element = ks_number_apply(
        unit, IR_ADD, first, ks_number_apply(unit, IR_MULTIPLY, ks_number(row->index[0]), step));
    for (int i = 0; s->is_plain && i < count; i++)
        row->class = ks_max(row->class, x[i]->class);
    if (row->class == CLASS_SINGLE)
        row->element = ks_class_convert(s, row->element, row->class);
    return row;
}

/* Parts take the first integer class among them; the paper's language converts nothing. */
static term_class joined_class(const scope *s, const ir_list *parts)
{
    term_class class = CLASS_LOGICAL;
    for (int i = 0; i < parts->count; i++) {
        const term_class next = ((const term *)parts->items[i])->class;
        if (class < CLASS_UINT8 || next == CLASS_UNDECIDED)
            class = ks_max(class, next);
    }
    return s->is_plain ? class : ks_min(class, CLASS_DOUBLE);
}

/* The shape of the parts end to end. They are given its rank. */
static term *joined_shape(scope *s, ir_list *parts, int along)
{
    static const char *const across[] = {"rows of one length", "columns of one length",
                                         "planes of one size"};
    int rank = ks_max(along + 1, 2);
    for (int i = 0; i < parts->count; i++)
        rank = ks_max(rank, ((const term *)parts->items[i])->rank);
    if (rank > IR_AXES)
        ks_unit_error(s->unit, "an array may have at most three dimensions");
    ir_expr *extents[IR_AXES] = {0};
    extents[along] = ks_ir_integer(s->unit, 0);
    for (int i = 0; i < parts->count; i++) {
        const term *part = parts->items[i] = (void *)ks_term_with_rank(s, parts->items[i], rank);
        for (int axis = 0; axis < rank; axis++) {
            ir_expr *extent = ks_term_extent(part, axis);
            if (axis != along && i > 0 && extent != extents[axis])
                ks_unit_error(s->unit, "expected %s", across[along]);
            extents[axis] =
                axis == along ? ks_ir_binary(s->unit, IR_ADD, extents[axis], extent) : extent;
        }
    }
    extents[along] = ks_lower_size(s->lowering, ks_number(extents[along]));
    return ks_term_shaped(s, rank, extents);
}

const term *ks_array_join(scope *s, const term *const parts[], int count, int along)
{
    ir_unit *unit = s->unit;
    ir_list kept = {0};
    for (int i = 0; i < count; i++)
        if (parts[i]->kind != TERM_EMPTY)
            ks_list_add(unit, &kept, (void *)ks_term_plain(s, parts[i]));
    if (kept.count < 2)
        return kept.count ? kept.items[0] : ks_term_copy(s, &(term){TERM_EMPTY});
    term *result = joined_shape(s, &kept, along);
    result->class = joined_class(s, &kept);
    const bool one_each = ks_ir_is(ks_term_extent(result, along), kept.count);
    ir_number *elements = IR_NEW(unit, ir_number, kept.count);
    ir_expr *at[IR_AXES];
    memcpy(at, result->index, sizeof at);
    ir_expr *chosen = one_each ? result->index[along] : ks_ir_integer(unit, 0);
    for (int i = 0; i < kept.count; i++) {
        const term *part = kept.items[i];
        elements[i] = ks_term_at(s, part, at);
        if (part->class != result->class)
            elements[i] = ks_class_convert(s, elements[i], result->class);
        if (i > 0 && !one_each)
            chosen =
                ks_ir_binary(unit, IR_ADD, chosen,
                             ks_ir_binary(unit, IR_AT_MOST, ks_ir_integer(unit, 0), at[along]));
        at[along] = ks_ir_binary(unit, IR_SUBTRACT, at[along], ks_term_extent(part, along));
    }
    ks_class_compute_in(s, result->class);
    result->element = ks_number_pick(unit, chosen, elements, kept.count);
    return ks_term_simplest(s, result);
}
