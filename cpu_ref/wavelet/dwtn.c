/* Threads share out a group's slabs if it has enough, and else the tasks of each step. */
#include "cpu_ref/wavelet/lines.h"

#include <sys/param.h>

enum {
    MOST_PIXEL_WORDS = 4,
    PART_BYTES = 192 << 10, /* of slabs: with their inputs and outputs, in the second-level cache */
    LEAST_PARTS = 4         /* for each thread, so that they finish together */
};

/* How a step is shared out. */
typedef struct sweep {
    const ks_dwtn_plan *plan;
    const ks_axis_step *step;
    int first, end; /* of the outputs k */
    int sample_words;
    bool along;
    ks_cut cut;
    ptrdiff_t pieces, parts_of_run, batches, tasks;
} sweep;

static sweep plan_sweep(const ks_dwtn_plan *plan, const ks_axis_step *step, int first, int end)
{
    sweep s = {plan, step, first, end, (int)(ks_type_size(plan->type) / sizeof(float))};
    const ptrdiff_t words = step->run * s.sample_words;
    s.along = words <= MOST_PIXEL_WORDS && step->inputs[0].stride == step->run &&
              step->inputs[1].stride == step->run &&
              step->outputs[1].stride == step->outputs[0].stride &&
              step->outputs[0].stride == (1 + step->interleaves) * step->run;
    s.cut = s.along ? ks_cut_along(plan, step, (int)words)
                    : ks_cut_across(step, end - first, s.sample_words);
    s.pieces = ks_divide_up(end - first, s.cut.outputs);
    s.parts_of_run = (step->run + s.cut.run - 1) / s.cut.run;
    s.batches = (step->outer_sizes[0] + s.cut.lines - 1) / s.cut.lines;
    s.tasks = s.pieces * s.parts_of_run * s.batches * (ks_outer_count(step) / step->outer_sizes[0]);
    return s;
}

static float *line_start(const sweep *s, float *const spaces[], const ks_lines *lines,
                         const ptrdiff_t outer[], ptrdiff_t in_run)
{
    ptrdiff_t offset = lines->offset + in_run;
    for (int i = 0; i < s->step->outer_rank; i++)
        offset += outer[i] * lines->outer_strides[i];
    const bool is_band = s->plan->bands && lines->space == KS_SPACE_SOURCE;
    return (is_band ? (float *)s->plan->bands[lines->band] : spaces[lines->space]) +
           offset * s->sample_words;
}

static void run_task(const sweep *s, const ks_term terms[], float *const spaces[], ptrdiff_t number,
                     float *scratch)
{
    const ks_axis_step *step = s->step;
    ks_line_task task = {s->plan, step, &s->cut, terms, s->sample_words};
    task.first = s->first + (int)(number % s->pieces) * s->cut.outputs;
    task.count = ks_min(s->cut.outputs, s->end - task.first);
    number /= s->pieces;
    const ptrdiff_t in_run = number % s->parts_of_run * s->cut.run;
    task.run = (int)MIN(step->run - in_run, s->cut.run);
    number /= s->parts_of_run;
    ptrdiff_t outer[KS_MAX_RANK] = {number % s->batches * s->cut.lines};
    task.lines = (int)MIN(step->outer_sizes[0] - outer[0], s->cut.lines);
    number /= s->batches;
    for (int i = 1; i < step->outer_rank; number /= step->outer_sizes[i++])
        outer[i] = number % step->outer_sizes[i];
    for (int i = 0; i < 2; i++) {
        task.inputs[i] = line_start(s, spaces, &step->inputs[i], outer, in_run);
        task.outputs[i] = line_start(s, spaces, &step->outputs[i], outer, in_run);
    }
    if (s->along)
        ks_filter_along(&task, scratch);
    else
        ks_filter_across(&task);
}

/* How a group is shared out. */
typedef struct parting {
    const ks_axis_step *first, *end;
    int parts;    /* 0 if the steps are taken whole */
    int slabs;    /* of a part */
    size_t bytes; /* of those, in KS_SPACE_SLABS */
    double nanoseconds;
} parting;

static parting plan_parts(const ks_job *job, const ks_axis_step *first)
{
    const ks_dwtn_plan *plan = job->params;
    const ks_step_group *group = &first->group;
    parting p = {first, first};
    for (; p.end < plan->steps + plan->step_count && p.end->group.number == group->number; p.end++)
        p.nanoseconds += ks_axis_step_nanoseconds(p.end);
    const size_t slab_bytes = group->slab_size * ks_type_size(plan->type);
    if (slab_bytes) {
        p.slabs = group->slabs_of_k * ks_max((int)(PART_BYTES / slab_bytes) / group->slabs_of_k, 1);
        p.parts = ks_divide_up(group->slabs, p.slabs);
    }
    if (p.parts < LEAST_PARTS * job->threads) {
        p.parts = 0;
        p.slabs = group->slabs;
    }
    p.bytes = p.slabs * slab_bytes;
    return p;
}

/* Cuts a step down to so many slabs from `first` on, which alone have a place in KS_SPACE_SLABS.
 * Returns false if it has none of them. */
static bool cut_to_slabs(ks_axis_step *step, int first, int slabs, int outputs[2])
{
    for (int i = 0; i < 4; i++) {
        ks_lines *lines = i < 2 ? &step->inputs[i] : &step->outputs[i - 2];
        if (lines->space == KS_SPACE_SLABS)
            lines->offset -=
                lines->slab_start * (step->group.slabs - slabs) + first * lines->slab_stride;
        if (step->slabs)
            lines->offset += first * lines->slab_stride;
    }
    outputs[0] = 0;
    outputs[1] = step->outputs[0].length;
    if (step->slabs) {
        ptrdiff_t *size = &step->outer_sizes[ks_max(step->outer_rank - 1, 0)];
        *size = *size / step->slabs * ks_min(slabs, step->slabs - first);
        return first < step->slabs;
    }
    for (int i = 0; i < 2; i++)
        outputs[i] = ks_clamp((first + i * slabs) / step->group.slabs_of_k - step->first_k, 0,
                              step->outputs[0].length);
    return outputs[0] < outputs[1];
}

typedef struct memory {
    float *spaces[KS_SPACES];
    ks_per_thread slabs, scratch;
    ks_term terms[KS_MAX_STEP_TAPS];
} memory;

static void run_in_parts(const ks_job *job, const parting *p, const memory *m)
{
#pragma omp parallel for schedule(static) num_threads(ks_job_threads(job, p->nanoseconds))
    for (int part = 0; part < p->parts; part++) {
        float *const spaces[KS_SPACES] = {m->spaces[0], m->spaces[1], m->spaces[2],
                                          ks_mine(m->slabs)};
        for (const ks_axis_step *whole = p->first; whole < p->end && !ks_job_interrupted(job);
             whole++) {
            ks_axis_step step = *whole;
            int outputs[2];
            if (!cut_to_slabs(&step, part * p->slabs, p->slabs, outputs))
                continue;
            const sweep s = plan_sweep(job->params, &step, outputs[0], outputs[1]);
            for (ptrdiff_t number = 0; number < s.tasks; number++)
                run_task(&s, m->terms + step.first_tap, spaces, number, ks_mine(m->scratch));
        }
    }
}

/* Even a team of one takes longer to form than a short signal to filter. */
static void run_whole(const ks_job *job, const ks_axis_step *step, const memory *m)
{
    const sweep s = plan_sweep(job->params, step, 0, step->outputs[0].length);
    if (s.tasks == 1) {
        run_task(&s, m->terms + step->first_tap, m->spaces, 0, (float *)m->scratch.first);
        return;
    }
#pragma omp parallel for schedule(static) \
    num_threads(ks_job_threads(job, ks_axis_step_nanoseconds(step)))
    for (ptrdiff_t number = 0; number < s.tasks; number++)
        run_task(&s, m->terms + step->first_tap, m->spaces, number, ks_mine(m->scratch));
}

static void lay_out(ks_job *job, memory *m)
{
    const ks_dwtn_plan *plan = job->params;
    size_t scratch = 0;
    size_t slabs[2] = {0}; /* of a whole group, and of a part */
    for (const ks_axis_step *step = plan->steps; step < plan->steps + plan->step_count;) {
        const parting p = plan_parts(job, step);
        slabs[p.parts > 0] = MAX(slabs[p.parts > 0], p.bytes);
        for (; step < p.end; step++) {
            const size_t bytes = plan_sweep(plan, step, 0, 1).cut.scratch_bytes;
            scratch = MAX(scratch, bytes);
        }
    }
    m->spaces[KS_SPACE_SOURCE] = job->inputs[0].data;
    m->spaces[KS_SPACE_RESULT] = job->outputs[0].data;
    m->spaces[KS_SPACE_LOWS] =
        ks_scratch(job, plan->counts[KS_SPACE_LOWS] * ks_type_size(plan->type));
    m->spaces[KS_SPACE_SLABS] = ks_scratch(job, slabs[0]);
    m->slabs = ks_scratch_per_thread(job, job->threads, slabs[1]);
    m->scratch = ks_scratch_per_thread(job, job->threads, scratch);
}

KS_CPU_KERNEL(dwtn)
{
    const ks_dwtn_plan *plan = job->params;
    memory m;
    lay_out(job, &m);
    if (job->planning)
        return;
    for (int t = 0; t < plan->tap_count; t++)
        m.terms[t] = ks_term_of(&plan->taps[t], 1, plan->type);
    for (const ks_axis_step *step = plan->steps; step < plan->steps + plan->step_count;) {
        const parting p = plan_parts(job, step);
        if (p.parts)
            run_in_parts(job, &p, &m);
        for (; step < p.end; step++)
            if (!p.parts && !ks_interrupted(job->watch))
                run_whole(job, step, &m);
    }
}
