/* Drift in z. The track of the means of the slices is corrected by matching whole volumes, each to
 * a key. That is renewed when the slices have moved on, or it no longer matches. */
#include "ops/register/attempt.h"
#include "ops/register/slices/match.h"
#include "ops/register/slices/spacing.h"
#include "ops/stabilize/series.h"

#include <string.h>

#define LEAST_IN_VIEW 0.6 /* of the key */

typedef struct key_volume {
    ks_volume volume; /* without a stack if there is none */
    ks_move pose;
    double uncertainty;
    ks_move in_plane; /* as the means had it */
} key_volume;

typedef struct walk {
    const ks_stabilize_options *options;
    ks_stack *frames;
    ks_shape view;
    key_volume key, latest;
} walk;

/* The motion is from the key. A limit counts from where the means have moved to. */
static ks_status match_key(const walk *self, const key_volume *key, int time,
                           const ks_registration *in_plane, ks_registration *found)
{
    ks_register_options options = ks_register_defaults();
    options.model = self->options->model;
    if (!isnan(self->options->max_shift)) {
        const ks_move expected = ks_move_then(ks_move_inverse(key->in_plane), ks_move_of(in_plane));
        ks_move_describe(&expected, self->view, found);
        options.max_shift = self->options->max_shift;
        options.expected_dx = found->dx;
        options.expected_dy = found->dy;
    }
    return ks_match_volumes((ks_volume[]){key->volume, {self->frames, time}}, 1, &options, found);
}

static bool is_stale(const walk *self, const ks_registration *found)
{
    const ks_stack_shape shape = self->frames->shape;
    return !found->ok || fmax(1 - fabs(found->dx) / shape.width, 0) *
                                 fmax(1 - fabs(found->dy) / shape.height, 0) *
                                 fmax(1 - fabs(found->dz) / shape.slices, 0) <
                             LEAST_IN_VIEW;
}

static ks_status find_match(walk *self, int time, const ks_registration *in_plane,
                            ks_registration *found)
{
    KS_TRY(match_key(self, &self->key, time, in_plane, found));
    if (!is_stale(self, found) || !self->latest.volume.stack)
        return KS_OK;
    ks_registration rival;
    KS_TRY(match_key(self, &self->latest, time, in_plane, &rival));
    if (rival.ok && (!found->ok || rival.uncertainty < found->uncertainty)) {
        self->key = self->latest;
        *found = rival;
    }
    return KS_OK;
}

/* A volume without a match moves as its mean did, and keeps the depth before it. */
static ks_status follow(walk *self, int time, ks_registration *motion)
{
    const ks_move in_plane = ks_move_of(motion);
    if (!self->key.volume.stack) {
        if (ks_is_matched(motion))
            self->key = (key_volume){{self->frames, time}, in_plane, motion->uncertainty, in_plane};
        return KS_OK;
    }
    ks_registration found;
    KS_TRY(find_match(self, time, motion, &found));
    const key_volume *last = self->latest.volume.stack ? &self->latest : &self->key;
    ks_move pose =
        ks_move_then(last->pose, ks_move_then(ks_move_inverse(last->in_plane), in_plane));
    if (found.ok) {
        pose = ks_move_then(self->key.pose, ks_move_of(&found));
        found.uncertainty = hypot(self->key.uncertainty, found.uncertainty);
        self->latest = (key_volume){{self->frames, time}, pose, found.uncertainty, in_plane};
    } else {
        found.uncertainty = motion->uncertainty;
        found.residual = 0;
    }
    *motion = found;
    ks_move_describe(&pose, self->view, motion);
    return KS_OK;
}

static ks_status walk_through(walk *self, ks_track *track)
{
    for (int time = 0; time < track->end; time++) {
        KS_TRY(ks_progress(self->frames->context, "measuring in z", (double)time / track->end));
        KS_TRY(follow(self, time, &ks_track_at(track, time)->motion));
    }
    return KS_OK;
}

static int count_matched(const ks_track *track)
{
    int count = 0;
    for (int time = 0; time < track->end; time++)
        count += ks_is_matched(&ks_track_at(track, time)->motion);
    return count;
}

/* The corrected track is kept if at least half as many times match in it. */
static ks_status correct_track(ks_series *series, walk *self)
{
    ks_context *context = series->stack->context;
    const int given = !self->key.volume.stack; /* the first, which needs no match */
    ks_track deep = series->track;
    deep.entries = ks_alloc(context, deep.capacity, sizeof *deep.entries);
    if (!deep.entries)
        return KS_ERROR_MEMORY;
    memcpy(deep.entries, series->track.entries, deep.end * sizeof *deep.entries);
    const ks_callbacks callbacks = ks_mute_log(context);
    const ks_status status = walk_through(self, &deep);
    context->callbacks = callbacks;
    const int matched = count_matched(&deep) - given;
    series->has_depth = matched > 0 && 2 * matched >= count_matched(&series->track) - given;
    ks_track_release(series->has_depth ? &series->track : &deep);
    if (series->has_depth)
        series->track = deep;
    else if (status == KS_OK && count_matched(&series->track) > given)
        ks_log(context, KS_LOG_WARNING,
               "no shift in z fits the volumes, so only the means of their slices are matched");
    return status;
}

bool ks_series_is_of_volumes(const ks_series *series)
{
    return series->axis == KS_FRAMES_ARE_TIMES &&
           series->stack->shape.slices >= KS_VOLUME_LEAST_SLICES;
}

ks_status ks_series_add_depth(ks_series *series, ks_stack *reference, ks_shape view,
                              const ks_stabilize_options *options)
{
    walk self = {options, .view = view, .key = {.pose = KS_AT_REST, .in_plane = KS_AT_REST}};
    const bool is_alike = reference && reference->shape.slices >= KS_VOLUME_LEAST_SLICES &&
                          ks_z_scale((ks_stack *[]){reference, series->stack}) == 1;
    ks_stack *given = NULL;
    ks_status status = ks_stack_measured(series->stack, false, &self.frames);
    if (status == KS_OK && is_alike)
        status = ks_stack_measured(reference, false, &given);
    self.key.volume.stack = given;
    if (status == KS_OK)
        status = correct_track(series, &self);
    ks_stack_close(given, KS_OK);
    return ks_stack_close(self.frames, status);
}
