/* Every rewrite, in the order that they run. With KASANE_VERIFY_IR set, as in the tests, the IR is
 * verified after each. */
#include "lang/plan/plan.h"

#include <stdlib.h>

enum {
    C = 1 << IR_FOR_C,
    MEX = 1 << IR_FOR_MEX,
    GL = 1 << IR_FOR_GL,
};

typedef struct rewrite {
    const char *name;
    unsigned targets;
    ks_program_options needs;                         /* the switches that must be on */
    void (*of_stage)(ir_plan *plan, ir_stage *stage); /* for each stage, producers first */
    void (*of_program)(ir_plan *plan);                /* when all stages have had theirs */
} rewrite;

/* A long scatter of singles is summed in doubles. OpenGL sums it in wider integers instead. */
static void sum_in_singles(ir_plan *plan, ir_stage *scatter)
{
    ir_unit *unit = plan->unit;
    if (scatter->kind != IR_SCATTER || scatter->held[0]->kind != IR_DOUBLE || unit->declares_double)
        return;
    ir_expr *term = scatter->values[0];
    scatter->values[0] =
        term->op == IR_CONVERT ? term->args[0] : ks_ir_convert(unit, term, IR_SINGLE, IR_ANY_RANGE);
    scatter->starts[0] = ks_ir_real(unit, IR_SINGLE, 0);
    scatter->held = IR_NEW(unit, ir_expr *, 1);
    scatter->held[0] = ks_ir_variable(unit, IR_SINGLE, IR_ANY_RANGE);
}

static const rewrite rewrites[] = {
    {"summing in singles", GL, .of_stage = sum_in_singles},
    {"gathering", C | MEX | GL, {.fuse = true}, ks_plan_gather},
    {"using SAD", C | MEX, {.sad = true, .simd = true, .narrow = true}, ks_plan_use_sad},
    {"deinterleaving", C, {.windows = true, .fuse = true}, ks_plan_deinterleave},
    {"converting once", C | MEX, {.windows = true, .fuse = true}, ks_plan_convert_once},
    {"unrolling and separating", C | MEX | GL, {.windows = true}, ks_plan_unroll},
    {"hoisting", C | MEX | GL, .of_stage = ks_plan_hoist},
    {"inlining", C | MEX | GL, .of_program = ks_plan_inline},
};

static bool applies(const ir_plan *plan, const rewrite *step)
{
    const ks_program_options *needs = &step->needs;
    const ks_program_options *has = &plan->options;
    return step->targets & 1u << plan->target && needs->windows <= has->windows &&
           needs->fuse <= has->fuse && needs->narrow <= has->narrow && needs->simd <= has->simd &&
           needs->sad <= has->sad;
}

void ks_plan_verify(ir_plan *plan, const ir_list *stages, const char *after)
{
    for (int i = 0; i < stages->count && getenv("KASANE_VERIFY_IR"); i++) {
        const ir_stage *stage = stages->items[i];
        const char *fault = ks_ir_verify(plan->unit, stage, &plan->verified);
        if (!fault)
            continue;
        plan->unit->position = stage->position;
        ks_unit_error(plan->unit, "a fault of the compiler, after %s: %s", after, fault);
    }
}

void ks_plan_rewrite_stage(ir_plan *plan, ir_stage *stage)
{
    const ir_list alone = {(void *[]){stage}, 1};
    ks_plan_verify(plan, &alone, "copying");
    for (const rewrite *step = rewrites; step < rewrites + KS_COUNT(rewrites); step++) {
        if (!step->of_stage || !applies(plan, step))
            continue;
        step->of_stage(plan, stage);
        ks_plan_verify(plan, &alone, step->name);
    }
}

void ks_plan_rewrite_program(ir_plan *plan)
{
    plan->stages = ks_ir_order(plan->unit, &plan->ports);
    for (const rewrite *step = rewrites; step < rewrites + KS_COUNT(rewrites); step++) {
        if (!step->of_program || !applies(plan, step))
            continue;
        step->of_program(plan);
        plan->stages = ks_ir_order(plan->unit, &plan->ports);
        ks_plan_verify(plan, &plan->stages, step->name);
    }
}
