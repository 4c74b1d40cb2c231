/* What defines each wavelet, and the filters that follow from it. */
#ifndef KS_OPS_WAVELET_FAMILIES_H
#define KS_OPS_WAVELET_FAMILIES_H

#include "cpu_ref/wavelet/transform.h"

#include <kasane/dwtn.h>

enum {
    KS_MAX_LIFTS = 4
};

typedef struct ks_wavelet_family {
    /* A CDF wavelet. Step i adds lifts[i] times the sum of its neighbours to each odd sample if i
     * is even, else to each even one. Then high = odd * scale and low = even / scale. */
    double lifts[KS_MAX_LIFTS];
    double scale;
    int lift_count;

    int length; /* of the others' filters */

    /* Or an orthogonal one. */
    const double *low_pass;

    /* Or a biorthogonal one: the zeros at the highest frequency of its low-pass filters for
     * synthesis and analysis, and the factor 1 + factor[0] y + factor[1] y^2 that the first has
     * beside them. bank.c derives the taps. */
    int zeros[2];
    double factor[2];
    bool reversed; /* the two change places */
} ks_wavelet_family;

extern const ks_wavelet_family ks_wavelet_families[KS_WAVELET_COUNT];
extern const char *const ks_wavelet_names[KS_WAVELET_COUNT + 1];

static inline bool ks_wavelet_is_cdf(ks_wavelet wavelet)
{
    return ks_wavelet_families[wavelet].lift_count > 0;
}

ks_status ks_check_bank(ks_context *context, const ks_filter_bank *bank);
ks_status ks_check_mirror(ks_context *context, const ks_filter_bank *bank, const char *name);
void ks_warn_unless_bank_inverts(ks_context *context, const ks_filter_bank *bank);

ks_filter_pair ks_wavelet_filters(ks_wavelet wavelet, bool inverse);

/* The root of the sum of squares of each band's basis function, in the order of layout.h. For
 * analysis it is what the band makes of white noise of deviation 1; for synthesis, how much a
 * coefficient of 1 weighs in the image. The orthogonal wavelets give 1. */
void ks_band_norms(ks_wavelet wavelet, bool synthesis, ks_shape shape, int levels, float norms[]);

#endif
