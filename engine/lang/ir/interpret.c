/* The plain meaning of a program: every stage in turn, element by element, in integers that never
 * overflow. It runs the IR as the front end left it, and is the oracle for the emitters. */
#include "lang/ir/ir.h"

#include <string.h>

/* A node's value stands until one of its variables changes. */
typedef struct cell {
    ir_scalar value, pending;
    uint64_t time; /* 0: never computed */
} cell;

typedef struct machine {
    const ir_interpretation *job;
    cell *cells;        /* by node id */
    ir_scalar **arrays; /* by stage id: its elements, with their slots together */
    uint64_t clock;
} machine;

static ir_scalar evaluate(machine *m, const ir_expr *expr);

static void set(machine *m, const ir_expr *variable, ir_scalar value)
{
    m->cells[variable->id].value = value;
    m->cells[variable->id].time = ++m->clock;
}

static size_t side(const ir_stage *stage, int axis)
{
    return (size_t)stage->extent[axis]->value.integer;
}

static size_t size_of(const ir_stage *stage)
{
    return side(stage, IR_Z) * side(stage, IR_Y) * side(stage, IR_X);
}

static void *sample_of(const machine *m, const ir_stage *stage, size_t element, int slot)
{
    const ks_image *image = &m->job->images[ks_list_find(m->job->ports, stage)];
    const size_t width = side(stage, IR_X) * stage->buffer->rows_abreast;
    char *row = ks_image_row(image, (int)(element / width));
    return row + (element % width * stage->slots + slot) * ks_type_bytes(stage->buffer->sample);
}

#define FOR_EACH_SAMPLE_TYPE(X)  \
    X(IR_U8, uint8_t, integer)   \
    X(IR_I8, int8_t, integer)    \
    X(IR_U16, uint16_t, integer) \
    X(IR_I16, int16_t, integer)  \
    X(IR_U32, uint32_t, integer) \
    X(IR_I32, int32_t, integer)  \
    X(IR_U64, uint64_t, integer) \
    X(IR_I64, int64_t, integer) X(IR_F32, float, real) X(IR_F64, double, real)

static ir_scalar exchange(ir_type type, void *sample, const ir_scalar *stored)
{
#define EXCHANGE(name, c_type, member)                                                    \
    if (type == (name)) {                                                                 \
        c_type value = stored ? (c_type)stored->member : 0;                               \
        memcpy(stored ? sample : &value, stored ? (void *)&value : sample, sizeof value); \
        return (ir_scalar){.member = +value};                                             \
    }
    FOR_EACH_SAMPLE_TYPE(EXCHANGE)
    return (ir_scalar){0};
}

/* False if the place is outside the stage, which only a scatter's may be. */
static bool locate(machine *m, const ir_stage *stage, ir_expr *const at[], size_t *element)
{
    *element = 0;
    for (int axis = 0; axis < IR_AXES; axis++) {
        const ir_integer index = evaluate(m, at[axis]).integer;
        if (index < 0 || index >= (ir_integer)side(stage, axis))
            return false;
        *element = *element * side(stage, axis) + (size_t)index;
    }
    return true;
}

static ir_scalar load(machine *m, const ir_expr *expr)
{
    const ir_stage *stage = expr->stage;
    size_t element;
    locate(m, stage, expr->args, &element);
    if (stage->kind == IR_TABLE)
        return stage->table[element]->value;
    if (stage->kind == IR_INPUT)
        return exchange(stage->buffer->sample, sample_of(m, stage, element, expr->slot), NULL);
    return m->arrays[stage->id][element * stage->slots + expr->slot];
}

static void set_all(machine *m, ir_expr *const variables[], ir_expr *const values[], int count)
{
    for (int i = 0; i < count; i++)
        m->cells[variables[i]->id].pending = evaluate(m, values[i]);
    for (int i = 0; i < count; i++)
        set(m, variables[i], m->cells[variables[i]->id].pending);
}

/* Leaves the results in the totals. */
static void fold(machine *m, const ir_expr *expr)
{
    const ir_loop loop = ks_ir_loop_of(expr);
    const ir_integer count = evaluate(m, loop.guard).integer ? evaluate(m, loop.count).integer : 0;
    set_all(m, loop.totals, loop.starts, loop.size);
    for (ir_integer index = 0; index < count; index++) {
        set(m, loop.index, (ir_scalar){index});
        set_all(m, loop.totals, loop.nexts, loop.size);
    }
}

static ir_scalar compute(machine *m, const ir_expr *expr)
{
    ir_scalar operands[3] = {0};
    switch (expr->op) {
    case IR_PARAMETER:
        operands[0].real = m->job->values[expr->slot];
        return expr->kind == IR_EXACT    ? (ir_scalar){(ir_integer)operands[0].real}
               : expr->kind == IR_SINGLE ? (ir_scalar){.real = (float)operands[0].real}
                                         : operands[0];
    case IR_LOAD:
        return load(m, expr);
    case IR_FOLD:
        fold(m, expr);
        return operands[0];
    case IR_RESULT:
        evaluate(m, expr->args[0]);
        return m->cells[ks_ir_loop_of(expr->args[0]).totals[expr->slot]->id].value;
    case IR_SELECT:
        return evaluate(m, expr->args[evaluate(m, expr->args[0]).integer ? 1 : 2]);
    default:
        for (int i = 0; i < expr->count; i++)
            operands[i] = evaluate(m, expr->args[i]);
        return ks_ir_apply(expr, operands);
    }
}

static ir_scalar evaluate(machine *m, const ir_expr *expr)
{
    if (expr->op == IR_CONSTANT)
        return expr->value;
    cell *known = &m->cells[expr->id];
    bool stands = known->time > 0;
    for (int i = 0; stands && i < expr->free_count; i++)
        stands = m->cells[expr->free[i]->id].time <= known->time;
    if (!stands && expr->op != IR_VARIABLE) {
        known->value = compute(m, expr);
        known->time = m->clock;
    }
    return known->value;
}

static void generate(machine *m, const ir_stage *stage, size_t element)
{
    ir_scalar *array = m->arrays[stage->id];
    size_t step_back = 0;
    for (size_t axis = IR_AXES, step = 1; axis-- > 0; step *= side(stage, (int)axis)) {
        const size_t index = element / step % side(stage, (int)axis);
        const cell *held = &m->cells[stage->index[axis]->id];
        if (!held->time || held->value.integer != (ir_integer)index)
            set(m, stage->index[axis], (ir_scalar){(ir_integer)index});
        step_back = (int)axis == stage->axis && index ? step : step_back;
    }
    for (int slot = 0; stage->kind == IR_SCAN && slot < stage->slots; slot++)
        set(m, stage->totals[slot],
            step_back ? array[(element - step_back) * stage->slots + slot]
                      : evaluate(m, stage->starts[slot]));
    for (int slot = 0; slot < stage->slots; slot++) {
        const ir_scalar value = evaluate(m, stage->values[slot]);
        if (stage->buffer)
            exchange(stage->buffer->sample, sample_of(m, stage, element, slot), &value);
        else
            array[element * stage->slots + slot] = value;
    }
}

static void scatter(machine *m, const ir_stage *stage, int depth)
{
    if (depth < stage->loop_count) {
        const ir_integer count = evaluate(m, stage->loops[depth]->extent).integer;
        for (ir_integer index = 0; index < count; index++) {
            if (depth == 0 && m->job->stop(m->job->user))
                return;
            set(m, stage->loops[depth], (ir_scalar){index});
            scatter(m, stage, depth + 1);
        }
        return;
    }
    size_t element;
    if (!evaluate(m, stage->guard).integer || !locate(m, stage, stage->target, &element))
        return;
    ir_scalar *total = &m->arrays[stage->id][element];
    const ir_expr combine = {stage->combine, stage->values[0]->kind, .count = 2,
                             .args = stage->values};
    *total = ks_ir_apply(&combine, (ir_scalar[]){evaluate(m, stage->values[0]), *total});
}

static void run_stage(machine *m, const ir_stage *stage)
{
    for (size_t element = 0; ks_ir_is_computed(stage) && element < size_of(stage); element++) {
        if (element % 16 == 0 && m->job->stop(m->job->user))
            return;
        if (stage->kind == IR_SCATTER)
            m->arrays[stage->id][element] = stage->starts[0]->value;
        else
            generate(m, stage, element);
    }
    if (stage->kind == IR_SCATTER)
        scatter(m, stage, 0);
}

size_t ks_ir_interpret(const ir_interpretation *job, char *scratch)
{
    const size_t cell_bytes = (job->node_count + 1) * sizeof(cell);
    size_t used = cell_bytes + ks_round_up((job->stage_count + 1) * sizeof(void *), sizeof(cell));
    machine m = {job, .clock = 1};
    if (scratch) {
        m.cells = memset(scratch, 0, used);
        m.arrays = (ir_scalar **)(scratch + cell_bytes);
    }
    for (int i = 0; i < job->stages->count; i++) {
        const ir_stage *stage = job->stages->items[i];
        if (scratch) {
            m.arrays[stage->id] = (ir_scalar *)(scratch + used);
            run_stage(&m, stage);
        }
        if (ks_ir_is_computed(stage) && !stage->buffer)
            used += size_of(stage) * stage->slots * sizeof(ir_scalar);
    }
    return used;
}
