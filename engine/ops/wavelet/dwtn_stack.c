/* The runner goes plane by plane, and a plane of coefficients may depend on all the others. So
 * "dwtn" and "idwtn" read a stack that transforms a batch of planes when it comes to one of them:
 * one plane, one time, or all. */
#include "io/stack/memory.h"
#include "ops/wavelet/dwt.h"
#include "ops/wavelet/dwtn.h"
#include "ops/wavelet/mask.h"

typedef struct transformed {
    ks_task *task;
    ks_stack *source;
    bool inverse;
    unsigned along;
    ks_filter_bank bank;
    ks_dwtn_spec spec;
    int bands;            /* that a stationary transform makes of each time, or 1 */
    int first, count;     /* of the result's planes that `arrays[1]` holds */
    ks_stack_shape frame; /* of the source's planes in the batch */
    ks_samples layout;
    void *arrays[2];   /* the batch, and its transform */
    ks_stack *masking; /* a view of the source, or for the inverse of this stack; or NULL */
} transformed;

static bool is_along(const transformed *t, ks_axis axis)
{
    return t->along >> axis & 1;
}

/* Bands that are read one by one lie apart, and others together, so that each part is an image. */
static bool has_bands_apart(ks_stack_shape frame)
{
    return frame.planar || frame.bands > KS_MAX_CHANNELS;
}

static void lay_out(transformed *t, int times, int slices)
{
    const ks_stack_shape frame = t->frame;
    const bool apart = has_bands_apart(frame);
    const int sizes[KS_AXES] = {times, slices, frame.bands, frame.height, frame.width};
    const int places[KS_AXES] = {0, 1, apart ? 2 : 4, 3 - !apart, 4 - !apart};
    ks_dwtn_spec *spec = &t->spec;
    spec->axis_count = 0;
    for (ks_axis axis = 0; axis < KS_AXES; axis++) {
        spec->sizes[places[axis]] = sizes[axis];
        if (is_along(t, axis))
            spec->axes[spec->axis_count++] = places[axis];
    }
    for (ks_axis axis = 0; axis < KS_AXES; axis++) {
        t->layout.strides[axis] = sizeof(float);
        for (int faster = places[axis] + 1; faster < KS_AXES; faster++)
            t->layout.strides[axis] *= spec->sizes[faster];
    }
}

/* A stack has the bands of each time together, and an array the times of each band. */
static ks_samples plane_of(const transformed *t, int side, int plane)
{
    const int bands = side != t->inverse ? t->bands : 1;
    const int slices = t->spec.sizes[1];
    const int place = (plane / slices % bands * t->spec.sizes[0] + plane / slices / bands) * slices;
    ks_samples samples = t->layout;
    samples.data = (char *)t->arrays[side] + (place + plane % slices) * samples.strides[KS_AXIS_Z];
    return samples;
}

static ks_status load_plane(transformed *t, int plane, int first)
{
    ks_context *context = t->source->context;
    const ks_stack_shape now = t->source->shape;
    ks_stack_shape frame = t->frame;
    if (now.width != frame.width || now.height != frame.height || now.bands != frame.bands)
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "frame %d differs in size from the first, which it is transformed with",
                       plane);
    KS_TRY(ks_check_transform_type(context, now.type, t->spec.options.wavelet, t->inverse));
    frame.type = t->spec.type;
    const ks_samples samples = plane_of(t, 0, plane - first);
    const int step = has_bands_apart(frame) ? 1 : frame.bands;
    for (ks_part part = {plane, 0, step, {0, 0, now.width, now.height}}; part.band < now.bands;
         part.band += step) {
        ks_image stored;
        KS_TRY(ks_stack_borrow(t->source, part, &stored));
        stored.mask = NULL;
        const ks_image target =
            ks_samples_lend(&samples, frame, (ks_part){0, part.band, step, part.area});
        KS_TRY(ks_image_convert(context, &stored, &target));
    }
    return KS_OK;
}

static ks_status reserve(transformed *t, int side, size_t planes)
{
    void *array =
        ks_grow(t->source->context, t->arrays[side], planes * t->layout.strides[KS_AXIS_Z], 1);
    t->arrays[side] = array ? array : t->arrays[side];
    return array ? KS_OK : KS_ERROR_MEMORY;
}

/* `count` is 0 for all of a video, and is then set. */
static ks_status load_batch(transformed *t, int first, int *count)
{
    int loaded = 0;
    for (bool exists = true; !*count || loaded < *count; loaded++) {
        KS_TRY(ks_stack_seek(t->source, first + loaded, &exists));
        if (!exists)
            break;
        KS_TRY(reserve(t, 0, ks_max(*count, loaded + 1)));
        KS_TRY(load_plane(t, first + loaded, first));
        KS_TRY(ks_progress(t->source->context, "reading", *count ? (double)loaded / *count : 0));
    }
    if (loaded < *count)
        return ks_fail(t->source->context, KS_ERROR_FORMAT, "the input breaks off after %d planes",
                       first + loaded);
    *count = loaded;
    return KS_OK;
}

/* The levels of the first batch hold for all. */
static void settle_levels(transformed *t)
{
    ks_dwt_options *options = &t->spec.options;
    *options = ks_dwt_resolved(ks_dwtn_extent(&t->spec), options);
    *(ks_dwt_options *)t->task->options[0] = *options;
    const int details = (1 << t->spec.axis_count) - 1;
    t->bands = t->spec.stationary ? 1 + ks_min(options->levels, KS_MAX_LEVELS) * details : 1;
}

static ks_status check_lengths(const transformed *t, int times)
{
    const int lengths[] = {times, t->frame.slices, t->frame.bands};
    for (ks_axis axis = 0; axis < KS_COUNT(lengths); axis++)
        if (is_along(t, axis) && lengths[axis] == 1)
            return ks_fail(t->source->context, KS_ERROR_OPTION,
                           "the input has no %c axis to transform along: name its axes with --axes",
                           KS_AXIS_LETTERS[axis]);
    return KS_OK;
}

static ks_status transform_batch(ks_stack *stack, int plane, bool *exists)
{
    transformed *t = stack->state;
    ks_stack *source = t->source;
    const bool splits_times = t->spec.stationary || is_along(t, KS_AXIS_T);
    const int slices = splits_times || is_along(t, KS_AXIS_Z) ? source->shape.slices : 1;
    /* The planes of the source, and of the result, that stand for one time of the batch. */
    const int read = slices * (t->inverse ? t->bands : 1);
    const int made = slices * (t->inverse ? 1 : t->bands);
    const int batch = is_along(t, KS_AXIS_T) ? 0 : plane / made;
    int count = is_along(t, KS_AXIS_T) ? ks_stack_planes(source) : read;
    const int first = batch * count;
    KS_TRY(ks_stack_seek(source, first, exists));
    if (!*exists)
        return KS_OK;
    t->frame = source->shape;
    t->count = 0;
    lay_out(t, count / read, slices);
    KS_TRY(load_batch(t, first, &count));
    lay_out(t, count / read, slices); /* a video has only now told its length */
    KS_TRY(check_lengths(t, t->spec.sizes[0]));
    settle_levels(t);

    size_t coefficients;
    KS_TRY(ks_dwtn_count(stack->context, &t->spec, &coefficients));
    count = t->inverse ? count / t->bands : count * t->bands;
    KS_TRY(reserve(t, 1, count));
    KS_TRY((t->inverse ? ks_idwtn : ks_dwtn)(stack->context, &t->spec, t->arrays[0], t->arrays[1]));
    t->first = batch * count;
    t->count = count;
    return KS_OK;
}

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    const transformed *t = stack->state;
    if (plane >= t->first && plane < t->first + t->count)
        return KS_OK;
    KS_TRY(transform_batch(stack, plane, exists));
    if (!*exists)
        return KS_OK;
    ks_stack_shape *shape = &stack->shape;
    *shape = t->frame;
    shape->meaning = ks_meaning_of(ks_stack_is_colour(t->frame), ks_stack_has_alpha(t->frame));
    shape->type = t->spec.type;
    shape->masked = false;
    shape->times = is_along(t, KS_AXIS_T) ? t->count / shape->slices
                   : t->inverse           ? shape->times / t->bands
                                          : shape->times * t->bands;
    return KS_OK;
}

static ks_status lend(ks_stack *stack, ks_part part, ks_image *view)
{
    const transformed *t = stack->state;
    const ks_samples samples = plane_of(t, 1, part.plane - t->first);
    part.plane = 0;
    *view = ks_samples_lend(&samples, stack->shape, part);
    return KS_OK;
}

static ks_status read_part(ks_stack *stack, ks_part part, const ks_image *target)
{
    const transformed *t = stack->state;
    const ks_samples samples = plane_of(t, 1, part.plane - t->first);
    part.plane = 0;
    ks_samples_read(&samples, stack->shape, part, target);
    return KS_OK;
}

static ks_status release(ks_stack *stack, ks_status status)
{
    transformed *t = stack->state;
    ks_free(t->arrays[0]);
    ks_free(t->arrays[1]);
    return ks_stack_close(t->masking, status);
}

/* The inverse of a stationary transform has to know its bands before it reads them. */
static ks_status count_stationary_bands(transformed *t)
{
    KS_TRY(ks_stack_seek(t->source, 0, &(bool){false}));
    t->frame = t->source->shape;
    lay_out(t, t->frame.times, t->frame.slices);
    settle_levels(t);
    if (t->frame.times && t->frame.times % t->bands == 0)
        return KS_OK;
    return ks_fail(t->source->context, KS_ERROR_ARGUMENT,
                   "a stationary transform of %d levels has %d bands along T, but the input has %d",
                   t->spec.options.levels, t->bands, t->frame.times);
}

ks_status ks_start_dwtn(ks_task *task, bool inverse)
{
    static const ks_stack_methods methods = {
        .seek = seek, .lend = lend, .read = read_part, .close = release};
    const ks_axes_options *axes = task->options[1];
    if (!ks_axes_along(axes))
        return ks_fail(task->context, KS_ERROR_OPTION,
                       "along must be some of " KS_AXIS_LETTERS ", each once, not '%s'",
                       axes->along);
    ks_stack *stack;
    KS_TRY(ks_stack_make(task->context, &methods, sizeof(transformed), &stack));
    transformed *t = stack->state;
    *t = (transformed){task, task->read[0], inverse, ks_axes_along(axes), .bands = 1};
    stack->parent = t->source;
    stack->shape = t->source->shape;
    task->held = stack;
    if (!inverse)
        KS_TRY(ks_save_mask(task, &t->masking));
    t->source = task->read[0];
    task->read[0] = stack;

    ks_dwt_options options = *(const ks_dwt_options *)task->options[0];
    options.wavelet =
        axes->filters ? KS_WAVELET_HAAR : options.wavelet; /* for its border and type */
    t->spec =
        (ks_dwtn_spec){ks_dwt_shape((ks_shape){0}, &options).type, KS_AXES, .options = options,
                       .bank = axes->filters ? &t->bank : NULL, .stationary = axes->stationary};
    if (axes->filters)
        KS_TRY(ks_filter_bank_read(task->context, axes->filters, &t->bank));
    if (!inverse)
        return KS_OK;
    KS_TRY(ks_stack_seek(t->source, 0, &(bool){false}));
    KS_TRY(ks_check_noted_bank(task->context, t->source->note, t->spec.bank));
    if (axes->stationary)
        KS_TRY(count_stationary_bands(t));
    return ks_restore_mask(task, &t->masking);
}

const ks_filter_bank *ks_task_bank(const ks_task *task)
{
    return ((const transformed *)task->read[0]->state)->spec.bank;
}

const char *ks_task_mask_checksum(const ks_task *task)
{
    return ks_mask_checksum(((const transformed *)task->read[0]->state)->masking);
}
