/* The motion is measured once for each time, on the mean of its slices, and moves every band and
 * slice of that time. */
#include "ops/image/warp.h"

#include <kasane/register.h>

#include <math.h>

#define FIGURE(name, type) #name, type, offsetof(ks_registration, name)

static const ks_figure rows[] = {
    {FIGURE(dx, KS_FIGURE_REAL), "shift right", " px", 3},
    {FIGURE(dy, KS_FIGURE_REAL), "shift down", " px", 3},
    {FIGURE(angle, KS_FIGURE_REAL), "angle", "°", 3},
    {FIGURE(scale, KS_FIGURE_REAL), "scale", "", 5},
    {FIGURE(matrix, KS_FIGURE_MATRIX), .rows = 2, .columns = 3},
    {FIGURE(uncertainty, KS_FIGURE_REAL)},
    {FIGURE(correlation, KS_FIGURE_REAL)},
    {FIGURE(confidence, KS_FIGURE_REAL), "confidence", "", 2},
    {FIGURE(ok, KS_FIGURE_FLAG)},
    {FIGURE(residual, KS_FIGURE_REAL)},
};

/* For the reference and the moving image. */
typedef struct views {
    ks_stack *masked[2], *measured[2];
    int time; /* that was measured last */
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
    const int times[] = {seen->measured[0]->shape.times, seen->measured[1]->shape.times};
    if (times[0] > 1 && times[1] && times[0] != times[1])
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "the reference has %d frames, but must have one or the moving image's %d",
                       times[0], times[1]);
    return KS_OK;
}

static ks_status borrow_time(ks_stack *stack, int time, ks_image *image)
{
    bool exists;
    KS_TRY(ks_stack_seek(stack, time, &exists));
    if (!exists)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                       "the reference breaks off after %d frames", time);
    return ks_stack_borrow(stack, ks_stack_group(stack, time, 0), image);
}

static ks_status measure(ks_task *task, int time)
{
    views *seen = task->held;
    ks_registration *motion = task->figures;
    ks_image reference;
    ks_image moving;
    KS_TRY(
        borrow_time(seen->measured[0], seen->measured[0]->shape.times == 1 ? 0 : time, &reference));
    KS_TRY(borrow_time(seen->measured[1], time, &moving));
    KS_TRY(ks_register(task->context, &reference, &moving, task->options[0], motion));
    seen->time = time;
    task->ok = motion->ok = task->ok && motion->ok;
    ks_warp_matrix_of(motion, task->found);
    return KS_OK;
}

static ks_status survey(ks_task *task)
{
    const views *seen = task->held;
    const int time =
        task->parts[KS_REGISTER_MOVING].plane / task->read[KS_REGISTER_MOVING]->shape.slices;
    if (time != seen->time)
        KS_TRY(measure(task, time));
    task->width = seen->measured[0]->shape.width;
    task->height = seen->measured[0]->shape.height;
    task->results[0].lineage.grid = task->inputs[KS_REGISTER_REFERENCE];
    task->results[0].withheld = !task->ok;
    return KS_OK;
}

static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    ks_warp_footprint(task, task->found, KS_REGISTER_MOVING, tile);
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    results[0] = ks_graph_follow_matrix(graph, task, task->found, inputs[KS_REGISTER_MOVING],
                                        task->options[1]);
}

static void end(ks_task *task)
{
    views *seen = task->held;
    for (int i = 0; seen && i < 2; i++) {
        ks_stack_close(seen->measured[i], KS_OK);
        ks_stack_close(seen->masked[i], KS_OK);
    }
    ks_free(seen);
}

const ks_operation ks_register_operation = {
    .name = "register",
    .summary = "Measure the shift, rotation and scale between two images",
    .details = "Reports where the reference's content went: its point p lies in the moving image "
               "at c + scale R(angle) (p - c) + (dx, dy), with c the reference's centre, x to the "
               "right and y down. -o writes the moving image resampled onto the reference. Without "
               "a reliable match the best guess is printed, nothing is written, and the exit "
               "status is 3.",
    .activity = "registering",
    .inputs = {{"reference", "the image that stays", KS_INPUT_SURVEYED},
               {"moving", "the image that is moved onto it", KS_INPUT_BANDS},
               {"reference-mask", "an image that is 0 where the reference is to be ignored",
                KS_INPUT_SURVEYED, .optional = true},
               {"moving-mask", "the same for the moving image", KS_INPUT_SURVEYED,
                .optional = true}},
    .outputs = {{"aligned", "the moving image on the reference's grid", KS_OUTPUT_RESAMPLED,
                 .optional = true}},
    .options = {&ks_register_option_table, &ks_warp_option_table},
    .figures = KS_FIGURE_TABLE(ks_registration, rows),
    .found_size = sizeof(float[9]),
    .tiled = true,
    .uses_position = true,
    .start = start,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
    .end = end,
};
