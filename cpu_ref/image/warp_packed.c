/* Warps a tile whose pixels fit a word, without widening its box to floats. Each row of the box is
 * zipped with the next, sample by sample, so that one load brings a pixel's taps from two rows and
 * in every channel. The arithmetic, and so the result, is that of warp_planes.c. */
#include "cpu_ref/image/warping.h"
#include "cpu_ref/simd/packed.h"

/* The loops are compiled for each of these. Samples of four bytes are floats. */
typedef struct format {
    int size, channels;
} format;

KS_INLINE void zip_vectors(const uint8_t *upper, const uint8_t *lower, int size, int bytes,
                           uint8_t *target)
{
    vu8 zipped[2];
    vu8_zip(vu8_load_part(upper, bytes), vu8_load_part(lower, bytes), size, zipped);
    vu8_store(target, zipped[0]);
    vu8_store(target + LANES8, zipped[1]);
}

KS_INLINE void load_box(format pixel, const warping *task, rectangle box)
{
    const ks_image source = task->job->inputs[0];
    const ptrdiff_t pixel_bytes = pixel.size * pixel.channels;
    const int left = ks_max(box.x, 0);
    const int count = ks_min(box.x + box.width, task->size[0]) - left;
    const int bytes = count * (int)pixel_bytes;
    const ptrdiff_t step = 2 * pixel_bytes;
    uint8_t *target = task->memory->packed + (left - box.x) * step;
    for (int y = box.y; y < box.y + box.height - 1; y++, target += box.width * step) {
        const uint8_t *rows[3];
        for (int i = 0; i < 3; i++) {
            const int row = ks_clamp(y + (i < 2 ? i : ROWS_AHEAD), 0, task->size[1] - 1);
            rows[i] = (const uint8_t *)ks_image_row(&source, row) + left * pixel_bytes;
        }
        for (int at = 0; at < bytes - LANES8; at += LANES8) {
            __builtin_prefetch(rows[2] + at);
            zip_vectors(rows[0] + at, rows[1] + at, pixel.size, LANES8, target + 2 * at);
        }
        const int last = ks_max(bytes - LANES8, 0); /* it overlaps the one before */
        __builtin_prefetch(rows[2] + last);
        __builtin_prefetch(rows[2] + bytes - 1);
        zip_vectors(rows[0] + last, rows[1] + last, pixel.size, bytes, target + 2 * last);
        for (int x = box.x - left; x < 0; x++)
            memcpy(target + x * step, target, step);
        for (int x = count; x < box.x + box.width - left; x++)
            memcpy(target + x * step, target + (count - 1) * step, step);
    }
}

KS_INLINE vf32 unpack(const vu32 words[], int size, int index)
{
    const vu32 word = words[index * size / 4];
    if (size == sizeof(float))
        return (vf32)word;
    return vf32_from_i32((vi32)(size == 1   ? vu32_byte(word, index % 4)
                                : index % 2 ? word >> 16
                                            : word & 0xffff));
}

/* The pixels from x of the row that was placed. `pitch` counts bytes. */
KS_INLINE void interpolate(int taps, format pixel, const workspace *memory, ptrdiff_t pitch, int x,
                           bool guarded, vf32 values[])
{
    vf32 weights[2][KS_MOST_TAPS];
    for (int axis = 0; axis < 2; axis++)
        ks_tap_weights(taps, vf32_load(memory->fractions[axis] + x), weights[axis]);
    vf32 rows[KS_MAX_CHANNELS][KS_MOST_TAPS];
#pragma GCC unroll 2
    for (int j = 0; j < taps; j += 2) {
        vu32 words[2 * KS_MOST_TAPS];
        vu32_gather_words(memory->packed + j * pitch, memory->places + x,
                          taps * pixel.size * pixel.channels / 2, words);
#pragma GCC unroll 8
        for (int k = 0; k < 2 * pixel.channels; k++) {
            vf32 samples[KS_MOST_TAPS];
#pragma GCC unroll 4
            for (int i = 0; i < taps; i++)
                samples[i] = unpack(words, pixel.size, 2 * pixel.channels * i + k);
            rows[k / 2][j + k % 2] = ks_weighted_sum(taps, samples, weights[0], guarded);
        }
    }
#pragma GCC unroll 4
    for (int channel = 0; channel < pixel.channels; channel++)
        values[channel] = ks_weighted_sum(taps, rows[channel], weights[1], guarded);
}

/* Only cubic interpolation overshoots. */
KS_INLINE vu32 pack(int taps, format pixel, const vf32 values[])
{
    if (pixel.size == sizeof(float))
        return (vu32)values[0];
    const float highest = pixel.size == 1 ? UINT8_MAX : UINT16_MAX;
    vu32 words = {0};
#pragma GCC unroll 4
    for (int i = 0; i < pixel.channels; i++)
        words |= (vu32)vf32_round(taps > 2 ? vf32_clamp(values[i], 0, highest) : values[i])
                 << 8 * pixel.size * i;
    return words;
}

/* A NaN may have come from a tap with no weight, so it is interpolated again. */
KS_INLINE void warp_row(int taps, format pixel, const warping *task, rectangle tile, int box_width,
                        bool all_inside, int y)
{
    const ks_image *outputs = task->job->outputs;
    const int pixel_bytes = pixel.size * pixel.channels;
    const ptrdiff_t pitch = (ptrdiff_t)2 * pixel_bytes * box_width;
    const vf32 fill = vf32_splat(task->fill);
    const vu32 fills = pack(taps, pixel, (vf32[]){fill, fill, fill, fill});
    uint8_t *target = (uint8_t *)ks_image_row(&outputs[0], y) + tile.x * pixel_bytes;
    uint8_t *mask = ks_present(&outputs[1]) ? (uint8_t *)ks_image_row(&outputs[1], y) : NULL;
    for (int x = 0; x < tile.width; x += LANES32) {
        vf32 values[KS_MAX_CHANNELS];
        interpolate(taps, pixel, task->memory, pitch, x, false, values);
        vu32 words = pack(taps, pixel, values);
        vi32 valid = vi32_splat(-1);
        if (pixel.size == sizeof(float) && vi32_bits(~vf32_is_finite(values[0]))) {
            interpolate(taps, pixel, task->memory, pitch, x, true, values);
            valid = vf32_is_finite(values[0]);
            words = vu32_select(valid, (vu32)values[0], fills);
        }
        if (!all_inside) {
            vf32 from[2];
            locate(task, tile.x + x, y, tile.width - x, from);
            valid &= is_inside(task, from);
            words = vu32_select(valid, words, fills);
        }
        vu32_store_packed(target + x * pixel_bytes, words, pixel_bytes, tile.width - x);
        if (mask)
            vu32_store_packed(mask + tile.x + x, (vu32)valid & UINT8_MAX, 1, tile.width - x);
    }
}

KS_INLINE void warp_rows(int taps, format pixel, const warping *shared, rectangle tile,
                         rectangle box, bool all_inside)
{
    const warping task = *shared; /* a copy that the stores cannot alias */
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        place_row(taps, 2 * pixel.size * pixel.channels, &task, tile, box, y);
        warp_row(taps, pixel, &task, tile, box.width, all_inside, y);
    }
}

KS_INLINE void warp_as(format pixel, const warping *task, rectangle tile, rectangle box,
                       bool all_inside)
{
    load_box(pixel, task, box);
    if (pixel.size == sizeof(float) || task->taps == 2)
        warp_rows(2, pixel, task, tile, box, all_inside);
    else
        warp_rows(4, pixel, task, tile, box, all_inside);
}

void ks_warp_packed(const warping *task, rectangle tile, rectangle box, bool all_inside)
{
    const ks_type type = task->job->inputs[0].shape.type;
    if (type == KS_F32)
        warp_as((format){4, 1}, task, tile, box, all_inside);
    else if (type == KS_U16)
        warp_as((format){2, 1}, task, tile, box, all_inside);
    else if (task->channels == 1)
        warp_as((format){1, 1}, task, tile, box, all_inside);
    else if (task->channels == 3)
        warp_as((format){1, 3}, task, tile, box, all_inside);
    else
        warp_as((format){1, 4}, task, tile, box, all_inside);
}

bool ks_warp_packs(const warping *task)
{
    const ks_type type = task->job->inputs[0].shape.type;
    if (task->taps == 1 || ks_present(&task->job->inputs[1]))
        return false;
    if (task->taps == KS_MOST_TAPS && (task->nearly_a_shift || type == KS_F32))
        return false; /* planes take no more loads for these */
    if (task->channels == 1)
        return type == KS_U8 || type == KS_U16 || type == KS_F32;
    return type == KS_U8 && task->channels > 2;
}
