/* The context's fields, and how the engine reports through it. */
#ifndef KS_CORE_CONTEXT_H
#define KS_CORE_CONTEXT_H

#include "core/isa.h"
#include "core/memory.h"
#include "core/threads.h"

#include <kasane/image.h>

#include <stdarg.h>

enum {
    KS_MESSAGE_SIZE = 1024
};

/* Switches that only the tests set. */
typedef struct ks_checks {
    bool poison;       /* fill outputs and scratch with rubbish before each pass */
    bool gl_debug;     /* log the driver's complaints as warnings */
    bool short_pieces; /* cut dispatches in three along each axis, and transfers into pages */
    void (*shader_compiled)(const char *file, const char *source);
    double (*run_seconds)(const ks_graph *graph); /* what `auto` is told that a run took */
} ks_checks;

struct ks_context {
    ks_context_options options;
    char channel[128], axes[8]; /* that the options point to */
    ks_callbacks callbacks;
    ks_memory memory;
    ks_checks checks;
    ks_isa isa; /* KS_ISA_COUNT until ks_context_isa() has chosen */
    struct ks_pool *pool;
    struct ks_gl *gl;
    int gl_holds; /* see ks_gl_hold() */
    struct json_t *tuning;
    struct ks_experience *experience;
    struct json_t *record; /* see graph/record.h */
    uint64_t recorded_driver;
    /* Fails if the driver gets this shader wrong, for images of this type. */
    ks_status (*check_shader)(ks_context *context, const char *file, ks_type type);
    struct json_t *warned; /* the failed checks that the user has been told of */
    bool guards_gl;        /* see ks_context_guard_gl() */
    char message[KS_MESSAGE_SIZE];
};

ks_status ks_fail_with(ks_context *context, ks_status status, const char *format, va_list values);

ks_status ks_context_isa(ks_context *context, ks_isa *isa);
int ks_context_threads(const ks_context *context);

#endif
