/* Inlines a stage into its consumers where computing it again costs less than keeping it. */
#include "lang/plan/plan.h"

#include <string.h>

enum {
    STORE_COST_ON_CPU = 1, /* a ring stays in the cache */
    STORE_COST_ON_GL = 12,
    LARGEST_EXPANSION = 1500, /* nodes */
    MAX_ABSORBED = 64,        /* stages: each rewrites its consumer, which would be quadratic */
    SCALAR_BYTES = 32,        /* a scalar operation costs about what one on this many bytes does */
};

typedef struct uses {
    ir_list consumers;
    int sites;
    double evaluations;
    bool needs_storage, from_scalar_code;
} uses;

static bool same_place(const ir_expr *a, const ir_expr *b)
{
    return a->args[0] == b->args[0] && a->args[1] == b->args[1] && a->args[2] == b->args[2];
}

static void add_uses(ir_plan *plan, const ir_stage *producer, ir_stage *consumer, uses *found)
{
    const ir_list nodes = ks_ir_body(plan->unit, consumer);
    ir_list sites = {0};
    for (int i = 0; i < nodes.count; i++) {
        ir_expr *node = nodes.items[i];
        if (node->stage != producer)
            continue;
        found->needs_storage |= node->op == IR_ROW;
        bool known = node->op == IR_ROW;
        for (int n = 0; n < sites.count && !known && producer->slots > 1; n++)
            known = same_place(sites.items[n], node);
        if (known)
            continue;
        ks_list_add(plan->unit, &sites, node);
        found->evaluations += ks_plan_evaluations(consumer) * ks_plan_repeats(consumer, node);
    }
    found->sites += sites.count;
    found->needs_storage |=
        consumer->values[0]->depth + producer->values[0]->depth > IR_MAX_DEPTH / 2;
    if (sites.count) {
        ks_list_add(plan->unit, &found->consumers, consumer);
        found->from_scalar_code |=
            plan->target != IR_FOR_GL && !ks_plan_suits_lanes(plan, consumer);
    }
}

static bool is_worth_inlining(ir_plan *plan, const ir_stage *stage, const uses *found)
{
    const double times = found->evaluations / ks_ir_elements(stage);
    const int size = ks_ir_body(plan->unit, stage).count;
    if (found->needs_storage || (found->sites > 1 && found->sites * size > LARGEST_EXPANSION))
        return false;
    int store_cost = plan->target == IR_FOR_GL ? STORE_COST_ON_GL : STORE_COST_ON_CPU;
    store_cost = plan->schedule.store_cost == KS_AUTO ? store_cost : plan->schedule.store_cost;
    double bytes = 0;
    for (int slot = 0; slot < stage->slots; slot++)
        bytes += ks_type_bytes(ks_plan_stored_type(plan, stage, slot));
    const double once = ks_plan_cost(plan, stage, true);
    const bool loses_lanes = found->from_scalar_code && ks_plan_suits_lanes(plan, stage);
    const double inlined =
        times * (loses_lanes ? SCALAR_BYTES * ks_plan_cost(plan, stage, false) : once);
    const double kept =
        once + 2 * store_cost * bytes + times * (loses_lanes ? SCALAR_BYTES * stage->slots : bytes);
    return inlined <= kept;
}

static ir_expr *expand(ir_rewriter *rewriter, ir_expr *expr)
{
    ir_map *sites = rewriter->user;
    ir_unit *unit = rewriter->unit;
    ir_stage *stage = expr->stage;
    if (expr->op != IR_LOAD || !ks_map_get(sites, stage))
        return NULL;
    /* One rewriter serves all slots of a place, so that they share their folds. */
    const ir_expr *place =
        ks_ir_intern(unit, &(ir_expr){IR_ROW, .count = IR_AXES, .args = expr->args});
    ir_rewriter *there = ks_map_get(sites, place);
    if (!there) {
        there = IR_NEW(unit, ir_rewriter, 1);
        there->unit = unit;
        for (int axis = 0; axis < IR_AXES; axis++)
            ks_ir_replace(there, stage->index[axis], expr->args[axis]);
        ks_map_put(unit, sites, place, there);
    }
    return ks_ir_rewrite(there, stage->values[expr->slot]);
}

static void inline_stage(ir_plan *plan, ir_stage *stage, const uses *found)
{
    for (int i = 0; i < found->consumers.count; i++) {
        ir_map sites = {0};
        ks_map_put(plan->unit, &sites, stage, stage);
        ks_ir_rewrite_stage(&(ir_rewriter){plan->unit, .after = expand, .user = &sites},
                            found->consumers.items[i]);
    }
    const ir_stage *first = found->consumers.items[0];
    ks_plan_explain(plan, stage,
                    "inlined into %s, as computing it %.3g times costs less than keeping it",
                    first->name, found->evaluations / ks_ir_elements(stage));
}

/* Without fusion, an output still absorbs the stage that it merely copies. */
static bool is_only_copied(const uses *found, ir_map *absorbed)
{
    const ir_stage *consumer = found->consumers.items[0];
    return found->sites == 1 && consumer->buffer && !ks_map_get(absorbed, consumer);
}

static bool can_absorb_more(const uses *found, ir_map *absorbed)
{
    for (int i = 0; i < found->consumers.count; i++) {
        const ir_list *stages = ks_map_get(absorbed, found->consumers.items[i]);
        if (stages && stages->count == MAX_ABSORBED)
            return false;
    }
    return true;
}

static ir_list *list_of(ir_unit *unit, ir_map *lists, const ir_stage *stage)
{
    if (!ks_map_get(lists, stage))
        ks_map_put(unit, lists, stage, IR_NEW(unit, ir_list, 1));
    return ks_map_get(lists, stage);
}

static void note_producers(ir_plan *plan, ir_stage *consumer, ir_map *readers)
{
    const ir_list nodes = ks_ir_body(plan->unit, consumer);
    for (int i = 0; i < nodes.count; i++) {
        const ir_stage *producer = ((const ir_expr *)nodes.items[i])->stage;
        if (!producer)
            continue;
        ir_list *known = list_of(plan->unit, readers, producer);
        if (ks_list_find(known, consumer) < 0)
            ks_list_add(plan->unit, known, consumer);
    }
}

/* An output that merely copies a scan down the rows becomes that scan, and reads its own rows.
 * A shader keeps the totals in registers, so there any scan will do. */
static bool scan_into_output(ir_plan *plan, ir_stage *scan, const ir_list *consumers)
{
    const bool reads_back = plan->target != IR_FOR_GL;
    if (plan->target == IR_FOR_MEX || scan->kind != IR_SCAN || (reads_back && scan->axis != IR_Y) ||
        scan->buffer || !consumers || consumers->count != 1)
        return false;
    ir_stage *output = consumers->items[0];
    if (!output->buffer || output->kind != IR_GENERATE || output->slots + scan->slots != 2 ||
        memcmp(output->extent, scan->extent, sizeof scan->extent) != 0 ||
        output->values[0] != ks_ir_load(plan->unit, scan, 0, output->index) ||
        (reads_back && ks_plan_stored_type(plan, output, 0) != ks_plan_stored_type(plan, scan, 0)))
        return false;
    const ir_stage copier = *output;
    *output = *scan;
    output->name = copier.name;
    output->id = copier.id;
    output->rank = copier.rank;
    output->buffer = copier.buffer;
    return true;
}

void ks_plan_inline(ir_plan *plan)
{
    ir_map readers = {0}; /* of each stage, among those that are kept */
    ir_map absorbed = {0};
    for (int i = plan->stages.count - 1; i >= 0; i--) {
        ir_stage *stage = plan->stages.items[i];
        const ir_list *consumers = ks_map_get(&readers, stage);
        if (plan->options.fuse && scan_into_output(plan, stage, consumers)) {
            note_producers(plan, consumers->items[0], &readers);
            continue;
        }
        uses found = {0};
        const bool candidate = stage->kind == IR_GENERATE && !stage->buffer && !stage->is_hoisted;
        for (int n = 0; candidate && consumers && n < consumers->count; n++)
            add_uses(plan, stage, consumers->items[n], &found);
        if (!found.sites || !(plan->options.fuse || is_only_copied(&found, &absorbed)) ||
            !can_absorb_more(&found, &absorbed) || !is_worth_inlining(plan, stage, &found)) {
            note_producers(plan, stage, &readers);
            continue;
        }
        inline_stage(plan, stage, &found);
        for (int n = 0; n < found.consumers.count; n++) {
            note_producers(plan, found.consumers.items[n], &readers);
            ks_list_add(plan->unit, list_of(plan->unit, &absorbed, found.consumers.items[n]),
                        stage);
        }
    }
}
