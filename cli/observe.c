/* Listens to the engine: its warnings, its progress, and the graphs that it runs. */
#include "cli/frame.h"

#include <stdlib.h>

static bool note_progress(void *user, const char *task, double fraction)
{
    struct invocation_state *state = user;
    if (!state->common.quiet)
        show_progress(state, task, fraction);
    return !interrupting_signal();
}

void add_drawing(json_t *drawings, const ks_graph *graph)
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
    state->timing_count =
        ks_graph_add_timings(graph, true, state->timings, state->timing_count, MAX_TIMINGS);
    if (state->common.graph)
        add_drawing(state->drawings, graph);
}

void start_observing(invocation *call)
{
    struct invocation_state *state = call->state;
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

ks_status write_drawings(invocation *call, json_t *drawings)
{
    ks_output *output;
    KS_TRY(ks_output_open(call->context, call->state->common.graph, &output));
    const char *drawing;
    json_t *unused;
    json_object_foreach (drawings, drawing, unused)
        fputs(drawing, ks_output_stream(output));
    return ks_output_close(output, KS_OK);
}

static void print_profile(const struct invocation_state *state)
{
    double seconds = 0;
    for (int i = 0; i < state->timing_count; i++) {
        const ks_timing *sum = &state->timings[i].sum;
        seconds += sum->seconds;
        fprintf(stderr, "%10.3f ms  %s", 1e3 * sum->seconds, state->timings[i].name);
        if (sum->dispatches > 0)
            fprintf(stderr, " (%d dispatch%s, %.2f MB)", sum->dispatches,
                    sum->dispatches > 1 ? "es" : "", 1e-6 * (double)sum->bytes);
        fputc('\n', stderr);
    }
    fprintf(stderr, "%10.3f ms  in all\n", 1e3 * seconds);
}

static json_t *describe_total(const ks_timing_total *total)
{
    const ks_timing *sum = &total->sum;
    json_t *row = json_pack("{s:s,s:f}", "pass", total->name, "ms", 1e3 * sum->seconds);
    if (sum->dispatches > 0) {
        json_object_set_new(row, "dispatches", json_integer(sum->dispatches));
        json_object_set_new(row, "invocations", json_integer((json_int_t)sum->invocations));
        json_object_set_new(row, "bytes", json_integer((json_int_t)sum->bytes));
    }
    return row;
}

static void report_profile(invocation *call)
{
    json_t *rows = json_array();
    for (int i = 0; i < call->state->timing_count; i++)
        json_array_append_new(rows, describe_total(&call->state->timings[i]));
    json_object_set_new(call->report, "profile", rows);
}

ks_status finish_observing(invocation *call, ks_status status)
{
    struct invocation_state *state = call->state;
    erase_progress(state);
    if (state->device != KS_DEVICE_AUTO && !json_object_get(call->report, "device"))
        report_device(call, state->device);
    if (status == KS_OK && state->settings.profile && call->json)
        report_profile(call);
    else if (status == KS_OK && state->settings.profile)
        print_profile(state);
    if (status == KS_OK && state->common.graph)
        status = write_drawings(call, state->drawings);
    json_decref(state->drawings);
    return status;
}
