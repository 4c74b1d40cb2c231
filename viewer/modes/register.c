#include "viewer/modes/mode.h"

#include <kasane/register.h>
#include <kasane/warp.h>

enum {
    MOTION = FIRST_OWN_LAYER,
    ALIGNED,
    CORRELATION,
};

/* Warps floats, so that what the moving image does not cover is NaN and shows as missing. */
static ks_status build(workbench *bench)
{
    ks_graph *graph = bench->graph;
    const option_values *options = bench->job.settings.options;
    const ks_resource reference = bench->sources[0];
    const ks_resource moving = bench->sources[1];
    const ks_resource motion = ks_graph_register(graph, reference, moving, (const void *)options);
    const ks_resource aligned =
        ks_graph_warp(graph, ks_graph_convert(graph, moving, KS_F32), motion, reference.shape.width,
                      reference.shape.height, (const void *)&options[1]);
    bench->bindings[MOTION] = (binding){.on_host = true, .never_drawn = true};
    KS_TRY(bind_layer(bench, MOTION, motion));
    return bind_layer(bench, ALIGNED, aligned);
}

static ks_status describe(workbench *bench)
{
    result *made = bench->filling;
    const layer *moving = &made->layers[SECOND_INPUT];
    const ks_registration found = ks_registration_unpack(made->layers[MOTION].host.data);
    add_fact(bench, "dx", "shift right", 3, found.dx, " px");
    add_fact(bench, "dy", "shift down", 3, found.dy, " px");
    add_fact(bench, "angle", "angle", 3, found.angle, "°");
    add_fact(bench, "scale", "scale", 5, found.scale, "");
    add_fact(bench, "confidence", "confidence", 2, found.confidence, "");
    if (!found.ok)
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
    if (!ks_registration_unpack(made->layers[MOTION].host.data).ok)
        return fail(call, KS_ERROR_ARGUMENT, "there is no reliable match, so nothing was written");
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
