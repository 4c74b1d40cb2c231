/* The texture format of each kind of image. Samples keep their type, so integers are integer
 * textures; three channels are padded to four, and float64 is held as float32. */
#include "gl/driver/driver.h"

#include <stdio.h>

typedef struct family {
    GLenum sized[3]; /* with 1, 2 and 4 channels */
    const char *suffix, *prefix;
    GLenum sample;
    size_t sample_bytes;
} family;

static const family families[] = {
    [KS_U8] = {{GL_R8UI, GL_RG8UI, GL_RGBA8UI}, "8ui", "u", GL_UNSIGNED_BYTE, 1},
    [KS_I8] = {{GL_R8I, GL_RG8I, GL_RGBA8I}, "8i", "i", GL_BYTE, 1},
    [KS_U16] = {{GL_R16UI, GL_RG16UI, GL_RGBA16UI}, "16ui", "u", GL_UNSIGNED_SHORT, 2},
    [KS_I16] = {{GL_R16I, GL_RG16I, GL_RGBA16I}, "16i", "i", GL_SHORT, 2},
    [KS_U32] = {{GL_R32UI, GL_RG32UI, GL_RGBA32UI}, "32ui", "u", GL_UNSIGNED_INT, 4},
    [KS_I32] = {{GL_R32I, GL_RG32I, GL_RGBA32I}, "32i", "i", GL_INT, 4},
    [KS_F32] = {{GL_R32F, GL_RG32F, GL_RGBA32F}, "32f", "", GL_FLOAT, 4},
};

static const family normalised_families[] = {
    [KS_U8] = {{GL_R8, GL_RG8, GL_RGBA8}, "8", "", GL_UNSIGNED_BYTE, 1},
    [KS_U16] = {{GL_R16, GL_RG16, GL_RGBA16}, "16", "", GL_UNSIGNED_SHORT, 2},
};

ks_gl_format ks_gl_format_of(ks_shape shape, bool normalised)
{
    static const GLenum real_layouts[] = {GL_RED, GL_RG, GL_RGB, GL_RGBA};
    static const GLenum integer_layouts[] = {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGB_INTEGER,
                                             GL_RGBA_INTEGER};
    const ks_type type = shape.type == KS_F64 ? KS_F32 : shape.type;
    const family *kind = normalised ? &normalised_families[type] : &families[type];
    const int held = shape.channels == 3 ? 4 : shape.channels;
    ks_gl_format format = {
        .sized = kind->sized[held / 2],
        .prefix = kind->prefix,
        .layout =
            *kind->prefix ? integer_layouts[shape.channels - 1] : real_layouts[shape.channels - 1],
        .sample = kind->sample,
        .texel_bytes = held * kind->sample_bytes,
    };
    snprintf(format.qualifier, sizeof format.qualifier, "%.*s%s", held, "rgba", kind->suffix);
    return format;
}

static bool identify(const family table[], int count, GLenum sized, ks_shape *shape)
{
    for (int type = 0; type < count; type++) {
        for (int i = 0; i < 3; i++) {
            if (table[type].sized[i] == sized) {
                shape->type = type;
                shape->channels = 1 << i;
                return true;
            }
        }
    }
    return false;
}

ks_status ks_gl_describe_texture(ks_context *context, unsigned name, ks_gl_object *texture)
{
    const bool exists = glIsTexture(name);
    if (exists)
        glBindTexture(GL_TEXTURE_2D, name);
    if (!exists || glGetError() != GL_NO_ERROR)
        return ks_fail(context, KS_ERROR_ARGUMENT, "%u is not the name of a GL_TEXTURE_2D", name);

    *texture = (ks_gl_object){.name = name, .foreign = true};
    GLint sized;
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &texture->shape.width);
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &texture->shape.height);
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_INTERNAL_FORMAT, &sized);
    texture->normalised =
        identify(normalised_families, KS_COUNT(normalised_families), sized, &texture->shape);
    if (texture->normalised || identify(families, KS_COUNT(families), sized, &texture->shape))
        return KS_OK;
    return ks_fail(context, KS_ERROR_UNSUPPORTED,
                   "texture %u has the format 0x%x; use a sized one with 1, 2 or 4 channels, such "
                   "as GL_RGBA8 or GL_R32F",
                   name, sized);
}
