/* A graph makes one attempt at a pair. Where that leaves doubt, the calls retry in other ways. */
#ifndef KS_OPS_REGISTER_RETRIES_H
#define KS_OPS_REGISTER_RETRIES_H

#include "ops/register/motion.h"
#include "ops/register/stages.h"

typedef enum ks_attempt_kind {
    KS_ATTEMPT_PLAIN,
    KS_ATTEMPT_MUTED,     /* without what lies at the same place in two images of one size */
    KS_ATTEMPT_HALVED,    /* binned by two, for angles and scales that noise hides */
    KS_ATTEMPT_BINNED,    /* where noise, a sensor's pattern and JPEG's blocks count for little */
    KS_ATTEMPT_INVERTED,  /* with the moving image's contrast inverted */
    KS_ATTEMPT_EDGES,     /* on the strength of the edges, whichever way they go */
    KS_ATTEMPT_AT_REST,   /* binned, and only for a shift of next to nothing */
    KS_ATTEMPT_STRETCHED, /* a plain attempt at the moving image, resampled by a matrix */
    KS_ATTEMPT_KINDS
} ks_attempt_kind;

enum {
    KS_RETRY_BIN = 4
};

typedef struct ks_attempt {
    ks_attempt_kind kind;
    float fills[2];      /* the value that stands for no data in each image, or NaN */
    ks_resource stretch; /* that matrix */
} ks_attempt;

/* As ks_graph_register(). A muted attempt also gives `votes`: a ks_vote for each cell. */
ks_resource ks_graph_attempt(ks_graph *graph, const ks_resource given[2],
                             const ks_register_options *options, const ks_attempt *attempt,
                             ks_resource *votes);

typedef struct ks_planned_attempt {
    ks_graph *graph; /* NULL until it is needed, and after a failure */
    ks_resource moving;
    bool masked;
    float fills[2];
    float values[KS_REGISTRATION_VALUES];
} ks_planned_attempt;

struct ks_tracker {
    ks_context *context;
    ks_image reference;
    ks_register_options options;
    bool keeps_plans; /* for further frames */
    float own_fill;   /* of the reference */
    float fills[2];   /* for the frame at hand */
    float stretch[6];
    ks_planned_attempt attempts[KS_ATTEMPT_KINDS];
    ks_vote cells[KS_MOST_CELLS * KS_MOST_CELLS];
    ks_image votes; /* a view of those in use */
};

ks_status ks_make_attempt(ks_tracker *tracker, ks_attempt_kind kind, const ks_image *moving,
                          ks_registration *found);

/* Whether there is fill, which a graph takes for data, or a match at rest. Both need all that a
 * plain attempt gives. */
bool ks_needs_retry(const ks_tracker *tracker, const ks_image *moving,
                    const ks_registration *found);

/* Confirms, replaces or refuses what the plain attempt found. */
ks_status ks_retry(ks_tracker *tracker, const ks_image *moving, ks_registration *found);

/* Last of all, since it changes the model: refuses a match that a freer model contradicts, and
 * after a refusal warns if one fits. */
ks_status ks_check_model(ks_tracker *once, const ks_image *moving, ks_registration *found);

#define KS_CLEAR_CORRELATION 0.5 /* of images that surely match, whatever the model misses */

/* Which of a plain and a muted attempt to believe. */
ks_registration ks_choose_by_votes(ks_registration first, ks_registration second, ks_shape shape,
                                   const ks_register_options *options, const ks_image *votes);

/* The share of the cells that are alike where they lie. */
double ks_share_alike(const ks_image *votes);

/* What a tracker would find: ks_register() without its search for a better model. */
ks_status ks_register_as_tracked(ks_context *context, const ks_image *reference,
                                 const ks_image *moving, const ks_register_options *options,
                                 ks_registration *result);

#endif
