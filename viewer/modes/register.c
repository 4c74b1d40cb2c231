#include "viewer/mode.h"
#include "viewer/modes/register/correlation.h"

#include <kasane/warp.h>

enum {
    ALIGNED = FIRST_OUTPUT,
    CORRELATION = FIRST_OWN_LAYER,
};

static ks_status describe(workbench *bench)
{
    layer *layers = bench->filling->layers;
    const ks_registration *found = bench->call.task->figures;
    KS_TRY(correlate(&bench->display, &layers[FIRST_INPUT], &layers[SECOND_INPUT], found,
                     &layers[CORRELATION]));
    title_layer(bench, CORRELATION, "Correlation");
    return KS_OK;
}

// clang-format off
#define BEFORE_PANE {OVERLAY, FIRST_INPUT, SECOND_INPUT, "Before"}
#define AFTER_PANE {OVERLAY, FIRST_INPUT, ALIGNED, "After"}
#define DIFFERENCE_PANE {DIFFERENCE, FIRST_INPUT, ALIGNED, "Difference", .reach = 0.25f}
#define SURFACE_PANE {SURFACE, CORRELATION, .title = "Correlation surface"}

const mode register_mode = {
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
    .controls = {&ks_register_option_table, &ks_warp_option_table},
    .describe = describe,
};
