/* The passes that match cells. Their formulas are in cpu_ref/stereo/cells.h. */
#include "ops/stereo/passes.h"

#define WORDS KS_TYPE(KS_U32)

/* Adds a pass whose outputs, named after their ports, all have one shape. */
static void add_pass(ks_graph *graph, ks_pass *pass, ks_shape shape, double nanoseconds_per_pixel)
{
    for (int i = 0; pass->kernel->outputs[i].name; i++)
        pass->outputs[i] = ks_graph_image(graph, pass->kernel->outputs[i].name, shape);
    pass->cpu_nanoseconds = nanoseconds_per_pixel * ks_shape_pixels(shape);
    ks_graph_add_pass(graph, pass);
}

static void levels_on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(pass, &(ks_step){.compute = "stereo/cell_levels.comp"});
}

static void census_on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(pass,
                        &(ks_step){.compute = "stereo/cell_census.comp",
                                   .uniforms = {KS_UNIFORM("gradient_scale", KS_CELL_GRADIENT)}});
}

ks_resource ks_cell_census(ks_graph *graph, const ks_view *view)
{
    static const ks_kernel levels_kernel = {
        .name = "cell levels",
        .inputs = {{"patched", FLOATS}},
        .outputs = {{"boxes", FLOATS}, {"blurred", FLOATS}},
        .cpu = KS_CPU_VARIANTS(cell_levels),
        .gl = levels_on_gl,
    };
    static const ks_kernel census_kernel = {
        .name = "census",
        .inputs = {{"patched", FLOATS},
                   {"grey", FLOATS},
                   {"boxes", FLOATS},
                   {"blurred", FLOATS},
                   {"gain", FLOATS}},
        .outputs = {{"signatures", WORDS}},
        .cpu = KS_CPU_VARIANTS(cell_census),
        .gl = census_on_gl,
    };
    ks_shape shape = view->grey.shape;
    shape.height = ks_divide_up(shape.height, KS_CELL);
    ks_pass levels = {&levels_kernel, .inputs = {view->patched}};
    add_pass(graph, &levels, shape, 0.5);
    ks_pass census = {&census_kernel, .inputs = {view->patched, view->grey, levels.outputs[0],
                                                 levels.outputs[1], view->gain}};
    add_pass(graph, &census, ks_shape_as(shape, 2, KS_U32), 2);
    return census.outputs[0];
}

static void check_on_gl(ks_gl_pass *pass)
{
    const ks_cost_params *cost = pass->params;
    const ks_step step = {
        .compute = "stereo/cross_check.comp",
        .defines = {{"NEUTRAL", cost->neutral},
                    {"GRADIENT_CAP", cost->gradient_cap},
                    {"LEAST_RISE", KS_LEAST_RISE}},
        .uniforms = {KS_UNIFORM("first", cost->first), KS_UNIFORM("count", cost->count)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_checked_cells ks_cross_check(ks_graph *graph, const ks_resource matches[2],
                                const ks_resource signatures[2], const ks_cost_params *cost)
{
    static const ks_kernel kernel = {
        .name = "left-right check",
        .inputs = {{"matches", WORDS}, {"right_matches", WORDS}, {"left", WORDS}, {"right", WORDS}},
        .outputs = {{"disparities", FLOATS},
                    {"evidence", FLOATS},
                    {"misfit", FLOATS},
                    {"confidence", FLOATS, true}},
        .params_size = sizeof *cost,
        .cpu = KS_CPU_VARIANTS(cross_check),
        .gl = check_on_gl,
    };
    ks_pass pass = {&kernel, .inputs = {matches[0], matches[1], signatures[0], signatures[1]},
                    .params = cost};
    add_pass(graph, &pass, ks_shape_as(matches[0].shape, 1, KS_F32), 3);
    return (ks_checked_cells){pass.outputs[0], pass.outputs[1], pass.outputs[2], pass.outputs[3]};
}

static void bridge_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "stereo/bridge_columns.comp",
        .defines = {{"REACH", KS_COLUMN_REACH},
                    {"ANCHOR_MISFIT", KS_ANCHOR_MISFIT},
                    {"HOLE_MISFIT", KS_HOLE_MISFIT}},
        .uniforms = {KS_UNIFORM("slope", KS_COLUMN_SLOPE),
                     KS_UNIFORM("hole_and_anchor_votes", KS_HOLE_VOTE, KS_ANCHORED)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_bridged_cells ks_bridge_columns(ks_graph *graph, ks_resource disparity, ks_resource misfit)
{
    static const ks_kernel kernel = {
        .name = "bridge columns",
        .inputs = {{"disparities", FLOATS}, {"misfit", FLOATS}},
        .outputs = {{"bridged", FLOATS}, {"votes", FLOATS}},
        .cpu = KS_CPU_VARIANTS(bridge_columns),
        .gl = bridge_on_gl,
    };
    ks_pass pass = {&kernel, .inputs = {disparity, misfit}};
    add_pass(graph, &pass, disparity.shape, 1);
    return (ks_bridged_cells){pass.outputs[0], pass.outputs[1]};
}

static void pool_on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(pass, &(ks_step){.compute = "stereo/pool_evidence.comp",
                                         .defines = {{"RADIUS", KS_POOL_RADIUS}}});
}

ks_resource ks_pool_evidence(ks_graph *graph, const ks_surface *surface)
{
    static const ks_kernel kernel = {
        .name = "pool evidence",
        .inputs = {{"dense", FLOATS}, {"checked", FLOATS}, {"evidence", FLOATS}},
        .outputs = {{"pooled", FLOATS}},
        .cpu = KS_CPU_VARIANTS(pool_evidence),
        .gl = pool_on_gl,
    };
    ks_pass pass = {&kernel, .inputs = {surface->dense, surface->checked, surface->evidence}};
    add_pass(graph, &pass, surface->dense.shape, 1);
    return pass.outputs[0];
}

static void smooth_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "stereo/smooth_planes.comp",
        .uniforms = {KS_UNIFORM("spacing", ((const ks_smoothing_params *)pass->params)->spacing),
                     KS_UNIFORM("falls", KS_SHADE_FALL, KS_BEND_FALL),
                     KS_UNIFORM("firm_and_fixed", KS_FIRM_EVIDENCE, KS_FIXED_EVIDENCE)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_smooth_planes(ks_graph *graph, ks_resource dense, ks_guide shades, ks_resource votes,
                             ks_resource evidence, int spacing)
{
    static const ks_kernel kernel = {
        .name = "smooth planes",
        .inputs = {{"dense", FLOATS},
                   {"shades", FLOATS},
                   {"votes", FLOATS},
                   {"evidence", FLOATS, true}},
        .outputs = {{"result", FLOATS}},
        .params_size = sizeof(ks_smoothing_params),
        .cpu = KS_CPU_VARIANTS(smooth_planes),
        .gl = smooth_on_gl,
    };
    ks_pass pass = {&kernel, .inputs = {dense, shades.planes, votes, evidence},
                    .params = &(ks_smoothing_params){spacing}};
    add_pass(graph, &pass, dense.shape, 1);
    return pass.outputs[0];
}

static void enlarge_on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(pass, &(ks_step){.compute = "stereo/enlarge_cells.comp",
                                         .uniforms = {KS_UNIFORM("same_cells", KS_SAME_CELLS)}});
}

ks_rated_map ks_enlarge_cells(ks_graph *graph, ks_resource dense, ks_rated_map known,
                              ks_guide shades, const ks_view *view)
{
    static const ks_kernel kernel = {
        .name = "enlarge cells",
        .inputs = {{"dense", FLOATS},
                   {"known", FLOATS},
                   {"cell_confidence", FLOATS, true},
                   {"shades", FLOATS},
                   {"grey", FLOATS},
                   {"gain", FLOATS}},
        .outputs = {{"disparities", FLOATS}, {"confidence", FLOATS, true}},
        .cpu = KS_CPU_VARIANTS(enlarge_cells),
        .gl = enlarge_on_gl,
    };
    ks_pass pass = {&kernel, .inputs = {dense, known.disparity, known.confidence, shades.planes,
                                        view->grey, view->gain}};
    add_pass(graph, &pass, view->grey.shape, 0.7);
    return (ks_rated_map){pass.outputs[0], known.confidence.id ? pass.outputs[1] : KS_NO_RESOURCE};
}
