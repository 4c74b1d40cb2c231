/* Loops over numbers. A total has one form throughout its loop: that of its start, widened until
 * a step no longer widens it. */
#include "lang/values/number.h"

enum {
    EXACT_ROUNDS = 3 /* a denominator that still grows after these will grow for ever */
};

static bool same_form(ir_number a, ir_number b)
{
    return a.real->kind == b.real->kind && !a.imaginary == !b.imaginary &&
           a.denominator == b.denominator && a.fractional == b.fractional;
}

static ir_expr **parts_of(ir_unit *unit, const ir_number numbers[], int count, int *size)
{
    ir_expr **parts = IR_NEW(unit, ir_expr *, 2 * count);
    *size = 0;
    for (int i = 0; i < count; i++) {
        parts[(*size)++] = numbers[i].real;
        if (numbers[i].imaginary)
            parts[(*size)++] = numbers[i].imaginary;
    }
    return parts;
}

ir_number *ks_recurrence_totals(ir_unit *unit, const ir_recurrence *recurrence, ir_expr *values[])
{
    ir_number *totals = IR_NEW(unit, ir_number, recurrence->size);
    for (int i = 0; i < recurrence->size; i++) {
        totals[i] = recurrence->totals[i];
        totals[i].real = *values++;
        if (totals[i].imaginary)
            totals[i].imaginary = *values++;
    }
    return totals;
}

/* Makes real the totals that no integer can hold, and returns whether there were none. */
static bool integers_suffice(ir_unit *unit, const ir_recurrence *recurrence, ir_number starts[])
{
    ir_loop loop = recurrence->loop;
    ks_ir_bound_totals(unit, &loop);
    const ir_number *totals = ks_recurrence_totals(unit, recurrence, loop.totals);
    bool suffice = true;
    for (int i = 0; i < recurrence->size; i++) {
        if (ks_number_is_exact(totals[i]) && !ks_range_is_bounded(totals[i].real->range)) {
            starts[i] = ks_number_real(unit, starts[i]);
            suffice = false;
        }
    }
    return suffice;
}

ir_recurrence ks_recur(ir_unit *unit, ir_expr *index, const ir_number first[], int size,
                       ir_step *step, void *user)
{
    ir_number *starts = IR_NEW(unit, ir_number, size);
    for (int i = 0; i < size; i++)
        starts[i] = ks_number_is_exact(first[i]) ? first[i] : ks_number_real(unit, first[i]);
    ir_recurrence recurrence = {{index->extent, ks_ir_integer(unit, 1), index}, size};
    ir_loop *loop = &recurrence.loop;
    for (int round = 0;; round++) {
        loop->starts = parts_of(unit, starts, size, &loop->size);
        loop->totals = IR_NEW(unit, ir_expr *, loop->size);
        for (int i = 0; i < loop->size; i++)
            loop->totals[i] = ks_ir_variable(unit, loop->starts[i]->kind, IR_ANY_RANGE);
        recurrence.totals = starts;
        ir_number *nexts = ks_recurrence_totals(unit, &recurrence, loop->totals);
        step(user, nexts);

        bool settled = true;
        for (int i = 0; i < size; i++) {
            ir_number pair[] = {starts[i], nexts[i]};
            ks_number_unify(unit, pair, 2);
            nexts[i] = pair[1];
            if (!same_form(pair[0], starts[i])) {
                starts[i] = round < EXACT_ROUNDS ? pair[0] : ks_number_real(unit, pair[0]);
                settled = false;
            }
        }
        if (!settled)
            continue;
        loop->nexts = parts_of(unit, nexts, size, &loop->size);
        if (!unit->overflows_to_double || integers_suffice(unit, &recurrence, starts))
            return recurrence;
    }
}

ir_number *ks_recurrence_results(ir_unit *unit, const ir_recurrence *recurrence, ir_expr *guard)
{
    ir_loop loop = recurrence->loop;

    /* A guard must not tie a fold to variables that it would otherwise be hoisted from. */
    bool worth_guarding = false;
    for (int i = 0; guard->free_count && i < loop.size; i++) {
        int shared = 0;
        for (int n = 0; n < guard->free_count; n++)
            shared += ks_ir_uses(loop.nexts[i], guard->free[n]);
        worth_guarding |= shared == guard->free_count;
    }
    if (worth_guarding)
        loop.guard = guard;
    return ks_recurrence_totals(unit, recurrence, ks_ir_fold(unit, loop));
}

ir_expr **ks_recurrence_prefixes(ir_unit *unit, const ir_recurrence *recurrence)
{
    ir_stage *scan = ks_ir_scan(unit, "scan", &recurrence->loop);
    if (!scan)
        return NULL;
    ir_expr **prefixes = IR_NEW(unit, ir_expr *, scan->slots);
    for (int slot = 0; slot < scan->slots; slot++)
        prefixes[slot] = ks_ir_load_in_place(unit, scan, slot);
    return prefixes;
}
