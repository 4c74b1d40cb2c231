/* The steps in turn, each cut into tasks. Along any axis but the fastest, vectors run across the
 * lines, and a tap is a row of the input where it lies. */
#include "cpu_ref/wavelet/extension.h"
#include "cpu_ref/wavelet/lines.h"

enum {
    TASK_WORDS = 32 * KS_PIECE_WORDS,
    MOST_PIXEL_WORDS = 4
};

/* A tap beyond an end becomes the rows that the extension blends. */
static int add_border_terms(const ks_line_task *task, const ks_tap *tap, int position,
                            ks_term terms[])
{
    const ks_blend blend = ks_extend_input(task->plan, task->step, tap->input, position);
    const ptrdiff_t stride = task->step->inputs[tap->input].stride * task->sample_words;
    for (int i = 0; i < blend.count; i++) {
        terms[i] = ks_term_of(tap, blend.weights[i], task->plan->type);
        terms[i].row = task->inputs[tap->input] + blend.indices[i] * stride;
    }
    return blend.count;
}

static void filter_across(const ks_line_task *task)
{
    const ks_axis_step *step = task->step;
    const ks_tap *taps = task->plan->taps + step->first_tap;
    for (int k = task->first; k < task->first + task->count; k++) {
        ks_term terms[3 * KS_MAX_STEP_TAPS];
        int count = 0;
        for (int t = 0; t < step->tap_count; t++) {
            const ks_lines *lines = &step->inputs[taps[t].input];
            const int position = step->advance * k + step->dilation * taps[t].offset;
            if (position < 0 || position >= lines->length) {
                count += add_border_terms(task, &taps[t], position, terms + count);
                continue;
            }
            terms[count] = task->terms[t];
            terms[count++].row =
                task->inputs[taps[t].input] + position * lines->stride * task->sample_words;
        }
        ks_sum_rows out = {0};
        for (int o = 0; o < 2 && k < step->outputs[o].length; o++) {
            out.rows[o] = task->outputs[o] + k * step->outputs[o].stride * task->sample_words;
            out.words[o] = task->lines * task->sample_words;
        }
        ks_sum_terms(task->plan, terms, count, &out);
    }
}

/* How a step is shared out. */
typedef struct sweep {
    const ks_dwtn_plan *plan;
    const ks_axis_step *step;
    int sample_words;
    bool along;
    ks_cut cut;
    ptrdiff_t lines, batches, pieces, tasks;
} sweep;

static sweep plan_sweep(const ks_dwtn_plan *plan, const ks_axis_step *step)
{
    sweep s = {plan, step, (int)(ks_type_size(plan->type) / sizeof(float))};
    const ptrdiff_t words = step->run * s.sample_words;
    s.along = words <= MOST_PIXEL_WORDS && step->inputs[0].stride == step->run &&
              step->inputs[1].stride == step->run &&
              step->outputs[1].stride == step->outputs[0].stride &&
              step->outputs[0].stride == (1 + step->interleaves) * step->run;
    if (s.along) {
        s.cut = ks_cut_along(plan, step, (int)words);
    } else {
        const int piece = words < KS_PIECE_WORDS ? (int)words : KS_PIECE_WORDS;
        s.cut = (ks_cut){TASK_WORDS / piece, piece / s.sample_words};
    }
    s.lines = s.along ? step->outer_sizes[0] : step->run;
    s.batches = (s.lines + s.cut.lines - 1) / s.cut.lines;
    s.pieces = ks_divide_up(step->outputs[0].length, s.cut.outputs);
    s.tasks = s.pieces * s.batches * ks_outer_count(step) / (s.along ? s.lines : 1);
    return s;
}

static float *line_start(const sweep *s, float *const spaces[], const ks_lines *lines,
                         const ptrdiff_t outer[], ptrdiff_t in_run)
{
    ptrdiff_t offset = lines->offset + in_run;
    for (int i = 0; i < s->step->outer_rank; i++)
        offset += outer[i] * lines->outer_strides[i];
    return spaces[lines->space] + offset * s->sample_words;
}

static void run_task(const sweep *s, const ks_term terms[], float *const spaces[], ptrdiff_t number,
                     float *scratch)
{
    const ks_axis_step *step = s->step;
    ks_line_task task = {s->plan, step, &s->cut, terms, s->sample_words};
    task.first = (int)(number % s->pieces) * s->cut.outputs;
    task.count = ks_min(s->cut.outputs, step->outputs[0].length - task.first);
    const ptrdiff_t line = number / s->pieces % s->batches * s->cut.lines;
    task.lines = (int)(s->lines - line < s->cut.lines ? s->lines - line : s->cut.lines);
    ptrdiff_t outer[KS_MAX_RANK] = {line};
    number /= s->pieces * s->batches;
    for (int i = s->along; i < step->outer_rank; number /= step->outer_sizes[i++])
        outer[i] = number % step->outer_sizes[i];
    for (int i = 0; i < 2; i++) {
        task.inputs[i] = line_start(s, spaces, &step->inputs[i], outer, s->along ? 0 : line);
        task.outputs[i] = line_start(s, spaces, &step->outputs[i], outer, s->along ? 0 : line);
    }
    if (s->along)
        ks_filter_along(&task, scratch);
    else
        filter_across(&task);
}

KS_CPU_KERNEL(dwtn)
{
    const ks_dwtn_plan *plan = job->params;
    const ks_axis_step *end = plan->steps + plan->step_count;
    size_t most_bytes = 0;
    for (const ks_axis_step *step = plan->steps; step < end; step++) {
        const size_t bytes = plan_sweep(plan, step).cut.scratch_bytes;
        most_bytes = bytes > most_bytes ? bytes : most_bytes;
    }
    const ks_per_thread scratch = ks_scratch_per_thread(job, job->threads, most_bytes);
    float *const spaces[KS_SPACES] = {
        job->inputs[0].data, job->outputs[0].data,
        ks_scratch(job, plan->counts[KS_SPACE_SCRATCH] * ks_type_size(plan->type))};
    if (job->planning)
        return;

    for (const ks_axis_step *step = plan->steps; step < end; step++) {
        const sweep s = plan_sweep(plan, step);
        if (ks_interrupted(job->watch))
            return;
        ks_term terms[KS_MAX_STEP_TAPS];
        for (int t = 0; t < step->tap_count; t++)
            terms[t] = ks_term_of(&plan->taps[step->first_tap + t], 1, plan->type);
#pragma omp parallel for schedule(static) \
    num_threads(ks_job_threads(job, ks_axis_step_nanoseconds(step)))
        for (ptrdiff_t number = 0; number < s.tasks; number++)
            run_task(&s, terms, spaces, number, ks_mine(scratch));
    }
}
