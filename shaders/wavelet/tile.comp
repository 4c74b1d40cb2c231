// One level of the transform, or of its inverse, with both axes fused. The order is JPEG 2000's,
// which matters to the reversible 5/3: down and then across, undone in reverse.
//
// A work group takes TILE_X by TILE_Y samples. Each invocation filters a run of one line in
// registers, so lifting needs no barrier between its steps. Neighbouring invocations take
// neighbouring lines. So columns go straight between the image and the registers, and only rows
// pass through shared memory, where the odd pitch puts them in different banks.
//
// The sample that an odd periodic axis leaves over has a row or a column of tiles to itself.
#include "wavelet/layout.glsl"
#include "wavelet/line.glsl"
#include "wavelet/stack.glsl"

uniform ivec2 size;
uniform bool last; // LL lies with the other bands

#define SPAN_X (TILE_X + 2 * HALO)
#define SPAN_Y (TILE_Y + 2 * HALO)
#define PITCH (SPAN_X + 1)
#define HELD_ROWS (INVERSE == 1 ? SPAN_Y : TILE_Y)

shared Sample tile[HELD_ROWS * PITCH];
shared int columns[SPAN_X]; // the texel that each stands for, with the border applied
shared int rows[SPAN_Y];

ivec2 corner; // the position of the tile's first sample
ivec2 end;    // of the positions that it may store
bvec2 leftover;
ivec2 image_corner, low_corner, bands_corner; // of the layer

#if INVERSE
INPUT(low);
INPUT(bands);
OUTPUT(image);
#define source_texel(position, axis) band_position(position, size.axis)
#else
OUTPUT(low);
OUTPUT(bands);
#ifdef OF_SPINS
#include "wavelet/planes.glsl"
#include "wavelet/spins.glsl"
#define source_texel(position, axis) \
    mirrored((position) + layer_origin(LAYER).axis, textureSize(image, 0).axis)
#define fetch_source(texel) project(vec4(fetch(image, texel)), layer_plane(LAYER))
#else
INPUT(image);
#define source_texel(position, axis) (image_corner.axis + (position))
#define fetch_source(texel) fetch_sample(image, texel)
#endif
#endif

void place_tile()
{
    image_corner = layer_corner(LAYER, size);
    bands_corner = layer_corner(LAYER, whole);
    low_corner = last ? bands_corner : layer_corner(LAYER, low_size(size, 1));

    ivec2 filtered = ivec2(filtered_length(size.x, periodic), filtered_length(size.y, periodic));
    corner = ivec2(GROUP_ID.xy) * ivec2(TILE_X, TILE_Y);
    leftover = greaterThanEqual(corner, filtered);
    corner = min(corner, filtered);
    end = ivec2(leftover.x ? size.x : filtered.x, leftover.y ? size.y : filtered.y);
    for (int i = INVOCATION; i < SPAN_X; i += GROUP_X) {
        int x = leftover.x ? corner.x : extended(corner.x + i - HALO, filtered.x, periodic);
        columns[i] = source_texel(x, x);
    }
    for (int i = INVOCATION; i < SPAN_Y; i += GROUP_X) {
        int y = leftover.y ? corner.y : extended(corner.y + i - HALO, filtered.y, periodic);
        rows[i] = source_texel(y, y);
    }
    synchronise_shared();
}

void filter_run(bool is_leftover, int count)
{
    if (is_leftover)
        line[HALO] = scale_leftover(first_sample, count);
    else
        filter_line();
}

void filter_rows()
{
    Run run = own_run(HELD_ROWS, TILE_X);
    int start = run.line * PITCH + run.first;
    synchronise_shared();
    if (run.exists) {
        read_line(tile[start + i]);
        filter_run(leftover.x, size.x);
    }
    synchronise_shared();
    if (run.exists)
        for (int i = HALO; i < HALO + RUN; i++)
            tile[start + i] = line[i];
    synchronise_shared();
}

// A quad is 2 by 2 samples: a coefficient of each band. An invocation takes quads down one column,
// so neighbours touch neighbouring texels of one band, and never take different branches.
#define QUAD_COLUMNS ((INVERSE == 1 ? SPAN_X : TILE_X) / 2)
#define QUAD_STRIDE (GROUP_X / QUAD_COLUMNS * 2) // in rows

// Those left over start below the tile.
ivec2 first_quad()
{
    ivec2 place = 2 * ivec2(uint(INVOCATION) % QUAD_COLUMNS, uint(INVOCATION) / QUAD_COLUMNS);
    return ivec2(place.x, place.y < QUAD_STRIDE ? place.y : HELD_ROWS);
}

#if INVERSE

// Quads that are fetched before the first is awaited: as many as the registers allow.
const int BATCH = min((SPAN_Y + QUAD_STRIDE - 1) / QUAD_STRIDE, 5 / CHANNELS);

void load_bands()
{
    ivec2 place = first_quad();
    ivec2 x = ivec2(columns[place.x], columns[place.x + 1]); // the even and the odd
    for (; place.y < SPAN_Y; place.y += BATCH * QUAD_STRIDE) {
        Sample loaded[BATCH][4];
        for (int i = 0; i < BATCH; i++) {
            int row = min(place.y + i * QUAD_STRIDE, SPAN_Y - 2);
            ivec2 y = ivec2(rows[row], rows[row + 1]);
            loaded[i][0] = fetch_sample(low, low_corner + ivec2(x[0], y[0]));
            for (int band = 1; band < 4; band++)
                loaded[i][band] =
                    fetch_sample(bands, bands_corner + ivec2(x[band % 2], y[band / 2]));
        }
        for (int i = 0; i < BATCH; i++) {
            int row = place.y + i * QUAD_STRIDE;
            if (row < SPAN_Y)
                for (int band = 0; band < 4; band++)
                    tile[(row + band / 2) * PITCH + place.x + band % 2] = loaded[i][band];
        }
    }
}

void synthesise_columns()
{
    Run run = own_run(TILE_X, TILE_Y);
    ivec2 position = corner + ivec2(run.line, run.first);
    if (!run.exists || !inside(position, end))
        return;
    read_line(tile[(run.first + i) * PITCH + run.line + HALO]);
    filter_run(leftover.y, size.y);
    for (int i = 0; i < RUN; i++)
        if (position.y + i < end.y)
            store_sample(image, image_corner + position + ivec2(0, i), line[HALO + i]);
}

void main()
{
    place_tile();
    load_bands();
    filter_rows();
    synthesise_columns();
}

#else

void analyse_columns()
{
    Run run = own_run(SPAN_X, TILE_Y);
    if (!run.exists)
        return;
    int column = columns[run.line];
    read_line(fetch_source(ivec2(column, rows[run.first + i])));
    filter_run(leftover.y, size.y);
    for (int i = 0; i < RUN; i++)
        tile[(run.first + i) * PITCH + run.line] = line[HALO + i];
}

void store_quad(ivec2 place)
{
    ivec2 position = corner + place;
    if (!inside(position, end))
        return;
    int at = place.y * PITCH + place.x + HALO;
    ivec2 even = low_corner + (position >> 1);
    if (last)
        store_sample(bands, even, tile[at]);
    else
        store_sample(low, even, tile[at]);
    even += bands_corner - low_corner;
    ivec2 odd = even + low_size(size, 1);
    bvec2 has_odd = lessThan(position + 1, end);
    if (has_odd.x)
        store_sample(bands, ivec2(odd.x, even.y), tile[at + 1]);
    if (has_odd.y)
        store_sample(bands, ivec2(even.x, odd.y), tile[at + PITCH]);
    if (all(has_odd))
        store_sample(bands, odd, tile[at + PITCH + 1]);
}

void main()
{
    place_tile();
    analyse_columns();
    filter_rows();
    for (ivec2 place = first_quad(); place.y < TILE_Y; place.y += QUAD_STRIDE)
        store_quad(place);
}

#endif
