/* RPC camera models, and what a pair of them says about parallax. Pixels count from the centre of
 * the first, and heights are metres above the WGS 84 ellipsoid. What cannot be solved is NaN. These
 * calls may run on several threads at once. */
#ifndef KS_GEO_CAMERA_H
#define KS_GEO_CAMERA_H

#include "geo/plane.h"

#include <kasane/extend.h>

#include <gdal.h>

typedef struct ks_rpc_camera {
    GDALRPCInfoV2 model;
    void *transformer;
    ks_point correction;   /* added to the pixels that the model gives */
    ks_point ground_shift; /* and to its places, in degrees */
    double ground_lift;    /* and to its heights */
} ks_rpc_camera;

ks_status ks_rpc_open(ks_context *context, GDALDatasetH dataset, const char *path,
                      ks_rpc_camera *camera);
void ks_rpc_close(ks_rpc_camera *camera); /* accepts a zeroed one */

/* camera_file.c */

/* The model counts the dataset's own pixels. It is zeroed if its fields make no sense. */
ks_status ks_rpc_read(ks_context *context, GDALDatasetH dataset, const char *path,
                      GDALRPCInfoV2 *model);

/* With its corrections, as an _RPC.TXT. The name lasts as those of CPLSPrintf() do. */
const char *ks_rpc_file_name(const char *folder, const char *image);
ks_status ks_rpc_write(ks_context *context, const ks_rpc_camera *camera, const char *path);

/* Between a pixel and a place: longitude and latitude in degrees, as x and y. */
ks_point ks_rpc_project(const ks_rpc_camera *camera, ks_point place, double height);
ks_point ks_rpc_locate(const ks_rpc_camera *camera, ks_point pixel, double height);

/* On a sphere: good to half a percent. */
double ks_metres_between(ks_point place, ks_point other);

/* The side of a pixel on the ground, in metres. */
double ks_rpc_pixel_size(const ks_rpc_camera *camera, ks_point pixel, double height);

/* The tangent of a ray's angle from the vertical. */
double ks_rpc_lean(const ks_rpc_camera *camera, ks_point pixel, double height);

/* Where the second image shows what the first shows at `pixel`, if that lies at `height`. */
ks_point ks_transfer(const ks_rpc_camera *first, const ks_rpc_camera *second, ks_point pixel,
                     double height);

/* The pair's geometry around one pixel of the first image. */
typedef struct ks_parallax {
    /* The epipolar direction in the first image. With the second laid onto it, higher ground has
     * moved against this direction, so disparity grows with height. */
    ks_point axis;
    double pixels_per_metre; /* of disparity, for height */
    ks_point second_axis;    /* where the second image's pixel goes as the height grows */
    double scale;            /* pixels of the second image for one of the first */
    double across_per_row;   /* pixels across `second_axis` for one across `axis` */
} ks_parallax;

ks_parallax ks_measure_parallax(const ks_rpc_camera *first, const ks_rpc_camera *second,
                                ks_point pixel, double height);

#endif
