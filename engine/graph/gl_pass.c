/* What a kernel's GL function calls: scratch, tables, knobs, and the recording of steps. */
#include "graph/graph.h"
#include "graph/tuning.h"

#include <stdlib.h>
#include <string.h>

static ks_resource placed(ks_graph *graph, ks_resource resource)
{
    if (graph->status == KS_OK &&
        ks_graph_check(graph, ks_gl_executor.place(graph, &graph->nodes[resource.id])))
        return resource;
    return KS_NO_RESOURCE;
}

ks_resource ks_gl_texture(ks_gl_pass *pass, const char *name, ks_shape shape)
{
    return placed(pass->graph, ks_graph_add_node(pass->graph, &(ks_node){name, shape}));
}

ks_resource ks_gl_buffer(ks_gl_pass *pass, const char *name, size_t bytes)
{
    if (bytes > pass->device->max_buffer_bytes)
        return ks_graph_fail(pass->graph, KS_ERROR_LIMIT,
                             "the %s need %zu MiB, but this GPU's storage blocks hold %zu: use "
                             "the cpu device",
                             name, bytes >> 20, pass->device->max_buffer_bytes >> 20);
    enum {
        ROW_WORDS = 256
    };
    const size_t row_bytes = ROW_WORDS * sizeof(uint32_t);
    const ks_shape shape = {ROW_WORDS, (int)((bytes + row_bytes - 1) / row_bytes), 1, KS_U32};
    const ks_node node = {name, shape, .is_buffer = true};
    return placed(pass->graph, ks_graph_add_node(pass->graph, &node));
}

ks_resource ks_gl_table(ks_gl_pass *pass, const ks_table *table)
{
    return placed(pass->graph, ks_graph_add_table(pass->graph, table));
}

int ks_gl_tuned(ks_gl_pass *pass, const ks_knob *knob)
{
    return ks_tuning_choice(pass->graph->context, knob);
}

ks_gl_size ks_gl_tuned_size(ks_gl_pass *pass, const ks_knob *knob)
{
    char *rest;
    const int width = (int)strtol(knob->candidates[ks_gl_tuned(pass, knob)], &rest, 10);
    return (ks_gl_size){width, *rest == 'x' ? (int)strtol(rest + 1, NULL, 10) : 1};
}

/* The pool lends storage by what the passes declare, so a step may touch nothing else. */
static ks_status check_binding(const ks_gl_pass *pass, const ks_binding *binding)
{
    ks_graph *graph = pass->graph;
    const int id = binding->resource.id;
    ks_node *node = &graph->nodes[id];
    const bool readable = ks_is_among(pass->inputs, id) || node->role == KS_TABLE;
    const bool own = ks_is_among(pass->outputs, id) || id >= pass->first_scratch;
    if (binding->access == KS_READ ? readable || own : own && !readable)
        return KS_OK;
    if (pass->next)
        return check_binding(pass->next, binding);
    return ks_fail(graph->context, KS_ERROR_ARGUMENT, "the binding '%s' is not the pass's to %s",
                   binding->name, binding->access == KS_READ ? "read" : "write");
}

static ks_status record(ks_gl_pass *pass, const ks_step *step)
{
    ks_graph *graph = pass->graph;
    ks_gl_object *objects[KS_MAX_BINDINGS];
    for (int i = 0; i < KS_MAX_BINDINGS; i++) {
        objects[i] = ks_node_object(graph, step->bindings[i].resource.id);
        if (step->bindings[i].resource.id)
            KS_TRY(check_binding(pass, &step->bindings[i]));
    }
    ks_recorded_step *steps =
        ks_grow(graph->context, graph->steps, graph->step_count + 1, sizeof *steps);
    if (!steps)
        return KS_ERROR_MEMORY;
    graph->steps = steps;
    ks_recorded_step *recorded = &steps[graph->step_count];
    *recorded = (ks_recorded_step){{.step = step->name}};
    ks_step_count(step, &recorded->entry);
    KS_TRY(ks_gl_compile(graph->context, step, objects, &recorded->command));
    graph->step_count++;
    return KS_OK;
}

void ks_gl_add_step(ks_gl_pass *pass, const ks_step *step)
{
    ks_step weighed = *step;
    if (!weighed.cpu_nanoseconds)
        weighed.cpu_nanoseconds = pass->cpu_nanoseconds;
    if (ks_graph_admit(pass->graph, ks_step_file(step)))
        ks_graph_check(pass->graph, record(pass, &weighed));
}

void ks_gl_repeat(ks_gl_pass *pass, const ks_gl_loop *loop)
{
    ks_graph *graph = pass->graph;
    if (graph->status == KS_OK && !graph->sought)
        graph->steps[graph->step_count - 1].loop = *loop;
}

void ks_gl_add_sole_step(ks_gl_pass *pass, const ks_step *step)
{
    ks_step whole = *step;
    whole.name = pass->kernel->name;
    if (!whole.group[0]) {
        const ks_step per_pixel = {KS_FOR_EACH_PIXEL(pass->outputs[0].shape)};
        memcpy(whole.group, per_pixel.group, sizeof whole.group);
        memcpy(whole.invocations, per_pixel.invocations, sizeof whole.invocations);
    }
    ks_step inputs = {0};
    ks_step outputs = {0};
    for (int i = 0; i < KS_MAX_PORTS; i++) {
        inputs.bindings[i] = (ks_binding){pass->kernel->inputs[i].name, pass->inputs[i], KS_READ};
        outputs.bindings[i] =
            (ks_binding){pass->kernel->outputs[i].name, pass->outputs[i], KS_WRITE};
    }
    ks_step_extend(&whole, &inputs);
    ks_step_extend(&whole, &outputs);
    ks_gl_add_step(pass, &whole);
}
