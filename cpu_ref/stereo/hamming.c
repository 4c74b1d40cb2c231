/* Census costs: see match.h. Signatures are staged as planes of bytes, so that one vector compares
 * a pixel with LANES8 partners. A window's sum runs in both directions: down the columns, with a
 * ring of the rows inside the window, and then along the row. */
#include "cpu_ref/stereo/costs.h"
#include "cpu_ref/stereo/strip.h"

enum {
    MAX_PLANES = 4 * KS_MAX_CHANNELS
};

/* Sums of bytes without widening them: `both` adds pairs of bytes as 16-bit words, carries and
 * all, and `odd` the high bytes alone, from which the even sums follow. */
typedef struct byte_sums {
    vu16 both, odd;
} byte_sums;

typedef struct workspace {
    size_t plane_length, row_bytes;
    uint8_t *planes, *ring;
    byte_sums *columns;
} workspace;

static workspace measure(const ks_cost_params *params, int width, int count)
{
    const size_t summed = params->radius ? width + 2 * params->radius : 0;
    return (workspace){ks_staged_length(params, width, count), summed * ks_cost_pitch(count)};
}

/* The ring has a row for each of the window's, and the sums take two more. */
size_t ks_hamming_scratch(const ks_cost_params *params, int width, int count)
{
    const workspace space = measure(params, width, count);
    return MAX_PLANES * space.plane_length + (2 * params->radius + 3) * space.row_bytes;
}

static workspace lay_out(const ks_cost_rows *rows)
{
    workspace space = measure(rows->params, rows->width, rows->count);
    space.planes = rows->scratch;
    space.ring = space.planes + MAX_PLANES * space.plane_length;
    space.columns = (byte_sums *)(space.ring + (2 * rows->params->radius + 1) * space.row_bytes);
    return space;
}

/* Outside the image, the gradient byte is 0: missing. */
KS_INLINE void stage_partners(const ks_cost_rows *rows, const workspace *space, int y, int last,
                              int words)
{
    const ks_image *right = &rows->inputs[KS_RIGHT_FEATURES];
    const size_t length = space->plane_length;
    const int used = rows->width + 2 * rows->params->radius + rows->count;
    const bool inside = y >= 0 && y < right->shape.height;
    const ks_overlap seen =
        inside ? ks_backward_overlap(last, used, right->shape.width) : (ks_overlap){0};
    const float *signatures = ks_nearest_row(right, y);
    uint8_t *planes = space->planes;
    for (int i = seen.begin; i < seen.end; i += LANES32) {
        const ks_pixels partners = ks_load_backwards(signatures, right->stride, words, last - i);
        for (int plane = 0; plane < 4 * words; plane++)
            vi32_store_bytes(planes + plane * length + i,
                             (vi32)partners.channels[plane / 4] >> plane % 4 * 8 & 0xff);
    }
    if (seen.end - seen.begin < used) {
        memset(planes, 0, seen.begin);
        memset(planes + seen.end, 0, used - seen.end);
    }
}

KS_INLINE vu8 compare(const vu8 own[], const uint8_t *partners, size_t plane_length, int words,
                      vu8 cap, vu8 neutral)
{
    const vu8 gradients = vu8_load(partners);
    vu8 cost = vu8_min(vu8_distance(own[0], gradients), cap);
    for (int plane = 1; plane < 4 * words; plane++)
        cost += vu8_popcount(own[plane] ^ vu8_load(partners + plane * plane_length));
    return vu8_where_zero(vu8_min(own[0], gradients), neutral, cost);
}

/* The costs of single pixels in row y. With `columns`, they replace the row in `costs`, and the
 * sums take the difference. */
KS_INLINE void compare_row(const ks_cost_rows *rows, const workspace *space, int y, int words,
                           uint8_t *costs, byte_sums *columns)
{
    const ks_cost_params *params = rows->params;
    const ks_image *left = &rows->inputs[KS_LEFT_FEATURES];
    y = ks_clamp(y, 0, left->shape.height - 1);
    const int begin = rows->x - params->radius;
    const int end = rows->x + rows->width + params->radius;
    const int last = ks_min(end, left->shape.width) - 1;
    stage_partners(rows, space, y + rows->vertical, last - rows->first, words);

    const uint8_t *signatures = ks_image_row(left, y);
    for (int x = rows->x; columns && x <= last; x += KS_ALIGNMENT / 4)
        __builtin_prefetch(signatures + left->stride + 4 * x);
    const uint8_t *planes = space->planes;
    const size_t plane_length = space->plane_length;
    const size_t pitch = ks_cost_pitch(rows->count);
    const vu8 cap = vu8_splat(params->gradient_cap);
    const vu8 neutral = vu8_splat(params->neutral);
    for (int column = begin; column < end; column++) {
        const int x = ks_clamp(column, 0, last);
        vu8 own[MAX_PLANES];
        for (int plane = 0; plane < 4 * words; plane++)
            own[plane] = vu8_splat(signatures[4 * words * x + plane]);
        for (size_t i = 0; i < pitch; i += LANES8, costs += LANES8) {
            const vu8 cost =
                compare(own, planes + (last - x) + i, plane_length, words, cap, neutral);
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
