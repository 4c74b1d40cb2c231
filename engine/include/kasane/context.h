/* A context holds settings, the last error, reusable storage and, once something needs it, an
 * OpenGL context. One thread at a time may use it; separate contexts are independent. */
#ifndef KASANE_CONTEXT_H
#define KASANE_CONTEXT_H

#include <kasane/image.h>
#include <kasane/options.h>

typedef struct ks_graph ks_graph;

typedef enum ks_device {
    KS_DEVICE_AUTO, /* a hardware GPU where it is faster and has repaid its start-up, else the CPU
                     */
    KS_DEVICE_GL,   /* OpenGL, even a software renderer */
    KS_DEVICE_CPU,
} ks_device;

typedef struct ks_context_options {
    ks_device device;
    int gpu;            /* index among the EGL devices; KS_AUTO prefers hardware */
    int threads;        /* KS_AUTO: as many as OpenMP offers */
    size_t max_memory;  /* host and GPU storage together; 0: no limit */
    bool profile;       /* time each pass: see ks_graph_timings() */
    ks_meaning meaning; /* overrules what files say of their channels, as far as it is filled in */
    /* How files are read as stacks. The context keeps a copy of each text, which may be NULL. */
    const char *channel; /* the band that is measured, by number or name; it sets `meaning` */
    const char *axes;    /* such as "TZCYX", the slowest first, in place of what the file says */
    int series, pyramid_level;
} ks_context_options;

KS_API const ks_option_table ks_context_option_table;
KS_API ks_context_options ks_context_defaults(void);

typedef enum ks_log_level {
    KS_LOG_INFO,
    KS_LOG_WARNING,
} ks_log_level;

/* Each may be NULL. They run on the thread that called the engine. Only `progress` may make OpenGL
 * calls of its own. */
typedef struct ks_callbacks {
    void (*log)(void *user, ks_log_level level, const char *message);
    /* Long jobs report the fraction done. Returning false cancels the job. */
    bool (*progress)(void *user, const char *task, double fraction);
    /* After each run of a graph, including those that calls such as ks_dwt() make. */
    void (*graph_ran)(void *user, const ks_graph *graph);
    void *user;
    /* Asked very often during a run, so it must be cheap. Returning true cancels the run, and
     * leaves its outputs undefined. */
    bool (*interrupted)(void *user);
    /* Before such a graph is planned, while it still takes outputs: see <kasane/inspect.h>. */
    void (*graph_built)(void *user, ks_graph *graph);
} ks_callbacks;

/* A context with the default options, or NULL when out of memory. It does not touch OpenGL. */
KS_API ks_context *ks_context_create(void);

/* Destroy the context's graphs and images first. Accepts NULL. */
KS_API void ks_context_destroy(ks_context *context);

/* Applies to graphs planned from now on. `gpu` cannot change once OpenGL is open. */
KS_API ks_status ks_context_configure(ks_context *context, const ks_context_options *options);
KS_API ks_context_options ks_context_settings(const ks_context *context);
KS_API void ks_context_set_callbacks(ks_context *context, const ks_callbacks *callbacks);

/* The cause of the last failure, valid until the next call on the context. */
KS_API const char *ks_context_message(const ks_context *context);

/* Frees the storage that the context keeps for later calls. */
KS_API void ks_context_release_cache(ks_context *context);

/* The most bytes that the context has held at once. */
KS_API size_t ks_context_peak_memory(const ks_context *context);

/* Works in the OpenGL 4.3 context that is current on this thread instead of a private one, and
 * sets the device to KS_DEVICE_GL. That context must be current in every later call, up to and
 * including ks_context_destroy(). Each call leaves its state as it found it. */
KS_API ks_status ks_context_adopt_gl(ks_context *context);

typedef struct ks_cpu_info {
    const char *isa; /* such as "avx2" or "neon"; KASANE_ISA overrides it */
    int threads;
} ks_cpu_info;

typedef struct ks_gl_info {
    char renderer[128];
    char version[128];
    bool software;
    int max_texture_size;
    size_t max_buffer_bytes;
} ks_gl_info;

KS_API ks_status ks_context_cpu_info(ks_context *context, ks_cpu_info *info);

/* Overrides the instruction set by name, for graphs planned from now on. NULL takes the best. */
KS_API ks_status ks_context_use_isa(ks_context *context, const char *name);

/* Whether OpenGL runs on hardware here. It is opened if so; a software renderer is not. */
KS_API bool ks_context_has_gpu(ks_context *context);

/* Opens OpenGL if it is not open yet. */
KS_API ks_status ks_context_gl_info(ks_context *context, ks_gl_info *info);

#endif
