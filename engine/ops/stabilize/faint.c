#include "ops/stabilize/faint.h"

#include "core/image.h"
#include "core/numbers.h"
#include "cpu_ref/register/result.h"
#include "ops/stabilize/opening.h"

#include <kasane/extend.h>

#include <math.h>
#include <string.h>

#define STEEPEST_NOISY 5.0 /* see ks_spectra_slope(); interpolated noise has up to 3 */
#define FLATTEST_CLEAN 6.0
#define MOST_UNCERTAINTY 0.45 /* in pixels */
#define SUSPECT_MISFIT 0.3    /* in pixels: from then on, that of every frame is measured */
#define FURTHEST_PINNED 0.25  /* as a share of a side */

enum {
    LONGEST_LOSS = 8,     /* previewed frames in a row without a match */
    LEARNING_PERIOD = 16, /* frames */
    MISFIT_PERIOD = 12,
    /* The template holds one to two generations. One ends early if the view has moved on. */
    LONGEST_GENERATION = 128,
    SHORTEST_GENERATION = 8,
};

struct ks_faint {
    ks_opening opening;
    ks_faint_state state;
    ks_member latest, reference;
    ks_sighting origin;
    const ks_member *first; /* that the poses given out so far are from, or NULL */
    double features;        /* of the scene: a few blobs fit a richer model by chance */
    bool may_misfit;
    bool is_pinned; /* the opening is still in the template */
    int generation; /* frames added since the template last forgot some */
    double generation_start[2];
};

void ks_faint_destroy(ks_faint *faint)
{
    if (!faint)
        return;
    for (int i = 0; i < KS_OPENING; i++)
        ks_free(faint->opening.members[i].spectrum);
    ks_free(faint->latest.spectrum);
    ks_free(faint->reference.spectrum);
    ks_locator_release(&faint->opening.locator);
    ks_free(faint);
}

ks_faint_state ks_faint_state_of(const ks_faint *faint)
{
    ks_faint_state state = faint->state;
    state.established = faint->opening.established;
    state.is_clean = ks_spectra_slope(faint->opening.locator.spectra) > FLATTEST_CLEAN;
    state.pattern = ks_spectra_pattern_share(faint->opening.locator.spectra);
    return state;
}

static const ks_band *band_of(const ks_faint *faint)
{
    return ks_spectra_band(faint->opening.locator.spectra);
}

static ks_status make_room(const ks_faint *faint, ks_member *frame)
{
    if (!frame->spectrum)
        frame->spectrum = ks_alloc(faint->opening.context, band_of(faint)->count, sizeof(float[2]));
    return frame->spectrum ? KS_OK : KS_ERROR_MEMORY;
}

static ks_status take(ks_faint *faint, const ks_image *image, int time, ks_member *frame)
{
    frame->time = time;
    KS_TRY(make_room(faint, frame));
    return ks_spectra_take(faint->opening.locator.spectra, image, frame->spectrum);
}

/* Poses that have been given out bind the later ones, or the track would jump. */
static ks_status find_origin(ks_faint *faint)
{
    ks_opening *opening = &faint->opening;
    for (int i = 0; i < opening->count && opening->established && !faint->first; i++)
        if (ks_is_found(&opening->members[i].seen))
            faint->first = &opening->members[i];
    if (faint->first && ks_is_found(&faint->first->seen))
        faint->origin = faint->first->seen;
    if (!faint->reference.spectrum)
        return KS_OK;
    ks_sighting seen = faint->origin;
    const double reach = fmin(opening->max_shift / band_of(faint)->step, INFINITY);
    KS_TRY(ks_locate(&opening->locator, faint->reference.spectrum, reach, &seen));
    faint->state.referenced = ks_is_found(&seen);
    if (faint->state.referenced)
        faint->origin = seen;
    return KS_OK;
}

/* It costs more than the match, so only some frames get it until one shows a misfit. */
static ks_status check_model(ks_faint *faint, ks_member *frame, int number)
{
    ks_locator *locator = &faint->opening.locator;
    const bool is_due =
        faint->features >= KS_FEWEST_FEATURES && (faint->may_misfit || number % MISFIT_PERIOD == 0);
    if (!is_due || !ks_is_found(&frame->seen) || !frame->counts ||
        locator->template.sums.frames < 2)
        return KS_OK;
    KS_TRY(ks_locator_add(locator, frame->spectrum, &frame->seen, -1));
    KS_TRY(ks_measure_misfit(locator, frame->spectrum, &frame->seen));
    faint->may_misfit |= frame->seen.misfit * band_of(faint)->step > SUSPECT_MISFIT;
    return ks_locator_add(locator, frame->spectrum, &frame->seen, 1);
}

static ks_status conclude(ks_faint *faint)
{
    ks_opening *opening = &faint->opening;
    if (faint->state.concluded || opening->count < 2)
        return KS_OK;
    faint->state.concluded = faint->is_pinned = true;
    KS_TRY(ks_opening_perfect(opening));
    KS_TRY(ks_count_features(&opening->locator, opening->members->spectrum, &faint->features));
    const int stride = ks_divide_up(opening->count, 6);
    for (int i = opening->count - 1; i >= 0 && !faint->may_misfit; i -= stride)
        KS_TRY(check_model(faint, &opening->members[i], 0));
    for (int i = 0; i < opening->count && faint->may_misfit; i++)
        KS_TRY(check_model(faint, &opening->members[i], 0));
    for (int i = 0; i < faint->state.frames; i++)
        if (ks_is_found(&opening->members[i].seen))
            opening->last_found = opening->members[i];
    memcpy(faint->generation_start, opening->last_found.seen.shift, sizeof faint->generation_start);
    return find_origin(faint);
}

ks_status ks_faint_conclude(ks_faint *faint)
{
    faint->first = NULL;
    return conclude(faint);
}

static ks_status extend_opening(ks_faint *faint, const ks_image *image, int time)
{
    ks_opening *opening = &faint->opening;
    ks_member *frame = &opening->members[opening->count];
    KS_TRY(take(faint, image, time, frame));
    const int count = ++opening->count;
    if (count <= 4)
        ks_opening_learn(opening);
    KS_TRY(ks_opening_place(opening, frame));
    const bool has_dawned = !opening->established && ks_is_found(&frame->seen);
    if (count != 2 && count != 4 && count != 12 && !has_dawned)
        return KS_OK;
    KS_TRY(ks_opening_improve(opening));
    return find_origin(faint);
}

ks_status ks_faint_preview(ks_faint *faint, const ks_image *image, int ahead, bool *wants_more)
{
    ks_opening *opening = &faint->opening;
    KS_TRY(extend_opening(faint, image, faint->state.frames - 1 + ahead));
    const ks_member *found = &opening->last_found;
    const bool is_lost = opening->count > LONGEST_LOSS &&
                         found->time < opening->members[opening->count - LONGEST_LOSS].time;
    const bool has_left =
        ks_band_distance(band_of(faint), found->seen.shift, faint->origin.shift) > FURTHEST_PINNED;
    *wants_more = !opening->established || (!is_lost && !has_left);
    if (*wants_more)
        return KS_OK;
    faint->first = NULL;
    KS_TRY(ks_opening_shorten(opening, faint->state.frames));
    return find_origin(faint);
}

/* The opening stays while it is in view. That keeps errors from adding up, and only frames that lie
 * apart tell the scene from the pattern. */
static ks_status end_generation(ks_faint *faint, const double shift[2])
{
    if (faint->is_pinned)
        KS_TRY(ks_opening_add_all(&faint->opening, -1));
    ks_template_forget(&faint->opening.locator.template);
    faint->generation = 0;
    memcpy(faint->generation_start, shift, sizeof faint->generation_start);
    faint->is_pinned &=
        ks_band_distance(band_of(faint), shift, faint->origin.shift) <= FURTHEST_PINNED;
    return faint->is_pinned ? ks_opening_add_all(&faint->opening, 1) : KS_OK;
}

static const ks_member *member_at(const ks_opening *opening, int time)
{
    for (int i = 0; i < opening->count; i++)
        if (opening->members[i].time == time)
            return &opening->members[i];
    return NULL;
}

static ks_status follow(ks_faint *faint, const ks_image *image, int time)
{
    ks_member *frame = &faint->latest;
    if (member_at(&faint->opening, time))
        return KS_OK;
    KS_TRY(take(faint, image, time, frame));
    KS_TRY(ks_opening_place(&faint->opening, frame));
    if (!ks_is_found(&frame->seen))
        return KS_OK;
    KS_TRY(check_model(faint, frame, time));
    const bool moved_on = ks_band_distance(band_of(faint), frame->seen.shift,
                                           faint->generation_start) > FURTHEST_PINNED / 2;
    if (++faint->generation >= (moved_on ? SHORTEST_GENERATION : LONGEST_GENERATION))
        KS_TRY(end_generation(faint, frame->seen.shift));
    if (faint->generation % LEARNING_PERIOD == 0)
        ks_opening_learn(&faint->opening);
    return KS_OK;
}

ks_status ks_faint_add(ks_faint *faint, const ks_image *image)
{
    const int time = faint->state.frames++;
    if (faint->state.concluded)
        return follow(faint, image, time);
    KS_TRY(extend_opening(faint, image, time));
    return faint->opening.count == KS_OPENING ? conclude(faint) : KS_OK;
}

static ks_status begin(ks_faint *faint, const ks_image *frame, const ks_image *reference)
{
    ks_opening *opening = &faint->opening;
    KS_TRY(take(faint, frame, 0, opening->members));
    if (!(ks_spectra_slope(opening->locator.spectra) < STEEPEST_NOISY))
        return KS_OK;
    KS_TRY(ks_locator_start(opening->context, &opening->locator));
    faint->origin = opening->last_found.seen = KS_NO_SIGHTING;
    faint->state.frames = opening->count = 1;
    KS_TRY(ks_opening_place(opening, opening->members));
    if (!reference || !ks_shape_same_size(reference->shape, frame->shape))
        return KS_OK;
    KS_TRY(make_room(faint, &faint->reference));
    return ks_spectra_take_aside(opening->locator.spectra, reference, faint->reference.spectrum);
}

ks_status ks_faint_create(ks_context *context, const ks_stabilize_options *options,
                          const ks_image *frame, const ks_image *reference, ks_faint **created)
{
    *created = NULL;
    ks_faint *faint = ks_alloc_zeroed(context, 1, sizeof *faint);
    if (!faint)
        return KS_ERROR_MEMORY;
    ks_opening *opening = &faint->opening;
    opening->context = context;
    opening->max_shift = options->max_shift;
    opening->locator.model = options->model;
    ks_status status = ks_spectra_create(context, frame, &opening->locator.spectra);
    if (status == KS_OK && opening->locator.spectra)
        status = begin(faint, frame, reference);
    if (status == KS_OK && faint->state.frames)
        *created = faint;
    else
        ks_faint_destroy(faint);
    return status;
}

/* From the template to the frame, both in the frame's pixels. */
static ks_move pose_of(const ks_band *band, const ks_sighting *seen)
{
    const ks_move enlarge = {ks_mapping_scaled(band->step, (ks_xy){band->offset, band->offset})};
    const ks_move motion = ks_move_then(ks_move_shift(seen->shift[0], seen->shift[1]), seen->turn);
    return ks_move_then(ks_move_then(ks_move_inverse(enlarge), motion), enlarge);
}

bool ks_faint_result(const ks_faint *faint, int index, ks_move *pose, ks_registration *motion)
{
    const ks_band *band = band_of(faint);
    const ks_member *known = member_at(&faint->opening, index);
    const ks_sighting *seen = known ? &known->seen : &faint->latest.seen;
    const ks_sighting *origin = &faint->origin;
    *motion = (ks_registration){0};
    if (!faint->opening.established || !ks_is_found(seen))
        return false;
    const double lead = (1 - seen->runner_up) / (1 - KS_MOST_RUNNER_UP);
    const double margin = fmin(fmin(seen->significance / KS_LEAST_FOR_FRAME, lead),
                               MOST_UNCERTAINTY / (band->step * seen->uncertainty));
    motion->confidence = ks_confidence_of(margin);
    motion->correlation = seen->correlation;
    motion->ok = margin >= 1;
    *pose = KS_AT_REST;
    if (seen->shift[0] == origin->shift[0] && seen->shift[1] == origin->shift[1])
        return true;
    *pose = ks_move_then(ks_move_inverse(pose_of(band, origin)), pose_of(band, seen));
    motion->residual = band->step * hypot(seen->misfit, origin->misfit);
    motion->uncertainty =
        hypot(band->step * hypot(seen->uncertainty, origin->uncertainty), motion->residual);
    return true;
}
