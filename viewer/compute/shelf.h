/* The inputs, which stay open from one task to the next, so that a change of the settings neither
 * decodes a picture again nor loses the place in a pipe. */
#ifndef VIEWER_COMPUTE_SHELF_H
#define VIEWER_COMPUTE_SHELF_H

#include "cli/frame.h"
#include "viewer/compute/job.h"

/* An input. Of a video, it keeps the latest frame, which the end of the video would take away. */
typedef struct reel {
    char *const *paths;
    char *path; /* a copy of the first */
    int count;
    ks_stack *source;
    ks_image frame;
    int reached; /* that frame's index */
    int length;  /* in times; 0 while that is not known */
} reel;

typedef struct shelf {
    invocation *call;
    reel reels[MAX_STACKS];
    int count;
    int lent;      /* to the current task */
    int first;     /* the time that the task takes for 0 */
    bool only_one; /* and it sees no other */
} shelf;

/* Has the invocation take its inputs from the shelf, from the time `first` on. */
void lend_shelf(shelf *inputs, invocation *call, int first, bool only_one);
void clear_shelf(shelf *inputs); /* once no task has them */

bool shelf_rewinds(const shelf *inputs);
bool shelf_reopens(const shelf *inputs); /* its inputs are files, which can be read again */

/* Goes to a frame, or to the last if there are fewer. Fills in all that is about time. */
ks_status wind_shelf(shelf *inputs, int frame, timeline *all);

#endif
