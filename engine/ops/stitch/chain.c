/* Tiles that lie on no grid. Each is matched to the one before it. Where that chain breaks, at a
 * blank tile or at the start of a new row, tiles ever further apart are tried until it is mended.
 * With no layout to vouch for a match, only distinct ones count. */
#include "ops/stitch/alignment.h"

enum {
    TRIES_PER_TILE = 6,
    LEAST_TRIES = 300, /* every pair of 25 tiles */
};

#define UNEVENNESS 0.3 /* of a tile */

/* A step like the others is no coincidence, even with fewer features. */
static bool is_in_step(const ks_alignment *alignment, const ks_match *match, ks_offset step)
{
    return step != 0 && cabs(match->offset - step) < UNEVENNESS * alignment->side &&
           match->features >= KS_SEVERAL_FEATURES && match->confidence >= KS_PROBABLE &&
           match->unrivalled && !match->repeats && !alignment->repeats;
}

static ks_status match_chain(ks_alignment *alignment, ks_offset usual_step)
{
    ks_offset step = usual_step;
    for (int i = 1; i < alignment->count; i++) {
        ks_pair pair = {i - 1, i, .searched = true};
        KS_TRY(ks_progress(alignment->mosaic->context, "chaining", (i - 1.0) / alignment->count));
        if (step != 0)
            KS_TRY(ks_search_near(alignment, &pair, step, false));
        KS_TRY(ks_search_blindly(alignment, &pair));
        pair.match.distinct |= is_in_step(alignment, &pair.match, usual_step) ||
                               is_in_step(alignment, &pair.match, -usual_step);
        if (pair.match.distinct) {
            step = pair.match.offset;
        } else {
            pair.match = (ks_match){0};
            KS_TRY(ks_match_at_rest(alignment, &pair));
        }
        KS_TRY(ks_add_pair(alignment, pair));
    }
    return ks_progress(alignment->mosaic->context, "chaining", 1);
}

/* Across a break the motion goes on as before. With no match at all, tiles lie side by side. */
static void follow_chain(ks_alignment *alignment)
{
    const ks_pair *chain = alignment->pairs;
    const ks_pair *model = NULL;
    for (int i = alignment->count - 2; i >= 0; i--)
        model = chain[i].match.confidence > 0 ? &chain[i] : model;
    alignment->nominal[0] = 0;
    for (int i = 0; i + 1 < alignment->count; i++) {
        model = chain[i].match.confidence > 0 ? &chain[i] : model;
        const ks_offset step = model ? model->match.offset : ks_tile_side(alignment, i, 0);
        alignment->nominal[i + 1] = alignment->nominal[i] + step;
    }
}

static void merge_groups(ks_alignment *alignment, int kept, int merged)
{
    for (int i = 0; i < alignment->count; i++)
        if (alignment->groups[i] == merged)
            alignment->groups[i] = kept;
}

typedef struct mending {
    int pieces; /* that are still apart */
    int tries, allowed;
} mending;

static int most_tries(const ks_alignment *alignment)
{
    return ks_max(TRIES_PER_TILE * alignment->count, LEAST_TRIES);
}

static ks_status try_pair(ks_alignment *alignment, ks_pair pair, mending *work)
{
    const int *groups = alignment->groups;
    if (pair.first < 0 || groups[pair.first] == groups[pair.second] || work->tries == work->allowed)
        return KS_OK;
    KS_TRY(
        ks_progress(alignment->mosaic->context, "mending", (double)work->tries++ / work->allowed));
    KS_TRY(ks_search_blindly(alignment, &pair));
    if (!pair.match.distinct)
        return KS_OK;
    merge_groups(alignment, groups[pair.first], groups[pair.second]);
    work->pieces--;
    work->allowed = most_tries(alignment);
    return ks_add_pair(alignment, pair);
}

/* Tries the middle tile of each piece of the chain, or else every tile, with the one `gap` before.
 * Rows of n tiles are so joined by n tries each. */
static ks_status try_gap(ks_alignment *alignment, int gap, bool every_tile, mending *work)
{
    for (int start = 0, end; start < alignment->count; start = end) {
        end = start + 1;
        while (!every_tile && end < alignment->count && alignment->pairs[end - 1].match.distinct)
            end++;
        const int middle = (start + end) / 2;
        if (every_tile || end - start > 1)
            KS_TRY(try_pair(alignment, (ks_pair){middle - gap, middle, .searched = true}, work));
    }
    return KS_OK;
}

static ks_status mend_chain(ks_alignment *alignment)
{
    mending work = {1, .allowed = most_tries(alignment)};
    alignment->groups[0] = 0;
    for (int i = 1; i < alignment->count; i++) {
        const bool holds = alignment->pairs[i - 1].match.distinct;
        alignment->groups[i] = holds ? alignment->groups[i - 1] : i;
        work.pieces += !holds;
    }
    if (work.pieces == alignment->count) /* until two tiles match, there is little hope */
        work.allowed = alignment->repeats ? 0 : alignment->count;
    for (int pass = 0; pass < 2; pass++)
        for (int gap = 2; gap < alignment->count && work.pieces > 1 && work.tries < work.allowed;
             gap++)
            KS_TRY(try_gap(alignment, gap, pass, &work));
    return work.tries ? ks_progress(alignment->mosaic->context, "mending", 1) : KS_OK;
}

ks_status ks_lay_out_chain(ks_alignment *alignment, ks_offset usual_step)
{
    KS_TRY(match_chain(alignment, usual_step));
    follow_chain(alignment);
    return mend_chain(alignment);
}
