// The layers of denoising: each is one spin of one plane.

const int MOST_LAYERS = 24; // as in engine/ops/denoise/denoise_gl.c

uniform ivec3 layers[MOST_LAYERS];

// Where the layer's first sample lies in the image.
#define layer_origin(layer) layers[layer].xy
#define layer_plane(layer) layers[layer].z
