/* The OpenGL side of a kernel. Its function runs once, when the graph is planned, and lists the
 * steps that every run replays. It makes no GL calls and writes no barriers: they are derived
 * from the bindings. A failure sticks to the graph, so nothing here returns a status. */
#ifndef KS_GRAPH_GL_PASS_H
#define KS_GRAPH_GL_PASS_H

#include "gl/shader.h"
#include "graph/recipe.h"

struct ks_gl_pass {
    ks_graph *graph;
    ks_resource inputs[KS_MAX_PORTS];
    ks_resource outputs[KS_MAX_PORTS];
    const ks_kernel *kernel;
    const void *params;
    const ks_gl_info *device;
    int first_scratch;      /* resources from this id on are the pass's own */
    int subgroup_size;      /* what the shaders see as SUBGROUP_SIZE */
    double cpu_nanoseconds; /* of this pass and those joined to it */
    ks_gl_pass *next;       /* a pass whose steps this one lists too: see ks_graph_join_passes() */
};

/* ks_step is in gl/shader.h. Its strings are borrowed; everything else is copied. */
void ks_gl_add_step(ks_gl_pass *pass, const ks_step *step);

/* The same for a kernel that is one dispatch. It also binds each port by its name, and unless the
 * step says otherwise it has an invocation for each pixel of the first output. */
void ks_gl_add_sole_step(ks_gl_pass *pass, const ks_step *step);

/* In a step's initialiser: an invocation for each pixel. */
#define KS_FOR_EACH_PIXEL(shape) .group = {32, 8}, .invocations = {(shape).width, (shape).height}

/* Scratch from the pool, for this pass alone. Its content starts undefined. */
ks_resource ks_gl_texture(ks_gl_pass *pass, const char *name, ks_shape shape);
ks_resource ks_gl_buffer(ks_gl_pass *pass, const char *name, size_t bytes);

/* Constants that only the shaders need. */
ks_resource ks_gl_table(ks_gl_pass *pass, const ks_table *table);

/* A choice that depends on the GPU: a work-group shape, or a shader form. `kasane tune` times the
 * workload with each candidate and remembers the fastest. Define one as `ks_knob_NAME` in
 * engine/ops/OPERATION/NAME.knob.c, where the build finds it. */
typedef struct ks_knob {
    const char *name;
    const char *const *candidates; /* ends with NULL; the first serves until the GPU is tuned */
    /* Adds a typical job whose input is `sample`, a textured uint8 grey image, and returns its
     * result. */
    ks_resource (*workload)(ks_graph *graph, ks_resource sample);
} ks_knob;

/* The index of the candidate to use on this GPU. */
int ks_gl_tuned(ks_gl_pass *pass, const ks_knob *knob);

/* That candidate, where they are sizes: "64x16", or "64" for a height of 1. */
typedef struct ks_gl_size {
    int width, height;
} ks_gl_size;

ks_gl_size ks_gl_tuned_size(ks_gl_pass *pass, const ks_knob *knob);

#endif
