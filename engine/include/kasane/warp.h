/* Resampling through a 2x3 matrix m, in the source's own type and channels:
 *
 *     result(x, y) = source(m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5])
 *
 * with positions counted from the centre of the first pixel. The matrix of a registration puts the
 * moving image onto the reference. A pixel of the result is missing where that position lies more
 * than half a pixel outside the source, or where a source pixel that contributes to it is masked
 * or not finite. Nothing is smoothed first, so shrinking by much more than half aliases.
 *
 * A 3x3 matrix, a homography, divides both coordinates by w = m[6] x + m[7] y + m[8]. Pixels behind
 * the horizon, where w is not positive, are missing. */
#ifndef KASANE_WARP_H
#define KASANE_WARP_H

#include <kasane/register.h>

typedef enum ks_interpolation {
    KS_INTERPOLATION_CUBIC, /* Catmull-Rom */
    KS_INTERPOLATION_LINEAR,
    KS_INTERPOLATION_NEAREST, /* exact, but for float64 on OpenGL; the others work in float32 */
} ks_interpolation;

typedef struct ks_warp_options {
    ks_interpolation interpolation;
    double fill; /* of missing pixels. The default, NaN, is stored as 0 in an integer type. */
} ks_warp_options;

KS_API const ks_option_table ks_warp_option_table;
KS_API ks_warp_options ks_warp_defaults(void);

/* Of the operation "warp", beside those. */
typedef struct ks_size_options {
    int width, height; /* KS_AUTO: that of the input "like", or else of the source */
    int slices;        /* likewise, where a motion has a dz */
} ks_size_options;

KS_API const ks_option_table ks_size_option_table;

/* The inputs of that operation. With motions, each frame is moved by its own times the matrix. */
enum {
    KS_WARP_SOURCE,
    KS_WARP_MATRIX,
    KS_WARP_LIKE,
    KS_WARP_MOTIONS
};

/* A table of motions is a float64 image of one channel, with one of these as each row: one for each
 * frame, or one for all. The frames are the source's times, or else its planes, or else its pages.
 */
typedef struct ks_motion {
    double matrix[9];
    double dz, z_scale; /* slice z comes from z_scale z + dz; dz is NaN if it is not of volumes */
    double centred;     /* unless 0, the matrix is affine and counts from the reference's centre */
} ks_motion;

#define KS_MOTION_VALUES 12

/* From what `kasane register --json` printed, or from a track of `kasane stabilize`. A report that
 * is not `ok` is refused. Release the table with ks_image_destroy(). */
KS_API ks_status ks_read_motions(ks_context *context, const char *path, ks_image *motions);

/* `matrix` is a float32 image of one channel whose first row starts with m: the result of
 * ks_graph_register(), or an input of 6x1. The result has a validity mask, which an output image
 * with a mask receives. */
KS_API ks_resource ks_graph_warp(ks_graph *graph, ks_resource source, ks_resource matrix, int width,
                                 int height, const ks_warp_options *options);

/* The same through a homography: an input of 9x1, or the result of ks_graph_register() with its
 * perspective. An input of 6x1 is affine. */
KS_API ks_resource ks_graph_warp_perspective(ks_graph *graph, ks_resource source,
                                             ks_resource matrix, int width, int height,
                                             const ks_warp_options *options);

/* The same through a map of two float32 channels, as OpenCV's remap takes: result(x, y) is the
 * source at map(x, y). The result has the map's size. */
KS_API ks_resource ks_graph_remap(ks_graph *graph, ks_resource source, ks_resource map,
                                  const ks_warp_options *options);

/* Fills such a map from the tables that OpenCV makes: x and y in one table, with `second` NULL; one
 * table each; or whole pixels in the first, and their fractions in the second. */
KS_API ks_status ks_map_from_tables(ks_context *context, const ks_image *first,
                                    const ks_image *second, const ks_image *map);

/* `result` has any size, and the source's type and channels. Its mask is written if it has one. */
KS_API ks_status ks_warp(ks_context *context, const ks_image *source, const double matrix[6],
                         const ks_image *result, const ks_warp_options *options);

/* The same through a 3x3 matrix. One whose w is negative all over the result is negated first. */
KS_API ks_status ks_warp_perspective(ks_context *context, const ks_image *source,
                                     const double matrix[9], const ks_image *result,
                                     const ks_warp_options *options);

/* The 3x3 matrix of a registration. */
KS_API void ks_registration_matrix(const ks_registration *motion, double matrix[9]);

#endif
