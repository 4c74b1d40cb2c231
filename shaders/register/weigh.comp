// The weighing as a dispatch of its own, with a work group for each pair.
#include "register/records.glsl"

INPUT_BUFFER(Cell, cells);
INPUT_BUFFER(Estimate, estimates);
#include "register/weigh.glsl"

void main()
{
    weigh(int(GROUP_ID.x));
}
