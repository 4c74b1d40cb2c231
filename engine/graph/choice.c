#include "graph/graph.h"
#include "graph/record.h"

#include <kasane/gpu_image.h>

#include <limits.h>
#include <math.h>
#include <string.h>

/* What is assumed of a GPU until it is measured: a cautious guess. */
#define OPEN_SECONDS 0.15
#define TRIP_SECONDS 200e-6
#define SECONDS_PER_BYTE 0.2e-9
#define GL_RATE (1.0 / 30)
#define PREPARE_SECONDS 0.1 /* for a kind's programs and storage */

#define LEAST_WORK 20e-6   /* seconds: less than any trip to a GPU takes */
#define LEAST_GAIN 0.1     /* of the CPU's time, so that a tie does not move a job to and fro */
#define NEWEST_WEIGHT 0.25 /* in a running mean */

void ks_graph_expect_runs(ks_graph *graph, int runs)
{
    graph->estimate.expected_runs = runs;
}

void ks_choice_estimate(ks_graph *graph)
{
    ks_estimate *estimate = &graph->estimate;
    const ks_stage *const end = graph->stages + graph->stage_count;
    for (const ks_stage *stage = graph->stages; stage < end; stage++)
        if (stage->needed && !stage->constant)
            estimate->work += 1e-9 * stage->pass.cpu_nanoseconds;
    if (estimate->work < LEAST_WORK || graph->context->experience->no_gpu)
        return;
    for (const ks_node *node = graph->nodes + 1; node < graph->nodes + graph->node_count; node++)
        if (node->needed && !node->held && (node->role == KS_INPUT || node->role == KS_OUTPUT))
            estimate->bytes += (double)ks_shape_bytes(node->shape);
    const int size = ilogb(estimate->work);
    estimate->kind = ks_hash(KS_HASH_SEED, &size, sizeof size);
    for (const ks_stage *stage = graph->stages; stage < end; stage++) {
        const char *name = stage->pass.kernel->name;
        estimate->kind = ks_hash(estimate->kind, name, stage->needed ? strlen(name) : 0);
    }
}

typedef struct kind_name {
    char text[17];
} kind_name;

static kind_name name_of(const ks_kind *kind)
{
    kind_name name;
    snprintf(name.text, sizeof name.text, "%016llx", (unsigned long long)kind->key);
    return name;
}

static ks_kind *kind_of(const ks_graph *graph)
{
    ks_experience *known = graph->context->experience;
    for (ks_kind *kind = known->kinds; kind < known->kinds + KS_KINDS; kind++)
        if (kind->key == graph->estimate.kind)
            return kind;
    ks_kind *kind = &known->kinds[known->kind_count++ % KS_KINDS];
    *kind = (ks_kind){graph->estimate.kind};
    kind->gl_rate = ks_record_figure(graph->context, name_of(kind).text);
    return kind;
}

static double or_else(double measured, double assumed)
{
    return measured > 0 ? measured : assumed;
}

static double transfer_seconds(const ks_graph *graph)
{
    const ks_experience *known = graph->context->experience;
    return or_else(known->trip_seconds, TRIP_SECONDS) +
           or_else(known->seconds_per_byte, SECONDS_PER_BYTE) * graph->estimate.bytes;
}

static double cpu_seconds(const ks_graph *graph, const ks_kind *kind)
{
    return graph->estimate.work * or_else(kind->cpu_rate, 1) / ks_context_threads(graph->context);
}

/* What a run on the GPU saves; negative if it loses. */
static double gain_of(const ks_graph *graph, const ks_kind *kind)
{
    return cpu_seconds(graph, kind) - transfer_seconds(graph) -
           graph->estimate.work * or_else(kind->gl_rate, GL_RATE);
}

static double start_up_seconds(const ks_context *context, const ks_kind *kind)
{
    return (context->gl ? 0 : or_else(context->experience->open_seconds, OPEN_SECONDS)) +
           (kind->gl_runs ? 0 : PREPARE_SECONDS);
}

static double prospect(const ks_graph *graph, const ks_kind *kind)
{
    const int runs = ks_max(graph->estimate.expected_runs - graph->estimate.runs, 1);
    return graph->context->experience->forgone + runs * gain_of(graph, kind);
}

static bool gl_repays(const ks_graph *graph, const ks_kind *kind)
{
    const double gain = gain_of(graph, kind);
    /* The first run also pays for what the driver puts off, so a small loss in it proves nothing.
     */
    if (kind->on_gl)
        return gain > (kind->gl_runs == 1 ? -PREPARE_SECONDS : 0);
    return gain > LEAST_GAIN * cpu_seconds(graph, kind) &&
           prospect(graph, kind) >= start_up_seconds(graph->context, kind);
}

static void recall(ks_context *context)
{
    ks_experience *known = context->experience;
    ks_record_load(context);
    known->recalled = true;
    known->open_seconds = ks_record_figure(context, "open");
    known->trip_seconds = ks_record_figure(context, "trip");
    known->seconds_per_byte = ks_record_figure(context, "byte");
    for (ks_kind *kind = known->kinds; kind < known->kinds + KS_KINDS; kind++)
        if (kind->key && !kind->gl_runs)
            kind->gl_rate = ks_record_figure(context, name_of(kind).text);
}

/* The least time that an image of this many bytes takes there and back. */
static ks_status time_round_trip(ks_context *context, ks_shape shape, double *seconds)
{
    enum {
        TRIES = 4
    };
    ks_image image;
    ks_gpu_image *resident = NULL;
    KS_TRY(ks_image_create(context, shape, &image));
    ks_image_fill_bytes(&image, 0);
    ks_status status = ks_gpu_image_create(context, shape, &resident);
    *seconds = INFINITY;
    for (int i = 0; i < TRIES && status == KS_OK; i++) {
        const double start = omp_get_wtime();
        status = ks_gpu_image_upload(resident, &image);
        if (status == KS_OK)
            status = ks_gpu_image_download(resident, &image);
        *seconds = fmin(*seconds, omp_get_wtime() - start);
    }
    ks_gpu_image_destroy(resident);
    ks_image_destroy(&image);
    return status;
}

/* If this fails, the guesses stand. */
static void measure_transfers(ks_context *context)
{
    const ks_shape large = {1024, 1024, 1, KS_F32};
    double trip;
    double full;
    if (time_round_trip(context, (ks_shape){1, 1, 1, KS_F32}, &trip) != KS_OK ||
        time_round_trip(context, large, &full) != KS_OK)
        return;
    ks_record_keep_figure(context, "trip", trip);
    ks_record_keep_figure(context, "byte",
                          fdim(full, trip) / (2.0 * (double)ks_shape_bytes(large)));
}

static bool meet_gpu(ks_context *context)
{
    const bool was_open = context->gl != NULL;
    const double start = omp_get_wtime();
    if (!ks_context_has_gpu(context))
        return false;
    const double opening = omp_get_wtime() - start;
    ks_record_load(context);
    ks_record_make_latest(context);
    if (!was_open)
        ks_record_keep_figure(context, "open", opening);
    if (!ks_record_figure(context, "trip"))
        measure_transfers(context);
    recall(context);
    return context->experience->measured = true;
}

bool ks_context_has_gpu(ks_context *context)
{
    ks_experience *known = context->experience;
    known->no_gpu = known->no_gpu || ks_gl_open(context, true) != KS_OK || ks_gl_is_lost(context) ||
                    ks_gl_device(context)->software;
    return !known->no_gpu;
}

bool ks_choice_takes_gl(ks_graph *graph)
{
    ks_context *context = graph->context;
    const ks_experience *known = context->experience;
    if (!graph->estimate.kind || known->no_gpu || ks_gl_is_lost(context))
        return false;
    const ks_kind *kind = kind_of(graph);
    if (!known->recalled)
        recall(context);
    if (!gl_repays(graph, kind))
        return false;
    return known->measured || (meet_gpu(context) && gl_repays(graph, kind));
}

void ks_choice_planned(ks_graph *graph, bool on_gl, double seconds)
{
    if (!graph->estimate.kind)
        return;
    ks_kind *kind = kind_of(graph);
    if (!kind->gl_runs)
        graph->context->experience->forgone = 0;
    graph->estimate.planning = kind->gl_runs ? seconds : 0;
    if (!on_gl) {
        /* This graph stays on the CPU, and its kind has to earn another try. */
        graph->estimate.kind = 0;
        *kind = (ks_kind){kind->key, kind->cpu_rate, kind->gl_rate};
    }
}

static double running_mean(double mean, double newest)
{
    return mean > 0 ? mean + NEWEST_WEIGHT * (newest - mean) : newest;
}

static void learn_on_gl(ks_graph *graph, ks_kind *kind, double seconds)
{
    ks_estimate *estimate = &graph->estimate;
    seconds += estimate->planning / ks_max(estimate->expected_runs, 1);
    estimate->planning = 0;
    const double rate = fmax(seconds - transfer_seconds(graph), LEAST_WORK) / estimate->work;
    const int runs = kind->gl_runs += kind->gl_runs < INT_MAX;
    kind->gl_rate = runs <= 2 ? rate : running_mean(kind->gl_rate, rate);
    /* A first run says something to the next process only if it was long. */
    if (runs == 1 ? seconds > PREPARE_SECONDS : runs == 2 || runs == 8 || runs == 64)
        ks_record_keep_figure(graph->context, name_of(kind).text, kind->gl_rate);
}

static void learn_on_cpu(ks_graph *graph, ks_kind *kind, double seconds)
{
    const double rate = seconds * ks_context_threads(graph->context) / graph->estimate.work;
    kind->cpu_rate = running_mean(kind->cpu_rate, rate);
    graph->context->experience->forgone += fmax(gain_of(graph, kind), 0);
}

void ks_choice_learn(ks_graph *graph, double seconds)
{
    if (!graph->estimate.kind)
        return;
    if (graph->context->checks.run_seconds)
        seconds = graph->context->checks.run_seconds(graph);
    ks_kind *kind = kind_of(graph);
    kind->on_gl = graph->executor == &ks_gl_executor;
    (kind->on_gl ? learn_on_gl : learn_on_cpu)(graph, kind, seconds);
    graph->estimate.runs += graph->estimate.runs < INT_MAX;
}
