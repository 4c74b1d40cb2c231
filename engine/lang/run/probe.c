/* Lowers a program without compiling it, to learn the types of its outputs and whether it can run
 * on tiles. */
#include "core/text.h"
#include "lang/ir/reach.h"
#include "lang/run/operation.h"

typedef struct probing {
    ir_instance *instance;
    ir_probe *probe;
    ks_graph_array given[KS_PROGRAM_MAX_PORTS];
    ir_lowering lowering;
    bool is_lowered;
} probing;

static void lower(void *argument)
{
    probing *job = argument;
    ir_instance *instance = job->instance;
    job->lowering = (ir_lowering){&instance->unit, .given = job->given, .graph = instance->graph,
                                  .add_pass = ks_module_add_pass, .user = instance};
    ks_program_lower(instance->program, &job->lowering);
    job->is_lowered = true;
    job->probe->remembers = job->lowering.remembers;
    for (int i = 0; i < job->lowering.outputs.count; i++) {
        const ir_stage *output = job->lowering.outputs.items[i];
        job->probe->outputs[i] = output->buffer->array.type;
    }
}

static void find_reach(void *argument)
{
    probing *job = argument;
    job->instance->unit.takes_any_size = true;
    lower(job);
    ks_ir_reach(&job->instance->unit, &job->lowering.outputs, job->probe->reach);
}

static void describe_obstacle(const probing *job)
{
    const ks_diagnostic *error = &job->instance->program->source.diagnostic;
    const char *borrowed = job->lowering.borrowed;
    ks_format(job->probe->obstacle, sizeof job->probe->obstacle, "line %d %s%s", error->line,
              job->is_lowered ? error->message
              : borrowed      ? "uses "
                              : "needs the image's size",
              borrowed ? borrowed : "");
}

/* The size is left open, since a size that is known folds into constants that do not show where
 * they came from. The array language takes an image of one row or column for a vector. */
static bool leave_size_open(probing *job, int count, ks_shape image)
{
    bool is_image = image.width > 1 && image.height > 1;
    for (int i = 0; i < count; i++) {
        ks_array_type *type = &job->given[i].type;
        *type = job->probe->inputs[i];
        ks_shape plane = ks_array_shape(*type);
        plane.height /= ks_max(type->bands, 1);
        if (ks_shape_same_size(plane, image)) {
            is_image &= ks_array_axes(*type) == 2;
            type->size[0] = type->size[1] = 0;
        }
    }
    return is_image;
}

static ks_status probe_for_tiles(ks_program *program, ks_shape image, ir_probe *probe)
{
    probing job = {.probe = probe};
    if (!leave_size_open(&job, program->info.input_count, image)) {
        ks_format(probe->obstacle, sizeof probe->obstacle, "the program's input is no image");
        return KS_OK;
    }
    if (!(job.instance = ks_instance_create(program, NULL)))
        return KS_ERROR_MEMORY;
    const ks_status status = ks_unit_attempt(&job.instance->unit, find_reach, &job);
    probe->is_local = status == KS_OK;
    if (status == KS_ERROR_FORMAT)
        describe_obstacle(&job);
    program->source.diagnostic.line = 0;
    ks_program_discard(program, job.instance);
    for (int i = 0; probe->is_local && i < program->info.output_count; i++) {
        probe->outputs[i].size[0] = image.height;
        probe->outputs[i].size[1] = image.width;
    }
    for (int axis = 0; program->language == &ks_array_language && axis < 2; axis++)
        probe->reach[axis] = ks_max(probe->reach[axis], 1); /* so that no tile is a vector */
    return status == KS_ERROR_FORMAT ? KS_OK : status;
}

/* The graph is never planned, so its inputs need no pixels. */
static ks_status probe_whole(ks_program *program, ks_graph *graph, ir_probe *probe)
{
    probing job = {.probe = probe};
    double nothing = 0;
    for (int i = 0; i < program->info.input_count; i++) {
        const ks_image image = ks_image_wrap(&nothing, ks_array_shape(probe->inputs[i]));
        job.given[i] = (ks_graph_array){probe->inputs[i],
                                        ks_graph_input(graph, program->info.inputs[i], &image)};
    }
    KS_TRY(ks_graph_status(graph));
    if (!(job.instance = ks_instance_create(program, graph)))
        return KS_ERROR_MEMORY;
    const ks_status status = ks_unit_attempt(&job.instance->unit, lower, &job);
    ks_program_discard(program, job.instance);
    return status;
}

ks_status ks_program_probe(ks_program *program, ks_shape image, ir_probe *probe)
{
    KS_TRY(probe_for_tiles(program, image, probe));
    if (probe->is_local)
        return KS_OK;
    ks_graph *graph;
    KS_TRY(ks_graph_create(program->unit.context, &graph));
    const ks_status status = probe_whole(program, graph, probe);
    ks_graph_destroy(graph);
    return status;
}
