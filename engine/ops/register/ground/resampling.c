#include "ops/register/ground/resampling.h"

#include <string.h>

enum {
    TERMS = KS_CURVE_TERMS,
    MESH_STEP = 8,        /* pixels; between the nodes of the mesh, positions are linear */
    FOOTPRINT_STEPS = 16, /* along a side of a tile */
    REACH = 4,            /* of the taps, with pixels to spare */
};

#define MOST_SHRINKING 1.8    /* that interpolation is left with */
#define MOST_CURVE_ERROR 0.02 /* pixels of the result */
#define OUTLINE_SLACK 0.01    /* of a side: a box of sampled outlines may miss a tip */

static void chebyshev(double share, double values[TERMS])
{
    values[0] = 1;
    values[1] = 2 * share - 1;
    for (int k = 2; k < TERMS; k++)
        values[k] = 2 * values[1] * values[k - 1] - values[k - 2];
}

/* The series along one row of the result. */
static void curve_of_row(const ks_resampling *how, double y, ks_xy row[TERMS])
{
    double down[TERMS];
    chebyshev((y - how->domain.low.y) / ks_bounds_size(how->domain).y, down);
    for (int i = 0; i < TERMS; i++) {
        row[i] = (ks_xy){0, 0};
        for (int j = 0; j < TERMS; j++) {
            row[i].x += down[j] * how->terms[j][i].x;
            row[i].y += down[j] * how->terms[j][i].y;
        }
    }
}

static ks_xy along_row(const ks_resampling *how, const ks_xy row[TERMS], double x)
{
    double across[TERMS];
    chebyshev((x - how->domain.low.x) / (how->domain.high.x - how->domain.low.x), across);
    ks_xy sum = {0, 0};
    for (int i = 0; i < TERMS; i++) {
        sum.x += across[i] * row[i].x;
        sum.y += across[i] * row[i].y;
    }
    return sum;
}

static ks_xy on_curve(const ks_resampling *how, ks_xy at)
{
    ks_xy row[TERMS];
    curve_of_row(how, at.y, row);
    return along_row(how, row, at.x);
}

/* As a share of the side. Whole indices give the nodes, and halves lie between them. */
static double node(double index)
{
    return (1 + cos(M_PI * (index + 0.5) / TERMS)) / 2;
}

static void fit_curve(const ks_placement *placement, ks_resampling *how)
{
    double weights[TERMS][TERMS];
    for (int i = 0; i < TERMS; i++) {
        chebyshev(node(i), weights[i]);
        for (int k = 0; k < TERMS; k++)
            weights[i][k] *= (k ? 2.0 : 1.0) / TERMS;
    }
    for (int j = 0; j < TERMS; j++) {
        for (int i = 0; i < TERMS; i++) {
            const ks_xy to =
                ks_placement_forward(placement, ks_bounds_at(how->domain, node(i), node(j)));
            for (int term = 0; term < TERMS * TERMS; term++) {
                const double weight = weights[j][term / TERMS] * weights[i][term % TERMS];
                how->terms[term / TERMS][term % TERMS].x += weight * to.x;
                how->terms[term / TERMS][term % TERMS].y += weight * to.y;
            }
        }
    }
}

static bool curve_fits(const ks_placement *placement, const ks_resampling *how, double tolerance)
{
    bool fits = true;
    for (int j = 0; j <= TERMS; j += 2) {
        for (int i = 0; i <= TERMS; i += 2) {
            const ks_xy at = ks_bounds_at(how->domain, node(i - 0.5), node(j - 0.5));
            fits &=
                ks_xy_distance(on_curve(how, at), ks_placement_forward(placement, at)) < tolerance;
        }
    }
    return fits;
}

int ks_halvings_for(ks_mapping to_source)
{
    const double shrinking = fmin(ks_mapping_gains(to_source).y, KS_MAX_SIDE);
    return (int)fmax(ceil(log2(shrinking / MOST_SHRINKING)), 0);
}

ks_status ks_resampling_plan(ks_context *context, const ks_placement *placement, ks_bounds box,
                             bool averaged, ks_resampling *how)
{
    memset(how, 0, sizeof *how);
    const ks_mapping matrix = ks_placement_matrix(placement, box, NULL);
    ks_mapping_to_floats(matrix, how->matrix);
    const ks_mapping local = ks_mapping_tangent(matrix, ks_bounds_centre(box));
    how->halvings = averaged ? ks_halvings_for(local) : 0;
    how->curved = placement->projection || how->halvings;
    if (!how->curved)
        return KS_OK;
    const ks_xy size = ks_bounds_size(box);
    how->domain = ks_bounds_grown(box, MESH_STEP + 1 + OUTLINE_SLACK * fmax(size.x, size.y));
    fit_curve(placement, how);
    if (curve_fits(placement, how, MOST_CURVE_ERROR * ks_mapping_gains(local).x))
        return KS_OK;
    return ks_fail(context, KS_ERROR_UNSUPPORTED,
                   "one coordinate system breaks off or bends too much within the other, as at a "
                   "pole or the edge of a world map; reproject one image first");
}

/* It starts where a halved pixel does, and is never empty. */
static void cover(double low, double high, int side, int halvings, int *start, int *length)
{
    const int reach = REACH << halvings;
    *start = (int)fmin(fmax(low - reach, 0), side - 1) >> halvings << halvings;
    *length = (int)fmin(fmax(high + reach, *start), side - 1) - *start + 1;
}

ks_status ks_resampling_footprint(ks_task *task, ks_footprint *tile)
{
    const ks_resampling *how = task->found;
    if (!how->curved) {
        ks_warp_footprint(task, how->matrix, task->leading, tile);
        return KS_OK;
    }
    const ks_bounds area = ks_bounds_shared(ks_bounds_of(tile->area), how->domain);
    ks_bounds taken = KS_NO_BOUNDS;
    for (int j = 0; ks_bounds_area(area) > 0 && j <= FOOTPRINT_STEPS; j++)
        for (int i = 0; i <= FOOTPRINT_STEPS; i++)
            taken =
                ks_bounds_with(taken, on_curve(how, ks_bounds_at(area, 1.0 * i / FOOTPRINT_STEPS,
                                                                 1.0 * j / FOOTPRINT_STEPS)));
    const ks_region whole = task->parts[task->leading].area;
    ks_region *source = &tile->sources[task->leading];
    cover(taken.low.x, taken.high.x, whole.width, how->halvings, &source->x, &source->width);
    cover(taken.low.y, taken.high.y, whole.height, how->halvings, &source->y, &source->height);
    return KS_OK;
}

typedef struct mesh_key {
    ks_resampling how;
    int first[2]; /* node */
} mesh_key;

/* Its positions are in the halved source. */
static void fill_mesh(const ks_image *mesh, const void *bytes)
{
    const mesh_key *key = bytes;
    const double scale = ldexp(1, -key->how.halvings);
    for (int j = 0; j < mesh->shape.height; j++) {
        ks_xy at = {0, (double)MESH_STEP * (key->first[1] + j)};
        ks_xy row[TERMS];
        curve_of_row(&key->how, at.y, row);
        float *pair = ks_image_row(mesh, j);
        for (int i = 0; i < mesh->shape.width; i++, pair += 2) {
            at.x = (double)MESH_STEP * (key->first[0] + i);
            const bool inside = ks_bounds_hold(key->how.domain, at);
            const ks_xy to = inside ? along_row(&key->how, row, at.x) : (ks_xy){NAN, NAN};
            pair[0] = (float)((to.x + 0.5) * scale - 0.5);
            pair[1] = (float)((to.y + 0.5) * scale - 0.5);
        }
    }
}

static ks_resource scale_linearly(ks_graph *graph, ks_resource source, float step, float start,
                                  ks_region from, ks_region to)
{
    const ks_resource matrix =
        ks_graph_fixed_matrix(graph, (float[]){step, 0, start, 0, step, start});
    const ks_warp_options linear = {KS_INTERPOLATION_LINEAR, NAN};
    return ks_graph_warp_part(graph, source, matrix, from, to, &linear);
}

static ks_resource map_of_tile(ks_graph *graph, const ks_resampling *how, ks_region tile)
{
    const ks_region nodes = {tile.x / MESH_STEP, tile.y / MESH_STEP, tile.width / MESH_STEP + 3,
                             tile.height / MESH_STEP + 3};
    mesh_key key = {.first = {nodes.x, nodes.y}};
    memcpy(&key.how, how, sizeof *how);
    const ks_table mesh = {"mesh",
                           {nodes.width, nodes.height, 2, KS_F32},
                           .fill = fill_mesh,
                           .key = &key,
                           .key_size = sizeof key};
    return scale_linearly(graph, ks_graph_table(graph, &mesh), 1.0f / MESH_STEP, 0, nodes, tile);
}

ks_resource ks_graph_resampling(ks_graph *graph, ks_task *task, ks_resource source,
                                const ks_warp_options *options)
{
    ks_resampling *how = task->found;
    if (!how->curved)
        return ks_graph_follow_matrix(graph, task, how->matrix, source, options);
    ks_region from = task->tile.sources[task->leading];
    for (int i = 0; i < how->halvings; i++) {
        const ks_region half = {from.x / 2, from.y / 2, (from.width + 1) / 2,
                                (from.height + 1) / 2};
        source = scale_linearly(graph, source, 2, 0.5f, from, half);
        from = half;
    }
    return ks_graph_remap_part(graph, source, map_of_tile(graph, how, task->tile.area), from,
                               options);
}

static void resample_floats(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                            ks_resource results[])
{
    results[0] = ks_graph_resampling(graph, task, ks_graph_convert(graph, inputs[0], KS_F32), NULL);
}

static ks_status keep_tile(ks_task *task, ks_part part, const ks_image results[])
{
    const ks_image place = ks_image_region(task->user, part.area);
    ks_image_copy(&results[0], &place);
    return KS_OK;
}

static ks_status compute_plane(ks_task *task, int plane, const ks_image *target)
{
    KS_TRY(ks_task_select(task, plane, 0, &(bool){false}));
    KS_TRY(ks_task_survey(task));
    task->width = target->shape.width;
    task->height = target->shape.height;
    task->crops = task->results[0].wanted = true;
    task->computed = keep_tile;
    task->user = (void *)target;
    KS_TRY(ks_task_compute(task, NULL));
    return ks_task_flush(task);
}

ks_status ks_resample_plane(ks_stack *source, int plane, const ks_resampling *how,
                            const ks_image *target)
{
    static const ks_operation operation = {
        .name = "register",
        .activity = "reading the overlap",
        .inputs = {{"image"}},
        .outputs = {{"overlap", .kind = KS_OUTPUT_RESAMPLED}},
        .found_size = sizeof(ks_resampling),
        .tiled = true,
        .uses_position = true,
        .footprint = ks_resampling_footprint,
        .recipe = resample_floats,
    };
    ks_task *task;
    KS_TRY(ks_task_create(source->context, &operation, NULL, &task));
    task->inputs[0] = source;
    memcpy(task->found, how, sizeof *how);
    const ks_status status = compute_plane(task, plane, target);
    ks_task_destroy(task);
    return status;
}
