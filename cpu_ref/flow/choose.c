/* Motions spread to the nodes that they fit, which keeps a break sharp: see flow.h. */
#include "cpu_ref/flow/block.h"

#define WORTH_OF_QUALITY 0.5f /* in a cost */
#define LEAST_QUALITY 0.3f    /* of a rival, which may also be this much below the node's */

/* One less the correlation of the blocks at the cell's four corners. A pixel that has
 * left the moving image counts as half a match, and a motion that fitted its own window as better.
 */
static vf32 cost_of(place at, const node *motion)
{
    corners both;
    warp_corners(at, motion, &both);
    vf32 error = {0};
    vf32 energy = vf32_splat(TINY);
    for (int k = 0; k < 4 * PIXELS; k++) {
        const vf32 reference = both.reference[k / (2 * BLOCK)][k % (2 * BLOCK)];
        const vf32 moving = both.moving[k / (2 * BLOCK)][k % (2 * BLOCK)];
        const vi32 known = vf32_is_finite(moving);
        const vf32 r = vf32_select(known, moving - reference, reference);
        add_to(&error, r, r);
        energy +=
            reference * reference + vf32_select(known, moving * moving, reference * reference);
    }
    return error / energy - WORTH_OF_QUALITY * motion->of[KS_NODE_QUALITY];
}

/* A motion that is nearly the same is left to the fit, unless it has fitted far better. */
KS_INLINE vi32 is_rival(place at, const node *self, const node *other)
{
    const vf32 distance = squared_distance(self, other);
    const vf32 misfit = self->of[KS_NODE_MISFIT];
    const vi32 is_cleaner = other->of[KS_NODE_MISFIT] < 0.25f * misfit;
    const vi32 differs = (distance > 1) | (is_cleaner & (distance > 0.01f + 0.5f * misfit));
    return at.in_grid & differs &
           (other->of[KS_NODE_QUALITY] >
            at_least(self->of[KS_NODE_QUALITY] - LEAST_QUALITY, LEAST_QUALITY));
}

/* The neighbour of the highest quality among those that are rivals. */
KS_INLINE vi32 find_rival(place at, const node *self, node *rival)
{
    vi32 exists = {0};
    for (int i = 0; i < 4; i++) {
        const int offset = i % 2 ? at.params->stride : -at.params->stride;
        if (!has_row(at, i / 2 * offset))
            continue;
        const node other = load_node(at, &at.job->inputs[NODES], KS_NODE_PLANES,
                                     (1 - i / 2) * offset, i / 2 * offset);
        const vi32 counts = is_rival(at, self, &other);
        take_if(counts & (~exists | (other.of[KS_NODE_QUALITY] > rival->of[KS_NODE_QUALITY])),
                &other, rival);
        exists |= counts;
    }
    return exists;
}

/* A margin of steep shear looks like a break on the coarser levels, and neither side's motion fits
 * within it. The middle of Hermite's cubic between two neighbours does. */
KS_INLINE vi32 find_bridge(place at, const node *self, node *bridge)
{
    const ks_image *nodes = &at.job->inputs[NODES];
    const int stride = at.params->stride;
    const float length = (float)(2 * stride * at.cell);
    const float least = KS_FLOW_OTHER_MOTION * KS_FLOW_OTHER_MOTION;
    vf32 widest = vf32_splat(least);
    for (int axis = 0; axis < 2; axis++) {
        if (!has_row(at, -axis * stride) || !has_row(at, axis * stride))
            continue;
        const node a = load_node(at, nodes, KS_NODE_PLANES, (axis - 1) * stride, -axis * stride);
        const node b = load_node(at, nodes, KS_NODE_PLANES, (1 - axis) * stride, axis * stride);
        const vf32 gap = squared_distance(&a, &b);
        const vf32 quality = vf32_min(a.of[KS_NODE_QUALITY], b.of[KS_NODE_QUALITY]);
        const vi32 wins = (gap > widest) & (vf32_sqrt(gap) < KS_FLOW_STEEPEST * length) &
                          (quality > at_least(self->of[KS_NODE_QUALITY] - 0.1f, LEAST_QUALITY));
        vf32 *of = bridge->of;
        for (int k = 0, slope = KS_NODE_UX + axis; k < 2; k++, slope += 2) {
            const vf32 shift =
                0.5f * (a.of[k] + b.of[k]) + length / 8 * (b.of[slope] - a.of[slope]);
            const vf32 rise =
                0.5f * (a.of[slope] + b.of[slope]) + 1.5f / length * (b.of[k] - a.of[k]);
            of[k] = vf32_select(wins, shift, of[k]);
            of[slope] = vf32_select(
                quality > 0, vf32_clamp(rise, -KS_FLOW_STEEPEST, KS_FLOW_STEEPEST), of[slope]);
        }
        of[KS_NODE_QUALITY] = vf32_select(wins, quality, of[KS_NODE_QUALITY]);
        widest = vf32_select(wins, gap, widest);
    }
    bridge->of[KS_NODE_SHRINK] = vf32_splat(at.params->most_shrink);
    return at.in_grid & (widest > least);
}

static void choose(place at)
{
    const ks_image *inputs = at.job->inputs;
    node self = load_node(at, &inputs[NODES], KS_NODE_PLANES, 0, 0);
    node rivals[] = {self, self};
    vi32 counts[] = {find_rival(at, &self, &rivals[0]), {0}};
    if (ks_present(&inputs[FOUND])) {
        rivals[1] = load_node(at, &inputs[FOUND], KS_NODE_PLANES, 0, 0);
        counts[1] = is_rival(at, &self, &rivals[1]);
        /* The coarsest search that could tell decides whether the pattern repeats. */
        const vf32 said = rivals[1].of[KS_NODE_UNIQUE];
        const vf32 before = self.of[KS_NODE_UNIQUE];
        const vi32 tells = (vf32_abs(before) < 1) & (said != 0);
        self.of[KS_NODE_UNIQUE] = vf32_select(tells & ((said < 0) | ~counts[1]), said, before);
        rivals[1].of[KS_NODE_UNIQUE] = vf32_select((before < 0) & ~tells, before, said);
    } else if (!at.params->is_smooth) {
        counts[1] = find_bridge(at, &self, &rivals[1]);
    }
    vf32 least = vi32_bits(counts[0] | counts[1]) ? cost_of(at, &self) : (vf32){0};
    for (int i = 0; i < 2; i++) {
        const vf32 cost = vi32_bits(counts[i]) ? cost_of(at, &rivals[i]) : least;
        const vi32 wins = counts[i] & (cost < least);
        least = vf32_select(wins, cost, least);
        take_if(wins, &rivals[i], &self);
    }
    store_node(at, KS_NODE_PLANES, &self);
}

KS_CPU_KERNEL(flow_choose)
{
    for_each_vector(job, choose, 50);
}
