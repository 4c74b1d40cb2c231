/* A scatter that reaches each element at most once, as out[2 x + 1] = ... and the pixels of tiles
 * do, becomes a plain stage: each element works out which step would have written it. It then needs
 * no bins, and can be vectorised and fused. */
#include "lang/plan/plan.h"

#include <math.h>

enum {
    MAX_REPEATED = 512 /* operations in a tile, all of whose elements repeat its shared work */
};

/* A target along one axis: step * outer + inner + offset, where inner < step. */
typedef struct placement {
    ir_expr *outer, *inner; /* either may be NULL */
    ir_integer step;
    ir_expr *offset;
} placement;

static bool find_placement(ir_unit *unit, ir_expr *target, placement *found)
{
    *found = (placement){.step = 1, .offset = target};
    if (target->reads_data || target->free_count > 2)
        return false;
    for (int i = 0; i < target->free_count; i++) {
        ir_expr *index = target->free[i];
        ir_integer slope;
        if (!index->extent || !ks_ir_slope(target, index, &slope) || slope < 1)
            return false;
        ir_expr **role = slope > 1 ? &found->outer : &found->inner;
        if (*role)
            return false;
        *role = index;
        found->step = slope > 1 ? slope : found->step;
        found->offset = ks_ir_substitute(unit, found->offset, index, ks_ir_integer(unit, 0));
    }
    return !found->outer || !found->inner || found->inner->range.high < found->step;
}

/* Whether the loops can be told from the targets, each from one axis. */
static bool is_invertible(ir_unit *unit, const ir_stage *scatter, placement placements[])
{
    for (int axis = 0; axis < IR_AXES; axis++)
        if (!find_placement(unit, scatter->target[axis], &placements[axis]))
            return false;
    for (int i = 0; i < scatter->loop_count; i++) {
        const ir_expr *extent = scatter->loops[i]->extent;
        int axes = 0;
        for (int axis = 0; axis < IR_AXES; axis++)
            axes += ks_ir_uses(scatter->target[axis], scatter->loops[i]);
        if (axes != !ks_ir_is(extent, 1) || extent->free_count || extent->reads_data ||
            extent->range.low < 1)
            return false;
    }
    return true;
}

static bool is_worth_gathering(ir_plan *plan, const ir_stage *scatter, const placement placements[])
{
    double repeats = 1;
    for (int axis = 0; axis < IR_AXES; axis++)
        repeats *= (double)placements[axis].step;
    repeats = fmax(repeats, ks_ir_elements(scatter) / ks_plan_evaluations(scatter));
    return repeats < 2 || repeats * (ks_plan_work(plan, scatter).operations + 1) <= MAX_REPEATED;
}

/* Gives `index` the value `step`, and returns whether its loop has such a step. */
static ir_expr *take_step(ir_rewriter *steps, ir_expr *index, ir_expr *step)
{
    ir_unit *unit = steps->unit;
    if (!index)
        return ks_ir_with(unit, IR_EQUAL, step, 0);
    ks_ir_replace(steps, index, ks_ir_binary(unit, IR_CLAMP, step, index->extent));
    return ks_ir_binary(unit, IR_LESS, step, index->extent);
}

/* Whether some step has `at` as its target. */
static ir_expr *invert(ir_rewriter *steps, const placement *target, ir_expr *at)
{
    ir_unit *unit = steps->unit;
    ir_expr *distance = ks_ir_binary(unit, IR_SUBTRACT, at, target->offset);
    ir_expr *hit = ks_ir_binary(unit, IR_AT_MOST, ks_ir_integer(unit, 0), distance);
    if (target->outer) {
        ir_expr *whole = ks_ir_with(unit, IR_DIVIDE, distance, target->step);
        hit = ks_ir_binary(unit, IR_AND, hit, take_step(steps, target->outer, whole));
        distance = ks_ir_with(unit, IR_REMAINDER, distance, target->step);
    }
    return ks_ir_binary(unit, IR_AND, hit, take_step(steps, target->inner, distance));
}

void ks_plan_gather(ir_plan *plan, ir_stage *stage)
{
    ir_unit *unit = plan->unit;
    placement placements[IR_AXES];
    if (stage->kind != IR_SCATTER || !is_invertible(unit, stage, placements) ||
        !is_worth_gathering(plan, stage, placements))
        return;
    ir_rewriter steps = {unit};
    for (int i = 0; i < stage->loop_count; i++)
        ks_ir_replace(&steps, stage->loops[i], ks_ir_integer(unit, 0));
    ir_expr *hit = ks_ir_integer(unit, 1);
    for (int axis = 0; axis < IR_AXES; axis++)
        hit =
            ks_ir_binary(unit, IR_AND, hit, invert(&steps, &placements[axis], stage->index[axis]));
    hit = ks_ir_binary(unit, IR_AND, hit, ks_ir_rewrite(&steps, stage->guard));
    ir_expr *start = stage->starts[0];
    ir_expr *term = ks_ir_rewrite(&steps, stage->values[0]);
    stage->values[0] =
        ks_ir_select(unit, hit, ks_ir_binary(unit, stage->combine, term, start), start);
    stage->kind = IR_GENERATE;
    stage->starts = NULL;
    stage->loop_count = 0;
    ks_plan_explain(plan, stage,
                    "each element is written at most once, so it is computed in place");
}
