/* A video being read: Y4M by ourselves, other files and cameras by ffmpeg. */
#ifndef KS_IO_VIDEO_READER_H
#define KS_IO_VIDEO_READER_H

#include "io/video/child.h"
#include "io/video/pipe.h"
#include "io/video/timeline.h"
#include "io/video/y4m.h"

#include <math.h>
#include <sys/stat.h>

#define KS_USUAL_RATE ((ks_frame_rate){25, 1})

enum {
    KS_MAX_TRACKS = 32
};

typedef struct ks_sound_track {
    int stream;     /* its index in the file */
    char codec[24]; /* ffmpeg's name; empty if it does not know how the track is coded */
} ks_sound_track;

/* What ffprobe, or a camera's driver, has said. */
typedef struct ks_video_probe {
    char input[160]; /* ffmpeg's options for reading it */
    enum {
        KS_AS_PIXELS, /* grey, RGB, or anything with alpha */
        KS_AS_PLANES,
        KS_AS_WHOLE_PLANES /* with chroma at full size */
    } transport;
    bool deep;           /* it has more than 8 bits */
    bool untimed;        /* a bare stream has only a rate */
    bool uneven;         /* the rate is only the mean */
    bool erratic;        /* and it is far from the nominal one */
    bool jumps;          /* its clock may jump, and ffmpeg starts it at the streams that are used */
    bool edited;         /* it may hide the beginning of its tracks, as a trimmed MP4 does */
    int leading;         /* frames before the first key frame, where they have been counted */
    bool h264;           /* whose decoder skips those by itself */
    ks_frame_rate ticks; /* of its clock */
    int track_count;     /* may be more than are listed */
    ks_sound_track tracks[KS_MAX_TRACKS];
} ks_video_probe;

typedef struct ks_video_reader {
    ks_context *context;
    const char *path;
    const struct ks_video_decoder *decoder; /* NULL: the file is no video */
    ks_pipe_input file;
    struct stat facts;
    ks_playback playback;
    ks_video_colour colour;
    int expected; /* frames; 0 if unknown */
    int next;

    ks_y4m y4m;
    off_t first_frame;
    void *planes;
    bool verbatim; /* frames are given as they are stored, for a writer that copies them */

    ks_video_probe probe;
    ks_timeline *timeline; /* NULL for Y4M */
    ks_child ffmpeg;
    int times; /* a second pipe from it, while it runs */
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

/* Seconds from the start of the file, for a frame that has been read; NaN if that is not known. */
double ks_video_time(const ks_video_reader *reader, int index);

/* Seconds between frames. */
static inline double ks_period(ks_frame_rate rate)
{
    return rate.frames ? (double)rate.seconds / rate.frames : NAN;
}

ks_frame_rate ks_lowest_terms(ks_frame_rate ratio);

/* For decoders. */
ks_status ks_video_broken_off(const ks_video_reader *reader, const char *cause);
ks_status ks_video_reuse(ks_context *context, ks_shape shape, ks_image *frame);

/* probe.c */
ks_status ks_video_probe_file(ks_video_reader *reader);

/* Adds an output that takes nothing, but makes ffmpeg count time from the same start whether it
 * reads the picture or the sound of that input. */
void ks_video_share_clock(const ks_video_reader *reader, int input, ks_command *command);

/* probe_packets.c */

/* Sets the rate and the number of frames, for a file whose header cannot be trusted with them. */
ks_status ks_video_measure_rate(ks_video_reader *reader, ks_frame_rate nominal, bool interlaced,
                                double duration);
bool ks_video_starts_between_key_frames(const ks_video_reader *reader);

/* camera.c: the options that keep it as it is set, and what its driver says of its colours. */
ks_status ks_camera_describe(ks_video_reader *reader);

#endif
