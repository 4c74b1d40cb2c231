/* The template's model, for one bin of the spectrum. Complex numbers are pairs. */
#ifndef KS_OPS_STABILIZE_BINS_H
#define KS_OPS_STABILIZE_BINS_H

#include "ops/stabilize/template.h"

#include <math.h>

/* In cycles per pixel of the picture. Flattening has left little below the rings. */
static inline float ks_ring_radius(float ring)
{
    const float least = 0.024f;
    const float most = 0.5f;
    return least * powf(most / least, ring / KS_RINGS);
}

/* What the sums say of one bin. Only motion tells the scene from the pattern: `spread` is the sum
 * of |e - mean e|^2, and `moving` that of f conj(e - mean e), which is about scene * spread. */
typedef struct ks_bin {
    float aligned[2], plain[2], phases[2], moving[2];
    float frames, spread;
} ks_bin;

static inline ks_bin ks_weigh_bin(const ks_sums *sums, ptrdiff_t re, ptrdiff_t im)
{
    const float share = 1.0f / sums->frames;
    const float x = sums->phases[re];
    const float y = sums->phases[im];
    const float spread = sums->frames - share * (x * x + y * y);
    return (ks_bin){
        {sums->aligned[re], sums->aligned[im]},
        {sums->plain[re], sums->plain[im]},
        {x, y},
        {sums->aligned[re] - share * (x * sums->plain[re] + y * sums->plain[im]),
         sums->aligned[im] - share * (x * sums->plain[im] - y * sums->plain[re])},
        (float)sums->frames,
        spread > 0 ? spread : 0,
    };
}

/* The Wiener estimates, for powers s and p over that of the noise. */
typedef struct ks_bin_fit {
    float scene[2], pattern[2];
    float determinant;
    float variance; /* of a further frame around them, over that of the noise */
} ks_bin_fit;

static inline ks_bin_fit ks_solve_bin(const ks_bin *bin, float s, float p)
{
    const float n = bin->frames;
    const float determinant = 1 + n * (s + p + s * p * bin->spread);
    const float inverse = 1 / determinant;
    const float re = s * inverse * (bin->aligned[0] + p * n * bin->moving[0]);
    const float im = s * inverse * (bin->aligned[1] + p * n * bin->moving[1]);
    const float trust = p / (1 + n * p);
    return (ks_bin_fit){
        {re, im},
        {trust * (bin->plain[0] - (re * bin->phases[0] - im * bin->phases[1])),
         trust * (bin->plain[1] - (re * bin->phases[1] + im * bin->phases[0]))},
        determinant,
        1 + (s + p + 2 * s * p * bin->spread) * inverse,
    };
}

static inline float ks_dot(const float a[2], const float b[2])
{
    return a[0] * b[0] + a[1] * b[1];
}

#endif
