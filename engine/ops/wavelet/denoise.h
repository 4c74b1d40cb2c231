/* What the files of denoising share. cpu_ref/wavelet/denoise.h defines its kernels. */
#ifndef KS_OPS_WAVELET_DENOISE_H
#define KS_OPS_WAVELET_DENOISE_H

#include "cpu_ref/wavelet/denoise.h"
#include "ops/wavelet/dwt.h"

/* A row with the deviation of the noise in each plane. */
ks_resource ks_graph_noise(ks_graph *graph, ks_resource image);

void ks_denoise_on_gl(ks_gl_pass *pass);

#endif
