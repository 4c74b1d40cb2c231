/* Finds a plane's neighbours, aligns them, and shows them to the runner as one tall image. */
#include "ops/denoise/neighbours.h"

#include <kasane/register.h>

#include <math.h>
#include <stdlib.h>

enum {
    /* Frames are aligned by their middles. The blocks' own search covers smaller frames. */
    MOST_ALIGNED_SIDE = 768,
    LEAST_ALIGNED_SIDE = 32,
    MOST_RESIDUAL = 8 /* pixels by which a shift may miss the motion, which that search makes up */
};

typedef struct interleaved {
    ks_stack *source;
    int reach;
    int plane; /* that was last sought */
    ks_neighbourhood *around;
} interleaved;

static bool is_alike(ks_stack_shape a, ks_stack_shape b)
{
    return a.width == b.width && a.height == b.height && a.bands == b.bands && a.type == b.type &&
           a.masked == b.masked && ks_stack_is_colour(a) == ks_stack_is_colour(b) &&
           ks_stack_has_alpha(a) == ks_stack_has_alpha(b);
}

/* A plane that cannot be read ends the neighbourhood, and fails when its own turn comes. */
static bool has_plane(ks_stack *source, int plane, ks_status *status)
{
    bool exists = false;
    const ks_status sought = *status == KS_OK ? ks_stack_seek(source, plane, &exists) : *status;
    if (sought == KS_ERROR_MEMORY || sought == KS_CANCELLED)
        *status = sought;
    return sought == KS_OK && exists;
}

static ks_status find_neighbours(const interleaved *state, int plane, ks_stack_shape own)
{
    const int most = 2 * state->reach + 1;
    const int origin = own.slices > 1 ? plane - plane % own.slices : 0;
    const int limit = own.slices > 1 ? origin + own.slices : INT_MAX;
    const int wanted = ks_min(ks_max(plane - state->reach, origin) + most, limit);
    ks_status status = KS_OK;
    int end = plane + 1;
    while (end < wanted && has_plane(state->source, end, &status))
        end++;
    ks_neighbourhood *around = state->around;
    around->planes[0] = plane;
    around->count = 1;
    for (int other = ks_max(end - most, origin); other < end; other++)
        if (other != plane && has_plane(state->source, other, &status) &&
            is_alike(own, state->source->shape))
            around->planes[around->count++] = other;
    return status;
}

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    interleaved *state = stack->state;
    if (plane == state->plane)
        return KS_OK;
    KS_TRY(ks_stack_seek(state->source, plane, exists));
    if (!*exists)
        return KS_OK;
    stack->shape = state->source->shape;
    stack->path = state->source->path;
    KS_TRY(find_neighbours(state, plane, stack->shape));
    if (stack->shape.height > INT_MAX / KS_MOST_FRAMES)
        return ks_fail(stack->context, KS_ERROR_LIMIT,
                       "the planes are too tall to have neighbours");
    stack->shape.height *= state->around->count;
    state->plane = plane;
    return KS_OK;
}

static ks_part in_plane(const ks_neighbourhood *around, int index, ks_part part)
{
    part.plane = around->planes[index];
    part.area.y /= around->count;
    part.area.height /= around->count;
    return part;
}

/* What a shift leaves uncovered keeps the neighbour's own pixels, which no block need choose. */
static void copy_shifted(const ks_image *source, const int shift[2], const ks_image *target)
{
    const int width = source->shape.width - abs(shift[0]);
    const int height = source->shape.height - abs(shift[1]);
    ks_image_transfer(source, target);
    if (width <= 0 || height <= 0 || (!shift[0] && !shift[1]))
        return;
    const ks_image from =
        ks_image_crop(source, ks_max(shift[0], 0), ks_max(shift[1], 0), width, height);
    const ks_image to =
        ks_image_crop(target, ks_max(-shift[0], 0), ks_max(-shift[1], 0), width, height);
    ks_image_transfer(&from, &to);
}

/* The part has the same rows of every plane. */
static ks_status read_planes(ks_stack *stack, ks_part part, const ks_image *target)
{
    const interleaved *state = stack->state;
    const ks_neighbourhood *around = state->around;
    for (int i = 0; i < around->count; i++) {
        ks_image plane;
        KS_TRY(ks_stack_borrow(state->source, in_plane(around, i, part), &plane));
        ks_image rows = ks_image_crop(target, 0, i, plane.shape.width, plane.shape.height);
        rows.stride *= around->count;
        rows.mask_stride *= around->count;
        copy_shifted(&plane, around->shifts[i], &rows);
    }
    return KS_OK;
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    const interleaved *state = stack->state;
    const ks_part own = in_plane(state->around, 0, largest);
    KS_TRY(ks_stack_seek(state->source, own.plane, &(bool){false}));
    KS_TRY(ks_stack_prepare(state->source, own));
    return ks_stack_reserve(state->source, own, &(ks_image){0});
}

ks_status ks_stack_interleaved(ks_stack *source, int reach, ks_neighbourhood *around,
                               ks_stack **view)
{
    static const ks_stack_methods methods = {.seek = seek, .prepare = prepare, .read = read_planes};
    KS_TRY(ks_stack_make(source->context, &methods, sizeof(interleaved), view));
    *(interleaved *)(*view)->state = (interleaved){source, reach, -1, around};
    (*view)->parent = source;
    (*view)->shape = source->shape;
    return KS_OK;
}

static ks_status measure_shifts(ks_stack *source, ks_part middle, ks_tracker *tracker,
                                ks_neighbourhood *around)
{
    for (int i = 1; i < around->count; i++) {
        ks_image other;
        ks_registration motion;
        middle.plane = around->planes[i];
        KS_TRY(ks_stack_borrow(source, middle, &other));
        KS_TRY(ks_tracker_register(tracker, &other, &motion));
        around->shifts[i][0] = motion.ok ? (int)lround(motion.dx) : 0;
        around->shifts[i][1] = motion.ok ? (int)lround(motion.dy) : 0;
    }
    return KS_OK;
}

ks_status ks_align_neighbours(ks_stack *source, ks_part part, ks_neighbourhood *around)
{
    const int width = ks_min(part.area.width, MOST_ALIGNED_SIDE);
    const int height = ks_min(part.area.height, MOST_ALIGNED_SIDE);
    if (around->count == 1 || ks_min(width, height) < LEAST_ALIGNED_SIDE)
        return KS_OK;
    part.area =
        (ks_region){(part.area.width - width) / 2, (part.area.height - height) / 2, width, height};
    ks_register_options options = ks_register_defaults();
    options.max_residual = MOST_RESIDUAL;
    ks_buffer buffer = {0};
    ks_image own;
    ks_tracker *tracker = NULL;
    ks_status status = ks_buffer_view(source->context, &buffer, ks_part_shape(source, part),
                                      source->shape.masked, &own);
    if (status == KS_OK)
        status = ks_stack_read(source, part, &own);
    if (status == KS_OK)
        status = ks_tracker_create(source->context, &own, &options, &tracker);
    if (status == KS_OK)
        status = measure_shifts(source, part, tracker, around);
    ks_tracker_destroy(tracker);
    ks_buffer_release(&buffer);
    return status;
}
