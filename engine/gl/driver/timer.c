/* Times on the GPU. A software renderer's timer queries are meaningless, so there a mark waits for
 * the work and reads the wall clock. */
#include "gl/driver/driver.h"

#include <omp.h>

ks_status ks_gl_reserve_marks(ks_context *context, int count)
{
    ks_gl *gl = context->gl;
    ks_gl_mark_slot *marks = ks_grow(context, gl->marks, count, sizeof *marks);
    if (!marks)
        return KS_ERROR_MEMORY;
    gl->marks = marks;
    for (; gl->mark_count < count; gl->mark_count++)
        glGenQueries(1, &marks[gl->mark_count].query);
    return KS_OK;
}

void ks_gl_mark(ks_context *context, int index)
{
    ks_gl_mark_slot *mark = &context->gl->marks[index];
    if (context->gl->info.software) {
        glFinish();
        mark->seconds = omp_get_wtime();
    } else {
        glQueryCounter(mark->query, GL_TIMESTAMP);
    }
}

double ks_gl_mark_time(ks_context *context, int index)
{
    const ks_gl_mark_slot *marks = context->gl->marks;
    if (context->gl->info.software)
        return marks[index].seconds;
    /* Counted from the first mark: a double cannot hold the nanoseconds since 1970. */
    GLuint64 first;
    GLuint64 nanoseconds;
    glGetQueryObjectui64v(marks[0].query, GL_QUERY_RESULT, &first);
    glGetQueryObjectui64v(marks[index].query, GL_QUERY_RESULT, &nanoseconds);
    return (double)(nanoseconds - first) * 1e-9;
}
