/* What a tile runs on, and in how much memory. Both are settled once for the job, and the memory
 * does not depend on the threads, so a tile gives the same result wherever and whenever it runs. */
#include "geo/job.h"

#define PIXELS_THAT_REPAY_A_GPU 8e6 /* for each thread: about two seconds of work */
#define SHARED_BYTES (2 << 20)      /* of the job itself, beside its workers */

enum {
    USUAL_TILE_SIZE = 512,
    SMALLEST_TILE_SIZE = 128,
    /* What cliffs and towers add to a tile's window, at most. */
    WIDEST_MARGINS = 750,
    ROW_MARGINS = 32,
    /* Bytes for a pixel. Matching itself goes in strips if it needs more. */
    WINDOW_BYTES = 56,
    POINT_BYTES = 32,
    COST_VOLUME_BYTES = 256, /* on OpenGL */
    /* For a cell, in a box of which a turned tile fills a third. */
    CELL_BYTES = 60,
};

static size_t tile_bytes(const ks_dem_job *job, int size)
{
    double pixel_size = 0;
    for (int i = 0; i < job->pair_count; i++)
        pixel_size = fmax(pixel_size, job->pairs[i].views[KS_FIRST]->pixel_size);
    const double cells = pow(size * pixel_size / job->options.resolution, 2);
    const double window = (double)(size + WIDEST_MARGINS) * (size + ROW_MARGINS);
    const int volume = job->device == KS_DEVICE_GL ? COST_VOLUME_BYTES : 0;
    return (size_t)(fmax(window * (WINDOW_BYTES + volume), cells * CELL_BYTES) +
                    (double)size * size * POINT_BYTES);
}

static ks_status choose_device(ks_dem_job *job)
{
    ks_cpu_info cpu;
    KS_TRY(ks_context_cpu_info(job->context, &cpu));
    const double pixels =
        (double)ks_box_area(job->pairs->views[KS_FIRST]->source.box) * (job->view_count - 1);
    job->device = ks_context_settings(job->context).device;
    if (job->device == KS_DEVICE_AUTO)
        job->device =
            pixels >= PIXELS_THAT_REPAY_A_GPU * cpu.threads && ks_context_has_gpu(job->context)
                ? KS_DEVICE_GL
                : KS_DEVICE_CPU;
    return KS_OK;
}

ks_status ks_share_budget(ks_dem_job *job)
{
    KS_TRY(choose_device(job));
    const size_t budget = ks_context_settings(job->context).max_memory;
    int *size = &job->options.tile_size;
    const int smallest = *size == KS_AUTO ? SMALLEST_TILE_SIZE : *size;
    if (*size == KS_AUTO)
        *size = USUAL_TILE_SIZE;
    if (budget == 0)
        return KS_OK;
    while (*size > smallest && tile_bytes(job, *size) + SHARED_BYTES > budget)
        *size /= 2;
    const size_t needed = tile_bytes(job, *size);
    if (needed + SHARED_BYTES > budget)
        return ks_fail(job->context, KS_ERROR_MEMORY,
                       "tiles of %d pixels need %zu MiB of memory, but max-memory is %.1f MiB",
                       *size, ((needed + SHARED_BYTES) >> 20) + 1, (double)budget / (1 << 20));
    job->tile_budget = (budget - SHARED_BYTES) / ((budget - SHARED_BYTES) / needed);
    return KS_OK;
}
