/* Writing video: the formats, fitting frames to them, and Y4M. */
#include "io/video/writer.h"
#include "core/numbers.h"
#include "io/files.h"
#include "io/samples.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define H264 "-c:v libx264 -crf 18 -preset veryfast", KS_HALF_CHROMA_IF_EVEN
#define VP9 "-c:v libvpx-vp9 -crf 24 -b:v 0 -cpu-used 4 -row-mt 1", KS_HALF_CHROMA
#define MP4_SOUND " aac mp3 ac3 eac3 alac "
#define PCM " pcm_s16le pcm_s16be pcm_s24le pcm_s24be pcm_s32le pcm_f32le "
#define MATROSKA_SOUND MP4_SOUND PCM " mp2 dts truehd flac opus vorbis "

static const ks_video_format formats[] = {
    {".y4m", {"Y4M", false, KS_U16}},
    {".mp4", {"MP4", false, KS_U8}, "mp4", H264, "aac", MP4_SOUND, true},
    {".m4v", {"MP4", false, KS_U8}, "mp4", H264, "aac", MP4_SOUND, true},
    {".mov", {"QuickTime", false, KS_U8}, "mov", H264, "aac", MP4_SOUND PCM, true},
    {".mkv", {"Matroska", false, KS_U8}, "matroska", H264, "aac", MATROSKA_SOUND, true},
    {".webm", {"WebM", false, KS_U8}, "webm", VP9, "libopus", " opus vorbis ", true},
    {".avi",
     {"AVI", false, KS_U8},
     "avi",
     "-c:v mpeg4 -q:v 2",
     KS_HALF_CHROMA,
     "libmp3lame",
     "",
     .has_slots = true},
    {".nut", {"NUT", false, KS_U16}, "nut", "-c:v ffv1 -level 3", KS_PIXELS, "flac", PCM},
};

static const char *name_of(const ks_video_writer *writer)
{
    return ks_is_standard_stream(writer->path) ? "standard output" : writer->path;
}

const ks_video_format *ks_video_format_of(const char *path)
{
    if (path && ks_is_standard_stream(path))
        return formats;
    for (int i = 0; i < KS_COUNT(formats); i++)
        if (ks_has_suffix(path, formats[i].suffix))
            return &formats[i];
    return NULL;
}

ks_status ks_video_create(ks_context *context, const char *path, const ks_video_reader *source,
                          ks_video_writer *writer)
{
    *writer = (ks_video_writer){context, ks_video_format_of(path), source, .file = -1};
    if (source)
        writer->playback = source->playback;
    if (!writer->playback.rate.frames)
        writer->playback.rate = KS_USUAL_RATE;
    KS_TRY(ks_keep_path(context, path, writer->path));
    if (writer->format->container)
        KS_TRY(ks_child_find(context, "ffmpeg", path));
    if (ks_is_standard_stream(path) && isatty(STDOUT_FILENO))
        return ks_fail(
            context, KS_ERROR_ARGUMENT,
            "standard output is a terminal: pipe the Y4M stream into a program or a file");
    if (ks_is_standard_stream(path))
        return KS_OK;
    /* A trial, so that a path that cannot be written fails before any work is done. */
    ks_output *trial;
    KS_TRY(ks_output_open(context, path, &trial));
    ks_output_close(trial, KS_CANCELLED);
    return KS_OK;
}

static ks_status send(const ks_video_writer *writer, const void *bytes, size_t size)
{
    if (!ks_pipe_write(writer->file, bytes, size))
        return ks_fail_system(writer->context, "write", name_of(writer));
    return KS_OK;
}

static ks_status begin_y4m(ks_video_writer *writer)
{
    char line[KS_Y4M_LINE];
    ks_y4m_describe(&writer->y4m, line);
    return send(writer, line, strlen(line));
}

static ks_status write_y4m(ks_video_writer *writer, const ks_image *frame)
{
    const bool verbatim = writer->source && writer->source->verbatim;
    if (!verbatim)
        KS_TRY(ks_y4m_encode(writer->context, &writer->y4m, frame, writer->planes));
    KS_TRY(send(writer, KS_Y4M_FRAME, KS_Y4M_FRAME_BYTES));
    return send(writer, verbatim ? frame->data : writer->planes, ks_y4m_bytes(&writer->y4m));
}

static bool has_content(const ks_video_writer *writer)
{
    struct stat facts;
    return fstat(writer->file, &facts) == 0 && facts.st_size > 0;
}

static ks_status begin(ks_video_writer *writer)
{
    struct stat earlier;
    const bool exists = stat(writer->path, &earlier) == 0;
    if (ks_is_standard_stream(writer->path)) {
        writer->file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (exists && S_ISREG(earlier.st_mode)) {
        KS_TRY(ks_output_open(writer->context, writer->path, &writer->draft));
        writer->file = fcntl(fileno(ks_output_stream(writer->draft)), F_DUPFD_CLOEXEC, 0);
    } else {
        writer->file = open(writer->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
        writer->created = !exists && writer->file >= 0;
    }
    if (writer->file < 0)
        return ks_fail_system(writer->context, "write", name_of(writer));
    ks_pipe_widen(writer->file);
    return writer->format->container ? ks_ffmpeg_begin(writer) : begin_y4m(writer);
}

/* Alpha is dropped, and missing pixels show what they hold: a video is for looking at. */
static ks_status fit(ks_video_writer *writer, ks_image *frame)
{
    if (ks_shape_equal(frame->shape, writer->shape))
        return KS_OK;
    KS_TRY(ks_video_reuse(writer->context, writer->shape, &writer->fitted));
    ks_copy_bands(frame, 0, &writer->fitted, 0, writer->shape.channels);
    *frame = writer->fitted;
    return KS_OK;
}

static ks_status check_frame(ks_video_writer *writer, const ks_image *frame)
{
    const ks_shape shape = frame->shape;
    KS_TRY(ks_image_check(writer->context, frame, name_of(writer)));
    if (shape.type != KS_U8 && shape.type != KS_U16)
        return ks_fail(
            writer->context, KS_ERROR_UNSUPPORTED,
            "%s: video holds uint8 or uint16, not %s; write .tif, or a numbered sequence "
            "such as frame_%%04d.npy",
            name_of(writer), ks_type_name(shape.type));
    if (shape.channels == 3 && ks_shape_has_alpha(shape))
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: video cannot hold two bands and alpha; write .tif", name_of(writer));
    const ks_shape opaque = ks_shape_as(shape, shape.channels >= 3 ? 3 : 1, shape.type);
    if (writer->file < 0)
        writer->shape = opaque;
    if (ks_shape_equal(opaque, writer->shape))
        return KS_OK;
    return ks_fail(writer->context, KS_ERROR_ARGUMENT,
                   "%s: frame %d is %s, but the video's frames are %s", name_of(writer),
                   writer->written, ks_shape_describe(shape).text,
                   ks_shape_describe(writer->shape).text);
}

/* A camera's 12 bits in a 16-bit file would be left with 4. A black frame tells nothing. */
static ks_status check_depth(const ks_video_writer *writer, const ks_image *frame)
{
    if (frame->shape.type != KS_U16 || writer->format->info.widest_type != KS_U8 || writer->source)
        return KS_OK;
    int highest = 0;
    for (int y = 0; y < frame->shape.height; y++) {
        const uint16_t *row = ks_image_row(frame, y);
        for (int i = 0; i < frame->shape.width * frame->shape.channels; i++)
            highest = ks_max(highest, row[i]);
    }
    if (highest == 0 || highest >= 1 << 12)
        return KS_OK;
    return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                   "%s would look black: %s has 8 bits, and the values reach only %d of 65535; "
                   "scale them up, or write .nut or .tif",
                   name_of(writer), writer->format->info.name, highest);
}

static void warn_of_losses(const ks_video_writer *writer, const ks_image *frame)
{
    if (ks_shape_has_alpha(frame->shape))
        ks_log(writer->context, KS_LOG_WARNING, "%s: video has no alpha, so that is left out",
               name_of(writer));
    if (ks_shape_bands(frame->shape) > writer->shape.channels)
        ks_log(writer->context, KS_LOG_WARNING,
               "%s: video is grey or RGB, so the last of %d bands is left out; .tif keeps it",
               name_of(writer), ks_shape_bands(frame->shape));
    const ks_video_colour given = ks_video_given_colour(writer);
    if (ks_colour_is_hdr(&given) && !writer->format->states_colour)
        ks_log(writer->context, KS_LOG_WARNING,
               "%s: %s cannot say that the frames are HDR; .mp4, .mov, .mkv and .webm can",
               name_of(writer), writer->format->info.name);
    if (frame->shape.type == KS_U16 && writer->y4m.bits == 8)
        ks_log(writer->context, KS_LOG_WARNING,
               "%s: %s has 8 bits, so 0..65535 is scaled down to them; .nut and .tif keep 16",
               name_of(writer), writer->format->info.name);
}

ks_status ks_video_write(ks_video_writer *writer, const ks_image *frame)
{
    KS_TRY(check_frame(writer, frame));
    ks_image opaque = *frame;
    KS_TRY(fit(writer, &opaque));
    if (writer->file < 0) {
        KS_TRY(check_depth(writer, &opaque));
        writer->first_time = writer->time;
        KS_TRY(ks_video_choose_coding(writer));
        warn_of_losses(writer, frame);
        KS_TRY(begin(writer));
    }
    const ks_status status =
        writer->format->container ? ks_ffmpeg_write(writer, &opaque) : write_y4m(writer, &opaque);
    writer->failed = status != KS_OK;
    writer->written += status == KS_OK;
    return status;
}

/* Only a whole video replaces an earlier one. The frames of one that broke off go beside it. */
static ks_status close_draft(ks_video_writer *writer, ks_status status)
{
    if (status == KS_OK || !writer->draft || writer->failed || !has_content(writer))
        return ks_output_close(writer->draft, status);
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", ks_output_divert(writer->draft));
    if (ks_output_close(writer->draft, KS_OK) == KS_OK)
        ks_log(writer->context, KS_LOG_WARNING, "%s is left as it was; the frames so far are in %s",
               writer->path, name);
    return status;
}

/* The file with sound takes the place of the silent one, which stays if that fails. */
static ks_status add_sound(ks_video_writer *writer)
{
    ks_output *draft;
    KS_TRY(ks_sound_add(writer, &draft));
    if (!draft || !writer->draft)
        return ks_output_close(draft, KS_OK);
    ks_output_close(writer->draft, KS_CANCELLED);
    writer->draft = draft;
    return KS_OK;
}

ks_status ks_video_finish(ks_video_writer *writer, ks_status status)
{
    if (!writer->context)
        return status;
    if (writer->ffmpeg.id) {
        status = ks_ffmpeg_end(writer, status);
        const bool on_disk = writer->created || writer->draft;
        const ks_status added = on_disk && !writer->failed ? add_sound(writer) : KS_OK;
        status = status == KS_OK ? added : status;
    }
    status = close_draft(writer, status);
    if (writer->created && !has_content(writer))
        unlink(writer->path);
    if (writer->file >= 0 && close(writer->file) != 0 && status == KS_OK)
        status = ks_fail_system(writer->context, "write", name_of(writer));
    ks_image_destroy(&writer->fitted);
    ks_free(writer->planes);
    return status;
}
