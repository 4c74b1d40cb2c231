/* A stack moved along z: each slice is a weighted sum of up to four of the source. */
#include "cpu_ref/image/samples.h"
#include "ops/volume/volume.h"

#include <math.h>
#include <string.h>

enum {
    MOST_TAPS = 4
};

typedef struct shifted {
    ks_stack *source;
    int slices;
    const double *dz;
    double held_dz; /* that the part which the stack holds was made with */
    ks_warp_options options;
    ks_buffer floats, sum;
} shifted;

/* The slices of the source that have any weight; none if the place lies outside. */
typedef struct taps {
    int count;
    int slices[MOST_TAPS];
    float weights[MOST_TAPS];
} taps;

static taps find_taps(const shifted *state, int z)
{
    const int last = state->source->shape.slices - 1;
    const double at = z + *state->dz;
    taps found = {0};
    if (!(at >= -0.5 && at <= last + 0.5))
        return found;
    const double t = at - floor(at);
    const double rest = 1 - t;
    const double weights[][MOST_TAPS] = {
        [KS_INTERPOLATION_CUBIC] = {-0.5 * t * rest * rest, rest * (1 + t - 1.5 * t * t),
                                    t * (1 + rest - 1.5 * rest * rest), -0.5 * rest * t * t},
        [KS_INTERPOLATION_LINEAR] = {0, rest, t},
        [KS_INTERPOLATION_NEAREST] = {0, t < 0.5, t >= 0.5},
    };
    for (int i = 0; i < MOST_TAPS; i++) {
        const double weight = weights[state->options.interpolation][i];
        const int slice = ks_clamp((int)floor(at) - 1 + i, 0, last);
        if (weight == 0)
            continue;
        if (found.count == 0 || found.slices[found.count - 1] != slice)
            found.slices[found.count++] = slice;
        found.weights[found.count - 1] += (float)weight;
    }
    return found;
}

static ks_part in_source(const ks_stack *stack, ks_part part, int slice)
{
    const shifted *state = stack->state;
    part.plane = part.plane / stack->shape.slices * state->source->shape.slices + slice;
    return part;
}

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    shifted *state = stack->state;
    if (*state->dz != state->held_dz)
        stack->held = (ks_image){0};
    state->held_dz = *state->dz;
    const int slice = find_taps(state, plane % stack->shape.slices).slices[0];
    KS_TRY(ks_stack_seek(state->source, in_source(stack, (ks_part){plane}, slice).plane, exists));
    stack->shape = state->source->shape;
    stack->shape.slices = state->slices;
    stack->shape.masked = true;
    stack->path = state->source->path;
    return KS_OK;
}

/* A missing voxel makes the sum NaN. */
static void add_slice(const ks_image *floats, float weight, bool is_first, const ks_image *sum)
{
    const int channels = floats->shape.channels;
    const int width = floats->shape.width;
    for (int y = 0; y < floats->shape.height; y++) {
        const float *from = ks_image_row(floats, y);
        float *to = ks_image_row(sum, y);
#pragma omp simd
        for (int i = 0; i < width * channels; i++)
            to[i] = (is_first ? 0 : to[i]) + weight * from[i];
        const uint8_t *valid = floats->mask ? floats->mask + y * floats->mask_stride : NULL;
        for (int x = valid && memchr(valid, 0, width) ? 0 : width; x < width; x++)
            to[x * channels] = valid[x] ? to[x * channels] : NAN;
    }
}

static void mask_holes(const ks_image *sum)
{
    const int channels = sum->shape.channels;
    const int width = sum->shape.width;
    for (int y = 0; y < sum->shape.height; y++) {
        const float *values = ks_image_row(sum, y);
        uint8_t *valid = sum->mask + y * sum->mask_stride;
        float zero = 0;
#pragma omp simd reduction(+ : zero)
        for (int i = 0; i < width * channels; i++)
            zero += 0 * values[i];
        memset(valid, UINT8_MAX, width);
        for (int i = 0; zero != 0 && i < width * channels; i++)
            valid[i / channels] &= isfinite(values[i]) ? UINT8_MAX : 0;
    }
}

static ks_status view_buffers(ks_stack *stack, ks_part part, ks_image *floats, ks_image *sum)
{
    shifted *state = stack->state;
    const ks_shape shape = ks_shape_retyped(ks_part_shape(stack, part), KS_F32);
    KS_TRY(ks_buffer_view(stack->context, &state->floats, shape, true, floats));
    return ks_buffer_view(stack->context, &state->sum, shape, true, sum);
}

static void fill_missing(const ks_image *image, double fill)
{
    const ks_shape shape = image->shape;
    const size_t size = ks_type_size(shape.type);
    double sample;
    switch (shape.type) {
#define STORE(type, element, lowest, highest)                                          \
    case type:                                                                         \
        memcpy(&sample, &(element){(element)ks_saturate(fill, type, lowest, highest)}, \
               sizeof(element));                                                       \
        break;
        KS_EACH_TYPE(STORE)
#undef STORE
    default:
        return;
    }
    for (int y = 0; y < shape.height; y++) {
        const uint8_t *valid = image->mask + y * image->mask_stride;
        for (int x = memchr(valid, 0, shape.width) ? 0 : shape.width; x < shape.width; x++)
            for (int i = 0; !valid[x] && i < shape.channels; i++)
                memcpy((char *)ks_image_row(image, y) + (x * shape.channels + i) * size, &sample,
                       size);
    }
}

static ks_status read_shifted(ks_stack *stack, ks_part part, const ks_image *target)
{
    const shifted *state = stack->state;
    const taps found = find_taps(state, part.plane % stack->shape.slices);
    ks_image floats;
    ks_image sum;
    KS_TRY(view_buffers(stack, part, &floats, &sum));
    ks_image masked = *target;
    if (!masked.mask) {
        masked.mask = floats.mask;
        masked.mask_stride = floats.mask_stride;
    }
    if (found.count == 1) {
        KS_TRY(ks_stack_read(state->source, in_source(stack, part, found.slices[0]), &masked));
    } else {
        sum = masked.shape.type == KS_F32 ? masked : sum;
        if (!found.count)
            ks_image_fill_bytes(&sum, UINT8_MAX); /* all ones are a NaN */
        for (int i = 0; i < found.count; i++) {
            ks_image slice;
            KS_TRY(ks_stack_borrow(state->source, in_source(stack, part, found.slices[i]), &slice));
            if (slice.shape.type != KS_F32)
                KS_TRY(ks_image_convert(stack->context, &slice, &floats));
            add_slice(slice.shape.type == KS_F32 ? &slice : &floats, found.weights[i], i == 0,
                      &sum);
        }
        mask_holes(&sum);
        if (sum.data != masked.data)
            KS_TRY(ks_image_convert(stack->context, &sum, &masked));
    }
    fill_missing(&masked, state->options.fill);
    return KS_OK;
}

static ks_status release(ks_stack *stack, ks_status status)
{
    shifted *state = stack->state;
    ks_buffer_release(&state->floats);
    ks_buffer_release(&state->sum);
    return status;
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    const shifted *state = stack->state;
    const ks_part first = in_source(stack, largest, 0);
    ks_image unread[2];
    release(stack, KS_OK);
    KS_TRY(ks_stack_prepare(state->source, first));
    KS_TRY(ks_stack_reserve(state->source, first, &unread[0]));
    return view_buffers(stack, largest, &unread[0], &unread[1]);
}

ks_status ks_stack_shifted(ks_stack *source, int slices, const double *dz,
                           const ks_warp_options *options, ks_stack **view)
{
    static const ks_stack_methods methods = {
        .seek = seek, .prepare = prepare, .read = read_shifted, .close = release};
    ks_context *context = source->context;
    const shifted state = {source, slices == KS_AUTO ? ks_max(source->shape.slices, 1) : slices, dz,
                           .options = options ? *options : ks_warp_defaults()};
    *view = NULL;
    KS_TRY(ks_options_check(context, &ks_warp_option_table, &state.options));
    if (state.slices < 1 || (double)state.slices * ks_max(source->shape.times, 1) > INT_MAX)
        return ks_fail(context, KS_ERROR_ARGUMENT, "a stack cannot have %d slices", slices);
    KS_TRY(ks_stack_make(context, &methods, sizeof state, view));
    *(shifted *)(*view)->state = state;
    (*view)->parent = source;
    (*view)->path = source->path;
    (*view)->shape = source->shape;
    (*view)->shape.slices = state.slices;
    (*view)->shape.masked = true;
    return KS_OK;
}
