/* How an array of any type and rank lies in an image. A short third axis is the image's channels.
 * A longer one is its width, with the planes one below another. A 64-bit integer is two channels
 * of uint32, and a complex number two of its real type. */
#include "lang/values/lowering.h"

const char *ks_element_name(ks_element element)
{
    static const char *const names[] = {"uint64", "int64", "complex64", "complex128"};
    return element <= KS_FLOAT64 ? ks_type_name((ks_type)element) : names[element - KS_UINT64];
}

static bool has_channels(ks_array_type type)
{
    return type.rank == 3 && type.size[2] && type.size[2] <= KS_MAX_CHANNELS &&
           type.element <= KS_FLOAT64;
}

bool ks_array_is_image(ks_array_type type)
{
    return type.element <= KS_FLOAT64 && (type.rank == 2 || has_channels(type));
}

int ks_array_axes(ks_array_type type)
{
    return type.rank - has_channels(type);
}

int ks_array_slots(ks_array_type type)
{
    return has_channels(type) ? type.size[2] : type.element >= KS_COMPLEX64 ? 2 : 1;
}

int ks_array_rows_abreast(ks_array_type type)
{
    if (ks_array_axes(type) < 3)
        return 1;
    const int64_t rows = (int64_t)type.size[0] * type.size[1];
    for (int abreast = 1; (int64_t)abreast * type.size[2] <= IR_LONGEST_TEXTURE && abreast <= rows;
         abreast++)
        if (rows % abreast == 0 && rows / abreast <= IR_LONGEST_TEXTURE)
            return abreast;
    return 1;
}

ks_shape ks_array_shape(ks_array_type type)
{
    const int axes = ks_array_axes(type);
    const int abreast = ks_array_rows_abreast(type);
    int64_t rows = 1;
    for (int axis = 0; axis + 1 < axes; axis++)
        rows *= type.size[axis];
    rows /= abreast;
    const bool wide_integer = type.element == KS_UINT64 || type.element == KS_INT64;
    return (ks_shape){axes ? type.size[axes - 1] * abreast : 1,
                      rows > INT_MAX ? INT_MAX : (int)rows, wide_integer ? 2 : ks_array_slots(type),
                      wide_integer ? KS_U32 : (ks_type)ks_element_part(type.element),
                      has_channels(type) ? type.meaning : (ks_meaning){0}};
}

ks_array_type ks_array_type_of(ks_shape image)
{
    return (ks_array_type){image.channels > 1 ? 3 : 2,
                           {image.height, image.width, image.channels > 1 ? image.channels : 0},
                           (ks_element)image.type,
                           image.meaning};
}
