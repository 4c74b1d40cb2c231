/* The numbers of both languages, on top of the IR.
 *
 * A number is exact for as long as it can be: an integer node over a constant denominator, so that
 * `abs(sum) / 2` or `sum / 9` stays in narrow integers until it is stored. Other numbers are real
 * or complex, in single precision unless the program declares a double. */
#ifndef KS_LANG_NUMBER_H
#define KS_LANG_NUMBER_H

#include "lang/ir/ir.h"

typedef struct ir_number {
    ir_expr *real;
    ir_expr *imaginary; /* NULL unless complex */
    int64_t denominator;
    bool fractional; /* not an integer by its type, even if its value is whole */
} ir_number;

typedef enum ir_rounding {
    IR_DOWN,
    IR_UP,
    IR_NEAREST, /* halves away from zero */
    IR_TO_ZERO,
} ir_rounding;

static inline ir_number ks_number(ir_expr *expr)
{
    return (ir_number){expr, NULL, 1, expr->kind != IR_EXACT};
}

static inline bool ks_number_is_exact(ir_number a)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every number has a real part
    return a.real->kind == IR_EXACT;
}

/* number.c */
ir_number ks_number_integer(ir_unit *unit, ir_integer value);
ir_number ks_number_literal(ir_unit *unit, double value, bool fractional);
bool ks_number_constant(ir_number a, double *value);
ir_number ks_number_real(ir_unit *unit, ir_number a); /* in the program's precision */
ir_number ks_number_complex(ir_unit *unit, ir_number real, ir_number imaginary);
void ks_number_unify(ir_unit *unit, ir_number numbers[], int count); /* gives them one form */
ir_number ks_number_apply(ir_unit *unit, ir_op op, ir_number a, ir_number b); /* divides truly */
ir_number ks_number_negated(ir_unit *unit, ir_number a);
ir_expr *ks_number_truth(ir_unit *unit, ir_number a);
ir_number ks_number_select(ir_unit *unit, ir_expr *condition, ir_number a, ir_number b);
ir_number ks_number_pick(ir_unit *unit, ir_expr *index, const ir_number items[], int count);
ir_number ks_number_rewrite(ir_rewriter *rewriter, ir_number a);
void ks_number_store(ir_unit *unit, const char *name, ir_number numbers[], int count);

/* The operators that the languages share: + - * < <= > >= == != ~= && || */
ir_number ks_number_operator(ir_unit *unit, const char *symbol, ir_number a, ir_number b);
ir_number ks_number_prefix(ir_unit *unit, char symbol, ir_number a); /* + -, or else "not" */

/* rounding.c */
ir_number ks_number_rounded(ir_unit *unit, ir_number a, ir_rounding rounding);
ir_expr *ks_number_whole(ir_unit *unit, ir_number a, ir_rounding rounding, ir_range range);
ir_expr *ks_number_index(ir_unit *unit, ir_number a); /* rounded down */
ir_number ks_number_stored(ir_unit *unit, ir_number a, ks_element element);
ir_number ks_number_modulo(ir_unit *unit, ir_number a, ir_number b, ir_rounding rounding);
ir_type ks_element_part(ks_element element);
bool ks_element_named(const char *name, ks_element *element);
ks_element ks_element_holding(ir_unit *unit, ir_number a); /* at least 32 bits */

/* functions.c */
typedef struct ir_function {
    const char *name;
    int arity;
    ir_number (*call)(ir_unit *unit, const ir_number x[], int variant);
    int variant;
} ir_function;

const ir_function *ks_function_named(const char *name); /* or NULL */
const char *ks_function_name(int number);               /* NULL past the last */
ir_number ks_function_call(ir_unit *unit, const char *name, const ir_number x[]);

/* recurrence.c: a loop over numbers. `step` replaces the totals with their next values; it is
 * called again whenever that shows that a total needs a wider form. */
typedef struct ir_recurrence {
    ir_loop loop;
    int size;
    ir_number *totals; /* made of the loop's */
} ir_recurrence;

typedef void ir_step(void *user, ir_number totals[]);

ir_recurrence ks_recur(ir_unit *unit, ir_expr *index, const ir_number first[], int size,
                       ir_step *step, void *user);

/* The totals, given a value for each of the loop's. */
ir_number *ks_recurrence_totals(ir_unit *unit, const ir_recurrence *recurrence, ir_expr *values[]);
ir_number *ks_recurrence_results(ir_unit *unit, const ir_recurrence *recurrence, ir_expr *guard);

/* The loop's totals after the step at its index; NULL if they cannot be stored. */
ir_expr **ks_recurrence_prefixes(ir_unit *unit, const ir_recurrence *recurrence);

/* aggregate.c. `element` is a function of the indices; `guard` is where the result is needed. */
typedef struct ir_window {
    int rank;
    ir_expr *const *index;
    ir_number element;
    ir_expr *guard;
} ir_window;

ir_number ks_aggregate(ir_unit *unit, ir_op op, const ir_window *window);
void ks_aggregate_position(ir_unit *unit, ir_op op, const ir_window *window, ir_number position[]);

enum {
    IR_MEAN = -1,
    IR_MEDIAN = -2,
};

ir_number *ks_sorted(ir_unit *unit, const ir_window *window, int *count); /* ascending */
ir_number ks_statistic(ir_unit *unit, int kind, const ir_window *window); /* those, or an ir_op */

/* selection.c. Of the window's `count` elements in rising order, number `rank`, from 0. */
ir_number ks_order_statistic(ir_unit *unit, const ir_window *window, int count, int rank);

#endif
