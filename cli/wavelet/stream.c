/* The wavelet bands of a stream. A still picture shades each band by its own statistics. That would
 * flicker, so here the shading is fixed at the first frame. */
#include "cli/wavelet/stream.h"
#include "cli/wavelet/note.h"
#include "cli/wavelet/report.h"

#include <math.h>

/* Of the range of values, in a detail band: the first frame may be black. */
#define LEAST_DEVIATION 0.01

typedef struct band_stream {
    invocation *call;
    const ks_dwt_options *options;
    const band_request *request;
    ks_image *shading;
    const ks_stream_job *job; /* until its sink has the note */
} band_stream;

static ks_status measure_bands(band_stream *stream, const ks_image *frame)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(stream->call->context, &graph));
    const ks_resource bands =
        ks_graph_dwt(graph, ks_graph_input(graph, "first frame", frame), stream->options);
    const ks_resource statistics = ks_graph_dwt_statistics(graph, bands, stream->options);
    ks_status status = ks_graph_status(graph);
    if (status == KS_OK && stream->shading) {
        ks_image_destroy(stream->shading);
        status = ks_image_create(stream->call->context, statistics.shape, stream->shading);
    } else if (status == KS_OK) {
        status = new_image(stream->call, statistics.shape, &stream->shading);
    }
    if (status == KS_OK) {
        ks_graph_output(graph, statistics, stream->shading);
        status = ks_graph_run(graph);
    }
    ks_graph_destroy(graph);
    return status;
}

static float *statistic(const ks_image *table, int band, ks_band_statistic column)
{
    return (float *)ks_image_row(table, band) + column * table->shape.channels;
}

static double gain_at(const ks_dwt_options *options, int level)
{
    return options->wavelet < KS_WAVELET_HAAR ? 1 : ldexp(1, level);
}

/* Video and 8-bit frames may come to use their type's whole range. Others, such as 12 bits in 16,
 * are taken to stay near the first frame's. */
static void leave_room(const band_stream *stream, ks_shape frame)
{
    const ks_image *table = stream->shading;
    const int levels = ks_dwt_levels(frame, stream->options);
    const double gain = gain_at(stream->options, levels);
    for (int channel = 0; channel < frame.channels; channel++) {
        float *lowest = statistic(table, 3 * levels, KS_BAND_LOWEST) + channel;
        float *highest = statistic(table, 3 * levels, KS_BAND_HIGHEST) + channel;
        if (frame.type == KS_U8 || reads_video(stream->call) || !(*lowest < *highest)) {
            const double white = frame.type == KS_U8    ? UINT8_MAX
                                 : frame.type == KS_U16 ? UINT16_MAX
                                                        : 1;
            *lowest = fminf(*lowest, 0);
            *highest = fmaxf(*highest, (float)(white * gain));
        }
        for (int band = 0; band < 3 * levels; band++) {
            const int level = band / 3 + 1;
            const ks_band_area area = ks_dwt_band_area(frame, level, KS_BAND_HL + band % 3);
            const double least =
                LEAST_DEVIATION * (*highest - *lowest) / gain * gain_at(stream->options, level);
            float *squares = statistic(table, band, KS_BAND_SUM_OF_SQUARES) + channel;
            *squares = fmaxf(*squares, (float)(least * least * area.width * area.height));
        }
    }
}

static ks_status add_picture(band_stream *stream, ks_graph *graph, const ks_image *frame,
                             ks_resource *bands)
{
    KS_TRY(measure_bands(stream, frame));
    leave_room(stream, frame->shape);
    const ks_resource shading = ks_graph_input(graph, "shading", stream->shading);
    ks_graph_hold(graph, shading);
    *bands = ks_graph_dwt_shade(graph, *bands, shading, stream->request->gain, stream->options);
    return KS_OK;
}

static ks_status add_bands(void *user, ks_graph *graph, const ks_image frames[],
                           const ks_resource inputs[], ks_resource results[])
{
    band_stream *stream = user;
    invocation *call = stream->call;
    const band_request *request = stream->request;
    ks_resource bands = ks_graph_dwt(graph, inputs[0], stream->options);
    KS_TRY(ks_graph_status(graph));
    report_transform(call, frames[0].shape, stream->options);
    if (request->keep < 1)
        bands = ks_graph_dwt_keep(graph, bands, request->keep, stream->options);
    if (request->restored) {
        ks_type type;
        KS_TRY(choose_picture_type(call, request->restored, &frames[0], &type));
        results[1] = ks_graph_idwt(graph, bands, type, stream->options);
    }
    if (!call->output)
        return KS_OK;
    ks_format_info format;
    KS_TRY(ks_frame_sink_format(call->context, call->output, &format));
    results[0] = bands;
    if (stream->job) {
        char note[KS_NOTE_SIZE];
        make_note(stream->options, NULL, note);
        KS_TRY(ks_frame_sink_set_origin(stream->job->sinks[0], &(ks_origin){.note = note}, false));
        stream->job = NULL;
    }
    return format.holds_numbers ? KS_OK : add_picture(stream, graph, &frames[0], &results[0]);
}

static ks_status check_frame(void *user, int index, ks_image frames[], bool *rebuild)
{
    const band_stream *stream = user;
    *rebuild = false;
    return index > 0 ? check_picture_type(stream->call, frames) : KS_OK;
}

ks_status transform_stream(invocation *call, const ks_dwt_options *options,
                           const band_request *request)
{
    if (request->energy)
        return fail(call, KS_ERROR_OPTION, "--energy is for one image, not a stream");
    if (!call->output && !request->restored)
        return fail(call, KS_ERROR_OPTION, "a stream needs -o or --restored-out");
    band_stream stream = {call, options, request};
    ks_stream_job job = {"transforming", .visit = check_frame, .recipe = add_bands,
                         .user = &stream};
    stream.job = &job;
    return run_stream(call, &job,
                      (const char *[KS_STREAM_RESULTS]){call->output, request->restored});
}
