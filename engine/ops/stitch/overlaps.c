/* Where placed tiles overlap, and the mean levels there. */
#include "ops/stitch/corrections.h"

#include <string.h>

enum {
    NARROWEST = 6
};

void ks_find_areas(const ks_mosaic *mosaic, ks_overlap *overlap)
{
    const ks_shape first = mosaic->slots[overlap->tiles[0]].shape;
    const ks_shape second = mosaic->slots[overlap->tiles[1]].shape;
    const int x = (int)lround(creal(overlap->offset));
    const int y = (int)lround(cimag(overlap->offset));
    const int width = ks_min(first.width, x + second.width) - ks_max(x, 0);
    const int height = ks_min(first.height, y + second.height) - ks_max(y, 0);
    overlap->areas[0] = (ks_region){ks_max(x, 0), ks_max(y, 0), width, height};
    overlap->areas[1] = (ks_region){ks_max(-x, 0), ks_max(-y, 0), width, height};
}

static ks_status list_overlaps(ks_alignment *alignment, ks_overlap **overlaps, int *count)
{
    ks_mosaic *mosaic = alignment->mosaic;
    for (int i = 0; i < mosaic->count; i++)
        alignment->places[i] = mosaic->tiles[i].x + I * mosaic->tiles[i].y;
    KS_TRY(ks_pair_neighbours(alignment));
    if (!(*overlaps = ks_alloc(mosaic->context, alignment->pair_count + 1, sizeof **overlaps)))
        return KS_ERROR_MEMORY;
    for (int i = 0; i < alignment->pair_count; i++) {
        const ks_pair *pair = &alignment->pairs[i];
        ks_overlap overlap = {{pair->first, pair->second}, ks_pair_offset(alignment->places, pair)};
        ks_find_areas(mosaic, &overlap);
        if (ks_min(overlap.areas->width, overlap.areas->height) >= NARROWEST &&
            !ks_meet_at_corner(alignment, pair))
            (*overlaps)[(*count)++] = overlap;
    }
    return KS_OK;
}

ks_status ks_list_overlaps(ks_mosaic *mosaic, ks_overlap **overlaps, int *count)
{
    ks_alignment alignment = {
        .mosaic = mosaic,
        .count = mosaic->count,
        .places = ks_alloc(mosaic->context, mosaic->count, sizeof(ks_offset)),
    };
    *overlaps = NULL;
    *count = 0;
    const ks_status status =
        alignment.places ? list_overlaps(&alignment, overlaps, count) : KS_ERROR_MEMORY;
    ks_free(alignment.places);
    ks_free(alignment.pairs);
    return status;
}

/* They come in twos, since those across and those down take turns. */
int ks_pick_overlaps(const ks_overlap all[], int count, int most, ks_overlap picked[])
{
    most = ks_min(count, most);
    for (int i = 0; i < most; i++)
        picked[i] = all[(int64_t)(i - i % 2) * count / most + i % 2];
    return most;
}

/* The sums of a row of cells, from its float32 rows, the first of which it uses up. */
static void add_up(const ks_image *rows, float ceiling, int columns, float *means)
{
    const ks_shape shape = rows->shape;
    float *sums = rows->data;
    for (int y = 0; y < shape.height; y++) {
        const float *row = ks_image_row(rows, y);
#pragma omp simd
        for (int i = 0; i < shape.width * shape.channels; i++)
            sums[i] = (y ? sums[i] : 0) + (row[i] < ceiling ? row[i] : NAN);
    }
    for (int i = 0; i < columns * shape.channels; i++) {
        const int left = (int)((int64_t)(i / shape.channels) * shape.width / columns);
        const int right = (int)((int64_t)(i / shape.channels + 1) * shape.width / columns);
        double sum = 0;
        for (int x = left; x < right; x++)
            sum += sums[x * shape.channels + i % shape.channels];
        means[i] = (float)(sum / (right - left) / shape.height);
    }
}

ks_status ks_cell_means(ks_context *context, const ks_image *image, float ceiling,
                        const ks_image *means)
{
    const ks_shape shape = image->shape;
    const int cells = means->shape.height;
    ks_image floats;
    ks_status status = ks_image_create(
        context, (ks_shape){shape.width, ks_divide_up(shape.height, cells), shape.channels, KS_F32},
        &floats);
    for (int j = 0; status == KS_OK && j < cells; j++) {
        const int top = (int)((int64_t)j * shape.height / cells);
        const int height = (int)((int64_t)(j + 1) * shape.height / cells) - top;
        const ks_image given = ks_image_crop(image, 0, top, shape.width, height);
        const ks_image rows = ks_image_crop(&floats, 0, 0, shape.width, height);
        status = ks_image_convert(context, &given, &rows);
        if (status == KS_OK)
            add_up(&rows, ceiling, means->shape.width, ks_image_row(means, j));
    }
    ks_image_destroy(&floats);
    return status;
}
