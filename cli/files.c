/* The files that a command reads and writes, and the images that it owns. */
#include "cli/frame.h"

ks_status claim_image(invocation *call, ks_image **image)
{
    struct invocation_state *state = call->state;
    if (state->image_count == COMMAND_IMAGES)
        return fail(call, KS_ERROR_LIMIT, "a command holds at most %d images", COMMAND_IMAGES);
    *image = &state->images[state->image_count++];
    return KS_OK;
}

ks_status read_image(invocation *call, const char *path, ks_image **image)
{
    KS_TRY(claim_image(call, image));
    return ks_image_read(call->context, path, *image);
}

ks_status new_image(invocation *call, ks_shape shape, ks_image **image)
{
    KS_TRY(claim_image(call, image));
    return ks_image_create(call->context, shape, *image);
}

ks_status write_text(invocation *call, const char *path, const char *text)
{
    ks_output *output;
    KS_TRY(ks_output_open(call->context, path, &output));
    fputs(text, ks_output_stream(output));
    return ks_output_close(output, KS_OK);
}
