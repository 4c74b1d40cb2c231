// Search ranges from a coarser level's disparities: see cpu_ref/stereo/match.h.

INPUT(coarse);
OUTPUT(ranges);

uniform int first;
uniform int count;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(ranges)))
        return;
    ivec2 range = ivec2(0, count - 1);
    vec2 extremes = fetch(coarse, pixel).rr;
    if (is_finite(extremes.x)) {
        for (int j = -RADIUS; j <= RADIUS; j++) {
            for (int i = -RADIUS; i <= RADIUS; i++) {
                float disparity = fetch_clamped(coarse, pixel + ivec2(i, j)).r;
                extremes = vec2(min(extremes.x, disparity), max(extremes.y, disparity));
            }
        }
        range = clamp(ivec2(roundEven(2.0 * extremes)) - first + ivec2(-MARGIN, MARGIN), 0, count - 1);
    }
    store(ranges, pixel, range.x | range.y << 16);
}
