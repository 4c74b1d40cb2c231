/* The kernels of denoising, other than the transform and the noise estimate. */
#include "ops/wavelet/denoise.h"

#define FLOATS KS_TYPE(KS_F32)

static ks_resource add_pass(ks_graph *graph, ks_pass pass, ks_shape shape)
{
    pass.cpu_nanoseconds = ks_band_pass_nanoseconds(shape);
    return ks_graph_apply(graph, &pass, shape);
}

static void plane_on_gl(ks_gl_pass *pass)
{
    const ks_plane_params *params = pass->params;
    const ks_step step = {
        .compute = "wavelet/plane.comp",
        .uniforms = {KS_UNIFORM("plane", params->plane),
                     KS_UNIFORM("margins", params->left, params->top)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel plane_kernel = {
    .name = "plane",
    .inputs = {{"image", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), .optional = true}},
    .outputs = {{"padded", FLOATS}},
    .params_size = sizeof(ks_plane_params),
    .cpu = KS_CPU_VARIANTS(denoise_plane),
    .gl = plane_on_gl,
};

ks_resource ks_graph_plane(ks_graph *graph, ks_resource image, ks_shape padded,
                           ks_plane_params params)
{
    const ks_pass pass = {
        .kernel = &plane_kernel,
        .inputs = {image, ks_graph_mask(graph, image)},
        .params = &params,
    };
    return add_pass(graph, pass, padded);
}

static void shrink_on_gl(ks_gl_pass *pass)
{
    enum {
        GROUP_X = 32,
        GROUP_Y = 4,
        ROWS = 8,
        MOST_GROUPS_ACROSS = 1024 /* a dispatch is limited to 65535 each way */
    };
    const ks_shrink_params *params = pass->params;
    double gains[KS_MAX_BANDS] = {0};
    int blocks = 0;
    for (int i = 0; i < ks_band_count(params->levels); i++) {
        const ks_band_area area = ks_indexed_band(pass->inputs[0].shape, i, params->levels);
        blocks += ks_divide_up(area.width, GROUP_X) * ks_divide_up(area.height, GROUP_Y * ROWS);
        gains[i] = params->gains[i];
    }
    const int groups_down = 1 + blocks / MOST_GROUPS_ACROSS;
    const ks_step step = {
        .compute = "wavelet/shrink.comp",
        .defines = {{"ADAPTIVE", params->method == KS_DENOISE_ADAPTIVE}, {"ROWS", ROWS}},
        .uniforms = {KS_UNIFORM("levels", params->levels),
                     KS_UNIFORM("plane", params->plane),
                     KS_UNIFORM("given_sigma", params->sigma),
                     KS_UNIFORM("universal", params->universal),
                     KS_UNIFORM("hard", params->threshold == KS_DENOISE_HARD),
                     {"gains", gains, KS_MAX_BANDS}},
        .group = {GROUP_X, GROUP_Y},
        .invocations = {ks_divide_up(blocks, groups_down) * GROUP_X, groups_down * GROUP_Y},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel shrink_kernel = {
    .name = "shrink",
    .inputs = {{"coefficients", FLOATS},
               {"sigmas", FLOATS, .optional = true},
               {"statistics", FLOATS, .optional = true}},
    .outputs = {{"removed", FLOATS}},
    .params_size = sizeof(ks_shrink_params),
    .cpu = KS_CPU_VARIANTS(denoise_shrink),
    .gl = shrink_on_gl,
};

ks_resource ks_graph_shrink(ks_graph *graph, ks_resource coefficients, ks_resource sigmas,
                            ks_resource statistics, const ks_shrink_params *params)
{
    const ks_pass pass = {
        .kernel = &shrink_kernel,
        .inputs = {coefficients, sigmas, statistics},
        .params = params,
    };
    return add_pass(graph, pass, coefficients.shape);
}

static void average_on_gl(ks_gl_pass *pass)
{
    const ks_average_params *params = pass->params;
    double origins[2 * KS_SPINS_AT_ONCE];
    for (int i = 0; i < KS_SPINS_AT_ONCE; i++) {
        origins[2 * i] = params->origins[i][0];
        origins[2 * i + 1] = params->origins[i][1];
    }
    const ks_step step = {
        .compute = "wavelet/average.comp",
        .uniforms = {KS_UNIFORM("weight", params->weight), {"origins", origins, KS_COUNT(origins)}},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel average_kernel = {
    .name = "average",
    .inputs = {{"spin0", FLOATS},
               {"spin1", FLOATS, .optional = true},
               {"spin2", FLOATS, .optional = true},
               {"spin3", FLOATS, .optional = true},
               {"earlier", FLOATS, .optional = true}},
    .outputs = {{"total", FLOATS}},
    .params_size = sizeof(ks_average_params),
    .cpu = KS_CPU_VARIANTS(denoise_average),
    .gl = average_on_gl,
};

ks_resource ks_graph_average(ks_graph *graph, const ks_resource spins[KS_SPINS_AT_ONCE],
                             ks_resource earlier, ks_shape shape, const ks_average_params *params)
{
    const ks_pass pass = {
        .kernel = &average_kernel,
        .inputs = {spins[0], spins[1], spins[2], spins[3], earlier},
        .params = params,
    };
    return add_pass(graph, pass, shape);
}

static void subtract_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "wavelet/subtract.comp",
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel subtract_kernel = {
    .name = "subtract",
    .inputs = {{"image", KS_ANY_TYPE},
               {"mask", KS_TYPE(KS_U8), .optional = true},
               {"noise0", FLOATS},
               {"noise1", FLOATS, .optional = true},
               {"noise2", FLOATS, .optional = true}},
    .outputs = {{"result", KS_ANY_TYPE}},
    .cpu = KS_CPU_VARIANTS(denoise_subtract),
    .gl = subtract_on_gl,
};

ks_resource ks_graph_subtract(ks_graph *graph, ks_resource image, const ks_resource noise[3],
                              ks_type type)
{
    const ks_resource mask = ks_graph_mask(graph, image);
    const ks_pass pass = {
        .kernel = &subtract_kernel,
        .inputs = {image, mask, noise[0], noise[1], noise[2]},
    };
    const ks_resource result =
        add_pass(graph, pass, ks_shape_as(image.shape, image.shape.channels, type));
    ks_graph_set_mask(graph, result, mask);
    return result;
}
