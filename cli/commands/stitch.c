/* kasane stitch TILE... -o OUT */
#include "cli/stitch/stitch.h"

#include <stdlib.h>
#include <string.h>

typedef struct layout_flags {
    ks_layout_options layout;
    const char *grid, *positions_out, *layout_out;
} layout_flags;

static const char *const grid_form[] = {"COLSxROWS", NULL};

static const ks_option layout_rows[] = {
    {"grid", KS_OPTION_TEXT, offsetof(layout_flags, grid), .choices = grid_form,
     .help = "the columns and rows of the grid of tiles, such as 5x4"},
    {"names", KS_OPTION_TEXT, offsetof(layout_flags, layout.names), KS_CHOICES("PATTERN"),
     .help = "where a file's name gives its place: Pos_{col}_{row}, or _p{n} with --grid"},
    {"positions", KS_OPTION_TEXT, offsetof(layout_flags, layout.positions),
     .help =
         "the stage positions, in Fiji's TileConfiguration format or as CSV with file, x and y"},
    {"pixel-size", KS_OPTION_REAL, offsetof(layout_flags, layout.pixel_size), 1e-12, 1e12,
     .automatic = true, .help = "the size of a pixel, if the positions are not in pixels"},
    {"positions-out", KS_OPTION_TEXT, offsetof(layout_flags, positions_out),
     .help = "write the measured positions: as CSV to a .csv, otherwise in Fiji's format"},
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

ks_status begin_stitching(invocation *call, stitching *job)
{
    ks_stitch_options *options = call->options[STITCH_OPTIONS];
    const layout_flags *flags = call->options[STITCH_FLAGS];
    if (flags->grid)
        KS_TRY(parse_grid(call, flags->grid, options));
    KS_TRY(ks_tiles_find(call->context, (const char *const *)call->operands, call->operand_count,
                         &flags->layout, options, &job->tiles, &job->count));
    const char *const outputs[] = {call->output, flags->positions_out, flags->layout_out};
    for (int i = 0; i < 3; i++)
        KS_TRY(spare_tiles(call, outputs[i], job->tiles, job->count));
    KS_TRY(ks_mosaic_create(call->context, job->tiles, job->count, &job->mosaic));
    return ks_mosaic_prepare(job->mosaic, options, call->options[STITCH_SLIDE]);
}

void end_stitching(stitching *job)
{
    ks_mosaic_destroy(job->mosaic);
    ks_positions_free(job->tiles);
}

static ks_status write_results(invocation *call, const stitching *job)
{
    const layout_flags *flags = call->options[STITCH_FLAGS];
    KS_TRY(report_stitching(call, job));
    if (flags->positions_out)
        KS_TRY(ks_positions_write(call->context, flags->positions_out, job->tiles, job->count));
    if (flags->layout_out) {
        ks_image *picture;
        KS_TRY(claim_image(call, &picture));
        KS_TRY(ks_mosaic_draw_layout(job->mosaic, picture));
        KS_TRY(ks_image_write(call->context, flags->layout_out, picture));
    }
    return ks_mosaic_write(job->mosaic, call->output, call->options[STITCH_WARP]);
}

static ks_status run(invocation *call)
{
    const layout_flags *flags = call->options[STITCH_FLAGS];
    ks_format_info format;
    KS_TRY(ks_output_format(call->context, call->output, &format));
    if (flags->layout_out)
        KS_TRY(ks_output_format(call->context, flags->layout_out, &format));
    KS_TRY(try_output(call, call->output));
    KS_TRY(try_output(call, flags->positions_out));
    KS_TRY(try_output(call, flags->layout_out));
    stitching job = {0};
    ks_status status = begin_stitching(call, &job);
    if (status == KS_OK)
        status = write_results(call, &job);
    end_stitching(&job);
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
