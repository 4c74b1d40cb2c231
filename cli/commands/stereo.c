#include "cli/stereo/stereo.h"

#include <float.h>
#include <math.h>

#define FILE_OPTION(name, field, text)                                      \
    {                                                                       \
        name, KS_OPTION_TEXT, offsetof(stereo_files, field), .help = (text) \
    }

static const ks_option rows[] = {
    {"side-by-side", KS_OPTION_FLAG, offsetof(stereo_files, side_by_side),
     .help = "the one input holds both views, LEFT in its left half; this is assumed for a single "
             "stream"},
    FILE_OPTION("mask", masks[0], "an image that is 0 where LEFT has no data"),
    FILE_OPTION("right-mask", masks[1], "an image that is 0 where RIGHT has no data"),
    {"nodata", KS_OPTION_REAL, offsetof(stereo_files, nodata), -DBL_MAX, DBL_MAX, .automatic = true,
     .help = "a value that means no data; auto is what the files declare"},
    FILE_OPTION("left-map", maps[0],
                "the first table of OpenCV's initUndistortRectifyMap for LEFT, as .npy"),
    FILE_OPTION("left-map2", second_maps[0], "the second table for LEFT, if OpenCV gave two"),
    FILE_OPTION("right-map", maps[1], "the first table for RIGHT"),
    FILE_OPTION("right-map2", second_maps[1], "the second table for RIGHT"),
    FILE_OPTION(
        "truth", truth,
        "ground-truth disparities to score against; prints bad1 and bad2 (in %) and mean_error"),
    {"truth-scale", KS_OPTION_REAL, offsetof(stereo_files, truth_scale), 1e-6, 1e6,
     .automatic = true, .help = "the stored value of one pixel of disparity in the ground truth"},
    {"kitti", KS_OPTION_FLAG, offsetof(stereo_files, kitti),
     .help = "16-bit PNG disparities, read or written, are in KITTI's convention"},
    FILE_OPTION("confidence-out", confidence, "write each match's confidence, 0..1"),
    FILE_OPTION("vertical-out", vertical,
                "write the vertical disparities that --vertical-search found"),
    FILE_OPTION("depth-out", depth, "write depths; a PNG holds 16-bit millimetres"),
    FILE_OPTION("cloud-out", cloud, "write a coloured point cloud, as PLY"),
    FILE_OPTION("rectified-out", rectified[0],
                "write the rectified left image, which the other outputs line up with"),
    FILE_OPTION("right-rectified-out", rectified[1], "write the rectified right image"),
};

static const ks_option_table file_table = KS_OPTION_TABLE(stereo_files, rows);

static ks_status check_request(invocation *call)
{
    const stereo_files *files = call->options[STEREO_FILES];
    const ks_camera_options *camera = options_of(call, &ks_camera_option_table);
    if (files->side_by_side && call->operand_count == 2)
        return fail(call, KS_ERROR_OPTION, "--side-by-side takes one input, not two");
    if (files->vertical &&
        ((const ks_stereo_options *)options_of(call, &ks_stereo_option_table))->vertical_search ==
            0)
        return fail(call, KS_ERROR_OPTION, "--vertical-out needs --vertical-search");
    if (!camera->calib &&
        (camera->right_calib || camera->calib_cameras || camera->lens || camera->rectify == KS_YES))
        return fail(call, KS_ERROR_OPTION,
                    "--right-calib, --calib-cameras, --lens and --rectify need --calib");
    const bool has_limits = camera->min_depth > 0 || camera->max_depth > 0;
    if ((files->depth || files->cloud || has_limits) && !camera->calib &&
        isnan(camera->focal_length + camera->baseline))
        return fail(call, KS_ERROR_OPTION, "depth needs --calib, or --focal-length and --baseline");
    return KS_OK;
}

static ks_status check_stream(invocation *call, const stereo_files *files)
{
    const char *refused = files->truth   ? "--truth"
                          : files->cloud ? "--cloud-out"
                          : files->kitti ? "--kitti"
                                         : NULL;
    if (!refused || is_still(call))
        return KS_OK;
    return fail(call, KS_ERROR_OPTION, "%s is for one pair of images, not a stream", refused);
}

/* Only the survey knows the size of the rectified images. */
static ks_status load_truth(ks_task *task)
{
    invocation *call = task->user;
    stereo_files *files = call->options[STEREO_FILES];
    return read_truth(call, files, (ks_shape){task->width, task->height}, &files->true_disparities);
}

static ks_status open_pair(invocation *call)
{
    KS_TRY(check_request(call));
    const stereo_files *files = call->options[STEREO_FILES];
    ks_stereo_options *matching = options_of(call, &ks_stereo_option_table);
    if (files->kitti && matching->min_disparity == KS_AUTO)
        matching->min_disparity = 0; /* that format holds no less */
    KS_TRY(start_task(call, ks_find_operation("stereo")));
    return open_views(call, files);
}

static ks_status run(invocation *call)
{
    const stereo_files *files = call->options[STEREO_FILES];
    KS_TRY(open_pair(call));
    KS_TRY(check_stream(call, files));
    KS_TRY(add_maps(call, files));
    call->task->surveyed = files->truth ? load_truth : NULL;
    KS_TRY(run_task(call));
    const ks_camera_options *camera = call->task->options[1];
    if (camera->baseline_unit != KS_UNIT_UNKNOWN)
        report_text(call, "baseline_unit",
                    (const char *[]){KS_LENGTH_UNITS}[camera->baseline_unit]);
    return KS_OK;
}

const command stereo_command = {
    .name = "stereo",
    .operands = "LEFT RIGHT",
    .summary = "Find the disparity of each pixel of a pair, and its depth",
    .details =
        "Left (x, y) shows what right (x - d, y) shows. A .npy, .tif or .pfm output holds the "
        "numbers, with NaN for unknown; a .png or .jpg holds a picture of them. The pair must be "
        "rectified, unless --calib gives the rig's calibration.\n" STREAM_HELP,
    .least_operands = 1,
    .most_operands = 2,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_stereo_option_table, [STEREO_FILES] = &file_table, &ks_camera_option_table,
               &stream_option_table},
    .run = run,
    .open = open_pair,
};
