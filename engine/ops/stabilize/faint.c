#include "ops/stabilize/faint.h"

#include "core/image.h"
#include "core/numbers.h"
#include "cpu_ref/register/result.h"
#include "ops/stabilize/seed.h"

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
    ks_seed seed;
    ks_faint_state state;
    ks_member latest, reference;
    ks_location origin;
    const ks_member *first; /* that the poses given out so far are from, or NULL */
    double features;        /* of the scene: a few blobs fit a richer model by chance */
    bool may_misfit;
    bool is_pinned; /* the seed is still in the template */
    int generation; /* frames added since the template last forgot some */
    double generation_start[2];
};

void ks_faint_destroy(ks_faint *faint)
{
    if (!faint)
        return;
    for (int i = 0; i < KS_SEED_FRAMES; i++)
        ks_free(faint->seed.members[i].spectrum);
    ks_free(faint->latest.spectrum);
    ks_free(faint->reference.spectrum);
    ks_locator_release(&faint->seed.locator);
    ks_free(faint);
}

ks_faint_state ks_faint_state_of(const ks_faint *faint)
{
    ks_faint_state state = faint->state;
    state.established = faint->seed.established;
    state.is_clean = ks_spectra_slope(faint->seed.locator.spectra) > FLATTEST_CLEAN;
    state.pattern = ks_spectra_pattern_share(faint->seed.locator.spectra);
    return state;
}

static const ks_passband *band_of(const ks_faint *faint)
{
    return ks_spectra_band(faint->seed.locator.spectra);
}

static ks_status allocate_spectrum(const ks_faint *faint, ks_member *frame)
{
    if (!frame->spectrum)
        frame->spectrum = ks_alloc(faint->seed.context, band_of(faint)->count, sizeof(float[2]));
    return frame->spectrum ? KS_OK : KS_ERROR_MEMORY;
}

static ks_status take(ks_faint *faint, const ks_image *image, int time, ks_member *frame)
{
    frame->time = time;
    KS_TRY(allocate_spectrum(faint, frame));
    return ks_spectra_take(faint->seed.locator.spectra, image, frame->spectrum);
}

/* Poses that have been given out bind the later ones, or the track would jump. */
static ks_status find_origin(ks_faint *faint)
{
    ks_seed *seed = &faint->seed;
    for (int i = 0; i < seed->count && seed->established && !faint->first; i++)
        if (ks_is_found(&seed->members[i].seen))
            faint->first = &seed->members[i];
    if (faint->first && ks_is_found(&faint->first->seen))
        faint->origin = faint->first->seen;
    if (!faint->reference.spectrum)
        return KS_OK;
    ks_location seen = faint->origin;
    const double reach = fmin(seed->max_shift / band_of(faint)->step, INFINITY);
    KS_TRY(ks_locate(&seed->locator, faint->reference.spectrum, reach, &seen));
    faint->state.referenced = ks_is_found(&seen);
    if (faint->state.referenced)
        faint->origin = seen;
    return KS_OK;
}

/* It costs more than the match, so only some frames get it until one shows a misfit. */
static ks_status check_model(ks_faint *faint, ks_member *frame, int number)
{
    ks_locator *locator = &faint->seed.locator;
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
    ks_seed *seed = &faint->seed;
    if (faint->state.concluded || seed->count < 2)
        return KS_OK;
    faint->state.concluded = faint->is_pinned = true;
    KS_TRY(ks_seed_converge(seed));
    KS_TRY(ks_count_features(&seed->locator, seed->members->spectrum, &faint->features));
    const int stride = ks_divide_up(seed->count, 6);
    for (int i = seed->count - 1; i >= 0 && !faint->may_misfit; i -= stride)
        KS_TRY(check_model(faint, &seed->members[i], 0));
    for (int i = 0; i < seed->count && faint->may_misfit; i++)
        KS_TRY(check_model(faint, &seed->members[i], 0));
    for (int i = 0; i < faint->state.frames; i++)
        if (ks_is_found(&seed->members[i].seen))
            seed->last_found = seed->members[i];
    memcpy(faint->generation_start, seed->last_found.seen.shift, sizeof faint->generation_start);
    return find_origin(faint);
}

ks_status ks_faint_conclude(ks_faint *faint)
{
    faint->first = NULL;
    return conclude(faint);
}

static ks_status extend_seed(ks_faint *faint, const ks_image *image, int time)
{
    ks_seed *seed = &faint->seed;
    ks_member *frame = &seed->members[seed->count];
    KS_TRY(take(faint, image, time, frame));
    const int count = ++seed->count;
    if (count <= 4)
        ks_seed_learn(seed);
    KS_TRY(ks_seed_place(seed, frame));
    const bool is_first_match = !seed->established && ks_is_found(&frame->seen);
    if (count != 2 && count != 4 && count != 12 && !is_first_match)
        return KS_OK;
    KS_TRY(ks_seed_improve(seed));
    return find_origin(faint);
}

ks_status ks_faint_preview(ks_faint *faint, const ks_image *image, int ahead, bool *wants_more)
{
    ks_seed *seed = &faint->seed;
    KS_TRY(extend_seed(faint, image, faint->state.frames - 1 + ahead));
    const ks_member *found = &seed->last_found;
    const bool is_lost =
        seed->count > LONGEST_LOSS && found->time < seed->members[seed->count - LONGEST_LOSS].time;
    const bool has_left =
        ks_band_distance(band_of(faint), found->seen.shift, faint->origin.shift) > FURTHEST_PINNED;
    *wants_more = !seed->established || (!is_lost && !has_left);
    if (*wants_more)
        return KS_OK;
    faint->first = NULL;
    KS_TRY(ks_seed_shorten(seed, faint->state.frames));
    return find_origin(faint);
}

/* The seed stays while it is in view. That keeps errors from adding up, and only frames that lie
 * apart tell the scene from the pattern. */
static ks_status end_generation(ks_faint *faint, const double shift[2])
{
    if (faint->is_pinned)
        KS_TRY(ks_seed_add_all(&faint->seed, -1));
    ks_template_forget(&faint->seed.locator.template);
    faint->generation = 0;
    memcpy(faint->generation_start, shift, sizeof faint->generation_start);
    faint->is_pinned &=
        ks_band_distance(band_of(faint), shift, faint->origin.shift) <= FURTHEST_PINNED;
    return faint->is_pinned ? ks_seed_add_all(&faint->seed, 1) : KS_OK;
}

static const ks_member *member_at(const ks_seed *seed, int time)
{
    for (int i = 0; i < seed->count; i++)
        if (seed->members[i].time == time)
            return &seed->members[i];
    return NULL;
}

static ks_status follow(ks_faint *faint, const ks_image *image, int time)
{
    ks_member *frame = &faint->latest;
    if (member_at(&faint->seed, time))
        return KS_OK;
    KS_TRY(take(faint, image, time, frame));
    KS_TRY(ks_seed_place(&faint->seed, frame));
    if (!ks_is_found(&frame->seen))
        return KS_OK;
    KS_TRY(check_model(faint, frame, time));
    const bool moved_on = ks_band_distance(band_of(faint), frame->seen.shift,
                                           faint->generation_start) > FURTHEST_PINNED / 2;
    if (++faint->generation >= (moved_on ? SHORTEST_GENERATION : LONGEST_GENERATION))
        KS_TRY(end_generation(faint, frame->seen.shift));
    if (faint->generation % LEARNING_PERIOD == 0)
        ks_seed_learn(&faint->seed);
    return KS_OK;
}

ks_status ks_faint_add(ks_faint *faint, const ks_image *image)
{
    const int time = faint->state.frames++;
    if (faint->state.concluded)
        return follow(faint, image, time);
    KS_TRY(extend_seed(faint, image, time));
    return faint->seed.count == KS_SEED_FRAMES ? conclude(faint) : KS_OK;
}

static ks_status begin(ks_faint *faint, const ks_image *frame, const ks_image *reference)
{
    ks_seed *seed = &faint->seed;
    KS_TRY(take(faint, frame, 0, seed->members));
    if (!(ks_spectra_slope(seed->locator.spectra) < STEEPEST_NOISY))
        return KS_OK;
    KS_TRY(ks_locator_start(seed->context, &seed->locator));
    faint->origin = seed->last_found.seen = KS_NO_LOCATION;
    faint->state.frames = seed->count = 1;
    KS_TRY(ks_seed_place(seed, seed->members));
    if (!reference || !ks_shape_same_size(reference->shape, frame->shape))
        return KS_OK;
    KS_TRY(allocate_spectrum(faint, &faint->reference));
    return ks_spectra_take_aside(seed->locator.spectra, reference, faint->reference.spectrum);
}

ks_status ks_faint_create(ks_context *context, const ks_stabilize_options *options,
                          const ks_image *frame, const ks_image *reference, ks_faint **created)
{
    *created = NULL;
    ks_faint *faint = ks_alloc_zeroed(context, 1, sizeof *faint);
    if (!faint)
        return KS_ERROR_MEMORY;
    ks_seed *seed = &faint->seed;
    seed->context = context;
    seed->max_shift = options->max_shift;
    seed->locator.model = options->model;
    ks_status status = ks_spectra_create(context, frame, &seed->locator.spectra);
    if (status == KS_OK && seed->locator.spectra)
        status = begin(faint, frame, reference);
    if (status == KS_OK && faint->state.frames)
        *created = faint;
    else
        ks_faint_destroy(faint);
    return status;
}

/* From the template to the frame, both in the frame's pixels. */
static ks_move pose_of(const ks_passband *band, const ks_location *seen)
{
    const ks_move enlarge = {ks_mapping_scaled(band->step, (ks_xy){band->offset, band->offset})};
    const ks_move motion = ks_move_then(ks_move_shift(seen->shift[0], seen->shift[1]), seen->turn);
    return ks_move_then(ks_move_then(ks_move_inverse(enlarge), motion), enlarge);
}

bool ks_faint_result(const ks_faint *faint, int index, ks_move *pose, ks_registration *motion)
{
    const ks_passband *band = band_of(faint);
    const ks_member *known = member_at(&faint->seed, index);
    const ks_location *seen = known ? &known->seen : &faint->latest.seen;
    const ks_location *origin = &faint->origin;
    *motion = (ks_registration){0};
    if (!faint->seed.established || !ks_is_found(seen))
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
