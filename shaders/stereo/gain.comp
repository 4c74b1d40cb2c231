// The reciprocal of the typical step in brightness: see cpu_ref/stereo/features.h. One work group,
// with an invocation for each place in a run.
#include "stereo/grey.glsl"

OUTPUT(gain);

const float LOG_UNIT = 1024.0;

shared int total;
shared int count;

void main()
{
    int x = int(gl_LocalInvocationID.x);
    if (x == 0)
        total = count = 0;
    synchronise_shared();

    ivec2 size = textureSize(image, 0);
    int run = min(GROUP_X, size.x);
    ivec2 own = ivec2(0);
    for (int i = 0; i < ROWS && x + 1 < run; i++) {
        ivec2 pixel = ivec2(x + (size.x - run) * (i * STAGGER % ROWS) / (ROWS - 1),
                            (2 * i + 1) * size.y / (2 * ROWS));
        float here = grey_at(pixel);
        float next = grey_at(pixel + ivec2(1, 0));
        if (is_finite(here) && is_finite(next) && abs(next - here) > 1.0 / largest_grey)
            own += ivec2(roundEven(log2(abs(next - here)) * LOG_UNIT), 1);
    }
    atomicAdd(total, own.x);
    atomicAdd(count, own.y);
    synchronise_shared();

    if (x == 0)
        store(gain, ivec2(0), count > 0 ? exp2(-float(total) / (float(count) * LOG_UNIT)) : 0.0);
}
