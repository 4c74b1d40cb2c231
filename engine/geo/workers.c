/* Running tiles side by side. A worker is a thread with a context of its own: whole tiles scale
 * better than the passes within one, and keep a GPU fed while others read and write. */
#include "core/threads.h"
#include "geo/store.h"
#include "geo/tile/tile.h"

#include <kasane/check.h>

#define TASK "matching tiles"

enum {
    MOST_GL_WORKERS = 8,
};

struct ks_dem_worker {
    ks_context *context;
    ks_status status;
};

typedef struct queue {
    int next, end;
    int to_do, done;
    bool stopped;
} queue;

void ks_dismiss_workers(ks_dem_job *job)
{
    for (int i = 0; i < job->worker_count; i++)
        ks_context_destroy(job->workers[i].context);
    ks_free(job->workers);
    job->workers = NULL;
    job->worker_count = 0;
}

static int count_workers(const ks_dem_job *job, int threads)
{
    const ks_context_options settings = ks_context_settings(job->context);
    int count = ks_min(threads, job->tile_count);
    while (count > 1 && count * job->tile_budget > settings.max_memory)
        count--;
    if (job->device == KS_DEVICE_GL)
        count = ks_min(count, MOST_GL_WORKERS);
    return settings.profile ? 1 : count;
}

ks_status ks_create_tile_context(const ks_dem_job *job, int threads, ks_context **context)
{
    ks_context_options settings = ks_context_settings(job->context);
    settings.device = KS_DEVICE_CPU; /* but for the matching */
    settings.threads = threads;
    settings.max_memory = job->tile_budget;
    KS_TRY(ks_context_create_child(job->context, &settings, context));
    ks_context_guard_gl(*context);
    return KS_OK;
}

/* A single one gets all threads for its passes. */
static ks_status start_workers(ks_dem_job *job)
{
    ks_cpu_info cpu;
    KS_TRY(ks_context_cpu_info(job->context, &cpu));
    const int count = count_workers(job, cpu.threads);
    ks_dismiss_workers(job);
    job->workers = ks_alloc_zeroed(job->context, count, sizeof *job->workers);
    if (!job->workers)
        return KS_ERROR_MEMORY;
    for (; job->worker_count < count; job->worker_count++)
        KS_TRY(ks_create_tile_context(job, count > 1 ? 1 : cpu.threads,
                                      &job->workers[job->worker_count].context));
    return KS_OK;
}

/* The next tile, or -1. `finished` counts the one before it. */
static int take_tile(queue *tiles, bool finished, bool stop, double *fraction)
{
    int tile;
#pragma omp critical(ks_dem_queue)
    {
        tiles->done += finished;
        tiles->stopped |= stop;
        tile = tiles->stopped || tiles->next == tiles->end ? -1 : tiles->next++;
        *fraction = (double)tiles->done / tiles->to_do;
    }
    return tile;
}

/* The first worker is the calling thread, so it speaks to the caller. */
static void work(ks_dem_job *job, ks_dem_worker *worker, queue *tiles)
{
    const bool speaks = worker == job->workers;
    ks_callbacks own = ks_context_callbacks(job->context);
    own.progress = NULL; /* what counts is tiles, not the steps within one */
    if (speaks)
        ks_context_set_callbacks(worker->context, &own);
    bool finished = false;
    double fraction;
    for (int tile; (tile = take_tile(tiles, finished, worker->status != KS_OK, &fraction)) >= 0;) {
        finished = !ks_dem_tile_is_done(job, tile);
        if (finished && speaks && ks_progress(job->context, TASK, fraction) != KS_OK)
            worker->status =
                ks_fail(worker->context, KS_CANCELLED, "%s", ks_context_message(job->context));
        if (finished && worker->status == KS_OK)
            worker->status = ks_match_tile(worker->context, job, tile);
    }
}

static ks_status run_workers(ks_dem_job *job, int first, int count)
{
    queue tiles = {first, first + count};
    for (int tile = first; tile < tiles.end; tile++)
        tiles.to_do += !ks_dem_tile_is_done(job, tile);
    for (int i = 0; i < job->worker_count; i++)
        job->workers[i].status = KS_OK;
    if (tiles.to_do > 0 && job->worker_count == 1) {
        work(job, job->workers, &tiles);
    } else if (tiles.to_do > 0) {
#pragma omp parallel num_threads(job->worker_count)
        work(job, &job->workers[omp_get_thread_num()], &tiles);
    }
    for (const ks_dem_worker *one = job->workers; one < job->workers + job->worker_count; one++)
        if (one->status != KS_OK)
            return ks_fail(job->context, one->status, "%s", ks_context_message(one->context));
    return ks_progress(job->context, TASK, 1);
}

ks_status ks_dem_match_tiles(ks_dem_job *job, int first, int count)
{
    if (first < 0 || count < 0 || count > job->tile_count - first)
        return ks_fail(job->context, KS_ERROR_ARGUMENT,
                       "there are no %d tiles from %d: the job has %d", count, first,
                       job->tile_count);
    if (job->lease < 0)
        KS_TRY(ks_store_enter(job));
    if (job->worker_count == 0)
        KS_TRY(start_workers(job));
    return run_workers(job, first, count);
}
