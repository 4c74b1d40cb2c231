// The fit as a dispatch of its own, with a work group for each pair.
#include "register/records.glsl"

INPUT_BUFFER(Measurement, measurements);
#include "register/fit.glsl"

void main()
{
    fit(int(GROUP_ID.x));
}
