/* The operands, as streams that move in step. A still image stays while the others move. */
#ifndef VIEWER_COMPUTE_INPUTS_H
#define VIEWER_COMPUTE_INPUTS_H

#include "viewer/compute/job.h"

#include <kasane/frames.h>

typedef struct stream {
    char path[PATH_MAX];
    ks_frame_source *source;
    ks_image frame;
    ks_image filled; /* for a program, a copy with values for the missing pixels */
    int index;       /* of that frame */
    int length;      /* 0 while unknown */
} stream;

typedef struct inputs {
    stream streams[KS_PROGRAM_MAX_PORTS];
    ks_image frames[KS_PROGRAM_MAX_PORTS]; /* views, one for each input of the operation */
    int count;
} inputs;

/* Opens what has changed and goes to the job's frame, or to the last if there are fewer. */
ks_status read_inputs(invocation *call, inputs *read, const job *wanted, timeline *reached);
void close_inputs(inputs *read);

#endif
