/* Mosaics of overlapping tiles that differ by a shift. Neighbours are registered on their expected
 * overlap, matches that contradict the others are dropped, all places are fitted at once, and the
 * tiles are blended at those places in their own type and channels.
 *
 *     ks_tile tiles[] = {{"a.tif"}, {"b.tif"}, {"c.tif"}, {"d.tif"}};
 *     ks_stitch_options options = ks_stitch_defaults();
 *     options.columns = options.rows = 2;
 *     status = ks_stitch(context, tiles, 4, &options, &image);
 *
 * Finding no match is not a failure: the tile is placed from its neighbours and is not `ok`. */
#ifndef KASANE_STITCH_H
#define KASANE_STITCH_H

#include <kasane/stack.h>
#include <kasane/warp.h>

#define KS_STITCH_MAX_TILES 100000

typedef struct ks_tile {
    const char *path; /* read whenever it is needed, unless there is an image */
    ks_image image;   /* borrowed, or zeroed */
    double x, y;      /* the top left corner, in pixels */
    bool ok;          /* matches join it to the body of the mosaic; else its place was inferred */
    int series;       /* KS_SERIES(n) for one of the file's; 0 for the one that is usually read */
    ks_stack *stack;  /* borrowed, in place of the file; or NULL */
    double angle;     /* in degrees about its centre, from x towards y; 0 but for `align_to` */
    double z;         /* of its first slice, if it has several */
} ks_tile;

#define KS_SERIES(index) ((index) + 1)

typedef enum ks_tile_order {
    KS_ORDER_ROWS,
    KS_ORDER_COLUMNS,
    KS_ORDER_SNAKE_ROWS, /* every other row runs from right to left */
    KS_ORDER_SNAKE_COLUMNS,
} ks_tile_order;

/* The tiles lie on a grid, or near their x and y. With neither, they are a sequence: a grid in
 * any order, or else each overlaps an earlier one. */
typedef struct ks_stitch_options {
    int columns, rows; /* 0: no grid */
    bool positioned;   /* x and y hold the stage's positions */

    ks_tile_order order;
    double overlap;   /* of a grid, as a share of the tile. It is measured, starting from this. */
    double max_shift; /* how far a neighbour may be from where it is expected; NaN: 1/4 tile */

    bool numbered; /* the grid may have empty cells: x is each tile's number in its order, from 0 */
} ks_stitch_options;

/* It leaves out the first three fields, which describe the input. */
KS_API const ks_option_table ks_stitch_option_table;
KS_API ks_stitch_options ks_stitch_defaults(void);

/* Sets every tile's x, y and ok, and allocates `image`; release it with ks_image_destroy(). */
KS_API ks_status ks_stitch(ks_context *context, ks_tile tiles[], int count,
                           const ks_stitch_options *options, ks_image *image);

/* Whether the mosaic is to be trusted: more than a quarter of its tiles are `ok`. */
static inline bool ks_tiles_hold_together(const ks_tile tiles[], int count)
{
    int matched = 0;
    for (int i = 0; i < count; i++)
        matched += tiles[i].ok;
    return 4 * matched > count;
}

/* ks_stitch() in steps, and for mosaics larger than memory. The tiles are borrowed. They have any
 * size and channels, and one type, or uint8 and uint16. Files may also be
 * stacks with the same axes: those are aligned on what is measured at the first time, and
 * ks_mosaic_render() does not draw them. Destroy the mosaic before its context. */
typedef struct ks_mosaic ks_mosaic;

KS_API ks_status ks_mosaic_create(ks_context *context, ks_tile tiles[], int count,
                                  ks_mosaic **mosaic);
KS_API void ks_mosaic_destroy(ks_mosaic *mosaic); /* accepts NULL */

/* Sets every tile's x, y, z and ok. The least x, y and z are 0. */
KS_API ks_status ks_mosaic_align(ks_mosaic *mosaic, const ks_stitch_options *options);

/* Two tiles that were compared. */
typedef struct ks_seam {
    int first, second;
    double residual;   /* pixels from their match to their places; NaN without a match */
    double confidence; /* 0 without a match, or if a loop refuted it */
    bool ok;           /* the whole supports the match */
} ks_seam;

/* What the alignment found beside the places. */
typedef struct ks_placement {
    int columns, rows; /* of the grid that a sequence turned out to be; else 0 */
    const char *order; /* of that, as the option names it; else NULL */
    /* Where the layout's x and y lead in the tiles: "right", "down", "left" or "up", and how many
     * degrees clockwise of that. NULL with no layout. */
    const char *axes[2];
    double angle;
    double residual; /* the RMS of the seams that are ok */
    int seam_count;
    ks_seam *seams;
} ks_placement;

KS_API const ks_placement *ks_mosaic_placement(const ks_mosaic *mosaic); /* NULL if not aligned */

/* Allocates a picture of the tiles' outlines, and of each seam with its residual. */
KS_API ks_status ks_mosaic_draw_layout(const ks_mosaic *mosaic, ks_image *picture);

/* These take x, y and z as they stand, so places that are known need no alignment. Every tile is
 * blended, `ok` or not. Missing pixels are left out of the blend. */
KS_API ks_status ks_mosaic_shape(const ks_mosaic *mosaic, ks_shape *shape);

/* Fills `region`, which has any size, with the part of the mosaic whose corner is (x, y). */
KS_API ks_status ks_mosaic_render(ks_mosaic *mosaic, int x, int y, const ks_image *region,
                                  const ks_warp_options *options);

/* A source that draws any part of any plane as it is read, fastest in the order of the parts. It
 * has the first tile's metadata. Close it before the mosaic is destroyed or its tiles are moved. */
KS_API ks_status ks_mosaic_stack(ks_mosaic *mosaic, const ks_warp_options *options,
                                 ks_stack **stack);

/* An OME-TIFF is a tiled pyramid. It goes through a ks_row_writer, as does any mosaic of more than
 * 1 GiB or a third of the memory left. The second call takes the samples from a stack that has the
 * shape of the mosaic's own, and was drawn elsewhere. */
KS_API ks_status ks_mosaic_write(ks_mosaic *mosaic, const char *path,
                                 const ks_warp_options *options);
KS_API ks_status ks_mosaic_write_from(ks_mosaic *mosaic, ks_stack *drawn, const char *path);

/* Reads Fiji's TileConfiguration format, or CSV with the columns file, x and y. `pixel_size` is in
 * the file's unit of length; with NaN, that must be the pixel.
 *
 * The tiles are the `path_count` files in `paths`, which are borrowed and looked up by name, or if
 * there are none, those that the file lists. Release them with ks_positions_free(). */
KS_API ks_status ks_positions_read(ks_context *context, const char *path, double pixel_size,
                                   const char *const paths[], int path_count, ks_tile **tiles,
                                   int *count);
KS_API void ks_positions_free(ks_tile *tiles); /* accepts NULL */

/* CSV if `path` ends in .csv, else Fiji's format. Names are relative to the file's folder. */
KS_API ks_status ks_positions_write(ks_context *context, const char *path, const ks_tile tiles[],
                                    int count);

#endif
