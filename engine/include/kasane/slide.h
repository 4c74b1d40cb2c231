/* From a microscope's scan to a slide: tiles and their layout from the files, and what corrects the
 * tiles before they are blended.
 *
 *     ks_stitch_options options = ks_stitch_defaults();
 *     ks_slide_options slide = ks_slide_defaults();
 *     slide.flat.path = "auto";
 *     status = ks_tiles_find(context, &scan_path, 1, NULL, &options, &tiles, &count);
 *     status = ks_mosaic_create(context, tiles, count, &mosaic);
 *     status = ks_mosaic_prepare(mosaic, &options, &slide);
 *     status = ks_mosaic_write(mosaic, "slide.ome.tif", NULL);
 */
#ifndef KASANE_SLIDE_H
#define KASANE_SLIDE_H

#include <kasane/stitch.h>

typedef struct ks_layout_options {
    const char *positions; /* as for ks_positions_read() */
    double pixel_size;     /* in the unit of the positions, or NaN */
    const char *names;     /* a part of every file's name, with {col} and {row}, or {n} */
} ks_layout_options;

/* A tile for each file, or for each series of a lone OME file. Unless `options` has a layout, it
 * gets the one that `layout` gives, or else the files' stage positions, or else their names.
 * Positions then start at 0. `layout` may be NULL. The paths are borrowed. Release the tiles with
 * ks_positions_free(). */
KS_API ks_status ks_tiles_find(ks_context *context, const char *const paths[], int path_count,
                               const ks_layout_options *layout, ks_stitch_options *options,
                               ks_tile **tiles, int *count);

/* A file, or else a stack, or neither. It is borrowed for the life of the mosaic. */
typedef struct ks_source {
    const char *path;
    ks_stack *stack;
} ks_source;

/* What was estimated for a mosaic, beside its tiles' places. */
typedef struct ks_findings {
    size_t size; /* in bytes, with the private values that follow the struct */
    /* What a perfect lens would show at r from a tile's centre lies at r (1 + distortion r^2),
     * where a corner has r = 1. */
    double distortion;
    int width, height; /* of the mosaic that it was aligned to, or 0 */
} ks_findings;

typedef struct ks_slide_options {
    bool align;           /* false takes x, y and ok as they stand */
    ks_source flat, dark; /* of a tile's size, with one band or each. The path "auto" estimates. */
    bool even_exposure;
    const char *distortion; /* a number, "auto" to estimate it, or NULL for none */
    ks_source align_to;     /* an earlier mosaic, whose pixels this one gets */
    /* Those of a mosaic with the same tiles and options. Nothing is then placed or estimated. */
    const ks_findings *findings;
} ks_slide_options;

KS_API const ks_option_table ks_slide_option_table;
KS_API ks_slide_options ks_slide_defaults(void);

/* ks_mosaic_align(), and the corrections, which hold for all that is drawn later. Call it once. */
KS_API ks_status ks_mosaic_prepare(ks_mosaic *mosaic, const ks_stitch_options *options,
                                   const ks_slide_options *slide);
KS_API const ks_findings *ks_mosaic_findings(const ks_mosaic *mosaic); /* NULL before that */

#endif
