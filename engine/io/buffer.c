#include "io/buffer.h"

#include "core/image.h"
#include "core/memory.h"
#include "core/numbers.h"

ks_status ks_buffer_reserve(ks_context *context, ks_buffer *buffer, size_t size)
{
    if (size <= buffer->size)
        return KS_OK;
    ks_buffer_release(buffer);
    buffer->bytes = ks_alloc(context, size, 1);
    buffer->size = buffer->bytes ? size : 0;
    return buffer->bytes ? KS_OK : KS_ERROR_MEMORY;
}

ks_status ks_buffer_view(ks_context *context, ks_buffer *buffer, ks_shape shape, bool masked,
                         ks_image *view)
{
    KS_TRY(ks_shape_check(context, shape, "a part of the image"));
    const size_t samples = ks_round_up(ks_shape_bytes(shape), KS_ALIGNMENT);
    const size_t size = samples + (masked ? (size_t)shape.width * shape.height : 0);
    KS_TRY(ks_buffer_reserve(context, buffer, size));
    *view = ks_image_wrap(buffer->bytes, shape);
    if (masked) {
        view->mask = (uint8_t *)buffer->bytes + samples;
        view->mask_stride = shape.width;
    }
    return KS_OK;
}

void ks_buffer_release(ks_buffer *buffer)
{
    ks_free(buffer->bytes);
    *buffer = (ks_buffer){0};
}
