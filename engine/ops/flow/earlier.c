#include "ops/flow/earlier.h"

#include "io/stack/stack.h"

#include <kasane/metadata.h>

typedef struct view {
    ks_stack *source;
    ks_flow_against against;
    int plane; /* that `copy` holds, or -1 */
    ks_buffer buffer;
    ks_image copy;
} view;

static ks_status keep_plane(ks_stack *stack, int plane, bool *exists)
{
    view *state = stack->state;
    ks_stack *source = state->source;
    state->plane = -1;
    KS_TRY(ks_stack_seek(source, plane, exists));
    if (!*exists)
        return KS_OK;
    const ks_part whole = ks_stack_group(source, plane, 0);
    KS_TRY(ks_buffer_view(stack->context, &state->buffer, ks_part_shape(source, whole),
                          source->shape.masked, &state->copy));
    KS_TRY(ks_stack_read(source, whole, &state->copy));
    KS_TRY(ks_stack_copy_metadata(stack, source));
    stack->shape = source->shape;
    state->plane = plane;
    return KS_OK;
}

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    const view *state = stack->state;
    const ks_stack_shape shape = state->source->shape;
    const int apart = shape.times == 1 ? 1 : ks_max(shape.slices, 1);
    const int shown =
        state->against == KS_AGAINST_FIRST || plane < apart ? plane % apart : plane - apart;
    *exists = true;
    if (shown != state->plane)
        KS_TRY(keep_plane(stack, shown, exists));
    return *exists ? ks_stack_seek(state->source, plane, exists) : KS_OK;
}

static ks_status lend(ks_stack *stack, ks_part part, ks_image *lent)
{
    const view *state = stack->state;
    if (state->plane >= 0)
        *lent = ks_image_region(&state->copy, part.area);
    return KS_OK;
}

static ks_status close_view(ks_stack *stack, ks_status status)
{
    ks_buffer_release(&((view *)stack->state)->buffer);
    return status;
}

ks_status ks_stack_earlier(ks_stack *source, ks_flow_against against, ks_stack **earlier)
{
    static const ks_stack_methods methods = {.seek = seek, .lend = lend, .close = close_view};
    KS_TRY(ks_stack_make(source->context, &methods, sizeof(view), earlier));
    *(view *)(*earlier)->state = (view){source, against, .plane = -1};
    (*earlier)->parent = source;
    (*earlier)->shape = source->shape;
    return KS_OK;
}
