/* The stages of registering volumes. Triples are x, y and z. */
#ifndef KS_OPS_VOLUME_VOLUME_H
#define KS_OPS_VOLUME_VOLUME_H

#include "cpu_ref/volume/gather.h"
#include "io/stack/stack.h"

#include <kasane/volume.h>

/* The kernels work on stacks as they are read, so no graph runs them. They take no scratch. */
ks_status ks_run_on_host(ks_context *context, ks_cpu_function *const variants[KS_ISA_COUNT],
                         ks_job job);

/* Fills the windows in one sweep over the slices of a stack that has one group of bands. Voxels
 * that are missing next to others get the mean of those. */
ks_status ks_read_windows(ks_volume volume, const ks_windows *windows);

/* A box of a volume, binned. */
typedef struct ks_binning {
    int corner[3]; /* in voxels */
    int size[3];   /* in bins */
    int bins[3];
    int padded[3]; /* the size of the transform */
} ks_binning;

/* What the search sees of a volume. Zeroed, it is empty. */
typedef struct ks_overview {
    ks_binning binning;
    float *voxels;     /* of the binning's size */
    float *detail;     /* of its padded size, from -1 to 1, and 0 where there is none */
    ks_image spectrum; /* of that */
    double scale;      /* what the detail was multiplied by; 0 if the volume is blank */
} ks_overview;

static inline float *ks_detail_row(const ks_overview *overview, int y, int z)
{
    const int *padded = overview->binning.padded;
    return overview->detail + ((size_t)z * padded[1] + y) * padded[0];
}

/* Does nothing if the overview already has this binning. */
ks_status ks_make_overview(ks_volume volume, const ks_binning *binning, ks_overview *overview);
void ks_release_overview(ks_overview *overview);

typedef struct ks_plane_peak {
    float height;
    double sum; /* of what was cleared */
} ks_plane_peak;

/* Finds the highest value of a plane, and clears a box around it. */
ks_plane_peak ks_take_peak(float *plane, int width, int height, const int radii[2]);

/* A box of the reference's overview, with `end` excluded. */
typedef struct ks_box {
    int first[3], end[3];
} ks_box;

/* The whole shift between two overviews that the search found. */
typedef struct ks_volume_match {
    const ks_overview *overviews[2];
    int lag[3]; /* in bins */
    double correlation;
    double margin; /* the factor by which it passes the weakest test */
} ks_volume_match;

/* Sets all but the overviews. It searches from `least` to `most` voxels, and overwrites the moving
 * volume's spectrum. */
ks_status ks_search_volumes(ks_context *context, const double least[3], const double most[3],
                            ks_volume_match *match);

/* The sum of the products of the details, over as much of the box as lies in the overlap. */
double ks_agreement(const ks_volume_match *match, ks_box box);

/* All in voxels. */
typedef struct ks_volume_shift {
    double shift[3];
    double variances[3];
    double noise; /* the part of their sum that more voxels would lower */
    double residual;
} ks_volume_shift;

/* The match's own, which is only good to a bin. */
ks_volume_shift ks_shift_of_match(const ks_volume_match *match);

ks_status ks_refine_volumes(const ks_volume volumes[2], const ks_volume_match *match,
                            ks_volume_shift *found);

#endif
