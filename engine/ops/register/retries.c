/* When to retry, and what to make of it. The passes are in register.c and recipe.c. */
#include "ops/register/retries.h"

#include "ops/register/layout.h"
#include "ops/register/probe.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define PATTERN_REACH 3.0  /* pixels: further off, the camera's pattern no longer pulls */
#define AT_REST 0.3        /* pixels */
#define SMALLEST_BINNED 24 /* pixels a side */

#define MUCH_ALIKE 0.75        /* correlation */
#define CHANCE_CORRELATION 0.2 /* of binned images */
#define MOST_PLACES 0.6

#define SURE_CORRELATION 0.85 /* more than JPEG's blocks give by themselves */
#define NEAR_BLOCKS 1.0       /* pixels from where the blocks lie on each other */

/* Each attempt is one more chance to be fooled, so the later ones must pass by this factor. */
#define LATE_MARGIN 1.25

#define STRETCH 0.16 /* along one axis, and as much less along the other */
#define STRETCHES 8  /* directions */

/* Whether the images are of one size, and a match at rest is among those that are searched. */
static bool can_be_at_rest(const ks_tracker *tracker, const ks_image *moving)
{
    const ks_register_options *options = &tracker->options;
    const double off_centre = fmax(fabs(options->expected_dx), fabs(options->expected_dy));
    return ks_shape_same_size(tracker->reference.shape, moving->shape) &&
           !(off_centre > options->max_shift + PATTERN_REACH);
}

static bool can_bin(const ks_tracker *tracker, const ks_image *moving)
{
    const ks_shape shapes[2] = {tracker->reference.shape, moving->shape};
    return ks_min(ks_min(shapes[0].width, shapes[0].height),
                  ks_min(shapes[1].width, shapes[1].height)) >= KS_RETRY_BIN * SMALLEST_BINNED;
}

static bool is_at_rest(const ks_registration *found, ks_shape shape)
{
    return ks_rms_displacement(found, shape) <
           fmin(AT_REST + 3 * found->uncertainty, PATTERN_REACH);
}

/* Binned images correlate better than their fine detail, which is what the figure stands for. */
static void replace(ks_registration *found, ks_registration binned)
{
    binned.correlation = fmin(binned.correlation, found->correlation);
    *found = binned;
}

static double odds(double correlation)
{
    return correlation / (1.001 - correlation);
}

/* Binning leaves a scene's detail about as strong as it was, and weakens a sensor's pattern, even
 * one in columns, by the root of the bin. Returns by what factor the shared detail is a scene's. */
static double strength_after_binning(const ks_tracker *tracker, ks_attempt_kind kind)
{
    const double plain = tracker->attempts[KS_ATTEMPT_PLAIN].values[KS_RESULT_SHARED];
    const double binned = tracker->attempts[kind].values[KS_RESULT_SHARED];
    const int bin = ks_search_bin(tracker->reference.shape, &tracker->options);
    return binned / (plain + DBL_MIN) / fmin(1.2 * sqrt((double)bin / KS_RETRY_BIN), 0.8);
}

/* A scene at rest is much alike when it is binned, or more so than before since its noise falls.
 * If clouds or shadows have changed it, it is still alike in most places, which dust is not. */
static ks_status confirm_rest(ks_tracker *tracker, const ks_image *moving, ks_registration binned,
                              ks_registration *found)
{
    const double apart = ks_distance_between(found, &binned, moving->shape);
    if (binned.ok && apart > fmax(3 * binned.uncertainty, 0.5)) {
        replace(found, binned);
        return KS_OK;
    }
    const ks_attempt_kind kind = apart < KS_RETRY_BIN ? KS_ATTEMPT_BINNED : KS_ATTEMPT_AT_REST;
    if (kind == KS_ATTEMPT_AT_REST)
        KS_TRY(ks_make_attempt(tracker, kind, moving, &binned));
    const double alike =
        odds(binned.correlation) / fmin(odds(MUCH_ALIKE), 3 * odds(found->correlation));
    const double lasting =
        fmin(strength_after_binning(tracker, kind), binned.correlation / CHANCE_CORRELATION);
    const double widespread = ks_share_alike(&tracker->votes) / MOST_PLACES;
    ks_limit_confidence(found, fmax(alike, fmin(lasting, widespread)), &tracker->options);
    return KS_OK;
}

static bool lies_on_blocks(const ks_tracker *tracker, const ks_image *moving,
                           const ks_registration *found)
{
    ks_registration turn = *found;
    turn.dx = turn.dy = 0;
    if (found->correlation > SURE_CORRELATION ||
        ks_rms_displacement(&turn, moving->shape) > NEAR_BLOCKS)
        return false;
    for (int axis = 0; axis < 2; axis++) {
        const int from = ks_probe_blocks(&tracker->reference, axis);
        const int to = from < 0 ? -1 : ks_probe_blocks(moving, axis);
        const double shift = axis ? found->dy : found->dx;
        if (to >= 0 && fabs(remainder(shift - (to - from), KS_JPEG_BLOCK)) < NEAR_BLOCKS)
            return true;
    }
    return false;
}

/* Where a scene is smooth, JPEG's blocks draw the match to the nearest place where they coincide.
 * They hardly draw the binned images, so the result is as uncertain as those disagree. */
static void confirm_off_blocks(const ks_tracker *tracker, const ks_registration *binned,
                               ks_registration *found)
{
    const double disagreement =
        hypot(ks_distance_between(found, binned, tracker->reference.shape), binned->uncertainty);
    found->uncertainty = hypot(found->uncertainty, disagreement);
    ks_limit_confidence(found, 2 * KS_MOST_UNCERTAINTY / disagreement, &tracker->options);
}

/* In noise, fine detail shows little of a misfit, or of a match that lies to one side. */
static void add_binned_misfit(const ks_tracker *tracker, const ks_registration *binned,
                              ks_registration *found)
{
    const double apart = ks_distance_between(found, binned, tracker->reference.shape);
    if (binned->correlation < found->correlation || (apart > 2 * KS_RETRY_BIN && !binned->ok))
        return;
    const double disagreement = fmax(apart - 2 * hypot(found->uncertainty, binned->uncertainty), 0);
    ks_add_misfit(found, hypot(fmax(binned->residual, found->residual), disagreement),
                  &tracker->options);
}

static ks_status confirm(ks_tracker *tracker, const ks_image *moving, ks_registration *found)
{
    const bool at_rest = can_be_at_rest(tracker, moving) && is_at_rest(found, moving->shape);
    const bool on_blocks = lies_on_blocks(tracker, moving, found);
    const bool is_weak = found->correlation < KS_CLEAR_CORRELATION;
    if (!at_rest && !on_blocks && !is_weak)
        return KS_OK;
    ks_registration binned;
    KS_TRY(ks_make_attempt(tracker, KS_ATTEMPT_BINNED, moving, &binned));
    if (at_rest)
        KS_TRY(confirm_rest(tracker, moving, binned, found));
    if (on_blocks)
        confirm_off_blocks(tracker, &binned, found);
    else if (is_weak)
        add_binned_misfit(tracker, &binned, found);
    return KS_OK;
}

/* What the camera put into both images, which the plain attempt has seen, cannot win a later one.
 */
static ks_status try_other_ways(ks_tracker *tracker, const ks_image *moving, bool rest_is_suspect,
                                ks_registration *found)
{
    const bool bins = can_bin(tracker, moving);
    const bool halves = bins && tracker->options.model != KS_MODEL_SHIFT;
    const ks_attempt_kind first = halves ? KS_ATTEMPT_HALVED
                                  : bins ? KS_ATTEMPT_BINNED
                                         : KS_ATTEMPT_INVERTED;
    for (ks_attempt_kind kind = first; kind <= KS_ATTEMPT_EDGES && !found->ok; kind++) {
        ks_registration other;
        KS_TRY(ks_make_attempt(tracker, kind, moving, &other));
        ks_discount_confidence(&other, LATE_MARGIN, &tracker->options);
        if (!other.ok || (rest_is_suspect && is_at_rest(&other, moving->shape)))
            continue;
        if (kind <= KS_ATTEMPT_BINNED)
            replace(found, other);
        else if (!lies_on_blocks(tracker, moving, &other))
            *found = other;
    }
    return KS_OK;
}

/* Of a motion into the moving image as `stretch` resamples it, makes one into the image itself. */
static void unstretch(const float stretch[6], ks_shape reference, ks_registration *found)
{
    const ks_mapping by = {
        {stretch[0], stretch[1], stretch[2], stretch[3], stretch[4], stretch[5], 0, 0, 1}};
    ks_set_mapping(found, ks_mapping_after(by, ks_mapping_of(found)),
                   ks_centre_of(reference.width, reference.height));
}

/* An affine map grows from a similarity, which a strong stretch hides. */
static ks_status try_stretches(ks_tracker *tracker, const ks_image *moving, ks_registration *found)
{
    const double centre[2] = {0.5 * (moving->shape.width - 1), 0.5 * (moving->shape.height - 1)};
    for (int i = 0; i < STRETCHES && !found->ok; i++) {
        const double along = STRETCH * cos(2 * M_PI * i / STRETCHES);
        const double shear = STRETCH * sin(2 * M_PI * i / STRETCHES);
        const float matrix[6] = {1 + along, shear,     -along * centre[0] - shear * centre[1],
                                 shear,     1 - along, along * centre[1] - shear * centre[0]};
        memcpy(tracker->stretch, matrix, sizeof matrix);
        ks_registration other;
        KS_TRY(ks_make_attempt(tracker, KS_ATTEMPT_STRETCHED, moving, &other));
        unstretch(matrix, tracker->reference.shape, &other);
        ks_discount_confidence(&other, LATE_MARGIN, &tracker->options);
        if (other.ok)
            *found = other;
    }
    return KS_OK;
}

bool ks_needs_retry(const ks_tracker *tracker, const ks_image *moving, const ks_registration *found)
{
    return !isnan(tracker->fills[0]) || !isnan(tracker->fills[1]) ||
           (can_be_at_rest(tracker, moving) && is_at_rest(found, moving->shape));
}

ks_status ks_retry(ks_tracker *tracker, const ks_image *moving, ks_registration *found)
{
    const ks_shape shape = moving->shape;
    const bool rested =
        can_be_at_rest(tracker, moving) && ks_rms_displacement(found, shape) < AT_REST;
    if (can_be_at_rest(tracker, moving) &&
        (!found->ok || ks_rms_displacement(found, shape) < PATTERN_REACH)) {
        ks_registration muted;
        KS_TRY(ks_make_attempt(tracker, KS_ATTEMPT_MUTED, moving, &muted));
        *found = ks_choose_by_votes(*found, muted, shape, &tracker->options, &tracker->votes);
    }
    if (found->ok)
        return can_bin(tracker, moving) ? confirm(tracker, moving, found) : KS_OK;
    if (tracker->options.model > KS_MODEL_SIMILARITY)
        KS_TRY(try_stretches(tracker, moving, found));
    if (ks_misfits(found, &tracker->options) && found->correlation > KS_CLEAR_CORRELATION)
        return KS_OK;
    return try_other_ways(tracker, moving, rested, found);
}
