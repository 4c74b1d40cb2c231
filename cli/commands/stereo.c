#include "cli/stereo/stereo.h"
#include "cli/streams/streams.h"

#include <kasane/warp.h>

#include <float.h>
#include <math.h>

#define FILE_OPTION(name, field, text)                                      \
    {                                                                       \
        name, KS_OPTION_TEXT, offsetof(stereo_files, field), .help = (text) \
    }

static const ks_option rows[] = {
    {"side-by-side", KS_OPTION_FLAG, offsetof(stereo_files, side_by_side),
     .help = "one input has LEFT and RIGHT as its halves; a lone stream always does"},
    FILE_OPTION("mask", masks[0], "an image that is 0 where LEFT has no data"),
    FILE_OPTION("right-mask", masks[1], "the same for RIGHT"),
    {"nodata", KS_OPTION_REAL, offsetof(stereo_files, nodata), -DBL_MAX, DBL_MAX, .automatic = true,
     .help = "a value that means no data; auto is what the files declare"},
    FILE_OPTION("left-map", maps[0], "a remap table that rectifies LEFT: OpenCV's first"),
    FILE_OPTION("left-map2", second_maps[0], "OpenCV's second table, if the first has not all"),
    FILE_OPTION("right-map", maps[1], "the same for RIGHT"),
    FILE_OPTION("right-map2", second_maps[1], "the same for RIGHT"),
    FILE_OPTION("truth", truth, "true disparities: prints bad1, bad2 (in %) and mean_error"),
    {"truth-scale", KS_OPTION_REAL, offsetof(stereo_files, truth_scale), 1e-6, 1e6,
     .automatic = true, .help = "the truth's steps for each pixel of disparity"},
    {"kitti", KS_OPTION_FLAG, offsetof(stereo_files, kitti),
     .help = "16-bit PNG disparities, read or written, are in KITTI's convention"},
    FILE_OPTION("confidence-out", confidence, "write each match's confidence, 0..1"),
    FILE_OPTION("vertical-out", vertical, "write the rows that --vertical-search found"),
    FILE_OPTION("depth-out", depth, "write depths"),
    FILE_OPTION("cloud-out", cloud, "write a coloured point cloud, as PLY"),
    FILE_OPTION("calib", calibration, "a Middlebury calib.txt, for depth and for the range"),
};

static const ks_option_table file_table = KS_OPTION_TABLE(stereo_files, rows);

enum {
    MATCHING,
    FILES,
    CAMERA
};

static ks_status check_request(invocation *call)
{
    const stereo_files *files = call->options[FILES];
    const ks_camera_options *camera = call->options[CAMERA];
    const char *maps[] = {call->output, files->confidence, files->vertical, files->depth};
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++)
        KS_TRY(check_map_format(call, maps[i]));
    if (files->side_by_side && call->operand_count == 2)
        return fail(call, KS_ERROR_OPTION, "--side-by-side takes one input, not two");
    if (files->vertical &&
        ((const ks_stereo_options *)call->options[MATCHING])->vertical_search == 0)
        return fail(call, KS_ERROR_OPTION, "--vertical-out needs --vertical-search");
    if ((files->depth || files->cloud) && !files->calibration &&
        isnan(camera->focal_length + camera->baseline))
        return fail(call, KS_ERROR_OPTION, "depth needs --calib, or --focal-length and --baseline");
    return KS_OK;
}

static ks_status rectify_left(invocation *call, const ks_stereo_pair *pair, ks_image **rectified)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(call->context, &graph));
    const ks_resource raw = ks_graph_input(graph, "left", pair->left);
    const ks_resource result =
        ks_graph_remap(graph, raw, ks_graph_input(graph, "map", pair->left_map), NULL);
    ks_status status = ks_graph_status(graph);
    if (status == KS_OK)
        status = new_image(call, result.shape, rectified);
    if (status == KS_OK) {
        ks_graph_output(graph, result, *rectified);
        status = ks_graph_run(graph);
    }
    ks_graph_destroy(graph);
    return status;
}

static ks_status write_geometry(invocation *call, const ks_stereo_pair *pair,
                                const ks_image *disparity)
{
    const stereo_files *files = call->options[FILES];
    ks_image *depth;
    KS_TRY(new_image(call, disparity->shape, &depth));
    KS_TRY(ks_depth(call->context, disparity, depth, call->options[CAMERA]));
    if (files->depth)
        KS_TRY(write_map(call, files->depth, depth, 0, 0));
    if (!files->cloud)
        return KS_OK;
    ks_image *rectified = NULL;
    if (pair->left_map)
        KS_TRY(rectify_left(call, pair, &rectified));
    return ks_point_cloud_write(call->context, files->cloud, depth,
                                rectified ? rectified : pair->left, call->options[CAMERA]);
}

static ks_status write_results(invocation *call, const ks_stereo_pair *pair,
                               const ks_stereo_outputs *maps, int reach)
{
    const stereo_files *files = call->options[FILES];
    ks_format_info format;
    KS_TRY(ks_output_format(call->context, call->output, &format));
    if (files->kitti && format.widest_type == KS_U16)
        KS_TRY(write_kitti(call, call->output, maps->disparity));
    else
        KS_TRY(write_map(call, call->output, maps->disparity, 0, 0));
    if (files->confidence)
        KS_TRY(write_map(call, files->confidence, maps->confidence, 0, 1));
    if (files->vertical)
        KS_TRY(write_map(call, files->vertical, maps->vertical, -reach, reach));
    return files->depth || files->cloud ? write_geometry(call, pair, maps->disparity) : KS_OK;
}

static ks_status match_pair(invocation *call)
{
    const stereo_files *files = call->options[FILES];
    ks_stereo_pair pair = {0};
    KS_TRY(read_pair(call, files, &pair));
    const ks_shape size = size_of(&pair);
    ks_image *truth = NULL;
    if (files->truth)
        KS_TRY(read_truth(call, files, size, &truth));
    if (files->calibration)
        KS_TRY(read_calibration(call, files->calibration, size, call->options[MATCHING],
                                call->options[CAMERA]));

    ks_image *images[3] = {0};
    for (int i = 0; i < (files->vertical ? 3 : 2); i++)
        KS_TRY(new_image(call, size, &images[i]));
    const ks_stereo_outputs maps = {images[0], images[1], images[2]};
    ks_stereo_report made;
    KS_TRY(ks_stereo_match(call->context, &pair, &maps, call->options[MATCHING], &made));

    report_settings(call, size, &made.used);
    report_integer(call, "tiles", made.tiles);
    ks_stereo_verdict verdict;
    KS_TRY(ks_stereo_judge(call->context, &pair, &maps, &made.used, &verdict));
    report_verdict(call, verdict);
    if (truth)
        KS_TRY(report_errors(call, maps.disparity, truth, &pair));
    return write_results(call, &pair, &maps, made.used.vertical_search);
}

static ks_status run(invocation *call)
{
    const stereo_files *files = call->options[FILES];
    bool moving;
    KS_TRY(check_request(call));
    if (call->operand_count == 2 && !files->maps[0])
        call->origin.grid = call->operands[0];
    KS_TRY(open_streams(call, &moving));
    if (moving)
        return match_streams(call, files, call->options[MATCHING], call->options[CAMERA]);
    if (call->operand_count == 1 && !files->side_by_side)
        return fail(call, KS_ERROR_OPTION,
                    "too few arguments: expected LEFT RIGHT, or one image and --side-by-side");
    return match_pair(call);
}

const command stereo_command = {
    .name = "stereo",
    .operands = "LEFT RIGHT",
    .summary = "Find the disparity of each pixel of a rectified pair",
    .details =
        "Left (x, y) shows what right (x - d, y) shows. A .npy, .tif or .pfm output holds the "
        "numbers, with NaN for unknown; a .png or .jpg holds a picture of them.\n" STREAM_HELP,
    .least_operands = 1,
    .most_operands = 2,
    .output = OUTPUT_REQUIRED,
    .tables = {[MATCHING] = &ks_stereo_option_table,
               [FILES] = &file_table,
               [CAMERA] = &ks_camera_option_table,
               &stream_option_table},
    .run = run,
};
