/* Warping by a turn of about 5 degrees, and by a homography. */
#include "bench/bench.h"

#include <kasane/warp.h>

static const double matrix[9] = {0.996, -0.087, 20.3, 0.087, 0.996, -30.6, 2e-5, -3e-5, 1};

typedef struct job {
    const char *name;
    ks_interpolation interpolation;
    bool perspective;
    ks_image *source, *result;
} job;

static ks_status warp(ks_context *context, void *user)
{
    const job *j = user;
    const ks_warp_options options = {j->interpolation};
    return (j->perspective ? ks_warp_perspective : ks_warp)(context, j->source, matrix, j->result,
                                                            &options);
}

static ks_status time_shape(bench *b, int width, int height, int channels, ks_type type)
{
    const ks_shape shape = {bench_side(b, width), bench_side(b, height), channels, type};
    ks_image *source;
    ks_image *result;
    KS_TRY(bench_scene(b, shape, 0, 0, &source));
    KS_TRY(bench_image(b, shape, &result));
    job jobs[] = {{"cubic", KS_INTERPOLATION_CUBIC, false, source, result},
                  {"linear", KS_INTERPOLATION_LINEAR, false, source, result},
                  {"cubic, perspective", KS_INTERPOLATION_CUBIC, true, source, result}};
    const double bytes = 2.0 * (double)source->stride * shape.height;
    for (job *j = jobs; j < jobs + 3; j++) {
        char label[64];
        snprintf(label, sizeof label, "%dx%dx%d %s, %s", shape.width, shape.height, channels,
                 ks_type_name(type), j->name);
        KS_TRY(bench_time(b, &(bench_row){label, .bytes = bytes, .call = warp, .user = j}));
    }
    return KS_OK;
}

static ks_status run(bench *b)
{
    KS_TRY(time_shape(b, 1920, 1080, 3, KS_U8));
    return time_shape(b, 4096, 4096, 1, KS_F32);
}

const workload warp_workload = {"warp", run};
