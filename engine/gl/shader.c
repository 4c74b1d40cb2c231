#include "gl/shader.h"

#include "core/image.h"
#include "core/numbers.h"

#include <math.h>

/* Moves the named entries of a list into the unnamed places of the step's. One that finds no room
 * is missed when the shader is compiled. */
#define MERGE(list)                                                   \
    for (int from = 0, to = 0; from < KS_COUNT(more->list); from++) { \
        while (to < KS_COUNT(step->list) && step->list[to].name)      \
            to++;                                                     \
        if (to < KS_COUNT(step->list) && more->list[from].name)       \
            step->list[to] = more->list[from];                        \
    }

void ks_step_extend(ks_step *step,
                    const ks_step *more){MERGE(bindings) MERGE(defines) MERGE(uniforms)}

size_t ks_step_invocations(const ks_step *step)
{
    size_t invocations = 1;
    for (int axis = 0; axis < 3; axis++)
        invocations *=
            ks_round_up(ks_step_extent(step->invocations, axis), ks_step_extent(step->group, axis));
    if (step->compute)
        return invocations;
    const ks_binding *target = step->bindings;
    while (target->access != KS_DRAW && target < step->bindings + KS_MAX_BINDINGS - 1)
        target++;
    return step->region.width ? (size_t)step->region.width * step->region.height
                              : (size_t)ks_shape_pixels(target->resource.shape);
}

static double bytes_moved(const ks_binding *binding, ks_region region)
{
    const ks_shape shape = binding->resource.shape;
    double pixels = ks_shape_pixels(shape);
    if (binding->pixels > 0)
        pixels = binding->pixels;
    else if (region.width)
        pixels = fmin(pixels, (double)region.width * region.height);
    /* Three channels are held as four, and float64 as float32. */
    const int texel_bytes =
        (shape.channels == 3 ? 4 : shape.channels) * ks_min((int)ks_type_size(shape.type), 4);
    return pixels * texel_bytes * (binding->access == KS_UPDATE ? 2 : 1);
}

void ks_step_count(const ks_step *step, ks_timing *entry)
{
    entry->dispatches++;
    entry->invocations += ks_step_invocations(step);
    for (int i = 0; i < KS_MAX_BINDINGS; i++)
        entry->bytes += (size_t)llround(bytes_moved(&step->bindings[i], step->region));
}
