/* From a program's stages to a plan. */
#include "lang/plan/plan.h"

#include "cpu_ref/image/narrow.h"

#include <stdio.h>
#include <string.h>

#define KNOB(name, field, least, most, help)                                                    \
    {                                                                                           \
        name, KS_OPTION_INTEGER, offsetof(ir_schedule, field), least, most, 0, true, NULL, help \
    }

static const ks_option schedule_rows[] = {
    KNOB("unroll", unroll, 0, 4096, "the most operations that a window unrolls into"),
    KNOB("store-cost", store_cost, 0, 256, "the cost of keeping a byte; higher inlines more"),
    KNOB("lanes", lanes, 8, 1024, "elements in a block of the inner loop"),
    KNOB("tile-width", tile_width, 64, 1 << 24, "columns in a task"),
    KNOB("range-rows", range_rows, 1, 1 << 24, "rows in a task"),
    KNOB("threads", threads, 1, 4096, "the most threads"),
    KNOB("pinned", pinned, 0, 1, "whether each thread stays on one core"),
    KNOB("group-width", group_width, 8, 256, "columns in a work group"),
    KNOB("group-height", group_height, 1, 32, "rows in a work group"),
};

const ks_option_table ks_schedule_table = KS_OPTION_TABLE(ir_schedule, schedule_rows);

void ks_plan_explain(ir_plan *plan, const ir_stage *stage, const char *format, ...)
{
    char line[256];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    ks_text_add(plan->unit, &plan->explanation, "%s (line %d): %s\n", stage->name,
                ks_unit_line(plan->unit, stage->position), line);
}

/* Empty unless the stage is an image of a known size. */
static ks_shape image_shape(const ir_stage *stage)
{
    const ir_expr *width = stage->extent[IR_X];
    const ir_expr *height = stage->extent[IR_Y];
    if (stage->rank != 2 || !ks_ir_is_constant(width) || !ks_ir_is_constant(height))
        return (ks_shape){0};
    return (ks_shape){(int)width->value.integer, (int)height->value.integer};
}

/* Transposing costs more than it saves a program without windows, unless rows are very short. */
bool ks_plan_should_transpose(ir_unit *unit, const ir_list *ports, const ir_list *stages)
{
    bool pays = false;
    for (int i = 0; i < ports->count; i++)
        if (((const ir_stage *)ports->items[i])->rank > 2)
            return false;
    for (int i = 0; i < stages->count && !pays; i++) {
        const ir_stage *stage = stages->items[i];
        if (!ks_is_narrow(image_shape(stage)))
            continue;
        pays = ks_is_very_narrow(image_shape(stage));
        const ir_list nodes = ks_ir_body(unit, stage);
        for (int n = 0; n < nodes.count; n++)
            pays |= ((const ir_expr *)nodes.items[n])->op == IR_CLAMP;
    }
    return pays;
}

/* A column-major array is a row-major one with its axes reversed. */
static int axis_for(const ir_plan *plan, const ir_stage *stage, int axis)
{
    const int first = IR_AXES - stage->rank;
    const bool is_reversed =
        plan->target == IR_FOR_MEX || (plan->transposes_narrow && ks_is_narrow(image_shape(stage)));
    return is_reversed && axis >= first ? first + IR_X - axis : axis;
}

typedef struct copying {
    ir_plan *plan;
    ir_map copies;
} copying;

static ir_expr *load_from_copy(ir_rewriter *rewriter, ir_expr *expr)
{
    const copying *state = rewriter->user;
    if (expr->op != IR_LOAD)
        return NULL;
    ir_expr *at[IR_AXES];
    for (int axis = 0; axis < IR_AXES; axis++)
        at[axis_for(state->plan, expr->stage, axis)] = ks_ir_rewrite(rewriter, expr->args[axis]);
    return ks_ir_load(rewriter->unit, ks_map_get(&state->copies, expr->stage), expr->slot, at);
}

static ir_stage *copy_stage(copying *state, const ir_stage *stage)
{
    ir_plan *plan = state->plan;
    ir_stage *copy = ks_map_get(&state->copies, stage);
    if (copy)
        return copy;
    copy = memcpy(IR_NEW(plan->unit, ir_stage, 1), stage, sizeof *stage);
    ks_map_put(plan->unit, &state->copies, stage, copy);
    for (int axis = 0; axis < IR_AXES; axis++) {
        const int moved = axis_for(plan, stage, axis);
        copy->extent[moved] = stage->extent[axis];
        copy->index[moved] = stage->index[axis];
        copy->target[moved] = stage->target[axis];
    }
    copy->axis = axis_for(plan, stage, stage->axis);
    if (!ks_ir_is_computed(stage))
        return copy;

    plan->unit->position = stage->position;
    ks_ir_rewrite_stage(&(ir_rewriter){plan->unit, .before = load_from_copy, .user = state}, copy);
    ks_plan_rewrite_stage(plan, copy);
    if (copy->kind == IR_GENERATE)
        copy->held = copy->values;
    return copy;
}

ir_placed *ks_plan_place(ir_plan *plan, ir_stage *stage)
{
    if (ks_placed(plan, stage))
        return ks_placed(plan, stage);
    char word[24];
    size_t length = 0;
    for (const char *letter = stage->name; *letter && length + 1 < sizeof word; letter++)
        if (*letter != '_' && (length || *letter > '9'))
            word[length++] = *letter;
    word[length] = '\0';
    const char *stem =
        length && strcmp(word, "gl") != 0 && strcmp(word, "GL") != 0 ? word : "array";
    ir_placed *placed = IR_NEW(plan->unit, ir_placed, 1);
    *placed = (ir_placed){stage, ks_unit_format(plan->unit, "%s_%d", stem, plan->placed.count + 1)};
    ks_map_put(plan->unit, &plan->placed, stage, placed);
    return placed;
}

/* Compilers of C and GLSL slow down faster than their input grows. */
static void check_size(ir_plan *plan)
{
    enum {
        MAX_OPERATIONS = 8000,
        OPERATIONS_OF_A_SWEEP = 30,
    };
    int operations = 0;
    for (int i = 0; i < plan->stages.count; i++) {
        const ir_stage *stage = plan->stages.items[i];
        const ir_list nodes = ks_ir_body(plan->unit, stage);
        operations += ks_ir_is_computed(stage) ? OPERATIONS_OF_A_SWEEP : 0;
        for (int n = 0; n < nodes.count; n++)
            operations += ((const ir_expr *)nodes.items[n])->op != IR_CONSTANT;
        plan->unit->position = stage->position;
        if (operations > MAX_OPERATIONS)
            ks_unit_error(plan->unit,
                          "the program is too large: its code would have over %d operations",
                          MAX_OPERATIONS);
    }
}

void ks_plan_make(ir_plan *plan, const ir_list *ports)
{
    ir_unit *unit = plan->unit;
    copying state = {plan};
    const ir_list original = ks_ir_order(unit, ports);
    ks_plan_verify(plan, &original, "lowering");
    for (int i = 0; i < original.count; i++)
        copy_stage(&state, original.items[i]);
    for (int i = 0; i < ports->count; i++)
        ks_list_add(unit, &plan->ports, copy_stage(&state, ports->items[i]));
    ks_plan_rewrite_program(plan);
    check_size(plan);
    for (int i = 0; i < plan->stages.count; i++)
        ks_plan_place(plan, plan->stages.items[i]);
    if (plan->target == IR_FOR_GL)
        ks_plan_tile(plan);
    else
        ks_plan_group(plan);
}
