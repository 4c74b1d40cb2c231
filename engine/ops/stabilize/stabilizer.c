/* The choice between the two ways of tracking. Key frames are the quicker and, on clean frames, the
 * more exact. Where they are not plainly right and the frames are noisy, a template is started
 * beside them, and it takes over once it shows a scene. */
#include "ops/stabilize/stabilizer.h"

#include "core/context.h"
#include "core/image.h"
#include "ops/stabilize/faint.h"
#include "ops/stabilize/keys.h"

#include <math.h>

#define CLEAN_CORRELATION 0.7 /* of fine detail: above it, a template has nothing to add */
#define LEAST_PATTERN 0.05    /* as a share of that detail */
#define PULL_OF_PATTERN 1.5   /* pixels: a match this near rest may be that of the sensor */

/* In pixels, for a frame to be `ok`. Scanning shears a two-photon frame by about one. */
#define MOST_RESIDUAL 1.0
#define MOST_NOISY_RESIDUAL 2.0

enum {
    BEFORE_PREVIEW = 4, /* frames, in which the keys may yet prove enough */
    PAUSE = 16,         /* frames, before one is tested for noise again */
};

typedef struct keys_answer {
    ks_registration motion;
    bool is_trivial; /* the frame matched only itself, or perhaps the sensor */
} keys_answer;

struct ks_stabilizer {
    ks_stabilize_options options;
    bool keys_only;
    ks_keys keys;
    int frames, next_test;
    bool in_doubt;          /* the key frames did not settle the latest frame */
    ks_registration latest; /* the answer for that */

    ks_faint *faint;
    double pattern;         /* as that, or an earlier one, has found */
    ks_registration anchor; /* the answer when it was started */
    ks_kept_frame linked;   /* the pose of its reference */
    keys_answer by_keys[KS_OPENING];
    ks_registration revised[KS_OPENING];
    int revisions;
};

static const char *const models[] = {"shift",      "rigid",   "similarity", "affine",
                                     "homography", "elastic", NULL};
static const char *const canvases[] = {"first", "all", "common", "auto", NULL};

#define FIELD(name) offsetof(ks_stabilize_options, name)

static const ks_option option_rows[] = {
    {"model", KS_OPTION_CHOICE, FIELD(model), .choices = models,
     .help = "the motion to correct: rigid adds rotation to a shift, similarity scale, affine "
             "shear, and homography perspective; elastic is a shift with non-rigid deformation"},
    {"reference", KS_OPTION_TEXT, FIELD(reference),
     .help = "what the frames are aligned to: an image, a frame's number, 'first', or the default "
             "'template', which is refined from many frames if they are noisy"},
    {"smooth", KS_OPTION_REAL, FIELD(smooth), 0, 60,
     .help = "keep motion that is slower than this many seconds, such as a pan; 0 keeps none"},
    {"max-shift", KS_OPTION_REAL, FIELD(max_shift), 1, KS_MAX_SIDE, .automatic = true,
     .help = "the largest shift from one frame to the next, in pixels; repeating patterns need it"},
    {"canvas", KS_OPTION_CHOICE, FIELD(canvas), .initial = KS_CANVAS_AUTO, .choices = canvases,
     .help = "the output's extent: the first frame's view, all that any frame shows, or what all "
             "have in common; auto crops when smoothing, and otherwise keeps the first view unless "
             "the frames leave it"},
    {"window", KS_OPTION_INTEGER, FIELD(window), 0, 512,
     .help = "the side of the elastic model's patches, in pixels; 0 chooses it from the noise"},
};

const ks_option_table ks_stabilize_option_table =
    KS_OPTION_TABLE(ks_stabilize_options, option_rows);

ks_stabilize_options ks_stabilize_defaults(void)
{
    ks_stabilize_options options;
    ks_options_reset(&ks_stabilize_option_table, &options);
    return options;
}

static ks_status read_file(ks_stabilizer *stabilizer, const char *path)
{
    ks_stack *stack = NULL;
    ks_status status = ks_reference_open(stabilizer->keys.context, &path, &stack);
    if (status == KS_OK)
        status = ks_stabilizer_read_reference(stabilizer, stack);
    return ks_stack_close(stack, status);
}

ks_status ks_stabilizer_create(ks_context *context, const ks_stabilize_options *options,
                               ks_stabilizer **created)
{
    *created = NULL;
    const ks_stabilize_options chosen = options ? *options : ks_stabilize_defaults();
    KS_TRY(ks_options_check(context, &ks_stabilize_option_table, &chosen));
    const ks_reference reference = ks_reference_parse(chosen.reference);
    if (reference.frame > 0)
        return ks_fail(context, KS_ERROR_OPTION,
                       "frames that are measured as they come cannot be moved onto a later one");
    if (chosen.model == KS_MODEL_ELASTIC)
        return ks_fail(context, KS_ERROR_OPTION,
                       "a stabilizer gives matrices, which cannot hold the elastic model");
    ks_stabilizer *stabilizer = ks_alloc_zeroed(context, 1, sizeof *stabilizer);
    if (!stabilizer)
        return KS_ERROR_MEMORY;
    stabilizer->options = chosen;
    stabilizer->keys_only = reference.keys_only;
    stabilizer->keys = (ks_keys){context, chosen.model, chosen.max_shift};
    stabilizer->in_doubt = true;
    stabilizer->latest = (ks_registration){.scale = 1, .matrix = {1, 0, 0, 0, 1, 0}};
    const ks_status status = reference.path ? read_file(stabilizer, reference.path) : KS_OK;
    if (status == KS_OK)
        *created = stabilizer;
    else
        ks_stabilizer_destroy(stabilizer);
    return status;
}

void ks_stabilizer_destroy(ks_stabilizer *stabilizer)
{
    if (!stabilizer)
        return;
    ks_keys_release(&stabilizer->keys);
    ks_faint_destroy(stabilizer->faint);
    ks_free(stabilizer);
}

ks_status ks_stabilizer_set_reference(ks_stabilizer *stabilizer, const ks_image *reference)
{
    ks_keys *keys = &stabilizer->keys;
    KS_TRY(ks_image_check(keys->context, reference, "the reference"));
    if (stabilizer->frames)
        return ks_fail(keys->context, KS_ERROR_ARGUMENT, "the reference must precede the frames");
    keys->view = reference->shape;
    return ks_keys_set_reference(keys, reference);
}

static void drop_template(ks_stabilizer *stabilizer)
{
    ks_faint_destroy(stabilizer->faint);
    stabilizer->faint = NULL;
}

/* It is tied to the last frame that the keys matched. */
static ks_status start_template(ks_stabilizer *stabilizer, const ks_image *frame)
{
    const ks_kept_frame *link = ks_keys_last_matched(&stabilizer->keys);
    stabilizer->anchor = stabilizer->latest;
    stabilizer->linked = *link;
    stabilizer->linked.image = (ks_image){frame->shape};
    if (link->image.data)
        stabilizer->next_test = stabilizer->frames + PAUSE;
    return ks_faint_create(stabilizer->keys.context, &stabilizer->options, frame,
                           link->image.data ? &link->image : NULL, &stabilizer->faint);
}

static ks_status feed_template(ks_stabilizer *stabilizer, const ks_image *frame)
{
    if (stabilizer->faint) {
        const ks_faint_state state = ks_faint_state_of(stabilizer->faint);
        if (ks_shape_same_size(stabilizer->linked.image.shape, frame->shape) &&
            (state.established || !state.concluded))
            return ks_faint_add(stabilizer->faint, frame);
        drop_template(stabilizer);
    }
    const bool is_due = stabilizer->in_doubt && stabilizer->frames >= stabilizer->next_test;
    return is_due && !stabilizer->keys_only ? start_template(stabilizer, frame) : KS_OK;
}

static ks_registration with_misfit_judged(ks_registration motion, double most_residual)
{
    const double misfit = motion.residual / most_residual;
    motion.residual = motion.ok ? motion.residual : 0;
    motion.confidence = fmin(motion.confidence, 1 / (1 + misfit * misfit));
    motion.ok &= misfit <= 1;
    return motion;
}

/* A template that is not tied to the frames before it goes on from there, as after a cut. */
static bool ask_template(const ks_stabilizer *stabilizer, int index, ks_registration *motion)
{
    const bool is_tied = ks_faint_state_of(stabilizer->faint).referenced;
    ks_move pose;
    if (!ks_faint_result(stabilizer->faint, index, &pose, motion) ||
        (stabilizer->keys.has_reference && !is_tied))
        return false;
    pose = ks_move_then(is_tied ? stabilizer->linked.pose : ks_move_of(&stabilizer->anchor), pose);
    ks_move_describe(&pose, stabilizer->keys.view, motion);
    motion->uncertainty = hypot(motion->uncertainty, is_tied ? stabilizer->linked.uncertainty
                                                             : stabilizer->anchor.uncertainty);
    *motion = with_misfit_judged(*motion, MOST_NOISY_RESIDUAL);
    return true;
}

static ks_registration unmatched(const ks_registration *before, const ks_registration *attempt)
{
    ks_registration held = *before;
    held.confidence = attempt->ok ? 0 : attempt->confidence;
    held.correlation = attempt->correlation;
    held.residual = 0;
    held.ok = false;
    return held;
}

static ks_faint_state template_state(const ks_stabilizer *stabilizer)
{
    return stabilizer->faint ? ks_faint_state_of(stabilizer->faint) : (ks_faint_state){0};
}

static ks_status ask_keys(ks_stabilizer *stabilizer, const ks_image *frame,
                          const ks_registration *held, keys_answer *answer)
{
    const ks_keys *keys = &stabilizer->keys;
    const ks_faint_state state = template_state(stabilizer);
    const bool is_pair = keys->key.image.data;
    KS_TRY(ks_keys_add(&stabilizer->keys, frame, held, &answer->motion));
    if (state.frames > 1)
        stabilizer->pattern = state.pattern;
    const bool is_alike =
        (is_pair || !stabilizer->faint) && answer->motion.correlation >= CLEAN_CORRELATION;
    const bool is_clean = answer->motion.ok && (is_alike || state.is_clean);
    const bool may_be_sensor = is_pair && stabilizer->pattern > LEAST_PATTERN &&
                               hypot(keys->last.dx, keys->last.dy) < PULL_OF_PATTERN;
    stabilizer->in_doubt = !is_clean || may_be_sensor || state.frames == 1;
    answer->is_trivial = !is_pair || may_be_sensor;
    /* Where nearly all of it stays, it may as well be a fine-grained scene at rest. */
    if (may_be_sensor && stabilizer->pattern < CLEAN_CORRELATION)
        answer->motion = unmatched(&stabilizer->latest, &answer->motion);
    return KS_OK;
}

/* Once the template has found a frame. Keys that are not tied to the same frame as it, or were cut
 * since, would make the track jump. A clean frame makes a better key than they have. */
static void retire_keys(ks_stabilizer *stabilizer)
{
    const ks_faint_state state = template_state(stabilizer);
    const bool is_tied = state.referenced || ask_template(stabilizer, 0, &(ks_registration){0});
    if (!stabilizer->keys.has_reference &&
        (state.is_clean || !is_tied || stabilizer->keys.former.image.data))
        ks_keys_release(&stabilizer->keys);
}

/* For a frame in which the template does not find its scene. */
static ks_registration without_template(const ks_stabilizer *stabilizer, const keys_answer *answer,
                                        const ks_registration *before)
{
    const bool holds =
        answer->motion.ok && !(answer->is_trivial && template_state(stabilizer).established);
    return holds ? with_misfit_judged(answer->motion, MOST_RESIDUAL)
                 : unmatched(before, &answer->motion);
}

/* Gives the opening's frames what is known of them now. */
static void revise(ks_stabilizer *stabilizer)
{
    const ks_registration *before = &stabilizer->anchor;
    stabilizer->revisions = template_state(stabilizer).frames;
    for (int i = 0; i < stabilizer->revisions; before = &stabilizer->revised[i++])
        if (!ask_template(stabilizer, i, &stabilizer->revised[i]))
            stabilizer->revised[i] = without_template(stabilizer, &stabilizer->by_keys[i], before);
    stabilizer->latest = *before;
}

ks_status ks_stabilizer_add(ks_stabilizer *stabilizer, const ks_image *frame,
                            ks_registration *motion)
{
    KS_TRY(ks_image_check(stabilizer->keys.context, frame, "the frame"));
    if (!stabilizer->keys.view.width)
        stabilizer->keys.view = frame->shape;
    const bool was_open = ks_stabilizer_may_revise(stabilizer);
    stabilizer->revisions = 0;
    KS_TRY(feed_template(stabilizer, frame));
    stabilizer->frames++;

    const int index = template_state(stabilizer).frames - 1;
    ks_registration by_template;
    keys_answer by_keys = {0};
    const bool is_found = stabilizer->faint && ask_template(stabilizer, index, &by_template);
    if (is_found && index > 1)
        retire_keys(stabilizer);
    if (!is_found || index <= 1 || template_state(stabilizer).is_clean)
        KS_TRY(
            ask_keys(stabilizer, frame, is_found ? &by_template : &stabilizer->latest, &by_keys));
    if (!stabilizer->in_doubt)
        drop_template(stabilizer);

    stabilizer->latest = is_found && stabilizer->faint
                             ? by_template
                             : without_template(stabilizer, &by_keys, &stabilizer->latest);
    if (stabilizer->faint && index < KS_OPENING)
        stabilizer->by_keys[index] = by_keys;
    if (was_open && template_state(stabilizer).concluded)
        revise(stabilizer);
    *motion = stabilizer->latest;
    return KS_OK;
}

bool ks_stabilizer_may_revise(const ks_stabilizer *stabilizer)
{
    return stabilizer->faint && !ks_faint_state_of(stabilizer->faint).concluded;
}

int ks_stabilizer_previews_wanted(const ks_stabilizer *stabilizer)
{
    const bool is_due = ks_stabilizer_may_revise(stabilizer) &&
                        ks_faint_state_of(stabilizer->faint).frames == BEFORE_PREVIEW;
    return is_due ? KS_OPENING - BEFORE_PREVIEW : 0;
}

ks_status ks_stabilizer_preview(ks_stabilizer *stabilizer, const ks_image *frame, int ahead,
                                bool *wants_more)
{
    *wants_more = true;
    if (!ks_shape_same_size(stabilizer->linked.image.shape, frame->shape))
        return KS_OK;
    return ks_faint_preview(stabilizer->faint, frame, ahead, wants_more);
}

ks_status ks_stabilizer_finish(ks_stabilizer *stabilizer)
{
    stabilizer->revisions = 0;
    if (!ks_stabilizer_may_revise(stabilizer))
        return KS_OK;
    KS_TRY(ks_faint_conclude(stabilizer->faint));
    revise(stabilizer);
    return KS_OK;
}

int ks_stabilizer_revisions(const ks_stabilizer *stabilizer, const ks_registration **motions)
{
    *motions = stabilizer->revised;
    return stabilizer->revisions;
}
