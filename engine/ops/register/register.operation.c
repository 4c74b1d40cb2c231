/* The motion is measured once for each time, on the mean of its slices, and moves every band and
 * slice of that time. */
#include "ops/register/ground/resampling.h"
#include "ops/register/ground/survey.h"
#include "ops/register/limit.h"
#include "ops/register/report.h"

#include <kasane/georeferencing.h>

/* For the reference and the moving image. */
typedef struct views {
    ks_stack *masked[2], *measured[2];
    ks_stack *corrected; /* the moving image's true grid, if it is not resampled */
    int time;            /* that was measured last */
} views;

static ks_status start(ks_task *task)
{
    views *seen = task->held = ks_alloc_zeroed(task->context, 1, sizeof *seen);
    if (!seen)
        return KS_ERROR_MEMORY;
    seen->time = -1;
    for (int i = 0; i < 2; i++) {
        ks_stack *mask = task->read[KS_REGISTER_REFERENCE_MASK + i];
        if (mask)
            KS_TRY(ks_stack_masked(task->read[i], mask, NAN, &seen->masked[i]));
        KS_TRY(ks_stack_measured(mask ? seen->masked[i] : task->read[i], true, &seen->measured[i]));
    }
    const bool is_cut =
        ks_ground_applies(task, &(ks_plane_pair){.stacks = {seen->measured[0], seen->measured[1]}});
    for (int i = 0; i < 2 && !is_cut; i++)
        KS_TRY(ks_check_registrable(task->read[i]));
    const int times[] = {seen->measured[0]->shape.times, seen->measured[1]->shape.times};
    if (times[0] > 1 && times[1] && times[0] != times[1])
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "the reference has %d frames, but must have one or the moving image's %d",
                       times[0], times[1]);
    return KS_OK;
}

static ks_status seek_time(const views *seen, int time, ks_plane_pair *pair)
{
    for (int i = 0; i < 2; i++) {
        ks_stack *stack = pair->stacks[i] = seen->measured[i];
        pair->planes[i] = stack->shape.times == 1 ? 0 : time;
        bool exists;
        KS_TRY(ks_stack_seek(stack, pair->planes[i], &exists));
        if (!exists)
            return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                           "the reference breaks off after %d frames", time);
    }
    return KS_OK;
}

static ks_status measure(ks_task *task, int time)
{
    views *seen = task->held;
    ks_resampling *found = task->found;
    ks_plane_pair pair;
    KS_TRY(seek_time(seen, time, &pair));
    seen->time = time;
    const bool is_on_ground = ks_ground_applies(task, &pair);
    task->rebuild |= is_on_ground || task->crops;
    task->crops = is_on_ground;
    if (is_on_ground)
        return ks_ground_survey(task, &pair, &seen->corrected);

    ks_registration motion;
    KS_TRY(ks_register_whole(&pair, task->options[0], &motion));
    ks_report_motion(task, &motion);
    found->curved = false;
    ks_warp_matrix_of(&motion, found->matrix);
    return KS_OK;
}

static ks_status survey(ks_task *task)
{
    const views *seen = task->held;
    const ks_stack *moving = task->read[KS_REGISTER_MOVING];
    const int time = task->parts[KS_REGISTER_MOVING].plane / moving->shape.slices;
    if (time != seen->time)
        KS_TRY(measure(task, time));
    ks_result *aligned = &task->results[0];
    aligned->withheld = !task->ok;
    task->copies = seen->corrected != NULL;
    if (task->copies) {
        aligned->masked = moving->shape.masked;
        aligned->lineage.grid = seen->corrected;
        aligned->lineage.has_gaps = false;
        aligned->lineage.copied = ks_stack_root(moving)->frames != NULL;
    } else {
        task->width = seen->measured[0]->shape.width;
        task->height = seen->measured[0]->shape.height;
        aligned->lineage.grid = task->inputs[KS_REGISTER_REFERENCE];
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
    results[0] = ks_graph_resampling(graph, task, inputs[KS_REGISTER_MOVING], task->options[1]);
}

static void end(ks_task *task)
{
    views *seen = task->held;
    for (int i = 0; seen && i < 2; i++) {
        ks_stack_close(seen->measured[i], KS_OK);
        ks_stack_close(seen->masked[i], KS_OK);
    }
    if (seen)
        ks_stack_close(seen->corrected, KS_OK);
    ks_free(seen);
}

const ks_operation ks_register_operation = {
    .name = "register",
    .summary = "Measure the shift, rotation and scale between two images",
    .details = "Reports where the reference's content went: its point p lies in the moving image "
               "at c + scale R(angle) (p - c) + (dx, dy), with c the reference's centre, x to the "
               "right and y down. -o writes the moving image resampled onto the reference. Without "
               "a reliable match the best guess is printed, nothing is written, and the exit "
               "status is 3. GeoTIFFs are matched where they say that they overlap, and map_dx and "
               "map_dy are how far the moving file misplaces the ground.",
    .activity = "registering",
    .inputs = {{"reference", "the image that stays", KS_INPUT_SURVEYED},
               {"moving", "the image that is moved onto it", KS_INPUT_BANDS},
               {"reference-mask", "an image that is 0 where the reference is to be ignored",
                KS_INPUT_SURVEYED, .optional = true},
               {"moving-mask", "the same for the moving image", KS_INPUT_SURVEYED,
                .optional = true}},
    .outputs = {{"aligned", "the moving image on the reference's grid", KS_OUTPUT_RESAMPLED,
                 .optional = true}},
    .options = {&ks_register_option_table, &ks_warp_option_table, &ks_georeferencing_option_table},
    .figures = KS_FIGURE_TABLE(ks_register_report, ks_register_figures),
    .found_size = sizeof(ks_resampling),
    .tiled = true,
    .uses_position = true,
    .start = start,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
    .end = end,
};
