// Depth from disparity: see cpu_ref/stereo/geometry.h.

INPUT(disparities);
OUTPUT(depths);

uniform float product;
uniform float offset;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(depths)))
        return;
    float disparity = fetch(disparities, pixel).r;
    store(depths, pixel, is_finite(disparity) && disparity + offset > 0.0 ? product / (disparity + offset) : NAN);
}
