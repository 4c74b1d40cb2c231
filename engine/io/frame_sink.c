/* Takes frames for frame_files.c: each as it comes, or through a worker that writes behind. */
#include "io/frame_sink.h"

#define LATEST_TIME 1e10 /* seconds, which a clock that counts from 1970 stays below */

bool ks_path_names_video(const char *path)
{
    return ks_video_format_of(path) != NULL;
}

ks_status ks_frame_sink_format(ks_context *context, const char *path, ks_format_info *info)
{
    if (ks_path_names_video(path))
        *info = ks_video_format_of(path)->info;
    else if (ks_output_format(context, path, info) != KS_OK)
        return ks_fail(context, KS_ERROR_UNSUPPORTED,
                       "%s, or for video in .y4m, .mp4, .mov, .mkv, .webm, .avi or .nut",
                       ks_context_message(context));
    return KS_OK;
}

/* Where the time of a frame that is on its way is kept. */
static double *time_of(ks_frame_sink *sink, const ks_image *frame)
{
    return &sink->times[sink->relay ? frame - sink->relay->frames : 0];
}

static ks_status write_whole(ks_frame_sink *sink, const ks_image *frame)
{
    sink->video.time = *time_of(sink, frame);
    return ks_frame_files_write(sink, frame, 0, frame->shape.height, true);
}

static ks_status write_behind(void *argument)
{
    ks_frame_sink *sink = argument;
    for (const ks_image *frame; (frame = ks_relay_front(sink->relay));) {
        KS_TRY(write_whole(sink, frame));
        ks_relay_pop(sink->relay);
    }
    return KS_OK;
}

static ks_status open_files(ks_frame_sink *sink, const char *path, bool behind)
{
    if (behind) {
        KS_TRY(ks_relay_create(sink->context, &sink->relay));
        sink->context = sink->relay->own;
    }
    return ks_relay_report(sink->relay, ks_frame_files_open(sink, path));
}

static ks_status keep(ks_frame_sink **sink, ks_status status)
{
    if (status != KS_OK) {
        ks_frame_sink_close(*sink, status);
        *sink = NULL;
    }
    return status;
}

ks_status ks_frame_sink_create(ks_context *context, const char *path, const ks_frame_source *source,
                               bool behind, ks_frame_sink **sink)
{
    if (!(*sink = ks_alloc_zeroed(context, 1, sizeof **sink)))
        return KS_ERROR_MEMORY;
    (*sink)->context = context;
    (*sink)->source = source;
    (*sink)->stated = (*sink)->latest = NAN;
    return keep(sink, open_files(*sink, path, behind));
}

ks_status ks_frame_sink_expect(ks_frame_sink *sink, int pages)
{
    return ks_relay_report(sink->relay, ks_frame_files_expect(sink, pages));
}

ks_status ks_frame_sink_open(ks_context *context, const char *path, const ks_frame_source *source,
                             ks_frame_sink **sink)
{
    KS_TRY(ks_frame_sink_create(context, path, source, false, sink));
    return keep(sink, ks_frame_sink_expect(*sink, source ? source->count : 0));
}

/* One frame has nothing to overlap with. */
ks_status ks_frame_sink_open_behind(ks_context *context, const char *path,
                                    const ks_frame_source *source, ks_frame_sink **sink)
{
    KS_TRY(ks_frame_sink_create(context, path, source, !source || source->count != 1, sink));
    return keep(sink, ks_frame_sink_expect(*sink, source ? source->count : 0));
}

void ks_frame_sink_set_rate(ks_frame_sink *sink, ks_frame_rate rate)
{
    ks_frame_rate *current = &sink->video.playback.rate;
    if (rate.frames <= 0 || rate.seconds <= 0)
        return;
    sink->video.retimed |=
        (int64_t)rate.frames * current->seconds != (int64_t)current->frames * rate.seconds;
    *current = rate;
}

ks_status ks_frame_sink_set_time(ks_frame_sink *sink, double seconds)
{
    ks_context *context = sink->relay ? sink->relay->caller : sink->context;
    if (!(seconds >= 0 && seconds <= LATEST_TIME))
        return ks_fail(context, KS_ERROR_ARGUMENT, "a frame's time must be in 0..%.0f s, not %g",
                       LATEST_TIME, seconds);
    if (seconds <= sink->latest)
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "a frame's time must be later than the last one's, %g s, not %g",
                       sink->latest, seconds);
    sink->stated = seconds;
    if (sink->sent == 0)
        sink->video.own_times = true;
    return KS_OK;
}

ks_status ks_frame_sink_set_origin(ks_frame_sink *sink, const ks_origin *origin, bool each_frame)
{
    const ks_frame_source *source = sink->source;
    sink->following = (ks_following){0};
    if (each_frame && source && (source->paths || source->numbers))
        sink->following = (ks_following){origin->grid, origin->grid, origin->colours, origin->units,
                                         .keeps_note = origin->note};
    ks_tags_release(&sink->tags);
    return ks_relay_report(sink->relay, ks_tags_load(sink->context, origin, &sink->tags));
}

bool ks_frame_sink_can_copy(const ks_frame_sink *sink, const ks_frame_source *source)
{
    return sink->source == source && sink->video.format && !sink->video.format->container;
}

ks_status ks_frame_sink_buffer(ks_frame_sink *sink, ks_shape shape, bool masked, ks_image *buffer)
{
    ks_relay *relay = sink->relay;
    if (relay && !relay->running)
        KS_TRY(sink->failure == KS_OK ? ks_relay_start(relay, write_behind, sink)
                                      : ks_relay_report(relay, sink->failure));
    ks_image *image = relay ? ks_relay_buffer(relay) : &sink->buffer;
    if (!image)
        return ks_relay_report(relay, ks_relay_stop(relay));
    ks_context *context = relay ? relay->caller : sink->context;
    if (!image->data || !ks_shape_identical(image->shape, shape) ||
        masked != (image->mask != NULL)) {
        ks_image_destroy(image);
        KS_TRY(ks_image_create(context, shape, image));
    }
    if (masked)
        KS_TRY(ks_image_add_mask(context, image));
    *buffer = ks_image_crop(image, 0, 0, shape.width, shape.height);
    return KS_OK;
}

/* A result that has fewer bits than its source, and is no copy, is a picture of something else. */
static void begin_video(ks_frame_sink *sink, const ks_image *frame)
{
    const ks_video_reader *video = sink->video.source;
    sink->start = video ? sink->source->start : 0;
    sink->video.repainted = video && video->probe.deep && frame->shape.type == KS_U8 &&
                            sink->plan.of_stack && !sink->plan.copied;
}

/* The caller's; or that of the frame in the same place in the source; or a period after the last.
 */
static double next_time(ks_frame_sink *sink)
{
    const ks_video_writer *video = &sink->video;
    double seconds = sink->stated;
    if (isnan(seconds) && video->source && !video->retimed && !video->own_times)
        seconds = ks_video_time(video->source, sink->start + sink->sent);
    if (isnan(seconds) || seconds <= sink->latest)
        seconds = sink->sent ? sink->latest + ks_period(video->playback.rate) : 0;
    sink->stated = NAN;
    sink->sent++;
    return sink->latest = seconds;
}

ks_status ks_frame_sink_write(ks_frame_sink *sink, const ks_image *frame)
{
    if (sink->sent == 0)
        begin_video(sink, frame);
    if (!sink->relay) {
        *time_of(sink, frame) = next_time(sink);
        return write_whole(sink, frame);
    }
    ks_image buffer = {0};
    KS_TRY(ks_image_check(sink->relay->caller, frame, "the frame"));
    KS_TRY(ks_frame_sink_buffer(sink, frame->shape, frame->mask != NULL, &buffer));
    ks_image_transfer(frame, &buffer);
    sink->times[sink->relay->pushed % sink->relay->depth] = next_time(sink);
    ks_relay_push(sink->relay);
    return ks_relay_report(sink->relay, KS_OK);
}

static ks_status catch_up(ks_frame_sink *sink)
{
    return sink->relay ? ks_relay_report(sink->relay, ks_relay_stop(sink->relay)) : KS_OK;
}

ks_status ks_frame_sink_release(ks_frame_sink *sink)
{
    KS_TRY(catch_up(sink));
    ks_image_destroy(&sink->buffer);
    for (int i = 0; sink->relay && i < KS_RELAY_FRAMES; i++)
        ks_image_destroy(&sink->relay->frames[i]);
    return KS_OK;
}

ks_status ks_frame_sink_write_rows(ks_frame_sink *sink, const ks_image *rows, int top, int height)
{
    KS_TRY(catch_up(sink));
    const bool whole = rows->shape.height == height && rows->shape.channels <= KS_MAX_CHANNELS;
    return ks_relay_report(sink->relay, ks_frame_files_write(sink, rows, top, height, whole));
}

ks_status ks_frame_sink_close(ks_frame_sink *sink, ks_status status)
{
    if (!sink)
        return status;
    if (sink->relay)
        ks_relay_stop(sink->relay);
    const ks_status closed = ks_frame_files_close(sink, status);
    const ks_status reported = ks_relay_report(sink->relay, status == KS_OK ? closed : KS_OK);
    status = status == KS_OK ? reported : status;
    ks_relay_destroy(sink->relay);
    ks_image_destroy(&sink->buffer);
    ks_free(sink);
    return status;
}
