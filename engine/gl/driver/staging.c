/* Staging buffers. Where the driver allows, one stays mapped for its life; in core OpenGL 4.3 it is
 * mapped for each use. Either way a fence says when the GPU has finished with it. */
#include "gl/driver/driver.h"

#define LONGEST_WAIT_NANOSECONDS 1000000000

static GLbitfield access_for(bool upload)
{
    return upload ? GL_MAP_WRITE_BIT : GL_MAP_READ_BIT;
}

ks_status ks_gl_create_staging(ks_context *context, size_t bytes, bool upload,
                               ks_gl_object *staging)
{
    KS_TRY(ks_memory_charge(context, bytes));
    *staging = (ks_gl_object){.is_buffer = true, .bytes = bytes};
    glGenBuffers(1, &staging->name);
    glBindBuffer(GL_COPY_READ_BUFFER, staging->name);
    if (context->gl->features.persistent_mapping) {
        /* In the host's memory: its reads of a GPU's own would be uncached. */
        const GLbitfield access = access_for(upload) | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
        glBufferStorage(GL_COPY_READ_BUFFER, (GLsizeiptr)bytes, NULL,
                        access | GL_CLIENT_STORAGE_BIT);
        staging->mapped = glMapBufferRange(GL_COPY_READ_BUFFER, 0, (GLsizeiptr)bytes, access);
    } else {
        glBufferData(GL_COPY_READ_BUFFER, (GLsizeiptr)bytes, NULL,
                     upload ? GL_STREAM_DRAW : GL_STREAM_READ);
    }
    return ks_gl_check_created(context, staging);
}

void *ks_gl_map(ks_context *context, ks_gl_object *staging, bool upload)
{
    while (staging->fence &&
           glClientWaitSync(staging->fence, 0, LONGEST_WAIT_NANOSECONDS) == GL_TIMEOUT_EXPIRED)
        if (ks_gl_notice_reset(context->gl))
            return NULL;
    if (staging->mapped)
        return staging->mapped;
    glBindBuffer(GL_COPY_READ_BUFFER, staging->name);
    return glMapBufferRange(GL_COPY_READ_BUFFER, 0, (GLsizeiptr)staging->bytes,
                            access_for(upload) | (upload ? GL_MAP_UNSYNCHRONIZED_BIT : 0));
}

void ks_gl_unmap(ks_context *context, ks_gl_object *staging)
{
    if (context->gl->features.persistent_mapping)
        return;
    glBindBuffer(GL_COPY_READ_BUFFER, staging->name);
    glUnmapBuffer(GL_COPY_READ_BUFFER);
}

void ks_gl_submit(ks_context *context, ks_gl_object *staging, bool stored_by_shader)
{
    if (stored_by_shader)
        glMemoryBarrier(staging->mapped ? GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT
                                        : GL_BUFFER_UPDATE_BARRIER_BIT);
    glDeleteSync(staging->fence);
    glFlush(); /* on a busy machine, Zink may signal a fence before unflushed work is done */
    staging->fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    ks_gl_flush(context->gl);
}
