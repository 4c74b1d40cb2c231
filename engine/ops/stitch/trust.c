/* Which matches make a tile `ok`. One that is distinct, in a scene that does not repeat, is proof
 * enough. Any other needs two checks that chance would have to pass separately:
 *
 *     features   several of them agree
 *     layout     it is known to hold, and expects the match there
 *     loop       the match closes one, with matches that rest on other features
 *
 * A wrong period passes the first and the last. So where the texture repeats, one of the two checks
 * must be the layout, with no other period in its reach, or that what does not repeat matches. */
#include "ops/stitch/alignment.h"

#include <stdlib.h>

#define LEAST_STRAIN 1e-4
#define USUAL 2.0    /* times the scatter: nearly all matches are this close to the layout */
#define EXPECTED 4.0 /* and all are this close */

/* Of a tile. */
#define LOOSEST_STAGE 0.025 /* the scatter beyond which windows hold several periods */
#define SAME_FEATURE 0.1

typedef struct workspace {
    ks_link *links;           /* up to one for each pair */
    ks_pair_search *searches; /* the same */
    ks_offset *strained;      /* one for each tile */
    bool *repeating;          /* the same */
} workspace;

static bool needs_examining(const ks_alignment *alignment, const ks_pair *pair)
{
    return pair->match.confidence > 0 && pair->match.unexamined &&
           (pair->match.features < KS_SEVERAL_FEATURES || pair->may_repeat ||
            ks_misfit(pair, alignment->nominal) > USUAL * alignment->scatter);
}

/* Matches that the layout predicted were spared the search for a rival. Now the weak and the
 * unusual ones get it, and it spreads from those for as far as the texture repeats. */
static ks_status examine_doubtful(ks_alignment *alignment, const workspace *work)
{
    ks_pair *const end = alignment->pairs + alignment->pair_count;
    for (;;) {
        int count = 0;
        for (ks_pair *pair = alignment->pairs; pair < end; pair++)
            if (pair->match.repeats)
                work->repeating[pair->first] = work->repeating[pair->second] = true;
        for (ks_pair *pair = alignment->pairs; pair < end; pair++) {
            pair->may_repeat =
                alignment->repeats || work->repeating[pair->first] || work->repeating[pair->second];
            if (needs_examining(alignment, pair))
                work->searches[count++] = (ks_pair_search){pair, .only_examine = true};
        }
        if (!count)
            return KS_OK;
        KS_TRY(ks_search_all(alignment, work->searches, count));
    }
}

/* The period is the texture's, so a quarter of its matches that have a rival speak for all. */
static bool tells_periods_apart(const ks_alignment *alignment)
{
    int lead = 0;
    for (ks_pair *pair = alignment->pairs; pair < alignment->pairs + alignment->pair_count; pair++)
        if (pair->match.confidence > 0 && !pair->match.distinct && pair->may_repeat)
            lead += pair->match.unrivalled ? 1 : -3;
    return lead >= 0 && alignment->scatter < LOOSEST_STAGE * alignment->side;
}

/* How many checks a match passes by itself. */
static int checks_passed(const ks_alignment *alignment, const ks_pair *pair, bool tells_periods)
{
    const ks_match *match = &pair->match;
    if (match->confidence == 0 || pair->lacks_depth)
        return 0;
    const bool has_several = match->features >= KS_SEVERAL_FEATURES;
    const bool is_expected = (match->predicted || match->distinct) &&
                             alignment->known[ks_axis_of(alignment, match->offset)] &&
                             ks_misfit(pair, alignment->nominal) < EXPECTED * alignment->scatter;
    const bool is_pinned = is_expected && !ks_is_loose(alignment);
    if (!pair->may_repeat)
        return match->distinct ? 2
                               : match->unrivalled * (has_several ? 1 + is_expected : is_pinned);
    if (match->distinct && match->confidence >= KS_SURE)
        return 1 + is_pinned;
    return is_pinned && tells_periods && match->unrivalled ? 1 + has_several : 0;
}

static int compare_across(const void *a, const void *b)
{
    const double difference = creal(((const ks_link *)a)->offset - ((const ks_link *)b)->offset);
    return (difference > 0) - (difference < 0);
}

/* A feature where three tiles meet is in several overlaps, so one coincidence would close a loop.
 * Only one of the weak matches that rest on it counts. Each spot holds a pair's index and the
 * feature's place in the mosaic. */
static void count_features_once(ks_alignment *alignment, ks_link spots[])
{
    int count = 0;
    for (int i = 0; i < alignment->pair_count; i++) {
        const ks_pair *pair = &alignment->pairs[i];
        if (pair->checks == 1 && pair->match.features < KS_MANY_FEATURES)
            spots[count++] = (ks_link){i, 0, alignment->places[pair->first] + pair->match.spot};
    }
    qsort(spots, count, sizeof *spots, compare_across);
    const double reach = SAME_FEATURE * alignment->side;
    for (const ks_link *spot = spots; spot < spots + count; spot++)
        for (const ks_link *next = spot + 1;
             next < spots + count && creal(next->offset - spot->offset) < reach; next++)
            if (cabs(next->offset - spot->offset) < reach)
                alignment->pairs[next->first].checks = 0;
}

static ks_offset arbitrary_offset(const ks_pair *pair)
{
    return cexp(I * pair->first * (pair->second + 0.5));
}

/* Least squares leaves no misfit in a link that is on no loop, and with arbitrary offsets it leaves
 * some in all others. */
static ks_status find_loops(ks_alignment *alignment, const workspace *work, bool with_refuted)
{
    ks_pair *const end = alignment->pairs + alignment->pair_count;
    int count = 0;
    for (const ks_pair *pair = alignment->pairs; pair < end; pair++)
        if (pair->checks > 0 || (with_refuted && pair->refuted))
            work->links[count++] = (ks_link){pair->first, pair->second, arbitrary_offset(pair), 1};
    return ks_solve_links(alignment->mosaic->context, work->links, count, alignment->count,
                          work->strained, alignment->groups);
}

static bool is_on_loop(const workspace *work, const ks_pair *pair)
{
    return pair->checks > 0 &&
           cabs(ks_pair_offset(work->strained, pair) - arbitrary_offset(pair)) > LEAST_STRAIN;
}

static ks_status check_matches(ks_alignment *alignment, const workspace *work)
{
    ks_pair *const end = alignment->pairs + alignment->pair_count;
    KS_TRY(examine_doubtful(alignment, work));
    const bool tells_periods = tells_periods_apart(alignment);
    for (ks_pair *pair = alignment->pairs; pair < end; pair++)
        pair->checks = checks_passed(alignment, pair, tells_periods);
    count_features_once(alignment, work->links);
    KS_TRY(find_loops(alignment, work, false));
    for (ks_pair *pair = alignment->pairs; pair < end; pair++)
        pair->on_loop = is_on_loop(work, pair);
    /* If a match's only loop did not close, the one that was dropped may have been right. */
    KS_TRY(find_loops(alignment, work, true));
    for (ks_pair *pair = alignment->pairs; pair < end; pair++) {
        const bool is_rich = pair->match.features >= KS_MANY_FEATURES && !pair->may_repeat;
        pair->trusted =
            pair->on_loop || (pair->checks == 2 && (is_rich || !is_on_loop(work, pair)));
    }
    return KS_OK;
}

ks_status ks_group_by_trust(ks_alignment *alignment)
{
    ks_context *context = alignment->mosaic->context;
    const workspace work = {
        ks_alloc(context, alignment->pair_count, sizeof *work.links),
        ks_alloc(context, alignment->pair_count, sizeof *work.searches),
        ks_alloc_zeroed(context, alignment->count, sizeof *work.strained),
        ks_alloc_zeroed(context, alignment->count, sizeof *work.repeating),
    };
    const bool complete = work.links && work.searches && work.strained && work.repeating;
    const ks_status status = complete ? check_matches(alignment, &work) : KS_ERROR_MEMORY;
    ks_free(work.links);
    ks_free(work.searches);
    ks_free(work.strained);
    ks_free(work.repeating);
    KS_TRY(status);
    return ks_bound_errors(alignment);
}
