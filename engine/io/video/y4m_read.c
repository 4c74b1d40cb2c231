#include "io/video/reader.h"

#include <string.h>
#include <unistd.h>

static bool is_file(const ks_video_reader *reader)
{
    return S_ISREG(reader->facts.st_mode);
}

static ks_status open_y4m(ks_video_reader *reader)
{
    ks_context *context = reader->context;
    /* A pipe has lost its first letter to being recognised. */
    char line[KS_Y4M_LINE] = {*KS_Y4M_SIGNATURE};
    if (ks_pipe_read_until(&reader->file, "\n", line, !is_file(reader), sizeof line) < 0)
        return ks_fail_system(context, "read", reader->path);
    if (strncmp(line, KS_Y4M_SIGNATURE, strlen(KS_Y4M_SIGNATURE)) != 0)
        return ks_fail(context, KS_ERROR_FORMAT, "%s: unknown format: neither an image nor Y4M",
                       reader->path);
    if (!strchr(line, '\n'))
        return ks_fail(context, KS_ERROR_FORMAT, "%s: the Y4M header is cut off or has no end",
                       reader->path);
    KS_TRY(ks_y4m_parse(context, reader->path, line, &reader->y4m));
    reader->playback = reader->y4m.playback;
    reader->colour = reader->y4m.colour;
    if (is_file(reader)) {
        reader->first_frame = lseek(reader->file.descriptor, 0, SEEK_CUR);
        const size_t frames = (reader->facts.st_size - reader->first_frame) /
                              (KS_Y4M_FRAME_BYTES + ks_y4m_bytes(&reader->y4m));
        reader->expected = frames < INT_MAX ? (int)frames : 0;
    }
    return KS_OK;
}

static ks_status read_frame_line(ks_video_reader *reader, bool *ended)
{
    char line[KS_Y4M_LINE];
    ssize_t length = ks_pipe_read(&reader->file, line, KS_Y4M_FRAME_BYTES);
    if (length > 0)
        length = ks_pipe_read_until(&reader->file, "\n", line, length, sizeof line);
    if (length < 0)
        return ks_fail_system(reader->context, "read", reader->path);
    *ended = length == 0;
    if (*ended || (strncmp(line, KS_Y4M_FRAME, KS_Y4M_FRAME_BYTES - 1) == 0 && strchr(line, '\n')))
        return KS_OK;
    return ks_video_broken_off(reader, length < KS_Y4M_FRAME_BYTES
                                           ? "the next is cut off"
                                           : "what follows is not a Y4M frame");
}

static ks_status read_planes(ks_video_reader *reader, void *planes)
{
    const size_t bytes = ks_y4m_bytes(&reader->y4m);
    const ssize_t got = ks_pipe_read(&reader->file, planes, bytes);
    if (got < 0)
        return ks_fail_system(reader->context, "read", reader->path);
    return (size_t)got == bytes ? KS_OK : ks_video_broken_off(reader, "the next is cut off");
}

static ks_status read_y4m(ks_video_reader *reader, ks_image *frame, bool *ended)
{
    ks_context *context = reader->context;
    const ks_y4m *format = &reader->y4m;
    const size_t bytes = ks_y4m_bytes(format);
    KS_TRY(read_frame_line(reader, ended));
    if (*ended)
        return KS_OK;
    if (is_file(reader) && bytes > (size_t)reader->facts.st_size)
        return ks_video_broken_off(reader, "the next is cut off");
    if (!frame) {
        lseek(reader->file.descriptor, (off_t)bytes, SEEK_CUR);
        return KS_OK;
    }
    KS_TRY(ks_video_reuse(context, ks_y4m_shape(format), frame));
    /* The planes are never larger than the frame. */
    if (reader->verbatim)
        return read_planes(reader, frame->data);
    if (!reader->planes)
        reader->planes = ks_alloc(context, bytes, 1);
    if (!reader->planes)
        return KS_ERROR_MEMORY;
    KS_TRY(read_planes(reader, reader->planes));
    return ks_y4m_decode(context, format, reader->planes, frame);
}

static ks_status rewind_y4m(ks_video_reader *reader)
{
    if (lseek(reader->file.descriptor, reader->first_frame, SEEK_SET) < 0)
        return ks_fail_system(reader->context, "read", reader->path);
    return KS_OK;
}

const ks_video_decoder ks_y4m_decoder = {open_y4m, read_y4m, rewind_y4m};
