// The records of cpu_ref/register/search.h, refine.h and evidence.h. A peak is a vec4: x, y,
// height and depth.

const int PEAKS = 4;
const int WRAPS = 4;

struct Estimate {
    vec2 z; // rotation and scale, as a complex number
    vec2 shift;
    float margin;
    float correlation;
    float correction;
    float dominance;
    vec2 stretch;
    vec2 tilt;
    float residual;
    float shared_detail;
};

Estimate similarity(vec2 z, vec2 shift)
{
    return Estimate(z, shift, 0.0, 0.0, 0.0, 0.0, vec2(0.0), vec2(0.0), 0.0, 0.0);
}

mat2 linear_part(Estimate estimate)
{
    vec2 z = estimate.z;
    return mat2(z + estimate.stretch, estimate.stretch.y - z.y, z.x - estimate.stretch.x);
}

struct Cell {
    float samples, aa, bb, ab;
    float xx, xy, yy;
    float x, y;
};

struct Measurement {
    vec2 place;
    vec2 shift;
    vec4 information; // xx, xy, yy
};

// The shift that a peak stands for in one of its wraps.
vec2 wrapped(vec4 peak, int wrap, ivec2 period)
{
    return peak.xy + vec2(ivec2(wrap & 1, wrap >> 1) * period);
}
