/* Terrain's rows of the table of faults. They stand apart because they need GDAL. */
#include "geo/gdal/load.h"
#include "geo/tile/tile.h"
#include "tests/support/operations.h"

#include <kasane/io.h>

#include <stdio.h>

enum {
    SIDE = 72,
    VIEWS = 3
};

static test_path path_of(const char *name, int view)
{
    char numbered[32];
    snprintf(numbered, sizeof numbered, name, view);
    return scratch_path(numbered);
}

/* Level ground at 0 m, in pixels of 10 m. Each view leans further to the east. */
static void write_view(ks_context *context, const ks_image *ground, int view)
{
    ks_rpc_camera camera = {{
        .dfLINE_OFF = SIDE / 2.0,
        .dfSAMP_OFF = SIDE / 2.0,
        .dfLINE_SCALE = 100,
        .dfSAMP_SCALE = 100,
        .dfLAT_OFF = 1,
        .dfLONG_OFF = 3,
        .dfLAT_SCALE = 0.009,
        .dfLONG_SCALE = 0.009,
        .dfHEIGHT_SCALE = 100,
        .adfSAMP_NUM_COEFF = {0, 1, 0, 0.021 * view},
        .adfLINE_NUM_COEFF = {0, 0, -1},
        .adfSAMP_DEN_COEFF = {1},
        .adfLINE_DEN_COEFF = {1},
    }};
    assert_ok(context, ks_image_write(context, path_of("%d.tif", view).text, ground));
    assert_ok(context, ks_rpc_write(context, &camera, path_of("%d_RPC.TXT", view).text));
}

/* Workers have contexts of their own, which no fault would reach. So without options, the tiles are
 * matched here. */
static ks_status make_model(trial *run, int count, const ks_dem_options *options,
                            const char *output)
{
    const test_path paths[VIEWS] = {path_of("%d.tif", 0), path_of("%d.tif", 1),
                                    path_of("%d.tif", 2)};
    const char *const images[VIEWS] = {paths[0].text, paths[1].text, paths[2].text};
    ks_dem_job *job;
    KS_TRY(ks_dem_open_views(run->context, images, count, output, options, &job));
    ks_status status = options ? ks_dem_match_tiles(job, 0, job->tile_count) : KS_OK;
    for (int tile = 0; !options && status == KS_OK && tile < job->tile_count; tile++)
        status = ks_match_tile(run->context, job, tile);
    ks_dem_report report = {0};
    if (status == KS_OK)
        status = ks_dem_finish(job, &report);
    ks_dem_close(job);
    assert_true(status != KS_OK || report.coverage > 0.5);
    add_to_digest(run, (const double[]){report.lowest, report.highest, report.coverage},
                  3 * sizeof(double));
    return status;
}

static ks_status pair(trial *run)
{
    return make_model(run, 2, NULL, scratch_path("pair.tif").text);
}

static ks_status aligned(trial *run)
{
    const test_path paths[] = {scratch_path("pair.tif"), scratch_path("ortho.tif"),
                               scratch_path("cloud.ply"), scratch_path("preview.png")};
    ks_dem_options options = ks_dem_defaults();
    options.fill = true;
    options.align_to = paths[0].text;
    options.ortho_out = paths[1].text;
    options.cloud_out = paths[2].text;
    options.preview_out = paths[3].text;
    return make_model(run, is_thorough() ? VIEWS : 2, &options, scratch_path("aligned.tif").text);
}

static void each_allocation_fails_in_turn(void **state)
{
    static const operation rows[] = {
        {"dem", pair, 1, .approximates = true},
        {"dem, aligned", aligned, 1},
    };
    assert_null(ks_load_gdal(NULL));
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_context_set_callbacks(context, NULL);
    ks_image ground = noise_image((ks_shape){SIDE, SIDE, 1, KS_U8}, 1, 255, 1);
    for (int view = 0; view < VIEWS; view++)
        write_view(context, &ground, view);
    for (int i = 0; i < KS_COUNT(rows); i++) {
        const long faults = sweep_faults(&rows[i], context, fail_allocation, KS_ERROR_MEMORY);
        print_message("%s: %ld allocations failed\n", rows[i].name, faults);
        assert_true(faults > 10);
    }
    ks_image_destroy(&ground);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_fails_in_turn)};
    return RUN_TESTS(tests);
}
