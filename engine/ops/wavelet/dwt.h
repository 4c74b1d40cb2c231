/* What the files of the transform share, and what the operations built on it use. */
#ifndef KS_OPS_WAVELET_DWT_H
#define KS_OPS_WAVELET_DWT_H

#include "cpu_ref/wavelet/rank.h"
#include "ops/wavelet/families.h"
#include "ops/wavelet/layers.h"

#include <kasane/stack.h>

/* Checks the options against an image of this shape, and works out what they mean. */
ks_status ks_describe_transform(ks_context *context, ks_shape shape, const ks_dwt_options *options,
                                bool inverse, ks_transform *transform);

/* The same in a recipe, and in one on coefficients, whose type is checked too. False if the graph
 * has failed. */
bool ks_graph_describes(ks_graph *graph, ks_shape shape, const ks_dwt_options *options,
                        bool inverse, ks_transform *transform);
bool ks_graph_accepts_coefficients(ks_graph *graph, ks_resource coefficients,
                                   const ks_dwt_options *options, ks_transform *transform);

/* Of the samples, or for the inverse of the coefficients. */
ks_status ks_check_transform_type(ks_context *context, ks_type type, ks_wavelet wavelet,
                                  bool inverse);

/* The resource itself if it has this type, else a converted one. */
static inline ks_resource ks_graph_as_type(ks_graph *graph, ks_resource source, ks_type type)
{
    return source.shape.type == type ? source : ks_graph_convert(graph, source, type);
}

/* The forms on OpenGL, in both directions. */
void ks_transform_by_tiles(ks_gl_pass *pass);
void ks_transform_by_draws(ks_gl_pass *pass, ks_dwt_shader form);

/* The compute form's levels: the finest are cut into tiles, and one work group does the rest. */
typedef struct ks_pyramid {
    int tiled_levels;
    ks_resource lows[2]; /* the low bands between levels alternate */
} ks_pyramid;

/* It serves both directions, and any stack with no more layers. */
ks_pyramid ks_plan_pyramid(ks_gl_pass *pass, const ks_transform *transform, ks_layers stack,
                           int least_tiled);

/* The compute form on a stack, as steps of any pass. */
typedef struct ks_gl_transform {
    const char *name; /* of all the steps; NULL names them by their levels */
    const ks_transform *transform;
    ks_layers stack;
    ks_pyramid pyramid;
    ks_resource image, bands;
    const ks_step *first_level; /* more defines and uniforms for its tiles, or NULL */
} ks_gl_transform;

void ks_add_transform_steps(ks_gl_pass *pass, const ks_gl_transform *job);

typedef ks_resource ks_band_operation(ks_graph *graph, ks_resource coefficients, double amount,
                                      const ks_dwt_options *options);

/* Its one-call form. That needs whole bands, so it runs on the host if they outgrow OpenGL. */
ks_status ks_apply_to_bands(ks_context *context, ks_band_operation *operation,
                            const ks_image *coefficients, const ks_image *result, double amount,
                            const ks_dwt_options *options);

/* For each layer of float32 coefficients, the table of ks_graph_dwt_statistics(). The tables lie
 * one below the other, and these start at number `first`. */
void ks_add_statistics_steps(ks_gl_pass *pass, ks_layers stack, int levels,
                             ks_resource coefficients, ks_resource tables, int first);

/* A row of `shares` magnitudes, as cpu_ref/wavelet/rank.h defines them. */
ks_resource ks_graph_rank(ks_graph *graph, ks_resource magnitudes, int shares,
                          ks_rank_params params);

extern const ks_knob ks_knob_dwt_shader, ks_knob_dwt_tile;

void ks_warn_of_mask(ks_context *context);

/* `type` is the image's, or KS_AUTO. `axes`, `bank` and the checksum `mask` may be NULL. */
void ks_make_note(const ks_dwt_options *options, int type, ks_stack_shape image,
                  const ks_axes_options *axes, const ks_filter_bank *bank, const char *mask,
                  char note[KS_NOTE_SIZE]);

/* What the channels of the image were, since NPY and PFM cannot say. `file` may be NULL. */
ks_meaning ks_noted_meaning(const ks_stack *file, ks_shape part);

/* These fail if a note, which may be NULL, tells of other options, or of another bank or none. */
ks_status ks_check_noted_options(ks_context *context, const char *note,
                                 const ks_dwt_options *resolved);
ks_status ks_check_noted_bank(ks_context *context, const char *note, const ks_filter_bank *bank);

#endif
