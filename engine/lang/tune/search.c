/* Tuning by measurement: one knob at a time, from the cost model's schedule. A candidate is timed
 * in turns with the best so far, so that a machine whose speed drifts does not choose for us. */
#include "lang/run/program.h"

#include <math.h>
#include <string.h>

#define BUDGET_SECONDS 40.0
#define TURN_SECONDS 0.03
#define MIN_GAIN 1.04 /* less is noise */

enum {
    TURNS = 4,
    SAMPLE_WIDTH = 1920,
    SAMPLE_HEIGHT = 1080,
    END = -1,
};

static const struct knob {
    const char *name;
    size_t offset;
    ks_device device; /* KS_DEVICE_AUTO: both */
    int candidates[6];
} knobs[] = {
    {"store-cost", offsetof(ir_schedule, store_cost), KS_DEVICE_AUTO, {0, 4, 64, END}},
    {"unroll", offsetof(ir_schedule, unroll), KS_DEVICE_AUTO, {64, 200, 2000, END}},
    {"lanes", offsetof(ir_schedule, lanes), KS_DEVICE_CPU, {16, 32, 128, 256, END}},
    {"tile-width", offsetof(ir_schedule, tile_width), KS_DEVICE_CPU, {512, 1024, 2048, 8192, END}},
    {"range-rows", offsetof(ir_schedule, range_rows), KS_DEVICE_CPU, {8, 32, 128, 512, END}},
    {"pinned", offsetof(ir_schedule, pinned), KS_DEVICE_CPU, {0, 1, END}},
    {"threads", offsetof(ir_schedule, threads), KS_DEVICE_CPU, {1, 2, 4, 8, 16, END}},
    {"group-width", offsetof(ir_schedule, group_width), KS_DEVICE_GL, {8, 16, 64, 128, END}},
    {"group-height", offsetof(ir_schedule, group_height), KS_DEVICE_GL, {1, 2, 4, 16, END}},
};

typedef struct candidate {
    ir_schedule schedule;
    ks_graph *graph;
    double seconds;
} candidate;

typedef struct tuning {
    ks_program *program;
    ks_context *context;
    ks_array inputs[KS_PROGRAM_MAX_PORTS];
    ks_image outputs[KS_PROGRAM_MAX_PORTS];
    candidate best;
    void (*report)(void *user, const ks_program_trial *trial);
    void *user;
} tuning;

/* Ramps with some noise, from 0 to 127, which every type holds. */
static ks_status make_input(ks_context *context, ks_array_type type, ks_array *input)
{
    for (int axis = 0; axis < type.rank; axis++)
        type.size[axis] = type.size[axis] ? type.size[axis] : axis ? SAMPLE_WIDTH : SAMPLE_HEIGHT;
    input->type = type;
    const ks_shape shape = ks_array_shape(type);
    ks_image bytes;
    KS_TRY(ks_image_create(context, shape, &input->image));
    KS_TRY(ks_image_create(context, ks_shape_retyped(shape, KS_U8), &bytes));
    for (size_t i = 0; i < ks_shape_bytes(bytes.shape); i++)
        ((uint8_t *)bytes.data)[i] =
            (uint8_t)(i / 7 % 96 + (ks_hash(KS_HASH_SEED, &i, sizeof i) >> 40) % 32);
    const ks_status status = ks_image_convert(context, &bytes, &input->image);
    ks_image_destroy(&bytes);
    return status;
}

static ks_status plan_graph(tuning *job, candidate *built)
{
    const ks_program_info *info = &job->program->info;
    ks_graph_array inputs[KS_PROGRAM_MAX_PORTS];
    ks_graph_array outputs[KS_PROGRAM_MAX_PORTS];
    KS_TRY(ks_graph_create(job->context, &built->graph));
    for (int i = 0; i < info->input_count; i++)
        inputs[i] =
            (ks_graph_array){job->inputs[i].type,
                             ks_graph_input(built->graph, info->inputs[i], &job->inputs[i].image)};
    ks_graph_program_arrays(built->graph, job->program, inputs, outputs);
    KS_TRY(ks_graph_status(built->graph));
    for (int i = 0; i < info->output_count; i++) {
        if (!job->outputs[i].data)
            KS_TRY(ks_image_create(job->context, outputs[i].resource.shape, &job->outputs[i]));
        ks_graph_output(built->graph, outputs[i].resource, &job->outputs[i]);
    }
    return ks_graph_plan(built->graph);
}

static ks_status build(tuning *job, candidate *built)
{
    job->program->trial = &built->schedule;
    const ks_status status = plan_graph(job, built);
    job->program->trial = NULL;
    return status;
}

static void discard(tuning *job, candidate *loser)
{
    if (loser->graph)
        ks_program_release(job->program, loser->graph);
    ks_graph_destroy(loser->graph);
}

/* Lowers `seconds` to the fastest run of one turn. */
static ks_status take_turn(candidate *runner)
{
    const double start = omp_get_wtime();
    for (double last = start; last - start < TURN_SECONDS;) {
        KS_TRY(ks_graph_run(runner->graph));
        const double now = omp_get_wtime();
        runner->seconds = fmin(runner->seconds, now - last);
        last = now;
    }
    return KS_OK;
}

static ks_status try_candidate(tuning *job, const struct knob *knob, int value)
{
    candidate trial = {job->best.schedule, .seconds = INFINITY};
    memcpy((char *)&trial.schedule + knob->offset, &value, sizeof value);
    ks_status status = build(job, &trial);
    const bool runs = status == KS_OK;
    job->best.seconds = runs ? INFINITY : job->best.seconds;
    for (int turn = 0; runs && status == KS_OK && turn < TURNS; turn++) {
        status = take_turn(&job->best);
        status = status == KS_OK ? take_turn(&trial) : status;
        if (trial.seconds > 2 * job->best.seconds || trial.seconds > 1)
            break;
    }
    const bool wins = runs && status == KS_OK && trial.seconds * MIN_GAIN < job->best.seconds;
    if (runs && status == KS_OK && job->report)
        job->report(job->user, &(ks_program_trial){knob->name, value, trial.seconds, wins});
    discard(job, wins ? &job->best : &trial);
    job->best = wins ? trial : job->best;
    return runs || status == KS_ERROR_MEMORY ? status
                                             : KS_OK; /* a schedule past a limit just loses */
}

/* `auto` would move the graphs while they are being timed. */
static ks_status choose_device(tuning *job)
{
    if (job->context->options.device != KS_DEVICE_AUTO)
        return KS_OK;
    KS_TRY(build(job, &job->best));
    job->context->options.device = ks_graph_device(job->best.graph);
    discard(job, &job->best);
    return KS_OK;
}

static ks_status search(tuning *job)
{
    const double start = omp_get_wtime();
    ks_options_reset(&ks_schedule_table, &job->best.schedule);
    KS_TRY(choose_device(job));
    KS_TRY(build(job, &job->best));
    KS_TRY(ks_graph_run(job->best.graph)); /* touches every page */
    KS_TRY(take_turn(&job->best));
    if (job->report)
        job->report(job->user, &(ks_program_trial){NULL, 0, job->best.seconds, true});
    const ks_device device = ks_graph_device(job->best.graph);
    for (int i = 0; i < KS_COUNT(knobs); i++) {
        const struct knob *knob = &knobs[i];
        KS_TRY(ks_progress(job->context, "tuning", (double)i / KS_COUNT(knobs)));
        for (const int *value = knob->candidates; *value != END; value++) {
            const bool applies = (knob->device == device || knob->device == KS_DEVICE_AUTO) &&
                                 (knob->offset != offsetof(ir_schedule, threads) ||
                                  *value < ks_context_threads(job->context));
            if (applies && omp_get_wtime() - start + 2 * TURNS * job->best.seconds < BUDGET_SECONDS)
                KS_TRY(try_candidate(job, knob, *value));
        }
    }
    KS_TRY(ks_progress(job->context, "tuning", 1));
    return ks_schedule_save(job->program, device, &job->best.schedule);
}

ks_status ks_program_tune(ks_program *program, const ks_array inputs[],
                          void (*report)(void *user, const ks_program_trial *trial), void *user)
{
    tuning job = {program, program->unit.context, .best.seconds = INFINITY, .report = report,
                  .user = user};
    ks_array_type types[KS_PROGRAM_MAX_PORTS] = {0};
    if (program->options.interpret)
        return ks_fail(job.context, KS_ERROR_OPTION, "the interpreter has no schedule to tune");
    ks_status status = inputs ? KS_OK : ks_program_input_types(program, types);
    for (int i = 0; status == KS_OK && i < program->info.input_count; i++) {
        if (inputs)
            job.inputs[i] = inputs[i];
        else
            status = make_input(job.context, types[i], &job.inputs[i]);
    }
    const ks_device asked = job.context->options.device;
    status = status == KS_OK ? search(&job) : status;
    job.context->options.device = asked;
    discard(&job, &job.best);
    for (int i = 0; i < KS_PROGRAM_MAX_PORTS; i++) {
        if (!inputs)
            ks_image_destroy(&job.inputs[i].image);
        ks_image_destroy(&job.outputs[i]);
    }
    return status;
}
