/* Each node's confidence: see flow.h, and docs/flow.md for the tests. */
#include "cpu_ref/flow/nodes.h"
#include "cpu_ref/register/result.h"

#include <stdlib.h>

enum {
    NODES,
    CELLS
};

/* Deviations above chance: of a node's window, and of it with the neighbours that agree. */
#define LEAST_EVIDENCE 2.0f
#define LEAST_JOINT_EVIDENCE 7.5f

/* Of the detail that a witness's cell shares in its weakest direction: over what the reference has
 * there, less the noise, and over all that the cell shares. */
#define WITNESS_CORRELATION 0.55f
#define WITNESS_ROUNDNESS 0.05f

KS_INLINE vf32 load_plane(place at, int port, int across, int down, int plane)
{
    const int planes = port == NODES ? KS_NODE_JUDGED_PLANES : KS_CELL_JUDGED_PLANES;
    return load_or_zero(at, &at.job->inputs[port], planes, across, down, plane);
}

KS_INLINE node neighbour(place at, int across, int down)
{
    return load_node(at, &at.job->inputs[NODES], KS_NODE_JUDGED_PLANES, across, down);
}

/* A window averages the field, and so is off where that curves. The neighbours' slopes say by how
 * much, and that is taken out as far as it stands above the noise. Returns the uncertainty. */
KS_INLINE vf32 straighten(place at, node *self)
{
    const int apart = ks_max((int)(0.6f * at.params->radius / (float)at.cell + 0.5f), 1);
    vf32 bias[2] = {0};
    for (int axis = 0; axis < 2; axis++) {
        if (!has_row(at, -axis * apart) || !has_row(at, axis * apart))
            continue;
        const node sides[] = {neighbour(at, (axis - 1) * apart, -axis * apart),
                              neighbour(at, (1 - axis) * apart, axis * apart)};
        vf32 factor =
            load_plane(at, NODES, 0, 0, KS_NODE_BEND_X + axis) / (float)(2 * apart * at.cell);
        for (int i = 0; i < 2; i++)
            factor = only_if((squared_distance(self, &sides[i]) < 9) &
                                 (sides[i].of[KS_NODE_QUALITY] > 0.5f * self->of[KS_NODE_QUALITY]),
                             factor);
        for (int k = 0, slope = KS_NODE_UX + axis; k < 2; k++, slope += 2)
            bias[k] += factor * (sides[1].of[slope] - sides[0].of[slope]);
    }
    const vf32 noise = load_plane(at, NODES, 0, 0, KS_NODE_UNCERTAINTY);
    const vf32 square = at_least(bias[0] * bias[0] + bias[1] * bias[1], TINY);
    const vf32 share = at_least(1 - noise * noise / square, 0);
    for (int k = 0; k < 2; k++)
        self->of[KS_NODE_U + k] -= share * bias[k];
    return vf32_sqrt(noise * noise + 0.1f * share * square);
}

/* The node, and those of the eight around it at some distance that agree with it. */
typedef struct allies {
    vf32 margin, unique; /* by how much their joint evidence is enough */
    vi32 enclose;        /* all that the grid has agree */
    vi32 are_sure;       /* and each has evidence */
} allies;

KS_INLINE allies find_allies(place at, const node *self, float distance)
{
    const int apart = (int)(distance / (float)at.cell + 0.5f);
    allies found = {.enclose = at.in_grid, .are_sure = at.in_grid};
    vf32 count = {0};
    for (int k = 0; k < 9; k++) {
        const int across = apart * (k % 3 - 1);
        const int down = apart * (k / 3 - 1);
        if (!has_row(at, down))
            continue;
        const node other = neighbour(at, across, down);
        const vi32 agrees = agree(self, &other, distance) & (other.of[KS_NODE_QUALITY] > 0);
        const vf32 evidence =
            only_if(agrees, load_plane(at, NODES, across, down, KS_NODE_EVIDENCE));
        count += only_if(agrees, vf32_splat(1));
        found.margin += evidence;
        found.unique += only_if(agrees, other.of[KS_NODE_UNIQUE]);
        found.enclose &= (other.of[KS_NODE_MISFIT] == 0) | agrees;
        found.are_sure &= (other.of[KS_NODE_MISFIT] == 0) | (evidence > LEAST_EVIDENCE);
    }
    found.margin /= LEAST_JOINT_EVIDENCE * vf32_sqrt(at_least(count, 4));
    return found;
}

/* In a margin of shear only near nodes can agree, and their windows are small too. */
KS_INLINE vf32 joint_margin(place at, const node *self, vf32 usual)
{
    vf32 steepness = {0};
    UNROLLED for (int k = KS_NODE_UX; k <= KS_NODE_VY; k++) steepness += vf32_abs(self->of[k]);
    const vi32 is_sheared = (steepness > 0.4f) & (self->of[KS_NODE_SHRINK] > 2.5f);
    return vi32_bits(is_sheared)
               ? vf32_select(is_sheared, find_allies(at, self, 0.35f * at.params->radius).margin,
                             usual)
               : usual;
}

/* By how much the nearest cells fit better than they must. */
KS_INLINE vf32 local_margin(place at, const node *self)
{
    vf32 error = {0};
    vf32 energy = {0};
    for (int k = 0; k < 9; k++) {
        const int across = k % 3 - 1;
        const int down = k / 3 - 1;
        const float weight = (float)((2 - abs(across)) * (2 - abs(down)));
        error += weight * load_plane(at, CELLS, across, down, KS_CELL_ERROR);
        energy += weight * load_plane(at, CELLS, across, down, KS_CELL_ENERGY);
    }
    return vf32_clamp(0.25f + 3 * self->of[KS_NODE_MISFIT], 0, 0.7f) * energy /
           at_least(error, TINY);
}

/* The smaller eigenvalue of the cell's symmetric matrix that starts at this plane. */
KS_INLINE vf32 weakest(place at, int plane)
{
    const vf32 xx = load_plane(at, CELLS, 0, 0, plane);
    const vf32 xy = load_plane(at, CELLS, 0, 0, plane + 1);
    const vf32 yy = load_plane(at, CELLS, 0, 0, plane + 2);
    return 0.5f * (xx + yy) - vf32_sqrt(0.25f * (xx - yy) * (xx - yy) + xy * xy);
}

KS_INLINE vf32 role_of(place at, const node *self, vf32 margin)
{
    const vf32 shared = weakest(at, KS_CELL_JXX);
    const vf32 all =
        load_plane(at, CELLS, 0, 0, KS_CELL_JXX) + load_plane(at, CELLS, 0, 0, KS_CELL_JYY);
    const vi32 is_witness =
        (margin >= 1) & (shared > WITNESS_ROUNDNESS * all) &
        (shared * self->of[KS_NODE_GAIN] > WITNESS_CORRELATION * weakest(at, KS_CELL_HXX));
    return only_if(
        load_plane(at, CELLS, 0, 0, KS_CELL_COUNT) > 0,
        vf32_select(is_witness, vf32_splat(KS_FLOW_WITNESS), vf32_splat(KS_FLOW_BYSTANDER)));
}

static void judge(place at)
{
    const ks_flow_params *params = at.params;
    node self = neighbour(at, 0, 0);
    const allies around = find_allies(at, &self, params->radius);
    const vf32 joint = joint_margin(at, &self, around.margin);
    const vf32 uncertainty = straighten(at, &self);
    const vf32 tests[] = {
        load_plane(at, NODES, 0, 0, KS_NODE_EVIDENCE) / LEAST_EVIDENCE,
        joint,
        KS_MOST_UNCERTAINTY / at_least(uncertainty, TINY),
        vf32_select(around.are_sure, vf32_splat(100), local_margin(at, &self)),
    };
    vf32 margin = vf32_splat(100);
    UNROLLED for (int i = 0; i < KS_COUNT(tests); i++) margin = vf32_min(margin, tests[i]);
    const vf32 furthest = vf32_max(vf32_abs(self.of[KS_NODE_U] - params->start[0]),
                                   vf32_abs(self.of[KS_NODE_V] - params->start[1]));
    margin = only_if((furthest <= params->reach) & (around.unique >= 0), margin);
    store_node(at, KS_NODE_JUDGED_PLANES, &self);
    store_plane(at, KS_NODE_JUDGED_PLANES, KS_NODE_UNCERTAINTY, uncertainty);
    store_plane(at, KS_NODE_JUDGED_PLANES, KS_NODE_ENCLOSED,
                only_if(around.enclose, vf32_splat(1)));
    store_plane(at, KS_NODE_JUDGED_PLANES, KS_NODE_ROLE, role_of(at, &self, margin));
    store_plane(at, KS_NODE_JUDGED_PLANES, KS_NODE_CONFIDENCE, confidence_of(margin));
}

KS_CPU_KERNEL(flow_judge)
{
    for_each_vector(job, judge, 10);
}
