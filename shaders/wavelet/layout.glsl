// Where samples and bands lie, as in cpu_ref/wavelet/layout.h.

ivec2 low_size(ivec2 size, int levels)
{
    return ((size - 1) >> levels) + 1;
}

int filtered_length(int count, bool periodic)
{
    return periodic || count == 1 ? count & ~1 : count;
}

// GLSL leaves the remainder of a negative number undefined, so these take none.
int mirrored(int position, int count)
{
    if (uint(position) < uint(count))
        return position;
    int period = max(2 * (count - 1), 1);
    int phase = abs(position) % period;
    return phase < count ? phase : period - phase;
}

int extended(int position, int filtered, bool periodic)
{
    if (!periodic || uint(position) < uint(filtered))
        return mirrored(position, filtered);
    return position < 0 ? filtered - 1 - (-position - 1) % filtered : position % filtered;
}

int band_position(int position, int count)
{
    return (position >> 1) + (position & 1) * ((count + 1) >> 1);
}

ivec2 band_position(ivec2 position, ivec2 size)
{
    return ivec2(band_position(position.x, size.x), band_position(position.y, size.y));
}
