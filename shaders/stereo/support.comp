// Which parts of a dense map the images support: see cpu_ref/stereo/filters.h. Most pixels are
// trusted, or a few steps from one that is, so each walks for itself.

INPUT(dense);
INPUT(checked);
#ifdef evidence_BOUND
INPUT(evidence);
#endif
#ifdef rating_BOUND
INPUT(rating);
#endif
#ifdef shades_BOUND
INPUT(shades);
#endif
OUTPUT(known);
#ifdef confidence_BOUND
OUTPUT(confidence);
#endif

uniform int extent;
uniform int short_gap;
uniform float least_confidence;
uniform float least_evidence;
uniform float largest_step;
uniform vec2 plain_step_and_hole_share;

const int SUPPORTED = 1; // of ks_extent
const int NO_WALK = 1 << 20;

// What a pixel adds to a walk: steps, and holes. Nothing if it is trusted.
ivec2 mark(ivec2 pixel, float value)
{
    float match = fetch(checked, pixel).r;
    bool matched = is_finite(match) && abs(value - match) <= largest_step;
    bool trusted = matched;
#ifdef evidence_BOUND
    trusted = trusted && fetch(evidence, pixel).r > least_evidence;
#endif
    bool plain = false;
#ifdef shades_BOUND
    float rise = fetch_clamped(shades, pixel + ivec2(1, 0)).r - fetch_clamped(shades, pixel - ivec2(1, 0)).r;
    plain = is_finite(rise) && abs(rise) <= plain_step_and_hole_share.x;
#endif
    return ivec2(!trusted, !matched && !plain);
}

// Over the pixels that follow, up to the first that is trusted.
ivec2 walk(ivec2 pixel, float last, ivec2 direction)
{
    ivec2 walked = ivec2(0);
    while (walked.x < REACH) {
        pixel += direction;
        if (!inside(pixel, imageSize(known)))
            break;
        float value = fetch(dense, pixel).r;
        if (abs(value - last) > largest_step)
            break;
        ivec2 own = mark(pixel, value);
        if (own.x == 0)
            return walked;
        walked += own;
        last = value;
    }
    return ivec2(NO_WALK, 0);
}

bool is_whole(ivec2 gap)
{
    return gap.x < NO_WALK && float(gap.y) <= plain_step_and_hole_share.y * float(gap.x);
}

bool is_supported(ivec2 pixel, float value, ivec2 own)
{
    ivec2 row = own + walk(pixel, value, ivec2(1, 0)) + walk(pixel, value, ivec2(-1, 0));
    if (row.x <= short_gap)
        return true;
    ivec2 column = own + walk(pixel, value, ivec2(0, 1)) + walk(pixel, value, ivec2(0, -1));
    return column.x <= short_gap || (is_whole(row) && is_whole(column));
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(known)))
        return;
    float value = fetch(dense, pixel).r;
    ivec2 own = mark(pixel, value);
    bool is_known = own.x == 0 || extent > SUPPORTED;
    if (!is_known && extent == SUPPORTED && is_finite(value))
        is_known = is_supported(pixel, value, own);
    float rated = 0.0;
#ifdef rating_BOUND
    rated = own.x == 0 ? fetch(rating, pixel).r : 0.0;
#endif
    is_known = is_known && rated >= least_confidence;
    store(known, pixel, is_known ? value : NAN);
#ifdef confidence_BOUND
    store(confidence, pixel, is_known ? rated : 0.0);
#endif
}
