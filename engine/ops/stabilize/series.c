#include "ops/stabilize/series.h"

#include "io/stack/stack.h"

enum {
    LONGEST_PREVIEW = 10000 /* frames, all of which a video has to decode */
};

static void find_frame_axis(ks_series *series)
{
    const ks_stack_shape shape = series->stack->shape;
    const bool are_pages = shape.planar && !shape.meaning.measured && !ks_stack_is_colour(shape);
    if (shape.times == 1 && shape.slices > 1)
        series->axis = KS_FRAMES_ARE_SLICES;
    else if (shape.times == 1 && are_pages)
        series->axis = KS_FRAMES_ARE_BANDS;
}

ks_status ks_series_open(ks_stack *stack, ks_stack *reference, const ks_stabilize_options *options,
                         ks_series *series)
{
    series->stack = stack;
    find_frame_axis(series);
    KS_TRY(ks_stack_measured(stack, series->axis == KS_FRAMES_ARE_TIMES, &series->measured));
    ks_stabilize_options live = *options;
    if (!ks_reference_parse(options->reference).keys_only)
        live.reference = NULL;
    KS_TRY(ks_stabilizer_create(stack->context, &live, &series->stabilizer));
    return reference ? ks_stabilizer_read_reference(series->stabilizer, reference) : KS_OK;
}

void ks_series_close(ks_series *series)
{
    ks_stabilizer_destroy(series->stabilizer);
    ks_stack_close(series->measured, KS_OK);
    ks_track_release(&series->track);
}

int ks_series_frame_starting(const ks_series *series, ks_part part)
{
    if (series->axis == KS_FRAMES_ARE_BANDS)
        return part.band;
    const int slices = series->axis == KS_FRAMES_ARE_TIMES ? series->stack->shape.slices : 1;
    return part.band == 0 && part.plane % slices == 0 ? part.plane / slices : -1;
}

static void take_revisions(ks_series *series)
{
    ks_track *track = &series->track;
    const ks_registration *motions;
    const int first = track->end - ks_stabilizer_revisions(series->stabilizer, &motions);
    for (int frame = ks_max(first, track->first); frame < track->end; frame++)
        ks_track_at(track, frame)->motion = motions[frame - first];
}

ks_status ks_series_finish(ks_series *series)
{
    KS_TRY(ks_stabilizer_finish(series->stabilizer));
    take_revisions(series);
    return KS_OK;
}

ks_status ks_series_borrow(const ks_series *series, int index, ks_image *frame)
{
    const bool are_bands = series->axis == KS_FRAMES_ARE_BANDS;
    ks_stack *stack = are_bands ? series->stack : series->measured;
    bool exists;
    *frame = (ks_image){0};
    KS_TRY(ks_stack_seek(stack, are_bands ? 0 : index, &exists));
    if (!exists || (are_bands && index >= stack->shape.bands))
        return KS_OK;
    return ks_stack_borrow(
        stack, are_bands ? ks_stack_group(stack, 0, index) : ks_stack_group(stack, index, 0),
        frame);
}

ks_status ks_series_measure(ks_series *series, int oldest)
{
    ks_image frame;
    KS_TRY(ks_series_borrow(series, series->track.end, &frame));
    series->has_ended = !frame.data;
    if (series->has_ended)
        return ks_series_finish(series);
    ks_track_entry entry = {.width = frame.shape.width, .height = frame.shape.height};
    KS_TRY(ks_stabilizer_add(series->stabilizer, &frame, &entry.motion));
    KS_TRY(ks_track_append(series->stack->context, &series->track, entry, oldest));
    take_revisions(series);
    return KS_OK;
}

/* A video may end sooner than it said, and seeking in it costs more than reading on. */
static ks_status read_on_to(const ks_series *series, int *index, int wanted, ks_image *frame)
{
    do {
        *index = series->stack->shape.times ? wanted : *index + 1;
        KS_TRY(ks_series_borrow(series, *index, frame));
    } while (frame->data && *index < wanted);
    return KS_OK;
}

ks_status ks_series_preview(ks_series *series, int end)
{
    const int count = ks_stabilizer_previews_wanted(series->stabilizer);
    const int latest = series->track.end - 1;
    const int span = ks_min(end - 1 - latest, LONGEST_PREVIEW);
    if (series->has_previewed || count == 0 || span <= count)
        return KS_OK;
    series->has_previewed = true;
    bool wants_more = true;
    for (int i = 1, index = latest; i <= count && wants_more; i++) {
        const int ahead = span * i / count;
        ks_image frame;
        const ks_status status = read_on_to(series, &index, latest + ahead, &frame);
        if (ks_series_is_damage(status) || (status == KS_OK && !frame.data))
            break;
        KS_TRY(status);
        KS_TRY(ks_progress(series->stack->context, "making a template", (double)i / count));
        KS_TRY(ks_stabilizer_preview(series->stabilizer, &frame, ahead, &wants_more));
    }
    return wants_more ? ks_series_finish(series) : KS_OK;
}
