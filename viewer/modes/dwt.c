#include "cli/wavelet/note.h"
#include "cli/wavelet/report.h"
#include "viewer/modes/mode.h"

#include <kasane/denoise.h>

#include <math.h>

enum {
    COEFFICIENTS = FIRST_OWN_LAYER,
    BANDS,
    DENOISED,
    RESTORED,
};

enum {
    BANDS_VIEW,
    PYRAMID_VIEW,
    DENOISED_VIEW,
    RESTORED_VIEW,
};

typedef struct band_options {
    double gain, keep;
} band_options;

static const ks_option band_rows[] = {
    {"gain", KS_OPTION_REAL, offsetof(band_options, gain), 0.001, 1000, .initial = 1,
     .help = "the contrast of the detail bands"},
    {"keep", KS_OPTION_REAL, offsetof(band_options, keep), 0, 1, .initial = 1,
     .help = "zero all but this fraction of the coefficients, the largest"},
};

static const ks_option_table band_table = KS_OPTION_TABLE(band_options, band_rows);

/* With the transform's wavelet and levels. The reversible 5/3 cannot shrink, but its twin can. */
static ks_resource denoise(ks_graph *graph, ks_resource source, const ks_dwt_options *transform)
{
    ks_denoise_options options = ks_denoise_defaults();
    options.wavelet =
        transform->wavelet == KS_WAVELET_INT53 ? KS_WAVELET_CDF53 : transform->wavelet;
    options.levels = transform->levels;
    return ks_graph_denoise(graph, source, KS_F32, &options);
}

static ks_status build(workbench *bench)
{
    ks_graph *graph = bench->graph;
    const band_options *bands = (const void *)&bench->job.settings.options[1];
    ks_dwt_options *used = (void *)&bench->used;
    const ks_resource source = bench->sources[0];
    ks_resource coefficients = ks_graph_dwt(graph, source, used);
    KS_TRY(ks_graph_status(graph));
    used->levels = ks_dwt_levels(source.shape, used);
    if (bands->keep < 1)
        coefficients = ks_graph_dwt_keep(graph, coefficients, bands->keep, used);
    bench->bindings[COEFFICIENTS].never_drawn = true;
    KS_TRY(bind_layer(bench, COEFFICIENTS, coefficients));
    KS_TRY(bind_layer(bench, BANDS, ks_graph_dwt_picture(graph, coefficients, bands->gain, used)));
    if (bench->job.view == DENOISED_VIEW)
        return bind_layer(bench, DENOISED, denoise(graph, source, used));
    if (bench->job.view == RESTORED_VIEW)
        return bind_layer(bench, RESTORED, ks_graph_idwt(graph, coefficients, KS_F32, used));
    return KS_OK;
}

static void mark_band(result *made, int level, ks_band band)
{
    mark *added = &made->marks[made->mark_count++];
    added->area = ks_dwt_band_area(made->layers[BANDS].shape, level, band);
    snprintf(added->text, sizeof added->text, "%s%d", band_names[band], level);
}

static ks_status score(workbench *bench)
{
    ks_image restored;
    ks_status status =
        read_layer(&bench->call, &bench->filling->layers[RESTORED], KS_F32, &restored);
    if (status == KS_OK)
        status = report_psnr(&bench->call, &bench->inputs.frames[0], &restored);
    ks_image_destroy(&restored);
    add_fact(bench, "psnr", "PSNR", 2, reported(bench, "psnr"), " dB");
    return status;
}

static ks_status describe(workbench *bench)
{
    result *made = bench->filling;
    const int levels = ((const ks_dwt_options *)&bench->used)->levels;
    title_layer(bench, BANDS, "Sub-bands", 0, UINT8_MAX);
    title_picture(bench, DENOISED, "Denoised", FIRST_INPUT);
    title_picture(bench, RESTORED, "Restored", FIRST_INPUT);
    for (int level = 1; level <= levels; level++)
        for (ks_band band = KS_BAND_HL; band <= KS_BAND_HH; band++)
            mark_band(made, level, band);
    mark_band(made, levels, KS_BAND_LL);
    return made->layers[RESTORED].present ? score(bench) : KS_OK;
}

static ks_status save(invocation *call, const result *made, const char *path)
{
    ks_format_info format;
    KS_TRY(ks_output_format(call->context, path, &format));
    if (!format.holds_numbers)
        return save_layer(call, made, BANDS, path, NULL);
    const layer *saved = &made->layers[COEFFICIENTS];
    ks_image coefficients;
    ks_status status = read_layer(call, saved, saved->shape.type, &coefficients);
    if (status == KS_OK)
        status = write_coefficients(call, path, &coefficients, (const void *)&made->used,
                                    made->layers[FIRST_INPUT].shape);
    ks_image_destroy(&coefficients);
    return status;
}

// clang-format off
#define SOURCE_PANE {PICTURE, FIRST_INPUT}
#define BANDS_PANE {PICTURE, BANDS, COEFFICIENTS, .marked = true}
#define CHANGE_PANE(layer, title) {DIFFERENCE, FIRST_INPUT, layer, title, .reach = 0.1f}

const mode dwt_mode = {
    .name = "dwt",
    .title = "Wavelets",
    .command = {
        .name = "view dwt",
        .operands = "[IN]",
        .summary = "Show the wavelet bands of an image or a stream, and what they restore",
        .most_operands = 1,
        .output = OUTPUT_OPTIONAL,
        .tables = {&ks_dwt_option_table, &band_table, &window_option_table},
    },
    .usual_output = "bands.tif",
    .usual_video = "bands.y4m",
    .samples = {"camera.png"},
    .views = {
        [BANDS_VIEW] = {"bands", {SOURCE_PANE, BANDS_PANE}},
        [PYRAMID_VIEW] = {"pyramid", {BANDS_PANE}},
        [DENOISED_VIEW] = {"denoised", {SOURCE_PANE, BANDS_PANE, {PICTURE, DENOISED},
                                        CHANGE_PANE(DENOISED, "Removed")}},
        [RESTORED_VIEW] = {"restored", {SOURCE_PANE, BANDS_PANE, {PICTURE, RESTORED},
                                        CHANGE_PANE(RESTORED, "Lost")}},
    },
    .builds_for_view = true,
    .travels = {{"levels", 1, 9, 1}, {"gain", 0.1, 10}, {"keep", 0.001, 1}},
    .build = build,
    .describe = describe,
    .save = save,
};
