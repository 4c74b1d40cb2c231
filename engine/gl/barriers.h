/* Derives each glMemoryBarrier from what commands read and write. It makes no GL call, so it can
 * be tested exactly; a software renderer would forgive any mistake.
 *
 * OpenGL orders everything except the stores that shaders make to images and storage blocks. Such
 * a store needs a barrier before the next use of the object, of the kind that names the *use*. It
 * also needs one after any earlier use, which might still be reading. */
#ifndef KS_GL_BARRIERS_H
#define KS_GL_BARRIERS_H

#include <stdbool.h>
#include <stdint.h>

/* The ways to reach an object. Each has a barrier bit of its own. */
typedef enum ks_route {
    KS_VIA_SAMPLER,
    KS_VIA_IMAGE,
    KS_VIA_STORAGE_BLOCK,
    KS_VIA_FRAMEBUFFER,
    KS_VIA_TEXTURE_TRANSFER,
    KS_VIA_BUFFER_TRANSFER,
    KS_ROUTE_COUNT,
} ks_route;

/* Times count commands, from 1. */
typedef struct ks_object_history {
    uint64_t stored_at; /* by a shader */
    uint64_t used_at;
} ks_object_history;

typedef struct ks_barriers {
    uint64_t now;
    uint64_t covers[KS_ROUTE_COUNT]; /* the last command that a barrier of each kind follows */
} ks_barriers;

typedef struct ks_use {
    ks_object_history *object;
    ks_route route;
    bool writes;
} ks_use;

/* Notes one command, and returns the barriers to issue before it: bit `route` for each kind. */
unsigned ks_barriers_before(ks_barriers *barriers, const ks_use uses[], int count);

/* Notes that code outside the engine may have stored to the object. */
void ks_barriers_distrust(ks_barriers *barriers, ks_object_history *object);

/* The index of a use whose object the same command also writes under another name, or -1. */
int ks_find_feedback(const ks_use uses[], int count);

#endif
