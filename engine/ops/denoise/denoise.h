/* What the files of denoising share. cpu_ref/denoise/denoise.h defines its kernels. */
#ifndef KS_OPS_DENOISE_DENOISE_H
#define KS_OPS_DENOISE_DENOISE_H

#include "cpu_ref/denoise/denoise.h"
#include "ops/task/operation.h"
#include "ops/wavelet/dwt.h"

enum {
    KS_USUAL_NOISE_LEVELS = 7 /* coarser bands hold too little of the noise to matter */
};

/* `image` may be a tile of an image of the shape `whole`, which then sets the levels and the
 * thresholds. Without `sigmas` or the option, the noise is estimated in the graph. */
ks_resource ks_graph_denoise_part(ks_graph *graph, ks_resource image, ks_type type, ks_shape whole,
                                  const ks_denoise_options *options, ks_resource sigmas);

/* ks_estimate_noise(), which of a part too large to hold reads only the rows that it probes. */
ks_status ks_estimate_noise_in(ks_stack *stack, ks_part part, ks_noise *noise);

/* A row with the deviation of the noise in each plane. */
ks_resource ks_graph_noise(ks_graph *graph, ks_resource image);

void ks_denoise_on_gl(ks_gl_pass *pass);

#endif
