/* The wavelet transform: on the CPU, and in each form on OpenGL. */
#include "bench/bench.h"

#include <kasane/wavelet.h>

typedef struct job {
    const char *name; /* of the wavelet, and of what the row is for */
    ks_wavelet wavelet;
    int levels;
    const ks_image *image, *coefficients, *restored;
} job;

static ks_status run_graph(ks_context *context, void *graph)
{
    (void)context;
    return ks_graph_run(graph);
}

static double image_bytes(const ks_image *image)
{
    return (double)image->stride * image->shape.height;
}

static ks_status time_direction(bench *b, const job *j, ks_dwt_shader shader, bool inverse)
{
    static const char *const forms[] = {"", ", compute", ", split", ", lut"};
    const ks_shape shape = j->image->shape;
    ks_dwt_options options = ks_dwt_defaults();
    options.wavelet = j->wavelet;
    options.levels = j->levels;
    options.shader = shader;
    ks_graph *graph;
    KS_TRY(ks_graph_create(b->context, &graph));
    const ks_resource input = ks_graph_input(graph, "source", inverse ? j->coefficients : j->image);
    if (inverse)
        ks_graph_output(graph, ks_graph_idwt(graph, input, shape.type, &options), j->restored);
    else
        ks_graph_output(graph, ks_graph_dwt(graph, input, &options), j->coefficients);

    char label[96];
    snprintf(label, sizeof label, "%dx%dx%d %s, %s, %d level%s%s%s", shape.width, shape.height,
             shape.channels, ks_type_name(shape.type), j->name, j->levels, j->levels > 1 ? "s" : "",
             inverse ? ", inverse" : "", forms[shader]);
    const double bytes = image_bytes(j->image) + image_bytes(j->coefficients);
    const ks_status status =
        bench_time(b, &(bench_row){label, .bytes = bytes, .call = run_graph, .user = graph});
    ks_graph_destroy(graph);
    return status;
}

static ks_status time_job(bench *b, const job *j, bool all_forms, bool both_directions)
{
    const bool on_gl = b->device == KS_DEVICE_GL;
    const ks_dwt_shader first = on_gl ? KS_DWT_SHADER_COMPUTE : KS_DWT_SHADER_AUTO;
    const ks_dwt_shader last = on_gl && all_forms ? KS_DWT_SHADER_LUT : first;
    for (int inverse = 0; inverse <= both_directions; inverse++)
        for (ks_dwt_shader shader = first; shader <= last; shader++)
            KS_TRY(time_direction(b, j, shader, inverse));
    return KS_OK;
}

/* The table of Kamimura, Nakaguchi, Tsumura and Miyake, whose frames per second are the rows'. */
static ks_status time_papers_table(bench *b)
{
    const ks_shape shape = {bench_side(b, 800), bench_side(b, 600), 3, KS_U8};
    ks_image *image;
    ks_image *coefficients;
    KS_TRY(bench_scene(b, shape, 0, 0, &image));
    KS_TRY(bench_image(b, ks_dwt_shape(shape, NULL), &coefficients));
    const job j = {"the paper's table", KS_WAVELET_CDF97, 1, image, coefficients};
    return time_job(b, &j, true, false);
}

static ks_status run(bench *b)
{
    KS_TRY(time_papers_table(b));
    const ks_shape shape = {bench_side(b, 4096), bench_side(b, 4096), 1, KS_F32};
    ks_image *image;
    ks_image *coefficients;
    ks_image *restored;
    KS_TRY(bench_scene(b, shape, 0, 0, &image));
    KS_TRY(bench_image(b, shape, &coefficients));
    KS_TRY(bench_image(b, shape, &restored));
    const job cdf97 = {"cdf97", KS_WAVELET_CDF97, 5, image, coefficients, restored};
    const job db4 = {"db4", KS_WAVELET_DB4, 5, image, coefficients, restored};
    KS_TRY(time_job(b, &cdf97, true, true));
    return time_job(b, &db4, false, true);
}

const workload dwt_workload = {"dwt", run};
