/* A change of sample type. */
#include "cpu_ref/image/convert.h"
#include "graph/gl_pass.h"

#include <math.h>

static void convert_on_gl(ks_gl_pass *pass)
{
    const ks_type from = pass->inputs[0].shape.type;
    const ks_type to = pass->outputs[0].shape.type;
    /* The range that the types share, where both are integers and differ. */
    const double lowest = fmax(fmax(ks_type_lowest(from), ks_type_lowest(to)), INT32_MIN + 1.0);
    const double highest = fmin(fmin(ks_type_highest(from), ks_type_highest(to)), INT32_MAX);
    const ks_step step = {
        .compute = "image/convert.comp",
        .defines = {{"SAME_TYPE", from == to},
                    {"INTEGERS", !ks_type_is_float(from) && !ks_type_is_float(to)},
                    {"SIGNED_SOURCE", ks_type_lowest(from) < 0},
                    {"LOWEST", (int)lowest},
                    {"HIGHEST", (int)highest}},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel convert_kernel = {
    .name = "convert",
    .inputs = {{"source", KS_ANY_TYPE}},
    .outputs = {{"result", KS_ANY_TYPE}},
    .cpu = KS_CPU_VARIANTS(convert),
    .gl = convert_on_gl,
};

ks_resource ks_graph_convert(ks_graph *graph, ks_resource source, ks_type type)
{

    const ks_shape shape = ks_shape_retyped(source.shape, type);
    const ks_resource result = ks_graph_image(graph, "converted", shape);
    const ks_pass pass = {
        .kernel = &convert_kernel,
        .inputs = {source},
        .outputs = {result},
        .cpu_nanoseconds = ks_convert_nanoseconds(shape),
    };
    ks_graph_add_pass(graph, &pass);
    ks_graph_set_mask(graph, result, ks_graph_mask(graph, source));
    return result;
}

ks_status ks_image_convert(ks_context *context, const ks_image *source, const ks_image *target)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(context, &graph));
    const ks_resource input = ks_graph_input(graph, "source", source);
    ks_graph_output(graph, ks_graph_convert(graph, input, target->shape.type), target);
    return ks_graph_finish(graph);
}
