/* An image on the GPU is a texture borrowed from the pool. To a graph it is a caller's texture. */
#include "graph/graph.h"

#include <kasane/gpu_image.h>

struct ks_gpu_image {
    ks_context *context;
    ks_block *block;
};

static ks_status take_texture(ks_gpu_image *image, ks_shape shape)
{
    ks_context *context = image->context;
    const ks_request request = {KS_GL_TEXTURE, shape, .exclusive = true};
    KS_TRY(ks_gl_enter(context));
    return ks_gl_leave(context, ks_pool_take(context, image, &request, &image->block));
}

ks_status ks_gpu_image_create(ks_context *context, ks_shape shape, ks_gpu_image **image)
{
    *image = NULL;
    KS_TRY(ks_shape_check(context, shape, "the image"));
    KS_TRY(ks_context_open_gl(context));
    ks_gpu_image *made = ks_alloc(context, 1, sizeof *made);
    if (!made)
        return KS_ERROR_MEMORY;
    *made = (ks_gpu_image){context};
    const ks_status status = take_texture(made, shape);
    if (status == KS_OK)
        *image = made;
    else
        ks_gpu_image_destroy(made);
    ks_pool_trim(context);
    return status;
}

/* Graphs keep their own record of what they did to the texture, so ours has to assume the worst. */
static ks_gl_object *reclaim(const ks_gpu_image *image)
{
    ks_gl_take_over(image->context, &image->block->gl);
    return &image->block->gl;
}

void ks_gpu_image_destroy(ks_gpu_image *image)
{
    if (image && image->block) {
        reclaim(image);
        ks_pool_disown(image->context, image);
    }
    ks_free(image);
}

ks_shape ks_gpu_image_shape(const ks_gpu_image *image)
{
    return image->block->gl.shape;
}

static ks_status transfer(ks_gpu_image *image, const ks_image *host, bool upload)
{
    ks_context *context = image->context;
    const ks_shape shape = ks_gpu_image_shape(image);
    KS_TRY(ks_image_check(context, host, "the host image"));
    if (!ks_shape_equal(host->shape, shape))
        return ks_fail(context, KS_ERROR_ARGUMENT, "the host image is %s, but must be %s",
                       ks_shape_describe(host->shape).text, ks_shape_describe(shape).text);
    return ks_transfer_once(context, reclaim(image), host, upload);
}

ks_status ks_gpu_image_upload(ks_gpu_image *image, const ks_image *source)
{
    return transfer(image, source, true);
}

ks_status ks_gpu_image_download(ks_gpu_image *image, const ks_image *target)
{
    return transfer(image, target, false);
}

static ks_status check_owner(const ks_graph *graph, const ks_gpu_image *image)
{
    if (image && image->context == graph->context)
        return KS_OK;
    return ks_fail(graph->context, KS_ERROR_ARGUMENT,
                   "an image on the GPU is missing, or belongs to another context");
}

ks_resource ks_graph_input_gpu(ks_graph *graph, const char *name, const ks_gpu_image *image)
{
    if (!ks_graph_is_open(graph) || !ks_graph_check(graph, check_owner(graph, image)))
        return KS_NO_RESOURCE;
    return ks_graph_input_object(graph, name, &image->block->gl);
}

void ks_graph_output_gpu(ks_graph *graph, ks_resource resource, const ks_gpu_image *image)
{
    if (ks_graph_is_open(graph) && ks_graph_check(graph, check_owner(graph, image)))
        ks_graph_check(graph, ks_graph_output_object(graph, resource, image->block->gl));
}

ks_status ks_graph_rebind_gpu(ks_graph *graph, ks_resource resource, const ks_gpu_image *image)
{
    KS_TRY(check_owner(graph, image));
    return ks_graph_rebind_object(graph, resource, image->block->gl);
}
