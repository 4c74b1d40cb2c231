/* What an alignment hands back: the places, the seams, and what it learnt of the layout. */
#include "ops/stitch/alignment.h"

#include <string.h>

/* The largest group. */
static ks_status find_body(const ks_alignment *alignment, int *body, int *size)
{
    int *sizes = ks_alloc_zeroed(alignment->mosaic->context, alignment->count, sizeof *sizes);
    if (!sizes)
        return KS_ERROR_MEMORY;
    *size = 0;
    for (int i = 0; i < alignment->count; i++) {
        if (++sizes[alignment->groups[i]] > *size) {
            *body = alignment->groups[i];
            *size = sizes[*body];
        }
    }
    ks_free(sizes);
    return KS_OK;
}

static ks_status report_places(const ks_alignment *alignment)
{
    int body = 0;
    int size;
    KS_TRY(find_body(alignment, &body, &size));
    ks_tile *tiles = alignment->mosaic->tiles;
    double left = INFINITY;
    double top = INFINITY;
    for (int i = 0; i < alignment->count; i++) {
        /* An inferred place has no fraction worth resampling for. */
        const int group = alignment->groups[i];
        const ks_offset apart = alignment->places[group] - alignment->places[body];
        const ks_offset within = alignment->places[i] - alignment->places[group];
        tiles[i].x = round(creal(apart)) + creal(within);
        tiles[i].y = round(cimag(apart)) + cimag(within);
        tiles[i].ok = group == body && (size > 1 || alignment->count == 1);
        left = fmin(left, tiles[i].x);
        top = fmin(top, tiles[i].y);
    }
    for (int i = 0; i < alignment->count; i++) {
        tiles[i].x -= left;
        tiles[i].y -= top;
    }
    return KS_OK;
}

static void warn_of_inferred(const ks_mosaic *mosaic, bool repeats)
{
    const ks_tile *first = NULL;
    int count = 0;
    for (int i = mosaic->count - 1; i >= 0; i--) {
        first = mosaic->tiles[i].ok ? first : &mosaic->tiles[i];
        count += !mosaic->tiles[i].ok;
    }
    if (first)
        ks_log(mosaic->context, KS_LOG_WARNING,
               "the place of %s%s was inferred, not matched: %d of %d tiles%s", ks_tile_name(first),
               count > 1 ? " and of others" : "", count, mosaic->count,
               2 * count <= mosaic->count ? ""
               : repeats ? "; their texture repeats, so give their positions or exact overlap"
                         : "; check their layout and order");
}

static void describe_axes(const ks_alignment *alignment, ks_placement *found)
{
    static const char *const names[] = {"right", "down", "left", "up"};
    double angles = 0;
    int known = 0;
    for (int axis = 0; axis < 2; axis++) {
        const ks_offset step = alignment->axes[axis];
        const ks_offset direction = ks_direction_of(alignment, step);
        found->axes[axis] = names[lround(carg(direction) / M_PI_2 + 4) % 4];
        if (alignment->known[ks_axis_of(alignment, step)]) {
            angles += carg(step / direction);
            known++;
        }
    }
    found->angle = known ? angles / known * 180 / M_PI : 0;
}

static void list_seams(const ks_alignment *alignment, ks_placement *found)
{
    double squares = 0;
    int trusted = 0;
    for (const ks_pair *pair = alignment->pairs; pair < alignment->pairs + alignment->pair_count;
         pair++) {
        const bool has_match = pair->match.confidence > 0 || pair->refuted;
        const double residual = has_match ? ks_misfit(pair, alignment->places) : NAN;
        if (has_match || !ks_meet_at_corner(alignment, pair))
            found->seams[found->seam_count++] = (ks_seam){pair->first, pair->second, residual,
                                                          pair->match.confidence, pair->trusted};
        squares += pair->trusted ? residual * residual : 0;
        trusted += pair->trusted;
    }
    found->residual = trusted ? sqrt(squares / trusted) : 0;
}

ks_status ks_report_placement(const ks_alignment *alignment, bool was_sequence)
{
    ks_mosaic *mosaic = alignment->mosaic;
    const ks_stitch_options *layout = &alignment->options;
    KS_TRY(report_places(alignment));
    ks_free(mosaic->placement);
    ks_placement *found = mosaic->placement = ks_alloc_zeroed(
        mosaic->context, 1, sizeof *found + alignment->pair_count * sizeof(ks_seam));
    if (!found)
        return KS_ERROR_MEMORY;
    if (was_sequence && layout->columns)
        *found = (ks_placement){layout->columns, layout->rows, ks_tile_orders[layout->order]};
    found->seams = (ks_seam *)(found + 1);
    list_seams(alignment, found);
    if (!ks_is_sequence(layout))
        describe_axes(alignment, found);
    if (!was_sequence &&
        (strcmp(found->axes[0], "right") != 0 || strcmp(found->axes[1], "down") != 0))
        ks_log(mosaic->context, KS_LOG_WARNING,
               "the layout's axes are %s against the camera's: its x leads %s in the tiles, and "
               "its y %s",
               ks_axis_of(alignment, alignment->axes[0]) ? "swapped" : "flipped", found->axes[0],
               found->axes[1]);
    warn_of_inferred(mosaic, alignment->repeats);
    return KS_OK;
}

const ks_placement *ks_mosaic_placement(const ks_mosaic *mosaic)
{
    return mosaic->placement;
}
