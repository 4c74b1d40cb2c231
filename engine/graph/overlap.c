/* Runs that overlap on OpenGL. Each input and output has two sets of staging buffers, which take
 * turns: the host fills and empties one set while the GPU works from the other. */
#include "graph/graph.h"

static ks_status start_turns(ks_graph *graph)
{
    graph->in_turns = true;
    KS_TRY(ks_gl_enter(graph->context));
    ks_graph_check(graph, ks_gl_leave(graph->context, ks_graph_plan_transfers(graph)));
    return ks_graph_status(graph);
}

static ks_status take_turn(ks_graph *graph, bool *delivered)
{
    KS_TRY(ks_graph_execute(graph, true));
    *delivered = true;
    if (graph->executor != &ks_gl_executor)
        return KS_OK;
    KS_TRY(ks_graph_drain(graph, delivered));
    graph->turn = !graph->turn;
    graph->in_flight = true;
    return KS_OK;
}

ks_status ks_graph_run_ahead(ks_graph *graph, bool *delivered)
{
    *delivered = false;
    ks_gl_hold(graph->context);
    ks_status status = ks_graph_reconsider(graph);
    if (status == KS_OK && graph->executor == &ks_gl_executor && !graph->in_turns)
        status = start_turns(graph);
    const double start = omp_get_wtime();
    if (status == KS_OK)
        status = take_turn(graph, delivered);
    ks_gl_let_go(graph->context);
    return ks_graph_conclude(graph, start, status);
}

ks_status ks_graph_drain(ks_graph *graph, bool *delivered)
{
    *delivered = graph->in_flight;
    graph->in_flight = false;
    if (!*delivered)
        return KS_OK;
    KS_TRY(ks_gl_enter(graph->context));
    ks_graph_collect(graph, !graph->turn);
    return ks_gl_leave(graph->context, KS_OK);
}
