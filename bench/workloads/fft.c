/* The 2-D FFT: powers of two, mixed radices, and a prime for Bluestein's method. */
#include "bench/bench.h"

#include <kasane/fft.h>

typedef struct job {
    ks_image *source, *result;
    ks_status (*transform)(ks_context *context, const ks_image *source, const ks_image *result);
} job;

static ks_status call(ks_context *context, void *user)
{
    const job *pair = user;
    return pair->transform(context, pair->source, pair->result);
}

static ks_status time_job(bench *b, const char *name, job *pair, int side)
{
    char label[64];
    snprintf(label, sizeof label, "%s, %dx%d", name, side, side);
    const double bytes = (double)(pair->source->stride + pair->result->stride) * side;
    return bench_time(b, &(bench_row){label, .bytes = bytes, .call = call, .user = pair});
}

static ks_status time_size(bench *b, int side)
{
    const ks_shape shape = {side, side, 1, KS_F32};
    ks_image *image;
    ks_image *spectrum;
    KS_TRY(bench_scene(b, shape, 0, 0, &image));
    KS_TRY(bench_image(b, ks_rfft_shape(shape), &spectrum));
    KS_TRY(time_job(b, "rfft", &(job){image, spectrum, ks_rfft}, side));
    return time_job(b, "irfft", &(job){spectrum, image, ks_irfft}, side);
}

static ks_status run(bench *b)
{
    const int sides[] = {1024, 1009, 2000, 4096};
    for (int i = 0; i < (b->quick ? 1 : 4); i++)
        KS_TRY(time_size(b, bench_side(b, sides[i])));
    return KS_OK;
}

const workload fft_workload = {"fft", run};
