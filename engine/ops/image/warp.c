/* Resampling through a matrix, or through a map. */
#include "cpu_ref/image/warp.h"
#include "cpu_ref/image/samples.h"
#include "graph/gl_pass.h"
#include "ops/image/warp.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const char *const interpolations[] = {"cubic", "linear", "nearest", NULL};

static const ks_option option_rows[] = {
    {"interpolation", KS_OPTION_CHOICE, offsetof(ks_warp_options, interpolation),
     .choices = interpolations, .help = "how the image is resampled"},
    {"fill", KS_OPTION_REAL, offsetof(ks_warp_options, fill), -FLT_MAX, FLT_MAX, .automatic = true,
     .help = "the value where the resampled image has no data; auto is NaN, or 0 for integers"},
};

const ks_option_table ks_warp_option_table = KS_OPTION_TABLE(ks_warp_options, option_rows);

ks_warp_options ks_warp_defaults(void)
{
    ks_warp_options options;
    ks_options_reset(&ks_warp_option_table, &options);
    return options;
}

static void warp_on_gl(ks_gl_pass *pass)
{
    const ks_warp_params *params = pass->params;
    const ks_resource result = pass->outputs[0];
    const ks_type type = result.shape.type;
    const bool copies = params->taps == 1 && (type == KS_U32 || type == KS_I32);
    const double fill = params->fill;
    const int *last_row = params->last_row;
    const ks_step step = {
        .compute = "image/warp.comp",
        .defines = {{"TAPS", params->taps}, {"COPIES", copies}, {"PERSPECTIVE", last_row[0] != 0}},
        .uniforms = {KS_UNIFORM("fill", fill, fill, fill, fill),
                     KS_UNIFORM("source_corner", params->source_corner[0],
                                params->source_corner[1]),
                     KS_UNIFORM("result_corner", params->result_corner[0],
                                params->result_corner[1]),
                     KS_UNIFORM("last_row", last_row[0], last_row[1], last_row[2])},
        .group = {16, 16},
        .invocations = {result.shape.width, result.shape.height},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel warp_kernel = {
    .name = "warp",
    .inputs = {{"source", KS_ANY_TYPE},
               {"mask", KS_TYPE(KS_U8), true},
               {"matrix", KS_TYPE(KS_F32), true},
               {"map", KS_TYPE(KS_F32), true}},
    .outputs = {{"result", KS_ANY_TYPE}, {"validity", KS_TYPE(KS_U8), true}},
    .params_size = sizeof(ks_warp_params),
    .cpu = KS_CPU_VARIANTS(warp),
    .gl = warp_on_gl,
};

static const int no_last_row[3];

static ks_resource resample(ks_graph *graph, ks_resource source, ks_resource matrix,
                            const int last_row[3], ks_resource map, ks_region from, ks_region to,
                            const ks_warp_options *options)
{
    const ks_warp_options chosen = options ? *options : ks_warp_defaults();
    if (!ks_graph_accepts(graph, &ks_warp_option_table, &chosen))
        return KS_NO_RESOURCE;

    static const int taps[] = {[KS_INTERPOLATION_CUBIC] = 4,
                               [KS_INTERPOLATION_LINEAR] = 2,
                               [KS_INTERPOLATION_NEAREST] = 1};
    const ks_type type = source.shape.type;
    const ks_warp_params params = {
        taps[chosen.interpolation],
        ks_saturate(chosen.fill, type, ks_type_lowest(type), ks_type_highest(type)),
        {from.x, from.y},
        {to.x, to.y},
        {last_row[0], last_row[1], last_row[2]}};
    const ks_shape shape = ks_shape_resized(source.shape, to.width, to.height);
    const ks_pass pass = {
        .kernel = &warp_kernel,
        .inputs = {source, ks_graph_mask(graph, source), matrix, map},
        .outputs = {ks_graph_image(graph, "warped", shape),
                    ks_graph_image(graph, "warped mask", ks_shape_as(shape, 1, KS_U8))},
        .params = &params,
        .cpu_nanoseconds = ks_shape_pixels(shape) * shape.channels * KS_WARP_NANOSECONDS_PER_SAMPLE,
    };
    ks_graph_add_pass(graph, &pass);
    ks_graph_set_mask(graph, pass.outputs[0], pass.outputs[1]);
    return pass.outputs[0];
}

const int *ks_warp_last_row(int length)
{
    static const int of_a_matrix[] = {6, 7, 8};
    static const int of_a_registration[] = {13, 14, 0};
    return length == 9                     ? of_a_matrix
           : length > of_a_registration[1] ? of_a_registration
                                           : no_last_row;
}

static ks_resource warp_by(ks_graph *graph, ks_resource source, ks_resource matrix,
                           const int last_row[3], ks_region from, ks_region to,
                           const ks_warp_options *options)
{
    if (matrix.shape.width < 6 || matrix.shape.channels != 1 || matrix.shape.type != KS_F32)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT,
                             "a matrix is a row of 6 or 9 float32, not %s",
                             ks_shape_describe(matrix.shape).text);
    return resample(graph, source, matrix, last_row, KS_NO_RESOURCE, from, to, options);
}

ks_resource ks_graph_warp_part(ks_graph *graph, ks_resource source, ks_resource matrix,
                               ks_region from, ks_region to, const ks_warp_options *options)
{
    return warp_by(graph, source, matrix, ks_warp_last_row(matrix.shape.width), from, to, options);
}

ks_resource ks_graph_warp(ks_graph *graph, ks_resource source, ks_resource matrix, int width,
                          int height, const ks_warp_options *options)
{
    return warp_by(graph, source, matrix, no_last_row, (ks_region){0},
                   (ks_region){0, 0, width, height}, options);
}

ks_resource ks_graph_warp_perspective(ks_graph *graph, ks_resource source, ks_resource matrix,
                                      int width, int height, const ks_warp_options *options)
{
    return ks_graph_warp_part(graph, source, matrix, (ks_region){0},
                              (ks_region){0, 0, width, height}, options);
}

static void fill_matrix(const ks_image *row, const void *key)
{
    memcpy(row->data, key, sizeof(float[6]));
}

ks_resource ks_graph_fixed_matrix(ks_graph *graph, const float matrix[6])
{
    const ks_table table = {"matrix",
                            {6, 1, 1, KS_F32},
                            .fill = fill_matrix,
                            .key = matrix,
                            .key_size = sizeof(float[6])};
    return ks_graph_table(graph, &table);
}

ks_resource ks_graph_mask_as_nan(ks_graph *graph, ks_resource map)
{
    if (!ks_graph_mask(graph, map).id)
        return map;
    return ks_graph_warp(graph, map, ks_graph_fixed_matrix(graph, (float[]){1, 0, 0, 0, 1, 0}),
                         map.shape.width, map.shape.height,
                         &(ks_warp_options){KS_INTERPOLATION_NEAREST, NAN});
}

ks_resource ks_graph_follow_matrix(ks_graph *graph, const ks_task *task, float matrix[9],
                                   ks_resource source, const ks_warp_options *options)
{
    if (!task->is_surveyed)
        return ks_graph_fail(graph, KS_ERROR_UNSUPPORTED,
                             "%s measures on the host, so it cannot be a part of this graph",
                             task->operation->name);
    const ks_image row = ks_image_wrap(matrix, (ks_shape){9, 1, 1, KS_F32});
    return ks_graph_warp_part(graph, source, ks_graph_input(graph, "matrix", &row),
                              task->tile.sources[task->leading], task->tile.area, options);
}

ks_resource ks_graph_remap_part(ks_graph *graph, ks_resource source, ks_resource map,
                                ks_region from, const ks_warp_options *options)
{
    if (map.shape.channels != 2 || map.shape.type != KS_F32)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT, "a map has two float32 channels, not %s",
                             ks_shape_describe(map.shape).text);
    return resample(graph, source, KS_NO_RESOURCE, no_last_row, map, from,
                    (ks_region){0, 0, map.shape.width, map.shape.height}, options);
}

ks_resource ks_graph_remap(ks_graph *graph, ks_resource source, ks_resource map,
                           const ks_warp_options *options)
{
    return ks_graph_remap_part(graph, source, map, (ks_region){0}, options);
}

static ks_status warp_image(ks_context *context, const ks_image *source, const double matrix[],
                            int count, const ks_image *result, const ks_warp_options *options)
{
    KS_TRY(ks_image_check(context, source, "source"));
    KS_TRY(ks_image_check(context, result, "result"));
    float values[9];
    for (int i = 0; i < count; i++) {
        if (!(fabs(matrix[i]) <= FLT_MAX))
            return ks_fail(context, KS_ERROR_ARGUMENT, "the matrix holds %g", matrix[i]);
        values[i] = (float)matrix[i];
    }
    const ks_image row = ks_image_wrap(values, (ks_shape){count, 1, 1, KS_F32});
    const ks_size_options size = {result->shape.width, result->shape.height, KS_AUTO};
    return ks_apply(context, &ks_warp_operation, (const void *[]){options, &size},
                    (const ks_image *[KS_MAX_OPERANDS]){source, &row}, result);
}

ks_status ks_warp(ks_context *context, const ks_image *source, const double matrix[6],
                  const ks_image *result, const ks_warp_options *options)
{
    return warp_image(context, source, matrix, 6, result, options);
}

ks_status ks_warp_perspective(ks_context *context, const ks_image *source, const double matrix[9],
                              const ks_image *result, const ks_warp_options *options)
{
    return warp_image(context, source, matrix, 9, result, options);
}
