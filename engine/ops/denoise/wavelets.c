/* Denoising by wavelets. For each plane, and for each of a few shifts of it (Coifman and Donoho,
 * "Translation-Invariant De-Noising"): transform, take what thresholding would remove, and
 * transform that back. The mean of those is the noise, which is subtracted from the image.
 *
 * Synthesising the noise rather than the signal leaves an image without noise exactly as it was. */
#include "ops/denoise/denoise.h"

#include <math.h>

enum {
    LEAST_SHIFTS = 8,
    /* Mirrored pixels around the image, which keep the transform's own border away from it. */
    MARGIN = 8,
    /* A side that is a multiple of this stays even through the finer levels, in whole vectors. */
    SIDE_MULTIPLE = 32,
};

/* Along one axis: a spin transforms a window of the padded plane, which starts at its shift. */
typedef struct padding {
    int shifts; /* how many there are to choose from: a power of two */
    int before; /* the image, in the padded plane */
    int window, padded;
} padding;

static padding pad_axis(int length, int spins)
{
    if (length <= 2) /* the transform's own border is then exact, and margins would be copies */
        return (padding){1, 0, length, length};
    int shifts = LEAST_SHIFTS;
    while (shifts < spins)
        shifts *= 2;
    const int window = (int)ks_round_up(length + 2 * MARGIN + shifts - 1, SIDE_MULTIPLE);
    return (padding){shifts, MARGIN + shifts - 1, window, window + shifts - 1};
}

/* Odd multiples of the spin's number and of its Gray code. The first two spins then differ at each
 * of the finest three levels, and the first four cover both parities of x and y. */
static int shift_x(padding across, int spin)
{
    return 5 * spin % across.shifts;
}

static int shift_y(padding down, int spin)
{
    return 3 * (spin ^ spin >> 1) % down.shifts;
}

static void lay_out_spins(ks_shape image, ks_denoise_params *params)
{
    const padding across = pad_axis(image.width, params->spins);
    const padding down = pad_axis(image.height, params->spins);
    params->padded = (ks_shape){across.padded, down.padded, 1, KS_F32};
    params->window = (ks_shape){across.window, down.window, 1, KS_F32};
    params->left = across.before;
    params->top = down.before;
    for (int spin = 0; spin < params->spins; spin++) {
        params->shifts[spin][0] = shift_x(across, spin);
        params->shifts[spin][1] = shift_y(down, spin);
    }
}

/* One pass, because the devices order its work differently: the CPU takes a spin at a time, and
 * OpenGL takes them all in each dispatch. */
static const ks_kernel denoise_kernel = {
    .name = "denoise",
    .inputs = {{"image", KS_ANY_TYPE},
               {"mask", KS_TYPE(KS_U8), .optional = true},
               {"model", KS_TYPE(KS_F32)}},
    .outputs = {{"result", KS_ANY_TYPE}},
    .params_size = sizeof(ks_denoise_params),
    .cpu = KS_CPU_VARIANTS(denoise),
    .gl = ks_denoise_on_gl,
};

static double denoising_nanoseconds(ks_shape image, const ks_denoise_params *params)
{
    const double sweep = ks_band_pass_nanoseconds(params->window);
    const double spin = 2 * ks_transform_nanoseconds(&params->forward, params->window) + sweep;
    return ks_shape_bands(image) * (params->spins * spin + 3 * sweep);
}

static ks_dwt_options transform_options(ks_shape shape, const ks_denoise_options *options)
{
    ks_dwt_options transform = ks_dwt_defaults();
    transform.wavelet = options->wavelet;
    transform.levels = options->levels;
    if (transform.levels == KS_AUTO)
        transform.levels = ks_clamp(ks_dwt_max_levels(shape) - 1, 1, KS_USUAL_NOISE_LEVELS);
    return transform;
}

/* The seam of a periodic border is an edge, around which noise would stay. A mirrored border has
 * none. It does not invert an orthogonal wavelet exactly, but only noise is synthesised, so the
 * error is a part of that. It is the lesser harm unless the filter's weight lies far from its
 * output. */
static bool is_lopsided(const ks_filter_pair *analysis)
{
    const float most_lag = 2.5f;
    float sum = 0;
    float moment = 0;
    for (int t = 0; t < analysis->even_end; t++) {
        sum += analysis->even[t];
        moment += analysis->even[t] * (float)(analysis->first + t);
    }
    return fabsf(moment) > most_lag * sum;
}

ks_resource ks_graph_shrink_wavelets(ks_graph *graph, ks_resource image, ks_resource model,
                                     ks_type type, ks_shape whole,
                                     const ks_denoise_options *options)
{
    ks_denoise_params params = {.spins = options->spins};
    lay_out_spins(image.shape, &params);
    const ks_dwt_options transform = transform_options(whole, options);
    if (!ks_graph_describes(graph, whole, &transform, false, &params.forward) ||
        !ks_graph_describes(graph, whole, &transform, true, &params.inverse))
        return KS_NO_RESOURCE;
    if (params.forward.integer)
        return ks_graph_fail(graph, KS_ERROR_OPTION,
                             "int53 rounds its coefficients, so it cannot denoise: use cdf53");
    params.forward.periodic = params.inverse.periodic = is_lopsided(&params.forward.filters);
    params.shrink = (ks_shrink_params){
        .method = options->method,
        .threshold = options->threshold,
        .levels = transform.levels,
        .universal = (float)sqrt(2 * log(ks_shape_pixels(whole))),
    };
    ks_band_norms(options->wavelet, false, params.window, transform.levels, params.shrink.gains);

    const ks_pass pass = {
        .kernel = &denoise_kernel,
        .inputs = {image, ks_graph_mask(graph, image), model},
        .params = &params,
        .cpu_nanoseconds = denoising_nanoseconds(image.shape, &params),
    };
    return ks_graph_apply(graph, &pass, ks_shape_retyped(image.shape, type));
}
