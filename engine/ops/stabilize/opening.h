/* The frames that a template is first made of. They are kept, and matched again against all the
 * others until they agree. */
#ifndef KS_OPS_STABILIZE_OPENING_H
#define KS_OPS_STABILIZE_OPENING_H

#include "ops/stabilize/faint.h"
#include "ops/stabilize/locate.h"

/* The significance of a match. Chance gives a frame up to 5. */
#define KS_LEAST_FOR_FRAME 6.5
#define KS_MOST_RUNNER_UP 0.8   /* a repeating scene has peaks that are nearly alike */
#define KS_FEWEST_FEATURES 12.0 /* of a scene that is more than a few blobs */

typedef struct ks_member {
    float *spectrum;
    ks_sighting seen;
    int time;    /* the number of its frame */
    bool counts; /* it is in the template */
} ks_member;

typedef struct ks_opening {
    ks_context *context;
    double max_shift;
    ks_locator locator;
    ks_member members[KS_OPENING];
    int count;
    bool established; /* enough of them agree for the template to show a scene */
    ks_member last_found;
} ks_opening;

bool ks_is_found(const ks_sighting *seen);

/* Locates a frame that is not in the template, near the last that was found, and adds it unless it
 * plainly shows something else. It need not be a member. */
ks_status ks_opening_place(ks_opening *opening, ks_member *frame);

/* Brings the template's powers up to date. */
void ks_opening_learn(ks_opening *opening);

/* A few rounds, to go on from; and as many as it takes. */
ks_status ks_opening_improve(ks_opening *opening);
ks_status ks_opening_perfect(ks_opening *opening);

/* Keeps the first members alone. */
ks_status ks_opening_shorten(ks_opening *opening, int count);

/* As ks_template_add(), for all members that count. */
ks_status ks_opening_add_all(ks_opening *opening, int count);

#endif
