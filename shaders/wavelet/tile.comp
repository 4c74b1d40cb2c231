// One level of the transform, or of its inverse, with both axes fused.
//
// A work group loads TILE_X by TILE_Y samples and their halo into shared memory, filters them in
// place along one axis and then the other, and stores them. Each invocation filters a run of one
// line in registers, so lifting needs no barrier between its steps. Neighbouring invocations take
// neighbouring lines, which the odd pitch puts in different banks.
//
// The sample that an odd periodic axis leaves over has a row or a column of tiles to itself.
#include "wavelet/layout.glsl"
#include "wavelet/sample.glsl"
#include "wavelet/line.glsl"

#if INVERSE
INPUT(low);
INPUT(bands);
OUTPUT(image);
#else
INPUT(image);
OUTPUT(low);
OUTPUT(bands);
uniform ivec2 origin; // in the image
uniform bool last;    // LL goes with the other bands
#endif

uniform ivec2 size;
uniform bool periodic;
uniform vec2 leftover_gains;

#define SPAN_X (TILE_X + 2 * HALO)
#define SPAN_Y (TILE_Y + 2 * HALO)
#define PITCH (SPAN_X + 1)

shared Sample tile[SPAN_Y * PITCH];
shared int columns[SPAN_X]; // the position that each stands for, with the border applied
shared int rows[SPAN_Y];

int invocation;
ivec2 corner; // the position of the tile's first sample
ivec2 end;    // of the positions that it may store
bvec2 leftover;

void place_tile()
{
    invocation = int(gl_LocalInvocationIndex);
    ivec2 filtered = ivec2(filtered_length(size.x, periodic), filtered_length(size.y, periodic));
    corner = ivec2(GROUP_ID.xy) * ivec2(TILE_X, TILE_Y);
    leftover = greaterThanEqual(corner, filtered);
    corner = min(corner, filtered);
    end = ivec2(leftover.x ? size.x : filtered.x, leftover.y ? size.y : filtered.y);
    for (int i = invocation; i < SPAN_X; i += GROUP_X)
        columns[i] = leftover.x ? corner.x : extended(corner.x + i - HALO, filtered.x, periodic);
    for (int i = invocation; i < SPAN_Y; i += GROUP_X)
        rows[i] = leftover.y ? corner.y : extended(corner.y + i - HALO, filtered.y, periodic);
}

// The place that an invocation takes in a block. Where texels are coefficients the even columns
// come first, so that neighbouring invocations touch neighbouring texels of one band.
ivec2 place_in_block(int index, int width, bool by_band)
{
    int x = int(uint(index) % uint(width));
    int y = int(uint(index) / uint(width));
    if (by_band)
        x = 2 * x < width ? 2 * x : 2 * x - width + 1;
    return ivec2(x, y);
}

bool is_low(ivec2 position)
{
    return ((position.x | position.y) & 1) == 0;
}

Sample load_position(ivec2 position)
{
#if INVERSE
    ivec2 texel = band_position(position, size);
    return is_low(position) ? fetch_sample(low, texel) : fetch_sample(bands, texel);
#else
    return fetch_sample(image, origin + position);
#endif
}

void store_position(ivec2 position, Sample value)
{
#if INVERSE
    store_sample(image, position, value);
#else
    ivec2 texel = band_position(position, size);
    if (is_low(position) && !last)
        store_sample(low, texel, value);
    else
        store_sample(bands, texel, value);
#endif
}

// A batch of fetches is issued before the first is awaited: enough bytes to cover the latency.
#define BATCH ((6 + CHANNELS - 1) / CHANNELS)

void load_tile()
{
    for (int first = invocation; first < SPAN_X * SPAN_Y; first += BATCH * GROUP_X) {
        Sample loaded[BATCH];
        int targets[BATCH];
        for (int i = 0; i < BATCH; i++) {
            // Past the end, an invocation repeats a place of its own.
            int index = first + i * GROUP_X < SPAN_X * SPAN_Y ? first + i * GROUP_X : first;
            ivec2 place = place_in_block(index, SPAN_X, INVERSE == 1);
            targets[i] = place.y * PITCH + place.x;
            loaded[i] = load_position(ivec2(columns[place.x], rows[place.y]));
        }
        for (int i = 0; i < BATCH; i++)
            tile[targets[i]] = loaded[i];
    }
}

void store_tile()
{
    for (int index = invocation; index < TILE_X * TILE_Y; index += GROUP_X) {
        ivec2 place = place_in_block(index, TILE_X, INVERSE == 0);
        if (all(lessThan(corner + place, end)))
            store_position(corner + place, tile[(place.y + HALO) * PITCH + place.x + HALO]);
    }
}

// An invocation's share of one axis: its line's first sample in the tile, and the step to the next.
struct Run {
    bool exists;
    int start, stride;
};

Run run_along(int axis, bool with_halo)
{
    int lines = (axis == 0 ? TILE_Y : TILE_X) + (with_halo ? 2 * HALO : 0);
    ivec2 place = place_in_block(invocation, lines, false);
    int across = place.x + (with_halo ? 0 : HALO);
    int along = place.y * RUN;
    return axis == 0 ? Run(along < TILE_X, across * PITCH + along, 1)
                     : Run(along < TILE_Y, along * PITCH + across, PITCH);
}

void filter_run(Run run, int axis, out Sample line[LINE])
{
    for (int i = 0; i < LINE; i++)
        line[i] = tile[run.start + i * run.stride];
    if (!leftover[axis])
        filter_line(line);
#if !INTEGER
    else
        line[HALO] *= leftover_gains[axis];
#endif
}

void main()
{
    place_tile();
    synchronise_shared();
    load_tile();
    synchronise_shared();
    // JPEG 2000's order, which matters to the reversible 5/3: down and then across, undone in
    // reverse. The first axis is also filtered in the halo that the second needs.
    for (int turn = 0; turn < 2; turn++) {
        int axis = INVERSE == 1 ? turn : 1 - turn;
        Run run = run_along(axis, turn == 0);
        Sample line[LINE];
        if (run.exists)
            filter_run(run, axis, line);
        synchronise_shared();
        if (run.exists)
            for (int i = HALO; i < HALO + RUN; i++)
                tile[run.start + i * run.stride] = line[i];
        synchronise_shared();
    }
    store_tile();
}
