/* The tests that need the verdicts of other nodes: see flow.h. A window may owe its motion to an
 * outline that lies to one side of the node, and the rays find no witness on the other. */
#include "cpu_ref/flow/nodes.h"

#define REACH 0.6f          /* of a ray, over the window's radius */
#define RIVAL_QUALITY 0.75f /* of a node that takes another's place */

KS_INLINE vf32 load_plane(place at, int across, int down, int plane)
{
    return load_or_zero(at, &at.job->inputs[0], KS_NODE_JUDGED_PLANES, across, down, plane);
}

/* Two points that land on one place cannot both be seen there. The only other one that can is that
 * which the other motion would take there. */
KS_INLINE vi32 collides(place at, const node *self, const node *other)
{
    const ks_image *nodes = &at.job->inputs[0];
    const vi32 own[] = {vi32_iota() + at.column, vi32_splat(at.row)};
    const int last[] = {at.params->grid.columns - 1, at.params->grid.rows - 1};
    vi32 rival[2];
    for (int axis = 0; axis < 2; axis++) {
        const vf32 cells = (self->of[axis] - other->of[axis]) / (float)at.cell;
        rival[axis] =
            vf32_round(vf32_clamp(vf32_from_i32(own[axis]) + cells, 0, (float)last[axis]));
    }
    vf32 apart = {0};
    vf32 gap = {0};
    for (int axis = 0; axis < 2; axis++) {
        const vf32 lead = gather_plane(nodes, rival, KS_NODE_U + axis) - self->of[axis];
        const vf32 left = lead + vf32_from_i32((rival[axis] - own[axis]) * at.cell);
        add_to(&apart, lead, lead);
        add_to(&gap, left, left);
    }
    return (apart > KS_FLOW_BREAK * KS_FLOW_BREAK) & (gap < (float)(at.cell * at.cell)) &
           (gather_plane(nodes, rival, KS_NODE_QUALITY) > RIVAL_QUALITY);
}

/* Whether the first witness along a ray agrees. Where the pixels end first, the node itself must be
 * one. Only the lanes that are `open` look. */
KS_INLINE vi32 is_backed(place at, const node *self, int x, int y, vi32 open, vi32 *is_hidden)
{
    const vi32 is_witness = load_plane(at, 0, 0, KS_NODE_ROLE) == KS_FLOW_WITNESS;
    const int steps = (int)(REACH * at.params->radius / (float)at.cell + 0.5f);
    vi32 backed = {0};
    for (int i = 1; i <= steps && vi32_bits(open); i++) {
        const vf32 role = load_plane(at, i * x, i * y, KS_NODE_ROLE);
        const vi32 meets = open & (role == KS_FLOW_WITNESS);
        backed |= open & (role == KS_FLOW_EMPTY) & is_witness;
        open &= role == KS_FLOW_BYSTANDER;
        if (!vi32_bits(meets))
            continue;
        const node other = load_node(at, &at.job->inputs[0], KS_NODE_JUDGED_PLANES, i * x, i * y);
        const vi32 agrees = agree(self, &other, (float)(i * at.cell));
        backed |= meets & agrees;
        if (vi32_bits(meets & ~agrees))
            *is_hidden |= meets & ~agrees & collides(at, self, &other);
    }
    return backed;
}

static void confirm(place at)
{
    const node self = load_node(at, &at.job->inputs[0], KS_NODE_JUDGED_PLANES, 0, 0);
    const vi32 open = at.in_grid & (load_plane(at, 0, 0, KS_NODE_ENCLOSED) == 0);
    vi32 is_hidden = {0};
    vf32 backing = {0};
    for (int k = 0; k < 9; k++)
        backing +=
            only_if(is_backed(at, &self, k % 3 - 1, k / 3 - 1, open, &is_hidden), vf32_splat(1));
    const vf32 margin = only_if(~is_hidden, backing / at_least(9 - backing, 1));
    const vf32 most = vf32_select(open, confidence_of(margin), vf32_splat(1));
    for (int i = 0; i < KS_NODE_JUDGED_PLANES; i++) {
        const vf32 value = load_plane(at, 0, 0, i);
        store_plane(at, KS_NODE_JUDGED_PLANES, i,
                    i == KS_NODE_CONFIDENCE ? vf32_min(value, most) : value);
    }
}

KS_CPU_KERNEL(flow_confirm)
{
    for_each_vector(job, confirm, 10);
}
