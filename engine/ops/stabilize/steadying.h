/* What the operation "stabilize" holds: the track, and the view and the canvas that follow from it.
 * A source that can be read again is measured ahead, as far as those depend on later frames.
 * Otherwise each frame is measured as it comes. */
#ifndef KS_OPS_STABILIZE_STEADYING_H
#define KS_OPS_STABILIZE_STEADYING_H

#include "ops/stabilize/elastic.h"

/* The inputs. */
enum {
    KS_STEADY_FRAMES,
    KS_STEADY_REFERENCE
};

typedef struct ks_steadying {
    ks_reference reference;
    ks_stack *opened;          /* the reference's file */
    ks_stack *reference_image; /* that, or the input, or NULL */
    ks_series series;
    ks_elastic elastic; /* it has no series unless that is the model */
    ks_stack *shifted;  /* the frames, moved in z */
    ks_shape shape;     /* of the reference */
    ks_view view;
    bool may_follow; /* the view leaves the reference when the frames do */
    ks_canvas kind;
    ks_canvas_box canvas;
    int first_unmatched, first_outside; /* -1: none */
    int misfits;
    double largest_residual;
} ks_steadying;

/* These take a task whose `held` is a ks_steadying, which starts zeroed. */
ks_status ks_steadying_start(ks_task *task);

/* Has the track, the view and the canvas cover the next frame. */
ks_status ks_steadying_reach(ks_task *task, int frame);

#endif
