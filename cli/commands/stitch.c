/* kasane stitch TILE... -o OUT */
#include "cli/command.h"

#include <kasane/slide.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct layout_flags {
    ks_layout_options layout;
    const char *grid, *positions_out, *layout_out;
} layout_flags;

static const char *const grid_form[] = {"COLSxROWS", NULL};

static const ks_option layout_rows[] = {
    {"grid", KS_OPTION_TEXT, offsetof(layout_flags, grid), .choices = grid_form,
     .help = "the tiles lie on a grid of so many columns and rows, such as 5x4"},
    {"names", KS_OPTION_TEXT, offsetof(layout_flags, layout.names), KS_CHOICES("PATTERN"),
     .help = "a part of each file's name that tells its cell: Pos_{col}_{row}, or _p{n} in a grid"},
    {"positions", KS_OPTION_TEXT, offsetof(layout_flags, layout.positions),
     .help = "where the stage was: Fiji's TileConfiguration format, or CSV with file, x and y"},
    {"pixel-size", KS_OPTION_REAL, offsetof(layout_flags, layout.pixel_size), 1e-12, 1e12,
     .automatic = true, .help = "the side of a pixel, if those positions are in another unit"},
    {"positions-out", KS_OPTION_TEXT, offsetof(layout_flags, positions_out),
     .help = "write the places found: as CSV to a .csv, else in Fiji's format"},
    {"layout-out", KS_OPTION_TEXT, offsetof(layout_flags, layout_out),
     .help = "write a picture of the tiles' outlines, with each match and its residual"},
};

static const ks_option_table layout_table = KS_OPTION_TABLE(layout_flags, layout_rows);

static ks_status parse_grid(invocation *call, const char *text, ks_stitch_options *options)
{
    char *end;
    const long columns = strtol(text, &end, 10);
    end += strspn(end, " ");
    const int cross = *end == 'x' || *end == 'X' ? 1 : strncmp(end, "\xc3\x97", 2) == 0 ? 2 : 0;
    const long rows = cross ? strtol(end + cross, &end, 10) : 0;
    if (*end || columns < 1 || rows < 1 || columns > INT_MAX || rows > INT_MAX)
        return fail(call, KS_ERROR_OPTION, "grid must be columns x rows, such as 5x4, not '%s'",
                    text);
    options->columns = (int)columns;
    options->rows = (int)rows;
    return KS_OK;
}

/* The frame protects only the tiles that the command line names. */
static ks_status spare_tiles(invocation *call, const char *output, const ks_tile tiles[], int count)
{
    for (int i = 0; output && i < count; i++)
        KS_TRY(ks_check_outputs(call->context, &output, 1, &tiles[i].path, 1));
    return KS_OK;
}

/* Finds a wrong folder before the work rather than after it. */
static ks_status try_output(invocation *call, const char *path)
{
    ks_output *output = NULL;
    if (path)
        KS_TRY(ks_output_open(call->context, path, &output));
    ks_output_close(output, KS_CANCELLED);
    return KS_OK;
}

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

static void report(invocation *call, ks_shape shape, const ks_tile tiles[], int count)
{
    json_t *list = json_array();
    int matched = 0;
    bool has_depth = false;
    for (int i = 0; i < count; i++)
        has_depth |= tiles[i].z != 0;
    for (int i = 0; i < count; i++) {
        json_t *tile = json_pack("{s:o,s:f,s:f,s:b}", "file", json_text(tiles[i].path), "x",
                                 round(1e4 * tiles[i].x) / 1e4, "y", round(1e4 * tiles[i].y) / 1e4,
                                 "ok", tiles[i].ok);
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

static ks_status write_results(invocation *call, ks_mosaic *mosaic, const ks_tile tiles[],
                               int count)
{
    const layout_flags *flags = call->options[1];
    ks_shape shape;
    KS_TRY(ks_mosaic_shape(mosaic, &shape));
    report(call, shape, tiles, count);
    if (ks_mosaic_placement(mosaic))
        report_placement(call, ks_mosaic_placement(mosaic));
    const ks_slide_options *slide = call->options[2];
    if (slide->distortion)
        report_number(call, "distortion", ks_mosaic_findings(mosaic)->distortion);
    if (slide->align_to.path)
        report_number(call, "angle", tiles->angle);
    if (flags->positions_out)
        KS_TRY(ks_positions_write(call->context, flags->positions_out, tiles, count));
    if (flags->layout_out) {
        ks_image *picture;
        KS_TRY(claim_image(call, &picture));
        KS_TRY(ks_mosaic_draw_layout(mosaic, picture));
        KS_TRY(ks_image_write(call->context, flags->layout_out, picture));
    }
    return ks_mosaic_write(mosaic, call->output, call->options[3]);
}

static ks_status stitch(invocation *call, ks_tile tiles[], int count)
{
    const layout_flags *flags = call->options[1];
    KS_TRY(spare_tiles(call, call->output, tiles, count));
    KS_TRY(spare_tiles(call, flags->positions_out, tiles, count));
    KS_TRY(spare_tiles(call, flags->layout_out, tiles, count));
    ks_mosaic *mosaic;
    KS_TRY(ks_mosaic_create(call->context, tiles, count, &mosaic));
    ks_status status = ks_mosaic_prepare(mosaic, call->options[0], call->options[2]);
    if (status == KS_OK)
        status = write_results(call, mosaic, tiles, count);
    ks_mosaic_destroy(mosaic);
    return status;
}

static ks_status run(invocation *call)
{
    ks_stitch_options *options = call->options[0];
    const layout_flags *flags = call->options[1];
    ks_format_info format;
    KS_TRY(ks_output_format(call->context, call->output, &format));
    KS_TRY(try_output(call, call->output));
    KS_TRY(try_output(call, flags->positions_out));
    KS_TRY(try_output(call, flags->layout_out));
    if (flags->layout_out)
        KS_TRY(ks_output_format(call->context, flags->layout_out, &format));
    if (flags->grid)
        KS_TRY(parse_grid(call, flags->grid, options));
    ks_tile *tiles;
    int count;
    KS_TRY(ks_tiles_find(call->context, (const char *const *)call->operands, call->operand_count,
                         &flags->layout, options, &tiles, &count));
    const ks_status status = stitch(call, tiles, count);
    ks_positions_free(tiles);
    return status;
}

const command stitch_command = {
    .name = "stitch",
    .operands = "TILE...",
    .summary = "Join overlapping tiles into a mosaic",
    .details =
        "The tiles are files, or the series of one OME-TIFF. They lie on a --grid, or near the "
        "--positions in a file, which may also name them; with neither, where their stage "
        "positions or their names say, or else the grid is found from their sequence. An output "
        "named .ome.tif is a tiled pyramid. Reports each tile's top left "
        "corner in the mosaic. A tile that finds no match is placed from its neighbours and "
        "is not ok; if three quarters are not, the exit status is 3. A mosaic that does not "
        "fit --max-memory is written a band at a time.",
    .most_operands = INT_MAX,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_stitch_option_table, &layout_table, &ks_slide_option_table,
               &ks_warp_option_table},
    .run = run,
};
