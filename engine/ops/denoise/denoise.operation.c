/* The noise is estimated for each plane and group of bands, and all its tiles share that. At the
 * best quality the runner reads each plane with its neighbours, as one tall image. */
#include "ops/denoise/denoise.h"
#include "ops/denoise/neighbours.h"

#include <math.h>
#include <string.h>

enum {
    /* Covers the filters of the finest four levels, which hold all but 1/256 of the noise; or two
     * searches for blocks, and a shift between frames. */
    HALO = 128,
    USUAL_NEIGHBOURS = 3 /* on each side */
};

typedef struct findings {
    ks_noise_model model;
    ks_neighbourhood around;
    int frames, place; /* that the graph is built for: see ks_denoising */
    bool stabilises;   /* some plane has had shot noise, so the graph is ready for it */
    bool reported;
} findings;

/* What stands between the input and the runner. */
typedef struct views {
    ks_stack *recent, *interleaved;
} views;

/* Of the first plane. */
typedef struct figures {
    char noise[sizeof "gaussian"];
    double sigma, chroma_sigma;
    double scale_sigmas[KS_NOISE_SCALES];
    double gain, offset, read_noise;
    double band_sigmas[KS_MAX_FIGURE_VALUES], band_gains[KS_MAX_FIGURE_VALUES];
    int neighbours;
} figures;

static bool has_neighbours(const ks_task *task)
{
    return task->interleaves;
}

#define AT(name) offsetof(figures, name)

static const ks_figure rows[] = {
    {"noise", KS_FIGURE_TEXT, AT(noise)},
    {"sigma", KS_FIGURE_REAL, AT(sigma), "noise", "", 2, .optional = true},
    {"chroma_sigma", KS_FIGURE_REAL, AT(chroma_sigma), "chroma noise", "", 2, .optional = true},
    {"scale_sigmas", KS_FIGURE_LIST, AT(scale_sigmas), .columns = KS_NOISE_SCALES},
    {"gain", KS_FIGURE_REAL, AT(gain), "gain", "", 3, .optional = true},
    {"offset", KS_FIGURE_REAL, AT(offset), "offset", "", 1, .optional = true},
    {"read_noise", KS_FIGURE_REAL, AT(read_noise), "read noise", "", 2, .optional = true},
    {"band_sigmas", KS_FIGURE_LIST, AT(band_sigmas), .columns = KS_MAX_FIGURE_VALUES},
    {"band_gains", KS_FIGURE_LIST, AT(band_gains), .columns = KS_MAX_FIGURE_VALUES},
    {"neighbours", KS_FIGURE_INTEGER, AT(neighbours), .matters = has_neighbours},
};

/* In the samples' units. The medium scale stands for the whole. */
static double sigma_at(const ks_noise_model *model, int scale, int plane)
{
    return (double)model->rows[KS_MODEL_SIGMAS + scale][plane] * model->rows[KS_MODEL_UNIT][plane];
}

static void report_first_band(const ks_noise_model *model, figures *reported)
{
    const double gain = model->rows[KS_MODEL_GAIN][0];
    snprintf(reported->noise, sizeof reported->noise, "%s", gain > 0 ? "poisson" : "gaussian");
    reported->sigma = sigma_at(model, 1, 0);
    if (gain == 0)
        return;
    reported->gain = gain;
    reported->offset = model->rows[KS_MODEL_OFFSET][0];
    reported->read_noise = sqrt(gain * (reported->offset - model->rows[KS_MODEL_ZERO][0]));
}

static void report(ks_task *task, bool is_given)
{
    findings *found = task->found;
    const ks_noise_model *model = &found->model;
    figures *reported = task->figures;
    const ks_stack_shape whole = task->read[0]->shape;
    const ks_part part = task->parts[0];
    found->reported = part.band + part.bands == whole.bands;
    if (part.band == 0)
        report_first_band(model, reported);
    if (found->around.count > 1)
        reported->neighbours = found->around.count - 1;
    if (is_given)
        return;
    const bool by_scale =
        ((const ks_denoise_options *)task->options[0])->noise != KS_NOISE_GAUSSIAN;
    for (int scale = 0; by_scale && part.band == 0 && scale < KS_NOISE_SCALES; scale++)
        reported->scale_sigmas[scale] = sigma_at(model, scale, 0);
    if (ks_shape_is_colour(task->shapes[0]))
        reported->chroma_sigma = hypot(sigma_at(model, 1, 1), sigma_at(model, 1, 2)) / M_SQRT2;
    const bool has_more =
        whole.bands - ks_stack_has_alpha(whole) > (ks_stack_is_colour(whole) ? 3 : 1);
    const int end = ks_min(part.band + ks_shape_bands(task->shapes[0]), KS_MAX_FIGURE_VALUES);
    for (int band = part.band; has_more && band < end; band++) {
        reported->band_sigmas[band] = sigma_at(model, 1, band - part.band);
        reported->band_gains[band] = model->rows[KS_MODEL_GAIN][band - part.band];
    }
}

/* The stack that has the planes one by one. */
static ks_stack *planes_of(const ks_task *task)
{
    const views *held = task->held;
    return held && held->recent ? held->recent : task->inputs[0];
}

static ks_status start(ks_task *task)
{
    const ks_denoise_options *options = task->options[0];
    ks_stack *input = task->inputs[0];
    KS_TRY(ks_denoise_check(task->context, options));
    const int reach = options->neighbours == KS_AUTO ? USUAL_NEIGHBOURS : options->neighbours;
    if (options->quality != KS_DENOISE_BEST || reach == 0 || ks_stack_planes(input) == 1)
        return KS_OK;
    views *held = task->held = ks_alloc_zeroed(task->context, 1, sizeof *held);
    if (!held)
        return KS_ERROR_MEMORY;
    if (ks_stack_root(input)->frames)
        KS_TRY(ks_stack_recent(input, 2 * reach + 1, &held->recent));
    KS_TRY(ks_stack_interleaved(planes_of(task), reach, &((findings *)task->found)->around,
                                &held->interleaved));
    task->read[0] = held->interleaved;
    return KS_OK;
}

static ks_status survey_neighbours(ks_task *task)
{
    findings *found = task->found;
    ks_neighbourhood *around = &found->around;
    task->height /= around->count;
    task->interleaves = true;
    task->source_planes = around->count;
    task->source_plane = ks_min(around->planes[0], around->planes[around->count > 1]);
    const bool are_slices = task->read[0]->shape.slices > 1;
    const int place = are_slices ? around->planes[0] - task->source_plane : 0;
    task->rebuild |= found->frames != around->count || found->place != place;
    found->frames = around->count;
    found->place = place;
    memset(around->shifts, 0, sizeof around->shifts);
    ks_part own = task->parts[0];
    own.area.height = task->height;
    KS_TRY(ks_stack_seek(planes_of(task), own.plane, &(bool){false}));
    return are_slices ? KS_OK : ks_align_neighbours(planes_of(task), own, around);
}

static ks_status survey(ks_task *task)
{
    const ks_denoise_options *options = task->options[0];
    findings *found = task->found;
    task->halo[0] = task->halo[1] = HALO;
    task->alignment = 1 << KS_USUAL_NOISE_LEVELS;
    if (task->held)
        KS_TRY(survey_neighbours(task));
    ks_part own = task->parts[0];
    own.area.height = task->height;
    const bool is_given = ks_given_noise(options, &found->model);
    if (!is_given) {
        KS_TRY(ks_stack_seek(planes_of(task), own.plane, &(bool){false}));
        KS_TRY(ks_survey_noise(planes_of(task), own, options->noise, &found->model));
    }
    for (int plane = 0; !found->stabilises && plane < KS_MAX_CHANNELS; plane++)
        if (found->model.rows[KS_MODEL_GAIN][plane] > 0)
            task->rebuild = found->stabilises = true;
    if (!found->reported)
        report(task, is_given);
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    findings *found = task->found;
    const ks_shape whole = ks_shape_resized(task->shapes[0], task->width, task->height);
    const ks_type type = ks_task_type(task, 0, whole.type);
    if (!task->is_surveyed) {
        results[0] = ks_graph_denoise(graph, inputs[0], type, task->options[0]);
        return;
    }
    const ks_image model = ks_model_image(&found->model, ks_shape_bands(whole));
    const ks_denoising job = {
        .options = task->options[0],
        .whole = whole,
        .frames = ks_max(found->frames, 1),
        .model = ks_graph_input(graph, "noise model", &model),
        .stabilises = found->stabilises,
        .is_volume = found->frames > 1 && task->read[0]->shape.slices > 1,
        .place = found->place,
    };
    results[0] = ks_graph_denoise_part(graph, inputs[0], type, &job);
}

static void end(ks_task *task)
{
    views *held = task->held;
    if (!held)
        return;
    ks_stack_close(held->interleaved, KS_OK);
    ks_stack_close(held->recent, KS_OK);
    ks_free(held);
}

const ks_operation ks_denoise_operation = {
    .name = "denoise",
    .summary = "Remove white noise, shot noise and grain",
    .details =
        "The noise is estimated from the image, in luma and in chroma or in each band: how it "
        "grows with the signal, and how JPEG, demosaicing or a codec has blurred it. "
        "--quality best also draws on neighbouring slices, or on aligned frames. Alpha and "
        "missing pixels are left as they are.",
    .activity = "denoising",
    .inputs = {{"image", "the noisy image"}},
    .outputs = {{"denoised", "the image without its noise", .any_type = true}},
    .options = {&ks_denoise_option_table},
    .figures = KS_FIGURE_TABLE(figures, rows),
    .found_size = sizeof(findings),
    .tiled = true,
    .wraps_inputs = true,
    .may_skip_start = true,
    .start = start,
    .survey = survey,
    .recipe = recipe,
    .end = end,
};
