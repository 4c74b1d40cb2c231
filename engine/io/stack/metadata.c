/* A stack's tags, as callers see and set them. */
#include "io/metadata/conventions.h"
#include "io/stack/stack.h"

const ks_tags *ks_stack_tags(const ks_stack *stack)
{
    while (stack && !stack->tags)
        stack = stack->parent;
    return stack ? stack->tags : NULL;
}

const ks_metadata *ks_stack_metadata(const ks_stack *stack)
{
    static const ks_metadata none;
    const ks_tags *tags = ks_stack_tags(stack);
    return tags ? &tags->metadata : &none;
}

ks_stack_shape ks_stack_header(const ks_stack *stack)
{
    const bool is_undecoded = !stack->shape.width && stack->frames && stack->tags;
    return is_undecoded ? ks_stack_shape_of(stack->tags->shape, false) : stack->shape;
}

ks_tags *ks_stack_new_tags(ks_stack *stack)
{
    if (stack->tags)
        ks_tags_release(stack->tags);
    else
        stack->tags = ks_alloc_zeroed(stack->context, 1, sizeof *stack->tags);
    return stack->tags;
}

/* `given` may be the stack's own, or point into them. */
static ks_status replace_tags(ks_stack *stack, const ks_tags *given)
{
    if (stack->frames || stack->begun)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                       "metadata cannot be set on a file that is being read or written");
    ks_tags copy;
    const ks_status status =
        ks_tags_merge(stack->context, (ks_tag_sources){given, given, given, given}, &copy);
    if (status != KS_OK || !ks_stack_new_tags(stack)) {
        ks_tags_release(&copy);
        return KS_ERROR_MEMORY;
    }
    *stack->tags = copy;
    return KS_OK;
}

ks_status ks_stack_copy_metadata(ks_stack *stack, const ks_stack *source)
{
    const ks_tags *given = ks_stack_tags(source);
    return given ? replace_tags(stack, given) : KS_OK;
}

ks_status ks_stack_set_metadata(ks_stack *stack, const ks_metadata *metadata)
{
    const ks_stack_shape shape = stack->shape;
    const int sizes[KS_AXES] = {shape.times, shape.slices, shape.bands, shape.height, shape.width};
    ks_tags given = {.metadata = *metadata, .type = shape.bands ? shape.type : KS_F32};
    given.metadata.format = NULL;
    given.metadata.axes_declared = *metadata->axes;
    given.metadata.curve.count =
        ks_clamp(metadata->curve.count, 0, KS_COUNT(metadata->curve.coefficients));
    for (int i = 0; i < KS_AXES && metadata->axes[i]; i++) {
        const char *letter = strchr(KS_AXIS_LETTERS, metadata->axes[i]);
        if (!letter || strchr(given.series.shown.names, *letter))
            return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                           "axes may have T, Z, C, Y and X, each once; not '%.5s'", metadata->axes);
        ks_axes_add(&given.series.shown, *letter, sizes[letter - KS_AXIS_LETTERS]);
    }
    for (int axis = 0; axis < KS_AXES; axis++) {
        ks_ruler *ruler = &given.metadata.rulers[axis];
        ruler->unit[sizeof ruler->unit - 1] = '\0';
        *ruler = ks_ruler_of(ruler->spacing, ruler->position, ruler->unit);
    }
    KS_TRY(replace_tags(stack, &given));
    ks_geo_write(stack->tags);
    return ks_arena_status(&stack->tags->arena);
}
