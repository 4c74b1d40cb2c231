/* Where to look for a match. Whatever lies outside their overlap is noise to a correlation, and a
 * narrow overlap drowns in it. So a search starts on little more than the overlap that is expected,
 * and widens only while it has found nothing firm. */
#include "ops/stitch/alignment.h"

enum {
    LEAST_REACH = 8, /* shows the rivals that JPEG's blocks give a peak */
    WIDENING = 3,
};

#define FIRST_REACH 0.02 /* of a tile, until the stage's scatter is known */
#define LAST_REACH 0.25

/* The offset at which the narrow side of the overlap is half as wide. */
static ks_offset further_apart(const ks_alignment *alignment, const ks_pair *pair, ks_offset offset)
{
    double overlaps[2];
    for (int axis = 0; axis < 2; axis++) {
        const double along = ks_along(offset, axis);
        const int leading = along > 0 ? pair->first : pair->second;
        overlaps[axis] = copysign(ks_tile_side(alignment, leading, axis), along) - along;
    }
    return offset + 0.5 * (fabs(overlaps[0]) < fabs(overlaps[1]) ? overlaps[0] : I * overlaps[1]);
}

ks_status ks_search_near(ks_alignment *alignment, ks_pair *pair, ks_offset expected, bool widely)
{
    const double given = alignment->options.max_shift;
    const double usual = alignment->scatter > 0 ? (3 + alignment->repeats) * alignment->scatter
                                                : FIRST_REACH * alignment->side;
    const double limit = isnan(given) ? fmax(LAST_REACH * alignment->side, usual) : given;
    double reach = fmin(fmax(usual, LEAST_REACH), limit);
    KS_TRY(ks_match_within(
        alignment, pair,
        (ks_window){expected, fmax(reach / 2, fmin(reach, LEAST_REACH)), reach, true}));
    const bool is_firm = pair->match.unrivalled && pair->match.confidence >= KS_PROBABLE;
    if (!widely || (is_firm && alignment->known[ks_axis_of(alignment, expected)]))
        return KS_OK;
    while (reach < limit) {
        reach = fmin(WIDENING * reach, limit);
        /* The overlap may be narrower than expected, or wider. */
        KS_TRY(ks_match_within(alignment, pair, (ks_window){expected, 0, reach}));
        KS_TRY(ks_match_within(alignment, pair, (ks_window){expected, reach, reach}));
    }
    const ks_offset apart = further_apart(alignment, pair, expected);
    reach = limit - cabs(apart - expected);
    if (reach > 0)
        KS_TRY(ks_match_within(alignment, pair, (ks_window){apart, 0, reach}));
    /* A single row may have been moved by hand, and has no other way round a break. */
    const bool is_strip = ks_min(alignment->options.columns, alignment->options.rows) == 1;
    return is_strip && isnan(given)
               ? ks_search_sides(alignment, pair,
                                 (ks_offset[]){ks_direction_of(alignment, expected), 0})
               : KS_OK;
}

/* Each width of strip finds overlaps from about half as wide to half as wide again. */
static const double strips[] = {0.12, 0.24, 0.06, 0.48, 0.03, 0.8};

static ks_status search_strip(ks_alignment *alignment, ks_pair *pair, ks_offset direction,
                              double share)
{
    const int axis = cimag(direction) != 0;
    const int leading = ks_along(direction, axis) > 0 ? pair->first : pair->second;
    const int side = ks_tile_side(alignment, leading, axis);
    const double width = share * side;
    /* The search stops short of no shift at all, where dust on the sensor matches itself. */
    const double reach = fmin(fmax(width, LAST_REACH * alignment->side), 0.9 * (side - width));
    return ks_match_within(alignment, pair, (ks_window){direction * (side - width), 0, reach});
}

static ks_status search_strips(ks_alignment *alignment, ks_pair *pair, const ks_offset sides[],
                               int count)
{
    for (int i = 0; i < count; i++)
        for (const ks_offset *side = sides; *side; side++)
            KS_TRY(search_strip(alignment, pair, *side, strips[i]));
    return KS_OK;
}

ks_status ks_search_sides(ks_alignment *alignment, ks_pair *pair, const ks_offset sides[])
{
    return search_strips(alignment, pair, sides, KS_COUNT(strips));
}

/* A texture that is as fine as noise is easy to match, so what looks blank gets little time. */
ks_status ks_search_blindly(ks_alignment *alignment, ks_pair *pair)
{
    KS_TRY(ks_match_within(alignment, pair, (ks_window){0, KS_MAX_SIDE, NAN}));
    bool is_blank = false;
    for (int i = 0; i < 2 && !is_blank && !pair->match.distinct; i++)
        KS_TRY(ks_is_blank(alignment, i ? pair->second : pair->first, &is_blank));
    return search_strips(alignment, pair, (ks_offset[]){1, I, -1, -I, 0},
                         is_blank ? 1 : KS_COUNT(strips));
}
