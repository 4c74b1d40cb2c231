/* The orthoimage: each cell takes what the steepest image shows at its place and height, in every
 * band and in the image's own type. */
#include "geo/mesh.h"
#include "geo/model/model.h"

#define LEAST_HEIGHT_SPAN 100.0 /* metres, between the points of a curve */

enum {
    NODE_SPACING = 32
};

/* Of two, the user has put it first. */
static const ks_dem_view *steepest_view(const ks_dem_job *job)
{
    const ks_dem_view *steepest = job->pairs->views[KS_FIRST];
    for (const ks_dem_pair *pair = job->pairs; pair < job->pairs + job->pair_count; pair++)
        steepest = pair->views[KS_FIRST]->lean < steepest->lean ? pair->views[KS_FIRST] : steepest;
    return steepest;
}

/* An image that declares no nodata gets NaN, or the least value of its integer type. */
static double choose_nodata(GDALRasterBandH band, GDALDataType type)
{
    int declared;
    const double own = GDALGetRasterNoDataValue(band, &declared);
    if (GDALDataTypeIsFloating(type))
        return NAN;
    return declared ? own : GDALAdjustValueToDataType(type, -1e30, NULL, NULL);
}

static ks_status open_bands(ks_ortho *ortho)
{
    const ks_source *image = &steepest_view(ortho->job)->source;
    const int bands = GDALGetRasterCount(image->dataset);
    ortho->bands = ks_alloc_zeroed(ortho->job->context, bands, sizeof *ortho->bands);
    if (!ortho->bands)
        return KS_ERROR_MEMORY;
    for (int band = 1; band <= bands; band++) {
        if (band > 1 && ks_is_alpha(GDALGetRasterBand(image->dataset, band)))
            continue;
        ks_source *source = &ortho->bands[ortho->band_count++];
        *source =
            (ks_source){image->path, image->scratch_folder, .band = band, .nodata = image->nodata};
        KS_TRY(ks_source_open(ortho->job->context, source));
    }
    return KS_OK;
}

ks_status ks_ortho_open(const ks_model_tiles *tiles, ks_ortho *ortho)
{
    ks_dem_job *job = tiles->job;
    *ortho = (ks_ortho){job};
    KS_TRY(open_bands(ortho));
    GDALDatasetH image = steepest_view(job)->source.dataset;
    GDALRasterBandH first = GDALGetRasterBand(image, 1);
    const GDALDataType own = GDALGetRasterDataType(first);
    const GDALDataType type = GDALGetDataTypeSizeBytes(own) <= 2 ? own : GDT_Float32;
    ortho->nodata = (float)choose_nodata(first, type);
    const ks_geotiff_layout layout = {ortho->band_count, type, ortho->nodata, job->grid.horizontal};
    KS_TRY(ks_geotiff_open(tiles, job->options.ortho_out, &layout, &ortho->file));
    for (int i = 0; i < ortho->band_count; i++)
        GDALSetRasterColorInterpretation(
            GDALGetRasterBand(ortho->file.dataset, i + 1),
            GDALGetRasterColorInterpretation(GDALGetRasterBand(image, ortho->bands[i].band)));
    return KS_OK;
}

static void fit_plumb_line(ks_dem_job *job, ks_point cell, ks_span heights,
                           double curve[KS_CURVE_CHANNELS])
{
    const ks_point place = ks_grid_place(&job->grid, cell);
    const double datum = ks_grid_datum_height(&job->grid, place);
    double points[3][4] = {0};
    for (int i = 0; i < 3; i++) {
        const double height = ks_span_at(heights, i / 2.0);
        const ks_point pixel = ks_rpc_project(&steepest_view(job)->camera, place, height + datum);
        points[i][0] = height;
        points[i][1] = pixel.x;
        points[i][2] = pixel.y;
    }
    ks_curve_fit(points, curve);
}

static ks_status fit_plumb_lines(ks_dem_job *job, ks_box box, const float *heights, ks_mesh *lines)
{
    ks_span span = KS_EMPTY_SPAN;
    for (int i = 0; i < KS_BLOCK * KS_BLOCK; i++)
        ks_span_include(&span, heights[i]);
    span = ks_span_widened(span, LEAST_HEIGHT_SPAN);
    KS_TRY(
        ks_mesh_create(job->context, KS_BLOCK, KS_BLOCK, NODE_SPACING, KS_CURVE_CHANNELS, lines));
    for (int j = 0; j < lines->rows; j++)
        for (int i = 0; i < lines->columns; i++)
            fit_plumb_line(job, (ks_point){box.x + i * NODE_SPACING, box.y + j * NODE_SPACING},
                           span, ks_mesh_node(lines, i, j));
    return KS_OK;
}

/* Returns the origin that the map counts from. */
static ks_point fill_map(const ks_mesh *lines, const float *heights, float *map)
{
    const double *middle = ks_mesh_node(lines, lines->columns / 2, lines->rows / 2);
    const ks_point origin = isnan(middle[1]) ? (ks_point){0, 0} : (ks_point){middle[1], middle[2]};
    for (int y = 0; y < KS_BLOCK; y++) {
        ks_mesh_select_row(lines, y);
        for (int x = 0; x < KS_BLOCK; x++, heights++) {
            double line[KS_CURVE_CHANNELS];
            ks_mesh_sample(lines, KS_CURVE_CHANNELS, x, line);
            *map++ = (float)(ks_curve_at(line, 0, *heights) - origin.x);
            *map++ = (float)(ks_curve_at(line, 1, *heights) - origin.y);
        }
    }
    return origin;
}

/* A value that would be stored as nodata moves one step into the type's range. */
static void mark_missing(const ks_ortho *ortho, float *values)
{
    const float nodata = ortho->nodata;
    const float beside = nodata > 0 ? nodata - 1 : nodata + 1;
    const GDALDataType type = GDALGetRasterDataType(GDALGetRasterBand(ortho->file.dataset, 1));
    const float lowest = (float)GDALAdjustValueToDataType(type, -1e30, NULL, NULL);
    const float highest = (float)GDALAdjustValueToDataType(type, 1e30, NULL, NULL);
    for (int i = 0; !isnan(nodata) && i < KS_BLOCK * KS_BLOCK; i++) {
        const float stored = fminf(fmaxf(rintf(values[i]), lowest), highest);
        values[i] = isnan(values[i]) ? nodata : stored == nodata ? beside : stored;
    }
}

ks_status ks_ortho_write(ks_ortho *ortho, ks_box box, const float *heights)
{
    ks_dem_job *job = ortho->job;
    float *memory = ks_alloc(job->context, (size_t)KS_BLOCK * KS_BLOCK, 3 * sizeof *memory);
    if (!memory)
        return KS_ERROR_MEMORY;
    const ks_image values = ks_image_wrap(memory, (ks_shape){KS_BLOCK, KS_BLOCK, 1, KS_F32});
    const ks_image map =
        ks_image_wrap(memory + KS_BLOCK * KS_BLOCK, (ks_shape){KS_BLOCK, KS_BLOCK, 2, KS_F32});
    ks_mesh lines = {0};
    ks_status status = fit_plumb_lines(job, box, heights, &lines);
    for (int i = 0; status == KS_OK && i < ortho->band_count; i++) {
        const ks_point origin = fill_map(&lines, heights, map.data);
        status =
            ks_source_resample(job->context, &ortho->bands[i], origin, &map,
                               job->options.resolution / steepest_view(job)->pixel_size, &values);
        if (status != KS_OK)
            break;
        mark_missing(ortho, values.data);
        status = ks_geotiff_write(&ortho->file, box, i + 1, values.data);
    }
    ks_free(lines.values);
    ks_free(memory);
    return status;
}

ks_status ks_ortho_close(ks_ortho *ortho, ks_status status)
{
    for (int i = 0; i < ortho->band_count; i++)
        ks_source_close(&ortho->bands[i]);
    ks_free(ortho->bands);
    return ks_geotiff_close(&ortho->file, status);
}
