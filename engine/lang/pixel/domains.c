/* What unit@domain{...} runs over: the indices of its axes, and the unit in terms of them. */
#include "lang/pixel/pixel.h"

/* i@first..last */
static bool over_range(iteration *loop, const value *from, const value *to)
{
    frame *f = loop->f;
    ir_unit *unit = f->unit;
    ir_expr *first = ks_number_index(unit, ks_pixel_number(f, from));
    ir_expr *last = ks_number_index(unit, ks_pixel_number(f, to));
    ir_expr *count = ks_ir_with(unit, IR_ADD, ks_ir_binary(unit, IR_SUBTRACT, last, first), 1);
    if (!count->free_count && !count->reads_data)
        ks_lower_fix_parameters(f->lowering, count);
    if (count->range.high > IR_MAX_SIDE)
        ks_unit_error(unit, "a loop may have at most %d steps: bound its ends with clamp()",
                      IR_MAX_SIDE);
    loop->rank = 1;
    loop->index[0] = ks_ir_index(unit, ks_ir_with(unit, IR_MAX, count, 0));
    loop->unit = ks_pixel_scalar(f, ks_number(ks_ir_binary(unit, IR_ADD, loop->index[0], first)));
    return count->range.high > 0;
}

/* (box)b[8, 8]@image */
static void over_tiles(iteration *loop, const syntax *sizes, const value *domain)
{
    frame *f = loop->f;
    ir_unit *unit = f->unit;
    if (sizes->items.count != 2 || domain->kind != IMAGE)
        ks_unit_error(unit, "expected tiles of an image, such as (box)b[8, 8]@image");
    loop->rank = 2;
    value *box = loop->unit = ks_pixel_copy(f, domain);
    box->kind = BOX;
    box->place_rank = 2;
    for (int axis = 0; axis < 2; axis++) {
        const value *size = ks_pixel_evaluate(f, ks_child(sizes, 1 - axis));
        ir_expr *side = box->extent[axis] = ks_lower_size(f->lowering, ks_pixel_number(f, size));
        ir_expr *last = ks_ir_with(unit, IR_ADD, domain->picture->index[axis]->extent, -1);
        ir_expr *tiles = ks_ir_with(unit, IR_ADD, ks_ir_binary(unit, IR_DIVIDE, last, side), 1);
        box->offset[axis] = loop->index[axis] = ks_ir_index(unit, tiles);
        box->place[axis] = ks_ir_binary(unit, IR_MULTIPLY, loop->index[axis], side);
    }
}

/* The pixels of an image or a box, or the elements of an array. */
static void over_units(iteration *loop, const value *domain)
{
    frame *f = loop->f;
    ir_unit *unit = f->unit;
    const ir_field field = ks_pixel_field(f, domain, GREY);
    if (!field.rank || domain->kind == PIXEL)
        ks_unit_error(unit, "expected an image, a box, an array or a range such as 0..9");
    const value *indices[IR_AXES];
    loop->rank = field.rank;
    for (int axis = 0; axis < field.rank; axis++) {
        loop->index[axis] = ks_ir_index(unit, field.index[axis]->extent);
        indices[domain->picture ? 1 - axis : axis] =
            ks_pixel_scalar(f, ks_number(loop->index[axis]));
    }
    loop->unit = ks_pixel_copy(f, ks_pixel_index(f, domain, indices, field.rank));
    for (int axis = ks_max(field.rank - 2, 0); axis < field.rank; axis++)
        loop->unit->offset[axis + 2 - field.rank] =
            ks_ir_binary(unit, IR_SUBTRACT, loop->index[axis],
                         ks_ir_with(unit, IR_DIVIDE, loop->index[axis]->extent, 2));
}

/* A run of the program is one frame, so this is no loop: the frame is the stream. */
static void over_frames(frame *f, const syntax *node, const value *stream)
{
    const syntax *declaration = ks_child(node, 0);
    const int outside = f->variables.count;
    const value *given = ks_pixel_conform(f, declaration, stream);
    variable *current = ks_pixel_define(f, declaration->text, given);
    ks_pixel_execute(f, ks_child(node, 2));
    if (current->value != given && current->value && ks_list_find(&f->variables, stream->home) >= 0)
        stream->home->value = ks_pixel_conform(f, stream->home->declaration, current->value);
    f->variables.count = outside;
}

void ks_pixel_loop(frame *f, const syntax *node)
{
    const syntax *declaration = ks_child(node, 0);
    const syntax *ends = ks_child(node, 1);
    const value_kind kind = ks_pixel_type(f, declaration).kind;
    const value *domain = ks_pixel_evaluate(f, ks_child(ends, 0));
    const value *last = ends->items.count > 1 ? ks_pixel_evaluate(f, ks_child(ends, 1)) : NULL;
    f->unit->position = ends->position;
    if (ends->items.count > 2)
        ks_unit_error(f->unit, "expected a range with two ends");
    if (kind == IMAGE && (last || f->loops || f->conditions))
        ks_unit_error(f->unit, "expected a stream, outside other loops and conditions");
    if (kind == IMAGE) {
        over_frames(f, node, domain);
        return;
    }
    iteration loop = {f, ks_child(node, 2), declaration->text};
    if (last && !over_range(&loop, domain, last))
        return;
    if (!last && kind == BOX)
        over_tiles(&loop, ks_child(declaration, 1), domain);
    else if (!last)
        over_units(&loop, domain);
    ks_pixel_conform(f, declaration, loop.unit);
    ks_pixel_iterate(&loop, node);
    ks_pixel_commit(f);
}
