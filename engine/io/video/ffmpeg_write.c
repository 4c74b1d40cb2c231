/* Video files: ffmpeg is sent bare frames, and takes any sound from the source's file. */
#include "io/video/writer.h"

#include <string.h>

/* Padded with silence and cut where the picture ends, so that it never shortens the picture. */
#define SOUND "-protocol_whitelist file -i /dev/fd/4 -map 0:v -map 1:a? -af apad -shortest"

/* Stated in the file, since players guess differently. Averaging chroma over its area undoes the
 * way that ffmpeg repeats it on reading. */
#define COLOURS                                                                             \
    ",scale=out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd -colorspace bt709 " \
    "-color_range tv -pix_fmt "

static const char *layout_of(ks_shape shape)
{
    if (shape.channels == 1)
        return shape.type == KS_U8 ? "gray" : "gray16";
    return shape.type == KS_U8 ? "rgb24" : "rgb48";
}

static const char *coded_pixels(const ks_video_writer *writer)
{
    const bool odd = writer->shape.width % 2 || writer->shape.height % 2;
    if (writer->format->pixels == KS_CODECS_CHOICE)
        return "";
    return odd && writer->format->pixels == KS_HALF_CHROMA_IF_EVEN ? COLOURS "yuv444p"
                                                                   : COLOURS "yuv420p";
}

ks_status ks_ffmpeg_begin(ks_video_writer *writer)
{
    const ks_video_reader *source = writer->source;
    const ks_playback *playback = &writer->playback;
    const bool with_sound = source && source->has_sound && !writer->retimed;
    char command[KS_MESSAGE_SIZE];
    snprintf(command, sizeof command,
             "ffmpeg -nostdin -loglevel error -f rawvideo -pixel_format %s -video_size %dx%d "
             "-framerate %d/%d -i pipe:0 %s -vf setsar=%d/%d:max=65535%s %s -y /dev/fd/3",
             layout_of(writer->shape), writer->shape.width, writer->shape.height,
             playback->rate.frames, playback->rate.seconds, with_sound ? SOUND : "",
             playback->pixel_width, playback->pixel_height ? playback->pixel_height : 1,
             coded_pixels(writer), writer->format->encoding);
    const ks_child_request request = {
        command, writer->path, .fed = true,
        .files = {writer->file, with_sound ? source->file.descriptor : -1}};
    return ks_child_start(writer->context, &request, &writer->ffmpeg);
}

static ks_status fail_to_encode(const ks_video_writer *writer, const char *complaint)
{
    return ks_fail(writer->context, KS_ERROR_IO, "ffmpeg could not write %s: %s", writer->path,
                   *complaint ? complaint : "it stopped early");
}

ks_status ks_ffmpeg_write(ks_video_writer *writer, const ks_image *frame)
{
    const size_t row_bytes = ks_shape_row_bytes(frame->shape);
    const int rows_at_once = frame->stride == (ptrdiff_t)row_bytes ? frame->shape.height : 1;
    for (int y = 0; y < frame->shape.height; y += rows_at_once) {
        if (ks_pipe_write(writer->ffmpeg.pipe, ks_image_row(frame, y), row_bytes * rows_at_once))
            continue;
        char complaint[KS_MESSAGE_SIZE];
        ks_child_finish(&writer->ffmpeg, complaint);
        return fail_to_encode(writer, complaint);
    }
    return KS_OK;
}

/* ffmpeg can succeed with a full disk, and only its log tells. */
ks_status ks_ffmpeg_end(ks_video_writer *writer, ks_status status)
{
    char complaint[KS_MESSAGE_SIZE];
    const bool finished = ks_child_finish(&writer->ffmpeg, complaint) && !*complaint;
    writer->spoiled |= !finished;
    return finished || status != KS_OK ? status : fail_to_encode(writer, complaint);
}
