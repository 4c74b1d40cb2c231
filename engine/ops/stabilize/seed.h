/* The seed: the frames that a template is first made of. They are kept, and matched again against
 * all the others until they agree. */
#ifndef KS_OPS_STABILIZE_SEED_H
#define KS_OPS_STABILIZE_SEED_H

#include "ops/stabilize/faint.h"
#include "ops/stabilize/locate.h"

/* The significance of a match. Chance gives a frame up to 5. */
#define KS_LEAST_FOR_FRAME 6.5
#define KS_MOST_RUNNER_UP 0.8   /* a repeating scene has peaks that are nearly alike */
#define KS_FEWEST_FEATURES 12.0 /* of a scene that is more than a few blobs */

typedef struct ks_member {
    float *spectrum;
    ks_location seen;
    int time;    /* the number of its frame */
    bool counts; /* it is in the template */
} ks_member;

typedef struct ks_seed {
    ks_context *context;
    double max_shift;
    ks_locator locator;
    ks_member members[KS_SEED_FRAMES];
    int count;
    bool established; /* enough of them agree for the template to show a scene */
    ks_member last_found;
} ks_seed;

bool ks_is_found(const ks_location *seen);

/* Locates a frame that is not in the template, near the last that was found, and adds it unless it
 * plainly shows something else. It need not be a member. */
ks_status ks_seed_place(ks_seed *seed, ks_member *frame);

/* Brings the template's powers up to date. */
void ks_seed_learn(ks_seed *seed);

/* A few rounds, to go on from; and as many as it takes. */
ks_status ks_seed_improve(ks_seed *seed);
ks_status ks_seed_converge(ks_seed *seed);

/* Keeps the first members alone. */
ks_status ks_seed_shorten(ks_seed *seed, int count);

/* As ks_template_add(), for all members that count. */
ks_status ks_seed_add_all(ks_seed *seed, int count);

#endif
