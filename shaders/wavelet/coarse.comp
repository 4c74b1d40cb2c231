// All the coarsest levels of the transform, or of its inverse, in one work group. It holds the
// whole of `size` in shared memory in Mallat's layout, and filters one axis of one level at a time
// in place: there is an invocation for every run, so all have read before any writes.
#include "wavelet/layout.glsl"
#include "wavelet/line.glsl"
#include "wavelet/stack.glsl"

INPUT(source);
OUTPUT(result);

uniform ivec2 size;
uniform int levels;

shared Sample region[CAPACITY];
shared int offsets[GROUP_X]; // in a line, of each position from -HALO on, with the border applied

#define PITCH (size.x | 1) // odd, which puts neighbouring rows in different banks

#if INVERSE
#define place_before(position, count) band_position(position, count)
#define place_after(position, count) (position)
#else
#define place_before(position, count) (position)
#define place_after(position, count) band_position(position, count)
#endif

void load_region(Run column, ivec2 corner)
{
    Sample loaded[RUN];
    for (int i = 0; i < RUN; i++) {
        int y = min(column.first + i, size.y - 1);
        loaded[i] = fetch_sample(source, corner + ivec2(column.line, y));
    }
    for (int i = 0; i < RUN; i++)
        if (column.first + i < size.y)
            region[(column.first + i) * PITCH + column.line] = loaded[i];
}

void store_region(Run column, ivec2 corner)
{
    for (int y = column.first; y < min(column.first + RUN, size.y); y++)
        store_sample(result, corner + ivec2(column.line, y), region[y * PITCH + column.line]);
}

// Of `lines` lines of `count` samples. The strides are along a line, and from one to the next.
void filter_axis(int count, int lines, int stride, int line_stride)
{
    int filtered = filtered_length(count, periodic);
    if (INVOCATION < filtered + LINE)
        offsets[INVOCATION] =
            place_before(extended(INVOCATION - HALO, filtered, periodic), count) * stride;
    Run run = own_run(lines, filtered);
    int start = run.line * line_stride;
    Sample last = Sample(0);
    synchronise_shared();
    if (run.exists) {
        read_line(region[start + offsets[run.first + i]]);
        filter_line();
        last = region[start + place_before(count - 1, count) * stride];
    }
    synchronise_shared();
    for (int i = 0; i < RUN; i++)
        if (run.first + i < filtered)
            region[start + place_after(run.first + i, count) * stride] = line[HALO + i];
    if (run.first == 0 && filtered < count)
        region[start + place_after(filtered, count) * stride] = scale_leftover(last, count);
}

void main()
{
    Run column = own_run(size.x, size.y);
    if (column.exists)
        load_region(column, layer_corner(LAYER, INVERSE == 1 ? whole : size));
    // Down and then across at each level, undone in reverse.
    for (int turn = 0; turn < 2 * levels; turn++) {
        int sweep = INVERSE == 1 ? 2 * levels - 1 - turn : turn;
        bool down = (sweep & 1) == 0;
        ivec2 extent = low_size(down ? size.yx : size, sweep >> 1);
        if (extent.x > 1)
            filter_axis(extent.x, extent.y, down ? PITCH : 1, down ? 1 : PITCH);
    }
    synchronise_shared();
    store_region(column, layer_corner(LAYER, INVERSE == 1 ? size : whole));
}
