/* What the recorded writes make of their images and arrays: a new function of the index if each
 * element has one writer, and a scatter otherwise. */
#include "lang/pixel/pixel.h"

/* What a write leaves at each index of a field, and where it leaves anything. */
typedef struct written {
    ir_number number;
    ir_expr *where;
} written;

static bool is_inside_place(const pending_write *write, const ir_expr *at, int *loop)
{
    const ir_expr *base = at->op == IR_ADD && ks_ir_is_constant(at->args[1]) ? at->args[0] : at;
    for (*loop = 0; *loop < write->loop_count; ++*loop)
        if (write->loops[*loop] == base)
            return true;
    return false;
}

/* Succeeds if each loop runs along an axis of its own, and the other axes stand still. */
static bool write_in_place(ir_unit *unit, const pending_write *write, const ir_field *field,
                           written *result)
{
    ir_rewriter rewriter = {unit};
    ir_expr *where = ks_ir_integer(unit, 1);
    unsigned used = 0;
    for (int axis = 0; axis < field->rank; axis++) {
        ir_expr *at = write->at[axis];
        ir_expr *index = field->index[axis];
        int loop;
        if (is_inside_place(write, at, &loop) && !(used & 1u << loop)) {
            used |= 1u << loop;
            ir_expr *counter = write->loops[loop];
            index = ks_ir_binary(unit, IR_SUBTRACT, index,
                                 ks_ir_binary(unit, IR_SUBTRACT, at, counter));
            at = ks_ir_binary(unit, IR_CLAMP, index, counter->extent);
            ks_ir_replace(&rewriter, counter, at);
        } else if (at->free_count) {
            return false;
        }
        where = ks_ir_binary(unit, IR_AND, where, ks_ir_binary(unit, IR_EQUAL, index, at));
    }
    if (used + 1 != 1u << write->loop_count)
        return false;
    result->number = ks_number_rewrite(&rewriter, write->number);
    result->where = ks_ir_binary(unit, IR_AND, where, ks_ir_rewrite(&rewriter, write->guard));
    return true;
}

/* A long sum in single precision would lose most of its digits. */
static ir_kind kind_of_bins(const pending_write *write, ir_kind kind)
{
    const double longest_single_sum = 65536;
    double terms = 1;
    for (int i = 0; i < write->loop_count; i++)
        terms *= ks_ir_typical(write->loops[i]->extent);
    return kind == IR_SINGLE && write->combine == IR_ADD && terms > longest_single_sum ? IR_DOUBLE
                                                                                       : kind;
}

/* Of several values assigned to one place the largest stays, so that order does not matter. */
static written scatter(ir_unit *unit, const pending_write *write, const ir_field *field)
{
    if (write->number.imaginary)
        ks_unit_error(unit, "expected a real number to store at a computed place");
    ir_expr *index[IR_AXES];
    for (int axis = 0; axis < field->rank; axis++)
        index[axis] = ks_ir_index(unit, field->index[axis]->extent);
    ir_stage *stage = ks_ir_stage(unit, IR_SCATTER, write->target->name, field->rank, index, 1);
    written result = {write->number, ks_ir_integer(unit, 1)};
    if (!ks_number_is_exact(result.number))
        result.number = ks_number_real(unit, result.number);
    const ir_kind kind = result.number.real->kind;
    ir_expr *term = stage->values[0] =
        ks_ir_convert(unit, result.number.real, kind_of_bins(write, kind), IR_ANY_RANGE);
    stage->combine = write->combine == IR_SELECT ? IR_MAX : write->combine;
    stage->guard = write->guard;
    stage->starts = IR_NEW(unit, ir_expr *, 1);
    stage->starts[0] = ks_ir_identity(unit, stage->combine, term);
    if (stage->combine != IR_ADD)
        stage->starts[0] =
            ks_ir_with(unit, IR_ADD, stage->starts[0], stage->combine == IR_MIN ? 1 : -1);

    ir_range range = ks_range_hull(term->range, stage->starts[0]->range);
    for (int i = write->loop_count - 1; i >= 0; i--) {
        stage->loops[stage->loop_count++] = write->loops[i];
        if (stage->combine == IR_ADD)
            range = ks_range_apply(IR_MULTIPLY, range, write->loops[i]->extent->range);
    }
    stage->held[0] = ks_ir_variable(unit, term->kind, range);
    ir_expr *at[IR_AXES];
    for (int axis = 0; axis < IR_AXES; axis++) {
        const int given = axis - (IR_AXES - field->rank);
        stage->target[axis] = given < 0 ? ks_ir_integer(unit, 0) : write->at[given];
        at[axis] = given < 0 ? stage->target[axis] : field->index[given];
    }
    result.number.real = ks_ir_convert(unit, ks_ir_load(unit, stage, 0, at), kind, IR_ANY_RANGE);
    if (stage->combine != IR_ADD)
        result.where = ks_ir_with(
            unit, IR_EQUAL, ks_ir_binary(unit, IR_EQUAL, result.number.real, stage->starts[0]), 0);
    return result;
}

static written resolve(ir_unit *unit, const pending_write *write, const ir_field *field)
{
    written result;
    unit->position = write->position;
    return write_in_place(unit, write, field, &result) ? result : scatter(unit, write, field);
}

static ir_number combined(ir_unit *unit, ir_op combine, ir_number old, ir_number number)
{
    return combine == IR_SELECT ? number : ks_number_apply(unit, combine, number, old);
}

static void write_to_picture(ir_unit *unit, const pending_write *write, picture *target)
{
    unit->position = write->position;
    ks_picture_check_channels(unit, target, write->target->name);
    const ir_field field = ks_picture_plane(target, GREY);
    const written result = resolve(unit, write, &field);
    if (write->bands == KS_MAX_CHANNELS && target->bands < KS_MAX_CHANNELS) {
        target->planes[ALPHA] = target->planes[GREY];
        target->alpha = false;
    }
    target->bands = ks_max(target->bands, write->bands);
    for (int plane = RED; plane <= ALPHA; plane++) {
        ir_number *old = &target->planes[plane];
        if (!(write->planes & 1u << plane))
            continue;
        const ir_number number = combined(unit, write->combine, *old, result.number);
        *old = ks_number_select(unit, result.where, ks_number_stored(unit, number, target->element),
                                *old);
        target->alpha |= plane == ALPHA && target->bands < KS_MAX_CHANNELS;
    }
}

/* An image is left for the caller to store. */
static void commit_to(frame *f, variable *target, picture *drawn)
{
    ir_unit *unit = f->unit;
    if (!target->value || (target->value->kind != IMAGE && target->value->kind != ARRAY))
        return; /* it has gone out of use */
    value *changed = ks_pixel_copy(f, target->value);
    if (changed->kind == IMAGE)
        *drawn = *changed->picture;
    for (int i = 0; i < f->writes.count; i++) {
        const pending_write *write = f->writes.items[i];
        if (write->target == target && changed->kind == IMAGE) {
            write_to_picture(unit, write, drawn);
        } else if (write->target == target) {
            ir_number *old = &changed->field.element;
            const written result = resolve(unit, write, &changed->field);
            *old = ks_number_select(unit, result.where,
                                    combined(unit, write->combine, *old, result.number), *old);
        }
    }
    if (changed->kind == IMAGE)
        return;
    changed = ks_pixel_copy(f, ks_pixel_conform(f, target->declaration, changed));
    ks_number_store(unit, target->is_output ? f->function->text : target->name,
                    &changed->field.element, 1);
    target->value = changed;
}

/* The images that one loop draws over the same indices are one stage, and share their work. */
static void store_together(frame *f, const char *name, picture drawn[], int count)
{
    ir_number *planes = IR_NEW(f->unit, ir_number, count * GREY);
    int alike = 0;
    for (int i = 0; i < count; i++)
        if (drawn[i].index[0] == drawn->index[0] && drawn[i].index[1] == drawn->index[1])
            memcpy(planes + GREY * alike++, drawn[i].planes, GREY * sizeof *planes);
    ks_number_store(f->unit, name, planes, GREY * alike);
    for (int i = count - 1; i >= 0; i--)
        if (drawn[i].index[0] == drawn->index[0] && drawn[i].index[1] == drawn->index[1])
            memcpy(drawn[i].planes, planes + GREY * --alike, GREY * sizeof *planes);
}

void ks_pixel_commit(frame *f)
{
    if (f->loops || f->conditions)
        return;
    ir_list targets = {0};
    for (int i = 0; i < f->writes.count; i++) {
        const pending_write *write = f->writes.items[i];
        if (ks_list_find(&targets, write->target) < 0)
            ks_list_add(f->unit, &targets, write->target);
    }
    picture *drawn = IR_NEW(f->unit, picture, targets.count);
    for (int i = 0; i < targets.count; i++)
        commit_to(f, targets.items[i], &drawn[i]);
    for (int i = 0; i < targets.count; i++) {
        variable *target = targets.items[i];
        if (!drawn[i].index[0])
            continue;
        store_together(f, target->is_output ? f->function->text : target->name, drawn + i,
                       targets.count - i);
        target->value = ks_pixel_conform(f, target->declaration,
                                         ks_pixel_image(f, ks_picture_finished(f->unit, drawn[i])));
    }
    f->writes.count = 0;
}
