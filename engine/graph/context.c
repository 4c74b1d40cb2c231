/* A context's life. It is here, above core/, because a context owns the pool and the GL session. */
#include "graph/pool.h"
#include "graph/tuning.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct whole_context {
    ks_context context;
    ks_pool pool;
} whole_context;

/* A child forked while libgomp has idle threads hangs in its first parallel region. */
static void dismiss_threads(void)
{
    omp_pause_resource_all(omp_pause_soft);
}

static void prepare_for_forks(void)
{
    pthread_atfork(dismiss_threads, NULL, NULL);
}

ks_context *ks_context_create(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);

    whole_context *whole = calloc(1, sizeof *whole);
    if (!whole)
        return NULL;
    whole->context = (ks_context){
        .options = ks_context_defaults(),
        .memory.reclaim = ks_pool_evict,
        .isa = KS_ISA_COUNT,
        .pool = &whole->pool,
    };
    return &whole->context;
}

void ks_context_release_cache(ks_context *context)
{
    while (ks_pool_evict(context))
        continue;
}

void ks_context_destroy(ks_context *context)
{
    if (!context)
        return;
    ks_context_release_cache(context);
    ks_gl_close(context);
    ks_tuning_destroy(context->tuning);
    free(context);
}

ks_status ks_context_gl_info(ks_context *context, ks_gl_info *info)
{
    KS_TRY(ks_gl_open(context, false));
    *info = *ks_gl_device(context);
    return KS_OK;
}
