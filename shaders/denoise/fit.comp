// A work group fits one plane's column of the noise model, with a patch in each invocation.
#include "denoise/layout.glsl"

INPUT(patches);
INPUT(sigmas);
OUTPUT(model);

uniform bool has_colour;
uniform bool forced;

// The fit has dozens of folds, and a driver inlines each. So this one is small rather than fast,
// and no loop has a constant count by which it could be unrolled.
uniform int invocations;
uniform int turns;

#define INVOCATION int(gl_LocalInvocationIndex)

shared float shares[2][GROUP_X]; // used in turn, which saves a barrier
int side = 0;

float fold(float share, const bool largest)
{
    side ^= 1;
    shares[side][INVOCATION] = share;
    synchronise_shared();
    float all = shares[side][0];
    for (int i = 1; i < invocations; i++)
        all = largest ? max(all, shares[side][i]) : all + shares[side][i];
    return all;
}

#define TURNS turns
#define Table int // the plane
#define Lanes float
#define lanes float
#define FUNCTION
#define STRUCT(name, fields) struct name { fields };
#define EACH_PATCH(table) for (int i = INVOCATION; i < textureSize(patches, 0).x; i += GROUP_X)
#define entry(table, row, i) fetch(patches, ivec2(i, (table) * KS_PATCH_ROWS + (row))).r
#define larger max
#define sum_of(value) fold(value, false)
#define largest_of(value) fold(value, true)

#include "denoise/fit_sums.glsl"
#include "denoise/fit_grain.glsl"
#include "denoise/fit_shot.glsl"
#include "denoise/fit_model.glsl"

void main()
{
    int plane = int(GROUP_ID.x);
    bool colour = has_colour && plane < 3;
    int first = colour ? 0 : plane;
    Model found = fit_model(first, fetch(sigmas, ivec2(first, 0)).r, colour ? max(plane, 1) : plane,
                            fetch(sigmas, ivec2(plane, 0)).r, plane != first, forced);
    if (INVOCATION < KS_MODEL_ROWS)
        store(model, ivec2(plane, INVOCATION), vec4(model_row(found, INVOCATION, colour)));
}
