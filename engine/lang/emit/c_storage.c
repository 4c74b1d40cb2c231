/* Where the elements of each stage lie, as emitted C finds them. */
#include "lang/emit/emit.h"

bool ks_c_has_field(const ir_plan *plan, const ir_stage *stage, int slot)
{
    return stage->kind != IR_TABLE && (slot == 0 || ks_plan_channels(plan, stage) == 1);
}

const char *ks_c_field(ir_plan *plan, const ir_stage *stage, int slot)
{
    const char *name = ks_placed(plan, stage)->name;
    return stage->slots == ks_plan_channels(plan, stage)
               ? name
               : ks_unit_format(plan->unit, "%s%c%d", name, 's', slot);
}

size_t ks_c_ring_stride(const ir_plan *plan, const ir_placed *placed, int slot)
{
    const ir_group *group = placed->group;
    const size_t columns = ks_round_up(-group->columns.low, KS_ALIGNMENT) + group->tile_width +
                           group->columns.high + IR_LONGEST_PERIOD -
                           1; /* a word that starts at the last column is read whole */
    const size_t bytes = ks_round_up(
        columns * ks_type_bytes(ks_plan_stored_type(plan, placed->stage, slot)), KS_ALIGNMENT);
    return bytes % 1024 ? bytes : bytes + KS_ALIGNMENT;
}

static const char *row_address(ir_code *code, code_scope *where, const ir_expr *row, ir_type type)
{
    const ir_stage *stage = row->stage;
    const ir_placed *placed = ks_placed(code->plan, stage);
    const char *field = ks_c_field(code->plan, stage, row->slot);
    const char *cast = TEXT(code, "(%s *)", ks_code_type(code, type));
    if (stage->kind == IR_TABLE)
        return TEXT(code, "%s%s", cast, field);
    const char *y = ks_code_use(code, where, row->args[IR_Y], IR_I32);
    if (placed->ring_rows)
        return TEXT(code, "%s(f->%s + (%s & %d) * %zu) - f->origin", cast, field, y,
                    placed->ring_rows - 1, ks_c_ring_stride(code->plan, placed, row->slot));
    if (stage->rank == IR_AXES) {
        const char *z = ks_code_use(code, where, row->args[IR_Z], IR_I32);
        y = TEXT(code, "(%s * %s + %s)", z, ks_code_integer(code, where, stage->extent[IR_Y]), y);
    }
    const int abreast = stage->buffer ? stage->buffer->rows_abreast : 1;
    if (abreast > 1)
        return TEXT(code, "%s(f->%s + %s / %d * f->%s_stride) + %s %% %d * %d", cast, field, y,
                    abreast, field, y, abreast,
                    (int)stage->extent[IR_X]->value.integer * stage->slots);
    return TEXT(code, "%s(f->%s + %s * f->%s_stride)", cast, field, y, field);
}

const char *ks_c_element(ir_code *code, code_scope *where, ir_stage *stage, int slot, ir_expr *at[])
{
    const bool interleaved = ks_plan_channels(code->plan, stage) > 1;
    ir_expr *row = ks_ir_row(code->unit, stage, interleaved ? 0 : slot, at);
    const char *start = ks_code_use(code, where, row, IR_I32);
    const char *x = ks_code_use(code, where, at[IR_X], IR_I32);
    return interleaved ? TEXT(code, "%s[%d * %s + %d]", start, stage->slots, x, slot)
                       : TEXT(code, "%s[%s]", start, x);
}

static const char *access_memory(ir_code *code, code_scope *where, ir_expr *expr, ir_type *type)
{
    if (expr->op == IR_PARAMETER)
        return TEXT(code, "(%s)f->values[%d]", ks_code_type(code, *type), expr->slot);
    *type = ks_plan_stored_type(code->plan, expr->stage, expr->slot);
    if (expr->op == IR_ROW)
        return row_address(code, where, expr, *type);
    const char *element = ks_c_element(code, where, expr->stage, expr->slot, expr->args);
    const ir_interior *interior = code->user;
    const int *word_bytes = interior ? ks_map_get(&interior->word_loads, expr) : NULL;
    if (!word_bytes)
        return element;
    return TEXT(code, "(%s)*(const word%d *)&%s", ks_code_type(code, *type), 8 * *word_bytes,
                element);
}

ir_code ks_c_code(ir_plan *plan, unsigned *needs)
{
    ir_code code = {plan, plan->unit, .needs = needs, .access = access_memory};
    code.root = ks_code_open(&code, NULL);
    return code;
}
