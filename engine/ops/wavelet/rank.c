/* The magnitude of a given rank: a median, or the least of the largest fraction. */
#include "ops/wavelet/dwt.h"

#include <math.h>

/* As in wavelet/rank.glsl. */
enum {
    DIGITS = 4,
    BINS = 256,
    WORDS = BINS + 2
};

enum {
    ROWS = 16 /* that a work group counts before it adds to the shared histogram */
};

static void count_digit(ks_gl_pass *pass, ks_resource searches, int digit)
{
    const ks_resource magnitudes = pass->inputs[0];
    const int shares = pass->outputs[0].shape.width;
    const int share_rows = magnitudes.shape.height / shares;
    const ks_step step = {
        .name = "count",
        .compute = "wavelet/rank_count.comp",
        .bindings = {{"magnitudes", magnitudes, KS_READ}, {"searches", searches, KS_UPDATE}},
        .defines = {{"ROWS", ROWS}},
        .uniforms = {KS_UNIFORM("digit", digit), KS_UNIFORM("share_rows", share_rows)},
        .group = {BINS},
        .invocations = {magnitudes.shape.width, ks_divide_up(share_rows, ROWS), shares},
    };
    ks_gl_add_step(pass, &step);
}

static void choose_digit(ks_gl_pass *pass, ks_resource searches, int digit)
{
    const ks_rank_params *params = pass->params;
    const ks_resource ranks = pass->outputs[0];
    const ks_step step = {
        .name = "choose",
        .compute = "wavelet/rank_choose.comp",
        .bindings = {{"searches", searches, KS_UPDATE}, {"ranks", ranks, KS_WRITE}},
        .uniforms = {KS_UNIFORM("digit", digit),
                     KS_UNIFORM("fraction", ceil(ldexp(params->fraction, 31))),
                     KS_UNIFORM("without_zeros", params->without_zeros)},
        .group = {BINS},
        .invocations = {BINS * ranks.shape.width},
    };
    ks_gl_add_step(pass, &step);
}

static void rank_on_gl(ks_gl_pass *pass)
{
    const size_t bytes = sizeof(uint32_t) * WORDS * pass->outputs[0].shape.width;
    const ks_resource searches = ks_gl_buffer(pass, "searches", bytes);
    choose_digit(pass, searches, -1);
    for (int digit = 0; digit < DIGITS; digit++) {
        count_digit(pass, searches, digit);
        choose_digit(pass, searches, digit);
    }
}

static const ks_kernel rank_kernel = {
    .name = "rank",
    .inputs = {{"magnitudes", KS_TYPE(KS_F32)}},
    .outputs = {{"ranks", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_rank_params),
    .cpu = KS_CPU_VARIANTS(rank),
    .gl = rank_on_gl,
};

ks_resource ks_graph_rank(ks_graph *graph, ks_resource magnitudes, int shares,
                          ks_rank_params params)
{
    const ks_pass pass = {
        .kernel = &rank_kernel,
        .inputs = {magnitudes},
        .params = &params,
        .cpu_nanoseconds = ks_shape_pixels(magnitudes.shape) * magnitudes.shape.channels *
                           KS_RANK_NANOSECONDS_PER_SAMPLE,
    };
    return ks_graph_apply(graph, &pass, (ks_shape){shares, 1, 1, KS_F32});
}
