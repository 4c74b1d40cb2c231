// Each node's first motion on a level: see cpu_ref/flow/flow.h.

#include "flow/flow.glsl"

#ifdef coarse_BOUND
INPUT_BUFFER(float, coarse);
#endif
OUTPUT_BUFFER(float, result);

uniform ivec4 coarse_grid; // columns, rows, the pitch, and a cell's side
uniform vec2 start;
uniform float reach;
uniform float first_misfit;
uniform float most_shrink;

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, grid.xy))
        return;
    Node self = NO_NODE;
    self.shift = start;
#ifdef coarse_BOUND
    ivec2 middle = cell * CELL + CELL / 2;
    ivec2 parent = min(middle / (2 * coarse_grid.w), coarse_grid.xy - 1);
    int at = parent.y * NODE_PLANES * coarse_grid.z + PAD + parent.x;
    self = read_node(coarse, at, coarse_grid.z);
    self.shift = 2.0 * self.shift + self.slope * vec2(middle - (2 * parent + 1) * coarse_grid.w);
#endif
    self.shift = clamp(self.shift, start - reach, start + reach);
    self.misfit = first_misfit;
    self.gain = max(self.gain, 1.0);
    self.shrink = clamp(2.0 * self.shrink - 1.0, 1.0, most_shrink);
    store_node(result, index_of(cell, NODE_PLANES), self);
}
