/* Whether a match is distinct: it has many features, and they are nowhere else in the tiles. If
 * they are, the texture repeats, and what does not repeat must match too. */
#include "ops/stitch/overlap.h"

enum {
    RIVAL_SEARCH = 256,
    CLEARANCE = 6,        /* times the scatter, which wrong periods make look smaller than it is */
    LEAST_CLEARANCE = 12, /* pixels */
};

#define SELF_SIMILAR 0.6 /* agreement */

/* Of a tile: how wrong a given layout may be in every step. */
#define STAGE_DOUBT 0.03
#define OVERLAP_DOUBT 0.15

/* Keeps the middle of an area's extent across the axis. */
static void narrow(ks_region *area, int axis, int most)
{
    int *length = axis ? &area->width : &area->height;
    const int excess = ks_max(*length - most, 0);
    *(axis ? &area->x : &area->y) += excess / 2;
    *length -= excess;
}

/* The offset at which the end of the overlap fits best on the rest of the first tile. */
static ks_status find_rival(const ks_matcher *m, const ks_match *match, ks_region areas[2],
                            ks_match *rival)
{
    const ks_offset offset = match->offset;
    const int axis = ks_axis_of(m->alignment, offset);
    const bool forward = ks_along(offset, axis) > 0;
    ks_cut_overlap(m, offset, 0, areas);
    areas[0] = (ks_region){0, 0, m->tiles[0].shape.width, m->tiles[0].shape.height};
    int *starts[2] = {axis ? &areas[0].y : &areas[0].x, axis ? &areas[1].y : &areas[1].x};
    int *lengths[2] = {axis ? &areas[0].height : &areas[0].width,
                       axis ? &areas[1].height : &areas[1].width};
    const int end = ks_min(*lengths[1], *lengths[0] / 3);
    *starts[0] += forward ? 0 : end;
    *lengths[0] -= end;
    *starts[1] += forward ? *lengths[1] - end : 0;
    *lengths[1] = end;
    for (int i = 0; i < 2 && match->features >= KS_PLENTY; i++)
        narrow(&areas[i], axis, m->bin * RIVAL_SEARCH);
    ks_matcher finer = *m;
    while (finer.bin > 1 && !ks_are_wide_enough(&finer, areas))
        finer.bin /= 2;
    return ks_register_areas(&finer, areas, (ks_window){.reach = NAN}, RIVAL_SEARCH, rival);
}

/* An area of a tile, less the same area moved by a period. */
static ks_status unrepeated(ks_context *context, const ks_image *tile, ks_region area,
                            ks_offset period, ks_image *rest)
{
    const ks_image own = ks_image_crop(tile, area.x, area.y, area.width, area.height);
    const ks_image moved = ks_image_crop(tile, area.x + (int)creal(period),
                                         area.y + (int)cimag(period), area.width, area.height);
    ks_image grey = {0};
    ks_status status = ks_grey_of(context, &own, rest);
    if (status == KS_OK)
        status = ks_grey_of(context, &moved, &grey);
    if (status == KS_OK)
        ks_subtract(rest, &grey);
    ks_image_destroy(&grey);
    return status;
}

/* Trims both areas alike, until each can make its move within its tile. */
static void trim(const ks_matcher *m, const ks_offset moves[2], ks_region areas[2])
{
    for (int i = 0; i < 2; i++) {
        const ks_shape shape = m->tiles[i].shape;
        const int x = areas[i].x + (int)creal(moves[i]);
        const int y = areas[i].y + (int)cimag(moves[i]);
        const int left = ks_max(-x, 0);
        const int top = ks_max(-y, 0);
        const int width = ks_min(areas[i].width, shape.width - x) - left;
        const int height = ks_min(areas[i].height, shape.height - y) - top;
        for (ks_region *area = areas; area < areas + 2; area++)
            *area = (ks_region){area->x + left, area->y + top, width, height};
    }
}

/* Each tile takes its other period from its own side of the overlap, so they share no noise.
 * Shading leaves a little of the texture in both, but that has rivals. */
static ks_status match_the_rest(const ks_matcher *m, ks_offset period, ks_match *match)
{
    ks_context *context = ks_own_context(m->alignment);
    ks_region areas[2];
    ks_cut_overlap(m, match->offset, 0, areas);
    const ks_offset moves[2] = {period, -period};
    trim(m, moves, areas);
    if (!ks_are_wide_enough(m, areas))
        return KS_OK;
    ks_image rests[2] = {0};
    const ks_register_options options = ks_register_defaults();
    ks_registration found = {0};
    ks_evidence evidence = {0};
    ks_status status = KS_OK;
    for (int i = 0; status == KS_OK && i < 2; i++)
        status = unrepeated(context, &m->tiles[i], areas[i], moves[i], &rests[i]);
    if (status == KS_OK)
        status = ks_register_binned(context, rests, m->bin, &options, &found);
    if (status == KS_OK && found.ok && hypot(found.dx, found.dy) < 1)
        status = ks_measure_evidence(context, rests, NULL, m->bin, &evidence);
    match->distinct = evidence.features >= KS_SEVERAL_FEATURES;
    ks_image_destroy(&rests[0]);
    ks_image_destroy(&rests[1]);
    return status;
}

/* If the true offset were two periods on, it would be the subtracted areas that match. */
static ks_status examine_repeating(const ks_matcher *m, ks_offset period, ks_match *match)
{
    for (int periods = 1; periods <= 2; periods++) {
        ks_match other;
        KS_TRY(ks_register_window(
            m, (ks_window){match->offset + periods * period, 0, m->bin * KS_CONFIRMING_REACH},
            &other));
        if (1 - other.correlation < 1.2 * (1 - match->correlation))
            return KS_OK;
    }
    return match_the_rest(m, period, match);
}

/* One feature finds its like anywhere. That is a period only if each tile matches itself there. */
static ks_status share_period(const ks_matcher *m, ks_offset period, bool *is_shared)
{
    for (int i = 0; i < 2 && *is_shared; i++) {
        const ks_matcher alone = {m->alignment, {m->tiles[i], m->tiles[i]}, m->bin};
        ks_match itself = {period};
        KS_TRY(ks_assess_overlap(&alone, true, &itself));
        *is_shared = itself.agreement > SELF_SIMILAR;
    }
    return KS_OK;
}

/* A rival counts if its whole overlap agrees. It also counts if it has many of the match's own
 * features, since another period may then be right, or none. */
static ks_status measure_rival(const ks_matcher *m, const ks_match *match, ks_region end,
                               ks_match *rival)
{
    ks_match on_end = *rival;
    KS_TRY(ks_assess_overlap(m, true, rival));
    if (rival->agreement > match->agreement / 2 || match->features < KS_SEVERAL_FEATURES)
        return KS_OK;
    ks_region areas[2] = {end, end};
    const ks_offset offset = ks_rounded(on_end.offset);
    trim(m, (ks_offset[]){offset, 0}, areas);
    areas->x += (int)creal(offset);
    areas->y += (int)cimag(offset);
    KS_TRY(ks_assess_areas(m, areas, true, &on_end));
    if (on_end.features >= KS_MANY_FEATURES - 1 && on_end.agreement > 0.8 * match->agreement)
        *rival = on_end;
    return KS_OK;
}

/* Sets `repeats` if the first tile holds a rival, and then `distinct`. */
static ks_status examine_first_tile(const ks_matcher *m, ks_match *match)
{
    ks_match rival;
    ks_region areas[2];
    KS_TRY(find_rival(m, match, areas, &rival));
    const ks_offset period = ks_rounded(rival.offset - match->offset);
    if (rival.correlation > match->correlation / 2 && cabs(period) > m->bin * KS_CONFIRMING_REACH)
        KS_TRY(measure_rival(m, match, areas[1], &rival));
    match->repeats = rival.features > 0 && rival.agreement > match->agreement / 2;
    if (match->repeats && fmin(match->features, rival.features) < KS_SEVERAL_FEATURES)
        KS_TRY(share_period(m, period, &match->repeats));
    return match->repeats && match->features >= KS_MANY_FEATURES
               ? examine_repeating(m, period, match)
               : KS_OK;
}

/* Where a lattice begins, only one of the tiles holds more of it. */
ks_status ks_find_rivals(const ks_matcher *m, ks_match *match)
{
    KS_TRY(examine_first_tile(m, match));
    if (!match->repeats && match->features >= KS_SEVERAL_FEATURES) {
        const ks_matcher swapped = {m->alignment, {m->tiles[1], m->tiles[0]}, m->bin};
        ks_match reversed = *match;
        reversed.offset = -match->offset;
        KS_TRY(examine_first_tile(&swapped, &reversed));
        match->repeats = reversed.repeats;
        match->distinct = reversed.distinct;
    }
    if (match->repeats || match->features < KS_MANY_FEATURES)
        return KS_OK;
    ks_match anywhere;
    KS_TRY(ks_register_window(m, (ks_window){match->offset, 0, NAN}, &anywhere));
    match->distinct =
        anywhere.confidence >= KS_MATCHED && cabs(anywhere.offset - match->offset) < m->bin;
    return KS_OK;
}

/* Periods go both ways, so four windows on the side of the wider overlap hold them all. */
ks_status ks_check_clearance(const ks_matcher *m, ks_match *match)
{
    static const ks_offset windows[] = {1, 1 + I, 1 - I, I};
    const ks_alignment *alignment = m->alignment;
    const double doubt = alignment->options.positioned ? STAGE_DOUBT : OVERLAP_DOUBT;
    const double least = fmax(doubt * alignment->side, LEAST_CLEARANCE);
    const double clearance =
        fmin(fmax(CLEARANCE * alignment->scatter, least), 2 * alignment->options.max_shift);
    const double own = 2 * m->bin; /* the match's own peak */
    const ks_offset inward = -ks_direction_of(m->alignment, match->offset);
    match->unrivalled = true;
    for (int i = 0; i < KS_COUNT(windows) && match->unrivalled; i++) {
        const ks_offset middle = match->offset + (own + clearance / 2) * inward * windows[i];
        ks_match other;
        KS_TRY(ks_register_window(m, (ks_window){middle, clearance / 2, clearance / 2}, &other));
        const double apart = cabs(other.offset - match->offset);
        match->unrivalled =
            apart < own || apart > clearance || other.correlation < 0.6 * match->correlation;
    }
    return KS_OK;
}
