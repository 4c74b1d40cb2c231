/* The C for one stage. A row is swept in two loops: a plain one over the columns near its ends,
 * and one in blocks of lanes over the interior (see plan/interior.c). */
#include "lang/emit/emit.h"

enum {
    STREAMING_COST = 4, /* operations: so few keep the processor's own prefetcher busy */
};

/* A scan across rows or planes is a stage that reads its own last row. */
static ir_expr **values_of(ir_code *code, ir_stage *stage)
{
    ir_unit *unit = code->unit;
    if (stage->kind != IR_SCAN)
        return stage->values;
    ir_expr *along = stage->index[stage->axis];
    ir_expr *back[] = {stage->index[IR_Z], stage->index[IR_Y], stage->index[IR_X]};
    back[stage->axis] = ks_ir_with(unit, IR_MAX, ks_ir_with(unit, IR_ADD, along, -1), 0);
    ir_rewriter rewriter = {unit};
    for (int slot = 0; slot < stage->slots; slot++)
        ks_ir_replace(&rewriter, stage->totals[slot],
                      ks_ir_select(unit, ks_ir_with(unit, IR_EQUAL, along, 0), stage->starts[slot],
                                   ks_ir_load(unit, stage, slot, back)));
    return ks_ir_rewrite_all(&rewriter, stage->values, stage->slots);
}

static void store_values(ir_code *code, code_scope *body, ir_stage *stage, ir_expr *const values[])
{
    ir_expr **const only[] = {(ir_expr **)values};
    ks_c_store(code, body, stage, stage->index, only, 1);
}

static void sweep_scan(ir_code *code, ir_stage *stage, code_scope *body)
{
    const ir_loop loop = {.size = stage->slots,
                          .totals = stage->totals,
                          .starts = stage->starts,
                          .nexts = stage->values};
    ks_code_start_totals(code, body, &loop, false);
    ks_code_advance_totals(code, body, &loop, false);
    store_values(code, body, stage, stage->totals);
    ks_code_close_loop(code, body, (code_loop){"x", "x1", "x0", .pragma = "GCC unroll 4"});
}

/* The block's place in the row after `y`, or further along a vector. */
static void prefetch(ir_code *code, code_scope *body, ir_stage *stage, ir_expr *y, int period,
                     bool writes)
{
    const int bytes = ks_type_bytes(ks_plan_stored_type(code->plan, stage, 0)) *
                      ks_plan_channels(code->plan, stage) * period;
    if (ks_placed(code->plan, stage)->ring_rows || stage->kind == IR_TABLE || stage->rank > 2 ||
        bytes * code->lanes > 16 * KS_ALIGNMENT)
        return;
    ir_expr *row = ks_ir_row(code->unit, stage, 0, (ir_expr *[]){ks_ir_integer(code->unit, 0), y});
    const char *start = ks_code_use(code, body, row, IR_I32);
    const char *ahead =
        stage->rank == 2 ? TEXT(code, "f->%s_stride", ks_c_field(code->plan, stage, 0)) : "4096";
    LINE(code, body, "prefetch(%s, %s + %d * x, %d, %s);", start, ahead, bytes, bytes * code->lanes,
         writes ? "true" : "false");
}

/* Stages take turns at a row, so memory would idle while those that work in rings do. */
static void prefetch_next_rows(ir_code *code, code_scope *body, ir_stage *stage,
                               const ir_row_phase *phase, int period)
{
    const ir_list nodes = ks_ir_nodes(code->unit, phase->values[0], stage->slots);
    ir_list sources = {0};
    ir_map lowest = {0};
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *load = nodes.items[i];
        if (load->op != IR_LOAD || load->stage->extent[IR_X] != stage->extent[IR_X] ||
            load->args[IR_X]->reads_data ||
            load->args[IR_Y]->free_count > ks_ir_uses(load->args[IR_Y], phase->y) ||
            !ks_ir_uses(load, code->lane_index))
            continue;
        const ir_expr *known = ks_map_get(&lowest, load->stage);
        if (!known)
            ks_list_add(code->unit, &sources, load->stage);
        if (!known || load->args[IR_Y]->range.low > known->range.low)
            ks_map_put(code->unit, &lowest, load->stage, load->args[IR_Y]);
    }
    for (int i = 0; i < sources.count; i++)
        prefetch(code, body, sources.items[i], ks_map_get(&lowest, sources.items[i]), period,
                 false);
    if (!ks_placed(code->plan, stage)->group->whole_rows) /* else sum_along() may have */
        prefetch(code, body, stage, stage->index[IR_Y], period, true);
}

/* `begin`, `end` and `x` count periods of columns. */
static void sweep_interior(ir_code *code, code_scope *outside, const ir_placed *placed,
                           const ir_interior *interior, const ir_row_phase *phase)
{
    const int lanes = code->lanes = interior->lanes;
    const int period = interior->columns;
    ir_stage *stage = placed->stage;
    code_scope *body = ks_code_open(code, outside);
    code->lane_index = lanes > 1 ? phase->x : NULL;
    ks_code_bind(code, phase->x,
                 (code_value){lanes > 1 ? "(x + i)" : "x", IR_I32, body, .varying = lanes > 1});
    if (lanes > 1)
        LINE(code, body, "const int x = least(block, end - %d); /* the last block overlaps */",
             lanes);
    const bool only_streams = placed->group->members.count == 1 &&
                              ks_plan_cost(code->plan, stage, false) <= STREAMING_COST;
    if (lanes > 1 && !only_streams)
        prefetch_next_rows(code, body, stage, phase, period);
    ir_expr *at[] = {stage->index[IR_Z], stage->index[IR_Y],
                     ks_ir_with(code->unit, IR_MULTIPLY, phase->x, period)};
    ks_c_store(code, body, stage, at, phase->values, period);
    const char *next_block = TEXT(code, "(block + %d) & -%d", lanes, lanes);
    ks_code_close_loop(code, body,
                       lanes > 1 ? (code_loop){"block", "end", "begin", next_block}
                                 : (code_loop){"x", "end", "begin"});
}

/* The columns on both sides of the interior, or all of them where no block fits into it. */
static void close_border(ir_code *code, code_scope *border, const ir_interior *interior)
{
    code_scope *root = code->root;
    const int period = interior->columns;
    const char *end = ks_code_integer(code, root, interior->end);
    LINE(code, root, "const int begin = greatest((x0 + %d) / %d, %d);", period - 1, period,
         (int)interior->first);
    LINE(code, root, "int end = least(x1 / %d, %s);", period, end);
    ks_code_if(code, root, TEXT(code, "end - begin < %d", interior->lanes), "end = begin");
    LINE(code, root, "const int left = %d * begin, right = %d * end;", period, period);
    ks_code_close_loop(code, border,
                       (code_loop){"x", "x1", .first = "x0 < left ? x0 : right",
                                   .next = "x + 1 == left ? right : x + 1"});
}

static void sweep_row(ir_code *code, const ir_placed *placed, code_scope *border, ir_expr *values[])
{
    ir_stage *stage = placed->stage;
    ir_interior *interior = ks_plan_interior(code->plan, placed, values);
    store_values(code, border, stage, values);
    if (placed->lanes == 1 && !interior->first && interior->end == stage->extent[IR_X]) {
        ks_code_close_loop(code, border, (code_loop){"x", "x1", "x0"});
        return;
    }
    close_border(code, border, interior);
    code->user = interior;
    if (interior->rows == 1) {
        sweep_interior(code, code->root, placed, interior, &interior->phases[0]);
        return;
    }
    for (int row = 0; row < interior->rows; row++) {
        const ir_row_phase *phase = &interior->phases[row];
        code_scope *scope = ks_code_open(code, code->root);
        ks_code_bind(code, phase->y,
                     (code_value){TEXT(code, "(y / %d)", interior->rows), IR_I32, scope});
        sweep_interior(code, scope, placed, interior, phase);
        ks_code_close_if(code, scope, TEXT(code, "y %% %d == %d", interior->rows, row));
    }
}

const char *ks_c_sweep(ir_code *code, const ir_placed *placed)
{
    ir_stage *stage = placed->stage;
    code_scope *root = code->root;
    code_scope *border = ks_code_open(code, root);
    ks_code_bind(code, stage->index[IR_Z], (code_value){"z", IR_I32, root});
    ks_code_bind(code, stage->index[IR_Y], (code_value){"y", IR_I32, root});
    ks_code_bind(code, stage->index[IR_X], (code_value){"x", IR_I32, border});
    LINE(code, root, "(void)z, (void)y;");
    ir_expr *term = ks_plan_summed_term(code->plan, stage);
    if (term) {
        ir_expr *first[] = {stage->index[IR_Z], stage->index[IR_Y], ks_ir_integer(code->unit, 0)};
        sweep_row(code, placed, border, &term);
        const char *start = ks_code_integer(code, root, stage->starts[0]);
        ir_stage *last = ks_group_last(placed->group)->stage;
        LINE(code, root, "sum_along(&%s, x1, (uint32_t)%s, &%s);",
             ks_c_element(code, root, stage, 0, first), start,
             ks_c_element(code, root, last, 0, first));
        *code->needs |= NEEDS_SUMS;
    } else if (stage->kind == IR_SCAN && stage->axis == IR_X) {
        sweep_scan(code, stage, border);
    } else {
        sweep_row(code, placed, border, values_of(code, stage));
    }
    return ks_code_text(code, root);
}
