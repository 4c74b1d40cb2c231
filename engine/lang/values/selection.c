/* An order statistic of a window that is too large to sort. It is built up bit by bit, as the
 * largest number that no more than `rank` elements lie below. Each bit takes one count over the
 * window. */
#include "lang/values/number.h"

#include <float.h>
#include <math.h>

typedef struct search {
    ir_unit *unit;
    ir_window window;
    ir_number rank;
    ir_number step; /* at the index of the current loop */
    ir_number unit_of_step;
} search;

static ir_number apply(const search *job, ir_op op, ir_number a, ir_number b)
{
    return ks_number_apply(job->unit, op, a, b);
}

/* Whether the answer lies beyond the elements that are below the bound, or at most that. */
static ir_expr *is_beyond(const search *job, ir_op comparison, ir_number bound)
{
    ir_window below = job->window;
    below.element = apply(job, comparison, below.element, bound);
    return apply(job, IR_AT_MOST, ks_aggregate(job->unit, IR_ADD, &below), job->rank).real;
}

/* Runs `improve` on the guess once for each of the steps. */
static ir_number refine(search *job, ir_number guess, const ir_number steps[], int count,
                        ir_step *improve)
{
    ir_unit *unit = job->unit;
    ir_expr *index = ks_ir_index(unit, ks_ir_integer(unit, count));
    job->step = ks_number_pick(unit, index, steps, count);
    const ir_recurrence recurrence = ks_recur(unit, index, &guess, 1, improve, job);
    return *ks_recurrence_results(unit, &recurrence, job->window.guard);
}

/* The step is one less than the bit, and the sums are bounded, so that the lanes stay narrow. */
static void add_integer_bit(void *user, ir_number guess[])
{
    const search *job = user;
    const ir_range range = job->window.element.real->range;
    ir_expr *bound = apply(job, IR_ADD, *guess, job->step).real;
    bound = ks_ir_with(job->unit, IR_MAX, ks_ir_with(job->unit, IR_MIN, bound, range.high - 1),
                       range.low);
    *guess = ks_number_select(job->unit, is_beyond(job, IR_AT_MOST, ks_number(bound)),
                              ks_number(ks_ir_with(job->unit, IR_ADD, bound, 1)), *guess);
}

static ir_number select_integer(search *job)
{
    ir_number result = job->window.element;
    const ir_range range = result.real->range;
    int bits = 0;
    while ((range.high - range.low) >> bits)
        bits++;
    ir_number *steps = IR_NEW(job->unit, ir_number, bits);
    for (int i = 0; i < bits; i++)
        steps[i] = ks_number_integer(job->unit, ((ir_integer)1 << (bits - 1 - i)) - 1);
    job->window.element = ks_number(result.real);
    const ir_number lowest = ks_number_integer(job->unit, range.low);
    result.real = (bits ? refine(job, lowest, steps, bits, add_integer_bit) : lowest).real;
    return result;
}

static ir_number power_of_two(const search *job, int exponent)
{
    const ir_kind kind = job->unit->declares_double ? IR_DOUBLE : IR_SINGLE;
    return ks_number(ks_ir_real(job->unit, kind, ldexp(1, exponent)));
}

static void add_exponent_bit(void *user, ir_number guess[])
{
    const search *job = user;
    const ir_number larger = apply(job, IR_MULTIPLY, *guess, job->step);
    *guess = ks_number_select(job->unit, is_beyond(job, IR_LESS, larger), larger, *guess);
}

static void add_significand_bit(void *user, ir_number guess[])
{
    const search *job = user;
    const ir_number larger =
        apply(job, IR_ADD, *guess, apply(job, IR_MULTIPLY, job->unit_of_step, job->step));
    *guess = ks_number_select(job->unit, is_beyond(job, IR_LESS, larger), larger, *guess);
}

/* For an answer that is not negative. The largest factor comes three times, since twice its
 * exponent would overflow. */
static ir_number select_magnitude(search *job)
{
    const bool is_double = job->unit->declares_double;
    const int largest = (is_double ? DBL_MAX_EXP : FLT_MAX_EXP) / 2;
    ir_number steps[DBL_MANT_DIG] = {power_of_two(job, largest), power_of_two(job, largest)};
    int count = 2;
    for (int exponent = largest; exponent; exponent /= 2)
        steps[count++] = power_of_two(job, exponent);
    const ir_number least = power_of_two(job, (is_double ? DBL_MIN_EXP : FLT_MIN_EXP) - 1);
    job->unit_of_step = refine(job, least, steps, count, add_exponent_bit);

    const ir_number start = ks_number_select(job->unit, is_beyond(job, IR_LESS, least),
                                             job->unit_of_step, ks_number_integer(job->unit, 0));
    count = (is_double ? DBL_MANT_DIG : FLT_MANT_DIG) - 1;
    for (int i = 0; i < count; i++)
        steps[i] = power_of_two(job, -1 - i);
    return refine(job, start, steps, count, add_significand_bit);
}

/* Where the answer is negative, the search is among the negated elements. */
static ir_number select_real(search *job, int count)
{
    ir_unit *unit = job->unit;
    ir_window missing = job->window;
    missing.element = ks_function_call(unit, "isnan", &job->window.element);

    ir_expr *is_positive = is_beyond(job, IR_LESS, ks_number_integer(unit, 0));
    const ir_number sign = ks_number_select(unit, is_positive, ks_number_integer(unit, 1),
                                            ks_number_integer(unit, -1));
    job->window.element = apply(job, IR_MULTIPLY, job->window.element, sign);
    job->rank =
        ks_number_select(unit, is_positive, job->rank,
                         apply(job, IR_SUBTRACT, ks_number_integer(unit, count - 1), job->rank));
    return ks_number_select(unit, ks_aggregate(unit, IR_MAX, &missing).real,
                            ks_number_literal(unit, NAN, true),
                            apply(job, IR_MULTIPLY, select_magnitude(job), sign));
}

ir_number ks_order_statistic(ir_unit *unit, const ir_window *window, int count, int rank)
{
    search job = {unit, *window, ks_number_integer(unit, rank)};
    if (ks_number_is_exact(window->element) && ks_range_is_bounded(window->element.real->range))
        return select_integer(&job);
    job.window.element = ks_number_real(unit, window->element);
    return select_real(&job, count);
}
