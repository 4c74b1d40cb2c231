/* What a sink needs to know of the source that feeds it. */
#ifndef KS_IO_FRAME_SOURCE_H
#define KS_IO_FRAME_SOURCE_H

#include <kasane/frames.h>

/* The number in the name of the frame at `index`: its own in a sequence, else the index. Past the
 * end, numbers count on. Accepts a NULL source. */
int ks_frame_source_number(const ks_frame_source *source, int index);

/* Whether `path` leads to one of the source's files. Accepts a NULL source. */
bool ks_frame_source_reads(const ks_frame_source *source, const char *path);

#endif
