/* The track. A frame is tried against four earlier ones, and the first that matches is the key:
 *
 *     the key          so that there is one error of measurement, not one for every frame
 *     the latest       frame that matched, when the key has faded or drifted out of view
 *     the former       last frame before a cut, in case that was only an interruption
 *     the stray        frame just before, if it had no match: the scene was cut there
 */
#include "core/context.h"
#include "core/image.h"
#include "ops/register/second_look.h"

#include <kasane/stabilize.h>

#include <complex.h>
#include <math.h>

/* A key is worn when less of it than this is in view, or its correlation has fallen this far. */
#define LEAST_IN_VIEW 0.6
#define LEAST_LIKENESS 0.6

/* The map p -> turn p + shift, on points x + iy. */
typedef struct similarity {
    double complex turn, shift;
} similarity;

typedef struct kept_frame {
    ks_image image;  /* zeroed if there is none */
    similarity pose; /* from the first frame to this one */
    double uncertainty;
} kept_frame;

struct ks_stabilizer {
    ks_context *context;
    ks_stabilize_options options;
    double complex centre; /* of the first frame */
    int frames, unmatched_run;
    kept_frame key, latest, former, stray;
    ks_tracker *tracker;  /* of the key */
    double key_likeness;  /* the best correlation that the key has had */
    ks_registration last; /* from the key to the last frame that matched */
};

static const char *const models[] = {"shift", "rigid", "similarity", NULL};
static const char *const canvases[] = {"first", "all", "common", NULL};

#define FIELD(name) offsetof(ks_stabilize_options, name)

static const ks_option option_rows[] = {
    {"model", KS_OPTION_CHOICE, FIELD(model), .choices = models,
     .help = "the frames shift; they also turn; or they also change scale"},
    {"max-shift", KS_OPTION_REAL, FIELD(max_shift), 1, KS_MAX_SIDE, .automatic = true,
     .help = "the most pixels that a frame moves from the one before; for repeating patterns"},
    {"canvas", KS_OPTION_CHOICE, FIELD(canvas), .choices = canvases,
     .help = "keep the first frame's view, all that any frame shows, or what they have in common"},
};

const ks_option_table ks_stabilize_option_table =
    KS_OPTION_TABLE(ks_stabilize_options, option_rows);

ks_stabilize_options ks_stabilize_defaults(void)
{
    ks_stabilize_options options;
    ks_options_reset(&ks_stabilize_option_table, &options);
    return options;
}

ks_status ks_stabilizer_create(ks_context *context, const ks_stabilize_options *options,
                               ks_stabilizer **stabilizer)
{
    *stabilizer = NULL;
    const ks_stabilize_options chosen = options ? *options : ks_stabilize_defaults();
    KS_TRY(ks_options_check(context, &ks_stabilize_option_table, &chosen));
    *stabilizer = ks_alloc(context, 1, sizeof **stabilizer);
    if (!*stabilizer)
        return KS_ERROR_MEMORY;
    **stabilizer = (ks_stabilizer){context, chosen, .key.pose = {1}};
    return KS_OK;
}

void ks_stabilizer_destroy(ks_stabilizer *stabilizer)
{
    if (!stabilizer)
        return;
    ks_tracker_destroy(stabilizer->tracker);
    ks_image_destroy(&stabilizer->key.image);
    ks_image_destroy(&stabilizer->latest.image);
    ks_image_destroy(&stabilizer->former.image);
    ks_image_destroy(&stabilizer->stray.image);
    ks_free(stabilizer);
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

static void swap(kept_frame *a, kept_frame *b)
{
    const kept_frame held = *a;
    *a = *b;
    *b = held;
}

/* The frame and the key change places. */
static void promote(ks_stabilizer *stabilizer, kept_frame *frame)
{
    ks_tracker_destroy(stabilizer->tracker);
    swap(&stabilizer->key, frame);
    stabilizer->tracker = NULL;
    stabilizer->key_likeness = 0;
    stabilizer->last = (ks_registration){0};
}

static ks_register_options search_near(const ks_stabilizer *stabilizer, double dx, double dy)
{
    ks_register_options options = ks_register_defaults();
    options.model = stabilizer->options.model;
    if (!isnan(stabilizer->options.max_shift)) {
        options.max_shift =
            fmin(stabilizer->options.max_shift * (1 + stabilizer->unmatched_run), KS_MAX_SIDE);
        options.expected_dx = dx;
        options.expected_dy = dy;
    }
    return options;
}

/* A search that follows the drift reads other parts of the key each time, so it has no tracker. */
static ks_status match_key(ks_stabilizer *stabilizer, const ks_image *frame, ks_registration *found)
{
    ks_context *context = stabilizer->context;
    const ks_image *key = &stabilizer->key.image;
    const ks_register_options options =
        search_near(stabilizer, stabilizer->last.dx, stabilizer->last.dy);
    if (!isnan(options.max_shift))
        return ks_register(context, key, frame, &options, found);
    if (!stabilizer->tracker)
        KS_TRY(ks_tracker_create(context, key, &options, &stabilizer->tracker));
    return ks_tracker_register(stabilizer->tracker, frame, found);
}

static bool key_is_worn(const ks_stabilizer *stabilizer, const ks_registration *found)
{
    const ks_shape shape = stabilizer->key.image.shape;
    const double in_view = fmax(1 - fabs(found->dx) / shape.width, 0) *
                           fmax(1 - fabs(found->dy) / shape.height, 0) *
                           pow(fmin(found->scale, 1 / found->scale), 2);
    return !found->ok || in_view < LEAST_IN_VIEW ||
           found->correlation < LEAST_LIKENESS * stabilizer->key_likeness;
}

/* Makes `other` the key if it matches better than the key did. */
static ks_status try_instead(ks_stabilizer *stabilizer, kept_frame *other, const ks_image *frame,
                             ks_registration *found)
{
    if (!other->image.data)
        return KS_OK;
    const ks_register_options options = search_near(stabilizer, 0, 0);
    ks_registration rival;
    KS_TRY(ks_register_as_tracked(stabilizer->context, &other->image, frame, &options, &rival));
    if (rival.ok && (!found->ok || rival.uncertainty < found->uncertainty)) {
        promote(stabilizer, other);
        *found = rival;
    }
    return KS_OK;
}

/* A blank frame does not match even itself, and the first that does is the first key. */
static ks_status begin(ks_stabilizer *stabilizer, const ks_image *frame, ks_registration *found)
{
    ks_register_options options = search_near(stabilizer, 0, 0);
    options.model = KS_MODEL_SHIFT;
    KS_TRY(ks_register(stabilizer->context, frame, frame, &options, found));
    *found = (ks_registration){.scale = 1,
                               .matrix = {1, 0, 0, 0, 1, 0},
                               .confidence = found->ok,
                               .correlation = found->ok,
                               .ok = found->ok};
    return found->ok ? keep(stabilizer->context, frame, &stabilizer->key.image) : KS_OK;
}

/* That is the key itself until a frame has matched it. */
static const kept_frame *last_matched(const ks_stabilizer *stabilizer)
{
    return stabilizer->latest.image.data ? &stabilizer->latest : &stabilizer->key;
}

static ks_status find_match(ks_stabilizer *stabilizer, const ks_image *frame,
                            ks_registration *found)
{
    KS_TRY(match_key(stabilizer, frame, found));
    if (key_is_worn(stabilizer, found))
        KS_TRY(try_instead(stabilizer, &stabilizer->latest, frame, found));
    if (!found->ok)
        KS_TRY(try_instead(stabilizer, &stabilizer->former, frame, found));
    if (found->ok)
        return KS_OK;
    KS_TRY(try_instead(stabilizer, &stabilizer->stray, frame, found));
    if (found->ok) /* the old key is now in the stray's place */
        swap(&stabilizer->former,
             stabilizer->latest.image.data ? &stabilizer->latest : &stabilizer->stray);
    return KS_OK;
}

static ks_status follow(ks_stabilizer *stabilizer, const ks_image *frame, ks_registration *found)
{
    KS_TRY(find_match(stabilizer, frame, found));
    kept_frame *kept = found->ok ? &stabilizer->latest : &stabilizer->stray;
    if (found->ok) {
        const similarity key = stabilizer->key.pose;
        const double *m = found->matrix;
        const double complex turn = found->scale * cexp(I * found->angle * (M_PI / 180));
        kept->pose = (similarity){turn * key.turn, turn * key.shift + m[2] + I * m[5]};
        kept->uncertainty = hypot(stabilizer->key.uncertainty, found->uncertainty);
        stabilizer->key_likeness = fmax(stabilizer->key_likeness, found->correlation);
        stabilizer->last = *found;
        ks_image_destroy(&stabilizer->stray.image);
    } else {
        kept->pose = last_matched(stabilizer)->pose;
        kept->uncertainty = last_matched(stabilizer)->uncertainty;
    }
    stabilizer->unmatched_run = found->ok ? 0 : stabilizer->unmatched_run + 1;
    return keep(stabilizer->context, frame, &kept->image);
}

ks_status ks_stabilizer_add(ks_stabilizer *stabilizer, const ks_image *frame,
                            ks_registration *motion)
{
    KS_TRY(ks_image_check(stabilizer->context, frame, "the frame"));
    if (stabilizer->frames++ == 0)
        stabilizer->centre = (frame->shape.width - 1) / 2.0 + I * ((frame->shape.height - 1) / 2.0);
    if (!stabilizer->key.image.data)
        return begin(stabilizer, frame, motion);
    KS_TRY(follow(stabilizer, frame, motion));

    const similarity pose = last_matched(stabilizer)->pose;
    const double complex moved = (pose.turn - 1) * stabilizer->centre + pose.shift;
    const double angle = carg(pose.turn) * (180 / M_PI);
    *motion = (ks_registration){
        .dx = creal(moved),
        .dy = cimag(moved),
        .angle = angle <= -180 ? 180 : angle,
        .scale = stabilizer->options.model == KS_MODEL_SIMILARITY ? cabs(pose.turn) : 1,
        .matrix = {creal(pose.turn), 0 - cimag(pose.turn), creal(pose.shift), cimag(pose.turn),
                   creal(pose.turn), cimag(pose.shift)},
        .confidence = motion->confidence,
        .uncertainty = last_matched(stabilizer)->uncertainty,
        .correlation = motion->correlation,
        .ok = motion->ok,
    };
    return KS_OK;
}
