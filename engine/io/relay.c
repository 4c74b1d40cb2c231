#include "io/relay.h"
#include "core/image.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    FRAMES_IN_AMPLE_BUDGET = 64
};

/* One waits at a time. Any that come meanwhile are of the same kind, about the next frames. */
static void keep_warning(void *user, ks_log_level level, const char *message)
{
    ks_relay *relay = user;
    pthread_mutex_lock(&relay->lock);
    if (level == KS_LOG_WARNING && !*relay->warning)
        snprintf(relay->warning, sizeof relay->warning, "%s", message);
    pthread_mutex_unlock(&relay->lock);
}

ks_status ks_relay_create(ks_context *caller, ks_relay **created)
{
    ks_relay *relay = *created = ks_alloc_zeroed(caller, 1, sizeof *relay);
    if (!relay)
        return KS_ERROR_MEMORY;
    relay->caller = caller;
    ks_context_options settings = caller->options;
    settings.threads = ks_context_threads(caller);
    const ks_status status = ks_context_create_child(caller, &settings, &relay->own);
    if (status != KS_OK) {
        ks_free(relay);
        *created = NULL;
        return status;
    }
    relay->own->callbacks = (ks_callbacks){.log = keep_warning, .user = relay};
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->changed, NULL);
    return KS_OK;
}

void ks_relay_destroy(ks_relay *relay)
{
    if (!relay)
        return;
    for (int i = 0; i < KS_RELAY_FRAMES; i++)
        ks_image_destroy(&relay->frames[i]);
    ks_context_destroy(relay->own);
    ks_memory_refund(relay->caller, relay->charged);
    pthread_cond_destroy(&relay->changed);
    pthread_mutex_destroy(&relay->lock);
    ks_free(relay);
}

/* With the lock held. Only the worker may look into its context. */
static void announce_and_unlock(ks_relay *relay)
{
    if (pthread_equal(pthread_self(), relay->worker))
        relay->held = relay->own->memory.used;
    pthread_mutex_unlock(&relay->lock);
    pthread_cond_broadcast(&relay->changed);
}

static void end(ks_relay *relay, ks_status status)
{
    pthread_mutex_lock(&relay->lock);
    relay->ended = true;
    if (status != KS_OK)
        relay->status = status;
    announce_and_unlock(relay);
}

/* libgomp spins at its barriers unless it counts more threads than cores, and it counts only those
 * it made. A team would spin for a member whose core this worker has taken, at several times the
 * cost of the work. One sleeping thread of libgomp's stands in for the worker in that count. */
static void count_this_thread(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
    }
}

static void *run_worker(void *argument)
{
    ks_relay *relay = argument;
    count_this_thread();
    end(relay, relay->work(relay->argument));
    return NULL;
}

ks_status ks_relay_start(ks_relay *relay, ks_status (*work)(void *), void *argument)
{
    relay->work = work;
    relay->argument = argument;
    relay->depth = 1;
    relay->pushed = relay->popped = 0;
    relay->ended = false;
    relay->status = KS_OK;
    pthread_mutex_lock(&relay->lock); /* until the worker's identity is stored */
    const int error = pthread_create(&relay->worker, NULL, run_worker, relay);
    pthread_mutex_unlock(&relay->lock);
    relay->running = error == 0;
    if (error)
        return ks_fail(relay->caller, KS_ERROR_MEMORY, "cannot start a thread: %s",
                       strerror(error));
    return KS_OK;
}

ks_status ks_relay_stop(ks_relay *relay)
{
    if (relay->running) {
        end(relay, KS_OK);
        pthread_join(relay->worker, NULL);
        relay->running = false;
    }
    return relay->status;
}

ks_image *ks_relay_buffer(ks_relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    while (!relay->ended && relay->pushed - relay->popped == relay->depth)
        pthread_cond_wait(&relay->changed, &relay->lock);
    ks_image *buffer = relay->ended ? NULL : &relay->frames[relay->pushed % relay->depth];
    pthread_mutex_unlock(&relay->lock);
    return buffer;
}

void ks_relay_push(ks_relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    /* Where the budget is tight, the work itself needs it more. */
    const size_t budget = relay->own->options.max_memory;
    if (relay->pushed++ == 0 &&
        (!budget || ks_shape_bytes(relay->frames[0].shape) < budget / FRAMES_IN_AMPLE_BUDGET))
        relay->depth = KS_RELAY_FRAMES;
    announce_and_unlock(relay);
}

static bool is_ready(const ks_relay *relay)
{
    return relay->ended || relay->pushed > relay->popped;
}

ks_image *ks_relay_front(ks_relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    while (!is_ready(relay))
        pthread_cond_wait(&relay->changed, &relay->lock);
    ks_image *front =
        relay->pushed > relay->popped ? &relay->frames[relay->popped % relay->depth] : NULL;
    pthread_mutex_unlock(&relay->lock);
    return front;
}

void ks_relay_pop(ks_relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    relay->popped++;
    announce_and_unlock(relay);
}

bool ks_relay_ready(ks_relay *relay, int milliseconds)
{
    const long billion = 1000000000;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const int64_t nanoseconds = now.tv_nsec + milliseconds * (int64_t)1000000;
    const struct timespec limit = {now.tv_sec + nanoseconds / billion, nanoseconds % billion};
    pthread_mutex_lock(&relay->lock);
    while (!is_ready(relay) &&
           pthread_cond_clockwait(&relay->changed, &relay->lock, CLOCK_MONOTONIC, &limit) == 0)
        continue;
    const bool ready = is_ready(relay);
    pthread_mutex_unlock(&relay->lock);
    return ready;
}

ks_status ks_relay_report(ks_relay *relay, ks_status status)
{
    if (!relay)
        return status;
    char warning[KS_MESSAGE_SIZE];
    pthread_mutex_lock(&relay->lock);
    const size_t held = relay->running ? relay->held : relay->own->memory.used;
    memcpy(warning, relay->warning, sizeof warning);
    *relay->warning = '\0';
    pthread_mutex_unlock(&relay->lock);

    if (*warning)
        ks_log(relay->caller, KS_LOG_WARNING, "%s", warning);
    if (status != KS_OK)
        return ks_fail(relay->caller, status, "%s", relay->own->message);
    if (held > relay->charged) {
        KS_TRY(ks_memory_charge(relay->caller, held - relay->charged));
        relay->charged = held;
    }
    return KS_OK;
}
