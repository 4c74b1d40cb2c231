/* `kasane view FILE` computes nothing. Saving converts the file. */
#include "viewer/mode.h"

/* The operation's own figures come only with the first plane. */
static ks_status describe(workbench *bench)
{
    const ks_stack_shape shape = bench->filling->layers[FIRST_INPUT].shape;
    report_integer(&bench->call, "width", shape.width);
    report_integer(&bench->call, "height", shape.height);
    report_integer(&bench->call, "channels", shape.bands);
    return KS_OK;
}

const mode convert_mode = {
    .title = "Image",
    .views = {{"image", {{PICTURE, FIRST_INPUT}}}, {"map", {{COLOUR_MAP, FIRST_INPUT}}}},
    .describe = describe,
};
