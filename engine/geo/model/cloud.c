/* The measured points as a binary PLY file, in the model's coordinate system and datum. */
#include "geo/model/model.h"

#include <inttypes.h>

/* Sends the tile's points within the region to `stream`, unless that is NULL, and counts them. */
static ks_status pass_points(const ks_model_tiles *tiles, int tile, FILE *stream, int64_t *count)
{
    const ks_map_grid *grid = &tiles->job->grid;
    const int64_t stored = tiles->records[tile].stored_points;
    if (stored == 0)
        return KS_OK;
    ks_tile_record record;
    FILE *file = ks_store_open(tiles->job, tile, &record);
    bool whole = file && fseeko(file, ks_store_offset(ks_box_area(record.cells)), SEEK_SET) == 0;
    for (int64_t i = 0; whole && i < stored; i++) {
        ks_ground_point point;
        whole = fread_unlocked(&point, sizeof point, 1, file) == 1;
        if (!whole)
            break;
        point.cell = ks_step_from(point.cell, tiles->shift, 1);
        point.height += tiles->lift;
        if (!ks_bounds_hold(grid->region, point.cell))
            continue;
        point.cell = ks_grid_coordinates(grid, point.cell);
        ++*count;
        if (stream && fwrite_unlocked(&point, sizeof point, 1, stream) != 1) {
            fclose(file);
            return ks_fail_system(tiles->job->context, "write", tiles->job->options.cloud_out);
        }
    }
    if (file)
        fclose(file);
    return whole ? KS_OK : ks_store_fail_to_read(tiles->job, tile);
}

static ks_status pass_all(const ks_model_tiles *tiles, FILE *stream, int64_t *count)
{
    for (int tile = 0; tile < tiles->job->tile_count; tile++) {
        KS_TRY(ks_progress(tiles->job->context, stream ? "writing points" : "counting points",
                           (double)tile / tiles->job->tile_count));
        KS_TRY(pass_points(tiles, tile, stream, count));
    }
    return KS_OK;
}

ks_status ks_write_cloud(const ks_model_tiles *tiles)
{
    const ks_dem_job *job = tiles->job;
    int64_t count = 0;
    KS_TRY(pass_all(tiles, NULL, &count));
    char system[128];
    ks_grid_name(&job->grid, system, sizeof system);
    ks_output *output;
    KS_TRY(ks_output_open(job->context, job->options.cloud_out, &output));
    FILE *stream = ks_output_stream(output);
    fprintf(stream,
            "ply\nformat binary_%s_endian 1.0\ncomment crs %s\ncomment heights above the %s\n"
            "element vertex %" PRId64 "\nproperty double x\nproperty double y\nproperty double z\n"
            "property float confidence\nproperty float intensity\nend_header\n",
            __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "little" : "big", system, job->grid.datum,
            count);
    return ks_output_close(output, pass_all(tiles, stream, &count));
}
