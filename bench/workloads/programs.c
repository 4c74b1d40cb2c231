/* Compiled programs: a light window, a chain of fused stages, a scatter and a heavy window. */
#include "bench/bench.h"

#include <kasane/program.h>

static const struct sample {
    const char *label, *path, *text;
} samples[] = {
    {"5x5 Gaussian", "gaussian.m",
     "function out = gaussian(in)\n"
     "    k = [1 4 6 4 1] / 16;\n"
     "    out = Map(@(w) Sum(k' * k .* w), MExtract(in, [-2 -2], 1, Size(in), [5 5]));\n"},
    {"blur | edge | threshold", "edges.ksn",
     "(image)in > Blur > (image)out{ (pixel)p@in{ p = sum(around(p, 3, 3)) / 9; } }\n"
     "(image)in > Edge > (image)out{ (pixel)p@in{ p = abs(p[1, 1] - p[-1, -1]); } }\n"
     "(image)in > Cut > (image)out{ (pixel)p@in{ p = p > 9 ? 255 : 0; } }\n"
     "(image)in > main > (image)out{ in > Blur | Edge | Cut > out; }\n"},
    {"histogram", "histogram.ksn",
     "(image)in > Count > (array)n[256]{ (pixel)p@in{ n[p.V] += 1; } }"},
    {"7x7 bilateral", "bilateral.ksn",
     "(image)in > Bilateral > (image)out{ (pixel)p@in{\n"
     "    sum = 0.0; weights = 0.0;\n"
     "    (pixel)q@around(p, 7, 7){\n"
     "        w = exp(-0.1 * (q.dx * q.dx + q.dy * q.dy) - 0.001 * (q - p) * (q - p));\n"
     "        sum += w * q; weights += w;\n"
     "    }\n"
     "    p = sum / weights; } }\n"},
};

static ks_status run_graph(ks_context *context, void *graph)
{
    (void)context;
    return ks_graph_run(graph);
}

static ks_status time_graph(bench *b, const char *label, ks_graph *graph, ks_program *program,
                            const ks_image *scene)
{
    const ks_resource input = ks_graph_input(graph, "scene", scene);
    const ks_resource output = ks_graph_program(graph, program, &input);
    ks_image *result;
    KS_TRY(ks_graph_status(graph));
    KS_TRY(bench_image(b, output.shape, &result));
    ks_graph_output(graph, output, result);
    char text[96];
    snprintf(text, sizeof text, "%s, %dx%d uint8", label, scene->shape.width, scene->shape.height);
    return bench_time(b, &(bench_row){text, .call = run_graph, .user = graph});
}

static ks_status run(bench *b)
{
    ks_image *scene;
    KS_TRY(bench_scene(b, (ks_shape){bench_side(b, 3840), bench_side(b, 2400), 1, KS_U8}, 0, 0,
                       &scene));
    ks_status status = KS_OK;
    for (size_t i = 0; status == KS_OK && i < sizeof samples / sizeof *samples; i++) {
        ks_program *program;
        ks_graph *graph = NULL;
        status = ks_program_parse(b->context, samples[i].path, samples[i].text, NULL, &program);
        status = status == KS_OK ? ks_graph_create(b->context, &graph) : status;
        status = status == KS_OK ? time_graph(b, samples[i].label, graph, program, scene) : status;
        ks_graph_destroy(graph);
        ks_program_destroy(program);
    }
    /* A machine without a C compiler can still time everything else. */
    return status == KS_ERROR_UNSUPPORTED ? KS_OK : status;
}

const workload programs_workload = {"programs", run};
