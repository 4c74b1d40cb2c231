// Finishes the spectra of two planes, multiplies their weighted phases, and inverts the product's
// rows into conjugates, strips[layer][v][x]. The spectra themselves are never stored.
#include "register/real_rows.glsl"

INPUT_BUFFER(vec2, reference);
INPUT_BUFFER(vec2, moving);
INPUT_BUFFER(vec2, x_roots);
INPUT_BUFFER(vec2, y_roots);
OUTPUT_BUFFER(vec2, strips);
OUTPUT_BUFFER(uint, finished); // for the next step

uniform int pairs;

int layer = int(GROUP_ID.y);
bool is_moving = false;

vec2 strip_sample(int index)
{
    int plane_size = (rows + 1) * LENGTH;
    return is_moving ? moving[layer % pairs * plane_size + index]
                     : reference[layer * plane_size + index];
}

vec2 phase(int line, int u)
{
    vec3 bin = normalised(get(line, u));
    float weight = (0.5 + 0.5 * x_roots[u].x) * (0.5 + 0.5 * y_roots[row_of(line)].x);
    return bin.xy * (weight * weight * inversesqrt(bin.z));
}

void store_sample(int x, int v, vec2 value)
{
    if (v < rows)
        strips[(layer * rows + v) * LENGTH + x] = value;
}

void main()
{
    if (GLOBAL_ID.x == 0u)
        finished[layer] = 0u;
    vec2 kept[16];
    start_rows();
    finish_lines();
    EACH_SAMPLE(INVOCATION, kept[r] = phase(line, n))
    synchronise_shared();
    is_moving = true;
    start_rows();
    finish_lines();
    restart_lines(times(kept[r], conjugate(phase(line, n))));
    finish_lines_into(store_sample(k, first_row + line, bin));
}
