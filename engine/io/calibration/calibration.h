/* What calibration files say of two cameras, before it is fitted to any frames. read.c tells the
 * formats apart. All but Middlebury's become a list of entries, which cameras.c interprets. */
#ifndef KS_IO_CALIBRATION_CALIBRATION_H
#define KS_IO_CALIBRATION_CALIBRATION_H

#include "io/calibration/pose.h"

#include <kasane/calibration.h>

typedef struct ks_calibrated_camera {
    ks_lens raw;       /* K, D and R; its size is 0 if the file gives none */
    ks_lens rectified; /* the left three columns of P */
    double place[2];   /* x and y of the camera along the rectified axes: from P's last column */
    ks_pose pose;      /* from axes that both cameras share to its own */
} ks_calibrated_camera;

typedef struct ks_calibration {
    ks_calibrated_camera cameras[2];
    bool has_raw, has_rotations, has_rectified, has_poses;
    bool is_middlebury;
    ks_length_unit unit;
    int disparities;
} ks_calibration;

/* `grey` frames come from KITTI's grey cameras. */
ks_status ks_calibration_read(ks_context *context, const ks_camera_options *options, bool grey,
                              ks_calibration *calibration);

/* middlebury.c. The first call blanks the text's comments, which the second needs. */
bool ks_is_middlebury(char *text);
ks_status ks_middlebury_parse(ks_context *context, const char *path, const char *text,
                              ks_calibration *calibration);

#endif
