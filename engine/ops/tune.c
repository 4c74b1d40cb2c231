/* Measures the knobs that the operations define. */
#include "core/cache.h"
#include "graph/tuning.h"

#include <kasane/check.h>
#include <kasane/io.h>
#include <kasane/tune.h>

#include <math.h>

#define ENTRY(name) extern const ks_knob ks_knob_##name;
#include "knobs.inc"
#undef ENTRY

static const ks_knob *const knobs[] = {
#define ENTRY(name) &ks_knob_##name,
#include "knobs.inc"
};

enum {
    MAX_CANDIDATES = 32,
    RUNS = 6
};

typedef struct tuner {
    ks_context *context;
    ks_image sample;
    void (*report)(void *user, const ks_tuning_trial *trial);
    void *user;
} tuner;

/* Large enough to fill a GPU; small for a software renderer, whose choices hardly matter. */
static ks_status make_sample(ks_context *context, bool software, ks_image *sample)
{
    const ks_shape shape =
        software ? (ks_shape){160, 96, 1, KS_U8} : (ks_shape){1280, 720, 1, KS_U8};
    KS_TRY(ks_image_create(context, shape, sample));
    return ks_test_scene(context, 0, 0, sample);
}

static double seconds_in_shaders(const ks_graph *graph)
{
    int count;
    const ks_timing *timings = ks_graph_timings(graph, &count);
    double seconds = 0;
    for (int i = 0; i < count; i++)
        seconds += timings[i].transfer ? 0 : timings[i].seconds;
    return seconds;
}

static ks_status time_candidate(const tuner *t, const ks_knob *knob, int candidate, double *seconds)
{
    ks_graph *graph;
    KS_TRY(ks_tuning_choose(t->context, knob, candidate));
    KS_TRY(ks_graph_create(t->context, &graph));
    const ks_resource result = knob->workload(graph, ks_graph_input(graph, "sample", &t->sample));
    ks_image output = {0};
    if (result.id && ks_graph_check(graph, ks_image_create(t->context, result.shape, &output)))
        ks_graph_output(graph, result, &output);
    ks_status status = KS_OK;
    *seconds = INFINITY;
    for (int run = 0; run < RUNS && status == KS_OK; run++) {
        status = ks_graph_run(graph);
        *seconds = fmin(*seconds, seconds_in_shaders(graph));
    }
    ks_graph_destroy(graph);
    ks_image_destroy(&output);
    return status;
}

static ks_status tune_knob(const tuner *t, const ks_knob *knob)
{
    double seconds[MAX_CANDIDATES];
    int count = 0;
    int best = 0;
    for (; count < MAX_CANDIDATES && knob->candidates[count]; count++) {
        KS_TRY(time_candidate(t, knob, count, &seconds[count]));
        best = seconds[count] < seconds[best] ? count : best;
    }
    for (int i = 0; t->report && i < count; i++)
        t->report(t->user,
                  &(ks_tuning_trial){knob->name, knob->candidates[i], seconds[i], i == best});
    return ks_tuning_choose(t->context, knob, best);
}

static ks_status save(ks_context *context)
{
    char path[PATH_MAX];
    if (!ks_cache_path("tuning.json", path, sizeof path))
        return ks_fail(context, KS_ERROR_IO,
                       "there is nowhere to save the choices: set HOME or XDG_CACHE_HOME");
    ks_make_parents(path);
    ks_output *output;
    KS_TRY(ks_output_open(context, path, &output));
    return ks_output_close(output, ks_tuning_write(context, ks_output_stream(output)));
}

ks_status ks_tune_gl(ks_context *context, void (*report)(void *user, const ks_tuning_trial *trial),
                     void *user)
{
    tuner t = {context, .report = report, .user = user};
    ks_gl_info device;
    KS_TRY(ks_context_gl_info(context, &device));
    const ks_context_options settings = context->options;
    context->options.device = KS_DEVICE_GL;
    context->options.profile = true;
    ks_status status = make_sample(context, device.software, &t.sample);
    for (int i = 0; status == KS_OK && i <= KS_COUNT(knobs); i++) {
        status = ks_progress(context, "tuning", (double)i / KS_COUNT(knobs));
        if (status == KS_OK)
            status = i < KS_COUNT(knobs) ? tune_knob(&t, knobs[i]) : save(context);
    }
    context->options = settings;
    ks_image_destroy(&t.sample);
    return status;
}
