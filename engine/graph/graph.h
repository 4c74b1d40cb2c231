/* Inside a graph: two arrays, resources and passes. A resource has one writer, so the order of
 * declaration is the order of execution. */
#ifndef KS_GRAPH_GRAPH_H
#define KS_GRAPH_GRAPH_H

#include "graph/gl_pass.h"
#include "graph/pool.h"

enum {
    KS_POISON = 0xFB
}; /* in every byte: a huge float, and an unlikely integer */

typedef enum ks_role {
    KS_TRANSIENT,
    KS_INPUT,
    KS_OUTPUT,
    KS_TABLE,
    KS_HISTORY,
} ks_role;

typedef struct ks_node {
    const char *name;
    ks_shape shape;
    ks_role role;
    bool is_buffer;
    bool written; /* by a pass declared so far, or before the first */
    bool held;    /* an input that keeps its pixels until it is rebound */
    int mask;     /* the id of its mask, or 0 */
    int source;   /* of a history: the id of the resource that it remembers */

    ks_image image;        /* the caller's; on the CPU, also where any other resource lives */
    ks_gl_object *texture; /* the caller's, or NULL */
    ks_table table;        /* owns its key */
    uint64_t content;      /* identifies the table */

    /* The plan. */
    bool needed;
    bool constant; /* the same in every run, until a held input is rebound */
    bool lasting;  /* keeps its content between runs */
    int last_use;  /* the index of a pass; the number of passes if it is needed after them all */
    ks_block *block;
} ks_node;

typedef struct ks_recorded_step {
    ks_timing entry; /* in a profile, but for its pass and its time */
    ks_gl_command *command;
} ks_recorded_step;

typedef struct ks_stage {
    ks_pass pass;  /* owns its params */
    bool may_join; /* the next one, on OpenGL */

    /* The plan. */
    bool needed, constant;
    bool joined; /* its steps are among the next one's */
    ks_cpu_function *function;
    int threads;
    ks_block *scratch;
    int first_step, step_count;
    int first_scratch, scratch_count; /* on OpenGL, scratch is resources */
} ks_stage;

/* Of an input or an output, for each of two turns: see overlap.c. */
typedef struct ks_staging {
    ks_gl_object pixels[2], masks[2];
} ks_staging;

/* What each device does with a graph. Planning calls `place` for each resource when it is first
 * needed and `prepare` for each pass in order. */
typedef struct ks_executor {
    ks_device device;
    ks_status (*place)(ks_graph *graph, ks_node *node);
    ks_status (*prepare)(ks_graph *graph, ks_stage *stage);
    void (*run)(ks_graph *graph);
} ks_executor;

extern const ks_executor ks_cpu_executor, ks_gl_executor;

struct ks_graph {
    ks_context *context;
    ks_status status;
    char message[KS_MESSAGE_SIZE];
    bool on_host; /* made by ks_graph_create_on_host() */

    ks_node *nodes; /* indexed by id; the first is unused */
    int node_count;
    ks_stage *stages;
    int stage_count;

    const ks_executor *executor; /* NULL until planned */
    ks_recorded_step *steps;
    int step_count;

    bool rebound;         /* since the last run */
    bool constants_stale; /* the constant passes have to run */
    bool has_history;     /* of a run; else the next one starts by zeroing the histories */
    ks_watch watch;

    int expected_runs;
    ks_staging *staging; /* indexed by id; NULL until the graph runs ahead */
    int turn;
    bool overlapping; /* this run goes through the staging buffers */
    bool in_flight;   /* the other turn's have results */

    ks_timing *timings; /* NULL unless profiling */
    int timing_count;
};

/* Whether the graph is sound and not yet planned; in the second case it fails. */
bool ks_graph_is_open(ks_graph *graph);

/* Appends a resource, even to a graph that is being planned. */
ks_resource ks_graph_add_node(ks_graph *graph, const ks_node *node);
ks_resource ks_graph_add_table(ks_graph *graph, const ks_table *table);

/* The node of a handle that the caller gave; NULL, with the context's message set, if it has none.
 */
ks_node *ks_graph_find(ks_graph *graph, ks_resource resource);

/* Binding a texture that has been described already. */
ks_resource ks_graph_input_object(ks_graph *graph, const char *name, const ks_gl_object *texture);
ks_status ks_graph_output_object(ks_graph *graph, ks_resource resource, ks_gl_object texture);
ks_status ks_graph_rebind_object(ks_graph *graph, ks_resource resource, ks_gl_object texture);

ks_status ks_graph_check_bindings(ks_graph *graph);

/* Forgets a plan, complete or not, and gives its storage back. */
void ks_graph_unplan(ks_graph *graph);
void ks_graph_drop_staging(ks_graph *graph);

/* While profiling: the time from now until the next call belongs to this entry. */
void ks_graph_time(ks_graph *graph, ks_timing entry);

/* Where a resource lives on OpenGL; NULL until it is placed. */
static inline ks_gl_object *ks_node_object(const ks_graph *graph, int id)
{
    const ks_node *node = &graph->nodes[id];
    return node->texture ? node->texture : node->block ? &node->block->gl : NULL;
}

static inline bool ks_is_among(const ks_resource ports[], int id)
{
    for (int i = 0; i < KS_MAX_PORTS; i++)
        if (ports[i].id == id)
            return true;
    return false;
}

static inline const char *ks_stage_label(const ks_stage *stage)
{
    return stage->pass.label ? stage->pass.label : stage->pass.kernel->name;
}

static inline bool ks_stage_runs(const ks_graph *graph, const ks_stage *stage)
{
    return stage->needed && (!stage->constant || graph->constants_stale);
}

#endif
