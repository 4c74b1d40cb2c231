/* Images, as four planes and their grey value. */
#include "lang/pixel/pixel.h"

static bool same_number(ir_number a, ir_number b)
{
    return a.real == b.real;
}

/* Rec. 601 luma; of integers, in 16-bit fixed point and rounded. */
static ir_number luma(ir_unit *unit, const ir_number planes[])
{
    static const double weights[] = {0.299, 0.587, 0.114};
    const bool exact = ks_number_is_exact(planes[RED]);
    ir_number sum = ks_number_integer(unit, 0);
    for (int plane = RED; plane <= BLUE; plane++) {
        const double weight =
            exact ? (int)(weights[plane] * 65536 + 0.5) / 65536.0 : weights[plane];
        sum = ks_number_apply(unit, IR_ADD, sum,
                              ks_number_apply(unit, IR_MULTIPLY, planes[plane],
                                              ks_number_literal(unit, weight, true)));
    }
    return exact ? ks_number_rounded(unit, sum, IR_NEAREST) : sum;
}

static picture *with_grey(ir_unit *unit, picture made)
{
    ir_number *planes = made.planes;
    const bool neutral =
        same_number(planes[RED], planes[GREEN]) && same_number(planes[RED], planes[BLUE]);
    made.colour |= !neutral;
    planes[GREY] = neutral ? planes[RED] : luma(unit, planes);
    ks_number_store(unit, "grey", &planes[GREY], 1);
    picture *kept = IR_NEW(unit, picture, 1);
    *kept = made;
    return kept;
}

static ir_number opaque(ir_unit *unit, ks_element element)
{
    const ir_type type = ks_element_part(element);
    const ir_integer full = ks_type_kind(type) == IR_EXACT ? ks_type_range(type).high : 1;
    return ks_number_stored(unit, ks_number_integer(unit, full), element);
}

const picture *ks_picture_of_input(ir_unit *unit, ir_stage *input)
{
    const ks_graph_array *array = &input->buffer->array;
    if (input->rank != 2 || array->type.element >= KS_COMPLEX64)
        ks_unit_error(unit, "expected an image for '%s': rows x columns x at most 4 real channels",
                      input->name);
    picture made = {{input->index[IR_Y], input->index[IR_X]},
                    .element = array->type.element,
                    .colour = input->slots >= 3,
                    .alpha = input->slots % 2 == 0};
    if (ks_array_is_image(array->type))
        made.resource = array->resource;
    for (int plane = RED; plane <= BLUE; plane++)
        made.planes[plane] = ks_number(ks_ir_load_in_place(unit, input, made.colour ? plane : 0));
    made.planes[ALPHA] = made.alpha ? ks_number(ks_ir_load_in_place(unit, input, input->slots - 1))
                                    : opaque(unit, made.element);
    return with_grey(unit, made);
}

const picture *ks_picture_blank(ir_unit *unit, ir_expr *width, ir_expr *height, ks_element element)
{
    const ir_number zero = ks_number_stored(unit, ks_number_integer(unit, 0), element);
    return with_grey(unit, (picture){{ks_ir_index(unit, height), ks_ir_index(unit, width)},
                                     {zero, zero, zero, opaque(unit, element)},
                                     element});
}

const picture *ks_picture_finished(ir_unit *unit, picture changed)
{
    changed.resource = (ks_resource){0};
    return with_grey(unit, changed);
}

const picture *ks_picture_as(ir_unit *unit, const picture *source, ks_element element, bool grey)
{
    if (element == source->element && !(grey && (source->colour || source->alpha)))
        return source;
    picture made = *source;
    made.resource = (ks_resource){0};
    made.element = element;
    made.colour &= !grey;
    made.alpha &= !grey;
    for (int plane = RED; plane <= BLUE; plane++)
        made.planes[plane] = ks_number_stored(unit, source->planes[grey ? GREY : plane], element);
    made.planes[ALPHA] =
        made.alpha ? ks_number_stored(unit, source->planes[ALPHA], element) : opaque(unit, element);
    return with_grey(unit, made);
}

ir_field ks_picture_plane(const picture *source, int plane)
{
    return (ir_field){2, {source->index[0], source->index[1]}, source->planes[plane]};
}

ir_stage *ks_picture_output(ir_unit *unit, const char *name, const picture *source)
{
    ir_number channels[] = {source->planes[RED], source->planes[GREEN], source->planes[BLUE], {0}};
    int count = source->colour ? 3 : 1;
    if (source->alpha)
        channels[count++] = source->planes[ALPHA];
    ir_field field = ks_picture_plane(source, RED);
    if (count > 1) {
        field.index[field.rank++] = ks_ir_index(unit, ks_ir_integer(unit, count));
        field.element = ks_number_pick(unit, field.index[2], channels, count);
    }
    return ks_lower_output(unit, name, &field, source->element);
}
