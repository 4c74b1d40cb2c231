// Zeroes what the groups add to.
OUTPUT(sums);
OUTPUT(weights);

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(sums)))
        return;
    store(sums, pixel, ivec4(0));
    store(weights, pixel, ivec4(0));
}
