/* The steps of matching two tiles. A match that fails one is zeroed. */
#ifndef KS_OPS_STITCH_OVERLAP_H
#define KS_OPS_STITCH_OVERLAP_H

#include "ops/stitch/alignment.h"

#include <kasane/register.h>

#define KS_MATCHED 0.5        /* confidence */
#define KS_PLENTY 16.0        /* of features: a part of them says as much */
#define KS_CONFIRMING_REACH 4 /* binned pixels */

typedef struct ks_matcher {
    const ks_alignment *alignment;
    ks_image tiles[2];
    int bin;
} ks_matcher;

/* overlap.c */
void ks_cut_overlap(const ks_matcher *m, ks_offset offset, double margin, ks_region areas[2]);
bool ks_are_wide_enough(const ks_matcher *m, const ks_region areas[2]);
ks_status ks_register_binned(ks_context *context, const ks_image parts[2], int bin,
                             const ks_register_options *options, ks_registration *found);
ks_status ks_register_areas(const ks_matcher *m, const ks_region areas[2], ks_window within,
                            int search_size, ks_match *match);
ks_status ks_register_window(const ks_matcher *m, ks_window within, ks_match *match);
ks_status ks_confirm(const ks_matcher *m, ks_match *match);

/* Counts the features. Unless the tiles `may_rest`, they must not be the camera's. */
ks_status ks_assess_areas(const ks_matcher *m, const ks_region areas[2], bool may_rest,
                          ks_match *match);
ks_status ks_assess_overlap(const ks_matcher *m, bool may_rest, ks_match *match);

/* rivals.c: sets `distinct` and `repeats`. */
ks_status ks_find_rivals(const ks_matcher *m, ks_match *match);

/* In a repeating scene: sets `unrivalled` if the stage could not have reached another period. */
ks_status ks_check_clearance(const ks_matcher *m, ks_match *match);

/* pattern.c: the last gives an area of a tile without the camera's pattern. Destroy the images
 * even after a failure. */
ks_status ks_grey_of(ks_context *context, const ks_image *source, ks_image *grey);
void ks_subtract(const ks_image *grey, const ks_image *other);
ks_status ks_scene_in(const ks_alignment *alignment, const ks_image *tile, ks_region area,
                      ks_image *scene);

/* evidence.c: what speaks for two parts of one size showing the same. `controls` are the same
 * pixels of the camera in other tiles, or NULL. */
typedef struct ks_evidence {
    double correlation;
    double camera;    /* the share of that which the controls have too */
    double agreement; /* the correlation of the strong features alone */
    double features;  /* that agree beyond the camera's, and fewer where they agree loosely */
    ks_offset spot;   /* of the strongest */
} ks_evidence;

ks_status ks_measure_evidence(ks_context *context, const ks_image parts[2],
                              const ks_image controls[2], int bin, ks_evidence *evidence);

#endif
