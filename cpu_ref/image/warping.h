/* What the ways of warping a tile share: its memory, and where its pixels lie in the source. */
#ifndef KS_CPU_REF_IMAGE_WARPING_H
#define KS_CPU_REF_IMAGE_WARPING_H

#include "cpu_ref/image/interpolate.h"
#include "cpu_ref/image/samples.h"
#include "cpu_ref/image/warp.h"

enum {
    TILE_WIDTH = 256,
    TILE_HEIGHT = 32,
    BOX_PIXELS = 32768,
    WIDEST_BOX = 1024,
    MOST_LOADED = 256, /* for each pixel of a tile: a map may scatter them all over the source */
    ROWS_AHEAD = 8,    /* a box's rows are too short for the processor to foresee the next */
};

typedef struct rectangle {
    int x, y, width, height;
} rectangle;

typedef struct workspace {
    union {
        /* Padded, so that the planes do not share cache sets. */
        float planes[KS_MAX_CHANNELS][BOX_PIXELS + 5 * LANES32];
        uint8_t packed[2 * sizeof(float) * BOX_PIXELS + 2 * LANES8];
    };
    float interleaved[KS_MAX_CHANNELS * (WIDEST_BOX + 1)];
    _Alignas(VECTOR_BYTES) float rows[KS_MAX_CHANNELS][TILE_WIDTH];
    float validity[TILE_WIDTH];
    int32_t places[TILE_WIDTH]; /* in the box, of the first tap of each pixel of a row */
    float fractions[2][TILE_WIDTH];
} workspace;

typedef struct warping {
    const ks_job *job;
    const ks_image *map; /* or NULL */
    float matrix[9];
    bool affine;
    int size[2], corner[2]; /* of the source */
    int result_corner[2];
    int channels, taps;
    float fill;
    bool may_have_holes;
    bool nearly_a_shift; /* so that neighbours in a row mostly come from neighbours in a row */
    bool is_grey_shift;  /* one channel is interpolated, and neither turned nor scaled */
    workspace *memory;
} warping;

/* Along one axis of the source. The same operations for a box and for its pixels keep every
 * position inside the box. */
KS_INLINE vf32 position(const warping *task, int axis, vf32 x, vf32 y)
{
    const float *row = task->matrix + 3 * axis;
    return x * row[0] + (y * row[1] + row[2]);
}

/* Of the whole result: those of LANES32 pixels from x, and that of the row y. */
KS_INLINE vf32 columns_from(const warping *task, int x)
{
    return vf32_iota() + (float)(x + task->result_corner[0]);
}

KS_INLINE vf32 row_at(const warping *task, int y)
{
    return vf32_splat(y + task->result_corner[1]);
}

/* NaN behind the horizon. */
KS_INLINE void project(const warping *task, int x, int y, vf32 from[2])
{
    const vf32 columns = columns_from(task, x);
    const vf32 depth = position(task, 2, columns, row_at(task, y));
    const vf32 divisor = vf32_select(depth > 0, depth, vf32_splat(NAN));
    for (int axis = 0; axis < 2; axis++)
        from[axis] = position(task, axis, columns, row_at(task, y)) / divisor;
}

/* Where up to LANES32 pixels from (x, y) lie in the source. */
KS_INLINE void read_map(const warping *task, int x, int y, int count, vf32 from[2])
{
    if (!task->map) {
        project(task, x, y, from);
        return;
    }
    const float *pairs = (const float *)ks_image_row(task->map, y) + 2 * x;
    const vf32 first = vf32_load_part(pairs, 2 * count);
    const vf32 second =
        2 * count > LANES32 ? vf32_load_part(pairs + LANES32, 2 * count - LANES32) : first;
    from[0] = vf32_evens(first, second);
    from[1] = vf32_odds(first, second);
}

/* The same through whichever of the matrix and the map there is. */
KS_INLINE void locate(const warping *task, int x, int y, int count, vf32 from[2])
{
    for (int axis = 0; axis < 2; axis++)
        from[axis] = position(task, axis, columns_from(task, x), row_at(task, y));
    if (!task->affine)
        read_map(task, x, y, count, from);
}

KS_INLINE vi32 is_inside(const warping *task, const vf32 from[2])
{
    const vf32 x = from[0] - (float)task->corner[0];
    const vf32 y = from[1] - (float)task->corner[1];
    return (x >= -0.5f) & (x <= task->size[0] - 0.5f) & (y >= -0.5f) & (y <= task->size[1] - 0.5f);
}

/* Notes where each pixel of a row has its taps, in a box whose pixels lie `step` apart. The places
 * go through memory because each is then loaded by itself. Positions outside the source may be
 * anywhere, so they are clamped. */
KS_INLINE void place_row_by(bool mapped, int taps, int step, const warping *task, rectangle tile,
                            rectangle box, int y)
{
    workspace *memory = task->memory;
    const int corner[2] = {task->corner[0] + box.x, task->corner[1] + box.y};
    const int last = ((box.height - taps) * box.width + box.width - taps) * step;
    const vf32 rounder = vf32_splat(0x1p23f); /* adding it puts a whole number in the low bits */
    const int lanes = LANES32;
    vf32 columns = columns_from(task, tile.x);
    for (int x = 0; x < tile.width; x += lanes, columns += (float)lanes) {
        vf32 from[2];
        vf32 first[2];
        if (mapped)
            read_map(task, tile.x + x, y, tile.width - x, from);
        for (int axis = 0; axis < 2; axis++) {
            const vf32 at = mapped ? from[axis] : position(task, axis, columns, row_at(task, y));
            const vf32 whole = vf32_round_down(at);
            vf32_store(memory->fractions[axis] + x, at - whole);
            first[axis] = ks_first_tap(taps, whole, at - whole, corner[axis]);
        }
        const vf32 place = vf32_fma(first[1], vf32_splat(box.width * step),
                                    vf32_fma(first[0], vf32_splat(step), rounder));
        vi32_store(memory->places + x,
                   (vi32)vu32_min((vu32)place - (vu32)rounder, vu32_splat(last)));
    }
}

KS_INLINE void place_row(int taps, int step, const warping *task, rectangle tile, rectangle box,
                         int y)
{
    if (task->affine)
        place_row_by(false, taps, step, task, tile, box, y);
    else
        place_row_by(true, taps, step, task, tile, box, y);
}

#define ks_warp_planes KS_VARIANT(ks_warp_planes)
#define ks_warp_shift KS_VARIANT(ks_warp_shift)
#define ks_warp_packs KS_VARIANT(ks_warp_packs)
#define ks_warp_packed KS_VARIANT(ks_warp_packed)
#define ks_warp_copy KS_VARIANT(ks_warp_copy)

/* The first serves any source. The second is faster, for those that ks_warp_packs(). */
void ks_warp_planes(const warping *task, rectangle tile, rectangle box, bool all_inside);
void ks_warp_packed(const warping *task, rectangle tile, rectangle box, bool all_inside);
bool ks_warp_packs(const warping *task);

/* The fastest, with the same result, for a task that `is_grey_shift`. False if the tile needs one
 * of the others after all, as it does if a pixel is missing. */
bool ks_warp_shift(const warping *shared, rectangle tile, bool all_inside);

void ks_warp_copy(const warping *shared, rectangle tile);

#endif
