/* A vector holds neighbouring nodes of one row, so these kernels read as their shaders do. */
#ifndef KS_CPU_REF_FLOW_NODES_H
#define KS_CPU_REF_FLOW_NODES_H

#include "cpu_ref/flow/flow.h"
#include "cpu_ref/simd.h"

#define UNROLLED _Pragma("GCC unroll 16")
#define TINY 1e-12f

/* The cells that a vector holds. */
typedef struct place {
    const ks_job *job;
    const ks_flow_params *params;
    ks_image result; /* a copy, which no store can be taken to change */
    int cell, column, row;
    vi32 in_grid;
} place;

typedef struct node {
    vf32 of[KS_NODE_PLANES];
} node;

KS_INLINE vf32 only_if(vi32 condition, vf32 value)
{
    return (vf32)((vi32)value & condition);
}

KS_INLINE vf32 at_least(vf32 value, float least)
{
    return vf32_max(value, vf32_splat(least));
}

KS_INLINE void add_to(vf32 *sum, vf32 weight, vf32 value)
{
    *sum = vf32_fma(weight, value, *sum);
}

KS_INLINE float *plane_of(const ks_image *buffer, int planes, int row, int plane)
{
    return (float *)buffer->data + ((ptrdiff_t)row * planes + plane) * buffer->shape.width +
           KS_FLOW_PAD;
}

/* Lanes beyond the grid get zeros. */
KS_INLINE void store_plane(place at, int planes, int plane, vf32 value)
{
    vf32_store(plane_of(&at.result, planes, at.row, plane) + at.column, only_if(at.in_grid, value));
}

/* The same motion, as a node this far off would have it. */
KS_INLINE node moved(node self, float x, float y)
{
    self.of[KS_NODE_U] += self.of[KS_NODE_UX] * x + self.of[KS_NODE_UY] * y;
    self.of[KS_NODE_V] += self.of[KS_NODE_VX] * x + self.of[KS_NODE_VY] * y;
    return self;
}

/* The motion that the node `across` and `down` from here proposes for here. */
KS_INLINE node load_node(place at, const ks_image *nodes, int planes, int across, int down)
{
    node self;
    UNROLLED for (int i = 0; i < KS_NODE_PLANES; i++) self.of[i] =
        vf32_load(plane_of(nodes, planes, at.row + down, i) + at.column + across);
    const int cell = at.params->grid.cell;
    return across || down ? moved(self, (float)(-across * cell), (float)(-down * cell)) : self;
}

KS_INLINE void store_node(place at, int planes, const node *self)
{
    UNROLLED for (int i = 0; i < KS_NODE_PLANES; i++) store_plane(at, planes, i, self->of[i]);
}

KS_INLINE void take_if(vi32 condition, const node *other, node *self)
{
    UNROLLED for (int i = 0; i < KS_NODE_PLANES; i++) self->of[i] =
        vf32_select(condition, other->of[i], self->of[i]);
}

KS_INLINE vf32 squared_distance(const node *a, const node *b)
{
    const vf32 x = a->of[KS_NODE_U] - b->of[KS_NODE_U];
    const vf32 y = a->of[KS_NODE_V] - b->of[KS_NODE_V];
    return x * x + y * y;
}

/* Of two nodes that are this far apart. */
KS_INLINE vi32 agree(const node *a, const node *b, float distance)
{
    const float tolerance = 1 + 0.05f * distance;
    return squared_distance(a, b) < tolerance * tolerance;
}

KS_INLINE vf32 confidence_of(vf32 margin)
{
    return margin * margin / (1 + margin * margin);
}

KS_INLINE bool has_row(place at, int down)
{
    return at.row + down >= 0 && at.row + down < at.params->grid.rows;
}

KS_INLINE vf32 load_or_zero(place at, const ks_image *buffer, int planes, int across, int down,
                            int plane)
{
    return has_row(at, down)
               ? vf32_load(plane_of(buffer, planes, at.row + down, plane) + at.column + across)
               : (vf32){0};
}

/* Of judged nodes, each in its own column and row. */
KS_INLINE vf32 gather_plane(const ks_image *nodes, const vi32 cell[2], int plane)
{
    vf32 pair[2];
    vf32_gather_pairs(plane_of(nodes, 0, 0, plane),
                      cell[1] * (KS_NODE_JUDGED_PLANES * nodes->shape.width) + cell[0], pair);
    return pair[0];
}

/* The index in a level's plane of each square's corner, and which squares lie in the plane. */
KS_INLINE vi32 locate(const ks_image *plane, vi32 x, vi32 y, int32_t index[LANES32])
{
    const vu32 column = (vu32)(x + KS_FLOW_MARGIN);
    const vu32 row = (vu32)(y + KS_FLOW_MARGIN);
    const vi32 inside = (column <= (unsigned)(plane->shape.width - KS_FLOW_MARGIN)) &
                        (row <= (unsigned)(plane->shape.height - KS_FLOW_MARGIN));
    vi32_store(index, (vi32)(row * (unsigned)(plane->stride / sizeof(float)) + column) & inside);
    __asm__("" : "+m"(*(int32_t(*)[LANES32])index)); /* loads beat taking lanes from a register */
    return inside;
}

static inline void clear_margins(const ks_image *buffer, int columns)
{
    const int pitch = buffer->shape.width;
    const int end = KS_FLOW_PAD + columns;
    for (int y = 0; y < buffer->shape.height; y++) {
        float *row = ks_image_row(buffer, y);
        memset(row, 0, sizeof(float[KS_FLOW_PAD]));
        if (end < pitch)
            memset(row + end, 0, sizeof(float) * (pitch - end));
    }
}

/* The body of a kernel whose output is a grid, and which takes this long for each cell. */
KS_INLINE void for_each_vector(ks_job *job, void (*compute)(place at), double nanoseconds)
{
    if (job->planning)
        return;
    const ks_flow_params *params = job->params;
    const ks_flow_grid grid = params->grid;
    clear_margins(&job->outputs[0], grid.columns);
#pragma omp parallel for num_threads(ks_job_threads(job, nanoseconds *grid.columns *grid.rows))
    for (int row = 0; row < grid.rows; row++)
        for (int column = 0; column < grid.columns; column += LANES32)
            compute((place){job, params, job->outputs[0], grid.cell, column, row,
                            vi32_iota() < grid.columns - column});
}

#endif
