/* Just enough of NUT, ffmpeg's own container, to send it raw frames with their times. See "NUT Open
 * Container Format" by Michael Niedermayer and others. */
#ifndef KS_IO_VIDEO_NUT_H
#define KS_IO_VIDEO_NUT_H

#include <kasane/frames.h>

typedef struct ks_nut_stream {
    int width, height;
    const char *layout;  /* four bytes that name the pixel format */
    ks_frame_rate rate;  /* the usual one */
    ks_frame_rate ticks; /* of the clock */
} ks_nut_stream;

typedef struct ks_nut_bytes {
    uint8_t bytes[256];
    size_t size;
} ks_nut_bytes;

ks_nut_bytes ks_nut_header(const ks_nut_stream *stream);

/* What goes before a frame of `size` bytes. */
ks_nut_bytes ks_nut_frame_header(int64_t tick, size_t size);

#endif
