#include "ops/stabilize/faint.h"

#include "core/image.h"
#include "core/numbers.h"
#include "ops/stabilize/locate.h"

#include <kasane/extend.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STEEPEST_NOISY 3.0    /* see ks_spectra_slope() */
#define MOST_RUNNER_UP 0.8    /* a repeating scene has peaks that are nearly alike */
#define MOST_UNCERTAINTY 0.45 /* in pixels */

/* Significances. Chance gives a frame up to 5, and frames of pure noise that were aligned to each
 * other up to 8. */
#define LEAST_FOR_FRAME 6.5
#define LEAST_FOR_SCENE 9.0

/* Frames that lack the scene can still agree on a trace of it, which needs more to count. */
#define LEAST_GAIN 0.5
#define LEAST_FOR_TRACE 20.0

#define FURTHEST_PINNED 0.25 /* as a share of a side */
#define SETTLED 0.25         /* the RMS change in a round, in uncertainties */
#define FREE_TRAVEL                                                               \
    2.0 /* pixels of the picture: frames that move more are not held by a pattern \
         */

enum {
    MOST_ROUNDS = 12,
    LONGEST_LOSS = 8,     /* previewed frames in a row without a match */
    LEARNING_PERIOD = 16, /* frames */
    /* The template holds one to two generations. One ends early if the view has moved on. */
    LONGEST_GENERATION = 128,
    SHORTEST_GENERATION = 8,
};

typedef struct member {
    float *spectrum;
    ks_sighting seen;
    int time;    /* the number of its frame */
    bool counts; /* it is in the template */
} member;

struct ks_faint {
    ks_context *context;
    double max_shift;
    ks_locator locator;
    ks_faint_state state;
    member opening[KS_OPENING], latest, reference;
    int opened; /* frames of the opening */
    ks_sighting origin;
    member last_found;
    bool is_pinned; /* the opening is still in the template */
    int generation; /* frames added since the template last forgot some */
    double generation_start[2];
};

void ks_faint_destroy(ks_faint *faint)
{
    if (!faint)
        return;
    for (int i = 0; i < KS_OPENING; i++)
        ks_free(faint->opening[i].spectrum);
    ks_free(faint->latest.spectrum);
    ks_free(faint->reference.spectrum);
    ks_locator_release(&faint->locator);
    ks_free(faint);
}

ks_faint_state ks_faint_state_of(const ks_faint *faint)
{
    return faint->state;
}

static ks_status make_room(const ks_faint *faint, member *frame)
{
    const size_t count = ks_spectra_band(faint->locator.spectra)->count;
    if (!frame->spectrum)
        frame->spectrum = ks_alloc(faint->context, count, sizeof(float[2]));
    return frame->spectrum ? KS_OK : KS_ERROR_MEMORY;
}

static ks_status take(ks_faint *faint, const ks_image *image, member *frame)
{
    KS_TRY(make_room(faint, frame));
    return ks_spectra_take(faint->locator.spectra, image, frame->spectrum);
}

static bool stands_out(const ks_sighting *seen, double least)
{
    const bool is_whole = seen->gain >= LEAST_GAIN || seen->significance >= LEAST_FOR_TRACE;
    return is_whole && seen->significance >= least && seen->runner_up <= MOST_RUNNER_UP;
}

/* The frames are located in their order, each near the last that was found. */
static void start_walk(ks_faint *faint)
{
    for (int i = faint->opened - 1; i >= 0; i--)
        if (faint->opening[i].counts)
            faint->last_found = faint->opening[i];
}

/* Without `search`, a frame that has been found is only refined. */
static ks_status locate_next(ks_faint *faint, const float *spectrum, bool search, member *frame)
{
    ks_sighting *seen = &frame->seen;
    const bool was_found = stands_out(seen, LEAST_FOR_FRAME);
    const ks_move turn = was_found ? seen->turn : faint->last_found.seen.turn;
    double reach = 0;
    if (search || !was_found) {
        const int gap = ks_max(abs(frame->time - faint->last_found.time), 1);
        reach = fmin(faint->max_shift * gap / faint->locator.template.band.step, INFINITY);
        *seen = faint->last_found.seen;
        seen->turn = turn;
    }
    KS_TRY(ks_locate(&faint->locator, spectrum, reach, seen));
    if (stands_out(seen, LEAST_FOR_FRAME))
        faint->last_found = *frame;
    else
        seen->turn = turn;
    return KS_OK;
}

static void learn(ks_faint *faint)
{
    ks_template *template = &faint->locator.template;
    const double white = ks_spectra_pattern(faint->locator.spectra);
    if (template->sums.frames >= 4)
        ks_template_learn(template, white);
    else
        ks_template_guess(template, white);
}

/* Until the template shows a scene, a weak match is as good as any. */
static ks_status join(ks_faint *faint, member *frame)
{
    frame->counts = faint->state.established ? stands_out(&frame->seen, LEAST_FOR_FRAME / 1.25)
                                             : frame->seen.significance > 0;
    frame->counts |= faint->locator.template.sums.frames == 0;
    return frame->counts ? ks_locator_add(&faint->locator, frame->spectrum, &frame->seen, 1)
                         : KS_OK;
}

static int count_standing_out(const ks_faint *faint, double least)
{
    int count = 0;
    for (int i = 0; i < faint->opened; i++)
        count += stands_out(&faint->opening[i].seen, least);
    return count;
}

/* Matches each frame against all the others. */
static ks_status run_round(ks_faint *faint, bool search, bool *settled)
{
    double squared_change = 0;
    learn(faint);
    start_walk(faint);
    for (int i = 0; i < faint->opened; i++) {
        member *frame = &faint->opening[i];
        const ks_sighting before = frame->seen;
        if (frame->counts && faint->locator.template.sums.frames == 1)
            continue;
        if (frame->counts)
            KS_TRY(ks_locator_add(&faint->locator, frame->spectrum, &before, -1));
        KS_TRY(locate_next(faint, frame->spectrum, search, frame));
        KS_TRY(join(faint, frame));
        const double *shift = frame->seen.shift;
        const double change = hypot(shift[0] - before.shift[0], shift[1] - before.shift[1]);
        if (frame->counts)
            squared_change += fmin(pow(change / frame->seen.uncertainty, 2), 1);
    }
    const int strong = count_standing_out(faint, LEAST_FOR_SCENE);
    faint->state.established = strong >= 2 && 4 * strong >= faint->opened;
    *settled = squared_change < SETTLED * SETTLED * faint->opened;
    return KS_OK;
}

static ks_status run_rounds(ks_faint *faint, int most, bool search)
{
    bool settled = false;
    for (int round = 0; round < most && !settled; round++)
        KS_TRY(run_round(faint, search && (round == 0 || !faint->state.established), &settled));
    return KS_OK;
}

/* The template of these members of the opening, as they lie now. */
static ks_status rebuild(ks_faint *faint, const member chosen[])
{
    ks_template_clear(&faint->locator.template);
    for (int i = 0; i < faint->opened; i++) {
        member *frame = &faint->opening[i];
        frame->counts = chosen[i].counts;
        if (frame->counts)
            KS_TRY(ks_locator_add(&faint->locator, frame->spectrum, &frame->seen, 1));
    }
    learn(faint);
    return KS_OK;
}

/* Aligns what is left of the frames without their mean, in which nothing is fixed. */
static ks_status align_changes(ks_faint *faint)
{
    ks_template *template = &faint->locator.template;
    const int count = 2 * template->band.count;
    KS_TRY(make_room(faint, &faint->latest));
    float *change = faint->latest.spectrum;
    float *mean = ks_alloc(faint->context, count, sizeof *mean);
    if (!mean)
        return KS_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        mean[i] = template->sums.plain[i] / template->sums.frames;
    ks_template_guess(template, 0);
    ks_template_clear(template);
    start_walk(faint);
    ks_status status = KS_OK;
    for (int index = 0; index < faint->opened && status == KS_OK; index++) {
        member *frame = &faint->opening[index];
        if (!frame->counts)
            continue;
        for (int i = 0; i < count; i++)
            change[i] = frame->spectrum[i] - mean[i];
        if (template->sums.frames > 0)
            status = locate_next(faint, change, true, frame);
        if (status == KS_OK)
            status = ks_locator_add(&faint->locator, change, &frame->seen, 1);
    }
    ks_free(mean);
    return status;
}

/* The RMS distance of the template's frames from their mean shift. */
static double travel(const ks_faint *faint)
{
    double sums[3] = {0};
    for (int i = 0; i < faint->opened; i++) {
        const double *shift = faint->opening[i].seen.shift;
        if (faint->opening[i].counts) {
            sums[0] += shift[0];
            sums[1] += shift[1];
            sums[2] += shift[0] * shift[0] + shift[1] * shift[1];
        }
    }
    const double count = faint->locator.template.sums.frames;
    return sqrt(fmax(sums[2] - (sums[0] * sums[0] + sums[1] * sums[1]) / count, 0) / count);
}

/* A strong pattern holds frames at rest, and from there no round frees them. So they are aligned
 * once more from another start, and the more likely of the two results stays. */
static ks_status try_without_mean(ks_faint *faint)
{
    const ks_template *template = &faint->locator.template;
    if (template->sums.frames < 4 || (faint->state.established && travel(faint) > FREE_TRAVEL))
        return KS_OK;
    member before[KS_OPENING];
    memcpy(before, faint->opening, sizeof before);
    const ks_faint_state state = faint->state;
    const member last_found = faint->last_found;
    learn(faint);
    const double likelihood = ks_template_likelihood(template);
    KS_TRY(align_changes(faint));
    if (3 * count_standing_out(faint, LEAST_FOR_FRAME) > faint->opened) {
        KS_TRY(rebuild(faint, before));
        KS_TRY(run_round(faint, true, &(bool){false}));
        KS_TRY(run_round(faint, false, &(bool){false}));
        KS_TRY(rebuild(faint, before));
        if (faint->state.established && ks_template_likelihood(template) > likelihood)
            return run_rounds(faint, MOST_ROUNDS, false);
    }
    memcpy(faint->opening, before, sizeof before);
    faint->state = state;
    faint->last_found = last_found;
    return rebuild(faint, before);
}

static ks_status find_origin(ks_faint *faint)
{
    for (int i = faint->opened - 1; i >= 0; i--)
        if (stands_out(&faint->opening[i].seen, LEAST_FOR_FRAME))
            faint->origin = faint->opening[i].seen;
    if (!faint->reference.spectrum)
        return KS_OK;
    ks_sighting seen = faint->origin;
    KS_TRY(ks_locate(&faint->locator, faint->reference.spectrum, INFINITY, &seen));
    faint->state.referenced = stands_out(&seen, LEAST_FOR_FRAME);
    if (faint->state.referenced)
        faint->origin = seen;
    return KS_OK;
}

ks_status ks_faint_conclude(ks_faint *faint)
{
    if (faint->state.concluded || faint->opened < 2)
        return KS_OK;
    faint->state.concluded = faint->is_pinned = true;
    KS_TRY(run_rounds(faint, MOST_ROUNDS, true));
    KS_TRY(try_without_mean(faint));
    for (int i = 0; i < faint->state.frames; i++)
        if (stands_out(&faint->opening[i].seen, LEAST_FOR_FRAME))
            faint->last_found = faint->opening[i];
    memcpy(faint->generation_start, faint->last_found.seen.shift, sizeof faint->generation_start);
    return find_origin(faint);
}

static ks_status extend_opening(ks_faint *faint, const ks_image *image, int time)
{
    member *frame = &faint->opening[faint->opened];
    KS_TRY(take(faint, image, frame));
    frame->seen = KS_NO_SIGHTING;
    frame->time = time;
    const int count = ++faint->opened;
    if (count <= 4)
        learn(faint);
    KS_TRY(locate_next(faint, frame->spectrum, true, frame));
    KS_TRY(join(faint, frame));
    if (count != 2 && count != 4 && count != 12)
        return KS_OK;
    KS_TRY(run_rounds(faint, 2, true));
    return find_origin(faint);
}

/* The greater share of a side that lies between two shifts. */
static double distance(const ks_faint *faint, const double a[2], const double b[2])
{
    const ks_band *band = &faint->locator.template.band;
    return fmax(fabs(a[0] - b[0]) / band->width, fabs(a[1] - b[1]) / band->height);
}

ks_status ks_faint_preview(ks_faint *faint, const ks_image *image, int ahead, bool *wants_more)
{
    KS_TRY(extend_opening(faint, image, faint->state.frames - 1 + ahead));
    const member *found = &faint->last_found;
    const bool is_lost = faint->state.established && faint->opened > LONGEST_LOSS &&
                         found->time < faint->opening[faint->opened - LONGEST_LOSS].time;
    const bool has_left = faint->state.established &&
                          distance(faint, found->seen.shift, faint->origin.shift) > FURTHEST_PINNED;
    *wants_more = !is_lost && !has_left;
    if (*wants_more)
        return KS_OK;
    faint->opened = faint->state.frames;
    KS_TRY(rebuild(faint, faint->opening));
    KS_TRY(run_rounds(faint, 2, true));
    return find_origin(faint);
}

static ks_status add_opening(ks_faint *faint, int count)
{
    for (const member *frame = faint->opening; frame < faint->opening + faint->opened; frame++)
        if (frame->counts)
            KS_TRY(ks_locator_add(&faint->locator, frame->spectrum, &frame->seen, count));
    return KS_OK;
}

/* The opening stays while it is in view. That keeps errors from adding up, and only frames that lie
 * apart tell the scene from the pattern. */
static ks_status end_generation(ks_faint *faint, const double shift[2])
{
    if (faint->is_pinned)
        KS_TRY(add_opening(faint, -1));
    ks_template_forget(&faint->locator.template);
    faint->generation = 0;
    memcpy(faint->generation_start, shift, sizeof faint->generation_start);
    faint->is_pinned &= distance(faint, shift, faint->origin.shift) <= FURTHEST_PINNED;
    return faint->is_pinned ? add_opening(faint, 1) : KS_OK;
}

static ks_status follow(ks_faint *faint, const ks_image *image, int time)
{
    member *frame = &faint->latest;
    for (const member *known = faint->opening; known < faint->opening + faint->opened; known++) {
        if (known->time == time) {
            frame->seen = known->seen;
            return KS_OK;
        }
    }
    KS_TRY(take(faint, image, frame));
    frame->seen = KS_NO_SIGHTING;
    frame->time = time;
    KS_TRY(locate_next(faint, frame->spectrum, true, frame));
    if (!stands_out(&frame->seen, LEAST_FOR_FRAME))
        return KS_OK;
    KS_TRY(join(faint, frame));
    const bool moved_on =
        distance(faint, frame->seen.shift, faint->generation_start) > FURTHEST_PINNED / 2;
    if (++faint->generation >= (moved_on ? SHORTEST_GENERATION : LONGEST_GENERATION))
        KS_TRY(end_generation(faint, frame->seen.shift));
    if (faint->generation % LEARNING_PERIOD == 0)
        learn(faint);
    return KS_OK;
}

ks_status ks_faint_add(ks_faint *faint, const ks_image *image)
{
    const int time = faint->state.frames++;
    KS_TRY(faint->state.concluded ? follow(faint, image, time)
                                  : extend_opening(faint, image, time));
    faint->state.pattern = ks_spectra_pattern_share(faint->locator.spectra);
    return faint->opened == KS_OPENING ? ks_faint_conclude(faint) : KS_OK;
}

static ks_status begin(ks_faint *faint, const ks_image *frame, const ks_image *reference)
{
    ks_spectra *spectra = faint->locator.spectra;
    member *first = &faint->opening[0];
    KS_TRY(take(faint, frame, first));
    if (!(ks_spectra_slope(spectra) < STEEPEST_NOISY))
        return KS_OK;
    KS_TRY(ks_locator_start(faint->context, &faint->locator));
    first->seen = faint->origin = faint->last_found.seen = KS_NO_SIGHTING;
    faint->state.frames = faint->opened = 1;
    KS_TRY(join(faint, first));
    if (!reference || !ks_shape_same_size(reference->shape, frame->shape))
        return KS_OK;
    KS_TRY(make_room(faint, &faint->reference));
    return ks_spectra_take_aside(spectra, reference, faint->reference.spectrum);
}

ks_status ks_faint_create(ks_context *context, const ks_stabilize_options *options,
                          const ks_image *frame, const ks_image *reference, ks_faint **created)
{
    *created = NULL;
    ks_faint *faint = ks_alloc_zeroed(context, 1, sizeof *faint);
    if (!faint)
        return KS_ERROR_MEMORY;
    faint->context = context;
    faint->max_shift = options->max_shift;
    faint->locator.model = options->model;
    ks_status status = ks_spectra_create(context, frame, &faint->locator.spectra);
    if (status == KS_OK && faint->locator.spectra)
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
    const ks_band *band = &faint->locator.template.band;
    const bool opens = index < faint->opened && faint->opening[index].time == index;
    const ks_sighting *seen = opens ? &faint->opening[index].seen : &faint->latest.seen;
    *motion = (ks_registration){0};
    if (!faint->state.established || !stands_out(seen, LEAST_FOR_FRAME))
        return false;
    const double margin = fmin(
        fmin(seen->significance / LEAST_FOR_FRAME, (1 - seen->runner_up) / (1 - MOST_RUNNER_UP)),
        MOST_UNCERTAINTY / (band->step * seen->uncertainty));
    const bool is_origin =
        seen->shift[0] == faint->origin.shift[0] && seen->shift[1] == faint->origin.shift[1];
    *pose = is_origin
                ? KS_AT_REST
                : ks_move_then(ks_move_inverse(pose_of(band, &faint->origin)), pose_of(band, seen));
    motion->confidence = margin * margin / (1 + margin * margin);
    motion->uncertainty =
        is_origin ? 0 : band->step * hypot(seen->uncertainty, faint->origin.uncertainty);
    motion->correlation = seen->correlation;
    motion->ok = margin >= 1;
    return true;
}
