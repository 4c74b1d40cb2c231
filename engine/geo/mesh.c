#include "geo/mesh.h"

ks_status ks_mesh_create(ks_context *context, int width, int height, int spacing, int channels,
                         ks_mesh *mesh)
{
    const int columns = ks_divide_up(width, spacing) + 1;
    const int rows = ks_divide_up(height, spacing) + 1;
    *mesh = (ks_mesh){columns, rows, channels, spacing};
    mesh->values = ks_alloc(context, (size_t)columns * (rows + 1), channels * sizeof(double));
    if (!mesh->values)
        return KS_ERROR_MEMORY;
    mesh->row = ks_mesh_node(mesh, 0, rows);
    return KS_OK;
}

void ks_mesh_select_row(const ks_mesh *mesh, double y)
{
    const double within = fmin(fmax(y / mesh->spacing, 0), mesh->rows - 1);
    const int node = ks_min((int)within, mesh->rows - 2);
    const double *above = ks_mesh_node(mesh, 0, node);
    const double *below = ks_mesh_node(mesh, 0, node + 1);
    for (int i = 0; i < mesh->columns * mesh->channels; i++)
        mesh->row[i] = above[i] + (within - node) * (below[i] - above[i]);
}

void ks_mesh_fill_map(const ks_mesh *mesh, ks_point origin, const ks_image *map)
{
    const int spacing = mesh->spacing;
    for (int y = 0; y < map->shape.height; y++) {
        ks_mesh_select_row(mesh, y);
        for (int first = 0; first < map->shape.width; first += spacing) {
            const double *node = mesh->row + 2 * (first / spacing);
            const float start[2] = {(float)(node[0] - origin.x), (float)(node[1] - origin.y)};
            const float slope[2] = {(float)((node[2] - node[0]) / spacing),
                                    (float)((node[3] - node[1]) / spacing)};
            float *pairs = (float *)ks_image_row(map, y) + 2 * first;
            const int count = ks_min(spacing, map->shape.width - first);
            for (int x = 0; x < count; x++) {
                pairs[2 * x] = start[0] + (float)x * slope[0];
                pairs[2 * x + 1] = start[1] + (float)x * slope[1];
            }
        }
    }
}

void ks_curve_fit(const double points[3][4], double curve[KS_CURVE_CHANNELS])
{
    const double *middle = points[1];
    const double back = points[0][0] - middle[0];
    const double ahead = points[2][0] - middle[0];
    curve[0] = middle[0];
    for (int i = 1; i <= 3; i++) {
        const double slope_back = (points[0][i] - middle[i]) / back;
        const double slope_ahead = (points[2][i] - middle[i]) / ahead;
        const double bend = (slope_ahead - slope_back) / (ahead - back);
        curve[i] = middle[i];
        curve[3 + i] = slope_ahead - bend * ahead;
        curve[6 + i] = bend;
    }
}
