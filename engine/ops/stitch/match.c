/* Matching two tiles within one window. */
#include "graph/recipe.h"
#include "ops/stitch/alignment.h"

#include <kasane/register.h>

#include <math.h>

enum {
    NARROWEST_CUT = 6,
    NARROWEST_BINNED = 12,
    LARGEST_BIN = 4,
    CONFIRMING_REACH = 4,
    MOST_CONFIRMATIONS = 3,
};

#define WORTH_CONFIRMING 0.3 /* confidence */
#define UNRIVALLED 0.5
#define TURNED_BY 4.0 /* pixels: tiles are only shifted, though a stage may turn them a little */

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
    *corner = left + I * top;
    if (fmin(width, height) < 1)
        return (ks_image){0};
    return ks_image_crop(tile, (int)left, (int)top, (int)width, (int)height);
}

/* The mean of each bin x bin block, by halving. */
static ks_resource binned(ks_graph *graph, const ks_image *part, int bin)
{
    static const float halving[] = {2, 0, 0.5f, 0, 2, 0.5f};
    const ks_image matrix = ks_image_wrap((float *)halving, (ks_shape){6, 1, 1, KS_F32});
    const ks_warp_options linear = {KS_INTERPOLATION_LINEAR, NAN};
    ks_resource image = ks_graph_input(graph, "overlap", part);
    if (bin > 1)
        image = ks_graph_convert(graph, image, KS_F32);
    for (; bin > 1; bin /= 2)
        image = ks_graph_warp(graph, image, ks_graph_input(graph, "halving", &matrix),
                              image.shape.width / 2, image.shape.height / 2, &linear);
    return image;
}

static ks_status register_binned(ks_context *context, const ks_image parts[2], int bin,
                                 const ks_register_options *options, ks_registration *found)
{
    float values[KS_REGISTRATION_VALUES];
    const ks_image row = ks_image_wrap(values, (ks_shape){KS_REGISTRATION_VALUES, 1, 1, KS_F32});
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource first = binned(graph, &parts[0], bin);
    const ks_resource second = binned(graph, &parts[1], bin);
    ks_graph_output(graph, ks_graph_register(graph, first, second, options), &row);
    KS_TRY(ks_graph_finish(graph));
    *found = ks_registration_unpack(values);
    return KS_OK;
}

static ks_status look(const ks_alignment *alignment, const ks_pair *pair, ks_window within, int bin,
                      ks_match *match)
{
    ks_image tiles[2];
    ks_image parts[2];
    ks_offset corners[2];
    *match = (ks_match){0};
    for (int i = 0; i < 2; i++) {
        const int tile = i ? pair->second : pair->first;
        if (alignment->in_team)
            tiles[i] = ks_mosaic_view(alignment->mosaic, tile);
        else
            KS_TRY(ks_mosaic_fetch(alignment->mosaic, tile, 1, &tiles[i]));
    }
    for (int i = 0; i < 2; i++) {
        const ks_offset other = i ? -within.expected : within.expected;
        parts[i] = cut(&tiles[i], tiles[1 - i].shape, other, within.margin, &corners[i]);
        if (ks_min(parts[i].shape.width, parts[i].shape.height) <
            (bin > 1 ? bin * NARROWEST_BINNED : NARROWEST_CUT))
            return KS_OK;
    }
    ks_register_options options = ks_register_defaults();
    options.max_residual = TURNED_BY / bin;
    if (!isnan(within.reach)) {
        const ks_offset shift = (corners[0] - corners[1] - within.expected) / bin;
        options.max_shift = fmax(within.reach / bin, 1);
        options.expected_dx = creal(shift);
        options.expected_dy = cimag(shift);
    }
    ks_registration found;
    ks_context *context = alignment->in_team ? alignment->in_team : alignment->mosaic->context;
    KS_TRY(register_binned(context, parts, bin, &options, &found));
    *match = (ks_match){corners[0] - corners[1] - bin * (found.dx + I * found.dy), found.confidence,
                        bin * found.uncertainty, found.correlation};
    return KS_OK;
}

/* Measures a match again on just the overlap that it implies, until that stays put. Both cuts then
 * have the same borders, which is most exact. One that wanders is sliding along an edge. */
static ks_status confirm(const ks_alignment *alignment, const ks_pair *pair, int bin,
                         ks_match *match)
{
    for (int i = 0; i < MOST_CONFIRMATIONS; i++) {
        const ks_offset cut_at = round(creal(match->offset)) + I * round(cimag(match->offset));
        KS_TRY(look(alignment, pair, (ks_window){cut_at, 0, bin * CONFIRMING_REACH}, bin, match));
        const ks_offset moved = (match->offset - cut_at) / bin;
        if (fmax(fabs(creal(moved)), fabs(cimag(moved))) < 0.6 || match->confidence < KS_LIKELY)
            return KS_OK;
    }
    *match = (ks_match){0};
    return KS_OK;
}

static void keep_better(ks_match *best, ks_match match)
{
    if (best->confidence > 0 && cabs(match.offset - best->offset) < 1.5) { /* the same match */
        match.confidence = best->confidence = fmax(match.confidence, best->confidence);
        match.unrivalled = best->unrivalled = match.unrivalled || best->unrivalled;
        if (match.uncertainty < best->uncertainty)
            *best = match;
    } else if (1 - match.confidence < 0.7 * (1 - best->confidence)) {
        *best = match; /* it must be clearly better, because earlier windows were likelier */
    }
}

/* Binning finds soft features that are lost in the noise of single pixels. */
ks_status ks_match_within(ks_alignment *alignment, ks_pair *pair, ks_window within)
{
    for (int bin = 1; bin <= LARGEST_BIN && !ks_is_sure(&pair->match); bin *= 2) {
        ks_match match;
        KS_TRY(look(alignment, pair, within, bin, &match));
        const bool unrivalled = match.confidence >= UNRIVALLED;
        if (match.confidence < WORTH_CONFIRMING)
            continue;
        KS_TRY(confirm(alignment, pair, bin, &match));
        match.unrivalled = unrivalled;
        if (match.confidence >= KS_LIKELY)
            keep_better(&pair->match, match);
    }
    return KS_OK;
}
