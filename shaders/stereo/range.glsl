// The indices that a pixel searches at first, and those that its sub-stage searches.

#ifdef ranges_BOUND
INPUT(ranges);
#endif

uniform int count;
uniform int widening;

ivec2 range_of(ivec2 pixel)
{
#ifdef ranges_BOUND
    int both = fetch(ranges, pixel / 2).r;
    return ivec2(both & 0xffff, both >> 16);
#else
    return ivec2(0, count - 1);
#endif
}

ivec2 widened(ivec2 range)
{
    return clamp(range + ivec2(-widening, widening), 0, count - 1);
}
