/* Which tiles to compare. Each is paired with its nearest neighbour in each of eight directions, so
 * that the work grows with the number of tiles however densely they lie. */
#include "ops/stitch/alignment.h"

#include <math.h>
#include <stdlib.h>

enum {
    DIRECTIONS = 8
};

#define LARGEST_GAP 0.05   /* of a tile: closer ones may overlap after all */
#define LARGEST_CORNER 0.3 /* of a tile, both ways */

typedef struct entry {
    double start; /* along the axis of the sweep */
    int tile;
    int nearest[DIRECTIONS];
    float distance[DIRECTIONS]; /* 0: none yet */
} entry;

ks_status ks_add_pair(ks_alignment *alignment, ks_pair pair)
{
    ks_pair *pairs = ks_grow(alignment->mosaic->context, alignment->pairs,
                             alignment->pair_count + 1, sizeof pair);
    if (!pairs)
        return KS_ERROR_MEMORY;
    alignment->pairs = pairs;
    pairs[alignment->pair_count++] = pair.first > pair.second ? ks_reversed(pair) : pair;
    return KS_OK;
}

/* As a share of the smaller tile; negative across a gap. */
static double overlap(const ks_alignment *alignment, const ks_pair *pair, int axis)
{
    const double offset = ks_along(ks_pair_offset(alignment->places, pair), axis);
    const int first = ks_tile_side(alignment, pair->first, axis);
    const int second = ks_tile_side(alignment, pair->second, axis);
    return (fmin(first, offset + second) - fmax(offset, 0)) / ks_min(first, second);
}

bool ks_meet_at_corner(const ks_alignment *alignment, const ks_pair *pair)
{
    return fmax(overlap(alignment, pair, 0), overlap(alignment, pair, 1)) < LARGEST_CORNER;
}

static void offer(entry *to, int tile, int direction, float distance)
{
    direction = (direction + DIRECTIONS) % DIRECTIONS;
    if (to->distance[direction] == 0 || distance < to->distance[direction]) {
        to->nearest[direction] = tile;
        to->distance[direction] = distance;
    }
}

static void introduce(const ks_alignment *alignment, entry *first, entry *second)
{
    const ks_pair pair = {first->tile, second->tile};
    if (fmin(overlap(alignment, &pair, 0), overlap(alignment, &pair, 1)) < -LARGEST_GAP)
        return;
    const ks_offset offset = ks_pair_offset(alignment->places, &pair);
    const ks_offset in_tiles = creal(offset) / ks_tile_side(alignment, first->tile, 0) +
                               I * cimag(offset) / ks_tile_side(alignment, first->tile, 1);
    const int direction = (int)lround(carg(in_tiles) / (2 * M_PI) * DIRECTIONS);
    const float distance = 1 + (float)cabs(in_tiles);
    offer(first, second->tile, direction, distance);
    offer(second, first->tile, direction + DIRECTIONS / 2, distance);
}

static int compare_entries(const void *a, const void *b)
{
    const entry *first = a;
    const entry *second = b;
    return first->start != second->start ? (first->start > second->start ? 1 : -1)
                                         : first->tile - second->tile;
}

static int longer_axis(const ks_alignment *alignment)
{
    double reach[2] = {0, 0};
    for (int i = 0; i < alignment->count; i++)
        for (int axis = 0; axis < 2; axis++)
            reach[axis] += fabs(ks_along(alignment->places[i] - alignment->places[0], axis));
    return reach[1] > reach[0];
}

static void sweep(const ks_alignment *alignment, entry entries[])
{
    const int axis = longer_axis(alignment);
    entry *end = entries + alignment->count;
    for (int i = 0; i < alignment->count; i++)
        entries[i] = (entry){ks_along(alignment->places[i], axis), i};
    qsort(entries, alignment->count, sizeof *entries, compare_entries);
    for (entry *first = entries; first < end; first++) {
        const double reach = (1 + LARGEST_GAP) * ks_tile_side(alignment, first->tile, axis);
        for (entry *second = first + 1; second < end && second->start <= first->start + reach;
             second++)
            introduce(alignment, first, second);
    }
}

/* In the order of the tiles, which keeps those in use few; of twins, the one searched leads. */
static int compare_pairs(const void *a, const void *b)
{
    const ks_pair *one = a;
    const ks_pair *other = b;
    if (one->second != other->second)
        return one->second - other->second;
    return one->first != other->first ? one->first - other->first : other->searched - one->searched;
}

static void drop_twins(ks_alignment *alignment)
{
    ks_pair *pairs = alignment->pairs;
    if (!alignment->pair_count)
        return;
    qsort(pairs, alignment->pair_count, sizeof *pairs, compare_pairs);
    int last = 0;
    for (int i = 1; i < alignment->pair_count; i++)
        if (pairs[i].first != pairs[last].first || pairs[i].second != pairs[last].second)
            pairs[++last] = pairs[i];
    alignment->pair_count = last + 1;
}

ks_status ks_pair_neighbours(ks_alignment *alignment)
{
    entry *entries = ks_alloc(alignment->mosaic->context, alignment->count, sizeof *entries);
    if (!entries)
        return KS_ERROR_MEMORY;
    sweep(alignment, entries);
    ks_status status = KS_OK;
    for (const entry *at = entries; at < entries + alignment->count; at++) {
        for (int i = 0; status == KS_OK && i < DIRECTIONS; i++)
            if (at->distance[i] > 0)
                status = ks_add_pair(alignment, (ks_pair){at->tile, at->nearest[i]});
    }
    ks_free(entries);
    drop_twins(alignment);
    return status;
}
