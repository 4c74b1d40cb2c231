/* Video files: ffmpeg is sent the planes that it is to encode, each frame with its time. */
#include "core/numbers.h"
#include "io/video/nut.h"
#include "io/video/writer.h"

#include <string.h>

#define ROUNDING 0.0010001 /* seconds: Matroska's clock, the coarsest that hides an even rate */

enum {
    MIN_TICKS = 90000, /* a second */
    MAX_TICKS = 1000000,
    SLOTS = 480,       /* a second, for uneven frames in a format without times */
    MAX_SLOTS = 65535, /* in MPEG-4's ratio */
    UNSPECIFIED = 2    /* in ITU-T H.273 */
};

static bool is_uneven(const ks_video_writer *writer)
{
    return writer->own_times ||
           (writer->source && !writer->retimed && writer->source->probe.uneven);
}

/* A fine clock, with a tick at each time that a frame is expected to have. */
static ks_frame_rate choose_ticks(const ks_video_writer *writer)
{
    const ks_frame_rate rate = ks_lowest_terms(writer->playback.rate);
    if (writer->format->has_slots) {
        if (!is_uneven(writer) && rate.frames <= MAX_SLOTS)
            return rate;
        const double needed = ceil(2 / ks_period(rate));
        return (ks_frame_rate){(int)fmin(fmax(SLOTS, needed), MAX_SLOTS), 1};
    }
    int base = rate.frames;
    if (is_uneven(writer))
        base = writer->source ? writer->source->probe.ticks.frames : 0;
    if (base <= 0 || base > MAX_TICKS)
        base = MIN_TICKS;
    return (ks_frame_rate){base * ks_divide_up(MIN_TICKS, base), 1};
}

static int64_t next_tick(const ks_video_writer *writer)
{
    if (writer->written == 0)
        return 0;
    double elapsed = writer->time - writer->origin;
    const double period = ks_period(writer->playback.rate);
    const double beat = period * rint(elapsed / period);
    if (!is_uneven(writer) && fabs(elapsed - beat) < ROUNDING)
        elapsed = beat;
    const int64_t tick = llrint(elapsed / ks_period(writer->ticks));
    return tick > writer->tick ? tick : writer->tick + 1;
}

/* As NUT names them. */
static const char *layout_of(const ks_video_writer *writer)
{
    const ks_shape shape = writer->shape;
    if (writer->planes) {
        const bool whole = ks_y4m_has_whole_chroma(&writer->y4m);
        if (writer->y4m.bits == 8)
            return whole ? "444P" : "I420";
        return whole ? "Y3\0\12" : "Y3\13\12";
    }
    if (shape.type == KS_U8)
        return shape.channels == 1 ? "Y800" : "RGB\30";
    if (shape.channels == 1)
        return KS_BIG_ENDIAN ? "\20\0001Y" : "Y1\0\20";
    return KS_BIG_ENDIAN ? "\60BGR" : "RGB\60";
}

/* Twice: ffmpeg 5 and 6 take these from the options, and later ones from the frames. */
static void state_colour(const ks_video_colour *colour, ks_command *command)
{
    const char *range = colour->range == 'F' ? "pc" : "tv";
    const int primaries = colour->primaries ? colour->primaries : UNSPECIFIED;
    const int transfer = colour->transfer ? colour->transfer : UNSPECIFIED;
    ks_command_add(command, ",setparams=colorspace=%s:range=%s:color_primaries=%d:color_trc=%d",
                   colour->matrix->name, range, primaries, transfer);
    ks_command_add(command, " -colorspace %s -color_range %s -color_primaries %d -color_trc %d",
                   colour->matrix->name, range, primaries, transfer);
    ks_command_add(command, " -chroma_sample_location left");
}

static ks_status fail_to_encode(const ks_video_writer *writer, const char *reason)
{
    return ks_fail(writer->context, KS_ERROR_IO, "ffmpeg could not write %s: %s", writer->path,
                   *reason ? reason : "it stopped early");
}

static ks_status feed(ks_video_writer *writer, const void *bytes, size_t size)
{
    if (ks_pipe_write(writer->ffmpeg.pipe, bytes, size))
        return KS_OK;
    ks_child_errors errors;
    ks_child_finish(&writer->ffmpeg, &errors);
    return fail_to_encode(writer, errors.first);
}

/* Slots cannot start late, so there the first frame is shown from where the sound starts. */
ks_status ks_ffmpeg_begin(ks_video_writer *writer)
{
    const ks_playback *playback = &writer->playback;
    writer->ticks = choose_ticks(writer);
    writer->origin = writer->format->has_slots ? ks_sound_start(writer) : writer->first_time;
    ks_command command = {"ffmpeg -nostdin -loglevel error -probesize 32 -f nut"};
    int sound = -1;
    if (writer->created || writer->draft)
        ks_command_add(&command, " -i pipe:0");
    else
        sound = ks_sound_alongside(writer, &command);
    ks_command_add(&command,
                   " -fps_mode passthrough -enc_time_base:v %d/%d -vf setsar=%d/%d:max=65535",
                   writer->ticks.seconds, writer->ticks.frames, playback->pixel_width,
                   playback->pixel_height ? playback->pixel_height : 1);
    if (writer->format->states_colour)
        state_colour(&writer->y4m.colour, &command);
    if (*writer->y4m.colour.mastering && strstr(writer->format->picture, "libx264"))
        ks_command_add(&command, " -x264-params %s", writer->y4m.colour.mastering);
    /* With frames stored out of order, MP4 would take the first gaps for the last, in its length.
     */
    if (writer->own_times || (is_uneven(writer) && writer->source->probe.erratic))
        ks_command_add(&command, " -bf 0");
    ks_command_add(&command, " %s -f %s -y /dev/fd/3", writer->format->picture,
                   writer->format->container);
    if (sound >= 0)
        ks_video_share_clock(writer->source, 1, &command);
    const ks_child_request request = {&command, writer->path, .fed = true,
                                      .files = {writer->file, sound, -1}};
    KS_TRY(ks_child_start(writer->context, &request, &writer->ffmpeg));
    const ks_nut_bytes header =
        ks_nut_header(&(ks_nut_stream){writer->shape.width, writer->shape.height, layout_of(writer),
                                       playback->rate, writer->ticks});
    return feed(writer, header.bytes, header.size);
}

ks_status ks_ffmpeg_write(ks_video_writer *writer, const ks_image *frame)
{
    const size_t bytes = writer->planes ? ks_y4m_bytes(&writer->y4m) : ks_shape_bytes(frame->shape);
    if (writer->planes)
        KS_TRY(ks_y4m_encode(writer->context, &writer->y4m, frame, writer->planes));
    writer->tick = next_tick(writer);
    const ks_nut_bytes header = ks_nut_frame_header(writer->tick, bytes);
    KS_TRY(feed(writer, header.bytes, header.size));
    if (writer->planes)
        return feed(writer, writer->planes, bytes);
    const size_t row_bytes = ks_shape_row_bytes(frame->shape);
    const int rows_at_once = frame->stride == (ptrdiff_t)row_bytes ? frame->shape.height : 1;
    for (int y = 0; y < frame->shape.height; y += rows_at_once)
        KS_TRY(feed(writer, ks_image_row(frame, y), row_bytes * rows_at_once));
    return KS_OK;
}

/* ffmpeg can succeed with a full disk, and only its log tells. */
ks_status ks_ffmpeg_end(ks_video_writer *writer, ks_status status)
{
    ks_child_errors errors;
    const bool finished = ks_child_finish(&writer->ffmpeg, &errors) && !*errors.first;
    writer->failed |= !finished;
    return finished || status != KS_OK ? status : fail_to_encode(writer, errors.first);
}
