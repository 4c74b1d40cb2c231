// The part of each coefficient that thresholding removes, by the formulas of
// cpu_ref/denoise/shrink.c. One dispatch serves all the bands of all the layers: the bands are cut
// into blocks, and the work groups are numbered through them. An invocation takes ROWS coefficients
// of one column.
#include "denoise/model.glsl"
#include "wavelet/bands.glsl"
#include "wavelet/spins.glsl"
#include "wavelet/stack.glsl"

INPUT(coefficients);
#ifdef statistics_BOUND
INPUT(statistics); // for BayesShrink by band: the planes' tables, one below the other
#endif
OUTPUT(removed);

uniform float universal;
uniform bool hard;
uniform float gains[MAX_BANDS];

#define RADIUS 3
#define SIDE (2 * RADIUS + 1)
const float WINDOW_MARGIN = 1.3;
const float WINDOW_SCALE = 0.8;
const float LEAST_FLOAT = 1.17549436e-38;
const ivec2 BLOCK = ivec2(GROUP_X, GROUP_Y * ROWS);
const ivec2 SPAN = BLOCK + 2 * RADIUS;

Band band;
ivec2 block_corner; // in the band

// A work group beyond the last block lands beyond LL, and stores nothing.
void find_block()
{
    int number = int(GROUP_ID.y * GROUP_COUNT.x + GROUP_ID.x);
    for (int index = 0; index <= 3 * levels; index++) {
        band = indexed_band(index, whole);
        ivec2 blocks = (band.size + BLOCK - 1) / BLOCK;
        if (number < blocks.x * blocks.y || index == 3 * levels) {
            block_corner = ivec2(number % blocks.x, number / blocks.x) * BLOCK;
            band.corner += layer_corner(LAYER, whole);
            return;
        }
        number -= blocks.x * blocks.y;
    }
}

float fetch_in_band(ivec2 place)
{
    return fetch(coefficients, band.corner + clamp(place, ivec2(0), band.size - 1)).r;
}

float bayes_threshold(float noise_variance, float signal_variance)
{
    return noise_variance * inversesqrt(max(signal_variance, LEAST_FLOAT));
}

#if ADAPTIVE

shared float squares[SPAN.y][SPAN.x];
float row_sums[ROWS + 2 * RADIUS];

void sum_rows(ivec2 place_in_block)
{
    for (int i = int(gl_LocalInvocationIndex); i < SPAN.x * SPAN.y; i += GROUP_X * GROUP_Y) {
        ivec2 place = ivec2(i % SPAN.x, i / SPAN.x);
        float value = fetch_in_band(block_corner + place - RADIUS);
        squares[place.y][place.x] = value * value;
    }
    synchronise_shared();
    for (int y = 0; y < ROWS + 2 * RADIUS; y++) {
        row_sums[y] = 0.0;
        for (int x = 0; x < SIDE; x++)
            row_sums[y] += squares[place_in_block.y + y][place_in_block.x + x];
    }
}

#endif

float threshold_for(int row, float sigma)
{
    float variance = sigma * sigma;
#if ADAPTIVE
    float sum = 0.0;
    for (int y = 0; y < SIDE; y++)
        sum += row_sums[row + y];
    float signal_variance = sum / float(SIDE * SIDE) - WINDOW_MARGIN * variance;
    return WINDOW_SCALE * bayes_threshold(variance, signal_variance);
#elif defined(statistics_BOUND)
    int table = layer_plane(LAYER) * (3 * levels + 1);
    float sum = fetch(statistics, ivec2(SUM_OF_SQUARES, table + band.index)).r;
    return bayes_threshold(variance, sum / (float(band.size.x) * float(band.size.y)) - variance);
#else
    return sigma * universal;
#endif
}

void main()
{
    find_block();
    ivec2 place_in_block = ivec2(gl_LocalInvocationID.xy) * ivec2(1, ROWS);
#if ADAPTIVE
    sum_rows(place_in_block);
#endif
    float sigma = gains[band.index] * model_sigma(band.index / 3, layer_plane(LAYER));
    for (int row = 0; row < ROWS; row++) {
        ivec2 place = block_corner + place_in_block + ivec2(0, row);
        float value = fetch_in_band(place);
        float threshold = band.index < 3 * levels ? threshold_for(row, sigma) : 0.0;
        float part = abs(value) <= threshold ? value : hard ? 0.0 : sign(value) * threshold;
        if (inside(place, band.size))
            store(removed, band.corner + place, vec4(part));
    }
}
