// The first pass of cpu_ref/stereo/refine.h: smooth the disparities, and follow them.

INPUT(disparities);
INPUT(right);
OUTPUT(smoothed);
OUTPUT(warped);

uniform float same_surface;

float surface_mean(ivec2 pixel, float own)
{
    float sum = 0.0;
    float count = 0.0;
    for (int j = -RADIUS; j <= RADIUS; j++) {
        for (int i = -RADIUS; i <= RADIUS; i++) {
            float other = fetch_clamped(disparities, pixel + ivec2(i, j)).x;
            if (is_finite(other) && abs(other - own) <= same_surface) {
                sum += other - own;
                count += 1.0;
            }
        }
    }
    return own + sum / count;
}

float shifted(ivec2 pixel, float shift, int width)
{
    float position = float(pixel.x) - shift;
    if (position < 0.0 || position > float(width - 1))
        return NAN;
    float whole = floor(-shift);
    float t = -shift - whole;
    float rest = 1.0 - t;
    vec4 taps;
    for (int i = 0; i < 4; i++)
        taps[i] = fetch_clamped(right, pixel + ivec2(int(whole) + i - 1, 0)).x;
    return taps[1] + (taps[2] - taps[1]) * (t * (1.0 + rest - 1.5 * rest * rest)) -
           0.5 * t * rest * ((taps[0] - taps[1]) * rest + (taps[3] - taps[1]) * t);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    ivec2 size = textureSize(disparities, 0);
    if (!inside(pixel, size))
        return;
    float own = fetch(disparities, pixel).x;
    float mean = is_finite(own) ? surface_mean(pixel, own) : NAN;
    store(smoothed, pixel, vec4(mean));
    store(warped, pixel, vec4(is_finite(own) ? shifted(pixel, mean, size.x) : NAN));
}
