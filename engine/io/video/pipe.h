/* Bytes through a descriptor that may be a pipe. */
#ifndef KS_IO_VIDEO_PIPE_H
#define KS_IO_VIDEO_PIPE_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct ks_pipe_input {
    int descriptor;
    int cancel; /* reading gives up once this descriptor is readable; -1: never */
} ks_pipe_input;

/* Fewer than `size` bytes at the end of the stream; -1, with errno set, on failure. */
ssize_t ks_pipe_read(const ks_pipe_input *input, void *bytes, size_t size);

/* Reads on from `length` bytes of `text` up to `ending`, and not a byte further. Returns the length
 * of the string then, which lacks the ending if the stream or the buffer ran out; or -1. */
ssize_t ks_pipe_read_until(const ks_pipe_input *input, const char *ending, char *text,
                           size_t length, size_t size);

/* False, with errno set, on failure. A closed pipe is such a failure, and raises no signal. */
bool ks_pipe_write(int descriptor, const void *bytes, size_t size);

/* A frame then crosses in a few steps rather than in hundreds. Does nothing to a file. */
void ks_pipe_widen(int descriptor);

/* Accepts -1, and leaves that behind. */
void ks_descriptor_close(int *descriptor);

#endif
