/* Resampling a tile, for the operations that move pixels. The positions are those of the whole
 * images, so tiles give the very samples that the whole would. */
#ifndef KS_OPS_IMAGE_WARP_H
#define KS_OPS_IMAGE_WARP_H

#include "ops/task/operation.h"

#include <kasane/warp.h>

/* `source` is the part `from` of the whole source, and the result is the part `to` of the whole.
 * `matrix` is as ks_graph_warp_perspective() takes it. */
ks_resource ks_graph_warp_part(ks_graph *graph, ks_resource source, ks_resource matrix,
                               ks_region from, ks_region to, const ks_warp_options *options);
ks_resource ks_graph_remap_part(ks_graph *graph, ks_resource source, ks_resource map,
                                ks_region from, const ks_warp_options *options);

/* A 2x3 matrix that is known when the graph is built. */
ks_resource ks_graph_fixed_matrix(ks_graph *graph, const float matrix[6]);

/* A float32 map with NaN wherever its mask is 0, for the kernels that take no mask. */
ks_resource ks_graph_mask_as_nan(ks_graph *graph, ks_resource map);

/* Where such a row of `length` numbers has those of the matrix's last row; 0 where it has none. */
const int *ks_warp_last_row(int length);

typedef struct ks_interval {
    double low, high;
} ks_interval;

/* The taps of the positions within these, in x and in y. It is never empty, even where they lie
 * outside the source. */
ks_region ks_box_around(const ks_interval extents[2], ks_region whole);

/* What a tile needs of the input `port`: through a 3x3 matrix, or through the input `map`. */
void ks_warp_footprint(const ks_task *task, const float matrix[9], int port, ks_footprint *tile);
ks_status ks_remap_footprint(ks_task *task, int map, int port, ks_footprint *tile);

/* Notes the planes of the leading input that ks_stack_shifted() takes for the place `z` of a time.
 */
void ks_task_mixes_slices(ks_task *task, int time, double z);

/* The recipe of an operation whose survey finds the 3x3 matrix. Each run reads it anew. With a
 * last row of 0, 0, 1 it is as fast as ks_graph_warp(), and gives the same samples. */
ks_resource ks_graph_follow_matrix(ks_graph *graph, const ks_task *task, float matrix[9],
                                   ks_resource source, const ks_warp_options *options);

#endif
