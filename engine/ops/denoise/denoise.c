/* Denoising: find the noise, make it even, remove it, and go back to the image's own units. */
#include "ops/denoise/denoise.h"

#include <math.h>

static const char *const method_names[] = {"adaptive", "bayes", "visu", NULL};
static const char *const threshold_names[] = {"soft", "hard", NULL};

#define FIELD(name) offsetof(ks_denoise_options, name)

static const ks_option option_rows[] = {
    {"sigma", KS_OPTION_REAL, FIELD(sigma), 0, 1e12, .automatic = true,
     .help = "the noise's standard deviation, in the samples' units; auto estimates it"},
    {"method", KS_OPTION_CHOICE, FIELD(method), .choices = method_names,
     .help = "BayesShrink in a window, BayesShrink by band, or VisuShrink"},
    {"threshold", KS_OPTION_CHOICE, FIELD(threshold), .choices = threshold_names,
     .help = "soft shrinks the coefficients above the threshold by it, and hard keeps them"},
    {"spins", KS_OPTION_INTEGER, FIELD(spins), 1, KS_MOST_SPINS, .initial = 2,
     .help = "how many shifted copies are averaged (cycle spinning); more are smoother and slower"},
    {"wavelet", KS_OPTION_CHOICE, FIELD(wavelet), .initial = KS_WAVELET_SYM4,
     .choices = ks_wavelet_names,
     .help = "the wavelet whose coefficients are shrunk; int53 is not allowed"},
    {"levels", KS_OPTION_INTEGER, FIELD(levels), 1, INT_MAX, .automatic = true,
     .help = "how many scales are denoised; auto is up to 7"},
    {"noise", KS_OPTION_CHOICE, FIELD(noise), KS_CHOICES("auto", "gaussian", "poisson"),
     .help = "white noise of one strength, or shot noise; auto tells them apart, and finds grain"},
    {"quality", KS_OPTION_CHOICE, FIELD(quality), KS_CHOICES("fast", "best"),
     .help = "fast shrinks wavelet coefficients; best filters groups of similar blocks, also "
             "across slices and frames"},
    {"neighbours", KS_OPTION_INTEGER, FIELD(neighbours), 0, KS_MOST_NEIGHBOURS, .automatic = true,
     .help = "how many slices or frames on each side --quality best uses; auto is 3"},
    {"gain", KS_OPTION_REAL, FIELD(gain), 0, 1e12, .automatic = true,
     .help = "what one photon adds to a sample, for shot noise; auto estimates it"},
    {"offset", KS_OPTION_REAL, FIELD(offset), -1e12, 1e12,
     .help = "the value of a sample without light; used with --gain"},
    {"read-noise", KS_OPTION_REAL, FIELD(read_noise), 0, 1e12,
     .help = "the standard deviation of the noise without light; used with --gain"},
};

const ks_option_table ks_denoise_option_table = KS_OPTION_TABLE(ks_denoise_options, option_rows);

ks_denoise_options ks_denoise_defaults(void)
{
    ks_denoise_options options;
    ks_options_reset(&ks_denoise_option_table, &options);
    return options;
}

ks_status ks_denoise_check(ks_context *context, const ks_denoise_options *options)
{
    const bool has_gain = options->gain > 0;
    const bool has_sigma = !isnan(options->sigma);
    const char *fault = NULL;
    if (has_sigma && (has_gain || options->noise == KS_NOISE_POISSON))
        fault = "sigma is for noise of one strength; shot noise has a gain instead";
    else if (has_gain && options->noise == KS_NOISE_GAUSSIAN)
        fault = "gaussian noise has a sigma, and no gain";
    else if (!has_gain && (options->offset != 0 || options->read_noise > 0))
        fault = "an offset or a read noise needs a gain";
    else if (options->neighbours > 0 && options->quality != KS_DENOISE_BEST)
        fault = "only the best quality draws on neighbours";
    return fault ? ks_fail(context, KS_ERROR_OPTION, "%s", fault) : KS_OK;
}

bool ks_given_noise(const ks_denoise_options *options, ks_noise_model *model)
{
    const bool is_shot = options->gain > 0;
    *model = (ks_noise_model){0};
    for (int plane = 0; plane < KS_MAX_CHANNELS; plane++) {
        for (int scale = 0; scale < KS_NOISE_SCALES; scale++)
            model->rows[KS_MODEL_SIGMAS + scale][plane] = is_shot ? 1 : (float)options->sigma;
        model->rows[KS_MODEL_UNIT][plane] = is_shot ? NAN : 1;
        if (!is_shot)
            continue;
        model->rows[KS_MODEL_GAIN][plane] = (float)options->gain;
        model->rows[KS_MODEL_OFFSET][plane] = (float)options->offset;
        model->rows[KS_MODEL_ZERO][plane] =
            (float)(options->offset - options->read_noise * options->read_noise / options->gain);
    }
    return is_shot || !isnan(options->sigma);
}

static void copy_model(const ks_image *table, const void *key)
{
    const ks_image model = ks_model_image((ks_noise_model *)key, table->shape.width);
    ks_image_copy(&model, table);
}

/* The model that the options give, or none. */
static ks_resource given_model(ks_graph *graph, const ks_denoise_options *options, ks_shape image)
{
    ks_noise_model model;
    if (!ks_given_noise(options, &model))
        return KS_NO_RESOURCE;
    const ks_table table = {"noise model", ks_model_image(&model, ks_shape_bands(image)).shape,
                            .fill = copy_model, .key = &model, .key_size = sizeof model};
    return ks_graph_table(graph, &table);
}

/* Over some 32 pixels: what is left if all detail counts as noise. */
static ks_resource local_mean(ks_graph *graph, ks_resource image)
{
    const ks_denoise_options all = {1e18, KS_DENOISE_VISU, .spins = 1, .wavelet = KS_WAVELET_CDF53,
                                    .levels = ks_min(5, ks_dwt_max_levels(image.shape))};
    return ks_graph_shrink_wavelets(graph, image, given_model(graph, &all, image.shape), KS_F32,
                                    image.shape, &all);
}

static ks_resource remove_even_noise(ks_graph *graph, ks_resource image, ks_resource frames,
                                     ks_type type, const ks_denoising *job)
{
    const bool has_blocks = ks_min(job->whole.width, job->whole.height) >= KS_BLOCK_SIDE;
    if (job->options->quality == KS_DENOISE_FAST || !has_blocks)
        return ks_graph_shrink_wavelets(graph, image, job->model, type, job->whole, job->options);
    ks_resource result = ks_graph_filter_groups(graph, image, frames, job->model);
    /* Groups lean towards the likeliest values, which are not the mean if the noise is skewed. */
    const ks_resource means[] = {local_mean(graph, image), local_mean(graph, result)};
    result =
        ks_graph_add_change(graph, result, 1, means[0], means[1], job->is_volume ? KS_F32 : type);
    return job->is_volume ? ks_graph_blend_volume(graph, result, image, frames, type, job) : result;
}

ks_resource ks_graph_denoise_part(ks_graph *graph, ks_resource frames, ks_type type,
                                  const ks_denoising *job)
{
    const ks_resource model = job->model;
    const ks_resource image = ks_graph_first_frame(graph, frames, job->frames);
    const ks_type even_type = job->stabilises ? KS_F32 : type;
    ks_resource even = image;
    if (job->stabilises) {
        frames = ks_graph_stabilise_noise(graph, frames, model);
        even = ks_graph_first_frame(graph, frames, job->frames);
    }
    if (ks_graph_status(graph) != KS_OK)
        return KS_NO_RESOURCE;
    ks_resource result = remove_even_noise(graph, even, frames, even_type, job);
    if (job->stabilises)
        result = ks_graph_unstabilise_noise(graph, image, model, even, result, type);
    ks_graph_set_mask(graph, result, ks_graph_mask(graph, image));
    return result;
}

ks_resource ks_graph_denoise(ks_graph *graph, ks_resource image, ks_type type,
                             const ks_denoise_options *options)
{
    const ks_denoise_options chosen = options ? *options : ks_denoise_defaults();
    if (!ks_graph_accepts(graph, &ks_denoise_option_table, &chosen) ||
        !ks_graph_check(graph, ks_denoise_check(ks_graph_context(graph), &chosen)))
        return KS_NO_RESOURCE;
    ks_denoising job = {&chosen, image.shape, .frames = 1,
                        .model = given_model(graph, &chosen, image.shape),
                        .stabilises = chosen.gain > 0};
    if (!job.model.id) {
        job.model = ks_graph_noise_model(graph, image, chosen.noise);
        job.stabilises = job.model.shape.height == KS_MODEL_ROWS; /* only the run will tell */
    }
    return ks_graph_denoise_part(graph, image, type, &job);
}

ks_status ks_denoise(ks_context *context, const ks_image *image, const ks_image *result,
                     const ks_denoise_options *options)
{
    return ks_apply(context, &ks_denoise_operation, (const void *[]){options, NULL},
                    (const ks_image *[KS_MAX_OPERANDS]){image}, result);
}
