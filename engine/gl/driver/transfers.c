/* The content of textures and storage blocks: moved to and from staging buffers, copied, and
 * filled. */
#include "gl/driver/driver.h"

#include <string.h>

static void bind_for_transfer(ks_context *context, ks_gl_object *object, bool writes)
{
    const ks_route route = object->is_buffer ? KS_VIA_BUFFER_TRANSFER : KS_VIA_TEXTURE_TRANSFER;
    ks_gl_synchronise(context, &(ks_use){&object->history, route, writes}, 1);
    if (object->is_buffer)
        glBindBuffer(GL_SHADER_STORAGE_BUFFER, object->name);
    else
        glBindTexture(GL_TEXTURE_2D, object->name);
}

static void attach(ks_context *context, GLenum target, ks_gl_object *texture, bool writes)
{
    ks_gl_synchronise(context, &(ks_use){&texture->history, KS_VIA_FRAMEBUFFER, writes}, 1);
    glBindFramebuffer(target, context->gl->framebuffer);
    glFramebufferTexture2D(target, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture->name, 0);
}

static void detach(GLenum target)
{
    glFramebufferTexture2D(target, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 0, 0);
}

static void move_bytes(ks_context *context, const ks_gl_object *staging, ks_gl_object *block,
                       ks_shape shape, ks_region part, bool upload)
{
    const GLintptr pixel_bytes = (GLintptr)ks_type_size(shape.type) * shape.channels;
    const GLintptr start = ((GLintptr)part.y * shape.width + part.x) * pixel_bytes;
    const GLsizeiptr bytes = pixel_bytes * part.width * part.height;
    bind_for_transfer(context, block, upload);
    glBindBuffer(GL_COPY_READ_BUFFER, staging->name);
    if (upload)
        glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_SHADER_STORAGE_BUFFER, 0, start, bytes);
    else
        glCopyBufferSubData(GL_SHADER_STORAGE_BUFFER, GL_COPY_READ_BUFFER, start, 0, bytes);
}

void ks_gl_move(ks_context *context, ks_gl_object *staging, ks_gl_object *object, ks_shape shape,
                ks_region part, bool upload)
{
    if (object->is_buffer) {
        move_bytes(context, staging, object, shape, part, upload);
        return;
    }
    /* With a pixel buffer bound, OpenGL takes a pointer for an offset into it. */
    const ks_gl_format format = ks_gl_format_of(shape, object->normalised);
    const GLenum target = upload ? GL_PIXEL_UNPACK_BUFFER : GL_PIXEL_PACK_BUFFER;
    glBindBuffer(target, staging->name);
    if (upload) {
        bind_for_transfer(context, object, true);
        glTexSubImage2D(GL_TEXTURE_2D, 0, part.x, part.y, part.width, part.height, format.layout,
                        format.sample, NULL);
    } else {
        attach(context, GL_READ_FRAMEBUFFER, object, false);
        glReadPixels(part.x, part.y, part.width, part.height, format.layout, format.sample, NULL);
        detach(GL_READ_FRAMEBUFFER);
    }
    glBindBuffer(target, 0);
}

void ks_gl_copy(ks_context *context, ks_gl_object *source, ks_gl_object *target, ks_shape shape)
{
    bind_for_transfer(context, source, false);
    bind_for_transfer(context, target, true);
    if (source->is_buffer) {
        glBindBuffer(GL_COPY_READ_BUFFER, source->name);
        glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_SHADER_STORAGE_BUFFER, 0, 0,
                            (GLsizeiptr)ks_shape_bytes(shape));
    } else {
        glCopyImageSubData(source->name, GL_TEXTURE_2D, 0, 0, 0, 0, target->name, GL_TEXTURE_2D, 0,
                           0, 0, 0, shape.width, shape.height, 1);
    }
}

void ks_gl_fill_bytes(ks_context *context, ks_gl_object *object, int byte)
{
    union {
        GLuint unsigned_values[4];
        GLint signed_values[4];
        GLfloat floats[4];
    } texel;
    memset(&texel, byte, sizeof texel);
    if (object->is_buffer) {
        bind_for_transfer(context, object, true);
        glClearBufferData(GL_SHADER_STORAGE_BUFFER, GL_R8UI, GL_RED_INTEGER, GL_UNSIGNED_BYTE,
                          &texel);
        return;
    }
    attach(context, GL_DRAW_FRAMEBUFFER, object, true);
    glDrawBuffer(GL_COLOR_ATTACHMENT0);
    const char prefix = *ks_gl_format_of(object->shape, object->normalised).prefix;
    if (prefix == 'u')
        glClearBufferuiv(GL_COLOR, 0, texel.unsigned_values);
    else if (prefix == 'i')
        glClearBufferiv(GL_COLOR, 0, texel.signed_values);
    else
        glClearBufferfv(GL_COLOR, 0, texel.floats);
    detach(GL_DRAW_FRAMEBUFFER);
}
