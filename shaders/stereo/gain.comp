// The reciprocal of the typical step in brightness: see cpu_ref/stereo/features.h. One work group,
// with an invocation for each place in a run.
#include "common/subgroup.glsl"
#include "stereo/grey.glsl"

OUTPUT(gain);

const float LOG_UNIT = 1024.0;

REDUCTION(sum_of, ivec2, add)

void main()
{
    ivec2 size = textureSize(image, 0);
    int run = min(GROUP_X, size.x);
    ivec2 own = ivec2(0); // the sum of the logarithms, and their count
    if (INVOCATION + 1 < run) {
        // No round depends on what another fetched, so their latencies can overlap.
        for (int i = 0; i < ROWS; i++) {
            ivec2 pixel = ivec2(INVOCATION + (size.x - run) * (i * STAGGER % ROWS) / (ROWS - 1),
                                (2 * i + 1) * size.y / (2 * ROWS));
            float here = grey_at(pixel);
            float next = grey_at(pixel + ivec2(1, 0));
            if (is_finite(here) && is_finite(next) && abs(next - here) > 1.0 / largest_grey)
                own += ivec2(roundEven(log2(abs(next - here)) * LOG_UNIT), 1);
        }
    }
    ivec2 total = sum_of(own, GROUP_X);
    if (INVOCATION == 0)
        store(gain, ivec2(0), total.y > 0 ? exp2(-float(total.x) / (float(total.y) * LOG_UNIT)) : 0.0);
}
