/* Tracking frames that can be matched in pairs. They are registered to a key frame rather than to
 * each other, so errors do not add up. The key is renewed only when the scene has moved or changed
 * too much to match it well. */
#ifndef KS_OPS_STABILIZE_KEYS_H
#define KS_OPS_STABILIZE_KEYS_H

#include "ops/stabilize/move.h"

typedef struct ks_kept_frame {
    ks_image image; /* zeroed if there is none */
    ks_move pose;   /* from the reference to this frame */
    double uncertainty;
} ks_kept_frame;

/* The caller sets the first four fields, and zeroes the rest. */
typedef struct ks_keys {
    ks_context *context;
    ks_model model;
    double max_shift;
    ks_shape view; /* of the reference */
    bool has_reference;
    int unmatched_run;
    ks_kept_frame key, latest, former, stray;
    ks_tracker *tracker;     /* of the key */
    double best_correlation; /* that the key has had */
    ks_registration last;    /* from the key to the last frame that matched */
} ks_keys;

/* Afterwards they are as new. */
void ks_keys_release(ks_keys *keys);

/* In place of the first frame. Nothing that is not linked to it then counts as a match. */
ks_status ks_keys_set_reference(ks_keys *keys, const ks_image *reference);

/* A frame without a match gets the motion `held`, from which the track goes on after a cut. */
ks_status ks_keys_add(ks_keys *keys, const ks_image *frame, const ks_registration *held,
                      ks_registration *motion);

const ks_kept_frame *ks_keys_last_matched(const ks_keys *keys);

#endif
