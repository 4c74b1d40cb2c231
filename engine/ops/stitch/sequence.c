/* Tiles with no layout are most often a grid, scanned line by line:
 *
 *     the step     along a line, from a sample of tiles that follow each other
 *     the links    whether each tile lies that step ahead of the one before, or behind it
 *     the lines    the few lengths, with or without a snake, that explain those links best
 *     the proof    pairs between the lines agree on a second step
 *
 * Without that proof the tiles are a chain. */
#include "ops/stitch/alignment.h"

#include <stdlib.h>

enum {
    MOST_GUESSES = 4,
    SAMPLED_ACROSS = 16,
    RICH_LINK = 3,
};

#define LEAST_EXPLAINED 0.8 /* of the links' weight */
#define FULL_LAST_LINE 4.0  /* the log odds of that */

typedef struct guess {
    int length; /* of a line */
    bool snakes;
    int sense; /* of the first line, along the step */
    double score;
} guess;

/* Link i joins tile i to the next. One that lies ahead counts 1, and one behind -1; many features
 * count more. */
typedef struct links {
    int *sums; /* of the links before each tile */
    int matched, weight;
} links;

static int weight_of(const ks_alignment *alignment, const ks_match *match)
{
    if (match->confidence < KS_PROBABLE || (alignment->repeats && !match->distinct))
        return 0;
    return match->features < KS_MANY_FEATURES ? 1 : RICH_LINK;
}

static ks_status match_links(ks_alignment *alignment, ks_offset step, ks_pair pairs[],
                             ks_pair_search searches[], links *found)
{
    const int count = alignment->count - 1;
    for (int i = 0; i < count; i++)
        pairs[i] = (ks_pair){i, i + 1};
    for (int sense = 1; sense >= -1; sense -= 2) {
        int wanted = 0;
        for (int i = 0; i < count; i++)
            if (weight_of(alignment, &pairs[i].match) < RICH_LINK)
                searches[wanted++] = (ks_pair_search){&pairs[i], sense * step};
        KS_TRY(ks_search_all(alignment, searches, wanted));
    }
    found->sums[0] = 0;
    for (int i = 0; i < count; i++) {
        const ks_match *match = &pairs[i].match;
        const int weight = weight_of(alignment, match);
        found->sums[i + 1] = found->sums[i] + (creal(match->offset / step) > 0 ? weight : -weight);
        found->matched += weight > 0;
        found->weight += weight;
    }
    return KS_OK;
}

/* Roughly a log likelihood. Links must run with their line, and be missing at its end. */
static guess score_guess(const links *found, int count, int length, bool snakes)
{
    const double missing = -log(1 - (double)found->matched / count);
    double along = 0;
    double score = count % length ? 0 : FULL_LAST_LINE;
    for (int start = 0; start < count; start += length) {
        const int last = ks_min(start + length, count) - 1;
        along += (snakes && start / length % 2 ? -1 : 1) * (found->sums[last] - found->sums[start]);
        if (last + 1 == count)
            break;
        const int onward = abs(found->sums[last + 1] - found->sums[last]);
        if (onward == RICH_LINK)
            return (guess){0};
        score += onward ? -1 : missing;
    }
    if (fabs(along) < LEAST_EXPLAINED * found->weight - RICH_LINK + 1)
        return (guess){0};
    return (guess){length, snakes, along < 0 ? -1 : 1, score + 2 * fabs(along)};
}

static void rank_guesses(const links *found, int count, guess best[MOST_GUESSES])
{
    for (int i = 4; i < 2 * count; i++) {
        guess next = score_guess(found, count, i / 2, i % 2);
        for (guess *place = best; place < best + MOST_GUESSES && next.length; place++) {
            const guess other = *place;
            if (!other.length || next.score > other.score) {
                *place = next;
                next = other;
            }
        }
    }
}

static ks_status sample_across(ks_alignment *alignment, const guess *lines, ks_offset step,
                               ks_pair_sample *sample)
{
    const int total = alignment->count - lines->length;
    *sample = (ks_pair_sample){.count = ks_min(total, SAMPLED_ACROSS)};
    for (int i = 0; i < sample->count; i++) {
        const int tile = lines->length + ks_sampled_index(i, total);
        const int gap = lines->snakes ? 2 * (tile % lines->length) + 1 : lines->length;
        sample->pairs[i] = (ks_pair){tile - gap, tile};
    }
    const ks_offset side = I * ks_direction_of(alignment, step);
    KS_TRY(ks_sample_sides(alignment, sample, (ks_offset[]){side, -side, 0}));
    /* Under a wrong length the pairs meet at a corner, or only some of them meet. */
    sample->known &= fabs(creal(sample->step / step)) < 0.3 && sample->agreeing >= ks_min(total, 2);
    return KS_OK;
}

static ks_status adopt_grid(ks_alignment *alignment, const guess *lines,
                            const ks_pair_sample sample[2])
{
    const bool by_rows = ks_axis_of(alignment, sample[0].step) == 0;
    const int line_count = ks_divide_up(alignment->count, lines->length);
    ks_stitch_options *grid = &alignment->options;
    grid->columns = by_rows ? lines->length : line_count;
    grid->rows = by_rows ? line_count : lines->length;
    grid->order = lines->snakes ? (by_rows ? KS_ORDER_SNAKE_ROWS : KS_ORDER_SNAKE_COLUMNS)
                                : (by_rows ? KS_ORDER_ROWS : KS_ORDER_COLUMNS);
    alignment->axes[!by_rows] = lines->sense * sample[0].step;
    alignment->axes[by_rows] = sample[1].step;
    for (int i = 0; i < alignment->count; i++)
        alignment->nominal[i] = ks_mapped(ks_cell_of(grid, i), alignment->axes);
    KS_TRY(ks_adopt_sample(alignment, &sample[0]));
    return ks_adopt_sample(alignment, &sample[1]);
}

static ks_status guess_lines(ks_alignment *alignment, const ks_pair_sample *along,
                             guess guesses[MOST_GUESSES])
{
    ks_context *context = alignment->mosaic->context;
    ks_alignment trusting = *alignment;
    trusting.scatter = along->scatter;
    trusting.known[0] = trusting.known[1] = !along->repeats;
    ks_pair *pairs = ks_alloc(context, alignment->count, sizeof *pairs);
    ks_pair_search *searches = ks_alloc(context, alignment->count, sizeof *searches);
    links found = {ks_alloc(context, alignment->count, sizeof *found.sums)};
    const ks_status status = pairs && searches && found.sums
                                 ? match_links(&trusting, along->step, pairs, searches, &found)
                                 : KS_ERROR_MEMORY;
    if (status == KS_OK)
        rank_guesses(&found, alignment->count, guesses);
    ks_free(pairs);
    ks_free(searches);
    ks_free(found.sums);
    return status;
}

ks_status ks_lay_out_sequence(ks_alignment *alignment)
{
    const int total = alignment->count - 1;
    ks_pair_sample sample[2] = {
        {.count = total < 2 ? 0 : ks_min(total, KS_MOST_SAMPLED), .either_way = true}};
    for (int i = 0; i < sample->count; i++)
        sample->pairs[i] = (ks_pair){ks_sampled_index(i, total), ks_sampled_index(i, total) + 1};
    KS_TRY(ks_sample_sides(alignment, sample, NULL));
    alignment->repeats = sample->repeats;
    guess guesses[MOST_GUESSES] = {0};
    if (sample->support >= 2 && total > 2)
        KS_TRY(guess_lines(alignment, sample, guesses));
    for (const guess *lines = guesses; lines < guesses + MOST_GUESSES && lines->length; lines++) {
        KS_TRY(sample_across(alignment, lines, sample->step, &sample[1]));
        if (sample[1].known)
            return adopt_grid(alignment, lines, sample);
    }
    return ks_lay_out_chain(alignment, sample->known ? sample->step : 0);
}
