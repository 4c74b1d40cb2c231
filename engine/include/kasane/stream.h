/* One graph over every frame of a stream:
 *
 *     static ks_status denoise(void *user, ks_graph *graph, const ks_image frames[],
 *                              const ks_resource inputs[], ks_resource results[])
 *     {
 *         results[0] = ks_graph_denoise(graph, inputs[0], KS_U8, NULL);
 *         return KS_OK;
 *     }
 *
 *     ks_stream_job job = {"denoising", {source}, {sink}, .recipe = denoise};
 *     status = ks_frame_sink_close(sink, ks_stream_run(context, &job, &frames));
 *
 * With ks_frame_source_open_ahead() and ks_frame_sink_open_behind(), decoding, computing and
 * encoding overlap. On OpenGL, so do uploads and readbacks. */
#ifndef KASANE_STREAM_H
#define KASANE_STREAM_H

#include <kasane/frames.h>
#include <kasane/graph.h>

#define KS_STREAM_INPUTS 2
#define KS_STREAM_RESULTS 6

/* The callbacks run on the calling thread. Each may be NULL. */
typedef struct ks_stream_job {
    const char *task;                           /* progress adds the frame and the rate to it */
    ks_frame_source *sources[KS_STREAM_INPUTS]; /* one, or two of the same length */
    ks_frame_sink *sinks[KS_STREAM_RESULTS];    /* for each result; NULL: it is only reviewed */
    bool side_by_side;                          /* the halves of one source are two inputs */
    bool masked; /* results go to their sinks with the masks that they have */

    /* Before each run. It may give the frames masks, and ask for the recipe to be called again. */
    ks_status (*visit)(void *user, int index, ks_image frames[], bool *rebuild);
    /* Adds the passes. It is called for the first frames, and again when their shape changes,
     * or whether they have a mask. With no recipe, the first input is the first result. */
    ks_status (*recipe)(void *user, ks_graph *graph, const ks_image frames[],
                        const ks_resource inputs[], ks_resource results[]);
    /* Before a frame's results are written. With no other callback, Y4M that goes to Y4M is copied
     * undecoded, and only the shape of the result has a meaning. */
    void (*review)(void *user, int index, const ks_image results[]);
    void *user;
} ks_stream_job;

/* Views of the left and the right half. Fails on an odd width. */
KS_API ks_status ks_split_side_by_side(ks_context *context, const ks_image *whole,
                                       ks_image halves[2]);

/* For a loop over frames of your own: counts one more, and reports the rate and the share done. */
typedef struct ks_frame_meter {
    const char *task;
    int expected, count; /* frames; `expected` is ks_frame_source_expected() */
    double started;
} ks_frame_meter;

KS_API ks_status ks_count_frame(ks_context *context, ks_frame_meter *meter);

/* `frames` receives the number done. If a source fails or the job is cancelled, the sinks still get
 * every frame that came before. Closing sources and sinks is left to the caller. */
KS_API ks_status ks_stream_run(ks_context *context, const ks_stream_job *job, int *frames);

#endif
