// Where an estimate takes the pixels of planes that may be binned: see cpu_ref/register/evidence.h.
#include "register/records.glsl"

uniform vec4 scaling; // the enlargement, and the origin in zw

vec2 in_moving(Estimate estimate, vec2 pixel)
{
    vec2 u = pixel * scaling.xy + scaling.zw;
    float depth = max(dot(estimate.tilt, u) + 1.0, 1e-3);
    return ((linear_part(estimate) * u + estimate.shift) / depth - scaling.zw) / scaling.xy;
}
