#include "viewer/compute/layer.h"
#include "cli/frame.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BYTES = 1 << 30,     /* of a layer; a larger plane is thinned out */
    FRUGAL_BYTES = 64 << 20, /* the same under --max-memory */
    STRIP_ROWS = 64,         /* in which a plane is read that the budget cannot hold */
};

void free_layer(layer *target)
{
    glDeleteTextures(1, &target->texture);
    ks_image_destroy(&target->samples);
    free(target->bands);
    *target = (layer){0};
}

static int count_sheets(const layer *source)
{
    return has_one_sheet(source) ? 1 : source->shape.bands;
}

static ks_type stored_type(ks_stack_shape shape)
{
    return shape.type == KS_U8 && !shape.masked ? KS_U8 : KS_F32;
}

static int choose_step(ks_stack_shape shape, double most_bytes)
{
    GLint largest;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &largest);
    const double pixel = (double)shape.bands * (double)ks_type_size(stored_type(shape));
    return (int)ceil(fmax(fmax(shape.width, shape.height) / largest,
                          sqrt(pixel * shape.width * shape.height / most_bytes)));
}

static ks_status allocate(invocation *call, layer *target)
{
    static const GLenum formats[2][4] = {{GL_R32F, GL_RG32F, GL_RGBA32F, GL_RGBA32F},
                                         {GL_R8, GL_RG8, GL_RGBA8, GL_RGBA8}};
    const ks_stack_shape shape = target->shape;
    if (shape.bands > MAX_BANDS)
        return fail(call, KS_ERROR_LIMIT, "cannot show %d bands: the limit is %d", shape.bands,
                    MAX_BANDS);
    target->step = choose_step(shape, call->state->settings.max_memory ? FRUGAL_BYTES : MAX_BYTES);
    const ks_shape sheets = {(shape.width + target->step - 1) / target->step,
                             sheet_height(target) * count_sheets(target),
                             shape.bands / count_sheets(target), stored_type(shape)};
    target->bands = calloc(shape.bands, sizeof *target->bands);
    if (!target->bands || ks_image_create(call->context, sheets, &target->samples) != KS_OK)
        return fail(call, KS_ERROR_MEMORY, "there is no memory to show %dx%d", shape.width,
                    shape.height);
    glGenTextures(1, &target->texture);
    glBindTexture(GL_TEXTURE_2D_ARRAY, target->texture);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, formats[sheets.type == KS_U8][sheets.channels - 1],
                   sheets.width, sheet_height(target), count_sheets(target));
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    return glGetError() == GL_NO_ERROR
               ? KS_OK
               : fail(call, KS_ERROR_MEMORY, "the GPU has no room to show %dx%d", shape.width,
                      shape.height);
}

/* Makes the layer present, with this shape and undefined content. */
static ks_status shape_layer(invocation *call, layer *target, ks_stack_shape shape)
{
    const ks_stack_shape held = target->shape;
    const bool fits = target->texture && held.width == shape.width && held.height == shape.height &&
                      held.bands == shape.bands && stored_type(held) == stored_type(shape);
    if (!fits)
        free_layer(target);
    target->shape = shape;
    target->files = 0;
    const ks_status status = fits ? KS_OK : allocate(call, target);
    if (status != KS_OK)
        free_layer(target);
    target->present = status == KS_OK;
    return status;
}

static ks_status convert(invocation *call, const ks_image *image, ks_image target)
{
    target.shape = ks_shape_retyped(image->shape, target.shape.type);
    if (target.data != image->data)
        KS_TRY(ks_image_convert(call->context, image, &target));
    const int channels = target.shape.channels;
    for (int y = 0; image->mask && target.shape.type == KS_F32 && y < target.shape.height; y++) {
        const uint8_t *valid = image->mask + y * image->mask_stride;
        float *row = ks_image_row(&target, y);
        for (int x = 0; x < target.shape.width; x++)
            for (int channel = 0; !valid[x] && channel < channels; channel++)
                row[x * channels + channel] = NAN;
    }
    return KS_OK;
}

/* `x` and `y` count the pixels that are kept. */
static void *find_sample(const layer *source, int x, int y, int band_index)
{
    const ks_shape sheets = source->samples.shape;
    const int sheet = band_index / sheets.channels;
    return (char *)ks_image_row(&source->samples, sheet * sheet_height(source) + y) +
           ((size_t)x * sheets.channels + band_index % sheets.channels) * ks_type_size(sheets.type);
}

/* Zeroed, unless the part is an image within the layer. */
static ks_image find_part(const layer *target, ks_part part)
{
    const ks_region area = part.area;
    if (target->step > 1 || part.bands != target->samples.shape.channels)
        return (ks_image){0};
    return ks_image_crop(&target->samples, area.x, part.band * sheet_height(target) + area.y,
                         area.width, area.height);
}

static void scatter_row(const layer *target, ks_part part, int y, const ks_image *row)
{
    const int step = target->step;
    const int first = (part.area.x + step - 1) / step;
    const int spacing = target->samples.shape.channels;
    for (int i = 0; i < part.bands; i++) {
        void *kept = find_sample(target, first, y / step, part.band + i);
        for (int x = first * step - part.area.x, to = 0; x < part.area.width;
             x += step, to += spacing) {
            if (row->shape.type == KS_U8)
                ((uint8_t *)kept)[to] = ((const uint8_t *)row->data)[x * part.bands + i];
            else
                ((float *)kept)[to] = ((const float *)row->data)[x * part.bands + i];
        }
    }
}

static ks_status store_part(invocation *call, const layer *target, ks_part part,
                            const ks_image *image)
{
    const ks_region area = part.area;
    ks_image row = find_part(target, part);
    if (row.data)
        return convert(call, image, row);
    KS_TRY(ks_image_create(
        call->context, (ks_shape){area.width, 1, part.bands, target->samples.shape.type}, &row));
    ks_status status = KS_OK;
    for (int y = area.y; status == KS_OK && y < area.y + area.height; y++) {
        if (y % target->step)
            continue;
        const ks_image given = ks_image_crop(image, 0, y - area.y, area.width, 1);
        status = convert(call, &given, row);
        scatter_row(target, part, y, &row);
    }
    ks_image_destroy(&row);
    return status;
}

void upload_layer(const layer *target)
{
    static const GLenum layouts[] = {GL_RED, GL_RG, GL_RGB, GL_RGBA};
    const ks_shape sheets = target->samples.shape;
    glBindTexture(GL_TEXTURE_2D_ARRAY, target->texture);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, 0, 0, sheets.width, sheet_height(target),
                    count_sheets(target), layouts[sheets.channels - 1],
                    sheets.type == KS_U8 ? GL_UNSIGNED_BYTE : GL_FLOAT, target->samples.data);
}

ks_status fill_layer(invocation *call, layer *target, const ks_image *image)
{
    const ks_shape shape = image->shape;
    KS_TRY(shape_layer(call, target, ks_stack_shape_of(shape, image->mask != NULL)));
    KS_TRY(store_part(call, target,
                      (ks_part){0, 0, shape.channels, {0, 0, shape.width, shape.height}}, image));
    upload_layer(target);
    return KS_OK;
}

ks_status read_plane(invocation *call, layer *target, ks_stack *source, int number)
{
    KS_TRY(shape_layer(call, target, source->shape));
    const int height = source->shape.height;
    for (ks_part part = {0}; part.band + part.bands < source->shape.bands;) {
        part = ks_stack_group(source, number, part.band + part.bands);
        const int rows = ks_stack_can_hold(source, part) ? height : STRIP_ROWS;
        for (; part.area.y < height; part.area.y += rows) {
            ks_image strip;
            part.area.height = rows < height - part.area.y ? rows : height - part.area.y;
            KS_TRY(ks_stack_borrow(source, part, &strip));
            KS_TRY(store_part(call, target, part, &strip));
        }
    }
    upload_layer(target);
    return KS_OK;
}

typedef struct layer_sink {
    invocation *call;
    layer *const *target;
} layer_sink;

/* A result that needs no converting is computed in the layer itself. */
static ks_status lend_part(ks_stack *sink, ks_part part, ks_image *view)
{
    const layer_sink *state = sink->state;
    KS_TRY(shape_layer(state->call, *state->target, sink->shape));
    if (!sink->shape.masked && sink->shape.type == stored_type(sink->shape))
        *view = find_part(*state->target, part);
    return KS_OK;
}

static ks_status write_part(ks_stack *sink, ks_part part, const ks_image *image)
{
    const layer_sink *state = sink->state;
    KS_TRY(shape_layer(state->call, *state->target, sink->shape));
    return store_part(state->call, *state->target, part, image);
}

ks_status open_layer_sink(invocation *call, ks_context *engine, layer *const *target,
                          ks_stack **sink)
{
    static const ks_stack_methods methods = {.lend = lend_part, .write = write_part};
    KS_TRY(ks_stack_make(engine, &methods, sizeof(layer_sink), sink));
    *(layer_sink *)(*sink)->state = (layer_sink){call, target};
    return KS_OK;
}

float sample_at(const layer *source, int x, int y, int band_index)
{
    if (x >= source->shape.width || y >= source->shape.height || band_index >= source->shape.bands)
        return NAN;
    const void *sample = find_sample(source, x / source->step, y / source->step, band_index);
    return source->samples.shape.type == KS_U8 ? *(const uint8_t *)sample : *(const float *)sample;
}
