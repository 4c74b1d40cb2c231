/* The shift between two blocks, from the slope of the phase of their cross spectrum. */
#ifndef KS_CPU_REF_REGISTER_PHASE_PLANE_H
#define KS_CPU_REF_REGISTER_PHASE_PLANE_H

#include "cpu_ref/fft/plane.h"
#include "cpu_ref/register/refine.h"

#define ks_fit_phase_plane KS_VARIANT(ks_fit_phase_plane)

/* The strips of both blocks' spectra, up to a quarter of a cycle per pixel in v. */
typedef struct ks_block_spectra {
    const ks_fft_plane *plane;
    vcomplex *strips[2]; /* reference and moving; they are overwritten */
    float scales[2];     /* to a mean power of 1 */
    int extent[2];       /* of the blocks before they were padded */
} ks_block_spectra;

/* Starts from the shift `expected`, and gives the correction to it and its covariance. */
ks_measurement ks_fit_phase_plane(const ks_refine_params *params, const ks_block_spectra *spectra,
                                  const float expected[2]);

#endif
