/* The parts of `kasane stereo`. */
#ifndef CLI_STEREO_STEREO_H
#define CLI_STEREO_STEREO_H

#include "cli/command.h"

#include <kasane/depth.h>
#include <kasane/stereo.h>

typedef struct stereo_files {
    bool side_by_side;
    const char *masks[2];
    double nodata;
    const char *maps[2], *second_maps[2];
    const char *truth;
    double truth_scale;
    bool kitti;
    const char *calibration;
    const char *confidence, *vertical, *depth, *cloud;
} stereo_files;

#define KITTI_STEPS 256 /* for each pixel of disparity; 0 is unknown */

/* inputs.c */
ks_status read_pair(invocation *call, const stereo_files *files, ks_stereo_pair *pair);
ks_shape size_of(const ks_stereo_pair *pair); /* that of its results */
ks_status read_maps(invocation *call, const stereo_files *files, ks_stereo_pair *pair);
ks_status read_calibration(invocation *call, const char *path, ks_shape size,
                           ks_stereo_options *options, ks_camera_options *camera);
ks_status read_truth(invocation *call, const stereo_files *files, ks_shape size, ks_image **result);

/* Marks what --nodata and the side's mask, which may be NULL, say is missing. */
ks_status mask_side(invocation *call, const stereo_files *files, int side, const ks_image *mask,
                    ks_image *image);

/* stream.c: the whole command, on the open streams. */
ks_status match_streams(invocation *call, const stereo_files *files, ks_stereo_options *options,
                        ks_camera_options *camera);

/* outputs.c */
ks_status check_map_format(invocation *call, const char *path);

/* The numbers, or a picture of them in low..high; of their bulk if those are equal. */
ks_status write_map(invocation *call, const char *path, const ks_image *map, double low,
                    double high);
ks_status write_kitti(invocation *call, const char *path, const ks_image *disparity);

/* verdict.c */
void report_settings(invocation *call, ks_shape size, const ks_stereo_options *used);
void report_verdict(invocation *call, ks_stereo_verdict verdict);
ks_status report_errors(invocation *call, const ks_image *disparity, const ks_image *truth,
                        const ks_stereo_pair *pair);

#endif
