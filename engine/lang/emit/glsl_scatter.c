/* Scatters. Bins are only ever updated by integer atomics, so the order of the terms cannot matter
 * and no invocation retries. A sum of floats takes two dispatches: one finds the largest term of
 * each bin, and the other adds the terms in a fixed point that suits it (support/bins.glsl.in). */
#include "lang/emit/glsl.h"

enum {
    SHARED_WORDS = 4096,      /* a work group has its own copy of bins that take up to this many */
    ROWS_PER_INVOCATION = 16, /* then, so that merging the copies is a small part of the work */
};

/* What one dispatch does to a bin. */
typedef struct update {
    ir_op op;
    int first_word, words;
    /* The operand's words, for the bin at `place`. */
    const char **(*operand)(ir_code *code, code_scope *where, const ir_stage *stage,
                            const char *place);
} update;

static const char *word_of_bin(ir_code *code, const char *array, const ir_stage *stage,
                               const char *place, int word)
{
    ir_expr *start = ks_ir_integer(code->unit, word);
    for (int axis = 0; axis < IR_AXES; axis++)
        start = ks_ir_binary(code->unit, IR_MULTIPLY, start, stage->extent[axis]);
    return TEXT(code, "%s[%s + %s]", array, ks_code_integer(code, code->root, start), place);
}

static const char **plain_operand(ir_code *code, code_scope *where, const ir_stage *stage,
                                  const char *place)
{
    (void)place;
    return ks_glsl_pack(code, where, stage, stage->values);
}

static const char **size_operand(ir_code *code, code_scope *where, const ir_stage *stage,
                                 const char *place)
{
    const char **words = plain_operand(code, where, stage, place);
    words[0] = TEXT(code, "%s & 0x7fffffffu", words[0]);
    return words;
}

static const char **fixed_point_operand(ir_code *code, code_scope *where, const ir_stage *stage,
                                        const char *place)
{
    static const char *words[IR_SUM_WORDS] = {"term.x", "term.y", "term.z"};
    const char *largest =
        word_of_bin(code, ks_placed(code->plan, stage)->name, stage, place, IR_SUM_WORDS);
    LINE(code, where, "uvec3 term = %s;",
         CALL(code, "float_to_term", "%s, %s", ks_code_use(code, where, stage->values[0], IR_F32),
              largest));
    return words;
}

/* Whoever makes a word overflow carries into the next, so a long sum needs no lock. */
static void write_atomics(ir_code *code, code_scope *where, const update *how,
                          const char *const bin[], const char *const operand[])
{
    if (how->words == 1) {
        LINE(code, where, "atomic%s(%s, %s);",
             how->op == IR_ADD   ? "Add"
             : how->op == IR_MIN ? "Min"
                                 : "Max",
             bin[0], operand[0]);
        return;
    }
    LINE(code, where, "uint added, carry = 0u;");
    for (int i = 0; i < how->words - 1; i++) {
        LINE(code, where, "added = %s + carry;", operand[i]);
        LINE(code, where, "carry = uint(added < carry);");
        ks_code_if(code, where, "added != 0u",
                   TEXT(code, "carry += uint(atomicAdd(%s, added) > ~added)", bin[i]));
    }
    LINE(code, where, "added = %s + carry;", operand[how->words - 1]);
    ks_code_if(code, where, "added != 0u", TEXT(code, "atomicAdd(%s, added)", bin[how->words - 1]));
}

static const char **words_of_bin(ir_code *code, const ir_stage *stage, const update *how,
                                 bool shared, const char *place)
{
    const char **words = IR_NEW(code->unit, const char *, how->words);
    for (int i = 0; i < how->words; i++)
        words[i] = shared ? word_of_bin(code, "bins", stage, place, i)
                          : word_of_bin(code, ks_placed(code->plan, stage)->name, stage, place,
                                        how->first_word + i);
    return words;
}

/* The two outermost loops are spread over the invocations. */
static code_loop scatter_loop(ir_code *code, ir_shader *shader, int depth, const char *name,
                              int rows)
{
    const ir_stage *stage = shader->placed->stage;
    ir_expr *extent = stage->loops[depth]->extent;
    const char *count = ks_code_integer(code, code->root, extent);
    if (depth > 1)
        return (code_loop){name, count};
    const int dimension = depth == 0 && stage->loop_count > 1;
    const int run = dimension ? rows : 1;
    shader->invocations[dimension] =
        ks_ir_with(code->unit, IR_DIVIDE, ks_ir_with(code->unit, IR_ADD, extent, run - 1), run);
    const char *first = TEXT(code, "int(GLOBAL_ID.%c) * %d", "xy"[dimension], run);
    return (code_loop){name, TEXT(code, "min(%s + %d, %s)", first, run, count), first};
}

/* Whether a term counts; its bin is then at `place`. A NaN is never an extreme. */
static ir_expr *is_active(ir_unit *unit, const ir_stage *stage, ir_expr **place)
{
    ir_expr *active = stage->guard;
    *place = ks_ir_bin(unit, stage, &active);
    ir_expr *is_number = ks_ir_binary(unit, IR_EQUAL, stage->values[0], stage->values[0]);
    return stage->combine == IR_ADD ? active : ks_ir_binary(unit, IR_AND, active, is_number);
}

static void write_terms(ir_code *code, ir_shader *shader, const update *how, bool shared)
{
    const ir_stage *stage = shader->placed->stage;
    if (!stage->loop_count)
        ks_code_if(code, code->root, "GLOBAL_ID.x > 0u", "return");
    code_loop *heads = IR_NEW(code->unit, code_loop, stage->loop_count);
    code_scope *scope = code->root;
    for (int depth = 0; depth < stage->loop_count; depth++) {
        const char *name = ks_code_name(code, "k");
        heads[depth] = scatter_loop(code, shader, depth, name, shared ? ROWS_PER_INVOCATION : 1);
        scope = ks_code_open(code, scope);
        ks_code_bind(code, stage->loops[depth], (code_value){name, IR_I32, scope});
    }
    ir_expr *index;
    ir_expr *active = is_active(code->unit, stage, &index);
    ks_code_prepare(code, active);
    ks_code_prepare(code, stage->values[0]);
    const char *place = ks_code_integer(code, scope, index);
    code_scope *counted = ks_code_open(code, scope);
    const char **bin = words_of_bin(code, stage, how, shared, place);
    write_atomics(code, counted, how, bin, how->operand(code, counted, stage, place));
    ks_code_close_if(code, counted, ks_code_use(code, scope, active, IR_TRUTH));
    for (int depth = stage->loop_count - 1; depth >= 0; depth--, scope = scope->parent) {
        const code_value *guard = ks_map_get(&code->values, stage->guard);
        if (guard && guard->scope == scope->parent)
            heads[depth].guard = ks_code_use(code, scope, stage->guard, IR_TRUTH);
        ks_code_close_loop(code, scope, heads[depth]);
    }
}

static bool suits_shared_bins(ir_plan *plan, const ir_stage *stage, const update *how)
{
    bool suits = stage->loop_count == 2 && ks_ir_elements(stage) * how->words <= SHARED_WORDS;
    for (int axis = 0; axis < IR_AXES; axis++)
        suits &= ks_ir_is_constant(stage->extent[axis]);
    return suits && ks_glsl_loop_steps(plan, stage) * ROWS_PER_INVOCATION <= IR_LONGEST_INVOCATION;
}

static void write_through_shared_bins(ir_code *code, ir_shader *shader, const update *how)
{
    const ir_stage *stage = shader->placed->stage;
    const int bins = (int)ks_ir_elements(stage);
    const char *empty = how->op == IR_MIN ? "0xffffffffu" : "0u";
    ks_text_add(code->unit, &shader->shared, "shared uint bins[%d];\n", bins * how->words);
    code_scope *clear = ks_code_open(code, code->root);
    LINE(code, clear, "bins[i] = %s;", empty);
    ks_glsl_close_shared(code, clear, bins * how->words);
    LINE(code, code->root, "synchronise_shared();");

    write_terms(code, shader, how, true);
    LINE(code, code->root, "synchronise_shared();");

    code_scope *merge = ks_code_open(code, code->root);
    if (how->words == 1)
        ks_code_if(code, merge, TEXT(code, "bins[i] == %s", empty), "continue");
    const char **own = words_of_bin(code, stage, how, true, "i");
    write_atomics(code, merge, how, words_of_bin(code, stage, how, false, "i"), own);
    ks_glsl_close_shared(code, merge, bins);
}

static void write_scatter(ir_code *code, ir_shader *shader, const update *how)
{
    const ir_stage *stage = shader->placed->stage;
    shader->updates = true;
    shader->cpu_nanoseconds = ks_plan_nanoseconds(code->plan, stage);
    if (suits_shared_bins(code->plan, stage, how))
        write_through_shared_bins(code, shader, how);
    else
        write_terms(code, shader, how, false);
}

void ks_glsl_scatter_sizes(ir_code *code, ir_shader *shader)
{
    write_scatter(code, shader, &(update){IR_MAX, IR_SUM_WORDS, 1, size_operand});
}

void ks_glsl_scatter(ir_code *code, ir_shader *shader)
{
    const ir_stage *stage = shader->placed->stage;
    const update of_floats = {IR_ADD, 0, IR_SUM_WORDS, fixed_point_operand};
    const update plain = {stage->combine, 0, ks_glsl_layout(code->plan, stage).words,
                          plain_operand};
    write_scatter(code, shader, ks_glsl_sums_floats(stage) ? &of_floats : &plain);
}
