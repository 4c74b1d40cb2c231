/* Warps a tile by copying the nearest pixels, for the types that floats would round. */
#include "cpu_ref/image/warping.h"

/* The nearest source pixels of LANES32 positions. Returns the lanes that lie inside. */
KS_INLINE uint64_t find_nearest(const warping *task, const vf32 from[2],
                                int32_t nearest[2][LANES32])
{
    for (int axis = 0; axis < 2; axis++) {
        const vf32 whole = vf32_round_down(from[axis]);
        const vf32 at = ks_first_tap(1, whole, from[axis] - whole, task->corner[axis]);
        vi32_store(nearest[axis], vf32_round(vf32_clamp(at, 0, task->size[axis] - 1)));
    }
    return vi32_bits(is_inside(task, from));
}

KS_INLINE bool are_finite(const double *samples, int count)
{
    bool finite = true;
    for (int i = 0; i < count; i++)
        finite &= fabs(samples[i]) < INFINITY;
    return finite;
}

/* The usual case, in which no pixel is missing. False if a NaN shows that one is. */
KS_INLINE bool copy_lanes(size_t bytes, int channels, const ks_image *source,
                          int32_t nearest[2][LANES32], char *target)
{
    const size_t pixel_bytes = bytes * channels;
    const int ahead = ks_min(nearest[1][0] + ROWS_AHEAD, source->shape.height - 1);
    __builtin_prefetch((char *)ks_image_row(source, ahead) + nearest[0][0] * pixel_bytes);
    const vi32 apart = (vi32_load(nearest[0]) != nearest[0][0] + vi32_iota()) |
                       (vi32_load(nearest[1]) != nearest[1][0]);
    if (!vi32_bits(apart)) {
        const void *run = (char *)ks_image_row(source, nearest[1][0]) + nearest[0][0] * pixel_bytes;
        memcpy(target, run, LANES32 * pixel_bytes);
        return bytes != sizeof(double) || are_finite(run, LANES32 * channels);
    }
    bool finite = true;
#pragma GCC unroll 16
    for (int i = 0; i < LANES32; i++, target += pixel_bytes) {
        const void *pixel =
            (char *)ks_image_row(source, nearest[1][i]) + nearest[0][i] * pixel_bytes;
        for (size_t at = 0; at < pixel_bytes; at += bytes)
            memcpy(target + at, (const char *)pixel + at, bytes);
        finite &= bytes != sizeof(double) || are_finite(pixel, channels);
    }
    return finite;
}

/* Samples have `bytes` bytes: 8 for doubles, and 4 for integers. */
KS_INLINE void copy_row(size_t bytes, int channels, const warping *task, rectangle tile, int y,
                        const void *fill)
{
    const ks_image source = task->job->inputs[0]; /* copies that the stores cannot alias */
    const ks_image mask = task->job->inputs[1];
    const ks_image *outputs = task->job->outputs;
    const size_t pixel_bytes = bytes * channels;
    char *target = (char *)ks_image_row(&outputs[0], y) + tile.x * pixel_bytes;
    uint8_t validity[TILE_WIDTH];
    for (int x = 0; x < tile.width; x += LANES32) {
        vf32 from[2];
        int32_t nearest[2][LANES32];
        locate(task, tile.x + x, y, tile.width - x, from);
        const uint64_t inside = find_nearest(task, from, nearest);
        if (x + LANES32 <= tile.width && inside == (1ULL << LANES32) - 1 && !ks_present(&mask) &&
            copy_lanes(bytes, channels, &source, nearest, target)) {
            memset(validity + x, UINT8_MAX, LANES32);
            target += LANES32 * pixel_bytes;
            continue;
        }
        for (int i = 0; i < ks_min(LANES32, tile.width - x); i++, target += pixel_bytes) {
            const int column = nearest[0][i];
            const int row = nearest[1][i];
            const void *pixel = (char *)ks_image_row(&source, row) + column * pixel_bytes;
            const bool valid =
                inside >> i & 1 &&
                (!ks_present(&mask) || ((const uint8_t *)ks_image_row(&mask, row))[column]) &&
                (bytes != sizeof(double) || are_finite(pixel, channels));
            for (size_t at = 0; at < pixel_bytes; at += bytes)
                memcpy(target + at, valid ? (const char *)pixel + at : fill, bytes);
            validity[x + i] = valid ? UINT8_MAX : 0;
        }
    }
    if (ks_present(&outputs[1]))
        memcpy((uint8_t *)ks_image_row(&outputs[1], y) + tile.x, validity, tile.width);
}

void ks_warp_copy(const warping *shared, rectangle tile)
{
    const warping task = *shared;
    const bool doubles = task.job->inputs[0].shape.type == KS_F64;
    const double fill = ((const ks_warp_params *)task.job->params)->fill;
    const uint32_t whole_fill = doubles ? 0 : (uint32_t)(int64_t)fill;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        if (doubles && task.channels == 1)
            copy_row(sizeof fill, 1, &task, tile, y, &fill);
        else if (doubles)
            copy_row(sizeof fill, task.channels, &task, tile, y, &fill);
        else if (task.channels == 1)
            copy_row(sizeof whole_fill, 1, &task, tile, y, &whole_fill);
        else
            copy_row(sizeof whole_fill, task.channels, &task, tile, y, &whole_fill);
    }
}
