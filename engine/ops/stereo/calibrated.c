/* What the camera's options mean for the operation "stereo": the tables that rectify its frames,
 * the range that it searches, and the limits on its results. */
#include "ops/image/warp.h"
#include "ops/stereo/camera.h"
#include "ops/stereo/passes.h"

#include <kasane/stereo.h>

#define POOR_FIT 1.0 /* RMS pixels by which a calibration leaves the rows apart */

typedef struct calibrated {
    bool has_rig;
    ks_rig rig;
    bool may_widen; /* the user has not given the greatest disparity */
    ks_image maps[2];
    ks_stack *stacks[2];
} calibrated;

static bool names_files(const ks_camera_options *camera)
{
    return camera->calib || camera->right_calib;
}

/* The search starts at infinity, which is not at 0 where the principal points differ. But cameras
 * that converge strongly never see it, and Middlebury's files give a range of their own. */
static void take_range(const ks_rig *rig, ks_stereo_options *options)
{
    const double far = floor(-rig->camera.disparity_offset);
    const bool is_open = options->max_disparity == KS_AUTO;
    if (rig->disparities > 0 && is_open)
        options->max_disparity = rig->disparities - 1;
    if (rig->disparities > 0 || options->min_disparity != KS_AUTO ||
        (is_open && fabs(far) > rig->width / 4.0))
        return;
    options->min_disparity =
        (int)fmin(fmax(far, 1 - rig->width), is_open ? far : options->max_disparity);
}

/* `shapes` has each input's, with no channels for one that is absent. Tables of the user's leave
 * only the rectified cameras for the file to give. */
static ks_status read_rig(ks_task *task, const ks_shape shapes[], ks_rig *rig)
{
    ks_camera_options *camera = task->options[1];
    ks_camera_options asked = *camera;
    ks_shape frames[2];
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        const ks_shape map = shapes[KS_STEREO_LEFT_MAP + side];
        frames[side] =
            map.channels ? ks_shape_resized(shapes[side], map.width, map.height) : shapes[side];
        asked.rectify = map.channels ? KS_NO : asked.rectify;
    }
    KS_TRY(ks_rig_read(task->context, &asked, frames[KS_LEFT], frames[KS_RIGHT], rig));
    if (rig->resamples &&
        (shapes[KS_STEREO_LEFT_MAP].channels || shapes[KS_STEREO_RIGHT_MAP].channels))
        return ks_fail(task->context, KS_ERROR_OPTION,
                       "the rectified rows of %s do not line up, so it cannot go with your maps",
                       asked.calib);
    *camera = rig->camera;
    camera->calib = asked.calib;
    camera->right_calib = asked.right_calib;
    camera->calib_cameras = asked.calib_cameras;
    take_range(rig, task->options[0]);
    return KS_OK;
}

static ks_status prepare(ks_task *task, const ks_shape shapes[])
{
    ks_camera_options camera = *(const ks_camera_options *)task->options[1];
    calibrated *state = task->held = ks_alloc_zeroed(task->context, 1, sizeof *state);
    if (!state)
        return KS_ERROR_MEMORY;
    state->may_widen = ((const ks_stereo_options *)task->options[0])->max_disparity == KS_AUTO;
    if (!names_files(&camera))
        return ks_camera_resolve(task->context, shapes[KS_LEFT], &camera);
    KS_TRY(read_rig(task, shapes, &state->rig));
    state->has_rig = true;
    return KS_OK;
}

static bool needs_state(const ks_task *task)
{
    return !task->held && (names_files(task->options[1]) || ks_camera_has_limits(task->options[1]));
}

/* The tables take the place of the user's, so the survey and the tiles know only one kind. */
ks_status ks_calibrated_start(ks_task *task)
{
    if (!needs_state(task))
        return KS_OK;
    ks_shape shapes[KS_STEREO_RIGHT_MAP + 1] = {0};
    for (int port = 0; port < KS_COUNT(shapes); port++) {
        ks_stack *stack = task->inputs[port];
        if (!stack)
            continue;
        KS_TRY(ks_stack_seek(stack, 0, &(bool){false}));
        shapes[port] = ks_part_shape(stack, ks_stack_group(stack, 0, 0));
    }
    KS_TRY(prepare(task, shapes));
    calibrated *state = task->held;
    const ks_rig *rig = &state->rig;
    for (int side = KS_LEFT; rig->resamples && side <= KS_RIGHT; side++) {
        ks_image *map = &state->maps[side];
        KS_TRY(ks_image_create(task->context, (ks_shape){rig->width, rig->height, 2, KS_F32}, map));
        KS_TRY(ks_rig_map(task->context, rig, side, map));
        KS_TRY(ks_stack_of_image(task->context, map, "a map", &state->stacks[side]));
        task->read[KS_STEREO_LEFT_MAP + side] = state->stacks[side];
    }
    return KS_OK;
}

void ks_calibrated_end(ks_task *task)
{
    calibrated *state = task->held;
    for (int side = KS_LEFT; state && side <= KS_RIGHT; side++) {
        ks_stack_close(state->stacks[side], KS_OK);
        ks_image_destroy(&state->maps[side]);
    }
    ks_free(state);
}

static ks_status check_frames(const ks_task *task, const ks_rig *rig)
{
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        const ks_lens *lens = &rig->lenses[side];
        const ks_shape frame = task->shapes[side];
        if (!task->inputs[KS_STEREO_LEFT_MAP + side] &&
            (frame.width != lens->width || frame.height != lens->height))
            return ks_fail(task->context, KS_ERROR_ARGUMENT,
                           "a frame is %dx%d, but the calibration was fitted to %dx%d", frame.width,
                           frame.height, lens->width, lens->height);
    }
    return KS_OK;
}

/* The search never narrows to the limits, or a nearer thing would pass for what lies behind it. It
 * widens to min-depth, as far as the views overlap by half. */
ks_status ks_calibrated_survey(ks_task *task)
{
    const calibrated *state = task->held;
    const ks_camera_options *camera = task->options[1];
    ks_stereo_options *used = task->options[0];
    if (state && state->has_rig)
        KS_TRY(check_frames(task, &state->rig));
    if (!state || !state->may_widen || !(camera->min_depth > 0))
        return KS_OK;
    const double offset = ks_camera_offset(camera);
    const double nearest = camera->focal_length * camera->baseline / camera->min_depth - offset;
    const int most = ks_min(task->width / 2, used->min_disparity + KS_MAX_DISPARITIES - 1);
    used->max_disparity = (int)fmax(used->max_disparity, fmin(ceil(nearest) + 1, most));
    return KS_OK;
}

void ks_calibrated_images(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                          ks_resource images[2])
{
    if (needs_state(task))
        ks_graph_check(graph, prepare(task, task->shapes));
    const calibrated *state = task->held;
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        const ks_resource map = inputs[KS_STEREO_LEFT_MAP + side];
        if (map.id)
            images[side] =
                ks_graph_remap_part(graph, inputs[side], map, task->tile.sources[side], NULL);
        else if (state && state->has_rig && state->rig.resamples)
            images[side] = ks_graph_rectify(graph, inputs[side], &state->rig, side);
        else
            images[side] = inputs[side];
    }
}

static bool negates_confidence(const ks_task *task)
{
    return task->judged && task->is_surveyed && ks_camera_has_limits(task->options[1]);
}

void ks_calibrated_results(ks_task *task, ks_graph *graph, const ks_resource images[2],
                           ks_resource results[])
{
    const ks_resource disparity = results[KS_STEREO_DISPARITY];
    ks_camera_options camera = *(const ks_camera_options *)task->options[1];
    const float factors[] = {[KS_STEREO_DISPARITY] = NAN,
                             [KS_STEREO_CONFIDENCE] = negates_confidence(task) ? -1 : 0,
                             [KS_STEREO_VERTICAL] = NAN};
    if (ks_camera_has_limits(&camera) &&
        ks_graph_check(graph, ks_camera_resolve(task->context, disparity.shape, &camera)))
        for (int port = 0; port < KS_COUNT(factors); port++)
            if (results[port].id)
                results[port] =
                    ks_graph_limit_depth(graph, results[port], disparity, &camera, factors[port]);
    camera.min_depth = camera.max_depth = NAN;
    if (ks_task_wants(task, KS_STEREO_DEPTH))
        results[KS_STEREO_DEPTH] = ks_graph_depth(graph, results[KS_STEREO_DISPARITY], &camera);
    for (int side = KS_LEFT; side <= KS_RIGHT; side++)
        if (ks_task_wants(task, KS_STEREO_RECTIFIED + side))
            results[KS_STEREO_RECTIFIED + side] =
                ks_graph_convert(graph, images[side], images[side].shape.type);
}

double ks_calibrated_review(const ks_task *task, const ks_image *confidence)
{
    size_t count = 0;
    for (int y = 0; negates_confidence(task) && y < confidence->shape.height; y++) {
        float *row = ks_image_row(confidence, y);
        int in_row = 0;
#pragma omp simd reduction(+ : in_row)
        for (int x = 0; x < confidence->shape.width; x++) {
            in_row += -row[x] >= KS_CONFIDENT;
            row[x] = row[x] > 0 ? row[x] : 0;
        }
        count += in_row;
    }
    return (double)count;
}

ks_camera_options ks_calibrated_verdict(ks_task *task)
{
    const calibrated *state = task->held;
    const ks_camera_options *camera = task->options[1];
    const ks_stereo_options *used = task->options[0];
    if (!state || !state->has_rig || !state->rig.resamples)
        return *camera;
    const double slopes =
        hypot(used->vertical_tilt * task->width, used->vertical_stretch * task->height);
    const double apart = hypot(used->vertical_offset, slopes / sqrt(12));
    task->ok &= used->max_disparity + camera->disparity_offset > 0; /* else all lies behind */
    if (!task->ok)
        ks_log(task->context, KS_LOG_WARNING,
               "%s does not seem to fit these frames: are they swapped, from another rig, or "
               "rectified already?",
               camera->calib);
    else if (apart > POOR_FIT)
        ks_log(task->context, KS_LOG_WARNING,
               "%s leaves the rows %.1f pixels apart. That was corrected, but the depths may be "
               "off: calibrate the rig again",
               camera->calib, apart);
    return *camera;
}
