// The median of 5x5, by the network of cpu_ref/stereo/median.c.

INPUT(disparities);
#ifdef known_BOUND
INPUT(known);
#endif
OUTPUT(result);

void order(inout float low, inout float high)
{
    float least = min(low, high);
    high = max(low, high);
    low = least;
}

void sort(inout float a, inout float b, inout float c, inout float d, inout float e)
{
    order(a, b);
    order(d, e);
    order(c, e);
    order(c, d);
    order(a, d);
    order(a, c);
    order(b, e);
    order(b, d);
    order(b, c);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    float m[5][5];
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++)
            m[j][i] = fetch_clamped(disparities, pixel + ivec2(i, j) - 2).r;
    bool is_known = is_finite(m[2][2]);
#ifdef known_BOUND
    is_known = is_known && is_finite(fetch(known, pixel).r);
#endif
    for (int i = 0; i < 5; i++)
        sort(m[0][i], m[1][i], m[2][i], m[3][i], m[4][i]);
    for (int j = 0; j < 5; j++)
        sort(m[j][0], m[j][1], m[j][2], m[j][3], m[j][4]);
    sort(m[0][4], m[1][3], m[2][2], m[3][1], m[4][0]);
    float low = max(max(m[0][3], m[1][2]), max(m[2][1], m[3][0]));
    float high = min(min(m[1][4], m[2][3]), min(m[3][2], m[4][1]));
    order(low, high);
    store(result, pixel, is_known ? clamp(m[2][2], low, high) : NAN);
}
