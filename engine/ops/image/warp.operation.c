#include "ops/image/motions.h"

#include <math.h>
#include <string.h>

enum {
    SOURCE = KS_WARP_SOURCE,
    MATRIX = KS_WARP_MATRIX,
    LIKE = KS_WARP_LIKE,
};

static const ks_option size_rows[] = {
    {"width", KS_OPTION_INTEGER, offsetof(ks_size_options, width), 1, KS_MAX_SIDE,
     .automatic = true,
     .help = "the width of the result; auto takes it from the reference or the input"},
    {"height", KS_OPTION_INTEGER, offsetof(ks_size_options, height), 1, KS_MAX_SIDE,
     .automatic = true,
     .help = "the height of the result; auto takes it from the reference or the input"},
    {"slices", KS_OPTION_INTEGER, offsetof(ks_size_options, slices), 1, KS_MAX_SIDE,
     .automatic = true,
     .help = "the slices of the result, if the motion has a shift in z; auto takes them from the "
             "reference or the input"},
};

const ks_option_table ks_size_option_table = KS_OPTION_TABLE(ks_size_options, size_rows);

static float *matrix_of(const ks_task *task)
{
    return ((ks_warp_findings *)task->found)->matrix;
}

static void take_given_size(ks_task *task)
{
    const ks_size_options *size = task->options[1];
    task->width = size->width == KS_AUTO ? task->width : size->width;
    task->height = size->height == KS_AUTO ? task->height : size->height;
}

/* A homography and its negative are the same map, and solvers give either. */
static void face_forward(float m[9], int width, int height)
{
    const float largest =
        m[8] + fmaxf(m[6], 0) * (float)(width - 1) + fmaxf(m[7], 0) * (float)(height - 1);
    for (int i = 0; largest < 0 && i < 9; i++)
        m[i] = -m[i];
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
    ks_image matrix;
    KS_TRY(ks_task_input(task, MATRIX, &matrix));
    if (matrix.shape.width < 6 || matrix.shape.type != KS_F32)
        return KS_OK; /* the recipe refuses it */
    if (task->read[KS_WARP_MOTIONS] && matrix.shape.width != 9)
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "with motions, the matrix has nine numbers");
    const float *row = matrix.data;
    const int *last_row = ks_warp_last_row(matrix.shape.width);
    float *found = memcpy(matrix_of(task), row, sizeof(float[6]));
    for (int i = 0; i < 3; i++)
        found[6 + i] = last_row[i] ? row[last_row[i]] : (float)(i == 2);
    if (task->read[KS_WARP_MOTIONS])
        KS_TRY(ks_follow_motions(task, found));
    take_given_size(task);
    face_forward(found, task->width, task->height);
    return KS_OK;
}

static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    ks_warp_footprint(task, matrix_of(task), SOURCE, tile);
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
    if (task->is_surveyed && inputs[MATRIX].shape.width == 9 && inputs[MATRIX].shape.type == KS_F32)
        results[0] =
            ks_graph_follow_matrix(graph, task, matrix_of(task), inputs[SOURCE], task->options[0]);
    else
        results[0] =
            ks_graph_warp_part(graph, inputs[SOURCE], inputs[MATRIX], task->tile.sources[SOURCE],
                               task->tile.area, task->options[0]);
}

const ks_operation ks_warp_operation = {
    .name = "warp",
    .summary = "Resample an image through a 2x3 or 3x3 matrix",
    .activity = "warping",
    .inputs = {{"source", "the image", KS_INPUT_BANDS},
               {"matrix", "a row of six or nine float32", KS_INPUT_WHOLE, .may_be_still = true,
                .channels = 1},
               {"like", "an image whose size and georeferencing the result takes",
                KS_INPUT_SURVEYED, .optional = true},
               {"motions", "a table of ks_motion, with a row for each frame or one for all",
                KS_INPUT_SURVEYED, .optional = true}},
    .outputs = {{"warped", "the resampled image", KS_OUTPUT_RESAMPLED}},
    .options = {&ks_warp_option_table, &ks_size_option_table},
    .found_size = sizeof(ks_warp_findings),
    .auxiliary = true,
    .tiled = true,
    .uses_position = true,
    .wraps_inputs = true,
    .may_skip_start = true,
    .start = ks_start_motions,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
    .verdict = ks_judge_motions,
    .end = ks_end_motions,
};
