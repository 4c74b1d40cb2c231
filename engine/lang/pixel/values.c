/* Variables, and the members and elements of values. */
#include "lang/pixel/pixel.h"

variable *ks_pixel_find(const frame *f, const char *name)
{
    for (int i = f->variables.count - 1; i >= 0; i--) {
        variable *candidate = f->variables.items[i];
        if (strcmp(candidate->name, name) == 0)
            return candidate;
    }
    return NULL;
}

variable *ks_pixel_define(frame *f, const char *name, const value *initial)
{
    if (f->variables.count == MAX_VARIABLES)
        ks_unit_error(f->unit, "a function may have at most %d variables", MAX_VARIABLES);
    variable *defined = IR_NEW(f->unit, variable, 1);
    *defined = (variable){name, initial, .destination = defined};
    ks_list_add(f->unit, &f->variables, defined);
    return defined;
}

value *ks_pixel_copy(frame *f, const value *original)
{
    return memcpy(IR_NEW(f->unit, value, 1), original, sizeof *original);
}

value *ks_pixel_list(frame *f, int count)
{
    if (count < 1 || count > MAX_NUMBERS)
        ks_unit_error(f->unit, "expected from 1 to %d numbers in a list or a local array",
                      MAX_NUMBERS);
    return ks_pixel_copy(f,
                         &(value){NUMBERS, count, 1, {count}, IR_NEW(f->unit, ir_number, count)});
}

value *ks_pixel_scalar(frame *f, ir_number number)
{
    value *scalar = ks_pixel_list(f, 1);
    scalar->rank = 0;
    scalar->numbers[0] = number;
    return scalar;
}

value *ks_pixel_image(frame *f, const picture *source)
{
    return ks_pixel_copy(f, &(value){IMAGE, .picture = source});
}

static ir_number plane_at(frame *f, const picture *source, int plane, ir_expr *const place[])
{
    const ir_field field = ks_picture_plane(source, plane);
    return ks_field_at(f->unit, &field, place);
}

const value *ks_pixel_numbers(frame *f, const value *any)
{
    if (any->kind == NUMBERS)
        return any;
    if (any->kind != PIXEL || !any->picture)
        ks_unit_error(f->unit, "expected a number or a pixel, not %s",
                      any->kind == ARRAY   ? "an array"
                      : any->kind == IMAGE ? "an image"
                                           : "a box");
    if (any->picture->bands == 1)
        return ks_pixel_scalar(f, plane_at(f, any->picture, GREY, any->place));
    value *bands = ks_pixel_list(f, ks_picture_bands(any->picture));
    for (int band = 0; band < bands->count; band++) {
        ir_expr *const at[] = {any->place[0], any->place[1], ks_ir_integer(f->unit, band)};
        bands->numbers[band] = any->picture->spectrum
                                   ? ks_field_at(f->unit, any->picture->spectrum, at)
                                   : plane_at(f, any->picture, band, at);
    }
    return bands;
}

ir_number ks_pixel_number(frame *f, const value *any)
{
    const value *numbers = ks_pixel_numbers(f, any);
    if (numbers->count != 1)
        ks_unit_error(f->unit, "expected one number, not %d; of a colour pixel, take .V",
                      numbers->count);
    return numbers->numbers[0];
}

const value *ks_pixel_untruncated(const value *any)
{
    return any->untruncated ? any->untruncated : any;
}

const value *ks_pixel_with_untruncated(frame *f, const value *any, const value *untruncated)
{
    value *both = ks_pixel_copy(f, any);
    both->untruncated = untruncated;
    return both;
}

ir_expr *ks_pixel_guard(frame *f)
{
    return f->guards[0] == f->guards[1] ? f->guards[0]
                                        : ks_ir_binary(f->unit, IR_OR, f->guards[0], f->guards[1]);
}

ir_field ks_pixel_field(frame *f, const value *any, int plane)
{
    ir_unit *unit = f->unit;
    if (any->kind == ARRAY || any->kind == IMAGE)
        return any->kind == ARRAY ? any->field : ks_picture_plane(any->picture, plane);
    if (any->kind == BOX) {
        ir_field field = {2};
        ir_expr *place[2];
        for (int axis = 0; axis < 2; axis++) {
            field.index[axis] = ks_ir_index(unit, any->extent[axis]);
            place[axis] = ks_ir_binary(unit, IR_ADD, any->place[axis], field.index[axis]);
        }
        field.element = plane_at(f, any->picture, plane, place);
        return field;
    }
    const value *list = ks_pixel_numbers(f, any);
    ir_field field = {list->rank};
    ir_expr *flat = ks_ir_integer(unit, 0);
    for (int axis = 0; axis < list->rank; axis++) {
        field.index[axis] = ks_ir_index(unit, ks_ir_integer(unit, list->size[axis]));
        flat = ks_ir_binary(unit, IR_ADD, ks_ir_with(unit, IR_MULTIPLY, flat, list->size[axis]),
                            field.index[axis]);
    }
    field.element = ks_number_pick(unit, flat, list->numbers, list->count);
    return field;
}

int ks_pixel_plane_named(const char *name)
{
    static const char letters[] = "RGBAV";
    const char *found = name[1] ? NULL : strchr(letters, *name);
    return found ? (int)(found - letters) : -1;
}

/* A coordinate or an extent; NULL if the value has none of that name. */
static ir_expr *measure(frame *f, const value *object, const char *name)
{
    const int from_last = ks_word_in(name, "x dx column width") ? 0
                          : ks_word_in(name, "y dy row height") ? 1
                                                                : 2;
    if (ks_word_in(name, "x y z"))
        return from_last < object->place_rank ? object->place[object->place_rank - 1 - from_last]
                                              : NULL;
    if (ks_word_in(name, object->kind == BOX ? "column row" : "dx dy"))
        return object->offset[1 - from_last];
    if (!ks_word_in(name, "width height depth") || object->kind == PIXEL)
        return NULL;
    const ir_field field = ks_pixel_field(f, object, GREY);
    return from_last < field.rank ? field.index[field.rank - 1 - from_last]->extent : NULL;
}

const value *ks_pixel_member(frame *f, const value *object, const char *name)
{
    const int plane = object->picture ? ks_pixel_plane_named(name) : -1;
    if (plane >= 0 && object->kind == PIXEL)
        return ks_pixel_scalar(f, plane_at(f, object->picture, plane, object->place));
    if (plane >= 0)
        return ks_pixel_copy(f, &(value){ARRAY, .field = ks_pixel_field(f, object, plane)});
    if (object->picture && strcmp(name, "bands") == 0)
        return ks_pixel_scalar(f, ks_number_integer(f->unit, ks_picture_bands(object->picture)));
    if (object->kind == PIXEL && strcmp(name, "band") == 0)
        return ks_pixel_copy(
            f, &(value){ARRAY, .is_bands = true,
                        .field = ks_picture_bands_at(f->unit, object->picture, object->place)});
    ir_expr *measured = measure(f, object, name);
    if (!measured)
        ks_unit_error(f->unit, "expected %s, not '%s'",
                      object->kind == PIXEL ? "R, G, B, A, V, band, x, y or, in a box, dx or dy"
                      : object->picture     ? "R, G, B, A, V, bands, width or height"
                                        : "the width or height of an array, or an element's x or y",
                      name);
    return ks_pixel_scalar(f, ks_number(measured));
}

/* A pixel counts from itself, a box from its corner and an image from its own; x comes first. */
static const value *pixel_of(frame *f, const value *object, const value *const indices[], int count)
{
    value *pixel = ks_pixel_copy(
        f, &(value){PIXEL, .picture = object->picture, .place_rank = 2, .home = object->home});
    const bool same_place = count == 1 && indices[0]->kind == PIXEL && object->kind == IMAGE;
    if (count != 2 && !same_place)
        ks_unit_error(f->unit, "expected two indices, x and y");
    for (int axis = 0; axis < 2; axis++) {
        pixel->place[axis] = same_place
                                 ? indices[0]->place[axis]
                                 : ks_number_index(f->unit, ks_pixel_number(f, indices[1 - axis]));
        if (object->kind != IMAGE)
            pixel->place[axis] =
                ks_ir_binary(f->unit, IR_ADD, object->place[axis], pixel->place[axis]);
    }
    return pixel;
}

/* A parameter that picks a band is compiled in, so that it is checked too. */
static void check_band(frame *f, ir_expr *band, int count)
{
    if (!band->free_count && !band->reads_data)
        ks_lower_fix_parameters(f->lowering, band);
    if (band->range.high < 0 || band->range.low >= count)
        ks_unit_error(f->unit, "expected a band from 0 to %d, as the image has %d", count - 1,
                      count);
}

const value *ks_pixel_index(frame *f, const value *object, const value *const indices[], int count)
{
    if (object->picture)
        return pixel_of(f, object, indices, count);
    const ir_field field = ks_pixel_field(f, object, GREY);
    if (!field.rank)
        ks_unit_error(f->unit, "expected an array, an image or a pixel before '['");
    if (count != field.rank)
        ks_unit_error(f->unit, "expected %d %s", field.rank, field.rank > 1 ? "indices" : "index");
    ir_expr *place[IR_AXES];
    for (int axis = 0; axis < count; axis++)
        place[axis] = ks_number_index(f->unit, ks_pixel_number(f, indices[axis]));
    if (object->is_bands && count == 1)
        check_band(f, place[0], (int)field.index[0]->extent->value.integer);
    value *element = ks_pixel_scalar(f, ks_field_at(f->unit, &field, place));
    element->place_rank = count;
    memcpy(element->place, place, count * sizeof(ir_expr *));
    element->home = object->home;
    if (object->untruncated)
        element->untruncated = ks_pixel_index(f, object->untruncated, indices, count);
    return element;
}
