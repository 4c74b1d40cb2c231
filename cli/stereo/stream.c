/* `kasane stereo` on streams. The first pair is surveyed, and its range and its colours then serve
 * every frame. */
#include "cli/stereo/stereo.h"
#include "cli/streams/streams.h"

#include <kasane/colour.h>
#include <kasane/warp.h>

#include <math.h>

enum {
    DISPARITY,
    CONFIDENCE,
    VERTICAL,
    DEPTH,
    SHARES, /* the confidences again, for the verdict */
    SAMPLED_ROWS = 32,
    DEPTH_RATIO = 8 /* of the farthest to the nearest that a picture tells apart */
};

typedef struct stereo_stream {
    invocation *call;
    const stereo_files *files;
    ks_stereo_options *options;
    ks_camera_options *camera;
    ks_stereo_pair pair;
    ks_image *masks[2];
    bool range_estimated;

    int frames;
    double first_share, total_share;
    int first_worse; /* the first frame that matched far worse than frame 0; or 0 */
} stereo_stream;

static ks_status mask_frames(void *user, int index, ks_image frames[])
{
    (void)index;
    const stereo_stream *stream = user;
    for (int side = 0; side < 2; side++)
        TRY(mask_side(stream->call, stream->files, side, stream->masks[side], &frames[side]));
    return KS_OK;
}

static ks_resource rectified(ks_graph *graph, ks_resource frame, const ks_image *map)
{
    if (!map)
        return frame;
    const ks_resource table = ks_graph_input(graph, "map", map);
    ks_graph_hold(graph, table);
    return ks_graph_remap(graph, frame, table, NULL);
}

static ks_status survey(stereo_stream *stream, const ks_image frames[])
{
    stream->pair.left = &frames[0];
    stream->pair.right = &frames[1];
    const ks_shape size = (stream->pair.left_map ? stream->pair.left_map : &frames[0])->shape;
    if (stream->files->calibration)
        TRY(read_calibration(stream->call, stream->files->calibration, size, stream->options,
                             stream->camera));
    stream->range_estimated |= stream->options->max_disparity == KS_AUTO;
    TRY(ks_stereo_survey(stream->call->context, &stream->pair, stream->options));
    report_settings(stream->call, size, stream->options);
    return KS_OK;
}

/* The numbers, or a picture of them in low..high, as the path's format holds. */
static ks_status present(invocation *call, ks_graph *graph, const char *path, ks_resource map,
                         const double range[2], ks_resource *result)
{
    if (!path)
        return KS_OK;
    ks_format_info format;
    TRY(ks_frame_sink_format(call->context, path, &format));
    const double margin = range[0] == range[1];
    *result = format.holds_numbers
                  ? map
                  : ks_graph_colourise(graph, map, range[0] - margin, range[1] + margin);
    return KS_OK;
}

static ks_status add_depth(const stereo_stream *stream, ks_graph *graph, ks_resource disparity,
                           ks_resource *result)
{
    const ks_camera_options *camera = stream->camera;
    const double most = fmax(stream->options->max_disparity + camera->disparity_offset, 1);
    const double least =
        fmax(stream->options->min_disparity + camera->disparity_offset, most / DEPTH_RATIO);
    const double product = camera->focal_length * camera->baseline;
    return present(stream->call, graph, stream->files->depth,
                   ks_graph_depth(graph, disparity, camera),
                   (double[]){product / most, product / least}, result);
}

static ks_status add_matching(void *user, ks_graph *graph, const ks_image frames[],
                              const ks_resource inputs[], ks_resource results[])
{
    stereo_stream *stream = user;
    invocation *call = stream->call;
    const stereo_files *files = stream->files;
    ks_stereo_options *options = stream->options;
    TRY(survey(stream, frames));
    options->confidence = true;
    const ks_resource left = rectified(graph, inputs[0], stream->pair.left_map);
    const ks_resource right = rectified(graph, inputs[1], stream->pair.right_map);
    const ks_stereo_maps maps = ks_graph_stereo(graph, left, right, options);

    const double range[] = {options->min_disparity, options->max_disparity};
    const double reach[] = {-options->vertical_search, options->vertical_search};
    TRY(present(call, graph, call->output, maps.disparity, range, &results[DISPARITY]));
    TRY(present(call, graph, files->confidence, maps.confidence, (double[]){0, 1},
                &results[CONFIDENCE]));
    TRY(present(call, graph, files->vertical, maps.vertical, reach, &results[VERTICAL]));
    results[SHARES] = results[CONFIDENCE].id == maps.confidence.id
                          ? ks_graph_convert(graph, maps.confidence, KS_F32)
                          : maps.confidence;
    return files->depth ? add_depth(stream, graph, maps.disparity, &results[DEPTH]) : KS_OK;
}

static void rate_frame(void *user, int index, const ks_image results[])
{
    stereo_stream *stream = user;
    const ks_shape shape = results[SHARES].shape;
    double confident = 0;
    for (int i = 0; i < SAMPLED_ROWS; i++) {
        const float *row =
            ks_image_row(&results[SHARES], (int)((i + 0.5) * shape.height / SAMPLED_ROWS));
        int count = 0;
        for (int x = 0; x < shape.width; x++)
            count += row[x] >= KS_CONFIDENT;
        confident += count;
    }
    const double share = confident / SAMPLED_ROWS / shape.width;
    if (index == 0)
        stream->first_share = share;
    if (!stream->first_worse && share < stream->first_share / 2)
        stream->first_worse = index;
    stream->total_share += share;
    stream->frames++;
}

static void judge_stream(const stereo_stream *stream)
{
    invocation *call = stream->call;
    report_share(call, stream->total_share / stream->frames);
    if (call->unreliable)
        warn(call, "almost nothing matches: the frames are flat, unrelated, swapped, not rectified "
                   "or outside the range");
    else if (stream->first_worse && stream->range_estimated)
        warn(call,
             "frame %d matches far worse than the first, which set the range %d..%d; if the scene "
             "leaves that, give --min-disparity and --max-disparity",
             stream->first_worse, stream->options->min_disparity, stream->options->max_disparity);
}

ks_status match_streams(invocation *call, const stereo_files *files, ks_stereo_options *options,
                        ks_camera_options *camera)
{
    const char *refused = files->truth   ? "--truth"
                          : files->cloud ? "--cloud-out"
                          : files->kitti ? "--kitti"
                                         : NULL;
    if (refused)
        return fail(call, KS_ERROR_OPTION, "%s is for one pair of images, not a stream", refused);
    stereo_stream stream = {call, files, options, camera};
    for (int side = 0; side < 2; side++)
        if (files->masks[side])
            TRY(read_image(call, files->masks[side], &stream.masks[side]));
    TRY(read_maps(call, files, &stream.pair));
    ks_stream_job job = {
        .task = "matching",
        .side_by_side = call->operand_count == 1,
        .visit = mask_frames,
        .recipe = add_matching,
        .review = rate_frame,
        .user = &stream,
    };
    const char *const paths[KS_STREAM_RESULTS] = {call->output, files->confidence, files->vertical,
                                                  files->depth};
    TRY(run_stream(call, &job, paths));
    judge_stream(&stream);
    return KS_OK;
}
