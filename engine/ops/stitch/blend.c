#include "ops/stitch/blend.h"

#include "graph/gl_pass.h"

#include <math.h>

/* A fraction this small is error of measurement. Without it the tile's samples stay as they are. */
#define NEARLY_WHOLE 0.02

int ks_layer_start(double place)
{
    return (int)ceil(place - 0.5);
}

ks_layer_axis ks_place_layer(double place, int length, ks_interpolation interpolation)
{
    const int start = ks_layer_start(place);
    const bool whole =
        interpolation == KS_INTERPOLATION_NEAREST || fabs(start - place) < NEARLY_WHOLE;
    const double past_nearest = whole ? 0 : start - place;
    ks_layer_axis axis = {start, length, start, past_nearest < 0 ? -2 : -1};
    for (int i = 0; i < KS_BLEND_TAPS; i++) {
        const double d = fabs(axis.first_tap + i - past_nearest);
        const double cubic = d < 1 ? (1 - d) * (1 + d - 1.5 * d * d) /* Catmull-Rom */
                                   : 0.5 * (1 - d) * (2 - d) * (2 - d);
        axis.taps[i] = (float)(interpolation == KS_INTERPOLATION_LINEAR ? fmax(1 - d, 0) : cubic);
    }
    return axis;
}

static void blend_on_gl(ks_gl_pass *pass)
{
    const ks_blend_params *params = pass->params;
    const int count = params->count;
    double extents[KS_BLEND_LAYERS][4];
    double origins[KS_BLEND_LAYERS][4];
    double taps[2][KS_BLEND_LAYERS][KS_BLEND_TAPS];
    ks_step step = {
        .name = "blend",
        .compute = "stitch/blend.comp",
        .bindings = {{"earlier", pass->inputs[KS_BLEND_LAYERS], KS_READ},
                     {"result", pass->outputs[0], KS_WRITE},
                     {"blend", pass->outputs[1], KS_WRITE}},
        .defines = {{"LAYERS", count}},
        .uniforms = {KS_UNIFORM("size", params->shape.width, params->shape.height),
                     KS_UNIFORM("fill", params->fill),
                     {"extents", extents[0], 4 * count},
                     {"origins", origins[0], 4 * count},
                     {"across", taps[0][0], KS_BLEND_TAPS * count},
                     {"down", taps[1][0], KS_BLEND_TAPS * count}},
        KS_FOR_EACH_PIXEL(params->shape),
    };
    static const char *const names[] = {"layer0", "layer1", "layer2", "layer3",
                                        "layer4", "layer5", "layer6"};
    for (int i = 0; i < count; i++) {
        step.bindings[3 + i] = (ks_binding){names[i], pass->inputs[i], KS_READ};
        for (int axis = 0; axis < 2; axis++) {
            const ks_layer_axis *along = &params->layers[i].axes[axis];
            extents[i][axis] = along->start;
            extents[i][2 + axis] = along->length;
            origins[i][axis] = along->image_start;
            origins[i][2 + axis] = along->first_tap;
            for (int tap = 0; tap < KS_BLEND_TAPS; tap++)
                taps[axis][i][tap] = along->taps[tap];
        }
    }
    ks_gl_add_step(pass, &step);
}

static const ks_kernel blend_kernel = {
    .name = "blend",
    .inputs = {{"layer", KS_ANY_TYPE, true},
               {"layer", KS_ANY_TYPE, true},
               {"layer", KS_ANY_TYPE, true},
               {"layer", KS_ANY_TYPE, true},
               {"layer", KS_ANY_TYPE, true},
               {"layer", KS_ANY_TYPE, true},
               {"layer", KS_ANY_TYPE, true},
               {"earlier", KS_TYPE(KS_F32), true}},
    .outputs = {{"result", KS_ANY_TYPE, true}, {"blend", KS_TYPE(KS_F32), true}},
    .params_size = sizeof(ks_blend_params),
    .cpu = KS_CPU_VARIANTS(blend),
    .gl = blend_on_gl,
};

ks_resource ks_stage_blend(ks_graph *graph, const ks_resource layers[], ks_resource earlier,
                           const ks_blend_params *params, ks_resource *blend)
{
    const ks_shape shape = params->shape;
    *blend = ks_graph_image(graph, "blend",
                            (ks_shape){shape.width, 2 * shape.height, shape.channels, KS_F32});
    ks_pass pass = {
        .kernel = &blend_kernel,
        .inputs = {[KS_BLEND_LAYERS] = earlier},
        .outputs = {ks_graph_image(graph, "mosaic", shape), *blend},
        .params = params,
        .cpu_nanoseconds =
            ks_shape_pixels(shape) * shape.channels * KS_BLEND_NANOSECONDS_PER_SAMPLE,
    };
    for (int i = 0; i < params->count; i++)
        pass.inputs[i] = layers[i];
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}

static void unshade_on_gl(ks_gl_pass *pass)
{
    const ks_unshade_params *params = pass->params;
    const float *offset = params->offset;
    const float *exposure = params->exposure;
    const ks_step step = {
        .compute = "stitch/unshade.comp",
        .uniforms = {KS_UNIFORM("offset", offset[0], offset[1], offset[2], offset[3]),
                     KS_UNIFORM("exposure", exposure[0], exposure[1], exposure[2], exposure[3])},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stage_unshade(ks_graph *graph, ks_resource tile, ks_resource gains,
                             ks_resource darks, const ks_unshade_params *params, ks_type type)
{
    static const ks_kernel kernel = {
        .name = "unshade",
        .inputs = {{"tile", KS_ANY_TYPE},
                   {"gains", KS_TYPE(KS_F32), true},
                   {"darks", KS_TYPE(KS_F32), true}},
        .outputs = {{"result", KS_ANY_TYPE}},
        .params_size = sizeof *params,
        .cpu = KS_CPU_VARIANTS(unshade),
        .gl = unshade_on_gl,
    };
    const ks_pass pass = {&kernel, .inputs = {tile, gains, darks}, .params = params,
                          .cpu_nanoseconds = ks_unshade_nanoseconds(tile.shape)};
    return ks_graph_apply(graph, &pass, ks_shape_retyped(tile.shape, type));
}

static void lens_map_on_gl(ks_gl_pass *pass)
{
    const ks_lens_params *lens = pass->params;
    const ks_step step = {
        .compute = "stitch/lens_map.comp",
        .uniforms = {KS_UNIFORM("origin", lens->origin[0], lens->origin[1]),
                     KS_UNIFORM("turn", lens->turn[0], lens->turn[1]),
                     KS_UNIFORM("centre", lens->centre[0], lens->centre[1]),
                     KS_UNIFORM("distortion", lens->distortion)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stage_lens_map(ks_graph *graph, ks_shape size, const ks_lens_params *lens)
{
    static const ks_kernel kernel = {
        .name = "lens map",
        .outputs = {{"map", KS_TYPE(KS_F32)}},
        .params_size = sizeof *lens,
        .cpu = KS_CPU_VARIANTS(lens_map),
        .gl = lens_map_on_gl,
    };
    return ks_graph_apply(graph, &(ks_pass){&kernel, .params = lens}, ks_shape_as(size, 2, KS_F32));
}
