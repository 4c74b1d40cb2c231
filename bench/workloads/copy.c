/* The copy rate: the floor under every operation that is bound by memory. */
#include "bench/bench.h"

#include <string.h>

static ks_status run_graph(ks_context *context, void *graph)
{
    (void)context;
    return ks_graph_run(graph);
}

static ks_status time_copy(bench *b, int side, int channels)
{
    const ks_shape shape = {bench_side(b, side), bench_side(b, side), channels, KS_F32};
    ks_image *source;
    ks_image *target;
    ks_graph *graph;
    KS_TRY(bench_image(b, shape, &source));
    KS_TRY(bench_image(b, shape, &target));
    const size_t bytes = (size_t)source->stride * shape.height;
    memset(source->data, 1, bytes);
    KS_TRY(ks_graph_create(b->context, &graph));
    const ks_resource input = ks_graph_input(graph, "source", source);
    ks_graph_output(graph, ks_graph_convert(graph, input, KS_F32), target);

    char label[64];
    snprintf(label, sizeof label, "%dx%dx%d float32, read and written", shape.width, shape.height,
             channels);
    const bench_row row = {label, .bytes = 2.0 * (double)bytes, .call = run_graph, .user = graph};
    const ks_status status = bench_time(b, &row);
    ks_graph_destroy(graph);
    return status;
}

static ks_status run(bench *b)
{
    KS_TRY(time_copy(b, 4096, 1));
    return time_copy(b, 4096, 4);
}

const workload copy_workload = {"copy", run};
