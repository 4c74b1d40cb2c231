/* Images, as four planes and their grey value. */
#include "core/image.h"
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

/* Of integers, rounded. */
static ir_number mean(ir_unit *unit, const ir_number planes[], int bands)
{
    ir_number sum = planes[0];
    for (int band = 1; band < bands; band++)
        sum = ks_number_apply(unit, IR_ADD, sum, planes[band]);
    const ir_number quotient =
        ks_number_apply(unit, IR_DIVIDE, sum, ks_number_literal(unit, bands, true));
    return ks_number_is_exact(planes[0]) ? ks_number_rounded(unit, quotient, IR_NEAREST) : quotient;
}

static picture *with_grey(ir_unit *unit, picture made)
{
    ir_number *planes = made.planes;
    const bool neutral =
        same_number(planes[RED], planes[GREEN]) && same_number(planes[RED], planes[BLUE]);
    if (!neutral && made.bands == 1)
        made.bands = 3;
    if (made.bands > 1 && (made.independent || made.bands == 2))
        planes[GREY] = mean(unit, planes, made.bands);
    else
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

static bool stores_fourth_plane(const picture *source)
{
    return source->alpha || source->bands > 3;
}

const picture *ks_picture_of_input(ir_unit *unit, ir_stage *input)
{
    const ks_graph_array *array = &input->buffer->array;
    if (input->rank != 2 || array->type.element >= KS_COMPLEX64)
        ks_unit_error(unit, "expected an image for '%s': rows x columns x at most 4 real channels",
                      input->name);
    const ks_shape shape = {
        .channels = input->slots,
        .type = (ks_type)ks_min(array->type.element, KS_FLOAT64),
        .meaning = ks_meaning_overruled(array->resource.shape.meaning, array->type.meaning),
    };
    picture made = {{input->index[IR_Y], input->index[IR_X]},
                    .element = array->type.element,
                    .bands = ks_shape_bands(shape),
                    .independent = ks_shape_bands(shape) > 1 && !ks_shape_is_colour(shape),
                    .alpha = ks_shape_has_alpha(shape),
                    .measured = shape.meaning.measured};
    if (ks_array_is_image(array->type))
        made.resource = array->resource;
    for (int plane = RED; plane <= BLUE; plane++)
        made.planes[plane] =
            ks_number(ks_ir_load_in_place(unit, input, ks_min(plane, made.bands - 1)));
    made.planes[ALPHA] = stores_fourth_plane(&made)
                             ? ks_number(ks_ir_load_in_place(unit, input, input->slots - 1))
                             : opaque(unit, made.element);
    return with_grey(unit, made);
}

const picture *ks_picture_blank(ir_unit *unit, ir_expr *width, ir_expr *height, ks_element element,
                                const picture *model)
{
    const ir_number zero = ks_number_stored(unit, ks_number_integer(unit, 0), element);
    return with_grey(unit, (picture){{ks_ir_index(unit, height), ks_ir_index(unit, width)},
                                     {zero, zero, zero, opaque(unit, element)},
                                     element,
                                     .bands = 1,
                                     .model_bands = model ? model->bands : 1,
                                     .independent = model && model->independent});
}

const picture *ks_picture_finished(ir_unit *unit, picture changed)
{
    changed.resource = (ks_resource){0};
    return with_grey(unit, changed);
}

const picture *ks_picture_as(ir_unit *unit, const picture *source, ks_element element, bool grey)
{
    if (element == source->element && !(grey && (source->bands > 1 || source->alpha)))
        return source;
    picture made = *source;
    made.resource = (ks_resource){0};
    made.element = element;
    made.bands = grey ? 1 : made.bands;
    made.alpha &= !grey;
    for (int plane = RED; plane <= BLUE; plane++)
        made.planes[plane] = ks_number_stored(unit, source->planes[grey ? GREY : plane], element);
    made.planes[ALPHA] = stores_fourth_plane(&made)
                             ? ks_number_stored(unit, source->planes[ALPHA], element)
                             : opaque(unit, element);
    return with_grey(unit, made);
}

ir_field ks_picture_plane(const picture *source, int plane)
{
    return (ir_field){2, {source->index[0], source->index[1]}, source->planes[plane]};
}

ir_stage *ks_picture_output(ir_unit *unit, const char *name, const picture *source)
{
    ir_number channels[] = {source->planes[RED], source->planes[GREEN], source->planes[BLUE],
                            source->planes[ALPHA]};
    int count = source->bands;
    if (source->alpha)
        channels[count++] = source->planes[ALPHA];
    ir_field field = ks_picture_plane(source, RED);
    if (count > 1) {
        field.index[field.rank++] = ks_ir_index(unit, ks_ir_integer(unit, count));
        field.element = ks_number_pick(unit, field.index[2], channels, count);
    }
    ir_stage *output = ks_lower_output(unit, name, &field, source->element);
    ks_meaning *meaning = &output->buffer->array.type.meaning;
    *meaning = ks_meaning_of(source->bands >= 3 && !source->independent, source->alpha);
    meaning->measured = source->measured <= source->bands ? source->measured : 0;
    return output;
}
