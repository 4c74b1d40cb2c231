/* `kasane stereo` on streams. The first pair is surveyed. Its range and its colours serve every
 * frame, until one needs a wider range. */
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
    SHARES,                /* the confidences again, for the verdict */
    MARGINS_IN_RANGE = 10, /* an estimate has a margin of about this part of it at each end */
    DEPTH_RATIO = 8        /* of the farthest to the nearest that a picture tells apart */
};

typedef struct stereo_stream {
    invocation *call;
    const stereo_files *files;
    ks_stereo_options *options;
    ks_camera_options *camera;
    ks_stereo_pair pair;
    ks_image *masks[2];
    bool open_below, open_above; /* the ends of the range that were estimated */
    ks_stereo_evidence evidence;
} stereo_stream;

/* The range never narrows, and gives way only to disparities outside it, so the colours rest. */
static ks_status widen_range(stereo_stream *stream, bool *widened)
{
    ks_stereo_options *used = stream->options;
    ks_stereo_range seen;
    KS_TRY(ks_stereo_find_range(stream->call->context, &stream->pair, used, &seen));
    if (!seen.found)
        return KS_OK;
    const int margin = (seen.max_disparity - seen.min_disparity) / MARGINS_IN_RANGE;
    const bool below = stream->open_below && seen.min_disparity + margin < used->min_disparity;
    const bool above = seen.max_disparity - margin > used->max_disparity;
    used->min_disparity = below ? seen.min_disparity : used->min_disparity;
    used->max_disparity = above ? seen.max_disparity : used->max_disparity;
    *widened = below || above;
    return KS_OK;
}

/* Where the user has limited the range, the first pair's own may explain a poor verdict. */
static ks_status survey(stereo_stream *stream)
{
    ks_context *context = stream->call->context;
    ks_stereo_options *options = stream->options;
    const ks_stereo_pair *pair = &stream->pair;
    if (stream->files->calibration)
        KS_TRY(read_calibration(stream->call, stream->files->calibration, size_of(pair), options,
                                stream->camera));
    stream->open_above |= options->max_disparity == KS_AUTO;
    stream->open_below |= stream->open_above && options->min_disparity == KS_AUTO;
    KS_TRY(ks_stereo_survey(context, pair, options));
    report_settings(stream->call, size_of(pair), options);
    if (stream->open_below || stream->evidence.seen.found)
        return KS_OK;
    return ks_stereo_find_range(context, pair, options, &stream->evidence.seen);
}

static ks_status visit_frames(void *user, int index, ks_image frames[], bool *rebuild)
{
    stereo_stream *stream = user;
    for (int side = 0; side < 2; side++)
        KS_TRY(mask_side(stream->call, stream->files, side, stream->masks[side], &frames[side]));
    stream->pair.left = &frames[0];
    stream->pair.right = &frames[1];
    stream->evidence.with_data += ks_stereo_count_data(&stream->pair);
    return index > 0 && stream->open_above ? widen_range(stream, rebuild) : KS_OK;
}

static ks_resource rectified(ks_graph *graph, ks_resource frame, const ks_image *map)
{
    if (!map)
        return frame;
    const ks_resource table = ks_graph_input(graph, "map", map);
    ks_graph_hold(graph, table);
    return ks_graph_remap(graph, frame, table, NULL);
}

/* The numbers, or a picture of them in low..high, as the path's format holds. */
static ks_status present(invocation *call, ks_graph *graph, const char *path, ks_resource map,
                         const double range[2], ks_resource *result)
{
    if (!path)
        return KS_OK;
    ks_format_info format;
    KS_TRY(ks_frame_sink_format(call->context, path, &format));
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
    (void)frames; /* visit_frames() has made them the pair */
    KS_TRY(survey(stream));
    options->confidence = true;
    const ks_resource left = rectified(graph, inputs[0], stream->pair.left_map);
    const ks_resource right = rectified(graph, inputs[1], stream->pair.right_map);
    const ks_stereo_maps maps = ks_graph_stereo(graph, left, right, options);

    const double range[] = {options->min_disparity, options->max_disparity};
    const double reach[] = {-options->vertical_search, options->vertical_search};
    KS_TRY(present(call, graph, call->output, maps.disparity, range, &results[DISPARITY]));
    KS_TRY(present(call, graph, files->confidence, maps.confidence, (double[]){0, 1},
                   &results[CONFIDENCE]));
    KS_TRY(present(call, graph, files->vertical, maps.vertical, reach, &results[VERTICAL]));
    results[SHARES] = results[CONFIDENCE].id == maps.confidence.id
                          ? ks_graph_convert(graph, maps.confidence, KS_F32)
                          : maps.confidence;
    return files->depth ? add_depth(stream, graph, maps.disparity, &results[DEPTH]) : KS_OK;
}

static void rate_frame(void *user, int index, const ks_image results[])
{
    stereo_stream *stream = user;
    (void)index;
    stream->evidence.confident += ks_stereo_count_confident(&results[SHARES]);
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
            KS_TRY(read_mask_or_map(call, files->masks[side], &stream.masks[side]));
    KS_TRY(read_maps(call, files, &stream.pair));
    ks_stream_job job = {
        .task = "matching",
        .side_by_side = call->operand_count == 1,
        .visit = visit_frames,
        .recipe = add_matching,
        .review = rate_frame,
        .user = &stream,
    };
    const char *const paths[KS_STREAM_RESULTS] = {call->output, files->confidence, files->vertical,
                                                  files->depth};
    KS_TRY(run_stream(call, &job, paths));
    report_verdict(call, ks_stereo_weigh(call->context, &stream.evidence, options));
    return KS_OK;
}
