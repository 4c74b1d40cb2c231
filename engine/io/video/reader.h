/* A video being read: Y4M by ourselves, other files and cameras by ffmpeg. */
#ifndef KS_IO_VIDEO_READER_H
#define KS_IO_VIDEO_READER_H

#include "io/video/child.h"
#include "io/video/pipe.h"
#include "io/video/y4m.h"

#include <sys/stat.h>

typedef struct ks_video_reader {
    ks_context *context;
    const char *path;
    const struct ks_video_decoder *decoder; /* NULL: the file is no video */
    ks_inlet file;
    struct stat facts;
    ks_playback playback;
    int expected; /* frames; 0 if unknown */
    bool has_sound;
    int next;

    ks_y4m y4m;
    off_t first_frame;
    void *planes;
    bool verbatim; /* frames are given as they are stored, for a writer that copies them */

    ks_child ffmpeg;
    bool ended;
} ks_video_reader;

typedef struct ks_video_decoder {
    ks_status (*open)(ks_video_reader *reader);
    /* As ks_frame_source_next(), but `frame` is not cleared on failure. NULL skips a frame. */
    ks_status (*read)(ks_video_reader *reader, ks_image *frame, bool *ended);
    ks_status (*rewind)(ks_video_reader *reader);
} ks_video_decoder;

extern const ks_video_decoder ks_y4m_decoder, ks_ffmpeg_decoder;

/* Opens `path`, where "-" is standard input. If it holds no video, `other` is that file from its
 * start, and the caller's to close. Close the reader whether or not this succeeds. */
ks_status ks_video_open(ks_context *context, const char *path, ks_video_reader *reader,
                        FILE **other);
void ks_video_close(ks_video_reader *reader); /* accepts a zeroed one */

ks_status ks_video_read(ks_video_reader *reader, ks_image *frame);

/* `lost` says that a read was given up, perhaps within a frame. */
ks_status ks_video_seek(ks_video_reader *reader, int index, bool lost);

/* For decoders. */
ks_status ks_video_broken_off(const ks_video_reader *reader, const char *cause);
ks_status ks_video_reuse(ks_context *context, ks_shape shape, ks_image *frame);

#endif
