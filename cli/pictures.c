/* Pictures that were computed in another type, on their way to a format of 8 or 16 bits. */
#include "cli/command.h"

ks_status write_picture(invocation *call, const char *path, const ks_image *picture, ks_type source)
{
    ks_format_info format;
    KS_TRY(ks_output_format(call->context, path, &format));
    ks_type type = format.holds_numbers ? picture->shape.type : source;
    if (!format.holds_numbers && source != KS_U8 && source != KS_U16)
        KS_TRY(choose_picture_type(call, path, picture, &type));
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
