/* Writing the model and its companions, a block at a time, so that memory does not grow with it. */
#include "geo/model/model.h"

#include "geo/complaints.h"

#include <errno.h>
#include <sys/stat.h>

#define BLOCK_CELLS ((size_t)KS_BLOCK * KS_BLOCK)

enum {
    SPREAD_BINS = 1000, /* up to twice the least step */
};

/* The model's bands, in their order. */
typedef enum band {
    HEIGHT,
    CONFIDENCE,
    FILLED,
    COUNT,
    SPREAD,
    BANDS
} band;

typedef struct writing {
    ks_dem_job *job;
    ks_model_tiles tiles;
    ks_geotiff file;
    ks_ortho ortho;
    ks_preview preview;
    int numbers[BANDS]; /* in the file, from 1; 0 for a band that it lacks */
    int halo;
    ks_model_cell *cells; /* of a block with its halo */
    float *bands[BANDS];  /* of a block */
    float *filled;        /* its heights without holes */
    ks_span heights;
    int64_t measured_cells, filled_cells, spreads[SPREAD_BINS];
} writing;

static ks_status open_model(writing *w)
{
    static const char *const names[BANDS] = {"height", "confidence", "filled", "count", "spread"};
    const ks_dem_job *job = w->job;
    const bool fuses = job->view_count > 2;
    const bool wanted[BANDS] = {true, job->options.confidence, job->options.fill, fuses, fuses};
    ks_geotiff_layout layout = {0, GDT_Float32, NAN, job->grid.with_heights};
    for (band i = HEIGHT; i < BANDS; i++)
        w->numbers[i] = wanted[i] ? ++layout.bands : 0;
    KS_TRY(ks_geotiff_open(&w->tiles, job->output, &layout, &w->file));
    GDALSetMetadataItem(w->file.dataset, "VERTICAL_DATUM", job->grid.datum, NULL);
    for (band i = HEIGHT; i < BANDS; i++) {
        GDALRasterBandH own = wanted[i] ? GDALGetRasterBand(w->file.dataset, w->numbers[i]) : NULL;
        if (own)
            GDALSetDescription(own, names[i]);
        if (own && (i == HEIGHT || i == SPREAD))
            GDALSetRasterUnitType(own, "metre");
    }
    return KS_OK;
}

/* An orthoimage has its holes filled even when the model has not. */
static ks_status open_all(writing *w)
{
    const ks_dem_options *options = &w->job->options;
    w->halo = options->fill || options->ortho_out ? options->largest_hole + 2 + KS_FILL_REACH : 0;
    const size_t side = KS_BLOCK + 2 * (size_t)w->halo;
    w->cells = ks_alloc(w->job->context, side * side, sizeof *w->cells);
    w->filled = ks_alloc(w->job->context, (1 + BANDS) * BLOCK_CELLS, sizeof(float));
    if (!w->cells || !w->filled)
        return KS_ERROR_MEMORY;
    for (band i = HEIGHT; i < BANDS; i++)
        w->bands[i] = w->filled + (1 + i) * BLOCK_CELLS;
    if (options->ortho_out)
        KS_TRY(ks_ortho_open(&w->tiles, &w->ortho));
    if (options->preview_out)
        KS_TRY(ks_preview_open(&w->tiles, &w->preview));
    return open_model(w);
}

/* Without the halo, and padded to a whole block. */
static void split_into_bands(const writing *w, ks_box inner)
{
    for (int i = 0; i < KS_BLOCK * KS_BLOCK; i++) {
        const int x = i % KS_BLOCK;
        const int y = i / KS_BLOCK;
        const ks_model_cell cell =
            x < inner.width && y < inner.height
                ? w->cells[(y + w->halo) * (inner.width + 2 * w->halo) + w->halo + x]
                : (ks_model_cell){NAN, NAN, NAN, NAN};
        w->bands[HEIGHT][i] = w->filled[i] = cell.height;
        w->bands[CONFIDENCE][i] = cell.confidence;
        w->bands[FILLED][i] = isnan(cell.height) ? NAN : 0;
        w->bands[COUNT][i] = cell.count;
        w->bands[SPREAD][i] = cell.spread;
    }
}

static void take_filled_cells(writing *w)
{
    for (size_t i = 0; i < BLOCK_CELLS; i++) {
        if (!isnan(w->bands[HEIGHT][i]) || isnan(w->filled[i]))
            continue;
        w->bands[HEIGHT][i] = w->filled[i];
        w->bands[CONFIDENCE][i] = w->bands[COUNT][i] = 0;
        w->bands[FILLED][i] = 1;
        w->filled_cells++;
    }
}

static float spread_per_bin(const writing *w)
{
    return 2 * ks_least_step(w->job, w->job->pairs) / SPREAD_BINS;
}

static void count_cells(writing *w)
{
    const float bins = 1 / spread_per_bin(w);
    for (size_t i = 0; i < BLOCK_CELLS; i++) {
        ks_span_include(&w->heights, w->bands[HEIGHT][i]);
        w->measured_cells += w->bands[FILLED][i] == 0;
        if (w->bands[SPREAD][i] > 0)
            w->spreads[(int)fminf(w->bands[SPREAD][i] * bins, SPREAD_BINS - 1)]++;
    }
}

static double median_spread(const writing *w)
{
    int64_t count = 0;
    for (int bin = 0; bin < SPREAD_BINS; bin++)
        count += w->spreads[bin];
    int bin = 0;
    for (int64_t seen = w->spreads[0]; 2 * seen < count; seen += w->spreads[bin])
        bin++;
    return count ? (bin + 0.5) * spread_per_bin(w) : NAN;
}

static ks_status write_block(writing *w, ks_box inner)
{
    const ks_dem_options *options = &w->job->options;
    const ks_box box = ks_box_widened(inner, w->halo);
    KS_TRY(ks_read_model(&w->tiles, box, w->cells));
    split_into_bands(w, inner);
    if (w->halo)
        KS_TRY(ks_fill_block(w->job, box, w->cells, w->halo, w->filled));
    if (options->fill)
        take_filled_cells(w);
    count_cells(w);
    for (band i = HEIGHT; i < BANDS; i++)
        if (w->numbers[i])
            KS_TRY(ks_geotiff_write(&w->file, inner, w->numbers[i], w->bands[i]));
    if (options->preview_out)
        ks_preview_add(&w->preview, inner, w->bands[HEIGHT]);
    return options->ortho_out ? ks_ortho_write(&w->ortho, inner, w->filled) : KS_OK;
}

static ks_status write_cameras(const ks_dem_job *job)
{
    const char *folder = job->options.rpc_out;
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
        return ks_fail_system(job->context, "create the folder", folder);
    for (const ks_dem_view *view = job->views; view < job->views + job->view_count; view++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s", ks_rpc_file_name(folder, view->source.path));
        if (view->tied)
            KS_TRY(ks_rpc_write(job->context, &view->camera, path));
    }
    return KS_OK;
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
    if (w->measured_cells > 0 && job->options.rpc_out)
        KS_TRY(write_cameras(job));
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
    report->height_per_pixel = 1 / job->pairs->parallax.pixels_per_metre;
    report->device = job->device;
    report->pairs = job->pair_count;
    report->disagreement = median_spread(w);
    for (const ks_dem_view *view = job->views; view < job->views + job->view_count; view++) {
        report->images += view->tied;
        if (!view->tied)
            ks_log(job->context, KS_LOG_WARNING,
                   "%s was left out: it matches no image where the others have heights",
                   view->source.path);
    }
}

ks_status ks_dem_finish(ks_dem_job *job, ks_dem_report *report)
{
    ks_dismiss_workers(job);
    ks_dem_report made = {.dx = NAN, .dy = NAN, .dz = NAN, .stable = NAN, .residual = NAN};
    writing w = {job, .heights = KS_EMPTY_SPAN};
    ks_complaints ignored;
    ks_complaints_begin(&ignored);
    ks_status status = ks_model_tiles_open(job, &w.tiles, &made);
    if (status == KS_OK && !ks_box_is_empty(w.tiles.cells) && job->reference.dataset)
        status = ks_align_model(&w.tiles, &made);
    if (status == KS_OK && !ks_box_is_empty(w.tiles.cells))
        status = write_all(&w);
    describe(&w, &made);

    /* A model without a height replaces no file. */
    const bool empty = status == KS_OK && !made.ok;
    status = ks_geotiff_close(&w.file, ks_ortho_close(&w.ortho, empty ? KS_CANCELLED : status));
    ks_complaints_end();
    ks_image_destroy(&w.preview.heights);
    ks_free(w.cells);
    ks_free(w.filled);
    ks_free(w.tiles.records);
    if (!empty)
        KS_TRY(status);
    else
        ks_log(job->context, KS_LOG_WARNING,
               "nothing matched, so no model was written: the images%s show only cloud, water or a "
               "repeating pattern, "
               "have no ground in common, or disagree by more than max-pointing-error",
               job->options.region ? ", within the region," : "");
    ks_store_leave(job, true);
    if (report)
        *report = made;
    return KS_OK;
}
