// The records of cpu_ref/register/search.h and refine.h. A peak is a vec4: x, y, height.

const int PEAKS = 4;
const int WRAPS = 4;

struct Estimate {
    vec2 z; // rotation and scale, as a complex number
    vec2 shift;
    float margin;
    float correlation;
    float correction;
    float unused;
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
