/* Stereo matching: the usual jobs, and the comparisons of Iwata et al. */
#include "bench/bench.h"

#include <kasane/inspect.h>
#include <kasane/stereo.h>

#include <string.h>

typedef struct job {
    ks_image left, right, disparity;
    ks_stereo_options options;
} job;

static ks_status match(ks_context *context, void *user)
{
    const job *j = user;
    return ks_stereo(context, &j->left, &j->right, &j->disparity, &j->options);
}

/* Terraces at a quarter to three quarters of the range, so that there are edges and occlusions. */
static ks_status make_pair(bench *b, int width, int height, int disparities, job *j)
{
    enum {
        TERRACE = 96,
        STEPS = 5
    };
    const ks_shape shape = {bench_side(b, width), bench_side(b, height), 1, KS_U8};
    const int count = b->quick ? disparities / 8 : disparities;
    ks_image *scene;
    ks_image *right;
    ks_image *disparity;
    KS_TRY(bench_scene(b, (ks_shape){shape.width + count, shape.height, 1, KS_U8}, 0, 0, &scene));
    KS_TRY(bench_image(b, shape, &right));
    KS_TRY(bench_image(b, (ks_shape){shape.width, shape.height, 1, KS_F32}, &disparity));
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            const int shift =
                count / 4 + count / 2 * ((x / TERRACE + 2 * (y / TERRACE)) % STEPS) / (STEPS - 1);
            ((uint8_t *)ks_image_row(right, y))[x] =
                ((const uint8_t *)ks_image_row(scene, y))[x + shift];
        }
    }
    *j = (job){ks_image_crop(scene, 0, 0, shape.width, shape.height), *right, *disparity,
               ks_stereo_defaults()};
    j->options.max_disparity = count - 1;
    return KS_OK;
}

/* `settings` is options as "name=value name=value", and goes into the label. */
static ks_status time_with(bench *b, job j, const char *settings, bench_row row)
{
    char words[128];
    snprintf(words, sizeof words, "%s", settings);
    for (char *rest = words, *name; *words && (name = strsep(&rest, "="));)
        KS_TRY(ks_options_set(b->context, &ks_stereo_option_table, &j.options, name,
                              strsep(&rest, " ")));
    char threads[32] = "";
    if (row.threads)
        snprintf(threads, sizeof threads, "threads=%d", row.threads);
    char label[256];
    snprintf(label, sizeof label, "%dx%dx%d %s %s%s", j.left.shape.width, j.left.shape.height,
             j.options.max_disparity + 1, settings, row.isa ? row.isa : "", threads);
    row.label = label;
    row.call = match;
    row.user = &j;
    return bench_time(b, &row);
}

/* Without the pyramid, so that the window's cost is what is measured. */
static ks_status compare_as_the_paper(bench *b, const job *j)
{
    static const char *const windows[] = {
        "method=block coarse-levels=0 cost=zncc window=5",
        "method=block coarse-levels=0 cost=zncc window=5 running-sums=false",
        "method=block coarse-levels=0 cost=zncc window=11",
        "method=block coarse-levels=0 cost=zncc window=11 running-sums=false",
        "method=block coarse-levels=0 cost=zncc window=19",
        "method=block coarse-levels=0 cost=zncc window=19 running-sums=false",
        "method=block coarse-levels=0 cost=census-template window=11",
    };
    static const char *const costs[] = {"method=sgm", "method=block cost=census",
                                        "method=block cost=zncc"};
    ks_cpu_info cpu;
    KS_TRY(ks_context_cpu_info(b->context, &cpu));
    for (size_t i = 0; i < sizeof windows / sizeof *windows; i++)
        KS_TRY(time_with(b, *j, windows[i], (bench_row){0}));
    for (size_t i = 0; i < sizeof costs / sizeof *costs; i++) {
        for (int isa = 0; ks_instruction_set(isa); isa++)
            KS_TRY(time_with(b, *j, costs[i], (bench_row){.isa = ks_instruction_set(isa)}));
        for (int threads = 1; threads <= cpu.threads; threads *= 2)
            KS_TRY(time_with(b, *j, costs[i], (bench_row){.threads = threads}));
    }
    return KS_OK;
}

static ks_status run(bench *b)
{
    static const int sizes[][3] = {{1024, 440, 128}, {1920, 1080, 256}};
    static const char *const usual[] = {"", "quality=best", "method=block cost=census",
                                        "method=block cost=zncc"};
    job pairs[2];
    for (int i = 0; i < 2; i++) {
        KS_TRY(make_pair(b, sizes[i][0], sizes[i][1], sizes[i][2], &pairs[i]));
        for (size_t n = 0; n < sizeof usual / sizeof *usual; n++)
            KS_TRY(time_with(b, pairs[i], usual[n], (bench_row){.stages = i == 0 && n == 0}));
    }
    if (b->device == KS_DEVICE_CPU)
        return compare_as_the_paper(b, &pairs[0]);
    KS_TRY(time_with(b, pairs[0], "method=block cost=census shader=fragment", (bench_row){0}));
    return time_with(b, pairs[0], "method=block cost=zncc shader=fragment", (bench_row){0});
}

const workload stereo_workload = {"stereo", run};
