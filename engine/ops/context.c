/* A context's life. It is here, above the other layers, because a context owns the pool and the GL
 * session, and knows how to check a driver. */
#include "graph/graph.h"
#include "graph/record.h"
#include "graph/tuning.h"
#include "ops/check/check.h"

#include <jansson.h>
#include <stdlib.h>

typedef struct whole_context {
    ks_context context;
    ks_pool pool;
    ks_experience experience;
} whole_context;

ks_context *ks_context_create(void)
{
    ks_prepare_for_forks();
    whole_context *whole = calloc(1, sizeof *whole);
    if (!whole)
        return NULL;
    whole->context = (ks_context){
        .options = ks_context_defaults(),
        .memory.reclaim = ks_pool_evict,
        .isa = KS_ISA_COUNT,
        .pool = &whole->pool,
        .experience = &whole->experience,
        .check_shader = ks_check_shader,
    };
    return &whole->context;
}

ks_status ks_context_create_child(ks_context *parent, const ks_context_options *settings,
                                  ks_context **child)
{
    *child = ks_context_create();
    if (!*child)
        return ks_fail(parent, KS_ERROR_MEMORY, "out of memory");
    (*child)->options = *settings;
    (*child)->isa = parent->isa;
    (*child)->guards_gl = parent->guards_gl;
    return KS_OK;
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
    ks_record_forget(context);
    json_decref(context->warned);
    free(context);
}

ks_status ks_context_gl_info(ks_context *context, ks_gl_info *info)
{
    KS_TRY(ks_context_open_gl(context));
    *info = *ks_gl_device(context);
    return KS_OK;
}

ks_status ks_context_gl_features(ks_context *context, ks_gl_features *features)
{
    KS_TRY(ks_context_open_gl(context));
    *features = ks_gl_features_of(context);
    return KS_OK;
}

void ks_context_guard_gl(ks_context *context)
{
    context->guards_gl = true;
}
