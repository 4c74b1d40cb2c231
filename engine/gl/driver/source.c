/* The text that the driver compiles: the version, a step's defines, the prelude, and the shader
 * with its #includes spliced in, each once. */
#include "core/text.h"
#include "gl/driver/driver.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_INCLUDES = 32
};

typedef struct assembly {
    ks_context *context;
    bool edited;
    ks_status status;
    char *text;
    size_t length;
    uint64_t included[MAX_INCLUDES]; /* hashes of names */
    int include_count;
} assembly;

static void append(assembly *source, const char *text, size_t length)
{
    if (source->status != KS_OK)
        return;
    char *grown = ks_grow(source->context, source->text, source->length + length + 1, 1);
    if (!grown) {
        source->status = KS_ERROR_MEMORY;
        return;
    }
    memcpy(grown + source->length, text, length);
    source->length += length;
    grown[source->length] = '\0';
    source->text = grown;
}

#define APPEND_LINE(source, ...)                     \
    do {                                             \
        char line_[256];                             \
        ks_format(line_, sizeof line_, __VA_ARGS__); \
        append(source, line_, strlen(line_));        \
        append(source, "\n", 1);                     \
    } while (0)

/* The ends of an integer type's range that a float can hold; 0 and 0 for a float type. */
static void define_range(assembly *source, const char *name, ks_type type)
{
    const double lowest = ks_type_is_float(type) ? 0 : ks_type_lowest(type);
    const double highest = ks_type_is_float(type) ? 0 : ks_type_highest(type);
    const float rounded = (float)highest;
    APPEND_LINE(source, "#define %s_LOWEST (%.1f)", name, lowest);
    APPEND_LINE(source, "#define %s_HIGHEST %.1f", name,
                rounded > highest ? nextafterf(rounded, 0) : rounded);
}

static void define_meaning(assembly *source, const char *name, ks_shape shape)
{
    APPEND_LINE(source, "#define %s_COLOUR %d", name, ks_shape_is_colour(shape));
    APPEND_LINE(source, "#define %s_BANDS %d", name, ks_shape_bands(shape));
    APPEND_LINE(source, "#define %s_MEASURED (%d)", name, ks_shape_measured(shape));
}

static void define_binding(assembly *source, const ks_binding *binding, const ks_gl_object *object,
                           int unit)
{
    const char *name = binding->name;
    APPEND_LINE(source, "#define %s_BOUND 1", name);
    APPEND_LINE(source, "#define %s_BINDING %d", name, unit);
    if (object->is_buffer)
        return;
    const ks_gl_format format = ks_gl_format_of(object->shape, object->normalised);
    APPEND_LINE(source, "#define %s_CHANNELS %d", name, object->shape.channels);
    APPEND_LINE(source, "#define %s_FORMAT %s", name, format.qualifier);
    APPEND_LINE(source, "#define %s_SAMPLER %ssampler2D", name, format.prefix);
    APPEND_LINE(source, "#define %s_IMAGE %simage2D", name, format.prefix);
    APPEND_LINE(source, "#define %s_TEXEL %svec4", name, format.prefix);
    if (object->normalised) {
        const int bits = 8 * (int)ks_type_size(object->shape.type);
        APPEND_LINE(source, "#define %s_DECODE(texel) decode_unorm%d(texel)", name, bits);
        APPEND_LINE(source, "#define %s_ENCODE(texel) encode_unorm%d(texel)", name, bits);
    } else {
        APPEND_LINE(source, "#define %s_DECODE(texel) (texel)", name);
        APPEND_LINE(source, "#define %s_ENCODE(texel) %svec4(texel)", name, format.prefix);
    }
    define_range(source, name, object->shape.type);
    define_meaning(source, name, binding->resource.shape);
}

/* The file's text, or NULL if it has been included already or does not exist. */
static const char *claim(assembly *source, const char *name, size_t length, char **to_free)
{
    const uint64_t hash = ks_hash(KS_HASH_SEED, name, length);
    for (int i = 0; i < source->include_count; i++)
        if (source->included[i] == hash)
            return NULL;
    const ks_shader_file *file = ks_shader_files;
    while (file->name && (strncmp(file->name, name, length) != 0 || file->name[length]))
        file++;
    if ((!file->name && !source->edited) || source->include_count == MAX_INCLUDES) {
        source->status = ks_fail(source->context, KS_ERROR_DEVICE, "cannot include the shader %.*s",
                                 (int)length, name);
        return NULL;
    }
    source->included[source->include_count++] = hash;
    if (source->edited && source->status == KS_OK)
        source->status = ks_gl_read_edited(source->context, name, length, to_free);
    return source->edited ? *to_free : file->text;
}

/* A driver's messages give a file's number, which the comment here explains. */
static void splice(assembly *source, const char *name, size_t name_length)
{
    char *to_free = NULL;
    const char *text = claim(source, name, name_length, &to_free);
    if (!text)
        return;
    static const char directive[] = "#include \"";
    const int number = source->include_count;
    APPEND_LINE(source, "// file %d: %.*s\n#line 1 %d", number, (int)name_length, name, number);
    int line_number = 1;
    for (const char *line = text; *line; line_number++) {
        const size_t length = strcspn(line, "\n");
        if (strncmp(line, directive, strlen(directive)) == 0) {
            const char *included = line + strlen(directive);
            splice(source, included, strcspn(included, "\"\n"));
            APPEND_LINE(source, "#line %d %d", line_number + 1, number);
        } else {
            append(source, line, length);
            append(source, "\n", 1);
        }
        line += length + (line[length] != '\0');
    }
    ks_free(to_free);
}

ks_status ks_gl_shader_source(ks_context *context, const char *file, const ks_step *step,
                              ks_gl_object *const objects[], const int units[], bool edited,
                              char **text)
{
    assembly source = {context, edited};
    APPEND_LINE(&source, "#version 430 core");
    for (int axis = 0; step->compute && axis < 3; axis++)
        APPEND_LINE(&source, "#define GROUP_%c %d", "XYZ"[axis], ks_step_extent(step->group, axis));
    APPEND_LINE(&source, "#define SUBGROUP_SIZE %d", context->gl->features.subgroup_size);
    for (int i = 0; i < KS_MAX_DEFINES; i++)
        if (step->defines[i].name)
            APPEND_LINE(&source, "#define %s %d", step->defines[i].name, step->defines[i].value);
    for (int i = 0; i < KS_MAX_BINDINGS; i++)
        if (objects[i])
            define_binding(&source, &step->bindings[i], objects[i], units[i]);

    static const char prelude[] = "common/prelude.glsl";
    splice(&source, prelude, strlen(prelude));
    if (step->text) {
        APPEND_LINE(&source, "#line 1 0");
        append(&source, step->text, strlen(step->text));
    } else {
        splice(&source, file, strlen(file));
    }
    if (source.status != KS_OK) {
        ks_free(source.text);
        return source.status;
    }
    *text = source.text;
    return KS_OK;
}
