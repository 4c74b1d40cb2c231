/* Inside a sink, and what a stack needs of the one that it writes to. */
#ifndef KS_IO_FRAME_SINK_H
#define KS_IO_FRAME_SINK_H

#include "io/frame_source.h"
#include "io/video/writer.h"
#include "io/writer.h"

/* The parts of the tags that each frame takes from its own file. */
typedef struct ks_following {
    bool planes, grid, colours, units;
    bool keeps_nodata; /* that of the first, since the samples have been marked with it */
    bool keeps_note;
    int corner[2];
} ks_following;

struct ks_frame_sink {
    ks_context *context; /* the relay's, if there is one */
    const ks_frame_source *source;
    int written; /* pages */
    ks_status failure;
    ks_plan plan; /* of all that is written */
    ks_tags tags, own_tags;
    ks_following following;

    /* One of these three. */
    ks_video_writer video;
    ks_row_writer *writer; /* of pages, or of the sequence's current file */
    bool numbered;
    ks_sequence sequence;
    int file_pages; /* in each of its files */

    /* The times of a video's frames, in seconds; NaN for none. */
    int sent, start;       /* the frames so far, and the source's index of the first */
    double stated, latest; /* the caller's for the next frame, and that of the last */
    double times[KS_RELAY_FRAMES];

    ks_relay *relay; /* if frames are written behind */
    ks_image buffer; /* if they are not */
};

/* Opens the sink as far as that does not depend on what it will hold. */
ks_status ks_frame_sink_create(ks_context *context, const char *path, const ks_frame_source *source,
                               bool behind, ks_frame_sink **sink);

/* Fails early if its files cannot hold so many pages, or 0, or would replace the source's. */
ks_status ks_frame_sink_expect(ks_frame_sink *sink, int pages);

/* A view of the sink's own memory for the next frame. Writing that view saves a copy. */
ks_status ks_frame_sink_buffer(ks_frame_sink *sink, ks_shape shape, bool masked, ks_image *buffer);

/* Waits for the frames that are being written behind, and frees their memory. */
ks_status ks_frame_sink_release(ks_frame_sink *sink);

/* A page that comes in bands of rows, with any number of channels. Not for video. */
ks_status ks_frame_sink_write_rows(ks_frame_sink *sink, const ks_image *rows, int top, int height);

/* Whether the sink writes Y4M, coded as this source is. */
bool ks_frame_sink_can_copy(const ks_frame_sink *sink, const ks_frame_source *source);

/* frame_files.c, in the sink's own context. A page's last rows complete it. */
ks_status ks_frame_files_open(ks_frame_sink *sink, const char *path);
ks_status ks_frame_files_expect(ks_frame_sink *sink, int pages);
ks_status ks_frame_files_write(ks_frame_sink *sink, const ks_image *rows, int top, int height,
                               bool whole);
ks_status ks_frame_files_close(ks_frame_sink *sink, ks_status status);

#endif
