/* A step: one draw or dispatch, with all that it reads and writes. Plain data, free of GL's own
 * headers. */
#ifndef KS_GL_SHADER_H
#define KS_GL_SHADER_H

#include <kasane/graph.h>

enum {
    KS_MAX_BINDINGS = 12,
    KS_MAX_DEFINES = 16,
    KS_MAX_UNIFORMS = 12,
    KS_SHARED_BYTES = 32768, /* for a work group: what OpenGL 4.3 guarantees */
};

typedef enum ks_access {
    KS_READ,   /* INPUT() or INPUT_BUFFER() */
    KS_WRITE,  /* OUTPUT() or OUTPUT_BUFFER() */
    KS_UPDATE, /* UPDATE() or UPDATE_BUFFER(): read and written, or used atomically */
    KS_DRAW,   /* TARGET(): a colour attachment */
} ks_access;

typedef struct ks_define {
    const char *name;
    int value;
} ks_define;

/* The shader's declaration gives the type: int, uint, bool or float; a scalar, a vector or an
 * array. */
typedef struct ks_uniform {
    const char *name;
    const double *values;
    int count;
} ks_uniform;

/* KS_UNIFORM("size", width, height) */
#define KS_UNIFORM(name, ...)                                                                   \
    {                                                                                           \
        (name), (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double) \
    }

/* The shader declares `name` with the matching macro of shaders/common/prelude.glsl. A binding
 * whose resource is none is skipped; for the others the shader sees `name`_BOUND defined. */
typedef struct ks_binding {
    const char *name;
    ks_resource resource;
    ks_access access;
    double pixels; /* that the step moves, for profiles; 0: all, or those of a draw's region */
} ks_binding;

typedef struct ks_step {
    const char *name; /* steps of a pass that share a name are timed together */
    ks_binding bindings[KS_MAX_BINDINGS];
    ks_define defines[KS_MAX_DEFINES];    /* each new set of values compiles a new program */
    ks_uniform uniforms[KS_MAX_UNIFORMS]; /* every uniform that the shader uses */

    /* A dispatch: enough work groups to cover `invocations`. A size left at 0 is 1. */
    const char *compute; /* a file under shaders/ */
    const char *text;    /* generated GLSL, in which case `compute` only names it; else NULL */
    int group[3];        /* the prelude declares it, as GROUP_X, GROUP_Y and GROUP_Z */
    int invocations[3];
    /* A rough time on one CPU core, by which a long dispatch is cut into pieces; 0: the pass's. */
    double cpu_nanoseconds;

    /* Or a draw: one quad over `region` of the KS_DRAW bindings; all of them if it is empty. */
    const char *vertex; /* common/quad.vert if NULL */
    const char *fragment;
    ks_region region;
} ks_step;

/* Adds the bindings, defines and uniforms of `more` to the step's own. */
void ks_step_extend(ks_step *step, const ks_step *more);

static inline const char *ks_step_file(const ks_step *step)
{
    return step->compute ? step->compute : step->fragment;
}

/* Along an axis of `group` or `invocations`. */
static inline int ks_step_extent(const int sizes[3], int axis)
{
    return sizes[axis] > 1 ? sizes[axis] : 1;
}

size_t ks_step_invocations(const ks_step *step); /* of a draw, its pixels */

/* Adds the step's dispatch, invocations and bytes to a profile's entry. */
void ks_step_count(const ks_step *step, ks_timing *entry);

/* The files under shaders/, embedded by the build. The last entry has no name. */
typedef struct ks_shader_file {
    const char *name;
    const char *text;
} ks_shader_file;

extern const ks_shader_file ks_shader_files[];

#endif
