/* A stack moved along z: each slice is a weighted sum of up to four of the source. */
#include "cpu_ref/image/samples.h"
#include "cpu_ref/volume/blend.h"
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
    ks_buffer sum;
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

static ks_status view_sum(ks_stack *stack, ks_part part, ks_image *sum)
{
    shifted *state = stack->state;
    const ks_shape shape = ks_shape_retyped(ks_part_shape(stack, part), KS_F32);
    return ks_buffer_view(stack->context, &state->sum, shape, true, sum);
}

/* One slice at a time, since a stack lends only one. */
static ks_status blend(ks_stack *stack, ks_part part, const taps *found, const ks_image *sum)
{
    static ks_cpu_function *const blend_slice[] = KS_CPU_VARIANTS(blend_slice);
    const shifted *state = stack->state;
    for (int i = 0; i < found->count; i++) {
        const ks_blend_params params = {found->weights[i], .is_first = i == 0};
        ks_job job = {.params = &params, .outputs = {*sum}};
        ks_image *slice = &job.inputs[0];
        KS_TRY(ks_stack_borrow(state->source, in_source(stack, part, found->slices[i]), slice));
        job.inputs[1] = ks_image_mask(slice);
        if (i + 1 == found->count)
            job.outputs[1] = ks_image_mask(sum);
        KS_TRY(ks_run_on_host(stack->context, blend_slice, job));
    }
    return KS_OK;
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
    ks_image sum;
    KS_TRY(view_sum(stack, part, &sum));
    ks_image masked = *target;
    if (!masked.mask) {
        masked.mask = sum.mask;
        masked.mask_stride = sum.mask_stride;
    }
    if (found.count == 0) {
        const ks_image mask = ks_image_mask(&masked);
        ks_image_fill_bytes(&mask, 0);
    } else if (found.count == 1) {
        KS_TRY(ks_stack_read(state->source, in_source(stack, part, found.slices[0]), &masked));
    } else if (masked.shape.type == KS_F32) {
        KS_TRY(blend(stack, part, &found, &masked));
    } else {
        KS_TRY(blend(stack, part, &found, &sum));
        KS_TRY(ks_image_convert(stack->context, &sum, target));
    }
    fill_missing(&masked, state->options.fill);
    return KS_OK;
}

static ks_status release(ks_stack *stack, ks_status status)
{
    shifted *state = stack->state;
    ks_buffer_release(&state->sum);
    return status;
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    const shifted *state = stack->state;
    const ks_part first = in_source(stack, largest, 0);
    ks_image unread;
    release(stack, KS_OK);
    KS_TRY(ks_stack_prepare(state->source, first));
    KS_TRY(ks_stack_reserve(state->source, first, &unread));
    return view_sum(stack, largest, &unread);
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
