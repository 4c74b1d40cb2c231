/* Video files and cameras. ffmpeg sends each frame once and upright, and its time down a second
 * pipe. Luma and chroma come as they are stored, in Y4M, since its own conversion is biased and
 * differs between versions. Grey, RGB and anything with alpha come as PAM images. */
#include "io/files.h"
#include "io/samples.h"
#include "io/video/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The filter prints only frames that have the key. The log is marked at the first. */
#define PRINT "metadata=print:key=" KS_CHILD_MARK ":direct=1:file=pipe\\\\:"
#define TELL_TIMES \
    "settb=1/1000000,metadata=add:key=" KS_CHILD_MARK ":value=1," PRINT "2:enable=not(n)," PRINT "4"
#define TIME_END KS_CHILD_MARK "=1\n"
#define TIME_UNIT 1e-6

/* Some decoders make grey frames of what comes before. That of H.264 does not, and may recover
 * without a key frame. */
#define FROM_KEY_FRAME "select=key+selected_n,"

#define WHOLE_PLANES "yuv444p10le|yuv444p12le|yuv444p16le"
#define PLANES                                                             \
    "yuv420p|yuv422p|yuv444p|yuv411p|yuv420p10le|yuv420p12le|yuv420p16le|" \
    "yuv422p10le|yuv422p12le|yuv422p16le|" WHOLE_PLANES
#define PIXELS "gray|gray16be|rgb24|rgb48be|rgba|rgba64be"

#define PAM_HEADER_END "ENDHDR\n"

static ks_status open_with_ffmpeg(ks_video_reader *reader)
{
    KS_TRY(ks_child_find(reader->context, "ffmpeg", reader->path));
    KS_TRY(ks_child_find(reader->context, "ffprobe", reader->path));
    KS_TRY(ks_video_probe_file(reader));
    const ks_frame_rate rate = reader->playback.rate.frames ? reader->playback.rate : KS_USUAL_RATE;
    reader->timeline = ks_timeline_create(reader->context, ks_period(rate), reader->expected);
    return reader->timeline ? KS_OK : KS_ERROR_MEMORY;
}

static void add_transport(const ks_video_reader *reader, ks_command *command)
{
    const ks_colour_matrix *matrix = reader->colour.matrix;
    const char *range = reader->colour.range == 'F' ? "pc" : "tv";
    if (reader->probe.transport != KS_AS_PIXELS) {
        ks_command_add(
            command, ",scale=in_range=%s:out_range=%s,format=%s -strict -1 -f yuv4mpegpipe", range,
            range, reader->probe.transport == KS_AS_PLANES ? PLANES : WHOLE_PLANES);
        return;
    }
    if (matrix)
        ks_command_add(command,
                       ",scale=in_range=%s:in_color_matrix=%s:flags=accurate_rnd+full_chroma_int",
                       range, matrix->scaler_name);
    ks_command_add(command, ",format=" PIXELS " -c:v pam -f image2pipe");
}

/* The frames are numbered anew on their way out, or two with close times would be an error. */
static ks_status start(ks_video_reader *reader)
{
    ks_command command = {0};
    ks_command_add(&command,
                   "ffmpeg -nostdin -loglevel repeat+error %s -i /dev/fd/3 -map 0:V:0 "
                   "-fps_mode passthrough -bsf:v setts=ts=N -vf %s" TELL_TIMES,
                   reader->probe.input,
                   reader->probe.leading && !reader->probe.h264 ? FROM_KEY_FRAME : "");
    add_transport(reader, &command);
    ks_command_add(&command, " -flush_packets 1 pipe:1");
    ks_video_share_clock(reader, 0, &command);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return ks_fail_system(reader->context, "read", reader->path);
    ks_descriptor_close(&reader->times);
    reader->times = ends[0];
    reader->y4m = (ks_y4m){0};
    const ks_child_request request = {&command, reader->path,
                                      .files = {reader->file.descriptor, ends[1], -1}};
    const ks_status status = ks_child_start(reader->context, &request, &reader->ffmpeg);
    close(ends[1]);
    return status;
}

/* ffmpeg succeeds on a file that is cut off, and only its log tells. It also complains of the
 * frames before the first key frame, which no player can show either. */
static ks_status finish(ks_video_reader *reader, bool between_frames)
{
    ks_child_errors errors;
    reader->ended = true;
    const bool finished = ks_child_finish(&reader->ffmpeg, &errors) && between_frames;
    const bool late = finished && *errors.first && reader->next > 0 &&
                      S_ISREG(reader->facts.st_mode) && ks_video_starts_between_key_frames(reader);
    const char *reason = late ? errors.after_mark : errors.first;
    if (!finished || *reason)
        return ks_fail(reader->context, KS_ERROR_FORMAT,
                       "%s is damaged or breaks off: ffmpeg gave %d frames and said: %s",
                       reader->path, reader->next, reason);
    ks_timeline_end(reader->timeline);
    return KS_OK;
}

static ks_pipe_input pictures(const ks_video_reader *reader)
{
    return (ks_pipe_input){reader->ffmpeg.pipe, reader->file.cancel};
}

/* These two finish the reader if the stream ends first. */
static ks_status read_header(ks_video_reader *reader, const char *ending, char text[KS_Y4M_LINE])
{
    const ks_pipe_input input = pictures(reader);
    const ssize_t length = ks_pipe_read_until(&input, ending, text, 0, KS_Y4M_LINE);
    if (length < 0)
        return ks_fail_system(reader->context, "read", reader->path);
    return strstr(text, ending) ? KS_OK : finish(reader, length == 0);
}

static ks_status read_samples(ks_video_reader *reader, void *samples, size_t bytes)
{
    const ks_pipe_input input = pictures(reader);
    const ssize_t got = ks_pipe_read(&input, samples, bytes);
    if (got < 0)
        return ks_fail_system(reader->context, "read", reader->path);
    return (size_t)got == bytes ? KS_OK : finish(reader, false);
}

static ks_status read_pixels(ks_video_reader *reader, ks_image *frame)
{
    char header[KS_Y4M_LINE];
    KS_TRY(read_header(reader, PAM_HEADER_END, header));
    if (reader->ended)
        return KS_OK;
    const ks_shape shape = {(int)ks_integer_after(header, "WIDTH"),
                            (int)ks_integer_after(header, "HEIGHT"),
                            (int)ks_integer_after(header, "DEPTH"),
                            ks_integer_after(header, "MAXVAL") > UINT8_MAX ? KS_U16 : KS_U8};
    KS_TRY(ks_video_reuse(reader->context, shape, frame));
    KS_TRY(read_samples(reader, frame->data, ks_shape_bytes(shape)));
    if (shape.type == KS_U16 && !KS_BIG_ENDIAN)
        ks_samples_swap_bytes(frame->data, ks_shape_bytes(shape) / 2, 2);
    return KS_OK;
}

static ks_status begin_planes(ks_video_reader *reader, char *line)
{
    ks_y4m format;
    KS_TRY(ks_y4m_parse(reader->context, reader->path, line, &format));
    format.colour = reader->colour;
    ks_free(reader->planes);
    reader->planes = ks_alloc(reader->context, ks_y4m_bytes(&format), 1);
    if (!reader->planes)
        return KS_ERROR_MEMORY;
    reader->y4m = format;
    return read_header(reader, "\n", line);
}

static ks_status read_planes(ks_video_reader *reader, ks_image *frame)
{
    char line[KS_Y4M_LINE];
    KS_TRY(read_header(reader, "\n", line));
    if (!reader->ended && !reader->y4m.chroma)
        KS_TRY(begin_planes(reader, line));
    if (reader->ended)
        return KS_OK;
    KS_TRY(read_samples(reader, reader->planes, ks_y4m_bytes(&reader->y4m)));
    if (!frame)
        return KS_OK;
    KS_TRY(ks_video_reuse(reader->context, ks_y4m_shape(&reader->y4m), frame));
    return ks_y4m_decode(reader->context, &reader->y4m, reader->planes, frame);
}

/* "frame:1 pts:33333 pts_time:0.033333", which was printed before the frame was sent. */
static ks_status read_time(ks_video_reader *reader)
{
    const ks_pipe_input input = {reader->times, reader->file.cancel};
    char text[KS_Y4M_LINE];
    if (ks_pipe_read_until(&input, TIME_END, text, 0, sizeof text) < 0)
        return ks_fail_system(reader->context, "read", reader->path);
    const char *label = strstr(text, "pts:");
    const char *digits = label ? label + strlen("pts:") : "";
    char *end;
    const double seconds = TIME_UNIT * (double)strtoll(digits, &end, 10);
    return ks_timeline_add(reader->timeline, reader->next,
                           end == digits || reader->probe.untimed ? NAN : seconds);
}

static ks_status read_from_ffmpeg(ks_video_reader *reader, ks_image *frame, bool *ended)
{
    *ended = reader->ended;
    if (reader->ended)
        return KS_OK;
    if (!reader->ffmpeg.id)
        KS_TRY(start(reader));
    ks_image skipped = {0};
    const ks_status status = reader->probe.transport == KS_AS_PIXELS
                                 ? read_pixels(reader, frame ? frame : &skipped)
                                 : read_planes(reader, frame);
    ks_image_destroy(&skipped);
    *ended = reader->ended;
    return status == KS_OK && !reader->ended ? read_time(reader) : status;
}

static ks_status stop_ffmpeg(ks_video_reader *reader)
{
    ks_child_kill(&reader->ffmpeg);
    reader->ended = false;
    return KS_OK;
}

const ks_video_decoder ks_ffmpeg_decoder = {open_with_ffmpeg, read_from_ffmpeg, stop_ffmpeg};
