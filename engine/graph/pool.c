#include "graph/pool.h"

#include "core/image.h"

/* What the cache may keep for jobs other than the current one. */
#define KEPT_BYTES ((size_t)256 << 20)
enum {
    KEPT_BLOCKS = 512
};

static size_t bytes_of(const ks_block *block)
{
    return block->made_for.kind == KS_HOST_MEMORY ? block->made_for.bytes : block->gl.bytes;
}

static bool suits(const ks_context *context, const ks_block *block, const void *owner,
                  const ks_request *request)
{
    const ks_request *held = &block->made_for;
    const bool own = block->owner == owner;
    const bool available = own ? !block->busy && !request->exclusive : !block->owner;
    if (!available || held->kind != request->kind || held->content != request->content)
        return false;
    if (request->kind == KS_GL_TEXTURE)
        return ks_shape_identical(held->shape, request->shape);
    /* A roomy block from the cache would count against the budget of a job that fits without. */
    const size_t slack = context->options.max_memory ? 0 : request->bytes;
    return held->bytes >= request->bytes && (own || held->bytes - request->bytes <= slack);
}

/* The graph's own blocks first, since they add nothing to its footprint; then the smallest. */
static bool is_better(const ks_block *block, const ks_block *best)
{
    if (block->owner != best->owner)
        return block->owner != NULL;
    return block->made_for.bytes < best->made_for.bytes;
}

static ks_status create_block(ks_context *context, const ks_request *request, ks_block **created)
{
    ks_block *block = ks_alloc_zeroed(context, 1, sizeof *block);
    if (!block)
        return KS_ERROR_MEMORY;
    block->made_for = *request;
    ks_status status;
    if (request->kind == KS_GL_TEXTURE) {
        status = ks_gl_create_texture(context, request->shape, &block->gl);
    } else if (request->kind == KS_GL_BUFFER) {
        status = ks_gl_create_buffer(context, request->bytes, &block->gl);
    } else if (request->kind != KS_HOST_MEMORY) {
        status = ks_gl_create_staging(context, request->bytes, request->kind == KS_GL_UPLOAD,
                                      &block->gl);
    } else {
        block->host = ks_alloc(context, request->bytes, 1);
        status = block->host ? KS_OK : KS_ERROR_MEMORY;
    }
    if (status != KS_OK) {
        ks_free(block);
        return status;
    }
    context->pool->grew = true;
    *created = block;
    return KS_OK;
}

ks_status ks_pool_take(ks_context *context, const void *owner, const ks_request *request,
                       ks_block **taken)
{
    ks_pool *pool = context->pool;
    ks_block **best = NULL;
    for (ks_block **link = &pool->blocks; *link; link = &(*link)->next)
        if (suits(context, *link, owner, request) && (!best || is_better(*link, *best)))
            best = link;

    ks_block *block;
    if (best) {
        block = *best;
        *best = block->next;
        if (!block->owner)
            context->memory.cached -= bytes_of(block);
    } else {
        KS_TRY(create_block(context, request, &block));
    }
    block->owner = owner;
    block->busy = true;
    block->next = pool->blocks;
    *taken = pool->blocks = block;
    return KS_OK;
}

void ks_pool_disown(ks_context *context, const void *owner)
{
    for (ks_block *block = context->pool->blocks; block; block = block->next) {
        if (block->owner == owner) {
            block->owner = NULL;
            context->memory.cached += bytes_of(block);
        }
    }
}

bool ks_pool_evict(ks_context *context)
{
    ks_block **oldest = NULL;
    for (ks_block **link = &context->pool->blocks; *link; link = &(*link)->next)
        if (!(*link)->owner)
            oldest = link;
    if (!oldest)
        return false;

    ks_block *block = *oldest;
    *oldest = block->next;
    context->memory.cached -= bytes_of(block);
    if (block->made_for.kind == KS_HOST_MEMORY) {
        ks_free(block->host);
    } else if (ks_gl_enter(context) == KS_OK) {
        ks_gl_delete(context, &block->gl);
        ks_gl_leave(context, KS_OK);
    } else {
        ks_memory_refund(context, block->gl.bytes);
    }
    ks_free(block);
    return true;
}

bool ks_pool_has_gl_storage(const ks_context *context)
{
    for (const ks_block *block = context->pool->blocks; block; block = block->next)
        if (block->made_for.kind != KS_HOST_MEMORY)
            return true;
    return false;
}

void ks_pool_trim(ks_context *context)
{
    if (context->gl)
        ks_gl_trim_programs(context);
    if (!context->pool->grew)
        return;
    context->pool->grew = false;
    /* The rest of a budget is for the current job, and for what the driver holds. */
    const size_t half = context->options.max_memory / 2;
    const size_t kept = half && half < KEPT_BYTES ? half : KEPT_BYTES;
    int cached = 0;
    for (const ks_block *block = context->pool->blocks; block; block = block->next)
        cached += !block->owner;
    while ((context->memory.cached > kept || cached > KEPT_BLOCKS) && ks_pool_evict(context))
        cached--;
}
