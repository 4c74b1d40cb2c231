/* Denoising by groups of similar blocks, which may lie in several frames or slices. The groups are
 * found once, in the noisy image, and serve both stages and all three planes of colour. */
#include "cpu_ref/denoise/groups.h"
#include "ops/denoise/denoise.h"

#include <math.h>

enum {
    CANDIDATES = 1100, /* for a reference, in all the frames together */
    MATCH_CELLS = 16   /* on a side of a work group */
};

#define FLOATS KS_TYPE(KS_F32)

static void pad_on_gl(ks_gl_pass *pass)
{
    const ks_plane_params *params = pass->params;
    const ks_step step = {
        .compute = "denoise/pad.comp",
        .uniforms = {KS_UNIFORM("plane", params->plane), KS_UNIFORM("frames", params->frames),
                     KS_UNIFORM("margin", params->left, params->top)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel pad_kernel = {
    .name = "pad plane",
    .inputs = {{"image", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), .optional = true}},
    .outputs = {{"padded", FLOATS}},
    .params_size = sizeof(ks_plane_params),
    .cpu = KS_CPU_VARIANTS(denoise_plane),
    .gl = pad_on_gl,
};

#define SEARCH_UNIFORMS(params) \
    KS_UNIFORM("frames", (params)->frames), KS_UNIFORM("radius", (params)->radius)

static void match_on_gl(ks_gl_pass *pass)
{
    const ks_group_params *params = pass->params;
    const ks_step step = {
        .compute = "denoise/match.comp",
        .uniforms = {SEARCH_UNIFORMS(params), KS_UNIFORM("plane", params->plane),
                     KS_UNIFORM("references", params->columns, params->rows),
                     KS_UNIFORM("copy_share", KS_COPY_DISTANCE),
                     KS_UNIFORM("in_place_factor", KS_IN_PLACE_FACTOR)},
        .group = {MATCH_CELLS, MATCH_CELLS},
        .invocations = {ks_divide_up(params->columns, MATCH_CELLS - 1) * MATCH_CELLS,
                        ks_divide_up(params->rows, MATCH_CELLS - 1) * MATCH_CELLS},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel match_kernel = {
    .name = "match blocks",
    .inputs = {{"padded", FLOATS}, {"model", FLOATS}},
    .outputs = {{"members", KS_TYPE(KS_U32)}},
    .params_size = sizeof(ks_group_params),
    .cpu = KS_CPU_VARIANTS(match_blocks),
    .gl = match_on_gl,
};

/* The sums are integers, which add up to the same in any order. */
static void filter_on_gl(ks_gl_pass *pass)
{
    enum {
        GROUP = KS_GROUP_MEMBERS * KS_BLOCK_SIDE
    };
    const ks_group_params *params = pass->params;
    const ks_resource padded = pass->inputs[0];
    const ks_resource pilot = pass->inputs[3];
    const ks_resource sums = ks_gl_texture(pass, "sums", ks_shape_retyped(padded.shape, KS_I32));
    const ks_resource weights = ks_gl_texture(pass, "weights", sums.shape);
    double basis[KS_BLOCK_SIDE * KS_BLOCK_SIDE];
    double window[KS_BLOCK_SIDE];
    for (int i = 0; i < KS_COUNT(basis); i++) {
        basis[i] = (pilot.id ? ks_block_dct : ks_block_haar)[i / KS_BLOCK_SIDE][i % KS_BLOCK_SIDE];
        window[i % KS_BLOCK_SIDE] = ks_block_window[i % KS_BLOCK_SIDE];
    }
    const ks_step clear = {
        .name = "clear",
        .compute = "denoise/clear.comp",
        .bindings = {{"sums", sums, KS_WRITE}, {"weights", weights, KS_WRITE}},
        KS_FOR_EACH_PIXEL(sums.shape),
        .cpu_nanoseconds = ks_band_pass_nanoseconds(sums.shape),
    };
    const ks_step filter = {
        .name = "filter",
        .compute = "denoise/groups.comp",
        .bindings = {{"padded", padded, KS_READ},
                     {"model", pass->inputs[1], KS_READ},
                     {"members", pass->inputs[2], KS_READ},
                     {"pilot", pilot, KS_READ},
                     {"sums", sums, KS_UPDATE},
                     {"weights", weights, KS_UPDATE}},
        .uniforms = {KS_UNIFORM("frames", params->frames),
                     KS_UNIFORM("plane", params->plane),
                     KS_UNIFORM("strength", pilot.id ? KS_WIENER_VARIANCE
                                                     : KS_HARD_THRESHOLD * KS_HARD_THRESHOLD),
                     {"basis", basis, KS_COUNT(basis)},
                     {"window", window, KS_COUNT(window)}},
        .group = {GROUP},
        .invocations = {GROUP * params->columns, params->rows},
    };
    const ks_step average = {
        .name = "average",
        .compute = "denoise/average.comp",
        .bindings = {{"padded", pilot.id ? KS_NO_RESOURCE : padded, KS_READ},
                     {"model", pass->inputs[1], KS_READ},
                     {"sums", sums, KS_READ},
                     {"weights", weights, KS_READ},
                     {"result", pass->outputs[0], KS_WRITE}},
        .uniforms = {SEARCH_UNIFORMS(params),
                     KS_UNIFORM("plane", params->plane),
                     {"window", window, KS_COUNT(window)}},
        KS_FOR_EACH_PIXEL(pass->outputs[0].shape),
        .cpu_nanoseconds = 4 * ks_band_pass_nanoseconds(sums.shape),
    };
    ks_gl_add_step(pass, &clear);
    ks_gl_add_step(pass, &filter);
    ks_gl_add_step(pass, &average);
}

static const ks_kernel filter_kernel = {
    .name = "filter groups",
    .inputs = {{"padded", FLOATS},
               {"model", FLOATS},
               {"members", KS_TYPE(KS_U32)},
               {"pilot", FLOATS, .optional = true}},
    .outputs = {{"filtered", FLOATS}},
    .params_size = sizeof(ks_group_params),
    .cpu = KS_CPU_VARIANTS(filter_groups),
    .gl = filter_on_gl,
};

static void subtract_on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(pass, &(ks_step){.compute = "denoise/subtract_planes.comp"});
}

static const ks_kernel subtract_kernel = {
    .name = "subtract noise",
    .inputs = {{"image", KS_ANY_TYPE},
               {"mask", KS_TYPE(KS_U8), .optional = true},
               {"noise_0", FLOATS},
               {"noise_1", FLOATS, .optional = true},
               {"noise_2", FLOATS, .optional = true},
               {"noise_3", FLOATS, .optional = true}},
    .outputs = {{"result", FLOATS}},
    .cpu = KS_CPU_VARIANTS(denoise_subtract),
    .gl = subtract_on_gl,
};

static ks_group_params lay_out_groups(ks_shape image, int frames)
{
    return (ks_group_params){
        .frames = frames,
        .radius = ks_min(((int)sqrt((double)CANDIDATES / frames) - 1) / 2, KS_MOST_RADIUS),
        .columns = ks_max(ks_divide_up(image.width, KS_CELL_SIDE) - 1, 1),
        .rows = ks_max(ks_divide_up(image.height, KS_CELL_SIDE) - 1, 1),
    };
}

static ks_resource pad(ks_graph *graph, ks_resource frames, const ks_group_params *groups)
{
    const int margin = groups->radius;
    const ks_shape shape = {(groups->columns + 1) * KS_CELL_SIDE + 2 * margin,
                            ((groups->rows + 1) * KS_CELL_SIDE + 2 * margin) * groups->frames, 1,
                            KS_F32};
    const ks_pass pass = {&pad_kernel, .inputs = {frames, ks_graph_mask(graph, frames)},
                          .params =
                              &(ks_plane_params){groups->plane, margin, margin, groups->frames},
                          .cpu_nanoseconds = ks_band_pass_nanoseconds(shape)};
    return ks_graph_apply(graph, &pass, shape);
}

ks_resource ks_graph_filter_groups(ks_graph *graph, ks_resource image, ks_resource frames,
                                   ks_resource model)
{
    ks_group_params groups = lay_out_groups(image.shape, frames.shape.height / image.shape.height);
    const ks_shape table = {KS_GROUP_MEMBERS * groups.columns, groups.rows, 1, KS_U32};
    ks_pass subtract = {&subtract_kernel, .inputs = {image, ks_graph_mask(graph, image)},
                        .cpu_nanoseconds = ks_band_pass_nanoseconds(image.shape)};
    ks_resource members = KS_NO_RESOURCE;
    for (groups.plane = 0; groups.plane < ks_shape_bands(image.shape); groups.plane++) {
        const ks_resource padded = pad(graph, frames, &groups);
        ks_pass pass = {&match_kernel, .inputs = {padded, model}, .params = &groups,
                        .cpu_nanoseconds = 30 * ks_shape_pixels(image.shape)};
        if (groups.plane == 0 || !ks_is_colour_plane(image.shape, groups.plane)) {
            members = pass.outputs[0] = ks_graph_buffer(graph, "members", table);
            ks_graph_add_pass(graph, &pass);
        }
        pass.kernel = &filter_kernel;
        pass.inputs[2] = members;
        pass.label = "threshold groups";
        pass.inputs[3] = ks_graph_apply(graph, &pass, padded.shape);
        pass.label = "Wiener filter";
        subtract.inputs[2 + groups.plane] =
            ks_graph_apply(graph, &pass, ks_shape_as(image.shape, 1, KS_F32));
    }
    const ks_resource result =
        ks_graph_apply(graph, &subtract, ks_shape_retyped(image.shape, KS_F32));
    ks_graph_set_mask(graph, result, subtract.inputs[1]);
    return result;
}
