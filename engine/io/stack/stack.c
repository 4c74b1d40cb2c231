/* What all stacks do alike: groups of bands, checks, and a buffer for those that lend nothing. */
#include "io/stack/stack.h"
#include "io/samples.h"
#include "io/tags.h"

enum {
    HELD_SHARE = 4, /* of the memory, at most one part in this many goes to one image */
    LAZY_HELD_SHARE = 16,
    LAZY_ALLOWANCE = 1 << 30, /* larger tiles are no faster */
};

ks_status ks_stack_make(ks_context *context, const ks_stack_methods *methods, size_t state_size,
                        ks_stack **stack)
{
    const size_t head = ks_round_up(sizeof **stack, KS_ALIGNMENT);
    *stack = ks_alloc_zeroed(context, 1, head + state_size);
    if (!*stack)
        return KS_ERROR_MEMORY;
    **stack = (ks_stack){context, methods, (char *)*stack + head};
    return KS_OK;
}

ks_status ks_stack_close(ks_stack *stack, ks_status status)
{
    if (!stack)
        return status;
    ks_buffer_release(&stack->buffer);
    if (stack->tags) /* first, since they may be of a context that the methods own */
        ks_tags_release(stack->tags);
    ks_free(stack->tags);
    stack->tags = NULL;
    if (stack->methods->close)
        status = stack->methods->close(stack, status);
    ks_free(stack);
    return status;
}

ks_status ks_stack_keep(ks_stack **stack, ks_status status)
{
    if (status != KS_OK) {
        ks_stack_close(*stack, status);
        *stack = NULL;
    }
    return status;
}

const ks_stack *ks_stack_root(const ks_stack *stack)
{
    while (stack && stack->parent)
        stack = stack->parent;
    return stack;
}

ks_stack_shape ks_stack_shape_of(ks_shape image, bool masked)
{
    return (ks_stack_shape){image.width, image.height, image.channels, 1,
                            1,           image.type,   image.meaning,  .masked = masked};
}

ks_status ks_stack_shape_check(ks_context *context, ks_stack_shape shape, const char *name)
{
    KS_TRY(ks_shape_check(context, (ks_shape){shape.width, shape.height, 1, shape.type}, name));
    if (shape.bands < 1 || shape.slices < 1 || shape.times < 0)
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s is empty", name);
    if ((double)shape.bands * shape.slices * ks_max(shape.times, 1) > INT_MAX)
        return ks_fail(context, KS_ERROR_LIMIT,
                       "%s is past the limit of %d for its bands, slices and times together", name,
                       INT_MAX);
    if (shape.meaning.measured < 0 || (shape.bands > 1 && shape.meaning.measured > shape.bands))
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s has the channels 0 to %d, and no channel %d",
                       name, shape.bands - 1, shape.meaning.measured - 1);
    return KS_OK;
}

ks_part ks_stack_group(const ks_stack *stack, int plane, int band)
{
    const ks_stack_shape shape = stack->shape;
    int bands = band == 0 && ks_stack_is_colour(shape) ? 3 : 1;
    bands += ks_stack_has_alpha(shape) && band + bands == shape.bands - 1;
    if (!shape.planar && shape.bands <= KS_MAX_CHANNELS)
        bands = shape.bands - band;
    return (ks_part){plane, band, bands, {0, 0, shape.width, shape.height}};
}

static bool ends_in_alpha(const ks_stack *stack, ks_part part)
{
    return ks_stack_has_alpha(stack->shape) && part.band + part.bands == stack->shape.bands;
}

ks_shape ks_part_shape(const ks_stack *stack, ks_part part)
{
    const ks_stack_shape whole = stack->shape;
    const bool colour = ks_stack_is_colour(whole) && part.band == 0 && part.bands >= 3;
    const bool all = part.bands == whole.bands;
    return (ks_shape){part.area.width, part.area.height, part.bands, whole.type,
                      all ? whole.meaning : ks_meaning_of(colour, ends_in_alpha(stack, part))};
}

static ks_status check_part(const ks_stack *stack, ks_part part)
{
    const ks_stack_shape shape = stack->shape;
    const ks_region area = part.area;
    if (part.plane >= 0 && (!shape.times || part.plane < ks_stack_planes(stack)) &&
        part.band >= 0 && part.bands >= 1 && part.bands <= KS_MAX_CHANNELS &&
        part.band <= shape.bands - part.bands && area.x >= 0 && area.y >= 0 && area.width >= 1 &&
        area.height >= 1 && area.x <= shape.width - area.width &&
        area.y <= shape.height - area.height)
        return KS_OK;
    return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                   "%s has no area of %dx%d at (%d, %d) with %d bands from %d in plane %d",
                   stack->path ? stack->path : "the stack", area.width, area.height, area.x, area.y,
                   part.bands, part.band, part.plane);
}

static ks_status check_image(const ks_stack *stack, ks_part part, const ks_image *image)
{
    const ks_shape shape = ks_part_shape(stack, part);
    KS_TRY(check_part(stack, part));
    KS_TRY(ks_image_check(stack->context, image, "the part"));
    if (ks_shape_equal(image->shape, shape))
        return KS_OK;
    return ks_fail(stack->context, KS_ERROR_ARGUMENT, "the part is %s, but its image is %s",
                   ks_shape_describe(shape).text, ks_shape_describe(image->shape).text);
}

ks_status ks_stack_seek(ks_stack *stack, int plane, bool *exists)
{
    *exists = plane >= 0 && (!stack->shape.times || plane < ks_stack_planes(stack));
    return *exists && stack->methods->seek ? stack->methods->seek(stack, plane, exists) : KS_OK;
}

static ks_status go_to(ks_stack *stack, ks_part part)
{
    bool exists;
    KS_TRY(ks_stack_seek(stack, part.plane, &exists));
    return exists ? check_part(stack, part)
                  : ks_fail(stack->context, KS_ERROR_ARGUMENT, "there is no plane %d", part.plane);
}

static bool holds(const ks_stack *stack, ks_part part)
{
    const ks_part held = stack->held_part;
    const ks_region a = held.area;
    const ks_region b = part.area;
    return stack->held.data && held.plane == part.plane && held.band == part.band &&
           held.bands == part.bands && b.x >= a.x && b.y >= a.y && b.x + b.width <= a.x + a.width &&
           b.y + b.height <= a.y + a.height;
}

static bool is_hidden_by_alpha(const ks_stack *stack, ks_part part)
{
    return !stack->begun && ks_stack_has_alpha(stack->shape) && !ends_in_alpha(stack, part);
}

/* Zeroes `view` unless the part is in memory. */
static ks_status find(ks_stack *stack, ks_part part, ks_image *view)
{
    *view = (ks_image){0};
    if (holds(stack, part)) {
        part.area.x -= stack->held_part.area.x;
        part.area.y -= stack->held_part.area.y;
        *view = ks_image_region(&stack->held, part.area);
    } else if (stack->methods->lend && !is_hidden_by_alpha(stack, part)) {
        KS_TRY(stack->methods->lend(stack, part, view));
    }
    if (view->data)
        view->shape.meaning = ks_part_shape(stack, part).meaning;
    return KS_OK;
}

static ks_status take_buffer(ks_stack *stack, ks_part part, ks_image *view)
{
    stack->held = (ks_image){0};
    return ks_buffer_view(stack->context, &stack->buffer, ks_part_shape(stack, part),
                          stack->shape.masked || is_hidden_by_alpha(stack, part), view);
}

ks_status ks_stack_reserve(ks_stack *stack, ks_part part, ks_image *view)
{
    KS_TRY(check_part(stack, part));
    KS_TRY(find(stack, part, view));
    return view->data ? KS_OK : take_buffer(stack, part, view);
}

static ks_status read_as_stored(ks_stack *stack, ks_part part, const ks_image *target)
{
    ks_image view = {0};
    if (stack->methods->lend)
        KS_TRY(stack->methods->lend(stack, part, &view));
    if (view.data) {
        ks_image_transfer(&view, target);
        return KS_OK;
    }
    if (!stack->methods->read)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT, "that part of the stack cannot be read");
    view = *target;
    if (!stack->shape.masked) {
        view.mask = NULL;
        ks_image_transfer(&view, target);
    }
    return stack->methods->read(stack, part, &view);
}

static ks_status hide_transparent(ks_stack *stack, ks_part part, ks_image target)
{
    ks_image alpha;
    part.band = stack->shape.bands - 1;
    part.bands = 1;
    KS_TRY(ks_image_create(stack->context, ks_part_shape(stack, part), &alpha));
    ks_status status = read_as_stored(stack, part, &alpha);
    if (status == KS_OK)
        status = ks_image_mask_by(stack->context, &target, &alpha);
    ks_image_destroy(&alpha);
    return status;
}

static ks_status read_part(ks_stack *stack, ks_part part, const ks_image *target)
{
    KS_TRY(read_as_stored(stack, part, target));
    const bool hidden = target->mask && is_hidden_by_alpha(stack, part);
    return hidden ? hide_transparent(stack, part, *target) : KS_OK;
}

ks_status ks_stack_read(ks_stack *stack, ks_part part, const ks_image *target)
{
    KS_TRY(go_to(stack, part));
    KS_TRY(check_image(stack, part, target));
    return read_part(stack, part, target);
}

ks_status ks_stack_borrow(ks_stack *stack, ks_part part, ks_image *view)
{
    KS_TRY(go_to(stack, part));
    KS_TRY(find(stack, part, view));
    if (view->data)
        return KS_OK;
    KS_TRY(take_buffer(stack, part, view));
    KS_TRY(read_part(stack, part, view));
    stack->held = *view;
    stack->held_part = part;
    return KS_OK;
}

size_t ks_stack_allowance(const ks_stack *stack)
{
    const size_t allowance = ks_memory_allowance(stack->context);
    const bool is_capped = ks_stack_root(stack)->lazy && !stack->context->options.max_memory;
    return is_capped && allowance > LAZY_ALLOWANCE ? LAZY_ALLOWANCE : allowance;
}

bool ks_stack_can_hold(ks_stack *stack, ks_part part)
{
    ks_image view;
    const size_t bytes = ks_shape_bytes(ks_part_shape(stack, part));
    const int share = ks_stack_root(stack)->lazy ? LAZY_HELD_SHARE : HELD_SHARE;
    return bytes <= ks_stack_allowance(stack) / share ||
           (find(stack, part, &view) == KS_OK && view.data);
}

ks_status ks_stack_prepare(ks_stack *stack, ks_part largest)
{
    if (!ks_regions_equal(largest.area, ks_stack_group(stack, 0, 0).area)) {
        stack->held = (ks_image){0};
        ks_buffer_release(&stack->buffer);
    }
    return stack->methods->prepare ? stack->methods->prepare(stack, largest) : KS_OK;
}

ks_status ks_stack_begin(ks_stack *stack, ks_stack_shape shape, const ks_lineage *lineage)
{
    if (!stack->methods->write)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT, "the stack cannot be written");
    KS_TRY(ks_stack_shape_check(stack->context, shape, stack->path ? stack->path : "the result"));
    if (stack->methods->begin)
        KS_TRY(stack->methods->begin(stack, &shape, lineage ? lineage : &(ks_lineage){0}));
    stack->shape = shape;
    stack->begun = true;
    return KS_OK;
}

ks_status ks_stack_write(ks_stack *stack, ks_part part, const ks_image *source)
{
    if (!stack->begun)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT, "call ks_stack_begin() before writing");
    KS_TRY(check_image(stack, part, source));
    ks_image given = *source;
    given.shape = ks_part_shape(stack, part);
    given.mask = stack->shape.masked ? given.mask : NULL;
    stack->held = (ks_image){0};
    return stack->methods->write(stack, part, &given);
}
