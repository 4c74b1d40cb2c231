/* The image that frames are moved onto. */
#include "core/context.h"
#include "ops/stabilize/stabilizer.h"

#include <stdlib.h>
#include <string.h>

ks_reference ks_reference_parse(const char *text)
{
    if (!text || strcmp(text, "template") == 0 || strcmp(text, "first") == 0)
        return (ks_reference){text && *text == 'f', -1};
    if (!*text || text[strspn(text, "0123456789")])
        return (ks_reference){.frame = -1, .path = text};
    const long long number = strtoll(text, NULL, 10);
    return (ks_reference){.frame = number < INT_MAX ? (int)number : INT_MAX};
}

static ks_status open_first_plane(ks_context *context, const char *const *path, ks_stack **stack)
{
    KS_TRY(ks_stack_open(context, path, 1, false, stack));
    return ks_stack_seek(*stack, 0, &(bool){false});
}

/* What the options say of the frames' axes does not hold for it, nor their channel if it has but
 * one. */
ks_status ks_reference_open(ks_context *context, const char *const *path, ks_stack **stack)
{
    const ks_context_options usual = context->options;
    context->options.axes = context->options.channel = NULL;
    context->options.meaning = (ks_meaning){0};
    context->options.series = context->options.pyramid_level = 0;
    ks_status status = open_first_plane(context, path, stack);
    if (status == KS_OK && (*stack)->shape.bands > 1) {
        ks_stack_close(*stack, KS_OK);
        context->options.channel = usual.channel;
        context->options.meaning = usual.meaning;
        status = open_first_plane(context, path, stack);
    }
    context->options = usual;
    return status;
}

static ks_status read_plane(ks_stabilizer *stabilizer, ks_stack *measured)
{
    KS_TRY(ks_stack_seek(measured, 0, &(bool){false}));
    if (measured->shape.times != 1)
        return ks_fail(measured->context, KS_ERROR_ARGUMENT,
                       "the reference is a series of frames, but must be one image");
    ks_image image;
    KS_TRY(ks_stack_borrow(measured, ks_stack_group(measured, 0, 0), &image));
    return ks_stabilizer_set_reference(stabilizer, &image);
}

ks_status ks_stabilizer_read_reference(ks_stabilizer *stabilizer, ks_stack *stack)
{
    ks_stack *measured;
    KS_TRY(ks_stack_measured(stack, true, &measured));
    return ks_stack_close(measured, read_plane(stabilizer, measured));
}
