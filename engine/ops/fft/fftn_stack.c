/* The runner goes plane by plane, and a plane of a spectrum depends on every slice. So the
 * operations on volumes read a stack that transforms a whole time when it is first asked for. */
#include "ops/fft/fftn.h"

#include <kasane/fft.h>

typedef struct transformed {
    ks_stack *source;
    ks_fft_kind kind;
    int width;
    int time; /* that `result` holds, or -1 */
    ks_buffer buffers[2];
    ks_image result;
} transformed;

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    const transformed *state = stack->state;
    const ks_stack *source = state->source;
    KS_TRY(ks_stack_seek(state->source, plane, exists));
    if (!*exists)
        return KS_OK;
    const bool takes_real = state->kind.real && !state->kind.inverse;
    if (source->shape.bands != (takes_real ? 1 : 2))
        return ks_fail(stack->context, KS_ERROR_ARGUMENT, "the transform takes %s, not %d",
                       takes_real ? "one channel" : "two channels, real and imaginary",
                       source->shape.bands);
    ks_shape shape = {source->shape.width, source->shape.height, 2, KS_F32};
    if (takes_real) {
        shape = ks_rfft_shape(shape);
    } else if (state->kind.real) {
        shape.width = state->width == KS_AUTO ? 2 * shape.width - 2 : state->width;
        shape.channels = 1;
        if (shape.width < 1 || shape.width / 2 + 1 != source->shape.width)
            return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                           "a spectrum of %d columns is not that of a volume %d wide",
                           source->shape.width, shape.width);
    }
    stack->shape = ks_stack_shape_of(shape, false);
    stack->shape.slices = source->shape.slices;
    stack->shape.times = source->shape.times;
    return KS_OK;
}

static ks_status transform_time(ks_stack *stack, int time)
{
    transformed *state = stack->state;
    const ks_stack_shape from = state->source->shape;
    if ((double)from.height * from.slices > KS_MAX_SIDE)
        return ks_fail(stack->context, KS_ERROR_LIMIT,
                       "a volume has at most %d rows in all its slices", KS_MAX_SIDE);
    const int rows = from.height * from.slices;
    const ks_shape shapes[] = {{from.width, rows, from.bands, from.type},
                               {stack->shape.width, rows, stack->shape.bands, KS_F32}};
    ks_image volume;
    state->time = -1;
    KS_TRY(ks_buffer_view(stack->context, &state->buffers[0], shapes[0], false, &volume));
    KS_TRY(ks_buffer_view(stack->context, &state->buffers[1], shapes[1], false, &state->result));
    for (int z = 0; z < from.slices; z++) {
        const ks_part part = {
            time * from.slices + z, 0, from.bands, {0, 0, from.width, from.height}};
        const ks_image slice = ks_image_crop(&volume, 0, z * from.height, from.width, from.height);
        KS_TRY(ks_stack_read(state->source, part, &slice));
    }
    KS_TRY(ks_transform_volume(stack->context, state->kind, &volume, from.slices, &state->result));
    state->time = time;
    return KS_OK;
}

static ks_status lend(ks_stack *stack, ks_part part, ks_image *view)
{
    const transformed *state = stack->state;
    const ks_stack_shape shape = stack->shape;
    if (part.bands != shape.bands)
        return KS_OK;
    if (state->time != part.plane / shape.slices)
        KS_TRY(transform_time(stack, part.plane / shape.slices));
    part.area.y += part.plane % shape.slices * shape.height;
    *view = ks_image_region(&state->result, part.area);
    return KS_OK;
}

static ks_status release(ks_stack *stack, ks_status status)
{
    transformed *state = stack->state;
    for (int i = 0; i < KS_COUNT(state->buffers); i++)
        ks_buffer_release(&state->buffers[i]);
    return status;
}

ks_status ks_start_volume_transform(ks_task *task, ks_fft_kind kind, int width)
{
    static const ks_stack_methods methods = {.seek = seek, .lend = lend, .close = release};
    ks_stack *stack;
    KS_TRY(ks_stack_make(task->context, &methods, sizeof(transformed), &stack));
    *(transformed *)stack->state = (transformed){task->read[0], kind, width, .time = -1};
    stack->parent = task->read[0];
    stack->shape = task->read[0]->shape;
    task->held = task->read[0] = stack;
    return KS_OK;
}

void ks_end_volume_transform(ks_task *task)
{
    ks_stack_close(task->held, KS_OK);
}
