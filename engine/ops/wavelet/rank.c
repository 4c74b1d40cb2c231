/* The magnitude of a given rank: a median, or the least of the largest fraction. */
#include "ops/wavelet/dwt.h"

#include <math.h>

/* As in wavelet/rank.comp. */
enum {
    DIGITS = 4,
    BINS = 256,
    WORDS = BINS + 3
};

enum {
    /* One multiprocessor reads this many pixels four times in about the time of five dispatches. */
    MOST_FOR_ONE_GROUP = 1 << 15,
    SOLE_GROUP = 1024,
    PIXELS_OF_A_PART = 16 * BINS /* that a work group counts before it pools its histogram */
};

/* Without `searches`, a work group finds every digit of its share. */
static void add_search(ks_gl_pass *pass, ks_resource searches, int digit)
{
    const ks_rank_params *params = pass->params;
    const ks_resource magnitudes = pass->inputs[0];
    const ks_resource ranks = pass->outputs[0];
    const int share_rows = magnitudes.shape.height / ranks.shape.width;
    const bool counts_parts = searches.id && digit >= 0;
    const int rows =
        counts_parts ? ks_divide_up(PIXELS_OF_A_PART, magnitudes.shape.width) : share_rows;
    const int group = searches.id ? BINS : SOLE_GROUP;
    const ks_step step = {
        .name = "search",
        .compute = "wavelet/rank.comp",
        .bindings = {{"magnitudes", magnitudes, KS_READ, .pixels = digit < 0 ? 1 : 0},
                     {"searches", searches, KS_UPDATE},
                     {"ranks", ranks, KS_WRITE}},
        .uniforms = {KS_UNIFORM("digit", digit), KS_UNIFORM("share_rows", share_rows),
                     KS_UNIFORM("rows", rows),
                     KS_UNIFORM("fraction", ceil(ldexp(params->fraction, 31))),
                     KS_UNIFORM("without_zeros", params->without_zeros)},
        .group = {group},
        .invocations = {ks_divide_up(share_rows, rows) * group, ranks.shape.width},
    };
    ks_gl_add_step(pass, &step);
}

static void rank_on_gl(ks_gl_pass *pass)
{
    const int shares = pass->outputs[0].shape.width;
    if (ks_shape_pixels(pass->inputs[0].shape) / shares <= MOST_FOR_ONE_GROUP) {
        add_search(pass, KS_NO_RESOURCE, 0);
        return;
    }
    const ks_resource searches = ks_gl_buffer(pass, "searches", sizeof(uint32_t) * WORDS * shares);
    for (int digit = -1; digit < DIGITS; digit++)
        add_search(pass, searches, digit);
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
