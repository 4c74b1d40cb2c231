/* The kernels of a displacement field, and the data that they share.
 *
 * A level of the pyramid is cut into square cells. The node in the middle of each has an affine
 * motion: the reference's point p lies at p + (u, v) + [ux uy; vx vy] (p - node) in the moving
 * image. A round of Gauss-Newton has two steps. `measure` warps each cell by its own node and sums
 * its normal equations, and `fit` solves those of the cells in each node's window. So windows
 * overlap and deform, but a pixel is interpolated only once a round.
 *
 * Images are interpolated by the cubic O-MOMS (Blu, Thevenaz and Unser, "MOMS: maximal-order
 * interpolation of minimal support"). Instead of sharpening the moving image to its coefficients,
 * the reference is blurred by the same kernel, [4 13 4] / 21.
 *
 * shaders/flow/flow.glsl has the same names. */
#ifndef KS_CPU_REF_FLOW_FLOW_H
#define KS_CPU_REF_FLOW_FLOW_H

#include "cpu_ref/job.h"

/* A grid's buffer has a row of floats for each plane of each row of cells, and a last row. Each
 * starts with KS_FLOW_PAD zeros, so that the CPU reads zeros beside the grid. */
typedef struct ks_flow_grid {
    int columns, rows;
    int cell; /* its side: 4, 8 or 16 */
} ks_flow_grid;

enum {
    KS_FLOW_PAD = 16,
    KS_FLOW_MARGIN = 8,       /* of missing pixels around a level's plane */
    KS_FLOW_BLOCK = 4,        /* pixels a side that are interpolated together */
    KS_FLOW_BLUR_RADIUS = 6,  /* of the local mean and contrast */
    KS_FLOW_SEARCH_SIDE = 12, /* of the square that a search compares */
    KS_FLOW_SEARCH_SPAN = 16, /* shifts along each axis */
};

static inline int ks_flow_pitch(ks_flow_grid grid)
{
    return KS_FLOW_PAD + (int)ks_round_up(grid.columns, KS_FLOW_PAD);
}

/* The planes of nodes. */
enum {
    KS_NODE_U,
    KS_NODE_V,
    KS_NODE_UX,
    KS_NODE_UY,
    KS_NODE_VX,
    KS_NODE_VY,
    KS_NODE_QUALITY, /* the correlation of its window; less if few cells move with it */
    KS_NODE_MISFIT,  /* the usual squared residual of a pixel there */
    KS_NODE_GAIN,    /* by how much noise in the reference's gradient shortens a step */
    /* From the first search that could tell: 1 if it had no rival, and -1 if it had. A rival on a
     * ridge gives -0.5, which a finer search may overrule. */
    KS_NODE_UNIQUE,
    KS_NODE_SHRINK, /* the whole window's area over that of its own */
    KS_NODE_PLANES,
    /* The last fit adds: */
    KS_NODE_UNCERTAINTY = KS_NODE_PLANES,
    KS_NODE_BEND_X, /* the error that a second derivative of 1 along that axis gives the fit */
    KS_NODE_BEND_Y,
    KS_NODE_EVIDENCE, /* deviations above chance, of the shared detail in its weakest direction */
    KS_NODE_JUDGED_PLANES,
    /* `judge` replaces the last three: */
    KS_NODE_ENCLOSED = KS_NODE_BEND_X, /* 1 if all the windows around it agree with it */
    KS_NODE_ROLE,
    KS_NODE_CONFIDENCE,
};

/* Roles. A witness is known, and its own cell shows its motion. */
#define KS_FLOW_EMPTY 0.0f /* it has no pixels, or lies outside the grid */
#define KS_FLOW_BYSTANDER 1.0f
#define KS_FLOW_WITNESS 2.0f

/* A pixel's side is 0, or the number from 1 of a node in the square around its own. */
enum {
    KS_FLOW_SIDE_SPAN = 5,
    KS_FLOW_OWN_SIDE = KS_FLOW_SIDE_SPAN * KS_FLOW_SIDE_SPAN / 2 + 1,
};

/* The planes of cells: sums over their pixels. R and g are the reference and its gradient, M and m
 * those of the warped moving image, and r = M - R. */
enum {
    KS_CELL_HXX, /* g g' */
    KS_CELL_HXY,
    KS_CELL_HYY,
    KS_CELL_BX, /* g r */
    KS_CELL_BY,
    KS_CELL_ERROR,  /* r r */
    KS_CELL_ENERGY, /* R R + M M */
    KS_CELL_COUNT,
    KS_CELL_PLANES,
    /* The last round adds: */
    KS_CELL_JXX = KS_CELL_PLANES, /* (g m' + m g') / 2 */
    KS_CELL_JXY,
    KS_CELL_JYY,
    KS_CELL_SLOPE, /* m' m */
    KS_CELL_JUDGED_PLANES,
};

/* The reference is a grid too, with the planes R, gx and gy for each pixel of a cell, row by row.
 * R is 0 where it is missing. */
static inline int ks_flow_reference_planes(ks_flow_grid grid)
{
    return 3 * grid.cell * grid.cell;
}

/* Distances are in pixels of the level. */
#define KS_FLOW_GENTLE 0.25f      /* a slope up to which a block is shifted as one */
#define KS_FLOW_STEEPEST 1.5f     /* of any motion */
#define KS_FLOW_OTHER_MOTION 2.0f /* a cell that moves this differently is no part of a window */
#define KS_FLOW_BREAK 3.0f        /* between the motions of its two sides, at least */

/* filter: (source, mask?) -> plane. Missing pixels are NaN, and have no weight in a blur. */
typedef enum ks_flow_filter {
    KS_FLOW_HALVE,  /* blurred by [1 5 10 10 5 1], at every second pixel */
    KS_FLOW_CENTRE, /* less its blur by the parabola 1 - (x / 7)^2 */
    KS_FLOW_SCALE,  /* divided by the root of that blur of its square; with the margin */
} ks_flow_filter;

/* Those of all the other kernels. */
typedef struct ks_flow_params {
    ks_flow_grid grid;
    float start[2], reach; /* motions lie within `reach` of `start`, in x and in y */
    bool is_smooth;        /* the field has no breaks or sharp bends to look for */
    float most_shrink;
    /* inherit: (coarse?) -> nodes. The motion of the nearest coarse node, or else `start`. */
    ks_flow_grid coarse;
    float first_misfit;
    /* search: (reference plane, moving, nodes) -> nodes. Each block of `stride` nodes a side tries
     * the whole shifts around its motion, and takes the one that correlates best. Where the
     * motion has little quality, every second block looks around `start` instead.
     * choose: (reference, moving, nodes, found?) -> nodes. Each node takes the motion that fits the
     * pixels around it best: its own, what was found, or that of a neighbour `stride` away.
     * Without `found`, it also tries the curve that joins two such neighbours. */
    int stride;
    int aside[2]; /* added to the middle of a search */
    /* measure: (reference, moving, nodes) -> cells.
     * fit: (nodes, cells) -> nodes. A cell at the distance d weighs 1 - (d / radius)^2: less if it
     * fits worse than is usual, and nothing if its own motion is another. A node's radius
     * shrinks while its cells fit their own motions clearly better than they fit the node's. */
    float radius;
    bool is_last;
    /* judge: (nodes, cells) -> nodes, with their confidence, and without the bias that a curved
     * field gives a window.
     * confirm: (nodes) -> nodes. One that is not enclosed needs witnesses that agree in five of
     * nine directions, of which one is its own place, and no other point may land where it does.
     * divide: (reference, moving, nodes) -> the side of each pixel of a cell, if that is a block.
     * sample: (nodes, reference plane, sides?) -> vectors, confidence?, uncertainty?, strain?.
     * Pixel i of these is the point corner + step i. Its vector is multiplied by `to_output`. */
    float min_confidence;
    int corner[2], step;
    float to_output[2][3];
    bool finite_strain;
} ks_flow_params;

KS_CPU_DECLARE(flow_filter);
KS_CPU_DECLARE(flow_describe); /* (reference plane) -> reference */
KS_CPU_DECLARE(flow_inherit);
KS_CPU_DECLARE(flow_search);
KS_CPU_DECLARE(flow_choose);
KS_CPU_DECLARE(flow_measure);
KS_CPU_DECLARE(flow_fit);
KS_CPU_DECLARE(flow_judge);
KS_CPU_DECLARE(flow_confirm);
KS_CPU_DECLARE(flow_divide);
KS_CPU_DECLARE(flow_sample);

#endif
