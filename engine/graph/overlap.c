/* Runs that overlap on OpenGL. Each input and output has two staging buffers, which take turns: the
 * host fills and empties one set while the GPU works from the other. */
#include "graph/graph.h"

static bool is_staged(const ks_node *node)
{
    return node->needed && !node->texture &&
           (node->role == KS_OUTPUT || (node->role == KS_INPUT && !node->held));
}

static bool returns_mask(const ks_node *node)
{
    return node->role == KS_OUTPUT && node->image.mask && node->mask;
}

static ks_status create_staging(ks_graph *graph)
{
    ks_context *context = graph->context;
    graph->staging = ks_alloc_zeroed(context, graph->node_count, sizeof *graph->staging);
    if (!graph->staging)
        return KS_ERROR_MEMORY;
    for (int id = 1; id < graph->node_count; id++) {
        const ks_node *node = &graph->nodes[id];
        ks_staging *staging = &graph->staging[id];
        for (int turn = 0; turn < 2 && is_staged(node); turn++) {
            KS_TRY(ks_gl_create_staging(context, node->shape, node->role == KS_INPUT,
                                        &staging->pixels[turn]));
            if (returns_mask(node))
                KS_TRY(ks_gl_create_staging(context, graph->nodes[node->mask].shape, false,
                                            &staging->masks[turn]));
        }
    }
    return KS_OK;
}

void ks_graph_drop_staging(ks_graph *graph)
{
    if (graph->staging && ks_gl_enter(graph->context) == KS_OK) {
        for (int id = 1; id < graph->node_count; id++) {
            for (int turn = 0; turn < 2; turn++) {
                ks_gl_delete(graph->context, &graph->staging[id].pixels[turn]);
                ks_gl_delete(graph->context, &graph->staging[id].masks[turn]);
            }
        }
        ks_gl_leave(graph->context, KS_OK);
    }
    ks_free(graph->staging);
    graph->staging = NULL;
}

static ks_status collect(ks_graph *graph, int turn)
{
    KS_TRY(ks_gl_enter(graph->context));
    for (int id = 1; id < graph->node_count; id++) {
        const ks_node *node = &graph->nodes[id];
        if (node->role != KS_OUTPUT || !is_staged(node))
            continue;
        const ks_image mask = ks_image_mask(&node->image);
        ks_gl_finish_download(&graph->staging[id].pixels[turn], &node->image);
        if (returns_mask(node))
            ks_gl_finish_download(&graph->staging[id].masks[turn], &mask);
        else
            ks_image_fill_bytes(&mask, UINT8_MAX);
    }
    return ks_gl_leave(graph->context, KS_OK);
}

void ks_graph_expect_runs(ks_graph *graph, int runs)
{
    graph->expected_runs = runs;
}

ks_status ks_graph_run_ahead(ks_graph *graph, bool *delivered)
{
    ks_context *context = graph->context;
    *delivered = false;
    KS_TRY(ks_graph_plan(graph));
    if (graph->executor != &ks_gl_executor) {
        *delivered = true;
        return ks_graph_run(graph);
    }
    KS_TRY(ks_gl_enter(context));
    if (!graph->staging)
        ks_graph_check(graph, create_staging(graph));
    graph->overlapping = true;
    ks_status status = ks_graph_run(graph);
    graph->overlapping = false;
    if (status == KS_OK) {
        status = ks_graph_drain(graph, delivered);
        graph->turn = !graph->turn;
        graph->in_flight = true;
    }
    return ks_gl_leave(context, status);
}

ks_status ks_graph_drain(ks_graph *graph, bool *delivered)
{
    *delivered = graph->in_flight;
    graph->in_flight = false;
    return *delivered ? collect(graph, !graph->turn) : KS_OK;
}
