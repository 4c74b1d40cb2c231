/* Census costs: see match.h. Signatures are staged as planes of bytes, the gradient and then each
 * digit, so that one vector compares a pixel with LANES8 partners. A window's sum runs in both
 * directions: down the columns, with a ring of the rows inside the window, and then along the row.
 */
#include "cpu_ref/stereo/costs.h"
#include "cpu_ref/stereo/strip.h"

enum {
    DIGITS_IN_BYTE = 8 / HAMMING_BITS,
    LAST_DIGIT = (1 << HAMMING_BITS) - 1,
    MAX_BYTES = 4 * KS_MAX_CHANNELS,
    MAX_PLANES = 1 + (MAX_BYTES - 1) * DIGITS_IN_BYTE,
};

KS_INLINE int count_planes(int words)
{
    return 1 + (4 * words - 1) * DIGITS_IN_BYTE;
}

/* A vector of one plane, and a copy of the next: a load may start anywhere in the first without
 * crossing a cache line that it could fit in. The pieces of all the planes alternate. */
typedef struct piece {
    vu8 own, next;
} piece;

/* Sums of bytes without widening them: `both` adds pairs of bytes as 16-bit words, carries and
 * all, and `odd` the high bytes alone, from which the even sums follow. */
typedef struct byte_sums {
    vu16 both, odd;
} byte_sums;

typedef struct workspace {
    size_t plane_length, row_bytes;
    uint8_t *bytes, *ring;
    piece *planes;
    byte_sums *columns;
} workspace;

static workspace measure(const ks_cost_params *params, int width, int count)
{
    const size_t summed = params->radius ? width + 2 * params->radius : 0;
    return (workspace){ks_staged_length(params, width, count) + LANES8,
                       summed * ks_cost_pitch(count)};
}

/* The ring has a row for each of the window's, and the sums take two more. */
size_t ks_hamming_scratch(const ks_cost_params *params, int width, int count)
{
    const workspace space = measure(params, width, count);
    return (2 * MAX_PLANES + MAX_BYTES) * space.plane_length +
           (2 * params->radius + 3) * space.row_bytes;
}

static workspace lay_out(const ks_cost_rows *rows)
{
    workspace space = measure(rows->params, rows->width, rows->count);
    space.planes = rows->scratch;
    space.bytes = (uint8_t *)rows->scratch + 2 * MAX_PLANES * space.plane_length;
    space.ring = space.bytes + MAX_BYTES * space.plane_length;
    space.columns = (byte_sums *)(space.ring + (2 * rows->params->radius + 1) * space.row_bytes);
    return space;
}

KS_INLINE void split_into_planes(const uint8_t *bytes, size_t length, int used, int words,
                                 piece *planes)
{
    for (int i = 0; i < used; i += LANES8) {
        *planes++ = (piece){vu8_load(bytes + i), vu8_load(bytes + i + LANES8)};
        for (int byte = 1; byte < 4 * words; byte++) {
            const vu16 own = (vu16)vu8_load(bytes + byte * length + i);
            const vu16 next = (vu16)vu8_load(bytes + byte * length + i + LANES8);
            for (int shift = 0; shift < 8; shift += HAMMING_BITS)
                *planes++ =
                    (piece){(vu8)(own >> shift) & LAST_DIGIT, (vu8)(next >> shift) & LAST_DIGIT};
        }
    }
}

/* Outside the image, the gradient byte is 0: missing. */
KS_INLINE void stage_partners(const ks_cost_rows *rows, const workspace *space, int y, int last,
                              int words)
{
    const ks_image *right = &rows->inputs[KS_RIGHT_FEATURES];
    const size_t length = space->plane_length;
    const int used =
        (rows->width << rows->params->of_cells) + 2 * rows->params->radius + rows->count;
    const bool inside = y >= 0 && y < right->shape.height;
    const ks_overlap seen =
        inside ? ks_backward_overlap(last, used, right->shape.width) : (ks_overlap){0};
    const float *signatures = ks_nearest_row(right, y);
    uint8_t *bytes = space->bytes;
    for (int i = seen.begin; i < seen.end; i += LANES32) {
        const ks_pixels partners = ks_load_backwards(signatures, right->stride, words, last - i);
        for (int word = 0; word < words; word++) {
            const vu8 sorted = vu32_byte_planes((vu32)partners.channels[word]);
#pragma GCC unroll 4
            for (ptrdiff_t byte = 0; byte < 4; byte++)
                memcpy(bytes + (4 * (size_t)word + byte) * length + i,
                       (const char *)&sorted + byte * LANES32, LANES32);
        }
    }
    if (seen.end - seen.begin < used) {
        memset(bytes, 0, seen.begin);
        memset(bytes + seen.end, 0, used - seen.end);
    }
    split_into_planes(bytes, length, used, words, space->planes);
}

KS_INLINE void make_keys(const uint32_t *signature, int words, vu8 keys[])
{
    *keys++ = vu8_splat(*(const uint8_t *)signature);
#pragma GCC unroll 32
    for (int bit = 8; bit < 32 * words; bit += HAMMING_BITS)
        *keys++ = vu8_hamming_key(signature[bit / 32], bit % 32);
}

KS_INLINE vu8 compare(const vu8 keys[], const uint8_t *partners, int words, vu8 cap, vu8 neutral)
{
    const vu8 gradients = (vu8)vf32_load_once((const float *)partners);
    vu8 cost = vu8_min(vu8_distance(keys[0], gradients), cap);
#pragma GCC unroll 32
    for (int plane = 1; plane < count_planes(words); plane++)
        cost += vu8_hamming(keys[plane], vu8_load(partners + plane * sizeof(piece)));
    return vu8_where_zero(vu8_min(keys[0], gradients), neutral, cost);
}

/* The costs of single pixels in row y. With `columns`, they replace the row in `costs`, and the
 * sums take the difference. */
KS_INLINE void compare_row(const ks_cost_rows *rows, const workspace *space, int y, int words,
                           uint8_t *costs, byte_sums *columns)
{
    const ks_cost_params *params = rows->params;
    const ks_image *left = &rows->inputs[KS_LEFT_FEATURES];
    y = ks_clamp(y, 0, left->shape.height - 1);
    const int spacing = 1 << params->of_cells;
    const int begin = spacing * rows->x - params->radius;
    const int end = spacing * (rows->x + rows->width) + params->radius;
    const int last = ks_min(end, left->shape.width) - 1;
    stage_partners(rows, space, y + rows->vertical, last - rows->first, words);

    const uint32_t *signatures = ks_image_row(left, y);
    for (int x = rows->x; columns && x <= last; x += KS_ALIGNMENT / 4)
        __builtin_prefetch((const char *)(signatures + x) + left->stride);
    const uint8_t *planes = (const uint8_t *)space->planes;
    const size_t step = count_planes(words) * sizeof(piece);
    const size_t pitch = ks_cost_pitch(rows->count);
    const vu8 cap = vu8_splat(params->gradient_cap);
    const vu8 neutral = vu8_splat(params->neutral);
    for (int column = begin; column < end; column += spacing) {
        const size_t x = ks_clamp(column, 0, last);
        const uint8_t *partners = planes + (last - x) / LANES8 * step + (last - x) % LANES8;
        vu8 keys[MAX_PLANES];
        make_keys(signatures + words * x, words, keys);
        for (const uint8_t *stop = costs + pitch; costs < stop; costs += LANES8, partners += step) {
            const vu8 cost = compare(keys, partners, words, cap, neutral);
            if (columns) {
                const vu16 old = (vu16)vu8_load(costs);
                columns->both += (vu16)cost - old;
                columns->odd += ((vu16)cost >> 8) - (old >> 8);
                columns++;
            }
            vu8_store(costs, cost);
        }
    }
}

static void slide_window_to_include(const ks_cost_rows *rows, const workspace *space, int y)
{
    const int window = 2 * rows->params->radius + 1;
    uint8_t *leaving = space->ring + (y + window) % window * space->row_bytes;
    compare_row(rows, space, y, 1, leaving, space->columns);
}

static void sum_along_row(const ks_cost_rows *rows, const byte_sums *columns, uint8_t *costs)
{
    const size_t vectors = ks_cost_pitch(rows->count) / LANES8;
    const size_t reach = 2 * rows->params->radius * vectors;
    const size_t end = rows->width * vectors;
    const vu16 scale = vu16_splat(rows->params->census_scale);
    const vu16 worst = vu16_splat(KS_WORST_COST);
    for (size_t v = 0; v < vectors; v++) {
        byte_sums sum = {0};
        for (size_t i = v; i < reach; i += vectors) {
            sum.both += columns[i].both;
            sum.odd += columns[i].odd;
        }
        for (size_t i = v; i < end; i += vectors) {
            sum.both += columns[i + reach].both;
            sum.odd += columns[i + reach].odd;
            const vu16 even = vu16_min(vu16_multiply_high(sum.both - (sum.odd << 8), scale), worst);
            const vu16 odd = vu16_min(vu16_multiply_high(sum.odd, scale), worst);
            vu8_store(costs + i * LANES8, (vu8)(even | odd << 8));
            sum.both -= columns[i].both;
            sum.odd -= columns[i].odd;
        }
    }
}

void ks_hamming_row(const ks_cost_rows *rows, int y, int step, uint8_t *costs)
{
    const workspace space = lay_out(rows);
    const int radius = rows->params->radius;
    if (radius == 0) {
        switch (rows->inputs[KS_LEFT_FEATURES].shape.channels) {
        case 1:
            compare_row(rows, &space, y, 1, costs, NULL);
            break;
        case 2:
            compare_row(rows, &space, y, 2, costs, NULL);
            break;
        default:
            compare_row(rows, &space, y, 4, costs, NULL);
        }
        return;
    }
    if (step) {
        slide_window_to_include(rows, &space, y + step * radius);
    } else {
        memset(space.ring, 0, (2 * radius + 3) * space.row_bytes);
        for (int j = -radius; j <= radius; j++)
            slide_window_to_include(rows, &space, y + j);
    }
    sum_along_row(rows, space.columns, costs);
}
