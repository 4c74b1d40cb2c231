#include "viewer/compute/layer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const GLenum layouts[] = {GL_RED, GL_RG, GL_RGB, GL_RGBA};

static GLenum sample_type(ks_shape shape)
{
    return shape.type == KS_U8 ? GL_UNSIGNED_BYTE : GL_FLOAT;
}

void free_layer(layer *target)
{
    glDeleteTextures(1, &target->texture);
    ks_image_destroy(&target->host);
    *target = (layer){0};
}

ks_status shape_layer(invocation *call, layer *target, ks_shape shape)
{
    static const GLenum formats[2][4] = {{GL_R32F, GL_RG32F, GL_RGBA32F, GL_RGBA32F},
                                         {GL_R8, GL_RG8, GL_RGBA8, GL_RGBA8}};
    if (memcmp(&target->shape, &shape, sizeof shape) != 0) {
        free_layer(target);
        GLint largest;
        glGetIntegerv(GL_MAX_TEXTURE_SIZE, &largest);
        if (shape.width > largest || shape.height > largest)
            return fail(call, KS_ERROR_LIMIT, "cannot show %dx%d: this GPU's textures end at %d",
                        shape.width, shape.height, largest);
        glGenTextures(1, &target->texture);
        glBindTexture(GL_TEXTURE_2D, target->texture);
        glTexStorage2D(GL_TEXTURE_2D, 1, formats[shape.type == KS_U8][shape.channels - 1],
                       shape.width, shape.height);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
        if (glGetError() != GL_NO_ERROR)
            return fail(call, KS_ERROR_MEMORY, "the GPU has no room to show %dx%d", shape.width,
                        shape.height);
        target->shape = shape;
    }
    target->present = true;
    return KS_OK;
}

static void send_pixels(const layer *target, const ks_image *image)
{
    const ks_shape shape = image->shape;
    const ptrdiff_t pixel = (ptrdiff_t)ks_type_size(shape.type) * shape.channels;
    const bool at_once = image->stride > 0 && image->stride % pixel == 0;
    const int rows = at_once ? shape.height : 1;
    glBindTexture(GL_TEXTURE_2D, target->texture);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, at_once ? (GLint)(image->stride / pixel) : 0);
    for (int y = 0; y < shape.height; y += rows)
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, y, shape.width, rows, layouts[shape.channels - 1],
                        sample_type(shape), ks_image_row(image, y));
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
}

static void blank_masked(const ks_image *floats, const ks_image *masked)
{
    const int channels = floats->shape.channels;
    for (int y = 0; y < floats->shape.height; y++) {
        float *row = ks_image_row(floats, y);
        for (int i = 0; i < floats->shape.width * channels; i++)
            if (!masked->mask[y * masked->mask_stride + i / channels])
                row[i] = NAN;
    }
}

ks_status upload_layer(invocation *call, layer *target, const ks_image *image)
{
    const ks_type type = image->shape.type;
    KS_TRY(shape_layer(call, target, image->shape));
    if (type == KS_U8 || (type == KS_F32 && !image->mask)) {
        send_pixels(target, image);
        return KS_OK;
    }
    ks_image floats;
    KS_TRY(ks_image_create(call->context, ks_shape_retyped(image->shape, KS_F32), &floats));
    const ks_status status = ks_image_convert(call->context, image, &floats);
    if (status == KS_OK && image->mask)
        blank_masked(&floats, image);
    if (status == KS_OK)
        send_pixels(target, &floats);
    ks_image_destroy(&floats);
    return status;
}

ks_status read_layer(invocation *call, const layer *source, ks_type type, ks_image *image)
{
    const ks_shape shape = source->shape;
    ks_image texels = {0};
    *image = texels;
    if (!source->host.data) {
        KS_TRY(ks_image_create(
            call->context, ks_shape_retyped(shape, shape.type == KS_U8 ? KS_U8 : KS_F32), &texels));
        glBindTexture(GL_TEXTURE_2D, source->texture);
        glPixelStorei(GL_PACK_ALIGNMENT, 1);
        glGetTexImage(GL_TEXTURE_2D, 0, layouts[shape.channels - 1], sample_type(shape),
                      texels.data);
    }
    ks_status status = ks_image_create(call->context, ks_shape_retyped(shape, type), image);
    if (status == KS_OK)
        status = ks_image_convert(call->context, texels.data ? &texels : &source->host, image);
    ks_image_destroy(&texels);
    return status;
}

void read_layer_pixel(ks_context *context, const layer *source, int x, int y, float value[4])
{
    if (source->host.data) {
        const ks_image pixel = ks_image_crop(&source->host, x, y, 1, 1);
        const ks_image floats = ks_image_wrap(value, ks_shape_retyped(pixel.shape, KS_F32));
        ks_image_convert(context, &pixel, &floats);
        return;
    }
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    glFramebufferTexture(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, source->texture, 0);
    glReadPixels(x, y, 1, 1, GL_RGBA, GL_FLOAT, value);
    glDeleteFramebuffers(1, &framebuffer);
    for (int channel = 0; channel < 4; channel++)
        value[channel] *= texel_gain(source);
}

ks_status fit_scale(invocation *call, layer *target, bool is_picture)
{
    const ks_type type = target->shape.type;
    target->opaque = type == KS_U8 ? UINT8_MAX : type == KS_U16 ? UINT16_MAX : 0;
    target->low = 0;
    target->high = UINT8_MAX;
    if (is_picture && type == KS_U8)
        return KS_OK;
    ks_image floats;
    const ks_status status = read_layer(call, target, KS_F32, &floats);
    if (status == KS_OK)
        find_bulk(&floats, 0.002, &target->low, &target->high);
    ks_image_destroy(&floats);
    return status;
}
