/* One tile of one level of the transform: the unit of work of a thread. */
#ifndef KS_CPU_REF_WAVELET_TILE_H
#define KS_CPU_REF_WAVELET_TILE_H

#include "cpu_ref/wavelet/transform.h"

#define ks_tile_scratch_bytes KS_VARIANT(ks_tile_scratch_bytes)
#define ks_transform_tile KS_VARIANT(ks_transform_tile)

typedef struct ks_level {
    const ks_transform *transform;
    ks_image image; /* the samples: read by analysis, written by synthesis */
    ks_image low;   /* their LL band */
    ks_image bands; /* Mallat's layout, which has the other three */
} ks_level;

/* A tile's extent along one axis, in pairs of samples. A leftover sample is a span of its own,
 * whose filter has one tap. */
typedef struct ks_span {
    const ks_filter_pair *filters;
    int start, pairs;
    int end; /* the samples from here on are another span's, and lie beyond the border */
} ks_span;

size_t ks_tile_scratch_bytes(const ks_transform *transform, int pairs, int channels);
void ks_transform_tile(const ks_level *level, ks_span columns, ks_span rows, float *scratch);

#endif
