#include "ops/image/warp.h"

enum {
    SOURCE,
    MAP
};

static ks_status survey(ks_task *task)
{
    task->width = task->shapes[MAP].width;
    task->height = task->shapes[MAP].height;
    return KS_OK;
}

static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    return ks_remap_footprint(task, MAP, SOURCE, tile);
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    results[0] = ks_graph_remap_part(graph, inputs[SOURCE], inputs[MAP], task->tile.sources[SOURCE],
                                     task->options[0]);
}

const ks_operation ks_remap_operation = {
    .name = "remap",
    .summary = "Resample an image through a map of positions",
    .activity = "remapping",
    .inputs = {{"source", "the image", KS_INPUT_BANDS},
               {"map", "x and y in the source, for each pixel of the result", KS_INPUT_WHOLE,
                .may_be_still = true, .channels = 2}},
    .outputs = {{"remapped", "the resampled image", KS_OUTPUT_RESAMPLED}},
    .options = {&ks_warp_option_table},
    .auxiliary = true,
    .tiled = true,
    .uses_position = true,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
};
