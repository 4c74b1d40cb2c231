#include "cli/wavelet/report.h"
#include "viewer/mode.h"

#include <kasane/denoise.h>

enum {
    COEFFICIENTS = FIRST_OUTPUT + KS_DWT_COEFFICIENTS,
    BANDS = FIRST_OUTPUT + KS_DWT_PICTURE,
    RESTORED = FIRST_OUTPUT + KS_DWT_RESTORED,
    DENOISED = FIRST_OWN_LAYER,
};

/* With the transform's wavelet and levels. The reversible 5/3 cannot shrink, but its twin can. */
static ks_status denoise(workbench *bench, const ks_dwt_options *transform)
{
    ks_denoise_options options = ks_denoise_defaults();
    options.wavelet =
        transform->wavelet == KS_WAVELET_INT53 ? KS_WAVELET_CDF53 : transform->wavelet;
    options.levels = transform->levels;
    KS_TRY(compute_beside(bench, "denoise", &options, DENOISED));
    title_layer(bench, DENOISED, "Denoised");
    return KS_OK;
}

static void mark_band(result *made, int level, ks_band band)
{
    mark *added = &made->marks[made->mark_count++];
    added->area = ks_dwt_band_area(shape_of_layer(&made->layers[BANDS]), level, band);
    snprintf(added->text, sizeof added->text, "%s%d", band_names[band], level);
}

static ks_status score(workbench *bench, const layer *restored)
{
    ks_task *task = bench->call.task;
    ks_image image;
    KS_TRY(ks_task_input(task, 0, &image));
    if (restored->step == 1 && image.shape.channels == restored->shape.bands)
        KS_TRY(report_psnr(&bench->call, &image, &restored->samples));
    add_fact(bench, "psnr", "PSNR", 2, " dB");
    return KS_OK;
}

static ks_status describe(workbench *bench)
{
    result *made = bench->filling;
    ks_dwt_options *used = (void *)made->used;
    used->levels = ks_dwt_levels(bench->call.task->shapes[0], used);
    title_layer(bench, BANDS, "Sub-bands");
    set_limits(&made->layers[BANDS], (span){0, UINT8_MAX});
    for (int level = 1; level <= used->levels; level++)
        for (ks_band band = KS_BAND_HL; band <= KS_BAND_HH; band++)
            mark_band(made, level, band);
    mark_band(made, used->levels, KS_BAND_LL);
    if (bench->job.layers & LAYER_BIT(DENOISED))
        return denoise(bench, used);
    return made->layers[RESTORED].present ? score(bench, &made->layers[RESTORED]) : KS_OK;
}

// clang-format off
#define SOURCE_PANE {PICTURE, FIRST_INPUT}
#define BANDS_PANE {PICTURE, BANDS, COEFFICIENTS, .marked = true}
#define CHANGE_PANE(layer, title) {DIFFERENCE, FIRST_INPUT, layer, title, .reach = 0.1f}

const mode dwt_mode = {
    .title = "Wavelets",
    .usual_output = "bands.tif",
    .usual_video = "bands.y4m",
    .samples = {"camera.png"},
    .views = {
        {"bands", {SOURCE_PANE, BANDS_PANE}},
        {"pyramid", {BANDS_PANE}},
        {"denoised", {SOURCE_PANE, BANDS_PANE, {PICTURE, DENOISED}, CHANGE_PANE(DENOISED, "Removed")}},
        {"restored", {SOURCE_PANE, BANDS_PANE, {PICTURE, RESTORED}, CHANGE_PANE(RESTORED, "Lost")}},
    },
    .on_demand = LAYER_BIT(DENOISED) | LAYER_BIT(RESTORED),
    .slider_ranges = {{"levels", 1, 9, 1}, {"gain", 0.1, 10}, {"keep", 0.001, 1}},
    .describe = describe,
};
