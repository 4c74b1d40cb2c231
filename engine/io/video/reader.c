/* Reading video, apart from the formats: tell it from an image, count frames, and seek. */
#include "io/video/reader.h"
#include "io/files.h"
#include "io/reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    TRANSPORT_PACKET = 188,
    CAMCORDER_PACKET = 192, /* has a time before it */
    PACKETS_TO_SEE = 5,
    HEAD_SIZE = PACKETS_TO_SEE * CAMCORDER_PACKET,
    CAMERA_DEVICES = 81 /* the major number of Video4Linux */
};

/* ffmpeg would also take text for a video, and follow playlists. It gets these only. */
static const struct {
    int offset, size;
    const char *bytes;
} containers[] = {
    {4, 4, "ftyp"}, /* MP4 and QuickTime */
    {4, 4, "moov"},
    {4, 4, "mdat"},
    {4, 4, "wide"},
    {0, 4, "\x1A\x45\xDF\xA3"}, /* Matroska and WebM */
    {8, 4, "AVI "},
    {0, 4, "OggS"},
    {0, 4, "FLV\1"},
    {0, 4, "DKIF"},
    {0, 4, "nut/"},
    {0, 4, "\x30\x26\xB2\x75"}, /* Windows Media */
    {0, 4, "\x06\x0E\x2B\x34"}, /* MXF */
    {0, 4, "\0\0\1\xBA"},       /* MPEG program stream */
    {0, 4, "\0\0\1\xB3"},       /* bare MPEG-2 */
    {0, 4, "\0\0\0\1"},         /* bare H.264 and H.265 */
};

/* Each packet of MPEG's transport stream starts with a 'G'. A recording may start within one. Text
 * can have such letters too, but no zeros. */
static bool has_packets(const char *head, int size)
{
    for (int start = 0; start < size; start++) {
        int seen = 0;
        while (seen < PACKETS_TO_SEE && head[start + seen * size] == 'G')
            seen++;
        if (seen == PACKETS_TO_SEE)
            return memchr(head, 0, HEAD_SIZE) != NULL;
    }
    return false;
}

static const ks_video_decoder *recognise_file(int descriptor)
{
    char head[HEAD_SIZE] = "";
    if (pread(descriptor, head, sizeof head, lseek(descriptor, 0, SEEK_CUR)) < 0)
        return NULL;
    if (strncmp(head, KS_Y4M_SIGNATURE, strlen(KS_Y4M_SIGNATURE)) == 0)
        return &ks_y4m_decoder;
    if (ks_reader_recognises((const uint8_t *)head))
        return NULL;
    for (int i = 0; i < KS_COUNT(containers); i++)
        if (memcmp(head + containers[i].offset, containers[i].bytes, containers[i].size) == 0)
            return &ks_ffmpeg_decoder;
    return has_packets(head, TRANSPORT_PACKET) || has_packets(head, CAMCORDER_PACKET)
               ? &ks_ffmpeg_decoder
               : NULL;
}

ks_status ks_video_open(ks_context *context, const char *path, ks_video_reader *reader,
                        FILE **other)
{
    const bool standard = ks_is_standard_stream(path);
    *other = NULL;
    *reader = (ks_video_reader){context, standard ? "standard input" : path, .file = {-1, -1},
                                .times = -1};
    const int file = reader->file.descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &reader->facts) != 0)
        return ks_fail_system(context, "read", reader->path);
    if (standard && isatty(file))
        return ks_fail(context, KS_ERROR_ARGUMENT, "standard input is a terminal, not a stream");

    /* One byte of a pipe can be put back, and that tells Y4M from the image formats. */
    unsigned char first;
    bool peeked = false;
    if (S_ISREG(reader->facts.st_mode)) {
        reader->decoder = recognise_file(file);
    } else if (S_ISCHR(reader->facts.st_mode) && major(reader->facts.st_rdev) == CAMERA_DEVICES) {
        reader->decoder = &ks_ffmpeg_decoder;
    } else {
        ks_pipe_widen(file);
        peeked = ks_pipe_read(&reader->file, &first, 1) == 1;
        reader->decoder = peeked && first == *KS_Y4M_SIGNATURE ? &ks_y4m_decoder : NULL;
    }
    if (reader->decoder)
        return reader->decoder->open(reader);

    *other = fdopen(file, "rb");
    if (!*other)
        return ks_fail_system(context, "read", reader->path);
    reader->file.descriptor = -1;
    if (peeked)
        ungetc(first, *other);
    return KS_OK;
}

void ks_video_close(ks_video_reader *reader)
{
    if (!reader->context)
        return;
    ks_child_kill(&reader->ffmpeg);
    ks_descriptor_close(&reader->file.descriptor);
    ks_descriptor_close(&reader->times);
    ks_timeline_destroy(reader->timeline);
    ks_free(reader->planes);
}

ks_status ks_video_read(ks_video_reader *reader, ks_image *frame)
{
    bool ended = false;
    ks_status status = reader->decoder->read(reader, frame, &ended);
    if (status == KS_OK && !ended) {
        frame->shape.meaning = ks_picture_meaning(frame->shape.channels);
        status = ks_declare_channels(reader->context, reader->path, &frame->shape);
    }
    if (status != KS_OK || ended)
        ks_image_destroy(frame);
    else
        reader->next++;
    if (status == KS_OK && reader->next == 0)
        return ks_fail(reader->context, KS_ERROR_FORMAT, "%s has no frames", reader->path);
    return status;
}

/* By counting from the start: times would not find a frame exactly. */
ks_status ks_video_seek(ks_video_reader *reader, int index, bool lost)
{
    if (!S_ISREG(reader->facts.st_mode))
        return ks_fail(reader->context, KS_ERROR_UNSUPPORTED,
                       "%s can be read only once, in order; save it as a file first", reader->path);
    if (lost || index < reader->next) {
        KS_TRY(reader->decoder->rewind(reader));
        reader->next = 0;
    }
    bool ended = false;
    while (reader->next < index && !ended) {
        KS_TRY(reader->decoder->read(reader, NULL, &ended));
        reader->next += !ended;
    }
    if (reader->next != index)
        return ks_fail(reader->context, KS_ERROR_ARGUMENT, "%s has no frame %d", reader->path,
                       index);
    return KS_OK;
}

double ks_video_time(const ks_video_reader *reader, int index)
{
    if (reader->timeline)
        return ks_timeline_at(reader->timeline, index);
    return index < 0 ? NAN : index * ks_period(reader->playback.rate);
}

ks_frame_rate ks_lowest_terms(ks_frame_rate ratio)
{
    int divisor = ratio.frames;
    for (int rest = ratio.seconds; rest;) {
        const int next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return (ks_frame_rate){ratio.frames / divisor, ratio.seconds / divisor};
}

ks_status ks_video_broken_off(const ks_video_reader *reader, const char *cause)
{
    return ks_fail(reader->context, KS_ERROR_FORMAT, "%s breaks off after %d whole frame%s: %s",
                   reader->path, reader->next, reader->next == 1 ? "" : "s", cause);
}

ks_status ks_video_reuse(ks_context *context, ks_shape shape, ks_image *frame)
{
    if (frame->owns_data && !frame->mask && ks_shape_equal(frame->shape, shape))
        return KS_OK;
    ks_image_destroy(frame);
    return ks_image_create(context, shape, frame);
}
