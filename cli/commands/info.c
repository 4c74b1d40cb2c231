/* kasane info [FILE] */
#include "cli/task/task.h"

#include <kasane/metadata.h>

static void report_unless_empty(invocation *call, const char *key, json_t *value)
{
    if (json_object_size(value) || json_array_size(value))
        json_object_set(call->report, key, value);
    json_decref(value);
}

static void report_rulers(invocation *call, const ks_ruler rulers[KS_AXES])
{
    json_t *spacing = json_object();
    json_t *units = json_object();
    for (int axis = KS_AXES - 1; axis >= 0; axis--) {
        const char letter[] = {"TZCYX"[axis], '\0'};
        if (rulers[axis].spacing > 0)
            json_object_set_new(spacing, letter, json_number(rulers[axis].spacing));
        if (*rulers[axis].unit)
            json_object_set_new(units, letter, json_text(rulers[axis].unit));
    }
    report_unless_empty(call, "spacing", spacing);
    report_unless_empty(call, "units", units);
}

static void report_metadata(invocation *call, const ks_metadata *metadata)
{
    json_t *names = json_array();
    for (int i = 0; i < metadata->band_count && metadata->bands[i].name; i++)
        json_array_append_new(names, json_text(metadata->bands[i].name));
    report_unless_empty(call, "channel_names", names);
    report_rulers(call, metadata->rulers);
    if (metadata->has_nodata)
        report_number(call, "nodata", metadata->nodata);
    json_object_set_new(call->report, "georeferenced", json_boolean(metadata->georeferenced));
    if (metadata->epsg)
        report_integer(call, "epsg", metadata->epsg);
    const double *t = metadata->transform;
    if (t[1] || t[2])
        json_object_set_new(call->report, "transform",
                            json_pack("[ffffff]", t[0], t[1], t[2], t[3], t[4], t[5]));
}

static ks_status describe_file(invocation *call)
{
    ks_stack *stack;
    call->in_turn = true;
    KS_TRY(open_input(call, call->operands, 1, &stack));
    KS_TRY(ks_stack_seek(stack, 0, &(bool){false}));
    const ks_metadata *metadata = ks_stack_metadata(stack);
    const ks_stack_shape shape = stack->shape;
    report_text(call, "format", metadata->format);
    report_text(call, "type", ks_type_name(shape.type));
    report_text(call, "axes", metadata->axes);
    report_integer(call, "width", shape.width);
    report_integer(call, "height", shape.height);
    report_integer(call, "channels", shape.bands);
    report_integer(call, "slices", shape.slices);
    report_integer(call, "times",
                   shape.times ? shape.times : ks_frame_source_expected(stack->frames));
    if (metadata->series > 1)
        report_integer(call, "series", metadata->series);
    if (metadata->levels > 1)
        report_integer(call, "levels", metadata->levels);
    report_metadata(call, metadata);
    return KS_OK;
}

static ks_status run(invocation *call)
{
    if (call->operand_count)
        return describe_file(call);
    return report_devices(call, ks_context_settings(call->context).device == KS_DEVICE_GL);
}

const command info_command = {
    .name = "info",
    .operands = "[FILE]",
    .summary =
        "Describe a file, or show the version, the CPU's instruction set and the OpenGL device",
    .most_operands = 1,
    .run = run,
};
