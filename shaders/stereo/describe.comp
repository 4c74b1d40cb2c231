// Each match's confidence and row offset: see cpu_ref/stereo/filters.h.
#include "stereo/match.glsl"
#include "stereo/quotient.glsl"

INPUT(disparities);
#ifdef confidence_BOUND
OUTPUT(confidence);
#endif
#ifdef vertical_BOUND
OUTPUT(vertical);
#endif

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, textureSize(matches, 0)))
        return;
    Match match = match_at(pixel);
    bool known = is_finite(fetch(disparities, pixel).r);
#ifdef confidence_BOUND
    store(confidence, pixel, known ? quotient(float(match.rival - match.cost), float(match.rival + 1)) : 0.0);
#endif
#ifdef vertical_BOUND
    store(vertical, pixel, known ? float(match.vertical) : NAN);
#endif
}
