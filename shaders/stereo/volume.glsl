// Costs are bytes, four disparities to a word.

const uint WORST_COST = 254u;
const uint NO_COST = 255u;

uint pack_costs(uvec4 costs)
{
    return costs.x + (costs.y << 8) + (costs.z << 16) + (costs.w << 24);
}

uvec4 unpack_costs(uint word)
{
    return uvec4(word, word >> 8, word >> 16, word >> 24) & 255u;
}

// A volume of windows' costs has a plane for each word, since its writer and its readers give
// neighbouring pixels to neighbouring invocations. Rows are padded to four pixels.
int place_in_volume(ivec2 pixel, ivec2 size, int word)
{
    return (word * size.y + pixel.y) * (size.x + 3 & -4) + pixel.x;
}
