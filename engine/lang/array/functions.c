/* The functions of the array language, and the few of MATLAB's own that work on whole arrays. */
#include "lang/array/array.h"

#include <math.h>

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
static const term *extract(scope *s, const term *const x[], int count, int many)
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
    const term *array = argument->levels ? argument : ks_term_with_rank(s, argument, shape->rank);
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

static const term *map(scope *s, const term *const x[], int count, int unused)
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
    if (inner->kind != TERM_ARRAY || result->rank + inner->rank > IR_MAX_LOOPS)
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
    result->cast = inner->cast;
    return ks_term_stored(s, x[0]->source->text ? x[0]->source->text : "map", result);
}

static const term *star(scope *s, const term *const x[], int count, int unused)
{
    (void)count;
    (void)unused;
    term *whole = ks_term_copy(s, x[0]);
    whole->starred = true;
    return whole;
}

/* Size(A); in lower case also size(A, axis), for which a vector is 1 x n. */
static const term *size_of(scope *s, const term *const x[], int count, int as_matlab)
{
    const term *array = x[0]->levels ? x[0] : ks_term_plain(s, x[0]);
    if (!array->levels)
        array = ks_term_with_rank(s, array, ks_max(array->rank, as_matlab ? 2 : 1));
    ir_number sizes[IR_MAX_LOOPS + 1];
    const int rank = ks_term_outer_rank(array);
    for (int axis = 0; axis <= rank; axis++)
        sizes[axis] =
            axis < rank ? ks_number(array->index[axis]->extent) : ks_number_integer(s->unit, 1);
    if (count == 1)
        return ks_term_list(s, sizes, rank);
    ir_expr *axis =
        ks_ir_with(s->unit, IR_ADD, ks_number_index(s->unit, ks_term_number(s, x[1])), -1);
    return ks_term_scalar(s, ks_number_pick(s->unit, axis, sizes, rank + 1));
}

static const term *aggregate(scope *s, const term *const x[], int count, int op)
{
    (void)count;
    const term *array = ks_term_plain(s, x[0]);
    return ks_term_scalar(
        s, ks_statistic(s->unit, op,
                        &(ir_window){array->rank, array->index, array->element, s->guard}));
}

static const term *element_count(scope *s, const term *const x[], int count, int op)
{
    const term *sizes = size_of(s, x, count, false);
    return aggregate(s, &sizes, 1, op);
}

/* MATLAB's sum(A) and sum(A, axis), and their like. */
static const term *along_axis(scope *s, const term *const x[], int count, int op)
{
    term *result =
        ks_term_copy(s, ks_term_with_rank(s, ks_term_plain(s, x[0]), ks_max(x[0]->rank, 2)));
    int axis = 0;
    while (axis + 1 < result->rank && ks_ir_is(result->index[axis]->extent, 1))
        axis++;
    double given = axis + 1;
    if (count == 2 && (!ks_number_constant(ks_term_number(s, x[1]), &given) || !(given >= 1)))
        ks_unit_error(s->unit, "expected the number of an axis, from 1");
    if (given > result->rank)
        return x[0];
    ir_expr **index = &result->index[(int)given - 1];
    result->element = ks_statistic(s->unit, op, &(ir_window){1, index, result->element, s->guard});
    result->is_cast = false;
    *index = ks_ir_index(s->unit, ks_ir_integer(s->unit, 1));
    const term *scalar = ks_term_with_rank(s, result, 0);
    const bool disappears = given == 3 || (given == 1 && result->rank == 2);
    return scalar ? scalar : ks_term_with_rank(s, result, result->rank - disappears);
}

static const term *position(scope *s, const term *const x[], int count, int op)
{
    (void)count;
    const term *array = ks_term_with_rank(s, ks_term_plain(s, x[0]), ks_max(x[0]->rank, 1));
    ir_number place[IR_MAX_LOOPS];
    ks_aggregate_position(s->unit, (ir_op)op,
                          &(ir_window){array->rank, array->index, array->element, s->guard}, place);
    return ks_term_list(s, place, array->rank);
}

/* zeros(n), zeros(m, n) and zeros([m, n]) */
static const term *filled(scope *s, const term *const x[], int count, int value)
{
    ir_number sizes[IR_AXES];
    int rank = count == 1 ? ks_term_numbers(s, x[0], sizes, IR_AXES) : count;
    for (int axis = 0; count > 1 && axis < count; axis++)
        sizes[axis] = ks_term_number(s, x[axis]);
    if (rank == 1)
        sizes[rank++] = sizes[0];
    ir_expr *extents[IR_AXES];
    for (int axis = 0; axis < rank; axis++)
        extents[axis] = ks_lower_size(s->lowering, sizes[axis]);
    const bool row = rank == 2 && ks_ir_is(extents[0], 1);
    term *result = ks_term_shaped(s, rank - row, extents + row);
    result->element = ks_number_integer(s->unit, value);
    return result;
}

static const term *parameter(scope *s, const term *const x[], int count, int unused)
{
    (void)count;
    (void)unused;
    const int index =
        x[0]->kind == TERM_TEXT ? ks_find_parameter(s->lowering->info, x[0]->source->text) : -1;
    if (index < 0)
        ks_unit_error(s->unit, "expected Parameter('name', default, [minimum, maximum])");
    return ks_term_scalar(s, ks_lower_parameter(s->lowering, index));
}

static const struct builtin {
    const char *name;
    int least, most;
    const term *(*call)(scope *s, const term *const x[], int count, int variant);
    int variant;
} builtins[] = {
    {"Extract", 3, 3, extract},
    {"MExtract", 5, 5, extract, true},
    {"Map", 2, 64, map},
    {"Star", 1, 1, star},
    {"Size", 1, 1, size_of},
    {"Scan", 3, 3, ks_array_fold, true},
    {"Reduction", 3, 3, ks_array_fold},
    {"Sum", 1, 1, aggregate, IR_ADD},
    {"Prod", 1, 1, aggregate, IR_MULTIPLY},
    {"Min", 1, 1, aggregate, IR_MIN},
    {"Max", 1, 1, aggregate, IR_MAX},
    {"Median", 1, 1, aggregate, IR_MEDIAN},
    {"Minpos", 1, 1, position, IR_MIN},
    {"Maxpos", 1, 1, position, IR_MAX},
    {"Parameter", 2, 3, parameter},
    {"size", 1, 2, size_of, true},
    {"numel", 1, 1, element_count, IR_MULTIPLY},
    {"length", 1, 1, element_count, IR_MAX},
    {"sum", 1, 2, along_axis, IR_ADD},
    {"prod", 1, 2, along_axis, IR_MULTIPLY},
    {"mean", 1, 2, along_axis, IR_MEAN},
    {"median", 1, 2, along_axis, IR_MEDIAN},
    {"min", 1, 1, along_axis, IR_MIN},
    {"max", 1, 1, along_axis, IR_MAX},
    {"zeros", 1, 3, filled, 0},
    {"ones", 1, 3, filled, 1},
};

static const term *named_constant(scope *s, const char *name)
{
    ir_unit *unit = s->unit;
    if (ks_word_in(name, "true false"))
        return ks_term_scalar(s, ks_number_integer(unit, *name == 't'));
    if (ks_word_in(name, "i j"))
        return ks_term_scalar(
            s, ks_number_complex(unit, ks_number_integer(unit, 0), ks_number_integer(unit, 1)));
    if (!ks_word_in(name, "pi Inf inf NaN nan eps"))
        ks_unit_error(unit, "expected a variable or a function, but '%s' is neither", name);
    const double value = *name == 'p'     ? M_PI
                         : *name == 'e'   ? 0x1p-52
                         : name[1] == 'n' ? INFINITY
                                          : NAN;
    return ks_term_scalar(s, ks_number_literal(unit, value, true));
}

const term *ks_array_builtin(scope *s, const char *name, const term *const x[], int count)
{
    const ir_function *function = ks_function_named(name);
    if (function && count == function->arity) {
        ir_number elements[3];
        term *result = ks_term_broadcast(s, x, count, elements);
        result->element = function->call(s->unit, elements, function->variant);
        result->is_cast = count == 1 && ks_element_named(name, &result->cast);
        return result;
    }
    int expected = function ? function->arity : 0;
    for (const struct builtin *row = builtins; row < builtins + KS_COUNT(builtins); row++) {
        if (strcmp(name, row->name) != 0)
            continue;
        if (count >= row->least && count <= row->most)
            return row->call(s, x, count, row->variant);
        expected = count < row->least ? row->least : row->most;
    }
    const term *constant = expected ? NULL : named_constant(s, name);
    if (!constant || count)
        ks_unit_error(s->unit, "expected %d argument(s) for %s, not %d", expected, name, count);
    return constant;
}
