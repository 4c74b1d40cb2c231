/* The state of ks_mosaic_align(), and its stages. Places and offsets are complex numbers x + iy, in
 * pixels; the offset of a pair is the second tile's place less the first's. */
#ifndef KS_OPS_STITCH_ALIGNMENT_H
#define KS_OPS_STITCH_ALIGNMENT_H

#include "ops/stitch/mosaic.h"

#include <complex.h>
#include <math.h>

typedef double complex ks_offset;

extern const char *const ks_tile_orders[];

/* Grades of confidence. A stitcher tries many narrow overlaps, in which one straight edge is much
 * like another, so it asks for more than a single registration does. */
#define KS_LIKELY 0.65  /* counts where it closes a loop */
#define KS_PROBABLE 0.8 /* counts where the layout expects it */
#define KS_SURE 0.95    /* needs no other bin */

/* A few features coincide somewhere in any two tiles, but this many do not. */
#define KS_MANY_FEATURES 4.0
#define KS_SEVERAL_FEATURES 1.8 /* more than one blob */

typedef struct ks_match {
    ks_offset offset;
    double confidence; /* 0: none */
    double uncertainty, correlation;
    bool unrivalled; /* in the window that it was found in */
    bool predicted;  /* that was the first window, around where the layout expects it */
    bool distinct;   /* no other offset of the two tiles comes close, so it needs no layout */
    bool repeats;    /* the texture does, so it matches at other offsets too */
    double features, agreement; /* see ks_evidence */
    ks_offset spot;             /* of the strongest feature, in the first tile */
    double noise;               /* the part of the uncertainty that is no misfit of the shift */
    int bin;                    /* at which it was measured */
    bool unexamined;            /* no rival was sought beyond its window */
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
    bool refuted;     /* a loop contradicted the match that it had */
    bool lacks_depth; /* the tiles differ in z, but these two did not say how */
    bool may_repeat;  /* the scene does, or a match of either tile */
    int checks;       /* see trust.c */
    bool on_loop, trusted;
} ks_pair;

static inline ks_pair ks_reversed(ks_pair pair)
{
    pair.match.spot -= pair.match.offset;
    pair.match.offset = -pair.match.offset;
    return (ks_pair){pair.second, pair.first, pair.match, pair.searched, -pair.searched_at};
}

typedef struct ks_alignment {
    ks_mosaic *mosaic;
    ks_stitch_options options;
    int count;
    double side;        /* of a typical tile */
    ks_offset *nominal; /* where the layout puts each tile */
    ks_offset *places;  /* the best estimate so far */
    int *groups;        /* tiles that matches join share a number: the index of one of them */
    double scatter;     /* of matches about the layout; 0 until it is known */
    bool known[2];      /* matches bear out the layout's step along each of the tiles' axes */
    bool repeats;       /* the scene does, so loops close on wrong matches too */
    ks_offset axes[2];  /* where a step along the layout's x and y leads in the tiles */
    ks_image pattern;   /* the camera's, or zeroed */
    ks_pair *pairs;
    int pair_count;
    ks_context *in_team; /* in a thread's own copy: where it registers. Its tiles are loaded. */
} ks_alignment;

static inline ks_context *ks_own_context(const ks_alignment *alignment)
{
    return alignment->in_team ? alignment->in_team : alignment->mosaic->context;
}

static inline bool ks_is_sequence(const ks_stitch_options *options)
{
    return !options->columns && !options->positioned;
}

static inline ks_offset ks_rounded(ks_offset offset)
{
    return round(creal(offset)) + I * round(cimag(offset));
}

static inline ks_offset ks_mapped(ks_offset offset, const ks_offset axes[2])
{
    return creal(offset) * axes[0] + cimag(offset) * axes[1];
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

/* The axis along which two tiles at this offset overlap least. */
static inline int ks_axis_of(const ks_alignment *alignment, ks_offset offset)
{
    return fabs(cimag(offset)) * ks_tile_side(alignment, 0, 0) >
           fabs(creal(offset)) * ks_tile_side(alignment, 0, 1);
}

/* Whether the tiles stray so far from the layout that a window around it holds rivals. */
static inline bool ks_is_loose(const ks_alignment *alignment)
{
    return alignment->scatter > 0.05 * alignment->side;
}

/* The nearest of 1, i, -1 and -i. */
static inline ks_offset ks_direction_of(const ks_alignment *alignment, ks_offset offset)
{
    const int axis = ks_axis_of(alignment, offset);
    return (axis ? I : 1) * copysign(1, ks_along(offset, axis));
}

/* grid.c, stage.c and sequence.c set the nominal places. The last falls back on chain.c. */
ks_status ks_lay_out_grid(ks_alignment *alignment);
ks_status ks_lay_out_positions(ks_alignment *alignment);
ks_status ks_lay_out_sequence(ks_alignment *alignment);
ks_status ks_lay_out_chain(ks_alignment *alignment, ks_offset usual_step); /* or 0 */

/* The column and row of a grid's tile, as x + iy. */
ks_offset ks_cell_of(const ks_stitch_options *grid, int tile);

/* sampling.c: a step of the layout, from the votes of a few pairs that should all have it. */
enum {
    KS_MOST_SAMPLED = 32
};

typedef struct ks_pair_sample {
    ks_pair pairs[KS_MOST_SAMPLED]; /* `searched_at` is where the layout expects each, or 0 */
    int count;
    bool either_way; /* the step may be reversed in any of them */

    ks_offset step;  /* 0 if none was found */
    ks_offset error; /* from where it was expected */
    double support;  /* in features */
    double scatter;
    int agreeing;
    bool known, repeats;
} ks_pair_sample;

/* Which of `total` candidates is sampled as this number: the middle one, and then all over. */
static inline int ks_sampled_index(int number, int total)
{
    return (int)((total / 2 + number * INT64_C(2654435761)) % total); /* a prime */
}

/* Searches along those sides, or with NULL everywhere, until the step is clear. */
ks_status ks_sample_sides(ks_alignment *alignment, ks_pair_sample *sample, const ks_offset sides[]);

/* Samples pairs along both axes of the nominal places: first as those say, and then in every
 * direction. With `rough`, they say no more than the direction. */
ks_status ks_sample_layout(ks_alignment *alignment, bool rough, ks_pair_sample sample[2]);

/* Keeps what they found. */
ks_status ks_adopt_sample(ks_alignment *alignment, const ks_pair_sample *sample);

/* pattern.c: what the camera adds to every tile, if there is much of it. */
ks_status ks_find_pattern(ks_alignment *alignment);

/* Whether a tile shows nothing but noise, or a texture as fine as noise. */
ks_status ks_is_blank(ks_alignment *alignment, int tile, bool *is_blank);

/* pairs.c */
ks_status ks_add_pair(ks_alignment *alignment, ks_pair pair);
ks_status ks_pair_neighbours(ks_alignment *alignment);
bool ks_meet_at_corner(const ks_alignment *alignment, const ks_pair *pair);

/* match.c: replaces the pair's match if it finds a better one. */
typedef struct ks_window {
    ks_offset expected;
    double margin; /* the tiles are cut to their expected overlap and this much more */
    double reach;  /* of the search; NaN: everywhere */
    bool predicted;
} ks_window;

ks_status ks_match_within(ks_alignment *alignment, ks_pair *pair, ks_window within);

/* For tiles that are copies, which the search takes for the camera's pattern. */
ks_status ks_match_at_rest(ks_alignment *alignment, ks_pair *pair);

/* Sets `distinct` and `repeats` of a match that is `unexamined`. */
ks_status ks_examine_pair(ks_alignment *alignment, ks_pair *pair);

/* The turn is i times the angle between the tiles, plus their change of scale. It is left as it is
 * unless it stands above the noise. The noise grows by the misfit. */
ks_status ks_measure_turn(ks_alignment *alignment, const ks_pair *pair, ks_offset *turn,
                          double *noise);

/* search.c: matches in a series of windows. They lie around an offset; along the sides of the
 * first tile that some unit vectors point to, of which the last is 0; and everywhere. */
ks_status ks_search_near(ks_alignment *alignment, ks_pair *pair, ks_offset expected, bool widely);
ks_status ks_search_sides(ks_alignment *alignment, ks_pair *pair, const ks_offset sides[]);
ks_status ks_search_blindly(ks_alignment *alignment, ks_pair *pair);

/* team.c: ks_search_near() for each, with reports of progress. */
typedef struct ks_pair_search {
    ks_pair *pair;
    ks_offset expected;
    bool widely;
    bool only_examine; /* ks_examine_pair() instead */
} ks_pair_search;

ks_status ks_search_all(ks_alignment *alignment, const ks_pair_search searches[], int count);

static inline double ks_misfit(const ks_pair *pair, const ks_offset places[])
{
    return cabs(pair->match.offset - ks_pair_offset(places, pair));
}

/* fit.c: drops the matches that do not fit, and sets the places, the groups and the scatter. */
ks_status ks_fit_places(ks_alignment *alignment);
double ks_fit_weight(const ks_alignment *alignment, const ks_pair *pair);

/* depth.c: sets each tile's z, and improves the matches of those that are volumes. */
ks_status ks_place_in_depth(ks_alignment *alignment);

/* report.c */
ks_status ks_report_placement(const ks_alignment *alignment, bool was_sequence);

/* trust.c: splits the groups at each match that the whole does not support. */
ks_status ks_group_by_trust(ks_alignment *alignment);

/* drift.c: sets the groups that trusted matches join, and splits them where errors add up. */
ks_status ks_bound_errors(ks_alignment *alignment);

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
