/* The gain and the dark level of each pixel of a tile, for the bands that are shown. */
#include "ops/stitch/corrections.h"

#include <string.h>

#define DEAD 0.01f /* of the mean: a flat that is darker says nothing of its pixel */

static int images_in(const ks_stack *field)
{
    return field->shape.bands * ks_stack_planes(field);
}

ks_status ks_check_field(const ks_mosaic *mosaic, const ks_stack *field, const char *name)
{
    const ks_stack_shape planes = ks_mosaic_planes(mosaic);
    const int bands = planes.bands - (planes.meaning.alpha == KS_YES);
    const int images = images_in(field) - (field->shape.meaning.alpha == KS_YES);
    if (images != 1 && (images != bands || (ks_stack_planes(field) > 1 && field->shape.bands > 1)))
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT,
                       "%s must be one image, or one for each of the tiles' %d channels, not %d",
                       name, bands, images);
    for (int i = 0; i < mosaic->count; i++) {
        const ks_shape tile = mosaic->slots[i].shape;
        if (tile.width != field->shape.width || tile.height != field->shape.height)
            return ks_fail(mosaic->context, KS_ERROR_ARGUMENT, "%s is %dx%d, but %s is %dx%d", name,
                           field->shape.width, field->shape.height, ks_tile_name(&mosaic->tiles[i]),
                           tile.width, tile.height);
    }
    return KS_OK;
}

/* A file with a page for each channel need not say so. */
static ks_status read_band(ks_stack *field, int band, const ks_image *floats)
{
    const ks_stack_shape shape = field->shape;
    band = images_in(field) - (shape.meaning.alpha == KS_YES) > 1 ? band : 0;
    const ks_part part = {band / shape.bands, band % shape.bands, 1,
                          .area = {0, 0, shape.width, shape.height}};
    ks_image stored;
    KS_TRY(ks_stack_borrow(field, part, &stored));
    return ks_image_convert(field->context, &stored, floats);
}

static double mean_of(const float values[], size_t count)
{
    double sum = 0;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        sum += isfinite(values[i]) ? values[i] : 0;
        known += isfinite(values[i]) != 0;
    }
    return sum / (double)known;
}

/* Floats about 1 are a profile already. Any other flat is a frame, which has the dark in it. */
static ks_status invert_flat(const ks_mosaic *mosaic, int band, const ks_image *plane, int channel)
{
    const ks_corrections *own = &mosaic->corrections;
    const size_t count = (size_t)ks_shape_pixels(plane->shape);
    const int channels = own->gains.shape.channels;
    float *flat = plane->data;
    KS_TRY(read_band(own->flat, band, plane));
    const bool is_profile =
        ks_type_is_float(own->flat->shape.type) && fabs(log2(mean_of(flat, count))) <= 1;
    for (size_t i = 0; !is_profile && own->dark && i < count; i++)
        flat[i] -= ((float *)own->darks.data)[i * channels + channel];
    const float level = is_profile ? 1 : (float)mean_of(flat, count);
    if (!(level > 0))
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT,
                       "the flat of channel %d is no brighter than %s", band,
                       own->dark ? "the dark" : "black");
    for (size_t i = 0; i < count; i++)
        ((float *)own->gains.data)[i * channels + channel] =
            flat[i] > DEAD * level && isfinite(flat[i]) ? level / flat[i] : 1;
    return KS_OK;
}

static void invert_shading(const ks_mosaic *mosaic, const ks_shading *shading, int channel)
{
    const ks_image *gains = &mosaic->corrections.gains;
    const ks_shape shape = gains->shape;
    const double radius = ks_radius_of(shape);
    const float left = (float)(-creal(ks_centre_of(shape)) / radius);
    const float step = (float)(1 / radius);
#pragma omp parallel for num_threads(ks_context_threads(mosaic->context))
    for (int y = 0; y < shape.height; y++) {
        const double down = (y - cimag(ks_centre_of(shape))) / radius;
        float terms[KS_SHADING_POWERS] = {0};
        for (int j = KS_SHADING_POWERS - 1; j >= 0; j--)
            for (int i = 0; i < KS_SHADING_POWERS; i++)
                terms[i] = (float)(terms[i] * down + shading->terms[j][i]);
        float *row = ks_image_row(gains, y);
        for (int x = 0; x < shape.width; x++) {
            float sum = 0;
            for (int i = KS_SHADING_POWERS - 1; i >= 0; i--)
                sum = sum * (left + (float)x * step) + terms[i];
            row[x * shape.channels + channel] = expf(-sum);
        }
    }
}

static ks_status fill_channel(const ks_mosaic *mosaic, int band, const ks_image *plane, int channel)
{
    const ks_corrections *own = &mosaic->corrections;
    const size_t count = (size_t)ks_shape_pixels(plane->shape);
    if (own->dark)
        KS_TRY(read_band(own->dark, band, plane));
    for (size_t i = 0; own->dark && i < count; i++) {
        const float dark = ((float *)plane->data)[i];
        ((float *)own->darks.data)[i * own->darks.shape.channels + channel] =
            isfinite(dark) ? dark : 0;
    }
    if (own->shades)
        invert_shading(mosaic, ks_shading_of(mosaic, band), channel);
    return own->flat ? invert_flat(mosaic, band, plane, channel) : KS_OK;
}

static ks_status create_field(ks_context *context, ks_shape shape, float value, ks_image *field)
{
    KS_TRY(ks_image_create(context, ks_shape_as(shape, shape.channels, KS_F32), field));
    for (size_t i = 0; i < ks_shape_bytes(field->shape) / sizeof value; i++)
        ((float *)field->data)[i] = value;
    return KS_OK;
}

ks_status ks_make_fields(ks_mosaic *mosaic, ks_shape shape, int band)
{
    ks_corrections *own = &mosaic->corrections;
    const ks_shape made = (own->gains.data ? own->gains : own->darks).shape;
    if (band == own->band && ks_shape_equal(made, ks_shape_as(shape, shape.channels, KS_F32)))
        return KS_OK;
    ks_image_destroy(&own->gains);
    ks_image_destroy(&own->darks);
    own->band = -1;
    if (own->flat || own->shades)
        KS_TRY(create_field(mosaic->context, shape, 1, &own->gains));
    if (own->dark)
        KS_TRY(create_field(mosaic->context, shape, 0, &own->darks));
    ks_image plane = {0};
    ks_status status = KS_OK;
    if (own->flat || own->dark)
        status = ks_image_create(mosaic->context, ks_shape_as(shape, 1, KS_F32), &plane);
    for (int c = 0; status == KS_OK && c < ks_shape_bands(shape); c++)
        status = fill_channel(mosaic, band + c, &plane, c);
    ks_image_destroy(&plane);
    own->band = status == KS_OK ? band : -1;
    return status;
}
