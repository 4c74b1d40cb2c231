/* OpenCV's remap tables as one map. */
#include "core/context.h"
#include "core/image.h"

#include <kasane/warp.h>

#include <math.h>

enum {
    STEPS = 32 /* of a pixel: a table of fractions holds 32 y + x */
};

static ks_status to_floats(ks_context *context, const ks_image *table, ks_image *floats)
{
    KS_TRY(
        ks_image_create(context, ks_shape_as(table->shape, table->shape.channels, KS_F32), floats));
    return ks_image_convert(context, table, floats);
}

static void merge(const ks_image *first, const ks_image *second, const ks_image *map)
{
    const bool whole = first->shape.channels == 2;
    for (int y = 0; y < map->shape.height; y++) {
        const float *a = ks_image_row(first, y);
        const float *b = ks_image_row(second, y);
        float *places = ks_image_row(map, y);
        for (int x = 0; x < map->shape.width; x++) {
            const float row_steps = floorf(b[x] / STEPS);
            places[2 * x] = whole ? a[2 * x] + (b[x] / STEPS - row_steps) : a[x];
            places[2 * x + 1] = whole ? a[2 * x + 1] + row_steps / STEPS : b[x];
        }
    }
}

ks_status ks_map_from_tables(ks_context *context, const ks_image *first, const ks_image *second,
                             const ks_image *map)
{
    KS_TRY(ks_image_check(context, first, "the first table"));
    KS_TRY(ks_image_check(context, map, "the map"));
    const ks_shape shape = first->shape;
    const bool complete = shape.channels == 2 && shape.type != KS_I16;
    if (shape.channels > 2 || complete == (second != NULL))
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "a table of %s is no map %s: give x and y in two channels, or OpenCV's two "
                       "tables",
                       ks_shape_describe(shape).text, second ? "with a second one" : "by itself");
    if (!ks_shape_equal(map->shape, ks_shape_as(shape, 2, KS_F32)))
        return ks_fail(context, KS_ERROR_ARGUMENT, "the map must be %s",
                       ks_shape_describe(ks_shape_as(shape, 2, KS_F32)).text);
    if (!second)
        return ks_image_convert(context, first, map);

    KS_TRY(ks_image_check(context, second, "the second table"));
    if (!ks_shape_same_size(second->shape, shape) || second->shape.channels != 1)
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "the second table is %s, but must be %dx%d with one channel",
                       ks_shape_describe(second->shape).text, shape.width, shape.height);
    ks_image floats[2] = {0};
    ks_status status = to_floats(context, first, &floats[0]);
    if (status == KS_OK)
        status = to_floats(context, second, &floats[1]);
    if (status == KS_OK)
        merge(&floats[0], &floats[1], map);
    ks_image_destroy(&floats[0]);
    ks_image_destroy(&floats[1]);
    return status;
}
