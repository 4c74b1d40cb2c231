/* Rigid motions: a point p goes to rotation p + shift. */
#ifndef KS_IO_CALIBRATION_POSE_H
#define KS_IO_CALIBRATION_POSE_H

#include <stdbool.h>

typedef struct ks_pose {
    double rotation[3][3], shift[3];
} ks_pose;

#define KS_NO_MOTION ((ks_pose){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}})

ks_pose ks_pose_after(ks_pose second, ks_pose first);
ks_pose ks_pose_inverse(ks_pose pose);

/* A rotation vector lies along the axis, and its length is the angle. */
ks_pose ks_pose_turning(const double vector[3]);
void ks_pose_rotation_vector(ks_pose pose, double vector[3]); /* for less than a half turn */

/* Whether it neither stretches nor mirrors, as far as numbers rounded to three decimals can tell.
 */
bool ks_pose_is_rigid(ks_pose pose);

#endif
