/* Frames go to a video, to the pages of one file, or to one numbered file each. */
#include "io/frame_sink.h"
#include "io/frame_source.h"
#include "io/sequence.h"
#include "io/video/writer.h"
#include "io/writer.h"

#include <string.h>
#include <unistd.h>

struct ks_frame_sink {
    ks_context *context; /* the relay's, if there is one */
    ks_status (*write)(ks_frame_sink *sink, const ks_image *frame); /* the back end */
    const ks_frame_source *source;
    int written;
    ks_status failure;
    ks_tags tags;
    ks_origin each; /* its paths are not NULL where each frame's own file is to be read */
    char note[KS_NOTE_SIZE];

    ks_video_writer video;
    ks_row_writer *writer; /* of pages */
    ks_sequence sequence;

    ks_relay *relay; /* if frames are written behind */
    ks_image room;   /* if they are not */
};

static ks_status fail_replacing(ks_context *context, const char *path)
{
    return ks_fail(context, KS_ERROR_ARGUMENT, "the output %s would replace an input", path);
}

static ks_status spare_file(ks_context *context, const ks_frame_source *source, const char *path)
{
    const bool read = strcmp(path, "-") != 0 && ks_frame_source_reads(source, path);
    return read ? fail_replacing(context, path) : KS_OK;
}

ks_status ks_frame_source_spare(ks_context *context, const ks_frame_source *source,
                                const char *path)
{
    ks_file_set replaced;
    ks_status status = ks_files_replaced(context, path, &replaced);
    if (status == KS_OK && source && ks_file_sets_meet(&replaced, &source->read_from))
        status = fail_replacing(context, path);
    ks_free(replaced.files);
    return status;
}

static ks_status check_room_for(const ks_frame_sink *sink, int frames)
{
    const ks_row_writer *writer = sink->writer;
    if (frames <= 1 || writer->encoder->holds_pages)
        return KS_OK;
    return ks_fail(sink->context, KS_ERROR_UNSUPPORTED,
                   "%s: %s holds one image, not %d pages; write .tif, a video, or a numbered "
                   "sequence such as frame_%%04d%s",
                   writer->path, writer->encoder->info.name, frames, writer->encoder->suffixes[0]);
}

static ks_status follow_source(ks_frame_sink *sink)
{
    const ks_origin each = sink->each;
    if (!each.grid && !each.colours && !each.units)
        return KS_OK;
    char path[PATH_MAX] = "";
    ks_frame_source_name(sink->source, ks_min(sink->written, sink->source->count - 1), path);
    ks_tags_release(&sink->tags);
    const ks_origin origin = {each.grid ? path : NULL, each.colours ? path : NULL,
                              each.units ? path : NULL, each.note, each.has_gaps};
    return ks_tags_load(sink->context, &origin, &sink->tags);
}

static ks_status write_page(ks_frame_sink *sink, const ks_image *frame)
{
    KS_TRY(check_room_for(sink, sink->written + 1));
    KS_TRY(follow_source(sink));
    return ks_writer_add_page(sink->writer, frame, &sink->tags);
}

static ks_status name_file(const ks_frame_sink *sink, int index, char *path)
{
    ks_sequence_name(&sink->sequence, ks_frame_source_number(sink->source, index), path);
    return spare_file(sink->context, sink->source, path);
}

static ks_status write_file(ks_frame_sink *sink, const ks_image *frame)
{
    char path[PATH_MAX];
    KS_TRY(name_file(sink, sink->written, path));
    KS_TRY(follow_source(sink));
    return ks_write_tagged(sink->context, path, frame, &sink->tags);
}

static ks_status write_video(ks_frame_sink *sink, const ks_image *frame)
{
    return ks_video_write(&sink->video, frame);
}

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

/* What can be known to fail does so here, before any frame is computed or written. */
static ks_status open_back_end(ks_frame_sink *sink, const char *path)
{
    const int frames = sink->source ? ks_frame_source_count(sink->source) : 0;
    ks_format_info format;
    KS_TRY(ks_frame_sink_format(sink->context, path, &format));
    if (ks_path_names_video(path)) {
        sink->write = write_video;
        KS_TRY(spare_file(sink->context, sink->source, path));
        return ks_video_create(sink->context, path, ks_frame_source_video(sink->source),
                               &sink->video);
    }
    if (ks_sequence_parse(path, &sink->sequence)) {
        sink->write = write_file;
        char name[PATH_MAX];
        for (int i = 0; i < frames; i++)
            KS_TRY(name_file(sink, i, name));
        return KS_OK;
    }
    sink->write = write_page;
    KS_TRY(spare_file(sink->context, sink->source, path));
    KS_TRY(ks_writer_open(sink->context, path, frames, &sink->writer));
    return check_room_for(sink, sink->source ? ks_frame_source_expected(sink->source) : 0);
}

static ks_status write_next(ks_frame_sink *sink, const ks_image *frame)
{
    if (sink->failure == KS_OK && sink->written == KS_MAX_FRAMES && sink->write != write_video)
        sink->failure = ks_fail(sink->context, KS_ERROR_LIMIT,
                                "the output is past the limit of %d frames", KS_MAX_FRAMES);
    if (sink->failure == KS_OK)
        sink->failure = sink->write(sink, frame);
    sink->written += sink->failure == KS_OK;
    return sink->failure;
}

static ks_status write_behind(void *argument)
{
    ks_frame_sink *sink = argument;
    for (const ks_image *frame; (frame = ks_relay_front(sink->relay));) {
        KS_TRY(write_next(sink, frame));
        ks_relay_pop(sink->relay);
    }
    return KS_OK;
}

static ks_status open_behind(ks_frame_sink *sink, const char *path)
{
    KS_TRY(ks_relay_create(sink->context, &sink->relay));
    sink->context = sink->relay->own;
    KS_TRY(ks_relay_report(sink->relay, open_back_end(sink, path)));
    return ks_relay_start(sink->relay, write_behind, sink);
}

static ks_status open_sink(ks_context *context, const char *path, const ks_frame_source *source,
                           bool behind, ks_frame_sink **sink)
{
    *sink = NULL;
    ks_frame_sink *opened = ks_alloc_zeroed(context, 1, sizeof *opened);
    if (!opened)
        return KS_ERROR_MEMORY;
    opened->context = context;
    opened->source = source;
    const ks_status status = behind ? open_behind(opened, path) : open_back_end(opened, path);
    if (status != KS_OK)
        return ks_frame_sink_close(opened, status);
    *sink = opened;
    return KS_OK;
}

ks_status ks_frame_sink_open(ks_context *context, const char *path, const ks_frame_source *source,
                             ks_frame_sink **sink)
{
    return open_sink(context, path, source, false, sink);
}

/* One frame has nothing to overlap with. */
ks_status ks_frame_sink_open_behind(ks_context *context, const char *path,
                                    const ks_frame_source *source, ks_frame_sink **sink)
{
    return open_sink(context, path, source, !source || source->count != 1, sink);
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

ks_status ks_frame_sink_set_origin(ks_frame_sink *sink, const ks_origin *origin, bool each_frame)
{
    const ks_frame_source *source = sink->source;
    const bool follows = each_frame && source && (source->paths || source->numbers);
    sink->each = follows ? *origin : (ks_origin){0};
    ks_note_copy(sink->note, origin->note);
    sink->each.note = origin->note ? sink->note : NULL;
    ks_tags_release(&sink->tags);
    return ks_relay_report(sink->relay, ks_tags_load(sink->context, origin, &sink->tags));
}

bool ks_frame_sink_can_copy(const ks_frame_sink *sink, const ks_frame_source *source)
{
    return sink->source == source && sink->video.format && !sink->video.format->encoding;
}

ks_status ks_frame_sink_room(ks_frame_sink *sink, ks_shape shape, bool masked, ks_image *room)
{
    ks_relay *relay = sink->relay;
    ks_image *image = relay ? ks_relay_room(relay) : &sink->room;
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
    *room = ks_image_crop(image, 0, 0, shape.width, shape.height);
    return KS_OK;
}

ks_status ks_frame_sink_write(ks_frame_sink *sink, const ks_image *frame)
{
    if (!sink->relay)
        return write_next(sink, frame);
    ks_image room = {0};
    KS_TRY(ks_image_check(sink->relay->caller, frame, "the frame"));
    KS_TRY(ks_frame_sink_room(sink, frame->shape, frame->mask != NULL, &room));
    if (room.data != frame->data) {
        const ks_image masks[] = {ks_image_mask(frame), ks_image_mask(&room)};
        ks_image_copy(frame, &room);
        ks_image_copy(&masks[0], &masks[1]);
    }
    ks_relay_push(sink->relay);
    return ks_relay_report(sink->relay, KS_OK);
}

/* Whoever reads the sequence would take such a file for one of its frames. */
static void warn_of_older_frames(const ks_frame_sink *sink)
{
    char path[PATH_MAX];
    ks_sequence_name(&sink->sequence, ks_frame_source_number(sink->source, sink->written), path);
    if (access(path, F_OK) == 0)
        ks_log(sink->context, KS_LOG_WARNING, "%s follows the last frame, but is an older file",
               path);
}

static ks_status close_back_end(ks_frame_sink *sink, ks_status status)
{
    if (status == KS_OK)
        status = sink->failure;
    if (status == KS_OK && sink->written == 0)
        status = ks_fail(sink->context, KS_ERROR_ARGUMENT, "there were no frames to write");
    if (status == KS_OK && sink->write == write_file)
        warn_of_older_frames(sink);
    return ks_video_finish(&sink->video, ks_row_writer_close(sink->writer, status));
}

ks_status ks_frame_sink_close(ks_frame_sink *sink, ks_status status)
{
    if (!sink)
        return status;
    if (sink->relay)
        ks_relay_stop(sink->relay);
    const ks_status closed = close_back_end(sink, status);
    const ks_status reported = ks_relay_report(sink->relay, status == KS_OK ? closed : KS_OK);
    status = status == KS_OK ? reported : status;
    ks_tags_release(&sink->tags);
    ks_relay_destroy(sink->relay);
    ks_image_destroy(&sink->room);
    ks_free(sink);
    return status;
}
