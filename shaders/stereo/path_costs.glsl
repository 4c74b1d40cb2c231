// The costs that paths.comp walks over, a run at a time: RUN pixels side by side, at SPAN disparities.
//
//     request_run(corner, index, slide)   starts to fetch the run at that pixel and disparity index
//     receive_run(corner, index, slide)   makes it the current run
//     run_costs(i, quad)                  four costs of the current run's pixel i
//     MOST_COST                           no cost is higher
//
// `slide` is 1 or -1 if the run is the next to the right or left of the current one, and else 0.
// corner.x is a multiple of RUN. A run may reach outside the volume; those costs can be any bytes.
#include "stereo/volume.glsl"

const int QUADS = SPAN / 4;

#ifdef volume_BOUND

INPUT_BUFFER(uvec4, volume); // RUN is 4

const int MOST_COST = int(NO_COST);

uvec4 requested[QUADS], received[QUADS];

void request_run(ivec2 corner, int index, const int slide)
{
    corner = clamp(corner, ivec2(0), size - 1);
    for (int quad = 0; quad < QUADS; quad++)
        requested[quad] = volume[place_in_volume(corner, size, min(index / 4 + quad, (count - 1) / 4)) / 4];
}

void receive_run(ivec2 corner, int index, const int slide)
{
    received = requested;
}

uvec4 run_costs(const int i, const int quad)
{
    return unpack_costs(received[quad][i]);
}

#else

// Costs that need no window are worked out from signatures. The pixels of a run share most of their
// partners, and so do neighbouring runs: the partners are a window that slides through registers.
INPUT(left);
INPUT(right);
#include "stereo/signature.glsl"

uniform int first;
uniform int columns;

const int MOST_COST = MOST_HAMMING_COST;
// A pixel of the paths is SPACING columns of the signatures.
const int PARTNERS = SPACING * (RUN - 1) + SPAN;
const int SLIDE = SPACING * RUN;

#define fetch_signature(name, pixel) fetch(name, clamp(pixel, ivec2(0), ivec2(columns, size.y) - 1))

// No fetched texel lasts into the next round of the walk: that crashes nouveau 22's compiler.
uvec4 requested_own[RUN], requested_partners[PARTNERS];
Signature own[RUN], partners[PARTNERS]; // from left to right

ivec2 place_of_partner(ivec2 corner, int index, int j)
{
    return ivec2(SPACING * corner.x + j - (SPAN - 1) - first - index, corner.y);
}

bool enters_window(int j, const int slide)
{
    return slide == 0 || (slide > 0 ? j >= PARTNERS - SLIDE : j < SLIDE);
}

void request_run(ivec2 corner, int index, const int slide)
{
    for (int i = 0; i < RUN; i++)
        requested_own[i] = fetch_signature(left, ivec2(SPACING * (corner.x + i), corner.y));
    for (int j = 0; j < PARTNERS; j++)
        if (enters_window(j, slide))
            requested_partners[j] = fetch_signature(right, place_of_partner(corner, index, j));
}

void receive_run(ivec2 corner, int index, const int slide)
{
    for (int i = 0; i < RUN; i++)
        own[i] = left_signature(requested_own[i]);
    for (int n = 0; n < PARTNERS; n++) {
        int j = slide < 0 ? PARTNERS - 1 - n : n;
        if (enters_window(j, slide))
            partners[j] = right_signature(requested_partners[j], uint(place_of_partner(corner, index, j).x) < uint(columns));
        else
            partners[j] = partners[clamp(j + slide * SLIDE, 0, PARTNERS - 1)];
    }
}

uvec4 run_costs(const int i, const int quad)
{
    uvec4 costs;
    for (int k = 0; k < 4; k++)
        costs[k] = uint(hamming_cost(own[i], partners[SPACING * i + SPAN - 1 - 4 * quad - k]));
    return costs;
}

#endif
