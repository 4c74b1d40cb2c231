/* Samples pass through floats where those hold them exactly, and through doubles otherwise. */
#include "cpu_ref/image/convert.h"

#include "cpu_ref/image/samples.h"

#include <string.h>

enum {
    CHUNK = 512
}; /* pixels staged at a time */

static void convert_through_doubles(const ks_image *source, const ks_image *target, int x, int y,
                                    int count)
{
    double samples[CHUNK * KS_MAX_CHANNELS];
    const int first = x * source->shape.channels;
    const int total = count * source->shape.channels;
    switch (source->shape.type) {
#define LOAD(type, element, lowest, highest)                                    \
    case type:                                                                  \
        for (int i = 0; i < total; i++)                                         \
            samples[i] = ((const element *)ks_image_row(source, y))[first + i]; \
        break;
        KS_EACH_TYPE(LOAD)
    }
    switch (target->shape.type) {
#define STORE(type, element, lowest, highest)                            \
    case type:                                                           \
        for (int i = 0; i < total; i++)                                  \
            ((element *)ks_image_row(target, y))[first + i] =            \
                (element)ks_saturate(samples[i], type, lowest, highest); \
        break;
        KS_EACH_TYPE(STORE)
    }
}

static void convert_row(const ks_image *source, const ks_image *target, int y)
{
    const ks_shape shape = source->shape;
    if (shape.type == target->shape.type) {
        memcpy(ks_image_row(target, y), ks_image_row(source, y), ks_shape_row_bytes(shape));
        return;
    }
    for (int x = 0; x < shape.width; x += CHUNK) {
        const int count = ks_min(CHUNK, shape.width - x);
        if (ks_type_size(shape.type) <= 2 || shape.type == KS_F32) {
            float samples[CHUNK * KS_MAX_CHANNELS];
            ks_load_samples(source, x, y, count, samples);
            ks_store_samples(target, x, y, count, samples);
        } else {
            convert_through_doubles(source, target, x, y, count);
        }
    }
}

KS_CPU_KERNEL(convert)
{
    const ks_shape shape = job->inputs[0].shape;
    if (job->planning)
        return;
#pragma omp parallel for num_threads(ks_job_threads(job, ks_convert_nanoseconds(shape)))
    for (int y = 0; y < shape.height; y++)
        convert_row(&job->inputs[0], &job->outputs[0], y);
}
