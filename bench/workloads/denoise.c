/* Denoising with the defaults, noise estimate included. */
#include "bench/bench.h"

#include <kasane/denoise.h>

typedef struct job {
    ks_image *image, *result;
} job;

static ks_status denoise(ks_context *context, void *user)
{
    const job *j = user;
    return ks_denoise(context, j->image, j->result, NULL);
}

static ks_status time_denoising(bench *b, int width, int height, int channels)
{
    const ks_shape shape = {bench_side(b, width), bench_side(b, height), channels, KS_U8};
    job j;
    KS_TRY(bench_scene(b, shape, 0, 0, &j.image));
    KS_TRY(bench_image(b, shape, &j.result));
    char label[64];
    snprintf(label, sizeof label, "%dx%dx%d uint8", shape.width, shape.height, channels);
    return bench_time(b, &(bench_row){label, .stages = true, .call = denoise, .user = &j});
}

static ks_status run(bench *b)
{
    KS_TRY(time_denoising(b, 512, 512, 1));
    return time_denoising(b, 1920, 1080, 3);
}

const workload denoise_workload = {"denoise", run};
