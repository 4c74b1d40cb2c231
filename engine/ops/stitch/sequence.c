/* Tiles with no layout. Each is matched to the one before it. Where that chain breaks, at a blank
 * tile or at the start of a new row, tiles ever further apart are tried until it is mended. */
#include "ops/stitch/alignment.h"

enum {
    TRIES_PER_TILE = 24,
    NEARLY_STILL = 32, /* pixels: a search around such a step would find the camera's own pattern */
};

static ks_status match_chain(ks_alignment *alignment)
{
    ks_match before = {0};
    for (int i = 1; i < alignment->count; i++) {
        ks_pair pair = {i - 1, i, .searched = true};
        KS_TRY(ks_progress(alignment->mosaic->context, "chaining", (i - 1.0) / alignment->count));
        if (before.confidence > 0)
            KS_TRY(ks_search_near(alignment, &pair, before.offset, false));
        KS_TRY(ks_search_blindly(alignment, &pair));
        if (pair.match.confidence < KS_PROBABLE)
            pair.match = (ks_match){0};
        else if (cabs(pair.match.offset) > NEARLY_STILL)
            before = pair.match;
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

/* Among sure links, a doubtful one counts as a break too. Returns the number of breaks. */
static int split_chain(ks_alignment *alignment)
{
    const ks_pair *chain = alignment->pairs;
    int sure = 0;
    for (int i = 1; i < alignment->count; i++)
        sure += ks_is_sure(&chain[i - 1].match);
    int breaks = 0;
    alignment->groups[0] = 0;
    for (int i = 1; i < alignment->count; i++) {
        const ks_match *link = &chain[i - 1].match;
        const bool holds = 2 * sure > alignment->count ? ks_is_sure(link) : link->confidence > 0;
        alignment->groups[i] = holds ? alignment->groups[i - 1] : i;
        breaks += !holds;
    }
    return breaks;
}

static void merge_groups(ks_alignment *alignment, int kept, int merged)
{
    for (int i = 0; i < alignment->count; i++)
        if (alignment->groups[i] == merged)
            alignment->groups[i] = kept;
}

static ks_status mend_chain(ks_alignment *alignment)
{
    const int *groups = alignment->groups;
    int breaks = split_chain(alignment);
    const int allowed = TRIES_PER_TILE * alignment->count;
    int tries = 0;
    for (int gap = 2; gap < alignment->count && breaks > 0 && tries < allowed; gap++) {
        for (int i = gap; i < alignment->count && tries < allowed; i++) {
            ks_pair pair = {i - gap, i, .searched = true};
            if (groups[pair.first] == groups[pair.second])
                continue;
            KS_TRY(ks_progress(alignment->mosaic->context, "mending", (double)tries++ / allowed));
            KS_TRY(ks_search_blindly(alignment, &pair));
            if (!ks_is_sure(&pair.match))
                continue;
            KS_TRY(ks_add_pair(alignment, pair));
            merge_groups(alignment, groups[pair.first], groups[pair.second]);
            breaks--;
        }
    }
    return tries ? ks_progress(alignment->mosaic->context, "mending", 1) : KS_OK;
}

ks_status ks_lay_out_sequence(ks_alignment *alignment)
{
    KS_TRY(match_chain(alignment));
    follow_chain(alignment);
    return mend_chain(alignment);
}
