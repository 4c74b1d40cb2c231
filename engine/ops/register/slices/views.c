#include "ops/register/slices/views.h"

#include "ops/register/ground/resampling.h"
#include "ops/register/motion.h"

/* Each slice is one of a shifted view, whose shift is set for it. */
typedef struct resliced {
    const ks_slicing *slicing;
    ks_stack *shifted;
    double dz;
} resliced;

static ks_status seek_resliced(ks_stack *stack, int plane, bool *exists)
{
    resliced *state = stack->state;
    const ks_slicing *slicing = state->slicing;
    state->dz = slicing->first + (slicing->step - 1) * (plane % slicing->slices);
    KS_TRY(ks_stack_seek(state->shifted, plane, exists));
    stack->shape = state->shifted->shape;
    stack->path = state->shifted->path;
    return KS_OK;
}

static ks_status prepare_resliced(ks_stack *stack, ks_part largest)
{
    return ks_stack_prepare(((resliced *)stack->state)->shifted, largest);
}

static ks_status read_resliced(ks_stack *stack, ks_part part, const ks_image *target)
{
    return ks_stack_read(((resliced *)stack->state)->shifted, part, target);
}

static ks_status close_resliced(ks_stack *stack, ks_status status)
{
    return ks_stack_close(((resliced *)stack->state)->shifted, status);
}

ks_status ks_stack_resliced(ks_stack *source, const ks_slicing *slicing,
                            const ks_warp_options *options, ks_stack **view)
{
    static const ks_stack_methods methods = {.seek = seek_resliced,
                                             .prepare = prepare_resliced,
                                             .read = read_resliced,
                                             .close = close_resliced};
    KS_TRY(ks_stack_make(source->context, &methods, sizeof(resliced), view));
    resliced *state = (*view)->state;
    state->slicing = slicing;
    KS_TRY(ks_stack_keep(
        view, ks_stack_shifted(source, slicing->slices, &state->dz, options, &state->shifted)));
    (*view)->parent = source;
    (*view)->shape = state->shifted->shape;
    (*view)->path = source->path;
    return KS_OK;
}

typedef struct moved_back {
    ks_stack *source;
    ks_mapping matrix;
} moved_back;

static ks_status read_moved_back(ks_stack *stack, ks_part part, const ks_image *target)
{
    const moved_back *state = stack->state;
    const ks_mapping matrix =
        ks_mapping_after(state->matrix, ks_mapping_scaled(1, (ks_xy){part.area.x, part.area.y}));
    ks_resampling resampling = {0};
    ks_mapping_to_floats(matrix, resampling.matrix);
    return ks_resample_plane(state->source, part.plane, &resampling, target);
}

ks_status ks_stack_moved_back(ks_stack *source, const ks_registration *motion, int width,
                              int height, ks_stack **view)
{
    static const ks_stack_methods methods = {.read = read_moved_back};
    KS_TRY(ks_stack_make(source->context, &methods, sizeof(moved_back), view));
    moved_back *state = (*view)->state;
    *state = (moved_back){source, ks_mapping_of(motion)};
    const ks_shape plane = ks_part_shape(source, ks_stack_group(source, 0, 0));
    (*view)->shape =
        ks_stack_shape_of(ks_shape_retyped(ks_shape_resized(plane, width, height), KS_F32), false);
    (*view)->shape.slices = source->shape.slices;
    (*view)->shape.times = source->shape.times;
    (*view)->parent = source;
    return KS_OK;
}
