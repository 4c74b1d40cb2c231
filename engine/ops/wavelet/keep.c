/* Keeps the largest coefficients. They are compared by what they add to the image: with JPEG 2000's
 * scaling, a coefficient counts about twice as much with each level. */
#include "cpu_ref/wavelet/bands.h"
#include "ops/wavelet/dwt.h"

static void weigh_on_gl(ks_gl_pass *pass)
{
    const ks_weigh_params *params = pass->params;
    double weights[KS_MAX_BANDS];
    for (int i = 0; i < KS_MAX_BANDS; i++)
        weights[i] = params->weights[i];
    const ks_step step = {
        .compute = "wavelet/weigh.comp",
        .uniforms = {KS_UNIFORM("levels", params->levels), {"weights", weights, KS_MAX_BANDS}},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel weigh_kernel = {
    .name = "weigh",
    .inputs = {{"coefficients", KS_TYPE(KS_F32)}},
    .outputs = {{"magnitudes", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_weigh_params),
    .cpu = KS_CPU_VARIANTS(band_weigh),
    .gl = weigh_on_gl,
};

static ks_resource weigh(ks_graph *graph, ks_resource coefficients, const ks_transform *transform)
{
    const ks_resource floats = ks_graph_as_type(graph, coefficients, KS_F32);
    ks_weigh_params params = {transform->levels};
    ks_band_norms(transform->wavelet, true, floats.shape, transform->levels, params.weights);
    const ks_pass pass = {
        .kernel = &weigh_kernel,
        .inputs = {floats},
        .params = &params,
        .cpu_nanoseconds = ks_band_pass_nanoseconds(floats.shape),
    };
    return ks_graph_apply(graph, &pass, floats.shape);
}

static void keep_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "wavelet/keep.comp",
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel keep_kernel = {
    .name = "keep",
    .inputs = {{"coefficients", KS_TYPE(KS_F32) | KS_TYPE(KS_I32)},
               {"magnitudes", KS_TYPE(KS_F32)},
               {"least", KS_TYPE(KS_F32)}},
    .outputs = {{"kept", KS_TYPE(KS_F32) | KS_TYPE(KS_I32)}},
    .cpu = KS_CPU_VARIANTS(band_keep),
    .gl = keep_on_gl,
};

ks_resource ks_graph_dwt_keep(ks_graph *graph, ks_resource coefficients, double fraction,
                              const ks_dwt_options *options)
{
    ks_transform transform;
    if (!ks_graph_accepts_coefficients(graph, coefficients, options, &transform))
        return KS_NO_RESOURCE;
    if (!(fraction > 0 && fraction <= 1))
        return ks_graph_fail(graph, KS_ERROR_OPTION,
                             "the fraction to keep must be above 0 and at most 1, not %g",
                             fraction);
    const ks_shape shape = ks_dwt_shape(coefficients.shape, options);
    const ks_resource source = ks_graph_as_type(graph, coefficients, shape.type);
    const ks_resource magnitudes = weigh(graph, source, &transform);
    const ks_resource least = ks_graph_rank(graph, magnitudes, 1, (ks_rank_params){fraction});
    const ks_pass pass = {
        .kernel = &keep_kernel,
        .inputs = {source, magnitudes, least},
        .cpu_nanoseconds = ks_band_pass_nanoseconds(shape),
    };
    return ks_graph_apply(graph, &pass, shape);
}

ks_status ks_dwt_keep(ks_context *context, const ks_image *coefficients, const ks_image *kept,
                      double fraction, const ks_dwt_options *options)
{
    return ks_apply_to_bands(context, ks_graph_dwt_keep, coefficients, kept, fraction, options);
}
