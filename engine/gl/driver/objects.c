/* Textures and storage blocks: creating and deleting them, and borrowing a caller's. */
#include "gl/driver/driver.h"

/* llvmpipe, among others, addresses a texture with 32-bit offsets. */
#define MAX_TEXTURE_BYTES ((size_t)1 << 31)

/* A texture with the default filters is incomplete if it holds integers or lacks mipmaps. A GPU
 * then drops the stores to it and refuses to copy it, where llvmpipe does not. */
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
    glDeleteSync(object->fence);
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
