/* The tiles in some files, and what those say of the layout. */
#include "io/reader.h"
#include "io/stack/series.h"
#include "ops/stitch/mosaic.h"
#include "ops/stitch/names.h"

#include <math.h>
#include <string.h>

#define LEAST_SPAN 0.02 /* of a tile: stage positions that lie closer together say nothing */

typedef struct finder {
    ks_context *context;
    const char *const *paths;
    int path_count;
    ks_layout_options layout;
    ks_stitch_options *options;
    ks_tile *tiles; /* x and y are the stage's, in pixels; NaN without a pixel size */
    int count;
    int side; /* of a tile */
} finder;

static void take_stage(const finder *found, const ks_ruler rulers[2], ks_tile *tile)
{
    for (int axis = 0; axis < 2; axis++) {
        const ks_ruler *ruler = &rulers[axis];
        const double pixel = !isnan(found->layout.pixel_size)    ? found->layout.pixel_size
                             : strcmp(ruler->unit, "pixel") == 0 ? 1
                             : ruler->spacing > 0                ? ruler->spacing
                                                                 : NAN;
        *(axis ? &tile->y : &tile->x) = ruler->position == 0 ? 0 : ruler->position / pixel;
    }
}

static bool same_planes(const ks_series_entry *a, const ks_series_entry *b)
{
    bool same = a->page.type == b->page.type;
    for (const char *axis = "TZC"; *axis; axis++)
        same &= ks_axes_count(&a->series.order, (char[]){*axis, '\0'}) ==
                ks_axes_count(&b->series.order, (char[]){*axis, '\0'});
    return same;
}

static bool alike(const ks_series_entry *a, const ks_series_entry *b)
{
    return same_planes(a, b) && ks_shape_same_size(a->page, b->page);
}

/* By Boyer and Moore's vote. */
static const ks_series_entry *usual_series(const ks_series_entry entries[], int count)
{
    const ks_series_entry *usual = entries;
    for (int i = 0, lead = 0; i < count; i++) {
        usual = lead ? usual : &entries[i];
        lead += alike(usual, &entries[i]) ? 1 : -1;
    }
    return usual;
}

/* A scanner adds pictures of the label and of the whole glass. */
static bool is_tile(const ks_series_entry *entry, const ks_series_entry *usual)
{
    const bool is_placed = entry->rulers[0].position != 0 || entry->rulers[1].position != 0;
    const double spacing = entry->rulers[0].spacing;
    return same_planes(entry, usual) &&
           fabs(spacing - usual->rulers[0].spacing) <= 0.01 * spacing &&
           (is_placed || alike(entry, usual));
}

/* Several files are taken as one scan if they are all those of its set. */
static ks_status list_series(finder *found, ks_stack *stack)
{
    const ks_series_entry *entries;
    int count = ks_stack_metadata(stack)->series;
    if (count < 2 || (found->path_count > 1 && found->path_count < count))
        return KS_OK;
    KS_TRY(ks_stack_list_series(stack, &entries, &count));
    if (count < 2 ||
        (found->path_count > 1 && !entries[0].series.file_count && !entries[1].series.file_count))
        return KS_OK;
    if (!(found->tiles = ks_alloc(found->context, count, sizeof *found->tiles)))
        return KS_ERROR_MEMORY;
    const ks_series_entry *usual = usual_series(entries, count);
    found->side = usual->page.width;
    for (int i = 0; i < count; i++) {
        found->tiles[found->count] = (ks_tile){*found->paths, .ok = true, .series = KS_SERIES(i)};
        if (is_tile(&entries[i], usual))
            take_stage(found, entries[i].rulers, &found->tiles[found->count++]);
    }
    if (found->count < count)
        ks_log(found->context, KS_LOG_WARNING,
               "%s: %d of its %d series are unlike the tiles, and are left out", *found->paths,
               count - found->count, count);
    return KS_OK;
}

static ks_status read_stage(finder *found, ks_tile *tile)
{
    ks_stack *stack;
    KS_TRY(ks_open_quietly(found->context, &tile->path, &stack));
    const ks_metadata *metadata = ks_stack_metadata(stack);
    if (metadata->convention == KS_CONVENTION_OME)
        take_stage(found, (ks_ruler[]){metadata->rulers[KS_AXIS_X], metadata->rulers[KS_AXIS_Y]},
                   tile);
    return ks_stack_close(stack, KS_OK);
}

static ks_status list_tiles(finder *found, bool with_stage)
{
    ks_stack *first = NULL;
    ks_status status = KS_OK;
    if (ks_file_has_areas(*found->paths))
        KS_TRY(ks_open_quietly(found->context, found->paths, &first));
    const bool is_ome = first && ks_stack_metadata(first)->convention == KS_CONVENTION_OME;
    if (is_ome) {
        found->side = first->shape.width;
        if (found->context->options.series == KS_AUTO)
            status = list_series(found, first);
    }
    KS_TRY(ks_stack_close(first, status));
    if (found->tiles)
        return KS_OK;
    if (!(found->tiles = ks_alloc(found->context, found->path_count, sizeof *found->tiles)))
        return KS_ERROR_MEMORY;
    for (; found->count < found->path_count; found->count++) {
        found->tiles[found->count] = (ks_tile){found->paths[found->count], .ok = true};
        if (is_ome && with_stage)
            KS_TRY(read_stage(found, &found->tiles[found->count]));
    }
    return KS_OK;
}

static bool has_stage(const finder *found)
{
    double span = 0;
    for (const ks_tile *tile = found->tiles; tile < found->tiles + found->count; tile++) {
        if (isnan(tile->x + tile->y)) {
            ks_log(found->context, KS_LOG_WARNING,
                   "%s has stage positions but no size of a pixel: give pixel-size to use them",
                   tile->path);
            return false;
        }
        span = fmax(span, hypot(tile->x - found->tiles->x, tile->y - found->tiles->y));
    }
    return span > LEAST_SPAN * found->side;
}

/* Turned tiles lie in an earlier mosaic. Any other origin means nothing. */
static void move_to_origin(ks_tile tiles[], int count)
{
    double left = INFINITY;
    double top = INFINITY;
    for (int i = 0; i < count; i++) {
        left = fmin(left, tiles[i].x);
        top = fmin(top, tiles[i].y);
    }
    for (int i = 0; i < count && tiles->angle == 0; i++) {
        tiles[i].x -= left;
        tiles[i].y -= top;
    }
}

static ks_status find(finder *found)
{
    ks_stitch_options *options = found->options;
    const ks_layout_options *layout = &found->layout;
    if (layout->positions && layout->names)
        return ks_fail(found->context, KS_ERROR_OPTION, "give either names or positions, not both");
    if (layout->positions) {
        options->positioned = true;
        return ks_positions_read(found->context, layout->positions, layout->pixel_size,
                                 found->paths, found->path_count, &found->tiles, &found->count);
    }
    if (found->path_count < 1)
        return ks_fail(found->context, KS_ERROR_OPTION,
                       "name the tiles, or a file of them with --positions");
    const bool is_open =
        !options->positioned && !options->columns && !layout->names && isnan(options->overlap);
    KS_TRY(list_tiles(found, is_open));
    options->positioned |= is_open && has_stage(found);
    if (options->positioned)
        return KS_OK;
    if (!isnan(layout->pixel_size))
        return ks_fail(found->context, KS_ERROR_OPTION,
                       "--pixel-size applies to --positions, and to those that the files have");
    for (int i = 0; i < found->count; i++)
        found->tiles[i].x = found->tiles[i].y = 0;
    return ks_cells_from_names(found->context, layout->names, found->tiles, found->count, options);
}

ks_status ks_tiles_find(ks_context *context, const char *const paths[], int path_count,
                        const ks_layout_options *layout, ks_stitch_options *options,
                        ks_tile **tiles, int *count)
{
    finder found = {context, paths, path_count,
                    layout ? *layout : (ks_layout_options){.pixel_size = NAN}, options};
    const ks_status status = find(&found);
    if (status == KS_OK && options->positioned)
        move_to_origin(found.tiles, found.count);
    if (status != KS_OK)
        ks_free(found.tiles);
    *tiles = status == KS_OK ? found.tiles : NULL;
    *count = status == KS_OK ? found.count : 0;
    return status;
}
