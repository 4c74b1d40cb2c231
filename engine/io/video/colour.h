/* What a video's numbers mean, and what is assumed where it does not say. */
#ifndef KS_IO_VIDEO_COLOUR_H
#define KS_IO_VIDEO_COLOUR_H

#include <stdbool.h>

typedef struct ks_colour_matrix {
    const char *name, *scaler_name; /* ffmpeg has two */
    float red, blue;                /* their weights in luma */
} ks_colour_matrix;

/* Where a chroma sample lies in its block of pixels. */
typedef enum ks_siting {
    KS_SITING_UNSTATED,
    KS_SITING_CENTRE,
    KS_SITING_LEFT,
    KS_SITING_TOP_LEFT
} ks_siting;

typedef struct ks_video_colour {
    const ks_colour_matrix *matrix; /* NULL for grey and RGB */
    char range;                     /* 'F'ull, 'L'imited, or 0 if not stated */
    ks_siting siting;
    int primaries, transfer; /* the codes of ITU-T H.273; 0 if not stated */
    char mastering[192];     /* HDR10's display and light levels, as x264's parameters; or empty */
} ks_video_colour;

/* These take ffprobe's names, and give NULL or 0 for any other. */
const ks_colour_matrix *ks_matrix_named(const char *name);
ks_siting ks_siting_named(const char *name);
int ks_primaries_named(const char *name);
int ks_transfer_named(const char *name);

/* As players do: Rec. 709 for high definition, and else Rec. 601. */
const ks_colour_matrix *ks_guess_matrix(int width, int height);

/* Unless it is stated: as in JPEG for the full range, and else as in MPEG. */
ks_siting ks_colour_siting(const ks_video_colour *colour);

bool ks_colour_is_hdr(const ks_video_colour *colour);

#endif
