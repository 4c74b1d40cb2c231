/* The wavelet transform along axes, with db4: a signal, a batch, a volume, and a stationary one. */
#include "bench/bench.h"

#include <kasane/dwtn.h>

typedef struct job {
    ks_dwtn_spec spec;
    ks_image *samples, *coefficients;
} job;

static ks_status forward(ks_context *context, void *user)
{
    const job *j = user;
    return ks_dwtn(context, &j->spec, j->samples->data, j->coefficients->data);
}

static ks_status inverse(ks_context *context, void *user)
{
    const job *j = user;
    return ks_idwtn(context, &j->spec, j->coefficients->data, j->samples->data);
}

static ks_status time_job(bench *b, const char *name, ks_dwtn_spec spec)
{
    spec.options = (ks_dwt_options){KS_WAVELET_DB4, 3};
    int count = 1;
    for (int i = 0; i < spec.rank; i++)
        count *= spec.sizes[i];
    size_t coefficients;
    KS_TRY(ks_dwtn_count(b->context, &spec, &coefficients));
    const int side = bench_side(b, 4096); /* of the images that hold the arrays */
    job j = {spec};
    KS_TRY(bench_scene(b, (ks_shape){side, count / side + 1, 1, KS_F32}, 0, 0, &j.samples));
    KS_TRY(
        bench_image(b, (ks_shape){side, (int)coefficients / side + 1, 1, KS_F32}, &j.coefficients));
    const double bytes = sizeof(float) * (double)(count + coefficients);
    for (int back = 0; back < 2; back++) {
        char label[80];
        snprintf(label, sizeof label, "%s, %d samples%s", name, count, back ? ", inverse" : "");
        KS_TRY(bench_time(
            b, &(bench_row){label, .bytes = bytes, .call = back ? inverse : forward, .user = &j}));
    }
    return KS_OK;
}

static ks_status run(bench *b)
{
    const int side = bench_side(b, 2048);
    const int edge = b->quick ? 16 : 256;
    KS_TRY(time_job(b, "a signal", (ks_dwtn_spec){KS_F32, 1, {side * side}, 1, {0}}));
    KS_TRY(time_job(b, "a batch of signals", (ks_dwtn_spec){KS_F32, 2, {side, side}, 1, {1}}));
    KS_TRY(time_job(b, "a cube", (ks_dwtn_spec){KS_F32, 3, {edge, edge, edge}, 3, {0, 1, 2}}));
    return time_job(b, "a square, stationary",
                    (ks_dwtn_spec){KS_F32, 2, {side, side}, 2, {0, 1}, .stationary = true});
}

const workload dwtn_workload = {"dwtn", run};
