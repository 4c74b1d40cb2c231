#include "viewer/mode.h"
#include "viewer/modes/register/correlation.h"

#include <kasane/warp.h>

#include <string.h>

enum {
    ALIGNED = FIRST_OUTPUT,
    CORRELATION = FIRST_OWN_LAYER,
};

static void add_map_facts(workbench *bench)
{
    const char *name = json_string_value(json_object_get(bench->call.report, "unit"));
    const bool in_degrees = name && strcmp(name, "°") == 0;
    char unit[16] = "";
    if (name)
        snprintf(unit, sizeof unit, in_degrees ? "%s" : " %s", name);
    add_fact(bench, "map_dx", "map error x", in_degrees ? 7 : 3, unit);
    add_fact(bench, "map_dy", "map error y", in_degrees ? 7 : 3, unit);
}

static ks_status describe(workbench *bench)
{
    layer *layers = bench->filling->layers;
    ks_registration found = *(const ks_registration *)bench->call.task->figures;
    if (json_object_get(bench->call.report, "map_dx")) {
        add_map_facts(bench);
        found.dx = found.dy = 0; /* the shift between the arrays says little, and is undone too */
    }
    KS_TRY(correlate(&bench->display, &layers[FIRST_INPUT], &layers[SECOND_INPUT], &found,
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
    .slider_ranges = {
        {"max-shift", 0, 256, 1},
        {"expected-dx", -256, 256, 1},
        {"expected-dy", -256, 256, 1},
        {"fill", 0, 255, 1},
    },
    .controls = {&ks_register_option_table, &ks_warp_option_table},
    .describe = describe,
};
