/* The canvas that steadied frames are drawn on. */
#include "ops/stabilize/move.h"

#include <kasane/extend.h>
#include <kasane/stabilize.h>

#include <math.h>

#define NEARLY_WHOLE 0.05 /* pixels that a canvas does not grow or shrink for */

static ks_canvas_box box_around(ks_shape frame, const ks_move *pose)
{
    const ks_mapping back = ks_mapping_inverse(pose->plane);
    ks_bounds box = KS_NO_BOUNDS;
    for (int i = 0; i < 4; i++)
        box = ks_bounds_with(box, ks_mapping_apply(back, ks_frame_corner(frame, i)));
    return (ks_canvas_box){{box.low.x, box.low.y}, {box.high.x, box.high.y}};
}

/* Shrinks the box around a frame until its corners lie within each of the frame's edges. */
static ks_canvas_box box_inside(ks_shape frame, const ks_move *pose)
{
    const ks_canvas_box box = box_around(frame, pose);
    const double middle[2] = {(box.least[0] + box.most[0]) / 2, (box.least[1] + box.most[1]) / 2};
    const double reach[2] = {box.most[0] - middle[0], box.most[1] - middle[1]};
    double share = 1;
    for (int edge = 0; edge < 4; edge++) {
        const double *row = pose->plane.m + 3 * (edge / 2);
        const double last = (edge / 2 ? frame.height : frame.width) - 1;
        double line[3]; /* positive on the frame's side */
        for (int i = 0; i < 3; i++)
            line[i] = edge % 2 ? last * pose->plane.m[6 + i] - row[i] : row[i];
        share = fmin(share, (line[0] * middle[0] + line[1] * middle[1] + line[2]) /
                                (fabs(line[0]) * reach[0] + fabs(line[1]) * reach[1]));
    }
    return (ks_canvas_box){{middle[0] - share * reach[0], middle[1] - share * reach[1]},
                           {middle[0] + share * reach[0], middle[1] + share * reach[1]}};
}

ks_status ks_canvas_fit(ks_context *context, ks_canvas kind, int index, ks_shape frame,
                        const ks_registration *motion, ks_canvas_box *canvas)
{
    if (kind != KS_CANVAS_ALL && kind != KS_CANVAS_COMMON && index > 0)
        return KS_OK;
    const bool common = kind == KS_CANVAS_COMMON;
    const ks_move pose = ks_move_of(motion);
    const ks_canvas_box seen = common ? box_inside(frame, &pose) : box_around(frame, &pose);
    const double far = common ? INFINITY : -INFINITY;
    if (index == 0)
        *canvas = (ks_canvas_box){{-far, -far}, {far, far}};
    for (int axis = 0; axis < 2; axis++) {
        const double least = seen.least[axis];
        const double most = seen.most[axis];
        canvas->least[axis] = common ? fmax(canvas->least[axis], ceil(least - NEARLY_WHOLE))
                                     : fmin(canvas->least[axis], round(least));
        canvas->most[axis] = common ? fmin(canvas->most[axis], floor(most + NEARLY_WHOLE))
                                    : fmax(canvas->most[axis], round(most));
        if (canvas->most[axis] < canvas->least[axis])
            return ks_fail(context, KS_ERROR_ARGUMENT,
                           "frames 0 to %d have no view in common; choose another canvas", index);
        if (canvas->most[axis] - canvas->least[axis] >= KS_MAX_SIDE)
            return ks_fail(context, KS_ERROR_LIMIT,
                           "by frame %d the canvas is past the limit of %d pixels a side", index,
                           KS_MAX_SIDE);
    }
    return KS_OK;
}
