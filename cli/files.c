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
    /* An operand that is open already may be a pipe, which cannot be opened again. */
    for (int i = 0; i < KS_STREAM_INPUTS; i++)
        if (call->state->sources[i] && path == call->operands[i])
            return ks_frame_source_next(call->state->sources[i], *image);
    return ks_image_read(call->context, path, *image);
}

ks_status read_mask_or_map(invocation *call, const char *path, ks_image **image)
{
    const ks_context_options usual = ks_context_settings(call->context);
    ks_context_options silent = usual;
    silent.meaning = (ks_meaning){0};
    KS_TRY(ks_context_configure(call->context, &silent));
    const ks_status status = read_image(call, path, image);
    KS_TRY(ks_context_configure(call->context, &usual));
    return status;
}

ks_status read_noted_image(invocation *call, const char *path, ks_image **image,
                           char note[KS_NOTE_SIZE])
{
    KS_TRY(claim_image(call, image));
    return ks_image_read_noted(call->context, path, *image, note);
}

ks_status new_image(invocation *call, ks_shape shape, ks_image **image)
{
    KS_TRY(claim_image(call, image));
    return ks_image_create(call->context, shape, *image);
}

ks_status write_image(invocation *call, const char *path, const ks_image *image)
{
    return ks_image_write_from(call->context, path, image, &call->origin);
}

ks_status write_text(invocation *call, const char *path, const char *text)
{
    ks_output *output;
    KS_TRY(ks_output_open(call->context, is_standard_stream(path) ? "/dev/stdout" : path, &output));
    fputs(text, ks_output_stream(output));
    return ks_output_close(output, KS_OK);
}
