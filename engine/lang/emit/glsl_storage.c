/* Where the stages of a shader are kept, and how their values are loaded and stored.
 *
 * Inputs and outputs are textures of their own type. The slots of any other stage are packed into
 * 32-bit words, as narrowly as their ranges allow. A block or a tile has a plane for each word, so
 * that neighbouring invocations touch neighbouring words. Elements of 8 or 16 bits go in a texture,
 * as nothing else can be written in such pieces. */
#include "lang/emit/glsl.h"

#include <string.h>

typedef struct field {
    int first, bits; /* counted through the words of an element */
    bool is_signed;
} field;

static field field_of(const ir_plan *plan, const ir_stage *stage, int slot)
{
    const bool narrow =
        plan->options.narrow && stage->kind != IR_SCATTER && stage->kind != IR_TABLE;
    field found = {0};
    for (int i = 0; i <= slot; i++) {
        const ir_type type = narrow ? ks_type_holding(stage->held[i]->kind, stage->held[i]->range)
                                    : ks_plan_stored_type(plan, stage, i);
        const int bits = 8 * ks_type_bytes(type);
        found = (field){(int)ks_round_up(found.first + found.bits, ks_min(bits, 32)), bits,
                        ks_type_is_signed(type)};
    }
    return found;
}

/* A size that is given at run time is that of an input, which is a texture too. */
static bool fits_a_texture(const ir_stage *stage)
{
    ir_expr *const *extent = stage->extent;
    if (extent[IR_X]->op == IR_PARAMETER && extent[IR_Y]->op == IR_PARAMETER)
        return ks_ir_is(extent[IR_Z], 1);
    return extent[IR_X]->range.high <= IR_LONGEST_TEXTURE &&
           extent[IR_Y]->range.high * extent[IR_Z]->range.high <= IR_LONGEST_TEXTURE;
}

ir_layout ks_glsl_layout(const ir_plan *plan, const ir_stage *stage)
{
    if (stage->buffer)
        return (ir_layout){IR_IN_PORT, .texel = ks_array_shape(stage->buffer->array.type)};
    if (ks_glsl_sums_floats(stage))
        return (ir_layout){IR_IN_BLOCK, IR_SUM_WORDS + 1};
    const field last = field_of(plan, stage, stage->slots - 1);
    const int bits = last.first + last.bits;
    const int words = ks_divide_up(bits, 32);
    if (stage->kind == IR_TABLE || ks_placed(plan, stage)->tile[0])
        return (ir_layout){stage->kind == IR_TABLE ? IR_IN_CONSTANTS : IR_IN_TILE, words};
    if (bits > 16 || !fits_a_texture(stage))
        return (ir_layout){IR_IN_BLOCK, words};
    return (ir_layout){IR_IN_TEXTURE, 1, {.channels = 1, .type = bits > 8 ? KS_U16 : KS_U8}};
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
    const int abreast = stage->buffer ? stage->buffer->rows_abreast : 1;
    if (abreast == 1)
        return TEXT(code, "ivec2(%s, %s)", x, row);
    return TEXT(code, "ivec2(%s %% %d * %d + %s, %s / %d)", row, abreast,
                (int)stage->extent[IR_X]->value.integer, x, row, abreast);
}

/* Constant shifts are added last, where they become part of a load's instruction. */
static const char *place_in_tile(ir_code *code, code_scope *where, const ir_placed *placed,
                                 ir_expr *const at[], int plane)
{
    int shift =
        (plane * placed->tile[1] - placed->rows.low) * placed->tile[0] - placed->columns.low;
    const char *unshifted[IR_AXES];
    for (int axis = IR_Y; axis <= IR_X; axis++) {
        const bool shifted = at[axis]->op == IR_ADD && ks_ir_is_constant(at[axis]->args[1]);
        if (shifted)
            shift += (int)at[axis]->args[1]->value.integer * (axis == IR_Y ? placed->tile[0] : 1);
        unshifted[axis] = ks_code_integer(code, where, shifted ? at[axis]->args[0] : at[axis]);
    }
    return TEXT(code, "(%s - origin.y) * %d + (%s - origin.x) + %d", unshifted[IR_Y],
                placed->tile[0], unshifted[IR_X], shift);
}

static uint64_t bits_of(const ir_expr *constant)
{
    if (constant->kind == IR_EXACT)
        return (uint64_t)constant->value.integer;
    const union {
        float real;
        uint32_t bits;
    } single = {(float)constant->value.real};
    uint64_t bits;
    memcpy(&bits, &constant->value.real, sizeof bits);
    return constant->kind == IR_SINGLE ? single.bits : bits;
}

/* A shader's tables share one array, so that they take one binding. Returns where this one starts.
 */
static int add_table(ir_code *code, const ir_stage *table)
{
    ir_shader *shader = code->user;
    int *start = ks_map_get(&shader->table_starts, table);
    if (start)
        return *start;
    start = IR_NEW(code->unit, int, 1);
    ks_map_put(code->unit, &shader->table_starts, table, start);
    *start = shader->constant_count;
    const int entries = (int)table->extent[IR_X]->value.integer;
    const int added = entries * ks_glsl_layout(code->plan, table).words;
    uint32_t *words = IR_NEW(code->unit, uint32_t, *start + added);
    if (*start)
        memcpy(words, shader->constants, *start * sizeof *words);
    for (int i = 0; i < added; i++)
        words[*start + i] = (uint32_t)(bits_of(table->table[i % entries]) >> 32 * (i / entries));
    shader->constants = words;
    shader->constant_count += added;
    return *start;
}

static const char *word(ir_code *code, code_scope *where, const ir_stage *stage,
                        ir_expr *const at[], int plane)
{
    const ir_placed *placed = ks_placed(code->plan, stage);
    const ir_home home = ks_glsl_layout(code->plan, stage).home;
    if (home == IR_IN_TEXTURE)
        return TEXT(code, "fetch(%s, %s).r", placed->name, texel(code, where, stage, at));
    if (home == IR_IN_TILE)
        return TEXT(code, "%s[%s]", placed->name, place_in_tile(code, where, placed, at, plane));
    const char *place = flat_text(code, where, stage, at, IR_AXES, plane);
    return home == IR_IN_BLOCK ? TEXT(code, "%s[%s]", placed->name, place)
                               : TEXT(code, "constants[%d + %s]", add_table(code, stage), place);
}

/* Extremes are kept as keys that compare as unsigned words. */
static bool holds_keys(const ir_stage *stage)
{
    return stage->kind == IR_SCATTER && stage->combine != IR_ADD;
}

/* A slot that has a word to itself may fill it. */
static bool is_packed(const ir_plan *plan, const ir_stage *stage, field place)
{
    return place.bits < 32 &&
           (stage->slots > 1 || ks_glsl_layout(plan, stage).home == IR_IN_TEXTURE);
}

static const char *load_slot(ir_code *code, code_scope *where, const ir_expr *load, ir_type type)
{
    const ir_stage *stage = load->stage;
    const field place = field_of(code->plan, stage, load->slot);
    const char *first = word(code, where, stage, load->args, place.first / 32);
    if (ks_glsl_sums_floats(stage))
        return CALL(code, "sum_to_float", "uvec3(%s, %s, %s), %s", first,
                    word(code, where, stage, load->args, 1),
                    word(code, where, stage, load->args, 2),
                    word(code, where, stage, load->args, IR_SUM_WORDS));
    if (place.bits > 32)
        return TEXT(code, type == IR_F64 ? "packDouble2x32(uvec2(%s, %s))" : "uvec2(%s, %s)", first,
                    word(code, where, stage, load->args, place.first / 32 + 1));
    if (is_packed(code->plan, stage, place))
        return TEXT(code,
                    place.is_signed ? "bitfieldExtract(int(%s), %d, %d)"
                                    : "int(bitfieldExtract(%s, %d, %d))",
                    first, place.first % 32, place.bits);
    if (type == IR_F32)
        return ks_glsl_call(code, holds_keys(stage) ? "key_to_float" : "uintBitsToFloat", first);
    if (type == IR_I32 && holds_keys(stage))
        first = TEXT(code, "%s ^ 0x80000000u", first);
    return ks_code_cast(code, first, IR_U32, type);
}

static const char *parameter(ir_code *code, const ir_expr *expr, ir_type type)
{
    ir_shader *shader = code->user;
    shader->reads_values = true;
    if (shader->alone)
        return expr->slot >= IR_SIZE_SLOT
                   ? TEXT(code, "size.%c", "zyx"[expr->slot - IR_SIZE_SLOT])
                   : TEXT(code, "%s(parameter_%d)", ks_code_type(code, type), expr->slot);
    const char *bits = TEXT(code, "fetch(values, ivec2(%d, 0)).r", expr->slot);
    return expr->kind == IR_EXACT
               ? bits
               : ks_code_cast(code, TEXT(code, "intBitsToFloat(%s)", bits), IR_F32, type);
}

const char *ks_glsl_access(ir_code *code, code_scope *where, ir_expr *expr, ir_type *type)
{
    if (expr->op == IR_PARAMETER)
        return parameter(code, expr, *type);
    ir_stage *stage = expr->stage;
    ir_list *reads = &((ir_shader *)code->user)->reads;
    if (ks_glsl_layout(code->plan, stage).home <= IR_IN_BLOCK && ks_list_find(reads, stage) < 0)
        ks_list_add(code->unit, reads, stage);
    if (stage->kind == IR_INPUT)
        return TEXT(code, "%s(fetch(%s, %s).%c)", ks_code_type(code, *type),
                    ks_placed(code->plan, stage)->name, texel(code, where, stage, expr->args),
                    "rgba"[expr->slot]);
    *type = ks_plan_stored_type(code->plan, stage, expr->slot);
    return load_slot(code, where, expr, *type);
}

static const char *to_word(ir_code *code, const ir_stage *stage, const char *value, ir_type type)
{
    if (type == IR_F32)
        return ks_glsl_call(code, holds_keys(stage) ? "float_to_key" : "floatBitsToUint", value);
    return TEXT(code, type == IR_I32 && holds_keys(stage) ? "uint(%s) ^ 0x80000000u" : "uint(%s)",
                value);
}

static const char *value_of_slot(ir_code *code, code_scope *where, const ir_stage *stage,
                                 ir_expr *const values[], int slot)
{
    ks_code_prepare(code, values[slot]);
    return ks_code_use(code, where, values[slot], ks_plan_stored_type(code->plan, stage, slot));
}

const char **ks_glsl_pack(ir_code *code, code_scope *where, const ir_stage *stage,
                          ir_expr *const values[])
{
    const int count = ks_glsl_layout(code->plan, stage).words;
    const char **words = IR_NEW(code->unit, const char *, count);
    for (int i = 0; i < count; i++)
        words[i] = "0u";
    for (int slot = 0; slot < stage->slots; slot++) {
        const ir_type type = ks_plan_stored_type(code->plan, stage, slot);
        const field place = field_of(code->plan, stage, slot);
        const char *value = value_of_slot(code, where, stage, values, slot);
        const char **into = &words[place.first / 32];
        if (place.bits > 32)
            for (int half = 0; half < 2; half++)
                into[half] = TEXT(code, type == IR_F64 ? "unpackDouble2x32(%s).%c" : "%s.%c", value,
                                  "xy"[half]);
        else if (is_packed(code->plan, stage, place))
            *into = TEXT(code, "bitfieldInsert(%s, uint(%s), %d, %d)", *into, value,
                         place.first % 32, place.bits);
        else
            *into = to_word(code, stage, value, type);
    }
    return words;
}

static const char *output_texel(ir_code *code, code_scope *where, const ir_stage *stage,
                                ir_expr *const values[])
{
    const ir_type type = stage->buffer->sample;
    const char *channels = value_of_slot(code, where, stage, values, 0);
    if (ks_type_is_wide(type))
        return TEXT(code, "uvec4(%s, 0, 0)", channels);
    for (int slot = 1; stage->slots > 1 && slot < 4; slot++)
        channels =
            TEXT(code, "%s, %s", channels,
                 slot < stage->slots ? value_of_slot(code, where, stage, values, slot) : "0");
    return TEXT(code, "%svec4(%s)",
                ks_type_kind(type) != IR_EXACT ? ""
                : ks_type_is_signed(type)      ? "i"
                                               : "u",
                channels);
}

void ks_glsl_store(ir_code *code, code_scope *where, const ir_stage *stage, ir_expr *const values[])
{
    const ir_layout layout = ks_glsl_layout(code->plan, stage);
    const char **words = stage->buffer ? NULL : ks_glsl_pack(code, where, stage, values);
    if (words && layout.home == IR_IN_BLOCK) {
        for (int i = 0; i < layout.words; i++)
            LINE(code, where, "%s = %s;", word(code, where, stage, stage->index, i), words[i]);
        return;
    }
    const char *stored =
        words ? TEXT(code, "uvec4(%s)", words[0]) : output_texel(code, where, stage, values);
    LINE(code, where, "store(%s, %s, %s);", ks_placed(code->plan, stage)->name,
         texel(code, where, stage, stage->index), stored);
}
