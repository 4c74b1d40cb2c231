#include "ops/stabilize/opening.h"

#include "core/numbers.h"

#include <kasane/extend.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Frames of pure noise that were aligned to each other reach a significance of 8. */
#define LEAST_FOR_SCENE 9.0

/* Frames that lack the scene can still agree on a trace of it, which needs more to count. */
#define LEAST_GAIN 0.5
#define BEYOND_DOUBT 20.0

/* Some of a scene's activity can always be fitted as motion. Another start must gain this much
 * likelihood for each bin of activity that it leaves. */
#define LEAST_EXPLAINED 0.3
#define LEAST_ACTIVITY 0.01 /* as a share of the power */

#define SHORT_STEP 0.1 /* as a share of a side */
#define SETTLED 0.25   /* the RMS change in a round, in uncertainties */
#define FREE_TRAVEL                                                               \
    2.0 /* pixels of the picture: frames that move more are not held by a pattern \
         */

enum {
    MOST_ROUNDS = 12
};

static bool stands_out(const ks_sighting *seen, double least)
{
    const bool is_whole = seen->gain >= LEAST_GAIN || seen->significance >= BEYOND_DOUBT;
    return is_whole && seen->significance >= least && seen->runner_up <= KS_MOST_RUNNER_UP;
}

bool ks_is_found(const ks_sighting *seen)
{
    return stands_out(seen, KS_LEAST_FOR_FRAME);
}

/* The frames are located in their order, each near the last that was found. */
static void start_walk(ks_opening *opening)
{
    for (int i = opening->count - 1; i >= 0; i--)
        if (opening->members[i].counts)
            opening->last_found = opening->members[i];
}

/* Without `search`, a frame that has been found is only refined. */
static ks_status locate_next(ks_opening *opening, const float *spectrum, bool search,
                             ks_member *frame)
{
    ks_sighting *seen = &frame->seen;
    const bool was_found = ks_is_found(seen);
    const ks_move turn = was_found ? seen->turn : opening->last_found.seen.turn;
    double reach = 0;
    if (search || !was_found) {
        const int gap = ks_max(abs(frame->time - opening->last_found.time), 1);
        reach = fmin(opening->max_shift * gap / opening->locator.template.band.step, INFINITY);
        *seen = opening->last_found.seen;
        seen->turn = turn;
        seen->misfit = 0;
    }
    KS_TRY(ks_locate(&opening->locator, spectrum, reach, seen));
    if (ks_is_found(seen))
        opening->last_found = *frame;
    else
        seen->turn = turn;
    return KS_OK;
}

void ks_opening_learn(ks_opening *opening)
{
    ks_template *template = &opening->locator.template;
    const double white = ks_spectra_pattern(opening->locator.spectra);
    if (template->sums.frames >= 4)
        ks_template_learn(template, white);
    else
        ks_template_guess(template, white);
}

/* Until the template shows a scene, a weak match is as good as any. */
static ks_status join(ks_opening *opening, ks_member *frame)
{
    frame->counts = opening->established ? stands_out(&frame->seen, KS_LEAST_FOR_FRAME / 1.25)
                                         : frame->seen.significance > 0;
    frame->counts |= opening->locator.template.sums.frames == 0;
    return frame->counts ? ks_locator_add(&opening->locator, frame->spectrum, &frame->seen, 1)
                         : KS_OK;
}

ks_status ks_opening_place(ks_opening *opening, ks_member *frame)
{
    frame->seen = KS_NO_SIGHTING;
    if (opening->locator.template.sums.frames > 0)
        KS_TRY(locate_next(opening, frame->spectrum, true, frame));
    return join(opening, frame);
}

static int count_standing_out(const ks_opening *opening, double least)
{
    int count = 0;
    for (int i = 0; i < opening->count; i++)
        count += stands_out(&opening->members[i].seen, least);
    return count;
}

/* Whether the strong matches lie near the one before: most of them, or else all. */
static bool is_steady(const ks_opening *opening, bool may_jump)
{
    const double *before = NULL;
    int steps = 0;
    int short_steps = 0;
    for (int i = 0; i < opening->count; i++) {
        const ks_sighting *seen = &opening->members[i].seen;
        if (!stands_out(seen, LEAST_FOR_SCENE))
            continue;
        steps += before != NULL;
        short_steps += before && ks_band_distance(&opening->locator.template.band, before,
                                                  seen->shift) < SHORT_STEP;
        before = seen->shift;
    }
    return short_steps >= 3 && (may_jump ? 3 * short_steps >= 2 * steps : short_steps == steps);
}

/* A blob or two match in any frames, but seldom in about the same place. Where they light up in
 * turn, one is taken for another, and the frames seem to jump now and then. */
static ks_status judge_scene(ks_opening *opening)
{
    const int strong = count_standing_out(opening, LEAST_FOR_SCENE);
    opening->established = (strong >= 2 && 4 * strong >= opening->count) ||
                           count_standing_out(opening, BEYOND_DOUBT) >= 3;
    const bool is_active = ks_template_activity(&opening->locator.template).share > LEAST_ACTIVITY;
    if (!opening->established || is_steady(opening, !is_active))
        return KS_OK;
    double features;
    KS_TRY(ks_count_features(&opening->locator, opening->members->spectrum, &features));
    opening->established = features >= KS_FEWEST_FEATURES;
    return KS_OK;
}

/* Matches each frame against all the others. */
static ks_status run_round(ks_opening *opening, bool search, bool *settled)
{
    double squared_change = 0;
    ks_opening_learn(opening);
    start_walk(opening);
    for (int i = 0; i < opening->count; i++) {
        ks_member *frame = &opening->members[i];
        const ks_sighting before = frame->seen;
        if (frame->counts && opening->locator.template.sums.frames == 1)
            continue;
        if (frame->counts)
            KS_TRY(ks_locator_add(&opening->locator, frame->spectrum, &before, -1));
        KS_TRY(locate_next(opening, frame->spectrum, search, frame));
        KS_TRY(join(opening, frame));
        const double *shift = frame->seen.shift;
        const double change = hypot(shift[0] - before.shift[0], shift[1] - before.shift[1]);
        if (frame->counts)
            squared_change += fmin(pow(change / frame->seen.uncertainty, 2), 1);
    }
    *settled = squared_change < SETTLED * SETTLED * opening->count;
    return judge_scene(opening);
}

static ks_status run_rounds(ks_opening *opening, int most, bool search)
{
    bool settled = false;
    for (int round = 0; round < most && !settled; round++)
        KS_TRY(run_round(opening, search && (round == 0 || !opening->established), &settled));
    return KS_OK;
}

ks_status ks_opening_add_all(ks_opening *opening, int count)
{
    for (int i = 0; i < opening->count; i++) {
        const ks_member *frame = &opening->members[i];
        if (frame->counts)
            KS_TRY(ks_locator_add(&opening->locator, frame->spectrum, &frame->seen, count));
    }
    return KS_OK;
}

/* The template of these members of the opening, as they lie now. */
static ks_status rebuild(ks_opening *opening, const ks_member chosen[])
{
    ks_template_clear(&opening->locator.template);
    for (int i = 0; i < opening->count; i++)
        opening->members[i].counts = chosen[i].counts;
    KS_TRY(ks_opening_add_all(opening, 1));
    ks_opening_learn(opening);
    return KS_OK;
}

/* Aligns what is left of the frames without their mean, in which nothing is fixed. */
static ks_status align_changes(ks_opening *opening)
{
    ks_template *template = &opening->locator.template;
    const int count = 2 * template->band.count;
    float *mean = ks_alloc(opening->context, count, sizeof(float[2]));
    if (!mean)
        return KS_ERROR_MEMORY;
    float *change = mean + count;
    for (int i = 0; i < count; i++)
        mean[i] = template->sums.plain[i] / template->sums.frames;
    ks_template_guess(template, 0);
    ks_template_clear(template);
    start_walk(opening);
    ks_status status = KS_OK;
    for (int index = 0; index < opening->count && status == KS_OK; index++) {
        ks_member *frame = &opening->members[index];
        if (!frame->counts)
            continue;
        for (int i = 0; i < count; i++)
            change[i] = frame->spectrum[i] - mean[i];
        if (template->sums.frames > 0)
            status = locate_next(opening, change, true, frame);
        if (status == KS_OK)
            status = ks_locator_add(&opening->locator, change, &frame->seen, 1);
    }
    ks_free(mean);
    return status;
}

/* The RMS distance of the template's frames from their mean shift. */
static double travel(const ks_opening *opening)
{
    double sums[3] = {0};
    for (int i = 0; i < opening->count; i++) {
        const double *shift = opening->members[i].seen.shift;
        if (opening->members[i].counts) {
            sums[0] += shift[0];
            sums[1] += shift[1];
            sums[2] += shift[0] * shift[0] + shift[1] * shift[1];
        }
    }
    const double count = opening->locator.template.sums.frames;
    return sqrt(fmax(sums[2] - (sums[0] * sums[0] + sums[1] * sums[1]) / count, 0) / count);
}

/* A strong pattern holds frames at rest, and from there no round frees them. So they are aligned
 * once more from another start, and the more likely of the two results stays. */
static ks_status try_without_mean(ks_opening *opening)
{
    const ks_template *template = &opening->locator.template;
    if (template->sums.frames < 4 || (opening->established && travel(opening) > FREE_TRAVEL))
        return KS_OK;
    ks_member before[KS_OPENING];
    memcpy(before, opening->members, sizeof before);
    const bool established = opening->established;
    const ks_member last_found = opening->last_found;
    ks_opening_learn(opening);
    const double likelihood = ks_template_likelihood(template);
    KS_TRY(align_changes(opening));
    if (3 * count_standing_out(opening, KS_LEAST_FOR_FRAME) > opening->count) {
        double features; /* of the changes alone, which may be a few cells that light up in turn */
        KS_TRY(ks_count_features(&opening->locator, opening->members->spectrum, &features));
        KS_TRY(rebuild(opening, before));
        KS_TRY(run_round(opening, true, &(bool){false}));
        KS_TRY(run_round(opening, false, &(bool){false}));
        KS_TRY(rebuild(opening, before));
        const ks_activity left = ks_template_activity(template);
        const bool is_motion = features >= KS_FEWEST_FEATURES ||
                               (left.share <= LEAST_ACTIVITY && is_steady(opening, false));
        if (opening->established && is_motion &&
            ks_template_likelihood(template) > likelihood + LEAST_EXPLAINED * left.bins)
            return run_rounds(opening, MOST_ROUNDS, false);
    }
    memcpy(opening->members, before, sizeof before);
    opening->established = established;
    opening->last_found = last_found;
    return rebuild(opening, before);
}

ks_status ks_opening_improve(ks_opening *opening)
{
    return run_rounds(opening, 2, true);
}

ks_status ks_opening_perfect(ks_opening *opening)
{
    KS_TRY(run_rounds(opening, MOST_ROUNDS, true));
    return try_without_mean(opening);
}

ks_status ks_opening_shorten(ks_opening *opening, int count)
{
    opening->count = count;
    KS_TRY(rebuild(opening, opening->members));
    return ks_opening_improve(opening);
}
