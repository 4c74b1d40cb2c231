/* The state of ks_mosaic_align(), and its stages. Places and offsets are complex numbers x + iy, in
 * pixels; the offset of a pair is the second tile's place less the first's. */
#ifndef KS_OPS_STITCH_ALIGNMENT_H
#define KS_OPS_STITCH_ALIGNMENT_H

#include "ops/stitch/mosaic.h"

#include <complex.h>

typedef double complex ks_offset;

/* Grades of confidence. A stitcher tries many narrow overlaps, in which one straight edge is much
 * like another, so it asks for more than a single registration does. */
#define KS_LIKELY 0.65  /* counts where it agrees with the layout */
#define KS_PROBABLE 0.8 /* counts between tiles that must overlap, and makes a tile ok alone */
#define KS_SURE 0.95    /* ends a search, and counts anywhere */

typedef struct ks_match {
    ks_offset offset;
    double confidence; /* 0: none */
    double uncertainty, correlation;
    bool unrivalled; /* no other offset came close, as one does in a repeating pattern */
} ks_match;

static inline bool ks_is_sure(const ks_match *match)
{
    return match->confidence >= KS_SURE && match->unrivalled;
}

typedef struct ks_pair {
    int first, second; /* ks_add_pair() puts the earlier tile first */
    ks_match match;
    bool searched;
    ks_offset searched_at;
} ks_pair;

typedef struct ks_alignment {
    ks_mosaic *mosaic;
    ks_stitch_options options;
    int count;
    double side;        /* of a typical tile */
    ks_offset *nominal; /* where the layout puts each tile */
    ks_offset *places;  /* the best estimate so far */
    int *groups;        /* tiles that matches join share a number: the index of one of them */
    double scatter;     /* of matches about the layout; 0 until it is known */
    ks_pair *pairs;
    int pair_count;
    ks_context *in_team; /* in a thread's own copy: where it registers. Its tiles are loaded. */
} ks_alignment;

static inline bool ks_is_sequence(const ks_stitch_options *options)
{
    return !options->columns && !options->positioned;
}

static inline double ks_along(ks_offset offset, int axis)
{
    return axis ? cimag(offset) : creal(offset);
}

static inline int ks_tile_side(const ks_alignment *alignment, int tile, int axis)
{
    const ks_shape shape = alignment->mosaic->slots[tile].shape;
    return axis ? shape.height : shape.width;
}

static inline ks_offset ks_pair_offset(const ks_offset places[], const ks_pair *pair)
{
    return places[pair->second] - places[pair->first];
}

/* grid.c and sequence.c set the nominal places. */
ks_status ks_lay_out_grid(ks_alignment *alignment);
ks_status ks_lay_out_sequence(ks_alignment *alignment);

/* pairs.c */
ks_status ks_add_pair(ks_alignment *alignment, ks_pair pair);
ks_status ks_pair_neighbours(ks_alignment *alignment);
bool ks_meet_at_corner(const ks_alignment *alignment, const ks_pair *pair);

/* match.c: replaces the pair's match if it finds a better one; does nothing if that is sure. */
typedef struct ks_window {
    ks_offset expected;
    double margin; /* the tiles are cut to their expected overlap and this much more */
    double reach;  /* of the search; NaN: everywhere */
} ks_window;

ks_status ks_match_within(ks_alignment *alignment, ks_pair *pair, ks_window within);

/* search.c: the same in a series of windows. They lie around an offset; along the side of the first
 * tile that the unit vector `direction` points to; and everywhere. */
ks_status ks_search_near(ks_alignment *alignment, ks_pair *pair, ks_offset expected, bool widely);
ks_status ks_search_side(ks_alignment *alignment, ks_pair *pair, ks_offset direction);
ks_status ks_search_blindly(ks_alignment *alignment, ks_pair *pair);

/* team.c: ks_search_near() for each, with reports of progress. */
typedef struct ks_pair_search {
    ks_pair *pair;
    ks_offset expected;
    bool widely;
} ks_pair_search;

ks_status ks_search_all(ks_alignment *alignment, const ks_pair_search searches[], int count);

/* fit.c: drops the matches that do not fit, and sets the places, the groups and the scatter. */
ks_status ks_fit_places(ks_alignment *alignment);

/* Splits the groups at each doubtful match that no loop of others has checked. */
ks_status ks_group_by_trust(ks_alignment *alignment);

/* solve.c: the places that minimise the sum of weight |place[second] - place[first] - offset|^2.
 * Each group of linked nodes keeps the mean of the places that it came with. */
typedef struct ks_link {
    int first, second;
    ks_offset offset;
    double weight;
} ks_link;

ks_status ks_solve_links(ks_context *context, const ks_link links[], int link_count, int count,
                         ks_offset places[], int groups[]);

#endif
