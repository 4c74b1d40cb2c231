#include "lang/emit/code.h"

enum {
    INDENT = 4,

    PREFETCH_STEPS = 6,
    LONG_SUM = 64,
    DEEPEST_INDEX = 6, /* index arithmetic up to this deep is written out where it is used */
};

static code_segment *open_segment(const code_scope *scope)
{
    return scope->segments.items[scope->segments.count - 1];
}

void ks_code_end_lanes(ir_code *code, code_scope *scope)
{
    if (!scope->segments.count || open_segment(scope)->lanes.length)
        ks_list_add(code->unit, &scope->segments, IR_NEW(code->unit, code_segment, 1));
}

code_scope *ks_code_open(ir_code *code, code_scope *parent)
{
    code_scope *scope = IR_NEW(code->unit, code_scope, 1);
    *scope = (code_scope){parent, parent ? parent->depth + 1 : 1};
    ks_code_end_lanes(code, scope);
    return scope;
}

static void add_line(ir_code *code, ir_text *text, int depth, const char *line)
{
    ks_text_add(code->unit, text, "%*s%s\n", *line == '#' ? 0 : depth * INDENT, "", line);
}

void ks_code_line(ir_code *code, code_scope *scope, bool in_lanes, const char *text)
{
    code_segment *segment = open_segment(scope);
    add_line(code, in_lanes ? &segment->lanes : &segment->before, scope->depth + in_lanes, text);
}

const char *ks_code_text(ir_code *code, const code_scope *scope)
{
    ir_text text = {0};
    for (int i = 0; i < scope->segments.count; i++) {
        const code_segment *segment = scope->segments.items[i];
        ks_text_add(code->unit, &text, "%s", ks_text_of(&segment->before));
        if (!segment->lanes.length)
            continue;
        add_line(code, &text, 0, "#pragma omp simd");
        add_line(code, &text, scope->depth,
                 TEXT(code, "for (int i = 0; i < %d; i++) {", code->lanes));
        ks_text_add(code->unit, &text, "%s", segment->lanes.bytes);
        add_line(code, &text, scope->depth, "}");
    }
    return ks_text_of(&text);
}

static void close_scope(ir_code *code, code_scope *body, const char *head)
{
    code_scope *parent = body->parent;
    LINE(code, parent, "%s {\n%s%*s}", head, ks_code_text(code, body), parent->depth * INDENT, "");
    parent->has_loop |= body->has_loop;
}

static const char *head_of(ir_code *code, code_loop loop)
{
    const char *index = loop.index;
    const char *step =
        loop.next ? TEXT(code, "%s = %s", index, loop.next) : TEXT(code, "%s++", index);
    return TEXT(code, "for (int %s = %s; %s < %s; %s)", index, loop.first ? loop.first : "0", index,
                loop.end, step);
}

void ks_code_close_loop(ir_code *code, code_scope *body, code_loop loop)
{
    const char *head = head_of(code, loop);
    if (loop.pragma)
        LINE(code, body->parent, "#pragma %s", loop.pragma);
    close_scope(code, body, loop.guard ? TEXT(code, "if (%s) %s", loop.guard, head) : head);
    body->parent->has_loop = true;
}

void ks_code_close_if(ir_code *code, code_scope *body, const char *condition)
{
    close_scope(code, body, TEXT(code, "if (%s)", condition));
}

void ks_code_if(ir_code *code, code_scope *scope, const char *condition, const char *statement)
{
    LINE(code, scope, "if (%s) %s;", condition, statement);
}

void ks_code_bind(ir_code *code, const ir_expr *variable, code_value value)
{
    code_value *bound = IR_NEW(code->unit, code_value, 1);
    *bound = value;
    ks_map_put(code->unit, &code->values, variable, bound);
}

const char *ks_code_name(ir_code *code, const char *stem)
{
    return TEXT(code, "%s%d", stem, ++code->names);
}

/* The scope of a node, and whether it is varying. */
static code_value home_of(const ir_code *code, const ir_expr *expr)
{
    code_value home = {.scope = code->root};
    for (int i = 0; i < expr->free_count; i++) {
        const code_value *variable = ks_map_get(&code->values, expr->free[i]);
        home.varying |= variable->varying;
        if (variable->scope->depth > home.scope->depth)
            home.scope = variable->scope;
    }
    return home;
}

static bool is_varying(const ir_code *code, const ir_expr *expr)
{
    return home_of(code, expr).varying;
}

static bool is_index_arithmetic(const ir_code *code, const ir_expr *expr)
{
    ir_integer slope;
    return ks_ops[expr->op].is_linear && expr->depth <= DEEPEST_INDEX && !expr->reads_data &&
           code->lane_index && ks_ir_slope(expr, code->lane_index, &slope) &&
           ks_plan_work_type(code->plan, expr) == IR_I32;
}

/* Whether lanes load from places that are not evenly spaced along one row. */
static bool is_gather(const ir_code *code, const ir_expr *load)
{
    const ir_expr *x = load->args[IR_X];
    return is_varying(code, load->args[IR_Z]) || is_varying(code, load->args[IR_Y]) ||
           (is_varying(code, x) && !is_index_arithmetic(code, x) && !x->extent);
}

/* These cost nothing to repeat, so each lane loop that needs one has its own. */
static bool is_repeated(const ir_code *code, const ir_expr *expr)
{
    return is_varying(code, expr) && (expr->op == IR_ROW || is_index_arithmetic(code, expr) ||
                                      (expr->op == IR_LOAD && !is_gather(code, expr)));
}

/* What a C compiler cannot vectorise gets a lane loop to itself, so that the rest still is. */
static bool stands_alone(const ir_code *code, const ir_expr *expr)
{
    const bool calls_libm = ks_ops[expr->op].is_transcendental &&
                            (expr->kind == IR_DOUBLE || !ks_code_has_lane_function(expr->op));
    return calls_libm || (expr->op == IR_LOAD && is_gather(code, expr));
}

static code_value *define(ir_code *code, code_scope *scope, ir_expr *expr, bool varying)
{
    ir_type type = ks_plan_value_type(code->plan, expr);
    const bool accesses = expr->op == IR_PARAMETER || expr->stage;
    const char *text =
        accesses ? code->access(code, scope, expr, &type) : ks_code_operation(code, scope, expr);
    const char *name = ks_code_name(code, expr->op == IR_ROW ? "row" : "v");
    const char *spelling = expr->op == IR_BYTES ? "bytes16" : ks_code_type(code, type);
    const char *qualifier = !code->glsl ? "const " : expr->kind == IR_EXACT ? "" : "precise ";
    ks_code_line(code, scope, varying,
                 expr->op == IR_ROW ? TEXT(code, "%s *const %s = %s;", spelling, name, text)
                                    : TEXT(code, "%s%s %s = %s;", qualifier, spelling, name, text));
    ks_code_bind(code, expr,
                 (code_value){name, type, scope, varying ? open_segment(scope) : NULL, varying});
    return ks_map_get(&code->values, expr);
}

static const char *kept_array(ir_code *code, code_value *value)
{
    const char *array = TEXT(code, "%s_lanes", value->text);
    if (!value->is_kept) {
        const int depth = value->scope->depth;
        const char *type = ks_code_type(code, value->type == IR_TRUTH ? IR_U8 : value->type);
        add_line(code, &value->segment->before, depth,
                 TEXT(code, "%s %s[%d];", type, array, code->lanes));
        add_line(code, &value->segment->lanes, depth + 1,
                 TEXT(code, "%s[i] = %s;", array, value->text));
        value->is_kept = true;
    }
    return array;
}

/* A load of adjacent pixels by one of the functions of support/loads.c.in, or NULL if none fits. */
static const char *load_block(ir_code *code, code_scope *where, ir_expr *load, ir_type wanted)
{
    ir_integer slope;
    if (load->op != IR_LOAD || code->plan->vector_bytes != AVX2_BYTES ||
        code->lanes != AVX2_BYTES || !is_repeated(code, load) ||
        !ks_ir_slope(load->args[IR_X], code->lane_index, &slope) || slope != 1)
        return NULL;
    ir_type stored = ks_plan_stored_type(code->plan, load->stage, load->slot);
    const int channels = load->stage->buffer ? load->stage->slots : 1;
    const bool splits = channels == 3 && stored == IR_U8;
    const bool widens = channels == 1 && (stored == IR_U8 || stored == IR_U16) &&
                        ks_type_bytes(wanted) > ks_type_bytes(stored);
    if (!splits && !widens)
        return NULL;
    const ir_type held = splits ? IR_U8 : ks_type_bytes(wanted) == 2 ? IR_U16 : IR_U32;
    const char *first = code->access(code, where, load, &stored);
    const char *name = ks_code_name(code, "loaded");
    const char *call =
        splits ? TEXT(code, "channel_of_three(&%s - %d, %d", first, load->slot, load->slot)
               : TEXT(code, "widen_%s_to_%s(&%s", ks_code_type(code, stored),
                      ks_code_type(code, held), first);
    LINE(code, where, "%s %s[%d];", ks_code_type(code, held), name, code->lanes);
    LINE(code, where, "{ enum { i }; %s, %s); }", call, name);
    *code->needs |= NEEDS_LOADS;
    return ks_code_cast(code, TEXT(code, "%s[i]", name), held, wanted);
}

const char *ks_code_use(ir_code *code, code_scope *where, ir_expr *expr, ir_type type)
{
    const char *block = load_block(code, where, expr, type);
    if (block)
        return block;
    if (ks_ir_is_constant(expr))
        return ks_code_literal(code, expr, type);
    if (is_varying(code, expr) && is_index_arithmetic(code, expr))
        return ks_code_cast(code, TEXT(code, "(%s)", ks_code_operation(code, where, expr)), IR_I32,
                            type);
    if (expr->op == IR_ROW)
        ks_code_prepare(code, expr);
    code_value *value = ks_map_get(&code->values, expr);
    if (is_repeated(code, expr) && (!value || value->segment != open_segment(where)))
        value = define(code, where, expr, true);
    if (expr->op == IR_ROW || expr->op == IR_BYTES)
        return value->text;
    if (!value->segment || value->segment == open_segment(where))
        return ks_code_cast(code, value->text, value->type, type);
    return ks_code_cast(code, TEXT(code, "%s[i]", kept_array(code, value)),
                        value->type == IR_TRUTH ? IR_U8 : value->type, type);
}

const char *ks_code_integer(ir_code *code, code_scope *where, ir_expr *expr)
{
    ks_code_prepare(code, expr);
    return ks_code_use(code, where, expr, IR_I32);
}

void ks_code_start_totals(ir_code *code, code_scope *body, const ir_loop *loop, bool varying)
{
    code_scope *outside = body->parent;
    for (int i = 0; i < loop->size; i++)
        ks_code_prepare(code, loop->starts[i]);
    for (int i = 0; i < loop->size; i++) {
        const ir_type type = ks_plan_value_type(code->plan, loop->totals[i]);
        const char *start = ks_code_use(code, outside, loop->starts[i], type);
        const char *name = ks_code_name(code, "total");
        if (varying) {
            LINE(code, outside, "%s %s[%d];", ks_code_type(code, type), name, code->lanes);
            name = TEXT(code, "%s[i]", name);
            ks_code_line(code, outside, true, TEXT(code, "%s = %s;", name, start));
        } else {
            LINE(code, outside, "%s %s = %s;", ks_code_type(code, type), name, start);
        }
        ks_code_bind(code, loop->totals[i], (code_value){name, type, body, .varying = varying});
    }
}

void ks_code_advance_totals(ir_code *code, code_scope *body, const ir_loop *loop, bool varying)
{
    const char **nexts = IR_NEW(code->unit, const char *, loop->size);
    for (int i = 0; i < loop->size; i++)
        ks_code_prepare(code, loop->nexts[i]);
    for (int i = 0; i < loop->size; i++) {
        const code_value *total = ks_map_get(&code->values, loop->totals[i]);
        nexts[i] = ks_code_use(code, body, loop->nexts[i], total->type);
        if (loop->nexts[i]->op == IR_VARIABLE) { /* another total, which is about to change */
            const char *copy = ks_code_name(code, "v");
            ks_code_line(
                code, body, varying,
                TEXT(code, "%s %s = %s;", ks_code_type(code, total->type), copy, nexts[i]));
            nexts[i] = copy;
        }
    }
    for (int i = 0; i < loop->size; i++) {
        const code_value *total = ks_map_get(&code->values, loop->totals[i]);
        ks_code_line(code, body, varying, TEXT(code, "%s = %s;", total->text, nexts[i]));
    }
}

/* Rows that lie far apart defeat the processor's own prefetching. */
static void prefetch_ahead(ir_code *code, code_scope *body, const ir_loop *loop)
{
    ir_unit *unit = code->unit;
    const ir_list nodes = ks_ir_nodes(unit, loop->nexts, loop->size);
    for (int i = 0; i < nodes.count; i++) {
        ir_expr *load = nodes.items[i];
        if (load->op != IR_LOAD || load->args[IR_Z] != loop->index || !load->args[IR_X]->extent ||
            !is_varying(code, load->args[IR_X]) || is_gather(code, load) || load->stage->slots > 1)
            continue;
        ir_expr *later = ks_ir_binary(
            unit, IR_CLAMP, ks_ir_with(unit, IR_ADD, loop->index, PREFETCH_STEPS), loop->count);
        ir_expr *row = ks_ir_row(unit, load->stage, 0, (ir_expr *[]){later, load->args[IR_Y]});
        const char *start = ks_code_use(code, body, row, IR_I32);
        LINE(code, body, "prefetch(%s + x, 0, %d * sizeof *%s, false);", start, code->lanes, start);
    }
}

/* A long sum of reals is the one fold that a compiler will not vectorise unless it is told to. */
static bool is_long_real_sum(const ir_code *code, const ir_loop *loop, const code_scope *body)
{
    ir_op op;
    return !code->glsl && code->plan->options.simd && loop->size == 1 &&
           loop->totals[0]->kind != IR_EXACT && loop->count->range.high >= LONG_SUM &&
           !body->has_loop && ks_ir_reduced_term(code->unit, loop, 0, &op) && op == IR_ADD;
}

static void write_fold(ir_code *code, ir_expr *fold)
{
    const ir_loop loop = ks_ir_loop_of(fold);
    const code_value home = home_of(code, fold);
    const bool guarded = !home.varying && !ks_ir_is(loop.guard, 1);
    if (guarded)
        ks_code_prepare(code, loop.guard);
    const char *count = ks_code_integer(code, home.scope, loop.count);
    code_scope *body = ks_code_open(code, home.scope);
    ks_code_start_totals(code, body, &loop, home.varying);
    const char *index = ks_code_name(code, "k");
    ks_code_bind(code, loop.index, (code_value){index, IR_I32, body});
    ks_code_advance_totals(code, body, &loop, home.varying);
    if (home.varying)
        prefetch_ahead(code, body, &loop);
    if (home.varying)
        ks_code_end_lanes(code, home.scope);
    code_loop head = {index, count};
    const code_value *total = ks_map_get(&code->values, loop.totals[0]);
    if (guarded)
        head.guard = ks_code_use(code, home.scope, loop.guard, IR_TRUTH);
    else if (!home.varying && is_long_real_sum(code, &loop, body))
        head.pragma = TEXT(code, "omp simd reduction(+ : %s)", total->text);
    ks_code_close_loop(code, body, head);
    ks_code_bind(code, fold, home);
}

/* A table of 256 bytes is searched with shuffles. */
static bool write_lookup(ir_code *code, ir_expr *load, code_scope *scope)
{
    code_value *index = ks_map_get(&code->values, load->args[IR_X]);
    const ir_stage *table = load->stage;
    if (table->rank != 1 || table->buffer || ks_placed(code->plan, table)->ring_rows ||
        !ks_ir_is(table->extent[IR_X], 256) ||
        ks_plan_stored_type(code->plan, table, load->slot) != IR_U8 || code->lanes % AVX2_BYTES ||
        ks_plan_value_type(code->plan, load->args[IR_X]) != IR_U8 || (index && !index->segment))
        return false;
    ks_code_use(code, scope, load->args[IR_X], IR_U8);
    const char *indices = kept_array(code, ks_map_get(&code->values, load->args[IR_X]));
    ir_expr *row = ks_ir_row(code->unit, load->stage, load->slot, load->args);
    const char *entries = ks_code_use(code, scope, row, IR_U8);
    const char *name = ks_code_name(code, "found");
    ks_code_end_lanes(code, scope);
    LINE(code, scope, "uint8_t %s[%d];", name, code->lanes);
    LINE(code, scope, "look_up(%s, %s, %s, %d);", entries, indices, name, code->lanes);
    ks_code_bind(code, load,
                 (code_value){TEXT(code, "%s[i]", name), IR_U8, scope, .varying = true});
    *code->needs |= NEEDS_LOOKUP;
    return true;
}

void ks_code_prepare(ir_code *code, ir_expr *expr)
{
    if (ks_ir_is_constant(expr) || ks_map_get(&code->values, expr))
        return;
    if (expr->op == IR_FOLD) {
        write_fold(code, expr);
        return;
    }
    for (int i = 0; i < expr->count; i++)
        ks_code_prepare(code, expr->args[i]);
    const code_value home = home_of(code, expr);
    if (expr->op == IR_RESULT) {
        const code_value *total =
            ks_map_get(&code->values, ks_ir_loop_of(expr->args[0]).totals[expr->slot]);
        ks_code_bind(code, expr,
                     (code_value){total->text, total->type, home.scope, .varying = home.varying});
        return;
    }
    if (is_repeated(code, expr))
        return;
    const bool alone = home.varying && stands_alone(code, expr);
    if (alone && expr->op == IR_LOAD && write_lookup(code, expr, home.scope))
        return;
    if (alone)
        ks_code_end_lanes(code, home.scope);
    define(code, home.scope, expr, home.varying);
    if (alone)
        ks_code_end_lanes(code, home.scope);
}
