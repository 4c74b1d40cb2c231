/* The CPU executor. Kernels read and write the caller's images where they lie. */
#include "graph/graph.h"

#include <string.h>

/* Rows start on cache lines, but not a multiple of 1 KiB apart: a column would then fall into a
 * few cache sets. Rows of less than a line are packed. */
static size_t stride_of(const ks_node *node)
{
    const size_t packed = ks_shape_row_bytes(node->shape);
    if (node->is_buffer || node->role == KS_TABLE || packed < KS_ALIGNMENT)
        return packed;
    const size_t aligned = ks_round_up(packed, KS_ALIGNMENT);
    return aligned % 1024 ? aligned : aligned + KS_ALIGNMENT;
}

static ks_status place(ks_graph *graph, ks_node *node)
{
    if (node->role == KS_INPUT || node->role == KS_OUTPUT)
        return KS_OK;
    const size_t stride = stride_of(node);
    const ks_request request = {KS_HOST_MEMORY, .bytes = stride * node->shape.height,
                                .exclusive = node->lasting, .content = node->content};
    KS_TRY(ks_pool_take(graph->context, graph, &request, &node->block));
    node->image = (ks_image){node->shape, node->block->host, (ptrdiff_t)stride};
    if (node->role == KS_TABLE && !node->block->filled) {
        node->table.fill(&node->image, node->table.key);
        node->block->filled = true;
    }
    return KS_OK;
}

/* Field by field into a zeroed image: copying a whole one just built would stall on its stores. */
static void set_view(ks_image *view, const ks_graph *graph, ks_resource resource)
{
    const ks_image *image = &graph->nodes[resource.id].image;
    view->shape = resource.shape;
    view->data = image->data;
    view->stride = image->stride;
}

static void describe_job(const ks_graph *graph, const ks_stage *stage, ks_job *job)
{
    *job = (ks_job){.params = stage->pass.params, .threads = stage->threads};
    for (int i = 0; i < KS_MAX_PORTS; i++) {
        set_view(&job->inputs[i], graph, stage->pass.inputs[i]);
        set_view(&job->outputs[i], graph, stage->pass.outputs[i]);
    }
}

static ks_status prepare(ks_graph *graph, ks_stage *stage)
{
    ks_isa isa;
    KS_TRY(ks_context_isa(graph->context, &isa));
    stage->function = stage->pass.kernel->cpu[isa];
    stage->threads = ks_context_threads(graph->context);

    ks_job job;
    describe_job(graph, stage, &job);
    job.planning = true;
    stage->function(&job);
    if (job.scratch_used == 0)
        return KS_OK;
    const ks_request request = {KS_HOST_MEMORY, .bytes = job.scratch_used};
    KS_TRY(ks_pool_take(graph->context, graph, &request, &stage->scratch));
    ks_pool_release(stage->scratch);
    return KS_OK;
}

static void run_stage(ks_graph *graph, const ks_stage *stage)
{
    ks_job job;
    describe_job(graph, stage, &job);
    job.watch = &graph->watch;
    job.scratch = stage->scratch ? stage->scratch->host : (char *)&job;
    if (graph->context->checks.poison) {
        if (stage->scratch)
            memset(job.scratch, KS_POISON, stage->scratch->made_for.bytes);
        for (int i = 0; i < KS_MAX_PORTS; i++)
            ks_image_fill_bytes(&job.outputs[i], KS_POISON);
    }
    ks_graph_time(graph, (ks_timing){ks_stage_label(stage)});
    stage->function(&job);
}

static void run(ks_graph *graph)
{
    const ks_node *nodes = graph->nodes;
    for (int id = 1; !graph->has_history && id < graph->node_count; id++)
        if (nodes[id].role == KS_HISTORY)
            ks_image_fill_bytes(&nodes[id].image, 0);
    for (int i = 0; i < graph->stage_count && !ks_interrupted(&graph->watch); i++)
        if (ks_stage_runs(graph, &graph->stages[i]))
            run_stage(graph, &graph->stages[i]);
    if (graph->watch.stopped)
        return;

    /* Backwards, so that the history of a history takes its value before that changes. */
    for (const ks_node *node = nodes + graph->node_count - 1; node > nodes; node--) {
        const ks_image mask = ks_image_mask(&node->image);
        if (node->role == KS_HISTORY)
            ks_image_copy(&nodes[node->source].image, &node->image);
        else if (node->role == KS_OUTPUT && mask.data && !node->mask)
            ks_image_fill_bytes(&mask, UINT8_MAX);
        else if (node->role == KS_OUTPUT && mask.data && mask.data != nodes[node->mask].image.data)
            ks_image_copy(&nodes[node->mask].image, &mask);
    }
}

const ks_executor ks_cpu_executor = {KS_DEVICE_CPU, place, prepare, run};
