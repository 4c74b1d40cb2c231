/* Drift correction: the motion of every frame from the first, and the frames with it undone.
 *
 * Clean frames are registered to a key frame rather than to each other, so errors do not add up.
 * Noisy ones are matched against a template that is refined from them all, and that tells the scene
 * from a glow or a pattern that stays with the camera. */
#ifndef KASANE_STABILIZE_H
#define KASANE_STABILIZE_H

#include <kasane/operation.h>
#include <kasane/register.h>
#include <kasane/warp.h>

typedef enum ks_canvas {
    KS_CANVAS_FIRST,  /* what the first frame shows */
    KS_CANVAS_ALL,    /* what any frame shows */
    KS_CANVAS_COMMON, /* what every frame shows */
    /* When smoothing, a crop that every frame fills. Else the first frame's view, or a smooth one
     * of that size if the frames leave it. */
    KS_CANVAS_AUTO,
} ks_canvas;

typedef struct ks_stabilize_options {
    ks_model model;
    double max_shift; /* from one frame to the next, in x and in y; NaN: any */
    ks_canvas canvas; /* of ks_stabilize() */
    /* NULL or "template"; "first", which never makes a template; or what to move the frames onto:
     * the number of one, from 0, or the path of an image. */
    const char *reference;
    double smooth; /* of ks_stabilize(): motion that is slower than this many seconds is kept */
    int window;    /* of the elastic model, as in <kasane/flow.h>; 0 chooses it by the noise */
} ks_stabilize_options;

#define KS_SERIES_RATE 25 /* frames a second, of a series that is no video */

KS_API const ks_option_table ks_stabilize_option_table;
KS_API ks_stabilize_options ks_stabilize_defaults(void);

/* Measures frames as they come, in bounded memory. Its template improves over the first 48 noisy
 * frames. Destroy it before its context. */
typedef struct ks_stabilizer ks_stabilizer;

KS_API ks_status ks_stabilizer_create(ks_context *context, const ks_stabilize_options *options,
                                      ks_stabilizer **stabilizer);
KS_API void ks_stabilizer_destroy(ks_stabilizer *stabilizer); /* accepts NULL */

/* Before the first frame: a copy of this image takes that frame's place as the reference. */
KS_API ks_status ks_stabilizer_set_reference(ks_stabilizer *stabilizer, const ks_image *reference);

/* `motion` is as if the first frame were the reference: ks_warp() with its matrix steadies `frame`.
 * A frame without a match is not `ok`, and keeps the motion of the last that had one. One whose
 * match is too uncertain, or that the model misses, is not `ok` either, but gets its own.
 * After a cut to another scene, the track goes on from there. */
KS_API ks_status ks_stabilizer_add(ks_stabilizer *stabilizer, const ks_image *frame,
                                   ks_registration *motion);

/* A canvas: the centres of its outermost pixels (x, y), in the first frame's coordinates. */
typedef struct ks_canvas_box {
    double least[2], most[2];
} ks_canvas_box;

/* Takes the frame at `index` into account. Frame 0 starts the box. */
KS_API ks_status ks_canvas_fit(ks_context *context, ks_canvas kind, int index, ks_shape frame,
                               const ks_registration *motion, ks_canvas_box *canvas);

/* Whether a track is to be trusted: the first frame aside, more than a quarter found a match. */
static inline bool ks_track_holds(int frames, int matched)
{
    return frames <= 1 || 4 * (matched - 1) > frames - 1;
}

/* ks_output_open(), which refuses to replace any file of the source. */
KS_API ks_status ks_track_open(ks_context *context, const char *path, const ks_frame_source *source,
                               ks_output **track);

typedef struct ks_drift_summary {
    int frames, matched;
    int width, height;    /* of the frames written */
    double largest_shift; /* of the first frame's centre */
} ks_drift_summary;

/* The figures of the operation "stabilize", whose second table of options is ks_warp_option_table.
 * Its frames are the times of a stack, or else its slices, or else its pages. */
typedef struct ks_drift {
    ks_drift_summary summary;
    ks_registration motion; /* of the latest frame, as it was measured */
    bool is_new;            /* that was measured in the latest survey */
    bool has_depth;         /* the frames are volumes, and their motions have shifts in z */
} ks_drift;

/* After a survey of that operation: adds the frame's row to a track, if it is a new one. */
KS_API void ks_track_add(FILE *track, const ks_task *task);

/* Steadies every frame of a source that is at its start. `track` receives CSV with the columns
 * frame, file, dx, dy, angle, scale, confidence and ok; and for an affine map or a homography,
 * its matrix as m00 to m21. It or `sink` may be NULL. */
KS_API ks_status ks_stabilize(ks_context *context, ks_frame_source *source, ks_frame_sink *sink,
                              FILE *track, const ks_stabilize_options *options,
                              const ks_warp_options *resampling, ks_drift_summary *summary);

#endif
