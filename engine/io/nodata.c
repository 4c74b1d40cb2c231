/* Missing pixels that are marked by a value. */
#include "core/nodata.h"
#include "core/image.h"
#include "core/numbers.h"
#include "cpu_ref/image/samples.h"
#include "io/samples.h"

#include <string.h>

bool ks_type_holds(ks_type type, double value)
{
    return ks_type_is_float(type) || (value >= ks_type_lowest(type) &&
                                      value <= ks_type_highest(type) && value == floor(value));
}

double ks_nodata_of_type(ks_type type, double nodata)
{
    const bool in_range = nodata >= ks_type_lowest(type) && nodata <= ks_type_highest(type);
    return !ks_type_is_float(type) && in_range ? trunc(nodata) : nodata;
}

#define IS_NODATA(sample)                                  \
    _Generic(sample, float                                 \
             : ks_float_is_nodata(sample, value), double   \
             : ks_double_is_nodata(sample, value), default \
             : (sample) == value)

#define FIND_NODATA(name, T, ...)                                            \
    case name: {                                                             \
        const T value = (T)nodata;                                           \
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
    if (!ks_type_is_float(type))
        return nodata < ks_type_highest(type) ? nodata + 1 : nodata - 1;
    double next = nodata == 0 ? FLT_MIN : nodata * (1 - 8 * FLT_EPSILON);
    while (isnormal(next) && ks_is_nodata(type, next, nodata))
        next /= 2;
    return next;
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
