/* Registration works on many pairs at once, so each of its images is a grid of equal planes. */
#ifndef KS_CPU_REF_REGISTER_PLANES_H
#define KS_CPU_REF_REGISTER_PLANES_H

#include "cpu_ref/job.h"

/* Plane i is in column i % columns and row i / columns of the grid. */
typedef struct ks_planes {
    int width, height;
    int columns, count;
} ks_planes;

static inline ks_shape ks_planes_shape(ks_planes planes)
{
    const int rows = ks_divide_up(planes.count, planes.columns);
    return (ks_shape){planes.width * planes.columns, planes.height * rows, 1, KS_F32};
}

static inline double ks_planes_pixels(ks_planes planes)
{
    return (double)planes.width * planes.height * planes.count;
}

static inline ks_image ks_plane(const ks_image *grid, ks_planes planes, int index)
{
    return ks_image_crop(grid, index % planes.columns * planes.width,
                         index / planes.columns * planes.height, planes.width, planes.height);
}

#endif
