/* Sharing storage wrongly need not change a pixel on this run, so these tests look at the plan. */
#include "graph/graph.h"
#include "tests/support/support.h"

#include <kasane/stereo.h>

static bool live_together(const ks_graph *graph, const int born[], int a, int b)
{
    const ks_node *nodes = graph->nodes;
    return nodes[a].lasting || nodes[b].lasting ||
           (born[a] <= nodes[b].last_use && born[b] <= nodes[a].last_use);
}

/* Lifetimes are worked out afresh from the passes. Returns how many resources share a block. */
static int check_sharing(ks_graph *graph)
{
    int *born = test_calloc(graph->node_count, sizeof *born);
    for (int id = 1; id < graph->node_count; id++)
        graph->nodes[id].last_use = graph->nodes[id].role == KS_OUTPUT ? graph->stage_count : 0;
    for (int i = 0; i < graph->stage_count; i++) {
        const ks_stage *stage = &graph->stages[i];
        for (int n = 0; stage->needed && n < 2 * KS_MAX_PORTS + stage->scratch_count; n++) {
            const int id = n < KS_MAX_PORTS       ? stage->pass.inputs[n].id
                           : n < 2 * KS_MAX_PORTS ? stage->pass.outputs[n - KS_MAX_PORTS].id
                                                  : stage->first_scratch + n - 2 * KS_MAX_PORTS;
            born[id] = n < KS_MAX_PORTS ? born[id] : i;
            graph->nodes[id].last_use = ks_max(graph->nodes[id].last_use, i);
        }
    }
    int shared = 0;
    for (int a = 1; a < graph->node_count; a++) {
        const ks_node *node = &graph->nodes[a];
        for (int b = 1; node->block && b < a; b++) {
            shared += node->block == graph->nodes[b].block;
            assert_false(node->block == graph->nodes[b].block && live_together(graph, born, a, b));
        }
        for (int i = born[a]; node->block && i <= ks_min(node->last_use, graph->stage_count - 1);
             i++)
            assert_ptr_not_equal(node->block, graph->stages[i].scratch);
    }
    test_free(born);
    return shared;
}

static void live_resources_never_share_and_dead_ones_do(void **state)
{
    ks_context *context = state_context(state);
    ks_image picture = noise_image((ks_shape){200, 200, 1, KS_U8}, 0, 255, 1);
    ks_image result = test_image(ks_shape_as(picture.shape, 1, KS_F32));
    ks_stereo_options options = ks_stereo_defaults();
    options.method = KS_STEREO_BLOCK;
    options.max_disparity = 100;
    options.vertical_offset = 0.5;
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource held = ks_graph_input(graph, "left", &picture);
    ks_graph_hold(graph, held);
    ks_graph_output(
        graph,
        ks_graph_stereo(graph, held, ks_graph_input(graph, "right", &picture), &options).disparity,
        &result);
    assert_ok(context, ks_graph_plan(graph));
    assert_true(check_sharing(graph) > 10);
    ks_graph_destroy(graph);
    ks_image_destroy(&picture);
    ks_image_destroy(&result);
}

static ks_block *take(ks_context *context, const void *owner, ks_request request)
{
    ks_block *block;
    assert_ok(context, ks_pool_take(context, owner, &request, &block));
    return block;
}

static void a_released_block_serves_only_its_owner_until_disowned(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    const int owners[2] = {0};
    const ks_request kilobyte = {KS_HOST_MEMORY, .bytes = 1000};
    ks_block *first = take(context, &owners[0], kilobyte);
    assert_ptr_not_equal(take(context, &owners[0], kilobyte), first);
    ks_pool_release(first);
    assert_ptr_not_equal(take(context, &owners[1], kilobyte), first);
    assert_ptr_not_equal(take(context, &owners[0], (ks_request){KS_HOST_MEMORY, .bytes = 1001}),
                         first);
    assert_ptr_not_equal(
        take(context, &owners[0], (ks_request){KS_HOST_MEMORY, .bytes = 1000, .exclusive = true}),
        first);
    assert_ptr_equal(take(context, &owners[0], (ks_request){KS_HOST_MEMORY, .bytes = 10}), first);

    ks_pool_disown(context, &owners[0]);
    const long allocations = context->memory.allocations;
    take(context, &owners[1], kilobyte);
    assert_int_equal(context->memory.allocations, allocations);
    ks_pool_disown(context, &owners[1]);
    ks_context_destroy(context);
}

static void the_cache_yields_to_the_budget_and_is_bounded(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    const size_t megabyte = 1 << 20;
    for (size_t size = 100; size < 110; size++) {
        take(context, context, (ks_request){KS_HOST_MEMORY, .bytes = size * megabyte});
        ks_pool_trim(context);
        ks_pool_disown(context, context);
        assert_true(context->memory.used < (256 + 110) * megabyte);
    }
    context->options.max_memory = 150 * megabyte;
    assert_true(ks_memory_available(context) > 149 * megabyte);
    void *block = ks_alloc(context, 140, megabyte);
    assert_non_null(block);
    assert_null(ks_alloc(context, 20, megabyte));
    ks_free(block);
    assert_int_equal(context->memory.used, 0);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(live_resources_never_share_and_dead_ones_do),
        cmocka_unit_test(a_released_block_serves_only_its_owner_until_disowned),
        cmocka_unit_test(the_cache_yields_to_the_budget_and_is_bounded),
    };
    return RUN_TESTS(tests);
}
