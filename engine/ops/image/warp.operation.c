#include "ops/image/warp.h"

#include <string.h>

enum {
    SOURCE,
    MATRIX,
    LIKE
};

static const ks_option size_rows[] = {
    {"width", KS_OPTION_INTEGER, offsetof(ks_size_options, width), 1, KS_MAX_SIDE,
     .automatic = true, .help = "of the result; auto is that of the image that it is to be like"},
    {"height", KS_OPTION_INTEGER, offsetof(ks_size_options, height), 1, KS_MAX_SIDE,
     .automatic = true, .help = "likewise"},
};

const ks_option_table ks_size_option_table = KS_OPTION_TABLE(ks_size_options, size_rows);

static void take_given_size(ks_task *task)
{
    const ks_size_options *size = task->options[1];
    task->width = size->width == KS_AUTO ? task->width : size->width;
    task->height = size->height == KS_AUTO ? task->height : size->height;
}

static ks_status survey(ks_task *task)
{
    ks_stack *like = task->read[LIKE];
    if (like) {
        KS_TRY(ks_stack_seek(like, 0, &(bool){false}));
        task->width = like->shape.width;
        task->height = like->shape.height;
        task->results[0].lineage.grid = like;
    }
    take_given_size(task);
    ks_image matrix;
    KS_TRY(ks_task_input(task, MATRIX, &matrix));
    if (matrix.shape.width >= 6 && matrix.shape.type == KS_F32) /* the recipe refuses any other */
        memcpy(task->found, matrix.data, sizeof(float[6]));
    return KS_OK;
}

static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    ks_warp_footprint(task, task->found, SOURCE, tile);
    tile->sources[MATRIX] = task->parts[MATRIX].area;
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    if (!task->is_surveyed) {
        take_given_size(task);
        task->tile.area = (ks_region){0, 0, task->width, task->height};
    }
    results[0] = ks_graph_warp_part(graph, inputs[SOURCE], inputs[MATRIX],
                                    task->tile.sources[SOURCE], task->tile.area, task->options[0]);
}

const ks_operation ks_warp_operation = {
    .name = "warp",
    .summary = "Resample an image through a 2x3 matrix",
    .activity = "warping",
    .inputs = {{"source", "the image", KS_INPUT_BANDS},
               {"matrix", "a row of six float32", KS_INPUT_WHOLE, .may_be_still = true,
                .channels = 1},
               {"like", "an image whose size and georeferencing the result takes",
                KS_INPUT_SURVEYED, .optional = true}},
    .outputs = {{"warped", "the resampled image", KS_OUTPUT_RESAMPLED}},
    .options = {&ks_warp_option_table, &ks_size_option_table},
    .found_size = sizeof(float[6]),
    .auxiliary = true,
    .tiled = true,
    .uses_position = true,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
};
