// The strength of an image's edges, as in cpu_ref/register/recast.c.
#include "register/recast.glsl"

OUTPUT(edges);

uniform float ridge_weight;

// The weights of a binomial, and of its first and second derivatives, `offset` from its middle.
vec3 jet_weights(int offset)
{
    int away = abs(offset);
    return (away == 0 ? vec3(6.0, 0.0, -8.0) : away == 1 ? vec3(4.0, 4.0, 0.0) : vec3(1.0, 2.0, 4.0)) *
           vec3(1.0, sign(offset), 1.0) / 16.0;
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, textureSize(source, 0)))
        return;
    float middle = grey_at(pixel); // an offset would cost digits
    bool missing = false;
    vec3 sums = vec3(0.0);
    for (int i = 0; i < 25; i++) {
        ivec2 offset = ivec2(i % 5, i / 5) - 2;
        float value = grey_at(pixel + offset);
        missing = missing || !is_finite(value);
        vec3 x = jet_weights(offset.x);
        vec3 y = jet_weights(offset.y);
        sums += (value - middle) * vec3(x.y * y.x, x.x * y.y, ridge_weight * dot(x.xz, y.zx));
    }
    store(edges, pixel, vec4(missing ? NAN : length(sums)));
}
