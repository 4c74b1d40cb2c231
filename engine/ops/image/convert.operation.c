#include "ops/task/operation.h"

typedef struct figures {
    int width, height, channels;
} figures;

static const ks_figure rows[] = {
    {"width", KS_FIGURE_INTEGER, offsetof(figures, width)},
    {"height", KS_FIGURE_INTEGER, offsetof(figures, height)},
    {"channels", KS_FIGURE_INTEGER, offsetof(figures, channels)},
};

static ks_status start(ks_task *task)
{
    if (task->results[0].sink)
        ks_stack_skip_decoding(task->read[0], task->results[0].sink);
    return KS_OK;
}

static ks_status survey(ks_task *task)
{
    const ks_stack_shape shape = task->read[0]->shape;
    if (task->parts[0].plane == 0)
        *(figures *)task->figures = (figures){shape.width, shape.height, shape.bands};
    task->results[0].lineage.copied = ks_stack_root(task->read[0])->frames != NULL;
    return KS_OK;
}

const ks_operation ks_convert_operation = {
    .name = "convert",
    .summary = "Change the format of an image or a video, keeping its values",
    .activity = "converting",
    .inputs = {{"image", "the image"}},
    .outputs = {{"copy", "the same samples"}},
    .figures = KS_FIGURE_TABLE(figures, rows),
    .auxiliary = true,
    .tiled = true,
    .start = start,
    .survey = survey,
};
