/* A tree of sums, minima or maxima as a list of weighted terms, which separate.c and runs.c
 * rearrange. A tap of a window is some g(x, y), shifted. */
#ifndef KS_LANG_TAPS_H
#define KS_LANG_TAPS_H

#include "lang/plan/plan.h"

enum {
    IR_WIDEST_WINDOW = 64
};

typedef struct ir_tap {
    ir_expr *expr;
    double weight;
    ir_expr *centred; /* g(x, y), or NULL if the term is not of that form */
    ir_expr *at[2];   /* its row and column, as expressions */
} ir_tap;

/* Lists the terms of a tree of one operation. False if there are too many. */
bool ks_taps_flatten(ir_unit *unit, ir_expr *expr, ir_op op, double weight, ir_list *taps);

/* Fills in `centred` and `at` of those that are taps of a window. */
void ks_taps_centre(ir_unit *unit, ir_stage *stage, const ir_list *taps);

/* The expression at another row and column. */
ir_expr *ks_taps_move(ir_unit *unit, ir_expr *expr, ir_expr *const from[], ir_expr *const to[]);

/* A balanced tree; NULL without items. */
ir_expr *ks_taps_combine(ir_unit *unit, ir_op op, ir_expr *const items[], int count);

/* What is added, less what is subtracted; terms of one weight are summed before they are scaled. */
ir_expr *ks_taps_regroup(ir_unit *unit, ir_op op, const ir_tap taps[], int count);

/* runs.c. Replaces runs of taps on one side of x (`direction` is -1 or 1), if that pays. */
bool ks_taps_take_runs(ir_plan *plan, ir_stage *stage, ir_tap taps[], int count, int direction);

#endif
