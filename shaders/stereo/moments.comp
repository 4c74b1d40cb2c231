// The moments of each window, from its columns: see cpu_ref/stereo/features.h.

INPUT_BUFFER(dvec2, columns);
INPUT(grey);
OUTPUT(moments);

uniform float flat_spread;

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(moments);
    if (!inside(pixel, size))
        return;
    dvec2 sums = dvec2(0.0);
    bool usable = is_finite(fetch(grey, pixel).r);
    for (int i = -RADIUS; i <= RADIUS; i++) {
        dvec2 column = columns[pixel.y * size.x + clamp(pixel.x + i, 0, size.x - 1)];
        usable = usable && column.y >= 0.0;
        sums += column;
    }
    precise double energy = sums.y * ((2 * RADIUS + 1) * (2 * RADIUS + 1));
    precise double spread = energy - sums.x * sums.x;
    precise float sum = float(sums.x);
    precise float lost = float(sums.x - sum);
    usable = usable && spread > flat_spread * energy;
    store(moments, pixel, usable ? vec4(sum, inversesqrt(float(spread)), lost, 0.0) : vec4(0.0, NAN, 0.0, 0.0));
}
