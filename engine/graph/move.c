/* Moving a planned graph to the other device, between two runs. Its histories go along, by way of
 * host images. */
#include "graph/graph.h"

static ks_status exchange(ks_graph *graph, int id, const ks_image *kept, bool restore)
{
    const ks_image *own = &graph->nodes[id].image;
    if (graph->executor == &ks_gl_executor)
        return ks_transfer_once(graph->context, ks_node_object(graph, id), kept, restore);
    ks_image_copy(restore ? kept : own, restore ? own : kept);
    return KS_OK;
}

static ks_status move_with(ks_graph *graph, ks_device device, ks_image histories[], int count)
{
    for (int id = 1; id < count; id++) {
        if (graph->nodes[id].role != KS_HISTORY || !graph->has_history)
            continue;
        KS_TRY(ks_image_create(graph->context, graph->nodes[id].shape, &histories[id]));
        KS_TRY(exchange(graph, id, &histories[id], false));
    }
    KS_TRY(ks_graph_replan(graph, device));
    for (int id = 1; id < count && graph->status == KS_OK; id++)
        if (histories[id].data)
            ks_graph_check(graph, exchange(graph, id, &histories[id], true));
    return ks_graph_status(graph);
}

bool ks_graph_wants_to_move(ks_graph *graph)
{
    return graph->status == KS_OK && graph->executor && graph->estimate.runs > 0 &&
           ks_choice_takes_gl(graph) != (graph->executor == &ks_gl_executor);
}

ks_status ks_graph_reconsider(ks_graph *graph)
{
    KS_TRY(ks_graph_plan(graph));
    if (graph->in_flight || !ks_graph_wants_to_move(graph))
        return KS_OK;
    const int count = graph->node_count;
    const ks_device other = graph->executor == &ks_gl_executor ? KS_DEVICE_CPU : KS_DEVICE_GL;
    ks_image *histories = ks_alloc_zeroed(graph->context, count, sizeof *histories);
    const ks_status status =
        histories ? move_with(graph, other, histories, count) : KS_ERROR_MEMORY;
    for (int id = 1; histories && id < count; id++)
        ks_image_destroy(&histories[id]);
    ks_free(histories);
    /* With no room to move, it runs where it is. */
    return status == KS_ERROR_MEMORY ? ks_graph_status(graph) : status;
}
