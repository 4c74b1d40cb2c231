/* Inside a source, and what a sink needs to know of the one that feeds it. */
#ifndef KS_IO_FRAME_SOURCE_H
#define KS_IO_FRAME_SOURCE_H

#include "io/identity.h"
#include "io/reader.h"
#include "io/relay.h"
#include "io/sequence.h"
#include "io/video/reader.h"

#include <kasane/frames.h>

struct ks_frame_source {
    ks_context *context; /* the relay's, if there is one */
    /* The back end: replaces `frame` with the one at `next`, or zeroes it at the end. */
    ks_status (*read)(ks_frame_source *source, ks_image *frame);
    int count;
    int next;            /* to read */
    int given;           /* the index of the frame that the caller gets next */
    int start;           /* where the caller last sought to: a sink's first frame is that one */
    char path[PATH_MAX]; /* of the caller's latest frame */
    ks_file_set read_from;

    ks_video_reader video;
    ks_reader reader;         /* of pages */
    const char *const *paths; /* of a list */
    ks_sequence sequence;
    int *numbers;

    ks_relay *relay; /* if frames are read ahead */
    int cancel;      /* wakes a worker that waits for a pipe */
    bool lent;       /* the caller has the relay's front frame */
};

/* The file of a frame. Leaves `path` alone where all frames have one file. */
void ks_frame_source_name(const ks_frame_source *source, int index, char path[PATH_MAX]);

/* ks_frame_source_seek(), for a look at another frame: a sink still starts where it would have. */
ks_status ks_frame_source_visit(ks_frame_source *source, int index);

/* Stops any reading ahead. The frames that were read and not given are lost. */
void ks_frame_source_stop(ks_frame_source *source);

/* NULL unless the source is a video. Accepts a NULL source. */
const ks_video_reader *ks_frame_source_video(const ks_frame_source *source);

/* If the source is Y4M and has not begun, its frames will hold their planes as they are stored. */
void ks_frame_source_skip_decoding(ks_frame_source *source);

/* The number in the name of the frame at `index`: its own in a sequence, else the index. Past the
 * end, numbers count on. Accepts a NULL source. */
int ks_frame_source_number(const ks_frame_source *source, int index);

/* Whether `path` leads to one of the source's files. Accepts a NULL source. */
bool ks_frame_source_reads(const ks_frame_source *source, const char *path);

#endif
