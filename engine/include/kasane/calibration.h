/* A stereo rig from its calibration: OpenCV's YAML, XML and JSON, ROS's camera_info and ost.txt,
 * Kalibr's, EuRoC's and ORB-SLAM's YAML, and KITTI's and Middlebury's text.
 *
 * The operation "stereo" needs only the option `calib`. These calls are its parts, for a graph of
 * your own:
 *
 *     camera.calib = "camchain.yaml";
 *     status = ks_rig_read(context, &camera, left.shape, right.shape, &rig);
 *     maps = ks_graph_stereo(graph, ks_graph_rectify(graph, left, &rig, 0),
 *                            ks_graph_rectify(graph, right, &rig, 1), &options);
 *     depth = ks_graph_depth(graph, maps.disparity, &rig.camera);
 */
#ifndef KASANE_CALIBRATION_H
#define KASANE_CALIBRATION_H

#include <kasane/depth.h>

#define KS_MAX_DISTORTION 14

/* One camera, as its frames show it. */
typedef struct ks_lens {
    int width, height;
    double focal[2], centre[2], skew; /* x, then y */
    ks_lens_model model;
    int coefficients;
    double distortion[KS_MAX_DISTORTION];
    double rotation[3][3]; /* from its own axes to the rectified ones: OpenCV's R1 or R2 */
} ks_lens;

typedef struct ks_rig {
    ks_lens lenses[2];        /* left, then right */
    ks_camera_options camera; /* the rectified pair; it names no file any more */
    int width, height;        /* of the rectified images */
    bool resamples;           /* false if the frames are those images already */
    int disparities;          /* a Middlebury file's ndisp, or 0 */
} ks_rig;

/* Reads the files that `options` names, for frames of these shapes. */
KS_API ks_status ks_rig_read(ks_context *context, const ks_camera_options *options, ks_shape left,
                             ks_shape right, ks_rig *rig);

/* The rectified image of a frame; `side` is 0 for the left and 1 for the right. The context keeps
 * the table, so it is computed once. */
KS_API ks_resource ks_graph_rectify(ks_graph *graph, ks_resource frame, const ks_rig *rig,
                                    int side);

/* That table, as ks_graph_remap() takes it: two float32 channels, of the rig's size. */
KS_API ks_status ks_rig_map(ks_context *context, const ks_rig *rig, int side, const ks_image *map);

#endif
