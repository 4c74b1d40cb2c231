/* The motions of a run of frames, and the view that the output takes of them. */
#ifndef KS_OPS_STABILIZE_TRACK_H
#define KS_OPS_STABILIZE_TRACK_H

#include "ops/stabilize/move.h"

typedef struct ks_track_entry {
    ks_registration motion;
    int width, height;
} ks_track_entry;

/* Zeroed, it is empty. */
typedef struct ks_track {
    ks_track_entry *entries;
    int first, end; /* the frames that it holds */
    int capacity;
} ks_track;

static inline ks_track_entry *ks_track_at(const ks_track *track, int frame)
{
    return &track->entries[frame - track->first];
}

static inline ks_shape ks_track_shape(const ks_track *track, int frame)
{
    return (ks_shape){ks_track_at(track, frame)->width, ks_track_at(track, frame)->height};
}

/* It may drop the frames before `oldest`. */
ks_status ks_track_append(ks_context *context, ks_track *track, ks_track_entry entry, int oldest);
void ks_track_release(ks_track *track);

/* Makes the motions those from one of the frames. */
void ks_track_rebase(ks_track *track, int frame);

/* The share of a view of the reference that a frame covers. */
double ks_track_cover(const ks_track *track, int frame, ks_shape view);

/* Zeroed, the view stays on the reference. */
typedef struct ks_view {
    double deviation; /* in frames, of the Gaussian that smooths its path */
    double margin;    /* the most that it strays from a frame, as a share of a side */
    int still_until;  /* unless 0, the frame at which it leaves the reference */
} ks_view;

/* The frames that a view looks at on either side, as far as the track has them. */
int ks_view_reach(const ks_view *view);

/* From the view to a frame. */
ks_move ks_view_pose(const ks_view *view, const ks_track *track, int frame);

#endif
