#include "graph/transfer.h"

#include "core/image.h"
#include "core/numbers.h"

#include <string.h>

enum {
    /* A chunk takes much longer to copy than to submit, and stays in the processor's cache. */
    LARGEST_CHUNK = 2 << 20,
    SMALLEST_CHUNK = 4096,
    CHUNKS_IN_A_BUDGET = 128,
    SHORT_RING = 3,
    /* One thread copies at a fraction of the bus's rate; a few keep up with it. */
    MOST_COPIERS = 4,
    BYTES_FOR_A_COPIER = 256 << 10,
};

typedef struct slot {
    ks_block *staging;
    ks_gl_command *packer; /* if the transfer takes a shader */
} slot;

struct ks_transfer {
    ks_context *context;
    ks_transfer_plan plan;
    ks_shape chunk; /* the largest, as it is staged: whole rows, or a part of one */
    int chunk_count, slot_count;
    slot slots[];
};

const char *ks_transfer_shader(const ks_context *context, ks_shape shape, bool is_buffer,
                               bool upload)
{
    if (is_buffer || (shape.channels != 3 && !ks_gl_only_computes(context)))
        return NULL;
    return upload ? "transfer/unpack.comp" : "transfer/pack.comp";
}

static ks_shape chunk_for(const ks_context *context, const ks_transfer_plan *plan)
{
    const size_t share = context->options.max_memory / CHUNKS_IN_A_BUDGET;
    const int bytes = context->checks.short_pieces     ? SMALLEST_CHUNK
                      : share && share < LARGEST_CHUNK ? ks_max((int)share, SMALLEST_CHUNK)
                                                       : LARGEST_CHUNK;
    ks_shape chunk = plan->shape;
    if (chunk.type == KS_F64 && !plan->object->is_buffer)
        chunk.type = KS_F32;
    const int pixels = bytes / (chunk.channels * (int)ks_type_size(chunk.type));
    chunk.height = ks_min(ks_max(pixels / chunk.width, 1), chunk.height);
    chunk.width = ks_min(pixels, chunk.width);
    return chunk;
}

static ks_region part_of(const ks_transfer *transfer, int index)
{
    const ks_shape whole = transfer->plan.shape;
    const ks_shape chunk = transfer->chunk;
    const int across = ks_divide_up(whole.width, chunk.width);
    const int x = index % across * chunk.width;
    const int y = index / across * chunk.height;
    return (ks_region){x, y, ks_min(chunk.width, whole.width - x),
                       ks_min(chunk.height, whole.height - y)};
}

static ks_status compile_packer(const ks_transfer *transfer, slot *own)
{
    const ks_transfer_plan *plan = &transfer->plan;
    const ks_shape chunk = transfer->chunk;
    const ks_step step = {
        .name = "transfer",
        .compute =
            ks_transfer_shader(transfer->context, chunk, plan->object->is_buffer, plan->upload),
        .bindings = {{"staging", .access = plan->upload ? KS_READ : KS_WRITE},
                     {"image", .access = plan->upload ? KS_WRITE : KS_READ}},
        .defines = {{"CHANNELS", chunk.channels},
                    {"BITS", 8 * (int)ks_type_size(chunk.type)},
                    {"REAL", ks_type_is_float(chunk.type)},
                    {"SIGNED", ks_type_lowest(chunk.type) < 0}},
        .uniforms = {KS_UNIFORM("part", 0, 0, 0, 0)},
        .group = {256},
        .invocations = {plan->upload ? chunk.width * chunk.height
                                     : ks_divide_up((int)ks_shape_bytes(chunk), 4)},
    };
    ks_gl_object *const objects[KS_MAX_BINDINGS] = {&own->staging->gl, plan->object};
    return step.compute ? ks_gl_compile(transfer->context, &step, objects, &own->packer) : KS_OK;
}

ks_status ks_transfer_create(ks_context *context, const void *owner, const ks_transfer_plan *plan,
                             ks_transfer **created)
{
    const ks_shape chunk = chunk_for(context, plan);
    const int chunks = ks_divide_up(plan->shape.width, chunk.width) *
                       ks_divide_up(plan->shape.height, chunk.height);
    const int slots = plan->in_turns ? 2 * chunks : ks_min(chunks, SHORT_RING);
    ks_transfer *transfer = *created =
        ks_alloc_zeroed(context, 1, sizeof *transfer + slots * sizeof(slot));
    if (!transfer)
        return KS_ERROR_MEMORY;
    *transfer = (ks_transfer){context, *plan, chunk, chunks, slots};
    const ks_request request = {plan->upload ? KS_GL_UPLOAD : KS_GL_DOWNLOAD,
                                .bytes = ks_round_up(ks_shape_bytes(chunk), KS_ALIGNMENT)};
    for (slot *each = transfer->slots; each < transfer->slots + slots; each++) {
        KS_TRY(ks_pool_take(context, owner, &request, &each->staging));
        KS_TRY(compile_packer(transfer, each));
    }
    return KS_OK;
}

void ks_transfer_destroy(ks_transfer *transfer)
{
    for (int i = 0; transfer && i < transfer->slot_count; i++) {
        if (transfer->slots[i].staging)
            ks_pool_release(transfer->slots[i].staging);
        ks_gl_release(transfer->slots[i].packer);
    }
    ks_free(transfer);
}

/* Between rows of one type, or of float64 and float32. */
static void copy_row(const ks_image *source, const ks_image *target, int y)
{
    const void *from = ks_image_row(source, y);
    void *to = ks_image_row(target, y);
    const int samples = source->shape.width * source->shape.channels;
    if (source->shape.type == target->shape.type)
        memcpy(to, from, ks_shape_row_bytes(source->shape));
    else if (source->shape.type == KS_F64)
        for (int i = 0; i < samples; i++)
            ((float *)to)[i] = (float)((const double *)from)[i];
    else
        for (int i = 0; i < samples; i++)
            ((double *)to)[i] = ((const float *)from)[i];
}

static int copiers_for(const ks_context *context, ks_shape shape)
{
    const int worthwhile = (int)(ks_shape_bytes(shape) / BYTES_FOR_A_COPIER);
    return ks_max(ks_min(ks_min(worthwhile, MOST_COPIERS), ks_context_threads(context)), 1);
}

static void copy_pixels(const ks_context *context, const ks_image *source, const ks_image *target)
{
#pragma omp parallel for num_threads(copiers_for(context, source->shape))
    for (int y = 0; y < source->shape.height; y++)
        copy_row(source, target, y);
}

static slot *slot_of(ks_transfer *transfer, int turn, int index)
{
    return &transfer->slots[(turn * transfer->chunk_count + index) % transfer->slot_count];
}

static void copy_on_host(ks_transfer *transfer, int turn, int index, const ks_image *image)
{
    const bool upload = transfer->plan.upload;
    const ks_region part = part_of(transfer, index);
    ks_gl_object *staging = &slot_of(transfer, turn, index)->staging->gl;
    const ks_image own = ks_image_crop(image, part.x, part.y, part.width, part.height);
    const ks_image staged =
        ks_image_wrap(ks_gl_map(transfer->context, staging, upload),
                      ks_shape_as(own.shape, own.shape.channels, transfer->chunk.type));
    if (!staged.data)
        return;
    copy_pixels(transfer->context, upload ? &own : &staged, upload ? &staged : &own);
    ks_gl_unmap(transfer->context, staging);
}

static void move_on_gpu(ks_transfer *transfer, int turn, int index)
{
    const ks_transfer_plan *plan = &transfer->plan;
    const ks_region part = part_of(transfer, index);
    const slot *own = slot_of(transfer, turn, index);
    if (own->packer) {
        ks_gl_set_uniform(own->packer,
                          &(ks_uniform)KS_UNIFORM("part", part.x, part.y, part.width, part.height));
        ks_gl_execute(transfer->context, own->packer);
    } else {
        ks_gl_move(transfer->context, &own->staging->gl, plan->object, plan->shape, part,
                   plan->upload);
    }
    ks_gl_submit(transfer->context, &own->staging->gl, own->packer && !plan->upload);
}

void ks_transfer_upload(ks_transfer *transfer, int turn, const ks_image *image)
{
    for (int i = 0; i < transfer->chunk_count; i++) {
        copy_on_host(transfer, turn, i, image);
        move_on_gpu(transfer, turn, i);
    }
}

void ks_transfer_start_download(ks_transfer *transfer, int turn)
{
    for (int i = 0; i < ks_min(transfer->chunk_count, transfer->slot_count); i++)
        move_on_gpu(transfer, turn, i);
}

void ks_transfer_finish_download(ks_transfer *transfer, int turn, const ks_image *image)
{
    for (int i = 0; i < transfer->chunk_count; i++) {
        copy_on_host(transfer, turn, i, image);
        if (i + transfer->slot_count < transfer->chunk_count)
            move_on_gpu(transfer, turn, i + transfer->slot_count);
    }
}

ks_status ks_transfer_once(ks_context *context, ks_gl_object *object, const ks_image *image,
                           bool upload)
{
    KS_TRY(ks_gl_enter(context));
    const ks_transfer_plan plan = {object, image->shape, upload};
    ks_transfer *transfer;
    const ks_status status = ks_transfer_create(context, &plan, &plan, &transfer);
    if (status == KS_OK && upload) {
        ks_transfer_upload(transfer, 0, image);
    } else if (status == KS_OK) {
        ks_transfer_start_download(transfer, 0);
        ks_transfer_finish_download(transfer, 0, image);
    }
    ks_transfer_destroy(transfer);
    ks_pool_disown(context, &plan);
    return ks_gl_leave(context, status);
}
