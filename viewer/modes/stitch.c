/* Stitching is no operation. The mosaic is a stack, which is shown as a file would be. */
#include "cli/stitch/stitch.h"
#include "viewer/mode.h"

#include <stdlib.h>

enum {
    MOSAIC = FIRST_INPUT,
    LAYOUT = FIRST_OWN_LAYER,
};

static ks_status open_mosaic(workbench *bench)
{
    invocation *call = &bench->call;
    stitching *placed = bench->held = calloc(1, sizeof *placed);
    if (!placed)
        return fail(call, KS_ERROR_MEMORY, "out of memory");
    bench->results[0].layers[MOSAIC].files = bench->results[1].layers[MOSAIC].files = 0;
    KS_TRY(begin_stitching(call, placed));
    KS_TRY(start_task(call, ks_find_operation(IMAGE_MODE)));
    ks_stack **drawn = claim_stack(call);
    KS_TRY(ks_mosaic_stack(placed->mosaic, call->options[STITCH_WARP], drawn));
    call->task->inputs[0] = *drawn;
    return KS_OK;
}

static void close_mosaic(workbench *bench)
{
    if (bench->held)
        end_stitching(bench->held);
    free(bench->held);
}

static ks_status describe(workbench *bench)
{
    const stitching *placed = bench->held;
    layer *layout = &bench->filling->layers[LAYOUT];
    KS_TRY(report_stitching(&bench->call, placed));
    bench->filling->ok = !bench->call.unreliable;
    json_object_set_new(bench->call.report, "ok", json_boolean(bench->filling->ok));
    add_fact(bench, "matched", "tiles matched", 0, NULL);
    add_fact(bench, "residual", "residual", 2, " px");
    add_fact(bench, "distortion", "distortion", 4, NULL);
    ks_image picture;
    ks_status status = ks_mosaic_draw_layout(placed->mosaic, &picture);
    if (status == KS_OK)
        status = fill_layer(&bench->display, layout, &picture);
    ks_image_destroy(&picture);
    KS_TRY(status);
    describe_bands(layout, NULL);
    title_layer(bench, MOSAIC, "Mosaic");
    title_layer(bench, LAYOUT, "Matches and their residuals");
    return KS_OK;
}

// clang-format off
const mode stitch_mode = {
    .usual_output = "mosaic.tif",
    .samples = {"tile_0.png", "tile_1.png", "tile_2.png", "tile_3.png", "tile_4.png", "tile_5.png"},
    .names_operands = "positions",
    .views = {
        {"overview", {{PICTURE, MOSAIC}, {PICTURE, LAYOUT}}},
        {"mosaic", {{PICTURE, MOSAIC}}},
        {"layout", {{PICTURE, LAYOUT}}},
    },
    .slider_ranges = {{"overlap", 0, 0.6, 0.01}, {"max-shift", 1, 256, 1}, {"fill", 0, 255, 1}},
    .controls = {&ks_stitch_option_table, &ks_slide_option_table, &ks_warp_option_table},
    .open = open_mosaic,
    .describe = describe,
    .close = close_mosaic,
};
