/* For those who work on the passes: what each one writes, and shaders that can be edited live. */
#ifndef KASANE_INSPECT_H
#define KASANE_INSPECT_H

#include <kasane/graph.h>

typedef struct ks_pass_result {
    const char *pass; /* as ks_graph_timings() names it */
    const char *name;
    ks_resource resource;
    bool is_list; /* packed records: an output image can receive them, but no texture or pass */
    const ks_image *output; /* the image that receives it already, or NULL */
} ks_pass_result;

/* What the passes write, in their order; once the graph is planned, only what it computes. To see
 * one, make it an output before planning. Fills at most `capacity` entries, and returns how many
 * it filled. */
KS_API int ks_graph_results(const ks_graph *graph, ks_pass_result results[], int capacity);

/* Graphs planned from now on read their shaders from `folder`, a copy of the source's shaders/.
 * Call this again after each edit. A shader that cannot be read or compiled fails no graph: its
 * last good version serves, or else the built-in one. Opens OpenGL if it is not open yet. */
KS_API ks_status ks_context_reload_shaders(ks_context *context, const char *folder);

/* The first such error since the latest reload, or NULL. */
KS_API const char *ks_context_shader_error(const ks_context *context);

/* The instruction sets that this build has kernels for, from the least; NULL past the last. */
KS_API const char *ks_instruction_set(int index);

#endif
