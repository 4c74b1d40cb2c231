/* Reads a part of a stack of files: from the thread that decodes ahead, or else by areas. */
#include "io/stack/files.h"

enum {
    FRAME_SHARE = 16, /* of the memory, a page that is read ahead takes one part in this many */
    SCAN_BYTES = 1 << 20,
};

/* The page's index among the frames, or -1 if they cannot give it. */
static int frame_of(const ks_stack *stack, const ks_page_part *part)
{
    const ks_files *state = stack->state;
    const ks_frame_source *source = stack->frames;
    const ks_reader *reader = part->reader;
    if (!source->relay || source->count == 1 || part->pages > 1 || reader->page.wide_integers ||
        part->bands != reader->page.shape.channels || reader->page.masked != stack->shape.masked ||
        ks_shape_bytes(reader->page.shape) > ks_memory_allowance(stack->context) / FRAME_SHARE)
        return -1;
    if (state->list_axis)
        return reader->pages == 1 ? part->place.file : -1;
    return part->place.file == 0 ? part->place.page : -1;
}

/* The thread is not turned aside for a page out of order, only for a new run of them. */
static bool comes_ahead(const ks_stack *stack, int index)
{
    const ks_files *state = stack->state;
    return index >= 0 && (index == state->frame_index || index == state->last_index + 1);
}

ks_status ks_files_lend(ks_stack *stack, ks_part part, ks_image *view)
{
    ks_files *state = stack->state;
    ks_page_part found;
    if (part.plane / stack->shape.slices != state->plane / stack->shape.slices)
        return KS_OK;
    KS_TRY(ks_files_find(stack, part, &found));
    const int index = frame_of(stack, &found);
    if (!comes_ahead(stack, index))
        return KS_OK;
    if (index != state->frame_index) {
        const bool is_next = index == stack->frames->given && state->frame_index != KS_FRAME_LOST;
        state->frame_index = KS_FRAME_LOST;
        if (!is_next)
            KS_TRY(ks_frame_source_seek(stack->frames, index));
        KS_TRY(ks_frame_source_next(stack->frames, &state->frame));
        if (!ks_shape_equal(state->frame.shape, state->page))
            return ks_reader_fail(found.reader, KS_ERROR_IO, "it has changed while being read");
        state->frame_index = state->last_index = index;
    }
    *view = ks_image_region(&state->frame, part.area);
    return KS_OK;
}

static ks_status take_scratch(ks_stack *stack, const ks_page_part *part, ks_image *scratch)
{
    const ks_shape shape = {part->area.width, part->area.height, part->bands, part->type};
    return ks_buffer_view(stack->context, &((ks_files *)stack->state)->scratch, shape, false,
                          scratch);
}

ks_status ks_files_prepare(ks_stack *stack, ks_part largest)
{
    ks_files *state = stack->state;
    ks_page_part found;
    KS_TRY(ks_stack_seek(stack, largest.plane, &(bool){false}));
    KS_TRY(ks_files_find(stack, largest, &found));
    ks_buffer_release(&state->scratch);
    ks_reader_release(found.reader);
    ks_free(state->reservation);
    state->reservation = NULL;
    if (comes_ahead(stack, frame_of(stack, &found))) {
        ks_cells_release(&state->cells);
        return KS_OK;
    }
    KS_TRY(ks_cells_prepare(&state->cells, &found));
    if (found.pages > 1)
        KS_TRY(take_scratch(stack, &found, &(ks_image){0}));
    state->reservation = ks_alloc(stack->context, found.reader->page.working_bytes + 1, 1);
    return state->reservation ? KS_OK : KS_ERROR_MEMORY;
}

ks_status ks_files_read(ks_stack *stack, ks_part part, const ks_image *target)
{
    ks_files *state = stack->state;
    ks_free(state->reservation);
    state->reservation = NULL;
    ks_copy_mask(&(ks_image){0}, target);
    for (ks_part rest = part; rest.bands > 0;) {
        ks_page_part found;
        KS_TRY(ks_files_find(stack, rest, &found));
        found.pages = ks_divide_up(part.bands, found.bands);
        ks_image image = *target;
        if (found.pages > 1)
            KS_TRY(take_scratch(stack, &found, &image));
        image.mask = target->mask;
        image.mask_stride = target->mask_stride;
        KS_TRY(ks_cells_read(&state->cells, &found, &image));
        if (found.pages > 1)
            ks_copy_bands(&image, 0, target, rest.band - part.band, found.bands);
        if (frame_of(stack, &found) >= 0)
            state->last_index = frame_of(stack, &found);
        if (stack->tags->series.file_count || (state->list_axis && state->list_axis != 'T'))
            ks_reader_release(found.reader);
        rest.band += found.bands;
        rest.bands -= found.bands;
    }
    if (target->mask && state->has_nodata)
        ks_mask_nodata(target, state->nodata);
    return KS_OK;
}

ks_status ks_files_narrow(ks_stack *stack, int first, int planes)
{
    ks_files *state = stack->state;
    const ks_stack_shape shape = stack->shape;
    const int rows = ks_max(SCAN_BYTES / (int)sizeof(double) / KS_MAX_CHANNELS / shape.width, 1);
    ks_buffer buffer = {0};
    ks_status status = KS_OK;
    bool fit = true;
    for (int plane = first; plane < first + planes && fit; plane++) {
        for (int band = 0; band < shape.bands && fit; band += KS_MAX_CHANNELS) {
            for (int y = 0; y < shape.height && fit; y += rows) {
                const ks_part part = {plane,
                                      band,
                                      ks_min(KS_MAX_CHANNELS, shape.bands - band),
                                      {0, y, shape.width, ks_min(rows, shape.height - y)}};
                const ks_shape size = {shape.width, part.area.height, part.bands, KS_F64};
                ks_image values;
                status = ks_buffer_view(stack->context, &buffer, size, false, &values);
                if (status == KS_OK)
                    status = ks_files_read(stack, part, &values);
                fit = status == KS_OK && ks_fits_int32(&values);
            }
        }
    }
    ks_buffer_release(&buffer);
    ks_buffer_release(&state->scratch);
    ks_cells_release(&state->cells);
    state->narrowed = fit;
    state->last_index = -1;
    return status;
}
