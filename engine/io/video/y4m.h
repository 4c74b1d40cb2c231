/* YUV4MPEG2: a line that describes the stream, and for each frame the line "FRAME" and the planes.
 * The format does not name its colour matrix, so that is guessed from the size. */
#ifndef KS_IO_VIDEO_Y4M_H
#define KS_IO_VIDEO_Y4M_H

#include "core/image.h"
#include "io/files.h"
#include "io/video/colour.h"

#include <kasane/frames.h>

#define KS_Y4M_SIGNATURE "YUV4MPEG2 "
#define KS_Y4M_FRAME "FRAME\n"

enum {
    KS_Y4M_LINE = 1024,
    KS_Y4M_FRAME_BYTES = sizeof KS_Y4M_FRAME - 1
};

/* How a video is to be shown. Zeros mean unknown. */
typedef struct ks_playback {
    ks_frame_rate rate;
    int pixel_width, pixel_height; /* a ratio */
} ks_playback;

typedef struct ks_y4m {
    int width, height;
    const struct ks_chroma_layout *chroma;
    int bits;       /* more than 8 take two bytes, the low one first */
    char interlace; /* the header's letter */
    ks_video_colour colour;
    ks_playback playback;
} ks_y4m;

/* `line` is used up. */
ks_status ks_y4m_parse(ks_context *context, const char *path, char *line, ks_y4m *format);
void ks_y4m_describe(const ks_y4m *format, char line[KS_Y4M_LINE]);

/* For grey or RGB frames of uint8 or uint16. It is coded like `model` where that suits the frames,
 * and else with all their chroma and bits. `model` may be NULL. */
ks_y4m ks_y4m_for(ks_shape shape, const ks_y4m *model);

/* Three planes, also for grey frames: 4:2:0, or else 4:4:4. */
ks_y4m ks_y4m_planes(ks_shape shape, bool half_chroma, int bits, ks_video_colour colour);

/* Such chroma can be decoded and copied, but not encoded. */
void ks_y4m_avoid_top_left(ks_y4m *format);

bool ks_y4m_has_whole_chroma(const ks_y4m *format);
ks_shape ks_y4m_shape(const ks_y4m *format); /* of a decoded frame */
size_t ks_y4m_bytes(const ks_y4m *format);   /* of a frame's planes */

ks_status ks_y4m_decode(ks_context *context, const ks_y4m *format, void *planes,
                        const ks_image *frame);
ks_status ks_y4m_encode(ks_context *context, const ks_y4m *format, const ks_image *frame,
                        void *planes);

#endif
