/* Images that stay on the GPU between graphs, in the context's own OpenGL or an adopted one. A
 * graph that uses one runs on OpenGL, and neither uploads it nor reads it back. */
#ifndef KASANE_GPU_IMAGE_H
#define KASANE_GPU_IMAGE_H

#include <kasane/graph.h>

typedef struct ks_gpu_image ks_gpu_image;

/* Its pixels are undefined. It has no mask, and holds float64 as float32. Opens OpenGL if it is not
 * open yet. Destroy the image before its context, and after the last run that uses it. */
KS_API ks_status ks_gpu_image_create(ks_context *context, ks_shape shape, ks_gpu_image **image);
KS_API void ks_gpu_image_destroy(ks_gpu_image *image); /* accepts NULL */
KS_API ks_shape ks_gpu_image_shape(const ks_gpu_image *image);

/* The host image has the same shape. Its mask is neither read nor written. */
KS_API ks_status ks_gpu_image_upload(ks_gpu_image *image, const ks_image *source);
KS_API ks_status ks_gpu_image_download(ks_gpu_image *image, const ks_image *target);

/* As ks_graph_input(), ks_graph_output() and ks_graph_rebind(). */
KS_API ks_resource ks_graph_input_gpu(ks_graph *graph, const char *name, const ks_gpu_image *image);
KS_API void ks_graph_output_gpu(ks_graph *graph, ks_resource resource, const ks_gpu_image *image);
KS_API ks_status ks_graph_rebind_gpu(ks_graph *graph, ks_resource resource,
                                     const ks_gpu_image *image);

#endif
