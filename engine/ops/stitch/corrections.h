/* What corrects a mosaic's tiles as they are loaded, and the stages that estimate it. */
#ifndef KS_OPS_STITCH_CORRECTIONS_H
#define KS_OPS_STITCH_CORRECTIONS_H

#include "ops/stitch/alignment.h"

#include <math.h>

enum {
    KS_SHADING_POWERS = 7
};

/* Of one band. A tile shows offset + light exp(sum of terms[j][i] x^i y^j), where x and y count
 * from its centre, and a corner has x^2 + y^2 = 1. */
typedef struct ks_shading {
    double offset;
    double terms[KS_SHADING_POWERS][KS_SHADING_POWERS];
} ks_shading;

/* The findings' values are a shading for each band. If exposure is evened out, a factor for each
 * tile follows, for each band of each time. */
static inline ks_shading *ks_shading_of(const ks_mosaic *mosaic, int band)
{
    return (ks_shading *)(mosaic->corrections.findings + 1) + band;
}

static inline double *ks_exposures_of(const ks_mosaic *mosaic, int time, int band)
{
    const size_t bands = ks_mosaic_planes(mosaic).bands;
    return (double *)ks_shading_of(mosaic, (int)bands) + (time * bands + band) * mosaic->count;
}

static inline ks_offset ks_centre_of(ks_shape tile)
{
    return (tile.width - 1) / 2.0 + I * (tile.height - 1) / 2.0;
}

static inline double ks_radius_of(ks_shape tile)
{
    return hypot(tile.width, tile.height) / 2;
}

/* corrections.c. A warped tile is float32. While it is drawn it has been resampled onto the
 * mosaic's pixels, and has a margin on each side for the corners that a turn moves out. */
bool ks_tile_is_warped(const ks_mosaic *mosaic, int index);
int ks_tile_margin(const ks_mosaic *mosaic, int index, int axis);
size_t ks_loaded_bytes(const ks_mosaic *mosaic, int index);
size_t ks_correcting_bytes(const ks_mosaic *mosaic); /* that one tile takes on its way */
ks_resampling ks_resampling_of(const ks_mosaic *mosaic, int index);

/* Replaces the image, or on failure leaves it. */
ks_status ks_correct_tile(ks_mosaic *mosaic, int index, ks_image *image);

/* After the findings have changed. */
void ks_forget_corrected(ks_mosaic *mosaic);

/* fields.c: sets the corrections' gains and darks for tiles of this shape from this band on. */
ks_status ks_make_fields(ks_mosaic *mosaic, ks_shape shape, int band);
ks_status ks_check_field(const ks_mosaic *mosaic, const ks_stack *field, const char *name);

/* overlaps.c. Two neighbours, and their overlap in each, to the nearest pixel. */
typedef struct ks_overlap {
    int tiles[2];
    ks_offset offset;
    ks_region areas[2];
} ks_overlap;

/* All but those at corners, in the order of the tiles. Release them with ks_free(). */
ks_status ks_list_overlaps(ks_mosaic *mosaic, ks_overlap **overlaps, int *count);
void ks_find_areas(const ks_mosaic *mosaic, ks_overlap *overlap); /* by its offset */

/* Copies at most an even number of them, from all over the mosaic, and returns how many. */
int ks_pick_overlaps(const ks_overlap all[], int count, int most, ks_overlap picked[]);

/* Cuts the image into as many cells as `means` has pixels. That is float32 with the same channels.
 * A cell is NaN if one of its samples is, or is at least `ceiling`. */
ks_status ks_cell_means(ks_context *context, const ks_image *image, float ceiling,
                        const ks_image *means);

/* ks_register() without its warnings, which speak of its own options. */
static inline ks_status ks_register_quietly(ks_context *context, const ks_image *reference,
                                            const ks_image *moving,
                                            const ks_register_options *options,
                                            ks_registration *found)
{
    const ks_callbacks callbacks = ks_mute_log(context);
    const ks_status status = ks_register(context, reference, moving, options, found);
    context->callbacks = callbacks;
    return status;
}

/* shading.c, lens.c and cycle.c set the findings. The last also places the tiles. */
ks_status ks_estimate_shading(ks_mosaic *mosaic);
ks_status ks_estimate_distortion(ks_mosaic *mosaic);
ks_status ks_align_to(ks_mosaic *mosaic, ks_stack *measured);

#endif
