#include "ops/register/limit.h"

#include <kasane/extend.h>
#include <kasane/register.h>

ks_status ks_check_registrable(const ks_stack *stack)
{
    const ks_stack_shape header = ks_stack_header(stack);
    if ((int64_t)header.width * header.height <= KS_REGISTER_MAX_PIXELS)
        return KS_OK;
    return ks_fail(stack->context, KS_ERROR_LIMIT,
                   "%s: %dx%d is past the limit of %d pixels that can be registered",
                   stack->path ? stack->path : "the image", header.width, header.height,
                   KS_REGISTER_MAX_PIXELS);
}
