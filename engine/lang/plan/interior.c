/* A stage's values in the interior of a row, where they are simpler than near its ends: no index
 * needs clamping, and no test for an edge holds.
 *
 * Values that depend on x % 2 or x / 2, as those of a Bayer pattern do, are written out for each
 * phase of their period: with x = 2 j and x = 2 j + 1, the remainders are constants. A lane then
 * computes one period, and reads a word where it would have read every other sample. Rows have
 * phases likewise, and each gets a loop of its own. */
#include "lang/plan/plan.h"

enum {
    WIDEST_BORDER = 4096,
    NEAR_AN_END = 16, /* columns, for a comparison to count as a test for an edge */
    MIN_LANES = 32,   /* that the shuffles of support/loads.c.in take */
    MIN_TAPS = 8,
    MAX_NODES = 2400, /* of all phases together */
};

typedef struct phasing {
    ir_plan *plan;
    const ir_placed *placed;
    ir_interior *interior;
    const ir_row_phase *phase;
} phasing;

/* An index that is slope * x + rest. */
typedef struct ramp {
    ir_integer slope;
    ir_range rest;
} ramp;

static bool find_ramp(const phasing *state, ir_expr *index, ramp *found)
{
    ir_unit *unit = state->plan->unit;
    ir_expr *x = state->phase->x;
    if (index->kind != IR_EXACT || !ks_ir_slope(index, x, &found->slope) || found->slope <= 0)
        return false;
    found->rest = ks_ir_substitute(unit, index, x, ks_ir_integer(unit, 0))->range;
    return ks_range_within(found->rest, (ir_range){-WIDEST_BORDER, WIDEST_BORDER});
}

/* These two narrow the interior. */
static void keep_at_least(const phasing *state, ramp index, ir_integer least)
{
    const ir_integer first = (least - index.rest.low + index.slope - 1) / index.slope;
    if (first > state->interior->first)
        state->interior->first = first;
}

static void keep_below(const phasing *state, ramp index, ir_expr *limit)
{
    ir_unit *unit = state->plan->unit;
    ir_expr *span = ks_ir_with(unit, IR_ADD, limit, index.slope - 1 - index.rest.high);
    ir_expr *end = ks_ir_with(unit, IR_DIVIDE, ks_ir_with(unit, IR_MAX, span, 0), index.slope);
    state->interior->end = ks_ir_binary(unit, IR_MIN, state->interior->end, end);
}

static double reach_of(const phasing *state, ramp index)
{
    return (double)index.slope * ks_ir_typical(state->phase->x->extent);
}

/* Not if that would leave less than half of the row. */
static ir_expr *drop_clamp(const phasing *state, ir_expr *clamp)
{
    ramp index;
    if (!find_ramp(state, clamp->args[0], &index))
        return NULL;
    const double half = reach_of(state, index) / 2;
    if ((double)-index.rest.low > half ||
        (double)index.rest.high + half > ks_ir_typical(clamp->args[1]))
        return NULL;
    keep_at_least(state, index, 0);
    keep_below(state, index, clamp->args[1]);
    return clamp->args[0];
}

/* Such as x == 0, or x < width - 2. */
static ir_expr *decide_edge_test(const phasing *state, ir_expr *test)
{
    const int moving = !ks_ir_uses(test->args[0], state->phase->x);
    ir_expr *edge = test->args[!moving];
    ramp index;
    if (test->reads_data || edge->free_count || !find_ramp(state, test->args[moving], &index) ||
        !ks_range_within(edge->range, ks_type_range(IR_I32)))
        return NULL;
    const bool is_left = edge->range.high - index.rest.low <= NEAR_AN_END;
    if (is_left)
        keep_at_least(state, index, edge->range.high + 1);
    else if (ks_ir_typical(edge) - (double)index.rest.high >= reach_of(state, index) - NEAR_AN_END)
        keep_below(state, index, edge);
    else
        return NULL;
    return ks_ir_integer(state->plan->unit, test->op != IR_EQUAL && is_left == moving);
}

/* The m of index / m, index % m or index & (m - 1); else 0. */
static int modulus_of(const ir_expr *node)
{
    const bool masks = node->op == IR_AND;
    if ((!masks && node->op != IR_DIVIDE && node->op != IR_REMAINDER) || node->kind != IR_EXACT ||
        node->reads_data || !ks_ir_is_constant(node->args[1]))
        return 0;
    const ir_integer modulus = node->args[1]->value.integer + masks;
    return modulus == 2 || modulus == IR_LONGEST_PERIOD ? (int)modulus : 0;
}

/* (m q + r) / m = q + r / m, and (m q + r) % m = r % m, if neither index is negative. */
static ir_expr *remove_periods(const phasing *state, ir_expr *node, int modulus)
{
    ir_unit *unit = state->plan->unit;
    ir_expr *rest = node->args[0];
    ir_expr *whole = ks_ir_integer(unit, 0);
    ir_expr *const counters[] = {state->phase->x, state->phase->y};
    for (int i = 0; i < KS_COUNT(counters); i++) {
        ir_integer slope;
        if (!ks_ir_slope(rest, counters[i], &slope) || slope % modulus)
            continue;
        rest = ks_ir_substitute(unit, rest, counters[i], ks_ir_integer(unit, 0));
        whole = ks_ir_binary(unit, IR_ADD, whole,
                             ks_ir_with(unit, IR_MULTIPLY, counters[i], slope / modulus));
    }
    if (rest == node->args[0] || !ks_range_within(rest->range, ks_type_range(IR_I32)))
        return NULL;
    if (node->op != IR_AND && node->args[0]->range.low < 0) {
        ramp index;
        if (!find_ramp(state, node->args[0], &index) || index.rest.low < -NEAR_AN_END)
            return NULL;
        keep_at_least(state, index, 0);
    }
    const ir_integer borrowed = rest->range.low < 0 ? (modulus - 1 - rest->range.low) / modulus : 0;
    rest = ks_ir_with(unit, IR_ADD, rest, borrowed * modulus);
    ir_expr *reduced = ks_ir_binary(unit, node->op, rest, node->args[1]);
    if (node->op != IR_DIVIDE)
        return reduced;
    return ks_ir_binary(unit, IR_ADD, whole, ks_ir_with(unit, IR_ADD, reduced, -borrowed));
}

static bool reads_words(const ir_plan *plan, const ir_expr *load, ir_integer step)
{
    return load->stage->kind != IR_TABLE && ks_plan_channels(plan, load->stage) == 1 &&
           ks_type_packs(ks_plan_stored_type(plan, load->stage, load->slot), step);
}

/* Compilers shuffle every other sample together, only to widen them again. */
static ir_expr *widen_to_word(const phasing *state, ir_expr *load)
{
    ir_unit *unit = state->plan->unit;
    ramp index;
    if (state->placed->lanes == 1 || !find_ramp(state, load->args[IR_X], &index) ||
        !reads_words(state->plan, load, index.slope))
        return load;
    keep_below(state, index, ks_ir_with(unit, IR_ADD, load->stage->extent[IR_X], 1 - index.slope));
    int *bytes = IR_NEW(unit, int, 1);
    *bytes =
        (int)index.slope * ks_type_bytes(ks_plan_stored_type(state->plan, load->stage, load->slot));
    ks_map_put(unit, &state->interior->word_loads, load, bytes);
    return load;
}

/* A choice between two rows, as at a mirrored edge, is made once for all lanes. */
static ir_expr *choose_row(const phasing *state, const ir_expr *select)
{
    ir_unit *unit = state->plan->unit;
    ir_expr *condition = select->args[0];
    const ir_expr *a = select->args[1];
    const ir_expr *b = select->args[2];
    if (ks_ir_uses(condition, state->phase->x) || condition->reads_data || a->op != IR_LOAD ||
        b->op != IR_LOAD || a->stage != b->stage || a->slot != b->slot ||
        a->args[IR_Z] != b->args[IR_Z] || a->args[IR_X] != b->args[IR_X])
        return NULL;
    ir_expr *y = ks_ir_select(unit, condition, a->args[IR_Y], b->args[IR_Y]);
    ir_expr *at[] = {a->args[IR_Z], y, a->args[IR_X]};
    ir_expr *load = ks_ir_load(unit, a->stage, a->slot, at);
    return load->op == IR_LOAD ? widen_to_word(state, load) : load;
}

static ir_expr *simplify_inside(ir_rewriter *rewriter, ir_expr *expr)
{
    const phasing *state = rewriter->user;
    if (expr->op == IR_CLAMP)
        return drop_clamp(state, expr);
    if (expr->op == IR_LOAD)
        return widen_to_word(state, expr);
    if (expr->op == IR_SELECT)
        return choose_row(state, expr);
    if (ks_ops[expr->op].compares)
        return decide_edge_test(state, expr);
    return modulus_of(expr) ? remove_periods(state, expr, modulus_of(expr)) : NULL;
}

static int period_along(const ir_list *nodes, const ir_expr *variable)
{
    int period = 1;
    for (int i = 0; i < nodes->count; i++) {
        const ir_expr *node = nodes->items[i];
        const int modulus = modulus_of(node);
        while (modulus && ks_slope_through_clamps(node->args[0], variable) * period % modulus)
            period *= 2;
    }
    return period;
}

/* Phases turn adjacent loads into strided ones, which are fast only as words. */
static bool loads_suit(const ir_plan *plan, const ir_list *nodes, const ir_expr *x, int period)
{
    for (int i = 0; i < nodes->count; i++) {
        const ir_expr *load = nodes->items[i];
        const ir_integer slope =
            load->op == IR_LOAD ? ks_slope_through_clamps(load->args[IR_X], x) : 0;
        if (slope && !reads_words(plan, load, slope * period))
            return false;
    }
    return true;
}

/* A window that adds bytes up in 16 bits is best taken in pairs too: the halves of a word need no
 * shuffles to widen or to narrow, and the two columns share their loads. */
static bool widens_bytes(const ir_plan *plan, const ir_stage *stage, const ir_list *nodes)
{
    int loads = 0;
    for (int i = 0; i < nodes->count; i++) {
        const ir_expr *node = nodes->items[i];
        const bool computes = node->reads_data && ks_ops[node->op].is_arithmetic;
        if (node->op == IR_FOLD || (computes && ks_type_bytes(ks_plan_work_type(plan, node)) != 2))
            return false;
        if (node->op != IR_LOAD)
            continue;
        if (node->args[IR_X]->reads_data ||
            ks_plan_stored_type(plan, node->stage, node->slot) != IR_U8)
            return false;
        loads++;
    }
    return loads >= MIN_TAPS && stage->slots == 1 && ks_plan_stored_type(plan, stage, 0) == IR_U8;
}

static void choose_periods(const phasing *state, ir_expr *const values[])
{
    const ir_stage *stage = state->placed->stage;
    const ir_list nodes = ks_ir_nodes(state->plan->unit, values, stage->slots);
    const ir_expr *x = stage->index[IR_X];
    const int columns =
        ks_max(period_along(&nodes, x), widens_bytes(state->plan, stage, &nodes) ? 2 : 1);
    const int rows = period_along(&nodes, stage->index[IR_Y]);
    const int lanes =
        ks_max(state->placed->lanes / columns, ks_min(state->placed->lanes, MIN_LANES));
    const bool fits = ks_ir_typical(x->extent) >= lanes * (columns + 1);
    if (fits && nodes.count * columns <= MAX_NODES && loads_suit(state->plan, &nodes, x, columns)) {
        state->interior->columns = columns;
        state->interior->lanes = lanes;
    }
    if (nodes.count * state->interior->columns * rows <= MAX_NODES)
        state->interior->rows = rows;
}

static ir_expr *at_phase(ir_unit *unit, ir_expr *counter, int period, int phase)
{
    return ks_ir_with(unit, IR_ADD, ks_ir_with(unit, IR_MULTIPLY, counter, period), phase);
}

ir_interior *ks_plan_interior(ir_plan *plan, const ir_placed *placed, ir_expr *const values[])
{
    ir_unit *unit = plan->unit;
    const ir_stage *stage = placed->stage;
    ir_interior *interior = IR_NEW(unit, ir_interior, 1);
    *interior = (ir_interior){.rows = 1, .columns = 1, .lanes = placed->lanes};
    phasing state = {plan, placed, interior};
    if (plan->options.windows && placed->lanes > 1)
        choose_periods(&state, values);
    const int rows = interior->rows;
    const int columns = interior->columns;
    if (rows * columns > 1)
        ks_plan_explain(plan, stage, "written out for each place in a period of %dx%d", columns,
                        rows);
    ir_expr *across = interior->end = ks_ir_with(unit, IR_DIVIDE, stage->extent[IR_X], columns);
    ir_expr *down =
        ks_ir_with(unit, IR_DIVIDE, ks_ir_with(unit, IR_ADD, stage->extent[IR_Y], rows - 1), rows);
    for (int row = 0; row < rows; row++) {
        ir_row_phase *phase = &interior->phases[row];
        phase->x = ks_ir_index(unit, across);
        phase->y = rows > 1 ? ks_ir_index(unit, down) : stage->index[IR_Y];
        state.phase = phase;
        for (int column = 0; column < columns; column++) {
            ir_rewriter rewriter = {unit, .after = plan->options.windows ? simplify_inside : NULL,
                                    .user = &state};
            ks_ir_replace(&rewriter, stage->index[IR_X], at_phase(unit, phase->x, columns, column));
            if (rows > 1)
                ks_ir_replace(&rewriter, stage->index[IR_Y], at_phase(unit, phase->y, rows, row));
            phase->values[column] = ks_ir_rewrite_all(&rewriter, values, stage->slots);
        }
    }
    return interior;
}
