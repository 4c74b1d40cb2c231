/* Inside a graph: two arrays, resources and passes. A resource has one writer, so the order of
 * declaration is the order of execution. */
#ifndef KS_GRAPH_GRAPH_H
#define KS_GRAPH_GRAPH_H

#include "graph/choice.h"
#include "graph/loop.h"
#include "graph/transfer.h"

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
    ks_transfer *transfers[2]; /* on OpenGL, of a host image's pixels and of an output's mask */
} ks_node;

typedef struct ks_recorded_step {
    ks_timing entry; /* in a profile, but for its pass and its time */
    ks_gl_command *command;
    ks_gl_loop loop; /* that ends with this step, if it has any steps */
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
    const char *abandoned; /* why a pass has stopped the run, if one has */

    ks_estimate estimate; /* for `auto` */
    bool guarded;         /* its shaders must have passed their check */
    bool distrusted;      /* one has not */
    const char *sought;   /* if set, planning only looks for this shader */
    bool found;

    /* Running ahead: see overlap.c. */
    bool in_turns;
    int turn;
    bool in_flight; /* the other turn has results */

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

/* Plans a planned graph anew. If OpenGL cannot take it, the CPU does. */
ks_status ks_graph_replan(ks_graph *graph, ks_device device);

/* Before each run: plans the graph, or moves it to the device that `auto` now prefers. */
ks_status ks_graph_reconsider(ks_graph *graph);

/* Whether planning the graph on OpenGL would compile this file. It takes no storage and compiles
 * nothing, and the graph is of no use afterwards. */
ks_status ks_graph_needs_shader(ks_graph *graph, const char *file, bool *needs);

/* Called for each shader that is planned. False if it is not to be compiled: the graph has failed,
 * perhaps for this shader's check, or is only being searched. */
bool ks_graph_admit(ks_graph *graph, const char *file);

/* On OpenGL: gives the host's images their transfers, and waits for the outputs of a turn. */
ks_status ks_graph_plan_transfers(ks_graph *graph);
void ks_graph_collect(ks_graph *graph, int turn);

/* A run of a graph that is planned. On OpenGL, `ahead` leaves this turn's outputs uncollected. */
ks_status ks_graph_execute(ks_graph *graph, bool ahead);

/* Tells the callback and `auto` of a run that began at `start`, and returns its status. */
ks_status ks_graph_conclude(ks_graph *graph, double start, ks_status status);

/* ks_gl_open(), which also replaces a context that a reset has left useless, once it is idle. */
ks_status ks_context_open_gl(ks_context *context);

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
