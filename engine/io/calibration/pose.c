#include "io/calibration/pose.h"

#include <math.h>

ks_pose ks_pose_after(ks_pose second, ks_pose first)
{
    ks_pose both = {0};
    for (int i = 0; i < 3; i++) {
        both.shift[i] = second.shift[i];
        for (int k = 0; k < 3; k++) {
            both.shift[i] += second.rotation[i][k] * first.shift[k];
            for (int j = 0; j < 3; j++)
                both.rotation[i][j] += second.rotation[i][k] * first.rotation[k][j];
        }
    }
    return both;
}

ks_pose ks_pose_inverse(ks_pose pose)
{
    ks_pose inverse = {0};
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            inverse.rotation[i][j] = pose.rotation[j][i];
            inverse.shift[i] -= pose.rotation[j][i] * pose.shift[j];
        }
    }
    return inverse;
}

static double length_of(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

/* Rodrigues' formula. */
ks_pose ks_pose_turning(const double vector[3])
{
    const double angle = length_of(vector);
    if (angle == 0)
        return KS_NO_MOTION;
    const double axis[3] = {vector[0] / angle, vector[1] / angle, vector[2] / angle};
    const double cross[3][3] = {
        {0, -axis[2], axis[1]}, {axis[2], 0, -axis[0]}, {-axis[1], axis[0], 0}};
    ks_pose pose = {0};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            pose.rotation[i][j] = (i == j) * cos(angle) + (1 - cos(angle)) * axis[i] * axis[j] +
                                  sin(angle) * cross[i][j];
    return pose;
}

void ks_pose_rotation_vector(ks_pose pose, double vector[3])
{
    double cosine = -0.5;
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        vector[i] = (pose.rotation[k][j] - pose.rotation[j][k]) / 2;
        cosine += pose.rotation[i][i] / 2;
    }
    const double sine = length_of(vector);
    for (int i = 0; sine > 0 && i < 3; i++)
        vector[i] *= atan2(sine, cosine) / sine;
}

bool ks_pose_is_rigid(ks_pose pose)
{
    const double tolerance = 0.005;
    const ks_pose unit = ks_pose_after(pose, ks_pose_inverse(pose));
    double determinant = 0;
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        determinant += pose.rotation[0][i] * (pose.rotation[1][j] * pose.rotation[2][k] -
                                              pose.rotation[1][k] * pose.rotation[2][j]);
        if (!(fabs(unit.rotation[i][i] - 1) < tolerance && fabs(unit.rotation[i][j]) < tolerance))
            return false;
    }
    return determinant > 0;
}
