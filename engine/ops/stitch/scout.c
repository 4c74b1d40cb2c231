/* Measuring a layout on a few pairs. A distinct match settles a step. So do several that rest on a
 * bead or two, if they agree: chance would scatter them. A repeating texture has no vote, since
 * its wrong matches agree too. */
#include "ops/stitch/alignment.h"

enum {
    ENOUGH_DISTINCT = 3,
    ENOUGH_AGREEING = 8, /* to show the scatter too */
};

#define ENOUGH_SUPPORT 6.0
#define AGREEMENT 0.05  /* of a tile */
#define LEAST_STEP 0.04 /* of a tile, to show a direction */
#define AS_GIVEN 0.02   /* of a tile, but at least 3 pixels */

static ks_offset error_of(const ks_pair *pair)
{
    return pair->match.offset - pair->searched_at;
}

static double vote_of(const ks_match *match)
{
    if (match->distinct)
        return 2 * ENOUGH_SUPPORT;
    if (match->confidence < KS_PROBABLE)
        return 0;
    return match->repeats ? 1e-3 : fmin(fmax(match->features, 1), KS_MANY_FEATURES - 1);
}

static bool agrees(const ks_alignment *alignment, const ks_pair *pair, ks_offset error)
{
    return vote_of(&pair->match) > 0 && cabs(error_of(pair) - error) <= AGREEMENT * alignment->side;
}

static void find_consensus(const ks_alignment *alignment, ks_scouts *scouts)
{
    const ks_pair *end = scouts->pairs + scouts->count;
    scouts->support = 0;
    scouts->step = 0;
    for (const ks_pair *centre = scouts->pairs; centre < end; centre++) {
        ks_offset step = 0;
        ks_offset error = 0;
        double support = 0;
        for (const ks_pair *pair = scouts->pairs; pair < end && vote_of(&centre->match) > 0;
             pair++) {
            const double vote = agrees(alignment, pair, error_of(centre)) * vote_of(&pair->match);
            step += vote * pair->match.offset;
            error += vote * error_of(pair);
            support += vote;
        }
        if (support > scouts->support) {
            scouts->support = support;
            scouts->step = step / support;
            scouts->error = error / support;
        }
    }
}

static bool is_kept(const ks_alignment *alignment, const ks_scouts *scouts, const ks_pair *pair)
{
    return pair->match.distinct && cabs(error_of(pair) - scouts->error) < alignment->side / 2;
}

/* Returns whether more scouts would add little. */
static bool count_votes(const ks_alignment *alignment, ks_scouts *scouts)
{
    find_consensus(alignment, scouts);
    double distances[KS_MOST_SCOUTS];
    int count = 0;
    int agreeing = 0;
    int distinct = 0;
    int found = 0;
    int repeating = 0;
    for (const ks_pair *pair = scouts->pairs; pair < scouts->pairs + scouts->count; pair++) {
        const bool in_step = agrees(alignment, pair, scouts->error);
        if (in_step || is_kept(alignment, scouts, pair) ||
            (pair->match.repeats && scouts->support < 1))
            distances[count++] = cabs(error_of(pair) - scouts->error);
        agreeing += in_step;
        distinct += in_step && pair->match.distinct;
        found += vote_of(&pair->match) > 0;
        repeating += pair->match.repeats;
    }
    scouts->repeats = 4 * repeating > found;
    scouts->agreeing = agreeing;
    scouts->scatter = count > 1 ? ks_median_of(distances, count) : 0;
    scouts->known = scouts->repeats ? distinct > 1 : scouts->support >= ENOUGH_SUPPORT;
    return (distinct >= ENOUGH_DISTINCT && !scouts->repeats) ||
           (scouts->known && agreeing >= ENOUGH_AGREEING);
}

ks_status ks_scout_sides(ks_alignment *alignment, ks_scouts *scouts, const ks_offset sides[])
{
    for (ks_pair *pair = scouts->pairs; pair < scouts->pairs + scouts->count; pair++) {
        KS_TRY(ks_progress(alignment->mosaic->context, "matching", 0));
        KS_TRY(sides ? ks_search_sides(alignment, pair, sides)
                     : ks_search_blindly(alignment, pair));
        const ks_offset direction = ks_direction_of(alignment, pair->match.offset);
        if (scouts->either_way && creal(direction) + cimag(direction) < 0)
            *pair = ks_reversed(*pair);
        if (count_votes(alignment, scouts))
            break;
    }
    return KS_OK;
}

/* Even a repeating texture bears out a layout that was given, if it matches just there. */
static ks_status scout_as_given(ks_alignment *alignment, ks_scouts *scouts)
{
    for (ks_pair *pair = scouts->pairs; pair < scouts->pairs + scouts->count; pair++) {
        KS_TRY(ks_progress(alignment->mosaic->context, "matching", 0));
        KS_TRY(ks_search_near(alignment, pair, pair->searched_at, true));
        if (count_votes(alignment, scouts))
            return KS_OK;
    }
    return KS_OK;
}

static bool is_as_given(const ks_alignment *alignment, const ks_scouts *scouts)
{
    const double given = alignment->options.max_shift;
    return scouts->agreeing >= ks_clamp(scouts->count, 1, 2) &&
           cabs(scouts->error) <= (isnan(given) ? fmax(AS_GIVEN * alignment->side, 3) : given);
}

static ks_status scout_axis(ks_alignment *alignment, bool rough, int axis, ks_scouts *scouts)
{
    const ks_offset ahead = axis ? I : 1;
    if (!rough)
        KS_TRY(scout_as_given(alignment, scouts));
    const ks_scouts as_given = *scouts;
    const bool vouched = !rough && is_as_given(alignment, scouts);
    if (!scouts->known && (rough || isnan(alignment->options.max_shift)))
        KS_TRY(ks_scout_sides(alignment, scouts, (ks_offset[]){ahead, 0}));
    const ks_scouts likelier = rough ? *scouts : as_given;
    if (!scouts->known)
        KS_TRY(ks_scout_sides(alignment, scouts, (ks_offset[]){-ahead, I * ahead, -I * ahead, 0}));
    if (scouts->known)
        return KS_OK;
    *scouts = likelier;
    scouts->known = vouched;
    if (!rough && !vouched && scouts->support < 2)
        scouts->step = 0;
    return KS_OK;
}

/* Takes the pairs along an axis that stray sideways by at most this share of their step. */
static void take_scouts(const ks_alignment *alignment, int axis, double slant, ks_scouts *scouts)
{
    *scouts = (ks_scouts){0};
    for (int i = 0; i < alignment->pair_count && scouts->count < KS_MOST_SCOUTS; i++) {
        ks_pair pair = alignment->pairs[ks_scout_number(i, alignment->pair_count)];
        pair.searched_at = ks_pair_offset(alignment->nominal, &pair);
        const double along = ks_along(pair.searched_at, axis);
        if (fabs(along) >= LEAST_STEP * alignment->side &&
            fabs(ks_along(pair.searched_at, !axis)) <= slant * fabs(along))
            scouts->pairs[scouts->count++] = along < 0 ? ks_reversed(pair) : pair;
    }
}

/* Neighbours are found as if the tiles were square, since the axes may be swapped. */
static ks_status choose_scouts(ks_alignment *alignment, ks_scouts scouts[2])
{
    const bool positioned = alignment->options.positioned;
    const double aspect = (double)ks_tile_side(alignment, 0, 0) / ks_tile_side(alignment, 0, 1);
    for (int i = 0; i < alignment->count; i++)
        alignment->places[i] = (positioned ? fmin(aspect, 1 / aspect) : 1) * alignment->nominal[i];
    KS_TRY(ks_pair_neighbours(alignment));
    for (int axis = 0; axis < 2; axis++) {
        take_scouts(alignment, axis, positioned ? 0.4 : 0, &scouts[axis]);
        if (positioned && !scouts[axis].count) /* staggered rows */
            take_scouts(alignment, axis, 0.9, &scouts[axis]);
    }
    alignment->pair_count = 0;
    return KS_OK;
}

ks_status ks_adopt_scouts(ks_alignment *alignment, const ks_scouts *scouts)
{
    alignment->known[ks_axis_of(alignment, scouts->step)] |= scouts->known;
    alignment->repeats |= scouts->repeats;
    alignment->scatter = fmax(alignment->scatter, scouts->scatter);
    for (int i = 0; scouts->step != 0 && i < scouts->count; i++) {
        ks_pair pair = scouts->pairs[i];
        pair.searched = true;
        if (is_kept(alignment, scouts, &pair))
            KS_TRY(ks_add_pair(alignment, pair));
    }
    return KS_OK;
}

/* Turns the layout's axes to the scouts' directions, and keeps them square. */
static void orient(ks_alignment *alignment, ks_scouts scouts[2])
{
    const int surer = scouts[1].support > scouts[0].support;
    ks_offset *axes = alignment->axes;
    for (int i = 0; i < 2; i++) {
        const int axis = i ? !surer : surer;
        ks_scouts *along = &scouts[axis];
        if (along->known && cabs(along->error) > cabs(along->step) / 2)
            axes[axis] = ks_direction_of(alignment, along->step);
        if (i && creal(axes[0] * conj(axes[1])) != 0) {
            axes[axis] = cimag(axes[surer]) != 0 ? 1 : I;
            *along = (ks_scouts){0};
        }
    }
}

ks_status ks_scout_layout(ks_alignment *alignment, bool rough, ks_scouts scouts[2])
{
    KS_TRY(choose_scouts(alignment, scouts));
    for (int axis = 0; axis < 2; axis++)
        KS_TRY(scout_axis(alignment, rough, axis, &scouts[axis]));
    /* Where a repeating texture belies the given layout along one axis, it agrees along the other
     * by chance. */
    for (int axis = 0; axis < 2; axis++)
        if (scouts[!axis].repeats && !scouts[!axis].known)
            scouts[axis].known &= scouts[axis].support >= ENOUGH_SUPPORT;
    orient(alignment, scouts);
    KS_TRY(ks_adopt_scouts(alignment, &scouts[0]));
    return ks_adopt_scouts(alignment, &scouts[1]);
}
