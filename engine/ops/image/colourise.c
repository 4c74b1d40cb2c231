/* Pictures of measurements. */
#include "cpu_ref/image/colourise.h"
#include "graph/gl_pass.h"
#include "ops/image/warp.h"

#include <kasane/colour.h>

#include <math.h>

static void fill_palette(const ks_image *palette, const void *key)
{
    (void)key;
    static const double stops[][3] = {{16, 14, 88},   {62, 24, 148},  {126, 34, 160},
                                      {186, 54, 134}, {228, 96, 94},  {248, 148, 60},
                                      {252, 204, 62}, {250, 248, 170}};
    uint8_t *colours = palette->data;
    for (int c = 0; c < 3; c++) {
        colours[c] = 0;
        for (int step = 0; step < KS_PALETTE_STEPS; step++) {
            const double place = step * (KS_COUNT(stops) - 1.0) / (KS_PALETTE_STEPS - 1);
            const int stop = ks_min((int)place, KS_COUNT(stops) - 2);
            colours[3 * (step + 1) + c] = (uint8_t)lrint(
                stops[stop][c] + (place - stop) * (stops[stop + 1][c] - stops[stop][c]));
        }
    }
}

static void colourise_on_gl(ks_gl_pass *pass)
{
    const ks_colourise_params *params = pass->params;
    const ks_step step = {
        .compute = "image/colourise.comp",
        .uniforms = {KS_UNIFORM("low", params->low), KS_UNIFORM("scale", params->scale)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_graph_colourise(ks_graph *graph, ks_resource values, double low, double high)
{
    static const ks_kernel kernel = {
        .name = "colourise",
        .inputs = {{"values", KS_TYPE(KS_F32)}, {"palette", KS_TYPE(KS_U8)}},
        .outputs = {{"picture", KS_TYPE(KS_U8)}},
        .params_size = sizeof(ks_colourise_params),
        .cpu = KS_CPU_VARIANTS(colourise),
        .gl = colourise_on_gl,
    };
    if (values.shape.channels != 1 || !isfinite(high - low) || high == low)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT,
                             "colours need one channel, and a range with two different ends");
    const ks_table palette = {"palette", {KS_PALETTE_STEPS + 1, 1, 3, KS_U8}, .fill = fill_palette};
    const ks_pass pass = {
        .kernel = &kernel,
        .inputs = {ks_graph_mask_as_nan(graph, values), ks_graph_table(graph, &palette)},
        .params =
            &(ks_colourise_params){(float)low, (float)((KS_PALETTE_STEPS - 1) / (high - low))},
    };
    return ks_graph_apply(graph, &pass, ks_shape_as(values.shape, 3, KS_U8));
}

ks_status ks_colourise(ks_context *context, const ks_image *values, double low, double high,
                       const ks_image *picture)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(context, &graph));
    ks_graph_output(graph,
                    ks_graph_colourise(graph, ks_graph_input(graph, "values", values), low, high),
                    picture);
    return ks_graph_finish(graph);
}
