/* A frame is tried against four earlier ones, and the first that matches is the key:
 *
 *     the key          so that there is one error of measurement, not one for every frame
 *     the latest       frame that matched, when the key has faded or drifted out of view
 *     the former       last frame before a cut, in case that was only an interruption
 *     the stray        frame just before, if it had no match: the scene was cut there
 */
#include "ops/stabilize/keys.h"

#include "core/context.h"
#include "core/image.h"
#include "ops/register/retries.h"

#include <math.h>

/* A key is stale when less of it than this is in view, or its correlation has fallen this far. */
#define LEAST_IN_VIEW 0.6
#define LEAST_CORRELATION 0.6

/* Of the diagonal. No model follows a camera that is carried, but steadying it is still wanted. */
#define PARALLAX 0.01

void ks_keys_release(ks_keys *keys)
{
    ks_tracker_destroy(keys->tracker);
    ks_image_destroy(&keys->key.image);
    ks_image_destroy(&keys->latest.image);
    ks_image_destroy(&keys->former.image);
    ks_image_destroy(&keys->stray.image);
    *keys = (ks_keys){keys->context, keys->model, keys->max_shift, keys->view};
}

static ks_status keep(ks_context *context, const ks_image *frame, ks_image *copy)
{
    if (!ks_shape_identical(copy->shape, frame->shape) || !copy->mask != !frame->mask) {
        ks_image_destroy(copy);
        KS_TRY(ks_image_create(context, frame->shape, copy));
        if (frame->mask)
            KS_TRY(ks_image_add_mask(context, copy));
    }
    return ks_image_convert(context, frame, copy);
}

static void swap(ks_kept_frame *a, ks_kept_frame *b)
{
    const ks_kept_frame held = *a;
    *a = *b;
    *b = held;
}

/* The frame and the key change places. */
static void promote(ks_keys *keys, ks_kept_frame *frame)
{
    ks_tracker_destroy(keys->tracker);
    swap(&keys->key, frame);
    keys->tracker = NULL;
    keys->best_correlation = 0;
    keys->last = (ks_registration){0};
}

static ks_register_options search_near(const ks_keys *keys, double dx, double dy)
{
    ks_register_options options = ks_register_defaults();
    options.model = keys->model;
    options.max_residual = fmax(PARALLAX * hypot(keys->view.width, keys->view.height), 1);
    if (!isnan(keys->max_shift)) {
        options.max_shift = fmin(keys->max_shift * (1 + keys->unmatched_run), KS_MAX_SIDE);
        options.expected_dx = dx;
        options.expected_dy = dy;
    }
    return options;
}

/* A search that follows the drift reads other parts of the key each time, so it has no tracker. */
static ks_status match_key(ks_keys *keys, const ks_image *frame, ks_registration *found)
{
    ks_context *context = keys->context;
    const ks_image *key = &keys->key.image;
    const ks_register_options options = search_near(keys, keys->last.dx, keys->last.dy);
    if (!isnan(options.max_shift))
        return ks_register_as_tracked(context, key, frame, &options, found);
    if (!keys->tracker)
        KS_TRY(ks_tracker_create(context, key, &options, &keys->tracker));
    return ks_tracker_register(keys->tracker, frame, found);
}

static bool key_is_stale(const ks_keys *keys, const ks_registration *found)
{
    const ks_shape shape = keys->key.image.shape;
    const double in_view = fmax(1 - fabs(found->dx) / shape.width, 0) *
                           fmax(1 - fabs(found->dy) / shape.height, 0) *
                           pow(fmin(found->scale, 1 / found->scale), 2);
    return !found->ok || in_view < LEAST_IN_VIEW ||
           found->correlation < LEAST_CORRELATION * keys->best_correlation;
}

/* Makes `other` the key if it matches better than the key did. */
static ks_status try_instead(ks_keys *keys, ks_kept_frame *other, const ks_image *frame,
                             ks_registration *found)
{
    if (!other->image.data)
        return KS_OK;
    const ks_register_options options = search_near(keys, 0, 0);
    ks_registration rival;
    KS_TRY(ks_register_as_tracked(keys->context, &other->image, frame, &options, &rival));
    if (rival.ok && (!found->ok || rival.uncertainty < found->uncertainty)) {
        promote(keys, other);
        *found = rival;
    }
    return KS_OK;
}

/* A blank frame does not match even itself, and the first that does is the first key. */
static ks_status begin(ks_keys *keys, const ks_image *frame, const ks_registration *held,
                       ks_registration *motion)
{
    ks_register_options options = search_near(keys, 0, 0);
    options.model = KS_MODEL_SHIFT;
    ks_registration found;
    KS_TRY(ks_register_as_tracked(keys->context, frame, frame, &options, &found));
    *motion = *held;
    motion->confidence = motion->correlation = motion->ok = found.ok;
    keys->key.pose = ks_move_of(held);
    keys->key.uncertainty = held->uncertainty;
    return found.ok ? keep(keys->context, frame, &keys->key.image) : KS_OK;
}

/* That is the key itself until a frame has matched it. */
const ks_kept_frame *ks_keys_last_matched(const ks_keys *keys)
{
    return keys->latest.image.data ? &keys->latest : &keys->key;
}

static ks_status find_match(ks_keys *keys, const ks_image *frame, ks_registration *found)
{
    KS_TRY(match_key(keys, frame, found));
    if (key_is_stale(keys, found))
        KS_TRY(try_instead(keys, &keys->latest, frame, found));
    if (!found->ok)
        KS_TRY(try_instead(keys, &keys->former, frame, found));
    if (found->ok || keys->has_reference)
        return KS_OK;
    KS_TRY(try_instead(keys, &keys->stray, frame, found));
    if (found->ok) /* the old key is now in the stray's place */
        swap(&keys->former, keys->latest.image.data ? &keys->latest : &keys->stray);
    return KS_OK;
}

ks_status ks_keys_set_reference(ks_keys *keys, const ks_image *reference)
{
    keys->has_reference = true;
    keys->key.pose = KS_AT_REST;
    return keep(keys->context, reference, &keys->key.image);
}

ks_status ks_keys_add(ks_keys *keys, const ks_image *frame, const ks_registration *held,
                      ks_registration *motion)
{
    if (!keys->key.image.data)
        return begin(keys, frame, held, motion);
    KS_TRY(find_match(keys, frame, motion));
    ks_kept_frame *kept = motion->ok ? &keys->latest : &keys->stray;
    if (motion->ok) {
        kept->pose = ks_move_then(keys->key.pose, ks_move_of(motion));
        kept->uncertainty = hypot(keys->key.uncertainty, motion->uncertainty);
        keys->best_correlation = fmax(keys->best_correlation, motion->correlation);
        keys->last = *motion;
        ks_image_destroy(&keys->stray.image);
    } else {
        kept->pose = ks_move_of(held);
        kept->uncertainty = held->uncertainty;
    }
    keys->unmatched_run = motion->ok ? 0 : keys->unmatched_run + 1;
    ks_move_describe(&kept->pose, keys->view, motion);
    motion->uncertainty = kept->uncertainty;
    return keep(keys->context, frame, &kept->image);
}
