/* From disparity to distance: depth = focal_length * baseline / (disparity + disparity_offset), in
 * the baseline's unit. It is NaN where the disparity is unknown, where the point is not in front,
 * and where it lies outside the limits. */
#ifndef KASANE_DEPTH_H
#define KASANE_DEPTH_H

#include <kasane/graph.h>

typedef enum ks_length_unit {
    KS_UNIT_UNKNOWN,
    KS_METRES,
    KS_CENTIMETRES,
    KS_MILLIMETRES,
    KS_INCHES,
} ks_length_unit;

#define KS_LENGTH_UNITS "auto", "m", "cm", "mm", "in" /* the names of those */

typedef enum ks_lens_model {
    KS_LENS_AUTO,
    KS_LENS_PINHOLE, /* OpenCV's k1 k2 p1 p2 [k3 [k4 k5 k6 [s1 s2 s3 s4 [tau_x tau_y]]]] */
    KS_LENS_FISHEYE, /* equidistant, or Kannala-Brandt: k1 k2 k3 k4 */
} ks_lens_model;

/* A rectified rig. Lengths on the image are in pixels. It needs a calibration, or else a focal
 * length and a baseline. A number that is not NaN overrides the calibration's. */
typedef struct ks_camera_options {
    double focal_length, baseline;
    double disparity_offset;   /* the right principal point's x, less the left's */
    double centre_x, centre_y; /* the left principal point; NaN: the image's centre */
    double focal_length_y;     /* of pixels that are not square; else NaN or 0 */
    ks_length_unit baseline_unit;
    double min_depth, max_depth; /* both included; NaN or 0 for no limit */

    const char *calib, *right_calib; /* files, or NULL: see <kasane/calibration.h> */
    const char *calib_cameras;       /* "2,3": the left and the right, as the file numbers them */
    ks_lens_model lens;              /* for a file that does not say */
    ks_answer rectify;               /* KS_NO: the frames are rectified already */
} ks_camera_options;

KS_API const ks_option_table ks_camera_option_table;
KS_API ks_camera_options ks_camera_defaults(void);

KS_API ks_resource ks_graph_depth(ks_graph *graph, ks_resource disparity,
                                  const ks_camera_options *camera);
KS_API ks_status ks_depth(ks_context *context, const ks_image *disparity, const ks_image *depth,
                          const ks_camera_options *camera);

/* Float32 depths in a known unit as uint16 millimetres, which is what a depth PNG holds. 0 stands
 * for a depth that is unknown or does not fit. `lost`, if not NULL, receives the share of the known
 * depths that did not fit. */
KS_API ks_status ks_depth_to_millimetres(ks_context *context, const ks_image *depth,
                                         ks_length_unit unit, const ks_image *millimetres,
                                         double *lost);

/* Reads a calibration for disparity maps of this size, scaling it if it states another. Fields of
 * `camera` that are not at their defaults stay as they are. `disparities` receives a Middlebury
 * file's ndisp, or 0. */
KS_API ks_status ks_camera_read(ks_context *context, const char *path, int width, int height,
                                ks_camera_options *camera, int *disparities);

/* A binary PLY file with a point for each known depth: x right, y down and z ahead, from the left
 * camera. `colours`, of the same size and any type, may be NULL. */
KS_API ks_status ks_point_cloud_write(ks_context *context, const char *path, const ks_image *depth,
                                      const ks_image *colours, const ks_camera_options *camera);

#endif
