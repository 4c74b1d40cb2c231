/* A video being written: Y4M by ourselves, other files by ffmpeg. Unlike an image, it is kept as
 * far as it got. */
#ifndef KS_IO_VIDEO_WRITER_H
#define KS_IO_VIDEO_WRITER_H

#include "io/video/reader.h"

#include <limits.h>

typedef struct ks_video_format {
    const char *suffix;
    ks_format_info info;
    const char *container; /* ffmpeg's name; NULL for Y4M */
    const char *picture;   /* ffmpeg's options */
    enum {
        KS_PIXELS, /* grey or RGB, as they come */
        KS_HALF_CHROMA,
        KS_HALF_CHROMA_IF_EVEN, /* for a codec that halves no odd size */
    } pixels;
    const char *sound;        /* ffmpeg's encoder */
    const char *copied_sound; /* the codecs that it holds as they are, with a space around each */
    bool states_colour;
    bool has_slots; /* it has no times, only a place for a frame at each tick of its clock */
} ks_video_format;

typedef struct ks_video_writer {
    ks_context *context;
    const ks_video_format *format;
    const ks_video_reader *source; /* or NULL */
    ks_playback playback;
    bool retimed;   /* the rate is not the source's, whose times and sound would not fit */
    bool own_times; /* the caller has given the first frame's */
    bool repainted; /* the frames are pictures of something other than the source's colours */
    char path[PATH_MAX];
    int file;       /* -1 until the first frame */
    ks_shape shape; /* grey or RGB, of uint8 or uint16 */
    ks_image fitted;
    int written;

    ks_y4m y4m; /* how the planes are coded, if there are any */
    char *planes;

    ks_child ffmpeg;
    ks_frame_rate ticks; /* of the file's clock */
    int64_t tick;        /* of the latest frame */
    /* Seconds on the source's clock: of the first and the latest frame, and of the tick 0. */
    double first_time, time, origin;
    ks_output *draft; /* where there is an earlier file, which stays until the end */
    bool created;     /* there was none */
    bool failed;      /* writing has failed */
} ks_video_writer;

/* NULL if the path names no video. "-" is Y4M on standard output. */
const ks_video_format *ks_video_format_of(const char *path);

/* Touches no file yet. Finish the writer whether or not this succeeds. */
ks_status ks_video_create(ks_context *context, const char *path, const ks_video_reader *source,
                          ks_video_writer *writer);

/* The frame is shown at the writer's `time`. */
ks_status ks_video_write(ks_video_writer *writer, const ks_image *frame);

/* Completes the file whatever `status` is, and returns the first failure. Accepts a zeroed one. */
ks_status ks_video_finish(ks_video_writer *writer, ks_status status);

/* coding.c */
ks_video_colour ks_video_given_colour(const ks_video_writer *writer); /* zeroed if unknown */
ks_status ks_video_choose_coding(ks_video_writer *writer);            /* sets `y4m` and `planes` */

/* ffmpeg_write.c */
ks_status ks_ffmpeg_begin(ks_video_writer *writer);
ks_status ks_ffmpeg_write(ks_video_writer *writer, const ks_image *frame);
ks_status ks_ffmpeg_end(ks_video_writer *writer, ks_status status);

/* sound.c */

/* The time on the source's clock at which the file starts: that of the first frame, or earlier if
 * there is sound before the source's first. */
double ks_sound_start(const ks_video_writer *writer);

/* For a file that is written only once, as a pipe is: adds ffmpeg's inputs, and all of the
 * source's sound. Returns the file that ffmpeg needs as /dev/fd/4, or -1. */
int ks_sound_alongside(const ks_video_writer *writer, ks_command *command);

/* Writes the finished picture and the source's sound to a draft, or gives NULL if there is none. */
ks_status ks_sound_add(const ks_video_writer *writer, ks_output **draft);

#endif
