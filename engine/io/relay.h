/* A few frames on their way between the caller's thread and a worker that decodes or encodes them.
 *
 * A context is for one thread at a time, so the worker has one of its own. Its failures, its
 * warnings and the memory that it holds reach the caller's in ks_relay_report(). */
#ifndef KS_IO_RELAY_H
#define KS_IO_RELAY_H

#include "core/context.h"

#include <kasane/image.h>

#include <pthread.h>

enum {
    KS_RELAY_FRAMES = 3 /* one for each side to work on, and one between them */
};

typedef struct ks_relay {
    ks_context *caller, *own;
    ks_image frames[KS_RELAY_FRAMES];
    pthread_t worker;
    ks_status (*work)(void *argument);
    void *argument;
    bool running;
    size_t charged; /* to the caller's budget */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    int depth; /* how many of the frames are used */
    int64_t pushed, popped;
    bool ended;
    ks_status status; /* what it ended with */
    size_t held;
    char warning[KS_MESSAGE_SIZE];
} ks_relay;

ks_status ks_relay_create(ks_context *caller, ks_relay **created);
void ks_relay_destroy(ks_relay *relay); /* once it has stopped; accepts NULL */

/* The relay ends when `work` returns. Stopping ends it too, and waits for the worker. */
ks_status ks_relay_start(ks_relay *relay, ks_status (*work)(void *), void *argument);
ks_status ks_relay_stop(ks_relay *relay); /* returns the worker's status */

/* For the side that fills frames. Waits for one that is free; NULL once the relay has ended. */
ks_image *ks_relay_buffer(ks_relay *relay);
void ks_relay_push(ks_relay *relay);

/* For the other side. Waits for a frame; NULL once the relay has ended and is empty. */
ks_image *ks_relay_front(ks_relay *relay);
void ks_relay_pop(ks_relay *relay);

/* Whether ks_relay_front() would return at once, now or within this time. */
bool ks_relay_ready(ks_relay *relay, int milliseconds);

/* On the caller's thread. `status` is that of work in the relay's own context; a failure can be
 * reported only while no worker runs. Accepts a NULL relay. */
ks_status ks_relay_report(ks_relay *relay, ks_status status);

#endif
