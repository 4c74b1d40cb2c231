/* Running a planned graph, and timing the run. */
#include "graph/graph.h"

#include <string.h>

static bool is_on_gl(const ks_graph *graph)
{
    return graph->executor == &ks_gl_executor;
}

/* Until the run ends, an entry holds the time at which it started. */
void ks_graph_time(ks_graph *graph, ks_timing entry)
{
    if (!graph->timings)
        return;
    if (is_on_gl(graph))
        ks_gl_mark(graph->context, graph->timing_count);
    entry.seconds = omp_get_wtime();
    graph->timings[graph->timing_count++] = entry;
}

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static void add_up(ks_timing *total, const ks_timing *entry)
{
    total->seconds += entry->seconds;
    total->dispatches += entry->dispatches;
    total->invocations += entry->invocations;
    total->bytes += entry->bytes;
}

/* Turns starting times into durations, and adds up the entries that share their names. */
static void finish_timings(ks_graph *graph)
{
    ks_graph_time(graph, (ks_timing){"end"});
    ks_timing *timings = graph->timings;
    for (int i = 0; is_on_gl(graph) && i < graph->timing_count; i++)
        timings[i].seconds = ks_gl_mark_time(graph->context, i);

    int kept = 0;
    for (int i = 0; i + 1 < graph->timing_count; i++) {
        ks_timing entry = timings[i];
        entry.seconds = timings[i + 1].seconds - entry.seconds;
        int twin = 0;
        while (twin < kept && !(same_text(timings[twin].pass, entry.pass) &&
                                same_text(timings[twin].step, entry.step)))
            twin++;
        if (twin == kept)
            timings[kept++] = entry;
        else
            add_up(&timings[twin], &entry);
    }
    graph->timing_count = kept;
}

const ks_timing *ks_graph_timings(const ks_graph *graph, int *count)
{
    *count = graph->timing_count;
    return graph->timings;
}

static ks_timing_total empty_total(const ks_timing *entry, bool by_step)
{
    const bool has_step = by_step && entry->step && !same_text(entry->step, entry->pass);
    ks_timing_total total = {.sum.transfer = entry->transfer};
    snprintf(total.name, sizeof total.name, "%s%s%s", entry->pass, has_step ? ": " : "",
             has_step ? entry->step : "");
    return total;
}

int ks_graph_add_timings(const ks_graph *graph, bool by_step, ks_timing_total totals[], int count,
                         int capacity)
{
    for (int i = 0; i < graph->timing_count; i++) {
        const ks_timing_total named = empty_total(&graph->timings[i], by_step);
        int place = 0;
        while (place < count && place + 1 < capacity && strcmp(totals[place].name, named.name) != 0)
            place++;
        if (place == count)
            totals[count++] = place + 1 < capacity ? named : (ks_timing_total){"other passes"};
        add_up(&totals[place].sum, &graph->timings[i]);
    }
    return count;
}

void ks_graph_abandon_run(ks_graph *graph, const char *message)
{
    graph->abandoned = message;
    graph->watch.stopped = true;
}

ks_status ks_graph_execute(ks_graph *graph, bool ahead)
{
    ks_context *context = graph->context;
    if (graph->rebound)
        KS_TRY(ks_graph_check_bindings(graph));

    if (is_on_gl(graph))
        KS_TRY(ks_gl_enter(context));
    graph->timing_count = 0;
    graph->abandoned = NULL;
    graph->watch = (ks_watch){context->callbacks.interrupted, context->callbacks.user};
    graph->executor->run(graph);
    if (is_on_gl(graph) && !ahead && !graph->watch.stopped)
        ks_graph_collect(graph, graph->turn);
    finish_timings(graph);
    if (is_on_gl(graph))
        KS_TRY(ks_gl_leave(context, KS_OK));
    if (graph->abandoned)
        return ks_fail(context, KS_ERROR_LIMIT, "%s", graph->abandoned);
    if (graph->watch.stopped)
        return ks_fail(context, KS_CANCELLED, "the run was interrupted");

    graph->rebound = graph->constants_stale = false;
    graph->has_history = true;
    return KS_OK;
}

ks_status ks_graph_conclude(ks_graph *graph, double start, ks_status status)
{
    const ks_callbacks *callbacks = &graph->context->callbacks;
    if (status != KS_OK)
        return status;
    ks_choice_learn(graph, omp_get_wtime() - start);
    if (callbacks->graph_ran && !graph->on_host)
        callbacks->graph_ran(callbacks->user, graph);
    return KS_OK;
}

ks_status ks_graph_run(ks_graph *graph)
{
    ks_gl_hold(graph->context);
    ks_status status = ks_graph_reconsider(graph);
    const double start = omp_get_wtime();
    if (status == KS_OK)
        status = ks_graph_execute(graph, false);
    ks_gl_let_go(graph->context);
    return ks_graph_conclude(graph, start, status);
}

void ks_graph_rewind(ks_graph *graph)
{
    graph->has_history = false;
}

ks_status ks_graph_finish(ks_graph *graph)
{
    const ks_status status = ks_graph_run(graph);
    ks_graph_destroy(graph);
    return status;
}
