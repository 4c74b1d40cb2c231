// The census transform: see cpu_ref/stereo/features.h.

INPUT(patched);
INPUT(grey);
INPUT(gain);
OUTPUT(signatures);

uniform float gradient_scale;

float level_at(ivec2 pixel)
{
    return fetch_clamped(patched, pixel).r;
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(signatures)))
        return;
    uvec4 signature = uvec4(0u);
    if (is_finite(fetch(grey, pixel).r)) {
        precise float scale = gradient_scale * fetch(gain, ivec2(0)).r;
        precise float gradient = (level_at(pixel + ivec2(1, 0)) - level_at(pixel - ivec2(1, 0))) * scale;
        signature.x = uint(roundEven(clamp(gradient, -127.0, 127.0)) + 128.0);
    }
    float centre = level_at(pixel);
    bool detailed = false;
    int bit = 8;
    for (int j = -RADIUS; j <= RADIUS; j++) {
        for (int i = -RADIUS; i <= RADIUS; i++) {
            if (i == 0 && j == 0)
                continue;
            float neighbour = level_at(pixel + ivec2(i, j));
            if (is_finite(centre) && is_finite(neighbour)) {
                signature[bit / 32] |= uint(neighbour < centre) << (bit % 32);
                detailed = detailed || (abs(i * j) == RADIUS * RADIUS ? neighbour != centre : neighbour < centre);
            }
            bit++;
        }
    }
    store(signatures, pixel, detailed ? signature : uvec4(0u));
}
