/* Tracking frames that are too noisy to be matched in pairs, against a template of those before.
 * The template starts from a seed: a number of frames whose motions are revised. */
#ifndef KS_OPS_STABILIZE_FAINT_H
#define KS_OPS_STABILIZE_FAINT_H

#include "ops/stabilize/move.h"

#include <kasane/stabilize.h>

enum {
    KS_SEED_FRAMES = 48
};

typedef struct ks_faint ks_faint;

/* Takes the first frame, or gives NULL if that is too clean or too small to need a template. Poses
 * are from `reference` if that matches, or else from the first frame that does. It may be NULL. */
ks_status ks_faint_create(ks_context *context, const ks_stabilize_options *options,
                          const ks_image *frame, const ks_image *reference, ks_faint **created);
void ks_faint_destroy(ks_faint *faint); /* accepts NULL */

/* The frame has the first one's size. */
ks_status ks_faint_add(ks_faint *faint, const ks_image *image);

/* Adds to the seed, which is not full, the frame that lies `ahead` of the latest. If that shows the
 * view to change too much, all such frames are dropped again. Otherwise conclude before adding. */
ks_status ks_faint_preview(ks_faint *faint, const ks_image *image, int ahead, bool *wants_more);

/* Makes the most of the seed. That happens by itself once added frames fill it, but then the
 * poses stay those from the same frame. */
ks_status ks_faint_conclude(ks_faint *faint);

typedef struct ks_faint_state {
    int frames;
    bool concluded;
    bool is_clean;    /* the latest frame is well past needing a template */
    bool established; /* enough frames agree for the template to show a scene */
    bool referenced;  /* the poses are from the reference */
    double pattern;   /* the share of the finest detail that stays with the sensor */
} ks_faint_state;

ks_faint_state ks_faint_state_of(const ks_faint *faint);

/* Of the latest frame, or of one of the seed. False if it has no match. It may have one that is
 * too uncertain to be `ok`. Only the verdict of `motion` is set. */
bool ks_faint_result(const ks_faint *faint, int index, ks_move *pose, ks_registration *motion);

#endif
