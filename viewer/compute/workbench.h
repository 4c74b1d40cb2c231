/* Where jobs are done. It keeps the inputs and the operation's task from one frame to the next, and
 * has two results: it fills one while the window draws the other. */
#ifndef VIEWER_COMPUTE_WORKBENCH_H
#define VIEWER_COMPUTE_WORKBENCH_H

#include "viewer/compute/input_cache.h"

enum {
    PROBE_IMAGES = 16
};

/* Where graphs write the probed pass's result: an image for each shape that it has. */
typedef struct probing {
    ks_image images[PROBE_IMAGES];
    int count;
    const ks_image *latest;
    probe found;
    char name[NAME_SIZE];
} probing;

typedef struct workbench {
    invocation call; /* the operation's command, as far as its task */
    struct invocation_state state;
    option_values options[COMMAND_TABLES];
    invocation display; /* for layers, which --max-memory does not count; it shares the state */
    bool guarded;       /* the user left the device open, so the driver is checked */
    const char *shader_folder;
    job job;
    input_cache inputs;

    layer *targets[KS_MAX_OPERANDS]; /* of the task's sinks */
    int next_plane;                  /* that the task has not surveyed */
    bool has_withheld;               /* so its verdict would stay on the frames to come */
    bool earlier_ok;                 /* the tasks before it, with the same settings */
    void *held;                      /* the mode's own, which its `close` frees */
    probing probing;
    json_t *drawings; /* of the last job's graphs, if --graph asks */

    result results[2], saved;
    result *filling;
} workbench;

/* Adopts the current OpenGL context, which must be current in every later call. Close the workbench
 * even if this fails, and report `failure`. `asker` is the viewer's own invocation. */
ks_status open_workbench(workbench *bench, const invocation *asker, const char *shader_folder,
                         job_error *failure);
void close_workbench(workbench *bench);

/* A success lasts until the second after it; a failure until the next job. */
const result *do_job(workbench *bench, const job *wanted);

static inline result *last_result(workbench *bench)
{
    return &bench->results[bench->filling == bench->results];
}

/* task.c */

/* Nothing has changed if the inputs turn out to end with the frame that is shown. */
ks_status compute(workbench *bench, const job *wanted, bool *has_changed);
void forget_task(workbench *bench);

/* The job's words, in an invocation of the operation's command. */
void fill_invocation(const settings *chosen, option_values options[], invocation *call);

/* For a mode: another operation's result for the same plane of the first input. */
ks_status compute_beside(workbench *bench, const char *operation, const void *options, int index);

/* results.c */
ks_status read_inputs(workbench *bench);
void describe_outputs(workbench *bench);
void describe_figures(workbench *bench);

/* For a mode's describe(). The last takes a number that the command's code has reported. */
void title_layer(workbench *bench, int index, const char *title);
void add_fact(workbench *bench, const char *key, const char *label, int decimals, const char *unit);

/* passes.c */
void attach_probe(void *user, ks_graph *graph);
void note_passes(void *user, const ks_graph *graph);
ks_status describe_probe(workbench *bench);
void forget_probe(probing *probed);

/* save.c */
ks_status save(workbench *bench, const job *wanted, const result *shown);

#endif
