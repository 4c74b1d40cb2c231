/* Moves an image between the host and OpenGL in chunks, through a ring of staging buffers: the host
 * copies one chunk while the GPU moves another. All of this stands inside ks_gl_enter(). */
#ifndef KS_GRAPH_TRANSFER_H
#define KS_GRAPH_TRANSFER_H

#include "graph/pool.h"

typedef struct ks_transfer ks_transfer;

typedef struct ks_transfer_plan {
    ks_gl_object *object;
    ks_shape shape;
    bool upload;
    /* The ring holds two whole images, for turns 0 and 1, so that neither side waits for the other.
     * Otherwise it is short, and the turn is 0. */
    bool in_turns;
} ks_transfer_plan;

/* The shader that the transfer takes, or NULL. */
const char *ks_transfer_shader(const ks_context *context, ks_shape shape, bool is_buffer,
                               bool upload);

/* The staging buffers come from the pool, and are `owner`'s. Destroy it after a failure too. */
ks_status ks_transfer_create(ks_context *context, const void *owner, const ks_transfer_plan *plan,
                             ks_transfer **created);
void ks_transfer_destroy(ks_transfer *transfer); /* accepts NULL */

/* The image is free again on return. */
void ks_transfer_upload(ks_transfer *transfer, int turn, const ks_image *image);

/* Only finishing waits. */
void ks_transfer_start_download(ks_transfer *transfer, int turn);
void ks_transfer_finish_download(ks_transfer *transfer, int turn, const ks_image *image);

/* All of it, for an image that moves once. It enters OpenGL by itself. */
ks_status ks_transfer_once(ks_context *context, ks_gl_object *object, const ks_image *image,
                           bool upload);

#endif
