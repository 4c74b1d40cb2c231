#include "ops/stabilize/track.h"

#include "core/numbers.h"

#include <kasane/extend.h>

#include <math.h>
#include <string.h>

ks_status ks_track_append(ks_context *context, ks_track *track, ks_track_entry entry, int oldest)
{
    if (track->end - track->first == track->capacity) {
        const int first = ks_clamp(oldest, track->first, track->end);
        const int kept = track->end - first;
        const int capacity = kept + kept / 2 + 16;
        ks_track_entry *entries = ks_alloc(context, capacity, sizeof entry);
        if (!entries)
            return KS_ERROR_MEMORY;
        if (kept)
            memcpy(entries, ks_track_at(track, first), kept * sizeof entry);
        ks_free(track->entries);
        *track = (ks_track){entries, first, track->end, capacity};
    }
    *ks_track_at(track, track->end++) = entry;
    return KS_OK;
}

void ks_track_release(ks_track *track)
{
    ks_free(track->entries);
}

static ks_move pose_at(const ks_track *track, int frame)
{
    return ks_move_of(&ks_track_at(track, frame)->motion);
}

void ks_track_rebase(ks_track *track, int frame)
{
    const ks_move back = ks_move_inverse(pose_at(track, frame));
    const double uncertainty = ks_track_at(track, frame)->motion.uncertainty;
    for (int i = track->first; i < track->end; i++) {
        const ks_move pose = i == frame ? KS_AT_REST : ks_move_then(back, pose_at(track, i));
        ks_registration *motion = &ks_track_at(track, i)->motion;
        ks_move_describe(&pose, ks_track_shape(track, frame), motion);
        motion->uncertainty = i == frame ? 0 : hypot(motion->uncertainty, uncertainty);
    }
}

double ks_track_cover(const ks_track *track, int frame, ks_shape view)
{
    const int side = 24;
    const ks_mapping pose = pose_at(track, frame).plane;
    const ks_track_entry *entry = ks_track_at(track, frame);
    const ks_bounds shown = ks_bounds_of((ks_region){0, 0, view.width, view.height});
    const ks_bounds own = ks_bounds_of((ks_region){0, 0, entry->width, entry->height});
    int inside = 0;
    for (int row = 0; row < side; row++) {
        for (int column = 0; column < side; column++) {
            const ks_xy point = ks_bounds_at(shown, (column + 0.5) / side, (row + 0.5) / side);
            inside += ks_bounds_hold(own, ks_mapping_apply(pose, point));
        }
    }
    return (double)inside / (side * side);
}

int ks_view_reach(const ks_view *view)
{
    return (int)ceil(3 * view->deviation);
}

static double gaussian(const ks_view *view, int lag)
{
    return exp(-0.5 * pow(lag / view->deviation, 2));
}

/* The mean of the motions from this frame to its neighbours (Matsushita et al., "Full-frame video
 * stabilization"). The weights fit a line, so that a pan does not lag where the track ends. */
static ks_move smoothed(const ks_view *view, const ks_track *track, int frame)
{
    const int first = ks_max(frame - ks_view_reach(view), track->first) - frame;
    const int last = ks_min(frame + ks_view_reach(view), track->end - 1) - frame;
    double moments[3] = {0, 0, 1e-9};
    for (int lag = first; lag <= last; lag++)
        for (int power = 0; power < 3; power++)
            moments[power] += gaussian(view, lag) * pow(lag, power);
    const ks_shape shape = ks_track_shape(track, frame);
    const ks_move back = ks_move_inverse(pose_at(track, frame));
    ks_move_mean mean = {0};
    for (int lag = first; lag <= last; lag++)
        ks_move_mean_add(&mean, ks_move_then(back, pose_at(track, frame + lag)), shape,
                         gaussian(view, lag) * (moments[2] - moments[1] * lag) /
                             (moments[0] * moments[2] - moments[1] * moments[1]));
    return ks_move_inverse(ks_mean_move(mean, shape));
}

/* How far the pose moves any corner, as a share of the side. */
static double largest_offset(const ks_move *pose, ks_shape shape)
{
    double most = 0;
    for (int i = 0; i < 4; i++) {
        const ks_xy corner = ks_frame_corner(shape, i);
        const ks_xy seen = ks_mapping_apply(pose->plane, corner);
        most = fmax(most, fmax(fabs(seen.x - corner.x) / shape.width,
                               fabs(seen.y - corner.y) / shape.height));
    }
    return most;
}

ks_move ks_view_pose(const ks_view *view, const ks_track *track, int frame)
{
    if (view->deviation == 0 || frame < view->still_until)
        return pose_at(track, frame);
    const ks_shape shape = ks_track_shape(track, frame);
    const ks_move smooth = smoothed(view, track, frame);
    const double left = view->still_until ? (frame - view->still_until) / (2 * view->deviation) : 1;
    const double stays = left < 1 ? (1 - left) * (1 - left) : 0;
    ks_move_mean mean = {0};
    ks_move_mean_add(&mean, smooth, shape,
                     (1 - stays) * fmin(view->margin / largest_offset(&smooth, shape), 1));
    if (stays > 0)
        ks_move_mean_add(&mean, pose_at(track, view->still_until), shape, stays);
    return ks_mean_move(mean, shape);
}
