/* A step of Gauss-Newton for each node's window: see flow.h. The unknowns are u, v, and their
 * slopes in x and then in y, with positions in units of the radius. */
#include "cpu_ref/flow/nodes.h"

enum {
    NODES,
    CELLS
};

/* Of the terms 1, x and y, the products of two. */
enum {
    ONE,
    X,
    Y,
    XX,
    XY,
    YY,
    PRODUCTS
};

#define OUTLIER 2.0f           /* a cell with this many times the usual misfit weighs half */
#define DAMPING 0.005f         /* as a share of the window's detail */
#define NOISE_IN_GRADIENT 1.1f /* of white noise, over its squared residual */
#define MOST_GAIN 2.5f
#define FULL_SUPPORT 0.4f      /* the share of a window that gives its quality in full */
#define OVERLAP_OF_NOISE 1.45f /* blurring makes neighbouring cells err alike */
#define LEAK 0.04f             /* pixels */

/* What a window's motion may add to its cells' errors: a share of those, and of their detail. */
#define SPARE_ERROR 0.07f
#define SPARE_DETAIL 0.005f

/* A sensor's pattern has a gradient of 1.1 times its energy, and sharp particles 0.65 times. */
#define WHITE 0.9f
#define NOISE_OF_SENSOR 0.04f /* the least, as a share of the energy */

typedef struct sums {
    vf32 h[PRODUCTS][3], b[3][2];
    vf32 error, count;               /* with the robust weights */
    vf32 all_error, energy, support; /* without them */
    vf32 own_error;                  /* likewise, with each cell at its own motion */
    /* Of the last fit. */
    vf32 scatter[3], j[3];                    /* with the robust weights */
    vf32 all_h[3], all_j[3], slope, h_square; /* without them */
} sums;

KS_INLINE void add_evidence(sums *all, const vf32 cell[], const vf32 pull[2], vf32 weight,
                            vf32 robust)
{
    UNROLLED for (int k = 0; k < 3; k++)
    {
        add_to(&all->scatter[k], pull[k / 2], pull[(k + 1) / 2]);
        add_to(&all->j[k], robust, cell[KS_CELL_JXX + k]);
        add_to(&all->all_j[k], weight, cell[KS_CELL_JXX + k]);
        add_to(&all->all_h[k], weight, cell[KS_CELL_HXX + k]);
    }
    add_to(&all->slope, weight, cell[KS_CELL_SLOPE]);
    const vf32 detail = weight * (cell[KS_CELL_HXX] + cell[KS_CELL_HYY]);
    add_to(&all->h_square, detail, detail);
}

/* The sums of one row of cells, by the powers of x. */
typedef struct row_sums {
    vf32 h[3][3], b[2][2];
} row_sums;

/* A cell is linearised about its own motion, which is `d` short of the node's there. It is judged
 * by how it fits both. */
KS_INLINE void add_cell(const node *self, const vf32 cell[], const vf32 d[2], float x, vf32 taper,
                        bool is_last, row_sums *row, sums *all)
{
    vf32 slope[2];
    vf32 pull[2];
    vf32 error = cell[KS_CELL_ERROR];
    UNROLLED for (int k = 0; k < 2; k++)
    {
        slope[k] = vf32_fma(cell[KS_CELL_HXX + k], d[0], cell[KS_CELL_HXY + k] * d[1]);
        add_to(&error, d[k], vf32_fma(vf32_splat(2), cell[KS_CELL_BX + k], slope[k]));
    }
    const vf32 apart =
        vf32_fma(d[0], d[0], d[1] * d[1]) / (KS_FLOW_OTHER_MOTION * KS_FLOW_OTHER_MOTION);
    const vf32 weight = taper * at_least(1 - apart, 0);
    const vf32 misfit = 0.5f * (error + cell[KS_CELL_ERROR]);
    const vf32 usual =
        vf32_fma(OUTLIER * self->of[KS_NODE_MISFIT], cell[KS_CELL_COUNT], vf32_splat(1e-6f));
    const vf32 robust = weight * (usual * usual) / vf32_fma(misfit, misfit, usual * usual);
    UNROLLED for (int k = 0; k < 3; k++)
    {
        const vf32 term = robust * cell[KS_CELL_HXX + k];
        row->h[0][k] += term;
        add_to(&row->h[1][k], vf32_splat(x), term);
        add_to(&row->h[2][k], vf32_splat(x * x), term);
    }
    UNROLLED for (int k = 0; k < 2; k++)
    {
        pull[k] = robust * vf32_fma(self->of[KS_NODE_GAIN], cell[KS_CELL_BX + k], slope[k]);
        row->b[0][k] += pull[k];
        add_to(&row->b[1][k], vf32_splat(x), pull[k]);
    }
    add_to(&all->error, robust, error);
    add_to(&all->count, robust, cell[KS_CELL_COUNT]);
    add_to(&all->all_error, weight, error);
    add_to(&all->own_error, weight, cell[KS_CELL_ERROR]);
    add_to(&all->energy, weight, cell[KS_CELL_ENERGY]);
    add_to(&all->support, weight, cell[KS_CELL_COUNT]);
    if (is_last)
        add_evidence(all, cell, pull, weight, robust);
}

KS_INLINE void add_row(place at, const node *self, int down, bool is_last, sums *all)
{
    const int planes = is_last ? KS_CELL_JUDGED_PLANES : KS_CELL_PLANES;
    const float side = (float)at.cell / at.params->radius;
    const float y = (float)down * side;
    const int reach = (int)(sqrtf(fmaxf(1 - y * y, 0)) / side);
    const ptrdiff_t pitch = at.result.shape.width;
    const float *cells = plane_of(&at.job->inputs[CELLS], planes, at.row + down, 0) + at.column;
    const float *nodes =
        plane_of(&at.job->inputs[NODES], KS_NODE_PLANES, at.row + down, 0) + at.column;
    row_sums row = {0};
    for (int across = -reach; across <= reach; across++) {
        const float x = (float)across * side;
        vf32 cell[KS_CELL_JUDGED_PLANES];
        UNROLLED for (int k = 0; k < planes; k++) cell[k] =
            vf32_load_once(cells + k * pitch + across);
        const node there = moved(*self, (float)(across * at.cell), (float)(down * at.cell));
        const vf32 d[] = {there.of[KS_NODE_U] - vf32_load(nodes + across),
                          there.of[KS_NODE_V] - vf32_load(nodes + pitch + across)};
        const vf32 taper = at_least(1 - (x * x + y * y) * self->of[KS_NODE_SHRINK], 0);
        add_cell(self, cell, d, x, taper, is_last, &row, all);
    }
    UNROLLED for (int k = 0; k < 3; k++)
    {
        const vf32 products[] = {row.h[0][k], row.h[1][k],     y * row.h[0][k],
                                 row.h[2][k], y * row.h[1][k], y * y * row.h[0][k]};
        UNROLLED for (int i = 0; i < PRODUCTS; i++) all->h[i][k] += products[i];
    }
    UNROLLED for (int k = 0; k < 2; k++)
    {
        all->b[ONE][k] += row.b[0][k];
        all->b[X][k] += row.b[1][k];
        all->b[Y][k] += y * row.b[0][k];
    }
}

/* Damped, so that what the window does not show stays as it is. `kept` gets the matrix of the shift
 * once the slopes are eliminated. */
KS_INLINE void solve(const sums *all, vf32 step[6], vf32 kept[3])
{
    static const int product[3][3] = {{ONE, X, Y}, {X, XX, XY}, {Y, XY, YY}};
    const vf32 damping = DAMPING * (all->h[ONE][0] + all->h[ONE][2]) + 0.05f;
    vf32 a[6][6];
    UNROLLED for (int i = 0; i < 6; i++)
    {
        UNROLLED for (int j = 0; j <= i; j++) a[i][j] =
            all->h[product[i / 2][j / 2]][i % 2 + j % 2];
        a[i][i] += damping;
        step[i] = -all->b[i / 2][i % 2];
    }
    UNROLLED for (int pivot = 5; pivot >= 0; pivot--)
    {
        if (pivot == 1)
            memcpy(kept, (vf32[]){a[0][0], a[1][0], a[1][1]}, sizeof(vf32[3]));
        a[pivot][pivot] = 1 / a[pivot][pivot];
        UNROLLED for (int i = 0; i < pivot; i++)
        {
            const vf32 factor = -a[pivot][i] * a[pivot][pivot];
            UNROLLED for (int j = 0; j <= i; j++) add_to(&a[i][j], factor, a[pivot][j]);
            add_to(&step[i], factor, step[pivot]);
        }
    }
    UNROLLED for (int i = 0; i < 6; i++)
    {
        UNROLLED for (int j = 0; j < i; j++) add_to(&step[i], -a[i][j], step[j]);
        step[i] *= a[i][i];
    }
}

/* Symmetric matrices are xx, xy and yy. */
KS_INLINE vf32 determinant(const vf32 m[3])
{
    return at_least(m[0] * m[2] - m[1] * m[1], TINY);
}

KS_INLINE vf32 trace(const vf32 m[3])
{
    return m[0] + m[2];
}

/* The sandwich estimate, from how the cells' pulls scatter. It is larger for a window whose detail
 * lies to one side, since the slopes then carry the motion to the node. */
KS_INLINE vf32 uncertainty_of(const sums *all, const vf32 kept[3])
{
    const vf32 *j = all->j;
    const vf32 *s = all->scatter;
    const vf32 spread = s[0] * (j[2] * j[2] + j[1] * j[1]) - 2 * s[1] * j[1] * (j[0] + j[2]) +
                        s[2] * (j[0] * j[0] + j[1] * j[1]);
    const vf32 leverage = trace(kept) / determinant(kept) /
                          at_least(trace(all->h[ONE]) / determinant(all->h[ONE]), TINY);
    return OVERLAP_OF_NOISE * vf32_sqrt(at_least(spread, 0) * at_least(leverage, 1)) /
           determinant(j);
}

/* Fisher's z of the gradients' correlation in the direction where that is least. It counts only
 * the cells that have detail, and fewer where the detail is smooth. A floor under that direction's
 * detail keeps the steps of a straight edge from counting. */
KS_INLINE vf32 evidence_of(const sums *all, int cell)
{
    const vf32 detail = at_least(trace(all->all_h), TINY);
    const vf32 h[] = {all->all_h[0] + 0.02f * detail, all->all_h[1],
                      all->all_h[2] + 0.02f * detail};
    const vf32 *j = all->all_j;
    const vf32 mean = (0.5f * (h[0] * j[2] + h[2] * j[0]) - h[1] * j[1]) / determinant(h);
    const vf32 product = (j[0] * j[2] - j[1] * j[1]) / determinant(h);
    const vf32 least = mean - vf32_sqrt(at_least(mean * mean - product, 0));
    const vf32 correlation =
        vf32_clamp(least * vf32_sqrt(detail / at_least(all->slope, TINY)), 0, 0.97f);
    const vf32 cells = detail * detail / at_least(all->h_square, TINY);
    const vf32 per_cell = (float)(cell * cell) * 0.5f * detail / at_least(all->energy, TINY);
    const vf32 samples = cells * per_cell - 4;
    return (float)(M_LN2 / 2) * vf32_log2((1 + correlation) / (1 - correlation)) *
           vf32_sqrt(at_least(samples, 0));
}

/* What has passed through a lens is alike in neighbouring pixels, and a sensor's pattern is not. */
KS_INLINE vi32 is_fixed_pattern(place at, const node *self, const sums *all)
{
    const node rest = {{vf32_splat(at.params->start[0]), vf32_splat(at.params->start[1])}};
    const vf32 shared = 0.5f * (all->energy - all->all_error);
    return (squared_distance(self, &rest) < 0.25f) &
           (all->all_error > NOISE_OF_SENSOR * all->energy) &
           (vf32_max(all->all_j[0], all->all_j[2]) > WHITE * shared);
}

/* A fit that still moved the node far has not finished moving it. Where the detail runs one way,
 * what the model misses across it leaks into the motion along it, and no scatter shows that. */
KS_INLINE void store_errors(place at, const node *self, const sums *all, const vf32 kept[3],
                            const vf32 step[])
{
    const int planes = KS_NODE_JUDGED_PLANES;
    const float radius = at.params->radius;
    const vf32 noise = uncertainty_of(all, kept) / at_least(self->of[KS_NODE_GAIN], 1);
    const vf32 condition = trace(kept) * trace(kept) / determinant(kept);
    const vf32 variance = noise * noise + LEAK * LEAK * at_least(condition - 12, 0) +
                          0.25f * (step[0] * step[0] + step[1] * step[1]);
    store_plane(at, planes, KS_NODE_UNCERTAINTY, vf32_min(vf32_sqrt(variance), vf32_splat(100)));
    store_plane(at, planes, KS_NODE_EVIDENCE,
                only_if(~is_fixed_pattern(at, self, all), evidence_of(all, at.cell)));
    UNROLLED for (int axis = 0; axis < 2; axis++)
    {
        const vf32 mean = trace(all->h[X + axis]) / at_least(trace(all->h[ONE]), TINY);
        const vf32 square = trace(all->h[XX + 2 * axis]) / at_least(trace(all->h[ONE]), TINY);
        store_plane(at, planes, KS_NODE_BEND_X + axis,
                    radius * radius * (0.5f * square - mean * mean));
    }
}

/* What curvature adds to the error goes with the square of the window's area. */
KS_INLINE vf32 next_shrink(place at, const node *self, const sums *all)
{
    const vf32 spare = SPARE_ERROR * all->own_error + SPARE_DETAIL * trace(all->h[ONE]);
    const vf32 excess = (all->all_error - all->own_error) / at_least(spare, TINY);
    return vf32_clamp(self->of[KS_NODE_SHRINK] * vf32_sqrt(at_least(excess, 0.5f)), 1,
                      at.params->most_shrink);
}

KS_INLINE void fit_windows(place at, bool is_last)
{
    const float radius = at.params->radius;
    const int reach = (int)(radius / (float)at.cell);
    node self = load_node(at, &at.job->inputs[NODES], KS_NODE_PLANES, 0, 0);
    sums all = {0};
    for (int down = -reach; down <= reach; down++)
        if (has_row(at, down))
            add_row(at, &self, down, is_last, &all);
    vf32 step[6];
    vf32 kept[3];
    solve(&all, step, kept);
    if (is_last)
        store_errors(at, &self, &all, kept, step);

    static const int slopes[] = {KS_NODE_UX, KS_NODE_VX, KS_NODE_UY, KS_NODE_VY};
    UNROLLED for (int i = 0; i < 2; i++) self.of[KS_NODE_U + i] += vf32_clamp(step[i], -1, 1);
    UNROLLED for (int i = 0; i < 4; i++) self.of[slopes[i]] =
        vf32_clamp(self.of[slopes[i]] + vf32_clamp(step[2 + i], -1, 1) / radius, -KS_FLOW_STEEPEST,
                   KS_FLOW_STEEPEST);
    const vf32 whole = (float)M_PI / 2 * radius * radius / self.of[KS_NODE_SHRINK];
    self.of[KS_NODE_QUALITY] = vf32_clamp(1 - all.all_error / at_least(all.energy, TINY), 0, 1) *
                               vf32_clamp(all.support / (FULL_SUPPORT * whole), 0, 1);
    self.of[KS_NODE_MISFIT] = vf32_clamp((all.error + 1e-3f) / (all.count + 1e-3f), 1e-5f, 1);
    const vf32 noise = NOISE_IN_GRADIENT * all.error / at_least(trace(all.h[ONE]), TINY);
    self.of[KS_NODE_GAIN] = 1 / vf32_clamp(1 - noise, 1 / MOST_GAIN, 1);
    if (!is_last)
        self.of[KS_NODE_SHRINK] = next_shrink(at, &self, &all);
    store_node(at, is_last ? KS_NODE_JUDGED_PLANES : KS_NODE_PLANES, &self);
}

static void fit(place at)
{
    if (at.params->is_last)
        fit_windows(at, true);
    else
        fit_windows(at, false);
}

KS_CPU_KERNEL(flow_fit)
{
    for_each_vector(job, fit, 30);
}
