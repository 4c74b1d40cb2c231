/* Pictures that were computed in another type, on their way to a format of 8 or 16 bits. */
#include "cli/command.h"

#include <kasane/frames.h>

#include <math.h>

#define MOST_IN_8_BITS (2 * UINT8_MAX)
#define MOST_ROUNDING 1e-3f /* of a whole number that was computed in floating point */

ks_status convert_picture(invocation *call, const ks_image *picture, ks_type type,
                          ks_image *converted)
{
    KS_TRY(ks_image_create(call->context, ks_shape_retyped(picture->shape, type), converted));
    ks_image unmasked = *picture;
    unmasked.mask = NULL;
    const ks_status status = ks_image_convert(call->context, &unmasked, converted);
    converted->mask = picture->mask;
    converted->mask_stride = picture->mask_stride;
    return status;
}

/* Of the finite values that are not missing, and 0. */
static void find_range(const ks_image *floats, float *low, float *high)
{
    const int channels = floats->shape.channels;
    for (int y = 0; y < floats->shape.height; y++) {
        const float *row = ks_image_row(floats, y);
        const uint8_t *mask = floats->mask ? floats->mask + y * floats->mask_stride : NULL;
        for (int i = 0; i < floats->shape.width * channels; i++) {
            const bool is_new = row[i] < *low || row[i] > *high;
            if (is_new && isfinite(row[i]) && (!mask || mask[i / channels]))
                *(row[i] < 0 ? low : high) = row[i];
        }
    }
}

/* Rounding such a picture leaves nothing of it, whereas a mask of 0 and 1 is stored exactly. */
static bool is_all_fractions(const ks_image *floats, float high)
{
    for (int y = 0; high < 1.5f && y < floats->shape.height; y++) {
        const float *row = ks_image_row(floats, y);
        for (int i = 0; i < floats->shape.width * floats->shape.channels; i++)
            if (row[i] > 0 && fabsf(row[i] - rintf(row[i])) > MOST_ROUNDING)
                return true;
    }
    return false;
}

/* Filters overshoot a little. That neither makes 8 bits 16, nor is clamping it worth a word. */
static ks_status type_for_values(invocation *call, const char *path, const ks_image *floats,
                                 ks_type *type)
{
    float low = 0;
    float high = 0;
    find_range(floats, &low, &high);
    if (is_all_fractions(floats, high))
        return fail(call, KS_ERROR_UNSUPPORTED,
                    "%s would look black: the values reach only %.3g, and are never scaled to "
                    "0..255; write .tif, .pfm or .npy",
                    path, high);
    *type = high > MOST_IN_8_BITS ? KS_U16 : KS_U8;
    const float white = *type == KS_U16 ? UINT16_MAX : UINT8_MAX;
    const float overshoot = fminf(high, white) / 8 + 0.5f;
    if (low < -overshoot || high > white + overshoot)
        warn(call, "%s clamps values from %g to %g into 0..%g; write .tif or .npy to keep them",
             path, low, high, white);
    return KS_OK;
}

static ks_status type_that_fits(invocation *call, const char *path, const ks_image *picture,
                                ks_type *type)
{
    ks_image floats = {0};
    const bool as_it_is = picture->shape.type == KS_F32;
    ks_status status = as_it_is ? KS_OK : convert_picture(call, picture, KS_F32, &floats);
    if (status == KS_OK)
        status = type_for_values(call, path, as_it_is ? picture : &floats, type);
    ks_image_destroy(&floats);
    return status;
}

ks_status write_picture(invocation *call, const char *path, const ks_image *picture, ks_type source)
{
    ks_format_info format;
    KS_TRY(ks_output_format(call->context, path, &format));
    ks_type type = format.holds_numbers ? picture->shape.type : source;
    if (!format.holds_numbers && source != KS_U8 && source != KS_U16)
        KS_TRY(type_that_fits(call, path, picture, &type));
    if (type == picture->shape.type)
        return write_image(call, path, picture);

    ks_image rounded = {0};
    ks_status status = convert_picture(call, picture, type, &rounded);
    if (status == KS_OK)
        status = write_image(call, path, &rounded);
    ks_image_destroy(&rounded);
    return status;
}

ks_status write_warped(invocation *call, const char *path, const ks_image *warped,
                       const char *reference, const char *moving)
{
    call->origin = ks_origin_of(moving);
    call->origin.grid = reference;
    call->origin.has_gaps = true;
    return warped->shape.type >= KS_F32 ? write_picture(call, path, warped, warped->shape.type)
                                        : write_image(call, path, warped);
}

ks_status choose_picture_type(invocation *call, const char *path, const ks_image *frame,
                              ks_type *type)
{
    ks_format_info format;
    KS_TRY(ks_frame_sink_format(call->context, path, &format));
    *type = format.holds_numbers ? KS_F32 : frame->shape.type;
    if (format.holds_numbers || *type == KS_U8 || *type == KS_U16)
        return KS_OK;
    KS_TRY(type_that_fits(call, path, frame, type));
    call->chose_8_bits |= *type == KS_U8;
    return KS_OK;
}

ks_status check_picture_type(invocation *call, const ks_image *frame)
{
    if (!call->chose_8_bits)
        return KS_OK;
    ks_image floats = {0};
    float low = 0;
    float high = 0;
    const ks_status status = convert_picture(call, frame, KS_F32, &floats);
    if (status == KS_OK)
        find_range(&floats, &low, &high);
    ks_image_destroy(&floats);
    if (high <= MOST_IN_8_BITS)
        return status;
    return fail(call, KS_ERROR_UNSUPPORTED,
                "a frame reaches %g, but the first made the pictures 8-bit; write .tif or .npy",
                high);
}
