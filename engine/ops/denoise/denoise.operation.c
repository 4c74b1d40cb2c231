/* The noise is estimated for each plane and group of bands, and all its tiles share that. */
#include "ops/denoise/denoise.h"

#include <math.h>

enum {
    /* Covers the filters of the finest four levels, which hold all but 1/256 of the noise. */
    HALO = 128
};

typedef struct findings {
    float sigmas[KS_MAX_CHANNELS];
    bool reported;
} findings;

/* Of the first plane. */
typedef struct figures {
    double sigma, chroma_sigma;
    double band_sigmas[KS_MAX_FIGURE_VALUES];
} figures;

static const ks_figure rows[] = {
    {"sigma", KS_FIGURE_REAL, offsetof(figures, sigma), "noise", "", 2},
    {"chroma_sigma", KS_FIGURE_REAL, offsetof(figures, chroma_sigma), "chroma noise", "", 2,
     .optional = true},
    {"band_sigmas", KS_FIGURE_LIST, offsetof(figures, band_sigmas),
     .columns = KS_MAX_FIGURE_VALUES},
};

static void report(ks_task *task, const ks_noise *noise)
{
    figures *reported = task->figures;
    const ks_stack_shape whole = task->read[0]->shape;
    const ks_part part = task->parts[0];
    if (part.band == 0)
        reported->sigma = noise->sigma[0];
    if (noise->planes > 1 && ks_shape_is_colour(task->shapes[0]))
        reported->chroma_sigma = hypot(noise->sigma[1], noise->sigma[2]) / M_SQRT2;
    const bool has_more =
        whole.bands - ks_stack_has_alpha(whole) > (ks_stack_is_colour(whole) ? 3 : 1);
    for (int i = 0; has_more && i < noise->planes && part.band + i < KS_MAX_FIGURE_VALUES; i++)
        reported->band_sigmas[part.band + i] = noise->sigma[i];
    ((findings *)task->found)->reported = part.band + part.bands == whole.bands;
}

static ks_status survey(ks_task *task)
{
    const ks_denoise_options *options = task->options[0];
    findings *found = task->found;
    task->halo[0] = task->halo[1] = HALO;
    task->alignment = 1 << KS_USUAL_NOISE_LEVELS;
    if (!isnan(options->sigma)) {
        ((figures *)task->figures)->sigma = options->sigma;
        return KS_OK;
    }
    ks_noise noise;
    KS_TRY(ks_estimate_noise_in(task->read[0], task->parts[0], &noise));
    for (int i = 0; i < noise.planes; i++)
        found->sigmas[i] = (float)noise.sigma[i];
    if (!found->reported)
        report(task, &noise);
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const ks_denoise_options *options = task->options[0];
    const ks_shape whole = task->shapes[0];
    const ks_image row = ks_image_wrap(((findings *)task->found)->sigmas,
                                       (ks_shape){ks_shape_bands(whole), 1, 1, KS_F32});
    const ks_resource sigmas = task->is_surveyed && isnan(options->sigma)
                                   ? ks_graph_input(graph, "sigmas", &row)
                                   : KS_NO_RESOURCE;
    results[0] = ks_graph_denoise_part(graph, inputs[0], ks_task_type(task, 0, whole.type), whole,
                                       options, sigmas);
}

const ks_operation ks_denoise_operation = {
    .name = "denoise",
    .summary = "Remove noise by shrinking wavelet coefficients",
    .details = "The noise is estimated from the image, in luma and in chroma or in each band, and "
               "taken to be white. Grain that JPEG or a camera has blurred reads low: give --sigma "
               "to remove more. Alpha and missing pixels are left as they are.",
    .activity = "denoising",
    .inputs = {{"image", "the noisy image"}},
    .outputs = {{"denoised", "the image without its noise", .any_type = true}},
    .options = {&ks_denoise_option_table},
    .figures = KS_FIGURE_TABLE(figures, rows),
    .found_size = sizeof(findings),
    .tiled = true,
    .survey = survey,
    .recipe = recipe,
};
