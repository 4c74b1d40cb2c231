// The fine detail of cpu_ref/register/detail.c. A work group takes a square tile through the steps
// in shared memory, where it loses a pixel of its halo to each of the first two and two to the last.
//
// A dispatch has up to four JOBS, whose tiles follow one another along y: each of two images at
// each of LEVELS, where the second is binned further.
#include "common/grey.glsl"
#include "register/planes.glsl"

INPUT(source);
#ifdef mask_BOUND
INPUT(mask);
#define grey_of_first(pixel) fetch_masked_grey(source, mask, pixel)
#else
#define grey_of_first(pixel) fetch_grey(source, pixel)
#endif
#ifdef other_source_BOUND
INPUT(other_source);
#endif
#ifdef other_mask_BOUND
INPUT(other_mask);
#define grey_of_second(pixel) fetch_masked_grey(other_source, other_mask, pixel)
#else
#define grey_of_second(pixel) fetch_grey(other_source, pixel)
#endif
OUTPUT(detail_0);
#if JOBS > 1
OUTPUT(detail_1);
#endif
#if JOBS > 2
OUTPUT(detail_2);
OUTPUT(detail_3);
#endif

// For each job.
uniform int first_tiles[4];
uniform ivec4 patches[4];
uniform ivec4 planes[4];
uniform ivec4 parts[4]; // the origin and the size of what is used of a patch

const int TILE = GROUP_X;
const int HALO = 4;
const int SIDE = TILE + 2 * HALO;

shared float even[SIDE * SIDE];
shared float odd[SIDE * SIDE];

// Every sample of the rows that lie `inset` inside the tile and its halo. Samples in the outer
// `inset` columns come out wrong, and are never used.
#define EACH_INSIDE(i, inset)                                                            \
    for (int i = (inset) * SIDE + int(gl_LocalInvocationIndex); i < (SIDE - (inset)) * SIDE; \
         i += GROUP_X * GROUP_Y)

int find_job()
{
    int job = 0;
    for (int i = 1; i < JOBS; i++)
        job += int(int(GROUP_ID.y) >= first_tiles[i]);
    return job;
}

int job = find_job();
ivec2 size = planes[job].xy;
ivec2 part_origin = plane_origin(patches[job], int(GROUP_ID.z)) + parts[job].xy;
ivec2 part_size = parts[job].zw;

float grey_at(ivec2 pixel)
{
#ifdef other_source_BOUND
    if (job >= LEVELS)
        return grey_of_second(pixel);
#endif
    return grey_of_first(pixel);
}

// The mean of equal samples must be their value, or the gaps in a blank image would show as detail.
// A GPU's division may miss it, which the remainder mends.
float mean_of(float sum, float count)
{
    precise float rough = sum / count;
    precise float mean = rough + fma(-rough, count, sum) / count;
    return mean;
}

float binned(ivec2 pixel, const ivec2 bin)
{
    vec2 total = vec2(0.0);
    for (int i = 0; i < bin.x * bin.y; i++) {
        ivec2 at = pixel * bin + ivec2(i % bin.x, i / bin.x);
        float grey = grey_at(part_origin + min(at, part_size - 1));
        if (inside(at, part_size) && is_finite(grey))
            total += vec2(grey, 1.0);
    }
    return total.y == 0.0 ? NAN : bin == ivec2(1) ? total.x : mean_of(total.x, total.y);
}

float sample_at(ivec2 pixel)
{
    if (!inside(pixel, size))
        return NAN;
    if (LEVELS == 2 && (job & 1) != 0)
        return binned(pixel, ivec2(NEXT_BIN_X, NEXT_BIN_Y));
    return binned(pixel, ivec2(BIN_X, BIN_Y));
}

void store_detail(ivec2 pixel, vec4 value)
{
    if (job == 0)
        store(detail_0, pixel, value);
#if JOBS > 1
    else if (job == 1)
        store(detail_1, pixel, value);
#endif
#if JOBS > 2
    else if (job == 2)
        store(detail_2, pixel, value);
    else
        store(detail_3, pixel, value);
#endif
}

// The mean of the two neighbours `step` away and a weight of 1, or zeros if one is missing.
vec2 between(int i, int step)
{
    bool valid = is_finite(even[i - step]) && is_finite(even[i + step]);
    return valid ? vec2(0.5 * (even[i - step] + even[i + step]), 1.0) : vec2(0.0);
}

float bridged(int i)
{
    if (is_finite(even[i]))
        return even[i];
    vec2 total = between(i, 1) + between(i, SIDE);
    return total.y == 0.0 ? NAN : total.y == 1.0 ? total.x : 0.5 * total.x;
}

float curve(int i, int step)
{
    precise float sum = (odd[i] - odd[i - step]) + (odd[i] - odd[i + step]);
    return is_finite(sum) && abs(sum) < 1e30 ? sum : 0.0;
}

#define smoothed(values, i, step)                                    \
    ((values[i - 2 * step] + values[i + 2 * step] +                  \
      4.0 * (values[i - step] + values[i + step]) + 6.0 * values[i]) / 16.0)

void main()
{
    int tile = int(GROUP_ID.y) - first_tiles[job];
    int tiles_across = (size.x + TILE - 1) / TILE;
    ivec2 corner = ivec2(tile % tiles_across, tile / tiles_across) * TILE;
    EACH_INSIDE(i, 0)
        even[i] = sample_at(corner - HALO + ivec2(i % SIDE, i / SIDE));
    synchronise_shared();
    EACH_INSIDE(i, 1)
        odd[i] = bridged(i);
    synchronise_shared();
    EACH_INSIDE(i, 2)
        even[i] = curve(i, 1) + curve(i, SIDE);
    synchronise_shared();
    EACH_INSIDE(i, 2)
        odd[i] = smoothed(even, i, 1);
    synchronise_shared();
    for (ivec2 at = ivec2(gl_LocalInvocationID.xy); at.y < TILE; at.y += GROUP_Y) {
        int i = (at.y + HALO) * SIDE + at.x + HALO;
        if (inside(corner + at, size))
            store_detail(plane_origin(planes[job], int(GROUP_ID.z)) + corner + at,
                         vec4(smoothed(odd, i, SIDE)));
    }
}
