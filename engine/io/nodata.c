/* Missing pixels that are marked by a value. */
#include "core/image.h"
#include "core/numbers.h"
#include "io/samples.h"

#include <float.h>
#include <string.h>

bool ks_type_holds(ks_type type, double value)
{
    return ks_type_is_float(type) || (value >= ks_type_lowest(type) &&
                                      value <= ks_type_highest(type) && value == floor(value));
}

enum {
    NODATA_STEPS = 4 /* GDAL takes a real number this near the nodata value for that value */
};

#define IS_NODATA(sample) \
    ((((sample) >= low) & ((sample) <= high)) | (is_nan & ((sample) != (sample))))

#define FIND_NODATA(name, T)                                                 \
    case name: {                                                             \
        const T low = (T)(nodata - slack);                                   \
        const T high = (T)(nodata + slack);                                  \
        const T *samples = row;                                              \
        const ptrdiff_t single = channels == 1 ? width : 0;                  \
        _Pragma("omp simd") for (ptrdiff_t x = 0; x < single; x++) mask[x] = \
            IS_NODATA(samples[x]) ? 0 : UINT8_MAX;                           \
        for (ptrdiff_t x = 0; channels > 1 && x < width; x++) {              \
            ptrdiff_t c = 0;                                                 \
            while (c < channels && IS_NODATA(samples[x * channels + c]))     \
                c++;                                                         \
            mask[x] = c == channels ? 0 : UINT8_MAX;                         \
        }                                                                    \
        break;                                                               \
    }

static void find_nodata(ks_type type, const void *restrict row, int width, int channels,
                        double nodata, uint8_t *restrict mask)
{
    const bool is_nan = isnan(nodata);
    const bool inexact = ks_type_is_float(type) && isfinite(nodata);
    const double slack = inexact ? fabs(nodata) * (NODATA_STEPS * FLT_EPSILON) : 0;
    switch (type) {
        KS_EACH_TYPE(FIND_NODATA)
    }
}

void ks_mask_nodata(const ks_image *image, double nodata)
{
    const ks_shape shape = image->shape;
    for (int y = 0; y < shape.height; y++) {
        uint8_t *mask = image->mask + y * image->mask_stride;
        if (ks_type_holds(shape.type, nodata))
            find_nodata(shape.type, ks_image_row(image, y), shape.width, shape.channels, nodata,
                        mask);
        else
            memset(mask, UINT8_MAX, shape.width);
    }
}

static double next_value(ks_type type, double nodata)
{
    if (ks_type_is_float(type))
        return nodata == 0 ? FLT_MIN : nodata * (1 - 2 * NODATA_STEPS * FLT_EPSILON);
    return nodata < ks_type_highest(type) ? nodata + 1 : nodata - 1;
}

void ks_mark_nodata(const ks_image *image, double nodata)
{
    enum {
        RUN = 1024
    };
    const ks_shape shape = image->shape;
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(shape.type);
    const ptrdiff_t pixel = size * shape.channels;
    _Alignas(double) char marks[2 * sizeof(double)];
    ks_samples_store(shape.type, (double[]){nodata, next_value(shape.type, nodata)}, 2, marks);
    uint8_t unmarked[RUN];
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x += RUN) {
            const ks_image run = ks_image_crop(image, x, y, ks_min(RUN, shape.width - x), 1);
            find_nodata(shape.type, run.data, run.shape.width, shape.channels, nodata, unmarked);
            if (memcmp(unmarked, run.mask, run.shape.width) == 0)
                continue;
            for (int i = 0; i < run.shape.width; i++)
                if (!unmarked[i] != !run.mask[i])
                    ks_copy_strided(run.mask[i] ? marks + size : marks, 0,
                                    (char *)run.data + i * pixel, size, shape.channels, size);
        }
    }
}
