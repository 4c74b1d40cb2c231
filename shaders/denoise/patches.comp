// A work group measures one patch of one plane, as cpu_ref/denoise/patches.c does.
#include "common/subgroup.glsl"
#include "denoise/layout.glsl"
#include "wavelet/planes.glsl"

INPUT(basis); // the DCT: a row for each sample
OUTPUT(patches);

uniform int spacing;

const int SIDE = KS_PATCH_SIDE;
const float COUNTS[] = float[](KS_PATCH_COUNTS);

REDUCTION(summed, vec4, add)
REDUCTION(largest, vec3, max)

shared float lines[2][SIDE][SIDE + 1];

// Along the columns of `lines[turn]`. The result is to be stored transposed.
float transform(int turn, ivec2 place, float value)
{
    lines[turn][place.x][place.y] = value;
    synchronise_shared();
    float sum = 0.0;
    for (int k = 0; k < SIDE; k++)
        sum += fetch(basis, ivec2(place.x, k)).r * lines[turn][place.y][k];
    return sum;
}

void main()
{
    int plane = int(GROUP_ID.z);
    ivec2 corner = ivec2(GROUP_ID.xy) * spacing;
    ivec2 place = ivec2(INVOCATION % SIDE, INVOCATION / SIDE);
    bool known = known_planes(corner + place)[plane];
    float value = known ? project(vec4(fetch(image, corner + place)), plane) : 0.0;
    vec3 extremes = largest(vec3(value, -value, !known), GROUP_X);
    float shift = summed(vec4(value - extremes.x), GROUP_X).x / float(GROUP_X);
    float centred = value - extremes.x - shift;

    float coefficient = transform(1, place, transform(0, place, centred));
    int kind = KS_PATCH_ENERGY(min(place.x, place.y), max(place.x, place.y));
    float share = coefficient * coefficient / COUNTS[min(kind, KS_PATCH_ENERGIES - 1)];
    bvec4 is_kind = equal(ivec4(0, 1, 2, 3), ivec4(kind));
    vec4 energies = summed(mix(vec4(0.0), vec4(share), is_kind), GROUP_X);
    ivec2 inner = clamp(place, 1, SIDE - 2);
    float peak = centred - 0.25 * (lines[0][inner.x - 1][inner.y] + lines[0][inner.x + 1][inner.y] +
                                   lines[0][inner.x][inner.y - 1] + lines[0][inner.x][inner.y + 1]);
    float skew = peak * peak / (energies.x + KS_PATCH_LEAST_ENERGY) * peak / KS_PATCH_SKEW_COUNT;
    skew = inner == place ? skew : 0.0;
    vec4 rest = summed(vec4(kind == KS_PATCH_TEXTURE ? share : 0.0, skew, 0.0, 0.0), GROUP_X);

    bool usable = extremes.z == 0.0 && extremes.x > -extremes.y && is_finite(rest.x + rest.y);
    int row = INVOCATION;
    float entry = row < KS_PATCH_TEXTURE    ? energies[row % 4]
                  : row == KS_PATCH_TEXTURE ? rest.x
                  : row == KS_PATCH_MEAN    ? extremes.x + shift
                  : row == KS_PATCH_SKEW    ? rest.y
                  : row == KS_PATCH_LEAST   ? -extremes.y
                  : row == KS_PATCH_MOST    ? extremes.x
                                            : 1.0;
    if (row < KS_PATCH_ROWS)
        store(patches, ivec2(GROUP_ID.y * GROUP_COUNT.x + GROUP_ID.x, plane * KS_PATCH_ROWS + row),
              vec4(usable ? entry : 0.0));
}
