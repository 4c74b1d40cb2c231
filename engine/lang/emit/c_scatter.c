/* The C for a scatter. Each task fills bins of its own, which the caller then merges. */
#include "lang/emit/emit.h"

enum {
    FEW_BINS = 1024,
    BIN_COPIES = 4, /* so that a run of equal values does not wait for one counter */
};

int ks_c_scatter_copies(const ir_stage *stage)
{
    const ir_expr *run = stage->loop_count > 1 ? stage->loops[stage->loop_count - 1]->extent : NULL;
    const bool divides = run && ks_ir_is_constant(run) && run->value.integer % BIN_COPIES == 0;
    return divides && stage->held[0]->kind == IR_EXACT && ks_ir_elements(stage) <= FEW_BINS
               ? BIN_COPIES
               : 1;
}

/* The tasks share the outermost loop. */
static code_loop head_at(ir_code *code, code_scope *outside, const ir_stage *stage, int depth)
{
    const char *count = ks_code_integer(code, outside, stage->loops[depth]->extent);
    const char *index = ks_code_name(code, "k");
    if (depth > 0)
        return (code_loop){index, count};
    LINE(code, outside, "const int first = (int)((int64_t)%s * task / tasks);", count);
    LINE(code, outside, "const int end = (int)((int64_t)%s * (task + 1) / tasks);", count);
    return (code_loop){index, "end", "first"};
}

/* Opens the loops, and leaves each as early as the guard allows. With copies of the bins, the
 * innermost takes a step for each in turn. */
static code_scope *open_loops(ir_code *code, ir_stage *stage, code_loop heads[])
{
    code_scope *scope = code->root;
    int unbound = stage->guard->free_count;
    for (int depth = 0; depth <= stage->loop_count; depth++) {
        if (unbound == 0 && !ks_ir_is(stage->guard, 1)) {
            ks_code_prepare(code, stage->guard);
            ks_code_if(code, scope,
                       TEXT(code, "!%s", ks_code_use(code, scope, stage->guard, IR_TRUTH)),
                       depth ? "continue" : "return");
            unbound = -1;
        }
        if (depth == stage->loop_count)
            break;
        heads[depth] = head_at(code, scope, stage, depth);
        const char *index = heads[depth].index;
        scope = ks_code_open(code, scope);
        if (depth == stage->loop_count - 1 && ks_c_scatter_copies(stage) > 1) {
            heads[depth].next = TEXT(code, "%s + %d", index, BIN_COPIES);
            heads[depth + 1] = (code_loop){"copy", TEXT(code, "%d", BIN_COPIES),
                                           .pragma = TEXT(code, "GCC unroll %d", BIN_COPIES)};
            index = TEXT(code, "(%s + copy)", index);
            scope = ks_code_open(code, scope);
        }
        ks_code_bind(code, stage->loops[depth], (code_value){index, IR_I32, scope});
        unbound -= ks_ir_uses(stage->guard, stage->loops[depth]);
    }
    return scope;
}

static void start_bins(ir_code *code, const ir_placed *placed, ir_type type, ir_expr *size)
{
    const char *spelling = ks_code_type(code, type);
    const int copies = ks_c_scatter_copies(placed->stage);
    LINE(code, code->root, "const int size = %s;", ks_code_integer(code, code->root, size));
    LINE(code, code->root, "%s *const restrict bins = (%s *)f->%s + (size_t)size * %d * task;",
         spelling, spelling, placed->name, copies);
    code_scope *each = ks_code_open(code, code->root);
    LINE(code, each, "bins[i] = %s;", ks_code_literal(code, placed->stage->starts[0], type));
    ks_code_close_loop(code, each, (code_loop){"i", TEXT(code, "size * %d", copies)});
}

const char *ks_c_scatter(ir_code *code, const ir_placed *placed)
{
    ir_unit *unit = code->unit;
    ir_stage *stage = placed->stage;
    const ir_type type = ks_plan_stored_type(code->plan, stage, 0);
    ir_expr *size = ks_ir_integer(unit, 1);
    for (int axis = 0; axis < IR_AXES; axis++)
        size = ks_ir_binary(unit, IR_MULTIPLY, size, stage->extent[axis]);
    ir_expr *inside = ks_ir_integer(unit, 1);
    ir_expr *place = ks_ir_bin(unit, stage, &inside);
    start_bins(code, placed, type, size);

    code_loop heads[IR_MAX_LOOPS + 1];
    code_scope *scope = open_loops(code, stage, heads);
    ks_code_prepare(code, inside);
    ks_code_prepare(code, stage->values[0]);
    const char *bins = ks_c_scatter_copies(stage) > 1 ? "(bins + size * copy)" : "bins";
    const char *bin = TEXT(code, "%s[%s]", bins, ks_code_integer(code, scope, place));
    const char *term = ks_code_use(code, scope, stage->values[0], type);
    ks_code_if(code, scope, ks_code_use(code, scope, inside, IR_TRUTH),
               TEXT(code, "%s = %s", bin, ks_code_combine(code, stage->combine, term, bin)));
    for (; scope != code->root; scope = scope->parent)
        ks_code_close_loop(code, scope, heads[scope->parent->depth - code->root->depth]);
    return ks_code_text(code, code->root);
}
