/* A rig's geometry. rig.c fits a calibration to the frames, rectification.c chooses the rectified
 * cameras, lens.c makes the tables, and calibrated.c joins them to the operation. */
#ifndef KS_OPS_STEREO_CAMERA_H
#define KS_OPS_STEREO_CAMERA_H

#include "io/calibration/calibration.h"

#include <kasane/operation.h>

#include <math.h>

/* camera.c */

/* Checks that the rig is described, and fills in what may be left out for maps of this size. */
ks_status ks_camera_resolve(ks_context *context, ks_shape size, ks_camera_options *camera);

static inline bool ks_camera_has_limits(const ks_camera_options *camera)
{
    return camera->min_depth > 0 || camera->max_depth > 0;
}

static inline double ks_camera_offset(const ks_camera_options *camera)
{
    return isnan(camera->disparity_offset) ? 0 : camera->disparity_offset;
}

static inline double ks_camera_focal_y(const ks_camera_options *camera)
{
    return camera->focal_length_y > 0 ? camera->focal_length_y : camera->focal_length;
}

/* depth.c */

/* `values`, times `factor` where the disparity puts a pixel outside a resolved camera's limits. */
ks_resource ks_graph_limit_depth(ks_graph *graph, ks_resource values, ks_resource disparity,
                                 const ks_camera_options *camera, float factor);

/* rectification.c */

/* Turns the rig's lenses to face one way, with the right one along x from the left. `motion` leads
 * from the left camera's axes to the right's. Sets the rig's size, and chooses its camera but for a
 * focal length that is given. */
void ks_rig_rectify(ks_rig *rig, ks_pose motion, double focal_length);

/* The same motion for cameras that have each made half of its turn. */
ks_pose ks_halve_turn(ks_pose motion);

/* lens.c */

/* A lens, with what is worked out once for all rays. */
typedef struct ks_projector {
    ks_lens lens;
    double tilt[3][3];
    double widest; /* the squared tangent of the angle at which the distortion folds back */
} ks_projector;

ks_projector ks_projector_of(const ks_lens *lens);

/* Where the frame shows the ray (x, y, 1) of the rectified axes; far outside if it cannot. */
void ks_project(const ks_projector *projector, double x, double y, double pixel[2]);

bool ks_lens_is_ideal(const ks_lens *lens); /* it neither distorts nor turns */

/* calibrated.c: the steps of the operation "stereo" that deal with its second table of options. */

ks_status ks_calibrated_start(ks_task *task);
ks_status ks_calibrated_survey(ks_task *task); /* after the range is estimated */
void ks_calibrated_end(ks_task *task);

/* The two images that are matched. Without a survey, this also completes the options. */
void ks_calibrated_images(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                          ks_resource images[2]);

/* Applies the depth limits to the maps in `results`, and adds the depth and the images. */
void ks_calibrated_results(ks_task *task, ks_graph *graph, const ks_resource images[2],
                           ks_resource results[]);

/* A match outside the limits still speaks for the pair. So in a task that is judged, its confidence
 * leaves the graph negated. This makes those 0, and returns how many were confident. */
double ks_calibrated_review(const ks_task *task, const ks_image *confidence);

/* Warns of a calibration that does not fit the frames, which may clear the task's `ok`. Returns the
 * camera to report. */
ks_camera_options ks_calibrated_verdict(ks_task *task);

#endif
