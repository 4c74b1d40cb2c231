/* The transform's options, and its recipe: one pass for all the levels. */
#include "ops/wavelet/dwt.h"

#include <math.h>

static const char *const border_names[] = {"auto", "mirror", "periodic", NULL};
static const char *const shader_names[] = {"auto", "compute", "split", "lut", NULL};

static const ks_option option_rows[] = {
    {"wavelet", KS_OPTION_CHOICE, offsetof(ks_dwt_options, wavelet), .choices = ks_wavelet_names,
     .help = "JPEG 2000's (int53 is its lossless one), Haar, Daubechies, Symlet, Coiflet, or "
             "biorthogonal"},
    {"levels", KS_OPTION_INTEGER, offsetof(ks_dwt_options, levels), 1, INT_MAX, .automatic = true,
     .help = "how many times the low band is split; auto is 3, or as many as fit"},
    {"border", KS_OPTION_CHOICE, offsetof(ks_dwt_options, border), .choices = border_names,
     .help = "what lies beyond the edge; auto mirrors for the CDF wavelets, else is periodic"},
    {"shader", KS_OPTION_CHOICE, offsetof(ks_dwt_options, shader), .choices = shader_names,
     .help = "the shader variant on OpenGL; split and lut are for the CDF wavelets only"},
};

const ks_option_table ks_dwt_option_table = KS_OPTION_TABLE(ks_dwt_options, option_rows);

ks_dwt_options ks_dwt_defaults(void)
{
    ks_dwt_options options;
    ks_options_reset(&ks_dwt_option_table, &options);
    return options;
}

/* Mirroring its last sample is what the periodic border does. */
static bool is_haar(ks_wavelet wavelet)
{
    return ks_wavelet_families[wavelet].length == 2;
}

static ks_status check_options(ks_context *context, ks_shape shape, const ks_dwt_options *options)
{
    KS_TRY(ks_options_check(context, &ks_dwt_option_table, options));
    const int most = ks_dwt_max_levels(shape);
    if (ks_dwt_levels(shape, options) > most)
        return ks_fail(context, KS_ERROR_OPTION,
                       "%d levels are too many for a %dx%d image: at most %d fit", options->levels,
                       shape.width, shape.height, most);
    if (ks_wavelet_is_cdf(options->wavelet))
        return KS_OK;
    const char *name = ks_wavelet_names[options->wavelet];
    if (options->border == KS_DWT_BORDER_MIRROR && !is_haar(options->wavelet)) {
        const ks_filter_bank bank = ks_wavelet_bank(options->wavelet);
        KS_TRY(ks_check_mirror(context, &bank, name));
    }
    if (options->shader == KS_DWT_SHADER_SPLIT || options->shader == KS_DWT_SHADER_LUT)
        return ks_fail(context, KS_ERROR_OPTION,
                       "the %s shader serves cdf97, cdf53 and int53 only: use compute for %s",
                       shader_names[options->shader], name);
    return KS_OK;
}

ks_status ks_describe_transform(ks_context *context, ks_shape shape, const ks_dwt_options *options,
                                bool inverse, ks_transform *transform)
{
    const ks_dwt_options chosen = options ? *options : ks_dwt_defaults();
    KS_TRY(check_options(context, shape, &chosen));
    const bool cdf = ks_wavelet_is_cdf(chosen.wavelet);
    const double low_pass_gain = cdf ? 1 : M_SQRT2;
    *transform = (ks_transform){
        .wavelet = chosen.wavelet,
        .shader = chosen.shader,
        .levels = ks_dwt_levels(shape, &chosen),
        .inverse = inverse,
        .periodic = is_haar(chosen.wavelet) ||
                    ks_dwt_resolved(shape, &chosen).border == KS_DWT_BORDER_PERIODIC,
        .integer = chosen.wavelet == KS_WAVELET_INT53,
        .filters = ks_wavelet_filters(chosen.wavelet, inverse),
        .leftover_gain = (float)(inverse ? 1 / low_pass_gain : low_pass_gain),
    };
    return KS_OK;
}

static void transform_on_gl(ks_gl_pass *pass)
{
    const ks_transform *transform = pass->params;
    ks_dwt_shader form = transform->shader;
    if (form == KS_DWT_SHADER_AUTO && ks_wavelet_is_cdf(transform->wavelet))
        form = KS_DWT_SHADER_COMPUTE + ks_gl_tuned(pass, &ks_knob_dwt_shader);
    if (form == KS_DWT_SHADER_SPLIT || form == KS_DWT_SHADER_LUT)
        ks_transform_by_draws(pass, form);
    else
        ks_transform_by_tiles(pass);
}

static const ks_kernel transform_kernel = {
    .name = "wavelet transform",
    .inputs = {{"source", KS_ANY_TYPE}},
    .outputs = {{"result", KS_ANY_TYPE}},
    .params_size = sizeof(ks_transform),
    .cpu = KS_CPU_VARIANTS(wavelet_transform),
    .gl = transform_on_gl,
};

static ks_resource add_transform(ks_graph *graph, ks_resource source, ks_shape shape,
                                 const ks_transform *transform)
{
    const ks_resource result =
        ks_graph_image(graph, transform->inverse ? "synthesised" : "coefficients", shape);
    const ks_pass pass = {
        .kernel = &transform_kernel,
        .label = transform->inverse ? "idwt" : "dwt",
        .inputs = {source},
        .outputs = {result},
        .params = transform,
        .cpu_nanoseconds = ks_transform_nanoseconds(transform, shape),
    };
    ks_graph_add_pass(graph, &pass);
    return result;
}

bool ks_graph_describes(ks_graph *graph, ks_shape shape, const ks_dwt_options *options,
                        bool inverse, ks_transform *transform)
{
    *transform = (ks_transform){0};
    ks_context *context = ks_graph_context(graph);
    return ks_graph_status(graph) == KS_OK &&
           ks_graph_check(graph,
                          ks_describe_transform(context, shape, options, inverse, transform));
}

/* Whether int32 holds every sample of this type. */
static bool fits_int32(ks_type type)
{
    return !ks_type_is_float(type) && type != KS_U32;
}

ks_status ks_check_transform_type(ks_context *context, ks_type type, ks_wavelet wavelet,
                                  bool inverse)
{
    const bool integer = wavelet == KS_WAVELET_INT53;
    if (!inverse && integer && !fits_int32(type))
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "int53 takes integers that fit int32, but the image is %s: use cdf53",
                       ks_type_name(type));
    /* The coefficients of int53 may have passed through a format that has only floats. */
    if (!inverse || ks_type_is_float(type) || (integer && type == KS_I32))
        return KS_OK;
    return ks_fail(context, KS_ERROR_ARGUMENT, "the coefficients are %s, but those of %s are %s%s",
                   ks_type_name(type), ks_wavelet_names[wavelet], integer ? "int32" : "float32",
                   type == KS_I32 ? ": did the wavelet int53 make them?" : "");
}

static bool accepts(ks_graph *graph, ks_shape shape, const ks_dwt_options *options, bool inverse,
                    ks_transform *transform)
{
    return ks_graph_describes(graph, shape, options, inverse, transform) &&
           ks_graph_check(graph, ks_check_transform_type(ks_graph_context(graph), shape.type,
                                                         transform->wavelet, inverse));
}

bool ks_graph_accepts_coefficients(ks_graph *graph, ks_resource coefficients,
                                   const ks_dwt_options *options, ks_transform *transform)
{
    return accepts(graph, coefficients.shape, options, true, transform);
}

ks_resource ks_graph_dwt(ks_graph *graph, ks_resource image, const ks_dwt_options *options)
{
    ks_transform transform;
    if (!accepts(graph, image.shape, options, false, &transform))
        return KS_NO_RESOURCE;
    return add_transform(graph, image, ks_dwt_shape(image.shape, options), &transform);
}

ks_resource ks_graph_idwt(ks_graph *graph, ks_resource coefficients, ks_type type,
                          const ks_dwt_options *options)
{
    ks_transform transform;
    if (!ks_graph_accepts_coefficients(graph, coefficients, options, &transform))
        return KS_NO_RESOURCE;
    ks_shape shape = ks_dwt_shape(coefficients.shape, options);
    const ks_resource source = ks_graph_as_type(graph, coefficients, shape.type);
    if (!transform.integer || fits_int32(type))
        shape = ks_shape_retyped(shape, type);
    return ks_graph_as_type(graph, add_transform(graph, source, shape, &transform), type);
}
