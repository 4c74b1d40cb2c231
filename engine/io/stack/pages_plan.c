/* From a result's shape and lineage to its files: their tags, and which pages each holds. */
#include "io/stack/pages.h"

#include <string.h>

static bool is_of_source(const ks_pages *state, const ks_stack *stack)
{
    return stack && ks_stack_root(stack) == state->source;
}

/* Whether each of the result's times has a file of its own in the source. */
static bool comes_from_list(const ks_pages *state, ks_stack_shape shape)
{
    const ks_frame_source *frames = state->sink->source;
    return frames && (frames->paths || frames->numbers) && frames->count == shape.times &&
           state->source->shape.times == shape.times;
}

/* Gaps mean that the frames were moved onto one grid. */
static ks_status gather_tags(ks_stack *stack, ks_stack_shape shape, const ks_lineage *lineage)
{
    const ks_pages *state = stack->state;
    ks_frame_sink *sink = state->sink;
    const ks_tags *own = stack->tags;
    const ks_tag_sources sources = {ks_stack_tags(lineage->planes), ks_stack_tags(lineage->grid),
                                    ks_stack_tags(lineage->colours), ks_stack_tags(lineage->units)};
    ks_tags_release(&sink->tags);
    KS_TRY(ks_relay_report(sink->relay,
                           ks_tags_merge(sink->context,
                                         own ? (ks_tag_sources){own, own, own, own} : sources,
                                         &sink->tags)));
    if (!own)
        ks_tags_regrid(&sink->tags, lineage->corner, (double[]){1, 1});
    if (lineage->note)
        ks_note_copy(sink->tags.note, lineage->note);
    sink->tags.has_gaps = lineage->has_gaps;
    if (!own && comes_from_list(state, shape))
        sink->following = (ks_following){
            is_of_source(state, lineage->planes),
            is_of_source(state, lineage->grid) && !lineage->has_gaps,
            is_of_source(state, lineage->colours),
            is_of_source(state, lineage->units),
            .keeps_note = lineage->note != NULL,
            {lineage->corner[0], lineage->corner[1]},
        };
    return KS_OK;
}

static bool holds_any_bands(const ks_pages *state)
{
    return state->format.widest_type == KS_F64;
}

/* One file's pages become a file each. The files of a list stay files, where the format allows. */
static void plan_sequence(const ks_pages *state, ks_stack_shape shape, ks_plan *plan)
{
    ks_frame_sink *sink = state->sink;
    const ks_tags *tags = &sink->tags;
    const bool from_list = comes_from_list(state, shape);
    const bool were_pages = tags->pages > 1 && tags->page_bands < shape.bands &&
                            ks_axes_count(&tags->series.shown, "C") == shape.bands &&
                            !ks_stack_is_colour(shape);
    const bool too_many = shape.bands > KS_MAX_CHANNELS && !holds_any_bands(state);
    if (!from_list && (were_pages || too_many)) {
        plan->page_bands = 1;
        plan->separate = false;
    } else if (holds_any_bands(state)) {
        sink->file_pages = plan->bands / plan->page_bands * (from_list ? plan->slices : 1);
    }
}

ks_status ks_pages_plan(ks_stack *stack, ks_stack_shape shape, const ks_lineage *lineage)
{
    ks_pages *state = stack->state;
    ks_frame_sink *sink = state->sink;
    KS_TRY(gather_tags(stack, shape, lineage));
    ks_plan plan = ks_plan_stack(state->path, shape, &sink->tags);
    plan.copied = lineage->copied;
    if (sink->numbered)
        plan_sequence(state, shape, &plan);
    const int most = holds_any_bands(state) ? KS_MAX_PAGE_BANDS : KS_MAX_CHANNELS;
    if (plan.page_bands > most || (plan.separate && plan.bands > most))
        return ks_fail(stack->context, KS_ERROR_UNSUPPORTED,
                       "%s: %s cannot hold %d bands; write .tif or .npy", state->path,
                       state->format.name, shape.bands);
    sink->plan = plan;
    state->split = plan.page_bands < plan.bands;
    return ks_frame_sink_expect(sink, ks_plan_pages(&plan));
}

bool ks_pages_mark_gaps(const ks_pages *state, const ks_lineage *lineage)
{
    const ks_metadata *metadata = &state->sink->tags.metadata;
    const ks_stack *values = lineage->units ? lineage->units : lineage->colours;
    const bool is_tiff = strcmp(state->format.name, "TIFF") == 0;
    return !state->sink->video.format &&
           ((values && values->shape.masked) ||
            (is_tiff && (metadata->georeferenced || metadata->has_nodata)));
}
