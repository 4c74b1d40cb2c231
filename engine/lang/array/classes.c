/* MATLAB's classes, and how they round the numbers of the compiler. */
#include "lang/array/array.h"

static const struct {
    const char *name;
    ks_element element;
} classes[] = {
    {"logical", KS_UINT8}, {"double", KS_FLOAT64}, {"single", KS_FLOAT32}, {"uint8", KS_UINT8},
    {"int8", KS_INT8},     {"uint16", KS_UINT16},  {"int16", KS_INT16},    {"uint32", KS_UINT32},
    {"int32", KS_INT32},   {"uint64", KS_UINT64},  {"int64", KS_INT64},
};

const char *ks_class_name(term_class class)
{
    return classes[class - CLASS_LOGICAL].name;
}

ks_element ks_class_element(term_class class)
{
    return classes[class - CLASS_LOGICAL].element;
}

bool ks_class_named(const char *name, term_class *class)
{
    for (term_class candidate = CLASS_LOGICAL; candidate < CLASS_UNDECIDED; candidate++) {
        if (strcmp(name, ks_class_name(candidate)) == 0) {
            *class = candidate;
            return true;
        }
    }
    return false;
}

term_class ks_class_of(ks_element element)
{
    term_class class = CLASS_INT64;
    while (class > CLASS_DOUBLE && (ir_type)ks_class_element(class) != ks_element_part(element))
        class --;
    return class;
}

void ks_class_require_decided(scope *s, term_class class)
{
    if (class == CLASS_UNDECIDED)
        ks_unit_error(s->unit, "the class of this value depends on the data: give it one class in "
                               "all branches, as with double() or uint8()");
}

void ks_class_compute_in(scope *s, term_class class)
{
    if (s->is_plain)
        s->unit->declares_double = s->program->has_doubles && class != CLASS_SINGLE;
}

/* A double stays an exact number, which is faster, for as long as MATLAB would not round it. The
 * result of one operation may go further, since rounding it later comes to the same. */
ir_number ks_class_operand(scope *s, ir_number number, term_class class)
{
    const ir_range mantissa = {-((ir_integer)1 << 53), (ir_integer)1 << 53};
    if (!s->is_plain || class >= CLASS_UINT8 || !ks_number_is_exact(number))
        return number;
    const ir_range range = number.real->range;
    const bool is_rounded = (number.denominator & (number.denominator - 1)) ||
                            (ks_range_is_bounded(range) && !ks_range_within(range, mantissa));
    return is_rounded ? ks_number_real(s->unit, number) : number;
}

ir_number ks_class_convert(scope *s, ir_number number, term_class class)
{
    if (class == CLASS_DOUBLE || class == CLASS_UNDECIDED)
        return number;
    if (class == CLASS_LOGICAL)
        return ks_number(ks_number_truth(s->unit, number));
    ks_class_compute_in(s, class);
    return ks_number_stored(s->unit, number, ks_class_element(class));
}
