/* Streams of frames, read and written one at a time, so that memory does not grow with their
 * number.
 *
 * A stream is a video, a multi-page TIFF, a single image, a list of files, or a numbered sequence:
 * a path whose file name has one %d or %0Nd, such as "frame_%04d.png". In such a name, %% stands
 * for %. A video is Y4M, where "-" is standard input or output, or else a file or a camera that
 * the ffmpeg program reads or writes. Its frames are grey or RGB, of uint8 or uint16.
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

/* This many frames in this many seconds: 30000 in 1001. Zeros mean unknown. */
typedef struct ks_frame_rate {
    int frames, seconds;
} ks_frame_rate;

/* A sequence is every file that matches, in the order of the numbers; a gap is logged as a warning.
 * A file that bears the very name given is read as that file. */
KS_API ks_status ks_frame_source_open(ks_context *context, const char *path,
                                      ks_frame_source **source);

/* One frame from each file, or as above if there is one path. The paths must outlive the source. */
KS_API ks_status ks_frame_source_open_list(ks_context *context, const char *const *paths, int count,
                                           ks_frame_source **source);

/* The same, but a thread decodes the next frames while the caller works. Each frame is then only
 * lent, until the next call on the source. While it waits for a frame, the source calls the
 * progress callback now and then, which may cancel. */
KS_API ks_status ks_frame_source_open_ahead(ks_context *context, const char *const *paths,
                                            int count, ks_frame_source **source);

/* Starts that thread now, rather than when the first frame is asked for. */
KS_API ks_status ks_frame_source_prefetch(ks_frame_source *source);

/* The number of frames, or 0 for a video, whose length is not known until it ends. */
KS_API int ks_frame_source_count(const ks_frame_source *source);

/* That number, or what a video file leads one to expect; 0 for a pipe or a camera. */
KS_API int ks_frame_source_expected(const ks_frame_source *source);

/* Only a video has one. Where its frames come unevenly, this is their mean. */
KS_API ks_frame_rate ks_frame_source_rate(const ks_frame_source *source);

/* When the latest frame is shown, in seconds from the start of the video; NaN for images. */
KS_API double ks_frame_source_time(const ks_frame_source *source);

/* Whether the path was that of one ordinary image. */
KS_API bool ks_frame_source_is_still(const ks_frame_source *source);

/* Whether ImageJ's or OME's description has the pages run along more than one axis. */
KS_API bool ks_frame_source_is_hyperstack(const ks_frame_source *source);

/* Replaces `frame`, which is zeroed or an earlier frame, with the next one. At the end, and on
 * failure, it is left zeroed. Frames may differ in shape. */
KS_API ks_status ks_frame_source_next(ks_frame_source *source, ks_image *frame);

/* Makes the frame at `index`, counted from 0, the next. Fails on a pipe or a camera. In a
 * compressed video, going back decodes again from the start. */
KS_API ks_status ks_frame_source_seek(ks_frame_source *source, int index);

/* The file that the latest frame came from, for messages. */
KS_API const char *ks_frame_source_path(const ks_frame_source *source);

/* Fails if writing frames to `path` could replace one of the source's files. */
KS_API ks_status ks_frame_source_spare(ks_context *context, const ks_frame_source *source,
                                       const char *path);

KS_API void ks_frame_source_close(ks_frame_source *source); /* accepts NULL */

/* ks_output_format(), which also knows the suffixes of video. */
KS_API ks_status ks_frame_sink_format(ks_context *context, const char *path, ks_format_info *info);
KS_API bool ks_path_names_video(const char *path);

/* `source` is where the frames come from, or NULL. None of its files will be replaced. A sequence
 * takes over its numbers, which otherwise start at 0. A video takes over its colour coding, its
 * sound, and the times of its frames one by one, from the first or from where it last sought to;
 * otherwise it has 25 frames a second. The source must outlive the sink. */
KS_API ks_status ks_frame_sink_open(ks_context *context, const char *path,
                                    const ks_frame_source *source, ks_frame_sink **sink);

/* The same, but a thread encodes copies of the frames while the caller goes on. A failure is then
 * reported by a later call. */
KS_API ks_status ks_frame_sink_open_behind(ks_context *context, const char *path,
                                           const ks_frame_source *source, ks_frame_sink **sink);

/* Before the first frame. It changes how fast a video plays, not which frames it has. At a rate
 * other than the source's, the frames are evenly spaced and have no sound. */
KS_API void ks_frame_sink_set_rate(ks_frame_sink *sink, ks_frame_rate rate);

/* The time of the next frame, on the clock of ks_frame_source_time(). It must be later than the
 * last. Y4M and images have no times, and ignore it. */
KS_API ks_status ks_frame_sink_set_time(ks_frame_sink *sink, double seconds);

/* Before the first frame. Every frame is written as by ks_image_write_from(). With `each_frame`,
 * and a source that has a file for each frame, that file stands for any that the origin names. */
KS_API ks_status ks_frame_sink_set_origin(ks_frame_sink *sink, const ks_origin *origin,
                                          bool each_frame);

/* As ks_image_write(). A format without pages refuses a second frame. */
KS_API ks_status ks_frame_sink_write(ks_frame_sink *sink, const ks_image *frame);

/* An image file is put in place only if `status` is KS_OK and every frame was written. A video or a
 * sequence is kept as far as it got, but a broken video goes beside an earlier file, not over it.
 * Frees `sink`, which may be NULL, and returns the first failure. */
KS_API ks_status ks_frame_sink_close(ks_frame_sink *sink, ks_status status);

#endif
