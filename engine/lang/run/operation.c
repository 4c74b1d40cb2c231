/* A program as an operation, so that the one runner takes it over stacks, streams and tiles. */
#include "lang/run/operation.h"

#include <string.h>

_Static_assert(KS_PROGRAM_MAX_PORTS <= KS_MAX_OPERANDS, "an operation holds a program's ports");

void ks_program_declare_input(ks_task *task, int port, ks_array_type type)
{
    ir_findings *found = task->found;
    found->is_array[port] = true;
    found->arrays[port] = type;
}

ks_array_type ks_program_output_type(const ks_task *task, int port)
{
    return ((const ir_findings *)task->found)->probe.outputs[port];
}

/* Of the selected plane and group. */
static ks_array_type input_type(const ks_task *task, int port)
{
    const ir_findings *found = task->found;
    if (found->is_array[port])
        return found->arrays[port];
    ks_array_type type = ks_array_type_of(task->shapes[port]);
    type.bands = ks_bands_in_rows(task, port);
    return type;
}

/* Tiles are cut from images, or from arrays that lie in an image row for row. */
static ks_array_type resized(ks_array_type type, ks_shape image)
{
    type.size[0] = image.height;
    type.size[1] = image.width;
    return type;
}

static ks_status update_probe(ks_task *task)
{
    ks_program *program = ks_task_program(task);
    ir_findings *found = task->found;
    ir_probe fresh = {0};
    for (int i = 0; i < program->info.input_count; i++)
        fresh.inputs[i] = input_type(task, i);
    const bool is_edited = found->edition != program->edition;
    if (!is_edited && memcmp(fresh.inputs, found->probe.inputs, sizeof fresh.inputs) == 0)
        return KS_OK;
    KS_TRY(ks_program_probe(program, ks_bands_plane(task, task->leading), &fresh));
    for (int i = 0; i < program->info.input_count; i++)
        task->rebuild |= found->is_array[i] && memcmp(&fresh.inputs[i], &found->probe.inputs[i],
                                                      sizeof *fresh.inputs) != 0;
    task->rebuild |= is_edited;
    found->probe = fresh;
    found->edition = program->edition;
    return KS_OK;
}

/* The leading input if it has that size, else the first that has, or -1. */
static int find_alike(const ks_task *task, ks_shape made)
{
    int alike = -1;
    for (int i = 0; i < ks_task_program(task)->info.input_count; i++)
        if (ks_shape_same_size(ks_bands_plane(task, i), made) && (alike < 0 || i == task->leading))
            alike = i;
    return alike;
}

/* A result of an input's size is taken to lie on its grid, and one of its type as well to have its
 * colours. Nothing says that a program keeps the units. */
static void describe_result(ks_task *task, int port)
{
    ks_result *result = &task->results[port];
    const ks_shape made = ks_array_shape(ks_program_output_type(task, port));
    const int alike = find_alike(task, made);
    if (alike >= 0)
        result->lineage.grid = task->inputs[alike];
    if (alike >= 0 && ks_shape_equal(task->shapes[alike], made))
        result->lineage.colours = task->inputs[alike];
    for (int i = 0; i < ks_task_program(task)->info.input_count; i++)
        result->masked |= task->read[i]->shape.masked && ks_missing_marks(task, i, port);
}

static ks_status survey(ks_task *task)
{
    const ks_program_info *info = &ks_task_program(task)->info;
    const ir_probe *probe = &((ir_findings *)task->found)->probe;
    KS_TRY(update_probe(task));
    task->height = ks_bands_plane(task, task->leading).height;
    for (int i = 0; i < info->output_count; i++)
        describe_result(task, i);
    const int margin = ks_missing_margin(task);
    task->alignment = probe->is_local && margin != KS_ANY_STEPS;
    for (int axis = 0; task->alignment && axis < 2; axis++)
        task->halo[axis] = probe->reach[axis] + margin;
    task->why_whole = probe->is_local ? "its result cannot mark missing pixels" : probe->obstacle;
    task->remembers = probe->remembers;
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    ks_program *program = ks_task_program(task);
    ir_probe *probe = &((ir_findings *)task->found)->probe;
    const bool is_cut = task->is_surveyed && task->alignment;
    ks_graph_array given[KS_PROGRAM_MAX_PORTS] = {0};
    ks_graph_array made[KS_PROGRAM_MAX_PORTS];
    for (int i = 0; i < program->info.input_count; i++) {
        given[i] = (ks_graph_array){input_type(task, i), inputs[i]};
        if (is_cut && !ks_shape_same_size(inputs[i].shape, task->shapes[i]))
            given[i].type = resized(given[i].type, inputs[i].shape);
    }
    if (is_cut && ks_shape_pixels(inputs[task->leading].shape) * KS_MAX_CHANNELS > INT_MAX) {
        ks_graph_fail(graph, KS_ERROR_LIMIT, "the image is too large for a program to take whole");
        return;
    }
    ks_graph_program_arrays(graph, program, given, made);
    if (ks_graph_status(graph) != KS_OK)
        return;
    program->instances->is_tile = is_cut;
    for (int i = 0; i < program->info.output_count; i++) {
        results[i] = made[i].resource;
        probe->outputs[i] =
            is_cut ? resized(made[i].type, ks_bands_plane(task, task->leading)) : made[i].type;
    }
    ks_missing_mark(task, graph, inputs, results);
}

static void retire(ks_task *task, ks_graph *graph)
{
    ks_program_release(ks_task_program(task), graph);
}

static void end(ks_task *task)
{
    ir_views *views = task->held;
    for (int i = 0; views && i < KS_MAX_OPERANDS; i++) {
        ks_stack_close(views->banded[i], KS_OK);
        ks_stack_close(views->filled[i], KS_OK);
    }
    ks_free(views);
    task->held = NULL;
}

static ks_status start(ks_task *task)
{
    end(task);
    ir_views *views = task->held = ks_alloc_zeroed(task->context, 1, sizeof *views);
    if (!views)
        return KS_ERROR_MEMORY;
    KS_TRY(ks_missing_start(task, views->filled));
    return ks_bands_start(task, views->banded);
}

const ks_operation *ks_program_operation(ks_program *program)
{
    const ks_program_info *info = &program->info;
    ks_operation *operation = &program->operation;
    *operation = (ks_operation){
        .name = info->name,
        .activity = "running",
        .options = {&ks_run_option_table},
        .found_size = sizeof(ir_findings),
        .definition = program,
        .tiled = true,
        .wraps_inputs = true,
        .start = start,
        .survey = survey,
        .footprint = info->names_bands ? ks_bands_footprint : NULL,
        .recipe = recipe,
        .retire = retire,
        .end = end,
    };
    for (int i = 0; i < info->input_count; i++)
        operation->inputs[i] = (ks_input_port){info->inputs[i], .may_be_still = true};
    for (int i = 0; i < info->output_count; i++)
        operation->outputs[i] =
            (ks_output_port){info->outputs[i], .kind = KS_OUTPUT_OTHER, .optional = i > 0};
    return operation;
}
