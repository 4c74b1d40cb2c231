/* The noise estimate: the median magnitude of the finest diagonal detail. */
#include "ops/wavelet/denoise.h"

#include <math.h>

enum {
    PROBES = 1 << 14 /* roughly, which puts the median within about 1% */
};

static void probe_on_gl(ks_gl_pass *pass)
{
    const ks_probe_params *params = pass->params;
    const ks_step step = {
        .compute = "wavelet/noise.comp",
        .uniforms = {KS_UNIFORM("spacing", params->step)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel probe_kernel = {
    .name = "noise probe",
    .inputs = {{"image", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), .optional = true}},
    .outputs = {{"magnitudes", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_probe_params),
    .cpu = KS_CPU_VARIANTS(noise_probe),
    .gl = probe_on_gl,
};

static int probes_along(int length, int step)
{
    return ks_divide_up(length >= 3 ? length - 2 : length, step);
}

ks_resource ks_graph_noise(ks_graph *graph, ks_resource image)
{
    const int planes = ks_shape_bands(image.shape);
    /* Odd, so as not to keep step with JPEG's blocks or a sensor's mosaic. */
    const int step = (int)sqrt(ks_shape_pixels(image.shape) / PROBES) | 1;
    const ks_shape grid = {probes_along(image.shape.width, step),
                           planes * probes_along(image.shape.height, step), 1, KS_F32};
    const ks_pass pass = {
        .kernel = &probe_kernel,
        .inputs = {image, ks_graph_mask(graph, image)},
        .params = &(ks_probe_params){step},
        .cpu_nanoseconds = (double)grid.height * image.shape.width,
    };
    const ks_resource magnitudes = ks_graph_apply(graph, &pass, grid);
    return ks_graph_rank(graph, magnitudes, planes, (ks_rank_params){0.5, .without_zeros = true});
}

ks_status ks_estimate_noise(ks_context *context, const ks_image *image, ks_noise *noise)
{
    *noise = (ks_noise){ks_shape_bands(image->shape)};
    const ks_image sigmas = ks_image_wrap(noise->sigma, (ks_shape){noise->planes, 1, 1, KS_F64});
    /* It reads a few of the rows, which costs less than uploading them all. */
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(context, &graph));
    const ks_resource estimate = ks_graph_noise(graph, ks_graph_input(graph, "image", image));
    ks_graph_output(graph, ks_graph_convert(graph, estimate, KS_F64), &sigmas);
    return ks_graph_finish(graph);
}
