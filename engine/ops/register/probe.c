#include "ops/register/probe.h"

#include "cpu_ref/image/samples.h"

#include <kasane/register.h>

enum {
    RIM_SAMPLES = 24, /* along each side */
    LINES = 12,       /* along each axis */
    FEWEST_STEPS = 4,
};

#define LEAST_STEP 3.0      /* from fill to data, in units of the data's own steps */
#define LEAST_BLOCKING 1.15 /* the steps between blocks, over those inside them */

/* Of one channel, at `position` along a row (axis 0) or a column. */
static float value_at(const ks_image *image, int axis, int line, int position)
{
    const ks_shape shape = image->shape;
    const int channel = ks_clamp(shape.meaning.measured - 1, 0, shape.channels - 1);
    const void *row = ks_image_row(image, axis ? position : line);
    const size_t index = (size_t)(axis ? line : position) * shape.channels + channel;
    switch (shape.type) {
#define READ(type, element, lowest, highest) \
    case type:                               \
        return (float)((const element *)row)[index];
        KS_EACH_TYPE(READ)
#undef READ
    default:
        return NAN;
    }
}

static int length_of(const ks_image *image, int axis)
{
    return axis ? image->shape.height : image->shape.width;
}

/* The middle of the n-th of `parts` equal parts. */
static int spaced(int length, int n, int parts)
{
    return (int)((2 * n + 1) * (int64_t)length / (2 * parts));
}

/* Fill reaches the rim, and is 0 or an extreme there. */
static float suspect_fill(const ks_image *image)
{
    float rim[4 * RIM_SAMPLES];
    float suspects[3] = {0, INFINITY, -INFINITY};
    for (int i = 0; i < KS_COUNT(rim); i++) {
        const int axis = i & 1;
        rim[i] = value_at(image, axis, i & 2 ? length_of(image, !axis) - 1 : 0,
                          spaced(length_of(image, axis), i / 4, RIM_SAMPLES));
        suspects[1] = rim[i] < suspects[1] ? rim[i] : suspects[1];
        suspects[2] = rim[i] > suspects[2] ? rim[i] : suspects[2];
    }
    float likeliest = NAN;
    int most = 2;
    for (int s = 0; s < KS_COUNT(suspects); s++) {
        int count = 0;
        for (int i = 0; i < KS_COUNT(rim); i++)
            count += rim[i] == suspects[s];
        if (count > most) {
            most = count;
            likeliest = suspects[s];
        }
    }
    return likeliest;
}

typedef struct steps {
    int all, steep;
} steps;

/* `run` goes from two pixels of fill into the data, whose first pixel may be mixed with it. */
static void add_step(const float run[6], float fill, steps *count)
{
    if (run[0] != fill || run[1] != fill || run[2] == fill)
        return;
    const float grain = 0.5f * (fabsf(run[4] - run[3]) + fabsf(run[5] - run[4]));
    count->all++;
    count->steep += grain > 0 && fabsf(run[3] - fill) > LEAST_STEP * grain;
}

/* A dark background fades into the scene, and a drawing is flat on both sides of its edges. Fill
 * ends in a step to something that has a grain. */
float ks_probe_fill(const ks_image *image)
{
    if (ks_shape_pixels(image->shape) > KS_REGISTER_MAX_PIXELS) /* to be refused unread */
        return NAN;
    const float fill = suspect_fill(image);
    steps count = {0};
    for (int i = 0; i < 2 * LINES && isfinite(fill); i++) {
        const int axis = i & 1;
        const int line = spaced(length_of(image, !axis), i / 2, LINES);
        const int length = length_of(image, axis);
        for (int at = 0; at < length; at += 2) { /* a run of two has an even position */
            if (value_at(image, axis, line, at) != fill)
                continue;
            int end = at + 1;
            while (end < length && value_at(image, axis, line, end) == fill)
                end++;
            const int first = at - (at > 0 && value_at(image, axis, line, at - 1) == fill);
            float run[2][6];
            for (int k = 0; k < 6; k++) {
                run[0][k] =
                    value_at(image, axis, line, ks_min(end - 2 + k + 2 * (end < 2), length - 1));
                run[1][k] = value_at(image, axis, line, ks_clamp(first + 1 - k, 0, length - 1));
            }
            add_step(run[0], fill, &count);
            add_step(run[1], fill, &count);
            at = end - 1;
        }
    }
    return count.steep >= FEWEST_STEPS && 2 * count.steep > count.all ? fill : NAN;
}

/* Roots keep the scene's own edges from outweighing the many small steps. */
int ks_probe_blocks(const ks_image *image, int axis)
{
    const int lines = ks_min(4 * LINES, length_of(image, !axis));
    const int length = ks_min((length_of(image, axis) - 1) / KS_JPEG_BLOCK, 128) * KS_JPEG_BLOCK;
    double sums[KS_JPEG_BLOCK] = {0};
    double total = 0;
    for (int i = 0; i < lines; i++) {
        const int line = spaced(length_of(image, !axis), i, lines);
        for (int at = 1; at <= length; at++) {
            const float step =
                value_at(image, axis, line, at) - value_at(image, axis, line, at - 1);
            sums[at % KS_JPEG_BLOCK] += isfinite(step) ? sqrtf(fabsf(step)) : 0;
        }
    }
    int start = 0;
    for (int i = 0; i < KS_JPEG_BLOCK; i++) {
        start = sums[i] > sums[start] ? i : start;
        total += sums[i];
    }
    return sums[start] > LEAST_BLOCKING * (total - sums[start]) / (KS_JPEG_BLOCK - 1) ? start : -1;
}
