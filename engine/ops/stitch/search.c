/* Matching two tiles. Whatever lies outside their overlap is noise to a correlation, and a narrow
 * overlap drowns in it. So a search starts on little more than the overlap that is expected, and
 * widens only while it has found nothing sure. */
#include "ops/stitch/alignment.h"

#include <kasane/register.h>

#include <math.h>

enum {
    NARROWEST_CUT = 6,
    LEAST_REACH = 8, /* shows the rivals that JPEG's blocks give a peak */
    CONFIRMING_REACH = 4,
    MOST_CONFIRMATIONS = 3,
    WIDENING = 3,
};

#define FIRST_REACH 0.02 /* of a tile, until the stage's scatter is known */
#define LAST_REACH 0.25
#define WORTH_CONFIRMING 0.3 /* confidence */
#define UNRIVALLED 0.5
#define DUPLICATE 0.8 /* correlation */

typedef struct window {
    ks_offset expected;
    double margin; /* the tiles are cut to their expected overlap and this much more */
    double reach;  /* of the search; NaN: everywhere */
} window;

/* The part of a tile near another whose corner lies at `offset`. */
static ks_image cut(const ks_image *tile, ks_shape other, ks_offset offset, double margin,
                    ks_offset *corner)
{
    const double left = fmax(round(creal(offset) - margin), 0);
    const double top = fmax(round(cimag(offset) - margin), 0);
    const double width =
        fmin(round(creal(offset) + margin) + other.width, tile->shape.width) - left;
    const double height =
        fmin(round(cimag(offset) + margin) + other.height, tile->shape.height) - top;
    *corner = CMPLX(left, top);
    if (fmin(width, height) < NARROWEST_CUT)
        return (ks_image){0};
    return ks_image_crop(tile, (int)left, (int)top, (int)width, (int)height);
}

static ks_status look(ks_alignment *alignment, const ks_pair *pair, window within, ks_match *match)
{
    ks_image tiles[2];
    ks_offset corners[2];
    *match = (ks_match){0};
    KS_TRY(ks_mosaic_fetch(alignment->mosaic, pair->first, 1, &tiles[0]));
    KS_TRY(ks_mosaic_fetch(alignment->mosaic, pair->second, 1, &tiles[1]));
    const ks_image first =
        cut(&tiles[0], tiles[1].shape, within.expected, within.margin, &corners[0]);
    const ks_image second =
        cut(&tiles[1], tiles[0].shape, -within.expected, within.margin, &corners[1]);
    if (!first.data || !second.data)
        return KS_OK;

    ks_register_options options = ks_register_defaults();
    if (!isnan(within.reach)) {
        const ks_offset shift = corners[0] - corners[1] - within.expected;
        options.max_shift = fmax(within.reach, 1);
        options.expected_dx = creal(shift);
        options.expected_dy = cimag(shift);
    }
    ks_registration found;
    KS_TRY(ks_register(alignment->mosaic->context, &first, &second, &options, &found));
    *match = (ks_match){corners[0] - corners[1] - CMPLX(found.dx, found.dy), found.confidence,
                        found.uncertainty, found.correlation, false};
    return KS_OK;
}

/* Measures a match again on just the overlap that it implies, until that stays put. Both cuts then
 * have the same borders, which is most exact. One that wanders is sliding along an edge. */
static ks_status confirm(ks_alignment *alignment, const ks_pair *pair, ks_match *match)
{
    for (int i = 0; i < MOST_CONFIRMATIONS; i++) {
        const ks_offset cut_at = CMPLX(round(creal(match->offset)), round(cimag(match->offset)));
        KS_TRY(look(alignment, pair, (window){cut_at, 0, CONFIRMING_REACH}, match));
        const ks_offset moved = match->offset - cut_at;
        if (fmax(fabs(creal(moved)), fabs(cimag(moved))) < 0.6 || match->confidence < KS_LIKELY)
            return KS_OK;
    }
    *match = (ks_match){0};
    return KS_OK;
}

/* Earlier windows lie nearer to what was expected, so a later match must be clearly better. */
static ks_status improve(ks_alignment *alignment, ks_pair *pair, window within)
{
    ks_match *best = &pair->match;
    if (ks_is_sure(best))
        return KS_OK;
    ks_match match;
    KS_TRY(look(alignment, pair, within, &match));
    const bool unrivalled = match.confidence >= UNRIVALLED;
    if (match.confidence < WORTH_CONFIRMING)
        return KS_OK;
    if (best->confidence > 0 && cabs(match.offset - best->offset) < 1) {
        best->unrivalled |= unrivalled;
        return KS_OK;
    }
    KS_TRY(confirm(alignment, pair, &match));
    match.unrivalled = unrivalled;
    if (match.confidence >= KS_LIKELY && 1 - match.confidence < 0.7 * (1 - best->confidence))
        *best = match;
    return KS_OK;
}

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
    const double limit = isnan(given) ? LAST_REACH * alignment->side : given;
    const double usual =
        alignment->scatter > 0 ? 3 * alignment->scatter : FIRST_REACH * alignment->side;
    double reach = fmin(fmax(usual, LEAST_REACH), limit);
    KS_TRY(improve(alignment, pair, (window){expected, reach, reach}));
    if (!widely)
        return KS_OK;
    while (reach < limit) {
        reach = fmin(WIDENING * reach, limit);
        /* The overlap may be narrower than expected, or wider. */
        KS_TRY(improve(alignment, pair, (window){expected, 0, reach}));
        KS_TRY(improve(alignment, pair, (window){expected, reach, reach}));
    }
    const ks_offset apart = further_apart(alignment, pair, expected);
    reach = limit - cabs(apart - expected);
    return reach > 0 ? improve(alignment, pair, (window){apart, 0, reach}) : KS_OK;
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
    return improve(alignment, pair, (window){direction * (side - width), 0, reach});
}

ks_status ks_search_side(ks_alignment *alignment, ks_pair *pair, ks_offset direction)
{
    for (int i = 0; i < KS_COUNT(strips); i++)
        KS_TRY(search_strip(alignment, pair, direction, strips[i]));
    return KS_OK;
}

ks_status ks_search_blindly(ks_alignment *alignment, ks_pair *pair)
{
    KS_TRY(improve(alignment, pair, (window){0, KS_MAX_SIDE, NAN}));
    /* No shift may be the camera's own pattern, so it counts last, and only if the tiles are alike.
     */
    const ks_match whole = pair->match;
    if (cabs(whole.offset) < 1)
        pair->match = (ks_match){0};
    const ks_offset directions[] = {1, I, -1, -I};
    for (int i = 0; i < KS_COUNT(strips); i++)
        for (int d = 0; d < KS_COUNT(directions); d++)
            KS_TRY(search_strip(alignment, pair, directions[d], strips[i]));
    if (!ks_is_sure(&pair->match) && ks_is_sure(&whole) && whole.correlation >= DUPLICATE)
        pair->match = whole;
    return KS_OK;
}
