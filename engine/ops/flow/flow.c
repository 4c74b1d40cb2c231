/* The options, and the calls of <kasane/flow.h>. */
#include "ops/task/operation.h"

#include <kasane/flow.h>

#define FIELD(name) offsetof(ks_flow_options, name)

static const ks_option rows[] = {
    {"window", KS_OPTION_INTEGER, FIELD(window), 8, 256, 32,
     .help = "the side of the interrogation window, or subset, in pixels; a larger one is less "
             "noisy and shows less detail"},
    {"step", KS_OPTION_INTEGER, FIELD(step), 1, 4096, 1,
     .help = "the spacing of the vectors, in pixels"},
    {"max-shift", KS_OPTION_REAL, FIELD(max_shift), 0.5, 16384, .automatic = true,
     .help = "the largest motion, in x and in y; auto is a third of the shorter side, up to 256"},
    {"min-confidence", KS_OPTION_REAL, FIELD(min_confidence), 0, 1, 0.5,
     .help = "vectors with less confidence than this become unknown"},
    {"finite-strain", KS_OPTION_FLAG, FIELD(finite_strain),
     .help =
         "give the Green-Lagrange strain, which is 0 for a rotation, instead of the small strain"},
    {"against", KS_OPTION_CHOICE, FIELD(against), KS_CHOICES("reference", "previous", "first"),
     .help =
         "what each frame is compared with; a single stream uses the previous frame by default"},
    {"map-units", KS_OPTION_FLAG, FIELD(map_units), .automatic = true, .answer = true,
     .help = "give east and north in the map's unit; auto does so for GeoTIFFs, unless the result "
             "is an array"},
};

const ks_option_table ks_flow_option_table = KS_OPTION_TABLE(ks_flow_options, rows);

ks_flow_options ks_flow_defaults(void)
{
    ks_flow_options options;
    ks_options_reset(&ks_flow_option_table, &options);
    return options;
}

ks_status ks_flow(ks_context *context, const ks_image *reference, const ks_image *moving,
                  const ks_image *const results[KS_FLOW_RESULTS], const ks_flow_options *options)
{
    KS_TRY(ks_image_check(context, reference, "reference"));
    KS_TRY(ks_image_check(context, moving, "moving"));
    KS_TRY(ks_image_check(context, results ? results[KS_FLOW_FIELD] : NULL, "field"));
    ks_task *task;
    KS_TRY(ks_task_create(context, &ks_flow_operation, (const void *[]){options, NULL}, &task));
    task->judged = false;
    const ks_status status =
        ks_task_run_images(task, (const ks_image *[KS_MAX_OPERANDS]){reference, moving}, results);
    ks_task_destroy(task);
    return status;
}

ks_resource ks_graph_flow(ks_graph *graph, ks_resource reference, ks_resource moving,
                          const ks_flow_options *options)
{
    ks_task *task;
    if (!ks_graph_check(graph, ks_task_create(ks_graph_context(graph), &ks_flow_operation,
                                              (const void *[]){options, NULL}, &task)))
        return KS_NO_RESOURCE;
    ks_resource results[KS_MAX_OPERANDS];
    ks_graph_task(graph, task, (ks_resource[KS_MAX_OPERANDS]){reference, moving}, results);
    ks_task_destroy(task);
    return results[KS_FLOW_FIELD];
}
