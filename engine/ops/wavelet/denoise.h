/* The passes that the recipe in denoise.c puts together. cpu_ref/wavelet/denoise.h defines them. */
#ifndef KS_OPS_WAVELET_DENOISE_H
#define KS_OPS_WAVELET_DENOISE_H

#include "cpu_ref/wavelet/denoise.h"
#include "ops/wavelet/dwt.h"

/* A row with the deviation of the noise in each plane. */
ks_resource ks_graph_noise(ks_graph *graph, ks_resource image);

ks_resource ks_graph_plane(ks_graph *graph, ks_resource image, ks_shape padded,
                           ks_plane_params params);
ks_resource ks_graph_shrink(ks_graph *graph, ks_resource coefficients, ks_resource sigmas,
                            ks_resource statistics, const ks_shrink_params *params);
ks_resource ks_graph_average(ks_graph *graph, const ks_resource spins[KS_SPINS_AT_ONCE],
                             ks_resource earlier, ks_shape shape, const ks_average_params *params);
ks_resource ks_graph_subtract(ks_graph *graph, ks_resource image, const ks_resource noise[3],
                              ks_type type);

#endif
