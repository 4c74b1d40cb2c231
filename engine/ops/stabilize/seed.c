#include "ops/stabilize/seed.h"

#include "core/numbers.h"

#include <kasane/extend.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Frames of pure noise that were aligned to each other reach a significance of 8. */
#define LEAST_FOR_SCENE 9.0

/* Frames that lack the scene can still agree on a trace of it, which needs more to count. */
#define LEAST_GAIN 0.5
#define SURE_SIGNIFICANCE 20.0

/* Some of a scene's activity can always be fitted as motion. Another start must gain this much
 * likelihood for each bin of activity that it leaves. */
#define LEAST_EXPLAINED 0.3
#define LEAST_ACTIVITY 0.01 /* as a share of the power */

#define SHORT_STEP 0.1 /* as a share of a side */
#define SETTLED 0.25   /* the RMS change in a round, in uncertainties */
/* In pixels of the picture: frames that move more are not held by a pattern. */
#define FREE_TRAVEL 2.0

enum {
    MOST_ROUNDS = 12
};

static bool stands_out(const ks_location *seen, double least)
{
    const bool is_whole = seen->gain >= LEAST_GAIN || seen->significance >= SURE_SIGNIFICANCE;
    return is_whole && seen->significance >= least && seen->runner_up <= KS_MOST_RUNNER_UP;
}

bool ks_is_found(const ks_location *seen)
{
    return stands_out(seen, KS_LEAST_FOR_FRAME);
}

/* The frames are located in their order, each near the last that was found. */
static void start_walk(ks_seed *seed)
{
    for (int i = seed->count - 1; i >= 0; i--)
        if (seed->members[i].counts)
            seed->last_found = seed->members[i];
}

/* Without `search`, a frame that has been found is only refined. */
static ks_status locate_next(ks_seed *seed, const float *spectrum, bool search, ks_member *frame)
{
    ks_location *seen = &frame->seen;
    const bool was_found = ks_is_found(seen);
    const ks_move turn = was_found ? seen->turn : seed->last_found.seen.turn;
    double reach = 0;
    if (search || !was_found) {
        const int gap = ks_max(abs(frame->time - seed->last_found.time), 1);
        reach = fmin(seed->max_shift * gap / seed->locator.template.band.step, INFINITY);
        *seen = seed->last_found.seen;
        seen->turn = turn;
        seen->misfit = 0;
    }
    KS_TRY(ks_locate(&seed->locator, spectrum, reach, seen));
    if (ks_is_found(seen))
        seed->last_found = *frame;
    else
        seen->turn = turn;
    return KS_OK;
}

void ks_seed_learn(ks_seed *seed)
{
    ks_template *template = &seed->locator.template;
    const double white = ks_spectra_pattern(seed->locator.spectra);
    if (template->sums.frames >= 4)
        ks_template_learn(template, white);
    else
        ks_template_guess(template, white);
}

/* Until the template shows a scene, a weak match is as good as any. */
static ks_status join(ks_seed *seed, ks_member *frame)
{
    frame->counts = seed->established ? stands_out(&frame->seen, KS_LEAST_FOR_FRAME / 1.25)
                                      : frame->seen.significance > 0;
    frame->counts |= seed->locator.template.sums.frames == 0;
    return frame->counts ? ks_locator_add(&seed->locator, frame->spectrum, &frame->seen, 1) : KS_OK;
}

ks_status ks_seed_place(ks_seed *seed, ks_member *frame)
{
    frame->seen = KS_NO_LOCATION;
    if (seed->locator.template.sums.frames > 0)
        KS_TRY(locate_next(seed, frame->spectrum, true, frame));
    return join(seed, frame);
}

static int count_standing_out(const ks_seed *seed, double least)
{
    int count = 0;
    for (int i = 0; i < seed->count; i++)
        count += stands_out(&seed->members[i].seen, least);
    return count;
}

/* Whether the strong matches lie near the one before: most of them, or else all. */
static bool is_steady(const ks_seed *seed, bool may_jump)
{
    const double *before = NULL;
    int steps = 0;
    int short_steps = 0;
    for (int i = 0; i < seed->count; i++) {
        const ks_location *seen = &seed->members[i].seen;
        if (!stands_out(seen, LEAST_FOR_SCENE))
            continue;
        steps += before != NULL;
        short_steps += before && ks_band_distance(&seed->locator.template.band, before,
                                                  seen->shift) < SHORT_STEP;
        before = seen->shift;
    }
    return short_steps >= 3 && (may_jump ? 3 * short_steps >= 2 * steps : short_steps == steps);
}

/* A blob or two match in any frames, but seldom in about the same place. Where they light up in
 * turn, one is taken for another, and the frames seem to jump now and then. */
static ks_status check_scene(ks_seed *seed)
{
    const int strong = count_standing_out(seed, LEAST_FOR_SCENE);
    seed->established = (strong >= 2 && 4 * strong >= seed->count) ||
                        count_standing_out(seed, SURE_SIGNIFICANCE) >= 3;
    const bool is_active = ks_template_activity(&seed->locator.template).share > LEAST_ACTIVITY;
    if (!seed->established || is_steady(seed, !is_active))
        return KS_OK;
    double features;
    KS_TRY(ks_count_features(&seed->locator, seed->members->spectrum, &features));
    seed->established = features >= KS_FEWEST_FEATURES;
    return KS_OK;
}

/* Matches each frame against all the others. */
static ks_status run_round(ks_seed *seed, bool search, bool *settled)
{
    double squared_change = 0;
    ks_seed_learn(seed);
    start_walk(seed);
    for (int i = 0; i < seed->count; i++) {
        ks_member *frame = &seed->members[i];
        const ks_location before = frame->seen;
        if (frame->counts && seed->locator.template.sums.frames == 1)
            continue;
        if (frame->counts)
            KS_TRY(ks_locator_add(&seed->locator, frame->spectrum, &before, -1));
        KS_TRY(locate_next(seed, frame->spectrum, search, frame));
        KS_TRY(join(seed, frame));
        const double *shift = frame->seen.shift;
        const double change = hypot(shift[0] - before.shift[0], shift[1] - before.shift[1]);
        if (frame->counts)
            squared_change += fmin(pow(change / frame->seen.uncertainty, 2), 1);
    }
    *settled = squared_change < SETTLED * SETTLED * seed->count;
    return check_scene(seed);
}

static ks_status run_rounds(ks_seed *seed, int most, bool search)
{
    bool settled = false;
    for (int round = 0; round < most && !settled; round++)
        KS_TRY(run_round(seed, search && (round == 0 || !seed->established), &settled));
    return KS_OK;
}

ks_status ks_seed_add_all(ks_seed *seed, int count)
{
    for (int i = 0; i < seed->count; i++) {
        const ks_member *frame = &seed->members[i];
        if (frame->counts)
            KS_TRY(ks_locator_add(&seed->locator, frame->spectrum, &frame->seen, count));
    }
    return KS_OK;
}

/* The template of these members of the seed, as they lie now. */
static ks_status rebuild(ks_seed *seed, const ks_member chosen[])
{
    ks_template_clear(&seed->locator.template);
    for (int i = 0; i < seed->count; i++)
        seed->members[i].counts = chosen[i].counts;
    KS_TRY(ks_seed_add_all(seed, 1));
    ks_seed_learn(seed);
    return KS_OK;
}

/* Aligns what is left of the frames without their mean, in which nothing is fixed. */
static ks_status align_changes(ks_seed *seed)
{
    ks_template *template = &seed->locator.template;
    const int count = 2 * template->band.count;
    float *mean = ks_alloc(seed->context, count, sizeof(float[2]));
    if (!mean)
        return KS_ERROR_MEMORY;
    float *change = mean + count;
    for (int i = 0; i < count; i++)
        mean[i] = template->sums.plain[i] / template->sums.frames;
    ks_template_guess(template, 0);
    ks_template_clear(template);
    start_walk(seed);
    ks_status status = KS_OK;
    for (int index = 0; index < seed->count && status == KS_OK; index++) {
        ks_member *frame = &seed->members[index];
        if (!frame->counts)
            continue;
        for (int i = 0; i < count; i++)
            change[i] = frame->spectrum[i] - mean[i];
        if (template->sums.frames > 0)
            status = locate_next(seed, change, true, frame);
        if (status == KS_OK)
            status = ks_locator_add(&seed->locator, change, &frame->seen, 1);
    }
    ks_free(mean);
    return status;
}

/* The RMS distance of the template's frames from their mean shift. */
static double travel(const ks_seed *seed)
{
    double sums[3] = {0};
    for (int i = 0; i < seed->count; i++) {
        const double *shift = seed->members[i].seen.shift;
        if (seed->members[i].counts) {
            sums[0] += shift[0];
            sums[1] += shift[1];
            sums[2] += shift[0] * shift[0] + shift[1] * shift[1];
        }
    }
    const double count = seed->locator.template.sums.frames;
    return sqrt(fmax(sums[2] - (sums[0] * sums[0] + sums[1] * sums[1]) / count, 0) / count);
}

/* A strong pattern holds frames at rest, and from there no round frees them. So they are aligned
 * once more from another start, and the more likely of the two results stays. */
static ks_status try_without_mean(ks_seed *seed)
{
    const ks_template *template = &seed->locator.template;
    if (template->sums.frames < 4 || (seed->established && travel(seed) > FREE_TRAVEL))
        return KS_OK;
    ks_member before[KS_SEED_FRAMES];
    memcpy(before, seed->members, sizeof before);
    const bool established = seed->established;
    const ks_member last_found = seed->last_found;
    ks_seed_learn(seed);
    const double likelihood = ks_template_likelihood(template);
    KS_TRY(align_changes(seed));
    if (3 * count_standing_out(seed, KS_LEAST_FOR_FRAME) > seed->count) {
        double features; /* of the changes alone, which may be a few cells that light up in turn */
        KS_TRY(ks_count_features(&seed->locator, seed->members->spectrum, &features));
        KS_TRY(rebuild(seed, before));
        KS_TRY(run_round(seed, true, &(bool){false}));
        KS_TRY(run_round(seed, false, &(bool){false}));
        KS_TRY(rebuild(seed, before));
        const ks_activity left = ks_template_activity(template);
        const bool is_motion = features >= KS_FEWEST_FEATURES ||
                               (left.share <= LEAST_ACTIVITY && is_steady(seed, false));
        if (seed->established && is_motion &&
            ks_template_likelihood(template) > likelihood + LEAST_EXPLAINED * left.bins)
            return run_rounds(seed, MOST_ROUNDS, false);
    }
    memcpy(seed->members, before, sizeof before);
    seed->established = established;
    seed->last_found = last_found;
    return rebuild(seed, before);
}

ks_status ks_seed_improve(ks_seed *seed)
{
    return run_rounds(seed, 2, true);
}

ks_status ks_seed_converge(ks_seed *seed)
{
    KS_TRY(run_rounds(seed, MOST_ROUNDS, true));
    return try_without_mean(seed);
}

ks_status ks_seed_shorten(ks_seed *seed, int count)
{
    seed->count = count;
    KS_TRY(rebuild(seed, seed->members));
    return ks_seed_improve(seed);
}
