/* Winner takes all: from a row of costs to ks_match records, for LANES32 pixels at a time. Each
 * pixel's costs are first reduced to one vector of keys, cost << 8 | index. Those vectors are then
 * reduced together, so that pixel i ends in lane i and nothing branches on a pixel. */
#ifndef KS_CPU_REF_STEREO_SELECT_H
#define KS_CPU_REF_STEREO_SELECT_H

#include "cpu_ref/simd.h"
#include "cpu_ref/stereo/match.h"

enum {
    KS_KEY_INDICES = 256
};

/* Bytes that the selection may read after a row of costs. It also reads one before. */
static inline size_t ks_select_slack(size_t pitch)
{
    return (LANES32 + 1) * pitch + LANES8;
}

/* KS_NO_COST in the lanes from `lane` on, and 0 before. `lane` lies in 0..LANES8. */
KS_INLINE vu8 ks_lanes_from(int lane)
{
#define FILLED_HALF(i) KS_NO_COST
    static const uint8_t ramp[2 * LANES8] = {[LANES8] = EACH_LANE_vi8(FILLED_HALF)};
    return vu8_load(ramp + LANES8 - lane);
}

KS_INLINE vu16 ks_least_keys(vu8 costs, int first_index)
{
    const vu8 indices = vu8_iota() + (uint8_t)first_index;
    return vu16_min(vu16_join_half(indices, costs, 0), vu16_join_half(indices, costs, 1));
}

/* Lane i is the least key of keys[i], as cost << 16 | index. */
KS_INLINE vi32 ks_gather_least(vu16 keys[LANES32])
{
#pragma GCC unroll 4
    for (int count = LANES32 / 2; count >= 1; count >>= 1) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i++) {
            const vf32 a = (vf32)keys[2 * i];
            const vf32 b = (vf32)keys[2 * i + 1];
            keys[i] =
                count >= LANES32 / 4
                    ? vu16_min((vu16)SHUFFLED(a, b, QUAD_EVENS), (vu16)SHUFFLED(a, b, QUAD_ODDS))
                    : vu16_min((vu16)SHUFFLED(a, b, EVEN_QUADS), (vu16)SHUFFLED(a, b, ODD_QUADS));
        }
    }
    const vi32 key = vi32_min((vi32)keys[0] & 0xffff, (vi32)((vu32)keys[0] >> 16));
    return (key & 0xff00) << 8 | (key & 0xff);
}

/* Each pixel's least cost << 16 | its first index in low..high; KS_NO_COST for an empty range. If
 * `whole_vectors` is not 0, every range is that many vectors from 0, padded with KS_NO_COST. */
KS_INLINE vi32 ks_cheapest(const uint8_t *costs, size_t pitch, vi32 low, vi32 high,
                           int whole_vectors)
{
    int32_t starts[LANES32];
    int32_t lengths[LANES32];
    vi32_store(starts, low + vi32_iota() * (int)pitch);
    vi32 remaining = high + 1 - low;
    vi32 best = vi32_splat(KS_NO_COST << 16);
    bool more = true;
    for (int at = 0; more;) {
        const int chunk = at;
        vu16 keys[LANES32];
#pragma GCC unroll 16
        for (int i = 0; i < LANES32; i++)
            keys[i] = vu16_splat(UINT16_MAX);
        for (; more && at < chunk + KS_KEY_INDICES; at += LANES8) {
            vi32_store(lengths, vi32_min(vi32_max(remaining, (vi32){0}), vi32_splat(LANES8)));
#pragma GCC unroll 16
            for (int i = 0; i < LANES32; i++) {
                const vu8 some = whole_vectors
                                     ? vu8_load(costs + i * pitch + at)
                                     : vu8_load(costs + starts[i] + at) | ks_lanes_from(lengths[i]);
                keys[i] = vu16_min(keys[i], ks_least_keys(some, at - chunk));
            }
            remaining -= LANES8;
            more = whole_vectors ? at + LANES8 < whole_vectors * LANES8
                                 : vi32_bits(remaining > 0) != 0;
        }
        best = vi32_min(best, ks_gather_least(keys) + chunk);
    }
    return best + low;
}

/* Each pixel's least cost more than one step from `index`, in whole vectors. */
KS_INLINE vi32 ks_rivals_in_whole(const uint8_t *costs, size_t pitch, vi32 index, int vectors)
{
    enum {
        MIDDLE = LANES8 + 1
    };
    static const uint8_t notch[2 * MIDDLE + LANES8] = {
        [MIDDLE - 1] = KS_NO_COST, KS_NO_COST, KS_NO_COST};
    vu8 least[LANES32];
    for (int i = 0; i < LANES32; i++)
        least[i] = vu8_splat(KS_NO_COST);
    for (int v = 0; v < vectors; v++) {
        int32_t starts[LANES32];
        vi32_store(starts, vi32_min(vi32_max(MIDDLE + v * LANES8 - index, (vi32){0}),
                                    vi32_splat(MIDDLE + 2)));
#pragma GCC unroll 16
        for (int i = 0; i < LANES32; i++) {
            const vu8 others =
                vu8_load(costs + i * pitch + v * LANES8) | vu8_load(notch + starts[i]);
            least[i] = vu8_min(least[i], others);
        }
    }
    vu16 keys[LANES32];
#pragma GCC unroll 16
    for (int i = 0; i < LANES32; i++)
        keys[i] = ks_least_keys(least[i], 0);
    return ks_gather_least(keys) >> 16;
}

/* Likewise within low..high. */
KS_INLINE vi32 ks_rivals_in_range(const uint8_t *costs, size_t pitch, vi32 index, vi32 low,
                                  vi32 high)
{
    return vi32_min(ks_cheapest(costs, pitch, low, index - 2, 0),
                    ks_cheapest(costs, pitch, index + 2, high, 0)) >>
           16;
}

/* The first words of the matches with these indices. */
KS_INLINE vu32 ks_costs_around(const uint8_t *costs, size_t pitch, vi32 index, vi32 low, vi32 high,
                               vi32 rival)
{
    const vu32 around = vu32_gather_bytes(costs - 1, index + vi32_iota() * (int)pitch);
    const vu32 single = (vu32)(low == high) & KS_NO_COST;
    const vu32 before = around & 0xff;
    const vu32 after = around >> 16 & 0xff;
    return (vu32_select(index == low, after, before) | single) | (around & 0xff00) |
           (vu32_select(index == high, before, after) | single) << 16 | (vu32)rival << 24;
}

/* The two words of up to LANES32 matches. */
KS_INLINE void ks_store_matches(ks_match *matches, vu32 costs, vu32 places, int count)
{
    uint32_t *words = (uint32_t *)matches;
    vu32_store_part(words, (vu32)vf32_zip_low((vf32)costs, (vf32)places), 2 * count);
    if (2 * count > LANES32)
        vu32_store_part(words + LANES32, (vu32)vf32_zip_high((vf32)costs, (vf32)places),
                        2 * count - LANES32);
}

KS_INLINE void ks_load_matches(const ks_match *matches, int count, vu32 *costs, vu32 *places)
{
    const uint32_t *words = (const uint32_t *)matches;
    const vf32 first = (vf32)vu32_load_part(words, 2 * count);
    const vf32 second = 2 * count > LANES32
                            ? (vf32)vu32_load_part(words + LANES32, 2 * count - LANES32)
                            : (vf32){0};
    *costs = (vu32)vf32_evens(first, second);
    *places = (vu32)vf32_odds(first, second);
}

#endif
