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

static void lift(const ks_wavelet_family *family, int step, double sign, response *line)
{
    for (int i = 1 + step % 2; i < SPAN - 1; i += 2)
        line->at[i] += sign * family->lifts[step] * (line->at[i - 1] + line->at[i + 1]);
}

/* The samples that one low (band 0) or high (band 1) coefficient synthesises. */
static response synthesis_function(const ks_wavelet_family *family, int band)
{
    response line = {0};
    if (family->lift_count > 0) {
        line.at[CENTRE + band] = band ? 1 / family->scale : family->scale;
        for (int step = family->lift_count - 1; step >= 0; step--)
            lift(family, step, -1, &line);
        return line;
    }
    const int length = family->length;
    for (int j = 0; j < length; j++) {
        const double mirror_tap = (j % 2 ? 1 : -1) * family->low_pass[length - 1 - j];
        line.at[CENTRE + length / 2 - j] = band ? mirror_tap : family->low_pass[j];
    }
    return line;
}

/* The weights of the samples in that coefficient. An orthogonal wavelet is its own dual; a
 * symmetric one's is the other band's function with alternating signs, about its own centre. */
static response analysis_function(const ks_wavelet_family *family, int band)
{
    if (family->lift_count == 0)
        return synthesis_function(family, band);
    const response other = synthesis_function(family, !band);
    response line = {0};
    for (int t = -KS_MAX_LIFTS; t <= KS_MAX_LIFTS; t++)
        line.at[CENTRE + band + t] = (t % 2 ? -1 : 1) * other.at[CENTRE + !band + t];
    return line;
}

/* The weights of the interleaved coefficients in an even or an odd sample. */
static response synthesis_weights(const ks_wavelet_family *family, int parity)
{
    const response functions[2] = {synthesis_function(family, 0), synthesis_function(family, 1)};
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

ks_filter_pair ks_wavelet_filters(ks_wavelet wavelet, bool inverse)
{
    const ks_wavelet_family *family = &ks_wavelet_families[wavelet];
    const response even = inverse ? synthesis_weights(family, 0) : analysis_function(family, 0);
    const response odd = inverse ? synthesis_weights(family, 1) : analysis_function(family, 1);
    const int start = support_start(&even);
    ks_filter_pair filters = {
        .first = start - CENTRE,
        .taps = support_end(&odd) - start,
        .even_end = support_end(&even) - start,
        .odd_start = support_start(&odd) - start,
    };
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
    response products = {.at[CENTRE] = 1};
    for (int level = 0; level < levels; level++) {
        norms[level][1] = sqrt(inner_product(&functions[1], &products, 0));
        if (ks_low_length(length, level) > 1) {
            response next = {0};
            for (int shift = -2 * KS_MAX_LIFTS; shift <= 2 * KS_MAX_LIFTS; shift++)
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
    if (!ks_wavelet_is_cdf(wavelet))
        return;
    const ks_wavelet_family *family = &ks_wavelet_families[wavelet];
    response functions[2];
    for (int band = 0; band < 2; band++)
        functions[band] = (synthesis ? synthesis_function : analysis_function)(family, band);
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
