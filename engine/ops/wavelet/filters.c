/* From a wavelet's constants to the weights that the kernels apply. */
#include "ops/wavelet/families.h"

#include <math.h>
#include <stdlib.h>

/* A response holds the weights at the offsets -CENTRE..CENTRE - 1 from an even position. */
enum {
    CENTRE = KS_MAX_TAPS,
    SPAN = 2 * CENTRE
};

typedef struct response {
    double at[SPAN];
} response;

/* The weights of the samples in one low (band 0) or high (band 1) coefficient, or the samples that
 * it synthesises. */
static response basis_function(const ks_filter_bank *bank, bool synthesis, int band)
{
    response line = {0};
    for (int j = 0; j < bank->taps; j++)
        line.at[CENTRE + bank->taps / 2 - j] =
            synthesis ? bank->synthesis[band][bank->taps - 1 - j] : bank->analysis[band][j];
    return line;
}

/* The weights of the interleaved coefficients in an even or an odd sample. */
static response synthesis_weights(const ks_filter_bank *bank, int parity)
{
    const response functions[2] = {basis_function(bank, true, 0), basis_function(bank, true, 1)};
    response line = {0};
    for (int pair = 2 - CENTRE; pair < CENTRE; pair += 2)
        for (int band = 0; band < 2; band++)
            line.at[CENTRE + pair + band] = functions[band].at[CENTRE + parity - pair];
    return line;
}

static int support_start(const response *line)
{
    int start = 0;
    while (line->at[start] == 0)
        start++;
    return start;
}

static int support_end(const response *line)
{
    int end = SPAN;
    while (line->at[end - 1] == 0)
        end--;
    return end;
}

/* But for the CDF wavelets, both filters have all the bank's taps, even where those are 0. */
ks_filter_pair ks_wavelet_filters(ks_wavelet wavelet, bool inverse)
{
    const ks_filter_bank bank = ks_wavelet_bank(wavelet);
    const response even = inverse ? synthesis_weights(&bank, 0) : basis_function(&bank, false, 0);
    const response odd = inverse ? synthesis_weights(&bank, 1) : basis_function(&bank, false, 1);
    const int lag = inverse && bank.taps % 4 == 0 ? 2 : 0;
    ks_filter_pair filters = {1 - bank.taps / 2 - lag / 2, bank.taps + lag, bank.taps, lag};
    if (ks_wavelet_is_cdf(wavelet)) {
        const int first = support_start(&even);
        filters = (ks_filter_pair){first - CENTRE, support_end(&odd) - first,
                                   support_end(&even) - first, support_start(&odd) - first};
    }
    const int start = CENTRE + filters.first;
    for (int t = 0; t < filters.taps; t++) {
        filters.even[t] = (float)even.at[start + t];
        filters.odd[t] = (float)odd.at[start + t];
    }
    return filters;
}

/* `products` holds the inner products of one level's scaling function with its shifts. This is
 * the inner product of the next level's function, `filter`, with itself `shift` samples on. */
static double inner_product(const response *filter, const response *products, int shift)
{
    const int start = support_start(filter);
    const int end = support_end(filter);
    double sum = 0;
    for (int a = start; a < end; a++)
        for (int b = start; b < end; b++)
            if (abs(shift + a - b) < CENTRE)
                sum += filter->at[a] * filter->at[b] * products->at[CENTRE + shift + a - b];
    return sum;
}

/* norms[level][0 or 1]: of the low and the high function along an axis of this length. */
static void axis_norms(const response functions[2], int length, int levels, double norms[][2])
{
    const int reach = support_end(&functions[0]) - support_start(&functions[0]) - 1;
    response products = {.at[CENTRE] = 1};
    for (int level = 0; level < levels; level++) {
        norms[level][1] = sqrt(inner_product(&functions[1], &products, 0));
        if (ks_low_length(length, level) > 1) {
            response next = {0};
            for (int shift = -reach; shift <= reach; shift++)
                next.at[CENTRE + shift] = inner_product(&functions[0], &products, 2 * shift);
            products = next;
        }
        norms[level][0] = sqrt(products.at[CENTRE]);
    }
}

void ks_band_norms(ks_wavelet wavelet, bool synthesis, ks_shape shape, int levels, float norms[])
{
    for (int i = 0; i < ks_band_count(levels); i++)
        norms[i] = 1;
    if (ks_wavelet_families[wavelet].low_pass)
        return;
    const ks_filter_bank bank = ks_wavelet_bank(wavelet);
    const response functions[] = {basis_function(&bank, synthesis, 0),
                                  basis_function(&bank, synthesis, 1)};
    double along_x[KS_MAX_LEVELS][2] = {0};
    double along_y[KS_MAX_LEVELS][2] = {0};
    axis_norms(functions, shape.width, levels, along_x);
    axis_norms(functions, shape.height, levels, along_y);
    for (int i = 0; i < ks_band_count(levels); i++) {
        const int level = ks_band_level(i, levels) - 1;
        const ks_band band = ks_band_kind(i, levels);
        norms[i] = (float)(along_x[level][band % 2] * along_y[level][band / 2]);
    }
}
