/* Separable windows. A sum of w(i, j) g(x + i, y + j) whose weights are a product u(i) v(j) becomes
 *
 *     columns(x, y) = sum of v(j) g(x, y + j)        result = sum of u(i) columns(x + i, y)
 *
 * and likewise a minimum or a maximum over a rectangle. Other sums are regrouped so that each
 * distinct weight is applied once, and long runs along a row are taken four at a time. */
#include "lang/plan/plan.h"

#include <math.h>

enum {
    MOST_TERMS = 4096,
    FEWEST_TERMS = 4,
    WIDEST = 64,
    RUN = 4,
    FEWEST_RUNS = 2,
    COST_OF_A_PASS = 2, /* in terms: its store, and its loop */
};

#define LARGEST_WEIGHT 0x1p40 /* so that weights are exact in a double */
#define SAME_WEIGHT 5e-7      /* relative to the largest, for real weights */

typedef struct tap {
    ir_expr *expr;
    double weight;
    ir_expr *centred; /* g(x, y), or NULL if the term is not of that form */
    ir_expr *at[2];   /* its row and column, as expressions */
} tap;

typedef struct separation {
    ir_plan *plan;
    ir_stage *stage;
    bool split;
} separation;

static bool is_scaled(const ir_expr *expr)
{
    return expr->op == IR_MULTIPLY && ks_ir_is_constant(expr->args[1]);
}

/* Lists the terms of a tree of one operation. False if there are too many. */
static bool flatten(ir_unit *unit, ir_expr *expr, ir_op op, double weight, ir_list *taps)
{
    if (taps->count > MOST_TERMS || !(fabs(weight) < LARGEST_WEIGHT))
        return false;
    if (op == IR_ADD && is_scaled(expr)) {
        const ir_scalar factor = expr->args[1]->value;
        return flatten(unit, expr->args[0], op,
                       weight * (expr->kind == IR_EXACT ? (double)factor.integer : factor.real),
                       taps);
    }
    if (expr->reads_data && (expr->op == op || (op == IR_ADD && expr->op == IR_SUBTRACT)))
        return flatten(unit, expr->args[0], op, weight, taps) &&
               flatten(unit, expr->args[1], op, expr->op == op ? weight : -weight, taps);
    tap *added = IR_NEW(unit, tap, 1);
    *added = (tap){expr, weight};
    ks_list_add(unit, taps, added);
    return true;
}

static bool is_shift_of(const ir_expr *expr, const ir_expr *index)
{
    if (expr->op != IR_CLAMP || expr->args[1] != index->extent)
        return expr == index;
    const ir_expr *moved = expr->args[0];
    return moved->op == IR_ADD && moved->args[0] == index && ks_ir_is_constant(moved->args[1]) &&
           ks_range_within(moved->args[1]->range, ks_type_range(IR_I16));
}

/* Succeeds if the expression reaches each of y and x through one shift only. */
static bool find_shifts(const ir_stage *stage, ir_expr *expr, ir_expr *at[], int *budget)
{
    if (--*budget < 0 || expr->op == IR_RESULT)
        return false;
    for (int axis = 0; axis < 2; axis++) {
        if (is_shift_of(expr, stage->index[IR_Y + axis])) {
            at[axis] = at[axis] ? at[axis] : expr;
            return at[axis] == expr;
        }
    }
    for (int i = 0; expr->free_count && i < expr->count; i++)
        if (!find_shifts(stage, expr->args[i], at, budget))
            return false;
    return expr->op != IR_VARIABLE;
}

static ir_expr *moved_to(ir_unit *unit, ir_expr *expr, ir_expr *const from[], ir_expr *const to[])
{
    ir_rewriter rewriter = {unit};
    for (int axis = 0; axis < 2; axis++)
        ks_ir_replace(&rewriter,
                      from[axis]->op == IR_CLAMP ? from[axis]->args[0]->args[0] : from[axis],
                      to[axis]);
    for (int axis = 0; axis < 2; axis++)
        ks_ir_replace(&rewriter, from[axis], to[axis]);
    return ks_ir_rewrite(&rewriter, expr);
}

static ir_expr *scaled(ir_unit *unit, ir_expr *expr, double weight)
{
    return ks_ir_binary(unit, IR_MULTIPLY, expr,
                        expr->kind == IR_EXACT ? ks_ir_integer(unit, (ir_integer)weight)
                                               : ks_ir_real(unit, expr->kind, weight));
}

static ir_expr *combined(ir_unit *unit, ir_op op, ir_expr *const items[], int count)
{
    if (count <= 1)
        return count ? items[0] : NULL;
    ir_expr *first = combined(unit, op, items, count / 2);
    return ks_ir_binary(unit, op, first, combined(unit, op, items + count / 2, count - count / 2));
}

/* What is added, less what is subtracted; terms of one weight are summed before they are scaled. */
static ir_expr *regrouped(ir_unit *unit, ir_op op, const tap taps[], int count)
{
    ir_list sides[2] = {0};
    bool *taken = IR_NEW(unit, bool, count);
    for (int i = 0; i < count; i++) {
        ir_list alike = {0};
        for (int n = i; !taken[i] && n < count; n++)
            if (taps[n].weight == taps[i].weight)
                ks_list_add(unit, &alike, taps[n].expr);
        for (int n = i; alike.count && n < count; n++)
            taken[n] |= taps[n].weight == taps[i].weight;
        if (alike.count && taps[i].weight != 0)
            ks_list_add(unit, &sides[taps[i].weight < 0],
                        scaled(unit, combined(unit, op, (ir_expr **)alike.items, alike.count),
                               fabs(taps[i].weight)));
    }
    ir_expr *added = combined(unit, op, (ir_expr **)sides[0].items, sides[0].count);
    ir_expr *subtracted = combined(unit, op, (ir_expr **)sides[1].items, sides[1].count);
    added = added ? added : ks_ir_identity(unit, IR_ADD, taps[0].expr);
    return subtracted ? ks_ir_binary(unit, IR_SUBTRACT, added, subtracted) : added;
}

/* The weights of the taps that share one g. */
typedef struct grid {
    ir_list lines[2]; /* the distinct rows, and columns */
    double weights[WIDEST][WIDEST];
    double factors[2][WIDEST];
    int taps;
} grid;

static bool fill_grid(ir_unit *unit, ir_op op, const ir_list *taps, const ir_expr *centred, grid *g)
{
    for (int i = 0; i < taps->count; i++) {
        const tap *one = taps->items[i];
        if (one->centred != centred)
            continue;
        int place[2];
        for (int axis = 0; axis < 2; axis++) {
            if (ks_list_find(&g->lines[axis], one->at[axis]) < 0)
                ks_list_add(unit, &g->lines[axis], one->at[axis]);
            place[axis] = ks_list_find(&g->lines[axis], one->at[axis]);
        }
        if (place[0] >= WIDEST || place[1] >= WIDEST)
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
static bool split(separation *state, ir_op op, const ir_list *taps, ir_expr *centred, tap result[],
                  int *count)
{
    ir_unit *unit = state->plan->unit;
    ir_expr **index = state->stage->index + IR_Y;
    grid *g = IR_NEW(unit, grid, 1);
    if (!fill_grid(unit, op, taps, centred, g) || !factorise(g, centred->kind == IR_EXACT))
        return false;
    tap *column = IR_NEW(unit, tap, WIDEST);
    for (int row = 0; row < g->lines[0].count; row++)
        column[row] =
            (tap){moved_to(unit, centred, index, (ir_expr *[]){g->lines[0].items[row], index[1]}),
                  g->factors[0][row]};
    ir_expr *sum = regrouped(unit, op, column, g->lines[0].count);
    ir_stage *columns = ks_ir_generate(unit, "columns", 2, index, &sum, 1);
    columns->position = state->stage->position;
    for (int i = 0; i < g->lines[1].count; i++)
        result[(*count)++] = (tap){
            ks_ir_load(unit, columns, 0, (ir_expr *[]){index[0], index[0], g->lines[1].items[i]}),
            g->factors[1][i]};
    ks_plan_explain(
        state->plan, state->stage,
        "a window of %d terms is separable: %d down the columns, then %d along the rows", g->taps,
        g->lines[0].count, g->lines[1].count);
    return state->split = true;
}

static int column_of(const tap *one)
{
    return one->at[1]->op == IR_CLAMP ? (int)one->at[1]->args[0]->args[1]->value.integer : 0;
}

/* Finds taps like `first` at the next columns away from x, and takes them if `takes`. */
static bool starts_run(tap taps[], int count, const tap *first, int direction, bool takes)
{
    int found = 0;
    for (int step = 1; step == found + 1 && step < RUN; step++) {
        for (tap *other = taps; other < taps + count && found < step; other++) {
            if (other->centred != first->centred || other->at[0] != first->at[0] ||
                other->weight != first->weight ||
                column_of(other) != column_of(first) + direction * step)
                continue;
            found++;
            if (takes)
                *other = (tap){other->expr};
        }
    }
    return found == RUN - 1;
}

/* run(x) = g(x) + ... + g(x + 3) serves the taps right of x, and its mirror image those left of x:
 * past an edge, each is then what its repeated edge says. */
static bool take_runs(separation *state, tap taps[], int count, int direction)
{
    ir_unit *unit = state->plan->unit;
    ir_stage *stage = state->stage;
    ir_expr **index = stage->index + IR_Y;
    const ir_expr *chosen = NULL;
    int starts = 0;
    for (const tap *one = taps; one < taps + count; one++) {
        if (one->centred && (!chosen || one->centred == chosen) && one->at[0] == index[0] &&
            direction * column_of(one) >= 0 && starts_run(taps, count, one, direction, false)) {
            chosen = one->centred;
            starts++;
        }
    }
    ir_stage *runs = NULL;
    for (int column = 0; starts > RUN * FEWEST_RUNS && column < WIDEST; column++) {
        for (tap *one = taps; one < taps + count; one++) {
            if (one->centred != chosen || one->at[0] != index[0] ||
                column_of(one) != direction * column ||
                !starts_run(taps, count, one, direction, false))
                continue;
            ir_expr *terms[RUN];
            for (int step = 0; !runs && step < RUN; step++) {
                ir_expr *x = ks_ir_with(unit, IR_ADD, index[1], direction * step);
                terms[step] = moved_to(
                    unit, one->centred, index,
                    (ir_expr *[]){index[0], ks_ir_binary(unit, IR_CLAMP, x, index[1]->extent)});
            }
            if (!runs) {
                ir_expr *sum = combined(unit, IR_ADD, terms, RUN);
                runs = ks_ir_generate(unit, "runs", stage->rank,
                                      stage->index + IR_AXES - stage->rank, &sum, 1);
                runs->is_hoisted = true;
                ks_plan_explain(state->plan, stage, "a long sum along a row is taken in runs of %d",
                                RUN);
            }
            starts_run(taps, count, one, direction, true);
            *one = (tap){ks_ir_load(unit, runs, 0, (ir_expr *[]){index[0], index[0], one->at[1]}),
                         one->weight};
        }
    }
    return runs != NULL;
}

static void centre_taps(const separation *state, const ir_list *taps)
{
    ir_stage *stage = state->stage;
    for (int i = 0; i < taps->count; i++) {
        tap *one = taps->items[i];
        int budget = 256;
        one->at[0] = stage->rank == 1 ? stage->index[IR_Y] : NULL;
        if (one->expr->reads_data && find_shifts(stage, one->expr, one->at, &budget) &&
            one->at[0] && one->at[1])
            one->centred = moved_to(state->plan->unit, one->expr, one->at, stage->index + IR_Y);
    }
}

static int count_alike(const ir_list *taps, const ir_expr *centred)
{
    int count = 0;
    for (int i = 0; centred && i < taps->count; i++)
        count += ((const tap *)taps->items[i])->centred == centred;
    return count;
}

static ir_expr *separate_tree(ir_rewriter *rewriter, ir_expr *expr)
{
    ir_unit *unit = rewriter->unit;
    separation *state = rewriter->user;
    const ir_op op = expr->op == IR_SUBTRACT ? IR_ADD : expr->op;
    ir_list taps = {0};
    if (!expr->reads_data || (op != IR_ADD && op != IR_MIN && op != IR_MAX) ||
        !flatten(unit, expr, op, 1, &taps) || taps.count < FEWEST_TERMS)
        return NULL;
    centre_taps(state, &taps);
    tap *result = IR_NEW(unit, tap, taps.count);
    int count = 0;
    ir_map verdicts = {0}; /* g, mapped to itself if it was split */
    bool any = false;
    for (int i = 0; i < taps.count; i++) {
        const tap *one = taps.items[i];
        if (count_alike(&taps, one->centred) > FEWEST_TERMS && !ks_map_get(&verdicts, one->centred))
            ks_map_put(unit, &verdicts, one->centred,
                       split(state, op, &taps, one->centred, result, &count) ? one->centred : expr);
        if (one->centred && ks_map_get(&verdicts, one->centred) == one->centred)
            any = true;
        else
            result[count++] = (tap){ks_ir_rewrite(rewriter, one->expr),
                                    one->weight,
                                    one->centred,
                                    {one->at[0], one->at[1]}};
    }
    const bool in_runs = op == IR_ADD && count <= 2 * WIDEST && state->plan->target != IR_FOR_GL &&
                         state->plan->options.fuse;
    for (int direction = -1; in_runs && direction <= 1; direction += 2)
        any |= take_runs(state, result, count, direction);
    /* Regrouping a sorting network would undo its sharing, and regrouping reals their rounding. */
    return any || (op == IR_ADD && expr->kind == IR_EXACT && count <= 4 * WIDEST)
               ? regrouped(unit, op, result, count)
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
