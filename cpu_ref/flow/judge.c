/* Each node's confidence: see flow.h, and docs/flow.md for the tests. */
#include "cpu_ref/flow/nodes.h"
#include "cpu_ref/register/result.h"

enum {
    NODES,
    CELLS
};

KS_INLINE vf32 load_plane(place at, int port, int across, int down, int plane)
{
    const int planes = port == NODES ? KS_NODE_JUDGED_PLANES : KS_CELL_JUDGED_PLANES;
    return vf32_load(plane_of(&at.job->inputs[port], planes, at.row + down, plane) + at.column +
                     across);
}

static void judge(place at)
{
    const ks_flow_params *params = at.params;
    const ks_image *nodes = &at.job->inputs[NODES];
    const node self = load_node(at, nodes, KS_NODE_JUDGED_PLANES, 0, 0);
    const int apart = (int)(params->radius / (float)params->grid.cell + 0.5f);
    const float tolerance = 1 + T(TOL,0.05) * params->radius;
    vf32 evidence = {0}, allies = {0}, unique = {0};
    vf32 error = {0}, energy = {0};
    for (int k = 0; k < 9; k++) {
        const int across = k % 3 - 1;
        const int down = k / 3 - 1;
        if (has_row(at, apart * down)) {
            const node other =
                load_node(at, nodes, KS_NODE_JUDGED_PLANES, apart * across, apart * down);
            const vi32 agrees = (squared_distance(&self, &other) < tolerance * tolerance) & (other.of[KS_NODE_QUALITY] > 0);
            evidence += only_if(agrees, load_plane(at, NODES, apart * across, apart * down, KS_NODE_EVIDENCE));
            unique += only_if(agrees, other.of[KS_NODE_UNIQUE]);
            allies += only_if(agrees, vf32_splat(1));
        }
        if (has_row(at, down)) {
            const float weight = (float)((2 - abs(across)) * (2 - abs(down)));
            error += weight * load_plane(at, CELLS, across, down, KS_CELL_ERROR);
            energy += weight * load_plane(at, CELLS, across, down, KS_CELL_ENERGY);
        }
    }
    const vf32 tests[] = {
        load_plane(at, NODES, 0, 0, KS_NODE_EVIDENCE) / T(OWN,2),
        evidence / (T(ALL,6) * vf32_sqrt(at_least(allies, 4))),
        KS_MOST_UNCERTAINTY / at_least(load_plane(at, NODES, 0, 0, KS_NODE_UNCERTAINTY), TINY),
        (1 - T(LOC,0.4) * self.of[KS_NODE_QUALITY]) * energy / at_least(error, TINY),
    };
    vf32 margin = vf32_splat(100);
    UNROLLED for (int i = 0; i < KS_COUNT(tests); i++)
        margin = vf32_min(margin, tests[i]);
    const vf32 furthest = vf32_max(vf32_abs(self.of[KS_NODE_U] - params->start[0]),
                                   vf32_abs(self.of[KS_NODE_V] - params->start[1]));
    margin = only_if((furthest <= params->reach) & (unique > -T(UNI,0.5) * allies), margin);
    store_plane(at, 1, 0, margin * margin / (1 + margin * margin));
}

KS_CPU_KERNEL(flow_judge)
{
    for_each_vector(job, judge, 10);
}
