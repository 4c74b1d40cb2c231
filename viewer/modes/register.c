#include "viewer/modes/mode.h"

#include <kasane/register.h>
#include <kasane/warp.h>

enum {
    MOTION = FIRST_OWN_LAYER,
    ALIGNED,
    CORRELATION,
    UNROUNDED, /* the aligned image again, on the host, if floats would round its type */
};

/* Warps floats, so that what the moving image does not cover is NaN and shows as missing. */
static ks_resource align(const workbench *bench, ks_graph *graph, ks_resource moving,
                         ks_resource motion)
{
    const ks_shape reference = bench->sources[0].shape;
    return ks_graph_warp(graph, ks_graph_convert(graph, moving, KS_F32), motion, reference.width,
                         reference.height, (const void *)&bench->job.settings.options[1]);
}

static ks_status build(workbench *bench)
{
    const ks_resource *images = bench->sources;
    const ks_resource motion = ks_graph_register(bench->graph, images[0], images[1],
                                                 (const void *)bench->job.settings.options);
    const ks_resource aligned = align(bench, bench->graph, images[1], motion);
    bench->bindings[MOTION] = (binding){.on_host = true, .never_drawn = true};
    KS_TRY(bind_layer(bench, MOTION, motion));
    return bind_layer(bench, ALIGNED, aligned);
}

static ks_status realign(workbench *bench, const double matrix[6])
{
    float values[6];
    for (int i = 0; i < COUNT(values); i++)
        values[i] = (float)matrix[i];
    const ks_image row = ks_image_wrap(values, (ks_shape){COUNT(values), 1, 1, KS_F32});
    layer *shown = &bench->filling->layers[ALIGNED];
    ks_graph *graph;
    KS_TRY(ks_graph_create(bench->call.context, &graph));
    const ks_resource moving = ks_graph_input(graph, "moving", &bench->inputs.frames[1]);
    const ks_resource aligned = align(bench, graph, moving, ks_graph_input(graph, "matrix", &row));
    if (shown->host.data)
        ks_graph_output(graph, aligned, &shown->host);
    else
        ks_graph_output_texture(graph, aligned, shown->texture);
    KS_TRY(ks_graph_finish(graph));
    return shown->host.data ? upload_layer(&bench->call, shown, &shown->host) : KS_OK;
}

/* The graph has taken only the first look. */
static ks_status find_motion(workbench *bench, ks_registration *found)
{
    const ks_image *frames = bench->inputs.frames;
    const ks_registration first = ks_registration_unpack(bench->filling->layers[MOTION].host.data);
    *found = first;
    KS_TRY(ks_registration_verify(bench->call.context, &frames[0], &frames[1],
                                  (const void *)bench->job.settings.options, found));
    for (int i = 0; i < COUNT(first.matrix); i++)
        if (found->matrix[i] != first.matrix[i])
            return realign(bench, found->matrix);
    return KS_OK;
}

static ks_status keep_unrounded(workbench *bench, const double matrix[6])
{
    const ks_image *moving = &bench->inputs.frames[1];
    const ks_warp_options *options = (const void *)&bench->job.settings.options[1];
    ks_shape shape = bench->filling->layers[ALIGNED].shape;
    shape.type = moving->shape.type;
    if (options->interpolation != KS_INTERPOLATION_NEAREST || ks_type_size(shape.type) < 4)
        return KS_OK;
    ks_image *kept = &bench->filling->layers[UNROUNDED].host;
    KS_TRY(ks_image_create(bench->call.context, shape, kept));
    return ks_warp(bench->call.context, moving, matrix, kept, options);
}

static ks_status describe(workbench *bench)
{
    result *made = bench->filling;
    const layer *moving = &made->layers[SECOND_INPUT];
    ks_registration found;
    KS_TRY(find_motion(bench, &found));
    KS_TRY(keep_unrounded(bench, found.matrix));
    made->unreliable = !found.ok;
    add_fact(bench, "dx", "shift right", 3, found.dx, " px");
    add_fact(bench, "dy", "shift down", 3, found.dy, " px");
    add_fact(bench, "angle", "angle", 3, found.angle, "°");
    add_fact(bench, "scale", "scale", 5, found.scale, "");
    add_fact(bench, "confidence", "confidence", 2, found.confidence, "");
    if (!found.ok && !*made->trouble.message)
        snprintf(made->trouble.message, sizeof made->trouble.message,
                 "no reliable match: this is only the best guess");
    title_picture(bench, ALIGNED, "Aligned", SECOND_INPUT);
    KS_TRY(correlate(&bench->call, &made->layers[FIRST_INPUT], moving, found.matrix,
                     &made->layers[CORRELATION]));
    title_layer(bench, CORRELATION, "Correlation", 0, 1);
    return KS_OK;
}

static ks_status save(invocation *call, const result *made, const char *path)
{
    if (made->unreliable)
        return fail(call, KS_ERROR_ARGUMENT, "there is no reliable match, so nothing was written");
    const ks_image *unrounded = &made->layers[UNROUNDED].host;
    if (unrounded->data)
        return write_warped(call, path, unrounded, made->files[0], made->files[1]);
    ks_image aligned;
    ks_status status =
        read_layer(call, &made->layers[ALIGNED], made->layers[SECOND_INPUT].shape.type, &aligned);
    if (status == KS_OK)
        status = write_warped(call, path, &aligned, made->files[0], made->files[1]);
    ks_image_destroy(&aligned);
    return status;
}

// clang-format off
#define BEFORE_PANE {OVERLAY, FIRST_INPUT, SECOND_INPUT, "Before"}
#define AFTER_PANE {OVERLAY, FIRST_INPUT, ALIGNED, "After"}
#define DIFFERENCE_PANE {DIFFERENCE, FIRST_INPUT, ALIGNED, "Difference", .reach = 0.25f}
#define SURFACE_PANE {SURFACE, CORRELATION, .title = "Correlation surface"}

const mode register_mode = {
    .name = "register",
    .title = "Register",
    .command = {
        .name = "view register",
        .operands = "[REFERENCE MOVING]",
        .summary = "Show how well one image, or each frame of a stream, aligns with another",
        .most_operands = 2,
        .output = OUTPUT_OPTIONAL,
        .tables = {&ks_register_option_table, &ks_warp_option_table, &window_option_table},
    },
    .least_files = 2,
    .usual_output = "aligned.tif",
    .samples = {"coffee.png", "coffee_turned.png"},
    .sample_option = {"model", "similarity"},
    .views = {
        {"overview", {BEFORE_PANE, AFTER_PANE, SURFACE_PANE, DIFFERENCE_PANE}},
        {"blink", {{BLINK, FIRST_INPUT, ALIGNED}}},
        {"difference", {DIFFERENCE_PANE}},
        {"overlay", {AFTER_PANE}},
        {"surface", {SURFACE_PANE, {COLOUR_MAP, CORRELATION}}},
        {"images", {{PICTURE, FIRST_INPUT}, {PICTURE, SECOND_INPUT}, {PICTURE, ALIGNED}}},
    },
    .travels = {
        {"max-shift", 0, 256, 1},
        {"expected-dx", -256, 256, 1},
        {"expected-dy", -256, 256, 1},
        {"fill", 0, 255, 1},
    },
    .build = build,
    .describe = describe,
    .save = save,
};
