#include "cli/stereo/stereo.h"
#include "viewer/modes/mode.h"

#include <kasane/colour.h>

#include <math.h>

enum {
    DISPARITY = FIRST_OWN_LAYER,
    CONFIDENCE,
    TRUTH,
};

static const ks_option file_rows[] = {
    {"side-by-side", KS_OPTION_FLAG, offsetof(stereo_files, side_by_side),
     .help = "one input has LEFT and RIGHT as its halves, as a lone input always does"},
    {"truth", KS_OPTION_TEXT, offsetof(stereo_files, truth),
     .help = "true disparities, to show the error against"},
    {"truth-scale", KS_OPTION_REAL, offsetof(stereo_files, truth_scale), 1e-6, 1e6,
     .automatic = true, .help = "the truth's steps for each pixel of disparity"},
    {"kitti", KS_OPTION_FLAG, offsetof(stereo_files, kitti),
     .help = "a 16-bit truth is in KITTI's convention"},
};

static const ks_option_table file_table = KS_OPTION_TABLE(stereo_files, file_rows);

static ks_stereo_pair pair_of(const workbench *bench)
{
    return (ks_stereo_pair){&bench->inputs.frames[0], &bench->inputs.frames[1]};
}

static ks_status build(workbench *bench)
{
    const stereo_files *files = (const void *)&bench->job.settings.options[1];
    ks_stereo_options *used = (void *)&bench->used;
    const ks_stereo_pair pair = pair_of(bench);
    KS_TRY(ks_stereo_survey(bench->call.context, &pair, used));
    if (files->truth)
        KS_TRY(read_truth(&bench->call, files, pair.left->shape, &bench->truth));
    used->confidence = true;
    const ks_stereo_maps maps =
        ks_graph_stereo(bench->graph, bench->sources[0], bench->sources[1], used);
    KS_TRY(bind_layer(bench, DISPARITY, maps.disparity));
    return bind_layer(bench, CONFIDENCE, maps.confidence);
}

static ks_status score(workbench *bench)
{
    const ks_stereo_pair pair = pair_of(bench);
    ks_image disparity;
    ks_status status =
        read_layer(&bench->call, &bench->filling->layers[DISPARITY], KS_F32, &disparity);
    if (status == KS_OK)
        status = report_errors(&bench->call, &disparity, bench->truth, pair.left);
    ks_image_destroy(&disparity);
    add_fact(bench, "bad1", "off by over 1 px", 2, reported(bench, "bad1"), " %");
    add_fact(bench, "bad2", "off by over 2 px", 2, reported(bench, "bad2"), " %");
    add_fact(bench, "mean_error", "mean error", 2, reported(bench, "mean_error"), " px");
    return status;
}

/* The scale is the range searched, so that colours keep their meaning from frame to frame. */
static ks_status describe(workbench *bench)
{
    const ks_stereo_options *used = (const void *)&bench->used;
    const float low = (float)used->min_disparity;
    const float high = fmaxf((float)used->max_disparity, low + 1);
    title_layer(bench, DISPARITY, "Disparity", low, high);
    title_layer(bench, CONFIDENCE, "Confidence", 0, 1);
    if (!bench->truth)
        return KS_OK;
    KS_TRY(upload_layer(&bench->call, &bench->filling->layers[TRUTH], bench->truth));
    title_layer(bench, TRUTH, "Truth", low, high);
    return score(bench);
}

static ks_status write_disparity(invocation *call, const char *path, const ks_image *floats,
                                 const result *made)
{
    if (*made->files[1])
        call->origin.grid = made->files[0];
    ks_format_info format;
    KS_TRY(ks_output_format(call->context, path, &format));
    if (format.holds_numbers)
        return write_image(call, path, floats);
    float span[2];
    find_bulk(floats, 0.005, &span[0], &span[1]);
    ks_image picture;
    KS_TRY(ks_image_create(
        call->context, (ks_shape){floats->shape.width, floats->shape.height, 3, KS_U8}, &picture));
    ks_status status = ks_colourise(call->context, floats, span[0], span[1], &picture);
    if (status == KS_OK)
        status = ks_image_write(call->context, path, &picture);
    ks_image_destroy(&picture);
    return status;
}

static ks_status save(invocation *call, const result *made, const char *path)
{
    return save_layer(call, made, DISPARITY, path, write_disparity);
}

// clang-format off
#define LEFT_PANE {PICTURE, FIRST_INPUT}
#define DISPARITY_PANE {COLOUR_MAP, DISPARITY, .unit = " px"}
#define CONFIDENCE_PANE {COLOUR_MAP, CONFIDENCE}
#define TRUTH_PANE {COLOUR_MAP, TRUTH, .unit = " px"}
#define ERROR_PANE {DISTANCE, DISPARITY, TRUTH, "Error", " px", .reach = 4}
#define SCENE_PANE {SCENE, DISPARITY, FIRST_INPUT, "3-D"}

const mode stereo_mode = {
    .name = "stereo",
    .title = "Stereo",
    .command = {
        .name = "view stereo",
        .operands = "[LEFT RIGHT | SIDE-BY-SIDE]",
        .summary = "Show the disparity of a rectified pair, its confidence, its error and the scene",
        .most_operands = 2,
        .output = OUTPUT_OPTIONAL,
        .tables = {&ks_stereo_option_table, &file_table, &window_option_table},
    },
    .takes_side_by_side = true,
    .usual_output = "disparity.tif",
    .usual_video = "disparity.y4m",
    .samples = {"motorcycle_left.png", "motorcycle_right.png"},
    .sample_truth = "motorcycle_truth.tif",
    .views = {
        {"overview", {LEFT_PANE, DISPARITY_PANE, SCENE_PANE, ERROR_PANE, CONFIDENCE_PANE}},
        {"disparity", {DISPARITY_PANE}},
        {"quality", {DISPARITY_PANE, CONFIDENCE_PANE, TRUTH_PANE, ERROR_PANE}},
        {"3d", {SCENE_PANE}},
        {"pair", {LEFT_PANE, {PICTURE, SECOND_INPUT}, {OVERLAY, FIRST_INPUT, SECOND_INPUT, "Overlay"},
                  DISPARITY_PANE}},
    },
    .travels = {
        {"min-disparity", -128, 128, 1},
        {"max-disparity", 0, 256, 1},
        {"window", 3, 31, 2},
        {"speckle-size", 0, 500, 5},
        {"vertical-offset", -5, 5, 0.1},
    },
    .hides_own_options = true,
    .build = build,
    .describe = describe,
    .save = save,
};
