// The sub-pixel fit and the left-right check: see cpu_ref/stereo/filters.h. A work group takes
// SEGMENT right pixels of a row, which is usually all of it, and the left pixels that match them.
#include "stereo/match.glsl"
#include "stereo/quotient.glsl"

#ifdef left_BOUND
INPUT(left);
#endif
#ifdef right_BOUND
INPUT(right);
#endif
OUTPUT(disparities);

uniform int first;

shared uint claims[SEGMENT]; // the best cost << 16 | index

ivec2 partner_of(Match match, ivec2 pixel)
{
    return pixel + ivec2(-first - match.index, match.vertical);
}

// Where the partner is in `claims`, or -1 if in another group's. One outside the row goes to its end.
int claim_of(ivec2 partner, int width)
{
    int claim = clamp(partner.x, 0, width - 1) - int(GROUP_ID.x) * SEGMENT;
    return claim >= 0 && claim < SEGMENT ? claim : -1;
}

bool are_present(ivec2 pixel, ivec2 partner)
{
    bool present = inside(partner, textureSize(matches, 0));
#ifdef left_BOUND
    present = present && is_finite(fetch(left, pixel).r);
#endif
#ifdef right_BOUND
    present = present && is_finite(fetch(right, partner).r);
#endif
    return present;
}

void main()
{
    int width = textureSize(matches, 0).x;
    int own = int(gl_LocalInvocationID.x);
    int segment = int(GROUP_ID.x) * SEGMENT;
    ivec2 start = ivec2((segment == 0 ? 0 : max(segment + first, 0)) + own, GROUP_ID.y);
    int end = segment + SEGMENT >= width ? width : min(segment + SEGMENT + first + MOST_DISPARITIES, width);
    for (int i = own; i < SEGMENT; i += GROUP_X)
        claims[i] = ~0u;
    synchronise_shared();
    for (ivec2 pixel = start; pixel.x < end; pixel.x += GROUP_X) {
        Match match = match_at(pixel);
        ivec2 partner = partner_of(match, pixel);
        int claim = claim_of(partner, width);
        if (claim >= 0 && are_present(pixel, partner))
            atomicMin(claims[claim], uint(match.cost << 16 | match.index));
    }
    synchronise_shared();
    for (ivec2 pixel = start; pixel.x < end; pixel.x += GROUP_X) {
        Match match = match_at(pixel);
        ivec2 partner = partner_of(match, pixel);
        int claim = claim_of(partner, width);
        if (claim < 0)
            continue;
        int rise = max(match.before, match.after) - match.cost;
        bool stands = are_present(pixel, partner) && rise > 0 && abs(int(claims[claim] & 0xffffu) - match.index) <= 1;
        precise float disparity = float(first + match.index) + quotient(0.5 * float(match.before - match.after), float(max(rise, 1)));
        store(disparities, pixel, stands ? disparity : NAN);
    }
}
