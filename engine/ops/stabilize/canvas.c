/* The canvas that steadied frames are drawn on. */
#include <kasane/extend.h>
#include <kasane/stabilize.h>

#include <math.h>

#define NEARLY_WHOLE 0.05 /* pixels that a canvas does not grow or shrink for */

/* The box around a frame, or one inside it. */
static ks_canvas_box footprint(ks_shape frame, const ks_registration *motion, bool inside)
{
    const double *m = motion->matrix;
    const double squared_scale = m[0] * m[0] + m[3] * m[3];
    const double a = m[0] / squared_scale;
    const double b = m[3] / squared_scale;
    const double half[2] = {(frame.width - 1) / 2.0, (frame.height - 1) / 2.0};
    const double x = half[0] - m[2];
    const double y = half[1] - m[5];
    const double centre[2] = {a * x + b * y, a * y - b * x};
    const double reach[2] = {fabs(a) * half[0] + fabs(b) * half[1],
                             fabs(b) * half[0] + fabs(a) * half[1]};
    /* Shrinks the outer box until its corners, seen from the frame, lie within it. */
    const double fits = fmin(half[0] / (fabs(m[0]) * reach[0] + fabs(m[1]) * reach[1]),
                             half[1] / (fabs(m[3]) * reach[0] + fabs(m[4]) * reach[1]));
    const double share = inside ? fmin(fits, 1) : 1;
    return (ks_canvas_box){{centre[0] - share * reach[0], centre[1] - share * reach[1]},
                           {centre[0] + share * reach[0], centre[1] + share * reach[1]}};
}

ks_status ks_canvas_fit(ks_context *context, ks_canvas kind, int index, ks_shape frame,
                        const ks_registration *motion, ks_canvas_box *canvas)
{
    if (kind == KS_CANVAS_FIRST && index > 0)
        return KS_OK;
    const bool common = kind == KS_CANVAS_COMMON;
    const ks_canvas_box seen = footprint(frame, motion, common);
    if (index == 0)
        *canvas = seen;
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
