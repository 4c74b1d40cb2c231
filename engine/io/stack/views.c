/* Stacks that show another: a half of it, with more of it missing, or what is measured of it. */
#include "io/stack/stack.h"

#include <math.h>

typedef struct view {
    ks_stack *source;
    int side;
    ks_stack *mask;
    double nodata;
    bool projected;
    ks_buffer floats;
} view;

static ks_status follow(ks_stack *stack, int plane, bool *exists)
{
    ks_stack *source = ((view *)stack->state)->source;
    KS_TRY(ks_stack_seek(source, plane, exists));
    stack->shape = source->shape;
    stack->path = source->path;
    return KS_OK;
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    return ks_stack_prepare(((view *)stack->state)->source, largest);
}

static ks_status make_view(const ks_stack_methods *methods, view state, ks_stack **stack)
{
    const ks_stack *source = state.source;
    KS_TRY(ks_stack_make(source->context, methods, sizeof state, stack));
    *(view *)(*stack)->state = state;
    (*stack)->parent = source;
    (*stack)->shape = source->shape;
    (*stack)->path = source->path;
    return KS_OK;
}

/* A view's shape follows from its source's, which a stream has only once it has been sought. */
static ks_status check_view(ks_stack **stack)
{
    bool exists;
    const bool is_stream = ks_stack_root(*stack)->shape.width == 0;
    return is_stream ? KS_OK : ks_stack_keep(stack, ks_stack_seek(*stack, 0, &exists));
}

static ks_status seek_half(ks_stack *stack, int plane, bool *exists)
{
    KS_TRY(follow(stack, plane, exists));
    if (*exists && stack->shape.width % 2)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                       "a side-by-side frame has an even width, not %d", stack->shape.width);
    stack->shape.width /= 2;
    return KS_OK;
}

static ks_part in_whole(const ks_stack *stack, ks_part part)
{
    part.area.x += ((view *)stack->state)->side * stack->shape.width;
    return part;
}

static ks_status lend_half(ks_stack *stack, ks_part part, ks_image *lent)
{
    ks_stack *source = ((view *)stack->state)->source;
    return source->methods->lend ? source->methods->lend(source, in_whole(stack, part), lent)
                                 : KS_OK;
}

static ks_status read_half(ks_stack *stack, ks_part part, const ks_image *target)
{
    return ks_stack_read(((view *)stack->state)->source, in_whole(stack, part), target);
}

ks_status ks_stack_half(ks_stack *source, int side, ks_stack **half)
{
    static const ks_stack_methods methods = {seek_half, NULL, prepare, lend_half, read_half};
    KS_TRY(make_view(&methods, (view){source, .side = side != 0}, half));
    return check_view(half);
}

static ks_status seek_masked(ks_stack *stack, int plane, bool *exists)
{
    ks_stack *mask = ((view *)stack->state)->mask;
    KS_TRY(follow(stack, plane, exists));
    stack->shape.masked = true;
    if (!mask || !*exists)
        return KS_OK;
    KS_TRY(ks_stack_seek(mask, 0, &(bool){false}));
    if (mask->shape.width == stack->shape.width && mask->shape.height == stack->shape.height)
        return KS_OK;
    return ks_fail(stack->context, KS_ERROR_ARGUMENT, "the mask %s is %dx%d, but must be %dx%d",
                   mask->path ? mask->path : "given", mask->shape.width, mask->shape.height,
                   stack->shape.width, stack->shape.height);
}

static ks_status read_masked(ks_stack *stack, ks_part part, const ks_image *target)
{
    const view *state = stack->state;
    ks_image masked = *target;
    masked.shape = ks_part_shape(stack, part);
    KS_TRY(ks_stack_read(state->source, part, target));
    if (masked.mask && !isnan(state->nodata))
        KS_TRY(ks_image_mask_value(stack->context, &masked, state->nodata));
    if (!masked.mask || !state->mask)
        return KS_OK;
    ks_part chosen = ks_stack_group(state->mask, 0, 0);
    chosen.area = part.area;
    ks_image selection;
    KS_TRY(ks_stack_borrow(state->mask, chosen, &selection));
    return ks_image_mask_by(stack->context, &masked, &selection);
}

ks_status ks_stack_masked(ks_stack *source, ks_stack *mask, double nodata, ks_stack **masked)
{
    static const ks_stack_methods methods = {seek_masked, NULL, prepare, NULL, read_masked};
    KS_TRY(make_view(&methods, (view){source, .mask = mask, .nodata = nodata}, masked));
    return check_view(masked);
}

/* What is measured: the mean of `groups` runs of `bands` from `band`, over `slices`. The kernels
 * themselves pick a channel from one group, or mix it. */
typedef struct selection {
    int band, bands, groups, slices;
} selection;

static selection select_bands(const view *state)
{
    const ks_stack_shape shape = state->source->shape;
    const int first = ks_stack_group(state->source, 0, 0).bands;
    selection chosen = {0, first, 1, state->projected ? shape.slices : 1};
    if (first < shape.bands && shape.meaning.measured)
        chosen = (selection){shape.meaning.measured - 1, 1, 1, chosen.slices};
    else if (first < shape.bands && !ks_stack_is_colour(shape))
        chosen.groups = shape.bands - ks_stack_has_alpha(shape);
    return chosen;
}

static bool is_mean(selection chosen)
{
    return chosen.groups * chosen.slices > 1;
}

static ks_part in_source(selection chosen, ks_part part)
{
    return (ks_part){part.plane * chosen.slices, chosen.band + part.band, part.bands, part.area};
}

static ks_status seek_measured(ks_stack *stack, int plane, bool *exists)
{
    const view *state = stack->state;
    KS_TRY(follow(stack, plane * (state->projected ? state->source->shape.slices : 1), exists));
    if (!*exists)
        return KS_OK;
    const ks_stack_shape whole = stack->shape;
    const selection chosen = select_bands(state);
    ks_shape shape =
        ks_part_shape(state->source, (ks_part){0, chosen.band, chosen.bands, {0, 0, 1, 1}});
    if (is_mean(chosen))
        shape = ks_shape_retyped(shape, KS_F32);
    const bool masked = whole.masked || (ks_stack_has_alpha(whole) && chosen.bands < whole.bands);
    stack->shape = ks_stack_shape_of(ks_shape_resized(shape, whole.width, whole.height),
                                     masked && !is_mean(chosen));
    stack->shape.slices = whole.slices / chosen.slices;
    stack->shape.times = whole.times;
    return KS_OK;
}

static ks_status lend_measured(ks_stack *stack, ks_part part, ks_image *lent)
{
    const view *state = stack->state;
    ks_stack *source = state->source;
    const selection chosen = select_bands(state);
    if (is_mean(chosen) || !source->methods->lend || source->shape.masked != stack->shape.masked)
        return KS_OK;
    return source->methods->lend(source, in_source(chosen, part), lent);
}

/* A missing pixel makes the sum NaN. */
static void add_share(const ks_image *floats, float share, const ks_image *sum)
{
    const int channels = floats->shape.channels;
    for (int y = 0; y < floats->shape.height; y++) {
        const float *from = ks_image_row(floats, y);
        const uint8_t *valid = floats->mask + y * floats->mask_stride;
        float *to = ks_image_row(sum, y);
        for (int i = 0; i < floats->shape.width * channels; i++)
            to[i] += share * from[i];
        for (int x = 0; x < floats->shape.width; x++)
            to[x * channels] = valid[x] ? to[x * channels] : NAN;
    }
}

static ks_status read_measured(ks_stack *stack, ks_part part, const ks_image *target)
{
    view *state = stack->state;
    const selection chosen = select_bands(state);
    const ks_part first = in_source(chosen, part);
    if (!is_mean(chosen))
        return ks_stack_read(state->source, first, target);
    const int count = chosen.groups * chosen.slices;
    ks_image floats;
    KS_TRY(ks_buffer_view(stack->context, &state->floats, target->shape, true, &floats));
    ks_image_fill_bytes(target, 0);
    for (int i = 0; i < count; i++) {
        const ks_part next = {first.plane + i / chosen.groups, first.band + i % chosen.groups,
                              first.bands, first.area};
        ks_image image;
        KS_TRY(ks_stack_borrow(state->source, next, &image));
        KS_TRY(ks_image_convert(stack->context, &image, &floats));
        add_share(&floats, 1.0f / (float)count, target);
    }
    return KS_OK;
}

static ks_status prepare_measured(ks_stack *stack, ks_part largest)
{
    view *state = stack->state;
    const selection chosen = select_bands(state);
    const ks_part first = in_source(chosen, largest);
    ks_buffer_release(&state->floats);
    KS_TRY(ks_stack_prepare(state->source, first));
    if (!is_mean(chosen))
        return KS_OK;
    ks_image unread;
    KS_TRY(ks_stack_reserve(state->source, first, &unread));
    return ks_buffer_view(stack->context, &state->floats, ks_part_shape(stack, largest), true,
                          &unread);
}

static ks_status close_measured(ks_stack *stack, ks_status status)
{
    ks_buffer_release(&((view *)stack->state)->floats);
    return status;
}

ks_status ks_stack_measured(ks_stack *source, bool projected, ks_stack **measured)
{
    static const ks_stack_methods methods = {seek_measured, NULL, prepare_measured, lend_measured,
                                             read_measured, NULL, close_measured};
    KS_TRY(make_view(&methods, (view){source, .projected = projected}, measured));
    return check_view(measured);
}
