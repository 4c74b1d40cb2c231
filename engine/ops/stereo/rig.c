/* Fits a calibration to the frames, and settles the rectified cameras: the user's numbers first,
 * then the file's, and else those of rectification.c. */
#include "core/context.h"
#include "core/numbers.h"
#include "ops/stereo/camera.h"
#include "ops/stereo/passes.h"

#include <string.h>

#define OFF_CENTRE \
    0.15 /* of a side: few lenses have their principal point farther from the middle */

typedef struct fitting {
    ks_context *context;
    const ks_camera_options *options;
    ks_calibration file;
    ks_shape frames[2];
    bool for_results;   /* the frames' sizes are those of rectified images */
    bool are_rectified; /* the frames show the file's rectified cameras */
    ks_pose motion;     /* from the left camera's axes to the right's */
} fitting;

/* Middlebury's sets are shrunk with their sizes rounded and cropped by a few pixels. In other
 * files, a size that is nearly the frames' is that of a crop, or of KITTI's rig on another day. */
static bool scales_to(const fitting *fit, const ks_lens *lens, ks_shape frame)
{
    const double scale = lens->width ? (double)frame.width / lens->width : 1;
    const double misfit = lens->height ? fabs(lens->height * scale - frame.height) : 0;
    if (fit->file.is_middlebury)
        return misfit <= 2 + 0.02 * frame.height;
    return misfit < 1 && (scale == 1 || fabs(scale - 1) > 0.1);
}

/* KITTI's file has both sizes, so the frames tell which they are. */
static ks_status find_kind_of_frames(fitting *fit)
{
    const ks_calibration *file = &fit->file;
    const ks_calibrated_camera *left = &file->cameras[0];
    const ks_camera_options *options = fit->options;
    const bool by_size = file->has_rectified && !scales_to(fit, &left->raw, fit->frames[0]) &&
                         scales_to(fit, &left->rectified, fit->frames[0]);
    const bool said = options->rectify == KS_NO;
    fit->are_rectified = file->has_rectified && (said || by_size || !file->has_raw);
    if (said && !file->has_rectified && isnan(options->focal_length))
        return ks_fail(fit->context, KS_ERROR_OPTION,
                       "%s has no rectified cameras (P1 and P2), so frames that were rectified "
                       "elsewhere need focal-length, centre-x and centre-y",
                       options->calib);
    const bool wants_raw = options->rectify == KS_YES ||
                           (file->has_poses && file->has_rotations && !said && !fit->for_results);
    if (!file->has_raw && wants_raw)
        return ks_fail(fit->context, KS_ERROR_FORMAT,
                       "%s has no camera matrices: name the file of the intrinsics with "
                       "right-calib, or turn rectify off if the frames are rectified",
                       options->calib);
    return KS_OK;
}

static ks_pose pose_in_rectified(const ks_calibrated_camera *camera, const ks_lens *lens)
{
    ks_pose pose = {.shift = {camera->place[0], camera->place[1]}};
    memcpy(pose.rotation, lens->rotation, sizeof pose.rotation);
    return ks_pose_inverse(pose);
}

static bool has_own_rectification(const fitting *fit)
{
    const ks_calibration *file = &fit->file;
    return fit->are_rectified || (file->has_rectified && (file->has_rotations || !file->has_poses));
}

static void take_lenses(fitting *fit, ks_rig *rig)
{
    ks_pose poses[2];
    for (int side = 0; side < 2; side++) {
        const ks_calibrated_camera *camera = &fit->file.cameras[side];
        rig->lenses[side] = fit->are_rectified ? camera->rectified : camera->raw;
        poses[side] = has_own_rectification(fit) ? pose_in_rectified(camera, &rig->lenses[side])
                                                 : camera->pose;
    }
    fit->motion = ks_pose_after(poses[1], ks_pose_inverse(poses[0]));
}

static bool is_upright(const fitting *fit)
{
    const ks_pose level = ks_halve_turn(fit->motion);
    return fabs(level.shift[1]) > fabs(level.shift[0]);
}

static ks_status check_motion(const fitting *fit)
{
    const char *path = fit->options->calib;
    const ks_pose level = ks_halve_turn(fit->motion);
    const double *t = level.shift;
    const double across = fmax(fabs(t[0]), fabs(t[1]));
    const double(*turn)[3] = fit->motion.rotation;
    const char *fault = NULL;
    if (!(across + fabs(t[2]) > 1e-9))
        fault = fit->options->right_calib
                    ? "the baseline is zero: the two files must come from one stereo calibration, "
                      "and each from its own camera"
                    : "the baseline is zero";
    else if (turn[0][0] + turn[1][1] + turn[2][2] < 1)
        fault = "the cameras are turned by more than 90 degrees against each other";
    else if (fabs(t[2]) > across)
        fault = "one camera stands behind the other, so their rows cannot be lined up";
    else if (t[0] >= fabs(t[1]))
        fault = "the right camera stands on the left. Give the frames and the files of the "
                "cameras in the other order; for one file, reverse its cameras with calib-cameras";
    return fault ? ks_fail(fit->context, KS_ERROR_FORMAT, "%s: %s", path, fault) : KS_OK;
}

/* A file without a size can only be judged by its principal point. */
static ks_status check_centre(const fitting *fit, const ks_lens *lens, ks_shape frame)
{
    const double x = (lens->centre[0] + 0.5) / frame.width - 0.5;
    const double y = (lens->centre[1] + 0.5) / frame.height - 0.5;
    const double most = fmax(fabs(x), fabs(y));
    if (most <= OFF_CENTRE)
        return KS_OK;
    const ks_status status = ks_fail(
        fit->context, KS_ERROR_ARGUMENT,
        "%s seems to be for images of about %.0fx%.0f, not %dx%d: add image_width and image_height "
        "to it",
        fit->options->calib, 2 * lens->centre[0], 2 * lens->centre[1], frame.width, frame.height);
    if (most > 0.25 || (x * y > 0 && fmin(fabs(x), fabs(y)) > OFF_CENTRE))
        return status;
    ks_log(fit->context, KS_LOG_WARNING, "%s", ks_context_message(fit->context));
    return KS_OK;
}

static void scale_lens(ks_lens *lens, const double scale[2])
{
    for (int axis = 0; axis < 2; axis++) {
        lens->focal[axis] *= scale[axis];
        lens->centre[axis] = (lens->centre[axis] + 0.5) * scale[axis] - 0.5;
    }
    lens->skew *= scale[0];
    lens->width = (int)fmin(fmax(round(lens->width * scale[0]), 1), KS_MAX_SIDE);
    lens->height = (int)fmin(fmax(round(lens->height * scale[1]), 1), KS_MAX_SIDE);
}

static ks_status fit_side(fitting *fit, int side, ks_rig *rig)
{
    ks_lens *lens = &rig->lenses[side];
    ks_lens *rectified = &fit->file.cameras[side].rectified;
    const ks_shape frame = fit->frames[side];
    const bool is_middlebury = fit->file.is_middlebury;
    if (!scales_to(fit, lens, frame))
        return ks_fail(fit->context, KS_ERROR_ARGUMENT, "%s is for images of %dx%d, not %dx%d",
                       side && fit->options->right_calib ? fit->options->right_calib
                                                         : fit->options->calib,
                       lens->width, lens->height, frame.width, frame.height);
    if (!lens->width && side == 0 && !is_middlebury)
        KS_TRY(check_centre(fit, lens, frame));
    if (!lens->width) {
        rectified->width = lens->width = frame.width;
        rectified->height = lens->height = frame.height;
    }
    if (lens->width != frame.width && side == 0 && !is_middlebury && !fit->for_results)
        ks_log(fit->context, KS_LOG_WARNING,
               "%s is for images of %dx%d; these, of %dx%d, are taken for scaled and not cropped",
               fit->options->calib, lens->width, lens->height, frame.width, frame.height);

    const double across = (double)frame.width / lens->width;
    const double scale[2] = {across, is_middlebury ? across : (double)frame.height / lens->height};
    if (side == 0)
        rig->disparities = (int)fmin(ceil(fit->file.disparities * across), KS_MAX_SIDE);
    if (lens->width != frame.width || lens->height != frame.height) {
        scale_lens(lens, scale);
        scale_lens(rectified, scale);
    }
    lens->width = frame.width;
    lens->height = frame.height;
    if (fit->are_rectified)
        *rectified = *lens;
    return KS_OK;
}

/* The frames from which rectified images of the given size were made. */
static void infer_frames(fitting *fit, const ks_rig *rig)
{
    ks_shape *frames = fit->frames;
    if (is_upright(fit))
        frames[0] = frames[1] = ks_shape_resized(frames[0], frames[0].height, frames[0].width);
    const ks_lens *left = &rig->lenses[0];
    const ks_lens *right = &rig->lenses[1];
    if (left->width && left->height && right->width) {
        ks_lens scaled = *right;
        scale_lens(&scaled, (double[]){(double)frames[0].width / left->width,
                                       (double)frames[0].height / left->height});
        frames[1] = ks_shape_resized(frames[0], scaled.width, scaled.height);
    }
}

static void adopt(ks_rig *rig, const ks_lens *left, const ks_lens *right, double baseline)
{
    rig->camera.focal_length = left->focal[0];
    rig->camera.focal_length_y = left->focal[1];
    rig->camera.baseline = baseline;
    rig->camera.centre_x = left->centre[0];
    rig->camera.centre_y = left->centre[1];
    rig->camera.disparity_offset = right->centre[0] - left->centre[0];
    rig->width = left->width;
    rig->height = left->height;
}

static bool shows_camera(const ks_rig *rig, int side)
{
    const ks_lens *lens = &rig->lenses[side];
    const ks_camera_options *camera = &rig->camera;
    const double pixels =
        fabs(lens->focal[0] - camera->focal_length) +
        fabs(lens->focal[1] - ks_camera_focal_y(camera)) +
        fabs(lens->centre[0] - camera->centre_x - side * camera->disparity_offset) +
        fabs(lens->centre[1] - camera->centre_y);
    return ks_lens_is_ideal(lens) && pixels < 1e-3 && lens->width == rig->width &&
           lens->height == rig->height;
}

static void choose_camera(const fitting *fit, ks_rig *rig)
{
    const ks_calibrated_camera *cameras = fit->file.cameras;
    const ks_lens *lenses = rig->lenses;
    const bool is_own = has_own_rectification(fit) && !is_upright(fit);
    if (is_own)
        adopt(rig, &cameras[0].rectified, &cameras[1].rectified,
              cameras[1].place[0] - cameras[0].place[0]);
    else
        ks_rig_rectify(rig, fit->motion, fit->options->focal_length);
    if (!is_own && ks_lens_is_ideal(&lenses[0]) && ks_lens_is_ideal(&lenses[1]))
        adopt(rig, &lenses[0], &lenses[1], rig->camera.baseline);
    rig->resamples = !shows_camera(rig, 0) || !shows_camera(rig, 1);
    if (fit->options->rectify == KS_NO && !fit->are_rectified) {
        adopt(rig, &lenses[0], &lenses[0], rig->camera.baseline);
        rig->camera.centre_x = (rig->width - 1) / 2.0;
        rig->camera.centre_y = (rig->height - 1) / 2.0;
        rig->resamples = false;
    }
}

static void override(double *field, double given)
{
    *field = isnan(given) ? *field : given;
}

/* A baseline of the user's may be in any unit. */
static void apply_options(const fitting *fit, ks_camera_options *camera)
{
    const ks_camera_options *given = fit->options;
    if (!isnan(given->focal_length) || camera->focal_length_y == camera->focal_length)
        camera->focal_length_y = NAN;
    override(&camera->focal_length, given->focal_length);
    override(&camera->focal_length_y, given->focal_length_y);
    override(&camera->baseline, given->baseline);
    override(&camera->centre_x, given->centre_x);
    override(&camera->centre_y, given->centre_y);
    override(&camera->disparity_offset, given->disparity_offset);
    if (given->baseline_unit == KS_UNIT_UNKNOWN && isnan(given->baseline))
        camera->baseline_unit = fit->file.unit;
    camera->calib = camera->right_calib = camera->calib_cameras = NULL;
}

static ks_status read_rig(fitting *fit, bool grey, ks_rig *rig)
{
    ks_context *context = fit->context;
    for (int side = 0; side < 2; side++)
        if (ks_min(fit->frames[side].width, fit->frames[side].height) < 1)
            return ks_fail(context, KS_ERROR_ARGUMENT, "a calibration needs the images' size");
    KS_TRY(ks_options_check(context, &ks_camera_option_table, fit->options));
    KS_TRY(ks_calibration_read(context, fit->options, grey, &fit->file));
    KS_TRY(find_kind_of_frames(fit));
    *rig = (ks_rig){.camera = *fit->options};
    take_lenses(fit, rig);
    KS_TRY(check_motion(fit));
    if (fit->for_results)
        infer_frames(fit, rig);
    if (rig->lenses[0].width == rig->lenses[1].width &&
        rig->lenses[0].height == rig->lenses[1].height)
        KS_TRY(ks_stereo_check_sizes(context, fit->frames[0], fit->frames[1]));
    for (int side = 0; side < 2; side++)
        KS_TRY(fit_side(fit, side, rig));
    choose_camera(fit, rig);
    apply_options(fit, &rig->camera);
    const ks_camera_options *camera = &rig->camera;
    if (ks_options_check(context, &ks_camera_option_table, camera) == KS_OK &&
        !isnan(camera->baseline + camera->centre_x + camera->centre_y + camera->disparity_offset))
        return ks_camera_resolve(context, fit->frames[0], &rig->camera);
    return ks_fail(context, KS_ERROR_FORMAT,
                   "%s leads to a focal length of %g, a baseline of %g and a centre at (%g, %g), "
                   "which cannot be",
                   fit->options->calib, camera->focal_length, camera->baseline, camera->centre_x,
                   camera->centre_y);
}

ks_status ks_rig_read(ks_context *context, const ks_camera_options *options, ks_shape left,
                      ks_shape right, ks_rig *rig)
{
    const ks_camera_options given = options ? *options : ks_camera_defaults();
    return read_rig(&(fitting){context, &given, .frames = {left, right}}, ks_shape_bands(left) == 1,
                    rig);
}

ks_status ks_camera_read(ks_context *context, const char *path, int width, int height,
                         ks_camera_options *camera, int *disparities)
{
    ks_camera_options given = *camera;
    given.calib = path;
    ks_rig rig = {0};
    fitting fit = {context, &given, .frames = {{width, height}, {width, height}},
                   .for_results = true};
    KS_TRY(read_rig(&fit, false, &rig));
    *camera = rig.camera;
    *disparities = rig.disparities;
    return KS_OK;
}
