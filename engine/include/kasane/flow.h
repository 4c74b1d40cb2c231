/* Displacement fields: the reference's point p lies in the moving image at p + field[p], with x to
 * the right and y down. A field has two float32 channels, dx and dy, and is NaN where the motion is
 * unknown. The images may differ in size, type, channels, gain and shading, and may have missing
 * pixels. */
#ifndef KASANE_FLOW_H
#define KASANE_FLOW_H

#include <kasane/graph.h>

/* What each frame of the moving stream is compared with. The last two take the reference's place,
 * so give the operation the same stack twice. The first frame is compared with itself. */
typedef enum ks_flow_against {
    KS_AGAINST_REFERENCE,
    KS_AGAINST_PREVIOUS,
    KS_AGAINST_FIRST,
} ks_flow_against;

typedef struct ks_flow_options {
    int window;       /* a vector resolves what a square of this side would */
    int step;         /* the field holds every such pixel of the reference, from (0, 0) */
    double max_shift; /* in x and in y; NaN: as far as the images' size allows, up to 256 */
    double min_confidence;
    bool finite_strain; /* Green-Lagrange's, and not the small strain */
    ks_flow_against against;
    ks_answer map_units; /* east and north; unsaid, for georeferenced images into a TIFF */
} ks_flow_options;

KS_API const ks_option_table ks_flow_option_table;
KS_API ks_flow_options ks_flow_defaults(void);

/* The ports of the operation "flow". Its second table of options is ks_warp_option_table. */
enum {
    KS_FLOW_REFERENCE,
    KS_FLOW_MOVING,
    KS_FLOW_REFERENCE_MASK,
    KS_FLOW_MOVING_MASK,
    KS_FLOW_SOURCE
};

enum {
    KS_FLOW_FIELD,
    KS_FLOW_CONFIDENCE,  /* as a registration's; 0 where the motion is unknown */
    KS_FLOW_UNCERTAINTY, /* the standard error of a vector, in pixels */
    KS_FLOW_STRAIN,      /* four channels: exx, eyy, exy, and the vorticity dv/dx - du/dy */
    KS_FLOW_ALIGNED,     /* the moving image on the reference's grid */
    KS_FLOW_RESULTS
};

/* Its figures, over all frames. */
typedef struct ks_flow_summary {
    double measured;   /* the share of the vectors that are known */
    double mean_shift; /* of those, in the field's unit */
    char unit[8];      /* of the map, or empty for pixels */
} ks_flow_summary;

/* Each of `results` but the field may be NULL. All but the aligned image have the reference's size,
 * divided by the step and rounded up. Finding no motion is not a failure. */
KS_API ks_status ks_flow(ks_context *context, const ks_image *reference, const ks_image *moving,
                         const ks_image *const results[KS_FLOW_RESULTS],
                         const ks_flow_options *options);

/* The field. With ks_graph_hold() on the reference, its pyramid is computed once. */
KS_API ks_resource ks_graph_flow(ks_graph *graph, ks_resource reference, ks_resource moving,
                                 const ks_flow_options *options);

#endif
