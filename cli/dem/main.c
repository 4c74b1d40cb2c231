/* kasane-dem, which `kasane dem` starts. It is a program of its own because it is optional. */
#include "cli/frame.h"

#include <kasane/dem.h>
#include <kasane/extend.h>

#include <malloc.h>

static void report_model(invocation *call, const ks_dem_options *options,
                         const ks_dem_report *model)
{
    json_object_set_new(call->report, "ok", json_boolean(model->ok));
    report_integer(call, "width", model->width);
    report_integer(call, "height", model->height);
    report_number(call, "resolution", model->resolution);
    report_text(call, "crs", model->crs);
    report_text(call, "heights", options->heights == KS_HEIGHTS_EGM96 ? "egm96" : "ellipsoid");
    report_number(call, "lowest", model->lowest);
    report_number(call, "highest", model->highest);
    report_number(call, "coverage", model->coverage);
    report_number(call, "filled", model->filled);
    report_number(call, "height_per_pixel", model->height_per_pixel);
    report_number(call, "pointing_error", model->pointing_error);
    report_integer(call, "tiles", model->tiles);
    report_integer(call, "empty_tiles", model->empty_tiles);
    report_integer(call, "resumed_tiles", model->resumed_tiles);
    report_device(call, model->device);
    report_integer(call, "images", model->images);
    report_integer(call, "pairs", model->pairs);
    if (model->pairs > 1)
        report_number(call, "disagreement", model->disagreement);
    if (!options->align_to)
        return;
    report_number(call, "dx", model->dx);
    report_number(call, "dy", model->dy);
    report_number(call, "dz", model->dz);
    report_number(call, "stable", model->stable);
    report_number(call, "residual", model->residual);
}

static ks_status run(invocation *call)
{
    const ks_dem_options *options = call->options[0];
    ks_dem_report model;
    catch_interrupts();
    KS_TRY(ks_dem_views(call->context, (const char *const *)call->operands, call->operand_count,
                        call->output, options, &model));
    report_model(call, options, &model);
    call->unreliable = !model.ok;
    return KS_OK;
}

static const command dem = {
    .name = "dem",
    .operands = "A B [C ...]",
    .summary = "Make an elevation model from two or more satellite images",
    .details = "The images are any rasters that GDAL reads, with RPC camera models. Of two, A "
               "should be the one that looks more nearly straight down. The output is a GeoTIFF of "
               "heights in metres. A run that was stopped resumes when it is given again.",
    .least_operands = 2,
    .most_operands = KS_DEM_MOST_IMAGES,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_dem_option_table},
    .run = run,
};

int main(int argc, char **argv)
{
    /* Tiles differ in size, and the heap would keep the gaps between their images. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    argv[0] = "dem";
    return carry_out(&dem, argc, argv);
}
