/* Checks of a driver: cases.c lists them, trial.c runs one, and check.c decides which to run and
 * remembers the outcomes. */
#ifndef KS_OPS_CHECK_CHECK_H
#define KS_OPS_CHECK_CHECK_H

#include "graph/recipe.h"

#include <kasane/program.h>

enum {
    KS_CHECK_SHAPES = 6,
    KS_CHECK_RESULTS = 6
};

/* The graph of a check, on one device. */
typedef struct ks_check_graph {
    ks_graph *graph;
    ks_resource first, second; /* the test scene, and the same after the case's motion */
    ks_resource results[KS_CHECK_RESULTS];
    int result_count;
    ks_program *programs[KS_CHECK_RESULTS]; /* by the index of their results */
} ks_check_graph;

typedef struct ks_tolerance {
    double absolute;
    double relative; /* of the largest magnitude in the CPU's result */
    bool rounds;     /* a half may round either way, so an integer result may be one off */
    /* Where a near tie decides, this share of the samples may differ by up to `outlier_size` times
     * that largest magnitude. If `may_be_unknown`, they may also be NaN on one device alone. */
    double outliers, outlier_size;
    bool may_be_unknown;
} ks_tolerance;

typedef struct ks_case {
    const char *operation, *form;
    void (*build)(ks_check_graph *subject, const void *variant);
    const void *variant;
    const double *motion; /* a matrix for ks_warp() */
    ks_tolerance tolerance;
    ks_shape shapes[KS_CHECK_SHAPES]; /* a check for each */
} ks_case;

extern const ks_case ks_cases[]; /* the last has no operation */

void ks_check_denoised_volume(ks_check_graph *subject, const void *unused);

typedef struct ks_check {
    const ks_case *kind;
    ks_shape shape;
} ks_check;

/* `fault` is empty if the devices agree. Only a lack of memory or an interruption fails the call.
 */
ks_status ks_check_run(ks_context *context, ks_check check, char fault[KS_MESSAGE_SIZE]);

/* Whether the check runs this shader. */
ks_status ks_check_covers(ks_context *context, ks_check check, const char *file, bool *covers);

/* The context's `check_shader`. */
ks_status ks_check_shader(ks_context *context, const char *file, ks_type type);

#endif
