/* A part whose rows are packed is lent where it lies. Any other is copied sample by sample. */
#include "io/stack/memory.h"
#include "io/samples.h"

#include <stdlib.h>
#include <string.h>

ks_samples ks_samples_of(const ks_image *image)
{
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(image->shape.type);
    return (ks_samples){image->data,
                        {0, 0, size, image->stride, size * image->shape.channels},
                        image->mask,
                        {0, 0, 0, image->mask_stride, 1}};
}

static ptrdiff_t offset_of(const ptrdiff_t strides[KS_AXES], ks_stack_shape shape, ks_part part)
{
    return part.plane / shape.slices * strides[KS_AXIS_T] +
           part.plane % shape.slices * strides[KS_AXIS_Z] + part.band * strides[KS_AXIS_C] +
           part.area.y * strides[KS_AXIS_Y] + part.area.x * strides[KS_AXIS_X];
}

static bool has_rows(const ptrdiff_t strides[KS_AXES], ks_part part, ptrdiff_t pixel_bytes,
                     ptrdiff_t band_bytes)
{
    return (part.bands == 1 || strides[KS_AXIS_C] == band_bytes) &&
           strides[KS_AXIS_X] == pixel_bytes &&
           (part.area.height == 1 || labs(strides[KS_AXIS_Y]) >= pixel_bytes * part.area.width);
}

ks_image ks_samples_lend(const ks_samples *samples, ks_stack_shape shape, ks_part part)
{
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(shape.type);
    if (!has_rows(samples->strides, part, size * part.bands, size) ||
        (samples->mask && !has_rows(samples->mask_strides, part, 1, 0)))
        return (ks_image){0};
    return (ks_image){
        {part.area.width, part.area.height, part.bands, shape.type},
        (char *)samples->data + offset_of(samples->strides, shape, part),
        samples->strides[KS_AXIS_Y],
        samples->mask ? samples->mask + offset_of(samples->mask_strides, shape, part) : NULL,
        samples->mask_strides[KS_AXIS_Y],
    };
}

/* One row of one band of the part. */
static ks_part line_of(ks_part part, int y, int channel)
{
    part.area.y += y;
    part.band += channel;
    return part;
}

/* A pixel is missing if any of its samples is. */
void ks_samples_read(const ks_samples *samples, ks_stack_shape shape, ks_part part,
                     const ks_image *target)
{
    const size_t size = ks_type_size(shape.type);
    const int width = part.area.width;
    for (int y = 0; y < part.area.height; y++) {
        uint8_t *valid = target->mask ? target->mask + y * target->mask_stride : NULL;
        if (valid)
            memset(valid, UINT8_MAX, width);
        for (int channel = 0; channel < part.bands; channel++) {
            const ks_part line = line_of(part, y, channel);
            ks_copy_strided((char *)samples->data + offset_of(samples->strides, shape, line),
                            samples->strides[KS_AXIS_X],
                            (char *)ks_image_row(target, y) + channel * size,
                            (ptrdiff_t)size * part.bands, width, size);
            if (!valid || !samples->mask)
                continue;
            const uint8_t *given = samples->mask + offset_of(samples->mask_strides, shape, line);
            for (int x = 0; x < width; x++)
                valid[x] = given[x * samples->mask_strides[KS_AXIS_X]] ? valid[x] : 0;
        }
    }
}

static void write_samples(const ks_samples *samples, ks_stack_shape shape, ks_part part,
                          const ks_image *source)
{
    const size_t size = ks_type_size(shape.type);
    const uint8_t valid = UINT8_MAX;
    for (int y = 0; y < part.area.height; y++) {
        const uint8_t *mask = source->mask ? source->mask + y * source->mask_stride : &valid;
        for (int channel = 0; channel < part.bands; channel++) {
            const ks_part line = line_of(part, y, channel);
            ks_copy_strided((char *)ks_image_row(source, y) + channel * size,
                            (ptrdiff_t)size * part.bands,
                            (char *)samples->data + offset_of(samples->strides, shape, line),
                            samples->strides[KS_AXIS_X], part.area.width, size);
            if (samples->mask)
                ks_copy_strided((const char *)mask, source->mask != NULL,
                                (char *)samples->mask +
                                    offset_of(samples->mask_strides, shape, line),
                                samples->mask_strides[KS_AXIS_X], part.area.width, 1);
        }
    }
}

static ks_status begin(ks_stack *stack, ks_stack_shape *shape, const ks_lineage *lineage)
{
    (void)lineage;
    const ks_stack_shape own = stack->shape;
    const ks_shape given = {own.width, own.height, own.bands, own.type};
    const ks_shape needed = {shape->width, shape->height, shape->bands, shape->type};
    if (!ks_shape_equal(given, needed))
        return ks_fail(stack->context, KS_ERROR_ARGUMENT, "the result is %s, but must be %s",
                       ks_shape_describe(given).text, ks_shape_describe(needed).text);
    if (shape->times && shape->times * shape->slices != ks_stack_planes(stack))
        return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                       "the result has %d planes, but must have %d", ks_stack_planes(stack),
                       shape->times * shape->slices);
    shape->slices = own.slices;
    shape->times = own.times;
    shape->masked = own.masked;
    return KS_OK;
}

static ks_status lend(ks_stack *stack, ks_part part, ks_image *view)
{
    *view = ks_samples_lend(stack->state, stack->shape, part);
    return KS_OK;
}

static ks_status read_part(ks_stack *stack, ks_part part, const ks_image *target)
{
    ks_samples_read(stack->state, stack->shape, part, target);
    return KS_OK;
}

static ks_status write_part(ks_stack *stack, ks_part part, const ks_image *source)
{
    const ks_image view = ks_samples_lend(stack->state, stack->shape, part);
    if (view.data)
        ks_image_transfer(source, &view);
    else
        write_samples(stack->state, stack->shape, part, source);
    return KS_OK;
}

ks_status ks_stack_wrap(ks_context *context, ks_stack_shape shape, const ks_samples *samples,
                        ks_stack **stack)
{
    static const ks_stack_methods methods = {
        .begin = begin, .lend = lend, .read = read_part, .write = write_part};
    *stack = NULL;
    KS_TRY(ks_stack_shape_check(context, shape, "the array"));
    if (!samples->data || shape.times == 0)
        return ks_fail(context, KS_ERROR_ARGUMENT, "the array is empty");
    KS_TRY(ks_stack_make(context, &methods, sizeof *samples, stack));
    *(ks_samples *)(*stack)->state = *samples;
    (*stack)->shape = shape;
    (*stack)->shape.masked = samples->mask != NULL;
    return KS_OK;
}

ks_status ks_stack_of_image(ks_context *context, const ks_image *image, const char *name,
                            ks_stack **stack)
{
    *stack = NULL;
    if (!image)
        return KS_OK;
    KS_TRY(ks_image_check(context, image, name));
    const ks_samples samples = ks_samples_of(image);
    return ks_stack_wrap(context, ks_stack_shape_of(image->shape, false), &samples, stack);
}
