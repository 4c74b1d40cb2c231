/* Whether a model with more freedom fits a pair better. */
#include "ops/register/retries.h"

#include <math.h>

#define WEAK_CORRELATION 0.55 /* below it, the model may fit only a part of the images */
#define SUSPECT_RESIDUAL 0.3  /* pixels: it may be only what lies near that part */

/* Of two images that are turned or zoomed, one spot still matches at some shift. */
static ks_status compare_richer_model(ks_tracker *once, const ks_image *moving,
                                      ks_registration *found)
{
    const ks_model given = once->options.model;
    ks_registration other;
    once->options.model = given < KS_MODEL_SIMILARITY ? KS_MODEL_SIMILARITY : KS_MODEL_HOMOGRAPHY;
    KS_TRY(ks_make_attempt(once, KS_ATTEMPT_PLAIN, moving, &other));
    once->options.model = given;
    const double apart = ks_distance_between(found, &other, once->reference.shape);
    /* The freer model need not be sure of itself to show that this one is wrong. */
    const bool is_better = other.correlation > (other.ok ? 1 : 2) * found->correlation;
    /* One that only lies elsewhere has found another match, such as the sensor's pattern. */
    ks_registration centred = other;
    centred.dx = found->dx;
    centred.dy = found->dy;
    const double deformed = ks_distance_between(found, &centred, once->reference.shape);
    if (is_better && deformed > fmax(2 * other.uncertainty, 0.1 * apart))
        ks_add_misfit(found, apart, &once->options);
    return KS_OK;
}

/* A pair without a trace of a match is tried as a similarity only, which needs no trace. */
static ks_status suggest_model(ks_tracker *once, const ks_image *moving,
                               const ks_registration *found)
{
    const char *const *names = ks_register_option_table.options->choices;
    const ks_model given = once->options.model;
    const bool misfit = ks_misfits(found, &once->options);
    const ks_model last = misfit ? KS_MODEL_HOMOGRAPHY : KS_MODEL_SIMILARITY;
    for (ks_model model = ks_max(given + 1, KS_MODEL_SIMILARITY); model <= last; model++) {
        ks_registration other;
        once->options.model = model;
        KS_TRY(ks_make_attempt(once, KS_ATTEMPT_PLAIN, moving, &other));
        ks_registration beyond_shift = other;
        beyond_shift.dx = beyond_shift.dy = 0;
        const double radius = hypot(moving->shape.width, moving->shape.height) / sqrt(12);
        const bool scales = radius * fabs(other.scale - 1) > 0.5 * once->options.max_residual;
        if (!other.ok ||
            ks_rms_displacement(&beyond_shift, moving->shape) < 0.5 * once->options.max_residual)
            continue;
        const ks_model fitting = model == KS_MODEL_SIMILARITY && !scales ? KS_MODEL_RIGID : model;
        if (fitting > given)
            ks_log(once->context, KS_LOG_WARNING,
                   "the model '%s' does not fit these images, but '%s' does: they are turned by "
                   "%.2f degrees and scaled by %.4f%s",
                   names[given], names[fitting], other.angle, other.scale,
                   model == KS_MODEL_AFFINE       ? ", and stretched"
                   : model == KS_MODEL_HOMOGRAPHY ? ", and seen in perspective"
                                                  : "");
        return KS_OK;
    }
    if (!misfit || found->correlation <= KS_CLEAR_CORRELATION)
        return KS_OK;
    const double by_misfit = ks_confidence_of(once->options.max_residual / found->residual);
    if (found->confidence > 0.99 * by_misfit) /* it passed every other test */
        ks_log(once->context, KS_LOG_WARNING,
               "the model '%s' misses the motion by %.1f pixels, and no other fits: max-residual "
               "says how much is accepted",
               names[given], found->residual);
    return KS_OK;
}

ks_status ks_check_model(ks_tracker *once, const ks_image *moving, ks_registration *found)
{
    const ks_register_options *options = &once->options;
    const bool is_suspect =
        found->correlation < WEAK_CORRELATION || found->residual > SUSPECT_RESIDUAL;
    /* A limited search may read only a strip, which says nothing of a turn. */
    if (found->ok && is_suspect && options->model < KS_MODEL_HOMOGRAPHY &&
        isnan(options->max_shift))
        KS_TRY(compare_richer_model(once, moving, found));
    return found->ok ? KS_OK : suggest_model(once, moving, found);
}
