/* The runner's own state. task.c walks the planes and the bands, layout.c finds tiles that fit, and
 * lane.c runs a graph on them. */
#ifndef KS_OPS_TASK_RUNNER_H
#define KS_OPS_TASK_RUNNER_H

#include "graph/recipe.h"
#include "io/stack/stack.h"
#include "ops/task/tiling.h"

#include <kasane/operation.h>

/* A graph, and what it was built for. */
typedef struct ks_lane {
    ks_graph *graph;
    ks_footprint tile;
    ks_resource inputs[KS_MAX_OPERANDS], results[KS_MAX_OPERANDS];
    bool has_run;
    ks_shape tiled_shapes[KS_MAX_OPERANDS]; /* that the tiling was found for; outlasts the graph */
} ks_lane;

/* One run of a graph, from which results go to the sinks. */
typedef struct ks_stint {
    ks_part kept;   /* with the leading input's bands */
    ks_region area; /* that was computed */
    bool ends_plane;
} ks_stint;

typedef struct ks_runner {
    bool started;
    bool adopts; /* another task has started the operation, and surveys for this one */
    int input_count, output_count;
    ks_stack *blank; /* stands for the input of an operation that has none */
    ks_lane *lane;   /* of the selected group */
    ks_lane sole_lane;
    ks_lane *lanes; /* for each slice and band, if the graph has histories */
    int lane_count;

    ks_tiling tiling;
    bool wants_lower_tiles; /* since the latest try failed in a stack */

    ks_stack_shape offered[KS_MAX_OPERANDS]; /* to each sink */
    ks_buffer rooms[KS_MAX_OPERANDS];        /* for results that no sink has a place for */
    ks_stint pending;
    bool is_pending; /* the GPU still holds that one */
} ks_runner;

#define KS_EACH_INPUT(task, i) for (int(i) = 0; (i) < (task)->runner->input_count; (i)++)
#define KS_EACH_OUTPUT(task, i) for (int(i) = 0; (i) < (task)->runner->output_count; (i)++)

/* Whether the recipe gets this input. */
static inline bool ks_task_feeds(const ks_task *task, int port)
{
    return task->read[port] && task->operation->inputs[port].kind != KS_INPUT_SURVEYED;
}

static inline bool ks_task_has_one_group(const ks_task *task)
{
    return task->parts[task->leading].bands == task->read[task->leading]->shape.bands;
}

static inline bool ks_task_ends_plane(const ks_task *task)
{
    const ks_part part = task->parts[task->leading];
    return part.band + part.bands == task->read[task->leading]->shape.bands;
}

/* The part of an input that a tile takes. */
static inline ks_part ks_task_source(const ks_task *task, const ks_footprint *tile, int port)
{
    ks_part part = task->parts[port];
    part.area = tile->sources[port];
    return part;
}

/* The tile that gives this area of the results, halo included. */
ks_status ks_task_cover(ks_task *task, ks_region area, ks_footprint *tile);

/* Makes NaN of every real figure. */
void ks_figures_reset(const ks_figure_table *table, void *figures);

/* Whether the lane's graph can take these images. */
bool ks_lane_serves(const ks_task *task, const ks_footprint *tile, const ks_image inputs[]);

/* Gives the lane a graph that is not planned yet, and tells the sinks what they will get. */
ks_status ks_lane_declare(ks_task *task, const ks_footprint *tile, const ks_image inputs[]);

/* What the stint gives to a sink. */
ks_part ks_lane_target(const ks_task *task, const ks_stint *stint, int port);
ks_status ks_lane_plan(ks_task *task, const ks_stint *stint, int runs);

/* With `ahead`, the results may stay on the GPU until the next run or ks_task_flush(). */
ks_status ks_lane_run(ks_task *task, const ks_stint *stint, const ks_image inputs[], bool ahead);

/* In place of planning and running, for images that OpenGL has no room for. */
ks_status ks_lane_run_oversize(ks_task *task, const ks_stint *stint, const ks_image inputs[]);

/* Destroys a lane's graph, and with it any results that it still holds. */
void ks_lane_drop(ks_task *task, ks_lane *lane);

#endif
