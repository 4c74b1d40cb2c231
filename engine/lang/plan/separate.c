/* Separable windows. A sum of w(i, j) g(x + i, y + j) whose weights are a product u(i) v(j) becomes
 *
 *     columns(x, y) = sum of v(j) g(x, y + j)        result = sum of u(i) columns(x + i, y)
 *
 * and likewise a minimum or a maximum over a rectangle. Other sums are regrouped so that each
 * distinct weight is applied once, and runs.c shortens long ones. */
#include "lang/plan/taps.h"

#include <math.h>

enum {
    MIN_TERMS = 4,
    COST_OF_A_PASS = 2, /* in terms: its store, and its loop */
};

#define SAME_WEIGHT 5e-7 /* relative to the largest, for real weights */

typedef struct separation {
    ir_plan *plan;
    ir_stage *stage;
    bool split;
} separation;

/* The weights of the taps that share one g. */
typedef struct grid {
    ir_list lines[2]; /* the distinct rows, and columns */
    double weights[IR_WIDEST_WINDOW][IR_WIDEST_WINDOW];
    double factors[2][IR_WIDEST_WINDOW];
    int taps;
} grid;

static bool fill_grid(ir_unit *unit, ir_op op, const ir_list *taps, const ir_expr *centred, grid *g)
{
    for (int i = 0; i < taps->count; i++) {
        const ir_tap *one = taps->items[i];
        if (one->centred != centred)
            continue;
        int place[2];
        for (int axis = 0; axis < 2; axis++) {
            if (ks_list_find(&g->lines[axis], one->at[axis]) < 0)
                ks_list_add(unit, &g->lines[axis], one->at[axis]);
            place[axis] = ks_list_find(&g->lines[axis], one->at[axis]);
        }
        if (place[0] >= IR_WIDEST_WINDOW || place[1] >= IR_WIDEST_WINDOW)
            return false;
        double *weight = &g->weights[place[0]][place[1]];
        *weight = op == IR_ADD ? *weight + one->weight : 1;
        g->taps++;
    }
    return g->taps > g->lines[0].count + g->lines[1].count + COST_OF_A_PASS;
}

static double common_factor(double a, double b)
{
    return b != 0 ? common_factor(b, fmod(a, b)) : fabs(a);
}

static bool factorise(grid *g, bool exact)
{
    int pivot[2] = {0, 0};
    for (int row = 0; row < g->lines[0].count; row++) {
        for (int column = 0; column < g->lines[1].count; column++) {
            if (fabs(g->weights[row][column]) > fabs(g->weights[pivot[0]][pivot[1]])) {
                pivot[0] = row;
                pivot[1] = column;
            }
        }
    }
    const double largest = g->weights[pivot[0]][pivot[1]];
    double unit = exact ? 0 : largest;
    for (int row = 0; exact && row < g->lines[0].count; row++)
        unit = common_factor(unit, g->weights[row][pivot[1]]);
    bool separable = largest != 0;
    for (int row = 0; separable && row < g->lines[0].count; row++) {
        g->factors[0][row] = g->weights[row][pivot[1]] / unit;
        for (int column = 0; column < g->lines[1].count; column++) {
            const double factor = g->factors[1][column] =
                g->weights[pivot[0]][column] / (largest / unit);
            const double error = fabs(g->factors[0][row] * factor - g->weights[row][column]);
            separable &= exact ? error == 0 && factor == floor(factor)
                               : error <= SAME_WEIGHT * fabs(largest);
        }
    }
    return separable;
}

/* Adds the taps of the row pass to `result`, if the taps of this g separate. */
static bool split(separation *state, ir_op op, const ir_list *taps, ir_expr *centred,
                  ir_tap result[], int *count)
{
    ir_unit *unit = state->plan->unit;
    ir_expr **index = state->stage->index + IR_Y;
    grid *g = IR_NEW(unit, grid, 1);
    if (!fill_grid(unit, op, taps, centred, g) || !factorise(g, centred->kind == IR_EXACT))
        return false;
    ir_tap *column = IR_NEW(unit, ir_tap, IR_WIDEST_WINDOW);
    for (int row = 0; row < g->lines[0].count; row++)
        column[row] = (ir_tap){
            ks_taps_move(unit, centred, index, (ir_expr *[]){g->lines[0].items[row], index[1]}),
            g->factors[0][row]};
    ir_expr *sum = ks_taps_regroup(unit, op, column, g->lines[0].count);
    ir_stage *columns = ks_ir_generate(unit, "columns", 2, index, &sum, 1);
    columns->position = state->stage->position;
    for (int i = 0; i < g->lines[1].count; i++)
        result[(*count)++] = (ir_tap){
            ks_ir_load(unit, columns, 0, (ir_expr *[]){index[0], index[0], g->lines[1].items[i]}),
            g->factors[1][i]};
    ks_plan_explain(
        state->plan, state->stage,
        "a window of %d terms is separable: %d down the columns, then %d along the rows", g->taps,
        g->lines[0].count, g->lines[1].count);
    return state->split = true;
}

static int count_alike(const ir_list *taps, const ir_expr *centred)
{
    int count = 0;
    for (int i = 0; centred && i < taps->count; i++)
        count += ((const ir_tap *)taps->items[i])->centred == centred;
    return count;
}

static ir_expr *separate_tree(ir_rewriter *rewriter, ir_expr *expr)
{
    ir_unit *unit = rewriter->unit;
    separation *state = rewriter->user;
    const ir_op op = expr->op == IR_SUBTRACT ? IR_ADD : expr->op;
    ir_list taps = {0};
    if (!expr->reads_data || (op != IR_ADD && op != IR_MIN && op != IR_MAX) ||
        !ks_taps_flatten(unit, expr, op, 1, &taps) || taps.count < MIN_TERMS)
        return NULL;
    ks_taps_centre(unit, state->stage, &taps);
    ir_tap *result = IR_NEW(unit, ir_tap, taps.count);
    int count = 0;
    ir_map verdicts = {0}; /* g, mapped to itself if it was split */
    bool any = false;
    for (int i = 0; i < taps.count; i++) {
        const ir_tap *one = taps.items[i];
        if (count_alike(&taps, one->centred) > MIN_TERMS && !ks_map_get(&verdicts, one->centred))
            ks_map_put(unit, &verdicts, one->centred,
                       split(state, op, &taps, one->centred, result, &count) ? one->centred : expr);
        if (one->centred && ks_map_get(&verdicts, one->centred) == one->centred)
            any = true;
        else
            result[count++] = (ir_tap){ks_ir_rewrite(rewriter, one->expr),
                                       one->weight,
                                       one->centred,
                                       {one->at[0], one->at[1]}};
    }
    const bool in_runs = op == IR_ADD && count <= 2 * IR_WIDEST_WINDOW &&
                         state->plan->target != IR_FOR_GL && state->plan->options.fuse;
    for (int direction = -1; in_runs && direction <= 1; direction += 2)
        any |= ks_taps_take_runs(state->plan, state->stage, result, count, direction);
    /* Regrouping a sorting network would undo its sharing, and regrouping reals their rounding. */
    return any || (op == IR_ADD && expr->kind == IR_EXACT && count <= 4 * IR_WIDEST_WINDOW)
               ? ks_taps_regroup(unit, op, result, count)
               : NULL;
}

bool ks_plan_separate(ir_plan *plan, ir_stage *stage)
{
    separation state = {plan, stage};
    if (stage->rank == 1 || stage->rank == 2)
        ks_ir_rewrite_stage(&(ir_rewriter){plan->unit, .before = separate_tree, .user = &state},
                            stage);
    return state.split;
}
