/* Finds sums of absolute differences between two windows of bytes, and gives them to the
 * instruction that sums sixteen at once. The loop stays as a guarded fallback, for windows that
 * cross the left or right edge. */
#include "lang/plan/plan.h"

enum {
    VECTOR_BYTES = 16,
    MAX_BYTES = 1024,
};

typedef struct match {
    ir_expr *across, *down; /* the indices of the two loops; `down` may be NULL */
    ir_expr *loads[2];
    ir_expr *corners[2]; /* the first column of each window */
    int width, height;
} match;

/* The term of a plain sum over a fixed number of steps; or NULL. */
static ir_expr *summed_term(ir_unit *unit, const ir_expr *expr, ir_expr **index)
{
    if (expr->op != IR_RESULT)
        return NULL;
    const ir_loop loop = ks_ir_loop_of(expr->args[0]);
    ir_op op;
    ir_expr *term = ks_ir_reduced_term(unit, &loop, expr->slot, &op);
    *index = loop.index;
    const bool fixed = ks_ir_is_constant(loop.count) && loop.count->value.integer <= MAX_BYTES;
    return op == IR_ADD && fixed && ks_ir_is(loop.starts[expr->slot], 0) ? term : NULL;
}

static bool walks_along_rows(ir_plan *plan, match *found)
{
    found->width = (int)found->across->extent->value.integer;
    found->height = found->down ? (int)found->down->extent->value.integer : 1;
    for (int side = 0; side < 2; side++) {
        const ir_expr *load = found->loads[side];
        if (load->op != IR_LOAD || load->stage->kind == IR_TABLE)
            return false;
        const ir_stage *stage = load->stage;
        ir_expr *x = load->args[IR_X];
        x = x->op == IR_CLAMP && x->args[1] == stage->extent[IR_X] ? x->args[0] : x;
        ir_integer slope;
        if (ks_plan_stored_type(plan, stage, load->slot) != IR_U8 ||
            (stage->buffer && stage->slots > 1 && plan->target != IR_FOR_MEX) ||
            stage->extent[IR_X]->range.low < found->width ||
            !ks_ir_slope(x, found->across, &slope) || slope != 1 ||
            (found->down && ks_ir_uses(x, found->down)) ||
            ks_ir_uses(load->args[IR_Y], found->across) ||
            ks_ir_uses(load->args[IR_Z], found->across))
            return false;
        found->corners[side] =
            ks_ir_substitute(plan->unit, x, found->across, ks_ir_integer(plan->unit, 0));
    }
    const int bytes = found->width * found->height;
    return found->width % 4 == 0 && bytes % VECTOR_BYTES == 0 && bytes <= MAX_BYTES;
}

static bool find_match(ir_plan *plan, const ir_expr *expr, match *found)
{
    ir_expr *outer = NULL;
    ir_expr *inner = NULL;
    ir_expr *term = summed_term(plan->unit, expr, &outer);
    ir_expr *inner_term = term ? summed_term(plan->unit, term, &inner) : NULL;
    term = inner_term ? inner_term : term;
    if (!term || term->op != IR_DISTANCE)
        return false;
    *found = (match){outer, inner_term ? inner : NULL, {term->args[0], term->args[1]}};
    const bool walks = walks_along_rows(plan, found);
    if (walks || !inner_term)
        return walks;
    found->across = inner;
    found->down = outer;
    return walks_along_rows(plan, found);
}

/* Bytes `first` to `first` + 15 of a window, in row-major order. */
static ir_expr *gather(ir_unit *unit, const match *found, int side, ir_expr *corner, int first)
{
    const ir_expr *load = found->loads[side];
    const int piece = found->width % 16 == 0 ? 16 : found->width % 8 == 0 ? 8 : 4;
    ir_expr *args[2 * VECTOR_BYTES / 4];
    int count = 0;
    for (int byte = first; byte < first + VECTOR_BYTES; byte += piece) {
        ir_rewriter rewriter = {unit};
        if (found->down)
            ks_ir_replace(&rewriter, found->down, ks_ir_integer(unit, byte / found->width));
        ir_expr *row =
            ks_ir_row(unit, load->stage, load->slot, ks_ir_rewrite_all(&rewriter, load->args, 2));
        args[count++] = row;
        args[count++] = ks_ir_with(unit, IR_ADD, corner, byte % found->width);
    }
    return ks_ir_intern(unit, &(ir_expr){IR_BYTES, .count = count, .args = args});
}

typedef struct search {
    ir_plan *plan;
    const ir_stage *stage;
} search;

static ir_expr *use_instruction(ir_rewriter *rewriter, ir_expr *expr)
{
    ir_unit *unit = rewriter->unit;
    const search *state = rewriter->user;
    match found;
    if (expr->op != IR_RESULT || !find_match(state->plan, expr, &found))
        return NULL;
    ir_expr *inside = ks_ir_integer(unit, 1);
    ir_expr *corners[2];
    for (int side = 0; side < 2; side++) {
        ir_expr *places =
            ks_ir_with(unit, IR_ADD, found.loads[side]->stage->extent[IR_X], 1 - found.width);
        corners[side] = ks_ir_binary(unit, IR_CLAMP, found.corners[side], places);
        inside = ks_ir_binary(unit, IR_AND, inside,
                              ks_ir_binary(unit, IR_EQUAL, corners[side], found.corners[side]));
    }
    ir_expr sum = {IR_SAD, IR_EXACT, expr->range};
    sum.args = IR_NEW(unit, ir_expr *, 2 * MAX_BYTES / VECTOR_BYTES);
    for (int first = 0; first < found.width * found.height; first += VECTOR_BYTES)
        for (int side = 0; side < 2; side++)
            sum.args[sum.count++] = gather(unit, &found, side, corners[side], first);

    ir_loop fallback = ks_ir_loop_of(expr->args[0]);
    fallback.guard = ks_ir_with(unit, IR_EQUAL, inside, 0);
    ir_expr *result = ks_ir_select(unit, inside, ks_ir_intern(unit, &sum),
                                   ks_ir_fold(unit, fallback)[expr->slot]);
    ks_plan_explain(state->plan, state->stage,
                    "%dx%d absolute differences of bytes take %d SAD instructions", found.width,
                    found.height, sum.count / 2);
    /* The enclosing folds have new variables by now; without its hooks, the rewriter puts them in.
     */
    ir_rewriter renaming = {unit};
    for (int i = 0; i < result->free_count; i++)
        ks_ir_replace(&renaming, result->free[i], ks_ir_rewrite(rewriter, result->free[i]));
    return ks_ir_rewrite(&renaming, result);
}

void ks_plan_use_sad(ir_plan *plan, ir_stage *stage)
{
    /* Where neighbouring elements read neighbouring windows, lanes across them do better. */
    search state = {plan, stage};
    if (!ks_plan_suits_lanes(plan, stage))
        ks_ir_rewrite_stage(&(ir_rewriter){plan->unit, .before = use_instruction, .user = &state},
                            stage);
}
