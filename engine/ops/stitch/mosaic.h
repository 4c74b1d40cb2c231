/* A mosaic's tiles, and the cache that holds those in use. */
#ifndef KS_OPS_STITCH_MOSAIC_H
#define KS_OPS_STITCH_MOSAIC_H

#include "core/context.h"
#include "core/image.h"
#include "core/numbers.h"

#include <kasane/slide.h>

/* What a loaded tile depends on, beside the corrections. */
typedef struct ks_resampling {
    double angle, x, y;
    int interpolation;
} ks_resampling;

typedef struct ks_tile_slot {
    ks_shape shape;
    ks_image image; /* zeroed unless it is loaded */
    ks_resampling resampling;
    int older, newer; /* in the ring of loaded tiles */
} ks_tile_slot;

/* See corrections.h. Zeroed, it leaves the tiles as they are. */
typedef struct ks_corrections {
    ks_findings *findings;
    bool shades, evens;             /* by the findings */
    ks_stack *flat, *dark;          /* or NULL */
    ks_stack *opened[2];            /* those two, as far as they are files */
    ks_image gains, darks;          /* float32, or zeroed */
    int band;                       /* that these start with */
    const ks_warp_options *drawing; /* NULL while the tiles are measured */
} ks_corrections;

struct ks_mosaic {
    ks_context *context;
    ks_tile *tiles;
    int count;
    ks_stack *model;     /* the first tile, if the tiles are stacks; else NULL */
    ks_stack *own_model; /* the same, if it is a file */
    ks_stack *open;      /* the file of the one that was read last */
    ks_shape measured;   /* the kind of image that is measured of them */
    ks_part shown;       /* of each such tile; with no bands, what is measured */
    ks_corrections corrections;
    ks_placement *placement; /* or NULL */
    int added_slices;        /* by the tiles' z */
    size_t held, capacity;   /* bytes in the cache, and how many it may have */
    ks_tile_slot slots[];    /* one for each tile, and then the ring's head */
};

/* The memory that is left, counting what the cache holds. */
size_t ks_mosaic_available(const ks_mosaic *mosaic);

/* Gives the cache half of what is left once `reserved` more bytes are in use. */
void ks_mosaic_budget(ks_mosaic *mosaic, size_t reserved);

/* Registering and compressing take memory for each thread. This lowers the context's threads to
 * what the budget can spare, and returns the setting, which the caller puts back. */
int ks_mosaic_limit_threads(ks_mosaic *mosaic);

/* ks_image_create(), for which the cache makes way. */
ks_status ks_mosaic_allocate(ks_mosaic *mosaic, ks_shape shape, ks_image *image);

/* A view of the tile in which missing pixels are NaN. The `kept` tiles that were fetched last stay
 * loaded; views of any others end here. */
ks_status ks_mosaic_fetch(ks_mosaic *mosaic, int index, int kept, ks_image *view);
ks_image ks_mosaic_view(const ks_mosaic *mosaic, int index); /* the same, of a loaded tile */
void ks_mosaic_unload(ks_mosaic *mosaic, int index);
void ks_mosaic_unload_all(ks_mosaic *mosaic);

/* For messages. */
const char *ks_tile_name(const ks_tile *tile);

/* stacked.c. The first sets `model` if the first tile is more than one image. */
ks_status ks_mosaic_find_model(ks_mosaic *mosaic);
ks_status ks_stacked_tile_read(ks_mosaic *mosaic, int index, ks_shape *shape, ks_image *image);

/* The stack lasts until the next call. */
ks_status ks_mosaic_open_tile(ks_mosaic *mosaic, int index, ks_stack **stack);

/* Sets `shown`, whatever the part's area. Plain tiles always show all that they have. */
void ks_mosaic_show(ks_mosaic *mosaic, ks_part part);

/* Sets `added_slices`. */
ks_status ks_mosaic_measure_depth(ks_mosaic *mosaic);

/* The mosaic's times, slices and bands. Its sides are those of the first tile. */
ks_stack_shape ks_mosaic_planes(const ks_mosaic *mosaic);

/* Silences the log, and returns the callbacks that the caller puts back. */
static inline ks_callbacks ks_mute_log(ks_context *context)
{
    const ks_callbacks callbacks = context->callbacks;
    context->callbacks.log = NULL;
    return callbacks;
}

/* ks_stack_open() without warnings, for a file that is opened more than once. */
ks_status ks_open_quietly(ks_context *context, const char *const *path, ks_stack **stack);

/* render.c: ks_mosaic_render() of what is shown, with no reports of progress. */
ks_status ks_mosaic_paint(ks_mosaic *mosaic, int x, int y, const ks_image *region);

/* widen.c. The first makes the channels and type of `widest` hold the tile's, if they can. The
 * second replaces a tile with one of such a shape, or on failure leaves it. */
bool ks_widest_kind(ks_shape *widest, ks_shape tile);
ks_status ks_widen_tile(ks_context *context, ks_shape shape, ks_image *tile);

#endif
