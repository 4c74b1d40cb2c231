/* Values that vary smoothly over a window of pixels: exact at nodes, and bilinear between them. The
 * camera models and PROJ cost a microsecond a point, so only nodes go through them. */
#ifndef KS_GEO_MESH_H
#define KS_GEO_MESH_H

#include "geo/plane.h"

#include <kasane/extend.h>
#include <kasane/image.h>

typedef struct ks_mesh {
    int columns, rows, channels;
    int spacing; /* node (i, j) lies on pixel spacing * (i, j) */
    double *values;
    double *row; /* the nodes of the row that ks_mesh_select_row() chose */
} ks_mesh;

/* Covers width x height pixels. Its values start undefined; ks_free() releases `values`. */
ks_status ks_mesh_create(ks_context *context, int width, int height, int spacing, int channels,
                         ks_mesh *mesh);

static inline double *ks_mesh_node(const ks_mesh *mesh, int i, int j)
{
    return mesh->values + ((size_t)j * mesh->columns + i) * mesh->channels;
}

/* Beyond the mesh, its edge repeats. */
void ks_mesh_select_row(const ks_mesh *mesh, double y);

/* On the selected row. A constant `channels`, which is the mesh's, lets the loop unroll. */
static inline void ks_mesh_sample(const ks_mesh *mesh, int channels, double x, double values[])
{
    const double last = mesh->columns - 1;
    const double at = x * (1.0 / mesh->spacing);
    const double within = at > 0 ? (at < last ? at : last) : 0;
    const int node = ks_min((int)within, mesh->columns - 2);
    const double *before = mesh->row + node * channels;
    for (int c = 0; c < channels; c++)
        values[c] = before[c] + (within - node) * (before[channels + c] - before[c]);
}

/* From a mesh of positions, a map for ks_source_resample(). */
void ks_mesh_fill_map(const ks_mesh *mesh, ks_point origin, const ks_image *map);

/* A curve is three values as parabolas of one parameter: a ray through the heights, say. It takes
 * this many channels of a node. */
enum {
    KS_CURVE_CHANNELS = 10
};

/* Through three points, each a parameter and then its three values. */
void ks_curve_fit(const double points[3][4], double curve[KS_CURVE_CHANNELS]);

static inline double ks_curve_at(const double curve[KS_CURVE_CHANNELS], int value, double parameter)
{
    const double step = parameter - curve[0];
    return curve[1 + value] + step * (curve[4 + value] + step * curve[7 + value]);
}

#endif
