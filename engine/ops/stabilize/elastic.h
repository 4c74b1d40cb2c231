/* What a shift leaves of a frame's motion: its displacement field from a template, which is the
 * running mean of the frames as those fields straighten them. Both are binned by two. */
#ifndef KS_OPS_STABILIZE_ELASTIC_H
#define KS_OPS_STABILIZE_ELASTIC_H

#include "ops/stabilize/series.h"

enum {
    KS_MESH_SIDE = 64,
    KS_ELASTIC_OPENING = 48, /* frames that the first template is made of */
    KS_MOST_BEND = 32,       /* pixels from the frame's shift */
};

/* The whole motion, at every `step`th pixel of the reference. Its rows are packed. */
typedef struct ks_mesh {
    int columns, rows, step;
    float vectors[KS_MESH_SIDE * KS_MESH_SIDE][2];
} ks_mesh;

static inline ks_image ks_mesh_image(ks_mesh *mesh)
{
    return ks_image_wrap(mesh->vectors, (ks_shape){mesh->columns, mesh->rows, 2, KS_F32});
}

/* It starts zeroed but for the first three, and must be released. */
typedef struct ks_elastic {
    ks_series *series;
    int window;    /* in the frames' pixels; 0 chooses by the noise */
    bool is_fixed; /* the template is the user's image */
    int chosen_window, frames;
    ks_image template, counts, straightened, uncertainty;
    ks_mesh field;
    ks_shape view;
    float matrix[6];

    ks_graph *graph;
    ks_resource frame;
    int graph_window;
    bool graph_is_trial;
} ks_elastic;

/* For a series that can be read again, and has been measured ahead. The template takes the shape of
 * `image` if that is not NULL, or of the frame `first` if that is not negative, or else the mean.
 */
ks_status ks_elastic_open(ks_elastic *self, ks_shape view, ks_stack *image, int first);

/* `is_known` says whether any of the field could be measured. Where it is not, the mesh fades to
 * the frame's shift. */
ks_status ks_elastic_measure(ks_elastic *self, ks_shape view, int frame, ks_mesh *mesh,
                             bool *is_known);
void ks_elastic_release(ks_elastic *self);

#endif
