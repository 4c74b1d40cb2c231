// The first of `count` frames whose rows are interleaved.
INPUT(frames);
OUTPUT(first);

uniform int count;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (inside(pixel, imageSize(first)))
        store(first, pixel, fetch(frames, pixel * ivec2(1, count)));
}
