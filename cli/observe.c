/* Listens to the engine: its warnings, its progress, and the graphs that it runs. */
#include "cli/frame.h"

#include <stdlib.h>
#include <string.h>

static bool note_progress(void *user, const char *task, double fraction)
{
    struct invocation_state *state = user;
    if (!state->common.quiet)
        show_progress(state, task, fraction);
    return !interrupting_signal();
}

static void add_count(json_t *row, const char *key, size_t count)
{
    const json_int_t before = json_integer_value(json_object_get(row, key));
    json_object_set_new(row, key, json_integer(before + (json_int_t)count));
}

static void add_timing(json_t *profile, const ks_timing *timing)
{
    const bool has_step = timing->step && strcmp(timing->step, timing->pass) != 0;
    char name[256];
    snprintf(name, sizeof name, "%s%s%s", timing->pass, has_step ? ": " : "",
             has_step ? timing->step : "");
    if (!json_object_get(profile, name))
        json_object_set_new(profile, name, json_pack("{s:s}", "pass", name));
    json_t *row = json_object_get(profile, name);
    const double before = json_real_value(json_object_get(row, "ms"));
    json_object_set_new(row, "ms", json_real(before + 1e3 * timing->seconds));
    if (timing->dispatches > 0) {
        add_count(row, "dispatches", timing->dispatches);
        add_count(row, "invocations", timing->invocations);
        add_count(row, "bytes", timing->bytes);
    }
}

static void add_drawing(json_t *drawings, const ks_graph *graph)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return;
    ks_graph_write_dot(graph, stream);
    if (fclose(stream) == 0)
        json_object_set_new_nocheck(drawings, text, json_true());
    free(text);
}

static void note_graph(void *user, const ks_graph *graph)
{
    struct invocation_state *state = user;
    if (state->device != KS_DEVICE_GL)
        state->device = ks_graph_device(graph);
    int count;
    const ks_timing *timings = ks_graph_timings(graph, &count);
    for (int i = 0; i < count; i++)
        add_timing(state->profile, &timings[i]);
    if (state->common.graph)
        add_drawing(state->drawings, graph);
}

void start_observing(invocation *call)
{
    struct invocation_state *state = call->state;
    state->profile = json_object();
    state->drawings = json_object();
    const bool quiet = state->common.quiet;
    const ks_callbacks callbacks = {
        .log = quiet ? NULL : show_warning,
        .progress = note_progress,
        .graph_ran = note_graph,
        .user = state,
    };
    ks_context_set_callbacks(call->context, &callbacks);
}

static ks_status write_drawings(invocation *call)
{
    ks_output *output;
    KS_TRY(ks_output_open(call->context, call->state->common.graph, &output));
    const char *drawing;
    json_t *unused;
    json_object_foreach (call->state->drawings, drawing, unused)
        fputs(drawing, ks_output_stream(output));
    return ks_output_close(output, KS_OK);
}

static void print_profile(json_t *profile)
{
    double total = 0;
    const char *name;
    json_t *row;
    json_object_foreach (profile, name, row) {
        const double milliseconds = json_real_value(json_object_get(row, "ms"));
        const double dispatches = json_number_value(json_object_get(row, "dispatches"));
        total += milliseconds;
        fprintf(stderr, "%10.3f ms  %s", milliseconds, name);
        if (dispatches > 0)
            fprintf(stderr, " (%.0f dispatch%s, %.2f MB)", dispatches, dispatches > 1 ? "es" : "",
                    1e-6 * json_number_value(json_object_get(row, "bytes")));
        fputc('\n', stderr);
    }
    fprintf(stderr, "%10.3f ms  in all\n", total);
}

static void report_profile(invocation *call)
{
    json_t *rows = json_array();
    const char *name;
    json_t *row;
    json_object_foreach (call->state->profile, name, row)
        json_array_append(rows, row);
    json_object_set_new(call->report, "profile", rows);
}

ks_status finish_observing(invocation *call, ks_status status)
{
    struct invocation_state *state = call->state;
    erase_progress(state);
    if (state->device != KS_DEVICE_AUTO && !json_object_get(call->report, "device"))
        report_text(call, "device", state->device == KS_DEVICE_GL ? "gl" : "cpu");
    if (status == KS_OK && state->settings.profile && call->json)
        report_profile(call);
    else if (status == KS_OK && state->settings.profile)
        print_profile(state->profile);
    if (status == KS_OK && state->common.graph)
        status = write_drawings(call);
    json_decref(state->profile);
    json_decref(state->drawings);
    return status;
}
