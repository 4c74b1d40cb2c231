#include "cli/flow/flow.h"
#include "viewer/mode.h"

enum {
    FIELD = FIRST_OUTPUT + KS_FLOW_FIELD,
    CONFIDENCE = FIRST_OUTPUT + KS_FLOW_CONFIDENCE,
    UNCERTAINTY = FIRST_OUTPUT + KS_FLOW_UNCERTAINTY,
    STRAIN = FIRST_OUTPUT + KS_FLOW_STRAIN,
    ALIGNED = FIRST_OUTPUT + KS_FLOW_ALIGNED,
    ARROWS = FIRST_OWN_LAYER,
    LENGTH,
    VORTICITY,
};

static ks_status add_layer(workbench *bench, int index, const ks_image *image, span limits,
                           const char *title)
{
    layer *added = &bench->filling->layers[index];
    KS_TRY(fill_layer(&bench->display, added, image));
    describe_bands(added, NULL);
    set_limits(added, limits);
    title_layer(bench, index, title);
    return KS_OK;
}

/* It reuses the buffer of the lengths. */
static ks_status add_vorticity(workbench *bench, const ks_image *strain, const ks_image *buffer)
{
    for (int y = 0; y < buffer->shape.height; y++)
        for (int x = 0; x < buffer->shape.width; x++)
            ((float *)ks_image_row(buffer, y))[x] =
                ((const float *)ks_image_row(strain, y))[4 * x + 3];
    span bulk;
    find_bulk(buffer, 0.005, &bulk.low, &bulk.high);
    return add_layer(bench, VORTICITY, buffer, bulk, "Vorticity");
}

static ks_status describe(workbench *bench)
{
    const layer *layers = bench->filling->layers;
    field_drawing drawing = {1, .unit = ((const ks_flow_summary *)bench->call.task->figures)->unit};
    ks_image lengths = {0};
    ks_image picture = {0};
    ks_status status =
        draw_field(bench->display.context, &layers[FIELD].samples, &drawing, &lengths, &picture);
    if (status == KS_OK)
        status = add_layer(bench, ARROWS, &picture, (span){0, UINT8_MAX}, "Flow");
    if (status == KS_OK)
        status = add_layer(bench, LENGTH, &lengths,
                           (span){0, drawing.longest > 0 ? drawing.longest : 1}, "Length");
    if (status == KS_OK && layers[STRAIN].present)
        status = add_vorticity(bench, &layers[STRAIN].samples, &lengths);
    ks_image_destroy(&lengths);
    ks_image_destroy(&picture);
    return status;
}

// clang-format off
#define ARROWS_PANE {PICTURE, ARROWS, FIELD, .marked = true}

const mode flow_mode = {
    .samples = {"coffee.png", "coffee_turned.png"},
    .views = {
        {"overview", {{PICTURE, FIRST_INPUT}, ARROWS_PANE, {COLOUR_MAP, LENGTH}, {COLOUR_MAP, CONFIDENCE}}},
        {"arrows", {ARROWS_PANE}},
        {"vorticity", {ARROWS_PANE, {COLOUR_MAP, VORTICITY, STRAIN}}},
        {"uncertainty", {ARROWS_PANE, {COLOUR_MAP, UNCERTAINTY, .unit = " px"}}},
        {"overlay", {{OVERLAY, FIRST_INPUT, SECOND_INPUT, "Before"}, {OVERLAY, FIRST_INPUT, ALIGNED, "After"}}},
    },
    .on_demand = LAYER_BIT(STRAIN) | LAYER_BIT(UNCERTAINTY) | LAYER_BIT(ALIGNED),
    .slider_ranges = {{"window", 8, 128, 1}, {"step", 1, 32, 1}, {"max-shift", 1, 256, 1}},
    .controls = {&ks_flow_option_table},
    .describe = describe,
};
// clang-format on
