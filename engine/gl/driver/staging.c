/* Transfers that the host does not wait for. Pixels pass through a buffer of packed rows, which the
 * driver copies to or from the object when the GPU gets there. */
#include "gl/driver/driver.h"

/* OpenGL holds float64 as float32. */
static ks_shape staged_shape(ks_shape shape)
{
    return ks_shape_as(shape, shape.channels, shape.type == KS_F64 ? KS_F32 : shape.type);
}

ks_status ks_gl_create_staging(ks_context *context, ks_shape shape, bool upload,
                               ks_gl_object *staging)
{
    const size_t bytes = ks_shape_bytes(staged_shape(shape));
    KS_TRY(ks_memory_charge(context, bytes));
    *staging = (ks_gl_object){.is_buffer = true, .shape = staged_shape(shape), .bytes = bytes};
    glGenBuffers(1, &staging->name);
    glBindBuffer(GL_COPY_READ_BUFFER, staging->name);
    glBufferData(GL_COPY_READ_BUFFER, (GLsizeiptr)bytes, NULL,
                 upload ? GL_STREAM_DRAW : GL_STREAM_READ);
    return ks_gl_check_created(context, staging);
}

/* With a pixel buffer bound, OpenGL takes a pointer for an offset into it. */
static ks_image start_of(const ks_gl_object *staging)
{
    return ks_image_wrap(NULL, staging->shape);
}

/* Data is NULL if mapping fails, and ks_gl_leave() then reports the error. */
static ks_image map(const ks_gl_object *staging, GLbitfield access)
{
    glBindBuffer(GL_COPY_READ_BUFFER, staging->name);
    return ks_image_wrap(
        glMapBufferRange(GL_COPY_READ_BUFFER, 0, (GLsizeiptr)staging->bytes, access),
        staging->shape);
}

void ks_gl_start_upload(ks_context *context, ks_gl_object *staging, ks_gl_object *object,
                        const ks_image *image)
{
    const ks_image mapped = map(staging, GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT);
    if (!mapped.data)
        return;
    ks_gl_copy_pixels(image, &mapped);
    glUnmapBuffer(GL_COPY_READ_BUFFER);
    const ks_image rows = start_of(staging);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, staging->name);
    ks_gl_upload(context, object, &rows);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
}

void ks_gl_start_download(ks_context *context, ks_gl_object *object, ks_gl_object *staging)
{
    if (object->is_buffer) {
        ks_gl_copy(context, object, staging, staging->shape);
    } else {
        const ks_image rows = start_of(staging);
        glBindBuffer(GL_PIXEL_PACK_BUFFER, staging->name);
        ks_gl_download(context, object, &rows);
        glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    }
    glFlush();
}

/* Mapping waits for the commands that fill this buffer, and for no later ones. */
void ks_gl_finish_download(const ks_gl_object *staging, const ks_image *image)
{
    const ks_image mapped = map(staging, GL_MAP_READ_BIT);
    if (!mapped.data)
        return;
    ks_gl_copy_pixels(&mapped, image);
    glUnmapBuffer(GL_COPY_READ_BUFFER);
}
