// An image's grey values without its fill, as in cpu_ref/register/recast.c.
#include "register/recast.glsl"

OUTPUT(grey);

uniform bool fills;
uniform float fill;
uniform float gain;

bool is_fill(ivec2 pixel)
{
    float value = grey_at(pixel);
    return is_finite(value) && value == fill;
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, textureSize(source, 0)))
        return;
    const int SIDE = 2 * REACH + 1;
    float value = grey_at(pixel);
    bool missing = !is_finite(value);
    for (int i = 0; i < SIDE * SIDE && fills && !missing; i++) {
        ivec2 near = pixel + ivec2(i % SIDE, i / SIDE) - REACH;
        missing = is_fill(near) && (is_fill(near - ivec2(1, 0)) || is_fill(near + ivec2(1, 0)) ||
                                    is_fill(near - ivec2(0, 1)) || is_fill(near + ivec2(0, 1)));
    }
    store(grey, pixel, vec4(missing ? NAN : gain * value));
}
