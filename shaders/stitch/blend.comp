// The weighted mean of up to seven layers: see cpu_ref/stitch/blend.h. An invocation has one pixel,
// and keeps its mean in registers while it visits the layers that cover it.
#include "common/saturate.glsl"
#include "image/taps.glsl"

#ifdef earlier_BOUND
INPUT(earlier);
#endif
#ifdef result_BOUND
OUTPUT(result);
uniform float fill;
#endif
#ifdef blend_BOUND
OUTPUT(blend);
#endif

uniform ivec2 size;

ivec2 pixel = ivec2(0);
vec4 mean = vec4(0.0);
vec4 total = vec4(0.0);

#if LAYERS > 0
uniform ivec4 extents[LAYERS]; // the tile's corner and size
uniform ivec4 origins[LAYERS]; // the image's corner, and the first tap
uniform vec4 across[LAYERS];
uniform vec4 down[LAYERS];

bvec4 are_finite(vec4 value)
{
    return bvec4(is_finite(value.r), is_finite(value.g), is_finite(value.b), is_finite(value.a));
}

void add_sample(int layer, vec4 resampled, vec4 nearest)
{
    ivec2 within = pixel - extents[layer].xy;
    vec2 to_edge = vec2(min(within, extents[layer].zw - 1 - within)) + 0.5;
    float weight = to_edge.y * to_edge.x;
    vec4 value = mix(nearest, resampled, are_finite(resampled));
    vec4 moved = mix(mean + (value - mean) * (weight / (total + weight)), value,
                     equal(total, vec4(0.0)));
    mean = mix(mean, moved, are_finite(value));
    total = mix(total, total + weight, are_finite(value));
}
#endif

// Layers may differ in their type of sampler, which no function can take as an argument.
#define DEFINE_LAYER(add, image, layer)                                                     \
    INPUT(image);                                                                           \
    void add()                                                                              \
    {                                                                                       \
        if (!inside(pixel - extents[layer].xy, extents[layer].zw))                          \
            return;                                                                         \
        ivec2 nearest = pixel - origins[layer].xy;                                          \
        vec4 sum = vec4(0.0);                                                               \
        ivec2 first = nearest + origins[layer].zw;                                          \
        EACH_TAP(image, first, 4, sum += across[layer][i] * down[layer][j] * texel)         \
        add_sample(layer, sum, vec4(fetch(image, nearest)));                                \
    }

#if LAYERS > 0
DEFINE_LAYER(add_layer0, layer0, 0)
#else
#define add_layer0()
#endif
#if LAYERS > 1
DEFINE_LAYER(add_layer1, layer1, 1)
#else
#define add_layer1()
#endif
#if LAYERS > 2
DEFINE_LAYER(add_layer2, layer2, 2)
#else
#define add_layer2()
#endif
#if LAYERS > 3
DEFINE_LAYER(add_layer3, layer3, 3)
#else
#define add_layer3()
#endif
#if LAYERS > 4
DEFINE_LAYER(add_layer4, layer4, 4)
#else
#define add_layer4()
#endif
#if LAYERS > 5
DEFINE_LAYER(add_layer5, layer5, 5)
#else
#define add_layer5()
#endif
#if LAYERS > 6
DEFINE_LAYER(add_layer6, layer6, 6)
#else
#define add_layer6()
#endif

void main()
{
    pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, size))
        return;
    ivec2 below = pixel + ivec2(0, size.y);
#ifdef earlier_BOUND
    mean = fetch(earlier, pixel);
    total = fetch(earlier, below);
#endif
    add_layer0();
    add_layer1();
    add_layer2();
    add_layer3();
    add_layer4();
    add_layer5();
    add_layer6();
#ifdef blend_BOUND
    store(blend, pixel, mean);
    store(blend, below, total);
#endif
#ifdef result_BOUND
    store_saturated(result, pixel, mix(vec4(fill), mean, greaterThan(total, vec4(0.0))));
#endif
}
