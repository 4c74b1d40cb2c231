/* The schedule on OpenGL: which stages live only in shared memory, as a tile with its halo for each
 * work group. A stage that one dispatch reads through a bounded window is computed there, and a
 * stored one that a window reads many times is copied there. */
#include "lang/plan/plan.h"

enum {
    LINE_GROUP = 64,
    TILE_BYTES = 16384, /* of all of a work group's: several groups then fit on a multiprocessor */
    MAX_READS = 7,      /* of a fused dispatch: so many can always be bound */
    MIN_TAPS = 8,       /* for each element, to repay a copy and its barrier */

    /* In operations for each element. */
    COST_OF_A_DISPATCH = 64,
    COST_OF_A_SLOT = 24,  /* stored, and loaded again */
    COSTLIEST_TILE = 512, /* beside more, storing is free; and loops must stay short */
};

void ks_plan_work_group(const ir_plan *plan, bool flat, int size[2])
{
    const ir_schedule *schedule = &plan->schedule;
    size[0] = flat ? LINE_GROUP : schedule->group_width == KS_AUTO ? 32 : schedule->group_width;
    size[1] = flat ? 1 : schedule->group_height == KS_AUTO ? 8 : schedule->group_height;
    size[1] = ks_min(size[1], 1024 / size[0]);
}

/* At most: narrow slots may share a word. */
static int tile_bytes(const ir_plan *plan, const ir_placed *placed)
{
    int bytes = 0;
    for (int slot = 0; slot < placed->stage->slots; slot++)
        bytes += ks_type_bytes(ks_plan_stored_type(plan, placed->stage, slot));
    return bytes * placed->tile[0] * placed->tile[1];
}

/* Places a stage in the tile that its readers need. Returns how often that computes each element,
 * or 0 if there is no room. */
static double try_tile(const ir_plan *plan, ir_placed *placed, const ir_demand *needs)
{
    int size[2];
    ks_plan_work_group(plan, ks_ir_is(placed->stage->extent[IR_Y], 1), size);
    placed->group = needs->group;
    placed->rows = needs->rows;
    placed->columns = needs->columns;
    placed->tile[0] = size[0] + needs->columns.high - needs->columns.low;
    placed->tile[1] = size[1] + needs->rows.high - needs->rows.low;
    int bytes = tile_bytes(plan, placed);
    for (int i = 0; i < needs->group->members.count; i++)
        bytes += tile_bytes(plan, needs->group->members.items[i]);
    return bytes > TILE_BYTES ? 0 : (double)placed->tile[0] * placed->tile[1] / (size[0] * size[1]);
}

static void add_reads(ir_plan *plan, const ir_stage *stage, ir_list *reads)
{
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    for (int i = 0; i < nodes.count; i++) {
        ir_stage *source = ((const ir_expr *)nodes.items[i])->stage;
        if (source && source->kind != IR_TABLE && ks_list_find(reads, source) < 0)
            ks_list_add(plan->unit, reads, source);
    }
}

/* Stages are placed from the last to the first, so each goes before the others. */
static void join(ir_plan *plan, ir_placed *placed)
{
    ir_list *members = &placed->group->members;
    ks_list_add(plan->unit, members, placed);
    for (int i = members->count - 1; i > 0; i--)
        members->items[i] = members->items[i - 1];
    members->items[0] = placed;
    add_reads(plan, placed->stage, &placed->group->reads);
}

static bool is_windowed(const ir_demand *needs)
{
    return needs && !needs->whole && ks_group_last(needs->group)->stage->kind == IR_GENERATE;
}

static bool fuse(ir_plan *plan, ir_placed *placed, const ir_demand *needs)
{
    const ir_stage *stage = placed->stage;
    if (!plan->options.fuse || stage->kind != IR_GENERATE || stage->buffer || !is_windowed(needs))
        return false;
    ir_list reads = {0};
    for (int i = 0; i < needs->group->reads.count; i++)
        ks_list_add(plan->unit, &reads, needs->group->reads.items[i]);
    add_reads(plan, stage, &reads);
    ir_placed tiled = *placed;
    const double times = try_tile(plan, &tiled, needs);
    const double cost = ks_plan_work(plan, stage).operations;
    if (times == 0 || reads.count > MAX_READS || cost > COSTLIEST_TILE ||
        (times - 1) * cost > COST_OF_A_DISPATCH + COST_OF_A_SLOT * stage->slots)
        return false;
    *placed = tiled;
    ks_plan_explain(
        plan, stage,
        "fused: kept in tiles of %dx%d in shared memory, since only nearby elements read it",
        tiled.tile[0], tiled.tile[1]);
    return true;
}

/* Lists the slots of `source` that the group loads, and returns how often it loads each. */
static double count_taps(ir_plan *plan, const ir_group *group, ir_stage *source, ir_list *slots)
{
    double loads = 0;
    for (int i = 0; i < group->members.count; i++) {
        const ir_stage *reader = ((const ir_placed *)group->members.items[i])->stage;
        const ir_list nodes = ks_ir_body(plan->unit, reader);
        for (int n = 0; n < nodes.count; n++) {
            const ir_expr *load = nodes.items[n];
            if (load->stage != source)
                continue;
            loads += ks_plan_repeats(reader, load);
            ir_expr *in_place = ks_ir_load_in_place(plan->unit, source, load->slot);
            if (ks_list_find(slots, in_place) < 0)
                ks_list_add(plan->unit, slots, in_place);
        }
    }
    return loads / ks_max(slots->count, 1);
}

/* Or NULL, if it would not pay. */
static ir_placed *tiled_copy(ir_plan *plan, ir_stage *source, const ir_demand *needs)
{
    if (!plan->options.windows || ks_placed(plan, source)->tile[0] || !is_windowed(needs))
        return NULL;
    ir_list slots = {0};
    const double taps = count_taps(plan, needs->group, source, &slots);
    if (taps < MIN_TAPS)
        return NULL;
    plan->unit->position = source->position;
    ir_placed tiled = {ks_ir_generate(plan->unit, source->name, IR_AXES, source->index,
                                      (ir_expr **)slots.items, slots.count)};
    const double times = try_tile(plan, &tiled, needs);
    if (times == 0 || 2 * times > taps)
        return NULL;
    ir_placed *placed = ks_plan_place(plan, tiled.stage);
    tiled.name = placed->name;
    *placed = tiled;
    ks_plan_explain(plan, source,
                    "copied to tiles of %dx%d in shared memory, since a window reads it %.0f times",
                    tiled.tile[0], tiled.tile[1], taps);
    return placed;
}

typedef struct redirection {
    ir_plan *plan;
    ir_map copies; /* by the stage that each copies */
} redirection;

/* A tile repeats the edges of its stage, so a load from one needs no clamp. */
static ir_expr *load_from_tile(ir_rewriter *rewriter, ir_expr *load)
{
    const redirection *state = rewriter->user;
    if (load->op != IR_LOAD)
        return NULL;
    ir_stage *copy = ks_map_get(&state->copies, load->stage);
    if (!copy && !ks_placed(state->plan, load->stage)->tile[0])
        return NULL;
    int slot = copy ? 0 : load->slot;
    while (copy && copy->values[slot]->slot != load->slot)
        slot++;
    ir_expr *at[IR_AXES];
    for (int axis = 0; axis < IR_AXES; axis++)
        at[axis] = load->args[axis]->op == IR_CLAMP ? load->args[axis]->args[0] : load->args[axis];
    return ks_ir_load(rewriter->unit, copy ? copy : load->stage, slot, at);
}

static void finish_group(ir_plan *plan, ir_group *group)
{
    ir_map demands = {0};
    for (int i = 0; i < group->members.count; i++)
        ks_plan_add_demands(plan, group->members.items[i], &demands);
    redirection state = {plan};
    for (int i = 0; i < group->reads.count; i++) {
        ir_stage *source = group->reads.items[i];
        ir_placed *copy = tiled_copy(plan, source, ks_map_get(&demands, source));
        if (!copy)
            continue;
        ks_map_put(plan->unit, &state.copies, source, copy->stage);
        join(plan, copy);
    }
    for (int i = state.copies.count; group->members.count > 1 && i < group->members.count; i++)
        ks_ir_rewrite_stage(&(ir_rewriter){plan->unit, .after = load_from_tile, .user = &state},
                            ((const ir_placed *)group->members.items[i])->stage);
    ks_list_add(plan->unit, &plan->groups, group);
}

void ks_plan_tile(ir_plan *plan)
{
    ir_map demands = {0};
    for (int i = plan->stages.count - 1; i >= 0; i--) {
        ir_placed *placed = ks_placed(plan, plan->stages.items[i]);
        if (!ks_ir_is_computed(placed->stage))
            continue;
        if (!fuse(plan, placed, ks_map_get(&demands, placed->stage)))
            placed->group = IR_NEW(plan->unit, ir_group, 1);
        join(plan, placed);
        ks_plan_add_demands(plan, placed, &demands);
    }
    for (int i = 0; i < plan->stages.count; i++) {
        const ir_placed *placed = ks_placed(plan, plan->stages.items[i]);
        if (placed->group && !placed->tile[0])
            finish_group(plan, placed->group);
    }
}
