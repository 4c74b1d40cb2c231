/* A video being written: Y4M by ourselves, other files by ffmpeg. Unlike an image, it is kept as
 * far as it got. */
#ifndef KS_IO_VIDEO_WRITER_H
#define KS_IO_VIDEO_WRITER_H

#include "io/video/reader.h"

#include <limits.h>

typedef struct ks_video_format {
    const char *suffix;
    ks_format_info info;
    const char *encoding; /* ffmpeg's options; NULL for Y4M */
    enum {
        KS_CODECS_CHOICE,
        KS_HALF_CHROMA,         /* with the colour matrix stated */
        KS_HALF_CHROMA_IF_EVEN, /* the same, for a codec that halves no odd size */
    } pixels;
} ks_video_format;

typedef struct ks_video_writer {
    ks_context *context;
    const ks_video_format *format;
    const ks_video_reader *source; /* or NULL */
    ks_playback playback;
    bool retimed; /* the rate is not the source's, whose sound would not fit */
    char path[PATH_MAX];
    int file;       /* -1 until the first frame */
    ks_shape shape; /* grey or RGB, of uint8 or uint16 */
    ks_image fitted;
    int written;

    ks_y4m y4m;
    char *planes;

    ks_child ffmpeg;
    ks_output *draft; /* where there is an earlier file, which stays until the end */
    bool created;     /* there was none */
    bool spoiled;     /* writing has failed */
} ks_video_writer;

/* NULL if the path names no video. "-" is Y4M on standard output. */
const ks_video_format *ks_video_format_of(const char *path);

/* Touches no file yet. Finish the writer whether or not this succeeds. */
ks_status ks_video_create(ks_context *context, const char *path, const ks_video_reader *source,
                          ks_video_writer *writer);
ks_status ks_video_write(ks_video_writer *writer, const ks_image *frame);

/* Completes the file whatever `status` is, and returns the first failure. Accepts a zeroed one. */
ks_status ks_video_finish(ks_video_writer *writer, ks_status status);

/* ffmpeg_write.c */
ks_status ks_ffmpeg_begin(ks_video_writer *writer);
ks_status ks_ffmpeg_write(ks_video_writer *writer, const ks_image *frame);
ks_status ks_ffmpeg_end(ks_video_writer *writer, ks_status status);

#endif
