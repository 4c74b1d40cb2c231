/* Layers on the canvas: flat, or in 3-D. */
#ifndef VIEWER_DRAW_LAYERS_H
#define VIEWER_DRAW_LAYERS_H

#include "viewer/draw/canvas.h"
#include "viewer/modes/mode.h"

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
} relief_key;

typedef struct layer_painter {
    GLuint flat_program, relief_program, no_vertices;
    GLuint framebuffer, colours, depths;
    relief_key drawn;
    bool thrifty; /* for a software renderer: a coarser mesh */
} layer_painter;

ks_status open_layer_painter(invocation *call, layer_painter *painter);
void close_layer_painter(layer_painter *painter);

/* The whole image lies at `image`, and is drawn where that meets `bounds`. Not for BLINK. */
void draw_flat(layer_painter *painter, canvas *sheet, const result *made, const pane *shown,
               box image, box bounds);
void draw_relief(layer_painter *painter, canvas *sheet, const result *made, const pane *shown,
                 orbit eye, box bounds, colour ground);

#endif
