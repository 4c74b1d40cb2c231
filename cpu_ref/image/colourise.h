/* (values, palette) -> RGB: entry 1 + round((value - low) * scale) of the palette, clamped to its
 * KS_PALETTE_STEPS colours; entry 0 where the value is not finite. */
#ifndef KS_CPU_REF_IMAGE_COLOURISE_H
#define KS_CPU_REF_IMAGE_COLOURISE_H

#include "cpu_ref/job.h"

enum {
    KS_PALETTE_STEPS = 1023
};

typedef struct ks_colourise_params {
    float low, scale;
} ks_colourise_params;

KS_CPU_DECLARE(colourise);

#endif
