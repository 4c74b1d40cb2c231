/* Kernels that work band by band on float32 coefficients in Mallat's layout. */
#ifndef KS_CPU_REF_WAVELET_BANDS_H
#define KS_CPU_REF_WAVELET_BANDS_H

#include "cpu_ref/job.h"
#include "cpu_ref/wavelet/layout.h"

/* Roughly, for each of these on one core. */
static inline double ks_band_pass_nanoseconds(ks_shape shape)
{
    return 0.3 * ks_shape_pixels(shape) * shape.channels;
}

static inline float *ks_band_row(const ks_image *image, ks_band_area area, int y)
{
    return (float *)ks_image_row(image, area.y + y) + (size_t)area.x * image->shape.channels;
}

/* coefficients -> the table of ks_graph_dwt_statistics(), whose height gives the levels. */
KS_CPU_DECLARE(band_statistics);

static inline ks_shape ks_statistics_shape(ks_shape coefficients, int levels)
{
    return (ks_shape){KS_BAND_STATISTICS, ks_band_count(levels), coefficients.channels, KS_F32};
}

/* coefficients, statistics -> picture */
typedef struct ks_picture_params {
    int levels;
    float gain;
} ks_picture_params;

KS_CPU_DECLARE(band_picture);

/* coefficients -> their magnitudes, each times its band's weight */
typedef struct ks_weigh_params {
    int levels;
    float weights[KS_MAX_BANDS];
} ks_weigh_params;

KS_CPU_DECLARE(band_weigh);

/* coefficients of either type, magnitudes, the least to keep -> coefficients */
KS_CPU_DECLARE(band_keep);

#endif
