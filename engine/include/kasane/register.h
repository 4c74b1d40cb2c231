/* Registration: where the content of a reference image went in a moving image. The reference's
 * point p lies in the moving image at
 *
 *     c + scale R(angle) (p - c) + (dx, dy)
 *
 * with c = ((width - 1) / 2, (height - 1) / 2) of the reference, R = [[cos, -sin], [sin, cos]],
 * x to the right and y down. The images may differ in size, type, channels, gain and offset, and
 * may have missing pixels. Finding no match is not a failure: the call succeeds and `ok` is false.
 * Hot pixels, dust, a black surround and inverted contrast are seen through. An affine map or a
 * homography is given by `matrix` and `perspective`; its dx and dy are still those of the centre.
 * kasane/warp.h resamples the moving image onto the reference. */
#ifndef KASANE_REGISTER_H
#define KASANE_REGISTER_H

#include <kasane/graph.h>

#define KS_REGISTER_MAX_PIXELS (1 << 30)
#define KS_REGISTER_MAX_PATCHES 8192 /* in one graph, or in one row of patches */

typedef enum ks_model {
    KS_MODEL_SHIFT,
    KS_MODEL_RIGID,      /* and any rotation */
    KS_MODEL_SIMILARITY, /* and a scale from 0.5 to 2 */
    KS_MODEL_AFFINE,     /* and a stretch or a shear */
    KS_MODEL_HOMOGRAPHY, /* and a perspective */
    KS_MODEL_ELASTIC,    /* only for ks_stabilize(): a shift, and a displacement field */
} ks_model;

typedef struct ks_register_options {
    ks_model model;
    /* Searches only within max_shift of the expected shift, in x and in y; NaN: everywhere. The
     * shift model then reads only the parts of the images that can overlap. For a tile whose
     * corner should lie at (x, y) of the reference, expect (-x, -y). */
    double max_shift;
    double expected_dx, expected_dy;
    double min_confidence; /* what `ok` asks for */
    int search_size;     /* larger images are binned for the search; KS_AUTO grows with the image */
    double max_residual; /* the most that the model may miss the motion by, in pixels */
} ks_register_options;

KS_API const ks_option_table ks_register_option_table;
KS_API ks_register_options ks_register_defaults(void);

/* Every number is finite. Without `ok` the motion is only the best guess. */
typedef struct ks_registration {
    double dx, dy;
    double angle; /* degrees, in (-180, 180] */
    double scale;
    double matrix[6]; /* the same map: x' = m[0] x + m[1] y + m[2], y' = m[3] x + m[4] y + m[5] */
    /* 0 to 1: the weakest of several tests. The match must stand above chance, beat every other
     * candidate, rest on several features, and fit its model. Unrelated images stay below 0.5. */
    double confidence;
    double uncertainty; /* the standard error of a mapped point in pixels, misfit included */
    double correlation; /* of the images' fine detail on their overlap, 0 to 1 */
    bool ok;
    double residual; /* the RMS misfit of the model over the overlap, in pixels */
    /* Zero but for a homography, which divides x' and y' by 1 + p[0] x + p[1] y. */
    double perspective[2];
    double dz; /* of volumes, in slices */
} ks_registration;

KS_API ks_status ks_register(ks_context *context, const ks_image *reference, const ks_image *moving,
                             const ks_register_options *options, ks_registration *result);

/* The ports of the operation "register". Its other tables of options are ks_warp_option_table and
 * ks_georeferencing_option_table, and its figures begin with a ks_registration: that of the last
 * time, `ok` if all were. */
enum {
    KS_REGISTER_REFERENCE,
    KS_REGISTER_MOVING,
    KS_REGISTER_REFERENCE_MASK,
    KS_REGISTER_MOVING_MASK
};

/* Many pairs in one call. Two images of one size are cut into as many whole patches as fit, and
 * each patch is registered with its counterpart alone. `results` gets one entry for each, row by
 * row. A stack of N patches in memory is an image one patch wide and N patches high. */
KS_API ks_status ks_register_patches(ks_context *context, const ks_image *reference,
                                     const ks_image *moving, int patch_width, int patch_height,
                                     const ks_register_options *options, ks_registration results[]);

/* One reference against many frames. Its spectrum and the plan are made for the first frame, and
 * again only when a frame has another shape, or gains or loses a mask. The reference's pixels are
 * borrowed and must not change. Destroy the tracker before its context. */
typedef struct ks_tracker ks_tracker;

KS_API ks_status ks_tracker_create(ks_context *context, const ks_image *reference,
                                   const ks_register_options *options, ks_tracker **tracker);
KS_API ks_status ks_tracker_register(ks_tracker *tracker, const ks_image *moving,
                                     ks_registration *result);
KS_API void ks_tracker_destroy(ks_tracker *tracker); /* accepts NULL */

/* In a graph, the result is a float32 image with a row of KS_REGISTRATION_VALUES for each pair.
 * It can go straight to ks_graph_warp(). With ks_graph_hold() on the reference, everything that
 * depends on the reference alone is computed once.
 *
 * A graph cannot decide to retry, so mask what belongs to the camera, or verify the result. */
#define KS_REGISTRATION_VALUES 16

KS_API ks_resource ks_graph_register(ks_graph *graph, ks_resource reference, ks_resource moving,
                                     const ks_register_options *options);
KS_API ks_resource ks_graph_register_patches(ks_graph *graph, ks_resource reference,
                                             ks_resource moving, int patch_width, int patch_height,
                                             const ks_register_options *options);
KS_API ks_registration ks_registration_unpack(const float row[KS_REGISTRATION_VALUES]);

/* Makes of a graph's result what ks_register() gives. Where the motion is in doubt, this registers
 * again: without fill or the camera's own pattern, binned, or with another model. */
KS_API ks_status ks_registration_verify(ks_context *context, const ks_image *reference,
                                        const ks_image *moving, const ks_register_options *options,
                                        ks_registration *found);

#endif
