/* Streams of frames, read and written one at a time, so that memory does not grow with their
 * number.
 *
 * A stream is a multi-page TIFF, a single image, a list of files, or a numbered sequence: a path
 * whose file name has one %d or %0Nd, such as "frame_%04d.png". In such a name, %% stands for %.
 *
 *     ks_image frame = {0};
 *     while ((status = ks_frame_source_next(source, &frame)) == KS_OK && frame.data)
 *         ...
 */
#ifndef KASANE_FRAMES_H
#define KASANE_FRAMES_H

#include <kasane/io.h>

typedef struct ks_frame_source ks_frame_source;
typedef struct ks_frame_sink ks_frame_sink;

/* A sequence is every file that matches, in the order of the numbers; a gap is logged as a warning.
 * A file that bears the very name given is read as that file. */
KS_API ks_status ks_frame_source_open(ks_context *context, const char *path,
                                      ks_frame_source **source);

/* One frame from each file, or as above if there is one path. The paths must outlive the source. */
KS_API ks_status ks_frame_source_open_list(ks_context *context, const char *const *paths, int count,
                                           ks_frame_source **source);

/* The number of frames, or 0 for a stream whose length is not known until it ends. */
KS_API int ks_frame_source_count(const ks_frame_source *source);

/* Replaces `frame`, which is zeroed or an earlier frame, with the next one. At the end, and on
 * failure, it is left zeroed. Frames may differ in shape. */
KS_API ks_status ks_frame_source_next(ks_frame_source *source, ks_image *frame);

/* Makes the frame at `index`, counted from 0, the next. Fails where a stream cannot go back. */
KS_API ks_status ks_frame_source_seek(ks_frame_source *source, int index);

/* The file that the latest frame came from, for messages. */
KS_API const char *ks_frame_source_path(const ks_frame_source *source);

KS_API void ks_frame_source_close(ks_frame_source *source); /* accepts NULL */

/* `source` is where the frames come from, or NULL. None of its files will be replaced, and a
 * sequence takes over its numbers; otherwise numbers start at 0. It must outlive the sink. */
KS_API ks_status ks_frame_sink_open(ks_context *context, const char *path,
                                    const ks_frame_source *source, ks_frame_sink **sink);

/* As ks_image_write(). A format without pages refuses a second frame. */
KS_API ks_status ks_frame_sink_write(ks_frame_sink *sink, const ks_image *frame);

/* A single file is put in place only if `status` is KS_OK and every frame was written. A sequence
 * is kept as far as it got. Frees `sink`, which may be NULL, and returns the first failure. */
KS_API ks_status ks_frame_sink_close(ks_frame_sink *sink, ks_status status);

#endif
