/* Where the results of `kasane run` go. */
#include "cli/lang/lang.h"

#include <string.h>

/* A program cannot tell them from data. In a window they repeat the edge of what is known, as the
 * outside of the image does; in a total or a histogram any value would count. */
ks_status check_missing(invocation *call, const ks_program_info *info, int port,
                        const ks_image *input, int output, ks_array_type result)
{
    const ks_shape shape = ks_array_shape(result);
    const bool can_mark = ks_array_is_image(result) && shape.width == input->shape.width &&
                          shape.height == input->shape.height;
    if (can_mark || !ks_has_missing_pixels(input))
        return KS_OK;
    return fail(call, KS_ERROR_ARGUMENT,
                "'%s' has missing pixels, which would count in '%s'; tell `kasane run` as what, "
                "with --missing nearest or stored",
                info->inputs[port], info->outputs[output]);
}

ks_origin origin_of_result(const char *input, ks_shape given, ks_shape made)
{
    ks_origin origin = {0};
    if (given.width == made.width && given.height == made.height)
        origin.grid = input;
    if (given.type == made.type && given.channels == made.channels)
        origin.colours = origin.grid;
    return origin;
}

ks_status write_array(invocation *call, program_output *output, const ks_array *result,
                      ks_type input)
{
    (void)input;
    const ks_array_type type = result->type;
    const bool is_plain = type.element <= KS_FLOAT64 && (type.rank < 3 || ks_array_is_image(type));
    const bool has_other_rank = type.rank != ks_array_type_of(result->image.shape).rank;
    if (!is_plain || (has_other_rank && strcmp(output->format.name, "NPY") == 0))
        return ks_array_write(call->context, output->path, result);
    return write_picture(call, output->path, &result->image, result->image.shape.type);
}
