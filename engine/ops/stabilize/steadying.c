#include "ops/stabilize/steadying.h"

#include "io/stack/stack.h"
#include "ops/register/limit.h"

#include <kasane/stream.h>

#include <math.h>

enum {
    HORIZON = 1000 /* frames that are looked through for a pan */
};

/* The share of the view that a frame must cover. A measurement keeps its coordinates for longer. */
#define LEAST_COVER_OF_VIDEO 0.75
#define LEAST_COVER 0.5

/* How far a smooth view may stray, as shares of a side. A stream is always cropped that much. */
#define MARGIN 0.15
#define MARGIN_OF_STREAM 0.08

#define USUAL_SMOOTHING 1.0 /* seconds */

static ks_frame_source *frames_of(const ks_task *task)
{
    return ks_stack_root(task->inputs[KS_STEADY_FRAMES])->frames;
}

static ks_frame_rate rate_of(const ks_task *task)
{
    return frames_of(task) ? ks_frame_source_rate(frames_of(task)) : (ks_frame_rate){0};
}

/* 0 for a pipe or a camera. */
static int expected_frames(const ks_task *task)
{
    const ks_stack_shape shape = task->inputs[KS_STEADY_FRAMES]->shape;
    if (shape.times == 0)
        return frames_of(task) ? ks_frame_source_expected(frames_of(task)) : 0;
    return shape.times > 1 ? shape.times : shape.slices > 1 ? shape.slices : shape.bands;
}

static ks_view smooth_view(const ks_task *task, double seconds, double margin)
{
    const ks_frame_rate rate = rate_of(task);
    const double per_second = rate.frames ? (double)rate.frames / rate.seconds : KS_SERIES_RATE;
    return (ks_view){fmin(seconds * per_second / 2, KS_MAX_SIDE), margin};
}

static ks_status measure_next(ks_steadying *self, int oldest)
{
    KS_TRY(ks_series_measure(&self->series, oldest));
    if (!self->shape.width && self->series.track.end)
        self->shape = ks_track_shape(&self->series.track, 0);
    return KS_OK;
}

/* A frame that is smaller than the reference never covered it. */
static bool has_left(const ks_task *task, int frame)
{
    const ks_steadying *self = task->held;
    const ks_shape own = ks_track_shape(&self->series.track, frame);
    const ks_shape view = {ks_min(own.width, self->shape.width),
                           ks_min(own.height, self->shape.height)};
    const double dz = ks_track_at(&self->series.track, frame)->motion.dz;
    const double deep = 1 - fabs(dz) / task->inputs[KS_STEADY_FRAMES]->shape.slices;
    return deep * ks_track_cover(&self->series.track, frame, view) <
           (rate_of(task).frames ? LEAST_COVER_OF_VIDEO : LEAST_COVER);
}

static bool needs_all_frames(const ks_steadying *self)
{
    return self->kind != KS_CANVAS_FIRST || self->view.deviation > 0 || self->reference.frame > 0 ||
           ks_series_is_of_volumes(&self->series);
}

static void detect_pan(ks_task *task, int frame)
{
    ks_steadying *self = task->held;
    if (!self->may_follow || !has_left(task, frame))
        return;
    self->may_follow = false;
    self->first_outside = frame;
    self->view = smooth_view(task, USUAL_SMOOTHING, MARGIN);
}

static ks_status measure_ahead(ks_task *task)
{
    ks_steadying *self = task->held;
    ks_series *series = &self->series;
    ks_frame_meter meter = {"measuring", expected_frames(task)};
    do {
        const ks_status status = measure_next(self, 0);
        if (ks_series_is_damage(status) && series->track.end > 0)
            return ks_series_finish(series);
        KS_TRY(status);
        if (series->has_ended)
            break;
        KS_TRY(ks_count_frame(task->context, &meter));
        KS_TRY(ks_series_preview(series, meter.expected));
        detect_pan(task, series->track.end - 1);
    } while (needs_all_frames(self) || (self->may_follow && series->track.end < HORIZON) ||
             (self->elastic.series && series->track.end < KS_ELASTIC_OPENING) ||
             (ks_stabilizer_may_revise(series->stabilizer) && series->track.end < HORIZON));
    return KS_OK;
}

static ks_status move_onto_frame(ks_task *task, int frame)
{
    ks_steadying *self = task->held;
    ks_track *track = &self->series.track;
    if (frame >= track->end)
        return ks_fail(task->context, KS_ERROR_OPTION,
                       "the reference is frame %d, but the frames are 0 to %d", frame,
                       track->end - 1);
    if (!ks_is_matched(&ks_track_at(track, frame)->motion))
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "frame %d matches no other, so it cannot be the reference", frame);
    ks_track_rebase(track, frame);
    self->shape = ks_track_shape(track, frame);
    return KS_OK;
}

static ks_status fit_canvas(ks_task *task)
{
    ks_steadying *self = task->held;
    const ks_track *track = &self->series.track;
    for (int frame = 0; frame < track->end; frame++) {
        const ks_move pose = ks_view_pose(&self->view, track, frame);
        ks_registration seen;
        ks_move_describe(&pose, self->shape, &seen);
        KS_TRY(ks_canvas_fit(task->context, self->kind, frame, ks_track_shape(track, frame), &seen,
                             &self->canvas));
    }
    /* Video that halves its colours needs even sides. */
    const bool is_crop = ((const ks_stabilize_options *)task->options[0])->canvas == KS_CANVAS_AUTO;
    for (int axis = 0; is_crop && axis < 2; axis++) {
        const int side = (int)(self->canvas.most[axis] - self->canvas.least[axis]) + 1;
        self->canvas.most[axis] -= side > 1 && side % 2;
    }
    return KS_OK;
}

static ks_status open_reference(ks_task *task)
{
    ks_steadying *self = task->held;
    self->reference_image = task->read[KS_STEADY_REFERENCE];
    if (self->reference_image && (self->reference.path || self->reference.frame >= 0))
        return ks_fail(task->context, KS_ERROR_OPTION, "there are two references; give only one");
    if (self->reference.path) {
        KS_TRY(ks_reference_open(task->context, &self->reference.path, &self->opened));
        self->reference_image = self->opened;
    }
    KS_TRY(ks_series_open(task->read[KS_STEADY_FRAMES], self->reference_image, task->options[0],
                          &self->series));
    if (self->reference_image)
        self->shape =
            (ks_shape){self->reference_image->shape.width, self->reference_image->shape.height};
    return KS_OK;
}

static void choose_view(ks_task *task)
{
    ks_steadying *self = task->held;
    const ks_stabilize_options *options = task->options[0];
    const bool is_stream = !expected_frames(task);
    const bool is_auto = options->canvas == KS_CANVAS_AUTO;
    const bool crops = is_auto && options->smooth > 0 && !is_stream;
    self->view = smooth_view(task, options->smooth, is_stream ? MARGIN_OF_STREAM : MARGIN);
    self->kind = crops ? KS_CANVAS_COMMON : is_auto ? KS_CANVAS_FIRST : options->canvas;
    self->may_follow = is_auto && options->smooth == 0 && !self->elastic.series &&
                       !self->reference_image && self->reference.frame < 0;
}

/* All else sees the model as a shift. */
static ks_status choose_elastic(ks_task *task)
{
    ks_stabilize_options *options = task->options[0];
    ks_steadying *self = task->held;
    if (options->model != KS_MODEL_ELASTIC)
        return KS_OK;
    if (options->smooth > 0)
        return ks_fail(task->context, KS_ERROR_OPTION,
                       "the elastic model holds the view still, so it cannot smooth");
    options->model = KS_MODEL_SHIFT;
    self->elastic.series = &self->series;
    self->elastic.window = options->window;
    return KS_OK;
}

static ks_status open_elastic(ks_steadying *self)
{
    const int first = self->reference.keys_only ? 0 : self->reference.frame;
    return self->elastic.series
               ? ks_elastic_open(&self->elastic, self->shape, self->reference_image, first)
               : KS_OK;
}

ks_status ks_steadying_start(ks_task *task)
{
    const ks_stabilize_options *options = task->options[0];
    ks_steadying *self = task->held;
    self->reference = ks_reference_parse(options->reference);
    self->first_unmatched = self->first_outside = -1;
    KS_TRY(ks_check_registrable(task->read[KS_STEADY_FRAMES]));
    KS_TRY(choose_elastic(task));
    KS_TRY(open_reference(task));
    if (options->smooth > 0 && (self->reference_image || self->reference.frame >= 0))
        return ks_fail(task->context, KS_ERROR_OPTION,
                       "smoothing keeps the view moving, so it takes no frame or image as the "
                       "reference");
    choose_view(task);
    if (!expected_frames(task)) {
        if (self->kind == KS_CANVAS_FIRST && self->reference.frame <= 0)
            return self->reference_image ? open_elastic(self) : KS_OK;
        return ks_fail(task->context, KS_ERROR_UNSUPPORTED,
                       "that %s needs the frames twice, but a pipe or a camera is read only once",
                       self->kind == KS_CANVAS_FIRST ? "reference" : "canvas");
    }
    KS_TRY(measure_ahead(task));
    if (ks_series_is_of_volumes(&self->series))
        KS_TRY(ks_series_add_depth(&self->series, self->reference_image, self->shape, options));
    for (int frame = 0; self->series.has_depth && frame < self->series.track.end; frame++)
        detect_pan(task, frame);
    if (self->reference.frame > 0)
        KS_TRY(move_onto_frame(task, self->reference.frame));
    KS_TRY(open_elastic(self));
    return self->kind == KS_CANVAS_FIRST ? KS_OK : fit_canvas(task);
}

/* A stream's crop cannot wait to see how much is needed. */
static ks_canvas_box first_canvas(const ks_task *task)
{
    const ks_steadying *self = task->held;
    const ks_stabilize_options *options = task->options[0];
    const double margin =
        options->canvas == KS_CANVAS_AUTO && options->smooth > 0 ? self->view.margin : 0;
    const double cut[2] = {floor(margin * self->shape.width + 0.5),
                           floor(margin * self->shape.height + 0.5)};
    return (ks_canvas_box){{cut[0], cut[1]},
                           {self->shape.width - 1 - cut[0], self->shape.height - 1 - cut[1]}};
}

static void watch_view(ks_task *task, int frame)
{
    ks_steadying *self = task->held;
    if (self->kind != KS_CANVAS_FIRST || self->view.deviation > 0 || self->first_outside >= 0 ||
        !has_left(task, frame))
        return;
    self->first_outside = frame;
    if (self->may_follow) {
        self->view = smooth_view(task, USUAL_SMOOTHING, MARGIN);
        self->view.still_until = frame;
    }
}

ks_status ks_steadying_reach(ks_task *task, int frame)
{
    ks_steadying *self = task->held;
    const ks_track *track = &self->series.track;
    const ks_view widest = self->may_follow ? smooth_view(task, USUAL_SMOOTHING, 0) : self->view;
    if (frame == track->end)
        KS_TRY(measure_next(self, frame - ks_view_reach(&widest)));
    if (frame < track->first || frame >= track->end)
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "frames must be stabilized in their order");
    if (self->kind == KS_CANVAS_FIRST)
        self->canvas = first_canvas(task);
    watch_view(task, frame);
    return KS_OK;
}
