/* Makes stages, and lists what they are made of. */
#include "lang/ir/ir.h"

enum {
    MAX_STAGES = 2000,
    TYPICAL_SIDE = 2048,
};

#define MAX_ELEMENTS 2147483647.0

double ks_ir_typical(const ir_expr *extent)
{
    const double highest = (double)extent->range.high;
    return ks_ir_is_constant(extent) || highest < TYPICAL_SIDE ? highest : TYPICAL_SIDE;
}

double ks_ir_elements(const ir_stage *stage)
{
    double elements = 1;
    for (int axis = 0; axis < IR_AXES; axis++)
        elements *= ks_ir_typical(stage->extent[axis]);
    return elements;
}

ir_stage *ks_ir_stage(ir_unit *unit, ir_stage_kind kind, const char *name, int rank,
                      ir_expr *const index[], int slots)
{
    ir_stage *stage = IR_NEW(unit, ir_stage, 1);
    *stage = (ir_stage){kind, name, ++unit->stage_count, unit->position, rank, .slots = slots};
    for (int axis = 0; axis < IR_AXES; axis++) {
        const int given = axis - (IR_AXES - rank);
        stage->index[axis] = given >= 0 ? index[given] : ks_ir_index(unit, ks_ir_integer(unit, 1));
        stage->extent[axis] = stage->index[axis]->extent;
    }
    if (ks_ir_elements(stage) > MAX_ELEMENTS)
        ks_unit_error(unit, "an array may have at most %.0f elements", MAX_ELEMENTS);
    stage->values = IR_NEW(unit, ir_expr *, slots);
    stage->held = IR_NEW(unit, ir_expr *, slots);
    return stage;
}

ir_stage *ks_ir_generate(ir_unit *unit, const char *name, int rank, ir_expr *const index[],
                         ir_expr *const values[], int slots)
{
    ir_stage *stage = ks_ir_stage(unit, IR_GENERATE, name, rank, index, slots);
    for (int slot = 0; slot < slots; slot++)
        stage->values[slot] = stage->held[slot] = values[slot];
    return stage;
}

ir_expr *ks_ir_load_in_place(ir_unit *unit, ir_stage *stage, int slot)
{
    return ks_ir_load(unit, stage, slot, stage->index);
}

ir_expr *ks_ir_pick(ir_unit *unit, ir_expr *index, ir_expr *const items[], int count)
{
    enum {
        LONGEST_CHAIN = 4
    };
    ir_expr *extent = ks_ir_integer(unit, count);
    index = ks_ir_binary(unit, IR_CLAMP, index, extent);
    if (ks_ir_is_constant(index))
        return items[index->value.integer];
    bool constant = count > LONGEST_CHAIN;
    ir_range range = items[0]->range;
    for (int i = 0; i < count; i++) {
        constant &= ks_ir_is_constant(items[i]);
        range = ks_range_hull(range, items[i]->range);
    }
    if (constant) {
        ir_expr *place = ks_ir_index(unit, extent);
        ir_stage *table = ks_ir_stage(unit, IR_TABLE, "table", 1, &place, 1);
        table->held[0] = ks_ir_variable(unit, items[0]->kind, range);
        table->table = IR_NEW(unit, ir_expr *, count);
        for (int i = 0; i < count; i++)
            table->table[i] = items[i];
        return ks_ir_load(unit, table, 0, (ir_expr *[]){index, index, index});
    }
    ir_expr *picked = items[count - 1];
    for (int i = count - 2; i >= 0; i--)
        picked = ks_ir_select(unit, ks_ir_with(unit, IR_EQUAL, index, i), items[i], picked);
    return picked;
}

static bool is_plain_index(const ir_expr *variable)
{
    const ir_expr *extent = variable->extent;
    return extent && !extent->free_count && !extent->reads_data && extent->range.low >= 1;
}

/* The axis that a variable most nearly follows in the loads, so that stores follow them too. */
static int favourite_axis(const ir_list *nodes, const ir_expr *variable)
{
    int favourite = -1;
    for (int i = 0; i < nodes->count; i++) {
        const ir_expr *node = nodes->items[i];
        if (node->op != IR_LOAD || node->stage->kind == IR_TABLE)
            continue;
        for (int axis = IR_AXES - node->stage->rank; axis < IR_AXES; axis++)
            if (ks_ir_uses(node->args[axis], variable) && !node->args[axis]->reads_data)
                favourite = ks_max(favourite, 2 * axis + (node->stage->rank > 1));
    }
    return favourite;
}

/* Adds the free variables of `roots` but `bound` to `axes`, and orders them. */
static bool find_axes(ir_unit *unit, const ir_list *roots, const ir_list *bound, ir_list *axes)
{
    for (int i = 0; i < roots->count; i++) {
        const ir_expr *root = roots->items[i];
        for (int n = 0; n < root->free_count; n++)
            if (ks_list_find(bound, root->free[n]) < 0 && ks_list_find(axes, root->free[n]) < 0)
                ks_list_add(unit, axes, root->free[n]);
    }
    double elements = 1;
    for (int i = 0; i < axes->count; i++) {
        const ir_expr *axis = axes->items[i];
        if (i == IR_AXES || !is_plain_index(axis))
            return false;
        elements *= ks_ir_typical(axis->extent);
    }
    const ir_list nodes = ks_ir_nodes(unit, (ir_expr **)roots->items, roots->count);
    for (int i = 1; i < axes->count; i++) {
        for (void **at = axes->items + i; at > axes->items; at--) {
            if (favourite_axis(&nodes, at[-1]) <= favourite_axis(&nodes, at[0]))
                break;
            void *faster = at[-1];
            at[-1] = at[0];
            at[0] = faster;
        }
    }
    return elements <= MAX_ELEMENTS;
}

bool ks_ir_store(ir_unit *unit, const char *name, ir_expr *values[], int count)
{
    ir_list distinct = {0};
    ir_list axes = {0};
    for (int i = 0; i < count; i++)
        if (values[i]->count && values[i]->op != IR_LOAD && ks_list_find(&distinct, values[i]) < 0)
            ks_list_add(unit, &distinct, values[i]);
    if (!distinct.count || !find_axes(unit, &distinct, &(ir_list){0}, &axes))
        return !distinct.count;
    ir_stage *stage = ks_ir_generate(unit, name, axes.count, (ir_expr **)axes.items,
                                     (ir_expr **)distinct.items, distinct.count);
    for (int i = 0; i < count; i++) {
        const int slot = ks_list_find(&distinct, values[i]);
        if (slot >= 0)
            values[i] = ks_ir_load_in_place(unit, stage, slot);
    }
    return true;
}

ir_stage *ks_ir_scan(ir_unit *unit, const char *name, const ir_loop *open)
{
    ir_loop loop = *open;
    ks_ir_bound_totals(unit, &loop);
    ir_list roots = {0};
    ir_list totals = {0};
    ir_list axes = {0};
    for (int i = 0; i < loop.size; i++) {
        ks_list_add(unit, &roots, loop.starts[i]);
        ks_list_add(unit, &roots, loop.nexts[i]);
        ks_list_add(unit, &totals, loop.totals[i]);
    }
    ks_list_add(unit, &axes, loop.index);
    if (!find_axes(unit, &roots, &totals, &axes))
        return NULL;
    ir_stage *stage =
        ks_ir_stage(unit, IR_SCAN, name, axes.count, (ir_expr **)axes.items, loop.size);
    stage->axis = IR_AXES - axes.count + ks_list_find(&axes, loop.index);
    stage->values = loop.nexts;
    stage->starts = loop.starts;
    stage->held = stage->totals = loop.totals;
    return stage;
}

ir_list ks_ir_roots(ir_unit *unit, const ir_stage *stage)
{
    ir_list roots = {0};
    for (int slot = 0; ks_ir_is_computed(stage) && slot < stage->slots; slot++) {
        ks_list_add(unit, &roots, stage->values[slot]);
        if (stage->starts)
            ks_list_add(unit, &roots, stage->starts[slot]);
    }
    for (int axis = 0; stage->kind == IR_SCATTER && axis <= IR_AXES; axis++)
        ks_list_add(unit, &roots, axis < IR_AXES ? stage->target[axis] : stage->guard);
    return roots;
}

ir_list ks_ir_body(ir_unit *unit, const ir_stage *stage)
{
    const ir_list roots = ks_ir_roots(unit, stage);
    return ks_ir_nodes(unit, (ir_expr **)roots.items, roots.count);
}

void ks_ir_rewrite_stage(ir_rewriter *rewriter, ir_stage *stage)
{
    if (!ks_ir_is_computed(stage))
        return;
    stage->values = ks_ir_rewrite_all(rewriter, stage->values, stage->slots);
    if (stage->starts)
        stage->starts = ks_ir_rewrite_all(rewriter, stage->starts, stage->slots);
    if (stage->kind != IR_SCATTER)
        return;
    stage->guard = ks_ir_rewrite(rewriter, stage->guard);
    for (int axis = 0; axis < IR_AXES; axis++)
        stage->target[axis] = ks_ir_rewrite(rewriter, stage->target[axis]);
}

static void visit(ir_unit *unit, ir_stage *stage, ir_map *seen, ir_list *order)
{
    if (ks_map_get(seen, stage))
        return;
    ks_map_put(unit, seen, stage, stage);
    if (seen->count > MAX_STAGES)
        ks_unit_error(unit, "the program has over %d stages", MAX_STAGES);
    const ir_list nodes = ks_ir_body(unit, stage);
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        if (node->stage)
            visit(unit, node->stage, seen, order);
    }
    ks_list_add(unit, order, stage);
}

ir_list ks_ir_order(ir_unit *unit, const ir_list *outputs)
{
    ir_map seen = {0};
    ir_list order = {0};
    for (int i = 0; i < outputs->count; i++)
        visit(unit, outputs->items[i], &seen, &order);
    return order;
}

ir_expr *ks_ir_bin(ir_unit *unit, const ir_stage *scatter, ir_expr **condition)
{
    ir_expr *place = ks_ir_integer(unit, 0);
    for (int axis = 0; axis < IR_AXES; axis++) {
        ir_expr *target = scatter->target[axis];
        ir_expr *at = ks_ir_binary(unit, IR_CLAMP, target, scatter->extent[axis]);
        *condition =
            ks_ir_binary(unit, IR_AND, *condition, ks_ir_binary(unit, IR_EQUAL, at, target));
        place = ks_ir_binary(unit, IR_ADD,
                             ks_ir_binary(unit, IR_MULTIPLY, place, scatter->extent[axis]), at);
    }
    return place;
}
