/* Tasks of uneven length. Each thread first takes its own run of them, which covers the rows that
 * the passes before and after give it too, and then helps the others. OpenMP's dynamic schedule
 * would move half of every image from one core's cache to another's. */
#ifndef KS_CPU_REF_TASKS_H
#define KS_CPU_REF_TASKS_H

#include "cpu_ref/job.h"

typedef struct ks_tasks {
    const ks_job *job;
    int count, runs;
    ks_per_thread taken; /* from each run */
} ks_tasks;

static inline atomic_int *ks_tasks_taken(const ks_tasks *tasks, int run)
{
    return (atomic_int *)(tasks->taken.first + tasks->taken.stride * run);
}

/* It takes scratch, so it is called while planning too. */
static inline ks_tasks ks_share_tasks(ks_job *job, int threads, int count)
{
    const ks_tasks tasks = {job, count, threads,
                            ks_scratch_per_thread(job, threads, sizeof(atomic_int))};
    for (int run = 0; !job->planning && run < threads; run++)
        atomic_init(ks_tasks_taken(&tasks, run), 0);
    return tasks;
}

/* For a thread of the kernel's parallel region: -1 when none is left, or the job is interrupted. */
static inline int ks_next_task(const ks_tasks *tasks)
{
    for (int visited = 0; visited < tasks->runs && !ks_job_interrupted(tasks->job); visited++) {
        const int run = (omp_get_thread_num() + visited) % tasks->runs;
        const int first = (int)((int64_t)tasks->count * run / tasks->runs);
        const int end = (int)((int64_t)tasks->count * (run + 1) / tasks->runs);
        atomic_int *taken = ks_tasks_taken(tasks, run);
        const int task = *taken < end - first ? first + atomic_fetch_add(taken, 1) : end;
        if (task < end)
            return task;
    }
    return -1;
}

#endif
