#include "viewer/modes/mode.h"

#include <kasane/denoise.h>

#include <math.h>

enum {
    DENOISED = FIRST_OWN_LAYER
};

static ks_status build(workbench *bench)
{
    const ks_denoise_options *options = (const void *)&bench->job.settings.options[0];
    return bind_layer(bench, DENOISED,
                      ks_graph_denoise(bench->graph, bench->sources[0], KS_F32, options));
}

static ks_status describe(workbench *bench)
{
    title_picture(bench, DENOISED, "Denoised", FIRST_INPUT);
    if (!isnan(((const ks_denoise_options *)&bench->job.settings.options[0])->sigma))
        return KS_OK;
    ks_noise noise;
    KS_TRY(ks_estimate_noise(bench->call.context, &bench->inputs.frames[0], &noise));
    ((ks_denoise_options *)&bench->used)->sigma = noise.sigma[0];
    add_fact(bench, "sigma", "noise", 2, noise.sigma[0], "");
    if (ks_shape_is_colour(bench->inputs.frames[0].shape))
        add_fact(bench, "chroma_sigma", "chroma noise", 2,
                 hypot(noise.sigma[1], noise.sigma[2]) / M_SQRT2, "");
    return KS_OK;
}

static ks_status write_denoised(invocation *call, const char *path, const ks_image *floats,
                                const result *made)
{
    const ks_image masked = with_input_mask(made, floats);
    call->origin = ks_origin_of(made->files[0]);
    return write_picture(call, path, &masked, made->layers[FIRST_INPUT].shape.type);
}

static ks_status save(invocation *call, const result *made, const char *path)
{
    return save_layer(call, made, DENOISED, path, write_denoised);
}

// clang-format off
const mode denoise_mode = {
    .name = "denoise",
    .title = "Denoise",
    .command = {
        .name = "view denoise",
        .operands = "[IN]",
        .summary = "Show an image or a stream beside its denoised self",
        .most_operands = 1,
        .output = OUTPUT_OPTIONAL,
        .tables = {&ks_denoise_option_table, &no_options, &window_option_table},
    },
    .usual_output = "denoised.png",
    .usual_video = "denoised.y4m",
    .samples = {"chelsea_noisy.png"},
    .views = {
        {"compare", {{PICTURE, FIRST_INPUT}, {PICTURE, DENOISED}}},
        {"blink", {{BLINK, FIRST_INPUT, DENOISED}}},
        {"removed", {{PICTURE, DENOISED},
                     {DIFFERENCE, FIRST_INPUT, DENOISED, "Removed", .reach = 0.25f}}},
    },
    .travels = {{"sigma", 0, 80, 0.5}, {"levels", 1, 9, 1}},
    .build = build,
    .describe = describe,
    .save = save,
};
