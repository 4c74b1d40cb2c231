// Fills holes along rows: see cpu_ref/stereo/filters.h. A work group takes a row and an invocation
// a segment of it. They share where each segment's known pixels begin and end, so that no one walks
// the length of a hole.
#include "stereo/quotient.glsl"

INPUT(disparities);
INPUT_BUFFER(uint, known_rows);
OUTPUT(result);

uniform vec2 bounds;
uniform float bridge_slope;
uniform float slant_step;
uniform float slant_scatter;

shared ivec2 extents[GROUP_X];

int width = 0;
int row = 0; // that this one is filled from

struct Line {
    int origin;
    float value, slope;
};

float at(int x)
{
    return fetch(disparities, ivec2(x, row)).r;
}

// The row itself if all are empty.
int nearest_known_row(int y, int height)
{
    for (int reach = 0; reach < height; reach++) {
        if (y - reach >= 0 && known_rows[y - reach] != 0u)
            return y - reach;
        if (y + reach < height && known_rows[y + reach] != 0u)
            return y + reach;
    }
    return y;
}

Line fit_surface(int origin, int direction)
{
    Line level = Line(origin, at(origin), 0.0);
    vec3 sums = vec3(0.0);    // of 1, x and d
    vec3 products = vec3(0.0); // of xx, xd and dd
    float previous = 0.0;
    for (int i = 0, x = origin; i < SLANT_PIXELS && x >= 0 && x < width; i++, x += direction) {
        if (!is_finite(at(x)))
            continue;
        float d = at(x) - level.value;
        if (abs(d - previous) > slant_step)
            break;
        previous = d;
        sums += vec3(1.0, i, d);
        products += vec3(i * i, i * d, d * d);
    }
    if (2.0 * sums.x < SLANT_PIXELS)
        return level;
    vec3 spread = products - sums.yyz * sums.yzz / sums.x;
    float slope = spread.y / spread.x;
    if (spread.z - slope * spread.y > sums.x * slant_scatter * slant_scatter)
        return level;
    return Line(origin, level.value + (sums.z - slope * sums.y) / sums.x, slope * direction);
}

Line span_hole(int before, int after)
{
    if (before < 0 || after == width) {
        int side = before < 0 ? after : before;
        return SLANTED != 0 ? fit_surface(side, before < 0 ? 1 : -1) : Line(side, at(side), 0.0);
    }
    float rise = at(after) - at(before);
    float run = float(after - before);
    precise float limit = 1.0 + bridge_slope * run;
    bool joined = abs(rise) < limit;
    return Line(before, joined || rise > 0.0 ? at(before) : at(after), joined ? quotient(rise, run) : 0.0);
}

// `before` and `after` are the nearest known pixels outside the segment.
void fill_segment(int begin, int end, int before, int after, int y)
{
    for (int x = begin; x < end;) {
        int next = x;
        while (next < end && !is_finite(at(next)))
            next++;
        bool empty = before < 0 && next == end && after == width;
        if (x < next) {
            Line across = empty ? Line(0, 0.0, 0.0) : span_hole(before, next < end ? next : after);
            for (; x < next; x++) {
                precise float value = across.value + across.slope * float(x - across.origin);
                if (before < 0 || (next == end && after == width))
                    value = clamp(value, bounds.x, bounds.y);
                store(result, ivec2(x, y), empty ? NAN : value);
            }
        } else {
            store(result, ivec2(x, y), at(x));
            before = x++;
        }
    }
}

void main()
{
    int own = int(gl_LocalInvocationID.x);
    int y = int(GROUP_ID.y);
    width = textureSize(disparities, 0).x;
    row = nearest_known_row(y, textureSize(disparities, 0).y);
    int segment = (width + GROUP_X - 1) / GROUP_X;
    int begin = min(own * segment, width);
    int end = min(begin + segment, width);

    ivec2 extent = ivec2(width, -1);
    for (int x = begin; x < end; x++)
        if (is_finite(at(x)))
            extent = ivec2(min(extent.x, x), x);
    extents[own] = extent;
    synchronise_shared();

    int before = -1;
    int after = width;
    for (int other = own - 1; other >= 0 && before < 0; other--)
        before = extents[other].y;
    for (int other = own + 1; other < GROUP_X && after == width; other++)
        after = extents[other].x;
    fill_segment(begin, end, before, after, y);
}
