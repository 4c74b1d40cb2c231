/* The passes on interleaved frames, and the 3-D transform of slices. */
#include "cpu_ref/denoise/frames.h"
#include "ops/denoise/denoise.h"

#include <math.h>

static void first_frame_on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(pass,
                        &(ks_step){.compute = "denoise/first_frame.comp",
                                   .uniforms = {KS_UNIFORM("count", *(const int *)pass->params)}});
}

static const ks_kernel first_frame_kernel = {
    .name = "first frame",
    .inputs = {{"frames", KS_ANY_TYPE}},
    .outputs = {{"first", KS_ANY_TYPE}},
    .params_size = sizeof(int),
    .cpu = KS_CPU_VARIANTS(first_frame),
    .gl = first_frame_on_gl,
};

ks_resource ks_graph_first_frame(ks_graph *graph, ks_resource frames, int count)
{
    if (count == 1 || !frames.id)
        return frames;
    const ks_shape shape =
        ks_shape_resized(frames.shape, frames.shape.width, frames.shape.height / count);
    const ks_pass pass = {&first_frame_kernel, .inputs = {frames}, .params = &count};
    const ks_resource first = ks_graph_apply(graph, &pass, shape);
    ks_graph_set_mask(graph, first,
                      ks_graph_first_frame(graph, ks_graph_mask(graph, frames), count));
    return first;
}

static void mix_on_gl(ks_gl_pass *pass)
{
    const ks_mix_params *params = pass->params;
    double weights[KS_MOST_FRAMES];
    for (int i = 0; i < KS_MOST_FRAMES; i++)
        weights[i] = params->weights[i];
    const ks_step step = {
        .compute = "denoise/mix_frames.comp",
        .defines = {{"MOST_FRAMES", KS_MOST_FRAMES}},
        .uniforms = {KS_UNIFORM("frames", params->frames), {"weights", weights, KS_MOST_FRAMES}},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel mix_kernel = {
    .name = "mix slices",
    .inputs = {{"image", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), .optional = true}},
    .outputs = {{"mixed", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_mix_params),
    .cpu = KS_CPU_VARIANTS(mix_frames),
    .gl = mix_on_gl,
};

static void change_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "denoise/add_change.comp",
        .uniforms = {KS_UNIFORM("weight", *(const float *)pass->params)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel change_kernel = {
    .name = "add change",
    .inputs = {{"total", KS_TYPE(KS_F32)}, {"to", KS_ANY_TYPE}, {"from", KS_TYPE(KS_F32)}},
    .outputs = {{"result", KS_ANY_TYPE}},
    .params_size = sizeof(float),
    .cpu = KS_CPU_VARIANTS(add_change),
    .gl = change_on_gl,
};

ks_resource ks_graph_add_change(ks_graph *graph, ks_resource total, float weight, ks_resource to,
                                ks_resource from, ks_type type)
{
    const ks_pass pass = {&change_kernel, .inputs = {total, to, from}, .params = &weight,
                          .cpu_nanoseconds = ks_band_pass_nanoseconds(total.shape)};
    return ks_graph_apply(graph, &pass, ks_shape_retyped(total.shape, type));
}

/* A basis function of the orthonormal DCT along z. The first frame lies at `place` among the
 * others, which are in order. */
static ks_mix_params cosine_along_z(int frames, int place, int frequency)
{
    ks_mix_params mix = {frames};
    for (int frame = 0; frame < frames; frame++)
        mix.weights[frame] =
            (float)ks_dct_basis(frames, frequency, frame == 0 ? place : frame - (frame <= place));
    return mix;
}

ks_resource ks_graph_blend_volume(ks_graph *graph, ks_resource grouped, ks_resource image,
                                  ks_resource slices, ks_type type, const ks_denoising *job)
{
    ks_resource total = grouped;
    for (int frequency = 0; frequency < job->frames; frequency++) {
        const ks_mix_params mix = cosine_along_z(job->frames, job->place, frequency);
        if (fabsf(mix.weights[0]) < 1e-6f) /* every other one, for a slice in the middle */
            continue;
        const ks_pass pass = {&mix_kernel, .inputs = {slices, ks_graph_mask(graph, slices)},
                              .params = &mix, .cpu_nanoseconds = ks_shape_pixels(slices.shape)};
        const ks_resource mixed = ks_graph_apply(graph, &pass, grouped.shape);
        ks_graph_set_mask(graph, mixed, ks_graph_mask(graph, image));
        const ks_resource shrunk =
            ks_graph_shrink_wavelets(graph, mixed, job->model, KS_F32, job->whole, job->options);
        total = ks_graph_add_change(graph, total, mix.weights[0] / 2, shrunk, mixed, KS_F32);
    }
    return ks_graph_add_change(graph, total, 0.5f, image, grouped, type);
}
