/* Textures and storage blocks: their life, and their content to and from the host. */
#include "gl/driver/driver.h"

#include <string.h>

/* llvmpipe, among others, addresses a texture with 32-bit offsets. */
#define MAX_TEXTURE_BYTES ((size_t)1 << 31)

enum {
    STAGED_PIXELS = 1024
};

/* A texture with the default filters is incomplete if it holds integers or lacks mipmaps. A GPU then
 * drops the stores to it and refuses to copy it, where llvmpipe does not. */
static const GLenum filter_names[2] = {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER};
static const GLint nearest[2] = {GL_NEAREST, GL_NEAREST};

static void set_filters(GLuint texture, const GLint filters[2])
{
    glBindTexture(GL_TEXTURE_2D, texture);
    for (int i = 0; i < 2; i++)
        glTexParameteri(GL_TEXTURE_2D, filter_names[i], filters[i]);
}

ks_status ks_gl_check_created(ks_context *context, ks_gl_object *object)
{
    if (glGetError() == GL_NO_ERROR)
        return KS_OK;
    const size_t bytes = object->bytes;
    ks_gl_delete(context, object);
    *object = (ks_gl_object){0};
    return ks_fail(context, KS_ERROR_MEMORY, "the GPU could not allocate %zu bytes", bytes);
}

ks_status ks_gl_create_texture(ks_context *context, ks_shape shape, ks_gl_object *texture)
{
    const ks_gl_format format = ks_gl_format_of(shape, false);
    const size_t bytes = format.texel_bytes * shape.width * shape.height;
    const int side = context->gl->info.max_texture_size;
    if (shape.width > side || shape.height > side || bytes > MAX_TEXTURE_BYTES)
        return ks_fail(context, KS_ERROR_LIMIT,
                       "a %s image is too large for this GPU's textures (%d a side, 2 GiB): use "
                       "the cpu device",
                       ks_shape_describe(shape).text, side);
    KS_TRY(ks_memory_charge(context, bytes));
    *texture = (ks_gl_object){.shape = shape, .bytes = bytes};
    glGenTextures(1, &texture->name);
    set_filters(texture->name, nearest);
    glTexStorage2D(GL_TEXTURE_2D, 1, format.sized, shape.width, shape.height);
    return ks_gl_check_created(context, texture);
}

ks_status ks_gl_create_buffer(ks_context *context, size_t bytes, ks_gl_object *buffer)
{
    const size_t most = context->gl->info.max_buffer_bytes;
    if (bytes > most)
        return ks_fail(context, KS_ERROR_LIMIT,
                       "the job needs a storage block of %zu MiB, but this GPU allows %zu: use the "
                       "cpu device",
                       bytes >> 20, most >> 20);
    KS_TRY(ks_memory_charge(context, bytes));
    *buffer = (ks_gl_object){.is_buffer = true, .bytes = bytes};
    glGenBuffers(1, &buffer->name);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, buffer->name);
    glBufferData(GL_SHADER_STORAGE_BUFFER, (GLsizeiptr)bytes, NULL, GL_DYNAMIC_COPY);
    return ks_gl_check_created(context, buffer);
}

void ks_gl_delete(ks_context *context, const ks_gl_object *object)
{
    if (object->is_buffer)
        glDeleteBuffers(1, &object->name);
    else
        glDeleteTextures(1, &object->name);
    ks_memory_refund(context, object->bytes);
}

void ks_gl_take_over(ks_context *context, ks_gl_object *texture)
{
    ks_barriers_distrust(&context->gl->barriers, &texture->history);
    if (!texture->foreign)
        return;
    glBindTexture(GL_TEXTURE_2D, texture->name);
    for (int i = 0; i < 2; i++)
        glGetTexParameteriv(GL_TEXTURE_2D, filter_names[i], &texture->filters[i]);
    set_filters(texture->name, nearest);
}

/* The caller may read it in any way. */
void ks_gl_hand_back(ks_context *context, ks_gl_object *texture)
{
    const ks_use uses[] = {{&texture->history, KS_VIA_SAMPLER},
                           {&texture->history, KS_VIA_IMAGE},
                           {&texture->history, KS_VIA_FRAMEBUFFER},
                           {&texture->history, KS_VIA_TEXTURE_TRANSFER}};
    ks_gl_synchronise(context, uses, KS_COUNT(uses));
    if (texture->foreign)
        set_filters(texture->name, texture->filters);
}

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

/* One row of the bound texture, or of the read framebuffer. Doubles go through floats. */
static void transfer_texture_row(const ks_image *image, ks_gl_format format, int y, bool upload)
{
    const ks_shape shape = image->shape;
    float staged[STAGED_PIXELS * KS_MAX_CHANNELS];
    const bool doubles = shape.type == KS_F64;
    const int piece = doubles ? STAGED_PIXELS : shape.width;
    for (int x = 0; x < shape.width; x += piece) {
        const int width = ks_min(piece, shape.width - x);
        const int converted = doubles ? width * shape.channels : 0;
        void *host = ks_image_crop(image, x, y, width, 1).data;
        void *pixels = doubles ? staged : host;
        if (upload) {
            for (int i = 0; i < converted; i++)
                staged[i] = (float)((const double *)host)[i];
            glTexSubImage2D(GL_TEXTURE_2D, 0, x, y, width, 1, format.layout, format.sample, pixels);
        } else {
            glReadPixels(x, y, width, 1, format.layout, format.sample, pixels);
            for (int i = 0; i < converted; i++)
                ((double *)host)[i] = staged[i];
        }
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
