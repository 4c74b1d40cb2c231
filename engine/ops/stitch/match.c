/* Matching two tiles within one window:
 *
 *     search    register the parts that can overlap
 *     confirm   again, on just the overlap that was found
 *     count     the features that agree, unless they are the camera's
 *     examine   look for a rival anywhere, unless the layout rules those out */
#include "ops/stitch/overlap.h"

enum {
    LARGEST_BIN = 16,
    QUICK_SIDE = 256,
    NEARLY_STILL = 16, /* pixels */
};

#define WORTH_CONFIRMING 0.3 /* confidence */
#define SETTLED 0.9
#define DUPLICATE 0.95 /* correlation */

static double strength(const ks_match *match)
{
    return fmin(fmax(match->features, 1), KS_MANY_FEATURES) * match->confidence * match->confidence;
}

/* It must be clearly better, because earlier windows were likelier. */
static bool is_better(const ks_match *match, const ks_match *best)
{
    if (best->distinct)
        return match->distinct && 1 - match->confidence < 0.7 * (1 - best->confidence);
    return match->distinct || (!best->repeats && strength(match) > 1.3 * strength(best));
}

static void keep_better(ks_match *best, ks_match match)
{
    if (best->confidence > 0 &&
        cabs(match.offset - best->offset) < 1.5 + match.noise + best->noise) { /* the same match */
        const bool is_finer = match.noise < best->noise;
        const ks_match other = is_finer ? *best : match;
        *best = is_finer ? match : *best;
        best->confidence = fmax(best->confidence, other.confidence);
        best->features = fmax(best->features, other.features);
        best->unrivalled |= other.unrivalled;
        best->predicted |= other.predicted;
        /* A rival that one bin missed is still there. */
        if (other.repeats >= best->repeats)
            best->distinct = other.distinct || (best->distinct && other.repeats == best->repeats);
        best->repeats |= other.repeats;
        best->unexamined &= other.unexamined;
    } else if (is_better(&match, best)) {
        *best = match;
    }
}

/* What binning found is measured at the finest bin that shows it well. */
static ks_status confirm_finely(ks_matcher *m, ks_match *match)
{
    const int coarse = m->bin;
    KS_TRY(ks_confirm(m, match));
    for (m->bin = 1; m->bin < coarse && match->confidence >= KS_MATCHED; m->bin *= 2) {
        ks_match finer = *match;
        KS_TRY(ks_confirm(m, &finer));
        if (finer.confidence >= SETTLED && cabs(finer.offset - match->offset) < coarse) {
            *match = finer;
            return KS_OK;
        }
    }
    m->bin = coarse;
    return KS_OK;
}

/* A large overlap mostly shows plenty of features even when it is binned. Dust gives that many only
 * where the tiles are nearly at rest. */
static ks_status count_quickly(ks_matcher m, bool may_rest, ks_match *match)
{
    ks_matcher quick = m;
    ks_match binned = *match;
    quick.bin = (int)fmin(m.alignment->side / QUICK_SIDE, 4) & ~1;
    if (quick.bin > m.bin && cabs(match->offset) > m.alignment->side / 2)
        KS_TRY(ks_assess_overlap(&quick, true, &binned));
    if (binned.features < KS_PLENTY)
        return ks_assess_overlap(&m, may_rest, match);
    *match = binned;
    return KS_OK;
}

/* Noise hides how well soft features agree. */
static ks_status count_coarser(ks_matcher m, ks_match *match)
{
    while (match->features > 0 && match->features < KS_MANY_FEATURES) {
        ks_match coarser = *match;
        m.bin *= 2;
        KS_TRY(ks_assess_overlap(&m, false, &coarser));
        if (coarser.agreement <= match->agreement || coarser.features <= match->features)
            break;
        *match = coarser;
    }
    return KS_OK;
}

static ks_status examine(const ks_matcher *m, ks_match *match)
{
    match->unexamined = false;
    if (match->confidence == 0)
        return KS_OK;
    KS_TRY(count_coarser(*m, match));
    KS_TRY(ks_find_rivals(m, match));
    return m->alignment->repeats || match->repeats ? ks_check_clearance(m, match) : KS_OK;
}

static ks_status match_at_bin(ks_matcher *m, ks_window within, ks_match *best)
{
    const ks_alignment *alignment = m->alignment;
    ks_match match;
    KS_TRY(ks_register_window(m, within, &match));
    const bool unrivalled = match.confidence >= KS_MATCHED;
    const bool is_another_period = best->repeats && match.correlation <= best->correlation;
    if (match.confidence < WORTH_CONFIRMING || is_another_period ||
        (ks_is_sure(best) && cabs(match.offset - best->offset) < m->bin))
        return KS_OK;
    KS_TRY(confirm_finely(m, &match));
    if (match.confidence < KS_MATCHED)
        return KS_OK;
    KS_TRY(count_quickly(*m, alignment->options.positioned && cabs(within.expected) < NEARLY_STILL,
                         &match));
    match.unrivalled = unrivalled;
    match.unexamined = true;
    if (!within.predicted || alignment->repeats || ks_is_loose(alignment) ||
        !alignment->known[ks_axis_of(alignment, within.expected)])
        KS_TRY(examine(m, &match));
    match.predicted = within.predicted;
    if (match.distinct || match.confidence >= KS_LIKELY)
        keep_better(best, match);
    return KS_OK;
}

static ks_status start_matching(const ks_alignment *alignment, const ks_pair *pair, ks_matcher *m)
{
    *m = (ks_matcher){alignment, .bin = ks_max(pair->match.bin, 1)};
    for (int i = 0; i < 2; i++) {
        const int tile = i ? pair->second : pair->first;
        if (alignment->in_team)
            m->tiles[i] = ks_mosaic_view(alignment->mosaic, tile);
        else
            KS_TRY(ks_mosaic_fetch(alignment->mosaic, tile, 1, &m->tiles[i]));
    }
    return KS_OK;
}

/* Binning finds soft features that are lost in the noise of single pixels. */
ks_status ks_match_within(ks_alignment *alignment, ks_pair *pair, ks_window within)
{
    if (pair->match.distinct && pair->match.confidence >= SETTLED)
        return KS_OK;
    ks_matcher m;
    KS_TRY(start_matching(alignment, pair, &m));
    for (int bin = 1; bin <= LARGEST_BIN; bin *= 2) {
        m.bin = bin;
        const double before = pair->match.confidence;
        KS_TRY(match_at_bin(&m, within, &pair->match));
        const ks_match *best = &pair->match;
        if (best->repeats ? best->confidence >= KS_SURE
                          : ks_is_sure(best) && best->confidence != before)
            break;
    }
    return KS_OK;
}

ks_status ks_examine_pair(ks_alignment *alignment, ks_pair *pair)
{
    ks_matcher m;
    KS_TRY(start_matching(alignment, pair, &m));
    return examine(&m, &pair->match);
}

/* The two halves of the overlap are registered apart. */
ks_status ks_measure_turn(ks_alignment *alignment, const ks_pair *pair, ks_offset *turn,
                          double *noise)
{
    const ks_match *match = &pair->match;
    ks_matcher m;
    ks_match halves[2];
    ks_region areas[2];
    KS_TRY(start_matching(alignment, pair, &m));
    ks_cut_overlap(&m, match->offset, 0, areas);
    const bool is_tall = areas->height > areas->width;
    const int half = (is_tall ? areas->height : areas->width) / 2;
    for (int i = 0; i < 2; i++) {
        ks_region parts[2] = {areas[0], areas[1]};
        for (ks_region *part = parts; part < parts + 2; part++) {
            *(is_tall ? &part->y : &part->x) += i * half;
            *(is_tall ? &part->height : &part->width) = half;
        }
        const ks_window near = {match->offset, 0, 2 * m.bin * KS_CONFIRMING_REACH};
        KS_TRY(ks_register_areas(&m, parts, near, KS_AUTO, &halves[i]));
        if (halves[i].confidence < KS_MATCHED) {
            *noise = fmax(*noise, match->uncertainty);
            return KS_OK;
        }
    }
    const ks_offset change = halves[1].offset - halves[0].offset;
    if (cabs(change) > 2 * hypot(halves[0].noise, halves[1].noise))
        *turn = change / (is_tall ? I * half : half);
    *noise = hypot(*noise, cabs(change) / 4);
    return KS_OK;
}

ks_status ks_match_at_rest(ks_alignment *alignment, ks_pair *pair)
{
    ks_matcher m;
    ks_match match;
    KS_TRY(start_matching(alignment, pair, &m));
    KS_TRY(ks_register_window(&m, (ks_window){0, 0, KS_CONFIRMING_REACH}, &match));
    if (match.correlation < DUPLICATE || match.confidence < KS_SURE)
        return KS_OK;
    /* Beside other tiles it is only a guess, which their matches can bear out. */
    match.distinct = alignment->count == 2;
    pair->match = match;
    return KS_OK;
}
