// The penalties for a jump in disparity: see cpu_ref/stereo/features.h.

INPUT(grey);
INPUT(gain);
OUTPUT(penalties);

uniform float edge_steps;

uint penalty(float here, float there)
{
    if (!is_finite(here) || !is_finite(there))
        return uint(STEP_PENALTY);
    float softened = JUMP_PENALTY / (1.0 + abs(here - there) * fetch(gain, ivec2(0)).r / edge_steps);
    return uint(max(softened + 1.0 / 1024.0, STEP_PENALTY));
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(penalties)))
        return;
    float here = fetch(grey, pixel).r;
    uint from_left = penalty(here, fetch_clamped(grey, pixel - ivec2(1, 0)).r);
    uint from_above = penalty(here, fetch_clamped(grey, pixel - ivec2(0, 1)).r);
    store(penalties, pixel, uvec4(from_left, from_above, 0u, 0u));
}
