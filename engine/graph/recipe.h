/* What an operation uses to add its passes to a graph. A recipe does not know which device will
 * run them. Like the public calls, these do nothing once the graph has failed. */
#ifndef KS_GRAPH_RECIPE_H
#define KS_GRAPH_RECIPE_H

#include "core/context.h"
#include "core/image.h"
#include "core/numbers.h"
#include "cpu_ref/job.h"

#include <kasane/graph.h>

#define KS_NO_RESOURCE ((ks_resource){0})

#define KS_TYPE(type) (1u << (type))
#define KS_ANY_TYPE (~0u)

enum {
    KS_MAX_JOINED = 4
};

typedef struct ks_port {
    const char *name;
    unsigned types; /* a union of KS_TYPE() */
    /* An optional input may be left out. An optional output is left out when nothing reads it.
     * The kernel then sees an image without data, or a resource with id 0. */
    bool optional;
} ks_port;

typedef struct ks_gl_pass ks_gl_pass;

typedef struct ks_kernel {
    const char *name;
    ks_port inputs[KS_MAX_PORTS];
    ks_port outputs[KS_MAX_PORTS];
    size_t params_size;
    ks_cpu_function *cpu[KS_ISA_COUNT]; /* KS_CPU_VARIANTS(name); none for a user's shader */
    void (*gl)(ks_gl_pass *pass);       /* lists the draws and dispatches: see graph/gl_pass.h */
} ks_kernel;

typedef struct ks_pass {
    const ks_kernel *kernel;
    const char *label; /* in profiles; the kernel's name if NULL */
    ks_resource inputs[KS_MAX_PORTS];
    ks_resource outputs[KS_MAX_PORTS];
    const void *params;     /* copied */
    double cpu_nanoseconds; /* a rough time on one core, which `auto` weighs against the GPU */
    size_t params_size;     /* if the kernel gives none, because it varies */
} ks_pass;

/* Declare a resource for one pass to write. On OpenGL an image is a texture and a buffer is a
 * storage block of packed rows. On the CPU both are images; a buffer's rows are packed. */
ks_resource ks_graph_image(ks_graph *graph, const char *name, ks_shape shape);
ks_resource ks_graph_buffer(ks_graph *graph, const char *name, ks_shape shape);

void ks_graph_add_pass(ks_graph *graph, const ks_pass *pass);

/* Lets the last `count` passes, at most KS_MAX_JOINED, share their dispatches on OpenGL: the first
 * one's GL function lists the steps of all, and finds the others through `next`. The run is broken
 * where a pass is unused, and between one that is constant and one that is not. */
void ks_graph_join_passes(ks_graph *graph, int count);

/* Adds a pass that has one output, and returns that: a new image, named after its port. */
ks_resource ks_graph_apply(ks_graph *graph, const ks_pass *pass, ks_shape shape);

/* Constants computed on the host, such as twiddle factors. The context keeps them, so `fill` runs
 * and the GPU receives them only when it, the shape or the key is new. */
typedef struct ks_table {
    const char *name;
    ks_shape shape;
    bool buffer; /* a storage block rather than a texture */
    void (*fill)(const ks_image *packed_rows, const void *key);
    const void *key; /* compared as bytes, so it has no padding; may be NULL */
    size_t key_size;
} ks_table;

ks_resource ks_graph_table(ks_graph *graph, const ks_table *table);

/* A resource's validity mask (uint8, 0 where missing), or none. Inputs bring their own. */
ks_resource ks_graph_mask(const ks_graph *graph, ks_resource resource);
void ks_graph_set_mask(ks_graph *graph, ks_resource resource, ks_resource mask);

/* Fails the graph, as ks_fail() fails a call, and returns no resource. */
ks_resource ks_graph_fail(ks_graph *graph, ks_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Makes a failed call's status and message the graph's, and returns whether the call succeeded. */
bool ks_graph_check(ks_graph *graph, ks_status status);

/* Whether the graph is sound and the options are valid; if they are not, the graph fails. */
bool ks_graph_accepts(ks_graph *graph, const ks_option_table *table, const void *options);

ks_context *ks_graph_context(const ks_graph *graph);

/* Whether `auto` now prefers the other device. A graph that runs ahead moves once it is drained. */
bool ks_graph_wants_to_move(ks_graph *graph);

/* A graph for a chore on host images, such as a change of type before a file is written. It runs
 * on the CPU and is not reported to the callbacks. */
ks_status ks_graph_create_on_host(ks_context *context, ks_graph **graph);

#endif
