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

/* A window averages the field, so it is off by its second moment times half the Laplacian. That is
 * taken out as far as it stands above the noise. Returns the square of what may be left. */
KS_INLINE vf32 straighten(place at, node *self, vf32 noise)
{
    const float radius = at.params->radius;
    const int apart = ks_max((int)(T(APART,0.8) * radius / (float)at.cell + 0.5f), 1);
    const float factor = T(CURV,1) * (radius * radius - (float)(at.cell * at.cell)) / (float)(24 * apart * at.cell);
    vf32 bias[2] = {0};
    for (int axis = 0; axis < 2; axis++) {
        if (!has_row(at, -axis * apart) || !has_row(at, axis * apart))
            continue;
        node sides[2];
        vi32 agree = at.in_grid;
        for (int i = 0; i < 2; i++) {
            const int offset = i ? apart : -apart;
            sides[i] = load_node(at, &at.job->inputs[NODES], KS_NODE_JUDGED_PLANES, !axis * offset, axis * offset);
            agree &= (squared_distance(self, &sides[i]) < T(AGR,4)) & (sides[i].of[KS_NODE_QUALITY] > 0.5f * self->of[KS_NODE_QUALITY]);
        }
        for (int k = 0; k < 2; k++)
            bias[k] += only_if(agree, factor * (sides[1].of[KS_NODE_UX + 2 * k + axis] - sides[0].of[KS_NODE_UX + 2 * k + axis]));
    }
    const vf32 square = at_least(bias[0] * bias[0] + bias[1] * bias[1], TINY);
    const vf32 share = at_least(1 - T(SHR,1) * noise * noise / square, 0);
    for (int k = 0; k < 2; k++)
        self->of[KS_NODE_U + k] -= share * bias[k];
    return T(LEFT,0.1) * share * square;
}

static void judge(place at)
{
    const ks_flow_params *params = at.params;
    const ks_image *nodes = &at.job->inputs[NODES];
    node self = load_node(at, nodes, KS_NODE_JUDGED_PLANES, 0, 0);
    const int apart = (int)(params->radius / (float)params->grid.cell + 0.5f);
    const float tolerance = 1 + T(TOL,0.05) * params->radius;
    vf32 evidence = {0}, allies = {0}, unique = {0};
    vi32 is_enclosed = at.in_grid;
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
 is_enclosed &= (other.of[KS_NODE_MISFIT] == 0) | (agrees & (load_plane(at, NODES, apart * across, apart * down, KS_NODE_EVIDENCE) > T(OWN,2)));
        }
        if (has_row(at, down)) {
            const float weight = (float)((2 - abs(across)) * (2 - abs(down)));
            error += weight * load_plane(at, CELLS, across, down, KS_CELL_ERROR);
            energy += weight * load_plane(at, CELLS, across, down, KS_CELL_ENERGY);
        }
    }
    const vf32 noise = load_plane(at, NODES, 0, 0, KS_NODE_UNCERTAINTY);
    const vf32 uncertainty = vf32_sqrt(noise * noise + straighten(at, &self, noise));
    const vf32 tests[] = {
        load_plane(at, NODES, 0, 0, KS_NODE_EVIDENCE) / T(OWN,2),
        evidence / (T(ALL,9) * vf32_sqrt(at_least(allies, 4))),
        KS_MOST_UNCERTAINTY / at_least(uncertainty, TINY),
        vf32_select(is_enclosed, vf32_splat(100), vf32_clamp(T(LOC,0.15) + T(LM,3) * self.of[KS_NODE_MISFIT], 0, T(LMAX,0.7)) * energy / at_least(error, TINY)),
    };
    vf32 margin = vf32_splat(100);
    UNROLLED for (int i = 0; i < KS_COUNT(tests); i++)
        margin = vf32_min(margin, tests[i]);
    const vf32 furthest = vf32_max(vf32_abs(self.of[KS_NODE_U] - params->start[0]),
                                   vf32_abs(self.of[KS_NODE_V] - params->start[1]));
    margin = only_if((furthest <= params->reach) & (unique > -T(UNI,0.1) * allies), margin);
    store_node(at, KS_NODE_JUDGED_PLANES, &self);
    store_plane(at, KS_NODE_JUDGED_PLANES, KS_NODE_UNCERTAINTY, uncertainty);
    store_plane(at, KS_NODE_JUDGED_PLANES, KS_NODE_CONFIDENCE, margin * margin / (1 + margin * margin));
}

KS_CPU_KERNEL(flow_judge)
{
    for_each_vector(job, judge, 10);
}
