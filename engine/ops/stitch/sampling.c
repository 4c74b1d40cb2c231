/* Measuring a layout on a few pairs. A distinct match settles a step. So do several that rest on a
 * bead or two, if they agree: chance would scatter them. A repeating texture has no vote, since
 * its wrong matches agree too. */
#include "core/quantile.h"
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

static void find_consensus(const ks_alignment *alignment, ks_pair_sample *sample)
{
    const ks_pair *end = sample->pairs + sample->count;
    sample->support = 0;
    sample->step = 0;
    for (const ks_pair *centre = sample->pairs; centre < end; centre++) {
        ks_offset step = 0;
        ks_offset error = 0;
        double support = 0;
        for (const ks_pair *pair = sample->pairs; pair < end && vote_of(&centre->match) > 0;
             pair++) {
            const double vote = agrees(alignment, pair, error_of(centre)) * vote_of(&pair->match);
            step += vote * pair->match.offset;
            error += vote * error_of(pair);
            support += vote;
        }
        if (support > sample->support) {
            sample->support = support;
            sample->step = step / support;
            sample->error = error / support;
        }
    }
}

static bool is_kept(const ks_alignment *alignment, const ks_pair_sample *sample,
                    const ks_pair *pair)
{
    return pair->match.distinct && cabs(error_of(pair) - sample->error) < alignment->side / 2;
}

/* Returns whether more pairs would add little. */
static bool count_votes(const ks_alignment *alignment, ks_pair_sample *sample)
{
    find_consensus(alignment, sample);
    double distances[KS_MOST_SAMPLED];
    int count = 0;
    int agreeing = 0;
    int distinct = 0;
    int found = 0;
    int repeating = 0;
    for (const ks_pair *pair = sample->pairs; pair < sample->pairs + sample->count; pair++) {
        const bool in_step = agrees(alignment, pair, sample->error);
        if (in_step || is_kept(alignment, sample, pair) ||
            (pair->match.repeats && sample->support < 1))
            distances[count++] = cabs(error_of(pair) - sample->error);
        agreeing += in_step;
        distinct += in_step && pair->match.distinct;
        found += vote_of(&pair->match) > 0;
        repeating += pair->match.repeats;
    }
    sample->repeats = 4 * repeating > found;
    sample->agreeing = agreeing;
    sample->scatter = count > 1 ? ks_quantile_of_doubles(distances, count, 0.5) : 0;
    sample->known = sample->repeats ? distinct > 1 : sample->support >= ENOUGH_SUPPORT;
    return (distinct >= ENOUGH_DISTINCT && !sample->repeats) ||
           (sample->known && agreeing >= ENOUGH_AGREEING);
}

ks_status ks_sample_sides(ks_alignment *alignment, ks_pair_sample *sample, const ks_offset sides[])
{
    for (ks_pair *pair = sample->pairs; pair < sample->pairs + sample->count; pair++) {
        KS_TRY(ks_progress(alignment->mosaic->context, "matching", 0));
        KS_TRY(sides ? ks_search_sides(alignment, pair, sides)
                     : ks_search_blindly(alignment, pair));
        const ks_offset direction = ks_direction_of(alignment, pair->match.offset);
        if (sample->either_way && creal(direction) + cimag(direction) < 0)
            *pair = ks_reversed(*pair);
        if (count_votes(alignment, sample))
            break;
    }
    return KS_OK;
}

/* Even a repeating texture bears out a layout that was given, if it matches just there. */
static ks_status sample_as_given(ks_alignment *alignment, ks_pair_sample *sample)
{
    for (ks_pair *pair = sample->pairs; pair < sample->pairs + sample->count; pair++) {
        KS_TRY(ks_progress(alignment->mosaic->context, "matching", 0));
        KS_TRY(ks_search_near(alignment, pair, pair->searched_at, true));
        if (count_votes(alignment, sample))
            return KS_OK;
    }
    return KS_OK;
}

static bool is_as_given(const ks_alignment *alignment, const ks_pair_sample *sample)
{
    const double given = alignment->options.max_shift;
    return sample->agreeing >= ks_clamp(sample->count, 1, 2) &&
           cabs(sample->error) <= (isnan(given) ? fmax(AS_GIVEN * alignment->side, 3) : given);
}

static ks_status sample_axis(ks_alignment *alignment, bool rough, int axis, ks_pair_sample *sample)
{
    const ks_offset ahead = axis ? I : 1;
    if (!rough)
        KS_TRY(sample_as_given(alignment, sample));
    const ks_pair_sample as_given = *sample;
    const bool vouched = !rough && is_as_given(alignment, sample);
    if (!sample->known && (rough || isnan(alignment->options.max_shift)))
        KS_TRY(ks_sample_sides(alignment, sample, (ks_offset[]){ahead, 0}));
    const ks_pair_sample likelier = rough ? *sample : as_given;
    if (!sample->known)
        KS_TRY(ks_sample_sides(alignment, sample, (ks_offset[]){-ahead, I * ahead, -I * ahead, 0}));
    if (sample->known)
        return KS_OK;
    *sample = likelier;
    sample->known = vouched;
    if (!rough && !vouched && sample->support < 2)
        sample->step = 0;
    return KS_OK;
}

/* Takes the pairs along an axis that stray sideways by at most this share of their step. */
static void take_sample(const ks_alignment *alignment, int axis, double slant,
                        ks_pair_sample *sample)
{
    *sample = (ks_pair_sample){0};
    for (int i = 0; i < alignment->pair_count && sample->count < KS_MOST_SAMPLED; i++) {
        ks_pair pair = alignment->pairs[ks_sampled_index(i, alignment->pair_count)];
        pair.searched_at = ks_pair_offset(alignment->nominal, &pair);
        const double along = ks_along(pair.searched_at, axis);
        if (fabs(along) >= LEAST_STEP * alignment->side &&
            fabs(ks_along(pair.searched_at, !axis)) <= slant * fabs(along))
            sample->pairs[sample->count++] = along < 0 ? ks_reversed(pair) : pair;
    }
}

/* Neighbours are found as if the tiles were square, since the axes may be swapped. */
static ks_status choose_sample(ks_alignment *alignment, ks_pair_sample sample[2])
{
    const bool positioned = alignment->options.positioned;
    const double aspect = (double)ks_tile_side(alignment, 0, 0) / ks_tile_side(alignment, 0, 1);
    for (int i = 0; i < alignment->count; i++)
        alignment->places[i] = (positioned ? fmin(aspect, 1 / aspect) : 1) * alignment->nominal[i];
    KS_TRY(ks_pair_neighbours(alignment));
    for (int axis = 0; axis < 2; axis++) {
        take_sample(alignment, axis, positioned ? 0.4 : 0, &sample[axis]);
        if (positioned && !sample[axis].count) /* staggered rows */
            take_sample(alignment, axis, 0.9, &sample[axis]);
    }
    alignment->pair_count = 0;
    return KS_OK;
}

ks_status ks_adopt_sample(ks_alignment *alignment, const ks_pair_sample *sample)
{
    alignment->known[ks_axis_of(alignment, sample->step)] |= sample->known;
    alignment->repeats |= sample->repeats;
    alignment->scatter = fmax(alignment->scatter, sample->scatter);
    for (int i = 0; sample->step != 0 && i < sample->count; i++) {
        ks_pair pair = sample->pairs[i];
        pair.searched = true;
        if (is_kept(alignment, sample, &pair))
            KS_TRY(ks_add_pair(alignment, pair));
    }
    return KS_OK;
}

/* Turns the layout's axes to the samples' directions, and keeps them square. */
static void orient(ks_alignment *alignment, ks_pair_sample sample[2])
{
    const int surer = sample[1].support > sample[0].support;
    ks_offset *axes = alignment->axes;
    for (int i = 0; i < 2; i++) {
        const int axis = i ? !surer : surer;
        ks_pair_sample *along = &sample[axis];
        if (along->known && cabs(along->error) > cabs(along->step) / 2)
            axes[axis] = ks_direction_of(alignment, along->step);
        if (i && creal(axes[0] * conj(axes[1])) != 0) {
            axes[axis] = cimag(axes[surer]) != 0 ? 1 : I;
            *along = (ks_pair_sample){0};
        }
    }
}

ks_status ks_sample_layout(ks_alignment *alignment, bool rough, ks_pair_sample sample[2])
{
    KS_TRY(choose_sample(alignment, sample));
    for (int axis = 0; axis < 2; axis++)
        KS_TRY(sample_axis(alignment, rough, axis, &sample[axis]));
    /* Where a repeating texture belies the given layout along one axis, it agrees along the other
     * by chance. */
    for (int axis = 0; axis < 2; axis++)
        if (sample[!axis].repeats && !sample[!axis].known)
            sample[axis].known &= sample[axis].support >= ENOUGH_SUPPORT;
    orient(alignment, sample);
    KS_TRY(ks_adopt_sample(alignment, &sample[0]));
    return ks_adopt_sample(alignment, &sample[1]);
}
