/* The stages that tell the scene from what belongs to the camera. */
#include "ops/register/stages.h"

/* For a pass that makes two planes of the first input's size. */
static void add_pass_on_both(ks_graph *graph, ks_pass *pass, const char *name, ks_resource both[2])
{
    const ks_shape shape = ks_shape_as(pass->inputs->shape, 1, KS_F32);
    for (int i = 0; i < 2; i++)
        both[i] = pass->outputs[i] = ks_graph_image(graph, name, shape);
    pass->cpu_nanoseconds = KS_DETAIL_NANOSECONDS * ks_shape_pixels(shape);
    ks_graph_add_pass(graph, pass);
}

static void despike_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "register/despike.comp",
        .uniforms = {KS_UNIFORM("spike_height", KS_SPIKE_HEIGHT)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel despike_kernel = {
    .name = "despike",
    .inputs = {{"reference", KS_ANY_TYPE},
               {"reference_mask", KS_TYPE(KS_U8), true},
               {"moving", KS_ANY_TYPE},
               {"moving_mask", KS_TYPE(KS_U8), true}},
    .outputs = {{"reference_grey", KS_FLOATS}, {"moving_grey", KS_FLOATS}},
    .cpu = KS_CPU_VARIANTS(despike),
    .gl = despike_on_gl,
};

void ks_stage_despike(ks_graph *graph, const ks_resource images[2], ks_resource despiked[2])
{
    ks_pass pass = {
        .kernel = &despike_kernel,
        .inputs = {images[0], ks_graph_mask(graph, images[0]), images[1],
                   ks_graph_mask(graph, images[1])},
    };
    add_pass_on_both(graph, &pass, "despiked", despiked);
}

static void mute_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "register/mute.comp",
        .defines = {{"RADIUS", KS_MUTE_RADIUS}},
        .uniforms = {KS_UNIFORM("unlikeness", KS_MUTE_UNLIKENESS)},
        KS_FOR_EACH_PIXEL(pass->inputs->shape),
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel mute_kernel = {
    .name = "mute",
    .inputs = {{"reference", KS_FLOATS}, {"moving", KS_FLOATS}},
    .outputs = {{"muted_reference", KS_FLOATS}, {"muted_moving", KS_FLOATS}},
    .cpu = KS_CPU_VARIANTS(mute),
    .gl = mute_on_gl,
};

void ks_stage_mute(ks_graph *graph, const ks_resource planes[2], ks_resource muted[2])
{
    ks_pass pass = {.kernel = &mute_kernel, .inputs = {planes[0], planes[1]}};
    add_pass_on_both(graph, &pass, "muted", muted);
}

static void vote_on_gl(ks_gl_pass *pass)
{
    const ks_vote_params *params = pass->params;
    const int group = 256;
    const ks_step step = {
        .compute = "register/vote.comp",
        .uniforms = {KS_UNIFORM("row_step", params->row_step)},
        .group = {group},
        .invocations = {group * params->cells[0], params->cells[1]},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel vote_kernel = {
    .name = "vote",
    .inputs = {{"reference", KS_FLOATS},
               {"moving", KS_FLOATS},
               {"muted_reference", KS_FLOATS},
               {"muted_moving", KS_FLOATS},
               {"results", KS_FLOATS}},
    .outputs = {{"votes", KS_FLOATS}},
    .params_size = sizeof(ks_vote_params),
    .cpu = KS_CPU_VARIANTS(vote),
    .gl = vote_on_gl,
};

ks_resource ks_stage_vote(ks_graph *graph, const ks_resource planes[2], const ks_resource muted[2],
                          ks_resource results, const ks_vote_params *params)
{
    const ks_pass pass = {
        .kernel = &vote_kernel,
        .inputs = {planes[0], planes[1], muted[0], muted[1], results},
        .outputs = {ks_graph_records(graph, "votes", sizeof(ks_vote) * params->cells[0],
                                     params->cells[1])},
        .params = params,
        .cpu_nanoseconds =
            KS_RESAMPLE_NANOSECONDS * ks_shape_pixels(planes->shape) / params->row_step,
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}

static void grey_on_gl(ks_gl_pass *pass)
{
    const ks_grey_params *params = pass->params;
    const bool fills = !isnan(params->fill);
    const ks_step step = {
        .compute = "register/grey.comp",
        .defines = {{"REACH", KS_FILL_REACH}},
        .uniforms = {KS_UNIFORM("fills", fills), KS_UNIFORM("fill", fills ? params->fill : 0),
                     KS_UNIFORM("gain", params->gain)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static void edges_on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(pass,
                        &(ks_step){.compute = "register/edges.comp",
                                   .uniforms = {KS_UNIFORM("ridge_weight", KS_RIDGE_WEIGHT)}});
}

static const ks_kernel grey_kernel = {
    .name = "grey",
    .inputs = {{"source", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), true}},
    .outputs = {{"grey", KS_FLOATS}},
    .params_size = sizeof(ks_grey_params),
    .cpu = KS_CPU_VARIANTS(grey),
    .gl = grey_on_gl,
};

static const ks_kernel edges_kernel = {
    .name = "edges",
    .inputs = {{"source", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), true}},
    .outputs = {{"edges", KS_FLOATS}},
    .cpu = KS_CPU_VARIANTS(edges),
    .gl = edges_on_gl,
};

static ks_resource add_grey_pass(ks_graph *graph, const ks_kernel *kernel, ks_resource image,
                                 const void *params)
{
    const ks_pass pass = {
        .kernel = kernel,
        .inputs = {image, ks_graph_mask(graph, image)},
        .params = params,
        .cpu_nanoseconds = KS_DETAIL_NANOSECONDS * ks_shape_pixels(image.shape),
    };
    return ks_graph_apply(graph, &pass, ks_shape_as(image.shape, 1, KS_F32));
}

ks_resource ks_stage_grey(ks_graph *graph, ks_resource image, const ks_grey_params *params)
{
    return add_grey_pass(graph, &grey_kernel, image, params);
}

ks_resource ks_stage_edges(ks_graph *graph, ks_resource image)
{
    return add_grey_pass(graph, &edges_kernel, image, NULL);
}
