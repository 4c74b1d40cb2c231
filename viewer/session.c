#include "viewer/session.h"

ks_status fail_with(invocation *call, const trouble *failure)
{
    snprintf(call->detail, sizeof call->detail, "%s", failure->excerpt);
    return fail(call, failure->status, "%s", failure->message);
}

/* Adopting the context also loads OpenGL's functions, for the whole program. */
ks_status open_computing(session *run)
{
    app *viewer = &run->app;
    const ks_context_options *options = &viewer->call->state->settings;
    trouble failure = {0};
    if (open_workbench(&run->bench, options, run->options->shaders, &failure) != KS_OK)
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
    viewer->painter.thrifty = viewer->gl.software;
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

static ks_status write_graph(invocation *call, const ks_graph *graph)
{
    ks_output *output;
    KS_TRY(ks_output_open(call->context, call->state->common.graph, &output));
    ks_graph_write_dot(graph, ks_output_stream(output));
    return ks_output_close(output, KS_OK);
}

void report_command(app *viewer)
{
    char line[LONGEST_COMMAND];
    write_command(current_settings(viewer), viewer->job.device,
                  ks_context_settings(viewer->call->context).meaning, false, line);
    report_text(viewer->call, "command", line);
}

static ks_status report(session *run)
{
    app *viewer = &run->app;
    invocation *call = viewer->call;
    const result *made = shown_result(viewer);
    report_command(viewer);
    if (!made)
        return KS_OK;
    report_text(call, "device", made->device == KS_DEVICE_GL ? "gl" : "cpu");
    if (made->timeline.length != 1)
        report_integer(call, "frame", made->timeline.frame);
    for (int i = 0; i < made->fact_count; i++)
        report_number(call, made->facts[i].key, made->facts[i].value);
    if (call->state->settings.profile)
        report_profile(call, made);
    return call->state->common.graph && run->bench.graph ? write_graph(call, run->bench.graph)
                                                         : KS_OK;
}

ks_status close_computing(session *run, ks_status status)
{
    if (status == KS_OK)
        status = report(run);
    close_workbench(&run->bench);
    return status;
}
