/* The motion is measured once for each time, and moves every band and slice of that time. How it is
 * measured depends on the pair: ground/ is for georeferenced ones, and slices/ for stacks. */
#include "io/tags.h"
#include "ops/image/warp.h"
#include "ops/register/ground/resampling.h"
#include "ops/register/ground/survey.h"
#include "ops/register/limit.h"
#include "ops/register/slices/match.h"
#include "ops/register/slices/spacing.h"
#include "ops/register/slices/views.h"

#include <kasane/georeferencing.h>

enum {
    REFERENCE = KS_REGISTER_REFERENCE,
    MOVING = KS_REGISTER_MOVING,
};

typedef struct alignment {
    ks_resampling in_plane; /* first, for ks_graph_resampling() */
    ks_slicing in_depth;    /* it has no slices unless the stacks are matched as volumes */
} alignment;

/* Arrays of two are for the reference and the moving image. */
typedef struct views {
    ks_stack *masked[2], *measured[2], *projected[2];
    ks_stack *resliced, *planes; /* the moving volume at the reference's depths, and its metadata */
    ks_stack *corrected;         /* the moving image's true grid, if it is not resampled */
    int time;                    /* that was measured last */
} views;

/* The pages of a TIFF that does not say what they are count as times. */
static bool has_unnamed_pages(const ks_stack *stack)
{
    const ks_tags *tags = ks_stack_tags(stack);
    return tags && tags->pages > 1 && !tags->metadata.axes_declared && stack->shape.times > 1;
}

static ks_status open_views(ks_task *task, views *seen)
{
    for (int i = 0; i < 2; i++) {
        ks_stack *mask = task->read[KS_REGISTER_REFERENCE_MASK + i];
        if (mask && mask->shape.slices > 1)
            return ks_fail(
                task->context, KS_ERROR_ARGUMENT,
                "a mask is one plane for all slices, but this has %d; mark single voxels "
                "as missing in the volume itself",
                mask->shape.slices);
        if (mask)
            KS_TRY(ks_stack_masked(task->read[i], mask, NAN, &seen->masked[i]));
        ks_stack *source = mask ? seen->masked[i] : task->read[i];
        KS_TRY(ks_stack_measured(source, true, &seen->projected[i]));
        KS_TRY(ks_stack_measured(source, false, &seen->measured[i]));
    }
    const bool is_cut =
        ks_ground_applies(task, &(ks_plane_pair){.stacks = {seen->measured[0], seen->measured[1]}});
    for (int i = 0; i < 2 && !is_cut; i++)
        KS_TRY(ks_check_registrable(task->read[i]));
    const int times[] = {seen->projected[0]->shape.times, seen->projected[1]->shape.times};
    if (has_unnamed_pages(task->read[REFERENCE]) && has_unnamed_pages(task->read[MOVING]))
        ks_log(task->context, KS_LOG_WARNING,
               "the files' pages are taken as times, and matched one by one; for volumes, give the "
               "axes ZYX");
    if (times[0] > 1 && times[1] && times[0] != times[1])
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "the reference has %d frames, but must have one or the moving image's %d",
                       times[0], times[1]);
    return KS_OK;
}

static ks_status seek_time(views *seen, int time, ks_plane_pair *means, ks_volume volumes[2])
{
    for (int i = 0; i < 2; i++) {
        ks_stack *stack = means->stacks[i] = seen->projected[i];
        means->planes[i] = stack->shape.times == 1 ? 0 : time;
        volumes[i] = (ks_volume){seen->measured[i], means->planes[i]};
        bool exists;
        KS_TRY(ks_stack_seek(stack, means->planes[i], &exists));
        if (!exists)
            return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                           "the reference breaks off after %d frames", time);
    }
    seen->time = time;
    return KS_OK;
}

static void take_motion(ks_task *task, const ks_registration *motion)
{
    alignment *found = task->found;
    ks_report_motion(task, motion);
    found->in_plane.curved = false;
    ks_warp_matrix_of(motion, found->in_plane.matrix);
    found->in_depth.first = motion->dz;
    if (found->in_depth.slices)
        ks_report_depth(task->inputs, task->figures);
}

static ks_status measure(ks_task *task, int time)
{
    views *seen = task->held;
    const ks_slicing *depth = &((alignment *)task->found)->in_depth;
    const ks_register_options *options = task->options[0];
    ks_plane_pair means;
    ks_volume volumes[2];
    KS_TRY(seek_time(seen, time, &means, volumes));
    const bool is_on_ground = !depth->slices && ks_ground_applies(task, &means);
    task->rebuild |= is_on_ground || task->crops;
    task->crops = is_on_ground;
    if (is_on_ground)
        return ks_ground_survey(task, &means, &seen->corrected);

    ks_registration motion;
    double slice = NAN;
    if (depth->slices)
        KS_TRY(ks_match_volumes(volumes, depth->step, options, &motion));
    else if ((seen->measured[0]->shape.slices > 1) != (seen->measured[1]->shape.slices > 1))
        KS_TRY(ks_match_section(volumes, options, &motion, &slice));
    else
        KS_TRY(ks_register_whole(ks_register, &means, options, &motion));
    take_motion(task, &motion);
    ((ks_register_report *)task->figures)->best_slice = slice;
    return KS_OK;
}

/* The first time decides whether there is a shift in z to be had, and with that which slices the
 * output has. */
static ks_status try_as_volumes(ks_task *task)
{
    views *seen = task->held;
    const ks_register_options *options = task->options[0];
    ks_plane_pair means;
    ks_volume volumes[2];
    KS_TRY(seek_time(seen, 0, &means, volumes));
    if (ks_ground_applies(task, &means))
        return measure(task, 0);

    const ks_slicing depth = {task->inputs[REFERENCE]->shape.slices, ks_z_scale(task->inputs)};
    ks_registration in_depth;
    ks_registration flat = {0};
    KS_TRY(ks_match_volumes(volumes, depth.step, options, &in_depth));
    if (!in_depth.ok)
        KS_TRY(ks_register_whole(ks_register, &means, options, &flat));
    if (flat.ok) {
        ks_log(task->context, KS_LOG_WARNING,
               "no shift in z fits the volumes, so only the means of their slices are matched");
        take_motion(task, &flat);
        return KS_OK;
    }
    ((alignment *)task->found)->in_depth = depth;
    take_motion(task, &in_depth);
    return ks_make_aligned_planes(task->inputs, &seen->planes);
}

static ks_status start(ks_task *task)
{
    views *seen = task->held = ks_alloc_zeroed(task->context, 1, sizeof *seen);
    if (!seen)
        return KS_ERROR_MEMORY;
    seen->time = -1;
    if (task->read[REFERENCE]) { /* a task that adopts a survey needs none */
        KS_TRY(open_views(task, seen));
        if (ks_min(task->read[REFERENCE]->shape.slices, task->read[MOVING]->shape.slices) >=
            KS_VOLUME_LEAST_SLICES)
            KS_TRY(try_as_volumes(task));
    }
    const ks_slicing *depth = &((alignment *)task->found)->in_depth;
    if (!depth->slices)
        return KS_OK;
    KS_TRY(ks_stack_resliced(task->read[MOVING], depth, task->options[1], &seen->resliced));
    task->read[MOVING] = seen->resliced;
    return KS_OK;
}

static ks_status survey(ks_task *task)
{
    const views *seen = task->held;
    const ks_stack *moving = task->read[MOVING];
    const int time = task->parts[MOVING].plane / moving->shape.slices;
    if (time != seen->time)
        KS_TRY(measure(task, time));
    ks_result *aligned = &task->results[0];
    aligned->withheld = !task->ok;
    if (seen->resliced) {
        aligned->lineage.planes = seen->planes;
        const ks_slicing *depth = &((const alignment *)task->found)->in_depth;
        const int slice = task->parts[MOVING].plane % moving->shape.slices;
        ks_task_mixes_slices(task, time, depth->step * slice + depth->first);
    }
    task->copies = seen->corrected != NULL;
    if (task->copies) {
        aligned->masked = moving->shape.masked;
        aligned->lineage.grid = seen->corrected;
        aligned->lineage.has_gaps = false;
        aligned->lineage.copied = ks_stack_root(moving)->frames != NULL;
    } else {
        task->width = seen->projected[REFERENCE]->shape.width;
        task->height = seen->projected[REFERENCE]->shape.height;
        aligned->lineage.grid = task->inputs[REFERENCE];
    }
    return KS_OK;
}

static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    return task->copies ? KS_OK : ks_resampling_footprint(task, tile);
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    results[0] = ks_graph_resampling(graph, task, inputs[MOVING], task->options[1]);
}

static void end(ks_task *task)
{
    views *seen = task->held;
    if (!seen)
        return;
    ks_stack *const stacks[] = {seen->corrected,    seen->planes,       seen->resliced,
                                seen->projected[0], seen->projected[1], seen->measured[0],
                                seen->measured[1],  seen->masked[0],    seen->masked[1]};
    for (int i = 0; i < KS_COUNT(stacks); i++)
        ks_stack_close(stacks[i], KS_OK);
    ks_free(seen);
}

const ks_operation ks_register_operation = {
    .name = "register",
    .summary = "Measure the motion between two images or volumes, and undo it",
    .details = "Reports where the reference's content went: its point p lies in the moving image "
               "at c + scale R(angle) (p - c) + (dx, dy), with c the reference's centre, x to the "
               "right and y down. -o writes the moving image resampled onto the reference. Without "
               "a reliable match the best guess is printed, nothing is written, and the exit "
               "status is 3. GeoTIFFs are matched where they say that they overlap, and map_dx and "
               "map_dy are how far the moving file misplaces the ground. Stacks with slices are "
               "matched as volumes, and dz is the shift in slices.",
    .activity = "registering",
    .inputs = {{"reference", "the image that stays", KS_INPUT_SURVEYED},
               {"moving", "the image that is moved onto it", KS_INPUT_BANDS},
               {"reference-mask", "an image that is 0 where the reference is to be ignored",
                KS_INPUT_SURVEYED, .optional = true},
               {"moving-mask", "an image that is 0 where the moving image is to be ignored",
                KS_INPUT_SURVEYED, .optional = true}},
    .outputs = {{"aligned", "the moving image on the reference's grid", KS_OUTPUT_RESAMPLED,
                 .optional = true}},
    .options = {&ks_register_option_table, &ks_warp_option_table, &ks_georeferencing_option_table},
    .figures = KS_FIGURE_TABLE(ks_register_report, ks_register_figures),
    .found_size = sizeof(alignment),
    .tiled = true,
    .wraps_inputs = true,
    .uses_position = true,
    .start = start,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
    .end = end,
};
