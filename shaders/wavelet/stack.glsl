// One dispatch may serve several images of a size, which lie side by side in a texture: see
// engine/ops/wavelet/stack.h. A work group's z is its layer.

uniform ivec2 whole;    // the size of a layer's coefficients
uniform ivec2 stacking; // (1, 0) or (0, 1)

#define LAYER int(GROUP_ID.z)

ivec2 layer_corner(int layer, ivec2 size)
{
    return layer * stacking * size;
}
