/* Long sums along a row, four terms at a time. run(x) = g(x) + ... + g(x + 3) serves the taps right
 * of x, and its mirror image those left of x: past an edge, each is then what its repeated edge
 * says. */
#include "lang/plan/taps.h"

enum {
    RUN = 4,
    MIN_RUNS = 2,
};

static int column_of(const ir_tap *one)
{
    return one->at[1]->op == IR_CLAMP ? (int)one->at[1]->args[0]->args[1]->value.integer : 0;
}

/* Finds taps like `first` at the next columns away from x, and takes them if `takes`. */
static bool starts_run(ir_tap taps[], int count, const ir_tap *first, int direction, bool takes)
{
    int found = 0;
    for (int step = 1; step == found + 1 && step < RUN; step++) {
        for (ir_tap *other = taps; other < taps + count && found < step; other++) {
            if (other->centred != first->centred || other->at[0] != first->at[0] ||
                other->weight != first->weight ||
                column_of(other) != column_of(first) + direction * step)
                continue;
            found++;
            if (takes)
                *other = (ir_tap){other->expr};
        }
    }
    return found == RUN - 1;
}

static bool is_on_own_row(const ir_stage *stage, const ir_tap *one)
{
    return one->centred && one->at[0] == stage->index[IR_Y];
}

/* The g of the first run, if enough runs of it start on this side. */
static ir_expr *choose_term(const ir_stage *stage, ir_tap taps[], int count, int direction)
{
    ir_expr *chosen = NULL;
    int starts = 0;
    for (const ir_tap *one = taps; one < taps + count; one++) {
        if (is_on_own_row(stage, one) && (!chosen || one->centred == chosen) &&
            direction * column_of(one) >= 0 && starts_run(taps, count, one, direction, false)) {
            chosen = one->centred;
            starts++;
        }
    }
    return starts > RUN * MIN_RUNS ? chosen : NULL;
}

static ir_stage *store_runs(ir_plan *plan, ir_stage *stage, ir_expr *term, int direction)
{
    ir_unit *unit = plan->unit;
    ir_expr **index = stage->index + IR_Y;
    ir_expr *terms[RUN];
    for (int step = 0; step < RUN; step++) {
        ir_expr *x = ks_ir_with(unit, IR_ADD, index[1], direction * step);
        x = ks_ir_binary(unit, IR_CLAMP, x, index[1]->extent);
        terms[step] = ks_taps_move(unit, term, index, (ir_expr *[]){index[0], x});
    }
    ir_expr *sum = ks_taps_combine(unit, IR_ADD, terms, RUN);
    ir_stage *runs =
        ks_ir_generate(unit, "runs", stage->rank, stage->index + IR_AXES - stage->rank, &sum, 1);
    runs->is_hoisted = true;
    ks_plan_explain(plan, stage, "a long sum along a row is taken in runs of %d", RUN);
    return runs;
}

bool ks_taps_take_runs(ir_plan *plan, ir_stage *stage, ir_tap taps[], int count, int direction)
{
    ir_expr *chosen = choose_term(stage, taps, count, direction);
    ir_stage *runs = NULL;
    for (int column = 0; chosen && column < IR_WIDEST_WINDOW; column++) {
        for (ir_tap *one = taps; one < taps + count; one++) {
            if (one->centred != chosen || !is_on_own_row(stage, one) ||
                column_of(one) != direction * column ||
                !starts_run(taps, count, one, direction, false))
                continue;
            runs = runs ? runs : store_runs(plan, stage, chosen, direction);
            starts_run(taps, count, one, direction, true);
            ir_expr *at[] = {one->at[0], one->at[0], one->at[1]};
            *one = (ir_tap){ks_ir_load(plan->unit, runs, 0, at), one->weight};
        }
    }
    return runs != NULL;
}
