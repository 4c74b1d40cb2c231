/* A stack that keeps its latest frames. */
#include "ops/denoise/neighbours.h"

#include <string.h>

enum {
    KEPT_SHARE =
        4 /* of the memory, one part in this many may go to frames that can be read again */
};

typedef struct frame {
    int plane;
    ks_stack_shape shape;
    ks_image image; /* without data unless it is kept */
    ks_buffer buffer;
} frame;

typedef struct recent {
    ks_stack *source;
    int count;
    frame frames[KS_MOST_FRAMES];
    int end;          /* the first plane that is known to be absent or broken */
    ks_status ending; /* what seeking it gave */
    char message[KS_MESSAGE_SIZE];
} recent;

static const frame *find(const recent *state, int plane)
{
    const frame *slot = &state->frames[plane % state->count];
    return slot->image.data && slot->plane == plane ? slot : NULL;
}

static ks_status fetch(recent *state, int plane, bool *exists)
{
    ks_stack *source = state->source;
    KS_TRY(ks_stack_seek(source, plane, exists));
    if (!*exists)
        return KS_OK;
    const ks_part whole = ks_stack_group(source, plane, 0);
    const ks_shape shape = ks_part_shape(source, whole);
    const bool fits =
        ks_shape_bytes(shape) <= ks_stack_allowance(source) / KEPT_SHARE / state->count;
    if (whole.bands < source->shape.bands || (source->shape.times && !fits))
        return KS_OK;
    frame *slot = &state->frames[plane % state->count];
    ks_image image;
    *slot = (frame){plane, source->shape, .buffer = slot->buffer};
    KS_TRY(ks_buffer_view(source->context, &slot->buffer, shape, source->shape.masked, &image));
    KS_TRY(ks_stack_read(source, whole, &image));
    slot->image = image;
    return KS_OK;
}

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    recent *state = stack->state;
    if (plane < state->end && !find(state, plane)) {
        const ks_status status = fetch(state, plane, exists);
        if (status != KS_OK || !*exists) {
            state->ending = status;
            state->end = plane;
            memcpy(state->message, stack->context->message, sizeof state->message);
        }
    }
    *exists = plane < state->end;
    if (!*exists)
        return state->ending ? ks_fail(stack->context, state->ending, "%s", state->message) : KS_OK;
    stack->shape = find(state, plane) ? find(state, plane)->shape : state->source->shape;
    stack->path = state->source->path;
    return KS_OK;
}

static ks_status lend(ks_stack *stack, ks_part part, ks_image *view)
{
    const frame *slot = find(stack->state, part.plane);
    if (slot && part.bands == stack->shape.bands)
        *view = ks_image_region(&slot->image, part.area);
    return KS_OK;
}

static ks_status read_source(ks_stack *stack, ks_part part, const ks_image *target)
{
    return ks_stack_read(((recent *)stack->state)->source, part, target);
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    const recent *state = stack->state;
    return find(state, largest.plane) ? KS_OK : ks_stack_prepare(state->source, largest);
}

static ks_status release(ks_stack *stack, ks_status status)
{
    recent *state = stack->state;
    for (int i = 0; i < state->count; i++)
        ks_buffer_release(&state->frames[i].buffer);
    return status;
}

ks_status ks_stack_recent(ks_stack *source, int count, ks_stack **view)
{
    static const ks_stack_methods methods = {
        .seek = seek, .prepare = prepare, .lend = lend, .read = read_source, .close = release};
    KS_TRY(ks_stack_make(source->context, &methods, sizeof(recent), view));
    *(recent *)(*view)->state = (recent){source, count, .end = INT_MAX};
    (*view)->parent = source;
    (*view)->shape = source->shape;
    return KS_OK;
}
