#include "viewer/session.h"

ks_status fail_with(invocation *call, const job_error *failure)
{
    snprintf(call->detail, sizeof call->detail, "%s", failure->excerpt);
    return fail(call, failure->status, "%s", failure->message);
}

/* Adopting the context also loads OpenGL's functions, for the whole program. */
ks_status open_computing(session *run)
{
    app *viewer = &run->app;
    const ks_context_options *options = &viewer->call->state->settings;
    job_error failure = {0};
    if (open_workbench(&run->bench, viewer->call, run->options->shaders, &failure) != KS_OK)
        return fail_with(viewer->call, &failure);
    KS_TRY(ks_context_gl_info(run->bench.call.context, &viewer->gl));
    viewer->job.device = options->device != KS_DEVICE_AUTO ? options->device
                         : viewer->gl.software             ? KS_DEVICE_CPU
                                                           : KS_DEVICE_GL;
    return KS_OK;
}

ks_status open_drawing(session *run)
{
    app *viewer = &run->app;
    viewer->painter.coarse = viewer->gl.software;
    KS_TRY(open_canvas(viewer->call, &viewer->canvas));
    return open_layer_painter(viewer->call, &viewer->painter);
}

void close_drawing(session *run)
{
    close_layer_painter(&run->app.painter);
    close_canvas(&run->app.canvas);
}

static void report_profile(invocation *call, const result *made)
{
    json_t *passes = json_array();
    for (const ks_timing_total *pass = made->passes; pass < made->passes + made->pass_count; pass++)
        json_array_append_new(
            passes, json_pack("{s:s,s:f}", "pass", pass->name, "ms", 1e3 * pass->sum.seconds));
    json_object_set_new(call->report, "profile", passes);
}

void report_command(app *viewer)
{
    report_text(viewer->call, "command", describe_command(viewer, false));
}

/* The figures of a saved result are those of all that was written. */
static ks_status report(session *run)
{
    app *viewer = &run->app;
    invocation *call = viewer->call;
    const result *made = shown_result(viewer);
    report_command(viewer);
    if (!made)
        return KS_OK;
    report_device(call, made->device);
    if (made->timeline.length != 1)
        report_integer(call, "frame", made->timeline.frame);
    if (made->timeline.slices > 1)
        report_integer(call, "slice", made->timeline.slice);
    json_object_update(call->report, made->report);
    if (viewer->saved)
        json_object_update(call->report, viewer->saved->report);
    if (*viewer->scale_text)
        report_text(call, "scale_bar", viewer->scale_text);
    if (viewer->has_pin)
        json_object_set_new(call->report, "cursor", report_pin(viewer));
    if (call->state->settings.profile)
        report_profile(call, made);
    return run->bench.drawings ? write_drawings(call, run->bench.drawings) : KS_OK;
}

ks_status close_computing(session *run, ks_status status)
{
    if (status == KS_OK)
        status = report(run);
    close_workbench(&run->bench);
    return status;
}
