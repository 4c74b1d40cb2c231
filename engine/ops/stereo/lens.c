/* Where a lens shows each rectified pixel. A ray (x, y, 1) in the camera's axes, with r² = x² + y²,
 * is distorted, as in OpenCV, to
 *
 *     pinhole   x (1 + k1 r² + k2 r⁴ + k3 r⁶) / (1 + k4 r² + k5 r⁴ + k6 r⁶)
 *                   + 2 p1 x y + p2 (r² + 2 x²) + s1 r² + s2 r⁴,     and then onto a tilted sensor
 *     fisheye   x θ (1 + k1 θ² + k2 θ⁴ + k3 θ⁶ + k4 θ⁸) / r,         with θ = atan r
 */
#include "graph/recipe.h"
#include "ops/stereo/camera.h"

#include <kasane/warp.h>

#include <float.h>
#include <string.h>

#define OUTSIDE (-1e6)

enum {
    K1,
    K2,
    P1,
    P2,
    K3,
    K4,
    K5,
    K6,
    S1,
    S2,
    S3,
    S4,
    TAU_X,
    TAU_Y
};

static inline double radial_factor(const ks_lens *lens, double r2)
{
    const double *d = lens->distortion;
    if (lens->model != KS_LENS_FISHEYE)
        return (1 + r2 * (d[K1] + r2 * (d[K2] + r2 * d[K3]))) /
               (1 + r2 * (d[K4] + r2 * (d[K5] + r2 * d[K6])));
    const double r = sqrt(r2);
    const double angle = atan(r);
    const double a2 = angle * angle;
    return r > 0 ? angle * (1 + a2 * (d[0] + a2 * (d[1] + a2 * (d[2] + a2 * d[3])))) / r : 1;
}

/* Beyond the field that it was fitted to, a polynomial turns back into the frame and would show a
 * ghost of it. A rational one may also have a blip within the field, so the fall must last. */
static double find_fold(const ks_lens *lens)
{
    enum {
        STEPS = 180,
        LASTING = 4
    };
    double peak = 0;
    double last = 0;
    for (int step = 1, falls = 0; step < STEPS; step++) {
        const double r = tan(M_PI_2 * step / STEPS);
        const double distorted = r * radial_factor(lens, r * r);
        falls = distorted > last ? 0 : falls + 1;
        if (falls == LASTING)
            return peak * peak;
        peak = falls ? peak : r;
        last = distorted;
    }
    return INFINITY;
}

ks_projector ks_projector_of(const ks_lens *lens)
{
    const double about_x = lens->distortion[TAU_X];
    const double about_y = lens->distortion[TAU_Y];
    return (ks_projector){
        *lens,
        {{cos(about_x), 0, 0},
         {-sin(about_x) * sin(about_y), cos(about_y), 0},
         {sin(about_y), -cos(about_y) * sin(about_x), cos(about_y) * cos(about_x)}},
        find_fold(lens),
    };
}

static inline void distort(const ks_projector *projector, double x, double y, double point[2])
{
    const double *d = projector->lens.distortion;
    const double r2 = x * x + y * y;
    const double factor = radial_factor(&projector->lens, r2);
    point[0] = x * factor;
    point[1] = y * factor;
    if (projector->lens.model == KS_LENS_FISHEYE)
        return;
    point[0] += 2 * d[P1] * x * y + d[P2] * (r2 + 2 * x * x) + r2 * (d[S1] + r2 * d[S2]);
    point[1] += 2 * d[P2] * x * y + d[P1] * (r2 + 2 * y * y) + r2 * (d[S3] + r2 * d[S4]);
    if (d[TAU_X] == 0 && d[TAU_Y] == 0)
        return;
    const double(*tilt)[3] = projector->tilt;
    const double depth = tilt[2][0] * point[0] + tilt[2][1] * point[1] + tilt[2][2];
    point[1] = (tilt[1][0] * point[0] + tilt[1][1] * point[1]) / depth;
    point[0] *= tilt[0][0] / depth;
}

void ks_project(const ks_projector *projector, double x, double y, double pixel[2])
{
    const ks_lens *lens = &projector->lens;
    double ray[3];
    for (int i = 0; i < 3; i++)
        ray[i] = lens->rotation[0][i] * x + lens->rotation[1][i] * y + lens->rotation[2][i];
    const double shrink = 1 / ray[2];
    x = ray[0] * shrink;
    y = ray[1] * shrink;
    double point[2];
    distort(projector, x, y, point);
    pixel[0] = lens->focal[0] * point[0] + lens->skew * point[1] + lens->centre[0];
    pixel[1] = lens->focal[1] * point[1] + lens->centre[1];
    if (!(ray[2] > 0 && x * x + y * y <= projector->widest &&
          fabs(pixel[0]) + fabs(pixel[1]) < FLT_MAX))
        pixel[0] = pixel[1] = OUTSIDE;
}

bool ks_lens_is_ideal(const ks_lens *lens)
{
    double departure = fabs(lens->skew) + (lens->model == KS_LENS_FISHEYE);
    for (int i = 0; i < KS_MAX_DISTORTION; i++)
        departure += fabs(lens->distortion[i]);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            departure += fabs(lens->rotation[i][j] - (i == j));
    return departure < 1e-7;
}

typedef struct map_key {
    ks_lens lens;
    double focal[2], centre[2];
} map_key;

static void fill_map(const ks_image *map, const void *bytes)
{
    map_key key;
    memcpy(&key, bytes, sizeof key);
    const ks_projector projector = ks_projector_of(&key.lens);
    const double across = 1 / key.focal[0];
    for (int y = 0; y < map->shape.height; y++) {
        const double down = (y - key.centre[1]) / key.focal[1];
        float *at = ks_image_row(map, y);
        for (int x = 0; x < map->shape.width; x++, at += 2) {
            double pixel[2];
            ks_project(&projector, (x - key.centre[0]) * across, down, pixel);
            at[0] = (float)pixel[0];
            at[1] = (float)pixel[1];
        }
    }
}

static ks_resource add_map(ks_graph *graph, const ks_rig *rig, int side)
{
    if (side != 0 && side != 1)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT, "a rig's side is 0 or 1, not %d", side);
    const ks_camera_options *camera = &rig->camera;
    const map_key key = {rig->lenses[side],
                         {camera->focal_length, ks_camera_focal_y(camera)},
                         {camera->centre_x + side * camera->disparity_offset, camera->centre_y}};
    const ks_table table = {
        "rectification", {rig->width, rig->height, 2, KS_F32}, false, fill_map, &key, sizeof key};
    return ks_graph_table(graph, &table);
}

ks_resource ks_graph_rectify(ks_graph *graph, ks_resource frame, const ks_rig *rig, int side)
{
    const ks_lens *lens = &rig->lenses[side != 0];
    if (frame.shape.width != lens->width || frame.shape.height != lens->height)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT, "the rig is for frames of %dx%d, not %dx%d",
                             lens->width, lens->height, frame.shape.width, frame.shape.height);
    return rig->resamples ? ks_graph_remap(graph, frame, add_map(graph, rig, side), NULL) : frame;
}

ks_status ks_rig_map(ks_context *context, const ks_rig *rig, int side, const ks_image *map)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(context, &graph));
    ks_graph_output(graph, ks_graph_convert(graph, add_map(graph, rig, side), KS_F32), map);
    return ks_graph_finish(graph);
}
