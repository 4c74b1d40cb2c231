// The guide of the filters: see cpu_ref/stereo/features.h.

INPUT(grey);
INPUT(gain);
#ifdef image_BOUND
INPUT(image);
const int PLANES = 3;
#else
const int PLANES = 1;
#endif
OUTPUT(guide);

bool is_missing = false;

vec3 colour_at(ivec2 pixel)
{
    float level = fetch_clamped(grey, pixel).r;
    is_missing = is_missing || !is_finite(level);
#ifdef image_BOUND
    return vec3(fetch_clamped(image, pixel));
#else
    return vec3(level);
#endif
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    ivec2 size = imageSize(guide) / ivec2(1, PLANES);
    if (!inside(pixel, size))
        return;
    float scale = fetch(gain, ivec2(0)).r;
    ivec2 corner = FACTOR * pixel;
#if FACTOR == 1
    precise vec3 mean = scale * colour_at(corner);
#else
    precise vec3 mean = 0.25 * scale * ((colour_at(corner) + colour_at(corner + ivec2(0, 1))) +
                                        (colour_at(corner + ivec2(1, 0)) + colour_at(corner + 1)));
#endif
    for (int plane = 0; plane < PLANES; plane++)
        store(guide, pixel + ivec2(0, plane * size.y), is_missing ? NAN : mean[plane]);
}
