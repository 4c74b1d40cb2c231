/* Scan(@f, start, A) and Reduction(@f, start, A): f(total, element) along the first axis, for each
 * place on the other axes. */
#include "lang/array/array.h"

enum {
    LONGEST_TOTAL = 16 /* a total may be a short vector, such as a sum and a count */
};

typedef struct folding {
    scope *s;
    const term *function, *element;
    int size;
} folding;

static void step(void *user, ir_number totals[])
{
    const folding *fold = user;
    scope *s = fold->s;
    const term *x[] = {ks_term_list(s, totals, fold->size), fold->element};
    const int size =
        ks_term_numbers(s, ks_array_apply(s, fold->function, x, 2), totals, fold->size);
    if (size != fold->size)
        ks_unit_error(s->unit, "expected the function to give %d number(s), like its start",
                      fold->size);
}

/* Where the prefixes cannot be stored, each is a fold of its own. */
static ir_number *prefixes_by_folding(folding *fold, ir_expr *last, const ir_number starts[])
{
    ir_unit *unit = fold->s->unit;
    ir_expr *index = ks_ir_index(unit, ks_ir_with(unit, IR_ADD, last, 1));
    ir_rewriter rewriter = {unit};
    ks_ir_replace(&rewriter, last, index);
    term *element = ks_term_copy(fold->s, fold->element);
    element->element = ks_number_rewrite(&rewriter, element->element);
    fold->element = element;
    const ir_recurrence recurrence = ks_recur(unit, index, starts, fold->size, step, fold);
    return ks_recurrence_results(unit, &recurrence, fold->s->guard);
}

/* A start with the shape of the other axes gives each place its own. */
static int starts_of(scope *s, const term *start, const term *rest, ir_number starts[])
{
    const term *shaped = ks_term_with_rank(s, ks_term_plain(s, start), rest->rank);
    bool matches = shaped != NULL;
    for (int axis = 0; matches && axis < rest->rank; axis++)
        matches = shaped->index[axis]->extent == rest->index[axis]->extent;
    if (!matches)
        return ks_term_numbers(s, start, starts, LONGEST_TOTAL);
    starts[0] = ks_term_at(s, shaped, rest->index);
    return 1;
}

const term *ks_array_fold(scope *s, const term *const x[], int count, int keeps_prefixes)
{
    (void)count;
    ir_unit *unit = s->unit;
    const term *array =
        x[2]->levels ? x[2] : ks_term_with_rank(s, ks_term_plain(s, x[2]), ks_max(x[2]->rank, 1));
    const int rank = ks_term_outer_rank(array);
    ir_expr *extents[IR_MAX_LOOPS];
    for (int axis = 0; axis < rank; axis++)
        extents[axis] = array->index[axis]->extent;
    term *result = ks_term_shaped(s, rank, extents);
    term *rest = ks_term_copy(s, &(term){.rank = rank - 1});
    memcpy(rest->index, result->index + 1, rest->rank * sizeof(ir_expr *));

    ir_number starts[LONGEST_TOTAL];
    folding fold = {s, x[0], ks_term_element(s, array, rank, result->index),
                    starts_of(s, x[1], rest, starts)};
    const ir_recurrence recurrence =
        ks_recur(unit, result->index[0], starts, fold.size, step, &fold);
    const ir_number *totals = NULL;
    if (keeps_prefixes) {
        ir_expr **prefixes = ks_recurrence_prefixes(unit, &recurrence);
        totals = prefixes ? ks_recurrence_totals(unit, &recurrence, prefixes)
                          : prefixes_by_folding(&fold, result->index[0], starts);
    } else {
        totals = ks_recurrence_results(unit, &recurrence, s->guard);
        result = rest;
    }
    const term *inner = ks_term_list(s, totals, fold.size);
    if (inner->rank) {
        result->levels = result->rank ? 1u << result->rank : 0;
        result->index[result->rank++] = inner->index[0];
    }
    result->element = inner->element;
    return ks_term_stored(s, "reduction", result);
}
