/* The schedule on the CPU: which stages share rings of rows, how a group is cut into tasks, and
 * how many lanes, and how many threads, its work repays. After Furuhashi and Tsumura's cache
 * blocking and thread rules, and the range scheduling of Segawa et al. */
#include "lang/plan/plan.h"

#include <math.h>

enum {
    WIDEST_TILE = 8192,
    RING_BYTES = 384 << 10, /* of all of a group's rings: inside a second-level cache */
    NEAR_BYTES = 48 << 10,  /* or about the first, if tiles need not get too narrow for that */
    NARROW_TILE = 512,
    COLUMNS_PER_HALO = 12,
    RANGE_BYTES = 256 << 10, /* that a task reads and writes */
    RANGES_PER_HALO = 32,    /* so that computing a halo twice adds 3% */
    LONGEST_BLOCK = 1024,
};

#define RANGE_NANOSECONDS 100e3

static bool scans(const ir_stage *stage, int axis)
{
    return stage->kind == IR_SCAN && stage->axis == axis;
}

static bool can_join(const ir_plan *plan, const ir_stage *stage, const ir_demand *needs)
{
    if (!plan->options.fuse || !needs || needs->whole || stage->kind == IR_SCATTER ||
        scans(stage, IR_Z) || !stage->rank)
        return false;
    return needs->rows.high - needs->rows.low <= 2 * IR_WIDEST_HALO;
}

static void place(ir_plan *plan, ir_placed *placed, const ir_demand *needs)
{
    const ir_stage *stage = placed->stage;
    if (can_join(plan, stage, needs)) {
        placed->group = needs->group;
        placed->rows = needs->rows;
        placed->columns = needs->columns;
        const int rows = ks_max(needs->rows.high - needs->oldest_row + 1, 1 + scans(stage, IR_Y));
        for (placed->ring_rows = 1; placed->ring_rows < rows;)
            placed->ring_rows *= 2;
    } else {
        placed->group = IR_NEW(plan->unit, ir_group, 1);
    }
    ir_group *group = placed->group;
    group->in_order |= scans(stage, IR_Y);
    group->whole_rows |= scans(stage, IR_X);
    ks_span_widen(&group->columns, placed->columns, (ir_range){0, 0});
}

/* A long fold down rows or planes wants long runs of each, for the prefetcher. */
static int lanes_for(ir_plan *plan, const ir_stage *stage)
{
    if (!ks_plan_suits_lanes(plan, stage))
        return 1;
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    int lanes = ks_max(plan->vector_bytes, 32);
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        if (node->op == IR_LOAD && node->args[IR_X] == stage->index[IR_X] &&
            ks_plan_repeats(stage, node) >= 16)
            lanes = LONGEST_BLOCK;
    }
    if (plan->schedule.lanes != KS_AUTO)
        lanes = 1 << (31 - __builtin_clz((unsigned)plan->schedule.lanes));
    const bool shifts = lanes < LONGEST_BLOCK; /* then borders may take some of the row */
    while (lanes > 8 && lanes * (1 + shifts) > ks_ir_typical(stage->extent[IR_X]))
        lanes /= 2;
    return lanes;
}

static void explain_member(ir_plan *plan, const ir_placed *member)
{
    const ir_list nodes = ks_ir_body(plan->unit, member->stage);
    int widths[17] = {0};
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *node = nodes.items[i];
        if (node->reads_data && ks_ops[node->op].is_arithmetic)
            widths[ks_type_bytes(ks_plan_work_type(plan, node))]++;
    }
    if (member->lanes > 1)
        ks_plan_explain(plan, member->stage,
                        "blocks of %d lanes; by their ranges %d operations take 8 bits, %d take "
                        "16, %d take 32 and %d more",
                        member->lanes, widths[1], widths[2], widths[4], widths[8] + widths[16]);
    else
        ks_plan_explain(plan, member->stage, "one element at a time, as %s",
                        plan->options.simd
                            ? "its neighbours do not do the same work on adjacent data"
                            : "SIMD is off");
    if (member->ring_rows)
        ks_plan_explain(plan, member->stage,
                        "fused: kept in a ring of %d row(s), since only nearby rows read it",
                        member->ring_rows);
}

typedef struct totals {
    double ring_bytes, traffic; /* for each column, and each element */
    int halo_rows;
    bool transcendental;
} totals;

static void add_member(ir_plan *plan, ir_placed *member, totals *sum)
{
    const ir_stage *stage = member->stage;
    member->lanes = lanes_for(plan, stage);
    const double cost = ks_plan_cost(plan, stage, member->lanes > 1);
    member->group->nanoseconds +=
        IR_NANOSECONDS_PER_OPERATION * (member->lanes > 1 ? cost / plan->vector_bytes : cost + 2);
    for (int slot = 0; slot < stage->slots; slot++) {
        const int bytes = ks_type_bytes(ks_plan_stored_type(plan, stage, slot));
        sum->ring_bytes += member->ring_rows * bytes;
        sum->traffic += member->ring_rows ? 0 : 2 * bytes;
    }
    sum->halo_rows = ks_max(sum->halo_rows, member->rows.high - member->rows.low);
    const ir_list nodes = ks_ir_body(plan->unit, stage);
    for (int i = 0; i < nodes.count; i++)
        sum->transcendental |= ks_ops[((const ir_expr *)nodes.items[i])->op].is_transcendental;
    explain_member(plan, member);
}

static double widest_tile(const ir_group *group, const totals *sum, bool is_vector)
{
    if (group->members.count == 1)
        return WIDEST_TILE;
    const int halo = group->columns.high - group->columns.low;
    const double narrow = ks_max(NARROW_TILE, COLUMNS_PER_HALO * halo);
    /* The stages take turns at a tile of a vector, and memory idles unless their turns are short.
     */
    const double near = is_vector ? narrow : NEAR_BYTES / sum->ring_bytes;
    return fmin(WIDEST_TILE, near >= narrow ? near : RING_BYTES / sum->ring_bytes);
}

static void cut_into_tasks(ir_plan *plan, ir_group *group, const ir_stage *last, const totals *sum)
{
    const ir_schedule *schedule = &plan->schedule;
    const double width = (double)last->extent[IR_X]->range.high;
    const double height = ks_ir_typical(last->extent[IR_Y]);
    double tile = widest_tile(group, sum, height == 1);
    if (group->in_order || height == 1) /* then only tiles can go to different threads */
        tile = fmin(
            tile, fmax(RANGE_NANOSECONDS / group->nanoseconds / height, group->in_order ? 512 : 1));
    tile = schedule->tile_width == KS_AUTO ? tile : schedule->tile_width;
    tile = group->whole_rows ? width : ceil(width / ceil(width / tile));
    const int block = ks_placed(plan, last)->lanes;
    group->tile_width =
        (int)ks_round_up((size_t)tile, block > 1 ? (size_t)ks_max(block, KS_ALIGNMENT) : 1);

    const double columns = fmin(tile, ks_ir_typical(last->extent[IR_X]));
    double rows =
        fmin(RANGE_BYTES / sum->traffic, RANGE_NANOSECONDS / group->nanoseconds) / columns;
    rows = fmax(fmax(rows, 1), fmin(RANGES_PER_HALO * sum->halo_rows, height / 8));
    rows = schedule->range_rows == KS_AUTO ? rows : schedule->range_rows;
    group->range_rows =
        group->in_order ? (int)last->extent[IR_Y]->range.high : (int)fmin(rows, height);
}

static void schedule_group(ir_plan *plan, ir_group *group, const ir_stage *last)
{
    totals sum = {0};
    for (int i = 0; i < group->members.count; i++)
        add_member(plan, group->members.items[i], &sum);
    group->nanoseconds += IR_NANOSECONDS_PER_BYTE * sum.traffic;
    cut_into_tasks(plan, group, last, &sum);

    /* Pinning keeps rings in one core's cache; heavy work gains more from being free to move. */
    const double microseconds = group->nanoseconds * ks_plan_evaluations(last) / 1e3;
    group->pinned = plan->schedule.pinned == KS_AUTO
                        ? group->members.count > 1 && !sum.transcendental && microseconds > 1000
                        : plan->schedule.pinned;
    if (!plan->options.parallel || microseconds < 2 * IR_MICROSECONDS_PER_THREAD)
        ks_plan_explain(plan, last, "one thread, as %s",
                        plan->options.parallel ? "so little work does not repay waking another"
                                               : "threads are off");
    else
        ks_plan_explain(plan, last,
                        "about %.0f us of work repays up to %.0f threads, %s, on ranges of %d "
                        "row(s) x %d columns",
                        microseconds, floor(microseconds / IR_MICROSECONDS_PER_THREAD),
                        group->pinned ? "pinned to keep their rings" : "free to move",
                        group->range_rows, group->tile_width);
}

void ks_plan_group(ir_plan *plan)
{
    ir_map demands = {0};
    for (int i = plan->stages.count - 1; i >= 0; i--) {
        ir_placed *placed = ks_placed(plan, plan->stages.items[i]);
        if (!ks_ir_is_computed(placed->stage))
            continue;
        place(plan, placed, ks_map_get(&demands, placed->stage));
        ks_plan_add_demands(plan, placed, &demands);
    }
    for (int i = 0; i < plan->stages.count; i++) {
        ir_placed *placed = ks_placed(plan, plan->stages.items[i]);
        if (!placed->group)
            continue;
        ks_list_add(plan->unit, &placed->group->members, placed);
        if (placed->ring_rows)
            continue;
        ks_list_add(plan->unit, &plan->groups, placed->group);
        schedule_group(plan, placed->group, placed->stage);
    }
}
