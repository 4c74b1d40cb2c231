/* The options that describe a rig, and what their automatic values stand for. */
#include "ops/stereo/camera.h"

#include "core/context.h"

#define FIELD(name) offsetof(ks_camera_options, name)

static const ks_option rows[] = {
    {"calib", KS_OPTION_TEXT, FIELD(calib),
     .help = "the rig's calibration, from OpenCV, ROS, Kalibr, EuRoC, KITTI or Middlebury"},
    {"right-calib", KS_OPTION_TEXT, FIELD(right_calib),
     .help = "the calibration's second file: the right camera's, or OpenCV's extrinsics"},
    {"calib-cameras", KS_OPTION_TEXT, FIELD(calib_cameras), KS_CHOICES("LEFT,RIGHT"),
     .help = "which two cameras of the calibration to use, by their numbers in the file"},
    {"lens", KS_OPTION_CHOICE, FIELD(lens), KS_CHOICES("auto", "pinhole", "fisheye"),
     .help = "the lens model, if the calibration does not name it"},
    {"rectify", KS_OPTION_FLAG, FIELD(rectify), .automatic = true, .answer = true,
     .help = "whether to rectify the frames; by default they are rectified if the calibration "
             "describes the lenses"},
    {"focal-length", KS_OPTION_REAL, FIELD(focal_length), 1e-3, 1e12, .automatic = true,
     .help = "the focal length of the rectified cameras, in pixels"},
    {"focal-length-y", KS_OPTION_REAL, FIELD(focal_length_y), 0, 1e12, .automatic = true,
     .help = "the vertical focal length, if pixels are not square"},
    {"baseline", KS_OPTION_REAL, FIELD(baseline), 1e-12, 1e12, .automatic = true,
     .help = "the distance between the cameras, in the unit that depths are to have"},
    {"baseline-unit", KS_OPTION_CHOICE, FIELD(baseline_unit), KS_CHOICES(KS_LENGTH_UNITS),
     .help = "the unit of the baseline, if the calibration does not give it"},
    {"disparity-offset", KS_OPTION_REAL, FIELD(disparity_offset), -1e9, 1e9, .automatic = true,
     .help = "the right principal point's x minus the left's; auto is the calibration's, or 0"},
    {"centre-x", KS_OPTION_REAL, FIELD(centre_x), -1e9, 1e9, .automatic = true,
     .help = "the left principal point's x; auto is the calibration's, or the image's centre"},
    {"centre-y", KS_OPTION_REAL, FIELD(centre_y), -1e9, 1e9, .automatic = true,
     .help = "the left principal point's y; auto is the calibration's, or the image's centre"},
    {"min-depth", KS_OPTION_REAL, FIELD(min_depth), 0, 1e18, .automatic = true,
     .help = "pixels nearer than this become unknown; in the baseline's unit"},
    {"max-depth", KS_OPTION_REAL, FIELD(max_depth), 0, 1e18, .automatic = true,
     .help = "pixels farther than this become unknown; in the baseline's unit"},
};

const ks_option_table ks_camera_option_table = KS_OPTION_TABLE(ks_camera_options, rows);

ks_camera_options ks_camera_defaults(void)
{
    ks_camera_options camera;
    ks_options_reset(&ks_camera_option_table, &camera);
    return camera;
}

ks_status ks_camera_resolve(ks_context *context, ks_shape size, ks_camera_options *camera)
{
    KS_TRY(ks_options_check(context, &ks_camera_option_table, camera));
    if (camera->max_depth > 0 && camera->max_depth < camera->min_depth)
        return ks_fail(context, KS_ERROR_OPTION, "max-depth %g is less than min-depth %g",
                       camera->max_depth, camera->min_depth);
    const bool is_open = isnan(camera->focal_length + camera->baseline + camera->disparity_offset +
                               camera->centre_x + camera->centre_y);
    if (is_open && (camera->calib || camera->right_calib))
        return ks_camera_read(context, camera->calib, size.width, size.height, camera, &(int){0});
    if (isnan(camera->focal_length) || isnan(camera->baseline))
        return ks_fail(context, KS_ERROR_OPTION,
                       "depth needs focal-length and baseline, or a calibration file");
    camera->disparity_offset = ks_camera_offset(camera);
    camera->centre_x = isnan(camera->centre_x) ? (size.width - 1) / 2.0 : camera->centre_x;
    camera->centre_y = isnan(camera->centre_y) ? (size.height - 1) / 2.0 : camera->centre_y;
    return KS_OK;
}
