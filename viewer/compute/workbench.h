/* Where jobs are done. It keeps the inputs and the planned graph from one frame to the next, and
 * has two results: it fills one while the window draws the other. */
#ifndef VIEWER_COMPUTE_WORKBENCH_H
#define VIEWER_COMPUTE_WORKBENCH_H

#include "cli/frame.h"
#include "viewer/compute/inputs.h"

typedef struct binding {
    ks_resource shown;  /* what the mode asked for */
    ks_resource output; /* the same, or a copy in a type that a layer can hold */
    bool on_host;
    bool never_drawn; /* only its numbers are read, so it is not uploaded */
} binding;

typedef struct workbench {
    invocation call; /* its context, its messages, and images */
    struct invocation_state state;
    bool guarded; /* the user left the device open, so the driver is checked */
    const char *shader_folder;
    job job;
    inputs inputs;

    ks_graph *graph;
    ks_resource sources[KS_PROGRAM_MAX_PORTS];
    ks_image planned_for[KS_PROGRAM_MAX_PORTS];
    binding bindings[MAX_LAYERS];
    probe probed;
    char probed_name[NAME_SIZE];

    /* What the modes keep between building and describing. */
    option_values used;
    ks_image *truth;
    ks_program *program;
    ks_array_type output_types[KS_PROGRAM_MAX_PORTS];

    result results[2];
    result *filling;
} workbench;

/* Adopts the current OpenGL context, which must be current in every later call. Close the workbench
 * even if this fails, and report `failure`. */
ks_status open_workbench(workbench *bench, const ks_context_options *options,
                         const char *shader_folder, trouble *failure);
void close_workbench(workbench *bench);

/* A success lasts until the second after it; a failure until the next job. */
const result *do_job(workbench *bench, const job *wanted);

/* For a mode's build(): makes a resource the content of a layer. */
ks_status bind_layer(workbench *bench, int index, ks_resource resource);

/* For a mode's describe(). */
void title_layer(workbench *bench, int index, const char *title, float low, float high);
void title_picture(workbench *bench, int index, const char *title, int input); /* on its scale */
void add_fact(workbench *bench, const char *key, const char *label, int decimals, double value,
              const char *unit);
double reported(const workbench *bench, const char *key); /* by the command's code; or NaN */

/* passes.c */
ks_status bind_probe(workbench *bench);
ks_status describe_passes(workbench *bench);

#endif
