/* The parts of `kasane stereo`. */
#ifndef CLI_STEREO_STEREO_H
#define CLI_STEREO_STEREO_H

#include "cli/task/task.h"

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
    const char *confidence, *vertical, *depth, *cloud, *rectified[2];

    /* Not options: what the command keeps while it runs. */
    ks_image *true_disparities, *depths;
    bool has_warned_of_depths;
} stereo_files;

enum {
    STEREO_FILES = 1 /* among the command's tables */
};

#define KITTI_STEPS 256 /* for each pixel of disparity; 0 is unknown */

/* inputs.c */

/* The task's inputs, with their masks and remap tables. */
ks_status open_views(invocation *call, const stereo_files *files);

/* For results of this size. */
ks_status read_truth(invocation *call, const stereo_files *files, ks_shape size, ks_image **result);

/* outputs.c */
ks_status add_maps(invocation *call, const stereo_files *files);

/* Where the left image has a mask, only its valid pixels count. */
ks_status report_errors(invocation *call, const ks_image *disparity, const ks_image *truth,
                        const ks_image *left);

#endif
