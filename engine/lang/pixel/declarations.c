/* What a declaration such as (image int16 grey)gradient or (array)counts[256] means. */
#include "lang/pixel/pixel.h"

declared_type ks_pixel_type(frame *f, const syntax *declaration)
{
    const syntax *words = ks_child(declaration, 0);
    declared_type type = {NUMBERS};
    for (int i = 0; i < words->items.count; i++) {
        const syntax *word = ks_child(words, i);
        if (i == 0) {
            type.kind = ks_named(word, "pixel")   ? PIXEL
                        : ks_named(word, "box")   ? BOX
                        : ks_named(word, "array") ? ARRAY
                                                  : IMAGE;
        } else if (ks_word_in(word->text, "grey gray colour color")) {
            *(*word->text == 'g' ? &type.grey : &type.colour) = true;
        } else if (ks_element_named(word->text, &type.element) &&
                   (type.kind == ARRAY || type.element < KS_COMPLEX64)) {
            type.has_element = true;
        } else {
            f->unit->position = word->position;
            ks_unit_error(f->unit, "expected grey, colour or a type such as int16, not '%s'",
                          word->text);
        }
    }
    return type;
}

static int sizes_of(frame *f, const syntax *declaration, ir_expr *extents[])
{
    const syntax *sizes = ks_child(declaration, 1);
    if (sizes->items.count > IR_AXES)
        ks_unit_error(f->unit, "an array may have at most three dimensions");
    for (int i = 0; i < sizes->items.count; i++)
        extents[i] = ks_lower_size(f->lowering,
                                   ks_pixel_number(f, ks_pixel_evaluate(f, ks_child(sizes, i))));
    f->unit->position = declaration->position;
    return sizes->items.count;
}

/* Inside a loop an array is a handful of variables, so that each write is seen at once. */
static const value *blank_array(frame *f, int rank, ir_expr *const extents[])
{
    const ir_number zero = ks_number_integer(f->unit, 0);
    if (!f->loops && !f->outer_loops) {
        value *array = ks_pixel_copy(f, &(value){ARRAY, .field = {rank, .element = zero}});
        for (int axis = 0; axis < rank; axis++)
            array->field.index[axis] = ks_ir_index(f->unit, extents[axis]);
        return array;
    }
    value *list = ks_pixel_list(f, 1);
    for (int axis = 0; axis < rank; axis++) {
        const int side = (int)extents[axis]->range.high;
        list = ks_pixel_list(f, side > MAX_NUMBERS ? side : list->count * side);
    }
    list->rank = rank;
    for (int axis = 0; axis < rank; axis++)
        list->size[axis] = (int)extents[axis]->range.high;
    for (int i = 0; i < list->count; i++)
        list->numbers[i] = zero;
    return list;
}

static const picture *first_picture(const frame *f)
{
    for (int i = 0; i < f->variables.count; i++) {
        const variable *candidate = f->variables.items[i];
        if (candidate->value && candidate->value->kind == IMAGE)
            return candidate->value->picture;
    }
    return NULL;
}

/* NULL where the declaration does not say enough: the variable then waits for a value. */
const value *ks_pixel_blank(frame *f, const syntax *declaration, bool is_output)
{
    const declared_type type = ks_pixel_type(f, declaration);
    ir_expr *extents[IR_AXES];
    const int rank = sizes_of(f, declaration, extents);
    if (type.kind != IMAGE)
        return rank ? blank_array(f, rank, extents) : NULL;
    if (f->loops || f->outer_loops)
        ks_unit_error(f->unit, "an image cannot be made inside a loop");
    if (rank && rank != 2)
        ks_unit_error(f->unit, "expected a width and a height");
    const picture *model = first_picture(f);
    if (!model && !rank)
        return NULL;
    const ks_element element = type.has_element ? type.element : model ? model->element : KS_UINT8;
    const picture *made = rank ? ks_picture_blank(f->unit, extents[0], extents[1], element, model)
                          : is_output ? model
                                      : ks_picture_blank(f->unit, model->index[1]->extent,
                                                         model->index[0]->extent, element, model);
    return ks_pixel_conform(f, declaration, ks_pixel_image(f, made));
}

const value *ks_pixel_conform(frame *f, const syntax *declaration, const value *given)
{
    static const char *const expected[] = {"a number", "an array", "an image", "a box", "a pixel"};
    if (!declaration || !ks_child(declaration, 0)->items.count)
        return given;
    const declared_type type = ks_pixel_type(f, declaration);
    if (type.kind == ARRAY && given->kind == IMAGE)
        given = ks_pixel_member(f, given, "V");
    if (given->kind != type.kind && !(type.kind == ARRAY && given->kind == NUMBERS))
        ks_unit_error(f->unit, "expected %s for '%s', not %s", expected[type.kind],
                      declaration->text, expected[given->kind]);
    value *result = ks_pixel_copy(f, given);
    if (type.kind == IMAGE) {
        picture *changed = IR_NEW(f->unit, picture, 1);
        *changed =
            *ks_picture_as(f->unit, given->picture,
                           type.has_element ? type.element : given->picture->element, type.grey);
        if (type.colour && (changed->bands < 3 || changed->independent)) {
            changed->bands = changed->spectrum ? 3 : ks_max(changed->bands, 3);
            changed->spectrum = NULL;
            changed->independent = false;
            *changed = *ks_picture_finished(f->unit, *changed);
        }
        result->picture = changed;
    } else if (given->kind == ARRAY && type.has_element) {
        result->field.element = ks_number_stored(f->unit, given->field.element, type.element);
    } else if (given->kind == NUMBERS && type.has_element) {
        if (ks_type_kind(ks_element_part(type.element)) != IR_EXACT)
            given = ks_pixel_untruncated(given);
        result->untruncated = NULL;
        result->numbers = IR_NEW(f->unit, ir_number, given->count);
        for (int i = 0; i < given->count; i++)
            result->numbers[i] = ks_number_stored(f->unit, given->numbers[i], type.element);
    }
    return result;
}
