/* A pair of host images: its checks, its place in a graph, and matching it in one call. */
#include "ops/stereo/survey.h"

#include <kasane/warp.h>

ks_status ks_stereo_check_sizes(ks_context *context, ks_shape left, ks_shape right)
{
    if (ks_shape_same_size(left, right))
        return KS_OK;
    return ks_fail(context, KS_ERROR_ARGUMENT,
                   "the images differ in size: the left is %dx%d, the right %dx%d", left.width,
                   left.height, right.width, right.height);
}

ks_status ks_stereo_pair_size(ks_context *context, const ks_stereo_pair *pair, ks_shape *size)
{
    KS_TRY(ks_image_check(context, pair->left, "the left image"));
    KS_TRY(ks_image_check(context, pair->right, "the right image"));
    if (pair->left_map)
        KS_TRY(ks_image_check(context, pair->left_map, "the left map"));
    if (pair->right_map)
        KS_TRY(ks_image_check(context, pair->right_map, "the right map"));
    *size = ks_shape_as((pair->left_map ? pair->left_map : pair->left)->shape, 1, KS_F32);
    return ks_stereo_check_sizes(context, *size,
                                 (pair->right_map ? pair->right_map : pair->right)->shape);
}

static ks_resource import_side(ks_graph *graph, const char *name, const ks_image *image,
                               const ks_image *map)
{
    const ks_resource raw = ks_graph_input(graph, name, image);
    return map ? ks_graph_remap(graph, raw, ks_graph_input(graph, "map", map), NULL) : raw;
}

void ks_stereo_import(ks_graph *graph, const ks_stereo_pair *pair, ks_resource images[2])
{
    images[KS_LEFT] = import_side(graph, "left", pair->left, pair->left_map);
    images[KS_RIGHT] = import_side(graph, "right", pair->right, pair->right_map);
}

ks_status ks_stereo_match(ks_context *context, const ks_stereo_pair *pair,
                          const ks_stereo_outputs *outputs, const ks_stereo_options *options,
                          ks_stereo_report *report)
{
    KS_TRY(ks_stereo_pair_size(context, pair, &(ks_shape){0}));
    ks_task *task;
    KS_TRY(ks_task_create(context, &ks_stereo_operation, (const void *[]){options, NULL}, &task));
    task->judged = false;
    const ks_image *const inputs[] = {pair->left, pair->right, pair->left_map, pair->right_map};
    const ks_image *const results[KS_MAX_OPERANDS] = {outputs->disparity, outputs->confidence,
                                                      outputs->vertical};
    const ks_status status = ks_task_run_images(task, inputs, results);
    if (status == KS_OK && report)
        *report = (ks_stereo_report){*(ks_stereo_options *)task->options[0], task->tiles};
    ks_task_destroy(task);
    return status;
}

ks_status ks_stereo(ks_context *context, const ks_image *left, const ks_image *right,
                    const ks_image *disparity, const ks_stereo_options *options)
{
    KS_TRY(ks_image_check(context, disparity, "the disparity map"));
    return ks_stereo_match(context, &(ks_stereo_pair){left, right}, &(ks_stereo_outputs){disparity},
                           options, NULL);
}
