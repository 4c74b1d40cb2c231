/* Times one row, and prints it. */
#include "bench/runner.h"
#include "cli/clock.h"
#include "cli/command.h"

#include <stdlib.h>

enum {
    LEAST_REPEATS = 3,
    MOST_REPEATS = 201,
    MAX_STAGES = 64
};
#define SECONDS_PER_ROW 0.3

typedef struct samples {
    int count;
    double calls[MOST_REPEATS];
    double kernels[MOST_REPEATS];
    double stages[MAX_STAGES][MOST_REPEATS];
    ks_timing_total totals[MAX_STAGES]; /* of the call under way */
    int stage_count;
    bool by_step;
} samples;

static void note_graph(void *user, const ks_graph *graph)
{
    samples *taken = user;
    taken->stage_count =
        ks_graph_add_timings(graph, taken->by_step, taken->totals, taken->stage_count, MAX_STAGES);
}

static void keep_sample(samples *taken, double seconds)
{
    for (int i = 0; i < taken->stage_count; i++) {
        ks_timing *sum = &taken->totals[i].sum;
        taken->stages[i][taken->count] = sum->seconds;
        taken->kernels[taken->count] += sum->transfer ? 0 : sum->seconds;
        *sum = (ks_timing){.transfer = sum->transfer};
    }
    taken->calls[taken->count++] = seconds;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_milliseconds(double seconds[], int count)
{
    qsort(seconds, count, sizeof *seconds, by_value);
    return 1e3 * seconds[count / 2];
}

static ks_status take_samples(bench *b, const bench_row *row, samples *taken)
{
    taken->by_step = b->state->plan->steps;
    ks_status status = b->quick ? KS_OK : row->call(b->context, row->user);
    ks_context_set_callbacks(b->context, &(ks_callbacks){.graph_ran = note_graph, .user = taken});
    const double deadline = seconds_now() + SECONDS_PER_ROW;
    const int most = b->quick ? 1 : MOST_REPEATS;
    while (status == KS_OK && taken->count < most &&
           (taken->count < LEAST_REPEATS || seconds_now() < deadline)) {
        const double start = seconds_now();
        status = row->call(b->context, row->user);
        keep_sample(taken, seconds_now() - start);
    }
    ks_context_set_callbacks(b->context, NULL);
    return status;
}

static void print_row(FILE *table, json_t *row)
{
    const double call = json_real_value(json_object_get(row, "ms"));
    fprintf(table, "%-9s %-62s %10.3f %10.1f", json_string_value(json_object_get(row, "operation")),
            json_string_value(json_object_get(row, "label")), call, 1e3 / call);
    const json_t *shaders = json_object_get(row, "shader_ms");
    const json_t *rate = json_object_get(row, "gigabytes_per_second");
    if (shaders)
        fprintf(table, " %10.3f", json_real_value(shaders));
    if (rate)
        fprintf(table, " %*.1f", shaders ? 8 : 19, json_real_value(rate));
    fputc('\n', table);
    const char *name;
    json_t *milliseconds;
    json_object_foreach (json_object_get(row, "stages"), name, milliseconds)
        fprintf(table, "%12s%-60s %10.3f\n", "", name, json_real_value(milliseconds));
    fflush(table);
}

static void add_row(bench *b, const bench_row *row, samples *taken)
{
    const bool on_gl = b->device == KS_DEVICE_GL;
    const double call = median_milliseconds(taken->calls, taken->count);
    const double kernels = median_milliseconds(taken->kernels, taken->count);
    json_t *result = json_pack("{s:s,s:s,s:s,s:f}", "operation", b->state->workload, "label",
                               row->label, "device", on_gl ? "gl" : "cpu", "ms", call);
    if (on_gl)
        json_object_set_new(result, "shader_ms", json_real(kernels));
    if (row->bytes > 0)
        json_object_set_new(result, "gigabytes_per_second",
                            json_real(row->bytes * 1e-6 / (on_gl ? kernels : call)));
    if (row->stages || taken->by_step) {
        json_t *stages = json_object();
        for (int i = 0; i < taken->stage_count; i++)
            json_object_set_new(stages, taken->totals[i].name,
                                json_real(median_milliseconds(taken->stages[i], taken->count)));
        json_object_set_new(result, "stages", stages);
    }
    if (b->state->plan->table)
        print_row(b->state->plan->table, result);
    json_array_append_new(b->state->plan->rows, result);
}

void bench_note_failure(bench *b, const char *label)
{
    const bench_plan *plan = b->state->plan;
    const char *message = ks_context_message(b->context);
    if (plan->table) {
        fprintf(plan->table, "%-9s %-62s FAILED: %s\n", b->state->workload, label, message);
        fflush(plan->table);
    }
    json_array_append_new(plan->rows,
                          json_pack("{s:s,s:s,s:s,s:o}", "operation", b->state->workload, "label",
                                    label, "device", b->device == KS_DEVICE_GL ? "gl" : "cpu",
                                    "error", json_text(message)));
}

ks_status bench_time(bench *b, const bench_row *row)
{
    ks_context *context = b->context;
    ks_cpu_info usual_cpu;
    ks_status status = ks_context_cpu_info(context, &usual_cpu);
    if (status != KS_OK || (row->isa && ks_context_use_isa(context, row->isa) != KS_OK))
        return status;
    const ks_context_options usual = ks_context_settings(context);
    ks_context_options settings = usual;
    settings.threads = row->threads ? row->threads : usual.threads;

    samples *taken = calloc(1, sizeof *taken);
    status = taken ? ks_context_configure(context, &settings) : KS_ERROR_MEMORY;
    if (status == KS_OK)
        status = take_samples(b, row, taken);
    if (status == KS_OK)
        add_row(b, row, taken);
    else
        bench_note_failure(b, row->label);
    free(taken);
    ks_context_configure(context, &usual);
    ks_context_use_isa(context, usual_cpu.isa);
    return KS_OK;
}
