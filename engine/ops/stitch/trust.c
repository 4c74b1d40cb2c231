/* Which matches make a tile `ok`. One that is distinct stands alone. Any other may be a
 * coincidence, and needs the support of the whole: a loop that it closes, or a layout that is known
 * to hold and that expects it there. */
#include "ops/stitch/alignment.h"

#define LEAST_STRAIN 1e-4
#define NARROW 0.33 /* an overlap, as a share of a tile */

/* Pixels, for a match on no loop. The errors of a few features have long tails. */
#define MOST_UNCERTAINTY 0.18
#define MOST_NOISE 0.6
#define LEAST_FEATURES 0.6 /* less is an edge, or a bead that hardly agrees */

/* Of a tile: the scatter, beyond which windows hold several periods. */
#define LOOSEST_STAGE 0.025

static bool is_expected(const ks_alignment *alignment, const ks_pair *pair)
{
    const ks_match *match = &pair->match;
    const double most = LOOSEST_STAGE * alignment->side;
    if (ks_is_loose(alignment) && (match->features < KS_SEVERAL_FEATURES || match->repeats))
        return false;
    return match->unrivalled && alignment->known[ks_axis_of(alignment, match->offset)] &&
           (!alignment->repeats || (match->predicted && alignment->scatter < most &&
                                    ks_misfit(pair, alignment->nominal) < 4 * alignment->scatter));
}

/* In a scene that repeats, a doubtful match with no rival has more likely missed it. */
static bool is_distinct(const ks_alignment *alignment, const ks_match *match)
{
    return match->distinct && (!alignment->repeats || match->confidence >= KS_SURE);
}

/* Three tiles that overlap share their features, so one coincidence closes a loop of them. */
static bool is_narrow_side(const ks_alignment *alignment, ks_offset offset)
{
    const int axis = ks_axis_of(alignment, offset);
    return fabs(ks_along(offset, axis)) > (1 - NARROW) * ks_tile_side(alignment, 0, axis) &&
           fabs(ks_along(offset, !axis)) < NARROW / 2 * ks_tile_side(alignment, 0, !axis);
}

static bool may_close_loop(const ks_alignment *alignment, const ks_pair *pair)
{
    const ks_match *match = &pair->match;
    const bool is_in_grid = !ks_is_sequence(&alignment->options) && !ks_is_loose(alignment) &&
                            is_narrow_side(alignment, match->offset);
    return is_distinct(alignment, match) || is_expected(alignment, pair) ||
           (match->unrivalled && !match->repeats && !alignment->repeats &&
            match->noise <= MOST_NOISE && (is_in_grid || match->features >= KS_MANY_FEATURES));
}

/* If a loop did not close, the match that was dropped may have been the right one. */
static bool stands_alone(const ks_alignment *alignment, const ks_pair *pair, const bool contested[])
{
    const ks_match *match = &pair->match;
    const bool is_rich = match->features >= KS_MANY_FEATURES;
    const bool is_exact =
        is_rich || match->distinct || ks_is_loose(alignment)
            ? match->noise <= MOST_NOISE
            : match->confidence >= KS_PROBABLE && match->uncertainty <= MOST_UNCERTAINTY;
    if (!is_exact || (!match->distinct && match->features < LEAST_FEATURES))
        return false;
    const bool is_contested =
        contested[alignment->groups[pair->first]] || contested[alignment->groups[pair->second]];
    return is_distinct(alignment, match) ||
           (is_expected(alignment, pair) && (!is_contested || (is_rich && !alignment->repeats)));
}

static ks_offset arbitrary_offset(const ks_pair *pair)
{
    return cexp(I * pair->first * (pair->second + 0.5));
}

/* Least squares leaves no misfit in a link that is on no loop, and with arbitrary offsets it leaves
 * some in all others. */
static ks_status group_trusted(ks_alignment *alignment, ks_link links[], ks_offset strained[])
{
    int count = 0;
    for (ks_pair *pair = alignment->pairs; pair < alignment->pairs + alignment->pair_count;
         pair++) {
        pair->trusted &= !pair->lacks_depth;
        if (pair->trusted)
            links[count++] = (ks_link){pair->first, pair->second, arbitrary_offset(pair), 1};
    }
    return ks_solve_links(alignment->mosaic->context, links, count, alignment->count, strained,
                          alignment->groups);
}

/* Where many matches have another period within reach, those that seem to have none are flukes. */
static void doubt_short_periods(ks_alignment *alignment)
{
    int lead = 0;
    for (ks_pair *pair = alignment->pairs; pair < alignment->pairs + alignment->pair_count; pair++)
        if (pair->match.confidence > 0 && !pair->match.distinct)
            lead += pair->match.unrivalled ? 1 : -3;
    if (alignment->repeats && lead < 0)
        alignment->known[0] = alignment->known[1] = false;
}

static ks_status regroup(ks_alignment *alignment, ks_link links[], ks_offset strained[],
                         bool contested[])
{
    ks_pair *const end = alignment->pairs + alignment->pair_count;
    const int *groups = alignment->groups;
    doubt_short_periods(alignment);
    for (ks_pair *pair = alignment->pairs; pair < end; pair++)
        pair->trusted = pair->match.confidence > 0 && may_close_loop(alignment, pair);
    KS_TRY(group_trusted(alignment, links, strained));
    for (ks_pair *pair = alignment->pairs; pair < end; pair++)
        pair->trusted &=
            cabs(ks_pair_offset(strained, pair) - arbitrary_offset(pair)) > LEAST_STRAIN;
    KS_TRY(group_trusted(alignment, links, strained));
    for (ks_pair *pair = alignment->pairs; pair < end; pair++) {
        if (pair->refuted && groups[pair->first] != groups[pair->second])
            contested[groups[pair->first]] = contested[groups[pair->second]] = true;
        if (pair->trusted && pair->match.predicted && !alignment->repeats &&
            !ks_is_sequence(&alignment->options))
            alignment->known[ks_axis_of(alignment, pair->match.offset)] = true;
    }
    for (ks_pair *pair = alignment->pairs; pair < end; pair++)
        pair->trusted = pair->trusted || stands_alone(alignment, pair, contested);
    return group_trusted(alignment, links, strained);
}

ks_status ks_group_by_trust(ks_alignment *alignment)
{
    ks_context *context = alignment->mosaic->context;
    ks_link *links = ks_alloc(context, alignment->pair_count, sizeof *links);
    ks_offset *strained = ks_alloc_zeroed(context, alignment->count, sizeof *strained);
    bool *contested = ks_alloc_zeroed(context, alignment->count, sizeof *contested);
    const ks_status status = links && strained && contested
                                 ? regroup(alignment, links, strained, contested)
                                 : KS_ERROR_MEMORY;
    ks_free(links);
    ks_free(strained);
    ks_free(contested);
    return status;
}
