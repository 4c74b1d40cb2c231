/* The kernels that ask what speaks for an estimate. `compare` lays the two planes on each other and
 * sums over small cells. `weigh` counts the features that agree, and fits a homography to what the
 * cells are still apart by: the part that the model has can correct the estimate, and the rest is
 * the model's misfit. `follow` resamples a plane by an estimate. */
#ifndef KS_CPU_REF_REGISTER_EVIDENCE_H
#define KS_CPU_REF_REGISTER_EVIDENCE_H

#include "cpu_ref/register/result.h"

enum {
    KS_SMALL_CELL = 8,
    KS_USUAL_CELL = 16,
    KS_MOST_COMPARED = 32, /* cells along an axis */
    KS_MOST_UNKNOWNS = 8,
};

/* Planes that may be binned, and an estimate that is not: their pixel x lies at
 * enlargement x + origin from the estimate's centre.
 *
 * compare: reference planes, moving planes, estimates -> a ks_cell for each of `cells`
 * follow: moving planes, estimates -> planes like the reference's */
typedef struct ks_compare_params {
    ks_planes reference, moving;
    float enlargement[2], origin[2];
    bool only_shifts;
    int cell[2]; /* powers of two */
    int cells[2];
    int row_step; /* a power of two, from 2 on */
    int inset;    /* the planes' outermost detail is incomplete */
} ks_compare_params;

/* With a and b the two planes, and g and h their gradients, the sums of */
typedef struct ks_cell {
    float samples, aa, bb, ab;
    float xx, xy, yy; /* T = (g h' + h g') / 2 */
    float x, y;       /* (h a - g b) / 2, which is T e if b is a moved by a small e */
} ks_cell;

/* weigh: cells, estimates, optional estimates of a search on followed planes
 *        -> optional estimates, optional results */
typedef struct ks_weigh_params {
    ks_compare_params compared;
    int unknowns;  /* 2 to 4 as in refine.h; 6: an affine map; 8: a homography */
    bool finishes; /* the estimate. If blocks will, it is corrected only if it is unsettled and the
                      planes are clean. */
    float least_features; /* that a match needs, unless its peak stands alone */
    float freedom; /* up to 1: a narrow search meets fewer coincidences, and needs less of both */
    ks_result_params result;
} ks_weigh_params;

#define KS_CLEAN_CORRELATION 0.7f
#define KS_UNSETTLED 0.2f /* a last correction, in the pixels of its round */
#define KS_LEAST_FEATURES 3.3f
#define KS_MOST_DISSENT 0.25f /* the mean of 1 - c |c| */
#define KS_LEAST_DOMINANCE 2.5f

/* In the order of shaders/register/weigh.glsl. */
static const struct {
    float blank;          /* of the mean energy: a cell with less has nothing to agree on */
    float chance;         /* a correlation that says nothing of the cell's shift */
    float aliased;        /* of a cell's energy, at least, is not explained by a shift */
    float noise_gradient; /* the mean square of the slope of noise's detail, over that of the detail
                           */
    float spread;         /* the variance of a cell's shift, over that for independent samples */
    float significant;    /* chi squared, for a term of the misfit */
    float few_cells;      /* as few as this double it */
    float resolution;     /* in the planes' pixels: a term that moves the features less is none */
    float scatter;        /* the cells may differ by this many times their variance */
    float even, even_enough; /* an evenness that hides no misfit, and the least for a fitted map */
} ks_weighing = {1e-3f, 0.1f, 0.01f, 0.5f, 5, 12, 6, 0.04f, 2, 0.75f, 0.6f};

KS_CPU_DECLARE(compare);
KS_CPU_DECLARE(weigh);
KS_CPU_DECLARE(follow);

#define KS_WEIGH_NANOSECONDS 40.0 /* on one core, for each cell */

static inline double ks_compare_nanoseconds(const ks_compare_params *params)
{
    const double each = params->only_shifts ? 0.25 : KS_RESAMPLE_NANOSECONDS;
    return ks_planes_pixels(params->reference) * each * 2 / params->row_step;
}

#endif
