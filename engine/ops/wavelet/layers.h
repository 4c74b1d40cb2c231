/* Images of one shape, side by side in a texture, so that one dispatch serves them all.
 * shaders/wavelet/stack.glsl is the shaders' side. */
#ifndef KS_OPS_WAVELET_LAYERS_H
#define KS_OPS_WAVELET_LAYERS_H

#include "graph/gl_pass.h"

typedef struct ks_layers {
    ks_shape layer;
    int count;
} ks_layers;

/* Layers follow each other along their shorter side, of which a texture holds more. */
static inline bool ks_stacks_down(ks_layers stack)
{
    return stack.layer.height <= stack.layer.width;
}

/* The texture that holds a `part` of each layer. */
static inline ks_shape ks_stacked(ks_layers stack, ks_shape part)
{
    *(ks_stacks_down(stack) ? &part.height : &part.width) *= stack.count;
    return part;
}

/* Adds a step that is described for one layer, to run on each. */
static inline void ks_add_stacked_step(ks_gl_pass *pass, ks_layers stack, const ks_step *step)
{
    const bool down = ks_stacks_down(stack);
    const ks_step layout = {.uniforms = {KS_UNIFORM("whole", stack.layer.width, stack.layer.height),
                                         KS_UNIFORM("stacking", !down, down)}};
    ks_step stacked = *step;
    stacked.invocations[2] = stack.count;
    ks_step_extend(&stacked, &layout);
    ks_gl_add_step(pass, &stacked);
}

#endif
