/* A compute shader for each stage that is kept. Inputs and outputs are textures. Any other stage is
 * a storage block of 32-bit words, one plane for each slot, so that neighbouring invocations touch
 * neighbouring words. */
#include "lang/emit/emit.h"

enum {
    SHARED_BINS = 4096,       /* a work group counts into its own copy of up to this many */
    ROWS_PER_INVOCATION = 16, /* then, so that merging the copies is a small part of the work */
    LINE_GROUP = 64,
};

typedef struct shading {
    ir_shader *shader;
    bool alone;
} shading;

static bool takes_two_words(ir_type type)
{
    return ks_type_bytes(type) > 4;
}

int ks_glsl_words(const ir_plan *plan, const ir_stage *stage, int slots)
{
    int words = 0;
    for (int slot = 0; slot < slots; slot++)
        words += 1 + takes_two_words(ks_plan_stored_type(plan, stage, slot));
    return words;
}

static ir_expr *flat_index(ir_unit *unit, const ir_stage *stage, ir_expr *const at[], int axes,
                           int plane)
{
    ir_expr *flat = ks_ir_integer(unit, plane);
    for (int axis = 0; axis < axes; axis++)
        flat = ks_ir_binary(unit, IR_ADD,
                            ks_ir_binary(unit, IR_MULTIPLY, flat, stage->extent[axis]), at[axis]);
    return flat;
}

/* Plain `int` arithmetic: no block or texture has more elements than that holds. */
static const char *flat_text(ir_code *code, code_scope *where, const ir_stage *stage,
                             ir_expr *const at[], int axes, int plane)
{
    const char *text = plane ? TEXT(code, "%d", plane) : NULL;
    for (int axis = 0; axis < axes; axis++) {
        if (ks_ir_is(stage->extent[axis], 1))
            continue;
        const char *index = ks_code_integer(code, where, at[axis]);
        text = text ? TEXT(code, "(%s * %s + %s)", text,
                           ks_code_integer(code, where, stage->extent[axis]), index)
                    : index;
    }
    return text ? text : "0";
}

static const char *texel(ir_code *code, code_scope *where, const ir_stage *stage,
                         ir_expr *const at[])
{
    const char *row = flat_text(code, where, stage, at, 2, 0);
    const char *x = ks_code_integer(code, where, at[IR_X]);
    const int abreast = stage->buffer->rows_abreast;
    if (abreast == 1)
        return TEXT(code, "ivec2(%s, %s)", x, row);
    return TEXT(code, "ivec2(%s %% %d * %d + %s, %s / %d)", row, abreast,
                (int)stage->extent[IR_X]->value.integer, x, row, abreast);
}

static const char *word(ir_code *code, code_scope *where, const ir_stage *stage,
                        ir_expr *const at[], int plane)
{
    return TEXT(code, "%s[%s]", ks_placed(code->plan, stage)->name,
                flat_text(code, where, stage, at, IR_AXES, plane));
}

static const char *from_word(ir_code *code, const char *text, ir_type type)
{
    return type == IR_F32 ? TEXT(code, "uintBitsToFloat(%s)", text)
                          : ks_code_cast(code, text, IR_U32, type);
}

static const char *to_word(ir_code *code, const char *text, ir_type type)
{
    return TEXT(code, type == IR_F32 ? "floatBitsToUint(%s)" : "uint(%s)", text);
}

static const char *parameter(ir_code *code, const ir_expr *expr, ir_type type)
{
    const shading *state = code->user;
    state->shader->reads_values = true;
    if (state->alone)
        return expr->slot >= IR_SIZE_SLOT
                   ? TEXT(code, "size.%c", "zyx"[expr->slot - IR_SIZE_SLOT])
                   : TEXT(code, "%s(parameter_%d)", ks_code_type(code, type), expr->slot);
    const char *bits = TEXT(code, "fetch(values, ivec2(%d, 0)).r", expr->slot);
    return expr->kind == IR_EXACT
               ? bits
               : ks_code_cast(code, TEXT(code, "intBitsToFloat(%s)", bits), IR_F32, type);
}

static const char *access_memory(ir_code *code, code_scope *where, ir_expr *expr, ir_type *type)
{
    if (expr->op == IR_PARAMETER)
        return parameter(code, expr, *type);
    ir_stage *stage = expr->stage;
    ir_list *reads = &((shading *)code->user)->shader->reads;
    if (ks_list_find(reads, stage) < 0)
        ks_list_add(code->unit, reads, stage);
    const char *name = ks_placed(code->plan, stage)->name;
    if (stage->kind == IR_INPUT)
        return TEXT(code, "%s(fetch(%s, %s).%c)", ks_code_type(code, *type), name,
                    texel(code, where, stage, expr->args), "rgba"[expr->slot]);
    *type = ks_plan_stored_type(code->plan, stage, expr->slot);
    const int plane = ks_glsl_words(code->plan, stage, expr->slot);
    const char *first = word(code, where, stage, expr->args, plane);
    if (stage->kind == IR_TABLE)
        return first;
    return takes_two_words(*type) ? TEXT(code, "packDouble2x32(uvec2(%s, %s))", first,
                                         word(code, where, stage, expr->args, plane + 1))
                                  : from_word(code, first, *type);
}

static void store_texel(ir_code *code, code_scope *where, const ir_stage *stage,
                        const char *const values[])
{
    const ir_type type = stage->buffer->sample;
    const char *channels = values[0];
    const char *prefix = type == IR_F32 ? "" : type % 2 && !takes_two_words(type) ? "i" : "u";
    if (takes_two_words(type)) { /* an integer, as its low and high words */
        LINE(code, where, "double high = floor(%s / 4294967296.0lf);", values[0]);
        channels = TEXT(code, "uint(%s - high * 4294967296.0lf), uint(int(high)), 0, 0", values[0]);
    }
    for (int channel = 1; stage->slots > 1 && channel < 4; channel++)
        channels = TEXT(code, "%s, %s", channels, channel < stage->slots ? values[channel] : "0");
    LINE(code, where, "store(%s, %s, %svec4(%s));", ks_placed(code->plan, stage)->name,
         texel(code, where, stage, stage->index), prefix, channels);
}

static void store_values(ir_code *code, code_scope *where, const ir_stage *stage,
                         ir_expr *const values[])
{
    const char **texts = IR_NEW(code->unit, const char *, stage->slots);
    for (int slot = 0; slot < stage->slots; slot++) {
        const ir_type type = ks_plan_stored_type(code->plan, stage, slot);
        ks_code_prepare(code, values[slot]);
        const char *text = texts[slot] = ks_code_use(code, where, values[slot], type);
        const int plane = ks_glsl_words(code->plan, stage, slot);
        for (int half = 0; !stage->buffer && half <= takes_two_words(type); half++)
            LINE(code, where, "%s = %s;", word(code, where, stage, stage->index, plane + half),
                 takes_two_words(type) ? TEXT(code, "unpackDouble2x32(%s).%c", text, "xy"[half])
                                       : to_word(code, text, type));
    }
    if (stage->buffer)
        store_texel(code, where, stage, texts);
}

static void choose_group(const ir_plan *plan, ir_shader *shader)
{
    const ir_schedule *schedule = &plan->schedule;
    const bool flat = !ks_ir_is(shader->invocations[1], 1);
    shader->group[0] = !flat                              ? LINE_GROUP
                       : schedule->group_width == KS_AUTO ? 32
                                                          : schedule->group_width;
    shader->group[1] = !flat ? 1 : schedule->group_height == KS_AUTO ? 8 : schedule->group_height;
    shader->group[1] = ks_min(shader->group[1], 1024 / shader->group[0]);
    shader->group[2] = 1;
}

/* An invocation for each element; for a scan, for each line. */
static void write_sweep(ir_code *code, ir_shader *shader, ir_expr *values[])
{
    const ir_stage *stage = shader->placed->stage;
    const int along = stage->kind == IR_SCAN ? stage->axis : -1;
    code_scope *body = along >= 0 ? ks_code_open(code, code->root) : code->root;
    for (int axis = IR_X, dimension = 0; axis >= 0; axis--) {
        const char *name = TEXT(code, "%c", "zyx"[axis]);
        ks_code_bind(code, stage->index[axis],
                     (code_value){name, IR_I32, axis == along ? body : code->root});
        if (axis == along)
            continue;
        LINE(code, code->root, "int %s = int(gl_GlobalInvocationID.%c);", name, "xyz"[dimension]);
        if (dimension == 0 || !ks_ir_is(stage->extent[axis], 1))
            LINE(code, code->root, "if (%s >= %s) return;", name,
                 ks_code_integer(code, code->root, stage->extent[axis]));
        shader->invocations[dimension++] = stage->extent[axis];
    }
    if (along < 0) {
        store_values(code, body, stage, values);
        return;
    }
    const ir_loop loop = {
        .size = stage->slots, .totals = stage->totals, .starts = stage->starts, .nexts = values};
    ks_code_start_totals(code, body, &loop, false);
    ks_code_advance_totals(code, body, &loop, false);
    store_values(code, body, stage, stage->totals);
    const char name = "zyx"[along];
    ks_code_close(code, body,
                  TEXT(code, "for (int %c = 0; %c < %s; %c++)", name, name,
                       ks_code_integer(code, code->root, stage->extent[along]), name));
}

static void combine_atomically(ir_code *code, code_scope *where, const ir_stage *stage,
                               const char *bin)
{
    const ir_type type = ks_plan_stored_type(code->plan, stage, 0);
    const char *value = ks_code_use(code, where, stage->values[0], type);
    if (stage->combine == IR_ADD && type != IR_F32) {
        LINE(code, where, "atomicAdd(%s, uint(%s));", bin, value);
        return;
    }
    code_scope *retry = ks_code_open(code, where);
    LINE(code, retry, "uint wanted = %s;",
         to_word(code, ks_code_combine(code, stage->combine, value, from_word(code, "seen", type)),
                 type));
    LINE(code, retry, "uint found = wanted == seen ? seen : atomicCompSwap(%s, seen, wanted);",
         bin);
    LINE(code, retry, "if (found == seen) break;");
    LINE(code, retry, "seen = found;");
    ks_code_close(code, retry, TEXT(code, "for (uint seen = %s;;)", bin));
}

static bool counts_in_groups(const ir_stage *stage)
{
    bool fixed = stage->loop_count == 2 && ks_ir_elements(stage) <= SHARED_BINS;
    for (int axis = 0; axis < IR_AXES; axis++)
        fixed &= ks_ir_is_constant(stage->extent[axis]);
    return fixed && stage->combine == IR_ADD && stage->held[0]->kind == IR_EXACT;
}

int ks_glsl_rows_per_invocation(const ir_stage *stage)
{
    return counts_in_groups(stage) ? ROWS_PER_INVOCATION : 1;
}

/* The two outermost loops are spread over the invocations. */
static const char *scatter_loop(ir_code *code, ir_shader *shader, int depth, const char *name)
{
    const ir_stage *stage = shader->placed->stage;
    ir_expr *extent = stage->loops[depth]->extent;
    const char *count = ks_code_integer(code, code->root, extent);
    if (depth > 1)
        return TEXT(code, "for (int %s = 0; %s < %s; %s++)", name, name, count, name);
    const int dimension = depth == 0 && stage->loop_count > 1;
    const int run = dimension ? ks_glsl_rows_per_invocation(stage) : 1;
    shader->invocations[dimension] =
        ks_ir_with(code->unit, IR_DIVIDE, ks_ir_with(code->unit, IR_ADD, extent, run - 1), run);
    const char *first = TEXT(code, "int(gl_GlobalInvocationID.%c) * %d", "xy"[dimension], run);
    return TEXT(code, "for (int %s = %s; %s < min(%s + %d, %s); %s++)", name, first, name, first,
                run, count, name);
}

static void write_scatter(ir_code *code, ir_shader *shader)
{
    ir_unit *unit = code->unit;
    const ir_stage *stage = shader->placed->stage;
    const bool shared = counts_in_groups(stage);
    const char *each_bin = TEXT(code,
                                "for (uint i = gl_LocalInvocationIndex; i < %.0fu; i += "
                                "gl_WorkGroupSize.x * gl_WorkGroupSize.y)",
                                ks_ir_elements(stage));
    if (shared)
        LINE(code, code->root, "%s\n        bins[i] = 0u;\n    synchronise_shared();", each_bin);
    if (!stage->loop_count)
        LINE(code, code->root, "if (gl_GlobalInvocationID.x > 0u) return;");
    const char **headers = IR_NEW(unit, const char *, stage->loop_count);
    code_scope *scope = code->root;
    for (int depth = 0; depth < stage->loop_count; depth++) {
        const char *name = ks_code_name(code, "k");
        headers[depth] = scatter_loop(code, shader, depth, name);
        scope = ks_code_open(code, scope);
        ks_code_bind(code, stage->loops[depth], (code_value){name, IR_I32, scope});
    }
    ir_expr *active = stage->guard;
    ir_expr *at[IR_AXES];
    for (int axis = 0; axis < IR_AXES; axis++) {
        at[axis] = ks_ir_binary(unit, IR_CLAMP, stage->target[axis], stage->extent[axis]);
        active = ks_ir_binary(unit, IR_AND, active,
                              ks_ir_binary(unit, IR_EQUAL, at[axis], stage->target[axis]));
    }
    ks_code_prepare(code, active);
    ks_code_prepare(code, stage->values[0]);
    const char *place = ks_code_integer(code, scope, flat_index(unit, stage, at, IR_AXES, 0));
    code_scope *update = ks_code_open(code, scope);
    combine_atomically(code, update, stage,
                       TEXT(code, "%s[%s]", shared ? "bins" : shader->placed->name, place));
    ks_code_close(code, update, TEXT(code, "if (%s)", ks_code_use(code, scope, active, IR_TRUTH)));
    for (int depth = stage->loop_count - 1; depth >= 0; depth--, scope = scope->parent) {
        const code_value *guard = ks_map_get(&code->values, stage->guard);
        const bool decided = guard && guard->scope == scope->parent;
        ks_code_close(code, scope,
                      decided
                          ? TEXT(code, "if (%s) %s",
                                 ks_code_use(code, scope, stage->guard, IR_TRUTH), headers[depth])
                          : headers[depth]);
    }
    if (shared)
        LINE(code, code->root,
             "synchronise_shared();\n    %s\n        if (bins[i] != 0u) atomicAdd(%s[i], bins[i]);",
             each_bin, shader->placed->name);
}

static ir_shader *write_shader(ir_plan *plan, const ir_placed *placed, bool alone, bool scatters)
{
    ir_unit *unit = plan->unit;
    const ir_stage *stage = placed->stage;
    ir_shader *shader = IR_NEW(unit, ir_shader, 1);
    ir_expr *one = ks_ir_integer(unit, 1);
    *shader = (ir_shader){placed, stage->name, .updates = scatters, .invocations = {one, one, one}};
    unsigned needs = 0;
    shading state = {shader, alone};
    ir_code code = {plan, unit, true, .needs = &needs, .access = access_memory, .user = &state};
    code.root = ks_code_open(&code, NULL);
    if (scatters)
        write_scatter(&code, shader);
    else
        write_sweep(&code, shader, stage->kind == IR_SCATTER ? stage->starts : stage->values);
    choose_group(plan, shader);

    ir_text text = {0};
    ks_glsl_declare(&code, shader, alone, &text);
    if (scatters && counts_in_groups(stage))
        ks_text_add(unit, &text, "shared uint bins[%.0f];\n", ks_ir_elements(stage));
    ks_text_add(unit, &text, "%s\nvoid main()\n{\n%s}\n",
                needs & NEEDS_MATH ? ks_code_support("math.glsl") : "",
                ks_code_text(&code, code.root));
    shader->text = text.bytes;
    return shader;
}

ir_list ks_emit_glsl(ir_plan *plan, bool alone)
{
    ir_list shaders = {0};
    for (int i = 0; i < plan->stages.count; i++) {
        const ir_placed *placed = ks_placed(plan, plan->stages.items[i]);
        if (placed->stage->kind < IR_GENERATE)
            continue;
        ir_shader *shader = write_shader(plan, placed, alone, false);
        ks_list_add(plan->unit, &shaders, shader);
        if (placed->stage->kind == IR_SCATTER)
            ks_list_add(plan->unit, &shaders, shader = write_shader(plan, placed, alone, true));
        ks_plan_explain(plan, placed->stage, "a dispatch in work groups of %dx%d%s",
                        shader->group[0], shader->group[1],
                        placed->stage->kind == IR_SCATTER && counts_in_groups(placed->stage)
                            ? ", each with its own bins in shared memory"
                            : "");
    }
    return shaders;
}
