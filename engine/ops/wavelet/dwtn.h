/* What the files of the transform along any axes share. */
#ifndef KS_OPS_WAVELET_DWTN_H
#define KS_OPS_WAVELET_DWTN_H

#include "cpu_ref/wavelet/dwtn.h"
#include "io/axes.h"
#include "ops/task/operation.h"

enum {
    KS_MAX_DWTN_LEVELS = 32
};

/* A spec that has been checked, with what follows from it. */
typedef struct ks_dwtn_form {
    const ks_dwtn_spec *spec;
    ks_filter_bank bank;
    int levels;
    ks_extension extension;
    bool in_place; /* Mallat's layout */
    /* Of the samples, and then of each level's low band. */
    int sizes[KS_MAX_DWTN_LEVELS + 1][KS_MAX_RANK];
    size_t counts[KS_MAX_DWTN_LEVELS + 1];
    size_t coefficients;
} ks_dwtn_form;

ks_status ks_dwtn_describe(ks_context *context, const ks_dwtn_spec *spec, ks_dwtn_form *form);

/* Of the longest axis that is transformed, for ks_dwt_levels() and its kin. */
ks_shape ks_dwtn_extent(const ks_dwtn_spec *spec);

/* For ks_free(); NULL if memory ran out. `bands` is NULL, or as for ks_idwtn_bands(). */
ks_dwtn_plan *ks_plan_dwtn(ks_context *context, const ks_dwtn_form *form, bool inverse,
                           const void *const bands[]);

/* An array of any length, as packed images that a texture can hold: its full rows, and if there is
 * more, one row with the rest. In the host's memory the second follows the first. */
typedef struct ks_flat {
    ks_resource rows, rest;
} ks_flat;

ks_flat ks_graph_dwtn(ks_graph *graph, ks_flat source, const ks_dwtn_spec *spec, bool inverse);

/* The `start` of "dwtn" and "idwtn", which replace their input by its transform. */
ks_status ks_start_dwtn(ks_task *task, bool inverse);
const char *ks_task_mask_checksum(const ks_task *task);  /* of a forward transform, or NULL */
const ks_filter_bank *ks_task_bank(const ks_task *task); /* of such a task, or NULL */

#endif
