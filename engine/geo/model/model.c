/* Writing the model and its companions, a block at a time, so that memory does not grow with it. */
#include "geo/model/model.h"

#include "geo/complaints.h"

#define BLOCK_CELLS ((size_t)KS_BLOCK * KS_BLOCK)

typedef struct writing {
    ks_dem_job *job;
    ks_model_tiles tiles;
    ks_geotiff file;
    ks_ortho ortho;
    ks_preview preview;
    int halo;
    ks_block block;
    float *measured, *filled, *band; /* of one block without its halo */
    ks_span heights;
    int64_t measured_cells, filled_cells;
} writing;

static ks_status open_model(writing *w)
{
    const ks_dem_job *job = w->job;
    const ks_dem_options *options = &job->options;
    const ks_geotiff_layout layout = {1 + options->confidence + options->fill, GDT_Float32, NAN,
                                      job->grid.with_heights};
    KS_TRY(ks_geotiff_open(&w->tiles, job->output, &layout, &w->file));
    GDALDatasetH dataset = w->file.dataset;
    GDALSetMetadataItem(dataset, "VERTICAL_DATUM", job->grid.datum, NULL);
    GDALSetRasterUnitType(GDALGetRasterBand(dataset, 1), "metre");
    GDALSetDescription(GDALGetRasterBand(dataset, 1), "height");
    if (options->confidence)
        GDALSetDescription(GDALGetRasterBand(dataset, 2), "confidence");
    if (options->fill)
        GDALSetDescription(GDALGetRasterBand(dataset, layout.bands), "filled");
    return KS_OK;
}

/* An orthoimage has its holes filled even when the model has not. */
static ks_status open_all(writing *w)
{
    const ks_dem_options *options = &w->job->options;
    w->halo = options->fill || options->ortho_out ? options->largest_hole + 2 : 0;
    const size_t side = KS_BLOCK + 2 * (size_t)w->halo;
    w->block.sums = ks_alloc(w->job->context, side * (side + 1), sizeof *w->block.sums);
    w->block.heights = ks_alloc(w->job->context, 2 * side * side + 3 * BLOCK_CELLS, sizeof(float));
    if (!w->block.sums || !w->block.heights)
        return KS_ERROR_MEMORY;
    w->block.confidence = w->block.heights + side * side;
    w->measured = w->block.confidence + side * side;
    w->filled = w->measured + BLOCK_CELLS;
    w->band = w->filled + BLOCK_CELLS;
    if (options->ortho_out)
        KS_TRY(ks_ortho_open(&w->tiles, &w->ortho));
    if (options->preview_out)
        KS_TRY(ks_preview_open(&w->tiles, &w->preview));
    return open_model(w);
}

/* Without the halo, and padded to a whole block. */
static void cut_out(const writing *w, const float *values, ks_box inner, float *block)
{
    for (int y = 0; y < KS_BLOCK; y++) {
        const int count = y < inner.height ? inner.width : 0;
        for (int x = 0; x < count; x++)
            block[y * KS_BLOCK + x] = values[(y + w->halo) * w->block.box.width + w->halo + x];
        for (int x = count; x < KS_BLOCK; x++)
            block[y * KS_BLOCK + x] = NAN;
    }
}

static void count_cells(writing *w, const float *heights)
{
    for (size_t i = 0; i < BLOCK_CELLS; i++) {
        ks_span_include(&w->heights, heights[i]);
        w->measured_cells += !isnan(w->measured[i]);
        w->filled_cells += isnan(w->measured[i]) && !isnan(heights[i]);
    }
}

/* A filled cell has a confidence of 0, and a mark of 1. */
static ks_status write_ratings(writing *w, ks_box inner, const float *heights)
{
    const ks_dem_options *options = &w->job->options;
    if (options->confidence) {
        cut_out(w, w->block.confidence, inner, w->band);
        for (size_t i = 0; i < BLOCK_CELLS; i++)
            w->band[i] = isnan(w->band[i]) && !isnan(heights[i]) ? 0 : w->band[i];
        KS_TRY(ks_geotiff_write(&w->file, inner, 2, w->band));
    }
    if (options->fill) {
        for (size_t i = 0; i < BLOCK_CELLS; i++)
            w->band[i] = isnan(heights[i]) ? NAN : isnan(w->measured[i]) ? 1.0f : 0.0f;
        KS_TRY(ks_geotiff_write(&w->file, inner, 2 + options->confidence, w->band));
    }
    return KS_OK;
}

static ks_status write_block(writing *w, ks_box inner)
{
    const ks_dem_options *options = &w->job->options;
    w->block.box = ks_box_widened(inner, w->halo);
    KS_TRY(ks_model_tiles_read(&w->tiles, &w->block));
    cut_out(w, w->block.heights, inner, w->measured);
    if (w->halo) {
        cut_out(w, w->block.heights, inner, w->filled);
        KS_TRY(ks_fill_block(w->job->context, &w->block, inner, options->largest_hole, w->filled));
    }
    const float *heights = options->fill ? w->filled : w->measured;
    count_cells(w, heights);
    KS_TRY(ks_geotiff_write(&w->file, inner, 1, heights));
    KS_TRY(write_ratings(w, inner, heights));
    if (options->preview_out)
        ks_preview_add(&w->preview, inner, heights);
    return options->ortho_out ? ks_ortho_write(&w->ortho, inner, w->filled) : KS_OK;
}

static ks_status write_all(writing *w)
{
    const ks_dem_job *job = w->job;
    const ks_box cells = w->tiles.cells;
    KS_TRY(open_all(w));
    for (int y = 0; y < cells.height; y += KS_BLOCK) {
        KS_TRY(ks_progress(job->context, "writing the model", (double)y / cells.height));
        for (int x = 0; x < cells.width; x += KS_BLOCK)
            KS_TRY(write_block(
                w, ks_box_overlap(cells, (ks_box){cells.x + x, cells.y + y, KS_BLOCK, KS_BLOCK})));
    }
    KS_TRY(ks_geotiff_complete(&w->file));
    KS_TRY(ks_geotiff_complete(&w->ortho.file));
    if (w->measured_cells > 0 && job->options.cloud_out)
        KS_TRY(ks_write_cloud(&w->tiles));
    if (w->measured_cells > 0 && job->options.preview_out)
        KS_TRY(ks_preview_write(job, &w->preview));
    return ks_progress(job->context, "writing the model", 1);
}

static void describe(const writing *w, ks_dem_report *report)
{
    const ks_dem_job *job = w->job;
    const double cells = fmax((double)ks_box_area(w->tiles.cells), 1);
    report->ok = w->measured_cells > 0;
    report->width = report->ok ? w->tiles.cells.width : 0;
    report->height = report->ok ? w->tiles.cells.height : 0;
    report->resolution = job->options.resolution;
    ks_grid_name(&job->grid, report->crs, sizeof report->crs);
    report->lowest = report->ok ? w->heights.low : NAN;
    report->highest = report->ok ? w->heights.high : NAN;
    report->coverage = (double)w->measured_cells / cells;
    report->filled = (double)w->filled_cells / cells;
    report->height_per_pixel = 1 / job->parallax.pixels_per_metre;
    report->device = job->device;
}

ks_status ks_dem_finish(ks_dem_job *job, ks_dem_report *report)
{
    ks_dismiss_workers(job);
    ks_dem_report made = {0};
    writing w = {job, .heights = KS_EMPTY_SPAN};
    ks_complaints ignored;
    ks_complaints_begin(&ignored);
    ks_status status = ks_model_tiles_open(job, &w.tiles, &made);
    if (status == KS_OK && !ks_box_is_empty(w.tiles.cells))
        status = write_all(&w);
    describe(&w, &made);

    /* A model without a height replaces no file. */
    const bool empty = status == KS_OK && !made.ok;
    status = ks_geotiff_close(&w.file, ks_ortho_close(&w.ortho, empty ? KS_CANCELLED : status));
    ks_complaints_end();
    ks_image_destroy(&w.preview.heights);
    ks_free(w.block.heights);
    ks_free(w.block.sums);
    ks_free(w.tiles.records);
    if (!empty)
        KS_TRY(status);
    else
        ks_log(job->context, KS_LOG_WARNING,
               "nothing matched, so no model was written: the images%s show only cloud or water, "
               "have no ground in common, or disagree by more than max-pointing-error",
               job->options.region ? ", within the region," : "");
    ks_store_clear(job);
    if (report)
        *report = made;
    return KS_OK;
}
