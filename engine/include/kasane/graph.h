/* A graph composes operations with one upload and one readback, and reruns them without
 * allocating:
 *
 *     ks_resource frame = ks_graph_input(graph, "frame", &image);
 *     ks_graph_output(graph, ks_graph_dwt(graph, frame, NULL), &bands);
 *     status = ks_graph_run(graph);
 *
 * The calls that build a graph return no status. The first failure sticks, later calls do nothing,
 * and ks_graph_status() and ks_graph_run() report it. Names are borrowed for the graph's life. */
#ifndef KASANE_GRAPH_H
#define KASANE_GRAPH_H

#include <kasane/context.h>
#include <kasane/image.h>

#include <stdio.h>

/* An image in a graph. All zero means none. */
typedef struct ks_resource {
    int id;
    ks_shape shape;
} ks_resource;

KS_API ks_status ks_graph_create(ks_context *context, ks_graph **graph);
KS_API void ks_graph_destroy(ks_graph *graph); /* accepts NULL */
KS_API ks_status ks_graph_status(const ks_graph *graph);

/* Each run reads the input's pixels and mask, and writes the output's. The structs are copied,
 * the pixels borrowed. An output must have the resource's shape and overlap no other image. */
KS_API ks_resource ks_graph_input(ks_graph *graph, const char *name, const ks_image *image);
KS_API void ks_graph_output(ks_graph *graph, ks_resource resource, const ks_image *image);

/* The same for level 0 of a GL_TEXTURE_2D in the adopted OpenGL context, used without a copy. It
 * has 1, 2 or 4 channels in a sized format, such as GL_RGBA8, GL_R16UI or GL_R32F. Row 0 is the
 * top row, and normalised samples count as the integers that they store. */
KS_API ks_resource ks_graph_input_texture(ks_graph *graph, const char *name, unsigned texture);
KS_API void ks_graph_output_texture(ks_graph *graph, ks_resource resource, unsigned texture);

/* Point an input or an output at another image or texture of the same shape, between runs. */
KS_API ks_status ks_graph_rebind(ks_graph *graph, ks_resource resource, const ks_image *image);
KS_API ks_status ks_graph_rebind_texture(ks_graph *graph, ks_resource resource, unsigned texture);

/* Promises that an input keeps its pixels until it is rebound. It is then uploaded once, and the
 * passes that depend on such inputs alone run once. */
KS_API void ks_graph_hold(ks_graph *graph, ks_resource input);

/* What `resource` held in the previous run; zero in the first. */
KS_API ks_resource ks_graph_history(ks_graph *graph, const char *name, ks_resource resource);

/* Makes the next run a first one again, in which every history is zero. */
KS_API void ks_graph_rewind(ks_graph *graph);

/* A copy of the resource in any type, as ks_image_convert() gives it. */
KS_API ks_resource ks_graph_convert(ks_graph *graph, ks_resource source, ks_type type);

/* Chooses the device, drops unused passes, takes storage and compiles shaders. The first run does
 * this if you have not. Nothing can be added to the graph afterwards. Under KS_DEVICE_AUTO a later
 * run may plan it again, on the other device; its histories go along. */
KS_API ks_status ks_graph_plan(ks_graph *graph);
KS_API ks_status ks_graph_run(ks_graph *graph);

/* Runs the graph and destroys it: the last line of a one-call operation. */
KS_API ks_status ks_graph_finish(ks_graph *graph);

/* Before planning: about how many runs will share the start-up of a GPU, for KS_DEVICE_AUTO. */
KS_API void ks_graph_expect_runs(ks_graph *graph, int runs);

/* A run that does not wait for the GPU. The inputs are free again on return. `delivered` says
 * whether the images now bound as outputs were written: on the CPU they get this run's results, and
 * on OpenGL those of the call before. Draining gives them the results that are left, if any.
 * Under KS_DEVICE_AUTO the graph may move to OpenGL at any call, and back once it is drained. */
KS_API ks_status ks_graph_run_ahead(ks_graph *graph, bool *delivered);
KS_API ks_status ks_graph_drain(ks_graph *graph, bool *delivered);

/* KS_DEVICE_GL or KS_DEVICE_CPU, as it was last planned. */
KS_API ks_device ks_graph_device(const ks_graph *graph);

typedef struct ks_timing {
    const char *pass;
    const char *step; /* on OpenGL, a named part of the pass; else NULL */
    bool transfer;    /* an upload or a readback */
    double seconds;
    /* Counted from the plan, for steps on OpenGL; else 0. */
    int dispatches; /* or draws */
    size_t invocations;
    size_t bytes; /* of the images and buffers that each reads or writes; twice if it does both */
} ks_timing;

/* The times of the last run, in order, if the context's `profile` option was set when the graph
 * was planned. The array belongs to the graph. */
KS_API const ks_timing *ks_graph_timings(const ks_graph *graph, int *count);

typedef struct ks_timing_total {
    char name[96]; /* "pass", or "pass: step" */
    ks_timing sum; /* without the names, which end with their graph */
} ks_timing_total;

/* Adds those times to the `count` totals so far, by pass or by step, and returns the new count.
 * Names that do not fit share the last total. */
KS_API int ks_graph_add_timings(const ks_graph *graph, bool by_step, ks_timing_total totals[],
                                int count, int capacity);

/* Draws the planned graph in Graphviz's language. */
KS_API void ks_graph_write_dot(const ks_graph *graph, FILE *stream);

#endif
