/* A layer is an image that the window can draw: a texture of uint8, or else of float32, with NaN
 * where a pixel is missing. Each call needs a current OpenGL context. */
#ifndef VIEWER_COMPUTE_LAYER_H
#define VIEWER_COMPUTE_LAYER_H

#include "cli/command.h"
#include "viewer/opengl.h"

typedef struct layer {
    bool present;
    char title[96];
    ks_shape shape;  /* with the type that the engine gave it */
    float low, high; /* the values at the ends of its scale */
    float opaque;    /* the alpha that hides all, or 0 to ignore alpha */
    GLuint texture;
    ks_image host; /* where the graph wrote it, if not straight into the texture */
} layer;

/* Makes the layer present, with a texture for this shape and undefined content. */
ks_status shape_layer(invocation *call, layer *target, ks_shape shape);
ks_status upload_layer(invocation *call, layer *target, const ks_image *image);
void free_layer(layer *target);

/* The layer's samples in this type, to release with ks_image_destroy(). */
ks_status read_layer(invocation *call, const layer *source, ks_type type, ks_image *image);
void read_layer_pixel(ks_context *context, const layer *source, int x, int y, float value[4]);

/* Sets the scale to the bulk of the values; to 0..255 for a picture of bytes. */
ks_status fit_scale(invocation *call, layer *target, bool is_picture);

/* What turns a sampled texel into a sample's value. */
static inline float texel_gain(const layer *source)
{
    return source->shape.type == KS_U8 ? 255 : 1;
}

#endif
