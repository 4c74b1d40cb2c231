// Speckle removal by union-find, in four dispatches: see cpu_ref/stereo/filters.h. Each pixel has a
// parent with a lower number, or is its region's root.

#define START 0
#define JOIN 1
#define COUNT 2
#define ERASE 3

INPUT(disparities);
#if STAGE == START
OUTPUT_BUFFER(uint, parents);
OUTPUT_BUFFER(uint, sizes);
#elif STAGE == JOIN
UPDATE_BUFFER(uint, parents);
#elif STAGE == COUNT
UPDATE_BUFFER(uint, parents);
UPDATE_BUFFER(uint, sizes);
#else
INPUT_BUFFER(uint, parents);
INPUT_BUFFER(uint, sizes);
OUTPUT(result);
#endif

uniform float largest_step;
uniform uint least_size;

const ivec2 LEFT = ivec2(-1, 0);
const ivec2 UP = ivec2(0, -1);
const int SEGMENT = 16; // a pixel starts out pointing to the head of its run within this

uint number_of(ivec2 pixel)
{
    return uint(pixel.y * textureSize(disparities, 0).x + pixel.x);
}

bool connected(ivec2 pixel, ivec2 direction)
{
    if (any(lessThan(pixel + direction, ivec2(0))))
        return false;
    vec2 pair = vec2(fetch(disparities, pixel).r, fetch(disparities, pixel + direction).r);
    return is_finite(pair.x) && is_finite(pair.y) && abs(pair.x - pair.y) <= largest_step;
}

#if STAGE == JOIN || STAGE == COUNT
// Shortens the chain on the way.
uint root_of(uint member)
{
    for (uint parent = parents[member]; parent != member; parent = parents[member]) {
        uint grandparent = parents[parent];
        if (grandparent != parent)
            atomicMin(parents[member], grandparent);
        member = grandparent;
    }
    return member;
}

// If another invocation has linked the higher root meanwhile, what it linked to is joined next.
void unite(uint a, uint b)
{
    for (a = root_of(a), b = root_of(b); a != b; a = root_of(a), b = root_of(b)) {
        uint lower = min(a, b);
        a = atomicMin(parents[max(a, b)], lower);
        b = lower;
    }
}
#endif

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, textureSize(disparities, 0)))
        return;
    uint own = number_of(pixel);
#if STAGE == START
    while (pixel.x % SEGMENT != 0 && connected(pixel, LEFT))
        pixel += LEFT;
    parents[own] = number_of(pixel);
    sizes[own] = 0u;
#elif STAGE == JOIN
    bool leftwards = connected(pixel, LEFT);
    if (leftwards && pixel.x % SEGMENT == 0)
        unite(own, own - 1u);
    // The pixel on the left has joined the same two runs if the square between them is closed.
    if (connected(pixel, UP) && !(leftwards && connected(pixel + LEFT, UP) && connected(pixel + UP, LEFT)))
        unite(own, number_of(pixel + UP));
#elif STAGE == COUNT
    uint root = root_of(own);
    parents[own] = root; // no chain is shortened past its root, so this stands
    if (sizes[root] < least_size)
        atomicAdd(sizes[root], 1u);
#else
    store(result, pixel, sizes[parents[own]] < least_size ? NAN : fetch(disparities, pixel).r);
#endif
}
