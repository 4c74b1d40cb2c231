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

static ir_number sum_of_bands(ir_unit *unit, const picture *source)
{
    const ir_field *all = source->spectrum;
    if (all)
        return ks_aggregate(unit, IR_ADD,
                            &(ir_window){1, &all->index[2], all->element, ks_ir_integer(unit, 1)});
    ir_number sum = source->planes[0];
    for (int band = 1; band < source->bands; band++)
        sum = ks_number_apply(unit, IR_ADD, sum, source->planes[band]);
    return sum;
}

/* Of integers, rounded. */
static ir_number mean(ir_unit *unit, const picture *source)
{
    const ir_number sum = sum_of_bands(unit, source);
    const ir_number quotient = ks_number_apply(
        unit, IR_DIVIDE, sum, ks_number_literal(unit, ks_picture_bands(source), true));
    return ks_number_is_exact(sum) ? ks_number_rounded(unit, quotient, IR_NEAREST) : quotient;
}

static picture *with_grey(ir_unit *unit, picture made)
{
    ir_number *planes = made.planes;
    const bool neutral =
        same_number(planes[RED], planes[GREEN]) && same_number(planes[RED], planes[BLUE]);
    if (!neutral && made.bands == 1)
        made.bands = 3;
    if (made.bands > 1 && (made.independent || made.bands == 2))
        planes[GREY] = mean(unit, &made);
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

/* The input's rows take turns among its bands; see ks_array_type. One of open size is only ever
 * analysed, and is read as a volume, which shows that the bands are not neighbours. */
const picture *ks_picture_of_bands(ir_unit *unit, ir_stage *input)
{
    const ks_array_type type = input->buffer->array.type;
    if (type.rank != 2 || type.element > KS_FLOAT64 || type.bands < 0 || type.size[0] % type.bands)
        ks_unit_error(unit, "expected the rows of %d real bands for '%s'", type.bands, input->name);
    ir_field *all = IR_NEW(unit, ir_field, 1);
    ir_expr *band = ks_ir_index(unit, ks_ir_integer(unit, type.bands));
    if (type.size[0]) {
        ir_expr *y = ks_ir_index(unit, ks_ir_integer(unit, type.size[0] / type.bands));
        ir_expr *row =
            ks_ir_binary(unit, IR_ADD, ks_ir_with(unit, IR_MULTIPLY, y, type.bands), band);
        ir_expr *const at[] = {input->index[IR_Z], row, input->index[IR_X]};
        *all = (ir_field){3, {y, at[IR_X], band}, ks_number(ks_ir_load(unit, input, 0, at))};
    } else {
        input =
            ks_lower_buffer(unit, input->name, (ks_graph_array){{3, {type.bands}, type.element}});
        ir_expr *const at[] = {band, input->index[IR_Y], input->index[IR_X]};
        *all = (ir_field){3, {at[IR_Y], at[IR_X], band}, ks_number(ks_ir_load(unit, input, 0, at))};
    }
    picture made = {{all->index[0], all->index[1]},
                    .element = type.element,
                    .bands = ks_min(type.bands, KS_MAX_CHANNELS),
                    .independent = type.bands > 1,
                    .spectrum = type.bands > KS_MAX_CHANNELS ? all : NULL};
    for (int plane = RED; plane <= ALPHA; plane++)
        made.planes[plane] = ks_field_at(
            unit, all, (ir_expr *[]){all->index[0], all->index[1], ks_ir_integer(unit, plane)});
    if (!stores_fourth_plane(&made))
        made.planes[ALPHA] = opaque(unit, made.element);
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
    made.spectrum = NULL;
    if (source->spectrum && !grey) {
        ir_field *all = memcpy(IR_NEW(unit, ir_field, 1), source->spectrum, sizeof *all);
        all->element = ks_number_stored(unit, all->element, element);
        made.spectrum = all;
    }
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

int ks_picture_bands(const picture *source)
{
    return source->spectrum ? (int)source->spectrum->index[2]->extent->value.integer
                            : source->bands;
}

ir_field ks_picture_bands_at(ir_unit *unit, const picture *source, ir_expr *const place[])
{
    ir_expr *band = ks_ir_index(unit, ks_ir_integer(unit, ks_picture_bands(source)));
    const ir_field all =
        source->spectrum ? *source->spectrum
                         : (ir_field){2,
                                      {source->index[0], source->index[1]},
                                      ks_number_pick(unit, band, source->planes, source->bands)};
    return (ir_field){1, {band}, ks_field_at(unit, &all, (ir_expr *[]){place[0], place[1], band})};
}

void ks_picture_check_channels(ir_unit *unit, const picture *source, const char *name)
{
    if (source->spectrum)
        ks_unit_error(unit,
                      "'%s' would have %d bands, but a program that names bands makes images of at "
                      "most %d: declare it grey or colour",
                      name, ks_picture_bands(source), KS_MAX_CHANNELS);
}

ir_stage *ks_picture_output(ir_unit *unit, const char *name, const picture *source)
{
    ks_picture_check_channels(unit, source, name);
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
