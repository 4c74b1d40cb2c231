/* The inputs, which stay open from one task to the next, so that a change of the settings neither
 * decodes a picture again nor loses the place in a pipe. */
#ifndef VIEWER_COMPUTE_INPUT_CACHE_H
#define VIEWER_COMPUTE_INPUT_CACHE_H

#include "cli/frame.h"
#include "viewer/compute/job.h"

/* An input. Of a video, it keeps the latest frame, which the end of the video would take away. */
typedef struct cached_input {
    char *const *paths;
    char *path; /* a copy of the first */
    int count;
    ks_stack *source;
    ks_image frame;
    int reached; /* that frame's index */
    int length;  /* in times; 0 while that is not known */
} cached_input;

typedef struct input_cache {
    invocation *call;
    cached_input entries[MAX_STACKS];
    int count;
    int lent;      /* to the current task */
    int first;     /* the time that the task takes for 0 */
    bool only_one; /* and it sees no other */
} input_cache;

/* Has the invocation take its inputs from the cache, from the time `first` on. */
void lend_inputs(input_cache *inputs, invocation *call, int first, bool only_one);
void close_inputs(input_cache *inputs); /* once no task has them */

bool inputs_rewind(const input_cache *inputs);
bool inputs_reopen(const input_cache *inputs); /* its inputs are files, which can be read again */

/* Goes to a frame, or to the last if there are fewer. Fills in all that is about time. */
ks_status seek_inputs(input_cache *inputs, int frame, timeline *all);

#endif
