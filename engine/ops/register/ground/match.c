/* The search starts on the overlap that the files claim, and widens until there is a match, so that
 * good georeferencing reads no more than the overlap and bad georeferencing still gets an answer.
 */
#include "ops/register/ground/match.h"

#include "core/text.h"
#include "ops/register/ground/cuts.h"

/* In pixels of the coarser image. */
#define FIRST_MARGIN 4.0
#define FAR_OFF 64.0
#define THIN 16.0

/* The factors by which a match must pass its tests. In a thin strip, one edge can carry it along.
 */
#define MARGIN_IF_FAR 2.0
#define MARGIN_IF_THIN 1.25

#define WIDENING 2           /* of the margin, from one attempt to the next */
#define LEAST_GROWTH 2       /* in pixels read, for another attempt to be worth it */
#define MOST_GROWTH 4        /* over the first attempt, */
#define AFFORDABLE (1 << 26) /* unless it reads no more pixels than this */
#define EVERYWHERE 0x1p40    /* a margin */
#define WELL_COVERED 0.9     /* the share of the true overlap that a match must have seen */

typedef struct search {
    const ks_plane_pair *pair;
    const ks_placement *claimed;
    const ks_register_options *options;
    ks_cuts whole;
    double first_pixels, last_pixels; /* that the attempts so far have read */
    ks_ground_match *best;
} search;

static ks_context *context_of(const search *state)
{
    return state->pair->stacks[REFERENCE]->context;
}

/* How far the middle of the overlap moves between two placements, in pixels of the reference. */
static double disagreement(const ks_placement *other, const ks_placement *found)
{
    const ks_xy centre = ks_bounds_centre(ks_placement_focus(found));
    return ks_xy_distance(ks_placement_backward(other, ks_placement_forward(found, centre)),
                          centre);
}

static bool is_far_off(const search *state, const ks_ground_match *match)
{
    return !(disagreement(state->claimed, &match->placement) <= FAR_OFF * state->whole.pixel);
}

static bool is_thin(const ks_ground_match *match, double pixel)
{
    const ks_xy size = ks_bounds_size(ks_placement_focus(&match->placement));
    return fmin(size.x, size.y) < THIN * pixel;
}

/* Measures again, on just the overlap that the match implies. */
static ks_status confirm(const search *state, double pixel, ks_ground_match *match)
{
    const ks_ground_match first = *match;
    const ks_cuts cuts = ks_plan_cuts(&first.placement, FIRST_MARGIN * pixel);
    if (cuts.pixels > 0)
        KS_TRY(ks_register_cuts(ks_register, state->pair, &cuts, *state->options, match));
    if (cuts.pixels == 0 || !(disagreement(&first.placement, &match->placement) < 2 * pixel)) {
        *match = first;
        match->motion.confidence = 0;
        match->motion.ok = false;
    }
    return KS_OK;
}

static bool has_seen_overlap(const ks_cuts *cuts, const ks_ground_match *match)
{
    const ks_bounds overlap = ks_placement_focus(&match->placement);
    return ks_bounds_area(ks_bounds_shared(overlap, cuts->boxes[REFERENCE])) >=
           WELL_COVERED * ks_bounds_area(overlap);
}

/* Why the claimed overlap does not match is worth telling, but not again for each wider one. */
static ks_status attempt(search *state, const ks_placement *placement, const ks_cuts *cuts)
{
    const bool is_first = state->first_pixels == 0;
    state->first_pixels = is_first ? cuts->pixels : state->first_pixels;
    state->last_pixels = cuts->pixels;
    ks_ground_match match = {*placement};
    KS_TRY(ks_register_cuts(is_first ? ks_register : ks_register_as_tracked, state->pair, cuts,
                            *state->options, &match));
    if (match.motion.ok && isnan(state->options->max_shift)) {
        if (!is_first || !has_seen_overlap(cuts, &match) || is_far_off(state, &match))
            KS_TRY(confirm(state, cuts->pixel, &match));
        if (is_far_off(state, &match))
            ks_discount_confidence(&match.motion, MARGIN_IF_FAR, state->options);
    }
    if (match.motion.ok && is_thin(&match, cuts->pixel))
        ks_discount_confidence(&match.motion, MARGIN_IF_THIN, state->options);
    if (is_first || match.motion.ok)
        *state->best = match;
    return KS_OK;
}

static bool can_afford(const search *state, const ks_cuts *cuts)
{
    return cuts->pixels <= fmax(MOST_GROWTH * state->first_pixels, AFFORDABLE);
}

/* `reach` is the margin that the search got to. */
static ks_status widen(search *state, double *reach)
{
    double margin = FIRST_MARGIN * state->whole.pixel;
    for (bool is_claimed = true; !state->best->motion.ok && *reach < EVERYWHERE;
         is_claimed = false) {
        const ks_cuts cuts = ks_plan_cuts(state->claimed, margin);
        const bool is_whole =
            state->whole.pixels > 0 && cuts.pixels >= state->whole.pixels * (1 - 1e-6);
        if (!is_claimed && !can_afford(state, &cuts))
            break;
        if (cuts.pixels > (is_whole ? 1 : LEAST_GROWTH) * state->last_pixels) {
            KS_TRY(attempt(state, state->claimed, &cuts));
            *reach = margin;
        }
        margin *= WIDENING;
        *reach = is_whole || margin >= EVERYWHERE ? EVERYWHERE : *reach;
    }
    return KS_OK;
}

/* The georeferencing may even be wrong about the size of the pixels, or which way is up. */
static ks_status try_arrays(search *state)
{
    const ks_placement arrays = ks_placement_of_arrays(state->pair->stacks);
    const ks_cuts cuts = ks_plan_cuts(&arrays, EVERYWHERE);
    const ks_mapping claimed = ks_placement_tangent(state->claimed, (ks_xy){0, 0});
    const double *m = claimed.m;
    const bool is_new = !(fabs(m[0] - 1) + fabs(m[1]) + fabs(m[3]) + fabs(m[4] - 1) < 1e-6);
    return is_new && can_afford(state, &cuts) ? attempt(state, &arrays, &cuts) : KS_OK;
}

typedef struct length_text {
    char text[64];
} length_text;

/* `pixels` are the reference's. */
static length_text on_map(const ks_placement *placement, double pixels)
{
    const char *unit = ks_stack_metadata(placement->files[REFERENCE])->map_unit;
    const double length = pixels * ks_mapping_gain(placement->to_map[REFERENCE]);
    length_text said = {"very far"};
    if (isfinite(length))
        ks_format(said.text, sizeof said.text, length < 1000 ? "%.3g %s" : "%.0f %s", length,
                  *unit ? unit : "map units");
    return said;
}

static void explain_failure(const search *state, double reach)
{
    const ks_placement *claimed = state->claimed;
    const ks_xy size = ks_bounds_size(ks_placement_overlap(claimed, 0));
    const ks_bounds both = ks_bounds_shared(state->whole.boxes[MOVING], claimed->images[REFERENCE]);
    const double gap = hypot(fmax(both.low.x - both.high.x, 0), fmax(both.low.y - both.high.y, 0));
    char claim[160];
    if (size.x * size.y > 0)
        ks_format(claim, sizeof claim,
                  "share %.0fx%.0f pixels of the reference, where there is no reliable match",
                  ceil(size.x - 1e-3), ceil(size.y - 1e-3));
    else
        ks_format(claim, sizeof claim, "do not overlap: they lie %s apart",
                  on_map(claimed, gap).text);
    char rest[160] = "nothing matches elsewhere either";
    if (reach < EVERYWHERE)
        ks_format(rest, sizeof rest, "if it is off by more than %s, turn georeferencing off",
                  on_map(claimed, reach).text);
    ks_log(context_of(state), KS_LOG_WARNING, "by their georeferencing the images %s; %s", claim,
           rest);
}

static void explain_match(const search *state)
{
    const ks_placement *found = &state->best->placement;
    if (found->files[MOVING] != state->claimed->files[MOVING])
        ks_log(context_of(state), KS_LOG_WARNING,
               "the images match as arrays, but not as their georeferencing scales and turns them: "
               "one file's pixel size or coordinate system is wrong");
    else if (is_far_off(state, state->best))
        ks_log(context_of(state), KS_LOG_WARNING,
               "the images match, but their georeferencing disagrees by %s",
               on_map(found, disagreement(state->claimed, found)).text);
}

/* Puts the motion between the arrays in place of that between the cuts. */
static void convert_to_arrays(ks_ground_match *match)
{
    const ks_placement *placement = &match->placement;
    ks_mapping matrix =
        ks_placement_matrix(placement, ks_placement_focus(placement), &match->matrix_error);
    const double w = matrix.m[8];
    bool is_finite = true;
    for (int i = 0; i < 9; i++)
        is_finite &= isfinite(matrix.m[i] /= w);
    matrix = is_finite ? matrix : KS_IDENTITY;
    match->matrix_error = placement->projection && is_finite ? match->matrix_error : NAN;

    ks_set_mapping(&match->motion, matrix, ks_bounds_centre(placement->images[REFERENCE]));
}

ks_status ks_match_on_ground(const ks_plane_pair *pair, const ks_placement *claimed,
                             const ks_register_options *options, ks_ground_match *match)
{
    *match = (ks_ground_match){*claimed, {.uncertainty = KS_MAX_SIDE}};
    search state = {pair, claimed, options, ks_plan_cuts(claimed, EVERYWHERE), .best = match};
    /* A world map has no outline in a local projection. */
    const ks_cuts near = ks_plan_cuts(claimed, FIRST_MARGIN);
    const ks_cuts *known = near.pixels > 0 ? &near : &state.whole;
    state.whole.pixel = known->pixels > 0 ? known->pixel : 1;

    double reach = 0;
    if (isnan(options->max_shift)) {
        KS_TRY(widen(&state, &reach));
        if (!match->motion.ok)
            KS_TRY(try_arrays(&state));
    } else if (known->pixels > 0) {
        reach = options->max_shift / known->gain;
        const ks_cuts cuts = ks_plan_cuts(claimed, reach);
        if (cuts.pixels > 0)
            KS_TRY(attempt(&state, claimed, &cuts));
    }
    if (match->motion.ok)
        explain_match(&state);
    else
        explain_failure(&state, reach);
    convert_to_arrays(match);
    return KS_OK;
}
