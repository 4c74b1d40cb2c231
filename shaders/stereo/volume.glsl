// Costs are bytes, four disparities to a word. In a volume each pixel has its words side by side.

const uint WORST_COST = 254u;
const uint NO_COST = 255u;

uint pack_costs(uvec4 costs)
{
    return costs.x | costs.y << 8 | costs.z << 16 | costs.w << 24;
}

uvec4 unpack_costs(uint word)
{
    return uvec4(word, word >> 8, word >> 16, word >> 24) & 255u;
}

int first_word_of(ivec2 pixel, ivec2 size, int words)
{
    return (pixel.y * size.x + pixel.x) * words;
}
