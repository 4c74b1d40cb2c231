/* What the commands that take streams share: opening them, Ctrl-C, and the report. */
#ifndef CLI_STREAMS_STREAMS_H
#define CLI_STREAMS_STREAMS_H

#include "cli/command.h"

#include <kasane/stream.h>

/* The end of such a command's details. */
#define STREAM_HELP                                                                             \
    "Inputs and outputs may be streams: a video file, a camera, a multi-page TIFF, a sequence " \
    "such as frame_%04d.png, or - for Y4M on standard input or output."

/* The last of such a command's tables. */
extern const ks_option_table stream_option_table;

/* Opens each operand. Unless one of them, or an output, is a stream, `moving` is false and
 * read_image() gives the images. */
ks_status open_streams(invocation *call, bool *moving);

/* Runs the job from those operands, with each result going to its path, if it has one. */
ks_status run_stream(invocation *call, ks_stream_job *job,
                     const char *const paths[KS_STREAM_RESULTS]);

bool reads_video(const invocation *call);

/* Between these, Ctrl-C cancels the work at the next report of progress. */
void begin_streaming(invocation *call);
ks_status end_streaming(invocation *call, int frames, ks_status status);

/* For an operation that drives the stream itself: all the operands as one source; a sink, after
 * which Ctrl-C cancels the work; and the end of that sink. */
ks_status open_stream_list(invocation *call, ks_frame_source **source);
ks_status open_sink(invocation *call, const char *path, ks_frame_sink **sink);
ks_status close_sinks(invocation *call, ks_frame_sink *const sinks[], int count, int frames,
                      ks_status status);

#endif
