/* Storage that outlives graphs, so that a repeated call neither allocates nor faults pages in.
 *
 * While a graph is planned it takes blocks and releases each after its last use, and a later pass
 * of the same graph may then take it again. All of them stay the graph's until it is destroyed. */
#ifndef KS_GRAPH_POOL_H
#define KS_GRAPH_POOL_H

#include "gl/gl.h"

typedef enum ks_storage_kind {
    KS_HOST_MEMORY,
    KS_GL_TEXTURE,
    KS_GL_BUFFER,
    KS_GL_UPLOAD, /* staging buffers */
    KS_GL_DOWNLOAD,
} ks_storage_kind;

typedef struct ks_request {
    ks_storage_kind kind;
    ks_shape shape;   /* of a texture */
    size_t bytes;     /* of anything else */
    bool exclusive;   /* its content must last between runs, so no other resource may share it */
    uint64_t content; /* identifies a table, or 0 */
} ks_request;

typedef struct ks_block {
    ks_request made_for;
    void *host;
    ks_gl_object gl;
    bool filled;       /* holds the table that it was made for */
    const void *owner; /* a graph, or NULL while the block is merely cached */
    bool busy;         /* not released by its owner */
    struct ks_block *next;
} ks_block;

typedef struct ks_pool {
    ks_block *blocks; /* the most recently taken first */
    bool grew;        /* since the last trim */
} ks_pool;

ks_status ks_pool_take(ks_context *context, const void *owner, const ks_request *request,
                       ks_block **taken);

static inline void ks_pool_release(ks_block *block)
{
    block->busy = false;
}

void ks_pool_disown(ks_context *context, const void *owner);

bool ks_pool_has_gl_storage(const ks_context *context);

/* Bounds the cached blocks and programs after a plan. A steady workload never loses any. */
void ks_pool_trim(ks_context *context);

/* Frees the cached block that was used longest ago; false if there is none. */
bool ks_pool_evict(ks_context *context);

#endif
