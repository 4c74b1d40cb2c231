/* The public transforms: one kernel for planes, forward or inverse, real or complex. */
#include "cpu_ref/fft/transform.h"
#include "ops/fft/plan.h"

#include <kasane/fft.h>

static const ks_kernel fft_kernel = {
    .name = "fft",
    .inputs = {{"source", KS_ANY_TYPE}, {"x table", KS_TYPE(KS_F32)}, {"y table", KS_TYPE(KS_F32)}},
    .outputs = {{"result", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_fft_params),
    .cpu = KS_CPU_VARIANTS(fft),
    .gl = ks_fft_on_gl,
};

static const ks_kernel columns_kernel = {
    .name = "fft of columns",
    .inputs = {{"source", KS_ANY_TYPE, true},
               {"x table", KS_TYPE(KS_F32), true},
               {"y table", KS_TYPE(KS_F32)}},
    .outputs = {{"result", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_fft_params),
    .cpu = KS_CPU_VARIANTS(fft_columns),
    .gl = ks_fft_columns_on_gl,
};

ks_shape ks_rfft_shape(ks_shape image)
{
    return (ks_shape){image.width / 2 + 1, image.height, 2, KS_F32};
}

ks_resource ks_graph_fft_slices(ks_graph *graph, ks_resource source, int width, int slices,
                                bool real, bool inverse)
{
    const char *name = real ? (inverse ? "irfft" : "rfft") : (inverse ? "ifft" : "fft");
    const bool real_source = real && !inverse;
    if (ks_graph_status(graph) != KS_OK)
        return KS_NO_RESOURCE;
    if (source.shape.channels != (real_source ? 1 : 2))
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT, "%s takes %s, not %s", name,
                             real_source ? "one channel" : "two channels, real and imaginary",
                             ks_shape_describe(source.shape).text);

    const ks_shape image = {width, source.shape.height, real ? 1 : 2, KS_F32};
    const int height = image.height / slices;
    const ks_table x_table = ks_fft_table(&image.width);
    const ks_table y_table = ks_fft_table(&height);
    const ks_fft_params params = {
        .axes = {ks_fft_plan_axis(image.width), ks_fft_plan_axis(height)},
        .real = real,
        .inverse = inverse,
    };
    if (real && inverse && source.shape.type != KS_F32)
        source = ks_graph_convert(graph, source, KS_F32);
    const ks_pass pass = {
        .kernel = &fft_kernel,
        .label = name,
        .inputs = {source, ks_graph_table(graph, &x_table), ks_graph_table(graph, &y_table)},
        .outputs = {ks_graph_image(graph, name, real_source ? ks_rfft_shape(image) : image)},
        .params = &params,
        .cpu_nanoseconds = ks_fft_nanoseconds(params.axes) * image.channels * slices,
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}

ks_resource ks_graph_fft(ks_graph *graph, ks_resource image)
{
    return ks_graph_fft_slices(graph, image, image.shape.width, 1, false, false);
}

ks_resource ks_graph_ifft(ks_graph *graph, ks_resource spectrum)
{
    return ks_graph_fft_slices(graph, spectrum, spectrum.shape.width, 1, false, true);
}

ks_resource ks_graph_rfft(ks_graph *graph, ks_resource image)
{
    return ks_graph_fft_slices(graph, image, image.shape.width, 1, true, false);
}

ks_resource ks_graph_irfft(ks_graph *graph, ks_resource spectrum, int width)
{
    if (width < 1 || width / 2 + 1 != spectrum.shape.width)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT,
                             "a spectrum of %d columns is not that of an image %d wide",
                             spectrum.shape.width, width);
    return ks_graph_fft_slices(graph, spectrum, width, 1, true, true);
}

ks_resource ks_graph_fft_columns(ks_graph *graph, ks_resource source, ks_shape shape, bool inverse)
{
    if (ks_graph_status(graph) != KS_OK)
        return KS_NO_RESOURCE;
    const ks_table table = ks_fft_table(&shape.height);
    const ks_fft_params params = {
        .axes = {ks_fft_plan_axis(1), ks_fft_plan_axis(shape.height)},
        .inverse = inverse,
    };
    const ks_pass pass = {
        .kernel = &columns_kernel,
        .inputs = {source, KS_NO_RESOURCE, ks_graph_table(graph, &table)},
        .params = &params,
        .cpu_nanoseconds = ks_fft_nanoseconds(params.axes) * shape.width,
    };
    return ks_graph_apply(graph, &pass, ks_shape_as(shape, 2, KS_F32));
}

static ks_status transform_once(ks_context *context, const ks_image *source, const ks_image *result,
                                ks_resource (*recipe)(ks_graph *graph, ks_resource source))
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    ks_graph_output(graph, recipe(graph, ks_graph_input(graph, "source", source)), result);
    return ks_graph_finish(graph);
}

ks_status ks_fft(ks_context *context, const ks_image *image, const ks_image *spectrum)
{
    return transform_once(context, image, spectrum, ks_graph_fft);
}

ks_status ks_ifft(ks_context *context, const ks_image *spectrum, const ks_image *image)
{
    return transform_once(context, spectrum, image, ks_graph_ifft);
}

ks_status ks_rfft(ks_context *context, const ks_image *image, const ks_image *spectrum)
{
    return transform_once(context, image, spectrum, ks_graph_rfft);
}

ks_status ks_irfft(ks_context *context, const ks_image *spectrum, const ks_image *image)
{
    KS_TRY(ks_image_check(context, image, "result"));
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource source = ks_graph_input(graph, "source", spectrum);
    ks_graph_output(graph, ks_graph_irfft(graph, source, image->shape.width), image);
    return ks_graph_finish(graph);
}
