#include "ops/task/operation.h"

#include <kasane/colour.h>

#include <float.h>

typedef struct range {
    double low, high;
} range;

static const ks_option rows[] = {
    {"low", KS_OPTION_REAL, offsetof(range, low), -DBL_MAX, DBL_MAX,
     .help = "the value that is dark blue"},
    {"high", KS_OPTION_REAL, offsetof(range, high), -DBL_MAX, DBL_MAX, .initial = 1,
     .help = "the value that is pale yellow"},
};

static const ks_option_table range_table = KS_OPTION_TABLE(range, rows);

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const range *shown = task->options[0];
    results[0] = ks_graph_colourise(graph, inputs[0], shown->low, shown->high);
}

const ks_operation ks_colourise_operation = {
    .name = "colourise",
    .summary = "Show a measurement in colours",
    .activity = "colouring",
    .inputs = {{"values", "one float32 channel", KS_INPUT_WHOLE, .channels = 1}},
    .outputs = {{"picture", "8-bit RGB", KS_OUTPUT_OTHER}},
    .options = {&range_table},
    .auxiliary = true,
    .tiled = true,
    .recipe = recipe,
};
