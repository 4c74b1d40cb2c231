/* Gives a stage of its own to what would otherwise be computed again and again, or by one thread:
 * a fold over a whole array, each row of such a fold, a table of sines or exponentials, and the
 * conversion to reals of the integers that a window slides over. */
#include "lang/plan/plan.h"

enum {
    WORTH_A_STAGE = 2048, /* operations */
    MIN_REUSE = 16,
    MIN_TAPS = 9,
    MIN_SHUFFLES = 3,
};

typedef struct hoisting {
    ir_plan *plan;
    const ir_stage *stage;
    ir_map stored; /* what has been hoisted already */
} hoisting;

static double places_of(const ir_expr *expr)
{
    double places = 1;
    for (int i = 0; i < expr->free_count; i++)
        places *= expr->free[i]->extent ? ks_ir_typical(expr->free[i]->extent) : 1e30;
    return places;
}

static bool is_worth_hoisting(const hoisting *state, ir_expr *expr)
{
    const double uses = ks_plan_evaluations(state->stage) * ks_plan_repeats(state->stage, expr);
    if (ks_ops[expr->op].is_transcendental)
        return expr->free_count && places_of(expr) * MIN_REUSE <= uses;
    if (expr->op != IR_RESULT || expr->args[0]->free_count > 1)
        return false;
    const double work =
        ks_plan_cost(state->plan, &(ir_stage){IR_GENERATE, .slots = 1, .values = &expr}, false);
    const bool inside_a_fold = ks_plan_repeats(state->stage, expr) > 1;
    return places_of(expr) * 2 <= uses || (inside_a_fold && work >= WORTH_A_STAGE);
}

/* All results of a fold go together. */
static ir_expr **store_results(hoisting *state, ir_expr *expr)
{
    ir_unit *unit = state->plan->unit;
    const bool folds = expr->op == IR_RESULT;
    const ir_loop loop = folds ? ks_ir_loop_of(expr->args[0]) : (ir_loop){.size = 1};
    ir_expr **results = IR_NEW(unit, ir_expr *, loop.size);
    for (int slot = 0; slot < loop.size; slot++)
        results[slot] = !folds
                            ? expr
                            : ks_ir_intern(unit, &(ir_expr){IR_RESULT, loop.totals[slot]->kind,
                                                            loop.totals[slot]->range, .slot = slot,
                                                            .count = 1, .args = expr->args});
    unit->position = expr->position;
    if (!ks_ir_store(unit, folds ? "fold" : "table", results, loop.size) ||
        results[0]->op != IR_LOAD)
        return NULL;
    ir_stage *stage = results[0]->stage;
    stage->is_hoisted = true;
    ks_plan_hoist(state->plan, stage);
    return results;
}

static ir_expr *hoist_node(ir_rewriter *rewriter, ir_expr *expr)
{
    hoisting *state = rewriter->user;
    const ir_expr *key = expr->op == IR_RESULT ? expr->args[0] : expr;
    ir_expr **results = ks_map_get(&state->stored, key);
    if (!results && is_worth_hoisting(state, expr) && (results = store_results(state, expr)))
        ks_map_put(rewriter->unit, &state->stored, key, results);
    return results ? ks_ir_rewrite(rewriter, results[expr->op == IR_RESULT ? expr->slot : 0])
                   : NULL;
}

void ks_plan_hoist(ir_plan *plan, ir_stage *stage)
{
    hoisting state = {plan, stage};
    ks_ir_rewrite_stage(&(ir_rewriter){plan->unit, .before = hoist_node, .user = &state}, stage);
}

static ir_expr *load_converted(ir_rewriter *rewriter, ir_expr *expr)
{
    ir_unit *unit = rewriter->unit;
    hoisting *state = rewriter->user;
    const ir_expr *load = expr->op == IR_CONVERT ? expr->args[0] : NULL;
    if (!load || load->op != IR_LOAD || load->kind != IR_EXACT || load->stage->rank != 2 ||
        ks_plan_repeats(state->stage, load) < MIN_TAPS || load->args[IR_X]->reads_data ||
        load->args[IR_Y]->reads_data)
        return NULL;
    ir_stage *source = load->stage;
    for (int axis = 0; axis < IR_AXES; axis++)
        if (source->extent[axis] != state->stage->extent[axis])
            return NULL;
    ir_expr *real = ks_ir_convert(unit, ks_ir_load_in_place(unit, source, load->slot), expr->kind,
                                  IR_ANY_RANGE);
    if (!ks_map_get(&state->stored, real)) {
        ir_stage *reals = ks_ir_generate(unit, "reals", 2, source->index + IR_Y, &real, 1);
        reals->is_hoisted = true;
        ks_map_put(unit, &state->stored, real, reals);
    }
    return ks_ir_load(unit, ks_map_get(&state->stored, real), 0, load->args);
}

void ks_plan_convert_once(ir_plan *plan, ir_stage *stage)
{
    hoisting state = {plan, stage};
    if (stage->kind == IR_GENERATE)
        ks_ir_rewrite_stage(&(ir_rewriter){plan->unit, .after = load_converted, .user = &state},
                            stage);
}

static bool is_interleaved_window(const ir_stage *stage, const ir_expr *load)
{
    if (load->op != IR_LOAD || !load->stage->buffer || load->stage->slots == 1 ||
        load->stage->rank != 2)
        return false;
    bool slides = true;
    for (int axis = IR_Y; slides && axis <= IR_X; axis++) {
        const ir_expr *at =
            load->args[axis]->op == IR_CLAMP ? load->args[axis]->args[0] : load->args[axis];
        ir_integer slope;
        slides = load->stage->extent[axis] == stage->extent[axis] && !at->reads_data &&
                 ks_ir_slope(at, stage->index[axis], &slope) && slope == 1;
    }
    return slides;
}

static ir_expr *load_from_planes(ir_rewriter *rewriter, ir_expr *expr)
{
    const hoisting *state = rewriter->user;
    ir_stage *planes =
        is_interleaved_window(state->stage, expr) ? ks_map_get(&state->stored, expr->stage) : NULL;
    return planes ? ks_ir_load(rewriter->unit, planes, expr->slot,
                               ks_ir_rewrite_all(rewriter, expr->args, IR_AXES))
                  : NULL;
}

/* Each load of one channel takes a shuffle, so a window's are done once, into rings of planes. */
void ks_plan_deinterleave(ir_plan *plan, ir_stage *stage)
{
    ir_unit *unit = plan->unit;
    hoisting state = {plan, stage};
    const ir_list nodes = ks_ir_body(unit, stage);
    double loads = 0;
    for (int i = 0; stage->kind == IR_GENERATE && i < nodes.count; i++) {
        ir_stage *source = ((const ir_expr *)nodes.items[i])->stage;
        if (!is_interleaved_window(stage, nodes.items[i]))
            continue;
        loads += ks_plan_repeats(stage, nodes.items[i]) / source->slots;
        if (loads < MIN_SHUFFLES || ks_map_get(&state.stored, source))
            continue;
        ir_expr *channels[KS_MAX_CHANNELS];
        for (int slot = 0; slot < source->slots; slot++)
            channels[slot] = ks_ir_load_in_place(unit, source, slot);
        ir_stage *planes =
            ks_ir_generate(unit, "planes", 2, source->index + IR_Y, channels, source->slots);
        planes->is_hoisted = true;
        ks_map_put(unit, &state.stored, source, planes);
    }
    if (state.stored.count)
        ks_ir_rewrite_stage(&(ir_rewriter){unit, .before = load_from_planes, .user = &state},
                            stage);
}
