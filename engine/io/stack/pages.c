/* A page that fits is written whole, by the thread behind. A larger one goes a row of tiles at a
 * time. Where the groups of bands are not the pages, the plane passes through a spool. */
#include "io/stack/pages.h"
#include "io/deflate.h"

#include <string.h>

enum {
    PAGE_SHARE =
        16, /* of the memory, a page that is gathered takes at most one part in this many */
    ENCODER_PIECE = 128 << 10, /* about what the encoders compress at a time */
    ENCODER_COPIES = 3,        /* of a batch of those: gathered, filtered and compressed */
};

static ks_shape page_shape(const ks_stack *stack)
{
    const ks_pages *state = stack->state;
    const ks_stack_shape shape = stack->shape;
    ks_shape page = {shape.width, shape.height, state->split ? 1 : shape.bands, shape.type};
    if (page.channels > KS_MAX_CHANNELS)
        page.meaning = ks_meaning_of(ks_stack_is_colour(shape), ks_stack_has_alpha(shape));
    else if (!state->split)
        page.meaning = (ks_meaning){shape.meaning.colour, shape.meaning.alpha};
    return page;
}

static bool can_gather(const ks_stack *stack)
{
    const ks_pages *state = stack->state;
    const ks_shape page = page_shape(stack);
    return state->sink->video.format ||
           (!state->streamed && page.channels <= KS_MAX_CHANNELS &&
            ks_shape_bytes(page) <= ks_memory_allowance(stack->context) / PAGE_SHARE);
}

static ks_status begin(ks_stack *stack, ks_stack_shape *shape, const ks_lineage *lineage)
{
    ks_pages *state = stack->state;
    ks_frame_sink *sink = state->sink;
    if (!state->started)
        KS_TRY(ks_pages_plan(stack, *shape, lineage));
    else if (shape->bands != stack->shape.bands && (state->split || shape->bands > KS_MAX_CHANNELS))
        return ks_fail(stack->context, KS_ERROR_UNSUPPORTED,
                       "%s cannot hold planes of both %d and %d bands", state->path,
                       stack->shape.bands, shape->bands);
    if (lineage->has_gaps && !ks_pages_mark_gaps(state, lineage))
        shape->masked = false;
    const ks_stack planned = {.shape = *shape};
    const int first = ks_stack_group(&planned, 0, 0).bands;
    const bool singly = first == 1 && !ks_stack_has_alpha(*shape);
    state->spooled = state->split ? !singly : first < shape->bands;
    if (!state->started)
        sink->following.keeps_nodata = state->spooled;
    return KS_OK;
}

static ks_status open_spool(ks_stack *stack)
{
    ks_pages *state = stack->state;
    const ks_stack_shape shape = stack->shape;
    const ks_stack_shape held = state->spool.shape;
    if (state->spool.rows.data && held.width == shape.width && held.height == shape.height &&
        held.bands == shape.bands && held.type == shape.type && held.masked == shape.masked)
        return KS_OK;
    const ks_metadata *metadata = &state->sink->tags.metadata;
    const bool has_nodata =
        strcmp(state->format.name, "TIFF") == 0 && ks_keeps_nodata(metadata, shape.type);
    ks_spool_close(&state->spool);
    state->spool =
        (ks_spool){stack->context, state->path, shape,
                   has_nodata || (state->format.holds_numbers && ks_type_is_float(shape.type)),
                   has_nodata ? metadata->nodata : NAN};
    return ks_spool_open(&state->spool);
}

static bool is_whole(const ks_stack *stack, ks_part part)
{
    return part.area.width == stack->shape.width && part.area.height == stack->shape.height;
}

/* Where the part is put together with those beside it: the page, or its row of tiles. */
static ks_status find_buffer(ks_stack *stack, ks_part part, ks_image *buffer)
{
    ks_pages *state = stack->state;
    const ks_shape page = page_shape(stack);
    if (is_whole(stack, part) || can_gather(stack))
        return ks_frame_sink_buffer(state->sink, page, stack->shape.masked, buffer);
    return ks_buffer_view(stack->context, &state->band,
                          ks_shape_resized(page, page.width, part.area.height), stack->shape.masked,
                          buffer);
}

static ks_image area_in(const ks_image *buffer, ks_part part)
{
    const int top = buffer->shape.height == part.area.height ? 0 : part.area.y;
    return ks_image_crop(buffer, part.area.x, top, part.area.width, part.area.height);
}

static ks_status lend(ks_stack *stack, ks_part part, ks_image *view)
{
    const ks_pages *state = stack->state;
    if (state->spooled)
        return KS_OK;
    KS_TRY(find_buffer(stack, part, view));
    *view = area_in(view, part);
    return KS_OK;
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    ks_pages *state = stack->state;
    const ks_shape page = page_shape(stack);
    ks_buffer_release(&state->band);
    if (!can_gather(stack) && !is_whole(stack, largest))
        KS_TRY(ks_frame_sink_release(state->sink));
    if (state->spooled)
        KS_TRY(open_spool(stack));
    if (state->spooled
            ? can_gather(stack)
            : !is_whole(stack, largest) && (can_gather(stack) || largest.area.width < page.width))
        KS_TRY(find_buffer(stack, largest, &(ks_image){0}));
    if (state->started || state->reservation || can_gather(stack))
        return KS_OK;
    const size_t row = ks_shape_row_bytes(page);
    const size_t batch =
        (row > ENCODER_PIECE ? row : ENCODER_PIECE) * ks_deflate_batch(stack->context);
    state->reservation = ks_alloc(stack->context, ENCODER_COPIES,
                                  batch < ks_shape_bytes(page) ? batch : ks_shape_bytes(page));
    return state->reservation ? KS_OK : KS_ERROR_MEMORY;
}

static void start(ks_pages *state)
{
    ks_free(state->reservation);
    state->reservation = NULL;
    state->started = true;
}

static ks_status drain_page(ks_stack *stack, int band)
{
    const ks_pages *state = stack->state;
    const ks_shape page = page_shape(stack);
    ks_image buffer;
    if (can_gather(stack)) {
        KS_TRY(ks_frame_sink_buffer(state->sink, page, stack->shape.masked, &buffer));
        KS_TRY(ks_spool_read(&state->spool, band, 0, &buffer));
        return ks_frame_sink_write(state->sink, &buffer);
    }
    for (int top = 0; top < page.height; top += buffer.shape.height) {
        const int rows = ks_min(state->spool.rows.shape.height, page.height - top);
        buffer = ks_spool_buffer(&state->spool, ks_shape_resized(page, page.width, rows));
        KS_TRY(ks_spool_read(&state->spool, band, top, &buffer));
        KS_TRY(ks_frame_sink_write_rows(state->sink, &buffer, top, page.height));
    }
    return KS_OK;
}

static ks_status spool_part(ks_stack *stack, ks_part part, const ks_image *source)
{
    ks_pages *state = stack->state;
    KS_TRY(open_spool(stack));
    KS_TRY(ks_spool_write(&state->spool, part, source));
    if (!ks_part_ends_area(stack, part) || part.band + part.bands < stack->shape.bands)
        return KS_OK;
    start(state);
    for (int band = 0; band < stack->shape.bands; band += page_shape(stack).channels)
        KS_TRY(drain_page(stack, band));
    return KS_OK;
}

/* Anything else would end up at the wrong place in the file. */
static ks_status check_turn(ks_stack *stack, ks_part part)
{
    ks_pages *state = stack->state;
    const ks_part next = state->next;
    const ks_region area = part.area;
    if (part.plane != next.plane || part.band != next.band || area.x != next.area.x ||
        area.y != next.area.y || (area.x > 0 && area.height != next.area.height) ||
        part.bands != ks_stack_group(stack, part.plane, part.band).bands)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                       "%s takes its parts in order, and the next is the group from band %d of "
                       "plane %d at (%d, %d)",
                       state->path, next.band, next.plane, next.area.x, next.area.y);
    if (area.x + area.width < stack->shape.width)
        state->next.area = (ks_region){area.x + area.width, area.y, 0, area.height};
    else if (!ks_part_ends_area(stack, part))
        state->next.area = (ks_region){0, area.y + area.height};
    else if (part.band + part.bands < stack->shape.bands)
        state->next = (ks_part){part.plane, part.band + part.bands};
    else
        state->next = (ks_part){part.plane + 1};
    return KS_OK;
}

static ks_status write_part(ks_stack *stack, ks_part part, const ks_image *source)
{
    ks_pages *state = stack->state;
    KS_TRY(check_turn(stack, part));
    if (state->spooled)
        return spool_part(stack, part, source);
    start(state);
    const bool gathers = can_gather(stack);
    ks_image rows = *source;
    rows.shape.meaning = page_shape(stack).meaning;
    if ((gathers ? !is_whole(stack, part) : part.area.width < stack->shape.width) ||
        (stack->shape.masked && !source->mask)) {
        KS_TRY(find_buffer(stack, part, &rows));
        const ks_image area = area_in(&rows, part);
        ks_image_transfer(source, &area);
    }
    if (gathers)
        return ks_part_ends_area(stack, part) ? ks_frame_sink_write(state->sink, &rows) : KS_OK;
    if (part.area.x + part.area.width < stack->shape.width)
        return KS_OK;
    return ks_frame_sink_write_rows(state->sink, &rows, part.area.y, stack->shape.height);
}

static ks_status close_pages(ks_stack *stack, ks_status status)
{
    ks_pages *state = stack->state;
    const ks_part next = state->next;
    if (status == KS_OK && (next.band || next.area.x || next.area.y))
        status = ks_fail(stack->context, KS_ERROR_ARGUMENT, "%s: plane %d was not completed",
                         state->path, next.plane);
    ks_spool_close(&state->spool);
    ks_buffer_release(&state->band);
    ks_free(state->reservation);
    return ks_frame_sink_close(state->sink, status);
}

static const ks_stack_methods methods = {
    .begin = begin, .prepare = prepare, .lend = lend, .write = write_part, .close = close_pages};

ks_frame_sink *ks_pages_sink(const ks_stack *stack)
{
    return stack->methods == &methods ? ((ks_pages *)stack->state)->sink : NULL;
}

void ks_pages_as_pyramid(ks_stack *stack)
{
    ks_pages *state = stack->state;
    state->streamed = state->sink->writer && ks_names_ome(state->path);
    if (state->streamed)
        state->sink->writer->may_tile = true;
}

/* One page has nothing to overlap with. */
static ks_status open_pages(ks_stack *stack, const char *path, ks_frame_rate rate, bool behind)
{
    ks_pages *state = stack->state;
    const ks_stack *source = state->source;
    const bool is_still = source && ks_stack_planes(source) == 1 && !source->shape.planar;
    KS_TRY(ks_frame_sink_format(stack->context, path, &state->format));
    KS_TRY(ks_keep_path(stack->context, path, state->path));
    KS_TRY(ks_frame_sink_create(stack->context, path, source ? source->frames : NULL,
                                behind && !is_still, &state->sink));
    ks_frame_sink_set_rate(state->sink, rate);
    stack->path = state->path;
    return KS_OK;
}

ks_status ks_stack_create(ks_context *context, const char *path, const ks_stack *source,
                          ks_frame_rate rate, bool behind, ks_stack **stack)
{
    KS_TRY(ks_stack_make(context, &methods, sizeof(ks_pages), stack));
    ((ks_pages *)(*stack)->state)->source = ks_stack_root(source);
    return ks_stack_keep(stack, open_pages(*stack, path, rate, behind));
}
