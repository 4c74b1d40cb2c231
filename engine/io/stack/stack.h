/* What the kinds of stack, and the runner, share. */
#ifndef KS_IO_STACK_STACK_H
#define KS_IO_STACK_STACK_H

#include "core/context.h"
#include "core/image.h"
#include "core/numbers.h"
#include "io/buffer.h"
#include "io/samples.h"

#include <kasane/stack.h>

static inline ks_image ks_image_region(const ks_image *image, ks_region area)
{
    return ks_image_crop(image, area.x, area.y, area.width, area.height);
}

static inline bool ks_regions_equal(ks_region a, ks_region b)
{
    return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
}

/* A rule for arrays makes colour only of three or four bands. */
static inline bool ks_stack_is_colour(ks_stack_shape shape)
{
    const bool by_rule = shape.type == KS_U8 && shape.bands <= KS_MAX_CHANNELS;
    return shape.bands >= 3 &&
           (shape.meaning.colour == KS_UNSAID ? by_rule : shape.meaning.colour == KS_YES);
}

static inline bool ks_stack_has_alpha(ks_stack_shape shape)
{
    return shape.meaning.alpha == KS_YES && shape.bands > (ks_stack_is_colour(shape) ? 3 : 1);
}

/* Whether the part ends its group of bands. */
static inline bool ks_part_ends_area(const ks_stack *stack, ks_part part)
{
    return part.area.x + part.area.width == stack->shape.width &&
           part.area.y + part.area.height == stack->shape.height;
}

ks_status ks_stack_shape_check(ks_context *context, ks_stack_shape shape, const char *name);

/* The memory that work on the stack may take. */
size_t ks_stack_allowance(const ks_stack *stack);

/* Where ks_stack_borrow() would put the part, or where it is best computed for ks_stack_write().
 * No pixel is read. */
ks_status ks_stack_reserve(ks_stack *stack, ks_part part, ks_image *view);

/* Gets ready for parts up to this size, and frees what larger ones took. */
ks_status ks_stack_prepare(ks_stack *stack, ks_part largest);

/* Closes a stack that could not be completed, and zeroes the pointer. Returns `status`. */
ks_status ks_stack_keep(ks_stack **stack, ks_status status);

/* Gives the stack empty tags in place of any that it has; NULL on failure. */
struct ks_tags *ks_stack_new_tags(ks_stack *stack);

/* Its own, or else those of the stack that it is a view of. Accepts and may return NULL. */
const struct ks_tags *ks_stack_tags(const ks_stack *stack);

/* For a copy from one stack to the other: Y4M then stays exact, which it would not by way of RGB.
 */
void ks_stack_skip_decoding(ks_stack *source, const ks_stack *sink);

#endif
