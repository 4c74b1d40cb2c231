#include "cli/stitch/stitch.h"

#include <math.h>

static json_t *json_rounded(double value)
{
    return json_number(round(1e4 * value) / 1e4);
}

static void report_placement(invocation *call, const ks_placement *found)
{
    if (found->order)
        json_object_set_new(call->report, "grid",
                            json_pack("{s:i,s:i,s:s}", "columns", found->columns, "rows",
                                      found->rows, "order", found->order));
    if (found->axes[0])
        json_object_set_new(call->report, "stage",
                            json_pack("{s:s,s:s,s:o}", "x", found->axes[0], "y", found->axes[1],
                                      "angle", json_rounded(found->angle)));
    json_object_set_new(call->report, "residual", json_rounded(found->residual));
    if (!call->json)
        return;
    json_t *list = json_array();
    for (const ks_seam *seam = found->seams; seam < found->seams + found->seam_count; seam++)
        json_array_append_new(list, json_pack("{s:i,s:i,s:o,s:o,s:b}", "first", seam->first,
                                              "second", seam->second, "residual",
                                              json_rounded(seam->residual), "confidence",
                                              json_rounded(seam->confidence), "ok", seam->ok));
    json_object_set_new(call->report, "seams", list);
}

static void report_tiles(invocation *call, ks_shape shape, const ks_tile tiles[], int count)
{
    json_t *list = json_array();
    int matched = 0;
    bool has_depth = false;
    for (int i = 0; i < count; i++)
        has_depth |= tiles[i].z != 0;
    for (int i = 0; i < count; i++) {
        json_t *tile =
            json_pack("{s:o,s:o,s:o,s:b}", "file", json_text(tiles[i].path), "x",
                      json_rounded(tiles[i].x), "y", json_rounded(tiles[i].y), "ok", tiles[i].ok);
        if (has_depth)
            json_object_set_new(tile, "z", json_rounded(tiles[i].z));
        if (tiles[i].series)
            json_object_set_new(tile, "series", json_integer(tiles[i].series - 1));
        json_array_append_new(list, tile);
        matched += tiles[i].ok;
    }
    json_object_set_new(call->report, "tiles", list);
    report_integer(call, "matched", matched);
    report_integer(call, "width", shape.width);
    report_integer(call, "height", shape.height);
    call->unreliable = !ks_tiles_hold_together(tiles, count);
}

ks_status report_stitching(invocation *call, const stitching *job)
{
    const ks_mosaic *mosaic = job->mosaic;
    ks_shape shape;
    KS_TRY(ks_mosaic_shape(mosaic, &shape));
    report_tiles(call, shape, job->tiles, job->count);
    if (ks_mosaic_placement(mosaic))
        report_placement(call, ks_mosaic_placement(mosaic));
    const ks_slide_options *slide = call->options[STITCH_SLIDE];
    if (slide->distortion)
        report_number(call, "distortion", ks_mosaic_findings(mosaic)->distortion);
    if (slide->align_to.path)
        report_number(call, "angle", job->tiles->angle);
    return KS_OK;
}
