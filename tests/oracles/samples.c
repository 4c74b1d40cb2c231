#include "tests/oracles/samples.h"

#include "core/image.h"

#include <math.h>

double sample(const ks_image *image, int x, int y, int channel)
{
    const void *row = ks_image_row(image, y);
    const int i = x * image->shape.channels + channel;
    switch (image->shape.type) {
    case KS_U8:
        return ((const uint8_t *)row)[i];
    case KS_I8:
        return ((const int8_t *)row)[i];
    case KS_U16:
        return ((const uint16_t *)row)[i];
    case KS_I16:
        return ((const int16_t *)row)[i];
    case KS_U32:
        return ((const uint32_t *)row)[i];
    case KS_I32:
        return ((const int32_t *)row)[i];
    case KS_F32:
        return ((const float *)row)[i];
    default:
        return ((const double *)row)[i];
    }
}

double held_as(ks_type type, double value)
{
    if (ks_type_is_float(type))
        return type == KS_F32 ? (float)value : value;
    return isnan(value) ? 0 : fmin(fmax(rint(value), ks_type_lowest(type)), ks_type_highest(type));
}

void set_sample(const ks_image *image, int x, int y, int channel, double value)
{
    void *row = ks_image_row(image, y);
    const int i = x * image->shape.channels + channel;
    const ks_type type = image->shape.type;
    value = held_as(type, value);
    if (type == KS_F64)
        ((double *)row)[i] = value;
    else if (type == KS_F32)
        ((float *)row)[i] = (float)value;
    else if (ks_type_size(type) == 4)
        ((uint32_t *)row)[i] = (uint32_t)(int64_t)value;
    else if (ks_type_size(type) == 2)
        ((uint16_t *)row)[i] = (uint16_t)(int64_t)value;
    else
        ((uint8_t *)row)[i] = (uint8_t)(int64_t)value;
}

static double mean_of_bands(const ks_image *image, int x, int y)
{
    const int bands = ks_shape_bands(image->shape);
    double sum = 0;
    for (int band = 0; band < bands; band++)
        sum += sample(image, x, y, band);
    return sum / bands;
}

double grey_sample(const ks_image *image, int x, int y)
{
    const int channels = image->shape.channels;
    if ((image->mask && !image->mask[y * image->mask_stride + x]) ||
        (ks_shape_has_alpha(image->shape) && sample(image, x, y, channels - 1) == 0))
        return NAN;
    double grey;
    if (ks_shape_measured(image->shape) >= 0)
        grey = sample(image, x, y, ks_shape_measured(image->shape));
    else if (ks_shape_is_colour(image->shape))
        grey = 0.299 * sample(image, x, y, 0) + 0.587 * sample(image, x, y, 1) +
               0.114 * sample(image, x, y, 2);
    else
        grey = mean_of_bands(image, x, y);
    return isfinite(grey) ? grey : NAN;
}
