/* What the files of the transform share, and what the operations built on it use. */
#ifndef KS_OPS_WAVELET_DWT_H
#define KS_OPS_WAVELET_DWT_H

#include "cpu_ref/wavelet/rank.h"
#include "graph/gl_pass.h"
#include "ops/wavelet/families.h"

/* Checks the options against an image of this shape, and works out what they mean. */
ks_status ks_describe_transform(ks_context *context, ks_shape shape, const ks_dwt_options *options,
                                bool inverse, ks_transform *transform);

/* The same in a recipe, and in one on coefficients, whose type is checked too. False if the graph
 * has failed. */
bool ks_graph_describes(ks_graph *graph, ks_shape shape, const ks_dwt_options *options,
                        bool inverse, ks_transform *transform);
bool ks_graph_accepts_coefficients(ks_graph *graph, ks_resource coefficients,
                                   const ks_dwt_options *options, ks_transform *transform);

/* The resource itself if it has this type, else a converted one. */
static inline ks_resource ks_graph_as_type(ks_graph *graph, ks_resource source, ks_type type)
{
    return source.shape.type == type ? source : ks_graph_convert(graph, source, type);
}

/* Adds the pass. A forward transform reads `shape`'s width and height from its origin. */
ks_resource ks_graph_transform(ks_graph *graph, ks_resource source, ks_shape shape,
                               const ks_transform *transform);

/* The forms on OpenGL, in both directions. */
void ks_transform_by_tiles(ks_gl_pass *pass);
void ks_transform_by_draws(ks_gl_pass *pass, ks_dwt_shader form);

typedef ks_resource ks_band_operation(ks_graph *graph, ks_resource coefficients, double amount,
                                      const ks_dwt_options *options);

/* Its one-call form. That needs whole bands, so it runs on the host if they outgrow OpenGL. */
ks_status ks_apply_to_bands(ks_context *context, ks_band_operation *operation,
                            const ks_image *coefficients, const ks_image *result, double amount,
                            const ks_dwt_options *options);

/* ks_graph_dwt_statistics() of float32 coefficients. */
ks_resource ks_graph_band_statistics(ks_graph *graph, ks_resource coefficients, int levels);

/* A row of `shares` magnitudes, as cpu_ref/wavelet/rank.h defines them. */
ks_resource ks_graph_rank(ks_graph *graph, ks_resource magnitudes, int shares,
                          ks_rank_params params);

extern const ks_knob ks_knob_dwt_shader, ks_knob_dwt_tile;

#endif
