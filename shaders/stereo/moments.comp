// The moments of each window: see cpu_ref/stereo/features.h. A work group takes a tile, and sums down
// its columns into shared memory and then across.
INPUT(patched);
INPUT(grey);
OUTPUT(moments);

uniform float flat_spread;

const int COLUMNS = GROUP_X + 2 * RADIUS;

shared dvec2 columns[GROUP_Y * COLUMNS];

// The sum and the sum of squares. A negative sum of squares says that a pixel is missing.
dvec2 sum_down(ivec2 pixel)
{
    dvec2 sums = dvec2(0.0);
    bool complete = true;
    for (int j = -RADIUS; j <= RADIUS; j++) {
        float level = fetch_clamped(patched, pixel + ivec2(0, j)).r;
        complete = complete && is_finite(level);
        sums += dvec2(level, double(level) * level);
    }
    return complete ? sums : dvec2(0.0, -1.0);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    for (int i = int(gl_LocalInvocationIndex); i < columns.length(); i += GROUP_X * GROUP_Y)
        columns[i] = sum_down(pixel - own + ivec2(i % COLUMNS - RADIUS, i / COLUMNS));
    synchronise_shared();
    if (!inside(pixel, imageSize(moments)))
        return;
    dvec2 sums = dvec2(0.0);
    bool usable = is_finite(fetch(grey, pixel).r);
    for (int i = 0; i <= 2 * RADIUS; i++) {
        dvec2 column = columns[own.y * COLUMNS + own.x + i];
        usable = usable && column.y >= 0.0;
        sums += column;
    }
    precise double energy = sums.y * ((2 * RADIUS + 1) * (2 * RADIUS + 1));
    precise double spread = energy - sums.x * sums.x;
    precise float sum = float(sums.x);
    precise float lost = float(sums.x - sum);
    usable = usable && spread > flat_spread * energy;
    store(moments, pixel, usable ? vec4(sum, inversesqrt(float(spread)), lost, 0.0) : vec4(0.0, NAN, 0.0, 0.0));
}
