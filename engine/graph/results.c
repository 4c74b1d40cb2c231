/* Listing what a graph's passes write. */
#include "graph/graph.h"

#include <kasane/inspect.h>

int ks_graph_results(const ks_graph *graph, ks_pass_result results[], int capacity)
{
    int count = 0;
    for (int index = 0; index < graph->stage_count; index++) {
        const ks_stage *stage = &graph->stages[index];
        if (graph->executor && !stage->needed)
            continue;
        for (int i = 0; i < KS_MAX_PORTS && count < capacity; i++) {
            const ks_resource output = stage->pass.outputs[i];
            const ks_node *node = &graph->nodes[output.id];
            if (output.id)
                results[count++] = (ks_pass_result){
                    ks_stage_label(stage), node->name, output, node->is_buffer,
                    node->role == KS_OUTPUT && !node->texture ? &node->image : NULL};
        }
    }
    return count;
}
