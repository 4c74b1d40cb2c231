/* The rectified cameras of a rig whose file has none. The rotations are Bouguet's, as in OpenCV's
 * stereoRectify: each camera makes half of the turn between them, and then both turn until the
 * baseline lies along an axis. The view is the widest that both frames fill. */
#include "core/numbers.h"
#include "ops/stereo/camera.h"

#include <string.h>

#define WIDEST_FISHEYE (110 * M_PI / 180) /* at whose edges things are stretched threefold */
#define MOST_ZOOM 2.0                     /* past which a view keeps its empty corners */
#define CONVERGED 0.1 /* of the width: views that lie farther apart get a principal point each */

static ks_pose half_turn_back(ks_pose motion)
{
    double turn[3];
    ks_pose_rotation_vector(motion, turn);
    return ks_pose_turning((double[]){-turn[0] / 2, -turn[1] / 2, -turn[2] / 2});
}

ks_pose ks_halve_turn(ks_pose motion)
{
    const ks_pose back = half_turn_back(motion);
    return ks_pose_after(back, ks_pose_after(motion, back));
}

/* A rig that stands upright also makes a quarter turn. Returns whether it does. */
static bool turn_lenses(ks_pose motion, ks_lens lenses[2])
{
    const ks_pose level = ks_halve_turn(motion);
    const double *t = level.shift;
    const bool upright = fabs(t[1]) > fabs(t[0]);
    const double sign = copysign(1, t[upright]);
    double turn[3] = {upright ? -t[2] : 0, upright ? 0 : t[2], upright ? t[0] : -t[1]};
    const double aside = hypot(t[!upright], t[2]);
    for (int i = 0; aside > 0 && i < 3; i++)
        turn[i] *= sign * atan2(aside, fabs(t[upright])) / aside;
    const ks_pose quarter = {{{0, -sign, 0}, {sign, 0, 0}, {0, 0, 1}}};
    const ks_pose both = ks_pose_after(upright ? quarter : KS_NO_MOTION, ks_pose_turning(turn));

    const ks_pose back = half_turn_back(motion);
    const ks_pose poses[2] = {ks_pose_after(both, ks_pose_inverse(back)),
                              ks_pose_after(both, back)};
    for (int side = 0; side < 2; side++)
        memcpy(lenses[side].rotation, poses[side].rotation, sizeof poses[side].rotation);
    return upright;
}

/* A view is given by the ray at its middle, and by its focal length. */
typedef struct view {
    ks_projector projector;
    double middle[2];
} view;

/* The middle of a frame is hardly distorted. */
static view view_of(const ks_lens *lens)
{
    const double x = ((lens->width - 1) / 2.0 - lens->centre[0]) / lens->focal[0];
    const double y = ((lens->height - 1) / 2.0 - lens->centre[1]) / lens->focal[1];
    double ray[3];
    for (int i = 0; i < 3; i++)
        ray[i] = lens->rotation[i][0] * x + lens->rotation[i][1] * y + lens->rotation[i][2];
    return (view){ks_projector_of(lens), {ray[0] / ray[2], ray[1] / ray[2]}};
}

static bool is_filled(const view *seen, const ks_rig *rig, double focal_length)
{
    enum {
        SAMPLES = 8 /* on each half of each edge */
    };
    const ks_lens *lens = &seen->projector.lens;
    const double reach[2] = {(rig->width - 1) / (2 * focal_length * SAMPLES),
                             (rig->height - 1) / (2 * focal_length * SAMPLES)};
    for (int y = -SAMPLES; y <= SAMPLES; y++) {
        for (int x = -SAMPLES; x <= SAMPLES; x += y == -SAMPLES || y == SAMPLES ? 1 : 2 * SAMPLES) {
            double at[2];
            ks_project(&seen->projector, seen->middle[0] + x * reach[0],
                       seen->middle[1] + y * reach[1], at);
            if (at[0] < 0 || at[0] > lens->width - 1 || at[1] < 0 || at[1] > lens->height - 1)
                return false;
        }
    }
    return true;
}

static double choose_focal_length(const view views[2], const ks_rig *rig)
{
    const ks_lens *left = &rig->lenses[0];
    double wide = left->model == KS_LENS_FISHEYE
                      ? ks_max(rig->width, rig->height) / (2 * tan(WIDEST_FISHEYE / 2))
                      : left->focal[0] / MOST_ZOOM;
    double narrow = fmax(left->focal[0] * MOST_ZOOM, wide);
    for (int step = 0; step < 24; step++) {
        const double between = (wide + narrow) / 2;
        const bool filled =
            is_filled(&views[0], rig, between) && is_filled(&views[1], rig, between);
        *(filled ? &narrow : &wide) = between;
    }
    return narrow;
}

void ks_rig_rectify(ks_rig *rig, ks_pose motion, double focal_length)
{
    const ks_lens *left = &rig->lenses[0];
    const bool upright = turn_lenses(motion, rig->lenses);
    rig->width = upright ? left->height : left->width;
    rig->height = upright ? left->width : left->height;

    view views[2] = {view_of(left), view_of(&rig->lenses[1])};
    const bool converged =
        (views[0].middle[0] - views[1].middle[0]) * left->focal[0] > CONVERGED * rig->width;
    for (int axis = converged; axis < 2; axis++)
        views[0].middle[axis] = views[1].middle[axis] =
            (views[0].middle[axis] + views[1].middle[axis]) / 2;

    ks_camera_options *camera = &rig->camera;
    const double focal = isnan(focal_length) ? choose_focal_length(views, rig) : focal_length;
    camera->focal_length = focal;
    camera->baseline = hypot(hypot(motion.shift[0], motion.shift[1]), motion.shift[2]);
    camera->centre_x = (rig->width - 1) / 2.0 - focal * views[0].middle[0];
    camera->centre_y = (rig->height - 1) / 2.0 - focal * views[0].middle[1];
    camera->disparity_offset = focal * (views[0].middle[0] - views[1].middle[0]);
}
