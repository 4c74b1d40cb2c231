/* Dust, hot pixels and a sensor's rows and columns are the same in every tile. Where they make
 * tiles far apart alike, the median of several tiles is taken from all that are matched. */
#include "graph/recipe.h"
#include "ops/register/stages.h"
#include "ops/stitch/overlap.h"

enum {
    LEAST_SAMPLES = 3,
    MOST_SAMPLES = 9,
    PROBING_BIN = 2,
    PROBING_SIDE = 512, /* of a corner, where matches are made */
    SMALLEST_SIDE = 32,
    SMALLEST_BLANK = 256, /* smaller tiles are searched as quickly as they are tested */
};

#define ALIKE 0.1      /* correlation */
#define BY_CHANCE 12.0 /* a correlation, times the root of its pixels */

ks_status ks_grey_of(ks_context *context, const ks_image *source, ks_image *grey)
{
    ks_graph *graph;
    KS_TRY(ks_image_create(context, ks_shape_as(source->shape, 1, KS_F32), grey));
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource input = ks_graph_input(graph, "tile", source);
    ks_graph_output(graph, ks_stage_grey(graph, input, &(ks_grey_params){NAN, 1}), grey);
    return ks_graph_finish(graph);
}

void ks_subtract(const ks_image *grey, const ks_image *other)
{
    for (int y = 0; y < grey->shape.height; y++) {
        float *row = ks_image_row(grey, y);
        const float *taken = ks_image_row(other, y);
        for (int x = 0; x < grey->shape.width; x++)
            row[x] -= taken[x];
    }
}

ks_status ks_scene_in(const ks_alignment *alignment, const ks_image *tile, ks_region area,
                      ks_image *scene)
{
    const ks_image part = *scene = ks_image_crop(tile, area.x, area.y, area.width, area.height);
    if (!ks_shape_same_size(tile->shape, alignment->pattern.shape))
        return KS_OK;
    KS_TRY(ks_grey_of(ks_own_context(alignment), &part, scene));
    const ks_image pattern =
        ks_image_crop(&alignment->pattern, area.x, area.y, area.width, area.height);
    ks_subtract(scene, &pattern);
    return KS_OK;
}

/* Whether most pairs of the samples are alike as they lie. A repeating texture makes some so by
 * chance, but others opposite. */
static ks_status probe(ks_mosaic *mosaic, const int samples[], int count, bool *is_patterned)
{
    int lead = 0;
    for (int i = 0; i < count && lead > -2; i++) {
        ks_image tiles[2];
        ks_evidence evidence;
        KS_TRY(ks_mosaic_fetch(mosaic, samples[i], 0, &tiles[0]));
        KS_TRY(ks_mosaic_fetch(mosaic, samples[(i + (count - 1) / 2) % count], 1, &tiles[1]));
        const ks_shape shape = tiles->shape;
        const int width = ks_min(shape.width, PROBING_SIDE);
        const int height = ks_min(shape.height, PROBING_SIDE);
        for (int k = 0; k < 2; k++)
            tiles[k] = ks_image_crop(&tiles[k], i % 2 * (shape.width - width),
                                     i % 2 * (shape.height - height), width, height);
        KS_TRY(ks_measure_evidence(mosaic->context, tiles, NULL, PROBING_BIN, &evidence));
        lead += evidence.correlation > ALIKE ? 1 : evidence.correlation > -ALIKE / 2 ? -1 : -count;
    }
    *is_patterned = lead > 0;
    return KS_OK;
}

/* Even and odd rows share the scene, but not the noise. */
ks_status ks_is_blank(ks_alignment *alignment, int tile, bool *is_blank)
{
    ks_image view;
    ks_image scene = {0};
    KS_TRY(ks_mosaic_fetch(alignment->mosaic, tile, 0, &view));
    const ks_shape shape = view.shape;
    *is_blank = ks_min(shape.width, shape.height) >= SMALLEST_BLANK;
    if (!*is_blank)
        return KS_OK;
    ks_status status =
        ks_scene_in(alignment, &view, (ks_region){0, 0, shape.width, shape.height}, &scene);
    for (int bin = 2; status == KS_OK && *is_blank && bin <= 8; bin *= 4) {
        ks_image fields[2];
        for (int i = 0; i < 2; i++) {
            fields[i] = ks_image_crop(&scene, 0, i, shape.width, shape.height / 2);
            fields[i].stride *= 2;
            fields[i].mask_stride *= 2;
        }
        ks_evidence shared = {0};
        status = ks_measure_evidence(alignment->mosaic->context, fields, NULL, bin, &shared);
        *is_blank = shared.correlation * sqrt(ks_shape_pixels(fields->shape)) / bin < BY_CHANCE;
    }
    ks_image_destroy(&scene);
    return status;
}

/* Tiles may differ in exposure. Missing pixels count as the mean. */
static void remove_mean(float values[], size_t count)
{
    double sum = 0;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        sum += isfinite(values[i]) ? values[i] : 0;
        known += isfinite(values[i]) != 0;
    }
    const float mean = known ? (float)(sum / (double)known) : 0;
    for (size_t i = 0; i < count; i++)
        values[i] = isfinite(values[i]) ? values[i] - mean : 0;
}

/* Sorts each pixel's samples by odd-even transposition, and leaves the median in the first. */
static void take_median(const ks_image greys[], int count)
{
    const int width = greys->shape.width;
    for (int y = 0; y < greys->shape.height; y++) {
        for (int round = 0; round < count; round++) {
            for (int i = round % 2; i + 1 < count; i += 2) {
                float *restrict low = ks_image_row(&greys[i], y);
                float *restrict high = ks_image_row(&greys[i + 1], y);
                for (int x = 0; x < width; x++) {
                    const float least = low[x] < high[x] ? low[x] : high[x];
                    high[x] = low[x] > high[x] ? low[x] : high[x];
                    low[x] = least;
                }
            }
        }
        const float *middle[2] = {ks_image_row(&greys[(count - 1) / 2], y),
                                  ks_image_row(&greys[count / 2], y)};
        float *median = ks_image_row(greys, y);
        for (int x = 0; x < width; x++)
            median[x] = (middle[0][x] + middle[1][x]) / 2;
    }
}

static ks_status read_samples(ks_mosaic *mosaic, const int samples[], int count, ks_image greys[])
{
    for (int i = 0; i < count; i++) {
        ks_image tile;
        KS_TRY(ks_mosaic_fetch(mosaic, samples[i], 0, &tile));
        KS_TRY(ks_grey_of(mosaic->context, &tile, &greys[i]));
        remove_mean(greys[i].data, (size_t)ks_shape_pixels(tile.shape));
    }
    return KS_OK;
}

ks_status ks_find_pattern(ks_alignment *alignment)
{
    ks_mosaic *mosaic = alignment->mosaic;
    const ks_shape shape = ks_shape_as(mosaic->slots[0].shape, 1, KS_F32);
    const size_t affordable = ks_mosaic_available(mosaic) / 4 / ks_shape_bytes(shape);
    const int wanted =
        ks_min(alignment->count, affordable < MOST_SAMPLES ? (int)affordable : MOST_SAMPLES);
    int samples[MOST_SAMPLES];
    int count = 0;
    for (int i = 0; i < wanted; i++) {
        samples[count] = (int)((int64_t)i * alignment->count / wanted);
        count += ks_shape_same_size(mosaic->slots[samples[count]].shape, shape);
    }
    bool is_patterned = false;
    if (count >= LEAST_SAMPLES && ks_min(shape.width, shape.height) >= SMALLEST_SIDE)
        KS_TRY(probe(mosaic, samples, count, &is_patterned));
    if (!is_patterned)
        return KS_OK;
    ks_image greys[MOST_SAMPLES] = {0};
    ks_mosaic_budget(mosaic, count * ks_shape_bytes(shape));
    const ks_status status = read_samples(mosaic, samples, count, greys);
    if (status == KS_OK)
        take_median(greys, count);
    alignment->pattern = greys[0];
    for (int i = 1; i < count; i++)
        ks_image_destroy(&greys[i]);
    ks_mosaic_budget(mosaic, 0);
    return status;
}
