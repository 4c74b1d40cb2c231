/* Each pixel at a fault goes to the side that it fits: see flow.h. Only sides that slide along each
 * other are divided. Elsewhere one hides the other, and its outline draws the pixels to it. */
#include "cpu_ref/flow/block.h"

#define MOST_ACROSS 0.3f /* of the squared difference between the sides' motions */
#define MOST_ERROR 0.4f  /* as a share of the pixel's detail */
#define LEAST_LEAD 4.0f  /* of the other side's error over it */

enum {
    SPAN = KS_FLOW_SIDE_SPAN
};

typedef struct side {
    node motion;
    vf32 across, down;
    vi32 exists;
} side;

/* The nearest known node; with `unlike`, the nearest that moves otherwise. */
KS_INLINE side find_side(place at, vi32 open, const node *unlike)
{
    const ks_image *nodes = &at.job->inputs[NODES];
    side found = {0};
    for (int k = 0; k < SPAN * SPAN && vi32_bits(open); k++) {
        const int across = k % SPAN - SPAN / 2;
        const int down = k / SPAN - SPAN / 2;
        if (!has_row(at, down))
            continue;
        const vf32 confidence =
            load_or_zero(at, nodes, KS_NODE_JUDGED_PLANES, across, down, KS_NODE_CONFIDENCE);
        const node other = load_node(at, nodes, KS_NODE_JUDGED_PLANES, across, down);
        const vf32 nearest = found.across * found.across + found.down * found.down;
        vi32 wins = open & (confidence > 0) & (confidence >= at.params->min_confidence) &
                    (~found.exists | (nearest > (float)(across * across + down * down)));
        if (unlike)
            wins &= squared_distance(unlike, &other) > KS_FLOW_BREAK * KS_FLOW_BREAK;
        take_if(wins, &other, &found.motion);
        found.across = vf32_select(wins, vf32_splat((float)across), found.across);
        found.down = vf32_select(wins, vf32_splat((float)down), found.down);
        found.exists |= wins;
    }
    return found;
}

KS_INLINE vi32 slide(const side *a, const side *b)
{
    const vf32 x = a->across - b->across;
    const vf32 y = a->down - b->down;
    const vf32 across = x * (a->motion.of[KS_NODE_U] - b->motion.of[KS_NODE_U]) +
                        y * (a->motion.of[KS_NODE_V] - b->motion.of[KS_NODE_V]);
    return across * across <
           MOST_ACROSS * (x * x + y * y) * squared_distance(&a->motion, &b->motion);
}

/* Nine times the variances of the reference and of the residual, around the cell's pixel k. They
 * are NaN if a pixel is missing. */
KS_INLINE void find_spreads(const corners *both, int k, vf32 *detail, vf32 *error)
{
    vf32 sums[2] = {0};
    vf32 squares[2] = {0};
    UNROLLED for (int i = 0; i < 9; i++)
    {
        const int x = k % BLOCK + i % 3 + 1;
        const int y = k / BLOCK + i / 3 + 1;
        const vf32 own = both->reference[y][x];
        const vf32 values[] = {own,
                               vf32_select(own != 0, both->moving[y][x] - own, vf32_splat(NAN))};
        UNROLLED for (int j = 0; j < 2; j++)
        {
            sums[j] += values[j];
            add_to(&squares[j], values[j], values[j]);
        }
    }
    *detail = squares[0] - sums[0] * sums[0] * (1.0f / 9);
    *error = squares[1] - sums[1] * sums[1] * (1.0f / 9);
}

static void divide(place at)
{
    const vf32 enclosed =
        load_or_zero(at, &at.job->inputs[NODES], KS_NODE_JUDGED_PLANES, 0, 0, KS_NODE_ENCLOSED);
    side sides[2] = {find_side(at, at.in_grid & (enclosed == 0), NULL)};
    sides[1] = find_side(at, sides[0].exists, &sides[0].motion);
    const vi32 is_fault = sides[1].exists & slide(&sides[0], &sides[1]);
    for (int k = 0; k < PIXELS; k++)
        store_plane(at, PIXELS, k, (vf32){0});
    if (!vi32_bits(is_fault))
        return;
    corners warped[2];
    for (int i = 0; i < 2; i++)
        warp_corners(at, &sides[i].motion, &warped[i]);
    for (int k = 0; k < PIXELS; k++) {
        vf32 detail;
        vf32 errors[2];
        vf32 number = {0};
        for (int i = 0; i < 2; i++)
            find_spreads(&warped[i], k, &detail, &errors[i]);
        for (int i = 0; i < 2; i++)
            number = vf32_select(is_fault & (errors[i] < MOST_ERROR * detail) &
                                     (LEAST_LEAD * errors[i] < errors[1 - i]),
                                 KS_FLOW_OWN_SIDE + (float)SPAN * sides[i].down + sides[i].across,
                                 number);
        store_plane(at, PIXELS, k, number);
    }
}

KS_CPU_KERNEL(flow_divide)
{
    for_each_vector(job, divide, 10);
}
