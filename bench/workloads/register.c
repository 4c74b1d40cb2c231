/* Registration at the sizes of the paper, with its table of stages for `rigid` at 1024x1024. There
 * the transfers stand for its CPY; "detail" and "refine" are stages that it does not have. */
#include "bench/bench.h"

#include <kasane/register.h>
#include <kasane/warp.h>

#include <stdlib.h>

typedef struct job {
    ks_image *reference, *moving;
    ks_register_options options;
    ks_tracker *tracker;
    ks_registration *results;
} job;

enum {
    PATCH = 32
};

static ks_status register_pair(ks_context *context, void *user)
{
    const job *pair = user;
    ks_registration found;
    return ks_register(context, pair->reference, pair->moving, &pair->options, &found);
}

static ks_status register_frame(ks_context *context, void *user)
{
    (void)context;
    const job *pair = user;
    ks_registration found;
    return ks_tracker_register(pair->tracker, pair->moving, &found);
}

static ks_status register_patches(ks_context *context, void *user)
{
    const job *pair = user;
    return ks_register_patches(context, pair->reference, pair->moving, PATCH, PATCH, NULL,
                               pair->results);
}

/* Two views of the scene. With a model that turns, the second is turned by about 23 degrees. */
static ks_status make_job(bench *b, int side, ks_model model, job *pair)
{
    const ks_shape shape = {bench_side(b, side), bench_side(b, side), 1, KS_U8};
    *pair = (job){.options = ks_register_defaults()};
    pair->options.model = model;
    KS_TRY(bench_scene(b, shape, 0, 0, &pair->reference));
    KS_TRY(bench_scene(b, shape, 5, 3, &pair->moving));
    if (model == KS_MODEL_SHIFT)
        return KS_OK;
    const double a = 12.0 / 13;
    const double c = 5.0 / 13;
    const double centre = 0.5 * shape.width;
    const double matrix[6] = {a, -c, (1 - a + c) * centre, c, a, (1 - a - c) * centre};
    const ks_image *upright = pair->moving;
    KS_TRY(bench_image(b, shape, &pair->moving));
    return ks_warp(b->context, upright, matrix, pair->moving, NULL);
}

static ks_status time_job(bench *b, job *pair, const char *what, bench_row row)
{
    char label[80];
    snprintf(label, sizeof label, "%s, %dx%d", what, pair->moving->shape.width,
             pair->moving->shape.height);
    row.label = label;
    row.user = pair;
    return bench_time(b, &row);
}

static ks_status time_pair(bench *b, int side, ks_model model)
{
    static const char *const names[] = {"shift", "rigid", "similarity"};
    job pair;
    KS_TRY(make_job(b, side, model, &pair));
    const bool stages = model == KS_MODEL_RIGID && side == 1024;
    return time_job(b, &pair, names[model], (bench_row){.stages = stages, .call = register_pair});
}

static ks_status time_many(bench *b)
{
    job pair;
    KS_TRY(make_job(b, 1024, KS_MODEL_SHIFT, &pair));
    const size_t across = pair.moving->shape.width / PATCH;
    pair.results = calloc(across * across, sizeof *pair.results);
    ks_status status = pair.results
                           ? ks_tracker_create(b->context, pair.reference, NULL, &pair.tracker)
                           : KS_ERROR_MEMORY;
    if (status == KS_OK)
        status =
            time_job(b, &pair, "shift from a held reference", (bench_row){.call = register_frame});
    if (status == KS_OK)
        status =
            time_job(b, &pair, "shift of every 32x32 patch", (bench_row){.call = register_patches});
    ks_tracker_destroy(pair.tracker);
    free(pair.results);
    return status;
}

static ks_status run(bench *b)
{
    const int sides[] = {256, 512, 1024, 2000};
    for (ks_model model = KS_MODEL_SHIFT; model <= KS_MODEL_RIGID; model++) {
        for (int i = 0; i < 4; i++) {
            if (!b->quick || sides[i] == 1024)
                KS_TRY(time_pair(b, sides[i], model));
        }
    }
    KS_TRY(time_pair(b, 1024, KS_MODEL_SIMILARITY));
    return time_many(b);
}

const workload register_workload = {"register", run};
