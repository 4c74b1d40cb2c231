/* Which rows and columns of a stage its consumers read, around their own. */
#include "lang/plan/plan.h"

/* Bounds at - index. A clamp pulls towards the index, so the span always includes 0. */
static bool offsets_of(ir_unit *unit, ir_expr *at, ir_expr *index, ir_range *offsets)
{
    *offsets = (ir_range){0, 0};
    if (at == index || ks_ir_is(index->extent, 1))
        return true;
    if (at->op == IR_CLAMP)
        return at->args[1] == index->extent && offsets_of(unit, at->args[0], index, offsets);
    const int side = at->count == 2 && !ks_ir_uses(at->args[0], index);
    if ((at->op != IR_ADD && (at->op != IR_SUBTRACT || side)) ||
        !offsets_of(unit, at->args[side], index, offsets))
        return false;
    *offsets =
        ks_range_hull(ks_range_apply(at->op, *offsets, at->args[!side]->range), (ir_range){0, 0});
    return ks_range_within(*offsets, (ir_range){-IR_WIDEST_HALO, IR_WIDEST_HALO});
}

void ks_span_widen(ir_span *span, ir_span base, ir_range offsets)
{
    span->low = ks_min(span->low, base.low + (int)offsets.low);
    span->high = ks_max(span->high, base.high + (int)offsets.high);
}

static void add_demand(ir_plan *plan, const ir_placed *consumer, const ir_expr *load,
                       ir_demand *needs)
{
    const ir_stage *stage = consumer->stage;
    ir_range offsets[IR_AXES];
    needs->whole |= load->op != IR_LOAD || stage->kind == IR_SCATTER ||
                    (needs->group && needs->group != consumer->group);
    for (int axis = 0; !needs->whole && axis < IR_AXES; axis++)
        needs->whole =
            load->stage->extent[axis] != stage->extent[axis] ||
            !offsets_of(plan->unit, load->args[axis], stage->index[axis], &offsets[axis]);
    if (needs->whole || offsets[IR_Z].low || offsets[IR_Z].high) {
        needs->whole = true;
        return;
    }
    const int oldest = consumer->rows.high + (int)offsets[IR_Y].low;
    needs->oldest_row = needs->group ? ks_min(needs->oldest_row, oldest) : oldest;
    needs->group = consumer->group;
    ks_span_widen(&needs->rows, consumer->rows, offsets[IR_Y]);
    ks_span_widen(&needs->columns, consumer->columns, offsets[IR_X]);
}

void ks_plan_add_demands(ir_plan *plan, const ir_placed *consumer, ir_map *demands)
{
    const ir_list nodes = ks_ir_body(plan->unit, consumer->stage);
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        if (!node->stage)
            continue;
        if (!ks_map_get(demands, node->stage))
            ks_map_put(plan->unit, demands, node->stage, IR_NEW(plan->unit, ir_demand, 1));
        add_demand(plan, consumer, node, ks_map_get(demands, node->stage));
    }
}
