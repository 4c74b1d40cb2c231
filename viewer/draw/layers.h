/* Layers on the canvas: flat, or in 3-D. */
#ifndef VIEWER_DRAW_LAYERS_H
#define VIEWER_DRAW_LAYERS_H

#include "viewer/draw/canvas.h"
#include "viewer/mode.h"

enum {
    MAX_TINTS = 32 /* as in shaders/pane.frag */
};

/* How one band is shown. */
typedef struct tint {
    int band;
    span limits;
    colour paint;
    const uint8_t *lut; /* in its place, KS_LUT_SIZE colours; or NULL */
} tint;

/* A layer as the sum of some of its bands. */
typedef struct composite {
    const layer *source;
    int count;
    tint tints[MAX_TINTS];
} composite;

typedef struct orbit {
    float yaw, pitch; /* radians */
    float zoom;
    float x, y; /* a shift, in heights of the pane */
} orbit;

/* What a relief's picture depends on. It is drawn again only when this changes. */
typedef struct relief_key {
    long serial;
    pane_style style;
    orbit eye;
    int width, height;
    span limits; /* of the picture on it */
} relief_key;

typedef struct layer_painter {
    invocation *call;
    GLuint flat_programs[BLINK][2]; /* by style, and whether simple; 0 until needed */
    GLuint relief_program, no_vertices, luts;
    GLuint framebuffer, colours, depths;
    relief_key drawn;
    bool coarse; /* for a software renderer: a coarser mesh */
} layer_painter;

ks_status open_layer_painter(invocation *call, layer_painter *painter);
void close_layer_painter(layer_painter *painter);

/* The whole image lies at `image`, and is drawn where that meets `bounds`. `mixes` are the pane's
 * two layers, or the one twice. Not for BLINK. */
void draw_flat(layer_painter *painter, canvas *sheet, const pane *shown, const composite mixes[2],
               box image, box bounds);
void draw_relief(layer_painter *painter, canvas *sheet, const composite mixes[2], relief_key key,
                 box bounds, colour ground);

#endif
