/* Gives each frame of a stack its row of a table of motions. */
#include "ops/image/motions.h"

#include "io/tags.h"
#include "ops/register/slices/spacing.h"

#include <kasane/volume.h>

#include <float.h>
#include <math.h>
#include <string.h>

/* What has a row to itself. */
typedef enum frame_kind {
    ALL, /* there is only one */
    TIME,
    PLANE,
    PAGE, /* one band of one plane */
} frame_kind;

typedef struct motion_state {
    ks_image motions;
    frame_kind kind;
    int width, height; /* of the reference, or else of the first frame; 0 until that is seen */
    ks_stack *shifted, *planes;
} motion_state;

static const ks_motion *motion_at(const motion_state *state, int frame)
{
    return ks_image_row(&state->motions, frame);
}

static ks_status borrow_motions(ks_task *task, motion_state *state)
{
    ks_stack *table = task->read[KS_WARP_MOTIONS];
    KS_TRY(ks_stack_seek(table, 0, &(bool){false}));
    KS_TRY(ks_stack_borrow(table, ks_stack_group(table, 0, 0), &state->motions));
    const ks_shape shape = state->motions.shape;
    if (!ks_shape_equal(shape, (ks_shape){KS_MOTION_VALUES, shape.height, 1, KS_F64}))
        return ks_fail(task->context, KS_ERROR_ARGUMENT, "motions are rows of %d float64, not %s",
                       KS_MOTION_VALUES, ks_shape_describe(shape).text);
    for (int frame = 0; frame < shape.height; frame++) {
        const ks_motion *motion = motion_at(state, frame);
        bool is_finite = !isinf(motion->dz) && isfinite(motion->z_scale);
        for (int i = 0; i < 9; i++)
            is_finite &= fabs(motion->matrix[i]) <= FLT_MAX;
        if (!is_finite)
            return ks_fail(task->context, KS_ERROR_ARGUMENT, "the motion of frame %d is not finite",
                           frame);
    }
    return KS_OK;
}

/* A series may be stored as times, as slices or as pages, and the number of rows says which. */
static ks_status find_frames(const ks_task *task, motion_state *state)
{
    const ks_stack *source = task->read[KS_WARP_SOURCE];
    const ks_stack_shape shape = source->shape;
    const int rows = state->motions.shape.height;
    const int planes = ks_stack_planes(source);
    const bool has_pages =
        shape.bands > 1 && shape.planar && !ks_stack_is_colour(shape) && !ks_stack_has_alpha(shape);
    if (rows == 1)
        state->kind = ALL;
    else if (rows == shape.times || shape.times == 0)
        state->kind = TIME;
    else if (rows == planes)
        state->kind = PLANE;
    else if (has_pages && rows == planes * shape.bands)
        state->kind = PAGE;
    else
        return ks_fail(task->context, KS_ERROR_ARGUMENT, "the track has %d frames, but %s has %d",
                       rows, source->path ? source->path : "the stack",
                       shape.times > 1            ? shape.times
                       : planes > 1 || !has_pages ? planes
                                                  : shape.bands);
    return KS_OK;
}

/* Of the result, or 0 if they stay as they are. */
static int count_slices(const ks_task *task, const motion_state *state)
{
    const ks_size_options *size = task->options[1];
    const ks_stack *like = task->read[KS_WARP_LIKE];
    const int own = task->read[KS_WARP_SOURCE]->shape.slices;
    bool has_depth = false;
    bool moves = false;
    for (int frame = 0; frame < state->motions.shape.height; frame++) {
        const ks_motion *motion = motion_at(state, frame);
        has_depth |= !isnan(motion->dz);
        moves |= fabs(motion->dz) > 0 || motion->z_scale != 1;
    }
    if (!has_depth || own < 2 || state->kind > TIME)
        return 0;
    const int slices = size->slices != KS_AUTO          ? size->slices
                       : like && like->shape.slices > 1 ? like->shape.slices
                                                        : own;
    return moves || slices != own ? slices : 0;
}

/* The source's axes, at the depths that the result's slices have. */
static ks_status describe_planes(const ks_task *task, motion_state *state)
{
    ks_stack *source = task->read[KS_WARP_SOURCE];
    ks_stack *like = task->read[KS_WARP_LIKE];
    const bool like_says = like && ks_stack_metadata(like)->rulers[KS_AXIS_Z].spacing > 0;
    KS_TRY(
        ks_make_aligned_planes((ks_stack *[]){like_says ? like : source, source}, &state->planes));
    if (!like_says && state->planes->tags)
        state->planes->tags->metadata.rulers[KS_AXIS_Z].spacing *=
            fabs(motion_at(state, 0)->z_scale);
    return KS_OK;
}

/* A task that adopts a survey has no motions, only the findings. */
ks_status ks_start_motions(ks_task *task)
{
    ks_warp_findings *found = task->found;
    if (!task->read[KS_WARP_MOTIONS] && !found->slices)
        return KS_OK;
    motion_state *state = task->held = ks_alloc_zeroed(task->context, 1, sizeof *state);
    if (!state)
        return KS_ERROR_MEMORY;
    if (task->read[KS_WARP_MOTIONS]) {
        KS_TRY(borrow_motions(task, state));
        KS_TRY(find_frames(task, state));
        found->slices = count_slices(task, state);
        if (!found->slices)
            return KS_OK;
        KS_TRY(describe_planes(task, state));
    }
    KS_TRY(ks_stack_shifted(task->read[KS_WARP_SOURCE], found->slices, &found->dz, task->options[0],
                            &state->shifted));
    task->read[KS_WARP_SOURCE] = state->shifted;
    return KS_OK;
}

static int selected_frame(const ks_task *task, const motion_state *state)
{
    const ks_part part = task->parts[KS_WARP_SOURCE];
    const ks_stack_shape shape = task->read[KS_WARP_SOURCE]->shape;
    if (state->kind == PAGE)
        return part.plane * shape.bands + part.band;
    return state->kind == PLANE ? part.plane : state->kind == TIME ? part.plane / shape.slices : 0;
}

static void follow_in_z(ks_task *task, const motion_state *state, const ks_motion *motion)
{
    ks_warp_findings *found = task->found;
    const int plane = task->parts[KS_WARP_SOURCE].plane;
    const int slice = plane % found->slices;
    found->dz = (isnan(motion->dz) ? 0 : motion->dz) + (motion->z_scale - 1) * slice;
    ks_task_mixes_slices(task, plane / found->slices, slice + found->dz);
    task->results[0].lineage.planes = state->planes;
}

ks_status ks_follow_motions(ks_task *task, float matrix[9])
{
    motion_state *state = task->held;
    const int frame = selected_frame(task, state);
    if (frame >= state->motions.shape.height)
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "the track ends after %d frames, but the video goes on", frame);
    if (!state->width || state->kind == ALL) {
        state->width = task->width;
        state->height = task->height;
    }
    task->width = state->width;
    task->height = state->height;
    ks_motion motion = *motion_at(state, frame);
    double *m = motion.matrix;
    const double centre[] = {(state->width - 1) / 2.0, (state->height - 1) / 2.0};
    for (int axis = 0; motion.centred != 0 && axis < 2; axis++)
        m[3 * axis + 2] += centre[axis] - m[3 * axis] * centre[0] - m[3 * axis + 1] * centre[1];
    float first[9];
    memcpy(first, matrix, sizeof first);
    for (int i = 0; i < 9; i++) {
        const double *row = m + i / 3 * 3;
        matrix[i] =
            (float)(row[0] * first[i % 3] + row[1] * first[3 + i % 3] + row[2] * first[6 + i % 3]);
    }
    if (state->shifted)
        follow_in_z(task, state, &motion);
    return KS_OK;
}

ks_status ks_judge_motions(ks_task *task)
{
    const motion_state *state = task->held;
    const bool is_video =
        task->read[KS_WARP_MOTIONS] && task->inputs[KS_WARP_SOURCE]->shape.times == 0;
    if (is_video && task->frames < state->motions.shape.height)
        ks_log(task->context, KS_LOG_WARNING,
               "the track has %d frames, but the video ended after %d", state->motions.shape.height,
               task->frames);
    return KS_OK;
}

void ks_end_motions(ks_task *task)
{
    motion_state *state = task->held;
    if (!state)
        return;
    ks_stack_close(state->shifted, KS_OK);
    ks_stack_close(state->planes, KS_OK);
    ks_free(state);
}
