/* The passes around a denoiser that make shot noise even for it. */
#include "ops/denoise/denoise.h"

static void on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(pass, &(ks_step){.compute = "denoise/stabilise.comp"});
}

static const ks_kernel stabilise_kernel = {
    .name = "stabilise noise",
    .inputs = {{"image", KS_ANY_TYPE}, {"model", KS_TYPE(KS_F32)}},
    .outputs = {{"result", KS_TYPE(KS_F32)}},
    .cpu = KS_CPU_VARIANTS(stabilise),
    .gl = on_gl,
};

static const ks_kernel unstabilise_kernel = {
    .name = "unstabilise noise",
    .inputs = {{"image", KS_ANY_TYPE},
               {"model", KS_TYPE(KS_F32)},
               {"even", KS_TYPE(KS_F32)},
               {"denoised", KS_TYPE(KS_F32)}},
    .outputs = {{"result", KS_ANY_TYPE}},
    .cpu = KS_CPU_VARIANTS(unstabilise),
    .gl = on_gl,
};

ks_resource ks_graph_stabilise_noise(ks_graph *graph, ks_resource image, ks_resource model)
{
    const ks_pass pass = {&stabilise_kernel, .inputs = {image, model},
                          .cpu_nanoseconds = ks_band_pass_nanoseconds(image.shape)};
    const ks_resource even = ks_graph_apply(graph, &pass, ks_shape_retyped(image.shape, KS_F32));
    ks_graph_set_mask(graph, even, ks_graph_mask(graph, image));
    return even;
}

ks_resource ks_graph_unstabilise_noise(ks_graph *graph, ks_resource image, ks_resource model,
                                       ks_resource even, ks_resource denoised, ks_type type)
{
    const ks_pass pass = {&unstabilise_kernel, .inputs = {image, model, even, denoised},
                          .cpu_nanoseconds = ks_band_pass_nanoseconds(image.shape)};
    return ks_graph_apply(graph, &pass, ks_shape_retyped(image.shape, type));
}
