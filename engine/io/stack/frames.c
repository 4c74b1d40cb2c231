/* Stacks that are made of whole frames: a stream to read, and a stream or a function to write to.
 */
#include "io/stack/frames.h"
#include "io/frame_sink.h"
#include "io/frame_source.h"
#include "io/stack/memory.h"
#include "io/stack/pages.h"

typedef struct reading {
    ks_image frame;
    int plane; /* of the frame; -1 before the first */
    int first; /* the index in the source of plane 0 */
    bool owns_source;
} reading;

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    reading *state = stack->state;
    ks_frame_source *source = stack->frames;
    if (plane != state->plane) {
        if (plane != state->plane + 1)
            KS_TRY(ks_frame_source_visit(source, state->first + plane));
        state->plane = plane;
        KS_TRY(ks_frame_source_next(source, &state->frame));
    }
    *exists = state->frame.data != NULL;
    if (*exists) {
        const int times = stack->shape.times;
        stack->shape = ks_stack_shape_of(state->frame.shape, state->frame.mask != NULL);
        stack->shape.times = times;
        if (stack->tags && !stack->tags->metadata.axes_declared)
            ks_tags_show_axes(stack->tags, ks_plain_axes(times, state->frame.shape));
    }
    return KS_OK;
}

static ks_status lend_frame(ks_stack *stack, ks_part part, ks_image *view)
{
    const ks_samples samples = ks_samples_of(&((reading *)stack->state)->frame);
    *view = ks_samples_lend(&samples, stack->shape, part);
    return KS_OK;
}

static ks_status read_frame(ks_stack *stack, ks_part part, const ks_image *target)
{
    const ks_samples samples = ks_samples_of(&((reading *)stack->state)->frame);
    ks_samples_read(&samples, stack->shape, part, target);
    return KS_OK;
}

static ks_status close_source(ks_stack *stack, ks_status status)
{
    reading *state = stack->state;
    ks_image_destroy(&state->frame);
    if (state->owns_source)
        ks_frame_source_close(stack->frames);
    return status;
}

/* A source that is under way starts at the frame that it gives next. */
ks_status ks_stack_of_frames(ks_context *context, ks_frame_source *source, ks_stack **stack)
{
    static const ks_stack_methods methods = {
        .seek = seek, .lend = lend_frame, .read = read_frame, .close = close_source};
    KS_TRY(ks_stack_make(context, &methods, sizeof(reading), stack));
    *(reading *)(*stack)->state = (reading){.plane = -1, .first = source->given};
    source->start = source->given;
    (*stack)->shape.slices = 1;
    (*stack)->shape.times = source->count ? source->count - source->given : 0;
    (*stack)->frames = source;
    (*stack)->path = ks_frame_source_path(source);
    (*stack)->note = source->reader.note;
    return KS_OK;
}

/* Those of the first file stand for all. */
static ks_status read_tags(ks_stack *stack)
{
    ks_frame_source *source = stack->frames;
    ks_tags *tags = ks_stack_new_tags(stack);
    if (!tags)
        return KS_ERROR_MEMORY;
    stack->note = tags->note;
    tags->metadata = (ks_metadata){"video", .series = 1, .levels = 1};
    if (source->video.decoder)
        return KS_OK;
    if (source->reader.decoder)
        return ks_relay_report(source->relay, ks_tags_read(&source->reader, tags));
    const ks_origin first = ks_origin_of(source->path);
    return ks_tags_load(stack->context, &first, tags);
}

ks_status ks_stack_adopt_frames(ks_context *context, ks_frame_source *source, ks_stack **stack)
{
    const ks_status status = ks_stack_of_frames(context, source, stack);
    if (status != KS_OK) {
        ks_frame_source_close(source);
        return status;
    }
    ((reading *)(*stack)->state)->owns_source = true;
    return ks_stack_keep(stack, read_tags(*stack));
}

typedef struct writing {
    ks_frame_sink *sink; /* or else `receive` */
    ks_plane_receiver *receive;
    void *user;
    ks_lineage lineage;
    ks_buffer buffer;
} writing;

static ks_status begin(ks_stack *stack, ks_stack_shape *shape, const ks_lineage *lineage)
{
    writing *state = stack->state;
    state->lineage = *lineage;
    if (state->sink && lineage->has_gaps)
        shape->masked = false;
    return KS_OK;
}

/* The whole area of the part's bands. */
static ks_status find_frame(ks_stack *stack, ks_part *part, ks_image *frame)
{
    writing *state = stack->state;
    part->area = (ks_region){0, 0, stack->shape.width, stack->shape.height};
    const ks_shape shape = ks_part_shape(stack, *part);
    return state->sink
               ? ks_frame_sink_buffer(state->sink, shape, stack->shape.masked, frame)
               : ks_buffer_view(stack->context, &state->buffer, shape, stack->shape.masked, frame);
}

static ks_status lend_area(ks_stack *stack, ks_part part, ks_image *view)
{
    const ks_region area = part.area;
    KS_TRY(find_frame(stack, &part, view));
    *view = ks_image_region(view, area);
    return KS_OK;
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    const bool whole = ks_regions_equal(largest.area, ks_stack_group(stack, 0, 0).area);
    return whole ? KS_OK : find_frame(stack, &largest, &(ks_image){0});
}

static ks_status write_area(ks_stack *stack, ks_part part, const ks_image *source)
{
    writing *state = stack->state;
    const ks_region area = part.area;
    const bool last = ks_part_ends_area(stack, part);
    ks_image frame = *source;
    if (!last || area.x || area.y) {
        KS_TRY(find_frame(stack, &part, &frame));
        const ks_image target = ks_image_region(&frame, area);
        ks_image_transfer(source, &target);
    }
    if (!last)
        return KS_OK;
    return state->sink ? ks_frame_sink_write(state->sink, &frame)
                       : state->receive(state->user, stack, &state->lineage, part, &frame);
}

static ks_status close_sink(ks_stack *stack, ks_status status)
{
    writing *state = stack->state;
    ks_buffer_release(&state->buffer);
    return status;
}

static const ks_stack_methods sink_methods = {.begin = begin,
                                              .prepare = prepare,
                                              .lend = lend_area,
                                              .write = write_area,
                                              .close = close_sink};

static ks_status make_sink(ks_context *context, writing state, ks_stack **stack)
{
    KS_TRY(ks_stack_make(context, &sink_methods, sizeof state, stack));
    *(writing *)(*stack)->state = state;
    return KS_OK;
}

ks_status ks_stack_into_frames(ks_context *context, ks_frame_sink *sink, ks_stack **stack)
{
    return make_sink(context, (writing){sink}, stack);
}

ks_status ks_stack_gather(ks_context *context, ks_plane_receiver *receive, void *user,
                          ks_stack **stack)
{
    return make_sink(context, (writing){.receive = receive, .user = user}, stack);
}

void ks_stack_skip_decoding(ks_stack *source, const ks_stack *sink)
{
    const ks_frame_sink *frames =
        sink->methods == &sink_methods ? ((writing *)sink->state)->sink : ks_pages_sink(sink);
    if (source->frames && frames && ks_frame_sink_can_copy(frames, source->frames))
        ks_frame_source_skip_decoding(source->frames);
}
