/* blend: layers, optional earlier blend -> optional result, optional blend
 *
 * Each sample of the result is the weighted mean of the layers that cover it. A layer is resampled
 * by four taps each way; where that gives no finite value it takes the nearest sample, and where
 * that is none either it is left out. At the pixel (i, j) of a tile of w x h its weight is
 *
 *     min(i + 1/2, w - i - 1/2) min(j + 1/2, h - j - 1/2)
 *
 * so that neighbours fade into each other across their whole overlap. More layers than one pass
 * takes go through a blend: float32 and twice as high, with the means above their weights. */
#ifndef KS_CPU_REF_STITCH_BLEND_H
#define KS_CPU_REF_STITCH_BLEND_H

#include "cpu_ref/job.h"

enum {
    KS_BLEND_LAYERS = KS_MAX_PORTS - 1, /* the last port has the earlier blend */
    KS_BLEND_TAPS = 4,
};

/* Where a layer lies along one axis, in the result's pixels. Its image may be any part of the tile
 * that includes what the taps reach; beyond the image, its edge repeats. */
typedef struct ks_layer_axis {
    int start, length; /* of the whole tile */
    int image_start;
    int first_tap; /* from the nearest sample: -1 or -2 */
    float taps[KS_BLEND_TAPS];
} ks_layer_axis;

typedef struct ks_layer {
    ks_layer_axis axes[2];
} ks_layer;

typedef struct ks_blend_params {
    ks_shape shape; /* of the result */
    float fill;     /* where no layer counts */
    int count;
    ks_layer layers[KS_BLEND_LAYERS];
} ks_blend_params;

#define KS_BLEND_NANOSECONDS_PER_SAMPLE 0.6

KS_CPU_DECLARE(blend);

#endif
