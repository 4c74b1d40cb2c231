/* From disparity to distance: depth = focal_length * baseline / (disparity + disparity_offset), in
 * the baseline's unit. It is NaN where the disparity is unknown or the point is not in front. */
#ifndef KASANE_DEPTH_H
#define KASANE_DEPTH_H

#include <kasane/graph.h>

/* A rectified rig. Lengths on the image are in pixels. */
typedef struct ks_camera_options {
    double focal_length, baseline; /* both must be given */
    double disparity_offset;       /* the right principal point's x, less the left's */
    double centre_x, centre_y;     /* the left principal point; NaN: the image's centre */
} ks_camera_options;

KS_API const ks_option_table ks_camera_option_table;
KS_API ks_camera_options ks_camera_defaults(void);

KS_API ks_resource ks_graph_depth(ks_graph *graph, ks_resource disparity,
                                  const ks_camera_options *camera);
KS_API ks_status ks_depth(ks_context *context, const ks_image *disparity, const ks_image *depth,
                          const ks_camera_options *camera);

/* Reads a Middlebury calib.txt for images of this size, scaling it if it states another. Fields of
 * `camera` that are not at their defaults stay as they are. `disparities` receives the file's
 * ndisp, or 0. */
KS_API ks_status ks_camera_read(ks_context *context, const char *path, int width, int height,
                                ks_camera_options *camera, int *disparities);

/* A binary PLY file with a point for each known depth: x right, y down and z ahead, from the left
 * camera. `colours`, of the same size and any type, may be NULL. */
KS_API ks_status ks_point_cloud_write(ks_context *context, const char *path, const ks_image *depth,
                                      const ks_image *colours, const ks_camera_options *camera);

#endif
