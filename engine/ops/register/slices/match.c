#include "ops/register/slices/match.h"

#include "ops/register/attempt.h"
#include "ops/register/slices/views.h"

#include <math.h>

enum {
    MOST_VIEWS = 4,
};

#define BEST_OF_MANY 2.0      /* the factor by which the best slice must pass its tests */
#define MOST_DISAGREEMENT 1.5 /* pixels, between the volumes and their means */

/* Closed together, the last first. */
typedef struct views {
    ks_stack *stacks[MOST_VIEWS];
    int count;
} views;

static ks_stack **next_view(views *open)
{
    return &open->stacks[open->count++];
}

static ks_stack *latest(const views *open)
{
    return open->stacks[open->count - 1];
}

static ks_status close_views(views *open, ks_status status)
{
    while (open->count > 0)
        ks_stack_close(open->stacks[--open->count], KS_OK);
    return status;
}

/* `slabs` are the slices that count, or NULL for all. */
static ks_status register_means(ks_register_function *method, const ks_volume volumes[2],
                                const ks_slicing slabs[2], const ks_register_options *options,
                                views *open, ks_registration *motion)
{
    ks_plane_pair means;
    for (int i = 0; i < 2; i++) {
        if (slabs)
            KS_TRY(ks_stack_resliced(volumes[i].stack, &slabs[i], NULL, next_view(open)));
        ks_stack *source = slabs ? latest(open) : volumes[i].stack;
        KS_TRY(ks_stack_measured(source, true, next_view(open)));
        means.stacks[i] = latest(open);
        means.planes[i] = volumes[i].time;
    }
    return ks_register_whole(method, &means, options, motion);
}

static ks_status match_means(ks_register_function *method, const ks_volume volumes[2],
                             const ks_register_options *options, ks_registration *motion)
{
    views open = {0};
    return close_views(&open, register_means(method, volumes, NULL, options, &open, motion));
}

/* On fewer shared slices, dz can be a third of a slice off. */
static void check_depth(int reference, int moving, ks_registration *shift)
{
    const double shared = fmin(reference, moving - shift->dz) - fmax(-shift->dz, 0);
    if (shared < KS_VOLUME_LEAST_SLICES - 0.1) {
        shift->confidence = 0;
        shift->ok = false;
    }
}

/* With the moving volume at the reference's spacing, and after undoing a motion unless it is NULL.
 */
static ks_status register_shift(const ks_volume volumes[2], double z_scale,
                                const ks_registration *undone, ks_register_options options,
                                ks_registration *shift)
{
    const ks_stack *reference = volumes[REFERENCE].stack;
    ks_volume moving = volumes[MOVING];
    const double slices = floor((moving.stack->shape.slices - 1) / z_scale + 1e-6) + 1;
    const ks_slicing alike = {(int)fmin(slices, KS_MAX_SIDE), z_scale, 0};
    views open = {0};
    ks_status status = KS_OK;
    if (z_scale != 1) {
        status = ks_stack_resliced(moving.stack, &alike, NULL, next_view(&open));
        moving.stack = latest(&open);
    }
    if (status == KS_OK && undone) {
        status = ks_stack_moved_back(moving.stack, undone, reference->shape.width,
                                     reference->shape.height, next_view(&open));
        moving.stack = latest(&open);
        options.model = KS_MODEL_SHIFT;
        options.expected_dx = options.expected_dy = 0;
    }
    if (status == KS_OK)
        status =
            ks_register_volume(reference->context, volumes[REFERENCE], moving, &options, shift);
    if (status == KS_OK) {
        check_depth(reference->shape.slices, moving.stack->shape.slices, shift);
        shift->dz *= z_scale;
    }
    return close_views(&open, status);
}

/* Slices that only one volume has would pull the motion, if its structures slant. */
static ks_status match_shared_slices(const ks_volume volumes[2], double z_scale, double dz,
                                     const ks_register_options *options, ks_registration *motion)
{
    const int slices[] = {volumes[0].stack->shape.slices, volumes[1].stack->shape.slices};
    const double first = fmax(ceil((-0.25 - dz) / z_scale), 0);
    const double last = fmin(floor((slices[MOVING] - 0.75 - dz) / z_scale), slices[REFERENCE] - 1);
    const int count = (int)fmax(last - first + 1, 1);
    const ks_slicing slabs[] = {{count, 1, first}, {count, z_scale, z_scale * first + dz}};
    views open = {0};
    return close_views(&open, register_means(ks_register, volumes, slabs, options, &open, motion));
}

ks_status ks_match_volumes(const ks_volume volumes[2], double z_scale,
                           const ks_register_options *options, ks_registration *motion)
{
    if (options->model == KS_MODEL_SHIFT)
        return register_shift(volumes, z_scale, NULL, *options, motion);
    KS_TRY(match_means(ks_register, volumes, options, motion));
    if (!motion->ok)
        return KS_OK;
    ks_registration rest = {0};
    KS_TRY(register_shift(volumes, z_scale, motion, *options, &rest));
    if (rest.ok)
        KS_TRY(match_shared_slices(volumes, z_scale, rest.dz, options, motion));
    if (rest.ok && motion->ok && hypot(rest.dx, rest.dy) > MOST_DISAGREEMENT)
        KS_TRY(register_shift(volumes, z_scale, motion, *options, &rest));
    const bool agrees = hypot(rest.dx, rest.dy) <= MOST_DISAGREEMENT;
    motion->dz = rest.dz;
    motion->confidence = agrees ? fmin(motion->confidence, rest.confidence) : 0;
    motion->uncertainty = fmax(motion->uncertainty, rest.uncertainty);
    motion->residual = fmax(motion->residual, rest.residual);
    motion->ok = motion->ok && rest.ok && agrees;
    return KS_OK;
}

typedef struct best_slice {
    ks_registration motion;
    int index;
    double correlations[2]; /* of the slices before and after; NaN if they do not match */
} best_slice;

static ks_status find_best_slice(const ks_volume volumes[2], const ks_register_options *options,
                                 best_slice *best)
{
    const int slices[] = {volumes[0].stack->shape.slices, volumes[1].stack->shape.slices};
    *best = (best_slice){.index = -2};
    double previous = NAN;
    for (int z = 0; z < slices[0] * slices[1]; z++) {
        ks_plane_pair pair;
        for (int i = 0; i < 2; i++) {
            pair.stacks[i] = volumes[i].stack;
            pair.planes[i] = volumes[i].time * slices[i] + z % slices[i];
        }
        ks_registration motion;
        KS_TRY(ks_register_whole(ks_register_as_tracked, &pair, options, &motion));
        const double correlation = motion.ok ? motion.correlation : NAN;
        if (correlation > best->motion.correlation)
            *best = (best_slice){motion, z, {previous, NAN}};
        else if (z == best->index + 1)
            best->correlations[1] = correlation;
        previous = correlation;
    }
    return KS_OK;
}

ks_status ks_match_section(const ks_volume volumes[2], const ks_register_options *options,
                           ks_registration *motion, double *slice)
{
    best_slice best;
    KS_TRY(find_best_slice(volumes, options, &best));
    ks_discount_confidence(&best.motion, BEST_OF_MANY, options);
    KS_TRY(match_means(best.motion.ok ? ks_register_as_tracked : ks_register, volumes, options,
                       motion));

    *slice = NAN;
    if (!best.motion.ok || (motion->ok && motion->correlation >= best.motion.correlation))
        return KS_OK;
    const double before = best.correlations[0];
    const double after = best.correlations[1];
    const double vertex = (before - after) / (2 * (before + after - 2 * best.motion.correlation));
    *slice = best.index + (isfinite(vertex) ? vertex : 0);
    *motion = best.motion;
    return KS_OK;
}
