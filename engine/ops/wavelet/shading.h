/* A still picture shades each band by its own statistics. A stream's would flicker, so its shading
 * is fixed at the first frame. */
#ifndef KS_OPS_WAVELET_SHADING_H
#define KS_OPS_WAVELET_SHADING_H

#include "ops/wavelet/dwt.h"

/* Zeroed, it leaves each picture to itself. */
typedef struct ks_shading {
    ks_shape frame, table;
    float statistics[KS_MAX_BANDS * KS_BAND_STATISTICS * KS_MAX_CHANNELS];
} ks_shading;

ks_status ks_shading_fix(ks_context *context, const ks_image *frame, bool is_video,
                         const ks_dwt_options *options, ks_shading *shading);

/* For ks_graph_dwt_shade(). */
ks_resource ks_graph_shading(ks_graph *graph, ks_shading *shading);

#endif
