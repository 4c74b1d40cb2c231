/* unit@domain{...}. Each axis of the domain is a recurrence over the variables that the body
 * changes: a fold gives their last values, and a scan gives them to the writes that use them. */
#include "lang/pixel/pixel.h"

enum {
    MAX_CARRIED = 128
};

typedef struct level {
    const iteration *loop;
    int axis, first_write;
    const value **before;
    int size;      /* the numbers of those; in the totals, the untruncated ones follow them */
    bool outgrown; /* `widened` has become a list or a quotient, so the loop must start again */
    int widened;
    const value *wider;
} level;

static void run_axis(const iteration *loop, int axis);

static void find_carried(frame *f, const syntax *node, ir_list *carried)
{
    const syntax *target = node->kind == SYNTAX_ASSIGN ? ks_child(node, 0) : NULL;
    while (target && (target->kind == SYNTAX_INDEX || target->kind == SYNTAX_MEMBER))
        target = ks_child(target, 0);
    target = node->kind == SYNTAX_DECLARATION ? node : target; /* a pipe's target */
    variable *found = target && target->text ? ks_pixel_find(f, target->text) : NULL;
    if (node->kind == SYNTAX_LOOP && ks_child(ks_child(node, 1), 0)->kind == SYNTAX_NAME)
        found = ks_pixel_find(f, ks_child(ks_child(node, 1), 0)->text); /* through its unit */
    const bool replaced = found && node->kind == SYNTAX_ASSIGN && target == ks_child(node, 0);
    if (replaced && !found->is_unit && found->value && found->value->kind == PIXEL)
        found->value = ks_pixel_numbers(f, found->value);
    if (found && found->value && found->value->kind == NUMBERS &&
        ks_list_find(carried, found) < 0 && !found->is_unit)
        ks_list_add(f->unit, carried, found);
    for (int i = 0; i < node->items.count; i++)
        find_carried(f, ks_child(node, i), carried);
}

static value *shaped_like(frame *f, const value *like, const ir_number numbers[])
{
    value *list = ks_pixel_list(f, like->count);
    list->rank = like->rank;
    memcpy(list->size, like->size, sizeof list->size);
    memcpy(list->numbers, numbers, list->count * sizeof *numbers);
    return list;
}

static void bind_carried(const level *at, const ir_number *totals)
{
    frame *f = at->loop->f;
    const ir_number *untruncated = totals + at->size;
    for (int i = 0; i < at->loop->carried.count; i++) {
        value *bound = shaped_like(f, at->before[i], totals);
        totals += bound->count;
        if (at->before[i]->untruncated) {
            bound->untruncated = shaped_like(f, bound, untruncated);
            untruncated += bound->count;
        }
        ((variable *)at->loop->carried.items[i])->value = bound;
    }
}

/* The reverse of that. Returns how many totals there are. */
static int list_totals(const level *at, const value *const values[], ir_number totals[])
{
    int used = at->size;
    for (int i = 0, next = 0; i < at->loop->carried.count; i++) {
        for (int n = 0; n < at->before[i]->count; n++) {
            const int item = values[i]->count > 1 ? n : 0;
            totals[next++] = values[i]->numbers[item];
            if (at->before[i]->untruncated)
                totals[used++] = ks_pixel_untruncated(values[i])->numbers[item];
        }
    }
    return used;
}

/* A variable belongs to one fold. */
static void renew_variables(ir_unit *unit, ir_loop *loop)
{
    ir_rewriter rewriter = {unit};
    ks_ir_replace(&rewriter, loop->index, ks_ir_index(unit, loop->count));
    for (int i = 0; i < loop->size; i++)
        ks_ir_replace(&rewriter, loop->totals[i],
                      ks_ir_variable(unit, loop->totals[i]->kind, loop->totals[i]->range));
    loop->index = ks_ir_rewrite(&rewriter, loop->index);
    loop->totals = ks_ir_rewrite_all(&rewriter, loop->totals, loop->size);
    loop->nexts = ks_ir_rewrite_all(&rewriter, loop->nexts, loop->size);
}

/* A fold computes all of its totals, so a program that stores only integers gets a fold without the
 * untruncated ones. */
static ir_number *results_of(const level *at, const ir_recurrence *whole)
{
    frame *f = at->loop->f;
    ir_number *results = ks_recurrence_results(f->unit, whole, ks_pixel_guard(f));
    ir_recurrence part = *whole;
    for (; part.size > at->size; part.size--)
        part.loop.size -= part.totals[part.size - 1].imaginary ? 2 : 1;
    bool stands_alone = part.size < whole->size;
    for (int i = 0; i < part.loop.size; i++)
        for (int n = part.loop.size; n < whole->loop.size; n++)
            stands_alone &= !ks_ir_uses(part.loop.nexts[i], whole->loop.totals[n]);
    if (!stands_alone)
        return results;
    renew_variables(f->unit, &part.loop);
    return memcpy(results, ks_recurrence_results(f->unit, &part, ks_pixel_guard(f)),
                  part.size * sizeof *results);
}

static const value *widened(frame *f, const value *start, const value *wider)
{
    const value *always = ks_pixel_scalar(f, ks_number_integer(f->unit, 1));
    const value *list = ks_pixel_choose(f, always, start, wider);
    return (start->untruncated || wider->untruncated) && !list->untruncated
               ? ks_pixel_with_untruncated(f, list, list)
               : list;
}

static void run_body(const iteration *loop)
{
    frame *f = loop->f;
    const int outside = f->variables.count;
    const value **before = IR_NEW(f->unit, const value *, outside);
    for (int i = 0; i < outside; i++)
        before[i] = ((const variable *)f->variables.items[i])->value;
    ks_pixel_define(f, loop->name, loop->unit)->is_unit = true;
    ks_pixel_execute(f, loop->body);
    f->variables.count = outside;
    f->unit->position = loop->body->position;
    for (int i = 0; i < outside; i++) {
        variable *known = f->variables.items[i];
        if (known->value != before[i] && ks_list_find(&loop->carried, known) < 0)
            ks_unit_error(f->unit, "expected '%s' to be given a number before this loop changes it",
                          known->name);
    }
}

static void step(void *user, ir_number totals[])
{
    level *at = user;
    frame *f = at->loop->f;
    f->writes.count = at->first_write;
    bind_carried(at, totals);
    if (at->axis + 1 < at->loop->rank)
        run_axis(at->loop, at->axis + 1);
    else
        run_body(at->loop);
    const value **nexts = IR_NEW(f->unit, const value *, at->loop->carried.count);
    for (int i = 0; i < at->loop->carried.count; i++) {
        const variable *carried = at->loop->carried.items[i];
        if (!carried->value)
            ks_unit_error(f->unit, "expected '%s' to stay a number in this loop", carried->name);
        const value *next = nexts[i] = ks_pixel_numbers(f, carried->value);
        const int count = at->before[i]->count;
        if (next->count != count && next->count > 1 && count > 1)
            ks_unit_error(f->unit, "expected '%s' to keep its length in this loop", carried->name);
        const bool truncates = next->untruncated && !at->before[i]->untruncated;
        if ((next->count > count || truncates) && !at->outgrown) {
            at->outgrown = true;
            at->widened = i;
            at->wider = next;
        }
    }
    list_totals(at, nexts, totals);
}

static void rewrite_write(ir_rewriter *rewriter, pending_write *write)
{
    write->number = ks_number_rewrite(rewriter, write->number);
    write->guard = ks_ir_rewrite(rewriter, write->guard);
    for (int axis = 0; axis < IR_AXES && write->at[axis]; axis++)
        write->at[axis] = ks_ir_rewrite(rewriter, write->at[axis]);
}

static bool write_uses(const pending_write *write, const ir_loop *loop)
{
    const ir_expr *parts[] = {write->number.real, write->number.imaginary,
                              write->guard,       write->at[0],
                              write->at[1],       write->at[2]};
    for (int i = 0; i < loop->size; i++)
        for (int n = 0; n < KS_COUNT(parts); n++)
            if (parts[n] && ks_ir_uses(parts[n], loop->totals[i]))
                return true;
    return false;
}

/* Has the rewriter read running totals from a scan. */
static void read_from_scan(ir_rewriter *rewriter, const ir_recurrence *recurrence)
{
    ir_unit *unit = rewriter->unit;
    const ir_loop *loop = &recurrence->loop;
    ir_expr **after = ks_recurrence_prefixes(unit, recurrence);
    if (!after)
        ks_unit_error(unit, "a running total can be stored along one axis of fixed length only: "
                            "start it anew in each row");
    ir_expr *back =
        ks_ir_binary(unit, IR_CLAMP, ks_ir_with(unit, IR_ADD, loop->index, -1), loop->count);
    ir_expr *first = ks_ir_with(unit, IR_EQUAL, loop->index, 0);
    for (int i = 0; i < loop->size; i++) {
        ir_expr *earlier = ks_ir_substitute(unit, after[i], loop->index, back);
        ks_ir_replace(rewriter, loop->totals[i],
                      ks_ir_select(unit, first, loop->starts[i], earlier));
    }
    for (int i = 0; i < loop->size; i++)
        if (loop->nexts[i]->count && ks_ir_uses(loop->nexts[i], loop->totals[i]))
            ks_ir_replace(rewriter, loop->nexts[i], after[i]);
}

/* Puts the writes of the body inside this loop. One of varying length becomes its longest. */
static void close_writes(frame *f, int first, const ir_recurrence *recurrence)
{
    ir_unit *unit = f->unit;
    const ir_loop *loop = &recurrence->loop;
    const bool varies =
        loop->count->free_count || loop->count->reads_data || loop->count->range.low < 1;
    ir_expr *index =
        varies ? ks_ir_index(unit, ks_ir_integer(unit, loop->count->range.high)) : loop->index;
    ir_rewriter rewriter = {unit};
    bool scanned = false;
    for (int i = first; i < f->writes.count && !scanned; i++) {
        const pending_write *write = f->writes.items[i];
        unit->position = write->position;
        scanned = write_uses(write, loop);
    }
    if (varies)
        ks_ir_replace(&rewriter, loop->index, index);
    if (scanned)
        read_from_scan(&rewriter, recurrence);
    for (int i = first; i < f->writes.count; i++) {
        pending_write *write = f->writes.items[i];
        if (varies) {
            ir_expr *inside = ks_ir_binary(unit, IR_LESS, loop->index, loop->count);
            write->guard = ks_ir_binary(unit, IR_AND, write->guard, inside);
        }
        rewrite_write(&rewriter, write);
        write->loops[write->loop_count++] = index;
    }
}

static void run_axis(const iteration *loop, int axis)
{
    frame *f = loop->f;
    const int count = loop->carried.count;
    if (f->loops + f->outer_loops == IR_MAX_LOOPS)
        ks_unit_error(f->unit, "loops may run along at most %d axes at once", IR_MAX_LOOPS);
    level at = {loop, axis, f->writes.count, IR_NEW(f->unit, const value *, count)};
    for (int i = 0; i < count; i++)
        at.before[i] = ((const variable *)loop->carried.items[i])->value;
    ir_recurrence recurrence;
    f->loops++;
    do {
        if (at.outgrown)
            at.before[at.widened] = widened(f, at.before[at.widened], at.wider);
        at.outgrown = false;
        at.size = 0;
        for (int i = 0; i < count; i++)
            at.size += at.before[i]->count;
        if (at.size > MAX_CARRIED)
            ks_unit_error(f->unit,
                          "a loop may change at most %d numbers, those of local arrays included",
                          MAX_CARRIED);
        ir_number *starts = IR_NEW(f->unit, ir_number, 2 * at.size);
        const int size = list_totals(&at, at.before, starts);
        recurrence = ks_recur(f->unit, loop->index[axis], starts, size, step, &at);
    } while (at.outgrown);
    f->loops--;
    close_writes(f, at.first_write, &recurrence);
    if (count)
        bind_carried(&at, results_of(&at, &recurrence));
}

void ks_pixel_iterate(iteration *loop, const syntax *node)
{
    find_carried(loop->f, node, &loop->carried);
    run_axis(loop, 0);
}
