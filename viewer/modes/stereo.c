#include "cli/stereo/stereo.h"
#include "viewer/mode.h"

#include <math.h>

enum {
    DISPARITY = FIRST_OUTPUT + KS_STEREO_DISPARITY,
    CONFIDENCE = FIRST_OUTPUT + KS_STEREO_CONFIDENCE,
    DEPTH = FIRST_OUTPUT + KS_STEREO_DEPTH,
    RECTIFIED = FIRST_OUTPUT + KS_STEREO_RECTIFIED, /* the left image, and then the right */
    TRUTH = FIRST_OWN_LAYER,
};

#define DEPTH_RATIO 8.0f /* of the farthest to the nearest that the colours tell apart */

static ks_status open_pair(workbench *bench)
{
    KS_TRY(bench->state.command->open(&bench->call));
    const ks_task *task = bench->call.task;
    const ks_camera_options *camera = task->options[1];
    if (task->inputs[KS_STEREO_LEFT_MAP] || task->inputs[KS_STEREO_LEFT_MAP + 1] || camera->calib)
        bench->job.layers |= LAYER_BIT(RECTIFIED) | LAYER_BIT(RECTIFIED + 1);
    if (!camera->calib && isnan(camera->focal_length + camera->baseline))
        bench->job.layers &= ~LAYER_BIT(DEPTH);
    return KS_OK;
}

/* The disparities lie on the rectified images, so those take the inputs' places. */
static void show_rectified(layer *layers)
{
    for (int side = 0; side < 2 && layers[RECTIFIED + side].present; side++) {
        const layer raw = layers[FIRST_INPUT + side];
        layers[FIRST_INPUT + side] = layers[RECTIFIED + side];
        layers[FIRST_INPUT + side].has_input_values = true;
        layers[RECTIFIED + side] = raw;
    }
}

/* The cursor reads distances, and the scene has its true shape. */
static void show_camera(workbench *bench, layer *layers)
{
    const ks_task *task = bench->call.task;
    const ks_camera_options *camera = task->options[1];
    layers[DISPARITY].camera = (scene_camera){0};
    if (!layers[DEPTH].present)
        return;
    const double side = fmax(task->width, task->height);
    const double x = camera->centre_x - (task->width - 1) / 2.0;
    const double y = camera->centre_y - (task->height - 1) / 2.0;
    layers[DISPARITY].camera = (scene_camera){
        (float)(camera->focal_length / side),
        {isnan(x) ? 0 : (float)(x / side), isnan(y) ? 0 : (float)(y / side)},
        isnan(camera->disparity_offset) ? 0 : (float)camera->disparity_offset,
    };
    const span bulk = layers[DEPTH].bands->bulk;
    if (task->results[KS_STEREO_DEPTH].scale[1] == 0 && bulk.low > 0)
        set_limits(&layers[DEPTH], (span){bulk.low, fminf(bulk.high, DEPTH_RATIO * bulk.low)});
    const char *name =
        camera->baseline_unit ? (const char *[]){KS_LENGTH_UNITS}[camera->baseline_unit] : "";
    char unit[NAME_SIZE];
    snprintf(unit, sizeof unit, " %s", name);
    snprintf(layers[DEPTH].bands->unit, NAME_SIZE, "%s", name);
    add_fact(bench, "focal_length", "focal length", 1, " px");
    add_fact(bench, "baseline", "baseline", camera->baseline < 10 ? 4 : 2, unit);
}

static ks_status score(workbench *bench, const stereo_files *files, const layer *disparity)
{
    ks_image left = {0};
    if (!bench->call.task->read[KS_STEREO_LEFT_MAP])
        KS_TRY(ks_task_input(bench->call.task, KS_STEREO_LEFT, &left));
    KS_TRY(report_errors(&bench->call, &disparity->samples, files->true_disparities, &left));
    add_fact(bench, "bad1", "off by over 1 px", 2, " %");
    add_fact(bench, "bad2", "off by over 2 px", 2, " %");
    add_fact(bench, "mean_error", "mean error", 2, " px");
    return KS_OK;
}

/* The limits are the range searched, so that colours keep their meaning from frame to frame. */
static ks_status describe(workbench *bench)
{
    const ks_stereo_options *used = bench->call.task->options[0];
    stereo_files *files = bench->call.options[STEREO_FILES];
    layer *layers = bench->filling->layers;
    const float low = (float)used->min_disparity;
    set_limits(&layers[DISPARITY], (span){low, fmaxf((float)used->max_disparity, low + 1)});
    show_rectified(layers);
    show_camera(bench, layers);
    if (!files->truth)
        return KS_OK;
    if (!files->true_disparities)
        KS_TRY(read_truth(&bench->call, files, shape_of_layer(&layers[DISPARITY]),
                          &files->true_disparities));
    KS_TRY(fill_layer(&bench->display, &layers[TRUTH], files->true_disparities));
    inherit_bands(&layers[TRUTH], &layers[DISPARITY], true);
    title_layer(bench, TRUTH, "Truth");
    return layers[DISPARITY].step == 1 ? score(bench, files, &layers[DISPARITY]) : KS_OK;
}

// clang-format off
#define LEFT_PANE {PICTURE, FIRST_INPUT}
#define DISPARITY_PANE {COLOUR_MAP, DISPARITY, .unit = " px"}
#define DEPTH_PANE {COLOUR_MAP, DEPTH}
#define CONFIDENCE_PANE {COLOUR_MAP, CONFIDENCE}
#define TRUTH_PANE {COLOUR_MAP, TRUTH, .unit = " px"}
#define ERROR_PANE {DISTANCE, DISPARITY, TRUTH, "Error", " px", .reach = 4}
#define SCENE_PANE {SCENE, DISPARITY, FIRST_INPUT, "3-D"}

const mode stereo_mode = {
    .samples = {"motorcycle_left.png", "motorcycle_right.png"},
    .sample_option = {"truth", "motorcycle_truth.tif"},
    .lone_flag = "side-by-side",
    .views = {
        {"overview", {LEFT_PANE, DISPARITY_PANE, SCENE_PANE, ERROR_PANE, DEPTH_PANE, CONFIDENCE_PANE}},
        {"disparity", {DISPARITY_PANE}},
        {"quality", {DISPARITY_PANE, CONFIDENCE_PANE, TRUTH_PANE, ERROR_PANE}},
        {"3d", {SCENE_PANE}},
        {"pair", {LEFT_PANE, {PICTURE, SECOND_INPUT}, {OVERLAY, FIRST_INPUT, SECOND_INPUT, "Overlay"},
                  DISPARITY_PANE}},
        {"depth", {LEFT_PANE, DEPTH_PANE}},
    },
    .slider_ranges = {
        {"min-disparity", -128, 128, 1},
        {"max-disparity", 0, 256, 1},
        {"min-confidence", 0, 1, 0.05},
        {"window", 3, 31, 2},
        {"speckle-size", 0, 500, 5},
        {"vertical-offset", -5, 5, 0.1},
    },
    .controls = {&ks_stereo_option_table},
    .open = open_pair,
    .describe = describe,
};
