// Adds to each pixel `amount` times its difference from the mean of its four neighbours.

INPUT(source);
OUTPUT(result);

uniform float amount;

vec4 at(ivec2 pixel)
{
    return vec4(fetch_clamped(source, pixel));
}

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    vec4 around = at(pixel + ivec2(-1, 0)) + at(pixel + ivec2(1, 0)) +
                  at(pixel + ivec2(0, -1)) + at(pixel + ivec2(0, 1));
    store(result, pixel, at(pixel) + amount * (at(pixel) - around / 4.0));
}
