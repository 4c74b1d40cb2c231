/* The content of textures and storage blocks: to and from the host, copied, and filled. */
#include "gl/driver/driver.h"

#include <string.h>

enum {
    STAGED_PIXELS = 1024
};

static void bind_for_transfer(ks_context *context, ks_gl_object *object, bool writes)
{
    const ks_route route = object->is_buffer ? KS_VIA_BUFFER_TRANSFER : KS_VIA_TEXTURE_TRANSFER;
    ks_gl_synchronise(context, &(ks_use){&object->history, route, writes}, 1);
    if (object->is_buffer)
        glBindBuffer(GL_SHADER_STORAGE_BUFFER, object->name);
    else
        glBindTexture(GL_TEXTURE_2D, object->name);
}

/* The stride in pixels, or 0 where OpenGL cannot describe the rows. */
static int row_length(const ks_image *image)
{
    const ptrdiff_t pixel = (ptrdiff_t)ks_type_size(image->shape.type) * image->shape.channels;
    const bool regular = image->stride > 0 && image->stride % pixel == 0 &&
                         image->stride <= INT32_MAX && image->shape.type != KS_F64;
    return regular ? (int)(image->stride / pixel) : 0;
}

static void transfer_rows(const ks_image *image, bool upload)
{
    const size_t row = ks_shape_row_bytes(image->shape);
    const int rows_at_once = image->stride == (ptrdiff_t)row ? image->shape.height : 1;
    const GLsizeiptr bytes = (GLsizeiptr)(row * rows_at_once);
    for (int y = 0; y < image->shape.height; y += rows_at_once) {
        if (upload)
            glBufferSubData(GL_SHADER_STORAGE_BUFFER, y * bytes, bytes, ks_image_row(image, y));
        else
            glGetBufferSubData(GL_SHADER_STORAGE_BUFFER, y * bytes, bytes, ks_image_row(image, y));
    }
}

void ks_gl_copy_pixels(const ks_image *source, const ks_image *target)
{
    if (source->shape.type == target->shape.type) {
        ks_image_copy(source, target);
        return;
    }
    for (int y = 0; y < source->shape.height; y++) {
        const void *from = ks_image_row(source, y);
        void *to = ks_image_row(target, y);
        for (int i = 0; i < source->shape.width * source->shape.channels; i++) {
            if (source->shape.type == KS_F64)
                ((float *)to)[i] = (float)((const double *)from)[i];
            else
                ((double *)to)[i] = ((const float *)from)[i];
        }
    }
}

/* One row of the bound texture, or of the read framebuffer. Doubles go through floats. */
static void transfer_texture_row(const ks_image *image, ks_gl_format format, int y, bool upload)
{
    float floats[STAGED_PIXELS * KS_MAX_CHANNELS];
    const bool doubles = image->shape.type == KS_F64;
    const int piece = doubles ? STAGED_PIXELS : image->shape.width;
    for (int x = 0; x < image->shape.width; x += piece) {
        const int width = ks_min(piece, image->shape.width - x);
        const ks_image host = ks_image_crop(image, x, y, width, 1);
        const ks_image staged =
            ks_image_wrap(floats, ks_shape_as(host.shape, host.shape.channels, KS_F32));
        void *pixels = doubles ? staged.data : host.data;
        if (doubles && upload)
            ks_gl_copy_pixels(&host, &staged);
        if (upload)
            glTexSubImage2D(GL_TEXTURE_2D, 0, x, y, width, 1, format.layout, format.sample, pixels);
        else
            glReadPixels(x, y, width, 1, format.layout, format.sample, pixels);
        if (doubles && !upload)
            ks_gl_copy_pixels(&staged, &host);
    }
}

void ks_gl_upload(ks_context *context, ks_gl_object *object, const ks_image *image)
{
    bind_for_transfer(context, object, true);
    if (object->is_buffer) {
        transfer_rows(image, true);
        return;
    }
    const ks_gl_format format = ks_gl_format_of(image->shape, object->normalised);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, row_length(image));
    if (row_length(image))
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, image->shape.width, image->shape.height,
                        format.layout, format.sample, image->data);
    else
        for (int y = 0; y < image->shape.height; y++)
            transfer_texture_row(image, format, y, true);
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

void ks_gl_download(ks_context *context, ks_gl_object *object, const ks_image *image)
{
    if (object->is_buffer) {
        bind_for_transfer(context, object, false);
        transfer_rows(image, false);
        return;
    }
    const ks_gl_format format = ks_gl_format_of(image->shape, object->normalised);
    attach(context, GL_READ_FRAMEBUFFER, object, false);
    glPixelStorei(GL_PACK_ROW_LENGTH, row_length(image));
    if (row_length(image))
        glReadPixels(0, 0, image->shape.width, image->shape.height, format.layout, format.sample,
                     image->data);
    else
        for (int y = 0; y < image->shape.height; y++)
            transfer_texture_row(image, format, y, false);
    detach(GL_READ_FRAMEBUFFER);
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
