/* Block matching by hand, as the peer of examples/programs/optical_flow.m. `after` is padded by
 * REACH on every side, so the loop has no borders to mind. */
#include <emmintrin.h>
#include <stdint.h>

enum {
    BLOCK = 8,
    REACH = 8,
};

void match_blocks(const uint8_t *before, const uint8_t *after, int width, int height, int8_t *flow);

static __m128i two_rows(const uint8_t *first, int stride)
{
    return _mm_unpacklo_epi64(_mm_loadu_si64(first), _mm_loadu_si64(first + stride));
}

static void match_block(const uint8_t *block, const uint8_t *area, int width, int8_t *flow)
{
    const int stride = width + 2 * REACH;
    __m128i patch[BLOCK / 2];
    for (int pair = 0; pair < BLOCK / 2; pair++)
        patch[pair] = two_rows(block + 2 * pair * width, width);
    int least = INT32_MAX;
    int place = 0;
    for (int dy = 0; dy <= 2 * REACH; dy++) {
        for (int dx = 0; dx <= 2 * REACH; dx++) {
            __m128i sums = _mm_setzero_si128();
            for (int pair = 0; pair < BLOCK / 2; pair++)
                sums = _mm_add_epi32(
                    sums, _mm_sad_epu8(patch[pair],
                                       two_rows(area + (dy + 2 * pair) * stride + dx, stride)));
            const int sum = _mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_unpackhi_epi64(sums, sums)));
            place = sum < least ? dy << 8 | dx : place;
            least = sum < least ? sum : least;
        }
    }
    flow[0] = (int8_t)((place >> 8) - REACH);
    flow[1] = (int8_t)((place & 0xff) - REACH);
}

void match_blocks(const uint8_t *before, const uint8_t *after, int width, int height, int8_t *flow)
{
#pragma omp parallel for schedule(dynamic)
    for (int y = 0; y < height / BLOCK; y++)
        for (int x = 0; x < width / BLOCK; x++)
            match_block(before + (y * width + x) * BLOCK,
                        after + (y * (width + 2 * REACH) + x) * BLOCK, width,
                        flow + 2 * (y * (width / BLOCK) + x));
}
