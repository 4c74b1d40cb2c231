/* The C for one stage. A row is swept in two loops: a plain one over the columns whose windows
 * cross an edge, and one in blocks of lanes over the rest, where no index needs clamping. */
#include "lang/emit/emit.h"

enum {
    WIDEST_BORDER = 4096,
    STREAMING_COST = 4, /* operations: so few keep the processor's own prefetcher busy */
    FEW_BINS = 1024,
    BIN_COPIES = 4, /* so that a run of equal values does not wait for one counter */
};

static bool is_interleaved(const ir_plan *plan, const ir_stage *stage)
{
    return stage->buffer && plan->target != IR_FOR_MEX;
}

bool ks_c_has_field(const ir_plan *plan, const ir_stage *stage, int slot)
{
    return stage->kind != IR_TABLE && (slot == 0 || !is_interleaved(plan, stage));
}

const char *ks_c_field(ir_plan *plan, const ir_stage *stage, int slot)
{
    const char *name = ks_placed(plan, stage)->name;
    return stage->slots == 1 || is_interleaved(plan, stage)
               ? name
               : ks_unit_format(plan->unit, "%s%c%d", name, 's', slot);
}

size_t ks_c_ring_stride(const ir_plan *plan, const ir_placed *placed, int slot)
{
    const ir_group *group = placed->group;
    const size_t columns =
        ks_round_up(-group->columns.low, KS_ALIGNMENT) + group->tile_width + group->columns.high;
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

static const char *element(ir_code *code, code_scope *where, ir_stage *stage, int slot,
                           ir_expr *at[])
{
    const bool interleaved = is_interleaved(code->plan, stage) && stage->slots > 1;
    const ir_expr row = {IR_ROW, .stage = stage, .slot = interleaved ? 0 : slot, .count = 2,
                         .args = at};
    const char *start = ks_code_use(code, where, ks_ir_intern(code->unit, &row), IR_I32);
    const char *x = ks_code_use(code, where, at[IR_X], IR_I32);
    return interleaved ? TEXT(code, "%s[%d * %s + %d]", start, stage->slots, x, slot)
                       : TEXT(code, "%s[%s]", start, x);
}

static const char *access_memory(ir_code *code, code_scope *where, ir_expr *expr, ir_type *type)
{
    if (expr->op == IR_PARAMETER)
        return TEXT(code, "(%s)f->values[%d]", ks_code_type(code, *type), expr->slot);
    *type = ks_plan_stored_type(code->plan, expr->stage, expr->slot);
    return expr->op == IR_ROW ? row_address(code, where, expr, *type)
                              : element(code, where, expr->stage, expr->slot, expr->args);
}

ir_code ks_c_code(ir_plan *plan, unsigned *needs)
{
    ir_code code = {plan, plan->unit, .needs = needs, .access = access_memory};
    code.root = ks_code_open(&code, NULL);
    return code;
}

/* The columns in which no clamp that moves with x has any effect. */
typedef struct interior {
    ir_expr *x;
    ir_integer first;
    ir_expr *end;
} interior;

static ir_expr *drop_clamp(ir_rewriter *rewriter, ir_expr *expr)
{
    ir_unit *unit = rewriter->unit;
    interior *inside = rewriter->user;
    ir_integer slope;
    if (expr->op != IR_CLAMP || !ks_ir_slope(expr->args[0], inside->x, &slope) || slope <= 0)
        return NULL;
    const ir_range rest =
        ks_ir_substitute(unit, expr->args[0], inside->x, ks_ir_integer(unit, 0))->range;
    const double widest = (double)slope * ks_ir_typical(inside->x->extent) / 2;
    if (!ks_range_within(rest, (ir_range){-WIDEST_BORDER, WIDEST_BORDER}) ||
        (double)-rest.low > widest || (double)rest.high + widest > ks_ir_typical(expr->args[1]))
        return NULL;
    const ir_integer first = (slope - 1 - rest.low) / slope;
    inside->first = first > inside->first ? first : inside->first;
    ir_expr *room =
        ks_ir_with(unit, IR_MAX, ks_ir_with(unit, IR_ADD, expr->args[1], slope - 1 - rest.high), 0);
    inside->end = ks_ir_binary(unit, IR_MIN, inside->end, ks_ir_with(unit, IR_DIVIDE, room, slope));
    return expr->args[0];
}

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

static void store_values(ir_code *code, code_scope *body, ir_stage *stage, ir_expr *x,
                         ir_expr *const values[])
{
    ir_expr *at[] = {stage->index[IR_Z], stage->index[IR_Y], x};
    const char **lines = IR_NEW(code->unit, const char *, stage->slots);
    for (int slot = 0; slot < stage->slots; slot++)
        ks_code_prepare(code, values[slot]);
    for (int slot = 0; slot < stage->slots; slot++) {
        const char *value =
            ks_code_use(code, body, values[slot], ks_plan_stored_type(code->plan, stage, slot));
        lines[slot] = TEXT(code, "%s = %s;", element(code, body, stage, slot, at), value);
    }
    for (int slot = 0; slot < stage->slots; slot++)
        ks_code_line(code, body, x == code->lane_index, lines[slot]);
}

static void sweep_scan(ir_code *code, ir_stage *stage, code_scope *body)
{
    const ir_loop loop = {.size = stage->slots,
                          .totals = stage->totals,
                          .starts = stage->starts,
                          .nexts = stage->values};
    ks_code_start_totals(code, body, &loop, false);
    ks_code_advance_totals(code, body, &loop, false);
    store_values(code, body, stage, stage->index[IR_X], stage->totals);
    LINE(code, code->root, "#pragma GCC unroll 4");
    ks_code_close(code, body, "for (int x = x0; x < x1; x++)");
}

/* The block's place in the row after `y`, or further along a vector. */
static void prefetch(ir_code *code, code_scope *body, ir_stage *stage, ir_expr *y, bool writes)
{
    const int bytes = ks_type_bytes(ks_plan_stored_type(code->plan, stage, 0)) *
                      (is_interleaved(code->plan, stage) ? stage->slots : 1);
    if (ks_placed(code->plan, stage)->ring_rows || stage->kind == IR_TABLE || stage->rank > 2 ||
        bytes * code->lanes > 16 * KS_ALIGNMENT)
        return;
    const ir_expr row = {IR_ROW, .stage = stage, .count = 2,
                         .args = (ir_expr *[]){ks_ir_integer(code->unit, 0), y}};
    const char *start = ks_code_use(code, body, ks_ir_intern(code->unit, &row), IR_I32);
    const char *ahead =
        stage->rank == 2 ? TEXT(code, "f->%s_stride", ks_c_field(code->plan, stage, 0)) : "4096";
    LINE(code, body, "prefetch(%s, %s + %d * x, %d, %s);", start, ahead, bytes, bytes * code->lanes,
         writes ? "true" : "false");
}

/* Stages take turns at a row, so memory would idle while those that work in rings do. */
static void prefetch_next_rows(ir_code *code, code_scope *body, ir_stage *stage,
                               ir_expr *const values[])
{
    ir_expr *y = stage->index[IR_Y];
    const ir_list nodes = ks_ir_nodes(code->unit, values, stage->slots);
    ir_list sources = {0};
    ir_map lowest = {0};
    for (int i = 0; i < nodes.count; i++) {
        const ir_expr *load = nodes.items[i];
        if (load->op != IR_LOAD || load->stage->extent[IR_X] != stage->extent[IR_X] ||
            load->args[IR_X]->reads_data ||
            load->args[IR_Y]->free_count > ks_ir_uses(load->args[IR_Y], y) ||
            !ks_ir_uses(load, code->lane_index))
            continue;
        const ir_expr *known = ks_map_get(&lowest, load->stage);
        if (!known)
            ks_list_add(code->unit, &sources, load->stage);
        if (!known || load->args[IR_Y]->range.low > known->range.low)
            ks_map_put(code->unit, &lowest, load->stage, load->args[IR_Y]);
    }
    for (int i = 0; i < sources.count; i++)
        prefetch(code, body, sources.items[i], ks_map_get(&lowest, sources.items[i]), false);
    if (!ks_placed(code->plan, stage)->group->whole_rows) /* else sum_along() may have */
        prefetch(code, body, stage, y, true);
}

static void sweep_interior(ir_code *code, const ir_placed *placed, ir_expr *x,
                           ir_expr *const values[])
{
    const int lanes = code->lanes = placed->lanes;
    code_scope *body = ks_code_open(code, code->root);
    code->lane_index = lanes > 1 ? x : NULL;
    ks_code_bind(code, x,
                 (code_value){lanes > 1 ? "(x + i)" : "x", IR_I32, body, .varying = lanes > 1});
    if (lanes > 1)
        LINE(code, body, "const int x = least(block, end - %d); /* the last block overlaps */",
             lanes);
    store_values(code, body, placed->stage, x, values);
    const bool only_streams = placed->group->members.count == 1 &&
                              ks_plan_cost(code->plan, placed->stage, false) <= STREAMING_COST;
    if (lanes > 1 && !only_streams)
        prefetch_next_rows(code, body, placed->stage, values);
    ks_code_close(
        code, body,
        lanes > 1 ? TEXT(code, "for (int block = begin; block < end; block = (block + %d) & -%d)",
                         lanes, lanes)
                  : "for (int x = begin; x < end; x++)");
}

static void sweep_row(ir_code *code, const ir_placed *placed, code_scope *border, ir_expr *values[])
{
    ir_unit *unit = code->unit;
    ir_stage *stage = placed->stage;
    code_scope *root = code->root;
    interior inside = {ks_ir_index(unit, stage->extent[IR_X]), 0, stage->extent[IR_X]};
    ir_rewriter rewriter = {unit, .after = code->plan->options.windows ? drop_clamp : NULL,
                            .user = &inside};
    ks_ir_replace(&rewriter, stage->index[IR_X], inside.x);
    ir_expr **unclamped = ks_ir_rewrite_all(&rewriter, values, stage->slots);

    store_values(code, border, stage, stage->index[IR_X], values);
    if (placed->lanes == 1 && !inside.first && inside.end == stage->extent[IR_X]) {
        ks_code_close(code, border, "for (int x = x0; x < x1; x++)");
        return;
    }
    const char *end = ks_code_integer(code, root, inside.end);
    LINE(code, root, "int begin = greatest(x0, %d);", (int)inside.first);
    LINE(code, root, "int end = least(x1, %s);", end);
    LINE(code, root, "if (end - begin < %d)\n        begin = end = x1;", placed->lanes);
    ks_code_close(code, border,
                  "for (int x = x0 < begin ? x0 : end; x < x1; x = x + 1 == begin ? end : x + 1)");
    sweep_interior(code, placed, inside.x, unclamped);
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
        const ir_list *members = &placed->group->members;
        ir_stage *last = ((const ir_placed *)members->items[members->count - 1])->stage;
        LINE(code, root, "sum_along(&%s, x1, (uint32_t)%s, &%s);",
             element(code, root, stage, 0, first), start, element(code, root, last, 0, first));
        *code->needs |= NEEDS_SUMS;
    } else if (stage->kind == IR_SCAN && stage->axis == IR_X) {
        sweep_scan(code, stage, border);
    } else {
        sweep_row(code, placed, border, values_of(code, stage));
    }
    return ks_code_text(code, root);
}

int ks_c_scatter_copies(const ir_stage *stage)
{
    const ir_expr *run = stage->loop_count > 1 ? stage->loops[stage->loop_count - 1]->extent : NULL;
    const bool divides = run && ks_ir_is_constant(run) && run->value.integer % BIN_COPIES == 0;
    return divides && stage->held[0]->kind == IR_EXACT && ks_ir_elements(stage) <= FEW_BINS
               ? BIN_COPIES
               : 1;
}

/* Opens the loops, and leaves each as early as the guard allows. */
static code_scope *open_scatter_loops(ir_code *code, ir_stage *stage, const char *headers[])
{
    code_scope *scope = code->root;
    int unbound = stage->guard->free_count;
    for (int depth = 0; depth <= stage->loop_count; depth++) {
        if (unbound == 0 && !ks_ir_is(stage->guard, 1)) {
            ks_code_prepare(code, stage->guard);
            LINE(code, scope, "if (!%s) %s;", ks_code_use(code, scope, stage->guard, IR_TRUTH),
                 depth ? "continue" : "return");
            unbound = -1;
        }
        if (depth == stage->loop_count)
            break;
        ir_expr *index = stage->loops[depth];
        const char *count = ks_code_integer(code, scope, index->extent);
        const char *name = ks_code_name(code, "k");
        headers[depth] =
            depth ? TEXT(code, "for (int %s = 0; %s < %s; %s++)", name, name, count, name)
                  : TEXT(code,
                         "for (int %s = (int)((int64_t)%s * task / tasks), end = (int)((int64_t)%s "
                         "* (task + 1) / tasks); %s < end; %s++)",
                         name, count, count, name, name);
        scope = ks_code_open(code, scope);
        ks_code_bind(code, index, (code_value){name, IR_I32, scope});
        unbound -= ks_ir_uses(stage->guard, index);
    }
    return scope;
}

/* The innermost loop, with its body written out for each copy of the bins. A guard in the body
 * says `continue`, which the do-while catches. */
static void close_in_copies(ir_code *code, code_scope *body, ir_expr *index)
{
    const char *name = ks_code_integer(code, body, index);
    const char *text = ks_code_text(code, body);
    code_scope *loop = ks_code_open(code, body->parent);
    for (int copy = 0; copy < BIN_COPIES; copy++) {
        const int indent = 4 * loop->depth;
        LINE(code, loop, "do {\n%*senum { copy = %d };\n%s%*s} while (0);", indent, "", copy, text,
             indent, "");
        LINE(code, loop, "%s++;", name);
    }
    ks_code_close(
        code, loop,
        TEXT(code, "for (int %s = 0; %s < %d;)", name, name, (int)index->extent->value.integer));
}

/* Each task fills arrays of its own, which the caller then merges. */
const char *ks_c_scatter(ir_code *code, const ir_placed *placed)
{
    ir_unit *unit = code->unit;
    ir_stage *stage = placed->stage;
    const ir_type type = ks_plan_stored_type(code->plan, stage, 0);
    const char *spelling = ks_code_type(code, type);
    const int copies = ks_c_scatter_copies(stage);
    ir_expr *size = ks_ir_integer(unit, 1);
    ir_expr *place = ks_ir_integer(unit, 0);
    ir_expr *inside = ks_ir_integer(unit, 1);
    for (int axis = 0; axis < IR_AXES; axis++) {
        ir_expr *at = ks_ir_binary(unit, IR_CLAMP, stage->target[axis], stage->extent[axis]);
        inside = ks_ir_binary(unit, IR_AND, inside,
                              ks_ir_binary(unit, IR_EQUAL, at, stage->target[axis]));
        place = ks_ir_binary(unit, IR_ADD,
                             ks_ir_binary(unit, IR_MULTIPLY, place, stage->extent[axis]), at);
        size = ks_ir_binary(unit, IR_MULTIPLY, size, stage->extent[axis]);
    }
    LINE(code, code->root, "const size_t size = %s;", ks_code_integer(code, code->root, size));
    LINE(code, code->root, "%s *const restrict bins = (%s *)f->%s + size * %d * task;", spelling,
         spelling, placed->name, copies);
    LINE(code, code->root, "for (size_t i = 0; i < size * %d; i++)\n        bins[i] = %s;", copies,
         ks_code_literal(code, stage->starts[0], type));

    const char *headers[IR_MAX_LOOPS] = {0};
    code_scope *scope = open_scatter_loops(code, stage, headers);
    ks_code_prepare(code, inside);
    ks_code_prepare(code, stage->values[0]);
    const char *bin = ks_code_integer(code, scope, place);
    if (copies > 1)
        bin = TEXT(code, "%s + size * copy", bin);
    bin = TEXT(code, "bins[%s]", bin);
    LINE(code, scope, "if (%s) %s = %s;", ks_code_use(code, scope, inside, IR_TRUTH), bin,
         ks_code_combine(code, stage->combine, ks_code_use(code, scope, stage->values[0], type),
                         bin));
    for (int depth = stage->loop_count - 1; depth >= 0; depth--, scope = scope->parent) {
        if (copies > 1 && depth == stage->loop_count - 1)
            close_in_copies(code, scope, stage->loops[depth]);
        else
            ks_code_close(code, scope, headers[depth]);
    }
    return ks_code_text(code, code->root);
}
