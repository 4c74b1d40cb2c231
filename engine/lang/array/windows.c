/* The paper's functions that cut arrays into windows and map functions over them. */
#include "lang/array/array.h"

/* Reads vectors with a number for each axis of the source. One number serves every axis. */
static const term *read_geometry(scope *s, const term *const x[], int count,
                                 ir_number vectors[][IR_AXES])
{
    int rank = 1;
    int lengths[4] = {0};
    for (int i = 1; i < count; i++)
        rank = ks_max(rank, lengths[i - 1] = ks_term_numbers(s, x[i], vectors[i - 1], IR_AXES));
    const term *source = ks_term_with_rank(s, ks_term_plain(s, x[0]), rank);
    source = source ? source : x[0];
    for (int i = 0; i < count - 1; i++) {
        if (lengths[i] > 1 && lengths[i] != source->rank)
            ks_unit_error(s->unit, "expected vectors of %d numbers for an array of %s, not of %d",
                          source->rank, ks_term_size(s, source), lengths[i]);
        for (int axis = lengths[i]; axis < IR_AXES; axis++)
            vectors[i][axis] = vectors[i][0];
    }
    return source;
}

/* Extract(A, base, size) and MExtract(A, base, step, size, element size) */
const term *ks_array_extract(scope *s, const term *const x[], int count, int many)
{
    ir_unit *unit = s->unit;
    ir_number vectors[4][IR_AXES] = {0};
    const term *source = read_geometry(s, x, count, vectors);
    const int rank = source->rank;
    term *result =
        ks_term_copy(s, &(term){.rank = many ? 2 * rank : rank, .levels = many ? 1u << rank : 0});
    ir_expr *at[IR_AXES];
    for (int axis = 0; axis < rank; axis++) {
        ir_expr *inner = ks_ir_index(unit, ks_lower_size(s->lowering, vectors[count - 2][axis]));
        result->index[result->rank - rank + axis] = inner;
        ir_number corner = vectors[0][axis];
        if (many) {
            result->index[axis] = ks_ir_index(unit, ks_lower_size(s->lowering, vectors[2][axis]));
            corner =
                ks_number_apply(unit, IR_ADD, corner,
                                ks_number_apply(unit, IR_MULTIPLY, ks_number(result->index[axis]),
                                                vectors[1][axis]));
        }
        at[axis] = ks_ir_binary(unit, IR_ADD, ks_number_index(unit, corner), inner);
    }
    result->element = ks_term_at(s, source, at);
    result->class = source->class;
    return result;
}

static bool is_mapped(const term *argument)
{
    return argument->kind == TERM_ARRAY && argument->rank && !argument->starred;
}

static const term *mapped_element(scope *s, const term *argument, const term *shape,
                                  const term *model)
{
    if (!is_mapped(argument)) {
        term *whole = ks_term_copy(s, argument);
        whole->starred = false;
        return whole;
    }
    const term *array =
        argument->levels ? argument : ks_term_with_rank(s, ks_term_plain(s, argument), shape->rank);
    bool same = array && ks_term_outer_rank(array) == shape->rank;
    for (int axis = 0; same && axis < shape->rank; axis++)
        same = array->index[axis]->extent == shape->index[axis]->extent;
    if (!same)
        ks_unit_error(
            s->unit,
            "expected Map's arrays to have one size, not %s and %s; Star() passes one whole",
            ks_term_size(s, model), ks_term_size(s, argument));
    return ks_term_element(s, array, shape->rank, shape->index);
}

const term *ks_array_map(scope *s, const term *const x[], int count, int unused)
{
    (void)unused;
    const term *model = NULL;
    for (int i = 1; i < count; i++)
        if (is_mapped(x[i]) && (!model || (x[i]->levels && !model->levels)))
            model = x[i];
    term *result = ks_term_copy(s, &(term){.rank = model ? ks_term_outer_rank(model) : 0});
    for (int axis = 0; model && axis < result->rank; axis++)
        result->index[axis] = ks_ir_index(s->unit, model->index[axis]->extent);
    const term **elements = IR_NEW(s->unit, const term *, count);
    for (int i = 1; i < count; i++)
        elements[i] = mapped_element(s, x[i], result, model);
    const term *inner = ks_array_apply(s, x[0], elements + 1, count - 1);
    if (inner->kind != TERM_ARRAY || inner->mask || result->rank + inner->rank > IR_MAX_LOOPS)
        ks_unit_error(s->unit, "expected Map's function to give numbers, on at most %d axes in all",
                      IR_MAX_LOOPS);
    inner =
        inner->levels || !ks_term_with_rank(s, inner, 0) ? inner : ks_term_with_rank(s, inner, 0);
    if (inner->rank)
        result->levels = (inner->levels | (result->rank > 0)) << result->rank;
    for (int axis = 0; axis < inner->rank; axis++)
        result->index[result->rank++] = inner->index[axis];
    result->element = inner->element;
    result->is_cast = inner->is_cast;
    result->class = inner->class;
    return ks_term_stored(s, x[0]->source->text ? x[0]->source->text : "map", result);
}

const term *ks_array_star(scope *s, const term *const x[], int count, int unused)
{
    (void)count;
    (void)unused;
    term *whole = ks_term_copy(s, x[0]);
    whole->starred = true;
    return whole;
}
