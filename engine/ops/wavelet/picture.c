/* A picture of the bands, each shaded by its own statistics. */
#include "cpu_ref/wavelet/bands.h"
#include "ops/wavelet/dwt.h"

#define LEAST_GAIN 0.001
#define MOST_GAIN 1000.0

static void picture_on_gl(ks_gl_pass *pass)
{
    const ks_picture_params *params = pass->params;
    const ks_step step = {
        .compute = "wavelet/picture.comp",
        .uniforms = {KS_UNIFORM("levels", params->levels), KS_UNIFORM("gain", params->gain)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel picture_kernel = {
    .name = "band picture",
    .inputs = {{"coefficients", KS_TYPE(KS_F32)}, {"statistics", KS_TYPE(KS_F32)}},
    .outputs = {{"picture", KS_TYPE(KS_U8)}},
    .params_size = sizeof(ks_picture_params),
    .cpu = KS_CPU_VARIANTS(band_picture),
    .gl = picture_on_gl,
};

ks_shape ks_dwt_picture_shape(ks_shape shape)
{
    return ks_shape_as(shape, ks_shape_bands(shape) > 1 ? 3 : 1, KS_U8);
}

ks_resource ks_graph_dwt_shade(ks_graph *graph, ks_resource coefficients, ks_resource statistics,
                               double gain, const ks_dwt_options *options)
{
    ks_transform transform;
    if (!ks_graph_accepts_coefficients(graph, coefficients, options, &transform))
        return KS_NO_RESOURCE;
    if (!(gain >= LEAST_GAIN && gain <= MOST_GAIN))
        return ks_graph_fail(graph, KS_ERROR_OPTION, "gain must be between %g and %g, not %g",
                             LEAST_GAIN, MOST_GAIN, gain);
    const ks_resource floats = ks_graph_as_type(graph, coefficients, KS_F32);
    const ks_shape table = ks_statistics_shape(floats.shape, transform.levels);
    if (!statistics.id)
        statistics = ks_graph_dwt_statistics(graph, floats, options);
    if (!ks_shape_equal(statistics.shape, table))
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT, "the statistics must be %s, not %s",
                             ks_shape_describe(table).text,
                             ks_shape_describe(statistics.shape).text);
    const ks_pass pass = {
        .kernel = &picture_kernel,
        .inputs = {floats, statistics},
        .params = &(ks_picture_params){transform.levels, (float)gain},
        .cpu_nanoseconds = ks_band_pass_nanoseconds(floats.shape),
    };
    return ks_graph_apply(graph, &pass, ks_dwt_picture_shape(floats.shape));
}

ks_resource ks_graph_dwt_picture(ks_graph *graph, ks_resource coefficients, double gain,
                                 const ks_dwt_options *options)
{
    return ks_graph_dwt_shade(graph, coefficients, KS_NO_RESOURCE, gain, options);
}

ks_status ks_dwt_picture(ks_context *context, const ks_image *coefficients, const ks_image *picture,
                         double gain, const ks_dwt_options *options)
{
    return ks_apply_to_bands(context, ks_graph_dwt_picture, coefficients, picture, gain, options);
}
