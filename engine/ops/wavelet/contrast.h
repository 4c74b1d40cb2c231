/* A still picture shades each band by its own statistics. A stream's would flicker, so its contrast
 * is fixed at the first frame. */
#ifndef KS_OPS_WAVELET_CONTRAST_H
#define KS_OPS_WAVELET_CONTRAST_H

#include "ops/wavelet/dwt.h"

/* Zeroed, it leaves each picture to itself. */
typedef struct ks_contrast {
    ks_shape frame, table;
    float statistics[KS_MAX_BANDS * KS_BAND_STATISTICS * KS_MAX_CHANNELS];
} ks_contrast;

ks_status ks_fix_contrast(ks_context *context, const ks_image *frame, bool is_video,
                          const ks_dwt_options *options, ks_contrast *contrast);

/* For ks_graph_dwt_shade(). */
ks_resource ks_graph_contrast(ks_graph *graph, ks_contrast *contrast);

#endif
