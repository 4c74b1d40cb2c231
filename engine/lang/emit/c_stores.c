/* The C that stores a stage's values. A lane may hold several adjacent columns, which it stores as
 * one word if they fit. Their channels are interleaved afterwards, a block at a time. */
#include "lang/emit/emit.h"

/* Statements that store `texts` at `place` and the elements after it. */
static void store_adjacent(ir_code *code, code_scope *body, ir_type type, const char *place,
                           const char *const texts[], int count)
{
    const bool in_lanes = code->lane_index != NULL;
    if (count == 1) {
        ks_code_line(code, body, in_lanes, TEXT(code, "%s = %s;", place, texts[0]));
        return;
    }
    if (!ks_type_packs(type, count)) {
        for (int i = 0; i < count; i++)
            ks_code_line(code, body, in_lanes, TEXT(code, "(&%s)[%d] = %s;", place, i, texts[i]));
        return;
    }
    const int bits = 8 * ks_type_bytes(type);
    ir_text word = {0};
    for (int i = 0; i < count; i++)
        ks_text_add(code->unit, &word, "%s(uint%d_t)(uint%d_t)%s << %d", i ? " | " : "",
                    bits * count, bits, texts[i], bits * i);
    ks_code_line(code, body, in_lanes,
                 TEXT(code, "*(word%d *)&%s = %s;", bits * count, place, word.bytes));
}

static bool suits_shuffles(const ir_code *code, const ir_stage *stage)
{
    return code->lane_index && code->plan->vector_bytes == AVX2_BYTES &&
           code->lanes % AVX2_BYTES == 0 && ks_plan_channels(code->plan, stage) == 3 &&
           ks_plan_stored_type(code->plan, stage, 0) == IR_U8;
}

/* From the array `planes` to the block's place in the row. */
static void interleave(ir_code *code, code_scope *body, ir_stage *stage, ir_expr *at[], int period)
{
    ir_expr *row = ks_ir_row(code->unit, stage, 0, at);
    const char *start = ks_code_use(code, body, row, IR_I32);
    const int channels = stage->slots;
    const int step = suits_shuffles(code, stage) ? AVX2_BYTES : code->lanes;
    for (int first = 0; first < code->lanes * period; first += step) {
        const char *pixels =
            TEXT(code, "(%s + %d * (%d * x + %d))", start, channels, period, first);
        ks_code_end_lanes(code, body);
        if (suits_shuffles(code, stage)) {
            LINE(code, body, "interleave_three((uint8_t *)planes + %d, %d, %s);", first,
                 code->lanes * period, pixels);
            *code->needs |= NEEDS_LOADS;
            continue;
        }
        for (int slot = 0; slot < channels; slot++)
            ks_code_line(code, body, true,
                         TEXT(code, "%s[%d * i + %d] = planes[%d][%d + i];", pixels, channels, slot,
                              slot, first));
    }
}

void ks_c_store(ir_code *code, code_scope *body, ir_stage *stage, ir_expr *at[],
                ir_expr **const values[], int period)
{
    const bool through_planes =
        suits_shuffles(code, stage) || (period > 1 && ks_plan_channels(code->plan, stage) > 1);
    const char **texts = IR_NEW(code->unit, const char *, (size_t)stage->slots *period);
    const char **places = IR_NEW(code->unit, const char *, stage->slots);
    for (int column = 0; column < period; column++)
        for (int slot = 0; slot < stage->slots; slot++)
            ks_code_prepare(code, values[column][slot]);
    for (int slot = 0; slot < stage->slots; slot++) { /* all loads come before the first store */
        const ir_type type = ks_plan_stored_type(code->plan, stage, slot);
        for (int column = 0; column < period; column++)
            texts[slot * period + column] = ks_code_use(code, body, values[column][slot], type);
        places[slot] = through_planes ? TEXT(code, "planes[%d][%d * i]", slot, period)
                                      : ks_c_element(code, body, stage, slot, at);
    }
    if (through_planes)
        LINE(code, body, "%s planes[%d][%d];", ks_code_type(code, stage->buffer->sample),
             stage->slots, code->lanes * period);
    for (int slot = 0; slot < stage->slots; slot++)
        store_adjacent(code, body, ks_plan_stored_type(code->plan, stage, slot), places[slot],
                       texts + slot * period, period);
    if (through_planes)
        interleave(code, body, stage, at, period);
}
